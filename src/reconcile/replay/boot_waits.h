/* boot_waits.h: Slurm stores a job as started as soon as it has its nodes. If they have to boot first, it sets the
 * start again once they are up, and does not roll up the hours in between again. Those hours still count the job. */
#pragma once

#include "reconcile/replay/worksheet.h"

/* Finds the waits that the stored rows count, and adds them to each hour's `waits`, replay and entries. Every hour must
 * have been replayed. */
void boot_waits_explain(Worksheet *sheet);

/* Adds one wait in that way. */
void boot_wait_enter(const Worksheet *sheet, Hour *hour, BootWait wait);

/* The job's row as the rollup saw it. */
static inline JobRow boot_wait_job_row(const BootWait *wait)
{
    JobRow row = wait->job->row;
    row.eligible = row.eligible != 0 ? row.eligible : row.submit; /* if it is held, that came later */
    row.start = wait->since;
    return row;
}
