/* captures.h: what `scontrol -d show job` showed. A capture can be stored before its job's row arrives. */
#pragma once

#include "ledger/ledger.h"
#include "model/capture.h"

/* `submit` is one of the capture's two submit times. This gives the CapturedGres elements of the stored capture with
 * the same job, time, nodes and cluster, and whether it is sealed. NULL if there is none. The caller owns the array. */
GArray *ledger_find_capture(Ledger *ledger, const Capture *capture, int64_t submit, bool *sealed);
/* Adds the capture, or puts it in the place of that one. */
void ledger_store_capture(Ledger *ledger, const Capture *capture, int64_t submit, int64_t now);
/* Whether the cluster has a job row with the capture's id and times. */
bool ledger_has_captured_job(Ledger *ledger, const Cluster *cluster, const Capture *capture);

bool ledger_has_captures(Ledger *ledger);
/* Sets job->captured from the best capture that fits the job's row, if there is one. */
void ledger_attach_capture(Ledger *ledger, const Cluster *cluster, Job *job);
