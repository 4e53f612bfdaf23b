/* usage_page.h: a usage report as a page of HTML. */
#pragma once

#include "report/usage/notes.h"

bool usage_page_save(const Selection *selection, const UsageQuery *query, Table *table, const ReportNotes *notes,
                     GError **error) G_GNUC_WARN_UNUSED_RESULT;
