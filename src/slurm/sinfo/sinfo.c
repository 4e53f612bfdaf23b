#include "slurm/inventory_text.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "slurm/gres_string.h"
#include "slurm/sinfo/sinfo_rows.h"

#include <string.h>

enum { DEFAULT_WIDTH = 20 };

typedef struct {
    const char *name;
    const SinfoRow *header; /* NULL if there is none */
    GPtrArray *rows;
    int node, gres, partition; /* columns */
} Listing;

static const char *cell(const Listing *listing, guint row, int column)
{
    return ((const SinfoRow *)listing->rows->pdata[row])->fields[column].text;
}

/* GresUsed has (IDX:0-1) or (4/8,0/8) where Gres has nothing or (S:0-1). */
static bool shows_use(const char *text)
{
    for (const char *open = text; (open = strchr(open, '(')) != NULL; open++) {
        if (g_ascii_toupper(open[1]) == 'I' || open[1] == '-' || g_ascii_isdigit(open[1]))
            return true;
    }
    return false;
}

static bool names_gpus(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return strstr(lower, "gpu:") != NULL;
}

static bool has_zero_count(const char *text)
{
    g_autoptr(GArray) items = gres_string_parse(text, NULL);
    for (guint i = 0; items != NULL && i < items->len; i++) {
        if (g_array_index(items, GresItem, i).count == 0)
            return true;
    }
    return false;
}

static bool is_state(const char *text)
{
    static const char *const states[] = {"idle",  "alloc",    "allocated", "mix",  "mixed",   "down",
                                         "drain", "drained",  "draining",  "drng", "comp",    "completing",
                                         "resv",  "reserved", "maint",     "unk",  "unknown", "fail",
                                         "plnd",  "planned",  "inval",     "up",   NULL};
    g_autofree char *word = g_ascii_strdown(text, (gssize)strcspn(text, "*~#!%$@^-"));
    return strpbrk(text, "0123456789") == NULL && g_strv_contains(states, word);
}

static bool is_default_partition(const char *text)
{
    return g_str_has_suffix(text, "*") && !is_state(text);
}

static bool could_be_nodes(const char *text)
{
    bool has_letter = false;
    for (const char *c = text; *c != '\0'; c++)
        has_letter = has_letter || g_ascii_isalpha(*c);
    return has_letter && strpbrk(text, ":/*(=") == NULL && !is_state(text);
}

static bool has_digit(const char *text)
{
    return strpbrk(text, "0123456789") != NULL;
}

static guint column_count_if(const Listing *listing, int column, bool (*holds)(const char *))
{
    guint count = 0;
    for (guint row = 0; row < listing->rows->len; row++)
        count += holds(cell(listing, row, column)) ? 1 : 0;
    return count;
}

static guint column_count_distinct(const Listing *listing, int column)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint row = 0; row < listing->rows->len; row++)
        g_hash_table_add(seen, (gpointer)cell(listing, row, column));
    return g_hash_table_size(seen);
}

/* Whether no row has more of anything in column `lesser` than in `greater`. */
static bool column_covers(const Listing *listing, int greater, int lesser)
{
    for (guint row = 0; row < listing->rows->len; row++) {
        const TresSet *whole = gres_string_capacity(cell(listing, row, greater), NULL);
        const TresSet *part = gres_string_capacity(cell(listing, row, lesser), NULL);
        for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
            if (whole == NULL || part == NULL || tres_set_total(whole, kind) < tres_set_total(part, kind))
                return false;
        }
    }
    return true;
}

/* Tells Gres from GresUsed. GPUs without device files show no indexes in either, but Gres is never the smaller. */
static int gres_column_guess(const Listing *listing, int columns)
{
    int best = NO_COLUMN;
    for (int column = 0; column < columns; column++) {
        if (column_count_if(listing, column, names_gpus) == 0 || column_count_if(listing, column, shows_use) > 0 ||
            column_count_if(listing, column, has_zero_count) > 0)
            continue;
        if (best == NO_COLUMN || column_covers(listing, column, best))
            best = column;
        else if (!column_covers(listing, best, column))
            return NO_COLUMN;
    }
    return best;
}

/* Node names vary more, and have digits more often, than partitions and features. A tie goes to the first column. */
static int node_column_guess(const Listing *listing, int columns)
{
    int best = NO_COLUMN;
    guint most_distinct = 0;
    guint most_numbered = 0;
    for (int column = 0; column < columns; column++) {
        if (column_count_if(listing, column, could_be_nodes) < listing->rows->len)
            continue;
        guint distinct = column_count_distinct(listing, column);
        guint numbered = column_count_if(listing, column, has_digit);
        if (distinct > most_distinct || numbered > most_numbered)
            best = distinct >= most_distinct && numbered >= most_numbered ? column : NO_COLUMN;
        most_distinct = MAX(most_distinct, distinct);
        most_numbered = MAX(most_numbered, numbered);
    }
    return best;
}

/* Of counts such as 2/1/0/3, which sinfo prints of both nodes and CPUs, the smallest total; 0 unless there are two. */
static int64_t row_node_total(const SinfoRow *row)
{
    int64_t least = INT64_MAX;
    int found = 0;
    for (int column = 0; column < row->count; column++) {
        const char *text = row->fields[column].text;
        const char *last_slash = strrchr(text, '/');
        if (last_slash == NULL || last_slash == strchr(text, '/') || text[strspn(text, "0123456789/")] != '\0')
            continue;
        least = MIN(least, g_ascii_strtoll(last_slash + 1, NULL, 10));
        found++;
    }
    return found >= 2 ? least : 0;
}

/* Without a header, a listing of partitions differs from one of nodes only in hints: most of its names have no number,
 * or one is called after its GPUs, or stands for several nodes. */
static bool lists_partitions(const Listing *listing)
{
    FOR_EACH_POINTER (const SinfoRow, row, listing->rows) {
        const char *name = row->fields[listing->node].text;
        g_autofree char *as_type = g_strconcat("gpu:", name, ":", NULL);
        if (strcasestr(row->fields[listing->gres].text, as_type) != NULL ||
            (row_node_total(row) > 1 && strpbrk(name, "[,") == NULL))
            return true;
    }
    return column_count_if(listing, listing->node, has_digit) * 2 < listing->rows->len;
}

static bool listing_find_columns(Listing *listing, GError **error)
{
    if (listing->header != NULL) {
        listing->node = sinfo_node_column(listing->header);
        listing->gres = sinfo_row_find(listing->header, "GRES");
        listing->partition = sinfo_row_find(listing->header, "PARTITION");
        return listing->gres != NO_COLUMN || error_set(error, ERROR_INPUT, "%s:%zu: there is no GRES column" SINFO_HINT,
                                                       listing->name, listing->header->line);
    }
    int columns = ((const SinfoRow *)listing->rows->pdata[0])->count;
    listing->node = node_column_guess(listing, columns);
    listing->gres = gres_column_guess(listing, columns);
    for (int column = 0; column < columns; column++) {
        if (column_count_if(listing, column, is_default_partition) > 0)
            listing->partition = column;
    }
    if (listing->node == NO_COLUMN || listing->gres == NO_COLUMN)
        return error_set(error, ERROR_INPUT, "%s: cannot tell which column holds the %s" SINFO_HINT, listing->name,
                         listing->node == NO_COLUMN ? "nodes" : "nodes' GRES, as opposed to those in use");
    return !lists_partitions(listing) ||
           error_set(error, ERROR_INPUT,
                     "%s has no header, and seems to list partitions such as '%.80s', not nodes" SINFO_HINT,
                     listing->name, cell(listing, 0, listing->node));
}

static size_t field_width(const Field *field)
{
    return strlen(field->text) + field->padding;
}

/* The first row whose field fills a padded column to its edge, and so may have been cut; or NULL. The edge shows in
 * the padding of other rows. Where there is none, it may be at sinfo's default width. */
static const SinfoRow *column_find_full(const Listing *listing, int column)
{
    const SinfoRow *longest = listing->rows->pdata[0];
    size_t padded_width = listing->header != NULL && listing->header->fields[column].padding > 1
                              ? field_width(&listing->header->fields[column])
                              : 0;
    FOR_EACH_POINTER (const SinfoRow, row, listing->rows) {
        if (strlen(row->fields[column].text) > strlen(longest->fields[column].text))
            longest = row;
        if (row->fields[column].padding > 1)
            padded_width = MAX(padded_width, field_width(&row->fields[column]));
    }
    const Field *field = &longest->fields[column];
    size_t length = strlen(field->text);
    if (field->padding > 1 || (!longest->is_padded && padded_width == 0))
        return NULL;
    /* A field that is followed by one space either fits with one to spare, or is full and has a separator. Widths are
     * round numbers, which tells the two apart. */
    bool is_full = field->padding == 1 ? length % 5 == 0 && field_width(field) == padded_width : length == padded_width;
    return is_full || length == DEFAULT_WIDTH ? longest : NULL;
}

static bool listing_check_whole(const Listing *listing, int column, GError **error)
{
    const SinfoRow *row = column_find_full(listing, column);
    return row == NULL ||
           error_set(error, ERROR_INPUT, "%s:%zu: '%s' fills its column, so sinfo may have cut it" SINFO_HINT,
                     listing->name, row->line, row->fields[column].text);
}

/* sinfo prints every count, so an item without one was cut. */
static bool gres_is_whole(const char *text)
{
    g_autoptr(GArray) items = gres_string_parse(text, NULL);
    for (guint i = 0; items != NULL && i < items->len; i++) {
        if (g_array_index(items, GresItem, i).count < 0)
            return false;
    }
    const char *last_comma = strrchr(text, ',');
    bool ends_in_bare_name = last_comma != NULL && strpbrk(last_comma, ":)") == NULL;
    return items != NULL && !ends_in_bare_name && !shows_use(text);
}

static bool row_add(const Listing *listing, const SinfoRow *row, NodeTable *table, GError **error)
{
    const char *text = row->fields[listing->gres].text;
    if (!gres_is_whole(text))
        return error_set(error, ERROR_INPUT, "'%.80s' is not a whole GRES list; sinfo cuts long fields" SINFO_HINT,
                         text);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    GresList gres = gres_list_read(text, error);
    if (gres.counted == NULL || !hostlist_expand(row->fields[listing->node].text, nodes, error))
        return false;
    const char *marked = listing->partition != NO_COLUMN ? row->fields[listing->partition].text : "";
    g_autofree char *partition = g_strndup(marked, strcspn(marked, "*"));
    for (guint i = 0; i < nodes->len; i++) {
        if (!node_table_add(table, nodes->pdata[i], gres, (TextPlace){listing->name, row->line}, error))
            return false;
        node_table_add_partitions(table, nodes->pdata[i], partition);
    }
    return true;
}

bool sinfo_read(const char *name, const char *text, NodeTable *table, GError **error)
{
    g_autofree SinfoRow *header = NULL;
    g_autoptr(GPtrArray) rows = sinfo_rows_split(name, text, &header, error);
    Listing listing = {.name = name, .header = header, .rows = rows, .partition = NO_COLUMN};
    if (rows == NULL)
        return false;
    if (rows->len == 0)
        return error_set(error, ERROR_INPUT,
                         "%s describes no node's GRES\nhint: an inventory is the output of `scontrol show node` or of "
                         "`sinfo -N -O NodeList:100,Gres:400`, or slurm.conf",
                         name);
    if (!listing_find_columns(&listing, error) || !listing_check_whole(&listing, listing.gres, error) ||
        !listing_check_whole(&listing, listing.node, error))
        return false;
    FOR_EACH_POINTER (const SinfoRow, row, rows) {
        if (!row_add(&listing, row, table, error)) {
            g_prefix_error(error, "%s:%zu: ", name, row->line);
            return false;
        }
    }
    return true;
}
