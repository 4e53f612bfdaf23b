#include "reconcile/replay/replay.h"

#include "reconcile/replay/rollup.h"

static void enter_clamps(Hour *hour, size_t tres)
{
    const HourCell *cell = &hour->cells[tres];
    Figures cut = figures_add(rollup_clamp(cell->replay), cell->replay, -1);
    /* Of what the rollup cuts off, only the part by which the ledger's own jobs exceed the capacity is
     * over-capacity. */
    int64_t impossible = MIN(-cut.allocated, MAX(0, cell->allocated_min - cell->ledger.capacity));
    hour_enter(hour, tres, CAUSE_OVER_CAPACITY, NO_SUBJECT, (Figures){.allocated = -impossible});
    hour_enter(hour, tres, CAUSE_ALLOCATED_CLAMPED, NO_SUBJECT, (Figures){.allocated = cut.allocated + impossible});
    hour_enter(hour, tres, CAUSE_DOWNTIME_CLAMPED, NO_SUBJECT,
               (Figures){.down = cut.down, .planned_down = cut.planned_down});
    hour_enter(hour, tres, CAUSE_TYPED_CAPACITY_MISSING, NO_SUBJECT, (Figures){.capacity = cut.capacity});
}

static void close_cells(const Worksheet *sheet, Hour *hour)
{
    for (size_t t = 0; t < sheet->tres_count; t++) {
        const HourCell *cell = &hour->cells[t];
        if (cell->row != NULL) {
            enter_clamps(hour, t);
            continue;
        }
        /* Where there is no row, the rules that would have shaped it explain nothing. */
        entries_drop_tres(hour->entries, t);
        FindingCode absence = stored_absence_cause(sheet, hour, t);
        if (cell_is_tracked(cell) && absence != CAUSE_COUNT)
            hour_enter(hour, t, absence, NO_SUBJECT, figures_scale(cell->ledger, -1));
    }
}

/* Rows are keyed by the start of the hour's registration, so a rollup that finds another start writes a second row. */
static void add_older_rows(Worksheet *sheet)
{
    const GArray *usage = sheet->facts->usage;
    FOR_EACH (const UsageRow, row, usage) {
        Hour *hour = worksheet_hour_at(sheet, row->start);
        size_t t = worksheet_tres_index(sheet, row->tres);
        if (hour == NULL || hour->cells[t].row == row)
            continue;
        HourCell *cell = &hour->cells[t];
        int64_t columns[COLUMN_COUNT];
        usage_row_columns(row, columns);
        for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
            cell->stored[column] += columns[column];
        if (row->modified < cell->row->modified)
            hour_enter(hour, t, CAUSE_ROW_LEFT_BEHIND, NO_SUBJECT,
                       (Figures){columns[COLUMN_ALLOCATED], columns[COLUMN_DOWN], columns[COLUMN_PLANNED_DOWN],
                                 columns[COLUMN_REPORTED]});
    }
}

Worksheet *replay_day(const DayFacts *facts)
{
    Worksheet *sheet = worksheet_new(facts);
    if (sheet->tres_count == 0)
        return sheet;
    allocated_sum(sheet);
    stored_explain(sheet);
    if (facts->prediction != NULL)
        stored_predict(sheet);
    allocated_attribute(sheet);
    downtime_account(sheet);
    reported_account(sheet);
    for (size_t i = 0; i < sheet->hour_count; i++)
        close_cells(sheet, &sheet->hours[i]);
    add_older_rows(sheet);
    for (size_t i = 0; i < sheet->hour_count; i++)
        entries_merge(sheet->hours[i].entries);
    return sheet;
}
