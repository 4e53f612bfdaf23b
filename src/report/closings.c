#include "report/closings.h"

#include "format/output.h"
#include "report/findings.h"
#include "report/statement/document.h"

enum { LISTED_FINDING_LIMIT = 10 };

static void add_table(GString *text, const Document *document, const char *id)
{
    FOR_EACH (const Section, section, document->sections) {
        char *printed = NULL;
        size_t size = 0;
        FILE *stream = g_str_equal(section->id, id) ? open_memstream(&printed, &size) : NULL;
        if (stream == NULL)
            continue;
        table_print_terminal(section->table, stream);
        if (fclose(stream) == 0)
            g_string_append_printf(text, "\n%s\n", printed);
        free(printed);
    }
}

static void add_figures(GString *text, const Statement *statement)
{
    g_autoptr(Document) document = document_new(statement, (Presentation){0});
    add_table(text, document, "by_award");
    const Amounts *total = &statement->total;
    const UsageLine *unassigned = statement->awards->pdata[statement->awards->len - 1];
    text_add_line(text, "Unassigned:    %s GPU-hours%s", text_hours(unassigned->amounts.seconds[GRES_GPU]).text,
                  statement->awards->len == 1 ? ", since no award is in force" : "");
    text_add_line(text, "Unpriced:      %s GPU-hours", text_hours(total->cost.left_out_gpu_seconds).text);
    text_add_line(text, "Estimated:     %s GPU-hours", text_hours(statement->by_basis[BASIS_ESTIMATED]).text);
    FOR_EACH_POINTER (const char, caution, document->cautions)
        text_add_line(text, "Please note:   %s", caution);
}

static void add_findings(GString *text, const Selection *selection)
{
    g_autoptr(GArray) findings =
        findings_select(selection->ledger, selection->settings, (FindingFilter){.window = selection->window});
    int64_t open[SEVERITY_ERROR + 1] = {0};
    FOR_EACH (const StoredFinding, stored, findings)
        open[stored->finding.severity]++;
    text_add_line(text, "Open findings: %s, %s, %s", text_count(open[SEVERITY_ERROR], "error").text,
                  text_count(open[SEVERITY_WARNING], "warning").text, text_count(open[SEVERITY_NOTICE], "notice").text);
    int64_t grave = open[SEVERITY_ERROR] + open[SEVERITY_WARNING];
    for (int64_t i = 0; i < MIN(grave, LISTED_FINDING_LIMIT); i++) {
        const StoredFinding *stored = &g_array_index(findings, StoredFinding, i);
        text_add_line(text, "  #%" G_GINT64_FORMAT " %s %s: %s", stored->number,
                      severity_name(stored->finding.severity), stored->finding.id, stored->finding.subject);
    }
    if (grave > LISTED_FINDING_LIMIT)
        text_add_line(text, "  ... and %" G_GINT64_FORMAT " more", grave - LISTED_FINDING_LIMIT);
}

bool close_summary_add(GString *text, const Selection *selection, Window window, GError **error)
{
    g_autoptr(GPtrArray) any_cluster = g_ptr_array_new();
    ReportSettings settings = *selection->settings;
    settings.clusters = any_cluster;
    settings.restated = false;
    Selection site = *selection;
    site.settings = &settings;
    site.window = window;
    site.clusters = site.todays_clusters = selection->all_clusters;

    bool has_figures = false;
    FOR_EACH (const Cluster, cluster, site.clusters) {
        g_autoptr(GArray) covered = selection_coverage(&site, cluster, window);
        has_figures |= covered->len > 0;
    }
    text_add_line(text, "%s for %s%s", has_figures ? "Figures" : "The ledger has no figures",
                  describe_span(settings.calendar, window).text, has_figures ? ":" : ".");
    if (has_figures) {
        g_autoptr(Statement) statement = statement_new(&site, &(StatementRequest){0}, error);
        if (statement == NULL)
            return false;
        add_figures(text, statement);
    }
    add_findings(text, &site);
    return ledger_check(selection->ledger, error);
}

static const char *const KIND_NAMES[] = {[LINK_CLOSE] = "close", [LINK_REOPENING] = "reopen", [LINK_SEAL] = "seal"};

static const char *state_of(const GArray *chain, const Closing *link)
{
    if (link->kind != LINK_CLOSE)
        return NULL;
    return chain_link_for(chain, link, LINK_REOPENING) != NULL ? "superseded" : "in force";
}

static void add_link(GString *text, const GArray *chain, const Closing *link, const Calendar *calendar)
{
    static const char *const verbs[] = {[LINK_CLOSE] = "closed", [LINK_REOPENING] = "reopened", [LINK_SEAL] = "sealed"};
    const char *state = state_of(chain, link);
    text_add_line(text, "%s %s on %s%s%s%s%s", link->label, verbs[link->kind],
                  calendar_format(calendar, link->closed_at).text, link->who != NULL ? " by " : "",
                  link->who != NULL ? link->who : "", state != NULL ? ": " : "", state != NULL ? state : "");
    text_add_line(text, "  From %s to %s", calendar_format(calendar, link->window.from).text,
                  calendar_format(calendar, link->window.to).text);
    if (link->reason != NULL)
        text_add_line(text, "  Reason: %s", link->reason);
    text_add_line(text, "  SHA-256 %s", link->digest);
}

bool closing_list_save(const Selection *selection, GError **error)
{
    static const Column columns[] = {
        {.name = "action"},
        {.name = "period"},
        {.name = "from", .kind = COLUMN_TIME},
        {.name = "to", .kind = COLUMN_TIME},
        {.name = "at", .kind = COLUMN_TIME},
        {.name = "by"},
        {.name = "reason"},
        {.name = "state"},
        {.name = "digest"},
        {.name = "applies_to"},
    };
    const ReportSettings *settings = selection->settings;
    g_autoptr(GArray) chain = ledger_closing_chain(selection->ledger);
    g_autoptr(Table) table = table_new(NULL, columns, G_N_ELEMENTS(columns), settings->calendar);
    g_autoptr(GString) text = g_string_new("");
    FOR_EACH (const Closing, link, chain) {
        if (window_overlap(link->window, settings->window) == 0)
            continue;
        const Closing *target = chain_link(chain, link->target);
        TABLE_ADD_ROW(table, cell_text(KIND_NAMES[link->kind]), cell_text(link->label), cell_int(link->window.from),
                      cell_int(link->window.to), cell_int(link->closed_at), cell_text(link->who),
                      cell_text(link->reason), cell_text(state_of(chain, link)), cell_text(link->digest),
                      cell_text(target != NULL ? target->digest : NULL));
        add_link(text, chain, link, settings->calendar);
    }
    if (!ledger_check(selection->ledger, error))
        return false;
    if (!selection_has_format(selection, "table"))
        return table_save(table, NULL, settings->target, error);
    if (text->len == 0)
        text_add_line(text, "No period has been closed%s.", settings->has_window ? " in that window" : "");
    return output_save(settings->target.path, text->str, text->len, error);
}
