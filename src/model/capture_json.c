#include "model/capture_json.h"

#include "base/error.h"
#include "model/cpus.h"

json_t *capture_to_json(const Capture *capture)
{
    json_t *items = json_array();
    FOR_EACH (const CapturedGres, item, capture->gres)
        json_array_append_new(items, json_pack("[ss?s?iis?I]", item->node, item->type, item->indexes, (int)item->kind,
                                               item->count, item->cpu_ids, (json_int_t)item->memory_mb));
    return json_pack("{sI s[II] s[II] ss ss sb so}", "job", (json_int_t)capture->job_id, "submit",
                     (json_int_t)capture->submit[0], (json_int_t)capture->submit[1], "began",
                     (json_int_t)capture->began[0], (json_int_t)capture->began[1], "nodelist", capture->nodelist,
                     "cluster", capture->cluster, "sealed", capture->sealed, "gres", items);
}

static bool item_unpack(json_t *packed, GArray *items)
{
    const char *node = NULL;
    json_t *type = NULL;
    json_t *indexes = NULL;
    int kind = 0;
    int count = 0;
    if (json_unpack(packed, "[sooii]", &node, &type, &indexes, &kind, &count) != 0 || kind < 0 ||
        kind >= GRES_KIND_COUNT || count < -1 || count > GRES_COUNT_LIMIT)
        return false;
    /* An item may end before these two. */
    const char *cpu_ids = json_string_value(json_array_get(packed, 5));
    int64_t memory_mb = json_integer_value(json_array_get(packed, 6));
    if ((cpu_ids != NULL && index_list_count(cpu_ids) <= 0) || memory_mb < 0 || memory_mb > CPU_COUNT_LIMIT)
        return false;
    CapturedGres item = {g_intern_string(node),
                         g_intern_string(json_string_value(type)),
                         g_intern_string(json_string_value(indexes)),
                         (GresKind)kind,
                         count,
                         g_intern_string(cpu_ids),
                         memory_mb};
    g_array_append_val(items, item);
    return true;
}

bool capture_from_json(json_t *packed, GArray *captures)
{
    json_int_t id = 0;
    json_int_t times[4] = {0};
    const char *nodelist = NULL;
    const char *cluster = NULL;
    int sealed = 0;
    json_t *items = NULL;
    if (json_unpack(packed, "{sI s[II] s[II] ss ss sb so}", "job", &id, "submit", &times[0], &times[1], "began",
                    &times[2], &times[3], "nodelist", &nodelist, "cluster", &cluster, "sealed", &sealed, "gres",
                    &items) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        if (!window_contains(ALL_TIME, times[i]))
            return false;
    }
    Capture capture = {(uint32_t)id,
                       {times[0], times[1]},
                       {times[2], times[3]},
                       g_intern_string(nodelist),
                       g_intern_string(cluster),
                       sealed != 0,
                       g_array_new(FALSE, FALSE, sizeof(CapturedGres))};
    g_array_append_val(captures, capture);
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (!item_unpack(json_array_get(items, i), capture.gres))
            return false;
    }
    return capture.gres->len > 0;
}

bool capture_lines_read(const char *name, const char *text, GArray *captures, GError **error)
{
    const char *line = text + strlen(CAPTURE_LINES_HEADER);
    for (size_t number = 2; *line != '\0'; number++) {
        size_t length = strcspn(line, "\n");
        json_t *packed = json_loadb(line, length, 0, NULL);
        bool is_read = length == 0 || capture_from_json(packed, captures);
        json_decref(packed);
        if (!is_read)
            return error_set(error, ERROR_INPUT,
                             "%s:%zu: this is not a capture\nhint: check its folder with `gpuledger verify`", name,
                             number);
        line += length + (line[length] != '\0');
    }
    return true;
}
