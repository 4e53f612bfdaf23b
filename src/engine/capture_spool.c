#include "engine/capture_spool.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "model/capture_json.h"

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

bool capture_spool_write(const char *ledger_path, const GArray *captures, GError **error)
{
    g_autofree char *folder = spool_folder(ledger_path);
    if (g_mkdir(folder, 0770) != 0 && errno != EEXIST)
        return error_set(error, ERROR_LEDGER,
                         "cannot create %s: %s\nhint: capture as the user who owns the ledger's folder", folder,
                         g_strerror(errno));
    json_t *all = json_array();
    FOR_EACH (const Capture, capture, captures)
        json_array_append_new(all, capture_to_json(capture));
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
        read = capture_from_json(json_array_get(all, i), captures);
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
