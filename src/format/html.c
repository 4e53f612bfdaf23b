#include "format/html.h"

#include "embedded.h"
#include "format/chart/chart.h"
#include "format/table_private.h"

/* Up to this many rows, a printed table is kept on one page. */
enum { SHORT_TABLE_ROWS = 12 };
enum { RUNNING_TITLE_LIMIT = 100 };
/* Up to this length, the name that starts a row is not broken at its hyphens. */
enum { SHORT_NAME_LIMIT = 24 };

void html_printf(GString *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page, markup);
}

/* Repeats the title at the foot of each printed page. It is written as hex escapes, so that no character in it can end
 * the CSS string or the style sheet. */
static void append_running_title(GString *page, const char *title, const char *subject)
{
    g_autofree char *whole = g_strconcat(title, " · ", subject, NULL);
    g_autofree char *visible = text_for_terminal(whole);
    g_string_append(page, "@page { @bottom-left { content: \"");
    const char *next = visible;
    for (int count = 0; *next != '\0' && count < RUNNING_TITLE_LIMIT; count++, next = g_utf8_next_char(next))
        g_string_append_printf(page, "\\%06x", g_utf8_get_char(next));
    g_string_append_printf(page, "%s\"; } }\n", *next != '\0' ? "…" : "");
}

GString *html_begin(const char *issuer, const char *title, const char *subject)
{
    GString *page =
        g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" "
                     "content=\"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    html_printf(page, "<title>%s: %s</title>\n<style>\n", title, subject);
    g_string_append(page, format_page);
    append_running_title(page, title, subject);
    g_string_append(page, "</style>\n</head>\n<body>\n<main>\n");
    chart_define_fills(page);
    g_string_append(page, "<header>\n");
    if (issuer != NULL)
        html_printf(page, "<p class=\"issuer\">%s</p>\n", issuer);
    html_printf(page, "<h1>%s</h1>\n<p class=\"subject\">%s</p>\n</header>\n", title, subject);
    return page;
}

void html_end(GString *page, const char *footer)
{
    html_printf(page, "<footer>%s</footer>\n</main>\n</body>\n</html>\n", footer);
}

void html_cautions(GString *page, const GPtrArray *sentences)
{
    if (sentences->len == 0)
        return;
    g_string_append(page, "<ul class=\"cautions\">\n");
    for (guint i = 0; i < sentences->len; i++)
        html_printf(page, "<li>%s</li>\n", (const char *)sentences->pdata[i]);
    g_string_append(page, "</ul>\n");
}

static const char *column_class(const Column *column)
{
    switch (column->kind) {
    case COLUMN_TEXT:
    case COLUMN_JSON:
    case COLUMN_BOOLEAN:
        return " class=\"text\"";
    case COLUMN_TIME:
    case COLUMN_DAY:
    case COLUMN_MONTH:
        return " class=\"date\"";
    default:
        return "";
    }
}

static void append_row(GString *page, const Table *table, const Cell *cells, bool is_total)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    bool is_first = true;
    g_string_append(page, "<tr>");
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column_shows(column, FORMAT_TABLE))
            continue;
        const char *empty = column->if_null != NULL ? column->if_null : "–";
        const char *empty_total = is_first ? "Total" : "";
        const char *text = is_total ? empty_total : empty;
        if (cells[i].present)
            text = table_cell_text(table, column, cells[i], true, buffer);
        g_autofree char *visible = text_for_terminal(text);
        g_autofree char *escaped = g_markup_escape_text(visible, -1);
        bool is_name = is_first && column->kind == COLUMN_TEXT && g_utf8_strlen(visible, -1) <= SHORT_NAME_LIMIT;
        g_string_append_printf(page, "<td%s>%s</td>", is_name ? " class=\"text name\"" : column_class(column), escaped);
        is_first = false;
    }
    g_string_append(page, "</tr>\n");
}

void html_table(GString *page, const char *id, const Table *table)
{
    html_printf(page, "<div class=\"table %s\"><table", table->row_count <= SHORT_TABLE_ROWS ? "short" : "long");
    if (id != NULL)
        html_printf(page, " id=\"%s\"", id);
    g_string_append(page, ">\n<thead><tr>");
    for (size_t i = 0; i < table->column_count; i++) {
        if (!column_shows(&table->columns[i], FORMAT_TABLE))
            continue;
        g_string_append_printf(page, "<th scope=\"col\"%s>", column_class(&table->columns[i]));
        html_printf(page, "%s</th>", table->columns[i].heading);
    }
    g_string_append(page, "</tr></thead>\n<tbody>\n");
    for (size_t row = 0; row < table_shown_row_count(table); row++)
        append_row(page, table, table_row(table, row), false);
    g_string_append(page, "</tbody>\n");
    if (table->total != NULL) {
        g_string_append(page, "<tfoot>");
        append_row(page, table, table->total, true);
        g_string_append(page, "</tfoot>\n");
    }
    g_string_append(page, "</table></div>\n");
    g_autofree char *notice = table_cut_notice(table);
    if (notice != NULL)
        html_printf(page, "<p class=\"note\">%s</p>\n", notice);
}
