/* jobstats.h: the record that Princeton's jobstats leaves in a job's admin comment: "JS1:", then base64 of gzipped
 * JSON. In that, nodes.NAME.gpu_utilization maps each GPU's minor number to its mean percent. */
#pragma once

#include "model/facts.h"

/* Several times what the largest admin comment holds of a real record. */
enum { JOBSTATS_UNPACKED_LIMIT = 2 << 20 };

/* The row's `gpu_use`, from its `admin_comment`. The caller frees it. NULL unless that is a sound record with the row's
 * nodes and its total of GPUs. */
char *jobstats_gpu_use(const JobRow *row);
