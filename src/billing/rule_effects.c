#include "billing/rule_effects.h"

#include "model/cpus.h"

static int64_t gpus_for(int64_t count, int64_t per_gpu)
{
    return per_gpu > 0 && count > 0 ? (count - 1) / per_gpu + 1 : 0;
}

int64_t bundle_blocked_gpus(const Rule *bundle, const JobRow *row, int64_t held)
{
    int64_t by_cpus = gpus_for(job_row_count(row, TRES_CPU), bundle->cpus_per_gpu);
    int64_t by_memory = gpus_for(job_row_count(row, TRES_MEMORY), bundle->memory_mb_per_gpu);
    return MAX(MAX(by_cpus, by_memory) - held, 0);
}

GHashTable *rule_effects_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static RuleEffect *add_effect(GHashTable *effects, const Rule *rule, const Rate *rate, Quantity change)
{
    RuleEffect *effect = g_hash_table_lookup(effects, rule);
    if (effect == NULL) {
        effect = g_new0(RuleEffect, 1);
        effect->rule = rule;
        g_hash_table_insert(effects, (void *)rule, effect);
    }
    effect->weighted += quantity_amount(change, rate->weight);
    effect->cost += quantity_amount(change, rate->price);
    return effect;
}

void rule_effects_add(GHashTable *effects, const JobTerms *terms, const Rate *rate, int64_t seconds)
{
    Quantity change = {rate->tres->kind, rate->is_blocked, seconds, MULTIPLIER_ONE};
    if (terms->bundle != NULL && change.kind == GRES_GPU) {
        change.seconds = rate->is_blocked ? seconds : 0; /* it is listed even if it adds nothing */
        add_effect(effects, terms->bundle, rate, change)->gpu_seconds += change.seconds;
        change.seconds = seconds;
    }
    Multiplier before = MULTIPLIER_ONE;
    for (guint i = 0; terms->factors != NULL && i < terms->factors->len; i++) {
        const Rule *rule = terms->factors->pdata[i];
        change.multiplier = multiplier_times(before, rule->factor) - before;
        before += change.multiplier;
        add_effect(effects, rule, rate, change)->gpu_seconds +=
            change.kind == GRES_GPU && !rate->is_blocked ? seconds : 0;
    }
}
