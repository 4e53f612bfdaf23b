/* checksums.c: has the server sum up its own rows, so that a change is found without sending them. */
#include "embedded.h"
#include "source/server/server.h"

#include <stdlib.h>

bool server_check_range(const Server *server, const char *cluster, KeyRange known, bool *is_same, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    TableQuery query = {known.rows == KEY_RANGE_ROWS ? sql_slurmdbd_full_range_checksum : sql_slurmdbd_range_checksum,
                        TABLE_JOB, cluster,
                        BINDINGS({"first", sql_number(known.first).text}, {"last", sql_number(known.last).text},
                                 {"limit", sql_number(KEY_RANGE_ROWS).text})};
    if (!server_query_numbers(server, query, 2, numbers, error))
        return false;
    *is_same = g_array_index(numbers, int64_t, 0) == known.rows && g_array_index(numbers, int64_t, 1) == known.checksum;
    return true;
}

GArray *server_day_checksums(const Server *server, const char *cluster, GError **error)
{
    static const struct {
        TableKind kind;
        bool is_by_tres;
    } tables[] = {{TABLE_EVENT, false},
                  {TABLE_RESERVATION, false},
                  {TABLE_USAGE_HOUR, true},
                  {TABLE_USAGE_DAY, true},
                  {TABLE_USAGE_MONTH, true}};
    if (!catalog_check_cluster(server->catalog, cluster, error))
        return NULL;
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        TableQuery query = {tables[i].is_by_tres ? sql_slurmdbd_usage_day_checksums : sql_slurmdbd_day_checksums,
                            tables[i].kind, cluster, BINDINGS({"latest", sql_number(TIME_MAX - 1).text})};
        if (!server_query_numbers(server, query, 2, numbers, error))
            return NULL;
    }

    /* Each row is a day and a checksum. Those of one day's tables are added up. */
    const uint64_t *pairs = (const void *)numbers->data;
    if (numbers->len > 0)
        qsort(numbers->data, numbers->len / 2, 2 * sizeof *pairs, compare_uint64);
    GArray *days = g_array_new(FALSE, FALSE, sizeof(DayChecksum));
    for (guint i = 0; i < numbers->len; i += 2) {
        if (i == 0 || pairs[i] != pairs[i - 2])
            g_array_append_vals(days, &(DayChecksum){.day = (int64_t)pairs[i]}, 1);
        g_array_index(days, DayChecksum, days->len - 1).checksum += (int64_t)pairs[i + 1];
    }
    return days;
}
