/* step_list.h: a job's steps as one row of the `step_list` table, whose comment gives the encoding. */
#pragma once

#include "ledger/query.h"

/* By id, then heterogeneous component. */
gint step_row_compare(gconstpointer a, gconstpointer b);

/* Appends the StepRow elements of the query's current row. Their node lists last until its next row. */
void step_list_read(Query *query, uint64_t job_key, GArray *steps);
/* Whether that row still matches its checksum. */
bool step_list_is_intact(Query *query);
/* Replaces the job's steps by `steps`, which are in order. `buffer` is scratch space. */
void step_list_store(Ledger *ledger, int64_t job, const StepRow *steps, size_t count, GString *buffer);
