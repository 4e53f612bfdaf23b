/* terms.h: the awards and rates that closed periods keep. */
#pragma once

#include "billing/terms_history.h"
#include "ledger/ledger.h"

/* The terms of each closed period, and `configured` for all other time. The caller owns the result. */
TermsHistory *ledger_terms(Ledger *ledger, const Terms *configured);
/* A finder with the cluster's account tree as the runs saw it. The caller owns the result. */
AwardFinder *ledger_award_finder(Ledger *ledger, const Cluster *cluster, const TermsHistory *history);
