#include "engine/day_figures.h"

#include "reconcile/day.h"
#include "slurm/releases.h"
#include "usage/daily_sums.h"
#include "usage/outages.h"

DayWalk *day_figures_walk(Ledger *ledger, const Cluster *cluster)
{
    return day_walk_new(ledger, cluster, JOB_HOLDINGS | JOB_STEPS | JOB_CAPTURES, PLACEMENT_LOOKAHEAD_DAYS);
}

typedef struct {
    Holding *holdings;
    size_t count;
} StoredHoldings;

size_t day_place_jobs(const DayWalk *walk, DayJobs held, Window day, GPtrArray *findings, PlacementChange changed,
                      void *context)
{
    for (size_t i = held.first_new; i < held.count; i++)
        job_apply_release_rules(held.jobs[i]);
    size_t count = held.end_of_day - held.first_of_day;
    if (count == 0)
        return 0;
    Job *const *jobs = held.jobs + held.first_of_day;
    g_autofree StoredHoldings *stored = g_new(StoredHoldings, count);
    for (size_t i = 0; i < count; i++) {
        stored[i] = (StoredHoldings){g_steal_pointer(&jobs[i]->holdings), jobs[i]->holding_count};
        jobs[i]->holding_count = 0;
    }

    placement_solve(day_walk_inventory(walk), held.jobs, held.count, day, findings);
    for (size_t i = 0; i < count; i++) {
        if (!holdings_equal(stored[i].holdings, stored[i].count, jobs[i]->holdings, jobs[i]->holding_count) ||
            !job_holdings_add_up(jobs[i]))
            changed(jobs[i], stored[i].count > 0, context);
        g_free(stored[i].holdings);
    }
    return count;
}

static DayFigures make_figures(DayWalk *walk, bool with_account_usage, int64_t tolerance, GPtrArray *findings)
{
    DayFacts facts = day_walk_facts(walk, with_account_usage);
    facts.outages = outages_by_node(facts.events, facts.reservations);
    return (DayFigures){facts, daily_sums_of(facts.jobs, facts.job_count, facts.day, facts.cluster->horizon),
                        reconcile_day(&facts, tolerance, findings)};
}

/* The associations' usage is large, and is read only where it tells something: whether an old release dropped TRES from
 * it, and whose jobs an hour has beyond the replay. */
DayFigures day_figures_make(DayWalk *walk, const Cluster *cluster, int64_t tolerance, GPtrArray *findings)
{
    guint finding_count = findings->len;
    DayFigures figures =
        make_figures(walk, release_follows(cluster->release, RULE_FIRST_JOB_LIMITS_TRES), tolerance, findings);
    if (figures.facts.account_usage != NULL || !figures.balance->differs_from_replay)
        return figures;
    day_figures_clear(&figures);
    g_ptr_array_set_size(findings, (gint)finding_count);
    return make_figures(walk, true, tolerance, findings);
}

void day_figures_clear(DayFigures *figures)
{
    g_hash_table_unref(figures->facts.outages);
    g_hash_table_unref(figures->sums);
    g_clear_pointer(&figures->balance, day_balance_free);
}
