/* job_body.h: the capture in one body of `scontrol -d show job`, checked against the body's own totals. */
#pragma once

#include "model/capture.h"
#include "slurm/job_records.h"

/* The most GRES items, counted node by node, that one text may yield. */
enum { JOB_TEXT_ITEM_LIMIT = 20000000 };

/* Sets the times, nodelist and gres of `capture`, and leaves `gres` NULL if the body shows no GPUs, shards or MPS.
 * `seal` ends each of its times, or is "". `*budget` falls by the nodes and items that it expands. Returns what is
 * wrong with the body, or NULL. */
const char *job_body_read(const JobBody *body, const Calendar *calendar, const char *seal, size_t *budget,
                          Capture *capture);
