#include "ledger/facts/nodes.h"

#include "ledger/facts/events.h"
#include "ledger/sqlite/query.h"

static const RowField READING_FIELDS[] = {
    FIELD(InventoryReading, number, "number"),
    FIELD(InventoryReading, read_at, "read_at"),
    TIME_FIELD(InventoryReading, horizon, "horizon"),
    FIELD(InventoryReading, corrects, "corrects"),
};
static const RowLayout READINGS = {ROWS_OF(InventoryReading, READING_FIELDS), .table = "inventory_reading",
                                   .extra = {"cluster"}};

static const RowField DESCRIPTION_FIELDS[] = {
    NAME_FIELD(NodeDescription, node, "node"),
    FIELD(NodeDescription, gres, "gres"),
    INTERNED_FIELD(NodeDescription, partitions, "partitions"),
    TIME_FIELD(NodeDescription, dates.from, "time_from"),
    TIME_FIELD(NodeDescription, dates.to, "time_to"),
    FIELD(NodeDescription, is_live, "is_live"),
    FIELD(NodeDescription, reading, "reading"),
    TIME_FIELD(NodeDescription, since, "since"),
    FIELD(NodeDescription, retired, "retired"),
};
static const RowLayout DESCRIPTIONS = {ROWS_OF(NodeDescription, DESCRIPTION_FIELDS), .table = "node_description",
                                       .extra = {"cluster"}};

static const RowField OBSERVED_FIELDS[] = {
    NAME_FIELD(ObservedCapacity, node, "node"),
    FIELD(ObservedCapacity, tres, "tres"),
    FIELD(ObservedCapacity, count, "count", .limit = GRES_COUNT_LIMIT),
    TIME_FIELD(ObservedCapacity, first_seen, "first_seen"),
    TIME_FIELD(ObservedCapacity, most_seen, "most_seen"),
};
static const RowLayout OBSERVED = {ROWS_OF(ObservedCapacity, OBSERVED_FIELDS)};

static const RowField JOB_FIELDS[] = {
    INTERNED_FIELD(SingleNodeJobs, node, "nodelist"),
    FIELD(SingleNodeJobs, tres, "tres"),
    TIME_FIELD(SingleNodeJobs, first_start, "began"),
};
static const RowLayout JOBS = {ROWS_OF(SingleNodeJobs, JOB_FIELDS)};

static const RowField PERIOD_FIELDS[] = {
    NAME_FIELD(NodePeriod, node, "node"),
    TIME_FIELD(NodePeriod, window.from, "time_from"),
    TIME_FIELD(NodePeriod, window.to, "time_to"),
    FIELD(NodePeriod, gres, "gres"),
    INTERNED_FIELD(NodePeriod, partitions, "partitions"),
    FIELD(NodePeriod, origin, "origin", .limit = ORIGIN_HINT),
    FIELD(NodePeriod, seen_with_gpus, "seen_with_gpus"),
    FIELD(NodePeriod, described_at, "described_at"),
};
static const RowLayout PERIODS = {ROWS_OF(NodePeriod, PERIOD_FIELDS), .table = "node_period", .extra = {"cluster"}};

GArray *ledger_inventory_readings(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_nodes_readings, &READINGS, WITH(CLUSTER(cluster)));
}

InventoryReading ledger_last_inventory_reading(Ledger *ledger, const Cluster *cluster)
{
    InventoryReading reading = {0};
    query_one(ledger, sql_nodes_last_reading, &READINGS, WITH(CLUSTER(cluster)), &reading);
    return reading;
}

void ledger_add_inventory_reading(Ledger *ledger, const Cluster *cluster, const InventoryReading *reading)
{
    ledger_insert(ledger, &READINGS, reading, EXTRA(cluster->ledger_id));
}

GArray *ledger_node_descriptions(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_nodes_descriptions, &DESCRIPTIONS, WITH(CLUSTER(cluster)));
}

void ledger_add_node_description(Ledger *ledger, const Cluster *cluster, const NodeDescription *description)
{
    ledger_insert(ledger, &DESCRIPTIONS, description, EXTRA(cluster->ledger_id));
}

GArray *ledger_observed_capacities(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_nodes_observed, &OBSERVED, WITH(CLUSTER(cluster)));
}

void ledger_observe_capacity(Ledger *ledger, const Cluster *cluster, const ObservedCapacity *observed)
{
    int64_t node = ledger_name_id(ledger, observed->node);
    int64_t tres = ledger_name_id(ledger, observed->tres->name);
    query_change(ledger, sql_nodes_observe,
                 WITH(CLUSTER(cluster), NUMBER("node", node), NUMBER("tres", tres), NUMBER("count", observed->count),
                      NUMBER("time", observed->first_seen)));
}

void ledger_clear_observed_capacities(Ledger *ledger, const Cluster *cluster)
{
    query_change(ledger, sql_nodes_clear_observed, WITH(CLUSTER(cluster)));
}

GArray *ledger_single_node_jobs(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_nodes_single_node_jobs, &JOBS, WITH(CLUSTER(cluster)));
}

GArray *ledger_single_node_jobs_at(Ledger *ledger, const Cluster *cluster, const char *node, int64_t start)
{
    return query_all(ledger, sql_nodes_single_node_jobs_at, &JOBS,
                     WITH(CLUSTER(cluster), TEXT("node", node), NUMBER("time", start)));
}

Inventory *ledger_inventory(Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) registrations = ledger_cluster_events(ledger, cluster);
    return inventory_new(query_all(ledger, sql_nodes_periods, &PERIODS, WITH(CLUSTER(cluster))), registrations);
}

/* The views cannot read a TresSet, so each of its counts also gets a row of node_capacity. */
static void store_period(Ledger *ledger, const Cluster *cluster, const NodePeriod *period)
{
    ledger_insert(ledger, &PERIODS, period, EXTRA(cluster->ledger_id));
    int64_t node = ledger_name_id(ledger, period->node);
    for (const TresCount *item = period->gres->items; item < period->gres->items + period->gres->length; item++) {
        int64_t type = ledger_name_id(ledger, item->tres->type);
        query_change(ledger, sql_nodes_add_capacity,
                     WITH(CLUSTER(cluster), NUMBER("node", node), NUMBER("time", period->window.from),
                          NUMBER("gres", item->tres->kind), NUMBER("type", type), NUMBER("count", item->count)));
    }
}

void ledger_store_inventory(Ledger *ledger, const Cluster *cluster, const Inventory *inventory)
{
    query_change(ledger, sql_nodes_clear_periods, WITH(CLUSTER(cluster)));
    query_change(ledger, sql_nodes_clear_capacity, WITH(CLUSTER(cluster)));
    const GArray *periods = inventory_periods(inventory);
    FOR_EACH (const NodePeriod, period, periods)
        store_period(ledger, cluster, period);
}
