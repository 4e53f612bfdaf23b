#include "model/gpu_use.h"

#include "model/tres.h"

#include <inttypes.h>
#include <string.h>

void gpu_use_append(GString *text, NodeGpuUse use)
{
    char busy[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "%s%s %" PRId32 " %s", text->len > 0 ? "," : "", use.node, use.count,
                           g_ascii_formatd(busy, sizeof busy, "%.9g", use.busy_gpus));
}

GArray *gpu_use_parse(const char *text)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(NodeGpuUse));
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy, *item; (item = strsep(&rest, ",")) != NULL;) {
        const char *node = strsep(&item, " ");
        if (item == NULL)
            return g_array_set_size(nodes, 0);
        int64_t count = g_ascii_strtoll(item, &item, 10);
        double busy = g_ascii_strtod(item, &item);
        if (count <= 0 || count > GRES_COUNT_LIMIT || *item != '\0' || !(busy >= 0 && busy <= (double)count))
            return g_array_set_size(nodes, 0);
        g_array_append_vals(nodes, &(NodeGpuUse){g_intern_string(node), (int32_t)count, busy}, 1);
    }
    return nodes;
}
