/* server_source.c: slurmdbd's MariaDB or MySQL server as a kind of source. */
#include "embedded.h"
#include "source/server/server.h"

#include <string.h>

static void server_close(void *self)
{
    Server *server = self;
    catalog_free(server->catalog);
    connection_close(server->connection);
    g_free(server);
}

static void *server_open(const SourceSettings *settings, GError **error)
{
    Server *server = g_new0(Server, 1);
    server->connection = connection_open(settings, error);
    if (server->connection != NULL && server_survey(server, error) && server_end_snapshot(server, error))
        return server;
    server_close(server);
    return NULL;
}

static const char *description(void *self)
{
    return connection_description(((Server *)self)->connection);
}

static GArray *clusters(void *self, GError **error)
{
    return catalog_clusters(((Server *)self)->catalog, error);
}

static bool read_scopes(void *self, const SourceRead *read, GError **error)
{
    const Server *server = self;
    g_autoptr(GPtrArray) collectors = collectors_new(server->catalog, read, error);
    return collectors != NULL && server_read(server, collectors, error);
}

static bool take_snapshot(void *self, GError **error)
{
    return server_survey(self, error);
}

static void interrupt(void *self)
{
    connection_interrupt(((Server *)self)->connection);
}

static bool rolled_since(void *self, const char *cluster, int64_t *mark, int64_t *earliest_hour, GError **error)
{
    const Server *server = self;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    SqlNumber since = sql_number((uint64_t)*mark);
    SqlNumber never = sql_number(TIME_MAX);
    TableQuery query = {sql_slurmdbd_rolled_since, TABLE_USAGE_HOUR, cluster,
                        BINDINGS({"mark", since.text}, {"never", never.text})};
    if (!catalog_check_cluster(server->catalog, cluster, error) ||
        !server_query_numbers(server, query, 2, found, error))
        return false;
    int64_t newest = (int64_t)g_array_index(found, uint64_t, 1);
    *earliest_hour = newest > 0 ? (int64_t)MIN(g_array_index(found, uint64_t, 0), (uint64_t)TIME_MAX) : TIME_MAX;
    *mark = MAX(*mark, newest);
    return true;
}

static bool ended_since(void *self, const char *cluster, uint64_t key, int64_t since, int64_t *earliest_end,
                        GError **error)
{
    const Server *server = self;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    SqlNumber last = sql_number(key);
    SqlNumber time = sql_number((uint64_t)since);
    TableQuery query = {sql_slurmdbd_late_ends, TABLE_JOB, cluster, BINDINGS({"key", last.text}, {"since", time.text})};
    if (!catalog_check_cluster(server->catalog, cluster, error) ||
        !server_query_numbers(server, query, 1, found, error))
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

static char *excess_privileges(void *self, GError **error)
{
    const Server *server = self;
    GString *excess = g_string_new("");
    bool succeeded = connection_run(server->connection, sql_slurmdbd_grants, NULL, privileges_take, excess, error);
    return g_string_free(excess, !succeeded);
}

const SourceKind SERVER_SOURCE = {
    .abilities = {.is_live = true, .can_seek = true, .has_grants = true},
    .open = server_open,
    .close = server_close,
    .description = description,
    .clusters = clusters,
    .read = read_scopes,
    .take_snapshot = take_snapshot,
    .interrupt = interrupt,
    .rolled_since = rolled_since,
    .ended_since = ended_since,
    .excess_privileges = excess_privileges,
};
