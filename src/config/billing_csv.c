#include "config/billing_csv.h"

#include "base/containers.h"
#include "base/error.h"
#include "base/strings.h"
#include "config/sheet.h"
#include "config/sheet_notation.h"

#include <errno.h>
#include <string.h>

enum { SIZE_LIMIT_MIB = 8, SIZE_LIMIT = SIZE_LIMIT_MIB << 20, COLUMN_LIMIT = 256, NAME_LIMIT = 10000 };

typedef enum {
    CELL_DATE = NOTATION_DATE,
    CELL_NUMBER = NOTATION_NUMBER,
    CELL_MONEY = NOTATION_MONEY,
    CELL_TEXT,
    CELL_NAMES,
    CELL_LABEL,
    CELL_IGNORED
} CellKind;

typedef struct {
    const char *key;
    CellKind kind;
    bool is_required;
    const char *other_names[2];
} Field;

static const Field award_fields[] = {
    {"id", CELL_TEXT, .is_required = true, .other_names = {"award_id"}},
    {"accounts", CELL_NAMES, .is_required = true, .other_names = {"account"}},
    {"title", .kind = CELL_TEXT},
    {"funder", .kind = CELL_TEXT},
    {"pi", .kind = CELL_TEXT},
    {"cluster", .kind = CELL_TEXT},
    {"wckeys", CELL_NAMES, .other_names = {"wckey"}},
    {"comments", CELL_NAMES, .other_names = {"job_comments", "job_comment"}},
    {"qos", .kind = CELL_NAMES},
    {"partitions", CELL_NAMES, .other_names = {"partition"}},
    {"from", CELL_DATE, .other_names = {"start", "start_date"}},
    {"last_day", CELL_DATE, .other_names = {"end", "end_date"}},
    {"to", .kind = CELL_DATE},
    {"gpu_hours", .kind = CELL_NUMBER},
    {"weighted_hours", .kind = CELL_NUMBER},
    {"budget", .kind = CELL_MONEY},
    {.key = NULL},
};

static const Field rate_fields[] = {
    {"type", .kind = CELL_TEXT},
    {"gres", .kind = CELL_TEXT},
    {"tres", .kind = CELL_TEXT},
    {"from", CELL_DATE, .other_names = {"start", "start_date"}},
    {"last_day", CELL_DATE, .other_names = {"end", "end_date"}},
    {"to", .kind = CELL_DATE},
    {"weight", .kind = CELL_NUMBER},
    {"price", .kind = CELL_MONEY},
    {"currency", .kind = CELL_TEXT},
    {"notes", CELL_IGNORED, .other_names = {"note", "remarks"}},
    {"description", CELL_IGNORED, .other_names = {"comment", "comments"}},
    {.key = NULL},
};

typedef struct {
    const char *heading; /* as written; NULL if the column has none */
    const char *name;    /* for messages: column F (Budget) */
    const char *key;     /* or the label's name */
    CellKind kind;
    bool is_required;
} Column;

typedef struct {
    YamlFile *yaml;
    const Field *fields;
    Column columns[COLUMN_LIMIT];
    Notation *notation;
} Reader;

/* The caller frees the words of `text`, joined by `joint`. */
static char *join_words(const char *text, const char *gaps, char joint)
{
    GString *joined = g_string_new(NULL);
    for (text += strspn(text, gaps); *text != '\0'; text += strspn(text, gaps)) {
        size_t length = strcspn(text, gaps);
        if (joined->len > 0)
            g_string_append_c(joined, joint);
        g_string_append_len(joined, text, (gssize)length);
        text += length;
    }
    return g_string_free(joined, FALSE);
}

static const Field *find_field(const Field *fields, const char *heading)
{
    g_autofree char *name = join_words(heading, " \n_-", '_');
    for (const Field *field = fields; field->key != NULL; field++) {
        const char *const names[] = {field->key, field->other_names[0], field->other_names[1]};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            if (names[i] != NULL && g_ascii_strcasecmp(name, names[i]) == 0)
                return field;
        }
    }
    return NULL;
}

/* The field that a heading such as "Budget (kEUR)" starts with, or NULL. */
static const Field *find_field_before_remark(const Field *fields, const char *heading)
{
    g_autofree char *start = g_strndup(heading, strcspn(heading, "([*:"));
    return find_field(fields, start);
}

static bool is_heading(const char *text, const void *fields)
{
    return find_field_before_remark(fields, text) != NULL;
}

static bool has_notation(CellKind kind)
{
    return kind == CELL_DATE || kind == CELL_NUMBER || kind == CELL_MONEY;
}

/* The date or amount that an unknown heading was probably meant for, or NULL. Short keys are near too many words. */
static const char *resembled_key(const Field *fields, const char *heading)
{
    for (const Field *field = fields; field->key != NULL; field++) {
        if (has_notation(field->kind) && strlen(field->key) > 5 && yaml_key_is_near(heading, field->key))
            return field->key;
    }
    return g_ascii_strncasecmp(heading, "expir", 5) == 0 ? "end" : NULL;
}

static YamlValue place(const Reader *reader, const SheetRow *row, const Column *column)
{
    return (YamlValue){.file = reader->yaml->path,
                       .line = row->line,
                       .key = column != NULL ? column->key : "",
                       .column = column != NULL ? column->name : NULL};
}

static bool read_heading(Reader *reader, const SheetRow *header, const SheetCell *cell, GError **error)
{
    Column *column = &reader->columns[cell->column];
    g_autofree char *heading = join_words(cell->text, " \n", ' ');
    const Field *field = find_field(reader->fields, heading);
    *column = (Column){
        .heading = cell->text,
        .name = yaml_file_keep(reader->yaml,
                               g_strdup_printf("column %s (%s)", sheet_column_letters(cell->column).text, heading)),
        .key = field != NULL ? field->key : yaml_file_keep(reader->yaml, g_utf8_strdown(heading, -1)),
        .kind = field != NULL ? field->kind : CELL_LABEL,
        .is_required = field != NULL && field->is_required,
    };
    YamlValue at = place(reader, header, column);
    /* Taken as a label, "Budget (kEUR)" would leave the awards without their grants, and nobody would be told. */
    const Field *meant = field == NULL ? find_field_before_remark(reader->fields, heading) : NULL;
    if (meant != NULL && meant->kind != CELL_TEXT && meant->kind != CELL_IGNORED)
        return yaml_fail(&at, error, "this heading has more than `%s`\nhint: remove the rest, or choose another name",
                         meant->key);
    if (field == NULL && reader->fields == rate_fields)
        return yaml_fail(&at, error,
                         "a rate has no such key\n"
                         "hint: the columns are type, gres, tres, start, end, weight, price, currency and notes");
    const char *resembled = field == NULL ? resembled_key(reader->fields, heading) : NULL;
    if (resembled != NULL)
        return yaml_fail(&at, error,
                         "this would be only a label\nhint: call it `%s` if it means that, or else choose another name",
                         resembled);
    for (const Column *earlier = reader->columns; earlier < column; earlier++) {
        if (earlier->heading != NULL && g_str_equal(earlier->key, column->key))
            return yaml_fail(&at, error, "this means the same as %s\nhint: keep one of them", earlier->name);
    }
    return true;
}

static bool read_header(Reader *reader, const SheetRow *header, GError **error)
{
    YamlValue at = place(reader, header, NULL);
    FOR_EACH (const SheetCell, cell, header->cells) {
        if (cell->column >= COLUMN_LIMIT)
            return yaml_fail(&at, error, "the header has more than %d columns", COLUMN_LIMIT);
        if (!read_heading(reader, header, cell, error))
            return false;
    }
    for (const Field *field = reader->fields; field->key != NULL; field++) {
        bool is_missing = field->is_required;
        for (size_t i = 0; is_missing && i < COLUMN_LIMIT; i++)
            is_missing = g_strcmp0(reader->columns[i].key, field->key) != 0;
        if (is_missing)
            return yaml_fail(&at, error,
                             "the header has no column `%s`\nhint: add it, or rename the column that has it",
                             field->key);
    }
    return true;
}

/* Checks that the row's cells fit the header, and shows its dates and numbers to the notation. */
static bool survey_row(Reader *reader, const SheetRow *row, GError **error)
{
    bool is_filled[COLUMN_LIMIT] = {false};
    FOR_EACH (const SheetCell, cell, row->cells) {
        if (cell->column >= COLUMN_LIMIT || reader->columns[cell->column].heading == NULL)
            return error_set(error, ERROR_INPUT,
                             "%s:%zu: column %s: this cell has no heading above it\n"
                             "hint: name the column, or put quotes around a cell that has the separator in it",
                             reader->yaml->path, row->line, sheet_column_letters(cell->column).text);
        is_filled[cell->column] = true;
        CellKind kind = reader->columns[cell->column].kind;
        if (has_notation(kind))
            notation_observe(reader->notation, (NotationKind)kind, cell->text);
    }
    /* A footnote in the column of types would otherwise be a rate. */
    if (reader->fields == rate_fields && row->cells->len == 1) {
        YamlValue at = place(reader, row, &reader->columns[g_array_index(row->cells, SheetCell, 0).column]);
        return yaml_fail(&at, error,
                         "the rest of this row is empty\nhint: give a weight or a price, or remove the row");
    }
    const SheetCell *first = &g_array_index(row->cells, SheetCell, 0);
    if (reader->fields == rate_fields &&
        g_regex_match_simple("^(grand )?(total|sum)s?:?$", first->text, G_REGEX_CASELESS, 0)) {
        YamlValue at = place(reader, row, &reader->columns[first->column]);
        return yaml_fail(&at, error, "a total is not a rate\nhint: remove the row");
    }
    for (size_t i = 0; i < COLUMN_LIMIT; i++) {
        if (!reader->columns[i].is_required || is_filled[i])
            continue;
        YamlValue at = place(reader, row, &reader->columns[i]);
        return yaml_fail(&at, error,
                         "this cell is empty\nhint: fill it in, or remove the row if it is a total or a note");
    }
    return true;
}

/* Sheets that were pasted together have their header more than once. */
static bool repeats_header(const SheetRow *row, const SheetRow *header)
{
    bool is_same = row->cells->len == header->cells->len;
    for (guint i = 0; is_same && i < row->cells->len; i++) {
        const SheetCell *cell = &g_array_index(row->cells, SheetCell, i);
        const SheetCell *heading = &g_array_index(header->cells, SheetCell, i);
        is_same = cell->column == heading->column && g_str_equal(cell->text, heading->text);
    }
    return is_same;
}

/* Takes over `text`. */
static YamlValue *text_value(YamlFile *yaml, YamlValue at, char *text)
{
    at.kind = YAML_KIND_TEXT;
    at.text = yaml_file_keep(yaml, text);
    return yaml_value_new(yaml, at);
}

/* Takes over `items`. */
static YamlValue *parent_value(YamlFile *yaml, YamlValue at, YamlKind kind, GPtrArray *items)
{
    at.kind = kind;
    yaml_value_take_items(yaml, &at, items);
    return yaml_value_new(yaml, at);
}

static YamlValue *names_value(YamlFile *yaml, YamlValue at, const char *text, GError **error)
{
    /* Someone who knows the YAML form may well keep its brackets. */
    bool has_brackets = text[0] == '[' && g_str_has_suffix(text, "]");
    g_autofree char *inner = has_brackets ? g_strndup(text + 1, strlen(text) - 2) : g_strdup(text);
    g_auto(GStrv) names = g_strsplit_set(inner, ",;|\n", NAME_LIMIT + 1);
    if (g_strv_length(names) > NAME_LIMIT) {
        yaml_fail(&at, error, "this cell has more than %d names", NAME_LIMIT);
        return NULL;
    }
    GPtrArray *items = g_ptr_array_new();
    for (char **name = names; *name != NULL; name++) {
        if (g_strstrip(*name)[0] != '\0')
            g_ptr_array_add(items, text_value(yaml, at, g_strdup(*name)));
    }
    return parent_value(yaml, at, YAML_KIND_LIST, items);
}

/* Many sheets have a column of remarks with this heading. Taken as job comments, they would leave the award no jobs. */
static bool may_be_remark(const Column *column, const YamlValue *names)
{
    bool has_words = false;
    for (size_t i = 0; i < names->count; i++)
        has_words |= strchr(names->items[i]->text, ' ') != NULL;
    return has_words && g_ascii_strcasecmp(column->heading, "comments") == 0;
}

static YamlValue *cell_value(const Reader *reader, const SheetRow *row, const SheetCell *cell, GError **error)
{
    const Column *column = &reader->columns[cell->column];
    YamlValue at = place(reader, row, column);
    if (column->kind == CELL_NAMES) {
        YamlValue *names = names_value(reader->yaml, at, cell->text, error);
        if (names == NULL || !may_be_remark(column, names))
            return names;
        yaml_fail(&at, error,
                  "this may be a remark, or the comment that the award's jobs have\n"
                  "hint: call the column `notes` or `job comments`");
        return NULL;
    }
    /* This label would otherwise let a budget in dollars be drawn on in euros. */
    if (column->kind == CELL_LABEL && g_str_equal(column->key, "currency") &&
        notation_is_foreign_currency(reader->notation, cell->text)) {
        yaml_fail(&at, error, "%s is not the configuration's `currency`\nhint: convert the budget", cell->text);
        return NULL;
    }
    if (!has_notation(column->kind))
        return text_value(reader->yaml, at, join_words(cell->text, " \n", ' '));
    g_autoptr(GError) cause = NULL;
    char *text = notation_rewrite(reader->notation, (NotationKind)column->kind, cell->text, &cause);
    if (text != NULL)
        return text_value(reader->yaml, at, text);
    yaml_fail(&at, error, "%s", cause->message);
    return NULL;
}

static YamlValue *row_value(const Reader *reader, const SheetRow *row, GError **error)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    FOR_EACH (const SheetCell, cell, row->cells) {
        YamlValue *value = cell_value(reader, row, cell, error);
        if (value == NULL)
            return NULL;
        CellKind kind = reader->columns[cell->column].kind;
        if (kind != CELL_IGNORED)
            g_ptr_array_add(kind == CELL_LABEL ? labels : items, value);
    }
    YamlValue at = place(reader, row, NULL);
    if (labels->len > 0) {
        YamlValue *map = parent_value(reader->yaml, at, YAML_KIND_MAP, g_steal_pointer(&labels));
        map->key = "labels";
        g_ptr_array_add(items, map);
    }
    return parent_value(reader->yaml, at, YAML_KIND_MAP, g_steal_pointer(&items));
}

static YamlValue *read_rows(Reader *reader, const GArray *rows, GError **error)
{
    const SheetRow *header = &g_array_index(rows, SheetRow, 0);
    if (!read_header(reader, header, error))
        return NULL;
    FOR_EACH (const SheetRow, row, rows) {
        if (!repeats_header(row, header) && !survey_row(reader, row, error))
            return NULL;
    }
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    FOR_EACH (const SheetRow, row, rows) {
        if (repeats_header(row, header))
            continue;
        YamlValue *entry = row_value(reader, row, error);
        if (entry == NULL)
            return NULL;
        g_ptr_array_add(entries, entry);
    }
    YamlValue at = place(reader, header, NULL);
    at.key = reader->fields == award_fields ? "awards" : "rates";
    return parent_value(reader->yaml, at, YAML_KIND_LIST, g_steal_pointer(&entries));
}

YamlFile *billing_csv_parse(const char *path, const char *text, size_t length, BillingCsvKind kind,
                            const char *currency, GError **error)
{
    const Field *fields = kind == BILLING_CSV_AWARDS ? award_fields : rate_fields;
    g_autoptr(Sheet) sheet = sheet_parse(path, text, length, is_heading, fields, error);
    if (sheet == NULL)
        return NULL;
    if (sheet->rows->len == 0) {
        error_set(error, ERROR_INPUT,
                  "%s has no header\nhint: put a row with the columns' names, such as %s, above the entries", path,
                  kind == BILLING_CSV_AWARDS ? "id and accounts" : "type and price");
        return NULL;
    }
    g_autoptr(YamlFile) yaml = yaml_file_new(path, text, length);
    g_autoptr(Notation) notation = notation_new(currency);
    Reader reader = {.yaml = yaml, .fields = fields, .notation = notation};
    yaml->root = read_rows(&reader, sheet->rows, error);
    return yaml->root != NULL ? g_steal_pointer(&yaml) : NULL;
}

static bool has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *extension = g_ascii_strdown(dot != NULL ? dot + 1 : "", -1);
    return g_strv_contains(extensions, extension);
}

static bool is_workbook(const char *path)
{
    return has_extension(path, (const char *const[]){"xlsx", "xls", "ods", NULL});
}

bool billing_csv_is_named(const char *path)
{
    return has_extension(path, (const char *const[]){"csv", "tsv", NULL}) || is_workbook(path);
}

YamlFile *billing_csv_load(const char *path, BillingCsvKind kind, const char *currency, GError **error)
{
    g_autoptr(GString) text = file_read_start(path, SIZE_LIMIT + 1);
    if (text == NULL)
        error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    else if (is_workbook(path))
        error_set(error, ERROR_INPUT, "%s is a workbook\nhint: save the sheet as CSV in UTF-8, and name that file",
                  path);
    else if (text->len > SIZE_LIMIT)
        error_set(error, ERROR_INPUT, "%s is larger than %d MiB", path, SIZE_LIMIT_MIB);
    else
        return billing_csv_parse(path, text->str, text->len, kind, currency, error);
    return NULL;
}
