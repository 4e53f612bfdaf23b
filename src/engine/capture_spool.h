/* capture_spool.h: captures that wait in a folder beside the ledger, because a run was writing when they were taken. */
#pragma once

#include "model/capture.h"

/* Adds one file, atomically. Failures are ERROR_LEDGER. */
bool capture_spool_write(const char *ledger_path, const GArray *captures, GError **error);

/* The paths of the waiting files, oldest first. The caller owns the array. */
GPtrArray *capture_spool_list(const char *ledger_path);
/* A file's Capture elements, which the caller owns. */
GArray *capture_spool_read(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Call it once what the files held is committed. */
void capture_spool_remove(const GPtrArray *paths);
