/* json_job.h: the capture in one element of the `jobs` list of scontrol, squeue or slurmrestd. */
#pragma once

#include "model/capture.h"

#include <jansson.h>

/* Whether the element is from the controller. sacct's have no per-node GRES. */
bool json_job_is_live(const json_t *job);
/* As job_body_read(), and also sets the job id. Leaves `gres` NULL if the job is not running or suspended. */
const char *json_job_read(const json_t *job, size_t *budget, Capture *capture);
