/* each_index.h: the page that lists a folder of statements. */
#pragma once

#include "report/statement/each.h"

/* The caller owns it. */
GArray *index_new(void);
void index_add(GArray *index, const Document *document, const char *file);
int64_t index_count_with_notes(const GArray *index);
/* `refusals` are sentences. The caller owns the result. */
GString *index_to_html(const GArray *index, const GPtrArray *refusals, const Selection *selection,
                       const EachRequest *request);
