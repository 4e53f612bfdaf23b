/* lines.h: the steps that fill a Statement in, for the files of this folder only. */
#pragma once

#include "model/listing.h"
#include "report/statement/statement.h"
#include "usage/usage.h"

/* Without any figures, and for the selection's window. */
Statement *statement_new_empty(const Selection *selection, const StatementRequest *request);
/* Sets the filter, the window, the awards and the currency. */
bool statement_choose_scope(Statement *statement, GError **error);
/* Gives `previous`, which has its window and its billing, the filter of `statement` and its own awards. */
void statement_copy_scope(Statement *previous, const Statement *statement);
/* Comes after the usage. Refuses an unknown account, names unknown nodes, and drops the awards that used neither. */
bool statement_finish_scope(Statement *statement, GError **error);
/* Whether the account was the statement's, or below it, at some time in `window`. `parents` are AccountParent. */
bool statement_takes_account(const Statement *statement, const GArray *parents, const char *account, Window window);
/* Sets `previous`. It comes last. */
bool statement_add_previous(Statement *statement, GError **error);
/* Adds to `listing_doubts` those that bear on its usage and capacity, and any of `more`. */
void statement_note_listing_doubts(Statement *statement, const GArray *clusters, Doubts more);
/* Whether the statement is about any of the cluster. */
bool statement_concerns(const Statement *statement, const Cluster *cluster);

/* The covered part of `window`, which may begin before the statement's. The caller owns it. */
GArray *statement_coverage(const Statement *statement, const Cluster *cluster, Window window);
/* Sets the closings, what they replace, and `stored_before`. */
void statement_note_closings(Statement *statement);
/* The next three come after the usage. `clusters` are of Cluster. */
void statement_add_earlier_grant_use(Statement *statement, const GArray *clusters);
void statement_add_runaways(Statement *statement, const GArray *clusters);
void statement_compare_terms(Statement *statement, const GArray *clusters);
/* Marks the budgets whose earlier use is in another currency. */
void statement_compare_currencies(Statement *statement);
/* Gives each replaced close its reason, where that may be shown. It comes after the usage too. */
void statement_add_reasons(Statement *statement);
/* `cluster` is as it is today. */
void statement_add_corrections(Statement *statement, const Cluster *cluster);

/* Adds up the usage of `clusters`, of Cluster, and fills in the lines of every table. */
void statement_add_usage(Statement *statement, Ledger *ledger, const GArray *clusters);
/* The same, but only what Statement.previous has. */
void statement_add_headline_usage(Statement *statement, Ledger *ledger, const GArray *clusters);
/* Puts pseudonyms in the place of user names, and then sorts the users and the accounts. */
void statement_finish_names(Statement *statement);
/* Adds the lines of one cluster's nodes. The sums are by node and type, on the statement's timeline.
 * `used_while_down` has the GPUs that jobs held during `outages`, and is also by KEY_OUTAGE. */
void statement_add_nodes(Statement *statement, Ledger *ledger, const Cluster *cluster, GHashTable *outages, Usage *used,
                         Usage *used_while_down);
/* Makes a sum with the statement's settings, for its window unless the filter has one. `sums` keeps it. */
Usage *statement_add_sum(GPtrArray *sums, const Statement *statement, UsageQuery query);

/* The sums for the bounds in a statement of some nodes. All are NULL in any other. */
typedef struct {
    Usage *in_all, *by_award, *by_account, *by_user, *by_month;
} NodeBounds;

/* Adds them to `sums`, but only the first unless `of_lines`. */
NodeBounds node_bounds_begin(const Statement *statement, GPtrArray *sums, bool of_lines);
/* Sets `held`, and each line's `on_nodes`. */
void node_bounds_finish(const NodeBounds *bounds, Statement *statement);

/* What the lines of sizes, states and waits are made from. */
typedef struct JobMix JobMix;
/* Adds its sums to `sums`. NULL unless the statement is the facility's. */
JobMix *job_mix_new(const Statement *statement, GPtrArray *sums);
void job_mix_free(JobMix *mix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobMix, job_mix_free)
void job_mix_begin_cluster(JobMix *mix, const Statement *statement, const Cluster *cluster);
/* Comes after the statement's types. */
void job_mix_finish(JobMix *mix, Statement *statement);

/* `sum` is by rate and multiplier, on the statement's timeline, and sums the rules. */
void statement_add_charges(Statement *statement, Usage *sum);
/* Sets `adjustments`, and adds them and the earlier ones to the grants. */
void statement_add_adjustments(Statement *statement);
/* Adds an amount of that time to the grant's chart, if it has one. */
void grant_add_to_chart(const Statement *statement, GrantUse *grant, int64_t time, int64_t seconds);
/* A table from the id of each award to its AwardLine. The caller owns it. */
GHashTable *statement_index_awards(const Statement *statement);
/* The largest first. */
int usage_lines_compare(const void *left, const void *right);
/* Finds the line in `index`, or adds one to both `index` and `lines`. */
UsageLine *usage_line_named(GHashTable *index, GPtrArray *lines, const char *name);
void amounts_add_amounts(Amounts *amounts, const Amounts *more);
void amounts_add(Amounts *amounts, const UsageGroup *group);
void node_line_free(NodeLine *node);
