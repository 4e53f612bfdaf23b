#include "periods/figures.h"

#include "ledger/audit/findings.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "periods/grants.h"

void figures_store(Ledger *ledger, const Closing *closing, const Cluster *cluster, const Cluster *frozen,
                   const BillingHistory *history, GHashTable *mig_shares)
{
    grants_store(ledger, closing->window.from, cluster, frozen, history, mig_shares);
    g_autoptr(GArray) runaways = figures_runaways(ledger, &(LedgerPart){closing->window, *cluster, NULL});
    FOR_EACH (const ClosedFigure, runaway, runaways)
        ledger_add_closed_figure(ledger, frozen, *runaway);
    g_autoptr(GArray) users = figures_users(ledger, cluster);
    FOR_EACH (const ClosedFigure, user, users)
        ledger_add_closed_figure(ledger, frozen, *user);
}

GArray *figures_runaways(Ledger *ledger, const LedgerPart *part)
{
    GArray *runaways = ledger_closed_figures(ledger, &part->cluster, FIGURE_RUNAWAY);
    int64_t id = part->cluster.closing != 0 ? part->cluster.original_id : part->cluster.ledger_id;
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, today, clusters) {
        if (today->ledger_id != id)
            continue;
        FindingFilter filter = {FINDING_UNRESOLVED, part->window, today->name,
                                .id = finding_kind(FINDING_RUNAWAY_JOB)->id};
        g_autoptr(GArray) findings = ledger_findings(ledger, &filter);
        FOR_EACH (const StoredFinding, stored, findings) {
            const Finding *finding = &stored->finding;
            ClosedFigure runaway = {FIGURE_RUNAWAY, g_intern_string(finding->subject), finding->window.from, 1};
            g_array_append_val(runaways, runaway);
        }
    }
    return runaways;
}

static void add_user(GArray *users, const char *name)
{
    if (name != NULL)
        g_array_append_vals(users, &(ClosedFigure){FIGURE_USER, name, 0, 1}, 1);
}

GArray *figures_users(Ledger *ledger, const Cluster *cluster)
{
    if (cluster->closing != 0)
        return ledger_closed_figures(ledger, cluster, FIGURE_USER);
    GArray *users = g_array_new(FALSE, FALSE, sizeof(ClosedFigure));
    g_autoptr(GArray) former_owners = ledger_former_owners(ledger, cluster);
    FOR_EACH (const FormerOwner, owner, former_owners)
        add_user(users, owner->is_qos ? NULL : owner->name);
    g_autoptr(GArray) associations = ledger_associations(ledger, cluster);
    FOR_EACH (const AssociationRow, association, associations)
        add_user(users, association->user);
    return users;
}
