/* cpus.h: a statement's CPU-hours. They are of all jobs, so only of the time for which the ledger has all. */
#pragma once

#include "report/statement/document.h"

struct StatementCpus {
    int64_t seconds;
    int64_t capacity; /* the CPU-seconds that the clusters had registered; AMOUNT_UNKNOWN if any time lacks them */
    GArray *accounts; /* NamedSeconds, the largest first */
    GArray *awards;   /* likewise */
    GArray *gaps;     /* CoverageGap: time that is covered only for the jobs with GPUs */
};

/* NULL if the ledger has all jobs for none of the statement's time, or it is of some nodes. `clusters` are of Cluster.
 * It adds to the statement's `listing_doubts`. */
StatementCpus *statement_cpus_new(const Statement *statement, const GArray *clusters);
/* Accepts NULL. */
void statement_cpus_free(StatementCpus *cpus);
/* In percent. NaN if it is unknown, or the statement is not the facility's. */
double statement_cpu_utilisation(const Statement *statement);

/* Adds the tables and the cautions. */
void document_add_cpus(Document *document);
