/* metrics.h: the textfile for Prometheus's node_exporter. docs/guides/monitoring.md lists its contents. */
#pragma once

#include "ledger/ledger.h"

/* Replaces the file whole. It covers every cluster of the ledger, and gives `now` as the time of the last success. */
bool metrics_save(Ledger *ledger, const char *path, int64_t now, GError **error) G_GNUC_WARN_UNUSED_RESULT;
