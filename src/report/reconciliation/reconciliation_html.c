/* A reconciliation as a page: every figure in one table, then a bank's layout for each one that differs. */
#include "format/chart/chart.h"
#include "format/html.h"
#include "format/output.h"
#include "report/reconciliation/reconciliation.h"
#include "report/reconciliation/verdict.h"

enum { SUBJECTS_SHOWN = 5, PERIODS_SHOWN = 48 };

static void append_overview(GString *page, const Reconciliation *reconciliation, const ClusterSummary *summary)
{
    static const Column columns[] = {
        {.heading = "TRES"},
        {.heading = "Column"},
        {.heading = "Ledger", .kind = COLUMN_INTEGER},
        {.heading = "Explained", .kind = COLUMN_INTEGER},
        {.heading = "Unexplained", .kind = COLUMN_INTEGER},
        {.heading = "sreport", .kind = COLUMN_INTEGER},
    };
    g_autoptr(Table) table = table_new("", columns, G_N_ELEMENTS(columns), NULL);
    FOR_EACH_POINTER (const BalanceLine, line, summary->lines) {
        if (line->column == COLUMN_ALLOCATED || reconciliation_shows(reconciliation, line))
            TABLE_ADD_ROW(table, cell_text(line->tres->name), cell_text(usage_column_heading(line->column)),
                          cell_int(line->ledger), cell_int(line->sreport - line->ledger - line->unexplained),
                          cell_int(line->unexplained), cell_int(line->sreport));
    }
    html_table(page, NULL, table);
}

static void append_waterfall(GString *page, const BalanceLine *line, const char *ours, const char *theirs)
{
    size_t count = line->causes->len + 3;
    g_autofree WaterfallStep *steps = g_new(WaterfallStep, count);
    steps[0] = (WaterfallStep){ours, line->ledger};
    for (guint i = 0; i < line->causes->len; i++) {
        const CauseTotal *cause = &g_array_index(line->causes, CauseTotal, i);
        steps[i + 1] = (WaterfallStep){cause->id, cause->amount};
    }
    steps[count - 2] = (WaterfallStep){"unexplained", line->unexplained};
    steps[count - 1] = (WaterfallStep){theirs, line->sreport};
    chart_waterfall(page, "The same in hours", steps, count);
}

static char *remainders_text(const Calendar *calendar, const BalanceLine *line)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(line->remainders->len, PERIODS_SHOWN); i++) {
        const Remainder *remainder = &g_array_index(line->remainders, Remainder, i);
        g_string_append_printf(text, "%s%s in the %s at %s", i > 0 ? "; " : "", text_thousands(remainder->amount).text,
                               stage_name(remainder->stage), calendar_format(calendar, remainder->period.from).text);
    }
    if (line->remainders->len > PERIODS_SHOWN)
        g_string_append_printf(text, "; and %u more", line->remainders->len - PERIODS_SHOWN);
    return g_string_free(text, FALSE);
}

static void append_balance(GString *page, const Calendar *calendar, const BalanceLine *line, bool of_root)
{
    static const Column columns[] = {
        {.heading = "Item"}, {.heading = "Behind it", .if_null = ""}, {.heading = "Seconds", .kind = COLUMN_INTEGER}};
    const char *ours = of_root ? "Allocated" : "Ledger";
    const char *theirs = of_root ? "Used by root" : "sreport";
    g_autoptr(Table) table = table_new("", columns, G_N_ELEMENTS(columns), NULL);
    g_autofree char *bounds = g_strdup_printf("an estimate, between %s and %s", text_thousands(line->ledger_min).text,
                                              text_thousands(line->ledger_max).text);
    TABLE_ADD_ROW(table, cell_text(ours), cell_text(line->ledger_min < line->ledger_max ? bounds : NULL),
                  cell_int(line->ledger));
    FOR_EACH (const CauseTotal, cause, line->causes) {
        g_autofree char *subjects = cause_subjects_text(cause, SUBJECTS_SHOWN);
        TABLE_ADD_ROW(table, cell_text(cause->id), cell_text(subjects), cell_int(cause->amount));
    }
    g_autofree char *remainders = remainders_text(calendar, line);
    TABLE_ADD_ROW(table, cell_text("unexplained"), cell_text(remainders), cell_int(line->unexplained));
    const Cell total[] = {cell_text(theirs), cell_null(), cell_int(line->sreport)};
    table_set_total(table, total, G_N_ELEMENTS(total));

    html_printf(page, "<div class=\"balance\">\n<h3>%s: %s</h3>\n", line->tres->name,
                of_root ? "root's Used against Allocated" : usage_column_heading(line->column));
    html_table(page, NULL, table);
    g_string_append(page, "</div>\n");
    if (line->tres == tres_get(GRES_GPU, NULL) && line->column == COLUMN_ALLOCATED)
        append_waterfall(page, line, ours, theirs);
}

static void append_balances(GString *page, const Reconciliation *reconciliation, const GPtrArray *lines, bool of_root)
{
    for (guint i = 0; i < lines->len; i++)
        if (reconciliation_shows(reconciliation, lines->pdata[i]))
            append_balance(page, reconciliation->settings->calendar, lines->pdata[i], of_root);
}

static void append_meanings(GString *page, const Calendar *calendar, const ClusterSummary *summary)
{
    Window spans[CAUSE_COUNT] = {0};
    lines_widen_cause_spans(summary->lines, spans);
    lines_widen_cause_spans(summary->root_lines, spans);
    const char *heading = "<h3>What the causes mean</h3>\n";
    for (FindingCode id = 0; id < CAUSE_COUNT; id++) {
        if (spans[id].to == 0)
            continue;
        const FindingKind *cause = finding_kind(id);
        g_string_append(page, heading);
        heading = "";
        html_printf(page, "<p><b>%s</b>: %s; %s.", cause->id, cause->meaning, cause->advice);
        g_autofree char *repair = cause_repair_command(cause, &summary->cluster, calendar, spans[id]);
        if (repair != NULL)
            html_printf(page, " To repair it%s: <code>%s</code>",
                        id == CAUSE_ASSOCIATION_TRES_DROPPED ? ", upgrade slurmdbd and run" : "", repair);
        g_string_append(page, "</p>\n");
    }
}

static void append_cluster(GString *page, const Reconciliation *reconciliation, const ClusterSummary *summary)
{
    const Calendar *calendar = reconciliation->settings->calendar;
    g_autofree char *source = reconciliation_source_text(reconciliation, summary);
    html_printf(page, "<h2>Cluster %s</h2>\n<p>From %s up to %s. ", summary->cluster.name,
                calendar_format(calendar, summary->window.from).text,
                calendar_format(calendar, summary->window.to).text);
    if (summary->lines->len == 0) {
        g_string_append(page, "There is nothing to compare.</p>\n");
        return;
    }
    html_printf(page, "Amounts are seconds of each TRES, and sreport's are from %s.</p>\n", source);
    if (reconciliation->request.accounts || reconciliation->request.by != WHOLE_WINDOW) {
        g_autoptr(Table) table = reconciliation_list(reconciliation, summary);
        html_table(page, NULL, table);
    } else {
        append_overview(page, reconciliation, summary);
        append_balances(page, reconciliation, summary->lines, false);
    }
    append_balances(page, reconciliation, summary->root_lines, true);
    append_meanings(page, calendar, summary);
}

static void append_findings(GString *page, const GArray *findings)
{
    const char *heading = "<h2>Other findings</h2>\n";
    FOR_EACH (const StoredFinding, stored, findings) {
        if (stored->state != FINDING_OPEN || cause_named(stored->finding.id) != NULL)
            continue;
        g_string_append(page, heading);
        heading = "";
        html_printf(page, "<p><b>%s</b> (%s): %s</p>\n", stored->finding.id, severity_name(stored->finding.severity),
                    stored->finding.message);
    }
}

static bool has_remainder(const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        if (((const BalanceLine *)lines->pdata[i])->remainders->len > 0)
            return true;
    return false;
}

static const char *verdict_text(const Reconciliation *reconciliation)
{
    bool compared = false;
    FOR_EACH_POINTER (const ClusterSummary, summary, reconciliation->summaries) {
        if (has_remainder(summary->lines) || has_remainder(summary->root_lines))
            return "Some differences are unexplained";
        compared |= summary->lines->len > 0;
    }
    if (findings_needing_attention(reconciliation->findings, reconciliation->settings) > 0)
        return "Some findings need attention";
    return compared ? "Every difference is explained" : "There is nothing to compare";
}

bool reconciliation_save_html(const Reconciliation *reconciliation, GError **error)
{
    const ReportSettings *settings = reconciliation->settings;
    g_autoptr(GString) page =
        html_begin(settings->facility, "Reconciliation with sreport", verdict_text(reconciliation));
    html_cautions(page, reconciliation->notes);
    for (guint i = 0; i < reconciliation->summaries->len; i++)
        append_cluster(page, reconciliation, reconciliation->summaries->pdata[i]);
    append_findings(page, reconciliation->findings);
    g_autofree char *footer = report_footer(settings);
    html_end(page, footer);
    return output_save(settings->target.path, page->str, page->len, error);
}
