#include "config/sheet.h"

#include "base/containers.h"
#include "base/error.h"

#include <csv.h>
#include <string.h>

enum { TITLE_LINE_LIMIT = 100, CELL_LIMIT = 500000 };

static const char byte_order_mark[] = "\xEF\xBB\xBF";

typedef struct {
    Sheet *sheet;
    SheetRow row;  /* the one being read; its line is 0 between rows */
    size_t column; /* of the next cell */
    size_t cell_count;
} Splitter;

static void row_clear(void *row)
{
    g_array_unref(((SheetRow *)row)->cells);
}

static Sheet *sheet_new(void)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){g_array_new(FALSE, FALSE, sizeof(SheetRow)), g_string_chunk_new(4096)};
    g_array_set_clear_func(sheet->rows, row_clear);
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    g_array_unref(sheet->rows);
    g_string_chunk_free(sheet->texts);
    g_free(sheet);
}

ColumnLetters sheet_column_letters(size_t column)
{
    ColumnLetters letters = {""};
    size_t length = 0;
    for (size_t rest = column + 1; rest > 0; rest = (rest - 1) / 26)
        letters.text[length++] = (char)('A' + (rest - 1) % 26);
    g_strreverse(letters.text);
    return letters;
}

/* Spreadsheets put no-break spaces into numbers, and pasted text brings other characters that cannot be seen. */
static bool is_blank(gunichar character)
{
    enum { ZERO_WIDTH_SPACE = 0x200B };
    return g_unichar_isspace(character) || g_unichar_iscntrl(character) || character == ZERO_WIDTH_SPACE;
}

static char *with_plain_blanks(const char *text, size_t length)
{
    GString *plain = g_string_sized_new(length);
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '\r' || character == '\n')
            g_string_append_c(plain, '\n');
        else
            g_string_append_unichar(plain, is_blank(character) ? ' ' : character);
    }
    return g_strstrip(g_string_free(plain, FALSE));
}

static void take_cell(void *bytes, size_t length, void *context)
{
    Splitter *splitter = context;
    size_t column = splitter->column++;
    g_autofree char *text = length > 0 ? with_plain_blanks(bytes, length) : NULL;
    if (text == NULL || text[0] == '\0' || ++splitter->cell_count > CELL_LIMIT)
        return;
    SheetCell cell = {column, g_string_chunk_insert(splitter->sheet->texts, text)};
    g_array_append_val(splitter->row.cells, cell);
}

static void take_row(G_GNUC_UNUSED int terminator, void *context)
{
    Splitter *splitter = context;
    if (splitter->row.cells->len > 0) {
        g_array_append_val(splitter->sheet->rows, splitter->row);
        splitter->row.cells = g_array_new(FALSE, FALSE, sizeof(SheetCell));
    }
    splitter->row.line = 0;
    splitter->column = 0;
}

/* Lines end in LF, CRLF or, from Excel on a Mac, CR. */
static const char *next_line(const char *at, const char *end)
{
    while (at < end && *at != '\r' && *at != '\n')
        at++;
    if (end - at >= 2 && at[0] == '\r' && at[1] == '\n')
        at++;
    return at < end ? at + 1 : end;
}

/* The library counts no lines, so it is given one at a time. */
static Sheet *split(const char *path, const char *text, const char *end, char separator, bool is_strict, GError **error)
{
    g_autoptr(Sheet) sheet = sheet_new();
    Splitter splitter = {.sheet = sheet, .row.cells = g_array_new(FALSE, FALSE, sizeof(SheetCell))};
    struct csv_parser parser;
    csv_init(&parser, is_strict ? CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI : CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    bool is_csv = true;
    for (size_t line = 1; is_csv && text < end; line++) {
        size_t length = (size_t)(next_line(text, end) - text);
        if (splitter.row.line == 0)
            splitter.row.line = line;
        is_csv = csv_parse(&parser, text, length, take_cell, take_row, &splitter) == length;
        text += length;
    }
    is_csv = is_csv && csv_fini(&parser, take_cell, take_row, &splitter) == 0;
    csv_free(&parser);
    g_array_unref(splitter.row.cells);
    if (!is_csv)
        error_set(error, ERROR_INPUT,
                  "%s:%zu: column %s: a quote is out of place or is never closed\n"
                  "hint: put quotes around the whole cell, and double each quote inside it",
                  path, splitter.row.line, sheet_column_letters(splitter.column).text);
    else if (splitter.cell_count > CELL_LIMIT)
        error_set(error, ERROR_INPUT, "%s has more than %d filled cells", path, CELL_LIMIT);
    else
        return g_steal_pointer(&sheet);
    return NULL;
}

static bool check_encoding(const char *path, const char *text, size_t length, GError **error)
{
    const char *bad = NULL;
    if (g_utf8_validate(text, (gssize)length, &bad))
        return true;
    size_t line = 1;
    for (const char *at = text; (at = next_line(at, bad + 1)) <= bad;)
        line++;
    return error_set(
        error, ERROR_INPUT,
        "%s:%zu: this is not UTF-8 text\nhint: save the sheet as \"CSV UTF-8\" in Excel, or as \"Text CSV\" "
        "with the character set UTF-8 in LibreOffice",
        path, line);
}

typedef struct {
    char separator;
    size_t line, headings; /* both 0 if there is no header */
} Header;

static Header find_header(const char *text, const char *end, HeadingTest is_heading, const void *context)
{
    const char *top_end = text;
    for (int line = 0; line < TITLE_LINE_LIMIT; line++)
        top_end = next_line(top_end, end);
    Header best = {.separator = ','};
    for (const char *separator = ",;\t|"; *separator != '\0'; separator++) {
        /* Not strict, since with the wrong separator every quote is out of place. */
        g_autoptr(Sheet) top = split("", text, top_end, *separator, false, NULL);
        for (guint i = 0; top != NULL && i < top->rows->len; i++) {
            const SheetRow *row = &g_array_index(top->rows, SheetRow, i);
            size_t headings = 0;
            FOR_EACH (const SheetCell, cell, row->cells)
                headings += is_heading(cell->text, context) ? 1 : 0;
            if (headings < 2)
                continue;
            if (headings > best.headings)
                best = (Header){*separator, row->line, headings};
            break;
        }
    }
    return best;
}

Sheet *sheet_parse(const char *path, const char *text, size_t length, HeadingTest is_heading, const void *context,
                   GError **error)
{
    if (!check_encoding(path, text, length, error))
        return NULL;
    const char *end = text + length;
    if (length >= strlen(byte_order_mark) && memcmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    Header header = find_header(text, end, is_heading, context);
    if (header.line == 0)
        return sheet_new();
    Sheet *sheet = split(path, text, end, header.separator, true, error);
    if (sheet == NULL)
        return NULL;
    guint titles = 0;
    while (titles < sheet->rows->len && g_array_index(sheet->rows, SheetRow, titles).line < header.line)
        titles++;
    g_array_remove_range(sheet->rows, 0, titles);
    return sheet;
}
