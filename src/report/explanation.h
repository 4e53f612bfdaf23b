/* explanation.h: one job row with its holdings, steps and evidence, as JSON and as text. */
#pragma once

#include "model/job.h"

#include <jansson.h>
#include <stdio.h>

/* `suspensions` are SuspensionRow. The caller owns the result. */
json_t *explanation_new(const Calendar *calendar, const char *cluster, const Job *job, const GArray *suspensions);

/* Prints what explanation_new() made, for a terminal. */
void explanation_print(const json_t *row, FILE *stream);
