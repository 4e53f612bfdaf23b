#include "reconcile/day.h"

#include "base/windows.h"
#include "reconcile/day_findings.h"
#include "reconcile/hour_evidence.h"
#include "reconcile/replay/replay.h"
#include "reconcile/zone_checks.h"

#include <string.h>

static void add_hour(DayBalance *balance, const Worksheet *sheet, const Hour *hour)
{
    for (size_t t = 0; t < sheet->tres_count; t++) {
        const HourCell *cell = &hour->cells[t];
        if (!cell_is_tracked(cell))
            continue;
        HourBalance row = {.hour = hour->window.from,
                           .tres = sheet->tres[t],
                           .allocated_min = cell->allocated_min,
                           .allocated_max = cell->allocated_max};
        figures_columns(cell->ledger, row.ledger);
        memcpy(row.stored, cell->stored, sizeof row.stored);
        g_array_append_val(balance->hours, row);
    }
}

static void add_cause(DayBalance *balance, const Worksheet *sheet, const Hour *hour, const Entry *entry)
{
    int64_t amounts[COLUMN_COUNT];
    figures_columns(entry->change, amounts);
    HourCause cause = entry_to_cause(sheet, hour, entry, balance->text);
    for (cause.column = 0; cause.column < COLUMN_COUNT; cause.column++) {
        cause.amount = amounts[cause.column];
        if (cause.amount != 0)
            g_array_append_val(balance->causes, cause);
    }
}

DayBalance *reconcile_day(const DayFacts *facts, int64_t tolerance, GPtrArray *findings)
{
    g_autoptr(Worksheet) sheet = replay_day(facts);
    if (findings != NULL)
        day_findings_of_node_lists(facts, findings);
    if (findings != NULL && check_zone_of_hours(facts, findings)) {
        day_findings_of_causes(sheet, findings);
        day_findings_of_remainders(sheet, tolerance, findings);
        day_findings_of_reserved_usage(sheet, tolerance, findings);
    }

    DayBalance *balance = day_balance_new();
    for (Hour *hour = sheet->hours; hour < sheet->hours + sheet->hour_count; hour++) {
        add_hour(balance, sheet, hour);
        entries_keep_largest(hour->entries);
        FOR_EACH (const Entry, entry, hour->entries)
            add_cause(balance, sheet, hour, entry);
        balance->differs_from_replay |= hour->has_rows && !hour->agrees;
    }
    hour_evidence_of_day(sheet, balance->evidence);
    /* The job's true end may turn up with nothing else that differs. */
    FOR_EACH (const HourEvidence, hour, balance->evidence)
        balance->differs_from_replay |= hour->end_is_unknown;
    return balance;
}

void day_find_missing_cpu_jobs(const DayFacts *facts, GArray *lacking, GArray *unsummed)
{
    g_autoptr(Worksheet) sheet = replay_day(facts);
    size_t cpus = worksheet_tres_index(sheet, tres_get(TRES_CPU, NULL));
    for (const Hour *hour = sheet->hours; hour < sheet->hours + sheet->hour_count; hour++) {
        if (cpus == sheet->tres_count || hour->cells[cpus].row == NULL)
            windows_add(unsummed, hour->window);
        /* Only the associations' sums show a job in a reservation, or one in an hour that was cut at capacity. */
        else if (hour->excess > 0 || hour_account_surplus(sheet, hour) > 0)
            windows_add(lacking, hour->window);
    }
}
