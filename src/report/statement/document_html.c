#include "format/html.h"
#include "periods/grants.h"
#include "report/statement/document.h"

static void append_burn_downs(GString *page, const Statement *statement)
{
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        const Award *award = line->award;
        if (line->grant.slots != NULL)
            chart_burn_down(page, award->unit == UNIT_MONEY ? "money" : describe_unit(statement, award->unit),
                            statement->grant_timeline,
                            &(BurnDown){award->id, exact_seconds(exact_product(HOUR_SECONDS, award->granted)),
                                        award->window, statement->window, line->grant.slots});
    }
}

static void append_heat_map(GString *page, const Statement *statement)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree HeatRow *rows = g_new(HeatRow, statement->nodes->len);
    for (guint i = 0; i < statement->nodes->len; i++) {
        const NodeLine *node = statement->nodes->pdata[i];
        const char *name = node->name != NULL ? node->name : "unknown";
        g_ptr_array_add(names, g_strconcat(name, statement->clusters->len > 1 ? "@" : NULL, node->cluster, NULL));
        rows[i] = (HeatRow){names->pdata[i], node->used, node->capacity, node->down};
    }
    chart_heat_map(page, "Share of each node's GPUs in use", statement->timeline, rows, statement->nodes->len);
}

static void append_waterfall(GString *page, const Statement *statement)
{
    const SreportComparison *reconciled = &statement->reconciled;
    int64_t own = statement->total.seconds[GRES_GPU];
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(WaterfallStep));
    const WaterfallStep ends[] = {
        {"Ledger", own}, {"unexplained", reconciled->unexplained}, {"sreport", reconciled->sreport}};
    g_array_append_vals(steps, ends, G_N_ELEMENTS(ends));
    g_array_insert_vals(steps, 1, reconciled->causes->data, reconciled->causes->len);
    if (own != reconciled->ledger)
        g_array_insert_vals(steps, 1, &(WaterfallStep){NOT_COMPARED, reconciled->ledger - own}, 1);
    chart_waterfall(page, "From the ledger to sreport, in GPU-hours", (const WaterfallStep *)steps->data, steps->len);
}

static void append_section(GString *page, const Statement *statement, const Section *section)
{
    html_printf(page, "<section>\n<h2>%s</h2>\n", section->title);
    if (g_str_equal(section->id, "capacity_by_node"))
        append_heat_map(page, statement);
    if (g_str_equal(section->id, "reconciliation"))
        append_waterfall(page, statement);
    html_table(page, section->id, section->table);
    if (section->note != NULL)
        html_printf(page, "<p class=\"note\">%s</p>\n", section->note);
    if (g_str_equal(section->id, "grants"))
        append_burn_downs(page, statement);
    g_string_append(page, "</section>\n");
}

/* Lists of awards, users or nodes can take dozens of pages, behind which no one would find the rest. */
static bool is_appendix(const Section *section)
{
    enum { MOST_ROWS_IN_PLACE = 45 };
    return table_row_count(section->table) > MOST_ROWS_IN_PLACE || g_str_equal(section->id, "capacity_by_node");
}

static void append_sections(GString *page, const Document *document, bool appendices)
{
    FOR_EACH (const Section, section, document->sections) {
        if (section->for_people && is_appendix(section) == appendices)
            append_section(page, document->statement, section);
    }
}

static void append_detail(GString *page, const Document *document)
{
    append_sections(page, document, false);
    if (presentation_has_section(&document->presentation, "method")) {
        g_string_append(page, "<section class=\"method\">\n<h2>Method</h2>\n");
        FOR_EACH_POINTER (const char, paragraph, document->method)
            html_printf(page, "<p>%s</p>\n", paragraph);
        g_string_append(page, "</section>\n");
    }
    append_sections(page, document, true);
}

GString *document_to_html(const Document *document)
{
    g_autoptr(GString) detail = g_string_new(NULL);
    GString *page = document_first_page(document, detail);
    append_detail(detail, document);
    if (detail->len > 0)
        g_string_append(g_string_append(g_string_append(page, "<div class=\"detail\">\n"), detail->str), "</div>\n");
    html_end(page, document->footer);
    return page;
}
