/* archived_files.c: decides which archive files a run reads, and records what became of each. */
#include "engine/import/archived.h"
#include "ledger/audit/findings.h"
#include "ledger/facts/archives.h"
#include "ledger/facts/clusters.h"
#include "model/balance.h"
#include "model/cluster_choice.h"
#include "source/archives/archive_rows.h"

typedef struct {
    GArray *merges;         /* ArchiveMerge, one for each cluster */
    Import *first;          /* for what the clusters share */
    GHashTable *unfinished; /* the digests of the files that the next run has to read again */
} Archives;

static void merge_clear(gpointer data)
{
    ArchiveMerge *merge = data;
    g_hash_table_unref(merge->missing);
    g_array_unref(merge->keys);
}

static ArchiveMerge merge_new(Import *import)
{
    ArchiveMerge merge = {import, MAX(import->in_source->cluster.horizon, import->cluster.horizon),
                          g_hash_table_new(g_int64_hash, g_int64_equal),
                          .keys = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    /* Of several entries for one row, the first is the one that is settled. */
    FOR_EACH (MissingJob, job, import->missing_jobs) {
        if (!job->is_behind && !import_has_delivered(import, job->id) &&
            !g_hash_table_contains(merge.missing, &job->id))
            g_hash_table_insert(merge.missing, &job->id, job);
    }
    return merge;
}

/* NULL if this run does not read the file's cluster. The first cluster answers for a file that names none. */
static ArchiveMerge *merge_of(const Archives *archives, const ArchiveFile *file)
{
    FOR_EACH (ArchiveMerge, merge, archives->merges) {
        if (file->header.cluster == NULL || cluster_has_had_name(&merge->import->cluster, file->header.cluster))
            return merge;
    }
    return NULL;
}

static void record_file(const Archives *archives, const ArchiveFile *file)
{
    g_autofree char *path = g_filename_display_name(file->path);
    ledger_add_archive(archives->first->ledger,
                       &(StoredArchive){file->stamp, file->digest != NULL ? file->digest : "", path},
                       archives->first->run);
}

/* A rebuilt database numbers its TRES and associations anew, and an archive has only the numbers. */
static void check_database_age(Import *import, const ArchiveFile *file)
{
    int64_t created = import->in_source->cluster.created;
    if (file->header.kind != ARCHIVE_JOBS || file->header.written >= created)
        return;
    TimeText since = calendar_format(import->settings->calendar, created);
    g_autoptr(GPtrArray) findings = findings_new();
    finding_advise(findings_add(findings, finding_kind(FINDING_ARCHIVE_OLDER), since.text, (Window){0, created}, 0,
                                "some archives were written before the cluster was added to this database on %s, so "
                                "their numbers for GPU types, users and QOS may have stood for others",
                                since.text),
                   NULL);
    ledger_add_findings(import->ledger, &import->cluster, SCOPE_RECORD, 0, findings, import->settings->now);
}

static void merge_file(const Archives *archives, ArchiveRows *rows, const ArchiveFile *file)
{
    ArchiveMerge *merge = merge_of(archives, file);
    Import *import = merge->import;
    guint earlier_bad_rows = import->bad_rows->len;
    int64_t earlier_jobs = import->counts.jobs_added;
    merge->is_ahead = false;
    for (bool has_ended = false; !has_ended;) {
        g_autoptr(FactBatch) batch = archive_rows_next(rows);
        has_ended = batch->ends_file;
        import_count_rows(import, batch);
        merge_archived_jobs(merge, batch);
        merge_archived_steps(merge, batch);
        merge_archived_history(merge, batch);
        FOR_EACH_POINTER (const Finding, finding, batch->findings) {
            g_autofree char *path = g_filename_display_name(file->path);
            findings_add(import->bad_rows, finding_kind_named(finding->id), finding->subject, finding->window,
                         finding->amount, "in the archive %s, %s", path, finding->message);
        }
        import->settings->progress("Reading archives", batch->progress);
    }
    if (import->counts.jobs_added > earlier_jobs)
        check_database_age(import, file);
    if (file->problem != NULL)
        return;
    /* The finding about a bad row holds only for as long as each run meets the row. */
    if (merge->is_ahead || import->bad_rows->len > earlier_bad_rows)
        g_hash_table_add(archives->unfinished, file->digest);
    if (!g_hash_table_contains(archives->unfinished, file->digest))
        record_file(archives, file);
}

static void report_problems(const Archives *archives, const ArchiveMerge *merge, const GPtrArray *files)
{
    const Import *import = merge->import;
    g_autoptr(GPtrArray) findings = findings_new();
    FOR_EACH_POINTER (const ArchiveFile, file, files) {
        if (file->problem == NULL || merge_of(archives, file) != merge)
            continue;
        g_autofree char *path = g_filename_display_name(file->path);
        finding_advise(findings_add(findings, finding_kind(FINDING_BAD_ARCHIVE), path, NO_TIME, 0,
                                    "the archive %s is left out: %s", path, file->problem),
                       NULL);
    }
    ledger_replace_findings(import->ledger, &import->cluster, SCOPE_ARCHIVES, 0, findings, import->settings->now);
}

/* Jobs that only an archive has were purged before any run read them. Their hours must not be rolled up again, and may
 * lack events that were not archived. Whatever earlier runs took as lost is judged afresh. */
static void note_purge(const ArchiveMerge *merge)
{
    Import *import = merge->import;
    Cluster *cluster = &import->cluster;
    if (merge->last_added_end == 0)
        return;
    cluster->jobs_purged_before = MAX(cluster->jobs_purged_before, merge->last_added_end);
    import_mark(import, import->stale_if_differing, (Window){0, merge->last_added_end + PURGE_REACH_SECONDS});
    g_autoptr(GArray) lost = ledger_windows(import->ledger, cluster, WINDOWS_LOST);
    FOR_EACH (const Window, window, lost)
        import_mark(import, import->stale, *window);
    g_array_set_size(lost, 0);
    ledger_set_windows(import->ledger, cluster, WINDOWS_LOST, lost);
}

/* Leaves in `wanted` the files that have rows for this run. */
static void choose_files(const Archives *archives, const GPtrArray *files, GPtrArray *wanted)
{
    FOR_EACH_POINTER (ArchiveFile, file, files) {
        if (file->header.kind == ARCHIVE_NOT_NEEDED)
            record_file(archives, file);
        else if (file->problem == NULL && merge_of(archives, file) != NULL)
            g_ptr_array_add(wanted, file);
    }
}

bool imports_read_archives(const GPtrArray *imports, Source *source, bool reads_again, GError **error)
{
    static char *const no_paths[] = {NULL};
    if (imports->len == 0)
        return true;
    Import *first = imports->pdata[0];
    char *const *paths = first->settings->source->archives;
    g_autoptr(GHashTable) stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!reads_again)
        ledger_list_archives(first->ledger, stamps, digests);
    g_autoptr(GPtrArray) files = archive_files_find(paths != NULL ? paths : no_paths, stamps, &(int64_t){0}, error);
    if (files == NULL)
        return false;

    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(ArchiveMerge));
    g_array_set_clear_func(merges, merge_clear);
    FOR_EACH_POINTER (Import, import, imports) {
        ArchiveMerge merge = merge_new(import);
        merge.horizon = source_abilities(source).is_only_archives ? TIME_MAX : merge.horizon;
        g_array_append_val(merges, merge);
    }
    g_autoptr(GHashTable) unfinished = g_hash_table_new(g_str_hash, g_str_equal);
    const Archives archives = {merges, first, unfinished};
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    choose_files(&archives, files, wanted);
    g_autoptr(ArchiveRows) rows = archive_rows_start(wanted, source, digests);
    FOR_EACH_POINTER (const ArchiveFile, file, wanted) {
        merge_file(&archives, rows, file);
        if (!ledger_check(first->ledger, error))
            return false;
    }
    FOR_EACH (ArchiveMerge, merge, merges) {
        if (!merge_orphaned_steps(merge, source, error))
            return false;
        merge_waiting_steps(merge->import);
        complete_archived_sums(merge);
        note_purge(merge);
        report_problems(&archives, merge, files);
    }
    return true;
}
