#include "ledger/terms.h"

#include "ledger/closings.h"
#include "ledger/history.h"
#include "ledger/query.h"

TermsHistory *ledger_terms(Ledger *ledger, const Terms *configured)
{
    TermsHistory *history = terms_history_new(configured);
    g_autoptr(GArray) closings = ledger_closings(ledger, ALL_TIME);
    for (guint i = 0; i < closings->len; i++) {
        const Closing *closing = &g_array_index(closings, Closing, i);
        g_autoptr(GError) error = NULL;
        Terms *terms = terms_from_text(closing->terms, &error);
        if (terms == NULL) {
            ledger_fail(ledger, "period %s: %s", closing->label, error->message);
            break;
        }
        terms_history_add_closed(history, closing->window, terms);
    }
    return history;
}

AwardFinder *ledger_award_finder(Ledger *ledger, const Cluster *cluster, const TermsHistory *history)
{
    g_autoptr(GArray) parents = ledger_account_parents(ledger, cluster);
    return award_finder_new(history, cluster->name, parents);
}
