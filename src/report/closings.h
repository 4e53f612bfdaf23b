/* closings.h: what `close` prints. */
#pragma once

#include "report/selection.h"

/* Appends what closing `window`, which is open, would freeze on every cluster. */
bool close_summary_add(GString *text, const Selection *selection, Window window,
                       GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Writes each close, reopening and seal that touches the window that was asked for, oldest first. */
bool closing_list_save(const Selection *selection, GError **error) G_GNUC_WARN_UNUSED_RESULT;
