#include "report/reconciliation/reconciliation.h"

#include "base/strings.h"
#include "base/windows.h"
#include "ledger/derived/balances.h"
#include "ledger/facts/account_usage.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/cpu_windows.h"
#include "ledger/facts/slurm_usage.h"
#include "model/cpus.h"
#include "reconcile/summary/account_summary.h"
#include "reconcile/summary/printed.h"
#include "reconcile/summary/sreport_rules.h"
#include "report/listing_doubts.h"
#include "report/reconciliation/forecast.h"
#include "report/reconciliation/verdict.h"
#include "slurm/saved_text.h"
#include "slurm/sreport.h"

#include <string.h>

/* One cluster's part of the work. */
typedef struct {
    Reconciliation *result;
    Ledger *ledger;
    const Cluster *cluster;
    ClusterSummary *summary;
    UsageTables *tables;
    const GArray *associations;
    /* Where the window has time that was read from sacct: */
    const Forecast *forecast;
    Doubts doubts;
} Work;

static ReportKind report_kind(const ReconcileRequest *request)
{
    return request->accounts ? REPORT_ACCOUNTS : REPORT_UTILIZATION;
}

/* An end that was not given is cut to a whole hour, so that nothing needs rounding. */
static Window asked_window(const Selection *selection)
{
    const ReportSettings *settings = selection->settings;
    Window window = selection->window;
    if (!settings->has_window || settings->window.from == 0)
        window.from = calendar_period(settings->calendar, GRAIN_HOUR, window.from).from;
    if (!settings->has_window || settings->window.to == TIME_MAX)
        window.to = MAX(calendar_period(settings->calendar, GRAIN_HOUR, window.to).from,
                        calendar_period(settings->calendar, GRAIN_HOUR, window.from).to);
    return window;
}

/* A summary without lines. With `exact`, `asked` is a window that sreport has already rounded. */
static ClusterSummary *summary_start(Ledger *ledger, const Cluster *cluster, const ReportSettings *settings,
                                     Window asked, bool exact)
{
    /* Nothing that slurmdbd has written is in the future, whatever this machine's clock says. */
    int64_t now = MAX(settings->now, cluster->horizon);
    Window window = exact ? asked : sreport_window(settings->calendar, cluster->release, asked, now);
    g_autoptr(GArray) coverage = ledger_coverage(ledger, cluster, ALL_TIME);
    return cluster_summary_new(cluster, asked, window, sreport_table(settings->calendar, window, now), coverage);
}

ClusterSummary *reconcile_part(const Selection *selection, const LedgerPart *part, Window asked, Grain coarsest)
{
    /* slurmdbd's days and months are those of the zone that the part was counted in. */
    g_autoptr(Calendar) calendar = calendar_new(part->timezone, NULL);
    ReportSettings settings = *selection->settings;
    settings.calendar = calendar != NULL ? calendar : settings.calendar;
    ClusterSummary *summary = summary_start(selection->ledger, &part->cluster, &settings, asked, false);
    summary->table = MIN(summary->table, coarsest);
    g_autoptr(UsageTables) tables = ledger_usage_tables(selection->ledger, &part->cluster, summary->window);
    tables->calendar = settings.calendar;
    g_autoptr(DayBalance) balance = ledger_balance(selection->ledger, &part->cluster, summary->window);
    cluster_summary_add_usage(summary, tables, balance, WHOLE_WINDOW);
    cluster_summary_finish(summary, tables->calendar);
    return summary;
}

typedef struct {
    const Work *work;
    AccountSummary *accounts;
    int64_t rows_to; /* the table's rows before this have been added */
} AccountWalk;

/* Adds the table's rows of the days or months that are over at `time`, one period after another. */
static void add_account_rows(AccountWalk *walk, int64_t time)
{
    const Work *work = walk->work;
    const ClusterSummary *summary = work->summary;
    while (walk->rows_to < summary->window.to) {
        Window period = calendar_period(work->tables->calendar, MAX(summary->table, GRAIN_DAY), walk->rows_to);
        if (period.to > time)
            return;
        g_autoptr(GArray) rows = ledger_account_usage(work->ledger, work->cluster, summary->table,
                                                      window_intersect(period, summary->window));
        account_summary_add_rows(walk->accounts, rows);
        walk->rows_to = period.to;
    }
}

static void add_account_day(const DayFacts *facts, void *context)
{
    AccountWalk *walk = context;
    account_summary_add_day(walk->accounts, facts);
    add_account_rows(walk, facts->day.to);
}

/* The ledger stores no balances for accounts or CPUs, and no forecasts, so for those each day is replayed now. */
static void add_lines(const Work *work)
{
    ClusterSummary *summary = work->summary;
    bool of_accounts = work->result->request.accounts;
    g_autoptr(DayBalance) balance = work->forecast != NULL || (work->cluster->with_cpus && !of_accounts)
                                        ? forecast_balance(work->ledger, summary, work->forecast, work->tables)
                                    : of_accounts ? NULL
                                                  : ledger_balance(work->ledger, work->cluster, summary->window);
    if (!of_accounts) {
        cluster_summary_add_usage(summary, work->tables, balance, work->result->request.by);
        return;
    }
    g_autoptr(AccountSummary) accounts = account_summary_new(summary, work->tables, work->associations);
    AccountWalk walk = {work, accounts, summary->window.from};
    days_visit(work->ledger, summary, work->forecast, add_account_day, &walk);
    add_account_rows(&walk, INT64_MAX);
    account_summary_complete(accounts);
}

static char *tres_names(const ClusterSummary *summary)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    GString *names = g_string_new("gres/gpu");
    g_hash_table_add(listed, (gpointer)tres_get(GRES_GPU, NULL));
    for (guint i = 0; i < summary->lines->len; i++) {
        const Tres *tres = ((const BalanceLine *)summary->lines->pdata[i])->tres;
        if (g_hash_table_add(listed, (gpointer)tres))
            g_string_append_printf(names, ",%s", tres->name);
    }
    return g_string_free(names, FALSE);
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
    PrintedReport checkable = *report;
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
        checkable.has_column[column] &= column_can_be_checked(column, work->doubts);
    ClusterSummary *summary = work->summary;
    g_autoptr(GArray) account_rows =
        work->result->request.accounts
            ? ledger_account_usage(work->ledger, work->cluster, summary->table, summary->window)
            : NULL;
    return cluster_summary_take_printed(
        summary, work->tables, &(Printed){&checkable, is_complete, clusters, work->associations, account_rows}, error);
}

/* sreport succeeds even if it may show the user nothing, which must not pass for agreement. */
static bool check_has_rows(const ClusterSummary *summary, const PrintedReport *report, GError **error)
{
    bool has_usage = false;
    FOR_EACH_POINTER (const BalanceLine, line, summary->lines)
        has_usage |= line->sreport != 0;
    if (report->rows->len > 0 || !has_usage)
        return true;
    return error_set(error, ERROR_SOURCE,
                     "sreport printed no rows for the GPUs of cluster %s, although slurmdbd had sums for that window\n"
                     "hint: with PrivateData in slurmdbd.conf, run it as a Slurm operator; if the sums have been "
                     "purged, or without that right, use --tables",
                     summary->cluster.name);
}

static bool take_command(const Work *work, PrintedReport **asked, GError **error)
{
    const Calendar *calendar = work->tables->calendar;
    Window wanted = work->summary->window;
    Window printed;
    const ReconcileRequest *request = &work->result->request;
    g_autofree char *tres = tres_names(work->summary);
    SreportQuestion question = {report_kind(request), work->cluster->name, tres, wanted, calendar};
    const PrintedReport *report = *asked =
        *asked != NULL ? *asked : request->ask_sreport(&question, request->context, error);
    if (report != NULL && printed_window(report, calendar, &wanted, &printed, error) &&
        (windows_equal(printed, wanted) ||
         refuse_window(report, calendar, printed, wanted, "pass a window that has ended, or use --tables", error)) &&
        check_has_rows(work->summary, report, error) && take_report(work, report, true, error))
        return true;
    /* It is not the user's input that is at fault. */
    (*error)->code = ERROR_SOURCE;
    return false;
}

/* A window that was passed has to be the banner's, as typed or as sreport rounds it. */
static ClusterSummary *start_for_file(const Work *work, const PrintedReport *report, GError **error)
{
    const ReportSettings *settings = work->result->settings;
    Window asked = {settings->has_window && settings->window.from != 0 ? settings->window.from : report->from[0],
                    settings->has_window && settings->window.to != TIME_MAX ? settings->window.to : report->to[0]};
    g_autoptr(ClusterSummary) rounded = summary_start(work->ledger, work->cluster, settings, asked, false);
    Window printed;
    if (!printed_window(report, settings->calendar, settings->has_window ? &rounded->window : NULL, &printed, error))
        return NULL;
    if (windows_equal(printed, rounded->window))
        return g_steal_pointer(&rounded);
    if (windows_equal(printed, asked))
        return summary_start(work->ledger, work->cluster, settings, printed, true);
    refuse_window(report, settings->calendar, printed, asked, "leave the window out, and the file's own is used",
                  error);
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
    const Calendar *calendar = work->result->settings->calendar;
    GPtrArray *notes = work->result->notes;
    if (!windows_equal(summary->asked, summary->window))
        strings_add(notes, "sreport reports on whole hours up to now, so the window of %s is rounded to %s to %s",
                    summary->cluster.name, calendar_format(calendar, summary->window.from).text,
                    calendar_format(calendar, summary->window.to).text);
    FOR_EACH (const Window, gap, summary->unread) {
        /* Without a window, the first hour is filled up with the minutes before the first record. That is no gap. */
        if (!work->result->settings->has_window && gap->from == summary->window.from &&
            window_seconds(*gap) < HOUR_SECONDS)
            continue;
        strings_add(notes, "not covered: the ledger has no figures for %s from %s to %s", summary->cluster.name,
                    calendar_format(calendar, gap->from).text, calendar_format(calendar, gap->to).text);
    }
    if (summary->cluster.with_cpus && work->result->summaries->len == 1)
        strings_add(notes, "Idle includes sreport's Planned, and what a cause says of GPUs holds for these TRES too");
    if (summary->lines_not_printed > 0)
        strings_add(notes, "sreport's output lacks %zu of the figures of %s, which are left out",
                    summary->lines_not_printed, summary->cluster.name);
}

static void allow_for_waits(Work work, int64_t unit)
{
    ClusterSummary *summary = work.summary;
    Forecast longest = *work.forecast;
    longest.prediction.has_boot_waits = true;
    g_autoptr(ClusterSummary) with_waits =
        cluster_summary_new(work.cluster, summary->asked, summary->window, GRAIN_HOUR, longest.prediction.hours);
    g_autoptr(UsageTables) tables = work.tables = ledger_usage_tables(work.ledger, work.cluster, summary->window);
    work.summary = with_waits;
    work.forecast = &longest;
    add_lines(&work);
    summary_allow_for_waits(summary, with_waits, unit > 1 ? unit : 0);
}

/* `*asked` keeps the command's answer for the next call. */
static bool compare(Work work, const PrintedReport *file, PrintedReport **asked, GError **error)
{
    const ReconcileRequest *request = &work.result->request;
    ClusterSummary *summary = work.summary;
    g_autoptr(UsageTables) tables = ledger_usage_tables(work.ledger, work.cluster, summary->window);
    g_autoptr(GArray) associations = request->accounts ? ledger_associations(work.ledger, work.cluster) : NULL;
    work.tables = tables;
    work.associations = associations;
    add_lines(&work);
    summary_drop_unchecked(summary, work.doubts);
    if (!ledger_check(work.ledger, error) || (file != NULL && !take_report(&work, file, false, error)) ||
        (request->source == FIGURES_FROM_COMMAND && !take_command(&work, asked, error)))
        return false;
    summary_drop_unchecked(summary, work.doubts);
    const PrintedReport *printed = file != NULL ? file : *asked;
    if (printed != NULL && work.forecast != NULL && work.forecast->has_power_downs &&
        summary_unexplained_size(summary) > 0)
        allow_for_waits(work, printed->unit);
    return true;
}

/* Leaves the lines of the closest forecast in the work's summary. */
static bool compare_forecasts(Work work, GArray *hours, const PrintedReport *file, PrintedReport **asked,
                              GError **error)
{
    ClusterSummary *best = work.summary;
    g_autoptr(GArray) forecasts = forecasts_new(work.ledger, best, hours, work.doubts);
    g_autoptr(GArray) coverage = ledger_coverage(work.ledger, work.cluster, ALL_TIME);
    int64_t least = INT64_MAX;
    for (guint i = 0; i < forecasts->len && least > 0; i++) {
        g_autoptr(ClusterSummary) tried =
            cluster_summary_new(work.cluster, best->asked, best->window, GRAIN_HOUR, coverage);
        tried->cluster.rolled_to[GRAIN_HOUR] =
            calendar_period(work.result->settings->calendar, GRAIN_HOUR, work.cluster->horizon).to;
        work.summary = tried;
        work.forecast = &g_array_index(forecasts, Forecast, i);
        if (!compare(work, file, asked, error))
            return false;
        if (summary_unexplained_size(tried) < least) {
            least = summary_unexplained_size(tried);
            ClusterSummary worse = *best;
            *best = *tried;
            *tried = worse;
        }
    }
    return true;
}

static bool fill_summary(Work work, const PrintedReport *file, GError **error)
{
    const ReconcileRequest *request = &work.result->request;
    ClusterSummary *summary = work.summary;
    summary->table = MIN(summary->table, request->by);
    g_autoptr(GArray) unsummed = ledger_unsummed_time(work.ledger, work.cluster, summary->window);
    bool forecasts = unsummed->len > 0 && request->source != FIGURES_FROM_TABLES;
    if (unsummed->len > 0 && !forecasts &&
        window_overlap(ledger_usage_extent(work.ledger, work.cluster), summary->window) == 0)
        return error_set(
            error, ERROR_INPUT,
            "the ledger has %s from sacct, which does not show slurmdbd's sums\n"
            "hint: compare with sreport's own output, through --sreport or --sreport-file FILE and without --by",
            work.cluster->name);
    work.doubts = forecasts ? ledger_doubts(work.ledger, work.cluster, summary->window) : 0;
    g_autoptr(PrintedReport) asked = NULL;
    if (cluster_summary_covers(summary, summary->window) &&
        !(forecasts ? compare_forecasts(work, unsummed, file, &asked, error) : compare(work, file, &asked, error)))
        return false;
    keep_tres(summary->lines, request->tres);
    keep_tres(summary->root_lines, request->tres);
    cluster_summary_finish(summary, work.result->settings->calendar);
    add_notes(&work);
    if (forecasts)
        notes_add_unchecked(work.result->notes, summary, report_kind(request), work.doubts);
    doubts_add_about_listings(work.result->notes, work.ledger, work.cluster, summary->window, true,
                              DOUBTS_OF_USAGE | doubt_bit(DOUBT_ROLLUP_FIELDS));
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
    const Calendar *calendar = result->settings->calendar;
    bool covered = false;
    FOR_EACH_POINTER (const ClusterSummary, summary, result->summaries) {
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
                     "%s has no line for the GPUs of cluster %s\nhint: run sreport for that cluster, with -T gres/gpu, "
                     "and as a Slurm operator if slurmdbd.conf has PrivateData",
                     file->name, ((const ClusterSummary *)result->summaries->pdata[0])->cluster.name);
}

static bool asks_for_cpus(const ReconcileRequest *request)
{
    FOR_EACH_POINTER (const Tres, tres, request->tres) {
        if (!tres_is_gres(tres))
            return true;
    }
    return false;
}

static bool check_has_cpu_jobs(const Selection *selection, GError **error)
{
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        g_autoptr(GArray) read = ledger_cpu_windows(selection->ledger, cluster, CPU_WINDOWS_READ);
        if (read->len > 0)
            return true;
    }
    return ledger_check(selection->ledger, error) &&
           error_set(error, ERROR_INPUT,
                     "the ledger has only the jobs that held GPUs, so it cannot explain cpu, mem or billing\n"
                     "hint: add `cpu_jobs: true` to the configuration, and use `gpuledger run`");
}

Reconciliation *reconciliation_new(const Selection *selection, const ReconcileRequest *request, GError **error)
{
    const ReportSettings *settings = selection->settings;
    if (asks_for_cpus(request) && !check_has_cpu_jobs(selection, error))
        return NULL;
    g_autoptr(PrintedReport) file = request->file != NULL ? read_file(request, settings->calendar, error) : NULL;
    if (request->file != NULL && file == NULL)
        return NULL;
    g_autoptr(Reconciliation) result = g_new(Reconciliation, 1);
    *result = (Reconciliation){*request, settings, g_ptr_array_new_with_free_func((GDestroyNotify)cluster_summary_free),
                               NULL, g_ptr_array_new_with_free_func(g_free)};
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        Cluster as_asked = asks_for_cpus(request) ? cluster_with_cpus(cluster) : *cluster;
        Work work = {.result = result, .ledger = selection->ledger, .cluster = &as_asked};
        work.summary = file != NULL
                           ? start_for_file(&work, file, error)
                           : summary_start(work.ledger, work.cluster, settings, asked_window(selection), false);
        if (work.summary == NULL)
            return NULL;
        g_ptr_array_add(result->summaries, work.summary);
        if (!fill_summary(work, file, error))
            return NULL;
    }
    result->findings = verdict_findings(selection->ledger, result->summaries, settings);
    return ledger_check(selection->ledger, error) && check_not_empty(result, file, error) ? g_steal_pointer(&result)
                                                                                          : NULL;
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

bool reconciliation_save(const Reconciliation *reconciliation, GError **error)
{
    const ReportSettings *settings = reconciliation->settings;
    const char *format = settings->target.format;
    bool (*writer)(const Reconciliation *, GError **) = reconciliation_save_data;
    if (strcmp(format, "table") == 0)
        writer = reconciliation_save_text;
    else if (strcmp(format, "html") == 0)
        writer = reconciliation_save_html;
    if (!writer(reconciliation, error))
        return false;
    for (guint i = 0; i < reconciliation->notes->len; i++)
        settings->note("%s", (const char *)reconciliation->notes->pdata[i]);
    /* CSV has no place for findings, and an exit code of 1 needs its reason. */
    for (guint i = 0; strcmp(format, "csv") == 0 && i < reconciliation->findings->len; i++) {
        const StoredFinding *stored = &g_array_index(reconciliation->findings, StoredFinding, i);
        if (stored->state == FINDING_OPEN && stored->finding.severity >= settings->fail_on)
            settings->note("%s: %s", stored->finding.id, stored->finding.message);
    }
    return true;
}
