/* accounts.h: reconciles one day's hours with slurmdbd's association usage. No I/O and no clock.
 * For every hour, association and TRES,  stored - ledger = sum of causes + unexplained.
 * For every hour and TRES,  root's Used - the cluster's Allocated = sum of root causes + unexplained. */
#pragma once

#include "model/balance.h"

/* An association's own usage, without that of the associations under it. */
typedef struct {
    int64_t hour;
    const Tres *tres;
    uint32_t association;
    int64_t ledger, stored;
} AccountHour;

typedef struct {
    int64_t hour;
    const Tres *tres;
    uint32_t association;
    const char *cause;   /* interned id */
    const char *subject; /* as in HourCause */
    int64_t amount;
} AccountCause;

typedef struct {
    int64_t hour;
    const Tres *tres;
    int64_t used;      /* the stored usage of the associations under root */
    int64_t allocated; /* of the cluster's stored row */
} RootHour;

typedef struct {
    GArray *hours;       /* AccountHour, also of associations that slurmdbd does not have */
    GArray *causes;      /* AccountCause */
    GArray *root_hours;  /* RootHour */
    GArray *root_causes; /* HourCause, all in COLUMN_ALLOCATED */
    GStringChunk *text;
} AccountBalance;

/* Covers the day's hours that start before the horizon. Needs facts->account_usage. The caller owns the result. */
AccountBalance *reconcile_accounts(const DayFacts *facts);
void account_balance_free(AccountBalance *balance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccountBalance, account_balance_free)
