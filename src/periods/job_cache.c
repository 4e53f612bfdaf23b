#include "periods/job_cache.h"

#include "base/error.h"
#include "base/temporary_file.h"
#include "ledger/audit/closings.h"
#include "ledger/facts/clusters.h"
#include "periods/terms.h"

#include <errno.h>
#include <unistd.h>

enum { CHUNK_BYTES = 16384 };

/* Each Job in it is followed by its holdings and suspensions. The file lasts no longer than the process, so it can
 * hold pointers. */
typedef struct {
    off_t offset;
    guint length;
    Window extent; /* of its jobs */
} Chunk;

/* The jobs that no award or rule tells apart. */
typedef struct {
    Job sample;          /* has only what decides the class; its text serves all */
    GByteArray *pending; /* records that are not yet in the file; NULL if there are none */
    Window pending_extent;
    GArray *chunks;
} Group;

/* The jobs of one cluster, today's or as closed, with the same details. */
typedef struct {
    JobCache *cache;
    TermsFinder *finder;
    bool with_cpus;
    JobParts details;
    Window read; /* every job that overlaps it is filed */
    GHashTable *by_class;
    GPtrArray *groups;
} Filing;

typedef struct {
    const BillingHistory *history;
    int64_t cluster;
    TermsFinder *finder;
} SharedFinder;

typedef struct {
    const Billing *closed;
    Window window;
    bool is_same;
} TermsVerdict;

struct JobCache {
    Ledger *ledger;
    FILE *file;
    off_t length;
    int failure;           /* the first errno, or 0 */
    GHashTable *histories; /* from the ids of the closes in force, as text */
    GArray *finders;       /* SharedFinder */
    GArray *verdicts;      /* TermsVerdict */
    GPtrArray *filings;
};

static void group_free(void *data)
{
    Group *group = data;
    g_array_unref(group->chunks);
    g_free(group);
}

static void filing_free(void *data)
{
    Filing *filing = data;
    g_hash_table_unref(filing->by_class);
    g_ptr_array_unref(filing->groups);
    g_free(filing);
}

static bool fail(int cause, GError **error)
{
    return error_set(error, ERROR_LEDGER,
                     "cannot keep the jobs in a temporary file: %s\nhint: set TMPDIR to a folder that has room",
                     g_strerror(cause));
}

JobCache *job_cache_new(Ledger *ledger, GError **error)
{
    FILE *file = temporary_file_open(NULL);
    if (file == NULL) {
        fail(errno, error);
        return NULL;
    }
    JobCache *cache = g_new(JobCache, 1);
    *cache = (JobCache){
        .ledger = ledger,
        .file = file,
        .histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)billing_history_free),
        .finders = g_array_new(FALSE, FALSE, sizeof(SharedFinder)),
        .verdicts = g_array_new(FALSE, FALSE, sizeof(TermsVerdict)),
        .filings = g_ptr_array_new_with_free_func(filing_free),
    };
    return cache;
}

void job_cache_free(JobCache *cache)
{
    g_ptr_array_unref(cache->filings);
    FOR_EACH (SharedFinder, shared, cache->finders)
        terms_finder_free(shared->finder);
    g_array_unref(cache->finders);
    g_array_unref(cache->verdicts);
    g_hash_table_unref(cache->histories);
    (void)fclose(cache->file);
    g_free(cache);
}

bool job_cache_check(const JobCache *cache, GError **error)
{
    return cache->failure == 0 || fail(cache->failure, error);
}

BillingHistory *job_cache_billing(JobCache *cache, const Billing *configured, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GArray) closings = ledger_closed_windows(cache->ledger, ALL_TIME);
    FOR_EACH (const Closing, closing, closings)
        g_string_append_printf(key, "%" G_GINT64_FORMAT " ", closing->id);
    BillingHistory *history = g_hash_table_lookup(cache->histories, key->str);
    if (history == NULL && (history = terms_history(cache->ledger, configured, error)) != NULL)
        g_hash_table_insert(cache->histories, g_strdup(key->str), history);
    return history != NULL ? billing_history_ref(history) : NULL;
}

bool job_cache_same_terms(JobCache *cache, const Billing *closed, const Billing *configured, Window window)
{
    FOR_EACH (const TermsVerdict, known, cache->verdicts) {
        if (known->closed == closed && known->window.from == window.from && known->window.to == window.to)
            return known->is_same;
    }
    TermsVerdict verdict = {closed, window, billing_same_within(closed, configured, window)};
    g_array_append_val(cache->verdicts, verdict);
    return verdict.is_same;
}

static gboolean is_value(G_GNUC_UNUSED void *key, void *value, void *wanted)
{
    return value == wanted;
}

TermsFinder *job_cache_finder(JobCache *cache, const BillingHistory *history, const Cluster *cluster,
                              const GArray *parents)
{
    FOR_EACH (const SharedFinder, shared, cache->finders) {
        if (shared->history == history && shared->cluster == cluster->ledger_id)
            return shared->finder;
    }
    if (g_hash_table_find(cache->histories, is_value, (void *)history) == NULL)
        return NULL;
    SharedFinder shared = {history, cluster->ledger_id, terms_finder_new(history, cluster, parents)};
    g_array_append_val(cache->finders, shared);
    return shared.finder;
}

/* A short count is what a full disk gives first. */
static bool note_transfer(JobCache *cache, ssize_t count, guint wanted)
{
    if (count != wanted && cache->failure == 0)
        cache->failure = count < 0 ? errno : ENOSPC;
    return cache->failure == 0;
}

static void write_pending(JobCache *cache, Group *group)
{
    g_autoptr(GByteArray) records = g_steal_pointer(&group->pending);
    if (records == NULL)
        return;
    note_transfer(cache, pwrite(fileno(cache->file), records->data, records->len, cache->length), records->len);
    g_array_append_vals(group->chunks, &(Chunk){cache->length, records->len, group->pending_extent}, 1);
    cache->length += records->len;
}

static Group *group_of(Filing *filing, const Job *job)
{
    JobClass *class = terms_finder_class(filing->finder, job);
    Group *group = g_hash_table_lookup(filing->by_class, class);
    if (group != NULL)
        return group;
    group = g_new(Group, 1);
    *group = (Group){.sample = {.row = {.wckey = g_intern_string(job->row.wckey),
                                        .comment = g_intern_string(job->row.comment),
                                        .partition = job->row.partition,
                                        .state = job->row.state},
                                .account = job->account,
                                .user = job->user,
                                .qos = job->qos},
                     .chunks = g_array_new(FALSE, FALSE, sizeof(Chunk))};
    g_hash_table_insert(filing->by_class, class, group);
    g_ptr_array_add(filing->groups, group);
    return group;
}

static void file_job(const Job *job, G_GNUC_UNUSED Window counted, void *context)
{
    Filing *filing = context;
    if (window_overlap(job->span, filing->read) > 0)
        return;
    Group *group = group_of(filing, job);
    Job copy = {job->row,
                job->ledger_id,
                job->span,
                job->account,
                job->user,
                job->qos,
                job->presence,
                .holding_count = job->holding_count,
                .suspension_count = job->suspension_count};
    copy.row.nodelist = copy.row.name = "";
    copy.row.gpu_use = NULL;
    copy.row.wckey = group->sample.row.wckey;
    copy.row.comment = group->sample.row.comment;
    group->pending_extent = group->pending != NULL ? window_extend(group->pending_extent, job->span) : job->span;
    if (group->pending == NULL)
        group->pending = g_byte_array_new();
    g_byte_array_append(group->pending, (const guint8 *)&copy, sizeof copy);
    g_byte_array_append(group->pending, (const guint8 *)job->holdings, (guint)(job->holding_count * sizeof(Holding)));
    g_byte_array_append(group->pending, (const guint8 *)job->suspensions,
                        (guint)(job->suspension_count * sizeof(SuspensionRow)));
    if (group->pending->len >= CHUNK_BYTES)
        write_pending(filing->cache, group);
}

static Filing *filing_for(JobCache *cache, TermsFinder *finder, bool with_cpus, JobParts details)
{
    FOR_EACH_POINTER (Filing, filing, cache->filings) {
        if (filing->finder == finder && filing->with_cpus == with_cpus && filing->details == details)
            return filing;
    }
    Filing *filing = g_new(Filing, 1);
    *filing = (Filing){cache,
                       finder,
                       with_cpus,
                       details,
                       NO_TIME,
                       g_hash_table_new(NULL, NULL),
                       g_ptr_array_new_with_free_func(group_free)};
    g_ptr_array_add(cache->filings, filing);
    return filing;
}

/* `window` adjoins what has been read, if anything has. */
static void read_more(Filing *filing, const Cluster *cluster, Window window)
{
    if (window_seconds(window) == 0)
        return;
    /* Closed jobs are filed under their close and the cluster's own id. */
    Cluster owner = *cluster;
    owner.ledger_id = owner.closing != 0 ? owner.original_id : owner.ledger_id;
    ledger_visit_stored_jobs(filing->cache->ledger, &owner, owner.closing, window, filing->details, file_job, filing);
    FOR_EACH_POINTER (Group, group, filing->groups)
        write_pending(filing->cache, group);
    filing->read = window_extend(filing->read, window);
}

static void add_chunk(JobCache *cache, const Chunk *chunk, const GPtrArray *sums, Window window)
{
    g_autofree char *records = g_malloc(chunk->length);
    if (!note_transfer(cache, pread(fileno(cache->file), records, chunk->length, chunk->offset), chunk->length))
        return;
    for (char *next = records; next < records + chunk->length;) {
        Job *job = (Job *)(void *)next;
        job->holdings = (Holding *)(void *)(job + 1);
        job->suspensions = (SuspensionRow *)(void *)(job->holdings + job->holding_count);
        next = (char *)(job->suspensions + job->suspension_count);
        FOR_EACH_POINTER (Usage, sum, sums)
            usage_add_job(sum, job, window_intersect(job->span, window));
    }
}

static bool is_wanted(const GPtrArray *sums, const Group *group, Window window)
{
    FOR_EACH_POINTER (Usage, sum, sums) {
        bool decides = sum == sums->pdata[0] || usage_query(sum)->billing != usage_query(sums->pdata[0])->billing;
        if (decides && usage_may_take_job(sum, &group->sample, window))
            return true;
    }
    return false;
}

static void add_piece(Filing *filing, const GPtrArray *sums, const Cluster *cluster, Window piece)
{
    if (window_seconds(filing->read) == 0)
        read_more(filing, cluster, piece);
    read_more(filing, cluster, (Window){piece.from, filing->read.from});
    read_more(filing, cluster, (Window){filing->read.to, piece.to});
    FOR_EACH_POINTER (const Group, group, filing->groups) {
        if (!is_wanted(sums, group, piece))
            continue;
        FOR_EACH (const Chunk, chunk, group->chunks) {
            if (is_wanted(sums, group, window_intersect(chunk->extent, piece)))
                add_chunk(filing->cache, chunk, sums, piece);
        }
    }
}

void job_cache_add(JobCache *cache, const GPtrArray *sums, TermsFinder *finder, const Cluster *cluster, Window part,
                   JobParts details)
{
    Filing *filing = filing_for(cache, finder, cluster->with_cpus, details);
    g_autoptr(GArray) covered = ledger_coverage(cache->ledger, cluster, part);
    FOR_EACH (const Window, piece, covered)
        add_piece(filing, sums, cluster, *piece);
}
