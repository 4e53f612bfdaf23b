/* account_summary.h: fills a ClusterSummary with the lines of sreport's AccountUtilizationByUser. An account's line
 * includes all that is under it in today's tree, and a user's all their partitions. */
#pragma once

#include "reconcile/summary/summary.h"

typedef struct AccountSummary AccountSummary;

/* `associations` is of AssociationRow. Borrows its arguments. */
AccountSummary *account_summary_new(ClusterSummary *summary, const UsageTables *tables, const GArray *associations);
void account_summary_free(AccountSummary *accounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccountSummary, account_summary_free)

/* Call it for each covered day, in order. */
void account_summary_add_day(AccountSummary *accounts, const DayFacts *facts);
/* Takes the AccountUsageRow elements of whole periods from the table that sreport reads, once their days are added. */
void account_summary_add_rows(AccountSummary *accounts, const GArray *rows);
void account_summary_complete(AccountSummary *accounts);
