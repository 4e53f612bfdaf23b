/* usage_private.h: usage.c keeps the groups, usage_add.c fills them, and usage_charge.c prices them. */
#pragma once

#include "usage/group_bounds.h"
#include "usage/usage.h"

typedef struct {
    TypeSeen seen;
    GArray *rates;         /* from billing_history_rates(); NULL unless the sum needs them */
    GArray *blocked_rates; /* their copies for bundles; NULL until one needs them */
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
    SortedGroups *sorted;    /* NULL unless the query streams */
    UsageGroup *handed_over; /* the sum of what has gone there */
    JobIdentity row;         /* with KEY_JOB: the job in hand, whose groups are the only ones held */
    JobCount *job_count;
    UsageGroup *first_group;               /* that the job in hand has added to, or NULL */
    GHashTable *types[GRES_KIND_COUNT];    /* type to TypeState */
    Margin total_margins[GRES_KIND_COUNT]; /* of the jobs' totals, in seconds */

    bool needs_rates, needs_award_details;
    TermsFinder *finder;                      /* NULL unless awards or charges matter */
    TermsFinder *own_finder, *lent_finder;    /* `finder` is one of these */
    JobClass *job_class;                      /* of the job in hand */
    const JobTerms *terms;                    /* of the part in hand */
    GArray *whole_job_rates[TRES_KIND_COUNT]; /* from billing_history_rates(); NULL for a TRES that is not charged */
    bool charges_whole_jobs;
    GHashTable *rule_effects;
    bool is_uncounted; /* the job in hand: see usage_uncounted_jobs() */
    int64_t uncounted_jobs;

    /* To select sub-accounts, an award is made up that claims the filter's accounts. All NULL unless asked for. */
    Billing *subtree_billing;
    BillingHistory *subtree_history;
    TermsFinder *subtree;
};

UsageGroup *usage_group_new(size_t value_count);
/* Moves the groups to `usage->sorted`. */
void usage_hand_over(Usage *usage);
/* The group of `usage->current`, made if need be. If the query streams, it lasts only until the next call. */
UsageGroup *usage_current_group(Usage *usage);
TypeState *usage_type_state(Usage *usage, GresKind kind, const char *type);

/* Adds what `holding` costs in `window` to `group`. */
void usage_charge_holding(Usage *usage, UsageGroup *group, const Holding *holding, TypeState *type, const Rate *rate,
                          Window window);
/* Adds what the job in hand is charged for beside its holdings. `members` are those that the sum has taken. */
void usage_charge_rest(Usage *usage, const GroupMember *members, size_t member_count, Window window);
