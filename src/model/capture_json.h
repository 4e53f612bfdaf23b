/* capture_json.h: captures as JSON, for the spool and for evidence folders. */
#pragma once

#include "model/capture.h"

#include <jansson.h>

/* A file of captures has this first line, and then one capture on each line. */
#define CAPTURE_LINES_HEADER "{\"gpuledger_captures\":1}\n"

/* The caller owns the result. */
json_t *capture_to_json(const Capture *capture);
/* Appends to `captures`. False if `packed`, which may be NULL, is no capture. */
bool capture_from_json(json_t *packed, GArray *captures);
/* Appends the captures of such a file's text. Failures are ERROR_INPUT, and start with `name`. */
bool capture_lines_read(const char *name, const char *text, GArray *captures, GError **error) G_GNUC_WARN_UNUSED_RESULT;
