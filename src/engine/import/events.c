/* events.c: events and reservations, which both describe a stretch of time. */
#include "ledger/facts/events.h"
#include "engine/import/import.h"
#include "slurm/releases.h"

#include <inttypes.h>

/* What the two have in common. */
typedef struct {
    const char *kind, *name; /* for messages */
    int64_t start, end;
    char *values; /* all else that a figure depends on; NULL if there is no such row */
} Stretch;

static Stretch event_stretch(const EventRow *event)
{
    return (Stretch){"event of", event->node != NULL ? event->node : "the cluster", event->start, event->end,
                     g_strdup_printf("state=%" PRIu32 " tres=\"%s\" cluster_nodes=\"%s\"", event->state,
                                     event->tres->text, event->cluster_nodes)};
}

static Stretch reservation_stretch(const ReservationRow *row)
{
    return (Stretch){
        "reservation", row->name, row->start, row->end,
        g_strdup_printf("time_force=%" PRId64 " flags=%" PRId64 " tres=\"%s\" nodelist=\"%s\" associations=\"%s\"",
                        row->forced_start, (int64_t)row->flags, row->tres->text, row->nodelist, row->associations)};
}

static int64_t end_or_never(int64_t end)
{
    return end != 0 ? end : TIME_MAX;
}

static char *stretch_subject(const Import *import, Stretch stretch)
{
    return g_strdup_printf("%s %s from %s", stretch.kind, stretch.name,
                           calendar_format(import->settings->calendar, stretch.start).text);
}

/* Marks the time in which the two differ, and frees their values. */
static void compare_stretches(Import *import, Stretch before, Stretch after)
{
    bool is_new = before.values == NULL;
    bool same_values = g_strcmp0(before.values, after.values) == 0;
    Window window = {after.start, MAX(end_or_never(before.end), end_or_never(after.end))};
    if (is_new)
        window.to = end_or_never(after.end);
    else if (same_values)
        window.from = MIN(end_or_never(before.end), end_or_never(after.end));
    bool changed = !same_values || before.end != after.end;
    /* Time past the last horizon is worked out anyway, once it is covered. */
    if (changed && window.from <= import->cluster.horizon)
        import_mark(import, import->stale, window);

    if (changed && !is_new && !import->involves_listing && end_or_never(before.end) < import->cluster.horizon) {
        g_autofree char *subject = stretch_subject(import, after);
        g_autofree char *values = g_strdup_printf("time_end=%" PRId64 " %s", before.end, before.values);
        if (import_keep_revision(import, subject, values))
            finding_advise(findings_add(import->findings, finding_kind(FINDING_ROW_CHANGED), subject,
                                        (Window){before.start, before.end}, 0,
                                        "the %s changed in the source after it had ended; it had %s", subject, values),
                           NULL);
    }
    g_free(before.values);
    g_free(after.values);
}

void import_events(Import *import, const GArray *events)
{
    FOR_EACH (const EventRow, event, events) {
        EventRow before = {0};
        bool known = ledger_find_event(import->ledger, &import->cluster, event, &before);
        /* An event that the ledger saw end does not begin again with a restore. */
        bool is_reopened = event->end == 0 && before.end != 0;
        bool has_ended_late = known && before.end == 0 && event->end != 0 && event->end < import->cluster.horizon;
        EventRow newest = is_reopened ? before : *event;
        newest.open_until = is_reopened || has_ended_late ? import->in_source->cluster.horizon : before.open_until;
        if (newest.open_until != before.open_until)
            import_mark(import, import->stale_if_differing, (Window){newest.end, TIME_MAX});
        compare_stretches(import, known ? event_stretch(&before) : (Stretch){0}, event_stretch(&newest));
        ledger_store_event(import->ledger, &import->cluster, &newest, import->run);
    }
}

void import_reservations(Import *import, const GArray *reservations)
{
    FOR_EACH (const ReservationRow, row, reservations) {
        ReservationRow before;
        bool known = ledger_find_reservation(import->ledger, &import->cluster, row, &before);
        compare_stretches(import, known ? reservation_stretch(&before) : (Stretch){0}, reservation_stretch(row));
        ledger_store_reservation(import->ledger, &import->cluster, row, import->run);
    }
}

void import_find_missing_events(Import *import, Window window)
{
    Ledger *ledger = import->ledger;
    const Cluster *cluster = &import->cluster;
    g_autoptr(GArray) events = ledger_unseen_events(ledger, cluster, window, import->run);
    g_array_append_vals(import->missing_events, events->data, events->len);
    FOR_EACH (EventRow, event, events) {
        bool was_open = event->end == 0;
        /* An open event that has left the source is known to have lasted only until the last run. */
        event->end = was_open ? MAX(event->start, cluster->horizon) : event->end;
        ledger_store_event(ledger, cluster, event, was_open ? LEFT_SOURCE_OPEN : LEFT_SOURCE);
    }

    /* Slurm moves and removes future reservations without a trace. A later run reads them once they have begun. */
    ledger_remove_reservations_from(ledger, cluster, MAX(import->in_source->cluster.horizon, cluster->horizon));
    g_autoptr(GArray) reservations = ledger_unseen_reservations(ledger, cluster, window, import->run);
    g_array_append_vals(import->missing_reservations, reservations->data, reservations->len);
    FOR_EACH (const ReservationRow, row, reservations)
        ledger_store_reservation(ledger, cluster, row, LEFT_SOURCE);
}

/* `gone` is a row that the source no longer has, and `oldest` the first to end of those that it has. A purge spares
 * open rows however old they are, so only rows that have ended show how far it went. This frees the values. */
static void report_unless_purged(Import *import, Stretch gone, Window oldest)
{
    g_free(gone.values);
    int64_t end = gone.end != 0 ? gone.end : import->cluster.horizon;
    if (gone.start < MAX(oldest.from, import->purged_to) || end < oldest.to)
        return;
    g_autofree char *subject = stretch_subject(import, gone);
    g_autofree char *values = g_strdup_printf("time_end=%" PRId64, gone.end);
    if (!import_keep_revision(import, subject, values))
        return;
    Finding *finding =
        findings_add(import->findings, finding_kind(FINDING_ROW_VANISHED), subject, (Window){gone.start, end}, 0,
                     "the %s has left the source, and not by a purge; the ledger keeps it", subject);
    finding_advise(finding, NULL);
    finding->severity = SEVERITY_WARNING;
}

void import_settle_missing_events(Import *import)
{
    /* A run on a window cannot tell which older rows the source still has. */
    if (import->is_restored || !import->reads_history)
        return;
    if (import->missing_events->len > 0) {
        Window oldest = ledger_first_event_in_source(import->ledger, &import->cluster);
        FOR_EACH (const EventRow, event, import->missing_events)
            report_unless_purged(import, event_stretch(event), oldest);
    }
    if (import->missing_reservations->len > 0 &&
        !release_follows(import->in_source->cluster.release, RULE_PURGE_TAKES_DELETED)) {
        Window oldest = ledger_first_reservation_in_source(import->ledger, &import->cluster);
        FOR_EACH (const ReservationRow, row, import->missing_reservations)
            report_unless_purged(import, reservation_stretch(row), oldest);
    }
}
