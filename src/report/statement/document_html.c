#include "format/html.h"
#include "periods/grants.h"
#include "report/statement/document.h"

static void append_usage_chart(GString *page, const Statement *statement)
{
    g_autofree ChartSeries *series = g_new(ChartSeries, statement->types->len);
    size_t count = 0;
    FOR_EACH_POINTER (const TypeLine, type, statement->types) {
        if (type->line.amounts.seconds[GRES_GPU] > 0)
            series[count++] = (ChartSeries){type->line.name != NULL ? type->line.name : "untyped", type->slots};
    }
    if (count > 0)
        chart_usage(page, "GPU-hours", statement->timeline, series, count);
}

static void append_burn_downs(GString *page, const Statement *statement)
{
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        const Award *award = line->award;
        if (line->grant.slots != NULL)
            chart_burn_down(page, award->unit == UNIT_MONEY ? "Money" : describe_unit(statement, award->unit),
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

static void append_waterfall(GString *page, const SreportComparison *reconciled)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(WaterfallStep));
    const WaterfallStep ends[] = {
        {"Ledger", reconciled->ledger}, {"unexplained", reconciled->unexplained}, {"sreport", reconciled->sreport}};
    g_array_append_vals(steps, ends, G_N_ELEMENTS(ends));
    g_array_insert_vals(steps, 1, reconciled->causes->data, reconciled->causes->len);
    chart_waterfall(page, "From the ledger to sreport, in GPU-hours", (const WaterfallStep *)steps->data, steps->len);
}

static void append_section(GString *page, const Statement *statement, const Section *section)
{
    html_printf(page, "<section>\n<h2>%s</h2>\n", section->title);
    if (g_str_equal(section->id, "by_type"))
        append_usage_chart(page, statement);
    if (g_str_equal(section->id, "capacity_by_node"))
        append_heat_map(page, statement);
    if (g_str_equal(section->id, "reconciliation") && statement_is_for_facility(statement))
        append_waterfall(page, &statement->reconciled);
    html_table(page, section->id, section->table);
    if (section->note != NULL)
        html_printf(page, "<p class=\"note\">%s</p>\n", section->note);
    if (g_str_equal(section->id, "grants"))
        append_burn_downs(page, statement);
    g_string_append(page, "</section>\n");
}

static void append_summary(GString *page, const Document *document)
{
    g_string_append(page, "<dl class=\"particulars\">\n");
    FOR_EACH (const LabelledValue, item, document->particulars)
        html_printf(page, "<dt>%s</dt><dd id=\"%s\">%s</dd>\n", item->label, item->id, item->value);
    g_string_append(page, "</dl>\n<dl class=\"headline\">\n");
    FOR_EACH (const LabelledValue, item, document->headline)
        html_printf(page, "<div><dt>%s</dt><dd id=\"%s\">%s</dd></div>\n", item->label, item->id, item->value);
    g_string_append(page, "</dl>\n");
    html_cautions(page, document->cautions);
}

GString *document_to_html(const Document *document)
{
    GString *page = html_begin(document->statement->settings->facility, STATEMENT_TITLE, document->subject);
    append_summary(page, document);
    /* The nodes can take dozens of pages, behind which no one would find the method. */
    const Section *appendix = NULL;
    FOR_EACH (const Section, section, document->sections) {
        if (section->for_people && g_str_equal(section->id, "capacity_by_node"))
            appendix = section;
        else if (section->for_people)
            append_section(page, document->statement, section);
    }
    g_string_append(page, "<section class=\"method\">\n<h2>Method</h2>\n");
    for (guint i = 0; i < document->method->len; i++)
        html_printf(page, "<p>%s</p>\n", (const char *)document->method->pdata[i]);
    g_string_append(page, "</section>\n");
    if (appendix != NULL)
        append_section(page, document->statement, appendix);
    html_end(page, document->footer);
    return page;
}
