#include "engine/capture_spool.h"

#include "base/error.h"
#include "base/hostlist.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

static const char extension[] = ".json";

static char *spool_folder(const char *ledger_path)
{
    return g_strconcat(ledger_path, "-captures", NULL);
}

static json_t *capture_pack(const Capture *capture)
{
    json_t *items = json_array();
    FOR_EACH (const CapturedGres, item, capture->gres)
        json_array_append_new(
            items, json_pack("[ss?s?ii]", item->node, item->type, item->indexes, (int)item->kind, item->count));
    return json_pack("{sI s[II] s[II] ss ss sb so}", "job", (json_int_t)capture->job_id, "submit",
                     (json_int_t)capture->submit[0], (json_int_t)capture->submit[1], "began",
                     (json_int_t)capture->began[0], (json_int_t)capture->began[1], "nodelist", capture->nodelist,
                     "cluster", capture->cluster, "sealed", capture->sealed, "gres", items);
}

bool capture_spool_write(const char *ledger_path, const GArray *captures, GError **error)
{
    g_autofree char *folder = spool_folder(ledger_path);
    if (g_mkdir(folder, 0770) != 0 && errno != EEXIST)
        return error_set(error, ERROR_LEDGER,
                         "cannot create %s: %s\nhint: capture as the user who owns the ledger's folder", folder,
                         g_strerror(errno));
    json_t *all = json_array();
    FOR_EACH (const Capture, capture, captures)
        json_array_append_new(all, capture_pack(capture));
    char *text = json_dumps(all, JSON_COMPACT);
    json_decref(all);

    g_autofree char *path =
        g_strdup_printf("%s/%" PRId64 "-%d%s", folder, (int64_t)g_get_real_time(), getpid(), extension);
    g_autoptr(GError) failure = NULL;
    bool written = g_file_set_contents(path, text, -1, &failure);
    free(text);
    return written || error_set(error, ERROR_LEDGER, "cannot keep the captures for later: %s", failure->message);
}

GPtrArray *capture_spool_list(const char *ledger_path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = spool_folder(ledger_path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        if (g_str_has_suffix(name, extension))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    hostlist_sort((const char **)paths->pdata, paths->len);
    return paths;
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
    CapturedGres item = {g_intern_string(node), g_intern_string(json_string_value(type)),
                         g_intern_string(json_string_value(indexes)), (GresKind)kind, count};
    g_array_append_val(items, item);
    return true;
}

static bool capture_unpack(json_t *packed, GArray *captures)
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

GArray *capture_spool_read(const char *path, GError **error)
{
    g_autoptr(GArray) captures = captures_new();
    g_autofree char *text = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure)) {
        /* Another process has committed it since it was listed. */
        if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            return g_steal_pointer(&captures);
        error_set(error, ERROR_LEDGER, "%s", failure->message);
        return NULL;
    }
    json_t *all = json_loads(text, 0, NULL);
    bool read = json_is_array(all);
    for (size_t i = 0; read && i < json_array_size(all); i++)
        read = capture_unpack(json_array_get(all, i), captures);
    json_decref(all);
    if (read)
        return g_steal_pointer(&captures);
    error_set(error, ERROR_LEDGER, "%s is damaged\nhint: remove it", path);
    return NULL;
}

void capture_spool_remove(const GPtrArray *paths)
{
    /* A file that stays is only taken again, which changes nothing. */
    for (guint i = 0; i < paths->len; i++)
        (void)g_unlink(paths->pdata[i]);
}
