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

static void *server_open(const SourceSettings *settings, int64_t clock, GError **error)
{
    Server *server = g_new0(Server, 1);
    server->clock = clock;
    server->cpu_jobs = settings->cpu_jobs;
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

static TresDecoder *tres(void *self)
{
    return catalog_tres(((Server *)self)->catalog);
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

static GArray *day_checksums(void *self, const char *cluster, GError **error)
{
    return server_day_checksums(self, cluster, error);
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
    .tres = tres,
    .read = read_scopes,
    .take_snapshot = take_snapshot,
    .interrupt = interrupt,
    .day_checksums = day_checksums,
    .excess_privileges = excess_privileges,
};
