/* intake_events.c: events and reservations, which both describe a stretch of time. */
#include "ledger/intake_state.h"

#include <inttypes.h>
#include <string.h>

/* A row as the ledger has it. */
typedef struct {
    int64_t end;
    char *values; /* all else that a figure depends on; NULL if there is no such row */
} Stretch;

static Stretch read_stretch(Query *query)
{
    Stretch stretch = {0, NULL};
    if (query_next(query))
        stretch = (Stretch){query_int(query, 0), g_strdup(query_text(query, 1))};
    query_stop(query);
    return stretch;
}

static int64_t end_or_never(int64_t end)
{
    return end != 0 ? end : TIME_MAX;
}

/* A purge by start time spares open rows, so the oldest start says nothing about what it removed. */
static void note_first_to_end(OldestRow *oldest, int64_t start, int64_t end)
{
    if (end < oldest->end || (end == oldest->end && start < oldest->start))
        *oldest = (OldestRow){start, end};
}

static char *stretch_subject(const Intake *intake, const char *kind, const char *name, int64_t start)
{
    return g_strdup_printf("%s %s from %s", kind, name, calendar_format(ledger_calendar(intake->ledger), start).text);
}

static void compare_stretches(Intake *intake, const char *kind, const char *name, int64_t start, Stretch before,
                              Stretch after)
{
    Window window = {start, MAX(end_or_never(before.end), end_or_never(after.end))};
    if (before.values == NULL)
        window.to = end_or_never(after.end);
    else if (g_strcmp0(before.values, after.values) == 0)
        window.from = MIN(end_or_never(before.end), end_or_never(after.end));
    bool changed = before.values == NULL || window.from == start || before.end != after.end;

    /* Time past the last horizon is worked out anyway, once it is covered. */
    if (changed && window.from <= intake->cluster.horizon)
        intake_mark(intake, intake->stale, window);
    if (changed && before.values != NULL && end_or_never(before.end) < intake->cluster.horizon) {
        g_autofree char *subject = stretch_subject(intake, kind, name, start);
        g_autofree char *values = g_strdup_printf("time_end=%" PRId64 " %s", before.end, before.values);
        if (intake_keep_revision(intake, subject, values))
            findings_add(intake->findings, finding_kind(FINDING_ROW_CHANGED), subject, (Window){start, before.end}, 0,
                         "the %s changed in the source after it had ended; it had %s", subject, values);
    }
    g_free(before.values);
    g_free(after.values);
}

static Query *start_event_query(Intake *intake, const char *sql, const EventRow *event)
{
    Query *query = query_for_cluster(intake->ledger, sql, &intake->cluster);
    query_bind_int(query, ":node", ledger_name_id(intake->ledger, event->node));
    query_bind_int(query, ":start", event->start);
    return query;
}

static const char *event_owner(const char *node)
{
    return node != NULL ? node : "the cluster";
}

void intake_add_events(Intake *intake, const GArray *events)
{
    for (guint i = 0; i < events->len; i++) {
        const EventRow *event = &g_array_index(events, EventRow, i);
        if (event->end != 0)
            note_first_to_end(&intake->oldest_event, event->start, event->end);
        Stretch before = read_stretch(start_event_query(intake, sql_intake_event, event));

        Query *query = start_event_query(intake, sql_intake_put_event, event);
        query_bind_int(query, ":end", event->end);
        query_bind_int(query, ":state", event->state);
        query_bind_int(query, ":tres", ledger_tres_set_id(intake->ledger, event->tres));
        query_bind_text(query, ":cluster_nodes", event->cluster_nodes);
        query_bind_text(query, ":reason", event->reason);
        query_bind_int(query, ":run", intake->run);
        query_run(query);

        Stretch after = read_stretch(start_event_query(intake, sql_intake_event, event));
        compare_stretches(intake, "event of", event_owner(event->node), event->start, before, after);
    }
}

static Query *start_reservation_query(Intake *intake, const char *sql, const ReservationRow *reservation)
{
    Query *query = query_for_cluster(intake->ledger, sql, &intake->cluster);
    query_bind_int(query, ":id", reservation->id);
    query_bind_int(query, ":start", reservation->start);
    return query;
}

void intake_add_reservations(Intake *intake, const GArray *reservations)
{
    for (guint i = 0; i < reservations->len; i++) {
        const ReservationRow *reservation = &g_array_index(reservations, ReservationRow, i);
        if (reservation->end < intake->cluster.horizon)
            note_first_to_end(&intake->oldest_reservation, reservation->start, reservation->end);
        Stretch before = read_stretch(start_reservation_query(intake, sql_intake_reservation, reservation));

        Query *query = start_reservation_query(intake, sql_intake_put_reservation, reservation);
        query_bind_int(query, ":end", reservation->end);
        query_bind_int(query, ":forced_start", reservation->forced_start);
        query_bind_int(query, ":flags", (int64_t)reservation->flags);
        query_bind_int(query, ":tres", ledger_tres_set_id(intake->ledger, reservation->tres));
        query_bind_text(query, ":name", reservation->name);
        query_bind_text(query, ":nodelist", reservation->nodelist);
        query_bind_text(query, ":associations", reservation->associations);
        query_bind_int(query, ":run", intake->run);
        query_run(query);

        Stretch after = read_stretch(start_reservation_query(intake, sql_intake_reservation, reservation));
        compare_stretches(intake, "reservation", reservation->name, reservation->start, before, after);
    }
}

static Query *start_missing_query(Intake *intake, const char *sql, const FinishedRead *read)
{
    Query *query = query_for_cluster(intake->ledger, sql, &intake->cluster);
    query_bind_window(query, read->history);
    query_bind_int(query, ":run", intake->run);
    return query;
}

/* `query` stands on a row that the source no longer has, with its start and end in columns 1 and 2. */
static void report_unless_purged(Intake *intake, Query *query, const char *kind, const char *name, OldestRow oldest)
{
    int64_t start = query_int(query, 1);
    int64_t end = query_int(query, 2);
    if (end != 0 && (start < oldest.start || end < oldest.end))
        return;
    g_autofree char *subject = stretch_subject(intake, kind, name, start);
    g_autofree char *values = g_strdup_printf("time_end=%" PRId64, end);
    if (intake_keep_revision(intake, subject, values))
        findings_add(intake->findings, finding_kind(FINDING_ROW_VANISHED), subject,
                     (Window){start, end != 0 ? end : intake->cluster.horizon}, 0,
                     "the %s has left the source, and not by a purge; the ledger keeps it", subject)
            ->severity = SEVERITY_WARNING;
}

void intake_find_missing_events(Intake *intake, const FinishedRead *read)
{
    Query *query = start_missing_query(intake, sql_intake_missing_events, read);
    while (query_next(query))
        report_unless_purged(intake, query, "event of", event_owner(query_name(query, 0)), intake->oldest_event);
    query = start_missing_query(intake, sql_intake_forget_events, read);
    query_bind_int(query, ":horizon", intake->cluster.horizon);
    query_run(query);

    query = query_for_cluster(intake->ledger, sql_intake_drop_future_reservations, &intake->cluster);
    query_bind_int(query, ":horizon", MAX(read->horizon, intake->cluster.horizon));
    query_run(query);
    query = start_missing_query(intake, sql_intake_missing_reservations, read);
    while (query_next(query))
        report_unless_purged(intake, query, "reservation", query_text(query, 0), intake->oldest_reservation);
    query_run(start_missing_query(intake, sql_intake_forget_reservations, read));
}
