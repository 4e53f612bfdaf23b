#include "reconcile/replay/association_hour.h"

#include "model/cpus.h"
#include "reconcile/replay/boot_waits.h"
#include "reconcile/replay/candidates.h"
#include "reconcile/replay/replay.h"
#include "reconcile/replay/rollup.h"

typedef struct {
    const Worksheet *sheet;
    const Hour *hour;
    GPtrArray *associations;
    GHashTable *by_id;
    GHashTable *late_jobs; /* from Job to Candidate */
    GHashTable *waits;     /* from Job to BootWait */
    GPtrArray *jobs;       /* those that ran in the hour as the rollup saw it */
    bool has_rows;
} Replay;

static void association_free(gpointer data)
{
    g_array_unref(((AssociationHour *)data)->entries);
    g_free(data);
}

static AssociationHour *association_of(Replay *replay, uint32_t id)
{
    AssociationHour *association = g_hash_table_lookup(replay->by_id, GUINT_TO_POINTER(id));
    if (association == NULL) {
        association = g_malloc0(sizeof(AssociationHour) + replay->sheet->tres_count * sizeof(AssociationCell));
        association->id = id;
        association->first_eligible = INT64_MAX;
        association->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
        g_hash_table_insert(replay->by_id, GUINT_TO_POINTER(id), association);
        g_ptr_array_add(replay->associations, association);
    }
    return association;
}

static JobRow row_as_rolled(const Replay *replay, const Job *job)
{
    const BootWait *wait = g_hash_table_lookup(replay->waits, job);
    if (wait != NULL)
        return boot_wait_job_row(wait);
    const Candidate *candidate = g_hash_table_lookup(replay->late_jobs, job);
    return candidate != NULL ? candidate_job_row(candidate) : job->row;
}

static void note_first_job(const Worksheet *sheet, AssociationHour *association, const JobRow *row)
{
    if (row->eligible > association->first_eligible)
        return;
    for (size_t t = 0; t < sheet->tres_count; t++) {
        bool *lacks = &association->cells[t].first_job_lacks_it;
        *lacks = (*lacks && row->eligible == association->first_eligible) ||
                 tres_set_find(row->tres, sheet->tres[t]) == NULL;
    }
    association->first_eligible = row->eligible;
}

static void add_job(Replay *replay, const Job *job)
{
    const Worksheet *sheet = replay->sheet;
    const Candidate *candidate = g_hash_table_lookup(replay->late_jobs, job);
    if (candidate == NULL && job->row.end != 0 && job->row.end <= replay->hour->window.from)
        return;
    JobRow then = row_as_rolled(replay, job);
    Window rolled_then = rollup_job_window(replay->hour, &then);
    Window rolled_today = rollup_job_window(replay->hour, &job->row);
    Window counted = window_intersect(job_counted_span(sheet, job), replay->hour->window);
    AssociationHour *association = association_of(replay, job->row.association);
    if (window_seconds(rolled_then) > 0) {
        note_first_job(sheet, association, &then);
        g_ptr_array_add(replay->jobs, (gpointer)job);
    }
    for (size_t t = 0; job->row.tres->length > 0 && t < sheet->tres_count; t++) {
        int64_t recorded = tres_set_count(job->row.tres, sheet->tres[t]);
        GresKind kind = sheet->tres[t]->kind;
        int64_t rolled = job_held_seconds(job, kind, rolled_then);
        int64_t late = rolled - job_held_seconds(job, kind, rolled_today);
        association->cells[t].ledger += job_held(job, sheet->tres[t]).best * job_held_seconds(job, kind, counted);
        association->cells[t].jobs += recorded * rolled;
        job_enter_causes(sheet, replay->hour, job, t, false, association->entries);
        entries_add(association->entries, t, candidate != NULL ? candidate_cause(candidate) : CAUSE_WAITED_FOR_BOOT,
                    job_subject(&job->row), recorded * late);
    }
}

/* A quicker add_job(), for a plain job that the rollup saw as it is today. */
static void add_plain_job(Replay *replay, size_t index)
{
    const Worksheet *sheet = replay->sheet;
    const Job *job = sheet->facts->jobs[index];
    const JobOutline *outline = &sheet->job_outlines[index];
    const JobCell *counts = &sheet->job_cells[index * sheet->tres_count];
    AssociationHour *association = association_of(replay, outline->association);
    int64_t seconds = window_overlap(replay->hour->window, (Window){outline->start, outline->end});
    if (seconds == 0)
        return;
    if (outline->eligible <= association->first_eligible)
        note_first_job(sheet, association, &job->row);
    g_ptr_array_add(replay->jobs, (gpointer)job);
    for (size_t t = 0; t < sheet->tres_count; t++) {
        association->cells[t].ledger += counts[t].held * seconds;
        association->cells[t].jobs += counts[t].recorded * seconds;
        if (counts[t].held != counts[t].recorded)
            job_enter_causes(sheet, replay->hour, job, t, false, association->entries);
    }
}

static void add_jobs(Replay *replay)
{
    const Worksheet *sheet = replay->sheet;
    Window hour = replay->hour->window;
    bool has_late_jobs = g_hash_table_size(replay->late_jobs) > 0;
    for (size_t i = 0; sheet->tres_count > 0 && i < sheet->facts->job_count; i++) {
        const Job *job = sheet->facts->jobs[i];
        bool is_late = has_late_jobs && g_hash_table_contains(replay->late_jobs, job);
        const JobOutline *outline = &sheet->job_outlines[i];
        if (outline->start >= hour.to || (outline->end <= hour.from && !is_late))
            continue;
        if (outline->is_plain && !is_late)
            add_plain_job(replay, i);
        else
            add_job(replay, job);
    }
}

/* For each job in a reservation, slurmdbd takes off the reservation's whole count rather than the job's own. */
static int64_t reservation_idle_seconds(const Replay *replay, const Reservation *reservation, TresCount reserved)
{
    int64_t idle = rollup_reservation_total(replay->hour, reservation, reserved.tres);
    for (guint i = 0; idle > 0 && i < replay->jobs->len; i++) {
        const Job *job = replay->jobs->pdata[i];
        if (job->row.reservation != reservation->row->id || tres_set_find(job->row.tres, reserved.tres) == NULL)
            continue;
        JobRow then = row_as_rolled(replay, job);
        idle -= reserved.count * window_overlap(rollup_job_window(replay->hour, &then), reservation->window);
    }
    return idle;
}

/* The set of the ids in assoclist. An empty list acts as the id 0. */
static GHashTable *reservation_members(const ReservationRow *row)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) items = g_strsplit(row->associations, ",", -1);
    for (char **item = items; *item != NULL; item++) {
        guint64 id = 0;
        if (g_ascii_string_to_unsigned(*item, 10, 0, G_MAXUINT32, &id, NULL))
            g_hash_table_add(ids, GUINT_TO_POINTER((guint)id));
    }
    if (g_hash_table_size(ids) == 0)
        g_hash_table_add(ids, GUINT_TO_POINTER(0));
    return ids;
}

static void share_idle_time(Replay *replay, const Reservation *reservation)
{
    const TresSet *set = reservation->row->tres;
    for (size_t i = 0; i < set->length; i++) {
        int64_t idle = reservation_idle_seconds(replay, reservation, set->items[i]);
        if (idle <= 0)
            return; /* slurmdbd skips the later TRES too */
        g_autoptr(GHashTable) members = reservation_members(reservation->row);
        int64_t share = (int32_t)idle / (int64_t)g_hash_table_size(members);
        GHashTableIter iterator;
        gpointer id = NULL;
        g_hash_table_iter_init(&iterator, members);
        while (g_hash_table_iter_next(&iterator, &id, NULL)) {
            AssociationHour *association = association_of(replay, GPOINTER_TO_UINT(id));
            size_t t = worksheet_tres_index(replay->sheet, set->items[i].tres);
            association->cells[t].idle_shares += share;
            entries_add(association->entries, t, CAUSE_RESERVATION_IDLE_SHARE, reservation_subject(reservation->row),
                        share);
        }
    }
}

static void add_stored_rows(Replay *replay)
{
    const GArray *rows = replay->sheet->facts->account_usage;
    FOR_EACH (const AccountUsageRow, row, rows) {
        if (!window_contains(replay->hour->window, row->start))
            continue;
        AssociationCell *cell =
            &association_of(replay, row->association)->cells[worksheet_tres_index(replay->sheet, row->tres)];
        cell->stored += stored_amount(row->tres, row->allocated);
        cell->written_at = MAX(cell->written_at, row->modified);
        replay->has_rows = true;
    }
}

static void predict_rows(Replay *replay)
{
    FOR_EACH_POINTER (AssociationHour, association, replay->associations) {
        for (AssociationCell *cell = association->cells; cell < association->cells + replay->sheet->tres_count; cell++)
            cell->stored =
                replay->hour->cells[cell - association->cells].row != NULL ? cell->jobs + cell->idle_shares : 0;
    }
    replay->has_rows = true;
}

static void enter_dropped_jobs(const Replay *replay, AssociationHour *association, size_t t)
{
    FOR_EACH_POINTER (const Job, job, replay->jobs) {
        if (job->row.association != association->id)
            continue;
        JobRow then = row_as_rolled(replay, job);
        entries_add(association->entries, t, CAUSE_ASSOCIATION_TRES_DROPPED, job_subject(&then),
                    -tres_set_count(then.tres, replay->sheet->tres[t]) *
                        window_seconds(rollup_job_window(replay->hour, &then)));
    }
}

static void explain_stored(const Replay *replay, AssociationHour *association, size_t t)
{
    const Hour *hour = replay->hour;
    const AssociationCell *cell = &association->cells[t];
    int64_t expected = cell->jobs + cell->idle_shares;
    if (cell->stored == expected)
        return;
    /* A rollup writes no row for an association without time, so an earlier rollup's row stays. */
    bool is_left_behind = cell->stored != 0 && cell->written_at < hour->rolled_at;
    if (release_follows(hour->release, RULE_FIRST_JOB_LIMITS_TRES) && cell->first_job_lacks_it &&
        (is_left_behind ? 0 : cell->stored) == cell->idle_shares) {
        enter_dropped_jobs(replay, association, t);
        expected = cell->idle_shares;
    }
    if (is_left_behind && expected == 0)
        entries_add(association->entries, t, CAUSE_ROW_LEFT_BEHIND, NO_SUBJECT, cell->stored);
    else if (hour->jobs_purged && cell->stored > expected)
        entries_add(association->entries, t, CAUSE_JOBS_PURGED, NO_SUBJECT, cell->stored - expected);
}

/* Why the hour has no association rows at all. CAUSE_COUNT if it has some, or if only the replay can tell why. */
static FindingCode absence_cause(const Replay *replay, size_t tres)
{
    const Hour *hour = replay->hour;
    if (replay->has_rows)
        return cpu_sums_were_purged(replay->sheet, hour, tres) ? CAUSE_USAGE_PURGED : CAUSE_COUNT;
    if (!hour->has_rows && stored_absence_cause(replay->sheet, hour, tres) == CAUSE_SUMS_NOT_READ)
        return CAUSE_SUMS_NOT_READ;
    /* The fix for runaway jobs deletes these rows and leaves the cluster's. */
    if (hour->window.from + HOUR_SECONDS > replay->sheet->facts->cluster->rolled_to[GRAIN_HOUR])
        return CAUSE_NOT_ROLLED_UP;
    FindingCode cause = hour->has_rows ? CAUSE_COUNT : stored_absence_cause(replay->sheet, hour, tres);
    return cause == CAUSE_USAGE_PURGED || cause == CAUSE_USAGE_MISSING ? cause : CAUSE_COUNT;
}

static void close_association(const Replay *replay, AssociationHour *association)
{
    for (size_t t = 0; t < replay->sheet->tres_count; t++) {
        FindingCode absence = absence_cause(replay, t);
        bool is_reconciled = cell_is_tracked(&replay->hour->cells[t]) || association->cells[t].stored != 0;
        if (is_reconciled && absence == CAUSE_COUNT) {
            explain_stored(replay, association, t);
            continue;
        }
        entries_drop_tres(association->entries, t);
        if (is_reconciled)
            entries_add(association->entries, t, absence, NO_SUBJECT, -association->cells[t].ledger);
        else
            association->cells[t].ledger = 0;
    }
    entries_merge(association->entries);
}

static bool gives_stored_rows(const Replay *replay, const AssociationHour *association, const JobRow *row,
                              int64_t seconds)
{
    for (size_t t = 0; t < replay->sheet->tres_count; t++) {
        const AssociationCell *cell = &association->cells[t];
        int64_t change = tres_set_count(row->tres, replay->sheet->tres[t]) * seconds;
        if (cell->stored != cell->jobs + cell->idle_shares + change)
            return false;
    }
    return true;
}

/* The cluster's row does not show the jobs of most reservations, so their late records are looked for here. */
static void find_late_reserved_jobs(Replay *replay)
{
    const Hour *hour = replay->hour;
    g_autoptr(GArray) candidates = candidates_collect_reserved(replay->sheet, hour);
    FOR_EACH (const Candidate, candidate, candidates) {
        const JobRow *row = &candidate->job->row;
        JobRow then = candidate_job_row(candidate);
        AssociationHour *association = association_of(replay, row->association);
        int64_t seconds = window_seconds(rollup_job_window(hour, &then)) - window_seconds(rollup_job_window(hour, row));
        if (ABS(seconds) <= TOO_SMALL_TO_EXPLAIN || !gives_stored_rows(replay, association, row, seconds))
            continue;
        for (size_t t = 0; t < replay->sheet->tres_count; t++) {
            int64_t change = tres_set_count(row->tres, replay->sheet->tres[t]) * seconds;
            association->cells[t].jobs += change;
            entries_add(association->entries, t, candidate_cause(candidate), job_subject(row), change);
        }
    }
}

static int compare_associations(gconstpointer a, gconstpointer b)
{
    return COMPARE((*(const AssociationHour *const *)a)->id, (*(const AssociationHour *const *)b)->id);
}

GPtrArray *association_hour_replay(const Worksheet *sheet, const Hour *hour)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) late_jobs = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) waits = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    Replay replay = {sheet, hour, g_ptr_array_new_with_free_func(association_free), by_id, late_jobs, waits,
                     jobs,  false};
    for (guint i = 0; hour->late != NULL && i < hour->late->len; i++) {
        Candidate *candidate = &g_array_index(hour->late, Candidate, i);
        g_hash_table_insert(late_jobs, (gpointer)candidate->job, candidate);
    }
    add_jobs(&replay);
    FOR_EACH (BootWait, wait, hour->waits) {
        g_hash_table_insert(waits, (gpointer)wait->job, wait);
        add_job(&replay, wait->job);
    }
    for (guint i = 0; i < hour->reservations->len; i++)
        share_idle_time(&replay, hour->reservations->pdata[i]);
    add_stored_rows(&replay);
    if (hour->is_predicted)
        predict_rows(&replay);
    if (hour->has_rows)
        find_late_reserved_jobs(&replay);
    g_ptr_array_sort(replay.associations, compare_associations);
    for (guint i = 0; i < replay.associations->len; i++)
        close_association(&replay, replay.associations->pdata[i]);
    return replay.associations;
}
