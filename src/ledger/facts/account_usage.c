#include "ledger/facts/account_usage.h"

#include "ledger/facts/events.h"
#include "ledger/facts/slurm_usage.h"
#include "ledger/sqlite/packed.h"
#include "ledger/sqlite/query.h"

#include <inttypes.h>

enum { ASSOCIATION, TRES, MODIFIED, ALLOCATED, SEEN, CHECKSUM, FIELD_COUNT };
enum { FAULT_LIMIT = 20 };

/* One of slurmdbd's rows, as sql/schema/facts.sql describes it. */
typedef struct {
    int64_t field[FIELD_COUNT];
} Sum;

/* What the sums of one list share. */
typedef struct {
    int64_t cluster, grain, start;
} Period;

static const RowField PERIOD_FIELDS[] = {FIELD(Period, cluster, "cluster"), FIELD(Period, grain, "grain"),
                                         TIME_FIELD(Period, start, "time_start")};
static const RowLayout PERIODS = {ROWS_OF(Period, PERIOD_FIELDS)};

#define PERIOD(period)                                                                                                 \
    NUMBER("cluster", (period).cluster), NUMBER("grain", (period).grain), NUMBER("start", (period).start)

static gint compare_periods(gconstpointer left, gconstpointer right)
{
    const Period *a = left, *b = right;
    if (a->cluster != b->cluster)
        return COMPARE(a->cluster, b->cluster);
    return a->grain != b->grain ? COMPARE(a->grain, b->grain) : COMPARE(a->start, b->start);
}

static gint compare_sums(gconstpointer left, gconstpointer right)
{
    const int64_t *a = ((const Sum *)left)->field, *b = ((const Sum *)right)->field;
    return a[ASSOCIATION] != b[ASSOCIATION] ? COMPARE(a[ASSOCIATION], b[ASSOCIATION]) : COMPARE(a[TRES], b[TRES]);
}

/* Version 1, which is the column's default. */
static int64_t checksum_of(const Sum *sum, int64_t start)
{
    const int64_t *field = sum->field;
    return (start + field[ASSOCIATION] + field[TRES] + field[MODIFIED] + field[ALLOCATED] % 127) % 127;
}

/* The Sum elements of the query's current row. The caller owns the array. */
static GArray *unpack_sums(Ledger *ledger, Query *query)
{
    GArray *sums = g_array_new(FALSE, FALSE, sizeof(Sum));
    size_t size = 0;
    const guint8 *bytes = query_bytes(query, "sums", &size);
    Sum sum = {0};
    for (Unpacker unpacker = {bytes, bytes + size, false}; unpacker.next != unpacker.end;) {
        unpack_record(&unpacker, sum.field, FIELD_COUNT);
        for (int k = ASSOCIATION; k <= MODIFIED; k++)
            unpacker.damaged |= sum.field[k] < 0 || sum.field[k] > TIME_MAX;
        if (unpacker.damaged) {
            ledger_fail(ledger, "slurmdbd's sums for the associations are damaged\nhint: restore it from a backup");
            break;
        }
        g_array_append_val(sums, sum);
    }
    return sums;
}

static GArray *read_list(Ledger *ledger, Period period)
{
    Query *query = query_start(ledger, sql_account_usage_list, NULL, WITH(PERIOD(period)));
    GArray *sums = query_next(query, NULL) ? unpack_sums(ledger, query) : g_array_new(FALSE, FALSE, sizeof(Sum));
    query_stop(query);
    return sums;
}

static void write_list(Ledger *ledger, Period period, const GArray *sums)
{
    typedef struct {
        GString *packed;
    } List;
    static const RowField fields[] = {FIELD(List, packed, "sums")};
    static const RowLayout layout = {ROWS_OF(List, fields), .table = "account_usage_list",
                                     .extra = {"cluster", "grain", "time_start"}, .replaces = true};
    g_autoptr(GString) packed = g_string_new(NULL);
    Sum previous = {0};
    FOR_EACH (const Sum, sum, sums)
        pack_record(packed, sum->field, previous.field, FIELD_COUNT);
    ledger_insert(ledger, &layout, &(List){packed}, EXTRA(period.cluster, period.grain, period.start));
}

static gint compare_rows(gconstpointer left, gconstpointer right)
{
    const AccountUsageRow *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->association, b->association);
}

GArray *ledger_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(AccountUsageRow));
    for (unsigned stored = grain; stored < stored_grain_count(cluster); stored += GRAIN_COUNT) {
        Query *query = query_start(ledger, sql_account_usage_lists, &PERIODS,
                                   WITH(CLUSTER(cluster), NUMBER("grain", stored), WINDOW(window)));
        for (Period period; query_next(query, &period);) {
            g_autoptr(GArray) sums = unpack_sums(ledger, query);
            FOR_EACH (const Sum, sum, sums) {
                AccountUsageRow row = {.grain = grain,
                                       .association = (uint32_t)sum->field[ASSOCIATION],
                                       .tres = ledger_tres(ledger, sum->field[TRES]),
                                       .start = period.start,
                                       .modified = sum->field[MODIFIED],
                                       .allocated = sum->field[ALLOCATED]};
                g_array_append_val(rows, row);
            }
        }
    }
    if (cluster->with_cpus)
        g_array_sort(rows, compare_rows);
    return rows;
}

/* Returns whether the list changed. The sort is stable, so a stored sum comes before the new ones with its key. */
static bool merge_list(Ledger *ledger, Period period, const GArray *new_sums)
{
    g_autoptr(GArray) sums = read_list(ledger, period);
    guint stored_count = sums->len, count = 0;
    g_array_append_vals(sums, new_sums->data, new_sums->len);
    g_array_sort(sums, compare_sums);
    bool has_replaced = false;
    FOR_EACH (Sum, sum, sums) {
        Sum *kept = count > 0 ? &g_array_index(sums, Sum, count - 1) : NULL;
        bool is_archived = sum->field[SEEN] == LEFT_SOURCE;
        if (kept == NULL || compare_sums(kept, sum) != 0) {
            g_array_index(sums, Sum, count++) = *sum;
        } else if (!is_archived || sum->field[MODIFIED] > kept->field[MODIFIED]) {
            sum->field[SEEN] = (is_archived ? kept : sum)->field[SEEN];
            *kept = *sum;
            has_replaced = true;
        }
    }
    if (!has_replaced && count == stored_count)
        return false;
    write_list(ledger, period, g_array_set_size(sums, count));
    return true;
}

/* A stored grain is less than 8. */
static gpointer period_key(Period period)
{
    return GSIZE_TO_POINTER(period.start * 8 + period.grain);
}

static GArray *store(Ledger *ledger, const Cluster *cluster, const GArray *rows, int64_t seen)
{
    g_autoptr(GHashTable) lists = array_table_new();
    g_autoptr(GArray) periods = g_array_new(FALSE, FALSE, sizeof(Period));
    FOR_EACH (const AccountUsageRow, row, rows) {
        Period period = {cluster->ledger_id, stored_grain(row->grain, row->tres), row->start};
        GArray *sums = array_table_get(lists, period_key(period), sizeof(Sum));
        if (sums->len == 0)
            g_array_append_val(periods, period);
        Sum sum = {{row->association, ledger_name_id(ledger, row->tres->name), row->modified, row->allocated, seen}};
        sum.field[CHECKSUM] = checksum_of(&sum, row->start);
        g_array_append_val(sums, sum);
    }
    g_array_sort(periods, compare_periods);
    GArray *changed_hours = g_array_new(FALSE, FALSE, sizeof(int64_t));
    FOR_EACH (const Period, period, periods) {
        if (merge_list(ledger, *period, g_hash_table_lookup(lists, period_key(*period))) &&
            period->grain % GRAIN_COUNT == GRAIN_HOUR)
            g_array_append_vals(changed_hours, &period->start, 1);
    }
    return changed_hours;
}

void ledger_store_account_usage(Ledger *ledger, const Cluster *cluster, const GArray *rows, int64_t run)
{
    g_array_unref(store(ledger, cluster, rows, run));
}

GArray *ledger_store_archived_account_usage(Ledger *ledger, const Cluster *cluster, const GArray *rows)
{
    return store(ledger, cluster, rows, LEFT_SOURCE);
}

/* A purge takes whole periods. So a row was deleted if the source still has another of its period, or has rolled the
 * period up again without it. Since 24.11 a purge also takes the rows of deleted associations, whatever their age. A
 * row that came from an archive goes only if its period was rolled up anew. */
static void remove_unseen(Ledger *ledger, Period period, int64_t run)
{
    g_autoptr(GArray) sums = read_list(ledger, period);
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(Sum));
    guint seen_count = 0;
    FOR_EACH (const Sum, sum, sums)
        seen_count += sum->field[SEEN] == run;
    if (seen_count == sums->len)
        return;
    int64_t created = query_number(ledger, sql_account_usage_period_created, WITH(PERIOD(period)), 0);
    int64_t rolled = query_number(ledger, sql_account_usage_period_rolled, WITH(PERIOD(period), NUMBER("run", run)), 0);
    FOR_EACH (const Sum, sum, sums) {
        const int64_t *field = sum->field;
        bool is_deleted = field[SEEN] != run && (seen_count > 0 || rolled > field[MODIFIED]) &&
                          (field[SEEN] != LEFT_SOURCE || is_rolled_anew(created, field[MODIFIED])) &&
                          !query_number(ledger, sql_account_usage_association_is_deleted,
                                        WITH(NUMBER("cluster", period.cluster), NUMBER("id", field[ASSOCIATION])), 0);
        if (!is_deleted)
            g_array_append_vals(kept, sum, 1);
    }
    if (kept->len < sums->len)
        write_list(ledger, period, kept);
}

void ledger_remove_unseen_account_usage(Ledger *ledger, const Cluster *cluster, Grain grain, Window window, int64_t run)
{
    for (unsigned stored = grain; stored < stored_grain_count(cluster); stored += GRAIN_COUNT) {
        g_autoptr(GArray) periods = query_all(ledger, sql_account_usage_lists, &PERIODS,
                                              WITH(CLUSTER(cluster), NUMBER("grain", stored), WINDOW(window)));
        FOR_EACH (const Period, period, periods)
            remove_unseen(ledger, *period, run);
    }
}

void ledger_check_account_usage(Ledger *ledger, GPtrArray *faults)
{
    Query *query = query_start(ledger, sql_account_usage_all_lists, &PERIODS, NULL);
    for (Period period; query_next(query, &period);) {
        g_autoptr(GArray) sums = unpack_sums(ledger, query);
        bool is_known_version = query_int(query, "checksum_version") == 1;
        FOR_EACH (const Sum, sum, sums) {
            if (faults->len < FAULT_LIMIT &&
                (!is_known_version || sum->field[CHECKSUM] != checksum_of(sum, period.start)))
                g_ptr_array_add(faults, g_strdup_printf("slurmdbd's sum for association %" PRId64
                                                        " at %s UTC is not as a run wrote it",
                                                        sum->field[ASSOCIATION], query_text(query, "utc")));
        }
    }
}

void ledger_pack_account_usage(Ledger *ledger)
{
    static const RowField fields[] = {FIELD(Sum, field[ASSOCIATION], "association"),
                                      FIELD(Sum, field[TRES], "tres"),
                                      FIELD(Sum, field[MODIFIED], "mod_time"),
                                      FIELD(Sum, field[ALLOCATED], "allocated"),
                                      FIELD(Sum, field[SEEN], "seen"),
                                      FIELD(Sum, field[CHECKSUM], "checksum")};
    static const RowLayout layout = {ROWS_OF(Sum, fields)};
    g_autoptr(GArray) periods = query_all(ledger, sql_account_usage_format_1_periods, &PERIODS, NULL);
    FOR_EACH (const Period, period, periods) {
        g_autoptr(GArray) sums = query_all(ledger, sql_account_usage_format_1_rows, &layout, WITH(PERIOD(*period)));
        write_list(ledger, *period, sums);
    }
    query_script(ledger, sql_account_usage_drop_format_1);
}
