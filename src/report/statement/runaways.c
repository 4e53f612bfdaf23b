/* runaways.c: how much of a statement comes from jobs that may have stopped without an end being recorded. */
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"
#include "periods/figures.h"
#include "report/statement/lines.h"

typedef struct {
    Statement *statement;
    const Cluster *cluster;
    const GArray *suspects; /* ClosedFigure */
    const GArray *parents;
    Window covered;
} Search;

static void add_runaway(const Search *search, const Job *job, const char *name)
{
    Statement *statement = search->statement;
    g_autoptr(Usage) usage = usage_new(&(UsageQuery){
        .filter = statement->filter, .calendar = statement->calendar, .billing = statement->billing, .priced = true});
    usage_begin_cluster(usage, search->cluster, search->parents);
    usage_add_job(usage, job, window_intersect(job->span, search->covered));
    if (usage_groups(usage)->len == 0)
        return;
    amounts_add(&statement->runaways.amounts, usage_groups(usage)->pdata[0]);
    if (!g_ptr_array_find(statement->runaways.jobs, name, NULL))
        g_ptr_array_add(statement->runaways.jobs, (void *)name);
}

static void visit_job(const Job *job, G_GNUC_UNUSED Window counted, void *context)
{
    const Search *search = context;
    g_autofree char *name = g_strconcat("job ", job_row_label(&job->row).text, NULL);
    FOR_EACH (const ClosedFigure, suspect, search->suspects) {
        if (job->row.end == 0 && suspect->time == job->span.from && g_strcmp0(suspect->subject, name) == 0) {
            add_runaway(search, job, suspect->subject);
            return;
        }
    }
}

static void search_part(Statement *statement, const LedgerPart *part)
{
    Ledger *ledger = statement->selection->ledger;
    g_autoptr(GArray) suspects = figures_runaways(ledger, part);
    if (suspects->len == 0)
        return;
    g_autoptr(GArray) parents = ledger_account_parents(ledger, &part->cluster);
    g_autoptr(GArray) covered = ledger_coverage(ledger, &part->cluster, part->window);
    /* A job without an end runs up to the horizon, so it is among those of the last second. */
    FOR_EACH (const Window, piece, covered)
        ledger_visit_jobs(ledger, &part->cluster, (Window){piece->to - 1, piece->to},
                          JOB_HOLDINGS | JOB_DETAILS | JOB_SUSPENSIONS |
                              (part->cluster.closing == 0 ? JOB_RESTATED : 0),
                          visit_job, &(Search){statement, &part->cluster, suspects, parents, *piece});
}

void statement_add_runaways(Statement *statement, const GArray *clusters)
{
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) parts =
            ledger_parts(statement->selection->ledger, cluster, statement->window, statement->request.restated);
        FOR_EACH (const LedgerPart, part, parts)
            search_part(statement, part);
    }
}
