/* gpu_use.h: how many GPUs a job had on each node and how busy they were, as the text of JobRow.gpu_use.
 * "a1 2 1.5,a2 1 0" is two GPUs on a1 that were 75% busy on average, and an idle one on a2. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *node; /* interned */
    int32_t count;
    double busy_gpus; /* the GPUs' mean utilisations added up, from 0 to `count` */
} NodeGpuUse;

/* Nodes must be added in natural order. */
void gpu_use_append(GString *text, NodeGpuUse use);
/* The NodeGpuUse elements, which the caller owns. Empty if the text is malformed. */
GArray *gpu_use_parse(const char *text);
