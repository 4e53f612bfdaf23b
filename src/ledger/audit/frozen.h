/* frozen.h: what a close keeps of a cluster, and which records to read for which time. */
#pragma once

#include "ledger/ledger.h"
#include "model/capture.h"

/* A stretch of time that lies within one closed period, or outside all of them. */
typedef struct {
    Window window;
    Cluster cluster;      /* read the part's records with this one: it is the frozen copy in a closed period */
    const char *timezone; /* in which the part's days were counted; interned */
} LedgerPart;

/* The LedgerPart elements of `window`, in order. A period that was closed before the ledger knew the cluster has none.
 * With `restated`, there is one part, of today's records. The caller owns the array. */
GArray *ledger_parts(Ledger *ledger, const Cluster *cluster, Window window, bool restated);

/* Copies what `window` needs of the cluster, apart from its jobs and coverage. The close must have its copy of the jobs
 * already. Returns the frozen cluster. */
Cluster ledger_freeze_cluster(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window);

/* A number that a close worked out. Its text is interned. */
typedef struct {
    const char *figure, *subject;
    int64_t time, value;
} ClosedFigure;

void ledger_add_closed_figure(Ledger *ledger, const Cluster *frozen, ClosedFigure figure);
/* The ClosedFigure elements of that name, by subject and time. The caller owns the array. */
GArray *ledger_closed_figures(Ledger *ledger, const Cluster *frozen, const char *figure);

/* `number` sets the order in which the captures are visited. */
void ledger_add_closed_capture(Ledger *ledger, const Cluster *frozen, int64_t number, const Capture *capture);
/* `capture` lasts for the call only. */
typedef void (*CaptureVisitor)(const Capture *capture, void *context);
void ledger_visit_closed_captures(Ledger *ledger, const Cluster *frozen, CaptureVisitor visit, void *context);
