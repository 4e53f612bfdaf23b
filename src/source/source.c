#include "source/source.h"

#include "base/error.h"
#include "embedded.h"
#include "source/dump/dump.h"
#include "source/server/server.h"

#include <string.h>

struct Source {
    Dump *dump;    /* NULL for a server */
    Server server; /* empty for a dump */
    GArray *clusters;

    /* The read that is under way. Only its thread uses the dump, the server, the collectors and `failure`. */
    GThread *thread;
    BatchQueue *queue;
    GPtrArray *collectors;
    GError *failure;
};

static Catalog *source_catalog(const Source *source)
{
    return source->dump != NULL ? dump_catalog(source->dump) : source->server.catalog;
}

static bool server_open(Server *server, const SourceSettings *settings, GError **error)
{
    server->connection = connection_open(settings, error);
    return server->connection != NULL && server_survey(server, error) && server_end_snapshot(server, error);
}

Source *source_open(const SourceSettings *settings, GError **error)
{
    g_autoptr(Source) source = g_new0(Source, 1);
    if (settings->dump != NULL)
        source->dump = dump_open(settings->dump, settings->database, error);
    if (settings->dump != NULL ? source->dump == NULL : !server_open(&source->server, settings, error))
        return NULL;
    source->clusters = catalog_clusters(source_catalog(source), error);
    return source->clusters != NULL ? g_steal_pointer(&source) : NULL;
}

static void read_finish(Source *source)
{
    g_clear_pointer(&source->thread, g_thread_join);
    g_clear_pointer(&source->collectors, g_ptr_array_unref);
    g_clear_pointer(&source->queue, batch_queue_free);
}

void source_close(Source *source)
{
    if (source == NULL)
        return;
    if (source->thread != NULL) {
        batch_queue_close(source->queue);
        if (source->dump == NULL)
            connection_interrupt(source->server.connection);
    }
    read_finish(source);
    g_clear_error(&source->failure);
    g_clear_pointer(&source->clusters, g_array_unref);
    dump_close(source->dump);
    catalog_free(source->server.catalog);
    connection_close(source->server.connection);
    g_free(source);
}

const char *source_description(const Source *source)
{
    return source->dump != NULL ? dump_description(source->dump) : connection_description(source->server.connection);
}

bool source_is_dump(const Source *source)
{
    return source->dump != NULL;
}

const GArray *source_clusters(const Source *source)
{
    return source->clusters;
}

bool source_rolled_since(Source *source, const char *cluster, int64_t *mark, int64_t *earliest_hour, GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    SqlNumber since = sql_number((uint64_t)*mark);
    SqlNumber never = sql_number(TIME_MAX);
    TableQuery query = {sql_source_rolled_since, TABLE_USAGE_HOUR, cluster,
                        BINDINGS({"mark", since.text}, {"never", never.text})};
    if (!catalog_check_cluster(source->server.catalog, cluster, error) ||
        !server_query_numbers(&source->server, query, 2, found, error))
        return false;
    int64_t newest = (int64_t)g_array_index(found, uint64_t, 1);
    *earliest_hour = newest > 0 ? (int64_t)MIN(g_array_index(found, uint64_t, 0), (uint64_t)TIME_MAX) : TIME_MAX;
    *mark = MAX(*mark, newest);
    return true;
}

bool source_ended_since(Source *source, const char *cluster, uint64_t key, int64_t since, int64_t *earliest_end,
                        GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    SqlNumber last = sql_number(key);
    SqlNumber time = sql_number((uint64_t)since);
    TableQuery query = {sql_source_late_ends, TABLE_JOB, cluster, BINDINGS({"key", last.text}, {"since", time.text})};
    if (!catalog_check_cluster(source->server.catalog, cluster, error) ||
        !server_query_numbers(&source->server, query, 1, found, error))
        return false;
    uint64_t end = g_array_index(found, uint64_t, 0);
    *earliest_end = end > 0 && end < TIME_MAX ? (int64_t)end : TIME_MAX;
    return true;
}

/* Takes only the words before ON or TO, since the rest of a GRANT can hold the password's hash. */
static bool privileges_take(void *context, Fields fields, G_GNUC_UNUSED GError **error)
{
    GString *excess = context;
    const char *end = strstr(fields[0], " ON ") != NULL ? strstr(fields[0], " ON ") : strstr(fields[0], " TO ");
    if (!g_str_has_prefix(fields[0], "GRANT ") || end == NULL)
        return true;
    const char *first = fields[0] + strlen("GRANT ");
    g_autofree char *privileges = g_strndup(first, (size_t)MAX(end - first, 0));
    bool only_columns = g_str_has_prefix(privileges, "SELECT (") &&
                        strchr(privileges, ')') == strrchr(privileges, ')') && g_str_has_suffix(privileges, ")");
    if (strcmp(privileges, "USAGE") != 0 && strcmp(privileges, "SELECT") != 0 && !only_columns &&
        strstr(fields[0], " TO PUBLIC") == NULL)
        g_string_append_printf(excess, "%s%s", excess->len > 0 ? ", " : "", privileges);
    return true;
}

char *source_excess_privileges(Source *source, GError **error)
{
    GString *excess = g_string_new("");
    bool succeeded = connection_run(source->server.connection, sql_source_grants, NULL, privileges_take, excess, error);
    return g_string_free(excess, !succeeded);
}

static bool clusters_renew(Source *source, GError **error)
{
    g_autoptr(GArray) fresh =
        server_survey(&source->server, error) ? catalog_clusters(source->server.catalog, error) : NULL;
    for (guint i = 0; fresh != NULL && i < fresh->len; i++) {
        SourceCluster renewed = g_array_index(fresh, SourceCluster, i);
        SourceCluster *entry = clusters_find(source->clusters, renewed.cluster.name);
        if (entry == NULL)
            continue;
        /* An earlier read may have met a late record that the survey does not look at. */
        renewed.cluster.horizon = MAX(renewed.cluster.horizon, entry->cluster.horizon);
        *entry = renewed;
    }
    return fresh != NULL;
}

static bool read_prepare(Source *source, const SourceScope *scopes, size_t scope_count, GError **error)
{
    if (source->dump == NULL && !clusters_renew(source, error))
        return false;
    Catalog *catalog = source_catalog(source);
    for (size_t i = 0; i < scope_count; i++) {
        const SourceCluster *entry = clusters_find(source->clusters, scopes[i].cluster);
        if (entry == NULL)
            return error_set(error, ERROR_SOURCE, "%s has no cluster %s", source_description(source),
                             scopes[i].cluster);
        if (!catalog_check_cluster(catalog, scopes[i].cluster, error))
            return false;
        g_ptr_array_add(source->collectors,
                        collector_new(&scopes[i], &entry->cluster, catalog_tres(catalog), source->queue));
    }
    return true;
}

static gpointer read_all(gpointer data)
{
    Source *source = data;
    if (source->dump != NULL)
        dump_read(source->dump, source->collectors, &source->failure);
    else
        server_read(&source->server, source->collectors, &source->failure);
    batch_queue_close(source->queue);
    return NULL;
}

void source_start(Source *source, const SourceScope *scopes, size_t scope_count)
{
    g_assert(source->queue == NULL);
    source->queue = batch_queue_new();
    source->collectors = g_ptr_array_new_with_free_func((GDestroyNotify)collector_free);
    if (read_prepare(source, scopes, scope_count, &source->failure))
        source->thread = g_thread_new("source", read_all, source);
    else
        batch_queue_close(source->queue);
}

FactBatch *source_next(Source *source, GError **error)
{
    FactBatch *batch = batch_queue_pop(source->queue);
    if (batch != NULL) {
        Cluster *cluster = &clusters_find(source->clusters, batch->cluster)->cluster;
        cluster->horizon = MAX(cluster->horizon, batch->newest_change);
        return batch;
    }
    read_finish(source);
    if (source->failure != NULL)
        g_propagate_error(error, g_steal_pointer(&source->failure));
    return NULL;
}
