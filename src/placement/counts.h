/* counts.h: looks into a TresSet by kind and interned type, without the lock and hashing of tres_get(). */
#pragma once

#include "model/job.h"

/* The item of that kind and type, the untyped one for NULL. NULL if the set, which may be NULL, does not list it. */
static inline const TresCount *counts_find(const TresSet *set, GresKind kind, const char *type)
{
    for (size_t i = 0; set != NULL && i < set->length; i++) {
        if (set->items[i].tres->kind == kind && set->items[i].tres->type == type)
            return &set->items[i];
    }
    return NULL;
}

static inline int32_t count_clamp(int64_t count)
{
    return (int32_t)MIN(count, INT32_MAX);
}

static inline int32_t counts_of(const TresSet *set, GresKind kind, const char *type)
{
    const TresCount *item = counts_find(set, kind, type);
    return item != NULL ? count_clamp(item->count) : 0;
}

static inline int32_t counts_total(const TresSet *set, GresKind kind)
{
    return count_clamp(tres_set_total(set, kind));
}

static inline bool counts_within(const TresSet *a, const TresSet *b)
{
    for (size_t i = 0; i < a->length; i++) {
        if (a->items[i].count != tres_set_count(b, a->items[i].tres))
            return false;
    }
    return true;
}

/* Whether the sets have the same counts, in any order and with or without zeros. */
static inline bool counts_equal(const TresSet *a, const TresSet *b)
{
    return counts_within(a, b) && counts_within(b, a);
}

/* Whether the item holds some of a named type of `kind`. */
static inline bool count_is_typed(const TresCount *item, GresKind kind)
{
    return item->tres->kind == kind && item->tres->type != NULL && item->count > 0;
}

/* Whether the row is certain to name the types that were allocated, in the job and in its steps. Slurm has done so
 * since 21.08. But a row may be older than its `release`, so the only proof is a flag that came with 22.05. */
static inline bool row_has_true_types(const JobRow *row)
{
    return (row->flags & JOB_FLAG_START_RECEIVED) != 0;
}
