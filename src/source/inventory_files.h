/* inventory_files.h: the nodes' GPUs, from the configured files and commands. */
#pragma once

#include "model/inventory.h"
#include "model/inventory_settings.h"

/* A NodeDescription of each node of `cluster`, for each set of dates that the entries have; empty if none applies to
 * it. The caller owns the array. A bad or missing file, or two entries that disagree about a node's GPUs at one time,
 * is an ERROR_INPUT. A command that fails is an ERROR_SOURCE. */
GArray *inventory_read(const InventorySettings *settings, const char *cluster,
                       GError **error) G_GNUC_WARN_UNUSED_RESULT;
