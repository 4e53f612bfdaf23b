#include "source/archives/archive_rows.h"

#include "slurm/releases.h"
#include "source/database/collector.h"

struct ArchiveRows {
    const GPtrArray *files;
    const Source *source;
    GHashTable *known;
    BatchQueue *queue;
    GThread *thread;
};

/* How one file's records become rows of the table that they were purged from. */
typedef struct {
    Collector *collector;
    TableKind table;
    size_t field_count;
    int positions[FIELD_LIMIT];
} Delivery;

static TableKind table_of(const ArchiveHeader *header)
{
    static const TableKind tables[] = {
        [ARCHIVE_JOBS] = TABLE_JOB,
        [ARCHIVE_STEPS] = TABLE_STEP,
        [ARCHIVE_SUSPENSIONS] = TABLE_SUSPEND,
        [ARCHIVE_EVENTS] = TABLE_EVENT,
        [ARCHIVE_RESERVATIONS] = TABLE_RESERVATION,
        [ARCHIVE_USAGE] = TABLE_USAGE_HOUR,
        [ARCHIVE_ACCOUNT_USAGE] = TABLE_ACCOUNT_USAGE_HOUR,
    };
    return (TableKind)(tables[header->kind] + header->grain);
}

static bool deliver_record(void *context, const char *const *values, GError **error)
{
    const Delivery *delivery = context;
    const char *fields[FIELD_LIMIT];
    for (size_t i = 0; i < delivery->field_count; i++)
        fields[i] = delivery->positions[i] >= 0 ? values[delivery->positions[i]] : NULL;
    return collector_add(delivery->collector, delivery->table, fields, error);
}

static void deliver_file(ArchiveFile *file, Collector *collector)
{
    const ArchiveHeader *header = &file->header;
    const TableSpec *spec = table_spec(table_of(header));
    g_autoptr(GPtrArray) columns = archive_columns(header->kind, file->layout);
    Delivery delivery = {collector, table_of(header), .field_count = spec->column_count};
    ArchiveVisitor visitor = {columns, .visit = deliver_record, .context = &delivery};
    for (size_t i = 0; i < spec->column_count; i++) {
        delivery.positions[i] = column_position(&spec->columns[i], columns);
        if (delivery.positions[i] >= 0)
            visitor.wanted[delivery.positions[i]] = true;
    }
    /* Such a purge first flags every row that it takes as deleted. */
    if (header->kind == ARCHIVE_USAGE && release_follows(header->release, RULE_PURGE_TAKES_DELETED))
        delivery.positions[USAGE_DELETED] = -1;
    archive_file_visit(file, &visitor);
}

/* The cluster as it was when the file was written, as far as that is known. */
static Cluster cluster_of(const ArchiveRows *rows, const ArchiveHeader *header)
{
    const SourceCluster *today = source_cluster_named(source_clusters(rows->source), header->cluster);
    bool is_same_release = today != NULL && today->cluster.release == header->release;
    return (Cluster){.name = header->cluster,
                     .release = header->release,
                     .controller_release = is_same_release ? today->cluster.controller_release : header->release};
}

static gpointer read_files(gpointer data)
{
    ArchiveRows *rows = data;
    bool is_wanted = true;
    for (guint i = 0; is_wanted && i < rows->files->len; i++) {
        ArchiveFile *file = rows->files->pdata[i];
        const SourceScope everything = {file->header.cluster, .jobs = ALL_TIME, .history = ALL_TIME,
                                        .cpu_jobs = source_reads_cpu_jobs(rows->source)};
        Cluster cluster = cluster_of(rows, &file->header);
        Collector *collector = collector_new(&everything, &cluster, source_tres(rows->source), rows->queue);
        collector->has_comments = collector->takes_any_step = true;
        collector->progress = (double)i / rows->files->len;
        /* The whole file is checked first, so that one which is damaged near its end adds nothing. */
        if (archive_file_check(file) && g_hash_table_add(rows->known, g_strdup(file->digest)))
            deliver_file(file, collector);
        collector->batch->ends_file = true;
        is_wanted = collector_flush(collector, NULL);
        collector_free(collector);
    }
    return NULL;
}

ArchiveRows *archive_rows_start(const GPtrArray *files, const Source *source, GHashTable *known)
{
    ArchiveRows *rows = g_new(ArchiveRows, 1);
    *rows = (ArchiveRows){files, source, known, .queue = batch_queue_new()};
    rows->thread = g_thread_new("archives", read_files, rows);
    return rows;
}

void archive_rows_free(ArchiveRows *rows)
{
    batch_queue_close(rows->queue);
    g_thread_join(rows->thread);
    batch_queue_free(rows->queue);
    g_free(rows);
}

FactBatch *archive_rows_next(ArchiveRows *rows)
{
    return batch_queue_pop(rows->queue);
}
