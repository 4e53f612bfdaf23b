#include "usage/daily_sums.h"

static guint hash_place(gconstpointer key)
{
    const DailySum *sum = key;
    return g_direct_hash(sum->node) * 31 + g_direct_hash(sum->type) + sum->kind;
}

static gboolean same_place(gconstpointer a, gconstpointer b)
{
    const DailySum *left = a, *right = b;
    return left->node == right->node && left->type == right->type && left->kind == right->kind;
}

static void add_sum(GHashTable *sums, DailySum more, int64_t day)
{
    DailySum *sum = g_hash_table_lookup(sums, &more);
    if (sum == NULL) {
        sum = g_new(DailySum, 1);
        *sum = (DailySum){.day = day, .node = more.node, .type = more.type, .kind = more.kind};
        g_hash_table_add(sums, sum);
    }
    sum->held.seconds += more.held.seconds;
    sum->held.min += more.held.min;
    sum->held.max += more.held.max;
    sum->total_margin.below += more.total_margin.below;
    sum->total_margin.above += more.total_margin.above;
    sum->gpu_share_seconds += more.gpu_share_seconds;
    sum->unknown_share_seconds += more.unknown_share_seconds;
    sum->measured_seconds += more.measured_seconds;
    sum->busy_seconds += more.busy_seconds;
}

GHashTable *daily_sums_of(Job *const *jobs, size_t job_count, Window day, int64_t horizon)
{
    GHashTable *sums = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    day.to = MIN(day.to, horizon);
    for (size_t i = 0; i < job_count; i++) {
        int64_t seconds = window_overlap(jobs[i]->span, day);
        for (size_t k = 0; seconds > 0 && k < jobs[i]->holding_count; k++) {
            const Holding *holding = &jobs[i]->holdings[k];
            add_sum(sums, sum_of_holding(holding, holding->bounds.min, holding->bounds.max, seconds), day.from);
        }
    }
    return sums;
}
