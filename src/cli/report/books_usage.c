#include "cli/report/books_usage.h"

#include "ledger/history.h"
#include "ledger/jobs.h"
#include "ledger/node_days.h"

typedef struct {
    Usage *const *sums;
    size_t count;
} Pass;

static void add_job(const Job *job, Window counted, void *context)
{
    const Pass *pass = context;
    for (size_t i = 0; i < pass->count; i++)
        usage_add_job(pass->sums[i], job, counted);
}

static void add_node_day(const NodeDay *day, void *context)
{
    const Pass *pass = context;
    DailySum sum = {
        .day = day->day,
        .node = day->node,
        .type = day->type,
        .kind = day->kind,
        .held = {day->seconds, day->seconds_min, day->seconds_max},
        .gpu_share_seconds = day->gpu_share_seconds,
        .unknown_share_seconds = day->unknown_share_seconds,
    };
    for (size_t i = 0; i < pass->count; i++)
        usage_add_daily_sum(pass->sums[i], &sum);
}

static void add_cluster(const Books *books, const Cluster *cluster, bool restated, Pass *pass)
{
    g_autoptr(GArray) parents = ledger_account_parents(books->ledger, cluster);
    JobParts parts = JOB_HOLDINGS | (restated ? JOB_RESTATED : 0);
    bool by_days = true;
    for (size_t i = 0; i < pass->count; i++) {
        usage_begin_cluster(pass->sums[i], cluster->name, parents);
        parts |= usage_needs_steps(pass->sums[i]) ? JOB_STEPS : 0;
        by_days = by_days && usage_takes_node_days(pass->sums[i]);
    }
    if (!by_days) {
        ledger_visit_jobs(books->ledger, cluster, books->window, parts, add_job, pass);
        return;
    }
    g_autoptr(GArray) rest =
        ledger_visit_node_days(books->ledger, cluster, books->window, restated, add_node_day, pass);
    for (guint i = 0; i < rest->len; i++)
        ledger_visit_jobs(books->ledger, cluster, g_array_index(rest, Window, i), parts, add_job, pass);
}

void books_add_usage(const Books *books, bool restated, Usage *const *sums, size_t count)
{
    Pass pass = {sums, count};
    for (guint i = 0; i < books->clusters->len; i++)
        add_cluster(books, &g_array_index(books->clusters, Cluster, i), restated, &pass);
}
