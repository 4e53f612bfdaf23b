/* job_columns.h: the columns of the job table, and their checksum. For the files of ledger/ only. */
#pragma once

#include "ledger/facts/job_rows.h"
#include "ledger/sqlite/query.h"

/* Both are layouts of StoredJob. The second has only the columns that figures are worked out from. */
extern const RowLayout JOB_ROWS, JOB_ROWS_FOR_FIGURES;

/* Sets the members that follow from the row: its indexed times and its checksum. */
void stored_job_complete(StoredJob *job);
