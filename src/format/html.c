#include "format/html.h"

#include "embedded.h"
#include "format/chart/chart.h"
#include "format/table_private.h"

#include <string.h>

/* Up to this many rows, a printed table is kept on one page. */
enum { SHORT_TABLE_ROWS = 12 };
/* In characters. Beyond each of these widths, a table is set in smaller type. */
enum { NARROW_TABLE = 104, WIDE_TABLE = 128 };
/* Longer text may be broken, so that its table fits the page. */
enum { UNBROKEN_LIMIT = 16 };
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
    return html_begin_with_logo(NULL, issuer, title, subject);
}

GString *html_begin_with_logo(const char *logo, const char *issuer, const char *title, const char *subject)
{
    GString *page = g_string_new("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                                 "<meta http-equiv=\"Content-Security-Policy\" "
                                 "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
                                 "base-uri 'none'; form-action 'none'\">\n"
                                 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    html_printf(page, "<title>%s: %s</title>\n<style>\n", title, subject);
    g_string_append(page, format_page);
    append_running_title(page, title, subject);
    g_string_append(page, "</style>\n</head>\n<body>\n<main>\n");
    chart_define_fills(page);
    g_string_append(page, "<header>\n");
    if (logo != NULL)
        g_string_append(g_string_append(g_string_append(page, "<img class=\"logo\" alt=\"\" src=\""), logo), "\">\n");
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

void html_breakable(GString *page, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word != NULL; word++) {
        g_string_append(page, word > words ? " " : "");
        bool is_long = g_utf8_strlen(*word, -1) > SHORT_NAME_LIMIT;
        const char *start = *word;
        for (const char *next = start; *next != '\0';) {
            bool ends_part = strchr("_./-", *next) != NULL || g_utf8_pointer_to_offset(start, next) >= UNBROKEN_LIMIT;
            next = g_utf8_next_char(next);
            if (*next != '\0' && !(is_long && ends_part))
                continue;
            g_autofree char *escaped = g_markup_escape_text(start, next - start);
            g_string_append(g_string_append(page, escaped), *next != '\0' ? "<wbr>" : "");
            start = next;
        }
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
        bool is_name =
            column->kind == COLUMN_TEXT && g_utf8_strlen(visible, -1) <= (is_first ? SHORT_NAME_LIMIT : UNBROKEN_LIMIT);
        g_string_append(g_string_append(page, "<td"), is_name ? " class=\"text name\"" : column_class(column));
        html_breakable(g_string_append_c(page, '>'), visible);
        g_string_append(page, "</td>");
        is_first = false;
    }
    g_string_append(page, "</tr>\n");
}

/* Roughly how many characters a row takes, with its padding, once long text is wrapped. */
static size_t natural_width(const Table *table)
{
    enum { FIGURE = 10, WRAPPED_TEXT = 36, PADDING = 2 };
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        size_t longest = column->kind == COLUMN_TEXT ? 0 : FIGURE;
        for (size_t row = 0; column->kind == COLUMN_TEXT && row < table->row_count; row++) {
            Cell cell = table_row(table, row)[i];
            longest = MAX(longest, cell.present ? strlen(cell.text) : 0);
        }
        width += column_shows(column, FORMAT_TABLE) ? MIN(longest, WRAPPED_TEXT) + PADDING : 0;
    }
    return width;
}

void html_table(GString *page, const char *id, const Table *table)
{
    size_t width = natural_width(table);
    html_printf(page, "<div class=\"table %s%s\"><table", table->row_count <= SHORT_TABLE_ROWS ? "short" : "long",
                width > WIDE_TABLE     ? " wide wider"
                : width > NARROW_TABLE ? " wide"
                                       : "");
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
