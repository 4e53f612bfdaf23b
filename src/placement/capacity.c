#include "placement/capacity.h"

#include <inttypes.h>

enum { USUAL_ENTRIES = 32, SEARCHED_FOR_OPEN_ROW = 64 };

typedef struct {
    Load load;
    Window span;
    int32_t capacity;
    bool capacity_is_proved, end_is_unknown;
} TimedLoad;

/* The loads on one kind, or one GPU type, of one node, by start. */
typedef struct Resource {
    const char *node;
    const char *type; /* NULL for all types */
    GresKind kind;
    GArray *entries;
    bool has_inexact_loads;
    int64_t watched_until; /* set only in a node's first Resource */
    struct Resource *next; /* of the same node */
} Resource;

/* A load that is running at the time that the sweep has reached. */
typedef struct {
    int64_t until;
    Bounds bounds;
    const TimedLoad *entry;
} ActiveLoad;

struct Capacity {
    Solver *solver;
    int64_t known_until;
    GHashTable *by_node;  /* by interned node */
    GPtrArray *resources; /* in order of first use, so that no result depends on hashing */
    GArray *heap;         /* ActiveLoad, the first to end on top */
    bool has_observed_capacities;
    bool has_unmet_limit; /* in the latest sweep */
};

/* A sweep goes through a resource's loads in order of time, to report overloads, prove bounds or limit estimates. */
typedef enum { SWEEP_CHECK, SWEEP_PROVE, SWEEP_ASSUME, SWEEP_ASSUME_OBSERVED } Purpose;

typedef struct {
    Capacity *capacity;
    const Resource *resource;
    Purpose purpose;
    ActiveLoad *heap;
    guint size;
    int64_t min, max; /* of the heap together */
} Sweep;

static void resource_free(gpointer resource)
{
    g_array_unref(((Resource *)resource)->entries);
    g_free(resource);
}

Capacity *capacity_new(Solver *solver, int64_t known_until)
{
    Capacity *capacity = g_new(Capacity, 1);
    *capacity = (Capacity){solver,
                           known_until,
                           g_hash_table_new(NULL, NULL),
                           g_ptr_array_new_with_free_func(resource_free),
                           g_array_new(FALSE, FALSE, sizeof(ActiveLoad)),
                           false,
                           false};
    return capacity;
}

void capacity_free(Capacity *capacity)
{
    g_hash_table_unref(capacity->by_node);
    g_ptr_array_unref(capacity->resources);
    g_array_unref(capacity->heap);
    g_free(capacity);
}

static Resource *resource_new(Capacity *capacity, const char *node, GresKind kind, const char *type)
{
    Resource *resource = g_new(Resource, 1);
    *resource = (Resource){.node = node,
                           .type = type,
                           .kind = kind,
                           .entries = g_array_sized_new(FALSE, FALSE, sizeof(TimedLoad), USUAL_ENTRIES)};
    g_ptr_array_add(capacity->resources, resource);
    return resource;
}

static Resource *resource_of(Capacity *capacity, const char *node, GresKind kind, const char *type)
{
    Resource *resource = g_hash_table_lookup(capacity->by_node, node);
    if (resource == NULL) {
        resource = resource_new(capacity, node, GRES_GPU, NULL);
        g_hash_table_insert(capacity->by_node, (gpointer)node, resource);
    }
    while (resource->kind != kind || resource->type != type) {
        if (resource->next == NULL)
            resource->next = resource_new(capacity, node, kind, type);
        resource = resource->next;
    }
    return resource;
}

/* An open job may be a runaway once it is past its time limit. Until then it is taken to be running. */
static bool may_be_runaway(const Job *job)
{
    return job->row.end == 0 && window_seconds(job->span) > (int64_t)job->row.time_limit * 60;
}

static void add_entry(Capacity *capacity, Resource *resource, Load load, int64_t limit, bool proved)
{
    if (load.variable != NO_VARIABLE && !bounds_are_exact(network_bounds(capacity->solver->network, load.variable)))
        resource->has_inexact_loads = true;
    capacity->has_observed_capacities = capacity->has_observed_capacities || !proved;
    Window span = {load.job->span.from, MIN(load.job->span.to, capacity->known_until + 1)};
    TimedLoad entry = {load, span, count_clamp(limit), proved,
                       may_be_runaway(load.job) || span.to > capacity->known_until};
    g_array_append_val(resource->entries, entry);
}

void capacity_add_node_load(Capacity *capacity, const NodePeriod *period, GresKind kind, Load load)
{
    int64_t limit = period != NULL ? node_period_total(period, kind) : 0;
    if (limit > 0)
        add_entry(capacity, resource_of(capacity, period->node, kind, NULL), load, limit, node_period_is_proof(period));
}

void capacity_add_type_load(Capacity *capacity, const NodePeriod *period, const char *type, Load load)
{
    if (type == NULL || period == NULL || period->gres->length == 1 || !node_period_is_proof(period))
        return;
    int32_t limit = counts_of(period->gres, GRES_GPU, type);
    if (limit > 0 && limit < node_period_total(period, GRES_GPU))
        add_entry(capacity, resource_of(capacity, period->node, GRES_GPU, type), load, limit, true);
}

void capacity_watch(Capacity *capacity, const char *node, int64_t time)
{
    Resource *resource = resource_of(capacity, node, GRES_GPU, NULL);
    resource->watched_until = MAX(resource->watched_until, time);
}

bool capacity_is_watched(const Capacity *capacity, const char *node, int64_t time)
{
    const Resource *resource = g_hash_table_lookup(capacity->by_node, node);
    return resource != NULL && time < resource->watched_until;
}

static void heap_push(Sweep *sweep, ActiveLoad active)
{
    guint hole = sweep->size++;
    for (; hole > 0 && sweep->heap[(hole - 1) / 2].until > active.until; hole = (hole - 1) / 2)
        sweep->heap[hole] = sweep->heap[(hole - 1) / 2];
    sweep->heap[hole] = active;
    sweep->min += active.bounds.min;
    sweep->max += active.bounds.max;
}

static void heap_pop(Sweep *sweep)
{
    sweep->min -= sweep->heap[0].bounds.min;
    sweep->max -= sweep->heap[0].bounds.max;
    ActiveLoad last = sweep->heap[--sweep->size];
    guint hole = 0;
    for (guint child = 1; child < sweep->size; hole = child, child = 2 * hole + 1) {
        if (child + 1 < sweep->size && sweep->heap[child + 1].until < sweep->heap[child].until)
            child++;
        if (last.until <= sweep->heap[child].until)
            break;
        sweep->heap[hole] = sweep->heap[child];
    }
    sweep->heap[hole] = last;
}

static int64_t last_sign_of_life(const Job *job, int64_t known_until)
{
    int64_t time = job->span.from + 1;
    for (size_t i = 0; i < job->step_count; i++) {
        const StepRow *step = &job->steps[i];
        if (step->start <= known_until)
            time = MAX(time, MAX(step->start, step->end <= known_until ? step->end : 0) - 1);
    }
    return time;
}

/* A job's end can be recorded a second after the next job's start, so a proof ignores its last second. A job that may
 * be a runaway proves nothing after its last step. */
static ActiveLoad activate(const Sweep *sweep, const TimedLoad *entry)
{
    bool assuming = sweep->purpose >= SWEEP_ASSUME;
    ActiveLoad active = {entry->span.to - (assuming ? 0 : 1), exactly(assuming ? entry->load.count : entry->load.min),
                         entry};
    if (sweep->purpose == SWEEP_PROVE && entry->end_is_unknown)
        active.until = MIN(active.until, last_sign_of_life(entry->load.job, sweep->capacity->known_until));
    if (entry->load.variable != NO_VARIABLE)
        active.bounds = network_bounds(sweep->capacity->solver->network, entry->load.variable);
    return active;
}

static void report_overload(const Sweep *sweep, const TimedLoad *newest, int64_t held)
{
    const Resource *resource = sweep->resource;
    const TimedLoad *other = sweep->heap[sweep->size - 1].entry;
    for (guint i = 0;
         i < sweep->size && i < SEARCHED_FOR_OPEN_ROW && (other == newest || other->load.job->row.end != 0); i++)
        other = sweep->heap[i].entry != newest ? sweep->heap[i].entry : other;
    if (other == newest) /* a job that is too large by itself is reported elsewhere */
        return;
    int64_t seconds = MIN(newest->load.job->span.to, other->load.job->span.to) - newest->span.from;
    conflicts_add(sweep->capacity->solver->conflicts, FINDING_NODE_OVER_CAPACITY, newest->load.job, resource->node,
                  resource->kind == GRES_GPU ? count_clamp(held - newest->capacity) * seconds : 0,
                  "brings %s to at least %" PRId64 " of %s, but the node has %" PRId32 "; job %s%s was there too",
                  resource->node, held, tres_get(resource->kind, resource->type)->name, newest->capacity,
                  job_row_label(&other->load.job->row).text,
                  other->load.job->row.end == 0 ? ", which has no end and may be a runaway," : "");
}

/* Limits the sum of the active loads to the capacity. `newest` is the one that started last. */
static void apply_limit(const Sweep *sweep, const TimedLoad *newest)
{
    if (sweep->max <= newest->capacity || newest->capacity_is_proved == (sweep->purpose == SWEEP_ASSUME_OBSERVED))
        return;
    if (sweep->min > newest->capacity) {
        sweep->capacity->has_unmet_limit = true;
        return;
    }
    Solver *solver = sweep->capacity->solver;
    int32_t room = newest->capacity;
    g_array_set_size(solver->terms, 0);
    for (guint i = 0; i < sweep->size; i++) {
        if (bounds_are_exact(sweep->heap[i].bounds))
            room -= sweep->heap[i].bounds.min;
        else
            g_array_append_val(solver->terms, sweep->heap[i].entry->load.variable);
    }
    Checkpoint checkpoint = network_checkpoint(solver->network);
    const Variable *terms = (const Variable *)solver->terms->data;
    if (solver->terms->len == 1)
        network_restrict(solver->network, terms[0], at_most(room), EVIDENCE_NEIGHBOURS);
    else
        network_add_sum(solver->network, network_add_variable(solver->network, at_most(room), EVIDENCE_NEIGHBOURS),
                        terms, solver->terms->len, EVIDENCE_NEIGHBOURS, RANK_NEIGHBOURS);
    Attempt attempt = network_attempt(solver->network, checkpoint);
    sweep->capacity->has_unmet_limit |= attempt != ATTEMPT_COMMITTED;
    if (attempt == ATTEMPT_CONTRADICTED && sweep->purpose == SWEEP_PROVE)
        report_overload(sweep, newest, (int64_t)newest->capacity + 1);
}

/* The load on a node peaks just before a job ends, so only those moments need a limit. */
static void sweep_resource(Capacity *capacity, const Resource *resource, Purpose purpose)
{
    g_array_set_size(capacity->heap, resource->entries->len);
    Sweep sweep = {
        .capacity = capacity, .resource = resource, .purpose = purpose, .heap = (ActiveLoad *)capacity->heap->data};
    const TimedLoad *newest = NULL;
    FOR_EACH (const TimedLoad, entry, resource->entries) {
        ActiveLoad active = activate(&sweep, entry);
        if (active.until <= entry->span.from)
            continue;
        if (purpose != SWEEP_CHECK && newest != NULL && sweep.heap[0].until <= entry->span.from)
            apply_limit(&sweep, newest);
        while (sweep.size > 0 && sweep.heap[0].until <= entry->span.from)
            heap_pop(&sweep);
        heap_push(&sweep, active);
        newest = entry;
        if (purpose == SWEEP_CHECK && entry->capacity_is_proved && sweep.min > entry->capacity)
            report_overload(&sweep, entry, sweep.min);
    }
    if (purpose != SWEEP_CHECK && newest != NULL)
        apply_limit(&sweep, newest);
}

static void sweep_resources(Capacity *capacity, Purpose purpose)
{
    network_renew_allowance(capacity->solver->network);
    FOR_EACH_POINTER (const Resource, resource, capacity->resources) {
        if (purpose == SWEEP_CHECK || resource->has_inexact_loads)
            sweep_resource(capacity, resource, purpose);
    }
}

void capacity_prove(Capacity *capacity)
{
    sweep_resources(capacity, SWEEP_CHECK);
    sweep_resources(capacity, SWEEP_PROVE);
}

bool capacity_assume(Capacity *capacity, bool known_size)
{
    capacity->has_unmet_limit = false;
    if (known_size || capacity->has_observed_capacities)
        sweep_resources(capacity, known_size ? SWEEP_ASSUME : SWEEP_ASSUME_OBSERVED);
    return !capacity->has_unmet_limit;
}
