/* containers.h: loops, orders and hashes for GLib's arrays and tables. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): types and names cannot stand in parentheses. */
/* `item` points to each element of a GArray in turn. The loop must not add to the array. */
#define FOR_EACH(Type, item, array)                                                                                    \
    for (Type *item = (void *)(array)->data, *item##_end = (array)->len > 0 ? item + (array)->len : item;              \
         item != item##_end; item++)
/* `item` is each pointer of a GPtrArray in turn, likewise. */
#define FOR_EACH_POINTER(Type, item, array)                                                                            \
    for (Type **item##_at = (void *)(array)->pdata,                                                                    \
              **item##_end = (array)->len > 0 ? item##_at + (array)->len : item##_at, *item = NULL;                    \
         item##_at != item##_end && (item = *item##_at, TRUE); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1. Unlike a subtraction it cannot overflow. It evaluates its arguments twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_uint64(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* For a table whose keys are structs that start with two pointers, and are equal if those are. */
static inline guint pointer_pair_hash(const void *key)
{
    const void *pair[2];
    memcpy(pair, key, sizeof pair);
    return g_direct_hash(pair[0]) * 31 + g_direct_hash(pair[1]);
}

static inline gboolean pointer_pair_equal(const void *a, const void *b)
{
    return memcmp(a, b, 2 * sizeof(void *)) == 0;
}

/* The element whose first member is the pointer `key`. If there is none, it appends one that is otherwise zero. */
void *array_element_for(GArray *array, const void *key);

/* A table from pointers to arrays, which it owns. */
GHashTable *array_table_new(void);
/* The array under `key`, which starts empty. */
GArray *array_table_get(GHashTable *table, const void *key, guint element_size);
