/* daily_sums.h: a day's holdings added up for each node, GRES and type, as the ledger stores them. */
#pragma once

#include "model/job.h"

/* What a holding adds in `seconds`, if its count lies between `min` and `max`. */
static inline DailySum sum_of_holding(const Holding *holding, int64_t min, int64_t max, int64_t seconds)
{
    int64_t held = holding->count * seconds;
    return (DailySum){
        .node = holding->node,
        .type = holding->type,
        .kind = holding->kind,
        .held = {held, min * seconds, max * seconds},
        .total_margin = {holding->total_margin.below * seconds, holding->total_margin.above * seconds},
        .gpu_share_seconds = (double)held * holding->gpu_share,
        .unknown_share_seconds = holding->kind == GRES_GPU || holding->gpu_share > 0 ? 0 : held,
        .measured_seconds = holding->is_measured ? held : 0,
        .busy_seconds = holding->busy_gpus * (double)seconds,
    };
}

/* A set of DailySum, which are equal if their node, GRES and type are. The caller owns it. */
GHashTable *daily_sums_of(Job *const *jobs, size_t job_count, Window day, int64_t horizon);
