/* figures.h: what a closed period's statement shows from outside the period. The close works it out and stores it. */
#pragma once

#include "billing/history.h"
#include "ledger/audit/closings.h"
#include "ledger/audit/frozen.h"

/* A job that was a suspected runaway. The subject is that of its finding, and the time is its start. */
#define FIGURE_RUNAWAY "runaway"
/* A user whom the cluster knew, with or without jobs. It decides which other names get a pseudonym. */
#define FIGURE_USER "user"

/* Stores them all for one cluster. That includes those of grants.h. `history` must have the close's terms for its
 * window. */
void figures_store(Ledger *ledger, const Closing *closing, const Cluster *cluster, const Cluster *frozen,
                   const BillingHistory *history, GHashTable *mig_shares);

/* FIGURE_RUNAWAY elements for the jobs that are suspected today, and for those that were when the part was closed. The
 * caller owns the array. */
GArray *figures_runaways(Ledger *ledger, const LedgerPart *part);
/* FIGURE_USER elements, for a frozen cluster or today's. A user can come twice. The caller owns the array. */
GArray *figures_users(Ledger *ledger, const Cluster *cluster);
