/* explanation_text.h: the rows and steps of `gpuledger explain`, from their JSON to words. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* A row is followed either by its steps, or by the line that says why it has none. */
void explanation_print_row(const json_t *row, GString *out);
void explanation_print_step(const json_t *step, bool is_first, GString *out);
void explanation_print_no_steps(const json_t *row, GString *out);
