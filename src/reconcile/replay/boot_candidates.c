#include "reconcile/replay/boot_candidates.h"

#include "base/hostlist.h"
#include "model/node_lists.h"
#include "reconcile/replay/worksheet.h"

/* Slurm sets a job's start at its next periodic check, so another job can run first on a node that has just come up. */
enum { LONGEST_CHECK_DELAY = 2 * HOUR_SECONDS };
enum { STATE_COMPLETED = 3, STATE_FAILED = 5 };

typedef struct {
    const DayFacts *facts;
    GHashTable *jobs;        /* node to a pointer to each Job there, by start */
    GHashTable *power_downs; /* node to EventRow: its first ever, and then those of the day by start */
} NodeHistory;

static void add_power_downs(NodeHistory *history, const GArray *events)
{
    FOR_EACH (const EventRow, event, events) {
        if (event->node != NULL && event_is_power_down(event))
            g_array_append_vals(array_table_get(history->power_downs, event->node, sizeof(EventRow)), event, 1);
    }
}

static void add_jobs(NodeHistory *history)
{
    for (size_t i = 0; i < history->facts->job_count; i++) {
        const Job *job = history->facts->jobs[i];
        for (size_t h = 0; h < job->holding_count; h++)
            g_array_append_vals(array_table_get(history->jobs, job->holdings[h].node, sizeof(const Job *)), &job, 1);
    }
}

/* NULL if there is none. */
static const EventRow *last_power_down(const NodeHistory *history, const char *node, int64_t time)
{
    const GArray *events = g_hash_table_lookup(history->power_downs, node);
    const EventRow *last = NULL;
    for (guint i = 0; events != NULL && i < events->len && g_array_index(events, EventRow, i).start <= time; i++)
        last = &g_array_index(events, EventRow, i);
    return last;
}

/* Moves `candidate` on to the first moment from which `node` can have been booting for it. False if it cannot. */
static bool fit_to_node(const NodeHistory *history, const char *node, BootCandidate *candidate)
{
    const JobRow *row = &candidate->job->row;
    bool events_tell =
        (history->facts->prediction != NULL || release_follows(job_row_oldest_release(row), RULE_POWER_DOWN_EVENTS)) &&
        !window_precedes_events(history->facts, (Window){candidate->earliest, row->start});
    const EventRow *power_down = last_power_down(history, node, row->start);
    /* Where no node is known to power down, a purged job is likelier than a purged event. */
    bool is_unlikely = g_hash_table_size(history->power_downs) == 0 &&
                       release_follows(job_row_oldest_release(row), RULE_POWER_DOWN_EVENTS);
    if (is_unlikely || (events_tell && power_down == NULL))
        return false;
    bool is_recent = power_down != NULL && event_window(power_down).to > row->start - LONGEST_BOOT_SECONDS;
    const GArray *others = g_hash_table_lookup(history->jobs, node);
    for (guint i = 0; others != NULL && i < others->len; i++) {
        const Job *other = g_array_index(others, const Job *, i);
        if (other->span.from >= row->start)
            break;
        /* Jobs are also given a node that is still booting, and keep their start if they are cancelled meanwhile. */
        bool has_run = other->row.state == STATE_COMPLETED || other->row.state == STATE_FAILED;
        bool shows_node_up = has_run && other->span.to < row->start - LONGEST_CHECK_DELAY;
        bool follows_power_down = events_tell && other->span.from > MAX(power_down->start, history->facts->day.from);
        if (follows_power_down && shows_node_up)
            return false;
        if (follows_power_down && is_recent && !has_run)
            continue;
        /* A job's end can be stored a second after its successor got the node. */
        if (shows_node_up || other->span.from <= candidate->earliest)
            candidate->earliest = MAX(candidate->earliest, other->span.to - 1);
    }
    /* The event ends when Slurm begins to power the node up. */
    bool woke_up = power_down != NULL && power_down->end < row->start;
    candidate->likeliest = MAX(candidate->earliest, woke_up ? power_down->end : 0);
    candidate->follows_power_down = woke_up && is_recent;
    return true;
}

static void consider(const NodeHistory *history, const Job *job, GArray *candidates)
{
    const JobRow *row = &job->row;
    Window day = history->facts->day;
    int64_t last_hour_end = MIN(day.to, row->start - (row->start - day.from) % HOUR_SECONDS);
    int64_t earliest = MAX(MAX(row->eligible, row->submit), row->start - LONGEST_BOOT_SECONDS);
    if (last_hour_end <= day.from || earliest >= last_hour_end || !job_row_holds_gres(row))
        return;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    (void)hostlist_expand(job_row_nodelist(row), nodes, NULL);
    BootCandidate found = {job, TIME_MAX, TIME_MAX, false};
    FOR_EACH_POINTER (const char, node, nodes) {
        BootCandidate on_node = {job, earliest, earliest, false};
        if (fit_to_node(history, node, &on_node))
            found = (BootCandidate){job, MIN(found.earliest, on_node.earliest), MIN(found.likeliest, on_node.likeliest),
                                    found.follows_power_down || on_node.follows_power_down};
    }
    if (found.earliest < last_hour_end)
        g_array_append_val(candidates, found);
}

static int compare_candidates(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const BootCandidate *)a)->likeliest, ((const BootCandidate *)b)->likeliest);
}

GArray *boot_candidates(const DayFacts *facts)
{
    g_autoptr(GHashTable) jobs = array_table_new();
    g_autoptr(GHashTable) power_downs = array_table_new();
    NodeHistory history = {facts, jobs, power_downs};
    add_power_downs(&history, facts->power_downs);
    add_power_downs(&history, facts->events);
    add_jobs(&history);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(BootCandidate));
    for (size_t i = 0; i < facts->job_count + facts->later_job_count; i++)
        consider(&history, facts->jobs[i], candidates);
    g_array_sort(candidates, compare_candidates);
    return candidates;
}
