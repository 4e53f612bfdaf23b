/* archived_history.c: events, reservations and slurmdbd's sums from archives. */
#include "engine/import/archived.h"
#include "ledger/facts/account_usage.h"
#include "ledger/facts/archives.h"
#include "ledger/facts/events.h"
#include "ledger/facts/slurm_usage.h"
#include "model/cpus.h"

/* Where an archive has a row, a purge is why the source lacks it. */
static void excuse_reservation(Import *import, const ReservationRow *row)
{
    for (guint i = import->missing_reservations->len; i > 0; i--) {
        const ReservationRow *missing = &g_array_index(import->missing_reservations, ReservationRow, i - 1);
        if (missing->id == row->id && missing->start == row->start)
            g_array_remove_index_fast(import->missing_reservations, i - 1);
    }
}

static void merge_event(ArchiveMerge *merge, const EventRow *event)
{
    Import *import = merge->import;
    EventRow known;
    if (event->end == 0 || archive_is_ahead(merge, event->end))
        return;
    import->purged_to = MAX(import->purged_to, event->start + 1);
    if (ledger_find_event(import->ledger, &import->cluster, event, &known)) {
        merge->is_ahead |= known.end == 0;
        return;
    }
    merge->has_events = true;
    ledger_store_event(import->ledger, &import->cluster, event, LEFT_SOURCE);
    import_mark(import, import->stale, event_window(event));
}

/* The ledger may have seen a reservation only before it was cut short or extended. The archive has its last state. */
static void merge_reservation(ArchiveMerge *merge, const ReservationRow *row)
{
    Import *import = merge->import;
    /* Since 24.11 a purge also takes reservations that were removed before they began. */
    if (row->start >= merge->horizon || ledger_reservation_is_in_source(import->ledger, &import->cluster, row))
        return;
    excuse_reservation(import, row);
    ReservationRow known = {0};
    ledger_find_reservation(import->ledger, &import->cluster, row, &known);
    ledger_store_reservation(import->ledger, &import->cluster, row, LEFT_SOURCE);
    import_mark(import, import->stale, (Window){row->start, MAX(row->end, known.end)});
}

/* The archives of 19.05 do not say when a sum was written. Its creation time stays 0, and marks it as one of those. */
static int64_t when_written(const Import *import, Grain grain, int64_t start, int64_t modified)
{
    return modified != 0 ? modified : calendar_period(import->settings->calendar, grain, start).to;
}

static void merge_sum(ArchiveMerge *merge, UsageRow row)
{
    Import *import = merge->import;
    UsageRow known;
    row.modified = when_written(import, row.grain, row.start, row.modified);
    if (archive_is_ahead(merge, row.start + 1) ||
        (ledger_find_slurm_usage(import->ledger, &import->cluster, &row, &known) && known.modified >= row.modified))
        return;
    merge->has_sums = true;
    ledger_store_slurm_usage(import->ledger, &import->cluster, &row, LEFT_SOURCE);
    import_mark_usage(import, row.grain, row.start);
}

/* A period that slurmdbd rolled up again after the purge has new rows, and the archived ones are no part of it. */
static bool is_superseded(Import *import, const AccountUsageRow *row)
{
    UsageRow like = {.grain = row->grain, .start = row->start, .tres = row->tres}, total;
    return row->modified != 0 && ledger_find_slurm_usage(import->ledger, &import->cluster, &like, &total) &&
           is_rolled_anew(total.created, row->modified);
}

static void merge_account_sums(ArchiveMerge *merge, const GArray *rows)
{
    Import *import = merge->import;
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(AccountUsageRow));
    FOR_EACH (const AccountUsageRow, row, rows) {
        if (archive_is_ahead(merge, row->start + 1) || is_superseded(import, row))
            continue;
        AccountUsageRow dated = *row;
        dated.modified = when_written(import, row->grain, row->start, row->modified);
        g_array_append_val(wanted, dated);
    }
    g_autoptr(GArray) hours = ledger_store_archived_account_usage(import->ledger, &import->cluster, wanted);
    FOR_EACH (const int64_t, hour, hours)
        import_mark(import, import->stale_if_differing, (Window){*hour, *hour});
}

void merge_archived_history(ArchiveMerge *merge, const FactBatch *batch)
{
    FOR_EACH (const EventRow, event, batch->events)
        merge_event(merge, event);
    FOR_EACH (const ReservationRow, row, batch->reservations)
        merge_reservation(merge, row);
    FOR_EACH (const UsageRow, row, batch->usage)
        merge_sum(merge, *row);
    merge_account_sums(merge, batch->account_usage);
}

/* The seconds that the rollup divided among the row's columns. The row has only the period's last count. */
static int64_t capacity_of(const UsageRow *row, Window period, const GArray *cluster_events)
{
    int64_t seconds = 0;
    int64_t registered = 0;
    FOR_EACH (const EventRow, event, cluster_events) {
        int64_t overlap = event->state == 0 ? window_overlap(event_window(event), period) : 0;
        seconds += overlap * tres_set_count(event->tres, row->tres);
        registered += overlap;
    }
    return registered > 0
               ? seconds
               : MIN(row->count, tres_is_gres(row->tres) ? GRES_COUNT_LIMIT : CPU_COUNT_LIMIT) * window_seconds(period);
}

static int64_t planned_down_of(const Import *import, const UsageRow *row, const GArray *cluster_events)
{
    Window period = calendar_period(import->settings->calendar, row->grain, row->start);
    if (row->grain != GRAIN_HOUR) {
        Cluster with_cpus = cluster_with_cpus(&import->cluster);
        g_autoptr(GArray) parts = ledger_slurm_usage(import->ledger, &with_cpus, (Grain)(row->grain - 1), period);
        int64_t sum = 0;
        FOR_EACH (const UsageRow, part, parts)
            sum += part->tres == row->tres ? part->planned_down : 0;
        if (parts->len > 0)
            return sum;
    }
    return MAX(0, capacity_of(row, period, cluster_events) - row->allocated - row->down - row->idle - row->planned);
}

/* Those archives also lack Planned Down, which is what the other columns leave of the capacity. */
void complete_archived_sums(const ArchiveMerge *merge)
{
    Import *import = merge->import;
    if (!merge->has_sums && !merge->has_events)
        return;
    Cluster with_cpus = cluster_with_cpus(&import->cluster);
    g_autoptr(GArray) events = ledger_cluster_events(import->ledger, &with_cpus);
    g_autoptr(GArray) rows = ledger_undated_usage(import->ledger, &import->cluster);
    FOR_EACH (UsageRow, row, rows) {
        int64_t planned_down = planned_down_of(import, row, events);
        if (planned_down == row->planned_down)
            continue;
        row->planned_down = planned_down;
        ledger_store_slurm_usage(import->ledger, &import->cluster, row, LEFT_SOURCE);
        import_mark_usage(import, row->grain, row->start);
    }
}
