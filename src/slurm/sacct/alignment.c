#include "slurm/sacct/alignment.h"

#include "base/hostlist.h"

/* Far more than any real row needs. It bounds the time that a crafted one can take. */
enum { SEARCH_BUDGET_BYTES = 1 << 22, SURPLUS_LIMIT = 2000 };

Slice slice_bare(Slice slice)
{
    while (slice.length > 0 && g_ascii_isspace(*slice.text))
        slice = (Slice){slice.text + 1, slice.length - 1};
    while (slice.length > 0 && g_ascii_isspace(slice.text[slice.length - 1]))
        slice.length--;
    if (slice.length >= 2 && *slice.text == '"' && slice.text[slice.length - 1] == '"')
        return (Slice){slice.text + 1, slice.length - 2};
    return slice;
}

void slice_split(Slice record, const char *delimiter, GArray *pieces)
{
    size_t width = strlen(delimiter);
    const char *end = record.text + record.length;
    guint count = 0;
    for (const char *from = record.text, *next = from; next != NULL; count++) {
        size_t left = (size_t)(end - from);
        next = width == 1 ? memchr(from, *delimiter, left) : memmem(from, left, delimiter, width);
        if (count == pieces->len)
            g_array_set_size(pieces, count + 1);
        g_array_index(pieces, Slice, count) = (Slice){from, next != NULL ? (size_t)(next - from) : left};
        from = next != NULL ? next + width : end;
    }
    g_array_set_size(pieces, count);
}

static const ListingColumn *column_at(const Layout *layout, guint index)
{
    return &g_array_index(layout->columns, ListingColumn, index);
}

static bool value_fits(ColumnShape shape, Slice value)
{
    if (shape == SHAPE_WORD || shape == SHAPE_OWNER || shape_is_text(shape))
        return true;
    value = slice_bare(value);
    return column_shape_fits(shape, value.text, value.length);
}

typedef struct {
    const Layout *layout;
    const Slice *pieces;
    guint surplus;  /* how many more pieces there are than columns */
    Slice *values;  /* the result */
    guint8 *failed; /* for each column and surplus used before it: the rest cannot be aligned */
    int64_t budget;
    bool is_strict; /* it takes only names that earlier rows had, and as many nodes as the TRES say */
} Search;

/* The names of earlier rows have been interned. */
static bool is_familiar(Slice value)
{
    value = slice_bare(value);
    g_autofree char *name = g_strndup(value.text, value.length);
    return value.length == 0 || g_quark_try_string(name) != 0;
}

static bool has_its_nodes(const Search *search)
{
    Slice nodes = {0}, tres = {0};
    for (guint i = 0; i < search->layout->columns->len; i++) {
        ListingField field = column_at(search->layout, i)->field;
        nodes = field == FIELD_NODE_LIST ? slice_bare(search->values[i]) : nodes;
        tres = field == FIELD_ALLOC_TRES ? search->values[i] : tres;
    }
    if (nodes.length == 0 || tres.length == 0)
        return nodes.length > 0 || tres.length == 0;
    g_autofree char *list = g_strndup(nodes.text, nodes.length), *counts = g_strndup(tres.text, tres.length);
    const char *count = strstr(counts, "node=");
    return count == NULL || hostlist_count(list) == g_ascii_strtoll(count + strlen("node="), NULL, 10);
}

static bool delimiter_is_in_values(const Layout *layout)
{
    return layout->delimiter[1] == '\0' && strchr(",: ", *layout->delimiter) != NULL;
}

/* How many pieces beyond its own a column can take. A column of no interest may be one of Slurm's many lists, times or
 * durations, none of which holds a bar. */
static guint room_of(const Search *search, const ListingColumn *column, Slice first, guint left)
{
    bool is_single = column->shape == SHAPE_WORD || column->shape == SHAPE_OWNER || column->shape == SHAPE_NUMBER;
    if (shape_is_text(column->shape))
        return left;
    return first.length > 0 && delimiter_is_in_values(search->layout) && (!is_single || column->name == NULL) ? left
                                                                                                              : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are columns, which are limited */
static bool search_from(Search *search, guint index, guint used)
{
    guint count = search->layout->columns->len;
    if (index == count)
        return used == search->surplus && (!search->is_strict || has_its_nodes(search));
    guint8 *failed = &search->failed[index * (search->surplus + 1) + used];
    const ListingColumn *column = column_at(search->layout, index);
    const Slice *first = &search->pieces[index + used];
    guint room = room_of(search, column, *first, search->surplus - used);
    /* Free text must not take the items of a list beside it. */
    bool is_greedy =
        (column->shape == SHAPE_OWN_TEXT && !delimiter_is_in_values(search->layout)) || column->shape == SHAPE_TRES;
    bool is_name = column->shape == SHAPE_OWNER || column->field == FIELD_PARTITION;
    for (guint tried = 0; !*failed && tried <= room && search->budget > 0; tried++) {
        guint extra = is_greedy ? room - tried : tried;
        Slice value = {first->text, (size_t)(first[extra].text - first->text) + first[extra].length};
        search->values[index] = value;
        search->budget -= shape_is_text(column->shape) ? 1 : (int64_t)value.length + 1;
        if (value_fits(column->shape, value) && (!search->is_strict || !is_name || is_familiar(value)) &&
            search_from(search, index + 1, used + extra))
            return true;
    }
    /* The count of nodes depends on the columns before too, so a strict search cannot remember what failed. */
    *failed = !search->is_strict;
    return false;
}

static Alignment align_surplus(const Layout *layout, GArray *values)
{
    guint count = layout->columns->len;
    if (values->len - count > SURPLUS_LIMIT)
        return MISALIGNED;
    g_autofree Slice *found = g_new(Slice, count);
    g_autofree guint8 *failed = g_new0(guint8, (size_t)count * (values->len - count + 1));
    Search search = {layout, (const void *)values->data, values->len - count, found, failed, SEARCH_BUDGET_BYTES,
                     false};
    if (!search_from(&search, 0, 0))
        return MISALIGNED;
    /* Of several ways, prefer one that agrees with what else is known. */
    Search strict = search;
    g_autofree Slice *better = strict.values = g_new(Slice, count);
    strict.is_strict = true;
    strict.budget = SEARCH_BUDGET_BYTES / 64;
    memcpy(values->data, search_from(&strict, 0, 0) ? better : found, count * sizeof(Slice));
    g_array_set_size(values, count);
    return ALIGNED;
}

Alignment layout_align(const Layout *layout, Slice record, GArray *values)
{
    slice_split(record, layout->delimiter, values);
    if (layout->ends_with_delimiter) {
        if (slice_bare(g_array_index(values, Slice, values->len - 1)).length > 0)
            return TOO_SHORT;
        g_array_set_size(values, values->len - 1);
    }
    if (values->len != layout->columns->len)
        return values->len < layout->columns->len ? TOO_SHORT : align_surplus(layout, values);
    for (guint i = 0; i < values->len; i++) {
        ColumnShape shape = column_at(layout, i)->shape;
        if ((shape == SHAPE_JOB_ID || shape == SHAPE_TIME) && !value_fits(shape, g_array_index(values, Slice, i)))
            return ALIGNED_BY_COUNT;
    }
    return ALIGNED;
}

bool layout_begins_row(const Layout *layout, Slice record)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Slice));
    slice_split(record, layout->delimiter, pieces);
    bool is_telling = false;
    for (guint i = 0; i + 1 < pieces->len && i < layout->columns->len; i++) {
        ColumnShape shape = column_at(layout, i)->shape;
        Slice piece = g_array_index(pieces, Slice, i);
        if (!value_fits(shape, piece))
            break;
        is_telling |= shape == SHAPE_JOB_ID || shape == SHAPE_TIME || (shape == SHAPE_TRES && piece.length > 0);
    }
    return is_telling || pieces->len > layout->columns->len / 2 + 1;
}
