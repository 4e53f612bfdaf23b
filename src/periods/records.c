#include "periods/records.h"

#include "base/windows.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/nodes.h"

GArray *period_coverage(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    GArray *coverage = windows_new(NO_TIME);
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    FOR_EACH (const LedgerPart, part, parts) {
        g_autoptr(GArray) covered = ledger_coverage(ledger, &part->cluster, part->window);
        FOR_EACH (const Window, piece, covered)
            windows_add(coverage, *piece);
    }
    return coverage;
}

/* Appends the registration that was in force when the part began, and those that followed within it. */
static void add_registrations(GArray *registrations, Ledger *ledger, const LedgerPart *part)
{
    g_autoptr(GArray) events = ledger_cluster_events(ledger, &part->cluster);
    guint first = registrations->len;
    FOR_EACH (EventRow, event, events) {
        if (event->state != 0 || event->start >= part->window.to)
            continue;
        if (event->start <= part->window.from) {
            event->start = part->window.from;
            g_array_set_size(registrations, first);
        }
        g_array_append_val(registrations, *event);
    }
}

Inventory *period_inventory(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    g_autoptr(GArray) registrations = g_array_new(FALSE, FALSE, sizeof(EventRow));
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    FOR_EACH (const LedgerPart, part, parts) {
        g_autoptr(Inventory) inventory = ledger_inventory(ledger, &part->cluster);
        FOR_EACH (const NodePeriod, period, inventory_periods(inventory)) {
            NodePeriod piece = *period;
            piece.window = window_intersect(period->window, part->window);
            if (window_seconds(piece.window) > 0)
                g_array_append_val(periods, piece);
        }
        add_registrations(registrations, ledger, part);
    }
    return inventory_new(periods, registrations);
}

GArray *period_events(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(EventRow));
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    FOR_EACH (const LedgerPart, part, parts) {
        g_autoptr(GArray) events = ledger_events(ledger, &part->cluster, part->window);
        FOR_EACH (EventRow, event, events) {
            Window piece = window_intersect(event_window(event), part->window);
            event->start = piece.from;
            event->end = piece.to;
            if (event->node != NULL && window_seconds(piece) > 0)
                g_array_append_val(pieces, *event);
        }
    }
    return pieces;
}

GArray *period_reservations(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(ReservationRow));
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    FOR_EACH (const LedgerPart, part, parts) {
        g_autoptr(GArray) reservations = ledger_reservations(ledger, &part->cluster, part->window);
        FOR_EACH (ReservationRow, reservation, reservations) {
            Window piece = window_intersect(reservation_window(reservation), part->window);
            reservation->start = piece.from;
            reservation->end = piece.to;
            if (window_seconds(piece) > 0)
                g_array_append_val(pieces, *reservation);
        }
    }
    return pieces;
}
