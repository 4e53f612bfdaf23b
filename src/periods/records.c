#include "periods/records.h"

#include "base/windows.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "ledger/facts/nodes.h"
#include "periods/figures.h"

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

static Inventory *inventory_of_parts(Ledger *ledger, const GArray *parts)
{
    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    g_autoptr(GArray) registrations = g_array_new(FALSE, FALSE, sizeof(EventRow));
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

Inventory *period_inventory(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, window, restated);
    return inventory_of_parts(ledger, parts);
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

GArray *period_parts_for_all_time(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    GArray *parts = ledger_parts(ledger, cluster, window, restated);
    int64_t from = 0;
    FOR_EACH (LedgerPart, part, parts) {
        part->window = (Window){from, part + 1 != part_end ? part->window.to : TIME_MAX};
        from = part->window.to;
    }
    return parts;
}

Inventory *period_inventory_history(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    g_autoptr(GArray) parts = period_parts_for_all_time(ledger, cluster, window, restated);
    return inventory_of_parts(ledger, parts);
}

GArray *period_account_history(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    GArray *history = g_array_new(FALSE, FALSE, sizeof(AccountParent));
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); /* an account, to its parent */
    g_autoptr(GArray) parts = period_parts_for_all_time(ledger, cluster, window, restated);
    FOR_EACH (const LedgerPart, part, parts) {
        g_autoptr(GArray) steps = ledger_account_parents(ledger, &part->cluster);
        FOR_EACH (AccountParent, step, steps) {
            int64_t until = step + 1 != step_end && step[1].account == step->account ? step[1].since : TIME_MAX;
            void *parent = NULL;
            bool is_known = g_hash_table_lookup_extended(latest, step->account, NULL, &parent);
            if (window_overlap((Window){step->since, until}, part->window) == 0 || (is_known && parent == step->parent))
                continue;
            step->since = is_known ? MAX(step->since, part->window.from) : step->since;
            g_hash_table_insert(latest, (void *)step->account, (void *)step->parent);
            g_array_append_val(history, *step);
        }
    }
    return history;
}

static void add_users(GPtrArray *names, Ledger *ledger, const GArray *clusters)
{
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) users = figures_users(ledger, cluster);
        FOR_EACH (const ClosedFigure, user, users)
            g_ptr_array_add(names, (void *)user->subject);
    }
}

GPtrArray *period_users(Ledger *ledger, Window window, bool restated)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GArray) closings = ledger_closings(ledger, window);
    FOR_EACH (const Closing, closing, closings) {
        g_autoptr(GArray) frozen = ledger_closed_clusters(ledger, closing->id);
        add_users(names, ledger, frozen);
    }
    if (restated || closings->len == 0 || !closings_cover(closings, window)) {
        g_autoptr(GArray) todays = ledger_clusters(ledger);
        add_users(names, ledger, todays);
    }
    return names;
}
