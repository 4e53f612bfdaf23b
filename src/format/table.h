/* table.h: one description of a table, written for a terminal or as CSV, JSON or a workbook.
 * Cells hold plain values. Each format does its own escaping, and none depends on the locale. */
#pragma once

#include "base/calendar.h"

#include <jansson.h>

typedef enum {
    FORMAT_TABLE = 1 << 0,
    FORMAT_CSV = 1 << 1,
    FORMAT_JSON = 1 << 2,
    FORMAT_XLSX = 1 << 3,
    FORMATS_FOR_PROGRAMS = FORMAT_CSV | FORMAT_JSON,
    FORMATS_FOR_PEOPLE = FORMAT_TABLE | FORMAT_XLSX,
} TableFormat;

/* "People" are the terminal and the workbook; "programs" are CSV and JSON. */
typedef enum {
    COLUMN_TEXT,    /* cell_text() */
    COLUMN_ID,      /* cell_int(): a number without thousands separators */
    COLUMN_INTEGER, /* cell_int(): a count, or seconds that everyone sees as seconds */
    COLUMN_SECONDS, /* cell_int(): seconds for programs, hours for people */
    COLUMN_DECIMAL, /* cell_int(): exact, in units of the last of `places` decimals */
    COLUMN_REAL,    /* cell_real(): rounded to `places` decimals */
    COLUMN_PERCENT, /* cell_real(): 12.5 for 12.5%, rounded to `places` decimals */
    COLUMN_TIME,    /* cell_int(): Unix seconds, written with the offset */
    COLUMN_DAY,     /* cell_int(): Unix seconds, written as the local day */
    COLUMN_MONTH,   /* cell_int(): Unix seconds, written as the local month */
    COLUMN_BOOLEAN, /* cell_bool() */
    COLUMN_JSON,    /* cell_json(): nested in JSON, compact JSON text elsewhere */
} ColumnKind;

typedef struct {
    const char *name;    /* for programs: wait_seconds */
    const char *heading; /* for people: Hours waited */
    ColumnKind kind;
    unsigned formats; /* the TableFormat bits that show it; 0 for all */
    int places;
    const char *if_null; /* what people see in a null cell; by default "-" in a terminal and nothing in a workbook */
} Column;

/* A zeroed cell is null. */
typedef struct {
    bool present;
    union {
        const char *text;
        int64_t integer;
        double real;
        json_t *json;
    };
} Cell;

static inline Cell cell_null(void)
{
    return (Cell){.present = false};
}

/* NULL gives a null cell. */
static inline Cell cell_text(const char *text)
{
    return (Cell){.present = text != NULL, .text = text};
}

static inline Cell cell_int(int64_t value)
{
    return (Cell){.present = true, .integer = value};
}

static inline Cell cell_bool(bool value)
{
    return cell_int(value);
}

/* NaN and the infinities give a null cell. */
static inline Cell cell_real(double value)
{
    return (Cell){.present = value - value == 0, .real = value};
}

/* NULL gives a null cell. */
static inline Cell cell_json(json_t *value)
{
    return (Cell){.present = value != NULL, .json = value};
}

typedef struct Table Table;

/* Copies `title`, which names the sheet in a workbook, and the array, but not the columns' text.
 * `calendar` must outlive the table, and may be NULL if no column holds a time. */
Table *table_new(const char *title, const Column *columns, size_t column_count, const Calendar *calendar);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* One cell for each column, shown or not. Text is copied, and the table takes over the JSON values. */
void table_add_row(Table *table, const Cell *cells, size_t count);
#define TABLE_ADD_ROW(table, ...)                                                                                      \
    table_add_row(table, (const Cell[]){__VA_ARGS__}, sizeof((const Cell[]){__VA_ARGS__}) / sizeof(Cell))

/* A last line for people; programs do not get it. Null cells stay empty, and a null first cell reads "Total". */
void table_set_total(Table *table, const Cell *cells, size_t count);

/* Makes a table's rows with table_add_row(). It may also set the total, and add to the `extra` of table_save(). */
typedef bool (*RowSource)(Table *table, void *context, GError **error);
/* Streams the rows: table_save() and tables_save_workbook() call `source` once, and write each row as it is added.
 * If `source` fails, so do they. */
void table_set_source(Table *table, RowSource source, void *context);

/* A terminal or a page shows no more rows than this, and then says how many there are. */
enum { TABLE_SHOWN_ROW_LIMIT = 10000 };
/* Calls the source, if there is one, and keeps the rows that are shown. It prepares for table_print_terminal() and
 * html_table(). */
bool table_fetch_shown_rows(Table *table, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* All that have been added, whether they are held or not. */
size_t table_row_count(const Table *table);
/* The sentence which says that not all rows are shown, or NULL if they are. The caller frees it. */
char *table_cut_notice(const Table *table);

/* Where and how to write. */
typedef struct {
    const char *format; /* table, csv, json or xlsx */
    const char *path;   /* NULL for stdout */
    int64_t now;        /* a workbook's creation time */
} TableTarget;

/* Writes the table whole or not at all: see output.h. JSON is {"rows": [...]} followed by the members of `extra`,
 * which is an object or NULL and stays the caller's. */
bool table_save(const Table *table, json_t *extra, TableTarget target, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Writes a workbook with a sheet for each table. Refuses a terminal, and more rows than a sheet can hold. */
bool tables_save_workbook(const Table *const *tables, size_t count, TableTarget target,
                          GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* These write the rows that a table holds, as one part of a longer output. output_finish() reports any write that
 * failed. */
void table_print_terminal(const Table *table, FILE *stream);
void table_print_csv(const Table *table, FILE *stream);
void table_print_json(const Table *table, json_t *extra, FILE *stream);
/* The rows as an array of objects, to go into `extra` or a larger document. The caller owns it. */
json_t *table_to_json(const Table *table);

typedef struct {
    const char *name;
    const Table *table;
} CsvSection;
/* A CSV file is one table, so this gives it every section's columns, and a first one that names the section. The first
 * section's own columns come last, since it is a summary with many of them. Its calendar serves all. */
void sections_print_csv(const CsvSection *sections, size_t count, FILE *stream);

/* 15 digits are enough for any figure, and few enough that 0.1 is not printed as 0.10000000000000001. */
#define TABLE_JSON_FLAGS (JSON_ENCODE_ANY | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(15))
