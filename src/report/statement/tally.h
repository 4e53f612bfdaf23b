/* tally.h: the steps that fill a Statement in, for the files of this folder only. */
#pragma once

#include "report/statement/statement.h"

/* Sets the window, the awards and the currency. */
bool statement_choose_scope(Statement *statement, const Terms *configured, GError **error);

/* The nodes of one cluster. */
typedef struct NodeTally NodeTally;

/* Starts with each node's capacity and downtime in `covered`, which holds Window. */
NodeTally *node_tally_new(Statement *statement, Ledger *ledger, const Cluster *cluster, const GArray *covered);
void node_tally_free(NodeTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeTally, node_tally_free)

void node_tally_add(NodeTally *tally, const Job *job, Window part);
/* Puts the lines in order. */
void node_tally_finish(NodeTally *tally);
void node_line_free(NodeLine *node);

/* The jobs of one cluster. */
typedef struct JobCount JobCount;

JobCount *job_count_new(void);
void job_count_free(JobCount *count);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobCount, job_count_free)

void job_count_add(JobCount *count, const Job *job, Line *account, Line *user);
/* Adds each job to the statement, and to the account and user of its first row. */
void job_count_finish(JobCount *count, Statement *statement);

typedef struct UsageTally UsageTally;

UsageTally *usage_tally_new(Statement *statement);
void usage_tally_free(UsageTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UsageTally, usage_tally_free)

/* One pass over the cluster's jobs. `nodes` may be NULL. */
void usage_tally_cluster(UsageTally *tally, Ledger *ledger, const Cluster *cluster, AwardFinder *finder,
                         NodeTally *nodes);
/* Replaces names by pseudonyms, and puts the lines in order. */
void usage_tally_finish(UsageTally *tally);
