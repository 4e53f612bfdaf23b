/* Searches for the candidates that explain an hour. Almost any amount is the sum of some jobs if enough sets are tried,
 * and such a match would prove nothing. So the search tries the few sets that a backlog or a purge would leave, and
 * arbitrary combinations only where there are few candidates. */
#include "reconcile/replay/candidates.h"

#include "reconcile/replay/rollup.h"

enum { MOST_FOR_PAIRS = 24, MOST_FOR_TRIPLES = 12, LONGEST_RUN = 3 };

typedef struct {
    const Worksheet *sheet;
    const Hour *hour;
    const Candidate *all;
    size_t count;
    bool *chosen;
    Figures *raw; /* the replay with the chosen candidates, for each TRES */
} Search;

static bool row_adds_up(const HourCell *cell)
{
    if (cell->replay.capacity != 0)
        return cell->stored[COLUMN_REPORTED] == cell->replay.capacity;
    return cell->stored[COLUMN_REPORTED] == cell->row->overcommitted;
}

bool cell_matches(const HourCell *cell, Figures raw)
{
    int64_t expected[COLUMN_COUNT];
    figures_columns(rollup_clamp(raw), expected);
    int wrong = 0;
    for (UsageColumn column = 0; column < COLUMN_REPORTED; column++)
        wrong += cell->stored[column] != expected[column];
    return wrong <= (row_adds_up(cell) ? 0 : 1);
}

static bool is_solved(const Search *search)
{
    for (size_t t = 0; t < search->sheet->tres_count; t++) {
        const HourCell *cell = &search->hour->cells[t];
        if (cell->row != NULL && !cell_matches(cell, search->raw[t]))
            return false;
    }
    return true;
}

static void choose(Search *search, const Candidate *candidate, bool chosen)
{
    bool *flag = &search->chosen[candidate - search->all];
    if (*flag == chosen)
        return;
    *flag = chosen;
    const TresSet *set = candidate_tres(candidate);
    for (size_t i = 0; i < set->length; i++) {
        Figures *raw = &search->raw[worksheet_tres_index(search->sheet, set->items[i].tres)];
        *raw = figures_add(*raw, candidate->effect, chosen ? set->items[i].count : -set->items[i].count);
    }
}

static void choose_none(Search *search)
{
    for (size_t i = 0; i < search->count; i++)
        choose(search, &search->all[i], false);
}

/* A record cannot have been in two states at once. Its candidates are next to each other, and at most three. */
static const Candidate *chosen_for_same_record(const Search *search, const Candidate *candidate)
{
    size_t index = (size_t)(candidate - search->all);
    for (size_t i = index - MIN(index, 2); i < MIN(index + 3, search->count); i++) {
        if (i != index && search->chosen[i] && search->all[i].job == candidate->job &&
            search->all[i].event == candidate->event)
            return &search->all[i];
    }
    return NULL;
}

/* Adds the candidates of `list` one after the other, until the hour is solved. */
static bool try_prefixes(Search *search, const GPtrArray *list, guint from, guint length)
{
    for (guint i = from; i < list->len && i - from < length; i++) {
        const Candidate *other = chosen_for_same_record(search, list->pdata[i]);
        if (other != NULL)
            choose(search, other, false);
        choose(search, list->pdata[i], true);
        if (is_solved(search))
            return true;
    }
    return false;
}

typedef int64_t (*CandidateOrder)(const Candidate *candidate);

static int64_t latest_start(const Candidate *candidate)
{
    return -(candidate->job != NULL ? job_row_began(&candidate->job->row) : candidate->event->start);
}

static int64_t latest_arrival(const Candidate *candidate)
{
    return -(candidate->job != NULL ? candidate->job->row.modified : candidate->event->end);
}

static int64_t earliest_end(const Candidate *candidate)
{
    return candidate->job->row.end;
}

static int64_t latest_end(const Candidate *candidate)
{
    return -candidate->job->row.end;
}

static int64_t earliest_submit(const Candidate *candidate)
{
    return candidate->job->row.submit;
}

static int compare_candidates(gconstpointer a, gconstpointer b, gpointer context)
{
    CandidateOrder order = *(const CandidateOrder *)context;
    const Candidate *first = *(const Candidate *const *)a;
    const Candidate *second = *(const Candidate *const *)b;
    return order(first) != order(second) ? COMPARE(order(first), order(second)) : COMPARE(second, first);
}

/* `kinds` has a bit for each CandidateKind. */
static GPtrArray *list_candidates(const Search *search, unsigned kinds, CandidateOrder order)
{
    GPtrArray *list = g_ptr_array_new();
    for (size_t i = 0; i < search->count; i++) {
        if ((kinds & 1U << search->all[i].kind) != 0)
            g_ptr_array_add(list, (gpointer)&search->all[i]);
    }
    g_ptr_array_sort_with_data(list, compare_candidates, (gpointer)&order);
    return list;
}

static bool try_in_order(Search *search, unsigned kinds, CandidateOrder order)
{
    g_autoptr(GPtrArray) list = list_candidates(search, kinds, order);
    choose_none(search);
    return try_prefixes(search, list, 0, list->len);
}

/* Tries a backlog at slurmdbd: it lacked the job ends written from `since` on, and all starts from some moment on. */
static bool try_backlog(Search *search, unsigned start_kinds, int64_t since)
{
    g_autoptr(GPtrArray) starts = list_candidates(search, start_kinds, latest_start);
    choose_none(search);
    for (const Candidate *candidate = search->all; candidate < search->all + search->count; candidate++) {
        if (candidate->kind == END_MISSING && candidate->job->row.modified >= since)
            choose(search, candidate, true);
    }
    return is_solved(search) || try_prefixes(search, starts, 0, starts->len);
}

static bool try_backlogs(Search *search)
{
    /* A record of the very second of the rollup may have come before it or after. */
    const int64_t since[] = {TIME_MAX, search->hour->rolled_at, search->hour->rolled_at + 1};
    for (size_t i = 0; i < G_N_ELEMENTS(since); i++) {
        if (try_backlog(search, 1U << START_MISSING, since[i]) ||
            try_backlog(search, 1U << START_MISSING | 1U << EVENT_MISSING, since[i]))
            return true;
    }
    return false;
}

static bool try_short_runs(Search *search)
{
    g_autoptr(GPtrArray) starts = list_candidates(search, 1U << START_MISSING, latest_start);
    choose_none(search);
    for (guint from = 0; from < starts->len; from++) {
        if (try_prefixes(search, starts, from, LONGEST_RUN))
            return true;
        for (guint i = from; i < MIN(from + LONGEST_RUN, starts->len); i++)
            choose(search, starts->pdata[i], false);
    }
    return false;
}

/* Adds `size` more candidates, from index `from` on, in every way. */
static bool try_combinations(Search *search, size_t from, int size) // NOLINT(misc-no-recursion): three deep
{
    if (size == 0)
        return is_solved(search);
    for (size_t i = from; i < search->count; i++) {
        if (chosen_for_same_record(search, &search->all[i]) != NULL)
            continue;
        choose(search, &search->all[i], true);
        if (try_combinations(search, i + 1, size - 1))
            return true;
        choose(search, &search->all[i], false);
    }
    return false;
}

static bool try_any(Search *search, int size, size_t most_candidates)
{
    choose_none(search);
    return search->count <= most_candidates && try_combinations(search, 0, size);
}

/* After a restore, slurmdbd lacks the ends of some jobs and events, and other jobs altogether. */
static bool try_restore(Search *search)
{
    choose_none(search);
    bool is_restored = false;
    for (const Candidate *candidate = search->all; candidate < search->all + search->count; candidate++) {
        bool is_lost = candidate->job != NULL ? candidate->job->presence == PRESENCE_RESTORED_AWAY
                                              : candidate->event->open_until != 0;
        is_restored |= is_lost;
        if (is_lost && (candidate->kind == JOB_GONE || candidate->kind == END_MISSING || candidate->kind == EVENT_OPEN))
            choose(search, candidate, true);
    }
    return is_restored && is_solved(search);
}

/* Adds the purged jobs to those that a restore lost, in the order of the purge. */
static bool try_purge(Search *search, CandidateOrder order, bool after_restore)
{
    g_autoptr(GPtrArray) list = list_candidates(search, 1U << JOB_GONE, order);
    choose_none(search);
    return (after_restore && try_restore(search)) || try_prefixes(search, list, 0, list->len);
}

/* A purge that follows a restore at once can hide it. The jobs that the restore lost are then the last to end. */
static bool try_purges(Search *search)
{
    return try_purge(search, earliest_end, true) || try_purge(search, earliest_submit, true) ||
           try_purge(search, earliest_end, false) || try_purge(search, earliest_submit, false) ||
           try_purge(search, latest_end, false);
}

static bool try_late_ends(Search *search)
{
    return try_in_order(search, 1U << END_MISSING, latest_arrival);
}

static bool try_all(Search *search)
{
    return try_restore(search) || try_late_ends(search) || try_purges(search) || try_backlogs(search) ||
           try_any(search, 1, SIZE_MAX) || try_in_order(search, 1U << NOT_YET_HELD, latest_arrival) ||
           try_in_order(search, 1U << EVENT_MISSING, latest_start) ||
           try_in_order(search, 1U << EVENT_OPEN, latest_arrival) || try_short_runs(search) ||
           try_any(search, 2, MOST_FOR_PAIRS) || try_any(search, 3, MOST_FOR_TRIPLES);
}

bool hour_differs_by_one_second(const Worksheet *sheet, const Hour *hour)
{
    int64_t seconds = 0;
    for (const HourCell *cell = hour->cells; cell < hour->cells + sheet->tres_count; cell++) {
        int64_t expected[COLUMN_COUNT];
        figures_columns(rollup_clamp(cell->replay), expected);
        for (UsageColumn column = 0; cell->row != NULL && column < COLUMN_IDLE; column++)
            seconds += ABS(cell->stored[column] - expected[column]);
    }
    return seconds <= TOO_SMALL_TO_EXPLAIN;
}

/* Frees `all`. */
static GArray *search_among(const Worksheet *sheet, const Hour *hour, GArray *all, bool (*solve)(Search *search))
{
    g_autoptr(GArray) candidates = all;
    if (candidates->len == 0)
        return NULL;
    g_autofree bool *chosen = g_new0(bool, candidates->len);
    g_autofree Figures *raw = g_new(Figures, sheet->tres_count);
    for (size_t t = 0; t < sheet->tres_count; t++)
        raw[t] = hour->cells[t].replay;
    Search search = {sheet, hour, &g_array_index(candidates, Candidate, 0), candidates->len, chosen, raw};
    if (!solve(&search))
        return NULL;

    GArray *found = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0; i < search.count; i++) {
        if (chosen[i])
            g_array_append_val(found, search.all[i]);
    }
    return found;
}

GArray *candidates_search(const Worksheet *sheet, const Hour *hour)
{
    if (hour_differs_by_one_second(sheet, hour))
        return search_among(sheet, hour, candidates_collect(sheet, hour), try_late_ends);
    GArray *found = search_among(sheet, hour, candidates_collect(sheet, hour), try_all);
    return found != NULL ? found : search_among(sheet, hour, candidates_collect_reloaded(sheet, hour), try_purges);
}
