/* usage_charge.c: what a part of a job costs: its holdings, the GPUs that it blocks, and its CPUs, memory and billing.
 */
#include "base/windows.h"
#include "usage/usage_private.h"

static void charge(Usage *usage, UsageGroup *group, const Rate *rate, int64_t seconds)
{
    Quantity quantity = {rate->tres->kind, rate->is_blocked, seconds, usage->terms->multiplier};
    charge_add(&group->weighted, quantity, rate->weight);
    charge_add(&group->cost, quantity, rate->price);
    if (usage->query.sums_rules)
        rule_effects_add(usage->rule_effects, usage->terms, rate, seconds);
}

/* A grant must not take an unknown share as free. A job's shards or MPS on one node are part of one GPU. */
static Exact cards_per_second(const Holding *holding, const TypeState *type)
{
    double card = type->seen.card_share != SHARE_UNKNOWN ? type->seen.card_share : 1;
    if (holding->kind == GRES_GPU)
        return card == 1 ? holding->count * EXACT_SECOND : holding->count * (Exact)(card * (double)EXACT_SECOND);
    return (Exact)((holding->gpu_share > 0 ? holding->count * holding->gpu_share : 1) * card * (double)EXACT_SECOND);
}

void usage_charge_holding(Usage *usage, UsageGroup *group, const Holding *holding, TypeState *type, const Rate *rate,
                          Window window)
{
    charge(usage, group, rate, holding->count * window_seconds(window));
    group->card_hours += cards_per_second(holding, type) * window_seconds(window);
    type->seen.unrated |= rate->weight == DECIMAL_NONE;
    type->seen.unpriced |= rate->price == DECIMAL_NONE;
}

/* Something that a job is charged for beside its holdings. */
typedef struct {
    const GArray *rates;
    const Holding *holding; /* as in UsagePart */
    int64_t count;
    bool is_type_open;
} OtherItem;

static void add_other(Usage *usage, const OtherItem *item, Window window)
{
    FOR_EACH (const Rate, rate, item->rates) {
        Window part = window_intersect(rate->window, window);
        /* CPUs without a rate are free. GPUs without one are reported. */
        if (window_seconds(part) == 0 || (rate->weight == DECIMAL_NONE && !rate->is_blocked))
            continue;
        usage->is_uncounted |= item->count == AMOUNT_UNKNOWN;
        if (item->count <= 0)
            continue;
        if (usage->query.visit_part != NULL) {
            UsagePart visited = {usage->job, item->holding, part,       usage->current[KEY_AWARD].name,
                                 rate,       usage->terms,  item->count};
            usage->query.visit_part(&visited, usage->query.context);
            continue;
        }
        usage->current[KEY_RATE].rate = rate;
        UsageGroup *group = usage_current_group(usage);
        int64_t seconds = item->count * window_seconds(part);
        group->other_seconds += seconds;
        group->other_open_seconds += item->is_type_open ? seconds : 0;
        charge(usage, group, rate, seconds);
    }
}

typedef struct {
    const char *type;
    const Holding *first;
    int64_t count;
} TypeCount;

/* The first of the job's holdings of the GPU type that it has most of. NULL if it has no GPUs. */
static const Holding *main_holding(const Job *job)
{
    g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(TypeCount));
    for (const Holding *holding = job->holdings; holding != job->holdings + job->holding_count; holding++) {
        if (holding->kind != GRES_GPU || holding->count == 0)
            continue;
        TypeCount *type = array_element_for(types, holding->type);
        type->first = type->first != NULL ? type->first : holding;
        type->count += holding->count;
    }
    const TypeCount *most = NULL;
    FOR_EACH (const TypeCount, type, types)
        most = most == NULL || type->count > most->count ? type : most;
    return most != NULL ? most->first : NULL;
}

static void add_blocked_gpus(Usage *usage, const GroupMember *members, size_t member_count, Window window)
{
    const Job *job = usage->job;
    int64_t held = holdings_total(job->holdings, job->holding_count, GRES_GPU).best;
    OtherItem item = {.count = bundle_blocked_gpus(usage->terms->bundle, &job->row, held)};
    usage->is_uncounted |= held > 0 && usage->terms->bundle->memory_mb_per_gpu > 0 &&
                           job_row_count(&job->row, TRES_MEMORY) == AMOUNT_UNKNOWN;
    item.holding = item.count > 0 ? main_holding(job) : NULL;
    if (item.holding == NULL)
        return;
    bool is_taken = false;
    for (size_t i = 0; i < member_count; i++) {
        const Holding *holding = members[i].holding;
        is_taken |= holding == item.holding;
        item.is_type_open |= holding->of_type.min < holding->of_type.max;
    }
    if (!is_taken)
        return;
    TypeState *type = usage_type_state(usage, GRES_GPU, item.holding->type);
    if (type->blocked_rates == NULL) {
        type->blocked_rates = billing_history_rates(usage->query.billing, type->seen.tres);
        FOR_EACH (Rate, rate, type->blocked_rates)
            rate->is_blocked = true;
    }
    item.rates = type->blocked_rates;
    usage->current[KEY_NODE].name = item.holding->node;
    usage->current[KEY_TYPE].name = item.holding->type;
    usage->current[KEY_BASIS].basis = item.holding->basis;
    add_other(usage, &item, window);
}

/* A suspended job keeps everything but its CPUs. */
static void add_whole_job(Usage *usage, GresKind kind, Window window)
{
    const Job *job = usage->job;
    const OtherItem item = {usage->whole_job_rates[kind], .count = job_row_count(&job->row, kind)};
    usage->current[KEY_BASIS].basis = job->holding_count > 0 ? job->holdings[0].basis : BASIS_SINGLE_NODE;
    if (kind != TRES_CPU || job->suspension_count == 0) {
        add_other(usage, &item, window);
        return;
    }
    g_autoptr(GArray) running = windows_new(window);
    for (const SuspensionRow *pause = job->suspensions; pause != job->suspensions + job->suspension_count; pause++) {
        if (pause->start != 0)
            windows_remove(running, (Window){pause->start, pause->end != 0 ? pause->end : TIME_MAX});
    }
    FOR_EACH (const Window, part, running)
        add_other(usage, &item, *part);
}

void usage_charge_rest(Usage *usage, const GroupMember *members, size_t member_count, Window window)
{
    if (usage->terms->bundle != NULL)
        add_blocked_gpus(usage, members, member_count, window);
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++) {
        if (usage->whole_job_rates[kind] != NULL)
            add_whole_job(usage, kind, window);
    }
}

Draw usage_draw(const UsageGroup *group, GrantUnit unit)
{
    if (unit == UNIT_CARD_HOURS)
        return (Draw){group->card_hours, group->unknown_share_seconds};
    if (unit == UNIT_PLAIN_HOURS)
        return (Draw){exact_product(group->held[GRES_GPU].seconds, DECIMAL_ONE), 0};
    Charge charged = unit == UNIT_MONEY ? group->cost : group->weighted;
    return (Draw){charged.amount, charged.left_out_gpu_seconds};
}
