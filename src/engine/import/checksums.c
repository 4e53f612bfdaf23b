/* checksums.c: finds changes to old rows without reading them, by checksums that the server works out. slurmdbd's
 * tables have no index that would show an edit, and rows that are loaded from an archive keep their old mod_time. */
#include "ledger/facts/checksums.h"
#include "base/windows.h"
#include "engine/import/import.h"

enum {
    ROWS_CHECKED_EACH_NIGHT = 1000000,
    MOST_HISTORY_WINDOWS = 8, /* each costs the server a pass over its events */
};

static bool ends_half(const KeyRange *range)
{
    return (range->last & INT64_MAX) == INT64_MAX;
}

/* Fills the keys from `first` to `last` with ranges that were never read. SQLite orders keys as signed numbers, so no
 * range crosses the point where the sign changes. */
static void add_unread(GArray *ranges, uint64_t first, uint64_t last)
{
    if (first <= INT64_MAX && last > INT64_MAX) {
        g_array_append_vals(ranges, &(KeyRange){first, INT64_MAX, .rows = AMOUNT_UNKNOWN}, 1);
        first = (uint64_t)INT64_MAX + 1;
    }
    g_array_append_vals(ranges, &(KeyRange){first, last, .rows = AMOUNT_UNKNOWN}, 1);
}

static GArray *ranges_of_all_keys(const Import *import)
{
    g_autoptr(GArray) stored = ledger_key_ranges(import->ledger, &import->cluster);
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(KeyRange));
    uint64_t next = 0;
    FOR_EACH (const KeyRange, range, stored) {
        if (range->first > next)
            add_unread(ranges, next, range->first - 1);
        g_array_append_vals(ranges, range, 1);
        next = range->last + 1;
    }
    if (stored->len == 0 || next != 0)
        add_unread(ranges, next, UINT64_MAX);
    return ranges;
}

static gint compare_turns(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const KeyRange *)a)->checked_by, ((const KeyRange *)b)->checked_by);
}

void import_choose_ranges(Import *import)
{
    g_autoptr(GArray) all = ranges_of_all_keys(import);
    g_array_sort(all, compare_turns);
    import->ranges = g_array_new(FALSE, FALSE, sizeof(KeyRange));
    import->other_ranges = g_array_new(FALSE, FALSE, sizeof(KeyRange));
    int64_t allowance = import->was_backfilled ? ROWS_CHECKED_EACH_NIGHT : INT64_MAX;
    FOR_EACH (const KeyRange, range, all) {
        /* New rows arrive at the end, or where the last did. Rows from an archive arrive where there are none. */
        bool is_likely_to_change = range->checked_by == 0 || range->rows <= 0 || ends_half(range);
        g_array_append_vals(is_likely_to_change || allowance > 0 ? import->ranges : import->other_ranges, range, 1);
        allowance -= is_likely_to_change ? 0 : range->rows;
    }
    g_array_sort(import->ranges, compare_uint64);
    g_array_sort(import->other_ranges, compare_uint64);
}

void import_finish_range(Import *import, const FactBatch *batch)
{
    KeyRange range = batch->range;
    range.checked_by = import->run;
    if (batch->outcome == RANGE_READ && !import->has_no_jobs) {
        g_autoptr(GArray) ids = ledger_job_ids_in_range(import->ledger, &import->cluster, range.first, range.last);
        import_find_missing_jobs(import, ids, 0);
        range.checked_by = import->rereads_all ? import->run : 0;
    }
    if (import->bad_rows->len > import->bad_rows_before_range)
        range.rows = AMOUNT_UNKNOWN;
    import->bad_rows_before_range = import->bad_rows->len;
    ledger_store_key_range(import->ledger, &import->cluster, &range);
}

static void note_changed_day(const Import *import, int64_t day, GArray *changed)
{
    ledger_forget_day_checksums(import->ledger, &import->cluster, (Window){day, day + 1});
    windows_add(changed, (Window){day, day + DAY_SECONDS});
}

GArray *import_changed_history(Import *import, const GArray *today)
{
    g_autoptr(GArray) stored = ledger_day_checksums(import->ledger, &import->cluster);
    GArray *changed = windows_new(stored->len == 0 ? ALL_TIME : NO_TIME);
    const DayChecksum *known = (const void *)stored->data;
    guint next = 0;
    FOR_EACH (const DayChecksum, day, today) {
        for (; next < stored->len && known[next].day < day->day; next++)
            note_changed_day(import, known[next].day, changed);
        bool is_known = next < stored->len && known[next].day == day->day;
        if (!is_known || known[next].checksum != day->checksum) {
            windows_add(changed, (Window){day->day, day->day + DAY_SECONDS});
            ledger_store_day_checksum(import->ledger, &import->cluster, day);
        }
        next += is_known;
    }
    for (; next < stored->len; next++)
        note_changed_day(import, known[next].day, changed);
    if (changed->len > MOST_HISTORY_WINDOWS)
        windows_add(changed, windows_extent(changed));
    return changed;
}
