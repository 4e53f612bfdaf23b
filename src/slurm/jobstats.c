#include "slurm/jobstats.h"

#include "base/hostlist.h"
#include "model/gpu_use.h"
#include "model/node_lists.h"

#include <jansson.h>
#include <string.h>
#include <zlib.h>

typedef struct {
    z_stream stream;
    int status;
} Unpacking;

static size_t unpack(void *buffer, size_t size, void *context)
{
    Unpacking *unpacking = context;
    z_stream *stream = &unpacking->stream;
    if (unpacking->status != Z_OK || stream->total_out > JOBSTATS_UNPACKED_LIMIT)
        return 0;
    stream->next_out = buffer;
    stream->avail_out = (uInt)size;
    unpacking->status = inflate(stream, Z_NO_FLUSH);
    return size - stream->avail_out;
}

/* NULL for anything else, such as the "Short" and "None" of jobs that jobstats has no figures for. */
static json_t *record_load(const char *base64)
{
    enum { GZIP_FORMAT = 16 };
    gsize length = 0;
    g_autofree guchar *packed = g_base64_decode(base64, &length);
    Unpacking unpacking = {.stream = {.next_in = packed, .avail_in = (uInt)length}};
    unpacking.status = inflateInit2(&unpacking.stream, GZIP_FORMAT + MAX_WBITS);
    json_t *record = json_load_callback(unpack, &unpacking, 0, NULL);
    inflateEnd(&unpacking.stream);
    if (unpacking.status != Z_STREAM_END)
        g_clear_pointer(&record, json_decref);
    return record;
}

/* jobstats names a node as Prometheus does, which at some sites is with its domain. */
static json_t *node_find(json_t *nodes, const char *node)
{
    json_t *found = json_object_get(nodes, node);
    size_t length = strlen(node);
    for (void *at = json_object_iter(nodes); found == NULL && at != NULL; at = json_object_iter_next(nodes, at)) {
        const char *name = json_object_iter_key(at);
        if (strncmp(name, node, length) == 0 && name[length] == '.')
            found = json_object_iter_value(at);
    }
    return found;
}

static bool node_read(json_t *node, NodeGpuUse *use)
{
    json_t *gpus = json_object_get(node, "gpu_utilization");
    for (void *at = json_object_iter(gpus); at != NULL; at = json_object_iter_next(gpus, at)) {
        const json_t *percent = json_object_iter_value(at);
        if (!json_is_number(percent) || json_number_value(percent) < 0 || json_number_value(percent) > 100)
            return false;
        use->count++;
        use->busy_gpus += json_number_value(percent) / 100;
    }
    return json_is_object(node);
}

static char *nodes_read(json_t *nodes, const JobRow *row)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (nodes == NULL || !hostlist_expand(job_row_nodelist(row), names, NULL) || names->len != json_object_size(nodes))
        return NULL;
    hostlist_sort((const char **)names->pdata, names->len);
    GString *text = g_string_new("");
    int64_t missing = tres_set_total(row->tres, GRES_GPU);
    bool agrees = true;
    for (guint i = 0; agrees && i < names->len; i++) {
        NodeGpuUse use = {.node = names->pdata[i]};
        agrees = (i == 0 || use.node != names->pdata[i - 1]) && node_read(node_find(nodes, use.node), &use);
        if (use.count > 0)
            gpu_use_append(text, use);
        missing -= use.count;
    }
    return g_string_free(text, !agrees || missing != 0);
}

char *jobstats_gpu_use(const JobRow *row)
{
    static const char mark[] = "JS1:";
    if (row->admin_comment == NULL || !g_str_has_prefix(row->admin_comment, mark) ||
        tres_set_total(row->tres, GRES_GPU) == 0)
        return NULL;
    json_t *record = record_load(row->admin_comment + strlen(mark));
    char *use = nodes_read(json_object_get(record, "nodes"), row);
    json_decref(record);
    return use;
}
