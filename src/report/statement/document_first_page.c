/* document_first_page.c: the page of a statement that stands alone. Its text can be of any length, and yet it must
 * print on one sheet of A4 or Letter. So its height is estimated, in lines of text, and what would not fit is carried
 * over to the next page. */
#include "base/strings.h"
#include "format/html.h"
#include "format/text.h"
#include "report/statement/document.h"

/* Heights, in lines. They follow page.css, with the widest of the usual fonts. */
enum { PAGE_HEIGHT = 58, MASTHEAD_HEIGHT = 5, TILE_ROW_HEIGHT = 4, CHART_HEIGHT = 15, CARRY_NOTICE_HEIGHT = 2 };
/* How many characters a line holds. */
enum { ISSUER_WIDTH = 42, SUBJECT_WIDTH = 54, PARTICULAR_WIDTH = 72, PAGE_WIDTH = 98 };
enum { ISSUER_LINES = 3, SUBJECT_LINES = 4, PARTICULAR_LINES = 2, CONTACT_LINES = 3 };
enum { TILES_ACROSS = 4, SMALL_TILES_ACROSS = 5, SMALL_TILE_LENGTH = 10 };

typedef struct {
    GString *page;
    int lines_left;
    GPtrArray *carried; /* sentences */
} Sheet;

static int lines_of(const char *text, int width)
{
    int columns = 0;
    for (const char *next = text; *next != '\0'; next = g_utf8_next_char(next))
        columns += g_unichar_iswide(g_utf8_get_char(next)) ? 2 : 1;
    return (columns + width - 1) / width;
}

/* Takes room for `text`, which may be NULL. If it has to be cut, the whole is carried over. Free the result. */
static char *fit(Sheet *sheet, const char *label, const char *text, int width, int lines)
{
    if (text == NULL)
        return NULL;
    char *shown = text_for_terminal(text);
    if (lines_of(shown, width) > lines)
        strings_add(sheet->carried, "%s: %s", label, shown);
    for (int limit = width * lines; lines_of(shown, width) > lines; limit--) {
        g_autofree char *longer = shown;
        shown = text_cut(longer, limit);
    }
    sheet->lines_left -= lines_of(shown, width);
    return shown;
}

static void append_particulars(Sheet *sheet, const GArray *particulars)
{
    g_string_append(sheet->page, "<dl class=\"particulars\">\n");
    FOR_EACH (const LabelledValue, item, particulars) {
        g_autofree char *value = fit(sheet, item->label, item->value, PARTICULAR_WIDTH, PARTICULAR_LINES);
        html_printf(sheet->page, "<dt>%s</dt><dd id=\"%s\">%s</dd>\n", item->label, item->id, value);
    }
    g_string_append(sheet->page, "</dl>\n");
    sheet->lines_left--;
}

/* The rows are as few as can be, and then as even. */
static void append_tiles(Sheet *sheet, const GArray *tiles)
{
    bool are_small = tiles->len % SMALL_TILES_ACROSS == 0 || tiles->len > 3 * TILES_ACROSS;
    FOR_EACH (const LabelledValue, tile, tiles)
        are_small &= strlen(tile->value) <= SMALL_TILE_LENGTH;
    guint most = are_small ? SMALL_TILES_ACROSS : TILES_ACROSS;
    guint rows = (tiles->len + most - 1) / most;
    html_printf(sheet->page, "<dl class=\"headline across-%u\">\n", (tiles->len + rows - 1) / rows);
    FOR_EACH (const LabelledValue, tile, tiles) {
        /* Space between the tiles would take up width. */
        html_printf(sheet->page, "<div><dt>%s</dt><dd id=\"%s\">%s</dd>", tile->label, tile->id, tile->value);
        if (tile->remark != NULL)
            html_printf(sheet->page, "<dd class=\"remark\" id=\"%s-remark\">%s</dd>", tile->id, tile->remark);
        g_string_append(sheet->page, "</div>");
    }
    g_string_append(sheet->page, "\n</dl>\n");
    sheet->lines_left -= (int)rows * TILE_ROW_HEIGHT + 1;
}

static void append_cautions(Sheet *sheet, const Document *document)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func(g_free);
    guint left_out = 0;
    for (guint i = 0; i < document->cautions->len; i++) {
        char *sentence = text_for_terminal(document->cautions->pdata[i]);
        int height = lines_of(sentence, PAGE_WIDTH);
        bool fits = i < document->main_caution_count && height <= sheet->lines_left;
        sheet->lines_left -= fits ? height : 0;
        left_out += !fits;
        g_ptr_array_add(fits ? shown : sheet->carried, sentence);
    }
    html_printf(sheet->page, "<p class=\"assurance\" id=\"assurance\">%s</p>\n", document->assurance);
    html_cautions(sheet->page, shown);
    if (left_out > 0)
        html_printf(sheet->page, "<p class=\"note\">The next page has %s on these figures.</p>\n",
                    text_count(left_out, shown->len > 0 ? "further note" : "note").text);
}

static void append_usage_chart(GString *page, const Statement *statement)
{
    g_autofree ChartSeries *series = g_new(ChartSeries, statement->types->len);
    size_t count = 0;
    FOR_EACH_POINTER (const TypeLine, type, statement->types) {
        if (type->line.amounts.seconds[GRES_GPU] > 0)
            series[count++] =
                (ChartSeries){type->line.name != NULL ? type->line.name : name_for_untyped(statement), type->slots};
    }
    if (count > 0)
        chart_usage(page, "GPU-hours", statement->timeline, series, count);
}

GString *document_first_page(const Document *document, GString *rest)
{
    const Presentation *presentation = &document->presentation;
    g_autoptr(GPtrArray) carried = g_ptr_array_new_with_free_func(g_free);
    Sheet sheet = {NULL, PAGE_HEIGHT - MASTHEAD_HEIGHT - CARRY_NOTICE_HEIGHT, carried};
    g_autofree char *issuer =
        fit(&sheet, "Facility", document->statement->settings->facility, ISSUER_WIDTH, ISSUER_LINES);
    g_autofree char *subject = fit(&sheet, "Subject", document->subject, SUBJECT_WIDTH, SUBJECT_LINES);
    g_autofree char *contact = fit(&sheet, "Contact", presentation->contact, PAGE_WIDTH, CONTACT_LINES);
    sheet.page = html_begin_with_logo(presentation->logo, issuer, STATEMENT_TITLE, subject);
    append_particulars(&sheet, document->particulars);
    append_tiles(&sheet, document->headline);
    sheet.lines_left -= 1 + lines_of(document->assurance, PAGE_WIDTH) + (contact != NULL);
    bool has_chart = sheet.lines_left >= CHART_HEIGHT;
    sheet.lines_left -= has_chart ? CHART_HEIGHT : 0;
    append_cautions(&sheet, document);
    if (has_chart)
        append_usage_chart(sheet.page, document->statement);
    if (contact != NULL)
        html_printf(sheet.page, "<p class=\"contact\" id=\"contact\">%s</p>\n", contact);
    if (carried->len > 0) {
        g_string_append(rest, "<section>\n<h2>Notes</h2>\n");
        html_cautions(rest, carried);
        g_string_append(rest, "</section>\n");
    }
    if (!has_chart)
        append_usage_chart(rest, document->statement);
    return sheet.page;
}
