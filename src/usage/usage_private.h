/* usage_private.h: usage.c keeps the groups, and usage_add.c fills them. */
#pragma once

#include "billing/award_finder.h"
#include "usage/usage.h"

typedef struct {
    TypeSeen seen;
    GArray *rates; /* from billing_history_rates(); NULL unless the sum needs them */
} TypeState;

struct Usage {
    UsageQuery query;
    bool has[USAGE_KEY_COUNT];

    UsageValue current[USAGE_KEY_COUNT]; /* by key: where the next seconds go */
    Window periods[GRAIN_COUNT];         /* the hour, day and month that were last looked up */
    const Job *job;                      /* the one in hand */
    GArray *members;                     /* GroupMember of the job or step in hand */

    UsageGroup *probe; /* holds the values to look up, and becomes the next new group */
    GHashTable *index; /* of `groups`; NULL once they are sorted */
    GPtrArray *groups;
    JobIdentities *jobs;
    JobCount *job_count;
    UsageGroup *first_group;               /* that the job in hand has added to, or NULL */
    GHashTable *types[GRES_KIND_COUNT];    /* type to TypeState */
    Margin total_margins[GRES_KIND_COUNT]; /* of the jobs' totals, in seconds */

    AwardFinder *awards; /* NULL unless awards matter */
    /* To select sub-accounts, an award is made up that claims the filter's accounts. All NULL unless asked for. */
    Billing *subtree_billing;
    BillingHistory *subtree_history;
    AwardFinder *subtree;
};

/* The group of `usage->current`, made if need be. */
UsageGroup *usage_current_group(Usage *usage);
TypeState *usage_type_state(Usage *usage, GresKind kind, const char *type);
