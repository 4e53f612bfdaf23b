/* The length of a wait is not stored anywhere, so it has to be read off the rows that it is to explain. Two things keep
 * that from explaining just anything. The length is taken from the rows of the job's association, which leaves the
 * cluster's rows as a check. And every later hour before the job's start must have room for the whole job. */
#include "reconcile/replay/boot_waits.h"

#include "reconcile/replay/association_hour.h"
#include "reconcile/replay/boot_candidates.h"
#include "reconcile/replay/candidates.h"
#include "reconcile/replay/rollup.h"
#include "reconcile/replay/wait_search.h"

typedef struct {
    Worksheet *sheet;
    GArray *candidates;       /* BootCandidate */
    GPtrArray **associations; /* for each hour its AssociationHour elements, once needed; none if it has no such rows */
    GHashTable *waiting;      /* the jobs that were waiting at the end of the hour before */
} Finder;

static bool has_fresh_row(const Finder *finder, const Hour *hour, const GPtrArray *associations)
{
    FOR_EACH_POINTER (const AssociationHour, association, associations) {
        for (size_t t = 0; t < finder->sheet->tres_count; t++) {
            if (association->cells[t].written_at >= hour->rolled_at)
                return true;
        }
    }
    return false;
}

static const GPtrArray *associations_of(Finder *finder, const Hour *hour)
{
    GPtrArray **associations = &finder->associations[hour - finder->sheet->hours];
    if (*associations != NULL)
        return *associations;
    *associations =
        finder->sheet->facts->account_usage != NULL ? association_hour_replay(finder->sheet, hour) : g_ptr_array_new();
    if (!has_fresh_row(finder, hour, *associations))
        g_ptr_array_set_size(*associations, 0);
    return *associations;
}

/* NULL if the association has neither a job nor a row in the hour. */
static const AssociationHour *association_of(Finder *finder, const Hour *hour, const Job *job)
{
    const GPtrArray *associations = associations_of(finder, hour);
    FOR_EACH_POINTER (const AssociationHour, association, associations) {
        if (association->id == job->row.association)
            return association;
    }
    return NULL;
}

/* Whether the rows of the job's association would show its wait. */
static bool association_tells(Finder *finder, const Hour *hour, const Job *job)
{
    const AssociationHour *association = association_of(finder, hour, job);
    bool may_drop = association != NULL && release_follows(hour->release, RULE_FIRST_JOB_LIMITS_TRES);
    for (size_t t = 0; may_drop && t < finder->sheet->tres_count; t++) {
        const AssociationCell *cell = &association->cells[t];
        if (cell->first_job_lacks_it && cell->stored == 0 && tres_set_count(job->row.tres, finder->sheet->tres[t]) > 0)
            return false;
    }
    return associations_of(finder, hour)->len > 0;
}

/* What a row has beyond the replay. A row that is missing, or is left from an earlier rollup, has nothing. */
static int64_t association_surplus(const Hour *hour, const AssociationHour *association, size_t tres)
{
    const AssociationCell *cell = association != NULL ? &association->cells[tres] : NULL;
    return cell != NULL && cell->written_at >= hour->rolled_at ? cell->stored - cell->jobs - cell->idle_shares : 0;
}

static int64_t cluster_surplus(const Hour *hour, size_t tres)
{
    const HourCell *cell = &hour->cells[tres];
    return cell->row != NULL ? cell->stored[COLUMN_ALLOCATED] - rollup_clamp(cell->replay).allocated : 0;
}

/* The new start can have reached slurmdbd at any time up to the row's last change. */
static bool may_count_wait(const Hour *hour, const Job *job)
{
    return hour->has_rows && hour->window.to <= job->row.start &&
           hour->rolled_at <= MAX(job->row.start, job->row.modified);
}

/* A row that is one second short has room, so that only that second is left unexplained. */
static bool has_room_for_whole_hour(Finder *finder, const Hour *hour, const Job *job)
{
    bool by_association = association_tells(finder, hour, job);
    const AssociationHour *association = association_of(finder, hour, job);
    for (size_t t = 0; t < finder->sheet->tres_count; t++) {
        int64_t needed = tres_set_count(job->row.tres, finder->sheet->tres[t]) * window_seconds(hour->window);
        int64_t surplus = by_association ? association_surplus(hour, association, t) : cluster_surplus(hour, t);
        if (needed > 0 && surplus + TOO_SMALL_TO_EXPLAIN < needed)
            return false;
    }
    return true;
}

/* Every later hour that was rolled up before the job's start has to count the job too. */
static bool may_be_waiting(Finder *finder, const Hour *hour, const BootCandidate *candidate)
{
    const Job *job = candidate->job;
    if (candidate->earliest >= hour->window.to || !may_count_wait(hour, job) ||
        (hour->agrees && job->row.reservation == 0))
        return false;
    for (const Hour *later = hour + 1; later < finder->sheet->hours + finder->sheet->hour_count; later++) {
        if (may_count_wait(later, job) && later->rolled_at < job->row.start &&
            !has_room_for_whole_hour(finder, later, job))
            return false;
    }
    return true;
}

void boot_wait_enter(const Worksheet *sheet, Hour *hour, BootWait wait)
{
    JobRow then = boot_wait_job_row(&wait);
    for (size_t t = 0; t < sheet->tres_count; t++)
        hour_adjust(hour, t, CAUSE_WAITED_FOR_BOOT, job_subject(&then),
                    figures_scale(rollup_job_effect(hour, &then), tres_set_count(then.tres, sheet->tres[t])));
    g_array_append_val(hour->waits, wait);
}

static void enter_wait(Finder *finder, Hour *hour, const Job *job, int64_t seconds)
{
    boot_wait_enter(finder->sheet, hour, (BootWait){job, hour->window.to - seconds});
    g_hash_table_add(finder->waiting, (gpointer)job);
}

/* `lengths` are of one association's jobs, unless `by_association` is false. */
static bool try_waits(Finder *finder, Hour *hour, GArray *lengths, bool by_association)
{
    const Worksheet *sheet = finder->sheet;
    const AssociationHour *association = association_of(finder, hour, g_array_index(lengths, WaitLength, 0).job);
    g_autofree int64_t *amounts = g_new(int64_t, sheet->tres_count);
    for (size_t t = 0; t < sheet->tres_count; t++)
        amounts[t] = by_association ? association_surplus(hour, association, t) : cluster_surplus(hour, t);
    if (!wait_search(lengths, sheet->tres, amounts, sheet->tres_count))
        return false;
    FOR_EACH (const WaitLength, length, lengths) {
        if (length->seconds > 0)
            enter_wait(finder, hour, length->job, length->seconds);
    }
    return true;
}

/* For the jobs whose associations' rows are missing or fit no waits. With nothing left to check the result, a job that
 * was waiting in the hour before gets the whole hour, and a lone second is not taken for a wait. */
static void explain_by_cluster(Finder *finder, Hour *hour, const GArray *lengths)
{
    g_autoptr(GArray) new_waits = g_array_new(FALSE, FALSE, sizeof(WaitLength));
    FOR_EACH (const WaitLength, length, lengths) {
        if (length->was_waiting && has_room_for_whole_hour(finder, hour, length->job))
            enter_wait(finder, hour, length->job, length->most);
        else if (!length->was_waiting && length->job->row.reservation == 0)
            g_array_append_vals(new_waits, length, 1);
    }
    if (new_waits->len > 0 && !hour_differs_by_one_second(finder->sheet, hour))
        try_waits(finder, hour, new_waits, false);
}

static WaitLength length_in(const Hour *hour, const BootCandidate *candidate, bool was_waiting)
{
    Window possible = {candidate->earliest, TIME_MAX};
    Window likely = {was_waiting ? candidate->earliest : candidate->likeliest, TIME_MAX};
    return (WaitLength){candidate->job, window_overlap(hour->window, possible), window_overlap(hour->window, likely),
                        was_waiting, 0};
}

static void explain_hour(Finder *finder, Hour *hour)
{
    g_autoptr(GHashTable) by_association = array_table_new();
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    g_autoptr(GArray) undecided = g_array_new(FALSE, FALSE, sizeof(WaitLength));
    FOR_EACH (const BootCandidate, candidate, finder->candidates) {
        const Job *job = candidate->job;
        bool was_waiting = g_hash_table_remove(finder->waiting, job);
        if (!may_be_waiting(finder, hour, candidate))
            continue;
        GArray *group = undecided;
        if (association_tells(finder, hour, job))
            group = array_table_get(by_association, GUINT_TO_POINTER(job->row.association), sizeof(WaitLength));
        if (group != undecided && group->len == 0)
            g_ptr_array_add(groups, group);
        WaitLength length = length_in(hour, candidate, was_waiting);
        g_array_append_val(group, length);
    }
    FOR_EACH_POINTER (GArray, group, groups) {
        if (!try_waits(finder, hour, group, true))
            g_array_append_vals(undecided, group->data, group->len);
    }
    explain_by_cluster(finder, hour, undecided);
}

void boot_waits_explain(Worksheet *sheet)
{
    /* The cluster's rows leave out most jobs in reservations, so they can agree although such a job waited. */
    bool may_have_waits = false;
    for (const Hour *hour = sheet->hours; hour < sheet->hours + sheet->hour_count; hour++)
        may_have_waits |= hour->has_rows && (!hour->agrees || hour->reservations->len > 0);
    if (!may_have_waits)
        return;
    g_autoptr(GArray) candidates = boot_candidates(sheet->facts);
    g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
    g_autofree GPtrArray **associations = g_new0(GPtrArray *, sheet->hour_count);
    Finder finder = {sheet, candidates, associations, waiting};
    for (size_t i = 0; i < sheet->hour_count; i++) {
        explain_hour(&finder, &sheet->hours[i]);
        g_clear_pointer(&associations[i], g_ptr_array_unref);
    }
}
