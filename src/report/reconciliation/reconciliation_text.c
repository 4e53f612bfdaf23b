/* A reconciliation for a terminal, laid out as a bank's: our figure, the items by size, their figure, the rest. */
#include <math.h>
#include <string.h>

#include "format/output.h"
#include "report/reconciliation/reconciliation.h"
#include "report/reconciliation/verdict.h"

enum { SUBJECTS_SHOWN = 3, PERIODS_SHOWN = 10, FINDINGS_SHOWN = 20 };

typedef struct {
    const Reconciliation *reconciliation;
    const Calendar *calendar;
    FILE *stream;
} Page;

/* Names come from users, so every line is escaped. */
G_GNUC_PRINTF(2, 3) static void print_line(const Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_for_terminal(g_strchomp(text));
    (void)fprintf(page->stream, "%s\n", safe);
}

static void print_gap(const Page *page)
{
    (void)fputc('\n', page->stream);
}

static NumberText with_sign(int64_t amount)
{
    NumberText number;
    g_snprintf(number.text, sizeof number.text, "%s%s", amount > 0 ? "+" : "", text_thousands(amount).text);
    return number;
}

static void print_item(const Page *page, const char *indent, const char *label, NumberText amount, const char *remark)
{
    print_line(page, "    %s%-*s %16s   %s", indent, (int)(28 - strlen(indent)), label, amount.text, remark);
}

static void print_remainders(const Page *page, const BalanceLine *line)
{
    for (guint i = 0; i < MIN(line->remainders->len, PERIODS_SHOWN); i++) {
        const Remainder *remainder = &g_array_index(line->remainders, Remainder, i);
        g_autofree char *label = g_strconcat("in the ", stage_name(remainder->stage), NULL);
        g_autofree char *period = g_strconcat(calendar_format(page->calendar, remainder->period.from).text, " to ",
                                              calendar_format(page->calendar, remainder->period.to).text, NULL);
        print_item(page, "  ", label, with_sign(remainder->amount), period);
    }
    if (line->remainders->len > PERIODS_SHOWN)
        print_line(page, "      and %s, which --format json lists",
                   text_count(line->remainders->len - PERIODS_SHOWN, "more period").text);
}

static void print_balance(const Page *page, const BalanceLine *line, const char *ours, const char *theirs)
{
    g_autofree char *bounds =
        line->ledger_min == line->ledger_max
            ? g_strdup("")
            : g_strdup_printf("an estimate, between %s and %s", text_thousands(line->ledger_min).text,
                              text_thousands(line->ledger_max).text);
    print_item(page, "", ours, text_thousands(line->ledger), bounds);
    FOR_EACH (const CauseTotal, cause, line->causes) {
        g_autofree char *subjects = cause_subjects_text(cause, SUBJECTS_SHOWN);
        print_item(page, "  ", cause->id, with_sign(cause->amount), subjects);
    }
    print_item(page, "", theirs, text_thousands(line->sreport), "");
    print_item(page, "", "Unexplained", with_sign(line->unexplained), "");
    print_remainders(page, line);
}

/* Idle is what the other columns leave, so it only repeats their causes. */
bool reconciliation_shows(const Reconciliation *reconciliation, const BalanceLine *line)
{
    return reconciliation->request.show_all || line->remainders->len > 0 ||
           (line->column != COLUMN_IDLE && !balance_line_agrees(line));
}

static void print_shares(const Page *page, const ClusterSummary *summary, const Tres *tres)
{
    static const char *const words[] = {"allocated", "down", "planned down"};
    const BalanceLine *whole = cluster_summary_line(summary, tres, COLUMN_REPORTED);
    g_autoptr(GString) text = g_string_new("");
    for (UsageColumn column = 0; whole != NULL && whole->ledger > 0 && column < G_N_ELEMENTS(words); column++) {
        const BalanceLine *line = cluster_summary_line(summary, tres, column);
        if (line == NULL || (line->ledger == 0 && line->sreport == 0))
            continue;
        long ours = lround(100 * (double)line->ledger / (double)whole->ledger);
        long theirs = whole->sreport > 0 ? lround(100 * (double)line->sreport / (double)whole->sreport) : ours;
        g_string_append_printf(text, "%s%ld%% %s", text->len > 0 ? "; " : ": ", ours, words[column]);
        if (theirs != ours)
            g_string_append_printf(text, " where sreport shows %ld%%", theirs);
    }
    print_line(page, "%s%s", tres->name, text->str);
}

static void print_utilization(const Page *page, const ClusterSummary *summary)
{
    const Tres *tres = NULL;
    FOR_EACH_POINTER (const BalanceLine, line, summary->lines) {
        if (line->tres != tres) {
            tres = line->tres;
            print_gap(page);
            print_shares(page, summary, tres);
        }
        if (reconciliation_shows(page->reconciliation, line)) {
            print_line(page, "  %s", usage_column_heading(line->column));
            print_balance(page, line, "Ledger", "sreport");
        } else if (line->column == COLUMN_ALLOCATED) {
            print_line(page, "  %-30s %16s", "Allocated agrees", text_thousands(line->ledger).text);
        }
    }
}

static char *causes_text(const BalanceLine *line)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < line->causes->len; i++) {
        const CauseTotal *cause = &g_array_index(line->causes, CauseTotal, i);
        g_string_append_printf(text, "%s%s %s", i > 0 ? ", " : "", cause->id, with_sign(cause->amount).text);
    }
    if (line->unexplained == 0 && line->remainders->len > 0)
        g_string_append_printf(text, "%sunexplained amounts that cancel out", text->len > 0 ? ", " : "");
    return g_string_free(text, FALSE);
}

Table *reconciliation_list(const Reconciliation *reconciliation, const ClusterSummary *summary)
{
    const ReconcileRequest *request = &reconciliation->request;
    unsigned of_accounts = request->accounts ? FORMAT_TABLE : FORMATS_FOR_PROGRAMS;
    unsigned of_periods = request->accounts ? FORMATS_FOR_PROGRAMS : FORMAT_TABLE;
    bool by_day = request->by == GRAIN_DAY;
    const Column columns[] = {
        {.heading = by_day ? "Day" : "Hour", .kind = by_day ? COLUMN_DAY : COLUMN_TIME, .formats = of_periods},
        {.heading = "Account", .formats = of_accounts},
        {.heading = "User", .formats = of_accounts, .if_null = ""},
        {.heading = "TRES"},
        {.heading = "Column", .formats = of_periods},
        {.heading = "Ledger", .kind = COLUMN_INTEGER},
        {.heading = "sreport", .kind = COLUMN_INTEGER},
        {.heading = "Unexplained", .kind = COLUMN_INTEGER},
        {.heading = "Causes"},
    };
    Table *table = table_new("Reconciliation", columns, G_N_ELEMENTS(columns), reconciliation->settings->calendar);
    const Tres *gpus = tres_get(GRES_GPU, NULL);
    FOR_EACH_POINTER (const BalanceLine, line, summary->lines) {
        if (!reconciliation_shows(reconciliation, line) &&
            !(request->accounts && (line->tres == gpus || request->tres->len > 0)))
            continue;
        g_autofree char *causes = causes_text(line);
        TABLE_ADD_ROW(table, cell_int(line->period.from), cell_text(line->account), cell_text(line->user),
                      cell_text(line->tres->name), cell_text(usage_column_heading(line->column)),
                      cell_int(line->ledger), cell_int(line->sreport), cell_int(line->unexplained), cell_text(causes));
    }
    return table;
}

static void print_list(const Page *page, const ClusterSummary *summary)
{
    g_autoptr(Table) table = reconciliation_list(page->reconciliation, summary);
    print_gap(page);
    if (table_row_count(table) > 0)
        table_print_terminal(table, page->stream);
    if (table_row_count(table) < summary->lines->len)
        print_line(page, "%s; --all shows every figure.",
                   table_row_count(table) > 0 ? "The rest agrees or follows from these" : "All agrees");
}

static void print_roots(const Page *page, const ClusterSummary *summary)
{
    FOR_EACH_POINTER (const BalanceLine, line, summary->root_lines) {
        if (!reconciliation_shows(page->reconciliation, line))
            continue;
        int64_t difference = line->sreport - line->ledger;
        print_gap(page);
        print_line(page, "%s: root's Used is %s %s sreport's Allocated", line->tres->name,
                   text_thousands(ABS(difference)).text, difference < 0 ? "below" : "above");
        print_balance(page, line, "Allocated", "Used by root");
    }
}

void lines_widen_cause_spans(const GPtrArray *lines, Window spans[CAUSE_COUNT])
{
    FOR_EACH_POINTER (const BalanceLine, line, lines) {
        FOR_EACH (const CauseTotal, total, line->causes) {
            const FindingKind *cause = cause_named(total->id);
            if (cause == NULL)
                continue;
            Window *span = &spans[cause - finding_kind(0)];
            *span = window_extend(*span, total->span);
        }
    }
}

static void print_meanings(const Page *page, const ClusterSummary *summary)
{
    Window spans[CAUSE_COUNT] = {0};
    lines_widen_cause_spans(summary->lines, spans);
    lines_widen_cause_spans(summary->root_lines, spans);
    bool first = true;
    for (FindingCode id = 0; id < CAUSE_COUNT; id++) {
        if (spans[id].to == 0)
            continue;
        if (first) {
            print_gap(page);
            print_line(page, "Causes");
            first = false;
        }
        const FindingKind *cause = finding_kind(id);
        g_autofree char *repair = cause_repair_command(cause, &summary->cluster, page->calendar, spans[id]);
        print_line(page, "  %s: %s; %s", cause->id, cause->meaning, cause->advice);
        if (repair != NULL)
            print_line(page, "    to repair it%s: %s",
                       id == CAUSE_ASSOCIATION_TRES_DROPPED ? ", upgrade slurmdbd and run" : "", repair);
    }
}

/* Returns how many of its figures have a remainder. */
static size_t print_cluster(const Page *page, const ClusterSummary *summary)
{
    const ReconcileRequest *request = &page->reconciliation->request;
    g_autofree char *source = reconciliation_source_text(page->reconciliation, summary);
    print_line(page, "Cluster %s, %s to %s, in seconds of each TRES", summary->cluster.name,
               calendar_format(page->calendar, summary->window.from).text,
               calendar_format(page->calendar, summary->window.to).text);
    if (summary->lines->len == 0) {
        print_line(page, "There is nothing to compare%s.",
                   cluster_summary_covers(summary, summary->window) ? "" : ": this time is not covered");
        return 0;
    }
    print_line(page, "sreport's figures are from %s.", source);
    if (request->accounts || request->by != WHOLE_WINDOW)
        print_list(page, summary);
    else
        print_utilization(page, summary);
    print_roots(page, summary);
    print_meanings(page, summary);

    size_t open = 0;
    for (guint i = 0; i < summary->lines->len; i++)
        open += ((const BalanceLine *)summary->lines->pdata[i])->remainders->len > 0;
    for (guint i = 0; i < summary->root_lines->len; i++)
        open += ((const BalanceLine *)summary->root_lines->pdata[i])->remainders->len > 0;
    return open;
}

/* The causes have been shown above, and notices are for `findings`. Returns how many findings are of something
 * unexplained. */
static size_t print_other_findings(const Page *page)
{
    const GArray *findings = page->reconciliation->findings;
    size_t count = 0;
    size_t unexplained = 0;
    FOR_EACH (const StoredFinding, stored, findings) {
        if (stored->state != FINDING_OPEN || cause_named(stored->finding.id) != NULL)
            continue;
        if (stored->finding.severity < MIN(SEVERITY_WARNING, page->reconciliation->settings->fail_on))
            continue;
        unexplained += stored->finding.severity == SEVERITY_ERROR && finding_is_unexplained(&stored->finding);
        unexplained += finding_is(&stored->finding, FINDING_TIMEZONE_DIFFERS);
        if (++count == 1)
            print_line(page, "Findings");
        if (count <= FINDINGS_SHOWN)
            print_line(page, "  %s: %s: %s", severity_name(stored->finding.severity), stored->finding.id,
                       stored->finding.message);
    }
    if (count > FINDINGS_SHOWN)
        print_line(page, "  and %zu more", count - FINDINGS_SHOWN);
    if (count > 0)
        print_gap(page);
    return unexplained;
}

bool reconciliation_save_text(const Reconciliation *reconciliation, GError **error)
{
    g_autoptr(Output) output = output_open(reconciliation->settings->target.path, error);
    if (output == NULL)
        return false;
    Page page = {reconciliation, reconciliation->settings->calendar, output_stream(output)};
    size_t remainders = 0;
    size_t lines = 0;
    FOR_EACH_POINTER (const ClusterSummary, summary, reconciliation->summaries) {
        remainders += print_cluster(&page, summary);
        lines += summary->lines->len;
        print_gap(&page);
    }
    const ReportSettings *settings = reconciliation->settings;
    if (print_other_findings(&page) > 0)
        print_line(&page, "Some differences are unexplained.");
    else if (remainders > 0)
        print_line(&page, "What is unexplained is acknowledged, or within the tolerance of %s s.",
                   text_thousands(settings->tolerance).text);
    else if (lines > 0)
        print_line(&page, "Every difference is explained.");
    size_t failures = findings_needing_attention(reconciliation->findings, settings);
    if (failures > 0)
        print_line(&page, "Open findings of severity %s or graver: %zu.", severity_name(settings->fail_on), failures);
    return output_finish(output, error);
}
