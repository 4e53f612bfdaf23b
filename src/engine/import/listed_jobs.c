/* listed_jobs.c: job rows from sacct. Several listings can have the same row, each with other columns, and each as it
 * stood at another moment. */
#include "engine/import/listed.h"
#include "ledger/audit/runs.h"
#include "ledger/facts/steps.h"

enum {
    QUARTER_HOUR = HOUR_SECONDS / 4,
    LARGEST_ZONE_SHIFT = 26 * HOUR_SECONDS,
    LISTING_SECONDS = 60, /* sacct reads the clock anew for each running job */
};

static bool has_ended(const JobRow *row, Presence presence)
{
    return row->end != 0 && !job_end_is_assumed(row, presence);
}

/* The time in which it is known to have run. */
static Window known_span(const JobRow *row)
{
    return job_row_span(row, row->modified);
}

typedef enum { LIKENESS_NONE, LIKENESS_SHIFTED, LIKENESS_OVERLAP, LIKENESS_SUBMIT } Likeness;

/* Of two rows of one job. It cannot run twice at once, so rows that overlap are the same, whatever their submit times.
 * A local time may also have been read in the wrong zone, or as the wrong one of a repeated hour. */
static Likeness likeness(const JobRow *known, const JobRow *row)
{
    if (known->submit == row->submit)
        return LIKENESS_SUBMIT;
    Window a = known_span(known), b = known_span(row);
    if (strcmp(known->nodelist, row->nodelist) != 0)
        return LIKENESS_NONE;
    if (window_overlap(a, b) > 0 || (a.from == b.from && (a.to == b.to || known->end == 0 || row->end == 0)))
        return LIKENESS_OVERLAP;
    int64_t shift = b.from - a.from;
    /* A job that was listed while it ran has its wait in common with its later row, but not its length. */
    bool is_alike = window_seconds(a) == window_seconds(b) || row->submit == known->submit + shift;
    return shift % QUARTER_HOUR == 0 && ABS(shift) <= LARGEST_ZONE_SHIFT && is_alike ? LIKENESS_SHIFTED : LIKENESS_NONE;
}

/* Of two shifted rows. The runs of a job that repeats, as under scrontab, can look like that too. But those are often
 * whole days apart, and each is submitted when the one before ends. */
static bool differ_only_in_zone(const JobRow *known, const JobRow *row)
{
    int64_t shift = row->start - known->start;
    return shift % DAY_SECONDS != 0 && row->submit == known->submit + shift &&
           ABS(MAX(row->submit, known->submit) - MIN(row->end, known->end)) > LISTING_SECONDS;
}

/* A row of the database may take the place of a listed one that is only much like it. At worst that is another run of
 * the job, which the database then adds again. */
static bool find_twin(Import *import, const JobRow *row, bool lacks_raw_id, bool for_database, StoredJob *twin)
{
    g_autoptr(GArray) ids = ledger_namesake_ids(import->ledger, &import->cluster, row, lacks_raw_id);
    Likeness best = for_database ? LIKENESS_NONE : LIKENESS_SHIFTED;
    int64_t found = 0;
    FOR_EACH (const int64_t, id, ids) {
        Likeness like = ledger_job_by_id(import->ledger, *id, twin) ? likeness(&twin->row, row) : LIKENESS_NONE;
        import->jobs_in_same_zone += like == LIKENESS_SUBMIT;
        import->jobs_in_other_zone += like == LIKENESS_SHIFTED && ids->len == 1 && differ_only_in_zone(&twin->row, row);
        bool is_eligible = !for_database || twin->presence == PRESENCE_LISTED || like == LIKENESS_SUBMIT;
        if (is_eligible && like > best) {
            best = like;
            found = *id;
        }
    }
    return found != 0 && ledger_job_by_id(import->ledger, found, twin);
}

/* Gives `row` what only `other` has. A column that a listing lacks leaves 0. */
static void fill_from(JobRow *row, const JobRow *other)
{
    job_row_fill_unknown(row, other);
    uint32_t *numbers[] = {&row->association, &row->uid,       &row->gid,        &row->qos,
                           &row->reservation, &row->exit_code, &row->time_limit, &row->cpus_requested};
    const uint32_t others[] = {other->association, other->uid,       other->gid,        other->qos,
                               other->reservation, other->exit_code, other->time_limit, other->cpus_requested};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *numbers[i] = *numbers[i] != 0 ? *numbers[i] : others[i];
    if (row->array_id == 0 && row->het_id == 0) {
        row->array_id = other->array_id;
        row->array_task = other->array_task;
        row->het_id = other->het_id;
        row->het_offset = other->het_offset;
    }
    row->flags |= other->flags;
    row->shape = row->shape != REQUEST_UNKNOWN ? row->shape : other->shape;
    row->name = *row->name != '\0' ? row->name : other->name;
    row->account = row->account != NULL ? row->account : other->account;
    row->partition = row->partition != NULL ? row->partition : other->partition;
    row->submit = row->submit != AMOUNT_UNKNOWN ? row->submit : other->submit;
    row->eligible = row->eligible != AMOUNT_UNKNOWN ? row->eligible : other->eligible;
}

/* With -T, sacct cuts a job at the ends of the window, which people set to round times. */
static bool may_be_cut_at(int64_t time)
{
    return time % QUARTER_HOUR == 0;
}

/* Whether the end of `row` is only that of a window, since `other` went on after it. */
static bool is_cut_short(const JobRow *row, const JobRow *other)
{
    return row->end > job_row_began(row) && may_be_cut_at(row->end) && known_span(other).to > row->end;
}

static bool supersedes(const JobRow *row, const ListedJob *job, const StoredJob *known, bool is_current)
{
    bool ended = has_ended(row, PRESENCE_LISTED), had_ended = has_ended(&known->row, known->presence);
    if (is_current)
        return ended || !had_ended;
    if (!ended && !had_ended)
        return known_span(row).to > known_span(&known->row).to;
    if (is_cut_short(row, &known->row) || is_cut_short(&known->row, row))
        return is_cut_short(&known->row, row);
    return ended && !(had_ended && job->has_guessed_time);
}

static void merge_job(Import *import, const StoredJob *known, const JobRow *row, const ListedJob *job, bool is_current)
{
    bool is_newer = supersedes(row, job, known, is_current);
    const JobRow *older = is_newer ? &known->row : row;
    JobRow merged = is_newer ? *row : known->row;
    fill_from(&merged, older);
    bool is_joined = !is_current && !job->has_guessed_time &&
                     (is_cut_short(older, &merged) || (older->start < merged.start && may_be_cut_at(merged.start)));
    if (is_joined && may_be_cut_at(merged.start))
        merged.start = MIN(merged.start, older->start);
    /* A row without Submit was stored as submitted at its start. */
    if (row->submit != AMOUNT_UNKNOWN && known->row.submit == known->row.start)
        merged.submit = row->submit;
    else if (row->submit == AMOUNT_UNKNOWN && known->row.submit == known->row.start)
        merged.submit = merged.start;
    merged.id = job->lacks_raw_id ? known->row.id : row->id;
    merged.key = known->row.key;
    merged.release = MAX(known->row.release, row->release);
    RowChange change = job_row_compare(&known->row, &merged);
    if (change == ROW_SAME && merged.release == known->row.release)
        return;
    bool has_other_total =
        merged.tres != known->row.tres || !window_equal(known_span(&merged), known_span(&known->row));
    if (change >= ROW_ENDED && has_other_total && !is_joined) {
        import_note_change(import, known, &merged);
    } else if (change >= ROW_ENDED || merged.flags != known->row.flags || merged.shape != known->row.shape ||
               merged.release != known->row.release) {
        if (change >= ROW_ENDED && has_ended(&known->row, known->presence))
            import_keep_job_silently(import, &known->row);
        import_mark_job(import, &merged);
    }
    import->counts.jobs_updated += change >= ROW_ENDED && known->id <= import->last_earlier_id;
    ledger_replace_job(import->ledger, &(StoredJob){known->id, PRESENCE_LISTED, merged, .cluster = known->cluster});
}

static int64_t add_job(Import *import, JobRow row)
{
    row.submit = row.submit != AMOUNT_UNKNOWN ? row.submit : row.start;
    row.eligible = row.eligible != AMOUNT_UNKNOWN ? row.eligible : job_row_began(&row);
    /* Slurm's keys follow the order of submission too. */
    row.key = row.key != 0 ? row.key : (uint64_t)row.submit << 30 | ((row.id + row.array_task) & ((1U << 30) - 1));
    import->counts.jobs_added++;
    import_mark_job(import, &row);
    import_observe_capacity(import, &row);
    return ledger_add_job(import->ledger, &import->cluster, &row, PRESENCE_LISTED);
}

/* The ledger writes many rows at once only if nothing is looked up between them, so new ones wait. */
typedef struct {
    Import *import;
    const GArray *rows;
    GArray *places;    /* guint: in `rows` */
    GHashTable *names; /* a hash of the id of each */
} Waiting;

static void add_waiting(Waiting *waiting)
{
    FOR_EACH (const guint, place, waiting->places)
        g_array_index(waiting->import->batch_jobs, KeyedJobId, *place).id =
            add_job(waiting->import, g_array_index(waiting->rows, JobRow, *place));
    g_array_set_size(waiting->places, 0);
    g_hash_table_remove_all(waiting->names);
}

static void put_job(Waiting *waiting, guint place, const ListedJob *job, bool is_current)
{
    Import *import = waiting->import;
    const JobRow *row = &g_array_index(waiting->rows, JobRow, place);
    gpointer by_id = GUINT_TO_POINTER(job->lacks_raw_id ? 0 : row->id);
    gpointer by_task = GUINT_TO_POINTER(row->array_id != 0 ? ~(row->array_id * 1000003 + row->array_task) : 0);
    if (g_hash_table_contains(waiting->names, by_id) || g_hash_table_contains(waiting->names, by_task))
        add_waiting(waiting);
    StoredJob known;
    if (!find_twin(import, row, job->lacks_raw_id, false, &known)) {
        g_array_append_val(waiting->places, place);
        g_hash_table_add(waiting->names, by_id != NULL ? by_id : by_task);
        g_hash_table_add(waiting->names, by_task != NULL ? by_task : by_id);
        return;
    }
    import_mark_delivered(import, known.id);
    if (known.presence != PRESENCE_LISTED && has_ended(&known.row, known.presence))
        return;
    merge_job(import, &known, row, job, is_current);
    g_array_index(import->batch_jobs, KeyedJobId, place).id = known.id;
}

/* import_steps() finds a job by its key, for which its place in the batch stands in. */
static void put_steps(Import *import, const FactBatch *batch)
{
    g_autoptr(GArray) steps = g_array_sized_new(FALSE, FALSE, sizeof(StepRow), batch->steps->len);
    for (guint place = 0, next = 0; place < batch->jobs->len; place++) {
        for (guint left = g_array_index(batch->listed_jobs, ListedJob, place).step_count; left > 0; left--) {
            StepRow step = g_array_index(batch->steps, StepRow, next++);
            step.job_key = place;
            if (g_array_index(import->batch_jobs, KeyedJobId, place).id != 0)
                g_array_append_val(steps, step);
        }
    }
    import_steps(import, steps);
}

static void put_suspensions(Import *import, const FactBatch *batch)
{
    for (guint place = 0; place < batch->jobs->len; place++) {
        int64_t id = g_array_index(import->batch_jobs, KeyedJobId, place).id;
        int64_t seconds = g_array_index(batch->listed_jobs, ListedJob, place).suspended;
        if (id != 0 && seconds > 0 && seconds < INT32_MAX)
            ledger_store_suspended_seconds(import->ledger, id, seconds);
    }
}

void import_listed_jobs(Import *import, Owners *owners, const FactBatch *batch, bool is_current)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Waiting waiting = {import, batch->jobs, places, names};
    g_array_set_size(import->batch_jobs, batch->jobs->len);
    for (guint place = 0; place < batch->jobs->len; place++) {
        const ListedJob *job = &g_array_index(batch->listed_jobs, ListedJob, place);
        g_array_index(import->batch_jobs, KeyedJobId, place) = (KeyedJobId){place, 0};
        owners_resolve(owners, job, &g_array_index(batch->jobs, JobRow, place));
        put_job(&waiting, place, job, is_current);
    }
    add_waiting(&waiting);
    put_suspensions(import, batch);
    put_steps(import, batch);
}

void import_end_unseen_jobs(Import *import, int64_t horizon, bool only_listed)
{
    g_autoptr(GArray) ids = ledger_open_job_ids(import->ledger, &import->cluster);
    FOR_EACH (const int64_t, id, ids) {
        StoredJob job;
        if (!ledger_job_by_id(import->ledger, *id, &job) || (only_listed && job.presence != PRESENCE_LISTED))
            continue;
        int64_t seen = job.presence == PRESENCE_LISTED ? job.row.modified : import->cluster.horizon;
        if (seen + LISTING_SECONDS >= horizon)
            continue;
        job.presence = PRESENCE_LISTED;
        job.row.end = job.row.modified = MAX(seen, job.began);
        import_mark(import, import->stale, (Window){MAX(job.began, job.row.end - 1), TIME_MAX});
        ledger_replace_job(import->ledger, &job);
    }
}

int64_t import_replace_listed_job(Import *import, const JobRow *row, Presence presence)
{
    StoredJob known;
    if (!find_twin(import, row, false, true, &known) || known.presence != PRESENCE_LISTED)
        return 0;
    import_mark_delivered(import, known.id);
    /* A dump can be older than sacct's output. */
    if (row->end == 0 && has_ended(&known.row, known.presence))
        return known.id;
    JobRow fuller = *row;
    job_row_fill_unknown(&fuller, &known.row);
    /* Without a database, only sacct's ids and types are sure to have names. */
    if (import->in_source->cluster.created == 0) {
        fuller.association = known.row.association;
        fuller.qos = known.row.qos;
        fuller.tres = has_ended(&known.row, known.presence) ? known.row.tres : fuller.tres;
    }
    bool has_other_times = known.row.start != row->start || known.row.end != row->end;
    if (has_other_times && has_ended(&known.row, known.presence))
        import_keep_job_silently(import, &known.row);
    import->counts.jobs_updated += has_other_times;
    import_mark_job(import, &known.row);
    import_mark_job(import, row);
    import_observe_capacity(import, row);
    /* Its steps had the wrong times too. */
    if (ABS(known.began - job_row_began(row)) >= QUARTER_HOUR && known.row.submit != row->submit)
        ledger_remove_steps(import->ledger, known.id);
    ledger_replace_job(import->ledger, &(StoredJob){known.id, presence, fuller, .cluster = known.cluster});
    return known.id;
}
