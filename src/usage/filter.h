/* filter.h: which jobs and holdings a sum of usage takes. A zeroed filter takes all. */
#pragma once

#include "billing/billing.h"
#include "model/job.h"

/* The names that select the usage without a type, and that without an award. */
#define FILTER_UNTYPED "untyped"
#define FILTER_UNASSIGNED "unassigned"

/* Each set comes from name_set_add(), or is NULL for "any". */
typedef struct {
    GHashTable *nodes, *types;
    GHashTable *accounts, *users, *partitions, *qos, *awards;
    GHashTable *jobs;      /* 17, 17_3 or 17+1; a plain id also takes a whole array or heterogeneous job */
    bool with_subaccounts; /* as the account tree was at the time */
    bool without_steps;    /* only nodes on which the job ran no step */
    AwardScope scope;
    Window window;       /* only this time, unless it is empty */
    bool only_gpus;      /* no shards or MPS */
    GHashTable *outages; /* unless NULL, only the time in which the node was down: see outages.h. Borrowed */
} UsageFilter;

void usage_filter_clear(UsageFilter *filter);

/* Creates the set if it is NULL. Letter case makes no difference. */
void name_set_add(GHashTable **set, const char *name);

static inline bool name_set_takes(GHashTable *set, const char *name)
{
    return set == NULL || (name != NULL && g_hash_table_contains(set, name));
}

/* Leaves out awards and sub-accounts, which can change while a job runs. */
bool usage_filter_takes_job(const UsageFilter *filter, const Job *job);
bool usage_filter_takes_place(const UsageFilter *filter, const char *node, const char *type);
/* Whether it needs job rows. The daily sums know only nodes and types. */
bool usage_filter_needs_jobs(const UsageFilter *filter);
