/* archived_steps.c: steps and suspensions from archives. Each table is purged on its own, so their job may be in the
 * source, in any other file, or not known yet. They name it only by a key, which several rows can have had. */
#include "engine/import/archived.h"
#include "ledger/facts/archives.h"
#include "ledger/facts/steps.h"
#include "slurm/releases.h"

enum { HOLDERS_AT_ONCE = 64 };

/* The rows that have had each key, read ahead in the order of the keys. */
typedef struct {
    Import *import;
    GArray *holders;  /* KeyHolder */
    int64_t whole_to; /* the array has every holder of the keys up to this one */
    guint next;
} Holders;

static void holders_seek(Holders *ahead, int64_t key)
{
    for (int64_t limit = HOLDERS_AT_ONCE; ahead->holders == NULL || key > ahead->whole_to; limit *= 2) {
        g_clear_pointer(&ahead->holders, g_array_unref);
        ahead->holders = ledger_key_holders(ahead->import->ledger, &ahead->import->cluster, key, limit);
        ahead->next = 0;
        ahead->whole_to = INT64_MAX;
        if (ahead->holders->len < limit)
            break;
        /* The limit may have cut the last key's holders short. */
        ahead->whole_to = g_array_index(ahead->holders, KeyHolder, limit - 1).key;
        if (ahead->whole_to > key)
            ahead->whole_to--;
        else
            g_clear_pointer(&ahead->holders, g_array_unref);
    }
    while (ahead->next < ahead->holders->len && g_array_index(ahead->holders, KeyHolder, ahead->next).key < key)
        ahead->next++;
}

/* Slurm files the steps of a resized job under its earlier rows. */
static bool could_have_run(const KeyHolder *job, const StepRow *step)
{
    return step->start >= MIN(job->submit, job->start) - CLOCK_SKEW_SECONDS &&
           (job->end == 0 || job->state == JOB_STATE_RESIZING || step->start <= job->end + CLOCK_SKEW_SECONDS);
}

static int64_t distance(const KeyHolder *job, const StepRow *step)
{
    return MAX(0, MAX(job->start - step->start, job->end != 0 ? step->start - job->end : 0));
}

/* NULL if the ledger does not have the step's job. */
static const KeyHolder *find_job(Holders *ahead, const StepRow *step)
{
    holders_seek(ahead, (int64_t)step->job_key);
    const KeyHolder *best = NULL;
    for (guint i = ahead->next; i < ahead->holders->len; i++) {
        const KeyHolder *job = &g_array_index(ahead->holders, KeyHolder, i);
        if (job->key != (int64_t)step->job_key)
            break;
        if (could_have_run(job, step) && (best == NULL || distance(job, step) <= distance(best, step)))
            best = job;
    }
    return best;
}

typedef struct {
    int64_t job; /* the ledger's id */
    const StepRow *step;
} OwnedStep;

static gint compare_keys(gconstpointer left, gconstpointer right)
{
    const StepRow *a = left, *b = right;
    return a->job_key != b->job_key ? COMPARE((int64_t)a->job_key, (int64_t)b->job_key) : step_row_compare(a, b);
}

static gint compare_owners(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const OwnedStep *)left)->job, ((const OwnedStep *)right)->job);
}

/* Sets `all` to the steps of both, which are in order. A stored step is kept unless it lacks its end. Returns whether
 * that makes a difference. */
static bool join_steps(const Job *stored, const OwnedStep *archived, const OwnedStep *end, GArray *all)
{
    bool has_news = false;
    size_t next = 0;
    g_array_set_size(all, 0);
    for (; archived < end; archived++) {
        for (; next < stored->step_count && step_row_compare(&stored->steps[next], archived->step) <= 0; next++)
            g_array_append_vals(all, &stored->steps[next], 1);
        StepRow *last = all->len > 0 ? &g_array_index(all, StepRow, all->len - 1) : NULL;
        bool is_known = last != NULL && step_row_compare(last, archived->step) == 0;
        has_news |= !is_known || (last->end == 0 && archived->step->end != 0);
        if (!is_known)
            g_array_append_vals(all, archived->step, 1);
        else if (last->end == 0)
            *last = *archived->step;
    }
    for (; next < stored->step_count; next++)
        g_array_append_vals(all, &stored->steps[next], 1);
    return has_news;
}

static void store_owned_steps(Import *import, GArray *owned)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(StepRow));
    g_autoptr(GString) buffer = g_string_new("");
    int64_t last_with_steps = ledger_last_job_with_steps(import->ledger);
    g_array_sort(owned, compare_owners);
    const OwnedStep *steps = (const void *)owned->data;
    for (guint first = 0, end = 0; first < owned->len; first = end) {
        int64_t job = steps[first].job;
        while (end < owned->len && steps[end].job == job)
            end++;
        Job stored = {0};
        if (job <= last_with_steps)
            ledger_add_steps_to(import->ledger, &stored, job, steps[first].step->job_key);
        if (join_steps(&stored, steps + first, steps + end, all)) {
            ledger_store_steps(import->ledger, job, all, buffer);
            if (job <= import->last_earlier_id)
                import_mark_placement(import, job);
        }
        g_free(stored.steps);
    }
}

static void merge_steps(Import *import, GArray *steps)
{
    if (steps->len == 0)
        return;
    Holders ahead = {.import = import};
    g_autoptr(GArray) owned = g_array_new(FALSE, FALSE, sizeof(OwnedStep));
    g_array_sort(steps, compare_keys);
    FOR_EACH (const StepRow, step, steps) {
        const KeyHolder *holder = find_job(&ahead, step);
        int64_t job = holder != NULL ? holder->id : 0;
        bool is_suspension = step->id == STEP_SUSPENSION;
        if (job != 0 && !is_suspension &&
            job_row_is_only_for_cpus(&(JobRow){.tres = holder->tres, .release = holder->release}))
            continue;
        if (job != 0 && is_suspension)
            ledger_store_suspension(import->ledger, job, &(SuspensionRow){step->job_key, step->start, step->end});
        else if (job != 0)
            g_array_append_vals(owned, &(OwnedStep){job, step}, 1);
        /* A step without GPUs is nearly always of a job without any, which will never come. It proves nothing. */
        else if (is_suspension || step->tres->length > 0)
            ledger_add_waiting_step(import->ledger, &import->cluster, step);
    }
    g_array_unref(ahead.holders);
    store_owned_steps(import, owned);
}

static void merge_batch(Import *import, FactBatch *batch)
{
    FOR_EACH (const SuspensionRow, row, batch->suspensions) {
        StepRow step = {row->job_key, row->start, row->end, tres_set_from_text(""), "", STEP_SUSPENSION, -1};
        g_array_append_val(batch->steps, step);
    }
    merge_steps(import, batch->steps);
}

void merge_archived_steps(ArchiveMerge *merge, FactBatch *batch)
{
    guint kept = 0;
    FOR_EACH (const StepRow, step, batch->steps) {
        if (!archive_is_ahead(merge, step->end))
            g_array_index(batch->steps, StepRow, kept++) = *step;
    }
    g_array_set_size(batch->steps, kept);
    merge_batch(merge->import, batch);
}

bool merge_orphaned_steps(ArchiveMerge *merge, Source *source, GError **error)
{
    if (merge->keys->len == 0 || source_abilities(source).is_listing)
        return true;
    source_start(source, &(SourceScope){merge->import->cluster.name, .step_keys = merge->keys}, 1);
    for (FactBatch *batch = NULL; (batch = source_next(source, error)) != NULL; fact_batch_free(batch)) {
        import_count_rows(merge->import, batch);
        merge_batch(merge->import, batch);
    }
    return *error == NULL;
}

void merge_waiting_steps(Import *import)
{
    if (!ledger_has_waiting_steps(import->ledger, &import->cluster))
        return;
    /* A backfill that was stopped has saved jobs without coming this far. */
    int64_t first = import->was_backfilled ? import->last_earlier_id + 1 : 1;
    for (; first <= ledger_last_job_id(import->ledger); first += BATCH_ROW_LIMIT) {
        g_autoptr(GArray) steps =
            ledger_take_waiting_steps(import->ledger, &import->cluster, first, first + BATCH_ROW_LIMIT - 1);
        merge_steps(import, steps);
    }
}
