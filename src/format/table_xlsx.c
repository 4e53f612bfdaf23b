/* Workbooks, where the build has libxlsxwriter. */
#include "format/table_private.h"

#include "format/output.h"

#ifndef HAVE_XLSXWRITER

bool tables_save_workbook(const Table *const *tables G_GNUC_UNUSED, size_t count G_GNUC_UNUSED,
                          TableTarget target G_GNUC_UNUSED, GError **error)
{
    return error_set(error, ERROR_INPUT,
                     "this gpuledger was built without libxlsxwriter and cannot write xlsx\n"
                     "hint: use --format csv, or install libxlsxwriter's development package and build again");
}

#else

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xlsxwriter.h>

/* Excel's limits. */
enum { SHEET_ROW_LIMIT = 1048576, CELL_TEXT_LIMIT = 32767, SHEET_NAME_LIMIT = 31 };
enum { COLUMN_WIDTH_LIMIT = 60, FILTER_BUTTON_WIDTH = 3, EXCEL_DAY_OF_UNIX_EPOCH = 25569 };

typedef struct {
    const Column *column;
    size_t index; /* in the table */
    lxw_format *body, *total;
    glong width;
} SheetColumn;

typedef struct {
    const Table *table;
    lxw_worksheet *sheet;
    SheetColumn *columns;
    lxw_col_t column_count;
    GString *buffer;
    bool is_streamed;  /* the library is in its constant-memory mode */
    lxw_error failure; /* the first */
} Sheet;

static char *number_format(const Column *column)
{
    switch (column->kind) {
    case COLUMN_ID:
        return g_strdup("0");
    case COLUMN_INTEGER:
        return g_strdup("#,##0");
    case COLUMN_SECONDS:
        return g_strdup("#,##0.00");
    case COLUMN_DECIMAL:
    case COLUMN_REAL:
        return g_strconcat("#,##", text_decimal(0, column->places, false).text, NULL);
    case COLUMN_PERCENT:
        return g_strconcat(text_decimal(0, column->places, false).text, "%", NULL);
    case COLUMN_TIME:
        return g_strdup("yyyy-mm-dd hh:mm:ss");
    case COLUMN_DAY:
        return g_strdup("yyyy-mm-dd");
    case COLUMN_MONTH:
        return g_strdup("yyyy-mm");
    case COLUMN_BOOLEAN:
        return g_strdup("General");
    default:
        /* As text, a leading = does not become a formula even when the cell is edited. */
        return g_strdup("@");
    }
}

/* Excel's dates have no zone, so they hold the local clock's reading. */
static double excel_date(const Calendar *calendar, ColumnKind kind, int64_t time)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) clock = g_date_time_new_from_iso8601(calendar_format_local(calendar, time).text, utc);
    double days = (double)g_date_time_to_unix(clock) / DAY_SECONDS + EXCEL_DAY_OF_UNIX_EPOCH;
    if (kind == COLUMN_TIME)
        return days;
    return floor(days) - (kind == COLUMN_MONTH ? g_date_time_get_day_of_month(clock) - 1 : 0);
}

static double cell_number(const Table *table, const Column *column, Cell cell)
{
    switch (column->kind) {
    case COLUMN_SECONDS:
        return (double)cell.integer / HOUR_SECONDS;
    case COLUMN_DECIMAL:
        return (double)cell.integer / pow(10, column->places);
    case COLUMN_REAL:
        return cell.real;
    case COLUMN_PERCENT:
        return cell.real / 100;
    case COLUMN_TIME:
    case COLUMN_DAY:
    case COLUMN_MONTH:
        return excel_date(table->calendar, column->kind, cell.integer);
    default:
        return (double)cell.integer;
    }
}

static void check(Sheet *sheet, lxw_error result)
{
    if (sheet->failure == LXW_NO_ERROR)
        sheet->failure = result;
}

/* In its constant-memory mode, the library takes <r>...</r> for markup of its own and copies it into the file
 * unescaped. It does escape the fragments of a rich string. */
static lxw_error write_string(const Sheet *sheet, lxw_row_t row, lxw_col_t position, char *text, lxw_format *format)
{
    if (!sheet->is_streamed || !g_str_has_prefix(text, "<r>"))
        return worksheet_write_string(sheet->sheet, row, position, text, format);
    char bracket[] = "<";
    lxw_rich_string_tuple *fragments[] = {&(lxw_rich_string_tuple){NULL, bracket},
                                          &(lxw_rich_string_tuple){NULL, text + 1}, NULL};
    return worksheet_write_rich_string(sheet->sheet, row, position, fragments, format);
}

static void write_text(Sheet *sheet, lxw_row_t row, lxw_col_t position, const char *text, lxw_format *format)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    /* U+FFFE and U+FFFF are valid UTF-8, but no XML parser accepts them. They become U+FFFD. */
    for (char *at = valid; (at = strstr(at, "\xef\xbf")) != NULL; at += 3) {
        if (at[2] == '\xbe' || at[2] == '\xbf')
            at[2] = '\xbd';
    }
    glong length = g_utf8_strlen(valid, -1);
    if (length > CELL_TEXT_LIMIT)
        *g_utf8_offset_to_pointer(valid, CELL_TEXT_LIMIT) = '\0';
    sheet->columns[position].width = MAX(sheet->columns[position].width, length);
    check(sheet, write_string(sheet, row, position, valid, format));
}

static void write_cell(Sheet *sheet, lxw_row_t row, lxw_col_t position, Cell cell, lxw_format *format)
{
    SheetColumn *shown = &sheet->columns[position];
    const Column *column = shown->column;
    const char *text = table_cell_text(sheet->table, column, cell, true, sheet->buffer);
    if (column->kind == COLUMN_TEXT || column->kind == COLUMN_JSON) {
        write_text(sheet, row, position, text, format);
        return;
    }
    shown->width = MAX(shown->width, (glong)strlen(text));
    if (column->kind == COLUMN_BOOLEAN)
        check(sheet, worksheet_write_boolean(sheet->sheet, row, position, cell.integer != 0, format));
    else
        check(sheet,
              worksheet_write_number(sheet->sheet, row, position, cell_number(sheet->table, column, cell), format));
}

static void write_row(Sheet *sheet, lxw_row_t row, const Cell *cells)
{
    bool is_total = cells == sheet->table->total;
    for (lxw_col_t position = 0; position < sheet->column_count; position++) {
        const SheetColumn *shown = &sheet->columns[position];
        lxw_format *format = is_total ? shown->total : shown->body;
        if (cells[shown->index].present)
            write_cell(sheet, row, position, cells[shown->index], format);
        else if (is_total)
            write_text(sheet, row, position, position == 0 ? "Total" : "", format);
        else if (shown->column->if_null != NULL)
            write_text(sheet, row, position, shown->column->if_null, format);
    }
}

/* The rows that do not fit are only counted. */
static void write_body_row(const Table *table G_GNUC_UNUSED, size_t row, const Cell *cells, void *sheet)
{
    if (row + 1 < SHEET_ROW_LIMIT)
        write_row(sheet, (lxw_row_t)row + 1, cells);
}

static void add_column(Sheet *sheet, lxw_workbook *book, size_t index)
{
    const Column *column = &sheet->table->columns[index];
    lxw_col_t position = sheet->column_count++;
    SheetColumn *shown = &sheet->columns[position];
    *shown = (SheetColumn){column, index, workbook_add_format(book), workbook_add_format(book), 0};
    g_autofree char *pattern = number_format(column);
    format_set_num_format(shown->body, pattern);
    format_set_num_format(shown->total, pattern);
    format_set_bold(shown->total);
    format_set_top(shown->total, LXW_BORDER_THIN);

    lxw_format *heading = workbook_add_format(book);
    format_set_bold(heading);
    format_set_bottom(heading, LXW_BORDER_THIN);
    format_set_bg_color(heading, 0xe8ecf0);
    write_text(sheet, 0, position, column->heading != NULL ? column->heading : column->name, heading);
    shown->width += FILTER_BUTTON_WIDTH;
}

static void lay_out(Sheet *sheet)
{
    for (lxw_col_t position = 0; position < sheet->column_count; position++) {
        double width = (double)MIN(sheet->columns[position].width + 2, COLUMN_WIDTH_LIMIT);
        check(sheet, worksheet_set_column(sheet->sheet, position, position, width, NULL));
    }
    worksheet_freeze_panes(sheet->sheet, 1, 0);
    worksheet_fit_to_pages(sheet->sheet, 1, 0);
    check(sheet, worksheet_repeat_rows(sheet->sheet, 0, 0));
}

/* A title that Excel would refuse, such as a repeated one, gives way to Sheet1, Sheet2 and so on. */
static lxw_worksheet *add_sheet(lxw_workbook *book, const char *title)
{
    g_autofree char *name = g_strdelimit(text_for_terminal(title != NULL ? title : ""), "[]:*?/\\'", ' ');
    if (g_utf8_strlen(name, -1) > SHEET_NAME_LIMIT)
        *g_utf8_offset_to_pointer(name, SHEET_NAME_LIMIT) = '\0';
    bool usable = name[0] != '\0' && workbook_validate_sheet_name(book, name) == LXW_NO_ERROR;
    return workbook_add_worksheet(book, usable ? name : NULL);
}

static bool fail(const char *cause, GError **error)
{
    return error_set(error, ERROR_LEDGER, "cannot build the workbook: %s\nhint: check that %s is writable and has room",
                     cause, g_get_tmp_dir());
}

static bool check_library(lxw_error result, GError **error)
{
    return result == LXW_NO_ERROR || fail(lxw_strerror(result), error);
}

static bool check_row_count(const Table *table, GError **error)
{
    return 1 + table_row_count(table) + (table->total != NULL) <= SHEET_ROW_LIMIT ||
           error_set(error, ERROR_INPUT,
                     "%s rows do not fit on a sheet, which holds %s with its heading and total\n"
                     "hint: use --format csv, a shorter window or fewer keys",
                     text_thousands((int64_t)table_row_count(table)).text, text_thousands(SHEET_ROW_LIMIT).text);
}

static bool write_sheet(lxw_workbook *book, const Table *table, bool is_streamed, GError **error)
{
    g_autofree SheetColumn *columns = g_new(SheetColumn, table->column_count);
    g_autoptr(GString) buffer = g_string_new(NULL);
    Sheet sheet = {table, add_sheet(book, table->title), columns, .buffer = buffer, .is_streamed = is_streamed};
    if (sheet.sheet == NULL)
        return fail("no sheet could be added", error);
    for (size_t i = 0; i < table->column_count; i++) {
        if (column_shows(&table->columns[i], FORMAT_XLSX))
            add_column(&sheet, book, i);
    }
    if (!table_drain(table, write_body_row, &sheet, error) || !check_row_count(table, error))
        return false;
    /* Before the total, since a streamed sheet cannot go back to an earlier row. */
    lxw_row_t last = (lxw_row_t)table_row_count(table);
    check(&sheet, worksheet_autofilter(sheet.sheet, 0, 0, last, (lxw_col_t)(sheet.column_count - 1)));
    if (table->total != NULL)
        write_row(&sheet, last + 1, table->total);
    lay_out(&sheet);
    return check_library(sheet.failure, error);
}

static bool write_workbook(const char *path, const Table *const *tables, size_t count, int64_t now, GError **error)
{
    g_autofree char *folder = g_strdup(g_get_tmp_dir());
    lxw_workbook_options options = {.tmpdir = folder};
    for (size_t i = 0; i < count; i++)
        options.constant_memory |= tables[i]->source != NULL;
    lxw_workbook *book = workbook_new_opt(path, &options);
    if (book == NULL)
        return check_library(LXW_ERROR_MEMORY_MALLOC_FAILED, error);
    char author[] = "gpuledger " GPULEDGER_VERSION;
    /* The library would replace a time of 0 by the current time. */
    lxw_doc_properties properties = {.author = author, .created = MAX(now, 1)};
    bool done = check_library(workbook_set_properties(book, &properties), error);
    for (size_t i = 0; i < count && done; i++)
        done = write_sheet(book, tables[i], options.constant_memory, error);
    if (done)
        return check_library(workbook_close(book), error);
    lxw_workbook_free(book);
    return false;
}

static bool copy_file(int descriptor, FILE *stream, GError **error)
{
    char block[BUFSIZ];
    ssize_t length;
    while ((length = read(descriptor, block, sizeof block)) > 0)
        fwrite(block, 1, (size_t)length, stream);
    return length == 0 || fail(g_strerror(errno), error);
}

bool tables_save_workbook(const Table *const *tables, size_t count, TableTarget target, GError **error)
{
    g_autoptr(Output) output = output_open(target.path, error);
    if (output == NULL)
        return false;
    if (isatty(fileno(output_stream(output))))
        return error_set(error, ERROR_INPUT, "a workbook cannot be shown on a terminal\nhint: add --output FILE.xlsx");
    /* The library writes only to a file that it can seek in, and the output may be a pipe. */
    g_autofree char *path = NULL;
    g_autoptr(GError) cause = NULL;
    int descriptor = g_file_open_tmp("gpuledger-XXXXXX.xlsx", &path, &cause);
    if (descriptor < 0)
        return fail(cause->message, error);
    bool done = write_workbook(path, tables, count, target.now, error);
    unlink(path);
    done = done && copy_file(descriptor, output_stream(output), error);
    close(descriptor);
    return done && output_finish(output, error);
}

#endif
