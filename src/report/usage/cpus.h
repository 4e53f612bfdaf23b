/* cpus.h: what `report --tres` adds to a report. */
#pragma once

#include "report/usage/notes.h"

/* Refuses the keys and filters that take a part of a job. */
bool cpus_check_query(const UsageQuery *query, GError **error) G_GNUC_WARN_UNUSED_RESULT;

typedef struct {
    GresKind kind;
    Column column;
} CpuColumn;

enum { CPU_COLUMN_COUNT = 4 };
extern const CpuColumn CPU_COLUMNS[CPU_COLUMN_COUNT];
Cell cpu_cell(const CpuColumn *column, const CpuSeconds *sum);

/* Says whether the figures are of all jobs, and which are unknown. Check the ledger afterwards. */
void report_notes_add_cpus(ReportNotes *notes, const Selection *selection, Usage *usage,
                           const bool shows_tres[TRES_KIND_COUNT]);
