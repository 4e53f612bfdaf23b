/* dump.c: a dump of slurmdbd's database as a kind of source. Opening it takes a whole pass, so that damage is found
 * before any row is used. */
#include "base/error.h"
#include "source/database/collector.h"
#include "source/dump/dump_file.h"
#include "source/dump/usage_sorter.h"

#include <string.h>

enum { USAGE_ROWS_IN_MEMORY = 400000 };

typedef struct {
    Catalog *catalog;
    GHashTable *stepped; /* the interned names of the clusters whose steps or suspensions have begun */
    bool steps_first;    /* some cluster's steps or suspensions come before its jobs */
} Database;

typedef struct {
    DumpFile *file;
    char *description;
    GHashTable *databases; /* name to Database */
    const char *chosen;    /* a key of `databases` */
    int64_t clock;
} Dump;

/* The INSERT that is being read. */
typedef struct {
    TableKind kind;      /* TABLE_KIND_COUNT for a table of no interest */
    const char *cluster; /* interned; NULL for a shared table */
    int positions[FIELD_LIMIT];
    size_t field_count;
} Layout;

typedef struct {
    Dump *dump;
    Database *database;
    Layout layout;
    char *laid_out; /* the table that `layout` is for, unless its INSERT named columns */
    size_t width;
    bool last_table_is_read;     /* first pass */
    const GPtrArray *collectors; /* later passes */
    Sorter *account_usage;       /* later passes */
    guint kinds;                 /* later passes: a bit for each TableKind to deliver */
} Pass;

static void database_free(gpointer data)
{
    Database *database = data;
    catalog_free(database->catalog);
    g_hash_table_unref(database->stepped);
    g_free(database);
}

static Database *database_get(Dump *dump, const char *name)
{
    Database *database = g_hash_table_lookup(dump->databases, name);
    if (database == NULL) {
        database = g_new0(Database, 1);
        database->catalog = catalog_new(
            dump->description, "dump the whole database: mysqldump --single-transaction slurm_acct_db", dump->clock);
        database->stepped = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(dump->databases, g_strdup(name), database);
    }
    return database;
}

/* The last kind whose suffix fits is the longest: assoc_usage_hour_table, not usage_hour_table. */
static Layout table_identify(const char *table)
{
    Layout layout = {.kind = TABLE_KIND_COUNT};
    for (TableKind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
        const char *suffix = table_spec(kind)->suffix;
        size_t prefix = strlen(table) - strlen(suffix);
        if (!g_str_has_suffix(table, suffix) ||
            (kind < TABLE_LAST_RAN ? prefix > 0 : prefix < 2 || table[prefix - 1] != '_'))
            continue;
        g_autofree char *cluster = prefix > 0 ? g_strndup(table, prefix - 1) : NULL;
        layout.kind = kind;
        layout.cluster = g_intern_string(cluster);
    }
    return layout;
}

static bool layout_place_columns(Layout *layout, const GPtrArray *columns, const GPtrArray *defined, GError **error)
{
    const TableSpec *spec = table_spec(layout->kind);
    layout->field_count = spec->column_count;
    for (size_t i = 0; i < spec->column_count; i++) {
        layout->positions[i] = column_position(&spec->columns[i], columns);
        if (layout->positions[i] < 0 && column_position(&spec->columns[i], defined) >= 0)
            return error_set(error, ERROR_SOURCE,
                             "an INSERT leaves out the column %s\nhint: use mysqldump's own output",
                             spec->columns[i].name);
    }
    return true;
}

static bool insert_lay_out(Pass *pass, const char *database_name, const char *table, const GPtrArray *columns,
                           size_t *width, GError **error)
{
    Database *database = database_get(pass->dump, database_name);
    *width = pass->width;
    if (columns == NULL && database == pass->database && g_strcmp0(table, pass->laid_out) == 0)
        return true;

    const GPtrArray *defined = catalog_columns(database->catalog, table);
    pass->layout = table_identify(table);
    /* MySQL 8 dumps its own statistics tables without their definitions. */
    if (defined == NULL && pass->layout.kind != TABLE_KIND_COUNT)
        return error_set(error, ERROR_SOURCE,
                         "there are rows but no CREATE TABLE\nhint: dump without --no-create-info");
    g_free(pass->laid_out);
    pass->laid_out = columns == NULL ? g_strdup(table) : NULL;
    columns = columns != NULL ? columns : defined;
    pass->database = database;
    *width = pass->width = columns != NULL ? columns->len : 0;
    return pass->layout.kind == TABLE_KIND_COUNT || layout_place_columns(&pass->layout, columns, defined, error);
}

static void fields_decode(const Layout *layout, size_t count, const DumpValue *values, const char **fields)
{
    for (size_t i = 0; i < count; i++)
        fields[i] = layout->positions[i] >= 0 ? dump_value_text(&values[layout->positions[i]]) : NULL;
}

static bool survey_table(void *context, const char *database_name, const char *table, const GPtrArray *columns,
                         GError **error)
{
    Pass *pass = context;
    Catalog *catalog = database_get(pass->dump, database_name)->catalog;
    pass->last_table_is_read = table_identify(table).kind != TABLE_KIND_COUNT;
    if (catalog_columns(catalog, table) != NULL)
        return error_set(error, ERROR_SOURCE, "the table %s is defined twice\nhint: give one dump, not several joined",
                         table);
    for (guint i = 0; i < columns->len; i++)
        catalog_add_column(catalog, table, columns->pdata[i]);
    return true;
}

static bool survey_insert(void *context, const char *database, const char *table, const GPtrArray *columns,
                          size_t *width, GError **error)
{
    Pass *pass = context;
    if (!insert_lay_out(pass, database, table, columns, width, error))
        return false;
    if (pass->layout.kind == TABLE_STEP || pass->layout.kind == TABLE_SUSPEND)
        g_hash_table_add(pass->database->stepped, (gpointer)pass->layout.cluster);
    if (pass->layout.kind == TABLE_JOB && g_hash_table_contains(pass->database->stepped, pass->layout.cluster))
        pass->database->steps_first = true;
    return true;
}

static bool survey_row(void *context, const DumpValue *values, G_GNUC_UNUSED GError **error)
{
    Pass *pass = context;
    const Layout *layout = &pass->layout;
    if (catalog_field_count(layout->kind) == 0)
        return true;
    const char *fields[FIELD_LIMIT];
    fields_decode(layout, catalog_field_count(layout->kind), values, fields);
    catalog_add_row(pass->database->catalog, layout->kind, layout->cluster, fields);
    return true;
}

static Catalog *dump_catalog(const Dump *dump)
{
    return ((Database *)g_hash_table_lookup(dump->databases, dump->chosen))->catalog;
}

static bool database_choose(Dump *dump, const char *wanted, GError **error)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(dump->databases), (GCompareFunc)strcmp);
    g_autoptr(GString) candidates = g_string_new("");
    size_t matches = 0;
    for (const GList *link = names; link != NULL; link = link->next) {
        const char *name = link->data;
        if (catalog_columns(database_get(dump, name)->catalog, table_spec(TABLE_CLUSTER)->suffix) == NULL)
            continue;
        g_string_append_printf(candidates, "%s%s", candidates->len > 0 ? ", " : "", name);
        /* Without --databases, a dump does not say which database it is of. */
        if (wanted == NULL || *name == '\0' || strcmp(name, wanted) == 0) {
            dump->chosen = name;
            matches++;
        }
    }
    if (matches == 0 && candidates->len == 0)
        return catalog_check_shared(database_get(dump, "")->catalog, error);
    if (matches != 1)
        return error_set(error, ERROR_SOURCE, "%s holds %s%s\nhint: set source.database to one of: %s",
                         dump->description,
                         matches == 0 ? "no slurmdbd database called " : "several slurmdbd databases",
                         matches == 0 ? wanted : "", candidates->str);
    return catalog_check_shared(dump_catalog(dump), error);
}

static void dump_close(void *self)
{
    Dump *dump = self;
    dump_file_close(dump->file);
    g_free(dump->description);
    g_hash_table_unref(dump->databases);
    g_free(dump);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_close)

static void *dump_open(const SourceSettings *settings, int64_t clock, GError **error)
{
    g_autoptr(Dump) dump = g_new0(Dump, 1);
    dump->clock = clock;
    dump->description = g_strconcat("dump ", settings->dump, NULL);
    dump->databases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, database_free);
    dump->file = dump_file_open(settings->dump, error);

    Pass pass = {.dump = dump};
    bool has_ending = false;
    bool parsed =
        dump->file != NULL &&
        dump_file_parse(dump->file, &(DumpVisitor){survey_table, survey_insert, survey_row, &pass}, &has_ending, error);
    g_free(pass.laid_out);
    if (!parsed)
        return NULL;
    /* Without closing lines, only a later table shows that the last one that matters is whole. */
    if (!has_ending && pass.last_table_is_read) {
        error_set(error, ERROR_SOURCE,
                  "%s has no closing lines and ends in one of slurmdbd's tables, so it may be truncated\n"
                  "hint: dump the whole database, without --compact",
                  dump->description);
        return NULL;
    }
    return database_choose(dump, settings->database, error) ? g_steal_pointer(&dump) : NULL;
}

static bool skip_table(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *database, G_GNUC_UNUSED const char *table,
                       G_GNUC_UNUSED const GPtrArray *columns, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool deliver_insert(void *context, const char *database, const char *table, const GPtrArray *columns,
                           size_t *width, GError **error)
{
    Pass *pass = context;
    if (!insert_lay_out(pass, database, table, columns, width, error))
        return false;
    if (strcmp(database, pass->dump->chosen) != 0)
        pass->layout.kind = TABLE_KIND_COUNT;
    return true;
}

static bool put_off_account_usage(const Pass *pass, Collector *collector, GError **error)
{
    FOR_EACH (const AccountUsageRow, row, collector->batch->account_usage) {
        if (!usage_sorter_add(pass->account_usage, row, collector, error))
            return false;
    }
    g_array_set_size(collector->batch->account_usage, 0);
    return true;
}

static bool deliver_row(void *context, const DumpValue *values, GError **error)
{
    Pass *pass = context;
    const Layout *layout = &pass->layout;
    if ((pass->kinds & 1U << layout->kind) == 0)
        return true;
    const char *fields[FIELD_LIMIT];
    fields_decode(layout, layout->field_count, values, fields);
    FOR_EACH_POINTER (Collector, collector, pass->collectors) {
        if (layout->cluster != NULL && layout->cluster != collector->cluster.name)
            continue;
        collector->progress = MAX(collector->progress, dump_file_progress(pass->dump->file));
        if (!collector_add(collector, layout->kind, fields, error) ||
            (layout->kind >= TABLE_ACCOUNT_USAGE_HOUR && !put_off_account_usage(pass, collector, error)))
            return false;
    }
    return true;
}

static bool deliver_account_usage(const AccountUsageRow *row, void *owner, GError **error)
{
    Collector *collector = owner;
    g_array_append_vals(collector->batch->account_usage, row, 1);
    return collector->batch->account_usage->len < BATCH_ROW_LIMIT || collector_flush(collector, error);
}

static bool deliver(Dump *dump, const GPtrArray *collectors, guint kinds, GError **error)
{
    g_autoptr(Sorter) account_usage = usage_sorter_new(USAGE_ROWS_IN_MEMORY);
    Pass pass = {.dump = dump, .collectors = collectors, .account_usage = account_usage, .kinds = kinds};
    bool has_ending = false;
    bool parsed =
        dump_file_parse(dump->file, &(DumpVisitor){skip_table, deliver_insert, deliver_row, &pass}, &has_ending, error);
    g_free(pass.laid_out);
    return parsed && usage_sorter_visit(account_usage, deliver_account_usage, error);
}

static bool dump_read(void *self, const SourceRead *read, GError **error)
{
    Dump *dump = self;
    g_autoptr(GPtrArray) collectors = collectors_new(dump_catalog(dump), read, error);
    const guint all = (1U << TABLE_KIND_COUNT) - 1;
    const guint put_off = database_get(dump, dump->chosen)->steps_first ? 1U << TABLE_STEP | 1U << TABLE_SUSPEND : 0;
    if (collectors == NULL || !deliver(dump, collectors, all & ~put_off, error) ||
        (put_off != 0 && !deliver(dump, collectors, put_off, error)))
        return false;
    FOR_EACH_POINTER (Collector, collector, collectors) {
        collector->progress = 1;
        if (!collector_flush(collector, error))
            return false;
    }
    return true;
}

static bool is_configured(const SourceSettings *settings)
{
    return settings->dump != NULL;
}

static const char *description(void *self)
{
    return ((Dump *)self)->description;
}

static GArray *clusters(void *self, GError **error)
{
    return catalog_clusters(dump_catalog(self), error);
}

static TresDecoder *tres(void *self)
{
    return catalog_tres(dump_catalog(self));
}

const SourceKind DUMP_SOURCE = {
    .is_configured = is_configured,
    .open = dump_open,
    .close = dump_close,
    .description = description,
    .clusters = clusters,
    .tres = tres,
    .read = dump_read,
};
