#include "cli/run/checks.h"

#include "cli/reconcile/summaries.h"
#include "ledger/findings.h"
#include "ledger/history.h"
#include "ledger/jobs.h"
#include "reconcile/cluster_checks.h"

void check_usage_tables(Ledger *ledger, const Cluster *cluster, const Calendar *calendar, Window month,
                        int64_t tolerance, int64_t now)
{
    g_autoptr(LoadedTables) loaded = usage_tables_load(ledger, cluster, calendar, month);
    g_autoptr(GPtrArray) findings = findings_new();
    usage_tables_check(&loaded->tables, month, tolerance, findings);
    ledger_replace_findings(ledger, cluster, SCOPE_TABLES, month.from, findings, now);
}

typedef struct {
    Ledger *ledger;
    const Invocation *call;
    GPtrArray *findings;
} RunawaySearch;

static void visit_last_job(const Job *job, Window counted, void *context)
{
    const RunawaySearch *search = context;
    (void)counted;
    if (job->presence != PRESENCE_IN_SOURCE || !job_is_overdue(job, search->call->config->runaway_after))
        return;
    g_autoptr(GArray) suspensions = ledger_suspensions(search->ledger, job);
    check_runaway(job, suspensions, search->call->config->runaway_after, search->call->calendar, search->findings);
}

/* The tolerance may have changed since their days were checked. */
static void grade_unexplained(Ledger *ledger, const Cluster *cluster, int64_t tolerance)
{
    FindingFilter filter = {
        .states = FINDING_UNRESOLVED, .cluster = cluster->name, .id = finding_kind(FINDING_UNEXPLAINED)->id};
    g_autoptr(GArray) findings = ledger_findings(ledger, &filter);
    for (guint i = 0; i < findings->len; i++) {
        const StoredFinding *stored = &g_array_index(findings, StoredFinding, i);
        ledger_set_finding_severity(ledger, stored->number, unexplained_severity(stored->finding.amount, tolerance));
    }
}

void check_cluster(Ledger *ledger, const Cluster *cluster, const Invocation *call)
{
    grade_unexplained(ledger, cluster, call->config->tolerance);
    g_autoptr(GArray) coverage = ledger_coverage(ledger, cluster);
    if (coverage->len == 0)
        return;
    int64_t end = g_array_index(coverage, Window, coverage->len - 1).to;
    g_autoptr(GPtrArray) findings = findings_new();
    ledger_visit_jobs(ledger, cluster, (Window){end - 1, end}, JOB_RESTATED, visit_last_job,
                      &(RunawaySearch){ledger, call, findings});
    g_autoptr(Inventory) inventory = ledger_inventory(ledger, cluster);
    check_tracked_tres(inventory, end - 1, findings);
    ledger_replace_findings(ledger, cluster, SCOPE_CLUSTER, 0, findings, call->now);
}
