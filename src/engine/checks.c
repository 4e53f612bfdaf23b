#include "engine/checks.h"

#include "base/windows.h"
#include "ledger/audit/findings.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/nodes.h"
#include "ledger/facts/slurm_usage.h"
#include "ledger/facts/steps.h"
#include "ledger/jobs.h"
#include "model/cluster_choice.h"
#include "model/cpus.h"
#include "periods/terms.h"
#include "reconcile/cluster_checks.h"
#include "reconcile/summary/tables.h"
#include "reconcile/zone_checks.h"

void check_usage_tables(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, Window month)
{
    g_autoptr(UsageTables) tables = ledger_usage_tables(ledger, cluster, month);
    g_autoptr(GPtrArray) findings = findings_new();
    /* In a zone further east, the month's first day begins in the month before. */
    g_autoptr(GArray) days =
        ledger_slurm_usage(ledger, cluster, GRAIN_DAY, (Window){month.from - DAY_SECONDS, month.to});
    if (windows_overlap(tables->coverage, month) && check_zone_of_days(days, tables->calendar, findings))
        usage_tables_check(tables, month, settings->tolerance, findings);
    ledger_replace_findings(ledger, cluster, SCOPE_TABLES, month.from, findings, settings->now);
}

typedef struct {
    Ledger *ledger;
    const EngineSettings *settings;
    GPtrArray *findings;
} RunawaySearch;

static void visit_last_job(const Job *job, Window counted, void *context)
{
    const RunawaySearch *search = context;
    (void)counted;
    if ((job->presence != PRESENCE_IN_SOURCE && job->presence != PRESENCE_LISTED) ||
        !job_is_overdue(job, search->settings->runaway_after))
        return;
    g_autoptr(GArray) suspensions = ledger_suspensions(search->ledger, job);
    check_runaway(job, suspensions, search->settings->runaway_after, search->settings->calendar, search->findings);
}

/* The tolerance may have changed since their days were checked. */
static void grade_unexplained(Ledger *ledger, const Cluster *cluster, int64_t tolerance)
{
    FindingFilter filter = {
        .states = FINDING_UNRESOLVED, .cluster = cluster->name, .id = finding_kind(FINDING_UNEXPLAINED)->id};
    g_autoptr(GArray) findings = ledger_findings(ledger, &filter);
    FOR_EACH (const StoredFinding, stored, findings)
        ledger_set_finding_severity(ledger, stored->number, unexplained_severity(stored->finding.amount, tolerance));
}

void check_cluster(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster)
{
    grade_unexplained(ledger, cluster, settings->tolerance);
    g_autoptr(GArray) coverage = ledger_coverage(ledger, cluster, ALL_TIME);
    if (coverage->len == 0)
        return;
    int64_t end = g_array_index(coverage, Window, coverage->len - 1).to;
    g_autoptr(GPtrArray) findings = findings_new();
    Cluster with_cpus = cluster_with_cpus(cluster);
    g_autoptr(GArray) with_every_job = ledger_coverage(ledger, &with_cpus, (Window){end - 1, end});
    ledger_visit_jobs(ledger, with_every_job->len > 0 ? &with_cpus : cluster, (Window){end - 1, end},
                      JOB_RESTATED | JOB_DETAILS, visit_last_job, &(RunawaySearch){ledger, settings, findings});
    g_autoptr(Inventory) inventory = ledger_inventory(ledger, cluster);
    check_tracked_tres(inventory, end - 1, findings);
    ledger_replace_findings(ledger, cluster, SCOPE_CLUSTER, 0, findings, settings->now);
}

/* The check can take a pass over every closed job, so it is repeated only when the terms or the chain have changed. */
static bool terms_need_check(Ledger *ledger, const Billing *configured)
{
    g_autofree char *terms = billing_to_text(configured);
    g_autofree char *state = g_strdup_printf("%" G_GINT64_FORMAT " %s", ledger_next_link_id(ledger), terms);
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, state, -1);
    return ledger_swap_checked_terms(ledger, checksum);
}

bool check_closed_terms(const EngineSettings *settings, Ledger *ledger, GError **error)
{
    const Billing *configured = settings->terms.billing;
    g_autoptr(GArray) closings = ledger_closings(ledger, ALL_TIME);
    if (closings->len == 0 || !terms_need_check(ledger, configured))
        return true;
    g_autoptr(BillingHistory) history = terms_history(ledger, configured, error);
    if (history == NULL)
        return false;
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    const TermsQuestion question = {history, configured, settings->calendar, .clusters = clusters};
    g_autoptr(GPtrArray) findings = findings_new();
    FOR_EACH (const Closing, closing, closings) {
        g_autofree char *difference = terms_difference(ledger, &question, closing->window);
        if (difference != NULL)
            finding_advise(findings_add(findings, finding_kind(FINDING_CLOSED_TERMS_DIFFER), closing->label,
                                        closing->window, 0,
                                        "%s keeps the awards and rates that it was closed with, but the configuration "
                                        "now differs and would give %s",
                                        closing->label, difference),
                           NULL);
    }
    replace_site_findings(settings, ledger, SCOPE_TERMS, findings);
    return true;
}

void replace_site_findings(const EngineSettings *settings, Ledger *ledger, FindingScope scope,
                           const GPtrArray *findings)
{
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    g_autoptr(GPtrArray) none = findings_new();
    bool is_reported = false;
    FOR_EACH (const Cluster, cluster, clusters) {
        bool reports = !is_reported && cluster_is_chosen(settings->clusters, cluster->name);
        ledger_replace_findings(ledger, cluster, scope, 0, reports ? findings : none, settings->now);
        is_reported |= reports;
    }
}
