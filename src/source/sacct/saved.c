/* saved.c: saved output of sacct and sacctmgr as a kind of source. */
#include "base/input.h"
#include "base/windows.h"
#include "model/job.h"
#include "slurm/releases.h"
#include "source/sacct/delivery.h"
#include "source/sacct/spool.h"

typedef struct {
    const char *path;
    Listing *listing;
    Window spooled; /* the offsets of its jobs */
    int64_t latest; /* of its moments */
} SavedFile;

/* A row of a listing without Submit. Some releases give all rows of a resized job the same start. */
typedef struct {
    uint32_t id, task;
    int64_t start, end;
    guint nodes; /* a hash of the node list */
} RowSpan;

typedef struct {
    const SourceSettings *settings;
    char *description;
    GArray *files; /* SavedFile, the most trusted last */
    Spool *spool;
    GArray *spans; /* RowSpan, in order */
    TresDecoder *tres;
    const char *unnamed; /* the cluster of listings without that column */
    Release release;
} Saved;

static void saved_close(void *self)
{
    Saved *saved = self;
    FOR_EACH (const SavedFile, file, saved->files)
        listing_free(file->listing);
    g_array_unref(saved->files);
    g_array_unref(saved->spans);
    spool_free(saved->spool);
    tres_decoder_free(saved->tres);
    g_free(saved->description);
    g_free(saved);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Saved, saved_close)

static RowSpan span_of(const JobRow *row)
{
    return (RowSpan){row->id, row->array_task, row->start, row->end != 0 ? row->end : TIME_MAX,
                     g_str_hash(row->nodelist)};
}

static int compare_spans(const void *left, const void *right)
{
    const RowSpan *a = left, *b = right;
    if (a->id != b->id || a->task != b->task)
        return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->task, b->task);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static bool spool_job(void *context, const SacctJob *job, GError **error)
{
    Saved *saved = context;
    RowSpan span = span_of(&job->row);
    if (job->row.submit == AMOUNT_UNKNOWN)
        g_array_append_val(saved->spans, span);
    return spool_write(saved->spool, job, error);
}

/* When the row before it ended on other nodes; AMOUNT_UNKNOWN if there is none. */
static int64_t resize_time(const Saved *saved, const JobRow *row)
{
    RowSpan own = span_of(row);
    const RowSpan *first = (const void *)saved->spans->data;
    const RowSpan *span = bsearch(&own, first, saved->spans->len, sizeof own, compare_spans);
    while (span-- > first && span->id == own.id && span->task == own.task && span->start == own.start) {
        if (span->nodes != own.nodes && span->end < own.end)
            return span->end;
    }
    return AMOUNT_UNKNOWN;
}

static gssize read_input(void *input, void *buffer, size_t size, GError **error)
{
    return input_read(input, buffer, size, error);
}

/* Before sacct's -S, a listing has only the jobs that ran on past it. That shows as hours in which many jobs start and
 * none ends. -S is mostly a date, so such a listing is whole from the day of its first end. */
static int64_t start_of_whole_time(const Calendar *calendar, const ListedCluster *cluster)
{
    enum { LEAST_SECONDS_WITHOUT_END = 6 * HOUR_SECONDS };
    int64_t day = calendar_period(calendar, GRAIN_DAY, cluster->first_end).from;
    int64_t last_start = cluster->first_starts[FIRST_START_COUNT - 1];
    bool is_cut = last_start != 0 && last_start < day && day - cluster->jobs.from >= LEAST_SECONDS_WITHOUT_END;
    return is_cut ? day : cluster->jobs.from;
}

/* A time that lies far in the future, and far from all others, is taken for a mistake. */
static Window covered_time(const Saved *saved, const ListedCluster *cluster)
{
    bool is_past = cluster->jobs.to <= saved->settings->now + CLOCK_SKEW_SECONDS;
    int64_t latest = is_past ? cluster->jobs.to : horizon_from(&cluster->moments).horizon;
    return cluster->jobs.from != 0 ? (Window){start_of_whole_time(saved->settings->calendar, cluster), latest}
                                   : NO_TIME;
}

static bool read_file(Saved *saved, const SavedListing *entry, GError **error)
{
    g_autoptr(Input) input = input_open(entry->file, ERROR_SOURCE, error);
    if (input == NULL)
        return false;
    g_autoptr(GString) buffer = g_string_new("");
    Stream stream = {read_input, input, input_name(input), ERROR_SOURCE, .buffer = buffer};
    ListingRequest request = {saved->settings->calendar, entry->fields, saved->tres, spool_job, saved,
                              saved->settings->cpu_jobs};
    SavedFile file = {entry->file, .spooled.from = spool_size(saved->spool)};
    file.listing = listing_read(&stream, &request, error);
    if (file.listing == NULL)
        return false;
    file.spooled.to = spool_size(saved->spool);
    FOR_EACH_POINTER (const ListedCluster, cluster, file.listing->clusters)
        file.latest = MAX(file.latest, covered_time(saved, cluster).to);
    saved->release = MAX(saved->release, listing_least_release(file.listing));
    g_array_append_val(saved->files, file);
    return true;
}

/* Where two files differ, the later one is right, and one with epochs has no doubtful times. */
static int compare_trust(const void *left, const void *right)
{
    const SavedFile *a = left, *b = right;
    if (a->listing->has_jobs != b->listing->has_jobs)
        return a->listing->has_jobs ? 1 : -1;
    if (a->latest != b->latest)
        return COMPARE(a->latest, b->latest);
    int order = COMPARE(b->listing->has_local_times, a->listing->has_local_times);
    return order != 0 ? order : strcmp(a->path, b->path);
}

/* Nothing ties the task 7_3 of one file to the job 10 of another. */
static bool check_ids(const Saved *saved, GError **error)
{
    FOR_EACH (const SavedFile, tasks, saved->files) {
        FOR_EACH (const SavedFile, raw, saved->files) {
            if (tasks->listing->lacks_raw_ids && raw->listing->lacks_labels)
                return error_set(error, ERROR_SOURCE,
                                 "%s has only JobID and %s only JobIDRaw, so an array's tasks could count twice\n"
                                 "hint: save one of them again with both columns",
                                 tasks->path, raw->path);
        }
    }
    return true;
}

/* sacctmgr's own list comes before the configuration's. */
static bool find_tres_for_archives(const Saved *saved, GError **error)
{
    if (saved->settings->archives == NULL || tres_decoder_ids(saved->tres)->len > 0)
        return true;
    if (saved->settings->tres == NULL)
        return error_set(error, ERROR_INPUT,
                         "archives have only numbers for GPUs, and no file of source.sacct says what they stand for\n"
                         "hint: add the output of `sacctmgr -P show tres`, or write `tres: {1001: gres/gpu}`");
    source_define_tres(saved->tres, saved->settings);
    return true;
}

static const char *name_unnamed(const Saved *saved)
{
    const SourceSettings *settings = saved->settings;
    if (settings->cluster != NULL)
        return settings->cluster;
    const char *only = settings->usual_cluster;
    bool has_several = false;
    FOR_EACH (const SavedFile, file, saved->files) {
        FOR_EACH_POINTER (const ListedCluster, cluster, file->listing->clusters) {
            has_several |= only != NULL && cluster->name != NULL && cluster->name != only;
            only = only != NULL ? only : cluster->name;
        }
    }
    return only != NULL && !has_several ? only : g_intern_static_string("cluster");
}

static void *saved_open(const SourceSettings *settings, G_GNUC_UNUSED int64_t clock, GError **error)
{
    g_autoptr(Saved) saved = g_new(Saved, 1);
    *saved = (Saved){settings, .files = g_array_new(FALSE, FALSE, sizeof(SavedFile)), .spool = spool_new(error),
                     .spans = g_array_new(FALSE, FALSE, sizeof(RowSpan)), .tres = tres_decoder_new()};
    for (size_t i = 0; i < settings->listing_count; i++) {
        if (saved->spool == NULL || !read_file(saved, &settings->listings[i], error))
            return NULL;
    }
    saved->description = g_strconcat("sacct output ", settings->listings[0].file,
                                     settings->listing_count > 1 ? " and others" : "", NULL);
    saved->unnamed = name_unnamed(saved);
    g_array_sort(saved->files, compare_trust);
    g_array_sort(saved->spans, compare_spans);
    return check_ids(saved, error) && find_tres_for_archives(saved, error) ? g_steal_pointer(&saved) : NULL;
}

static const char *cluster_name(const Saved *saved, const char *listed_name)
{
    return listed_name != NULL ? listed_name : saved->unnamed;
}

static void describe_cluster(const Saved *saved, const SavedFile *file, const ListedCluster *listed,
                             SourceCluster *entry)
{
    Cluster *cluster = &entry->cluster;
    int64_t latest = covered_time(saved, listed).to;
    cluster->horizon = entry->horizon_limit = MAX(cluster->horizon, latest);
    entry->future_time = MAX(entry->future_time, latest != 0 && listed->jobs.to > latest ? listed->jobs.to : 0);
    entry->tracks_gpus |= listed->has_gpus;
    entry->has_local_times |= file->listing->has_local_times;
    /* This only lets placement try the rows' types first, so a hint is enough. */
    Release hinted =
        listed->has_unasked_types && !file->listing->release_is_stated ? release_first_with(RULE_TRUE_TYPES) : 0;
    cluster->release = cluster->controller_release = MAX(cluster->release, MAX(saved->release, hinted));
}

/* sacctmgr may list clusters that sacct was not asked for. */
static bool is_left_out(const Saved *saved, const char *name)
{
    bool has_any_jobs = false;
    FOR_EACH (const SavedFile, file, saved->files) {
        FOR_EACH_POINTER (const ListedCluster, listed, file->listing->clusters) {
            if (listed->jobs.from != 0 && cluster_name(saved, listed->name) == name)
                return false;
            has_any_jobs |= listed->jobs.from != 0;
        }
    }
    return has_any_jobs;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const SourceCluster *)a)->cluster.name, ((const SourceCluster *)b)->cluster.name);
}

static GArray *saved_clusters(void *self, GError **error)
{
    const Saved *saved = self;
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(SourceCluster));
    FOR_EACH (const SavedFile, file, saved->files) {
        FOR_EACH_POINTER (const ListedCluster, listed, file->listing->clusters) {
            SourceCluster fresh = {.cluster.name = cluster_name(saved, listed->name),
                                   .readable = true,
                                   .oldest_end = TIME_MAX,
                                   .oldest_submit = TIME_MAX};
            if (is_left_out(saved, fresh.cluster.name))
                continue;
            if (source_cluster_named(clusters, fresh.cluster.name) == NULL)
                g_array_append_val(clusters, fresh);
            SourceCluster *entry = source_cluster_named(clusters, fresh.cluster.name);
            describe_cluster(saved, file, listed, entry);
            /* Rows that could not be read may have had GPUs. */
            entry->tracks_gpus |= listed->rest->findings->len > 0;
        }
    }
    if (clusters->len == 0) {
        error_set(error, ERROR_SOURCE,
                  "%s has no rows\nhint: sacct shows only today's jobs without -S, and only your own without -a",
                  saved->description);
        return NULL;
    }
    g_array_sort(clusters, compare_names);
    return g_steal_pointer(&clusters);
}

static bool deliver_jobs(const Saved *saved, const SavedFile *file, Delivery *delivery, GError **error)
{
    if (!spool_seek(saved->spool, file->spooled.from, error))
        return false;
    while (spool_offset(saved->spool) < file->spooled.to) {
        SacctJob job;
        if (!spool_read(saved->spool, &job, error))
            return false;
        if (cluster_name(saved, job.cluster) != delivery->scope->cluster)
            continue;
        if (job.row.submit == AMOUNT_UNKNOWN)
            job.row.submit = resize_time(saved, &job.row);
        if (job.row.end == 0 && job.row.modified == 0)
            job.row.modified = file->latest;
        delivery->progress =
            MAX(delivery->progress, (double)spool_offset(saved->spool) / (double)spool_size(saved->spool));
        if (!delivery_add_job(delivery, &job, error))
            return false;
    }
    return true;
}

static void add_time(Delivery *delivery, Window window, bool has_jobs, Doubts settled)
{
    ListedTime time = {window_intersect(window, delivery->scope->jobs), has_jobs, .settled = settled};
    g_array_append_val(delivery->batch->listed_times, time);
}

/* sacctmgr's output does not say when it was saved. It is taken to be as new as the jobs that come with it. */
static void add_times(const Saved *saved, const ListedCluster *cluster, int64_t horizon, Delivery *delivery)
{
    Window covered = covered_time(saved, cluster);
    add_time(delivery, covered, true, cluster->settled | doubt_bit(DOUBT_PRIVATE));
    g_autoptr(GArray) plain = windows_gaps(cluster->unsettled_hours, covered);
    FOR_EACH (const Window, part, plain)
        add_time(delivery, *part, false, doubt_bit(DOUBT_TIMES));
    int64_t first_registration = TIME_MAX;
    FOR_EACH (const EventRow, event, cluster->rest->events)
        first_registration = MIN(first_registration, event->node == NULL ? event->start : TIME_MAX);
    add_time(delivery, (Window){first_registration, horizon}, false, doubt_bit(DOUBT_EVENTS));
    if (cluster->rest->associations->len > 0)
        add_time(delivery, ALL_TIME, false, doubt_bit(DOUBT_TREE));
}

static void add_forgeable_time(const Saved *saved, const ListedCluster *cluster, Delivery *delivery)
{
    ListedTime time = {window_intersect(covered_time(saved, cluster), delivery->scope->jobs), .is_forgeable = true};
    g_array_append_val(delivery->batch->listed_times, time);
}

static bool deliver_scope(const Saved *saved, const SourceRead *read, const SourceScope *scope, Cluster cluster,
                          GError **error)
{
    g_auto(Delivery) delivery = delivery_start(read, scope, cluster.release);
    int64_t horizon = cluster.horizon != 0 ? cluster.horizon : TIME_MAX;
    /* Jobs are matched with the associations and reservations, so those come first. */
    FOR_EACH (const SavedFile, file, saved->files) {
        FOR_EACH_POINTER (const ListedCluster, listed, file->listing->clusters) {
            const char *name = cluster_name(saved, listed->name);
            if (name == scope->cluster) {
                delivery_add_rest(&delivery, listed);
                add_times(saved, listed, horizon, &delivery);
                if (file->listing->is_forgeable)
                    add_forgeable_time(saved, listed, &delivery);
            } else if (file->listing->has_jobs && is_left_out(saved, name)) {
                delivery_add_findings(&delivery, listed); /* of rows whose cluster could not be read */
            }
        }
        if (file->listing->has_reservations)
            add_time(&delivery, (Window){0, horizon}, false, doubt_bit(DOUBT_RESERVATIONS));
    }
    FOR_EACH (const SavedFile, file, saved->files) {
        if (!deliver_jobs(saved, file, &delivery, error))
            return false;
    }
    return delivery_flush(&delivery, error);
}

static bool saved_read(void *self, const SourceRead *read, GError **error)
{
    g_autoptr(GArray) clusters = saved_clusters(self, error);
    for (const SourceScope *scope = read->scopes; scope < read->scopes + read->scope_count; scope++) {
        if (!deliver_scope(self, read, scope, source_cluster_named(clusters, scope->cluster)->cluster, error))
            return false;
    }
    return true;
}

static bool is_configured(const SourceSettings *settings)
{
    return settings->listing_count > 0;
}

static const char *description(void *self)
{
    return ((Saved *)self)->description;
}

static TresDecoder *tres(void *self)
{
    return ((Saved *)self)->tres;
}

const SourceKind SAVED_SACCT_SOURCE = {
    .abilities = {.is_listing = true},
    .is_configured = is_configured,
    .open = saved_open,
    .close = saved_close,
    .description = description,
    .clusters = saved_clusters,
    .tres = tres,
    .read = saved_read,
};
