/* job_cpus.h: a job's CPUs and memory on each of its nodes, as far as a capture shows them or its row proves them. */
#pragma once

#include "model/job.h"

/* Numbers are 0 where they are not known. */
typedef struct {
    const char *node;    /* interned */
    const char *cpu_ids; /* interned; as scontrol wrote them, or NULL */
    int64_t cpus, memory_mb;
} NodeCpus;

/* The job has its holdings, details and capture. This gives the NodeCpus of the nodes of which something is known, in
 * natural order. The caller owns the array. */
GArray *job_cpus_by_node(const Job *job);
/* The element for `node`, or else one that knows nothing. */
NodeCpus job_cpus_on_node(const GArray *by_node, const char *node);
/* The job's totals, with no node. Slurm before 21.08.7 gives a resized job those of a larger size, which is unknown. */
NodeCpus job_cpus_in_all(const Job *job);
