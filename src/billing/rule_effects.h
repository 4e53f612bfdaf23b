/* rule_effects.h: what each bundle and factor adds to the list price, or takes off it. */
#pragma once

#include "billing/terms_finder.h"

typedef struct {
    const Rule *rule;
    Exact weighted, cost;
    int64_t gpu_seconds; /* that a bundle added, or that the jobs of a factor held */
} RuleEffect;

/* The GPUs that the job pays for under `bundle`, beyond the `held` ones. */
int64_t bundle_blocked_gpus(const Rule *bundle, const JobRow *row, int64_t held);

/* A table from a Rule to its RuleEffect. */
GHashTable *rule_effects_new(void);
/* Each factor works on what the rules before it have left, so the effects add up exactly to the whole difference. */
void rule_effects_add(GHashTable *effects, const JobTerms *terms, const Rate *rate, int64_t seconds);
