#include "ledger/node_days.h"

#include "base/windows.h"
#include "ledger/closings.h"
#include "ledger/query.h"

static guint hash_place(gconstpointer key)
{
    const NodeDay *sum = key;
    return g_direct_hash(sum->node) * 31 + g_direct_hash(sum->type) + sum->kind;
}

static gboolean same_place(gconstpointer a, gconstpointer b)
{
    const NodeDay *left = a;
    const NodeDay *right = b;
    return left->node == right->node && left->type == right->type && left->kind == right->kind;
}

static void add_holding(GHashTable *sums, const Holding *holding, int64_t seconds)
{
    NodeDay place = {.node = holding->node, .type = holding->type, .kind = holding->kind};
    NodeDay *sum = g_hash_table_lookup(sums, &place);
    if (sum == NULL) {
        sum = g_new(NodeDay, 1);
        *sum = place;
        g_hash_table_add(sums, sum);
    }
    sum->seconds += holding->count * seconds;
    sum->seconds_min += holding->bounds.min * seconds;
    sum->seconds_max += holding->bounds.max * seconds;
    if (holding->gpu_share > 0)
        sum->gpu_share_seconds += (double)(holding->count * seconds) * holding->gpu_share;
    else if (holding->kind != GRES_GPU)
        sum->unknown_share_seconds += holding->count * seconds;
}

/* A set of NodeDay. */
static GHashTable *sum_day(const Cluster *cluster, Window day, Job *const *jobs, size_t job_count)
{
    GHashTable *sums = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    day.to = MIN(day.to, cluster->horizon);
    for (size_t i = 0; i < job_count; i++) {
        int64_t seconds = window_overlap(jobs[i]->span, day);
        for (size_t k = 0; seconds > 0 && k < jobs[i]->holding_count; k++)
            add_holding(sums, &jobs[i]->holdings[k], seconds);
    }
    return sums;
}

void ledger_store_node_day(Ledger *ledger, const Cluster *cluster, Window day, Job *const *jobs, size_t job_count)
{
    Query *query = query_for_cluster(ledger, sql_days_clear_sums, cluster);
    query_bind_int(query, ":day", day.from);
    query_run(query);

    g_autoptr(GHashTable) sums = sum_day(cluster, day, jobs, job_count);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, sums);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const NodeDay *sum = key;
        query = query_for_cluster(ledger, sql_days_add_sum, cluster);
        query_bind_int(query, ":day", day.from);
        query_bind_int(query, ":node", ledger_name_id(ledger, sum->node));
        query_bind_int(query, ":gres", sum->kind);
        query_bind_int(query, ":type", ledger_name_id(ledger, sum->type));
        query_bind_int(query, ":seconds", sum->seconds);
        query_bind_int(query, ":min", sum->seconds_min);
        query_bind_int(query, ":max", sum->seconds_max);
        query_bind_real(query, ":share", sum->gpu_share_seconds);
        query_bind_int(query, ":unknown_share", sum->unknown_share_seconds);
        query_run(query);
    }
}

static void visit_sums(Ledger *ledger, const Cluster *cluster, Window days, NodeDayVisitor visit, void *context)
{
    Query *query = query_for_cluster(ledger, sql_days_sums, cluster);
    query_bind_window(query, days);
    while (query_next(query)) {
        NodeDay sum = {
            .day = query_time(query, 0),
            .node = query_name(query, 1),
            .kind = (GresKind)query_bounded(query, 2, GRES_KIND_COUNT - 1),
            .type = query_name(query, 3),
            .seconds = query_int(query, 4),
            .seconds_min = query_int(query, 5),
            .seconds_max = query_int(query, 6),
            .gpu_share_seconds = query_real(query, 7),
            .unknown_share_seconds = query_int(query, 8),
        };
        visit(&sum, context);
    }
}

typedef struct {
    GHashTable *expected; /* what has not been met yet */
    bool differs;
} Comparison;

static void compare_sum(const NodeDay *stored, void *context)
{
    Comparison *comparison = context;
    const NodeDay *sum = g_hash_table_lookup(comparison->expected, stored);
    if (sum == NULL || sum->seconds != stored->seconds || sum->seconds_min != stored->seconds_min ||
        sum->seconds_max != stored->seconds_max || sum->gpu_share_seconds != stored->gpu_share_seconds ||
        sum->unknown_share_seconds != stored->unknown_share_seconds)
        comparison->differs = true;
    g_hash_table_remove(comparison->expected, stored);
}

bool ledger_node_day_equals(Ledger *ledger, const Cluster *cluster, Window day, Job *const *jobs, size_t job_count)
{
    g_autoptr(GHashTable) sums = sum_day(cluster, day, jobs, job_count);
    Comparison comparison = {sums, false};
    visit_sums(ledger, cluster, day, compare_sum, &comparison);
    return !comparison.differs && g_hash_table_size(sums) == 0;
}

GArray *ledger_visit_node_days(Ledger *ledger, const Cluster *cluster, Window window, bool restated,
                               NodeDayVisitor visit, void *context)
{
    g_autoptr(GArray) usable = ledger_coverage(ledger, cluster);
    windows_clip(usable, window);
    if (!restated) {
        g_autoptr(GArray) closings = ledger_closings(ledger, window);
        for (guint i = 0; i < closings->len; i++)
            windows_remove(usable, g_array_index(closings, Closing, i).window);
    }

    const Calendar *calendar = ledger_calendar(ledger);
    GArray *left = windows_new(window);
    for (guint i = 0; i < usable->len; i++) {
        Window part = g_array_index(usable, Window, i);
        Window days = {calendar_period(calendar, GRAIN_DAY, part.from - 1).to,
                       calendar_period(calendar, GRAIN_DAY, part.to).from};
        visit_sums(ledger, cluster, days, visit, context);
        windows_remove(left, days);
    }
    return left;
}
