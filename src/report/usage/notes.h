/* notes.h: what a reader must know beside a report's rows, as members of its JSON and as sentences. */
#pragma once

#include "report/selection.h"
#include "usage/usage.h"

typedef struct {
    json_t *members;
    json_t *sentences; /* one of the members */
} ReportNotes;

/* Starts with the window, the gaps, the closed periods and their corrections. Check the ledger afterwards. */
ReportNotes report_notes_new(const Selection *selection, const UsageQuery *query, bool restated);
void report_notes_clear(ReportNotes *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportNotes, report_notes_clear)

void report_notes_add(ReportNotes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds the MIG shares that were used, and the usage without a known share, a rate or a price. */
void report_notes_add_types(ReportNotes *notes, Usage *usage, bool with_cost);
/* Adds the types that are known only from a later inventory. Check the ledger afterwards. */
void report_notes_add_hardware(ReportNotes *notes, const Selection *selection, const Usage *usage);
