#include "report/occupancy/moments.h"

#include "base/hostlist.h"
#include "base/windows.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/nodes.h"
#include "ledger/job_search.h"
#include "usage/filter.h"
#include "usage/outages.h"

/* Nodes that power down when they are idle have too many events to hold those of years at once. */
enum { OUTAGE_SECONDS = 30 * DAY_SECONDS };

typedef struct {
    Window window;
    GArray *events, *reservations;
    GHashTable *by_node;
} Outages;

static void outages_clear(Outages *outages)
{
    g_clear_pointer(&outages->by_node, g_hash_table_unref);
    g_clear_pointer(&outages->events, g_array_unref);
    g_clear_pointer(&outages->reservations, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outages, outages_clear)

/* `last` is the last moment that will be asked for. */
static GHashTable *outages_at(Outages *outages, Ledger *ledger, const Cluster *cluster, int64_t time, int64_t last)
{
    if (!window_contains(outages->window, time)) {
        outages_clear(outages);
        outages->window = (Window){time, MIN(time + OUTAGE_SECONDS, last + 1)};
        outages->events = ledger_events(ledger, cluster, outages->window);
        outages->reservations = ledger_reservations(ledger, cluster, outages->window);
        outages->by_node = outages_by_node(outages->events, outages->reservations);
    }
    return outages->by_node;
}

/* How many of the moments come before `time`. */
static int64_t count_before(Moments moments, int64_t time)
{
    return CLAMP((time - moments.first + moments.every - 1) / moments.every, 0, moments.count);
}

Moments moments_of_series(const Selection *selection, const OccupancyRequest *request)
{
    Moments moments = {selection->window.from, request->every, TIME_MAX};
    /* Coverage can begin at any second, but people expect round times. */
    if (selection->settings->window.from == 0) {
        Moments round = moments;
        round.first = calendar_period(selection->settings->calendar, GRAIN_DAY, moments.first).from;
        round.every = MIN(round.every, DAY_SECONDS);
        moments.first = round.first + count_before(round, moments.first) * round.every;
    }
    moments.count = count_before(moments, selection->window.to);
    return moments;
}

static void note_moment_not_covered(const ReportSettings *settings, const char *cluster, int64_t time, Window extent)
{
    if (window_seconds(extent) == 0)
        settings->note("not covered: the ledger has no figures for %s", cluster);
    else
        settings->note("not covered: the ledger has no figures for %s at %s; its figures run from %s to %s", cluster,
                       calendar_format(settings->calendar, time).text,
                       calendar_format(settings->calendar, extent.from).text,
                       calendar_format(settings->calendar, extent.to).text);
}

static void list_gaps(const Selection *selection, json_t *not_covered)
{
    const Calendar *calendar = selection->settings->calendar;
    selection_note_gaps(selection);
    FOR_EACH (const CoverageGap, gap, selection->gaps)
        json_array_append_new(not_covered, json_pack("{s:s, s:s, s:s}", "cluster", gap->cluster, "from",
                                                     calendar_format(calendar, gap->window.from).text, "to",
                                                     calendar_format(calendar, gap->window.to).text));
}

/* NULL for NULL. The caller owns the result. */
static GHashTable *name_set_copy(GHashTable *set)
{
    GHashTable *copy = NULL;
    g_autoptr(GList) names = set != NULL ? g_hash_table_get_keys(set) : NULL;
    for (const GList *name = names; name != NULL; name = name->next)
        name_set_add(&copy, name->data);
    return copy;
}

static void remove_known_nodes(GHashTable *nodes, const Inventory *inventory)
{
    const GArray *periods = inventory_periods(inventory);
    FOR_EACH (const NodePeriod, period, periods)
        g_hash_table_remove(nodes, period->node);
}

typedef struct {
    const Selection *selection;
    const OccupancyRequest *request;
    MomentVisitor visit;
    void *context;
} Walk;

static void visit_covered(const Walk *walk, const Cluster *cluster, const Inventory *inventory, Moments moments,
                          const GArray *covered)
{
    const OccupancyRequest *request = walk->request;
    Ledger *ledger = walk->selection->ledger;
    g_autoptr(Occupancy) occupancy =
        occupancy_new(inventory, request->key, request->nodes, walk->selection->settings->mig_shares);
    g_autoptr(JobSweep) sweep =
        job_sweep_new(ledger, cluster, JOB_HOLDINGS | (request->by_job ? JOB_CAPTURES | JOB_DETAILS : 0));
    g_auto(Outages) outages = {0};
    int64_t last = moments.first + (moments.count - 1) * moments.every;
    FOR_EACH (const Window, piece, covered) {
        for (int64_t i = count_before(moments, piece->from); i < count_before(moments, piece->to); i++) {
            int64_t time = moments.first + i * moments.every;
            Moment moment = {cluster->name, time, job_sweep_move(sweep, time), NULL};
            if (!request->by_job)
                moment.rows =
                    occupancy_at(occupancy, time, moment.jobs, outages_at(&outages, ledger, cluster, time, last));
            if (!ledger_check(ledger, NULL))
                return;
            walk->visit(&moment, walk->context);
        }
    }
}

bool moments_visit(const Selection *selection, const OccupancyRequest *request, MomentVisitor visit, void *context,
                   json_t *not_covered, GError **error)
{
    const ReportSettings *settings = selection->settings;
    g_autoptr(GHashTable) unknown_nodes = name_set_copy(request->nodes);
    if (request->every != 0)
        list_gaps(selection, not_covered);
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        g_autoptr(Inventory) inventory = ledger_inventory(selection->ledger, cluster);
        if (unknown_nodes != NULL)
            remove_known_nodes(unknown_nodes, inventory);
        g_autoptr(GArray) covered = ledger_coverage(selection->ledger, cluster, ALL_TIME);
        Window extent = windows_extent(covered);
        /* The very end of coverage counts as covered, so that the horizon can be shown. */
        if (covered->len > 0)
            windows_add(covered, (Window){extent.to, extent.to + 1});
        Moments moments = {request->at != NULL ? *request->at : extent.to, 1, 1};
        if (request->every != 0) {
            moments = moments_of_series(selection, request);
        } else if (!windows_overlap(covered, (Window){moments.first, moments.first + 1})) {
            note_moment_not_covered(settings, cluster->name, moments.first, extent);
            json_array_append_new(not_covered, json_pack("{s:s}", "cluster", cluster->name));
        } else if (request->at == NULL && selection_has_format(selection, "table")) {
            settings->note("%s at %s", cluster->name, calendar_format(settings->calendar, moments.first).text);
        }
        visit_covered(&(Walk){selection, request, visit, context}, cluster, inventory, moments, covered);
    }
    if (unknown_nodes != NULL && g_hash_table_size(unknown_nodes) > 0) {
        g_autofree char *list = hostlist_of_set(unknown_nodes);
        settings->note("the ledger knows no GPUs on %s, which --nodes names", list);
    }
    return ledger_check(selection->ledger, error);
}
