/* job_columns.h: the columns of the job table, and their checksum. For the files of ledger/ only. */
#pragma once

#include "ledger/facts/job_rows.h"
#include "ledger/sqlite/query.h"

/* All are layouts of StoredJob. The first has every column, and only it can write rows. */
extern const RowLayout JOB_ROWS, JOB_ROWS_IN_DETAIL;
/* The columns that figures are worked out from. */
extern const RowLayout JOB_ROWS_FOR_FIGURES;
/* Of those, the job's id, owner, state, span and TRES; and the same with its name and label. */
extern const RowLayout JOB_ROWS_FOR_SUMS, JOB_ROWS_FOR_LABELLED_SUMS;
/* Of those, what bears on slurmdbd's rollup. That leaves out the owner's names. */
extern const RowLayout JOB_ROWS_FOR_REPLAY;

/* Sets the members that follow from the row: its indexed times and its checksum. */
void stored_job_complete(StoredJob *job);
