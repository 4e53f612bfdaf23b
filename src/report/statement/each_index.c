#include "report/statement/each_index.h"

#include "format/html.h"
#include "format/text.h"

enum { TITLE_LIMIT = 48 };
enum { CELL_TITLE, CELL_HOURS, CELL_COST, CELL_DUE, CELL_GRANT, CELL_STATUS, CELL_CAUTIONS, CELL_COUNT };

/* Its text is interned. A cell may be NULL. */
typedef struct {
    const char *name, *file, *cost_heading;
    const char *cells[CELL_COUNT];
} IndexLine;

GArray *index_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(IndexLine));
}

static const char *headline_figure(const Document *document, const char *id)
{
    FOR_EACH (const LabelledValue, item, document->headline) {
        if (g_str_equal(item->id, id))
            return g_intern_string(item->value);
    }
    return NULL;
}

void index_add(GArray *index, const Document *document, const char *file)
{
    const Statement *statement = document->statement;
    const Award *award = statement->account == NULL ? ((const AwardLine *)statement->awards->pdata[0])->award : NULL;
    guint cautions = document->cautions->len;
    const IndexLine line = {g_intern_string(award != NULL ? award->id : statement->account),
                            g_intern_string(file),
                            g_intern_string(document->cost_heading),
                            {[CELL_TITLE] = award != NULL ? g_intern_string(award->title) : NULL,
                             [CELL_HOURS] = headline_figure(document, "gpu-hours"),
                             [CELL_COST] = headline_figure(document, "cost"),
                             [CELL_DUE] = headline_figure(document, "due"),
                             [CELL_GRANT] = headline_figure(document, "grant-used"),
                             [CELL_STATUS] = statement->closed ? "closed" : "provisional",
                             [CELL_CAUTIONS] = cautions > 0 ? g_intern_string(text_thousands(cautions).text) : NULL}};
    g_array_append_val(index, line);
}

static const char *class_of(size_t cell)
{
    return cell == CELL_TITLE || cell == CELL_STATUS ? "text" : "figure";
}

static void append_line(GString *page, const IndexLine *line, const bool *is_used)
{
    g_autofree char *name = text_for_terminal(line->name);
    html_printf(page, "<tr><td class=\"text\"><a href=\"%s\">", line->file);
    html_breakable(page, name);
    g_string_append(page, "</a></td>");
    for (size_t i = 0; i < CELL_COUNT; i++) {
        if (!is_used[i])
            continue;
        const char *cell = line->cells[i == CELL_DUE && line->cells[i] == NULL ? CELL_COST : i];
        g_autofree char *whole = text_for_terminal(cell != NULL ? cell : "");
        g_autofree char *text = text_cut(whole, TITLE_LIMIT);
        html_printf(page, "<td class=\"%s\">", class_of(i));
        html_breakable(page, text);
        g_string_append(page, "</td>");
    }
    g_string_append(page, "</tr>\n");
}

static void append_table(GString *page, const GArray *index, const char *kind)
{
    const char *headings[CELL_COUNT] = {"Title", "GPU-hours", NULL, "Due", "Grant used", "Status", "Notes"};
    bool is_used[CELL_COUNT] = {false};
    FOR_EACH (const IndexLine, line, index) {
        for (size_t i = 0; i < CELL_COUNT; i++)
            is_used[i] |= line->cells[i] != NULL;
        /* Awards of different terms can have different currencies. */
        bool agrees = headings[CELL_COST] == NULL || headings[CELL_COST] == line->cost_heading;
        if (line->cells[CELL_COST] != NULL)
            headings[CELL_COST] = agrees ? line->cost_heading : "Cost, in its own currency";
    }
    html_printf(page, "<div class=\"table long wide\"><table id=\"statements\">\n<thead><tr><th class=\"text\">%s</th>",
                kind);
    for (size_t i = 0; i < CELL_COUNT; i++) {
        if (is_used[i])
            html_printf(page, "<th class=\"%s\">%s</th>", class_of(i), headings[i]);
    }
    g_string_append(page, "</tr></thead>\n<tbody>\n");
    FOR_EACH (const IndexLine, line, index)
        append_line(page, line, is_used);
    g_string_append(page, "</tbody>\n</table></div>\n");
}

GString *index_to_html(const GArray *index, const GPtrArray *refusals, const Selection *selection,
                       const EachRequest *request)
{
    const ReportSettings *settings = selection->settings;
    bool of_awards = request->kind == EACH_AWARD;
    g_autofree char *subject =
        g_strdup_printf("%s, %s", text_count(index->len, of_awards ? "award" : "account").text,
                        of_awards && !settings->has_window ? "each for its own term"
                                                           : describe_span(settings->calendar, selection->window).text);
    GString *page = html_begin_with_logo(request->presentation.logo, settings->facility, STATEMENT_TITLE "s", subject);
    html_cautions(page, refusals);
    append_table(page, index, of_awards ? "Award" : "Account");
    html_printf(page, "<p class=\"note\">%sRead a statement's notes before you send it.</p>\n",
                of_awards ? "" : "An account's statement includes its sub-accounts. ");
    g_autofree char *footer = report_footer(settings);
    html_end(page, footer);
    return page;
}

int64_t index_count_with_notes(const GArray *index)
{
    int64_t count = 0;
    FOR_EACH (const IndexLine, line, index)
        count += line->cells[CELL_CAUTIONS] != NULL;
    return count;
}
