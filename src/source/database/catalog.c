#include "source/database/catalog.h"

#include "base/error.h"
#include "slurm/releases.h"
#include "source/database/row.h"

#include <string.h>

typedef struct {
    SourceCluster state;
    bool listed; /* in cluster_table */
    uint32_t rpc_version;
    HorizonEvidence newest;
    int64_t registered_at; /* the start of the registration that gave state.nodes */
    GHashTable *tres_ids;  /* that its registrations and jobs list */
} Survey;

struct Catalog {
    char *place, *missing_hint;
    GHashTable *tables;  /* name to GPtrArray of column names */
    GHashTable *surveys; /* interned cluster name to Survey */
    TresDecoder *tres;
    int64_t clock;
};

static void survey_free(gpointer data)
{
    Survey *survey = data;
    g_hash_table_unref(survey->tres_ids);
    g_free(survey);
}

Catalog *catalog_new(const char *place, const char *missing_hint, int64_t clock)
{
    Catalog *catalog = g_new(Catalog, 1);
    catalog->place = g_strdup(place);
    catalog->missing_hint = g_strdup(missing_hint);
    catalog->tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    catalog->surveys = g_hash_table_new_full(NULL, NULL, NULL, survey_free);
    catalog->tres = tres_decoder_new();
    catalog->clock = clock;
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (catalog == NULL)
        return;
    g_free(catalog->place);
    g_free(catalog->missing_hint);
    g_hash_table_unref(catalog->tables);
    g_hash_table_unref(catalog->surveys);
    tres_decoder_free(catalog->tres);
    g_free(catalog);
}

void catalog_add_column(Catalog *catalog, const char *table, const char *column)
{
    GPtrArray *columns = g_hash_table_lookup(catalog->tables, table);
    if (columns == NULL) {
        columns = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(catalog->tables, g_strdup(table), columns);
    }
    g_ptr_array_add(columns, g_strdup(column));
}

const GPtrArray *catalog_columns(const Catalog *catalog, const char *table)
{
    return g_hash_table_lookup(catalog->tables, table);
}

TresDecoder *catalog_tres(const Catalog *catalog)
{
    return catalog->tres;
}

static bool table_check(const Catalog *catalog, TableKind kind, const char *cluster, GError **error)
{
    g_autofree char *table = table_name(kind, cluster);
    const GPtrArray *columns = catalog_columns(catalog, table);
    if (columns == NULL)
        return error_set(error, ERROR_SOURCE, "%s has no readable table %s%s\nhint: %s", catalog->place, table,
                         kind == TABLE_CLUSTER ? ", so it does not look like slurmdbd's database" : "",
                         catalog->missing_hint);
    const Survey *survey = g_hash_table_lookup(catalog->surveys, g_intern_string(cluster));
    bool is_unknown = survey != NULL && release_of_protocol(survey->rpc_version) > release_newest();
    const TableSpec *spec = table_spec(kind);
    for (const SourceColumn *column = spec->columns; column < spec->columns + spec->column_count; column++) {
        if (column->is_retired || column_position(column, columns) >= 0)
            continue;
        /* The column may have been renamed, and reading on without it could change a charge unnoticed. */
        if (is_unknown)
            return error_set(error, ERROR_SOURCE,
                             "%s has no readable column %s in %s, and its Slurm is newer than this gpuledger knows\n"
                             "hint: upgrade gpuledger, unless the column is only not granted",
                             catalog->place, column->name, table);
        if (!column->optional)
            return error_set(error, ERROR_SOURCE,
                             "%s has no readable column %s in %s\nhint: every known release of Slurm has it; %s",
                             catalog->place, column->name, table, catalog->missing_hint);
    }
    return true;
}

/* Up to 14.11 a job's row had a column for its CPUs in place of its TRES. */
static gboolean is_job_table_without_tres(gpointer table, gpointer columns, G_GNUC_UNUSED gpointer unused)
{
    return g_str_has_suffix(table, table_spec(TABLE_JOB)->suffix) &&
           column_position(&(SourceColumn){.name = "cpus_alloc"}, columns) >= 0 &&
           column_position(&table_spec(TABLE_JOB)->columns[JOB_TRES], columns) < 0;
}

bool catalog_check_shared(const Catalog *catalog, GError **error)
{
    if (catalog_columns(catalog, table_spec(TABLE_TRES)->suffix) == NULL &&
        g_hash_table_find(catalog->tables, is_job_table_without_tres, NULL) != NULL)
        return error_set(error, ERROR_SOURCE,
                         "%s has no TRES, so this Slurm is too old to have counted GPUs\n"
                         "hint: gpuledger reads the databases of Slurm 19.05 and later",
                         catalog->place);
    return table_check(catalog, TABLE_CLUSTER, NULL, error) && table_check(catalog, TABLE_TRES, NULL, error) &&
           table_check(catalog, TABLE_QOS, NULL, error);
}

bool catalog_check_cluster(const Catalog *catalog, const char *cluster, GError **error)
{
    for (TableKind kind = TABLE_LAST_RAN; kind < TABLE_KIND_COUNT; kind++) {
        if (!table_check(catalog, kind, cluster, error))
            return false;
    }
    return true;
}

static Survey *survey_get(Catalog *catalog, const char *cluster)
{
    Survey *survey = g_hash_table_lookup(catalog->surveys, cluster);
    if (survey == NULL) {
        survey = g_new0(Survey, 1);
        survey->state = (SourceCluster){.cluster.name = cluster, .oldest_end = TIME_MAX, .oldest_submit = TIME_MAX};
        survey->newest.clock = catalog->clock;
        survey->tres_ids = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(catalog->surveys, (gpointer)cluster, survey);
    }
    return survey;
}

static void survey_listing(Survey *survey, Row *row)
{
    survey->listed = true;
    survey->state.cluster.created = row_time(row, CLUSTER_CREATED);
    survey->state.deleted = row_u32(row, CLUSTER_DELETED) != 0;
    survey->rpc_version = row_u32(row, CLUSTER_RPC_VERSION);
}

static void survey_last_ran(Survey *survey, Row *row)
{
    Cluster *cluster = &survey->state.cluster;
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        int64_t time = row_time_or_never(row, (int)grain);
        if (time < TIME_MAX)
            cluster->rolled_to[grain] = MAX(cluster->rolled_to[grain], time);
    }
    horizon_add_rollup(&survey->newest, cluster->rolled_to[GRAIN_HOUR]);
}

static void survey_registration(Survey *survey, Row *row)
{
    tres_string_collect_ids(row_bytes(row, EVENT_TRES), survey->tres_ids);
    if (row_name(row, EVENT_CLUSTER_NODES) != NULL && row_time(row, EVENT_START) >= survey->registered_at) {
        survey->registered_at = row_time(row, EVENT_START);
        survey->state.nodes = row_name(row, EVENT_CLUSTER_NODES);
    }
}

static void survey_job(Survey *survey, Row *row)
{
    SourceCluster *state = &survey->state;
    horizon_add_write(&survey->newest, job_fields_changed(row->fields));
    tres_string_collect_ids(row_bytes(row, JOB_TRES), survey->tres_ids);

    int64_t submit = row_time(row, JOB_SUBMIT);
    Window span = row_span(row, JOB_START, JOB_END);
    /* A runaway fix ends a job where it began, which can be long before the last purge. */
    if (row->flaw != NULL || span.to <= MAX(span.from, submit))
        return;
    if (span.to < state->oldest_end || (span.to == state->oldest_end && submit < state->oldest_submit)) {
        state->oldest_end = span.to;
        state->oldest_submit = submit;
    }
}

void catalog_add_row(Catalog *catalog, TableKind kind, const char *cluster, Fields fields)
{
    Row row = {.fields = fields};
    if (kind == TABLE_TRES)
        tres_decoder_define(catalog->tres, row_u32(&row, TRES_ID), row_bytes(&row, TRES_TYPE),
                            row_bytes(&row, TRES_NAME));
    else if (kind == TABLE_CLUSTER && row_name(&row, CLUSTER_NAME) != NULL)
        survey_listing(survey_get(catalog, row_name(&row, CLUSTER_NAME)), &row);
    else if (kind == TABLE_LAST_RAN)
        survey_last_ran(survey_get(catalog, cluster), &row);
    else if (kind == TABLE_JOB)
        survey_job(survey_get(catalog, cluster), &row);
    else if (kind == TABLE_EVENT && row_name(&row, EVENT_NODE) == NULL)
        survey_registration(survey_get(catalog, cluster), &row);
    else if (kind == TABLE_USAGE_HOUR && row_time_or_never(&row, USAGE_START) < TIME_MAX)
        horizon_add_hour(&survey_get(catalog, cluster)->newest, row_time(&row, USAGE_START));
}

size_t catalog_field_count(TableKind kind)
{
    if (kind == TABLE_JOB)
        return JOB_TRES + 1;
    if (kind == TABLE_USAGE_HOUR)
        return USAGE_START + 1;
    return kind < TABLE_JOB || kind == TABLE_EVENT ? table_spec(kind)->column_count : 0;
}

typedef struct {
    const Catalog *catalog;
    const char *cluster;
} ClusterSchema;

static bool schema_has_column(const char *table, const char *column, void *context)
{
    const ClusterSchema *schema = context;
    g_autofree char *name = g_strconcat(schema->cluster, "_", table, NULL);
    const GPtrArray *columns = catalog_columns(schema->catalog, name);
    return columns != NULL && column_position(&(SourceColumn){.name = column}, columns) >= 0;
}

static SourceCluster survey_conclude(const Catalog *catalog, const Survey *survey)
{
    SourceCluster state = survey->state;
    Cluster *cluster = &state.cluster;
    cluster_set_releases(cluster, survey->rpc_version, schema_has_column, &(ClusterSchema){catalog, cluster->name});

    Horizon horizon = horizon_from(&survey->newest);
    cluster->horizon = horizon.horizon;
    state.future_time = horizon.future_time;
    state.horizon_limit = horizon.limit;
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        if (grain == GRAIN_HOUR || cluster->rolled_to[grain] > horizon.horizon + FAR_AHEAD_SECONDS)
            cluster->rolled_to[grain] = horizon.rolled_to;
    }

    state.readable = catalog_check_cluster(catalog, cluster->name, NULL);
    state.tracks_gpus = !state.readable;
    const GArray *ids = tres_decoder_ids(catalog->tres);
    FOR_EACH (const uint32_t, id, ids)
        state.tracks_gpus |= g_hash_table_contains(survey->tres_ids, GUINT_TO_POINTER(*id));
    return state;
}

static int cluster_compare(gconstpointer a, gconstpointer b)
{
    return strcmp(((const SourceCluster *)a)->cluster.name, ((const SourceCluster *)b)->cluster.name);
}

GArray *catalog_clusters(const Catalog *catalog, GError **error)
{
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(SourceCluster));
    bool any_readable = false;
    GHashTableIter iterator;
    gpointer value = NULL;
    g_hash_table_iter_init(&iterator, catalog->surveys);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const Survey *survey = value;
        SourceCluster state = survey_conclude(catalog, survey);
        if (!survey->listed || (state.deleted && !state.readable))
            continue;
        g_array_append_val(clusters, state);
        any_readable |= state.readable;
    }
    g_array_sort(clusters, cluster_compare);
    if (any_readable)
        return g_steal_pointer(&clusters);
    if (clusters->len > 0)
        catalog_check_cluster(catalog, g_array_index(clusters, SourceCluster, 0).cluster.name, error);
    else
        error_set(error, ERROR_SOURCE,
                  "%s lists no cluster in cluster_table\n"
                  "hint: use the database that slurmdbd writes (StorageLoc in slurmdbd.conf), with its rows",
                  catalog->place);
    return NULL;
}
