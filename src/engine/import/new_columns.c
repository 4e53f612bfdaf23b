/* new_columns.c: fills in the job columns that a migration added. This read changes no figure and raises no finding:
 * rows that were edited or purged are left to the ordinary reads. */
#include "engine/import/import.h"
#include "ledger/audit/closings.h"
#include "ledger/facts/job_rows.h"

static void fill_job(const Import *import, const JobRow *row)
{
    StoredJob job;
    /* A row that was edited in the ledger keeps its old checksum, so that `verify` still finds it. */
    if (!ledger_job_by_key(import->ledger, &import->cluster, row->key, &job) || job.row.id != row->id ||
        job.row.submit != row->submit || !stored_job_is_intact(&job))
        return;
    JobRow before = job.row;
    job_row_fill_unknown(&job.row, row);
    if (job_row_compare(&before, &job.row) != ROW_SAME)
        ledger_replace_job(import->ledger, &job);
}

static bool fill_cluster(const Import *import, Source *source, GError **error)
{
    SourceScope scope = {
        .cluster = import->cluster.name, .jobs = ALL_TIME, .sliced = source_abilities(source).can_seek};
    source_start(source, &scope, 1);
    for (FactBatch *batch = NULL; (batch = source_next(source, error)) != NULL; fact_batch_free(batch)) {
        FOR_EACH (const JobRow, row, batch->jobs)
            fill_job(import, row);
        import->settings->progress("Upgrading", batch->progress);
    }
    return *error == NULL;
}

bool imports_fill_new_columns(const GPtrArray *imports, Source *source, GError **error)
{
    FOR_EACH_POINTER (Import, import, imports) {
        if (!import->bookmark.jobs_lack_columns)
            continue;
        /* An ordinary read of every row has filled them in already. */
        if (!import->read_everything && !fill_cluster(import, source, error))
            return false;
        ledger_fill_closed_jobs(import->ledger, &import->cluster);
        import->bookmark.jobs_lack_columns = false;
        ledger_set_bookmark(import->ledger, &import->cluster, &import->bookmark);
    }
    return true;
}
