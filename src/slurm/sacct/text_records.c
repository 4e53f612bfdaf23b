#include "slurm/releases.h"
#include "slurm/sacct/alignment.h"
#include "slurm/sacct/records.h"

enum {
    COLUMN_LIMIT = 500,
    DELIMITER_LIMIT = 40,
    SECRET_DELIMITER_LENGTH = 10, /* from here on, it is taken to be one that no user knows */
    TITLE_LINE_LIMIT = 100,
    RECORD_LINE_LIMIT = 1000,
    HEADER_LIMIT = 8192
};

const char SACCT_COMMAND[] = "SLURM_TIME_FORMAT=%s sacct -aDP -S START -E END -o ALL";

typedef struct {
    Stream *stream;
    const RecordVisitor *visitor;
    Layout layout;            /* without a delimiter until the first header */
    GArray *widths;           /* size_t; empty unless the columns have fixed widths */
    GArray *values, *scratch; /* Slice */
    GString *record, *copy;
    Slice line;     /* the next one, which has not been taken; its text is NULL at the end */
    bool is_padded; /* there may be spaces around each value */
    bool is_forgeable;
} Reader;

static bool peek(Reader *reader, GError **error)
{
    return stream_peek_line(reader->stream, &reader->line.text, &reader->line.length, error);
}

static bool advance(Reader *reader, GError **error)
{
    stream_take_line(reader->stream);
    return peek(reader, error);
}

static Slice whole(const GString *text)
{
    return (Slice){text->str, text->len};
}

static const ListingColumn *column_of(Slice name)
{
    name = slice_bare(name);
    return listing_column_named(name.text, name.length);
}

/* How many columns of interest the line names, if it is split so and has nothing but names. */
static guint count_names(Reader *reader, Slice line, const char *delimiter)
{
    slice_split(line, delimiter, reader->scratch);
    guint known = 0;
    FOR_EACH (const Slice, piece, reader->scratch) {
        Slice name = slice_bare(*piece);
        if (name.length > 0 && !g_ascii_isalpha(*name.text))
            return 0;
        known += column_of(name) != NULL;
    }
    return reader->scratch->len <= COLUMN_LIMIT ? known : 0;
}

/* The delimiter can be any text, so this tries what follows each of the first few names. NULL if it is no header. */
static char *find_delimiter(Reader *reader, Slice line)
{
    enum { LONGEST_NAME = 16, NAMES_TRIED = 4, FEWEST_NAMES = 2 };
    char *best = NULL;
    guint most = FEWEST_NAMES - 1;
    guint tried = 0;
    for (size_t end = 1; line.length <= HEADER_LIMIT && end < line.length && tried < NAMES_TRIED; end++) {
        bool ends_name = false;
        for (size_t length = 2; length <= MIN(end, LONGEST_NAME) && g_ascii_isalpha(line.text[end - 1]); length++)
            ends_name |= listing_column_named(line.text + end - length, length) != NULL;
        tried += ends_name && !g_ascii_islower(line.text[end]);
        size_t from = end + (line.text[end] == '"');
        for (size_t length = 1; ends_name && length <= MIN(DELIMITER_LIMIT, line.length - from); length++) {
            g_autofree char *delimiter = g_strndup(line.text + from, length);
            guint known = count_names(reader, line, delimiter);
            if (known > most || (known == most && best != NULL && length > strlen(best))) {
                most = known;
                g_free(best);
                best = g_steal_pointer(&delimiter);
            }
        }
    }
    return best;
}

static bool begin_listing(Reader *reader, const GArray *names, GError **error)
{
    ListingFields present = {0};
    Release release = 0;
    g_array_set_size(reader->layout.columns, 0);
    FOR_EACH (const Slice, name, names) {
        const ListingColumn *known = column_of(*name);
        ListingColumn column = known != NULL ? *known : (ListingColumn){NULL, FIELD_UNUSED, SHAPE_WORD};
        g_array_append_val(reader->layout.columns, column);
        if (column.field != FIELD_UNUSED)
            present[column.field] = "";
        g_autofree char *text = g_strndup(slice_bare(*name).text, slice_bare(*name).length);
        release = MAX(release, release_of_sacct_column(text));
    }
    return reader->visitor->begin(reader->visitor->context, present, release, error);
}

/* False if the line is not the dashes under a header of fixed widths. */
static bool read_widths(Slice line, GArray *widths)
{
    g_array_set_size(widths, 0);
    for (size_t at = 0, width = 0; at < line.length && widths->len < COLUMN_LIMIT; at += width + 1) {
        width = MIN(strspn(line.text + at, "-"), line.length - at);
        if (width == 0 || (at + width < line.length && line.text[at + width] != ' '))
            break;
        g_array_append_val(widths, width);
    }
    return widths->len > 1;
}

/* False if a value overflows its column. */
static bool cut_by_widths(const GArray *widths, Slice line, GArray *values)
{
    bool fits = true;
    size_t at = 0;
    g_array_set_size(values, 0);
    FOR_EACH (const size_t, width, widths) {
        size_t end = MIN(at + *width, line.length);
        g_array_append_vals(values, &(Slice){line.text + at, end - at}, 1);
        fits &= end == line.length || line.text[end] == ' ';
        at = MIN(end + 1, line.length);
    }
    return fits;
}

/* Takes the next line, and `delimiter`, which was found in it. */
static bool read_header(Reader *reader, char *delimiter, GError **error)
{
    g_free(reader->layout.delimiter);
    reader->layout.delimiter = delimiter;
    g_string_append_len(g_string_truncate(reader->record, 0), reader->line.text, (gssize)reader->line.length);
    if (!advance(reader, error))
        return false;
    GArray *names = reader->values;
    if (slice_bare((Slice){delimiter, strlen(delimiter)}).length == 0 && read_widths(reader->line, reader->widths)) {
        cut_by_widths(reader->widths, whole(reader->record), names);
        return begin_listing(reader, names, error) && advance(reader, error);
    }
    g_array_set_size(reader->widths, 0);
    /* The header may have spaces that the rows lack. */
    size_t visible = slice_bare((Slice){delimiter, strlen(delimiter)}).length;
    reader->is_padded = visible > 0 && visible < strlen(delimiter);
    if (reader->is_padded)
        g_strstrip(delimiter);
    slice_split(whole(reader->record), delimiter, names);
    reader->layout.ends_with_delimiter = slice_bare(g_array_index(names, Slice, names->len - 1)).length == 0;
    g_array_set_size(names, names->len - reader->layout.ends_with_delimiter);
    return begin_listing(reader, names, error);
}

static bool try_delimiter(Reader *reader, const char *text, size_t length)
{
    Layout *layout = &reader->layout;
    Slice line = reader->line;
    layout->delimiter = g_strndup(text, length);
    slice_split(line, layout->delimiter, reader->values);
    layout->ends_with_delimiter = reader->values->len > layout->columns->len &&
                                  g_array_index(reader->values, Slice, reader->values->len - 1).length == 0;
    if (layout_align(layout, line, reader->values) == ALIGNED)
        return true;
    g_clear_pointer(&layout->delimiter, g_free);
    return false;
}

/* Without a header, the delimiter is a bar or else the first punctuation with which the line has the named columns. */
static void guess_delimiter(Reader *reader)
{
    Slice line = reader->line;
    if (try_delimiter(reader, "|", 1))
        return;
    for (size_t at = 0, length = 0; at < MIN(line.length, HEADER_LIMIT); at += length + 1) {
        for (length = 0; at + length < line.length && !g_ascii_isalnum(line.text[at + length]);)
            length++;
        for (size_t part = MIN(length, DELIMITER_LIMIT); part > 0; part--) {
            bool is_new = memmem(line.text, at + part - 1, line.text + at, part) == NULL;
            if (is_new && try_delimiter(reader, line.text + at, part))
                return;
        }
    }
}

static bool line_has(Slice line, const char *text)
{
    return memmem(line.text, line.length, text, strlen(text)) != NULL;
}

/* As find_delimiter(), but a prompt or a title with a few such words is no header. */
static char *header_delimiter(Reader *reader)
{
    enum { FEWEST_NAMES_IN_PROSE = 4 };
    Slice line = reader->line;
    char *delimiter = line_has(line, "sacct") ? NULL : find_delimiter(reader, line);
    if (g_strcmp0(delimiter, " ") == 0 && count_names(reader, line, delimiter) < FEWEST_NAMES_IN_PROSE)
        g_clear_pointer(&delimiter, g_free);
    return delimiter;
}

/* Sets the delimiter if the line is the first row. One that cannot be read must not pass for a title. */
static bool try_as_first_row(Reader *reader, GError **error)
{
    Layout *layout = &reader->layout;
    guess_delimiter(reader);
    if (layout->delimiter != NULL || line_has(reader->line, "sacct") ||
        !(line_has(reader->line, "|") || line_has(reader->line, "gres/")))
        return true;
    layout->delimiter = g_strdup("|");
    layout->ends_with_delimiter = false;
    return (layout_align(layout, reader->line, reader->values) == TOO_SHORT &&
            layout_begins_row(layout, reader->line)) ||
           stream_fail(reader->stream, reader->stream->line + 1, error,
                       "the row does not have the columns that `fields` names\nhint: copy the list that sacct was "
                       "given after -o");
}

static bool begin_named_listing(Reader *reader, const char *names, GError **error)
{
    slice_split((Slice){names, strlen(names)}, ",", reader->values);
    if (reader->values->len > COLUMN_LIMIT)
        return error_set(error, reader->stream->code, "%s: `fields` has more than %d names", reader->stream->name,
                         COLUMN_LIMIT);
    return begin_listing(reader, reader->values, error);
}

static bool find_first_listing(Reader *reader, const char *names, GError **error)
{
    if (names != NULL && !begin_named_listing(reader, names, error))
        return false;
    bool is_blank = true;
    while (reader->line.text != NULL && reader->stream->line < TITLE_LINE_LIMIT) {
        char *delimiter = header_delimiter(reader);
        if (delimiter != NULL)
            return read_header(reader, delimiter, error);
        if (names != NULL && !try_as_first_row(reader, error))
            return false;
        if (reader->layout.delimiter != NULL)
            return true;
        is_blank &= slice_bare(reader->line).length == 0;
        if (!advance(reader, error))
            return false;
    }
    const char *fault = is_blank ? "is empty\nhint:"
                        : names != NULL
                            ? "has no row with the columns that `fields` names\nhint:"
                            : "has no header of sacct or sacctmgr\nhint: if it was saved with -n, name its columns "
                              "with `fields` in the configuration; otherwise";
    return (is_blank && names != NULL) || error_set(error, reader->stream->code, "%s %s save the output of `%s`",
                                                    reader->stream->name, fault, SACCT_COMMAND);
}

/* Without -P, Slurm cuts a long value and ends it in a plus. Nothing is counted by a cut state or free text. */
static bool is_cut(const Reader *reader, guint index, Slice value)
{
    const ListingColumn *column = &g_array_index(reader->layout.columns, ListingColumn, index);
    if (value.length == 0 || value.text[value.length - 1] != '+' || column->field == FIELD_STATE ||
        shape_is_text(column->shape))
        return false;
    return reader->widths->len > 0
               ? value.length == g_array_index(reader->widths, size_t, index)
               : column->shape == SHAPE_TRES || column->shape == SHAPE_NODES || column->shape == SHAPE_TIME;
}

static bool is_written_by_users(const ListingColumn *column)
{
    return shape_is_text(column->shape) && column->field != FIELD_REASON && column->field != FIELD_ADMIN_COMMENT;
}

static bool visit_record(Reader *reader, size_t line, GError **error)
{
    ListingFields fields = {0};
    g_string_set_size(reader->copy, reader->record->len + reader->values->len);
    char *next = reader->copy->str;
    bool is_guessable = strlen(reader->layout.delimiter) < SECRET_DELIMITER_LENGTH;
    for (guint i = 0; i < reader->values->len; i++) {
        const ListingColumn *column = &g_array_index(reader->layout.columns, ListingColumn, i);
        Slice value = g_array_index(reader->values, Slice, i);
        reader->is_forgeable |= is_guessable && is_written_by_users(column);
        if (column->field == FIELD_UNUSED)
            continue;
        if (!shape_is_text(column->shape) || reader->widths->len > 0 || reader->is_padded ||
            (value.length > 0 && *value.text == '"' && reader->layout.delimiter[0] != '|'))
            value = slice_bare(value);
        if (is_cut(reader, i, value))
            return stream_fail(reader->stream, line, error,
                               "%s is cut to '%.*s'\nhint: with -P nothing is cut, as in `%s`", column->name,
                               (int)MIN(value.length, 100), value.text, SACCT_COMMAND);
        fields[column->field] = memcpy(next, value.text, value.length);
        next += value.length;
        *next++ = '\0';
    }
    return reader->visitor->record(reader->visitor->context, fields, line, error);
}

static bool is_filler(const Reader *reader, Slice line)
{
    for (size_t i = 0; i < line.length; i++) {
        if (!g_ascii_isspace(line.text[i]) && strchr(reader->layout.delimiter, line.text[i]) == NULL)
            return false;
    }
    return true;
}

/* Whether the next line is the rest of a value with a newline, rather than a row or a header of its own. */
static bool line_continues(Reader *reader, bool is_complete)
{
    if (reader->line.text == NULL || (is_complete && is_filler(reader, reader->line)))
        return false;
    slice_split(reader->line, reader->layout.delimiter, reader->scratch);
    if (reader->scratch->len >= reader->layout.columns->len &&
        (is_complete || layout_align(&reader->layout, reader->line, reader->scratch) == ALIGNED))
        return false;
    g_autofree char *delimiter = find_delimiter(reader, reader->line);
    return delimiter == NULL && !(is_complete && layout_begins_row(&reader->layout, reader->line));
}

static bool append_line(Reader *reader, GError **error)
{
    if (reader->record->len > 0)
        g_string_append_c(reader->record, '\n');
    g_string_append_len(reader->record, reader->line.text, (gssize)reader->line.length);
    return advance(reader, error);
}

/* sacct prints no short rows, so one that stops in free text has a newline there. */
static bool stops_in_text(Reader *reader)
{
    slice_split(whole(reader->record), reader->layout.delimiter, reader->scratch);
    guint last = reader->scratch->len - 1;
    return last + 1 < reader->layout.columns->len &&
           is_written_by_users(&g_array_index(reader->layout.columns, ListingColumn, last));
}

/* The record stops in text, and the next line looks like a row. It is a part of the text if the record's own end
 * follows, in it or in the line after. If not, the record may as well have been cut short. */
static bool read_row_in_text(Reader *reader, size_t line, Alignment *alignment, GError **error)
{
    const Layout *layout = &reader->layout;
    g_autoptr(GString) head = g_string_new_len(reader->record->str, (gssize)reader->record->len);
    slice_split(reader->line, layout->delimiter, reader->scratch);
    bool has_surplus = reader->scratch->len > layout->columns->len + layout->ends_with_delimiter;
    if (!append_line(reader, error))
        return false;
    bool has_own_end = reader->line.text != NULL && layout_align(layout, reader->line, reader->scratch) != ALIGNED;
    if (has_own_end) {
        g_autoptr(GString) joined = g_string_new_len(reader->record->str, (gssize)reader->record->len);
        g_string_append_len(g_string_append_c(joined, '\n'), reader->line.text, (gssize)reader->line.length);
        has_own_end = layout_align(layout, whole(joined), reader->scratch) == ALIGNED;
    }
    if (has_own_end && !append_line(reader, error))
        return false;
    if (!has_own_end && !has_surplus && layout_begins_row(layout, whole(head))) {
        reader->visitor->stray(reader->visitor->context, head->str, line);
        g_string_erase(reader->record, 0, (gssize)head->len + 1);
    }
    *alignment = layout_align(layout, whole(reader->record), reader->values);
    return true;
}

/* Joins lines until they make a record, and leaves its columns in `values`. */
static bool read_delimited(Reader *reader, size_t line, Alignment *alignment, GError **error)
{
    const Layout *layout = &reader->layout;
    bool ends_in_text = !layout->ends_with_delimiter &&
                        shape_is_text(g_array_index(layout->columns, ListingColumn, layout->columns->len - 1).shape);
    for (size_t lines = 1;; lines++) {
        if (!append_line(reader, error))
            return false;
        *alignment = layout_align(layout, whole(reader->record), reader->values);
        bool is_complete = *alignment == ALIGNED;
        if (*alignment == TOO_SHORT && reader->line.text != NULL && stops_in_text(reader) &&
            layout_align(layout, reader->line, reader->scratch) == ALIGNED)
            return read_row_in_text(reader, line, alignment, error);
        if ((is_complete && !ends_in_text) || lines == RECORD_LINE_LIMIT || reader->record->len > STREAM_LINE_LIMIT ||
            !line_continues(reader, is_complete))
            return true;
    }
}

static bool read_record(Reader *reader, GError **error)
{
    size_t line = reader->stream->line + 1;
    Alignment alignment = ALIGNED;
    g_string_truncate(reader->record, 0);
    if (reader->widths->len == 0) {
        if (!read_delimited(reader, line, &alignment, error))
            return false;
    } else if (!append_line(reader, error)) {
        return false;
    } else if (!cut_by_widths(reader->widths, whole(reader->record), reader->values)) {
        alignment = MISALIGNED;
    }
    if (alignment == ALIGNED || alignment == ALIGNED_BY_COUNT)
        return visit_record(reader, line, error);
    /* A prompt, a remark or a warning of Slurm's is no loss. */
    if (alignment == MISALIGNED ? reader->widths->len == 0 || strchr(reader->record->str, '=') != NULL
                                : strstr(reader->record->str, "gres/gpu=") != NULL ||
                                      layout_begins_row(&reader->layout, whole(reader->record)))
        reader->visitor->stray(reader->visitor->context, reader->record->str, line);
    return true;
}

/* A row nearly always has a digit, which saves looking for a header in it. */
static char *delimiter_of_later_header(Reader *reader)
{
    for (size_t i = 0; i < reader->line.length; i++) {
        if (g_ascii_isdigit(reader->line.text[i]) && strchr(reader->layout.delimiter, reader->line.text[i]) == NULL)
            return NULL;
    }
    char *delimiter = header_delimiter(reader);
    if (delimiter != NULL && count_names(reader, reader->line, delimiter) < 3)
        g_clear_pointer(&delimiter, g_free);
    return delimiter;
}

static bool read_listings(Reader *reader, const char *names, GError **error)
{
    bool is_sound = peek(reader, error) && find_first_listing(reader, names, error);
    while (is_sound && reader->line.text != NULL && reader->layout.delimiter != NULL) {
        char *delimiter = delimiter_of_later_header(reader);
        if (delimiter != NULL)
            is_sound = read_header(reader, delimiter, error);
        else
            is_sound = is_filler(reader, reader->line) ? advance(reader, error) : read_record(reader, error);
    }
    return is_sound;
}

bool text_records_read(Stream *stream, const char *names, const RecordVisitor *visitor, bool *is_forgeable,
                       GError **error)
{
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(ListingColumn));
    g_autoptr(GArray) widths = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(Slice));
    g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(Slice));
    g_autoptr(GString) record = g_string_new("");
    g_autoptr(GString) copy = g_string_new("");
    Reader reader = {stream, visitor, {.columns = columns}, widths, values, scratch, record, .copy = copy};
    bool is_read = read_listings(&reader, names, error);
    g_free(reader.layout.delimiter);
    *is_forgeable = reader.is_forgeable;
    return is_read;
}
