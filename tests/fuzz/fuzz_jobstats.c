#include "base/latin1.h"
#include "fuzz/fuzz.h"
#include "model/gpu_use.h"
#include "slurm/jobstats.h"

#include <gio/gio.h>

static void record_check(const uint8_t *packed, size_t size)
{
    g_autofree char *base64 = g_base64_encode(packed, size);
    g_autofree char *comment = g_strconcat("JS1:", base64, NULL);
    JobRow row = {.nodelist = "a[1-2]", .tres = tres_set_from_text("gres/gpu=3"), .admin_comment = comment};
    g_autofree char *use = jobstats_gpu_use(&row);
    if (use == NULL)
        return;
    g_autoptr(GArray) nodes = gpu_use_parse(use);
    int64_t total = 0;
    FOR_EACH (const NodeGpuUse, node, nodes)
        total += node->count;
    g_assert(total == 3);
}

/* The input is tried as the packed record, and as the JSON within it, since no mutation gets past gzip's checksum. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    record_check(data, size);
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
    size_t room = 2 * size + 64;
    g_autofree uint8_t *packed = g_malloc(room);
    gsize read = 0, written = 0;
    g_converter_convert(G_CONVERTER(gzip), data, size, packed, room, G_CONVERTER_INPUT_AT_END, &read, &written, NULL);
    record_check(packed, written);

    /* Like every text of a row, an admin comment is first mended to UTF-8. */
    g_autofree char *text = fuzz_text(data, size);
    g_autofree char *repaired = latin1_repair(text);
    g_assert(g_utf8_validate(repaired != NULL ? repaired : text, -1, NULL));
    return 0;
}
