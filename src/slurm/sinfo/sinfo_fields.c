#include "slurm/sinfo/sinfo_fields.h"

#include <string.h>

static const char gaps[] = " \t|;", blanks[] = " \t";

/* A row with no fields yet, and a copy of the line to cut them from. Those past the limit are dropped. */
static SinfoRow *row_new(const char *line, char **copy)
{
    size_t size = strlen(line) + 1;
    size_t fields_size = MIN(size, COLUMN_LIMIT) * sizeof(Field);
    SinfoRow *row = g_malloc(sizeof(SinfoRow) + fields_size + size);
    *row = (SinfoRow){.is_padded = strstr(line, "  ") != NULL};
    *copy = memcpy((char *)row->fields + fields_size, line, size);
    return row;
}

/* Trims the text from `start` to `end`, and ends it. `separators` is how many follow it. */
static void row_append(SinfoRow *row, char *start, char *end, size_t separators)
{
    char *last = end;
    while (start < end && g_ascii_isspace(*start))
        start++;
    while (last > start && g_ascii_isspace(last[-1]))
        last--;
    size_t padding = (size_t)(end - last) + separators;
    if (last - start >= 2 && *start == '"' && last[-1] == '"')
        start++, last--;
    *last = '\0';
    row->fields[row->count++] = (Field){start, padding};
}

SinfoRow *fields_at_gaps(const char *line)
{
    char *text = NULL;
    SinfoRow *row = row_new(line, &text);
    for (text += strspn(text, gaps); *text != '\0' && row->count < COLUMN_LIMIT;) {
        char *end = text + strcspn(text, gaps);
        size_t padding = strspn(end, gaps);
        row_append(row, text, end, padding);
        text = end + padding;
    }
    return row;
}

bool field_looks_like_gres(const char *text)
{
    const char *colon = strchr(text, ':');
    return strstr(text, "(null)") != NULL || (g_ascii_isalpha(text[0]) && colon != NULL && colon[1] != '\0');
}

/* The next delimiter outside quotes, or the end. A comma must be outside brackets too. */
static char *piece_end(char *at, char delimiter)
{
    char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
    for (at = quote != NULL ? quote : at; *at != '\0' && *at != delimiter; at++) {
        size_t inside = delimiter == ',' && (*at == '(' || *at == '[') ? strcspn(at + 1, "()[] ") : 0;
        if (inside > 0 && (at[inside + 1] == ')' || at[inside + 1] == ']'))
            at += inside + 1;
    }
    return at;
}

/* The length of name[:type]: if an item such as gpu:a100:4 starts at `item`; else 0. */
static size_t resource_length(const char *item)
{
    const char *colon = memrchr(item, ':', strcspn(item, ",( \t"));
    return colon != NULL && g_ascii_isalpha(item[0]) && g_ascii_isdigit(colon[1]) ? (size_t)(colon + 1 - item) : 0;
}

/* Whether `next` is a further item of the GRES list that starts at `list`. A resource that comes again starts the
 * next column, such as GresUsed, unless it is listed once for each socket. */
static bool list_goes_on(char *list, const char *next)
{
    size_t length = resource_length(next);
    if (length == 0 || resource_length(list) == 0)
        return false;
    if (g_str_has_prefix(next + strcspn(next, ",("), "(S:"))
        return true;
    for (char *item = list; item < next; item = piece_end(item, ',') + 1) {
        if (resource_length(item) == length && strncmp(item, next, length) == 0)
            return false;
    }
    return true;
}

SinfoRow *fields_at_delimiter(const char *line, char delimiter)
{
    char *text = NULL;
    SinfoRow *row = row_new(line, &text);
    for (bool is_last = false; !is_last && row->count < COLUMN_LIMIT;) {
        text += delimiter != ' ' ? strspn(text, " ") : 0;
        char *end = piece_end(text, delimiter);
        for (int items = 1; *end == ',' && items < COLUMN_LIMIT && list_goes_on(text, end + 1); items++)
            end = piece_end(end + 1, ',');
        is_last = *end == '\0';
        row_append(row, text, end, is_last ? 0 : 1);
        text = end + 1;
    }
    return row;
}

bool title_is_of_prose(const char *title)
{
    static const char *const titles[] = {"REASON", "COMMENT", "EXTRA", "OS", NULL};
    g_autofree char *upper = g_ascii_strup(title, -1);
    return g_strv_contains(titles, upper);
}

SinfoRow *fields_under_titles(const char *line, const SinfoRow *header)
{
    /* Each field gets a bar of its own, since prose that fills its column runs into the next. */
    g_autoptr(GString) barred = g_string_new("");
    for (int column = 0; column < header->count; column++) {
        const Field *title = &header->fields[column];
        bool is_last = column == header->count - 1;
        size_t width = is_last ? strlen(line) : strnlen(line, strlen(title->text) + title->padding);
        size_t word = MIN(strcspn(line, blanks), width);
        bool is_one_word = word + strspn(line + word, blanks) >= width && (word < width || line[width] == '\0');
        if (memchr(line, '|', width) != NULL || (!is_one_word && !title_is_of_prose(title->text)))
            return NULL;
        /* The bar takes the place of a blank, so that the padding stays what it was. */
        g_string_append_len(barred, line, (gssize)width - (!is_last && width > 0 && line[width - 1] == ' ' ? 1 : 0));
        g_string_append(barred, is_last ? "" : "|");
        line += width;
    }
    return fields_at_delimiter(barred->str, '|');
}
