#include "periods/freeze.h"

#include "base/windows.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"
#include "model/cpus.h"
#include "periods/captures.h"
#include "periods/figures.h"
#include "periods/records.h"
#include "periods/terms.h"

typedef struct {
    Ledger *ledger;
    int64_t closing, horizon;
} Copying;

static void copy_job(const Job *job, G_GNUC_UNUSED Window counted, void *context)
{
    const Copying *copying = context;
    ledger_copy_job(copying->ledger, copying->closing, job, MIN(job->span.to, copying->horizon));
}

static void copy_jobs(Ledger *ledger, const Cluster *cluster, const Closing *closing)
{
    Cluster with_cpus = cluster_with_cpus(cluster);
    g_autoptr(GArray) with_every_job = ledger_coverage(ledger, &with_cpus, closing->window);
    ledger_visit_stored_jobs(ledger, with_every_job->len > 0 ? &with_cpus : cluster, 0, closing->window, 0, copy_job,
                             &(Copying){ledger, closing->id, cluster->horizon});
}

/* The time before the period is kept too, since it says whether a grant's use to date is complete. */
static void freeze_coverage(Ledger *ledger, const Cluster *cluster, const Cluster *frozen, Window window)
{
    g_autoptr(GArray) covered = ledger_windows(ledger, cluster, WINDOWS_COVERED);
    windows_clip(covered, window);
    g_autoptr(GArray) earlier = period_coverage(ledger, cluster, (Window){0, window.from}, false);
    FOR_EACH (const Window, part, earlier)
        windows_add(covered, *part);
    ledger_set_windows(ledger, frozen, WINDOWS_COVERED, covered);
}

static void freeze_all_but_jobs(Ledger *ledger, Closing *closing, const FrozenSettings *settings,
                                const BillingHistory *history)
{
    closing->timezone = ledger_timezone(ledger);
    closing->facility = g_intern_string(settings->facility);
    closing->mig_shares = mig_shares_to_text(settings->mig_shares);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, cluster, clusters) {
        Cluster frozen = ledger_freeze_cluster(ledger, cluster, closing->id, closing->window);
        freeze_coverage(ledger, cluster, &frozen, closing->window);
        captures_freeze(ledger, cluster, &frozen, closing->window);
        figures_store(ledger, closing, cluster, &frozen, history, settings->mig_shares);
    }
}

bool freeze_period(Ledger *ledger, Closing *closing, const FrozenSettings *settings, GError **error)
{
    g_autoptr(BillingHistory) history = terms_history(ledger, settings->billing, error);
    if (history == NULL)
        return false;
    g_autofree char *terms = billing_to_text(settings->billing);
    closing->billing = g_intern_string(terms);
    closing->id = ledger_next_link_id(ledger);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, cluster, clusters)
        copy_jobs(ledger, cluster, closing);
    freeze_all_but_jobs(ledger, closing, settings, history);
    ledger_append_link(ledger, closing);
    return ledger_check(ledger, error);
}

bool freeze_old_periods(Ledger *ledger, const FrozenSettings *settings, GError **error)
{
    if (!ledger_was_upgraded(ledger))
        return true;
    g_autoptr(BillingHistory) history = terms_history(ledger, settings->billing, error);
    if (history == NULL)
        return false;
    /* In order of time, since a period's figures draw on the periods before it. */
    g_autoptr(GArray) closings = ledger_closings(ledger, ALL_TIME);
    FOR_EACH (Closing, closing, closings) {
        if (closing->timezone != NULL)
            continue;
        freeze_all_but_jobs(ledger, closing, settings, history);
        ledger_set_closing_settings(ledger, closing);
    }
    return ledger_check(ledger, error);
}

void seal_old_periods(Ledger *ledger, int64_t now)
{
    if (!ledger_was_upgraded(ledger))
        return;
    g_autoptr(GArray) chain = ledger_closing_chain(ledger);
    FOR_EACH (const Closing, old, chain) {
        if (old->digest_version == 1 && chain_link_for(chain, old, LINK_SEAL) == NULL)
            ledger_append_link(ledger, &(Closing){.kind = LINK_SEAL,
                                                  .target = old->id,
                                                  .window = old->window,
                                                  .label = old->label,
                                                  .closed_at = now,
                                                  .billing = ""});
    }
}
