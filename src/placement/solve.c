/* One day's placement: collect the jobs that affect each other, prove bounds, estimate, and write the holdings. */
#include "placement/capacity.h"
#include "placement/holdings.h"
#include "placement/measured.h"
#include "placement/placement.h"
#include "placement/shrink.h"

/* A change of the clocks can shorten one of the lookahead's days, so the limit stays three hours inside them. */
enum { LOOKAHEAD_SECONDS = PLACEMENT_LOOKAHEAD_DAYS * DAY_SECONDS - 3 * HOUR_SECONDS };

/* An estimate that reaches into the next day must leave room for the jobs there, and those depend on further jobs. So
 * this many later jobs are added even if they share no node with one of the day's. */
enum { NEAREST_JOBS = 400 };

/* The cost of network_probe() grows with the job's nodes, so only this many nodes of a job are probed. */
enum { PROBED_NODE_LIMIT = 16 };

/* A row that ended in a resize, which the job's next row may continue. */
typedef struct {
    Job *job;
    Allocation *allocations[GRES_KIND_COUNT]; /* all NULL if the row's holdings are final */
} ResizedRow;

typedef struct {
    Solver solver;
    Window day;
    Capacity *capacity;
    GPtrArray *allocations; /* by start, the day's own first */
    GHashTable *resized;    /* job id to its latest ResizedRow */
    int64_t watched_until;
} DaySolution;

static const NodePeriod *period_of(const DaySolution *solution, const Job *job, const char *node)
{
    return inventory_node_at(solution->solver.inventory, node, job->span.from);
}

static void add_final_loads(DaySolution *solution, const Job *job)
{
    const Holding *holdings = job->holdings;
    size_t count = job->holding_count;
    for (size_t first = 0, next = 0; first < count; first = next) {
        const NodePeriod *period = period_of(solution, job, holdings[first].node);
        Load whole = {job, NO_VARIABLE, holdings[first].on_node.min, 0};
        for (;
             next < count && holdings[next].node == holdings[first].node && holdings[next].kind == holdings[first].kind;
             next++) {
            const Holding *holding = &holdings[next];
            whole.count += holding->count;
            if (holding->kind == GRES_GPU)
                capacity_add_type_load(solution->capacity, period, holding->type,
                                       (Load){job, NO_VARIABLE, holding->bounds.min, holding->count});
        }
        capacity_add_node_load(solution->capacity, period, holdings[first].kind, whole);
    }
}

static void watch_node(DaySolution *solution, const char *node, int64_t until)
{
    capacity_watch(solution->capacity, node, until);
    solution->watched_until = MAX(solution->watched_until, until);
}

static void add_loads(DaySolution *solution, const Allocation *allocation)
{
    const Job *job = allocation->job;
    bool watch = job->span.from < solution->day.to && !allocation_is_exact(&solution->solver, allocation);
    for (uint32_t node = 0; node < allocation->nodes->count; node++) {
        const NodeTotal *on_node = &allocation->on_nodes[node];
        capacity_add_node_load(solution->capacity, on_node->period, allocation->kind,
                               (Load){job, on_node->count, 0, 0});
        for (uint32_t i = 0; allocation->kind == GRES_GPU && i < on_node->part_count; i++) {
            const TypeOnNode *part = &node_parts(allocation, on_node)[i];
            capacity_add_type_load(solution->capacity, on_node->period, part->type, (Load){job, part->count, 0, 0});
        }
        if (watch && on_node->period != NULL &&
            (on_node->part_count > 1 || !bounds_are_exact(network_bounds(solution->solver.network, on_node->count)))) {
            /* One second more takes in the row that follows a resize. */
            watch_node(solution, on_node->node, job->span.to + (job->row.state == JOB_STATE_RESIZING));
        }
    }
}

static ResizedRow *remember_resize(DaySolution *solution, Job *job)
{
    if (job->row.state != JOB_STATE_RESIZING)
        return NULL;
    ResizedRow *row = g_new0(ResizedRow, 1);
    row->job = job;
    g_hash_table_insert(solution->resized, GUINT_TO_POINTER(job->row.id), row);
    return row;
}

static void link_to_earlier_row(DaySolution *solution, Allocation *allocation)
{
    const Job *job = allocation->job;
    const ResizedRow *earlier = g_hash_table_lookup(solution->resized, GUINT_TO_POINTER(job->row.id));
    if (earlier == NULL || earlier->job->span.to != job->span.from)
        return;
    if (earlier->allocations[allocation->kind] != NULL)
        shrink_link(&solution->solver, allocation, earlier->allocations[allocation->kind]);
    else if (earlier->job->span.from < solution->day.from)
        shrink_link_to_final(&solution->solver, allocation, earlier->job);
}

static void add_allocations(DaySolution *solution, Job *job)
{
    Allocation *added[GRES_KIND_COUNT] = {0};
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        if (tres_set_total(job->row.tres, kind) == 0)
            continue;
        added[kind] = allocation_new(&solution->solver, job, kind);
        g_ptr_array_add(solution->allocations, added[kind]);
        if (job->follows_resize)
            link_to_earlier_row(solution, added[kind]);
        add_loads(solution, added[kind]);
    }
    ResizedRow *resized = remember_resize(solution, job);
    for (GresKind kind = 0; resized != NULL && kind < GRES_KIND_COUNT; kind++)
        resized->allocations[kind] = added[kind];
}

/* Nine jobs in ten are plain, and never enter the network. */
static bool add_plain_job(DaySolution *solution, Job *job)
{
    const char *node = job_only_node(job);
    if (node == NULL || job->follows_resize || job->total_is_limit)
        return false;
    const NodePeriod *period = period_of(solution, job, node);
    Holding holding;
    if (!holding_of_plain_job(job, node, period, &holding))
        return false;
    Load load = {job, NO_VARIABLE, holding.count, holding.count};
    capacity_add_node_load(solution->capacity, period, holding.kind, load);
    if (holding.kind == GRES_GPU)
        capacity_add_type_load(solution->capacity, period, holding.type, load);
    if (job->span.from < solution->day.to) {
        job->holdings = g_new(Holding, 1);
        job->holdings[job->holding_count++] = holding;
        holdings_measure(job);
        if (period == NULL || period->origin != ORIGIN_INVENTORY)
            holdings_check_nodes(&solution->solver, job);
    }
    return true;
}

static bool shares_a_watched_node(const DaySolution *solution, Job *job)
{
    const char *node = job_only_node(job);
    if (node != NULL)
        return capacity_is_watched(solution->capacity, node, job->span.from);
    const NodeList *nodes = job_nodes(job);
    for (uint32_t i = 0; i < nodes->count; i++) {
        if (capacity_is_watched(solution->capacity, nodes->names[i], job->span.from))
            return true;
    }
    return false;
}

static bool is_past_lookahead(const DaySolution *solution, const Job *job, bool among_nearest)
{
    if (job->span.from >= solution->day.to + LOOKAHEAD_SECONDS)
        return true;
    return solution->watched_until <= (among_nearest ? solution->day.to : job->span.from);
}

/* The day's estimates are final, and must leave room for later jobs on their nodes. How much room such a job needs
 * there depends on its other nodes, so those are watched too. `later` begins with the first job after the day. */
static void watch_nodes_of_neighbours(DaySolution *solution, Job *const *later, size_t count)
{
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    for (size_t i = 0; i < count && !is_past_lookahead(solution, later[i], false); i++) {
        if (later[i]->row.node_count > 1 && job_row_holds_gres(&later[i]->row) &&
            shares_a_watched_node(solution, later[i]))
            g_ptr_array_add(neighbours, later[i]);
    }
    FOR_EACH_POINTER (Job, job, neighbours) {
        const NodeList *nodes = job_nodes(job);
        for (uint32_t i = 0; i < nodes->count; i++)
            watch_node(solution, nodes->names[i], job->span.to);
    }
}

/* A week of jobs does not fit in the processor's cache, and without this most of the time goes on waiting for
 * memory. */
static void prefetch(Job *const *jobs, size_t index, size_t job_count)
{
    enum { JOBS_AHEAD = 16, CACHE_LINE = 64 };
    if (index + JOBS_AHEAD >= job_count)
        return;
    for (size_t offset = 0; offset < sizeof(Job); offset += CACHE_LINE)
        __builtin_prefetch((const char *)jobs[index + JOBS_AHEAD] + offset);
    const Job *nearer = jobs[index + JOBS_AHEAD / 2];
    __builtin_prefetch(nearer->row.nodelist);
    __builtin_prefetch(nearer->steps);
}

static void add_jobs(DaySolution *solution, Job *const *jobs, size_t job_count)
{
    Window day = solution->day;
    int nearest_left = NEAREST_JOBS;
    for (size_t i = 0; i < job_count; i++) {
        prefetch(jobs, i, job_count);
        Job *job = jobs[i];
        if (job->span.from < day.from) {
            if (job->span.to > day.from)
                add_final_loads(solution, job);
            if (job->span.to >= day.from)
                remember_resize(solution, job);
            continue;
        }
        if (job->span.from >= day.to && i > 0 && jobs[i - 1]->span.from < day.to)
            watch_nodes_of_neighbours(solution, jobs + i, job_count - i);
        if (job->span.from < day.to) {
            g_clear_pointer(&job->holdings, g_free);
            job->holding_count = 0;
        } else if (is_past_lookahead(solution, job, nearest_left > 0)) {
            break;
        } else if (nearest_left > 0) {
            nearest_left -= job_row_holds_gres(&job->row); /* jobs without GPUs must not change the result */
        } else if (!shares_a_watched_node(solution, job)) {
            continue;
        }
        if (!add_plain_job(solution, job))
            add_allocations(solution, job);
        if (job->span.from < day.to)
            holdings_check_step_nodes(&solution->solver, job);
    }
}

static void prove(DaySolution *solution)
{
    capacity_prove(solution->capacity);
    network_renew_allowance(solution->solver.network);
    FOR_EACH_POINTER (const Allocation, allocation, solution->allocations) {
        if (allocation->job->span.from >= solution->day.to)
            break;
        uint32_t count = MIN(allocation->nodes->count, PROBED_NODE_LIMIT);
        bool competes = false;
        for (uint32_t node = 0; node < count && !competes; node++)
            competes = network_has_neighbours(solution->solver.network, allocation->on_nodes[node].count);
        for (uint32_t node = 0; node < count && competes; node++)
            network_probe(solution->solver.network, allocation->on_nodes[node].count, EVIDENCE_NEIGHBOURS);
    }
}

static void write_holdings(const DaySolution *solution, const BoundsAndEvidence *proved)
{
    for (guint i = 0; i < solution->allocations->len; i++) {
        const Allocation *allocation = solution->allocations->pdata[i];
        const Allocation *next = i + 1 < solution->allocations->len ? solution->allocations->pdata[i + 1] : NULL;
        if (allocation->job->span.from >= solution->day.to)
            break;
        holdings_add(&solution->solver, allocation, proved);
        if (next == NULL || next->job != allocation->job) {
            holdings_measure(allocation->job);
            holdings_check_nodes(&solution->solver, allocation->job);
        }
    }
}

static const TresSet *named_by_listed_jobs(Job *const *jobs, size_t job_count)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(TresCount));
    for (size_t i = 0; i < job_count; i++) {
        for (size_t t = 0; jobs[i]->presence == PRESENCE_LISTED && t < jobs[i]->row.tres->length; t++)
            array_element_for(named, jobs[i]->row.tres->items[t].tres);
    }
    return tres_set_get((const void *)named->data, named->len);
}

void placement_solve(const Inventory *inventory, Job *const *jobs, size_t job_count, Window day, GPtrArray *findings)
{
    g_autoptr(GArray) terms = g_array_new(FALSE, FALSE, sizeof(Variable));
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GPtrArray) allocations = g_ptr_array_new_with_free_func((GDestroyNotify)allocation_free);
    g_autoptr(GHashTable) resized = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    DaySolution solution = {.solver = {inventory, network_new(), conflicts_new(day), terms, positions,
                                       named_by_listed_jobs(jobs, job_count)},
                            .day = day,
                            .allocations = allocations,
                            .resized = resized};
    solution.capacity = capacity_new(&solution.solver, day.to + LOOKAHEAD_SECONDS);

    add_jobs(&solution, jobs, job_count);
    prove(&solution);
    g_autofree BoundsAndEvidence *proved = network_snapshot(solution.solver.network);
    estimate_all(&solution.solver, solution.capacity, allocations);
    write_holdings(&solution, proved);

    conflicts_finish(solution.solver.conflicts, findings);
    capacity_free(solution.capacity);
    network_free(solution.solver.network);
}
