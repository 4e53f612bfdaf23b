#include "report/sums.h"

#include "base/windows.h"
#include "ledger/audit/closings.h"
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

/* Adds the whole, covered days of `window` from their stored sums, and takes those days out of `left`. The stored sums
 * follow today's figures, so they do not serve a closed period. */
static void add_whole_days(const GPtrArray *sums, Ledger *ledger, const Cluster *cluster, Window window, bool restated,
                           GArray *left)
{
    g_autoptr(GArray) usable = ledger_coverage(ledger, cluster, window);
    g_autoptr(GArray) closings = ledger_closings(ledger, restated ? NO_TIME : window);
    FOR_EACH (const Closing, closing, closings)
        windows_remove(usable, closing->window);

    const Calendar *calendar = ledger_calendar(ledger);
    FOR_EACH (const Window, part, usable) {
        Window days = {calendar_period(calendar, GRAIN_DAY, part->from - 1).to,
                       calendar_period(calendar, GRAIN_DAY, part->to).from};
        ledger_visit_daily_sums(ledger, cluster, days, add_daily_sum, (void *)sums);
        windows_remove(left, days);
    }
}

void sums_add_cluster(const GPtrArray *sums, Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    g_autoptr(GArray) parents = ledger_account_parents(ledger, cluster);
    JobParts parts = JOB_HOLDINGS | (restated ? JOB_RESTATED : 0);
    bool by_days = true;
    for (guint i = 0; i < sums->len; i++) {
        usage_begin_cluster(sums->pdata[i], cluster, parents);
        parts |= usage_needs_steps(sums->pdata[i]) ? JOB_STEPS : 0;
        by_days = by_days && usage_takes_daily_sums(sums->pdata[i]);
    }
    g_autoptr(GArray) left = windows_new(window);
    if (by_days)
        add_whole_days(sums, ledger, cluster, window, restated, left);
    FOR_EACH (const Window, part, left)
        ledger_visit_jobs(ledger, cluster, *part, parts, add_job, (void *)sums);
}
