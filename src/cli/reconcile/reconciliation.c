#include "cli/reconcile/reconciliation.h"

#include <string.h>

#include "cli/reconcile/summaries.h"
#include "cli/reconcile/verdict.h"
#include "ledger/balances.h"
#include "ledger/history.h"
#include "reconcile/summary/account_summary.h"
#include "reconcile/summary/printed.h"
#include "slurm/saved_text.h"
#include "slurm/sreport.h"
#include "source/commands/program.h"

/* One cluster's part of the work. */
typedef struct {
    Reconciliation *result;
    Ledger *ledger;
    const Cluster *cluster;
    ClusterSummary *summary;
    const UsageTables *tables;
    const GArray *associations, *account_rows;
} Work;

static ReportKind report_kind(const ReconcileRequest *request)
{
    return request->accounts ? REPORT_ACCOUNTS : REPORT_UTILIZATION;
}

static void visit_day(const DayFacts *facts, void *accounts)
{
    account_summary_add_day(accounts, facts);
}

static void add_lines(const Work *work)
{
    ClusterSummary *summary = work->summary;
    if (!work->result->request.accounts) {
        g_autoptr(DayBalance) balance = ledger_balance(work->ledger, work->cluster, summary->window);
        cluster_summary_add_usage(summary, work->tables, balance, work->result->request.by);
        return;
    }
    g_autoptr(AccountSummary) accounts = account_summary_new(summary, work->tables, work->associations);
    ledger_visit_days(work->ledger, work->cluster, work->tables->calendar, summary->window, visit_day, accounts);
    account_summary_complete(accounts, work->account_rows);
}

static char *tres_option(const ClusterSummary *summary)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    GString *option = g_string_new("--tres=gres/gpu");
    g_hash_table_add(listed, (gpointer)tres_get(GRES_GPU, NULL));
    for (guint i = 0; i < summary->lines->len; i++) {
        const Tres *tres = ((const BalanceLine *)summary->lines->pdata[i])->tres;
        if (g_hash_table_add(listed, (gpointer)tres))
            g_string_append_printf(option, ",%s", tres->name);
    }
    return g_string_free(option, FALSE);
}

static PrintedReport *run_sreport(const Work *work, GError **error)
{
    const Invocation *call = work->result->call;
    ReportKind kind = report_kind(&work->result->request);
    Window window = work->summary->window;
    g_autofree char *tres = tres_option(work->summary);
    g_autofree char *cluster = g_strconcat("cluster=", work->cluster->name, NULL);
    g_autofree char *start = g_strconcat("start=", calendar_format_local(call->calendar, window.from).text, NULL);
    g_autofree char *end = g_strconcat("end=", calendar_format_local(call->calendar, window.to).text, NULL);
    g_autofree char *zone = g_strconcat("TZ=", calendar_zone(call->calendar), NULL);
    /* These field names mean the same in every release, which the default layout's do not. */
    const char *format = kind == REPORT_ACCOUNTS
                             ? "format=Cluster,Account,Login,TresName,Used"
                             : "format=Cluster,TresName,Allocated,Down,PlannedDown,Idle,Reserved,Reported";
    const char *arguments[] = {"--local", "-P",  "-t", "seconds", tres, "cluster", sreport_report_name(kind),
                               cluster,   start, end,  format,    NULL};

    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (char *const *word = call->config->sreport_command; word != NULL && *word != NULL; word++)
        g_ptr_array_add(argv, *word);
    if (argv->len == 0)
        g_ptr_array_add(argv, (gpointer) "sreport");
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        g_ptr_array_add(argv, (gpointer)arguments[i]);
    Program program = {.argv = (const char *const *)argv->pdata,
                       .environment = (const char *const[]){zone, "SLURM_TIME_FORMAT=standard", NULL},
                       .timeout_seconds = call->config->command_timeout};
    g_autofree char *text = program_run(&program, error);
    return text != NULL ? sreport_parse(text, "sreport's output", kind, call->calendar, error) : NULL;
}

static bool windows_equal(Window a, Window b)
{
    return a.from == b.from && a.to == b.to;
}

static bool refuse_window(const PrintedReport *report, const Calendar *calendar, Window printed, Window wanted,
                          const char *hint, GError **error)
{
    return error_set(error, ERROR_INPUT, "%s is for %s to %s, not for %s to %s\nhint: %s", report->name,
                     calendar_format(calendar, printed.from).text, calendar_format(calendar, printed.to).text,
                     calendar_format(calendar, wanted.from).text, calendar_format(calendar, wanted.to).text, hint);
}

static bool take_report(const Work *work, const PrintedReport *report, bool is_complete, GError **error)
{
    g_autoptr(GArray) clusters = ledger_clusters(work->ledger);
    return cluster_summary_take_printed(
        work->summary, work->tables, &(Printed){report, is_complete, clusters, work->associations, work->account_rows},
        error);
}

static bool take_command(const Work *work, GError **error)
{
    const Calendar *calendar = work->tables->calendar;
    Window wanted = work->summary->window;
    Window printed;
    g_autoptr(PrintedReport) report = run_sreport(work, error);
    if (report != NULL && printed_window(report, calendar, &wanted, &printed, error) &&
        (windows_equal(printed, wanted) ||
         refuse_window(report, calendar, printed, wanted, "pass a window that has ended, or use --tables", error)) &&
        take_report(work, report, true, error))
        return true;
    /* It is not the user's input that is at fault. */
    (*error)->code = ERROR_SOURCE;
    return false;
}

/* A window that was passed has to be the banner's, as typed or as sreport rounds it. */
static ClusterSummary *start_for_file(const Work *work, const PrintedReport *report, GError **error)
{
    const Invocation *call = work->result->call;
    Window asked = {call->has_window && call->window.from != 0 ? call->window.from : report->from[0],
                    call->has_window && call->window.to != TIME_MAX ? call->window.to : report->to[0]};
    g_autoptr(ClusterSummary) rounded = summary_start(work->ledger, work->cluster, call, asked, false);
    Window printed;
    if (!printed_window(report, call->calendar, call->has_window ? &rounded->window : NULL, &printed, error))
        return NULL;
    if (windows_equal(printed, rounded->window))
        return g_steal_pointer(&rounded);
    if (windows_equal(printed, asked))
        return summary_start(work->ledger, work->cluster, call, printed, true);
    refuse_window(report, call->calendar, printed, asked, "leave the window out, and the file's own is used", error);
    return NULL;
}

static void keep_tres(GPtrArray *lines, const GPtrArray *wanted)
{
    guint kept = 0;
    for (guint i = 0; i < lines->len; i++) {
        BalanceLine *line = lines->pdata[i];
        if (wanted->len > 0 && !g_ptr_array_find((GPtrArray *)wanted, line->tres, NULL))
            continue;
        lines->pdata[i] = lines->pdata[kept];
        lines->pdata[kept++] = line;
    }
    g_ptr_array_set_size(lines, (gint)kept);
}

static void add_notes(const Work *work)
{
    const ClusterSummary *summary = work->summary;
    const Calendar *calendar = work->tables->calendar;
    GPtrArray *notes = work->result->notes;
    if (!windows_equal(summary->asked, summary->window))
        g_ptr_array_add(
            notes,
            g_strdup_printf("sreport reports on whole hours up to now, so the window of %s is rounded to %s to %s",
                            summary->cluster.name, calendar_format(calendar, summary->window.from).text,
                            calendar_format(calendar, summary->window.to).text));
    for (guint i = 0; i < summary->unread->len; i++) {
        Window gap = g_array_index(summary->unread, Window, i);
        /* Nobody asked for the minutes before the first record that fill up its hour. */
        if (!work->result->call->has_window && gap.from == summary->window.from && window_seconds(gap) < HOUR_SECONDS)
            continue;
        g_ptr_array_add(notes, g_strdup_printf("not covered: the ledger has no figures for %s from %s to %s",
                                               summary->cluster.name, calendar_format(calendar, gap.from).text,
                                               calendar_format(calendar, gap.to).text));
    }
    if (summary->lines_not_printed > 0)
        g_ptr_array_add(notes, g_strdup_printf("sreport's output lacks %zu of the figures of %s, which are left out",
                                               summary->lines_not_printed, summary->cluster.name));
}

static bool fill_summary(Work work, const PrintedReport *file, GError **error)
{
    const ReconcileRequest *request = &work.result->request;
    ClusterSummary *summary = work.summary;
    summary->table = MIN(summary->table, request->by);
    g_autoptr(LoadedTables) loaded =
        usage_tables_load(work.ledger, work.cluster, work.result->call->calendar, summary->window);
    g_autoptr(GArray) associations = request->accounts ? ledger_associations(work.ledger, work.cluster) : NULL;
    g_autoptr(GArray) account_rows =
        request->accounts ? ledger_account_usage(work.ledger, work.cluster, summary->table, summary->window) : NULL;
    work.account_rows = account_rows;
    work.tables = &loaded->tables;
    work.associations = associations;
    if (cluster_summary_covers(summary, summary->window)) {
        add_lines(&work);
        if (!ledger_check(work.ledger, error) || (file != NULL && !take_report(&work, file, false, error)) ||
            (request->source == FIGURES_FROM_COMMAND && !take_command(&work, error)))
            return false;
    }
    keep_tres(summary->lines, request->tres);
    keep_tres(summary->root_lines, request->tres);
    cluster_summary_finish(summary, work.tables->calendar);
    add_notes(&work);
    return true;
}

static PrintedReport *read_file(const ReconcileRequest *request, const Calendar *calendar, GError **error)
{
    g_autofree char *text = saved_text_read(request->file, error);
    const char *name = strcmp(request->file, "-") == 0 ? "standard input" : request->file;
    return text != NULL ? sreport_parse(text, name, report_kind(request), calendar, error) : NULL;
}

/* A file or a --tres that matches nothing must not pass for a clean result. */
static bool check_not_empty(const Reconciliation *result, const PrintedReport *file, GError **error)
{
    const Calendar *calendar = result->call->calendar;
    bool covered = false;
    for (guint i = 0; i < result->summaries->len; i++) {
        const ClusterSummary *summary = result->summaries->pdata[i];
        if (summary->lines->len > 0)
            return true;
        covered |= cluster_summary_covers(summary, summary->window);
    }
    if (covered && result->request.tres->len > 0)
        return error_set(
            error, ERROR_INPUT,
            "there are no figures for %s in this window\nhint: without --tres, every TRES that has some is shown",
            ((const Tres *)result->request.tres->pdata[0])->name);
    if (file == NULL)
        return true;
    if (!covered)
        return error_set(
            error, ERROR_INPUT,
            "%s is for %s to %s, which is not covered by the ledger\nhint: `gpuledger run` reads what slurmdbd has",
            file->name, calendar_format(calendar, file->from[0]).text, calendar_format(calendar, file->to[0]).text);
    return error_set(error, ERROR_INPUT,
                     "%s has no line for the GPUs of cluster %s\nhint: run sreport for that cluster, with -T gres/gpu",
                     file->name, ((const ClusterSummary *)result->summaries->pdata[0])->cluster.name);
}

Reconciliation *reconciliation_new(const Books *books, const Invocation *call, const ReconcileRequest *request,
                                   GError **error)
{
    g_autoptr(PrintedReport) file = request->file != NULL ? read_file(request, call->calendar, error) : NULL;
    if (request->file != NULL && file == NULL)
        return NULL;
    g_autoptr(Reconciliation) result = g_new(Reconciliation, 1);
    *result = (Reconciliation){*request, call, summaries_new(), NULL, g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < books->clusters->len; i++) {
        Work work = {.result = result, .ledger = books->ledger, .cluster = &g_array_index(books->clusters, Cluster, i)};
        work.summary = file != NULL
                           ? start_for_file(&work, file, error)
                           : summary_start(work.ledger, work.cluster, call, summary_asked_window(books, call), false);
        if (work.summary == NULL)
            return NULL;
        g_ptr_array_add(result->summaries, work.summary);
        if (!fill_summary(work, file, error))
            return NULL;
    }
    result->findings = verdict_findings(books->ledger, result->summaries, call);
    return ledger_check(books->ledger, error) && check_not_empty(result, file, error) ? g_steal_pointer(&result) : NULL;
}

void reconciliation_free(Reconciliation *reconciliation)
{
    g_ptr_array_unref(reconciliation->summaries);
    g_clear_pointer(&reconciliation->findings, g_array_unref);
    g_ptr_array_unref(reconciliation->notes);
    g_free(reconciliation);
}

char *reconciliation_source_text(const Reconciliation *reconciliation, const ClusterSummary *summary)
{
    if (reconciliation->request.source == FIGURES_FROM_FILE)
        return g_strdup_printf("its saved output, %s", reconciliation->request.file);
    if (reconciliation->request.source == FIGURES_FROM_COMMAND)
        return g_strdup("the sreport command");
    return g_strdup_printf("slurmdbd's %s table, as the last run read it", grain_name(summary->table));
}
