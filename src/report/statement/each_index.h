/* each_index.h: the page that lists a folder of statements. */
#pragma once

#include "report/statement/each.h"

#define INDEX_STEM "index"

/* The caller owns it. */
GArray *index_new(void);
void index_add(GArray *index, const Document *document, const char *file);
/* Writes the page, and sums it up in a note. `refusals` are sentences. */
bool index_save(const GArray *index, const GPtrArray *refusals, const Selection *selection, const EachRequest *request,
                GError **error) G_GNUC_WARN_UNUSED_RESULT;
