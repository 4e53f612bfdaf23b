/* captures.h: what `scontrol -d show job` showed, kept until and after the job's row arrives. */
#pragma once

#include "ledger/ledger.h"
#include "model/job.h"

bool ledger_has_captures(Ledger *ledger);
/* Sets job->captured from the capture with the row's id, submit time and set of nodes, if there is one. */
void ledger_attach_capture(Ledger *ledger, const Cluster *cluster, Job *job);
