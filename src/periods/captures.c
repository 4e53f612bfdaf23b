#include "periods/captures.h"

#include "base/hostlist.h"
#include "ledger/facts/captures.h"
#include "ledger/jobs.h"
#include "model/node_lists.h"
#include "periods/records.h"
#include "placement/placement.h"

typedef struct {
    const char *cluster;
    Window began; /* only the captures of the jobs that began then */
    CaptureVisitor visit;
    void *context;
} Walk;

static void pass_on(const Capture *capture, void *context)
{
    const Walk *walk = context;
    Capture renamed = *capture;
    renamed.cluster = walk->cluster;
    if (capture->began[0] >= walk->began.from && capture->began[0] < walk->began.to)
        walk->visit(&renamed, walk->context);
}

static void visit_job(const Job *job, G_GNUC_UNUSED Window counted, void *walk)
{
    g_autofree char *nodelist = job->captured_count > 0 ? hostlist_canonical(job_row_nodelist(&job->row)) : NULL;
    if (nodelist == NULL)
        return;
    g_autoptr(GArray) gres = g_array_new(FALSE, FALSE, sizeof(CapturedGres));
    g_array_append_vals(gres, job->captured, (guint)job->captured_count);
    int64_t submit = job->row.submit, began = job_row_began(&job->row);
    /* The job has this capture, so if only a sealed one would fit, it is sealed. */
    bool sealed = !capture_fits_row(nodelist, false, &job->row);
    pass_on(&(Capture){job->row.id, {submit, submit}, {began, began}, g_intern_string(nodelist), NULL, sealed, gres},
            walk);
}

static void note_start(const Job *job, G_GNUC_UNUSED Window counted, void *earliest)
{
    *(int64_t *)earliest = MIN(*(int64_t *)earliest, job->span.from);
}

/* A job is placed with the help of its neighbours in time, so their captures count too. */
static void visit_todays(Ledger *ledger, const Cluster *cluster, Window window, Walk *walk)
{
    if (!ledger_has_captures(ledger))
        return;
    const int64_t margin = (int64_t)(PLACEMENT_LOOKAHEAD_DAYS + 1) * DAY_SECONDS;
    int64_t earliest = window.from;
    ledger_visit_stored_jobs(ledger, cluster, 0, (Window){window.from, window.from + 1}, 0, note_start, &earliest);
    ledger_visit_stored_jobs(ledger, cluster, 0, (Window){MAX(earliest - margin, 0), window.to + margin}, JOB_CAPTURES,
                             visit_job, walk);
}

typedef struct {
    Ledger *ledger;
    const Cluster *frozen;
    int64_t count;
} Copying;

static void copy_capture(const Capture *capture, void *context)
{
    Copying *copying = context;
    ledger_add_closed_capture(copying->ledger, copying->frozen, ++copying->count, capture);
}

void captures_freeze(Ledger *ledger, const Cluster *cluster, const Cluster *frozen, Window window)
{
    visit_todays(ledger, cluster, window,
                 &(Walk){cluster->name, ALL_TIME, copy_capture, &(Copying){ledger, frozen, 0}});
}

void period_visit_captures(Ledger *ledger, const Cluster *cluster, Window window, bool restated, CaptureVisitor visit,
                           void *context)
{
    g_autoptr(GArray) parts = period_parts_for_all_time(ledger, cluster, window, restated);
    FOR_EACH (const LedgerPart, part, parts) {
        Walk walk = {cluster->name, part->window, visit, context};
        if (part->cluster.closing != 0)
            ledger_visit_closed_captures(ledger, &part->cluster, pass_on, &walk);
        else
            visit_todays(ledger, cluster, window_intersect(part->window, window), &walk);
    }
}
