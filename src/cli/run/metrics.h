/* metrics.h: the textfile for Prometheus's node_exporter. docs/monitoring.md lists its contents. */
#pragma once

#include "cli/command.h"

/* Replaces config->metrics_file whole. It covers every cluster of the ledger, and dates a success at call->now. */
bool metrics_write(const Invocation *call, Ledger *ledger, GError **error) G_GNUC_WARN_UNUSED_RESULT;
