#include "ledger/facts/events.h"

#include "ledger/sqlite/query.h"
#include "model/cpus.h"

static const RowField EVENT_FIELDS[] = {
    NAME_FIELD(EventRow, node, "node"),
    TIME_FIELD(EventRow, start, "time_start"),
    TIME_FIELD(EventRow, end, "time_end"),
    FIELD(EventRow, state, "state"),
    FIELD(EventRow, tres, "tres"),
    INTERNED_FIELD(EventRow, cluster_nodes, "cluster_nodes"),
    INTERNED_FIELD(EventRow, reason, "reason"),
    TIME_FIELD(EventRow, open_until, "open_until", .storage = STORED_NULL_IF_ZERO),
    FIELD(EventRow, counts.cpus, "cpus", .storage = STORED_NULL_IF_ZERO),
    FIELD(EventRow, counts.memory_mb, "memory_mb", .storage = STORED_NULL_IF_ZERO),
    FIELD(EventRow, counts.billing, "billing", .storage = STORED_NULL_IF_ZERO),
};
static const RowLayout EVENTS = {ROWS_OF(EventRow, EVENT_FIELDS), .table = "event", .extra = {"cluster", "seen"},
                                 .replaces = true};

static const RowField RESERVATION_FIELDS[] = {
    FIELD(ReservationRow, id, "id"),
    TIME_FIELD(ReservationRow, start, "time_start"),
    TIME_FIELD(ReservationRow, end, "time_end"),
    TIME_FIELD(ReservationRow, forced_start, "time_force"),
    FIELD(ReservationRow, flags, "flags"),
    FIELD(ReservationRow, tres, "tres"),
    INTERNED_FIELD(ReservationRow, name, "name"),
    INTERNED_FIELD(ReservationRow, nodelist, "nodelist"),
    INTERNED_FIELD(ReservationRow, associations, "associations"),
    FIELD(ReservationRow, cpus, "cpus", .storage = STORED_NULL_IF_ZERO),
};
static const RowLayout RESERVATIONS = {ROWS_OF(ReservationRow, RESERVATION_FIELDS), .table = "reservation",
                                       .extra = {"cluster", "seen"}, .replaces = true};

static gint compare_events(gconstpointer left, gconstpointer right)
{
    const EventRow *a = left, *b = right;
    return a->node != b->node ? g_strcmp0(a->node, b->node) : COMPARE(a->start, b->start);
}

static GArray *list_cpus_of_events(const Cluster *cluster, GArray *events)
{
    for (guint i = 0; cluster->with_cpus && i < events->len; i++) {
        EventRow *event = &g_array_index(events, EventRow, i);
        event->tres = tres_set_with_cpus(event->tres, event->counts);
    }
    return events;
}

GArray *ledger_events(Ledger *ledger, const Cluster *cluster, Window window)
{
    GArray *events = query_all(ledger, sql_events_touching, &EVENTS, WITH(CLUSTER(cluster), WINDOW(window)));
    g_array_sort(events, compare_events);
    return list_cpus_of_events(cluster, events);
}

GArray *ledger_cluster_events(Ledger *ledger, const Cluster *cluster)
{
    return list_cpus_of_events(cluster, query_all(ledger, sql_events_of_cluster, &EVENTS, WITH(CLUSTER(cluster))));
}

int64_t ledger_oldest_event_end(Ledger *ledger, const Cluster *cluster)
{
    return query_number(ledger, sql_events_oldest_end, WITH(CLUSTER(cluster)), 0);
}

GArray *ledger_first_power_downs(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_events_first_power_downs, &EVENTS, WITH(CLUSTER(cluster)));
}

GArray *ledger_reservations(Ledger *ledger, const Cluster *cluster, Window window)
{
    GArray *rows = query_all(ledger, sql_events_reservations, &RESERVATIONS, WITH(CLUSTER(cluster), WINDOW(window)));
    for (guint i = 0; cluster->with_cpus && i < rows->len; i++) {
        ReservationRow *row = &g_array_index(rows, ReservationRow, i);
        row->tres = tres_set_with_cpus(row->tres, (CpuCounts){.cpus = row->cpus});
    }
    return rows;
}

bool ledger_find_event(Ledger *ledger, const Cluster *cluster, const EventRow *like, EventRow *found)
{
    int64_t node = ledger_name_id(ledger, like->node);
    return query_one(ledger, sql_events_by_start, &EVENTS,
                     WITH(CLUSTER(cluster), NUMBER("node", node), NUMBER("start", like->start)), found);
}

bool ledger_find_reservation(Ledger *ledger, const Cluster *cluster, const ReservationRow *like, ReservationRow *found)
{
    return query_one(ledger, sql_events_reservation_by_start, &RESERVATIONS,
                     WITH(CLUSTER(cluster), NUMBER("id", like->id), NUMBER("start", like->start)), found);
}

void ledger_store_event(Ledger *ledger, const Cluster *cluster, const EventRow *event, int64_t run)
{
    ledger_insert(ledger, &EVENTS, event, EXTRA(cluster->ledger_id, run));
}

void ledger_store_reservation(Ledger *ledger, const Cluster *cluster, const ReservationRow *reservation, int64_t run)
{
    ledger_insert(ledger, &RESERVATIONS, reservation, EXTRA(cluster->ledger_id, run));
}

GArray *ledger_unseen_events(Ledger *ledger, const Cluster *cluster, Window window, int64_t run)
{
    return query_all(ledger, sql_events_unseen, &EVENTS, WITH(CLUSTER(cluster), WINDOW(window), NUMBER("run", run)));
}

GArray *ledger_unseen_reservations(Ledger *ledger, const Cluster *cluster, Window window, int64_t run)
{
    return query_all(ledger, sql_events_unseen_reservations, &RESERVATIONS,
                     WITH(CLUSTER(cluster), WINDOW(window), NUMBER("run", run)));
}

void ledger_remove_reservations_from(Ledger *ledger, const Cluster *cluster, int64_t time)
{
    query_change(ledger, sql_events_delete_reservations_from, WITH(CLUSTER(cluster), NUMBER("time", time)));
}

static Window first_in_source(Ledger *ledger, const Cluster *cluster, const char *sql)
{
    static const RowField fields[] = {FIELD(Window, from, "time_start"), FIELD(Window, to, "time_end")};
    static const RowLayout layout = {ROWS_OF(Window, fields)};
    Window first = {TIME_MAX, TIME_MAX};
    query_one(ledger, sql, &layout, WITH(CLUSTER(cluster)), &first);
    return first;
}

Window ledger_first_event_in_source(Ledger *ledger, const Cluster *cluster)
{
    return first_in_source(ledger, cluster, sql_events_first_to_end_in_source);
}

Window ledger_first_reservation_in_source(Ledger *ledger, const Cluster *cluster)
{
    return first_in_source(ledger, cluster, sql_events_first_reservation_to_end_in_source);
}
