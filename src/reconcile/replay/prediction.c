/* prediction.c: sacct does not show slurmdbd's sums. For such hours the replay stands in for them, so that what sreport
 * printed can still be set beside the ledger. */
#include "base/windows.h"
#include "reconcile/replay/boot_candidates.h"
#include "reconcile/replay/boot_waits.h"
#include "reconcile/replay/replay.h"
#include "reconcile/replay/rollup.h"

static void add_boot_waits(Worksheet *sheet)
{
    g_autoptr(GArray) candidates = boot_candidates(sheet->facts);
    FOR_EACH (const BootCandidate, candidate, candidates) {
        int64_t start = candidate->job->row.start;
        HourRange range = worksheet_hours(sheet, (Window){candidate->earliest, start});
        for (Hour *hour = range.first; candidate->follows_power_down && hour < range.end; hour++) {
            if (hour->is_predicted && hour->window.to <= start)
                boot_wait_enter(sheet, hour, (BootWait){candidate->job, MAX(candidate->earliest, hour->window.from)});
        }
    }
}

/* Without a registration, the inventory tells at what slurmdbd cuts the hour, unless it plainly lacks nodes. */
static int64_t inventory_capacity(const Worksheet *sheet, const Hour *hour, size_t tres)
{
    int64_t capacity = 0;
    const HourCell *cell = &hour->cells[tres];
    const GArray *periods = inventory_periods(sheet->facts->inventory);
    for (guint i = 0; cell->replay.allocated > cell->ledger.allocated && i < periods->len; i++) {
        const NodePeriod *period = &g_array_index(periods, NodePeriod, i);
        if (period->origin == ORIGIN_INVENTORY)
            capacity += node_period_count(period, sheet->tres[tres]) * window_overlap(period->window, hour->window);
    }
    return capacity >= cell->ledger.allocated ? capacity : 0;
}

static void write_rows(const Worksheet *sheet, Hour *hour)
{
    for (size_t t = 0; t < sheet->tres_count; t++) {
        HourCell *cell = &hour->cells[t];
        if (!cell->listed && hour->registrations->len > 0)
            continue;
        if (hour->registrations->len == 0)
            cell->replay.capacity = inventory_capacity(sheet, hour, t);
        Figures figures = rollup_clamp(cell->replay);
        cell->prediction = (UsageRow){.tres = sheet->tres[t],
                                      .allocated = figures.allocated,
                                      .down = figures.down,
                                      .planned_down = figures.planned_down,
                                      .idle = figures.capacity - figures_occupied(figures),
                                      .overcommitted = rollup_overcommitted(cell->replay)};
        cell->row = &cell->prediction;
        usage_row_columns(cell->row, cell->stored);
    }
    hour->has_rows = hour->agrees = true;
}

void stored_predict(Worksheet *sheet)
{
    const Prediction *prediction = sheet->facts->prediction;
    Hour *end = sheet->hours + sheet->hour_count;
    for (Hour *hour = sheet->hours; hour < end; hour++) {
        hour->is_predicted = !hour->has_rows && windows_overlap(prediction->hours, hour->window);
        if (hour->is_predicted)
            rollup_replay(sheet, hour, prediction->release);
    }
    if (prediction->has_boot_waits)
        add_boot_waits(sheet);
    for (Hour *hour = sheet->hours; hour < end; hour++) {
        if (hour->is_predicted)
            write_rows(sheet, hour);
    }
}
