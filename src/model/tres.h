/* tres.h: the GPU resources that Slurm can track, and sets of counts of them.
 * Both are interned for the life of the process, from any thread: compare them by pointer and never free them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    GRES_GPU,
    GRES_SHARD,
    GRES_MPS,
    GRES_KIND_COUNT,
    /* These have no types and are never placed: see cpus.h. */
    TRES_CPU = GRES_KIND_COUNT,
    TRES_MEMORY,
    TRES_BILLING,
    TRES_KIND_COUNT
} GresKind;

/* Far above any cluster, and small enough that count * seconds stays within 64 bits. */
enum { GRES_COUNT_LIMIT = 100000000 };

typedef struct {
    GresKind kind;
    const char *type; /* interned and in lower case; NULL for the untyped TRES */
    const char *name; /* gres/gpu:a100 */
} Tres;

typedef struct {
    const Tres *tres;
    int64_t count;
} TresCount;

/* Counts in their recorded order, zeros included. In Slurm's rows the untyped count includes the typed ones. */
typedef struct {
    const char *text; /* gres/gpu=4,gres/gpu:a100=4 */
    size_t length;
    TresCount items[];
} TresSet;

static inline bool tres_is_gres(const Tres *tres)
{
    return tres->kind < GRES_KIND_COUNT;
}

/* gpu, shard or mps; cpu, mem or billing */
const char *gres_kind_name(GresKind kind);

/* `type` may be NULL, and in any case. */
const Tres *tres_get(GresKind kind, const char *type);
/* Reads gres/gpu or gres/gpu:a100, in any case. NULL for any other TRES, such as cpu or gres/gpumem. */
const Tres *tres_from_name(const char *name);
/* The same, but it also reads cpu, mem and billing. */
const Tres *tres_from_any_name(const char *name);
/* By kind, then untyped first, then by type. */
int tres_compare(const Tres *a, const Tres *b);

const TresSet *tres_set_get(const TresCount *items, size_t length);
/* The inverse of TresSet.text. NULL if `text` is not in that form. */
const TresSet *tres_set_from_text(const char *text);
/* NULL if the set does not list `tres`. */
const TresCount *tres_set_find(const TresSet *set, const Tres *tres);
/* 0 if the set does not list `tres`. */
int64_t tres_set_count(const TresSet *set, const Tres *tres);
/* How many of a kind a row holds: the untyped count, or the sum of the typed ones if that is larger. */
int64_t tres_set_total(const TresSet *set, GresKind kind);
