/* fuzz.h: what the libFuzzer targets share. Each aborts if a parser crashes or breaks a promise of its header. */
#pragma once

#include "base/error.h"
#include "base/hostlist.h"
#include "model/capture.h"
#include "slurm/node_table.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL. The caller frees it. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return g_strndup(size > 0 ? (const char *)data : "", size);
}

/* The input as a stream. Small steps put the edge of a reader's buffer inside every kind of token. */
typedef struct {
    const uint8_t *data;
    size_t size;
    size_t step;
} FuzzStream;

static inline gssize fuzz_stream_read(void *context, char *buffer, size_t size, G_GNUC_UNUSED GError **error)
{
    FuzzStream *stream = context;
    size_t length = MIN(MIN(size, stream->step), stream->size);
    memcpy(buffer, stream->data, length);
    stream->data += length;
    stream->size -= length;
    return (gssize)length;
}

/* A parser either succeeds or says why it did not. */
static inline void fuzz_check_outcome(bool succeeded, const GError *error)
{
    g_assert(succeeded == (error == NULL));
    g_assert(succeeded || error->domain == GPULEDGER_ERROR);
}

/* What the ledger stores of an inventory must read back the same. */
static inline void fuzz_check_nodes(const NodeTable *table)
{
    g_autoptr(GArray) nodes = node_table_descriptions(table);
    for (guint i = 0; i < nodes->len; i++) {
        const NodeDescription *node = &g_array_index(nodes, NodeDescription, i);
        g_assert(node->node[0] != '\0' && g_utf8_validate(node->node, -1, NULL));
        g_assert(tres_set_from_text(node->gres->text) == node->gres);
    }
}

static inline void fuzz_check_capture(const Capture *capture)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_assert(hostlist_expand(capture->nodelist, nodes, NULL));
    g_assert(capture->gres->len > 0);
    g_assert(capture->submit[0] <= capture->began[0] && capture->began[0] <= capture->began[1]);
    for (guint i = 0; i < capture->gres->len; i++) {
        const CapturedGres *item = &g_array_index(capture->gres, CapturedGres, i);
        g_assert(g_ptr_array_find(nodes, item->node, NULL));
        g_assert(item->count >= 0 || (item->count == -1 && item->kind != GRES_GPU));
    }
}
