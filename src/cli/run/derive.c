#include "cli/run/derive.h"

#include "ledger/history.h"
#include "ledger/nodes.h"
#include "ledger/sightings.h"
#include "slurm/releases.h"

static gint compare_event_starts(gconstpointer a, gconstpointer b)
{
    int64_t left = ((const EventRow *)a)->start;
    int64_t right = ((const EventRow *)b)->start;
    return (left > right) - (left < right);
}

Inventory *derive_inventory(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) descriptions = ledger_node_descriptions(ledger, cluster);
    g_autoptr(GArray) sightings = ledger_sightings(ledger, cluster);
    g_autoptr(FactBatch) history = ledger_events(ledger, cluster, ALL_TIME);
    g_array_sort(history->events, compare_event_starts);
    return placement_inventory(descriptions, history->events, sightings);
}

DayWalk *derive_walk(Ledger *ledger, const Cluster *cluster)
{
    return day_walk_new(ledger, cluster, JOB_HOLDINGS | JOB_STEPS | JOB_CAPTURES, PLACEMENT_LOOKAHEAD_DAYS);
}

typedef struct {
    Holding *holdings;
    size_t count;
} StoredHoldings;

size_t derive_holdings(DayWalk *walk, Window day, GPtrArray *findings, PlacementChange changed, void *context)
{
    DayJobs held = day_walk_move(walk, day);
    size_t count = held.end_of_day - held.first_of_day;
    if (count == 0)
        return 0;
    Job *const *jobs = held.jobs + held.first_of_day;
    g_autofree StoredHoldings *stored = g_new(StoredHoldings, count);
    for (size_t i = 0; i < count; i++) {
        stored[i] = (StoredHoldings){g_steal_pointer(&jobs[i]->holdings), jobs[i]->holding_count};
        jobs[i]->holding_count = 0;
    }

    /* The walk adds jobs at the end and keeps them for a week, so only the last ones are new. */
    for (size_t i = held.count; i > 0 && !held.jobs[i - 1]->has_release_rules; i--)
        job_apply_release_rules(held.jobs[i - 1]);
    placement_solve(day_walk_inventory(walk), held.jobs, held.count, day, findings);
    for (size_t i = 0; i < count; i++) {
        if (!holdings_equal(stored[i].holdings, stored[i].count, jobs[i]->holdings, jobs[i]->holding_count) ||
            !job_holdings_add_up(jobs[i]))
            changed(jobs[i], stored[i].count > 0, context);
        g_free(stored[i].holdings);
    }
    return count;
}

const DayFacts *derive_facts(DayWalk *walk, const Cluster *cluster)
{
    /* Only releases before 20.11 can have dropped TRES from an association's usage. */
    return day_walk_facts(walk, release_follows(cluster->release, RULE_FIRST_JOB_LIMITS_TRES));
}
