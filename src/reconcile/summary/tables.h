/* tables.h: slurmdbd's day and month rows against the finer rows that they should be the sum of. */
#pragma once

#include "model/balance.h"
#include "reconcile/causes.h"

/* A day's or month's row less the finer rows. */
typedef struct {
    Grain grain;
    Window period;
    const Tres *tres;
    int64_t amounts[COLUMN_COUNT];
    int64_t planned, overcommitted, count;
    bool row_missing;
    const FindingKind *cause; /* NULL if unexplained */
} TableGap;

/* Adds a row's figures, as sreport prints them, to `sums`. */
void usage_row_add(const UsageRow *row, int64_t sums[COLUMN_COUNT]);
/* The seconds of `window` that the cluster may have had usage in but the ledger does not cover. */
int64_t usage_tables_unread(const UsageTables *tables, Window window);

/* A TableGap for each period of `grain` that starts in `window` and differs, by period. The caller owns the array. */
GArray *usage_tables_gaps(const UsageTables *tables, Grain grain, Window window);
/* Adds a finding for each day or month of `window` that is stale or unexplained. */
void usage_tables_check(const UsageTables *tables, Window window, int64_t tolerance, GPtrArray *findings);
/* The subject of such a finding: "gres/gpu in the day table". The caller frees it. */
char *usage_tables_subject(Grain grain, const Tres *tres);
