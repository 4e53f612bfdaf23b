/* cpus.h: CPUs, memory and Slurm's billing TRES. They belong to whole jobs, and are never placed on nodes. */
#pragma once

#include "model/job.h"

/* Ten petabytes of memory. No real count is larger, and this one times some decades still fits in 64 bits. */
#define CPU_COUNT_LIMIT INT64_C(10000000000)

/* The same cluster, as `cpu_jobs` has recorded it. Given this one, the ledger's readers take in the jobs without GPUs
 * and slurmdbd's sums of the three TRES, list these in the sets of events and reservations, and give as covered only
 * the time for which the ledger has every job. Write nothing with it that was read with it. */
static inline Cluster cluster_with_cpus(const Cluster *cluster)
{
    Cluster wider = *cluster;
    wider.with_cpus = true;
    return wider;
}

/* `kind` is TRES_CPU, TRES_MEMORY or TRES_BILLING. AMOUNT_UNKNOWN if it was not recorded, or is impossible. */
int64_t job_row_count(const JobRow *row, GresKind kind);
/* The seconds of `window` in which the job held its count of that kind, if it ran for all of them. A suspended job
 * keeps everything but its CPUs. Suspended time without a date is spread evenly over the job. */
int64_t job_held_seconds(const Job *job, GresKind kind, Window window);

/* `set`, followed by those of `counts` that are above 0. */
const TresSet *tres_set_with_cpus(const TresSet *set, CpuCounts counts);
/* Does that to the job's row.tres. The new set is the job's own and has no text, since few jobs have the same memory.
 */
void job_list_cpus_as_tres(Job *job);

/* sreport divides the unused CPUs into Idle and Planned, by what jobs were waiting, and calls the waiting jobs that did
 * not fit Over Comm. The ledger keeps no waiting jobs, so this counts Planned as Idle and drops that Over Comm. */
void usage_row_count_planned_as_idle(UsageRow *row);

/* Seconds of each of the three TRES. Memory is in MB. */
typedef struct {
    int64_t seconds[TRES_KIND_COUNT];
    bool is_unknown[TRES_KIND_COUNT]; /* some job's count is */
    int64_t cpu_margin;               /* the most that the CPU-seconds can be off, for suspensions without a date */
} CpuSeconds;

/* The job must have its details and its suspensions. */
void cpu_seconds_add_job(CpuSeconds *sum, const Job *job, Window window);
void cpu_seconds_add(CpuSeconds *sum, const CpuSeconds *more);
