#include "source/dump/usage_sorter.h"

#include "base/containers.h"
#include "base/temporary_file.h"

typedef struct {
    AccountUsageRow row;
    void *owner;
} OwnedRow;

/* Some rows of one day in the file. */
typedef struct {
    off_t offset;
    size_t count;
} Segment;

typedef struct {
    GArray *segments;
    GArray *rows; /* OwnedRow: those that came after the last segment */
} Day;

struct UsageSorter {
    GHashTable *days; /* by their number since 1970 */
    size_t rows_in_memory, room;
    FILE *file; /* NULL until it is needed */
    off_t file_size;
};

static void day_free(gpointer data)
{
    Day *day = data;
    g_array_unref(day->segments);
    g_array_unref(day->rows);
    g_free(day);
}

UsageSorter *usage_sorter_new(size_t rows_in_memory)
{
    UsageSorter *sorter = g_new(UsageSorter, 1);
    *sorter = (UsageSorter){g_hash_table_new_full(NULL, NULL, NULL, day_free), rows_in_memory, .room = rows_in_memory};
    return sorter;
}

void usage_sorter_free(UsageSorter *sorter)
{
    if (sorter->file != NULL)
        (void)fclose(sorter->file);
    g_hash_table_unref(sorter->days);
    g_free(sorter);
}

static GArray *rows_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(OwnedRow));
}

static bool move_rows_to_file(UsageSorter *sorter, GError **error)
{
    if (sorter->file == NULL && (sorter->file = temporary_file_open(error)) == NULL)
        return false;
    g_autoptr(GList) days = g_hash_table_get_values(sorter->days);
    for (const GList *link = days; link != NULL; link = link->next) {
        Day *day = link->data;
        Segment segment = {sorter->file_size, day->rows->len};
        if (segment.count == 0)
            continue;
        if (fwrite(day->rows->data, sizeof(OwnedRow), segment.count, sorter->file) != segment.count)
            return temporary_file_fail(error);
        sorter->file_size += (off_t)(segment.count * sizeof(OwnedRow));
        g_array_append_val(day->segments, segment);
        g_array_unref(day->rows);
        day->rows = rows_new();
    }
    sorter->room = sorter->rows_in_memory;
    return fflush(sorter->file) == 0 || temporary_file_fail(error);
}

bool usage_sorter_add(UsageSorter *sorter, const AccountUsageRow *row, void *owner, GError **error)
{
    gpointer number = GSIZE_TO_POINTER(row->start / DAY_SECONDS);
    Day *day = g_hash_table_lookup(sorter->days, number);
    if (day == NULL) {
        day = g_new(Day, 1);
        *day = (Day){g_array_new(FALSE, FALSE, sizeof(Segment)), rows_new()};
        g_hash_table_insert(sorter->days, number, day);
    }
    g_array_append_vals(day->rows, &(OwnedRow){*row, owner}, 1);
    return --sorter->room > 0 || move_rows_to_file(sorter, error);
}

static bool visit_rows(const GArray *rows, UsageVisit visit, GError **error)
{
    FOR_EACH (const OwnedRow, owned, rows) {
        if (!visit(&owned->row, owned->owner, error))
            return false;
    }
    return true;
}

static bool visit_day(FILE *file, const Day *day, UsageVisit visit, GError **error)
{
    g_autoptr(GArray) rows = rows_new();
    FOR_EACH (const Segment, segment, day->segments) {
        g_array_set_size(rows, (guint)segment->count);
        if (fseeko(file, segment->offset, SEEK_SET) != 0 ||
            fread(rows->data, sizeof(OwnedRow), segment->count, file) != segment->count)
            return temporary_file_fail(error);
        if (!visit_rows(rows, visit, error))
            return false;
    }
    return visit_rows(day->rows, visit, error);
}

static gint compare_numbers(gconstpointer a, gconstpointer b)
{
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

bool usage_sorter_visit(UsageSorter *sorter, UsageVisit visit, GError **error)
{
    g_autoptr(GList) numbers = g_list_sort(g_hash_table_get_keys(sorter->days), compare_numbers);
    for (const GList *link = numbers; link != NULL; link = link->next) {
        if (!visit_day(sorter->file, g_hash_table_lookup(sorter->days, link->data), visit, error))
            return false;
    }
    return true;
}
