#include "slurm/sinfo/sinfo_rows.h"

#include "base/containers.h"
#include "base/error.h"
#include "slurm/saved_text.h"
#include "slurm/sinfo/sinfo_fields.h"

#include <string.h>

/* In place of a delimiter: the fields stand between runs of blanks, bars and semicolons. */
enum { GAPS = '\0' };

typedef struct {
    const char *text;
    size_t number;
} Line;

typedef struct {
    const char *name;
    SinfoRow *header; /* NULL if there is none */
    char delimiter;
    GArray *lines; /* Line: the table's own, without its header */
} Layout;

int sinfo_row_find(const SinfoRow *row, const char *title)
{
    for (int column = 0; column < row->count; column++) {
        if (g_ascii_strcasecmp(row->fields[column].text, title) == 0)
            return column;
    }
    return NO_COLUMN;
}

int sinfo_node_column(const SinfoRow *header)
{
    int column = sinfo_row_find(header, "NODELIST");
    return column != NO_COLUMN ? column : sinfo_row_find(header, "HOSTNAMES");
}

static SinfoRow *line_cut(const char *line, char delimiter)
{
    return delimiter == GAPS ? fields_at_gaps(line) : fields_at_delimiter(line, delimiter);
}

/* The first delimiter that cuts the line into several fields, where no blank cuts one of them further; else GAPS. Only
 * the fields that have GRES are looked at, unless the line is a header. */
static char delimiter_of(const char *line, bool is_header)
{
    for (const char *delimiter = is_header ? "|;\t, " : "|;,"; *delimiter != '\0'; delimiter++) {
        g_autofree SinfoRow *row = fields_at_delimiter(line, *delimiter);
        bool fits = row->count > 1, has_gres = false;
        for (int column = 0; column < row->count; column++) {
            const char *text = row->fields[column].text;
            bool is_one_word = strpbrk(text, " \t|;") == NULL;
            has_gres |= is_one_word && field_looks_like_gres(text);
            /* Blanks in a row are padding, but a spreadsheet leaves empty titles at the end. */
            fits &= !is_header || (is_one_word && (text[0] != '\0' || strchr(" \t", *delimiter) == NULL));
        }
        /* Commas are also inside the fields of a listing that has blanks between them. */
        if (fits && (is_header || (has_gres && (*delimiter != ',' || strpbrk(line, " \t|;") == NULL))))
            return *delimiter;
    }
    return GAPS;
}

static bool is_header(const SinfoRow *row)
{
    return sinfo_node_column(row) != NO_COLUMN ||
           (sinfo_row_find(row, "GRES") != NO_COLUMN && sinfo_row_find(row, "PARTITION") != NO_COLUMN);
}

static bool is_prompt_or_comment(const SinfoRow *words)
{
    if (words->count == 0 || words->fields[0].text[0] == '#' || sinfo_row_find(words, "sinfo") != NO_COLUMN)
        return true;
    /* A state such as idle$ or mix@ has the marks of a prompt too. */
    for (int column = 1; column < words->count; column++) {
        if (g_str_has_prefix(words->fields[column].text, "gpu:") || strcmp(words->fields[column].text, "(null)") == 0)
            return false;
    }
    return strpbrk(words->fields[0].text, "@$") != NULL;
}

static bool has_gres(const SinfoRow *words)
{
    for (int column = 0; column < words->count; column++) {
        if (field_looks_like_gres(words->fields[column].text))
            return true;
    }
    return false;
}

/* Finds the header and the table's lines, which point into `text`. */
static bool layout_find(Layout *layout, char *text, GError **error)
{
    size_t number = 0, stray = 0;
    for (const char *line; (line = saved_text_next_line(&text)) != NULL;) {
        number++;
        g_autofree char *uncommaed = g_strdelimit(g_strdup(line), ",\"", ' ');
        g_autofree SinfoRow *words = fields_at_gaps(uncommaed);
        if (is_prompt_or_comment(words))
            continue;
        if (is_header(words) && !has_gres(words)) {
            char delimiter = delimiter_of(line, true);
            g_autofree SinfoRow *header = line_cut(line, delimiter);
            if (!is_header(header))
                continue;
            if (layout->header == NULL)
                g_array_set_size(layout->lines, 0);
            header->line = number;
            g_free(layout->header);
            layout->header = g_steal_pointer(&header);
            layout->delimiter = delimiter;
            stray = 0;
        } else if (!has_gres(words)) {
            stray = layout->lines->len > 0 || layout->header != NULL ? number : 0;
        } else if (stray != 0) {
            return error_set(error, ERROR_INPUT, "%s:%zu: the line has no GRES" SINFO_HINT, layout->name, stray);
        } else {
            g_array_append_vals(layout->lines, &(Line){line, number}, 1);
        }
    }
    return true;
}

/* Whether a field of this column can hold the delimiter, and so come in several pieces. */
static bool is_elastic(const Layout *layout, int column)
{
    g_autofree char *title = g_ascii_strup(layout->header->fields[column].text, -1);
    return title_is_of_prose(title) ||
           (layout->delimiter == ',' && (strcmp(title, "NODELIST") == 0 || g_str_has_suffix(title, "FEATURES")));
}

static bool column_takes(const Layout *layout, int column, const char *piece)
{
    bool is_one_word = piece[0] != '\0' && strpbrk(piece, " \t") == NULL;
    if (column == sinfo_row_find(layout->header, "GRES"))
        return is_one_word && field_looks_like_gres(piece);
    return column != sinfo_node_column(layout->header) || (is_one_word && strstr(piece, "(null)") == NULL);
}

/* Gives each column one piece, or several if it is elastic. Returns false unless that can be done, and in only one way
 * for the columns that are read. `starts` gets each column's first piece, and the count after the last. */
static bool pieces_deal(const Layout *layout, const SinfoRow *pieces, int starts[COLUMN_LIMIT + 1])
{
    int columns = layout->header->count;
    /* Whether the columns from the first index on can take the pieces from the second on. */
    bool fits[COLUMN_LIMIT + 1][COLUMN_LIMIT + 1] = {0};
    bool elastic[COLUMN_LIMIT];
    fits[columns][pieces->count] = true;
    for (int column = columns - 1; column >= 0; column--) {
        elastic[column] = is_elastic(layout, column);
        for (int piece = pieces->count - 1; piece >= column; piece--)
            fits[column][piece] = (fits[column + 1][piece + 1] || (elastic[column] && fits[column][piece + 1])) &&
                                  column_takes(layout, column, pieces->fields[piece].text);
    }
    if (!fits[0][0])
        return false;
    int latest[COLUMN_LIMIT + 1] = {0};
    starts[0] = 0;
    for (int column = 0; column < columns; column++) {
        for (starts[column + 1] = starts[column] + 1; !fits[column + 1][starts[column + 1]];)
            starts[column + 1]++;
        for (latest[column + 1] = latest[column] + 1; elastic[column] && fits[column][latest[column + 1]];)
            latest[column + 1]++;
    }
    const int read[] = {sinfo_node_column(layout->header), sinfo_row_find(layout->header, "GRES"),
                        sinfo_row_find(layout->header, "PARTITION")};
    for (size_t i = 0; i < G_N_ELEMENTS(read); i++) {
        if (read[i] != NO_COLUMN && (starts[read[i]] != latest[read[i]] || starts[read[i] + 1] != latest[read[i] + 1]))
            return false;
    }
    return true;
}

/* Takes `pieces`, which may be NULL, and returns them as one field for each column; or NULL if they do not fit. */
static SinfoRow *pieces_fit(const Layout *layout, SinfoRow *pieces)
{
    int starts[COLUMN_LIMIT + 1] = {0};
    if (pieces == NULL || !pieces_deal(layout, pieces, starts)) {
        g_free(pieces);
        return NULL;
    }
    for (int column = 0; column < layout->header->count; column++) {
        Field field = pieces->fields[starts[column]];
        /* Of prose only the first piece is kept. A node list is joined again, in the row's own copy of the line. */
        for (int next = starts[column] + 1; column == sinfo_node_column(layout->header) && next < starts[column + 1];
             next++) {
            char *end = strchr(field.text, '\0');
            memmove(end + 1, pieces->fields[next].text, strlen(pieces->fields[next].text) + 1);
            *end = ',';
        }
        pieces->fields[column] = field;
    }
    pieces->count = layout->header->count;
    return pieces;
}

/* A table that was edited by hand may not have just the blanks and tabs that its header has. */
static SinfoRow *row_under_header(const Layout *layout, const char *line)
{
    SinfoRow *row = NULL;
    if (layout->delimiter != GAPS)
        row = pieces_fit(layout, fields_at_delimiter(line, layout->delimiter));
    else if (layout->header->is_padded)
        row = pieces_fit(layout, fields_under_titles(line, layout->header));
    bool is_settled = row != NULL || g_ascii_ispunct(layout->delimiter);
    return is_settled ? row : pieces_fit(layout, fields_at_gaps(line));
}

static void line_refuse(const Layout *layout, const Line *line, const SinfoRow *model, GError **error)
{
    g_autofree SinfoRow *row = line_cut(line->text, layout->delimiter);
    if (row->count == model->count)
        error_set(error, ERROR_INPUT, "%s:%zu: the line has no node or no GRES in its column" SINFO_HINT, layout->name,
                  line->number);
    else
        error_set(error, ERROR_INPUT,
                  "%s:%zu: the line has %d fields, but line %zu has %d; a field may hold the separator, or sinfo cut "
                  "a long one and ran it into the next" SINFO_HINT,
                  layout->name, line->number, row->count, model->line, model->count);
}

static GPtrArray *rows_cut(Layout *layout, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    if (layout->header == NULL && layout->lines->len > 0)
        layout->delimiter = delimiter_of(g_array_index(layout->lines, Line, 0).text, false);
    FOR_EACH (const Line, line, layout->lines) {
        const SinfoRow *model = layout->header != NULL ? layout->header : rows->len > 0 ? rows->pdata[0] : NULL;
        g_autofree SinfoRow *row =
            layout->header != NULL ? row_under_header(layout, line->text) : line_cut(line->text, layout->delimiter);
        if (model != NULL && (row == NULL || row->count != model->count)) {
            line_refuse(layout, line, model, error);
            return NULL;
        }
        row->line = line->number;
        g_ptr_array_add(rows, g_steal_pointer(&row));
    }
    return g_steal_pointer(&rows);
}

GPtrArray *sinfo_rows_split(const char *name, const char *text, SinfoRow **header, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    Layout layout = {.name = name, .lines = lines};
    bool found = layout_find(&layout, copy, error);
    *header = layout.header;
    if (found && layout.header != NULL && sinfo_node_column(layout.header) == NO_COLUMN)
        found = error_set(error, ERROR_INPUT, "%s:%zu: it lists partitions, and has no column of nodes" SINFO_HINT,
                          name, layout.header->line);
    return found ? rows_cut(&layout, error) : NULL;
}
