/* rebuild.h: all that a second ledger needs, beside a dump, to come to the figures of a facility's statement. */
#pragma once

#include "format/bagit.h"
#include "report/evidence/terms.h"

/* Writes the bag's folder `rebuild`. Appends its files' names to the array `files`, and the commands that use them to
 * `commands`, each on an indented line. */
bool rebuild_save(const Selection *selection, const Statement *statement, Bag *bag, json_t *files, GString *commands,
                  GError **error) G_GNUC_WARN_UNUSED_RESULT;
