/* captures.h: what `scontrol -d show job` showed, kept until and after the job's row arrives. */
#pragma once

#include "ledger/ledger.h"
#include "model/capture.h"

/* In rising order of interest. */
typedef enum {
    CAPTURE_KNOWN,
    CAPTURE_NEW,
    CAPTURE_REFUSED,  /* it disagrees with an earlier one, which stands */
    CAPTURE_REPLACED, /* it is sealed, and disagrees with an earlier one that is not */
} CaptureOutcome;

CaptureOutcome ledger_store_capture(Ledger *ledger, const Capture *capture, int64_t now);
/* Whether the cluster has a job row with the capture's id and times. */
bool ledger_has_captured_job(Ledger *ledger, const Cluster *cluster, const Capture *capture);

bool ledger_has_captures(Ledger *ledger);
/* Sets job->captured from the capture with the row's id, submit time and set of nodes, if there is one. */
void ledger_attach_capture(Ledger *ledger, const Cluster *cluster, Job *job);
