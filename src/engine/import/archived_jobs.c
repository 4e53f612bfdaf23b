/* archived_jobs.c: job rows from archives. Their keys play no part, since a rebuilt database uses the same ones. */
#include "engine/import/archived.h"
#include "engine/import/listed.h"
#include "ledger/audit/findings.h"
#include "slurm/releases.h"

/* How well a copy of a row knows the job's end. A runaway fix ends a job where it began. */
static int knowledge_of_end(const JobRow *row, Presence presence)
{
    if (row->end == 0 || job_end_is_assumed(row, presence))
        return 0;
    return row->end <= MAX(job_row_began(row), row->eligible < TIME_MAX ? row->eligible : 0) ? 1 : 2;
}

static bool supersedes(const JobRow *row, const StoredJob *known)
{
    int better = knowledge_of_end(row, PRESENCE_IN_SOURCE) - knowledge_of_end(&known->row, known->presence);
    return better != 0 ? better > 0 : row->modified > known->row.modified;
}

static void merge_known_job(ArchiveMerge *merge, StoredJob *known, JobRow row)
{
    Import *import = merge->import;
    MissingJob *missing = g_hash_table_lookup(merge->missing, &known->id);
    if (known->presence == PRESENCE_IN_SOURCE && missing == NULL) {
        merge->is_ahead |= known->row.end == 0;
        return;
    }
    g_array_append_val(merge->keys, row.key);
    if (known->presence == PRESENCE_VANISHED) {
        g_autofree char *subject = import_job_subject(&known->row);
        ledger_resolve_finding(import->ledger, &import->cluster, finding_kind(FINDING_ROW_VANISHED)->id, subject,
                               import->settings->now);
    }
    if (supersedes(&row, known)) {
        job_row_fill_unknown(&row, &known->row);
        import_note_change(import, known, &row);
        import->counts.jobs_updated++;
    } else {
        JobRow kept = known->row;
        job_row_fill_unknown(&kept, &row);
        row = kept;
    }
    if (missing != NULL)
        *missing = (MissingJob){known->id, row.submit, row.end, row.key, .verdict = PRESENCE_PURGED};
    /* The source may still have a row that was restored away, without its end. */
    Presence presence = known->presence == PRESENCE_RESTORED_AWAY ? known->presence : PRESENCE_PURGED;
    if (presence == known->presence && job_row_compare(&known->row, &row) == ROW_SAME)
        return;
    row.release = known->row.release;
    ledger_replace_job(import->ledger, &(StoredJob){known->id, presence, row, .cluster = known->cluster});
}

static gint compare_identities(gconstpointer left, gconstpointer right)
{
    const JobRow *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->submit, b->submit);
}

static void note_reach(Import *import, const JobRow *row)
{
    bool by_submit = release_follows(row->release, RULE_PURGE_BY_SUBMIT_TIME);
    int64_t limit = row->time_limit < SLURM_NO_VALUE ? (int64_t)row->time_limit * 60 : 0;
    import->archived_to = MAX(import->archived_to, by_submit ? MIN(row->submit, row->end) : row->end);
    import->longest_archived = MAX(import->longest_archived, MAX(limit, row->end - job_row_began(row)));
}

void merge_archived_jobs(ArchiveMerge *merge, FactBatch *batch)
{
    Import *import = merge->import;
    g_array_sort(batch->jobs, compare_identities);
    /* The ledger writes many rows at once only if nothing is looked up between them, so new ones wait. */
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    FOR_EACH (JobRow, row, batch->jobs) {
        /* The oldest archives have no mod_time. */
        row->modified = row->modified != 0 ? row->modified : row->end;
        StoredJob known;
        JobRow **last = fresh->len > 0 ? (JobRow **)&fresh->pdata[fresh->len - 1] : NULL;
        if (row->end == 0 || archive_is_ahead(merge, row->end))
            continue;
        note_reach(import, row);
        if (import->has_listed_jobs && import_replace_listed_job(import, row, PRESENCE_PURGED) != 0) {
            g_array_append_val(merge->keys, row->key);
            merge->last_added_end = MAX(merge->last_added_end, row->end);
            continue;
        }
        if (last != NULL && compare_identities(*last, row) == 0)
            *last = supersedes(row, &(StoredJob){.row = **last}) ? row : *last;
        else if (ledger_job_like(import->ledger, &import->cluster, row, &known))
            merge_known_job(merge, &known, *row);
        else
            g_ptr_array_add(fresh, row);
    }
    FOR_EACH_POINTER (const JobRow, row, fresh) {
        import->counts.jobs_added++;
        g_array_append_val(merge->keys, row->key);
        merge->last_added_end = MAX(merge->last_added_end, row->end);
        import_mark_job(import, row);
        import_observe_capacity(import, row);
        ledger_add_job(import->ledger, &import->cluster, row, PRESENCE_PURGED);
    }
}
