/* replay.h: fills in a day's worksheet, with a file for each group of sreport's columns. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Works out every figure and entry. Each hour's entries are merged, and ordered by TRES, cause and subject. Borrows
 * `facts`. The caller owns the result. */
Worksheet *replay_day(const DayFacts *facts);

/* The stages of replay_day(), in order. Each needs what the earlier ones have filled in. */

/* Adds up the jobs, for the ledger and for the replay, and lists the irregular ones. */
void allocated_sum(Worksheet *sheet);
/* Replays every hour, decides which release's rules wrote it, and enters the late and purged records. */
void stored_explain(Worksheet *sheet);
/* Gives the hours of facts->prediction the rows that the replay would write. */
void stored_predict(Worksheet *sheet);
/* Enters the causes that lead from the ledger's Allocated to the replay's. */
void allocated_attribute(Worksheet *sheet);
/* Sets the ledger's Down and Planned Down, and enters the causes that lead from them to the replay's. */
void downtime_account(Worksheet *sheet);
/* Sets the ledger's capacity, and enters the causes that lead from it to the registered capacity. */
void reported_account(Worksheet *sheet);

/* What the stages share with each other and with the replay of the association table. */

/* What the ledger counts for a job under one TRES. The untyped TRES stands for every type. */
HeldCount job_held(const Job *job, const Tres *tres);
/* The part of the job's span that lies before the horizon. */
Window job_counted_span(const Worksheet *sheet, const Job *job);
/* Adds to `entries` the causes that lead from a job's figure in the ledger to the rollup's. That is the figure in the
 * cluster's row if `for_cluster`, and else in the association's row, where reservations make no difference. */
void job_enter_causes(const Worksheet *sheet, const Hour *hour, const Job *job, size_t tres, bool for_cluster,
                      GArray *entries);
/* A node's count under one TRES, where the untyped one stands for every type. 0 for a NULL `period`. */
int64_t node_period_count(const NodePeriod *period, const Tres *tres);
/* Whether `tres` is one of cpus.h, and slurmdbd had purged the hour's sums before `cpu_jobs` was turned on. */
bool cpu_sums_were_purged(const Worksheet *sheet, const Hour *hour, size_t tres);
/* Why the hour has no row for `tres`. CAUSE_COUNT if nothing explains it. */
FindingCode stored_absence_cause(const Worksheet *sheet, const Hour *hour, size_t tres);
