#include "source/server/server.h"

#include "embedded.h"
#include "source/database/row.h"

typedef enum { ALL_COLUMNS, SMALL_NUMBERS, OTHER_COLUMNS } ColumnChoice;

static char *columns_sql(const TableSpec *spec, const GPtrArray *names, ColumnChoice choice)
{
    GString *sql = g_string_new("");
    for (size_t i = 0; i < spec->column_count; i++) {
        const SourceColumn *column = &spec->columns[i];
        if (choice != ALL_COLUMNS && column->is_32_bits != (choice == SMALL_NUMBERS))
            continue;
        int position = column_position(column, names);
        g_autofree char *name = position >= 0 ? sql_identifier(names->pdata[position]) : g_strdup("NULL");
        g_string_append(sql, sql->len > 0 ? "," : "");
        /* Beside one column of UTF-8, a checksum's bytes would be taken as text: MySQL then refuses those that are
         * invalid, and MariaDB turns them all into question marks. */
        g_string_append(sql, choice == OTHER_COLUMNS ? "CAST(" : "");
        if (column->needed_if != NULL && position >= 0)
            g_string_append_printf(sql, "IF(%s,%s,NULL)", column->needed_if, name);
        else
            g_string_append(sql, name);
        g_string_append(sql, choice == OTHER_COLUMNS ? " AS BINARY)" : "");
    }
    return g_string_free(sql, FALSE);
}

static char *tres_ids_sql(const GArray *ids, bool with_cpus)
{
    GString *sql = g_string_new("");
    if (with_cpus)
        g_string_printf(sql, "%d,%d,%d", TRES_ID_CPU, TRES_ID_MEMORY, TRES_ID_BILLING);
    FOR_EACH (const uint32_t, id, ids)
        g_string_append_printf(sql, "%s%u", sql->len > 0 ? "," : "", *id);
    return g_string_free(sql->len > 0 ? sql : g_string_append(sql, "NULL"), FALSE);
}

bool server_query(const Server *server, TableQuery query, RowVisitor visit, void *context, GError **error)
{
    g_autofree char *name = table_name(query.kind, query.cluster);
    g_autofree char *table = sql_identifier(name);
    const GPtrArray *names = catalog_columns(server->catalog, name);
    g_autofree char *columns = columns_sql(table_spec(query.kind), names, ALL_COLUMNS);
    g_autofree char *numbers = columns_sql(table_spec(query.kind), names, SMALL_NUMBERS);
    g_autofree char *others = columns_sql(table_spec(query.kind), names, OTHER_COLUMNS);
    g_autofree char *tres = tres_ids_sql(tres_decoder_ids(catalog_tres(server->catalog)), server->cpu_jobs);
    const Binding own[] = {
        {"table", table}, {"columns", columns}, {"numbers", numbers}, {"others", others}, {"tres", tres}};

    g_autoptr(GArray) bindings = g_array_new(TRUE, FALSE, sizeof(Binding));
    g_array_append_vals(bindings, own, G_N_ELEMENTS(own));
    for (const Binding *binding = query.bindings; binding != NULL && binding->name != NULL; binding++)
        g_array_append_vals(bindings, binding, 1);
    return connection_run(server->connection, query.statement, &g_array_index(bindings, Binding, 0), visit, context,
                          error);
}

typedef struct {
    GArray *numbers;
    int width;
} NumberSink;

static bool numbers_take(void *context, Fields fields, G_GNUC_UNUSED GError **error)
{
    NumberSink *sink = context;
    Row row = {.fields = fields};
    for (int field = 0; field < sink->width; field++) {
        uint64_t number = row_u64(&row, field);
        g_array_append_val(sink->numbers, number);
    }
    return true;
}

bool server_query_numbers(const Server *server, TableQuery query, int width, GArray *numbers, GError **error)
{
    return server_query(server, query, numbers_take, &(NumberSink){numbers, width}, error);
}

bool server_begin_snapshot(const Server *server, GError **error)
{
    return connection_run(server->connection, sql_slurmdbd_begin, NULL, NULL, NULL, error);
}

bool server_end_snapshot(const Server *server, GError **error)
{
    return connection_run(server->connection, sql_slurmdbd_end, NULL, NULL, NULL, error);
}

static bool column_take(void *catalog, Fields fields, G_GNUC_UNUSED GError **error)
{
    catalog_add_column(catalog, fields[0], fields[1]);
    return true;
}

typedef struct {
    Catalog *catalog;
    TableQuery query;
} CatalogSink;

static bool catalog_take(void *context, Fields fields, G_GNUC_UNUSED GError **error)
{
    CatalogSink *sink = context;
    catalog_add_row(sink->catalog, sink->query.kind, sink->query.cluster, fields);
    return true;
}

static bool survey_rows(const Server *server, const char *statement, TableKind kind, const char *cluster,
                        GError **error)
{
    CatalogSink sink = {server->catalog, {statement, kind, cluster, NULL}};
    return server_query(server, sink.query, catalog_take, &sink, error);
}

static bool survey_hours(const Server *server, const char *cluster, uint32_t tres, GError **error)
{
    CatalogSink sink = {server->catalog,
                        {sql_slurmdbd_newest_hours, TABLE_USAGE_HOUR, cluster,
                         BINDINGS({"id", sql_number(tres).text}, {"count", sql_number(NEWEST_TIME_COUNT).text},
                                  {"clock", sql_number((uint64_t)server->clock).text})}};
    return server_query(server, sink.query, catalog_take, &sink, error);
}

/* Only the ends of the job table's indexes are looked at, so the cost does not grow with history. */
static bool survey_cluster(const Server *server, const char *cluster, GError **error)
{
    const char *const job_samples[] = {sql_slurmdbd_jobs_open, sql_slurmdbd_jobs_ended_first,
                                       sql_slurmdbd_jobs_ended_last, sql_slurmdbd_jobs_first, sql_slurmdbd_jobs_last};
    for (size_t i = 0; i < G_N_ELEMENTS(job_samples); i++) {
        if (!survey_rows(server, job_samples[i], TABLE_JOB, cluster, error))
            return false;
    }
    FOR_EACH (const uint32_t, id, tres_decoder_ids(catalog_tres(server->catalog))) {
        if (!survey_hours(server, cluster, *id, error))
            return false;
    }
    return survey_hours(server, cluster, TRES_ID_CPU, error) &&
           survey_rows(server, sql_slurmdbd_all_rows, TABLE_LAST_RAN, cluster, error) &&
           survey_rows(server, sql_slurmdbd_registrations, TABLE_EVENT, cluster, error);
}

bool server_survey(Server *server, GError **error)
{
    g_autofree char *hint = g_strconcat("check source.database against StorageLoc in slurmdbd.conf, or have an "
                                        "administrator run ",
                                        connection_grant(server->connection), NULL);
    catalog_free(server->catalog);
    server->catalog = catalog_new(connection_description(server->connection), hint, server->clock);
    if (!connection_run(server->connection, sql_slurmdbd_columns, NULL, column_take, server->catalog, error) ||
        !catalog_check_shared(server->catalog, error) || !server_begin_snapshot(server, error) ||
        !survey_rows(server, sql_slurmdbd_all_rows, TABLE_CLUSTER, NULL, error) ||
        !survey_rows(server, sql_slurmdbd_all_rows, TABLE_TRES, NULL, error))
        return false;

    g_autoptr(GArray) clusters = catalog_clusters(server->catalog, error);
    for (guint i = 0; clusters != NULL && i < clusters->len; i++) {
        const SourceCluster *entry = &g_array_index(clusters, SourceCluster, i);
        if (entry->readable && !survey_cluster(server, entry->cluster.name, error))
            return false;
    }
    return clusters != NULL;
}
