/* report_context.h: what a reader must know beside a report's rows, as members of its JSON and as sentences. */
#pragma once

#include "cli/command.h"
#include "usage/usage.h"

typedef struct {
    json_t *members;
    json_t *notes; /* one of the members */
} ReportContext;

/* Starts with the window, the gaps, the closed periods and their corrections. Check the ledger afterwards. */
ReportContext report_context_new(const Books *books, const UsageQuery *query, bool restated);
void report_context_clear(ReportContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportContext, report_context_clear)

void report_context_note(ReportContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds the MIG shares that were used, and the usage without a known share, a rate or a price. */
void report_context_add_types(ReportContext *context, Usage *usage, bool with_cost);

/* Whether the ledger has figures for any of the window. */
bool books_cover_any(const Books *books);
