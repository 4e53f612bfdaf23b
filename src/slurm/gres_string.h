/* gres_string.h: Slurm's lists of generic resources, such as gpu:a100:4(S:0-1),shard:32. Failures are ERROR_INPUT. */
#pragma once

#include "model/tres.h"

enum { GRES_ITEM_LIMIT = 256 };

/* name[:type][:no_consume][:count][(detail)] */
typedef struct {
    const Tres *tres;
    int64_t count; /* -1 if not shown */
    bool no_consume;
    const char *detail; /* what the parentheses hold, within the parsed text; NULL if there are none */
    size_t detail_length;
} GresItem;

/* The GresItem of each GPU, shard and MPS item; other resources are passed over. The caller owns the array. */
GArray *gres_string_parse(const char *text, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* What a node's Gres= makes available, in tres_compare() order and without zeros. A missing count is 1. Resources
 * marked no_consume are never held by a job, so they are left out. */
const TresSet *gres_string_capacity(const char *text, GError **error);
/* The resources that seem to be GPUs under another name, such as mig:3g.40gb: interned, between commas and without
 * their counts. NULL if there are none. */
const char *gres_string_uncounted(const char *text);
