/* run.h: what a run did. */
#pragma once

#include "model/facts.h"

typedef struct {
    int64_t jobs_read, jobs_added, jobs_updated, steps_read, events_read, usage_read;
} ImportCounts;

typedef struct {
    Cluster cluster;
    ImportCounts counts;
    int64_t covered_before; /* where the cluster's coverage ended before the run; 0 if it had none */
    bool has_inventory;     /* an inventory described its nodes in this run */
} ClusterResult;

typedef struct {
    GArray *clusters;     /* ClusterResult */
    GPtrArray *untracked; /* the interned names of the clusters that were left out, since they track no GPUs */
} RunResult;

static inline void run_result_clear(RunResult *result)
{
    g_clear_pointer(&result->clusters, g_array_unref);
    g_clear_pointer(&result->untracked, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunResult, run_result_clear)
