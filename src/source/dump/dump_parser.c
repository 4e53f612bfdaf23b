#include "source/dump/dump_parser.h"

#include "base/error.h"
#include "base/number_text.h"

#include <string.h>

/* More than any keyword, or any value that can be cut short without a fault at the cut. */
enum { LOOKAHEAD = 16 };

typedef struct {
    DumpInput input;
    const DumpVisitor *visitor;
    char *database;
    char *table; /* while in an INSERT */
    DumpValue *values;
    bool owes_comment, owes_settings, has_ending;
    const char *fault; /* where in the input's buffer; NULL for where it has got to */
    GError **error;
} Parser;

static bool fail(Parser *parser, const char *fault, const char *problem)
{
    parser->fault = fault;
    bool at_end = parser->input.exhausted && fault == parser->input.end;
    return error_set(parser->error, ERROR_SOURCE, "%s: %s\nhint: copy the dump again, or make a new one with mysqldump",
                     at_end ? "the dump is truncated" : "the dump is corrupt", problem);
}

static bool starts_with(const char *text, const char *word)
{
    return g_ascii_strncasecmp(text, word, strlen(word)) == 0;
}

static char *blanks_skip(char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Moves the cursor past `keyword` and the blanks after it, if it is there. */
static bool keyword_take(char **cursor, const char *keyword)
{
    if (!starts_with(*cursor, keyword) || g_ascii_isalnum((*cursor)[strlen(keyword)]))
        return false;
    *cursor = blanks_skip(*cursor + strlen(keyword));
    return true;
}

/* Reads a bare or quoted name and the blanks after it. NULL if there is none. */
static char *name_take(char **cursor)
{
    char *at = *cursor;
    char quote = (char)(*at == '`' || *at == '"' ? *at++ : '\0');
    g_autoptr(GString) name = g_string_new("");
    while (*at != '\0' &&
           (quote != '\0' ? *at != quote || at[1] == quote : g_ascii_isalnum(*at) || strchr("_$", *at))) {
        g_string_append_c(name, *at);
        at += *at == quote ? 2 : 1;
    }
    if (name->len == 0 || (quote != '\0' && *at++ != quote))
        return NULL;
    *cursor = blanks_skip(at);
    return g_string_free(g_steal_pointer(&name), FALSE);
}

/* The first of `stops` outside quotes and nested parentheses, or the NUL. */
static char *unquoted_find(char *at, const char *stops)
{
    char quote = '\0';
    for (size_t depth = 0; *at != '\0'; at++) {
        if (quote == '\'' && *at == '\\' && at[1] != '\0')
            at++;
        else if (quote != '\0')
            quote = (char)(*at == quote ? '\0' : quote);
        else if (depth == 0 && strchr(stops, *at) != NULL)
            break;
        else if (strchr("'\"`", *at) != NULL)
            quote = *at;
        else if (*at == '(')
            depth++;
        else if (*at == ')' && depth > 0)
            depth--;
    }
    return at;
}

/* Each of these returns the end of what starts at `at`, or the NUL if it is not all there. */
typedef char *(*EndFinder)(char *at);

static char *text_end(char *at, const char *closer)
{
    char *found = strstr(at, closer);
    return found != NULL ? found + strlen(closer) - 1 : at + strlen(at);
}

static char *line_end(char *at)
{
    return strchrnul(at, '\n');
}

static char *comment_end(char *at)
{
    return text_end(at + 2, "*/");
}

static char *routines_end(char *at)
{
    return text_end(at, "\nDELIMITER ;");
}

static char *statement_end(char *at)
{
    return unquoted_find(at, ";");
}

/* The parenthesis of the first row. */
static char *insert_head_end(char *at)
{
    for (char *open = unquoted_find(at, "(");; open = unquoted_find(unquoted_find(open + 1, ")"), "(")) {
        char *word_end = open;
        while (word_end > at && g_ascii_isspace(word_end[-1]))
            word_end--;
        if (*open == '\0' || (word_end - at > 6 && starts_with(word_end - 6, "VALUES")))
            return open;
    }
}

/* Consumes the next item, with its last character, and returns a copy without it. NULL on failure. */
static char *item_take(Parser *parser, EndFinder find_end)
{
    DumpInput *input = &parser->input;
    char *end = find_end(input->at);
    while (end == input->end && !input->exhausted) {
        if (!dump_input_more(input, parser->error))
            return NULL;
        end = find_end(input->at);
    }
    if (*end == '\0' && (end != input->end || find_end != line_end)) {
        fail(parser, end, end == input->end ? "it ends inside a statement" : "it has a NUL byte");
        return NULL;
    }
    char *item = g_strndup(input->at, (size_t)(end - input->at));
    /* With its own end lost, an item would swallow the rows that follow it. */
    const char *swallowed = find_end != routines_end ? strstr(item, "\nINSERT INTO ") : NULL;
    if (swallowed != NULL) {
        fail(parser, input->at + (swallowed - item), "the statement before this INSERT has no end");
        g_clear_pointer(&item, g_free);
    }
    input->at = end + (end != input->end);
    return item;
}

/* Skips blanks, and brings LOOKAHEAD bytes into view if there are that many. */
static bool advance(Parser *parser)
{
    DumpInput *input = &parser->input;
    for (;;) {
        while (*input->at == '\n' || *input->at == '\r' || *input->at == ' ' || *input->at == '\t')
            input->at++;
        if (input->end - input->at >= LOOKAHEAD || input->exhausted)
            return true;
        if (!dump_input_more(input, parser->error))
            return false;
    }
}

static bool row_parse(Parser *parser, size_t width)
{
    DumpInput *input = &parser->input;
    char *cursor = input->at;
    size_t count = dump_row_scan(&cursor, parser->values);
    while (count == 0 && input->end - cursor < LOOKAHEAD && !input->exhausted) {
        if (!dump_input_more(input, parser->error))
            return false;
        cursor = input->at;
        count = dump_row_scan(&cursor, parser->values);
    }
    if (count == 0 && strlen(cursor) <= strlen("NUL") && cursor + strlen(cursor) == input->end)
        return fail(parser, input->end, "it ends inside a row");
    if (count == 0)
        return fail(parser, cursor, "a value is malformed");
    if (count != width && width != 0) {
        g_autofree char *problem = g_strdup_printf("a row has %s for %s", text_count((int64_t)count, "value").text,
                                                   text_count((int64_t)width, "column").text);
        return fail(parser, input->at, problem);
    }
    input->at = cursor;
    return parser->visitor->row(parser->visitor->context, parser->values, parser->error);
}

/* From just after the first row's parenthesis. */
static bool rows_parse(Parser *parser, size_t width)
{
    DumpInput *input = &parser->input;
    while (row_parse(parser, width) && advance(parser)) {
        if (*input->at != ',' && *input->at != ';')
            return fail(parser, input->at, "a row is followed by neither a comma nor a semicolon");
        if (*input->at++ == ';')
            return true;
        if (!advance(parser))
            return false;
        if (*input->at != '(')
            return fail(parser, input->at, "a comma is not followed by a row");
        input->at++;
    }
    return false;
}

static bool is_index_definition(char *definition)
{
    static const char *const keywords[] = {"PRIMARY", "KEY",     "UNIQUE",   "INDEX", "CONSTRAINT",
                                           "FOREIGN", "SPATIAL", "FULLTEXT", "CHECK"};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (starts_with(definition, keywords[i]) && definition[strlen(keywords[i])] == ' ')
            return true;
    }
    return false;
}

/* The names in a parenthesised list of columns, with or without their definitions. NULL if it is malformed. */
static GPtrArray *columns_take(char **cursor)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
    for (char separator = '('; **cursor == separator && columns->len <= DUMP_COLUMN_LIMIT; separator = ',') {
        *cursor = blanks_skip(*cursor + 1);
        if (!is_index_definition(*cursor)) {
            char *name = name_take(cursor);
            if (name == NULL)
                return NULL;
            g_ptr_array_add(columns, name);
        }
        *cursor = unquoted_find(*cursor, ",)");
    }
    if (**cursor != ')' || columns->len == 0)
        return NULL;
    *cursor = blanks_skip(*cursor + 1);
    return g_steal_pointer(&columns);
}

static bool insert_parse(Parser *parser)
{
    g_autofree char *head = item_take(parser, insert_head_end);
    if (head == NULL)
        return false;
    char *cursor = head;
    static const char *const keywords[] = {"INSERT", "REPLACE", "DELAYED", "IGNORE", "INTO"};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        keyword_take(&cursor, keywords[i]);
    parser->table = name_take(&cursor);
    g_autoptr(GPtrArray) columns = *cursor == '(' ? columns_take(&cursor) : NULL;
    if (parser->table == NULL || !keyword_take(&cursor, "VALUES") || *cursor != '\0')
        return fail(parser, parser->input.at - 1, "an INSERT statement is malformed");

    size_t width = 0;
    const DumpVisitor *visitor = parser->visitor;
    if (!visitor->insert(visitor->context, parser->database, parser->table, columns, &width, parser->error) ||
        !rows_parse(parser, width))
        return false;
    g_clear_pointer(&parser->table, g_free);
    return true;
}

static bool create_table_parse(Parser *parser, char *cursor)
{
    keyword_take(&cursor, "IF NOT EXISTS");
    g_autofree char *table = name_take(&cursor);
    g_autoptr(GPtrArray) columns = columns_take(&cursor);
    if (table == NULL || columns == NULL)
        return fail(parser, parser->input.at - 1, "a CREATE TABLE statement is malformed");
    return parser->visitor->table(parser->visitor->context, parser->database, table, columns, parser->error);
}

static bool statement_parse(Parser *parser)
{
    g_autofree char *statement = item_take(parser, statement_end);
    char *cursor = statement;
    if (statement == NULL)
        return false;
    if (keyword_take(&cursor, "CREATE TABLE"))
        return create_table_parse(parser, cursor);
    if (!keyword_take(&cursor, "USE"))
        return true;
    g_free(parser->database);
    parser->database = name_take(&cursor);
    return parser->database != NULL || fail(parser, parser->input.at - 1, "a USE statement is malformed");
}

/* A dump opens with a title and saves the session's settings; it closes by restoring them and saying so. */
static bool remark_parse(Parser *parser, EndFinder find_end)
{
    g_autofree char *remark = item_take(parser, find_end);
    if (remark == NULL)
        return false;
    bool opens_title = starts_with(remark, "-- MySQL dump") || starts_with(remark, "-- MariaDB dump");
    bool opens_settings = find_end == comment_end && strstr(remark, "SET @OLD_SQL_MODE=") != NULL;
    bool closes_title = starts_with(remark, "-- Dump completed");
    bool closes_settings = find_end == comment_end && strstr(remark, "SET SQL_MODE=@OLD_SQL_MODE") != NULL;
    if ((opens_title && parser->owes_comment) || (opens_settings && parser->owes_settings))
        return fail(parser, parser->input.at - 1, "another dump starts before this one has ended");
    parser->owes_comment = (parser->owes_comment || opens_title) && !closes_title;
    parser->owes_settings = (parser->owes_settings || opens_settings) && !closes_settings;
    parser->has_ending |= closes_title || closes_settings;
    return true;
}

static bool starts_with_any(const char *text, const char *const *words)
{
    while (*words != NULL && !starts_with(text, *words))
        words++;
    return *words != NULL;
}

static bool item_parse(Parser *parser)
{
    static const char *const statements[] = {"CREATE ", "USE ",   "SET ",    "DROP ",    "LOCK ",   "UNLOCK ",
                                             "ALTER ",  "COMMIT", "START ",  "STOP ",    "CHANGE ", "FLUSH ",
                                             "BEGIN",   "DO ",    "SELECT ", "ANALYZE ", NULL};
    /* The last ones are what the dump program says on a terminal or on stderr, which users redirect as well. */
    static const char *const lines[] = {
        "--", "#", "Warning:", "mysqldump: [Warn", "mysqldump: Depre", "mariadb-dump: [W", NULL};
    static const char prompt[] = "Enter password:";
    char *at = parser->input.at;
    if (*at == ';' || starts_with(at, prompt)) {
        parser->input.at += *at == ';' ? 1 : strlen(prompt);
        return true;
    }
    if (starts_with(at, "INSERT ") || starts_with(at, "REPLACE "))
        return insert_parse(parser);
    if (starts_with(at, "/*"))
        return remark_parse(parser, comment_end);
    if (starts_with_any(at, lines))
        return remark_parse(parser, line_end);
    if (starts_with(at, "DELIMITER "))
        return remark_parse(parser, routines_end);
    if (starts_with_any(at, statements))
        return statement_parse(parser);
    if (parser->input.exhausted && line_end(at) == parser->input.end)
        return fail(parser, parser->input.end, "it ends inside a statement");
    return fail(parser, at, "this is not a statement that mysqldump writes");
}

static bool items_parse(Parser *parser)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    DumpInput *input = &parser->input;
    if (!dump_input_more(input, parser->error) || !advance(parser))
        return false;
    input->at += starts_with(input->at, byte_order_mark) ? strlen(byte_order_mark) : 0;
    while (advance(parser)) {
        if (input->at == input->end)
            return !(parser->owes_comment || parser->owes_settings) ||
                   fail(parser, input->end, "its closing lines are missing");
        if (!item_parse(parser))
            return false;
    }
    return false;
}

bool dump_parse(DumpRead read, void *read_context, const DumpVisitor *visitor, bool *has_ending, GError **error)
{
    Parser parser = {.input = {.read = read, .context = read_context}, .visitor = visitor, .error = error};
    parser.database = g_strdup("");
    parser.values = g_new(DumpValue, DUMP_COLUMN_LIMIT);
    bool succeeded = items_parse(&parser);
    if (!succeeded) {
        g_autofree char *place = dump_input_place(&parser.input, parser.fault != NULL ? parser.fault : parser.input.at);
        g_autofree char *table = g_utf8_make_valid(parser.table != NULL ? parser.table : "", -1);
        g_prefix_error(error, "%s%s%.200s: ", place, *table != '\0' ? ", in table " : "", table);
    }
    *has_ending = parser.has_ending;
    dump_input_clear(&parser.input);
    g_free(parser.database);
    g_free(parser.table);
    g_free(parser.values);
    return succeeded;
}
