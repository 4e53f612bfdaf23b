#include "periods/sums.h"

#include "base/windows.h"
#include "ledger/audit/frozen.h"
#include "ledger/derived/daily_sums.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"

static void add_job(const Job *job, Window counted, void *context)
{
    const GPtrArray *sums = context;
    for (guint i = 0; i < sums->len; i++)
        usage_add_job(sums->pdata[i], job, counted);
}

static void add_daily_sum(const DailySum *sum, void *context)
{
    const GPtrArray *sums = context;
    for (guint i = 0; i < sums->len; i++)
        usage_add_daily_sum(sums->pdata[i], sum);
}

/* The stored sums are of today's records, and of the ledger's days. */
static bool takes_daily_sums(const Usage *usage, const LedgerPart *part)
{
    return part->cluster.closing == 0 && usage_takes_daily_sums(usage) &&
           g_strcmp0(calendar_zone(usage_query(usage)->calendar), part->timezone) == 0;
}

/* Adds the part's whole, covered days from their stored sums, and takes those days out of `left`. */
static void add_whole_days(const GPtrArray *sums, Ledger *ledger, const LedgerPart *part, GArray *left)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, &part->cluster, part->window);
    const Calendar *calendar = ledger_calendar(ledger);
    FOR_EACH (const Window, piece, covered) {
        Window days = {calendar_period(calendar, GRAIN_DAY, piece->from - 1).to,
                       calendar_period(calendar, GRAIN_DAY, piece->to).from};
        ledger_visit_daily_sums(ledger, &part->cluster, days, add_daily_sum, (void *)sums);
        windows_remove(left, days);
    }
}

/* Adds the time for which the ledger has the jobs without GPUs too, and takes it out of `left`. */
static void add_every_job(const GPtrArray *sums, Ledger *ledger, const LedgerPart *part, JobParts details, GArray *left)
{
    Cluster with_cpus = cluster_with_cpus(&part->cluster);
    g_autoptr(GArray) covered = ledger_coverage(ledger, &with_cpus, part->window);
    ledger_visit_jobs(ledger, &with_cpus, part->window, details, add_job, (void *)sums);
    windows_subtract(left, covered);
}

static void add_part(const GPtrArray *sums, Ledger *ledger, const Cluster *cluster, const LedgerPart *part,
                     bool is_first)
{
    g_autoptr(GArray) parents = ledger_account_parents(ledger, &part->cluster);
    JobParts details = JOB_HOLDINGS | (part->cluster.closing == 0 ? JOB_RESTATED : 0);
    bool by_days = true;
    bool takes_every_job = false;
    bool only_sums = true;
    FOR_EACH_POINTER (Usage, usage, sums) {
        if (is_first)
            usage_begin_cluster(usage, cluster, parents);
        usage_change_accounts(usage, &part->cluster, parents);
        details |= usage_needs_steps(usage) ? JOB_STEPS : 0;
        details |= usage_needs_details(usage) ? JOB_DETAILS : 0;
        details |= usage_needs_labels(usage) ? JOB_LABELS : 0;
        only_sums = only_sums && usage_query(usage)->streams;
        takes_every_job |= usage_takes_every_job(usage);
        by_days = by_days && takes_daily_sums(usage, part);
    }
    g_autoptr(GArray) left = windows_new(part->window);
    details |= only_sums ? JOB_ONLY_FOR_SUMS : 0;
    details |= takes_every_job ? JOB_SUSPENSIONS : 0;
    if (takes_every_job)
        add_every_job(sums, ledger, part, details, left);
    else if (by_days)
        add_whole_days(sums, ledger, part, left);
    FOR_EACH (const Window, piece, left)
        ledger_visit_jobs(ledger, &part->cluster, *piece, details, add_job, (void *)sums);
}

void sums_add_cluster(const GPtrArray *sums, Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    for (guint i = 0; i < parts->len; i++)
        add_part(sums, ledger, cluster, &g_array_index(parts, LedgerPart, i), i == 0);
    FOR_EACH_POINTER (Usage, usage, sums) {
        g_autoptr(GError) failure = NULL;
        if (!usage_end_cluster(usage, &failure))
            ledger_take_failure(ledger, failure);
    }
}
