#include "engine/checks.h"

#include "base/windows.h"
#include "ledger/audit/findings.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/nodes.h"
#include "ledger/facts/slurm_usage.h"
#include "ledger/facts/steps.h"
#include "ledger/jobs.h"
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
    ledger_visit_jobs(ledger, cluster, (Window){end - 1, end}, JOB_RESTATED, visit_last_job,
                      &(RunawaySearch){ledger, settings, findings});
    g_autoptr(Inventory) inventory = ledger_inventory(ledger, cluster);
    check_tracked_tres(inventory, end - 1, findings);
    ledger_replace_findings(ledger, cluster, SCOPE_CLUSTER, 0, findings, settings->now);
}
