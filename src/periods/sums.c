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

/* Where the jobs of one part come from. */
typedef struct {
    Ledger *ledger;
    JobCache *cache;
    TermsFinder *finder; /* the cache's; NULL to read the ledger */
    JobParts details;
} JobSupply;

static void add_jobs(const GPtrArray *sums, const JobSupply *supply, const Cluster *cluster, Window window)
{
    if (supply->finder != NULL)
        job_cache_add(supply->cache, sums, supply->finder, cluster, window, supply->details);
    else
        ledger_visit_jobs(supply->ledger, cluster, window, supply->details, add_job, (void *)sums);
}

/* Adds the time for which the ledger has the jobs without GPUs too, and takes it out of `left`. */
static void add_every_job(const GPtrArray *sums, const JobSupply *supply, const LedgerPart *part, GArray *left)
{
    Cluster with_cpus = cluster_with_cpus(&part->cluster);
    g_autoptr(GArray) covered = ledger_coverage(supply->ledger, &with_cpus, part->window);
    add_jobs(sums, supply, &with_cpus, part->window);
    windows_subtract(left, covered);
}

static void add_part(const GPtrArray *sums, JobSupply supply, const Cluster *cluster, const LedgerPart *part,
                     bool is_first)
{
    g_autoptr(GArray) parents = ledger_account_parents(supply.ledger, &part->cluster);
    const BillingHistory *billing = supply.cache != NULL ? usage_query(sums->pdata[0])->billing : NULL;
    supply.finder = billing != NULL ? job_cache_finder(supply.cache, billing, &part->cluster, parents) : NULL;
    supply.details = JOB_HOLDINGS | (part->cluster.closing == 0 ? JOB_RESTATED : 0);
    bool by_days = true;
    bool takes_every_job = false;
    bool only_sums = true;
    FOR_EACH_POINTER (Usage, usage, sums) {
        usage_lend_finder(usage, usage_query(usage)->billing == billing ? supply.finder : NULL);
        if (is_first)
            usage_begin_cluster(usage, cluster, parents);
        usage_change_accounts(usage, &part->cluster, parents);
        supply.details |= usage_needs_steps(usage) ? JOB_STEPS : 0;
        supply.details |= usage_needs_details(usage) ? JOB_DETAILS : 0;
        supply.details |= usage_needs_labels(usage) ? JOB_LABELS : 0;
        only_sums = only_sums && usage_query(usage)->streams;
        takes_every_job |= usage_takes_every_job(usage);
        by_days = by_days && takes_daily_sums(usage, part);
    }
    g_autoptr(GArray) left = windows_new(part->window);
    supply.details |= only_sums ? JOB_ONLY_FOR_SUMS : 0;
    supply.details |= takes_every_job ? JOB_SUSPENSIONS : 0;
    if (takes_every_job)
        add_every_job(sums, &supply, part, left);
    else if (by_days)
        add_whole_days(sums, supply.ledger, part, left);
    FOR_EACH (const Window, piece, left)
        add_jobs(sums, &supply, &part->cluster, *piece);
}

void sums_add_cached(const GPtrArray *sums, Ledger *ledger, JobCache *cache, const Cluster *cluster, Window window,
                     bool restated)
{
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    for (guint i = 0; i < parts->len; i++)
        add_part(sums, (JobSupply){ledger, cache, NULL, 0}, cluster, &g_array_index(parts, LedgerPart, i), i == 0);
    FOR_EACH_POINTER (Usage, usage, sums) {
        g_autoptr(GError) failure = NULL;
        if (!usage_end_cluster(usage, &failure))
            ledger_take_failure(ledger, failure);
    }
}

void sums_add_cluster(const GPtrArray *sums, Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    sums_add_cached(sums, ledger, NULL, cluster, window, restated);
}
