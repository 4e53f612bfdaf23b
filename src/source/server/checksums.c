/* checksums.c: has the server sum up its own rows, so that a change is found without sending them. */
#include "embedded.h"
#include "source/database/row.h"
#include "source/server/server.h"

#include <stdlib.h>
#include <zlib.h>

bool server_range_checksum(const Server *server, const char *cluster, KeyRange wanted, KeyRange *found, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    TableQuery query = {sql_slurmdbd_full_range_checksum, TABLE_JOB, cluster,
                        BINDINGS({"first", sql_number(wanted.first).text}, {"last", sql_number(wanted.last).text},
                                 {"limit", sql_number(KEY_RANGE_ROWS).text})};
    if (wanted.rows == KEY_RANGE_ROWS && !server_query_numbers(server, query, 3, numbers, error))
        return false;
    if (numbers->len == 0 || g_array_index(numbers, uint64_t, 0) > KEY_RANGE_ROWS) {
        g_array_set_size(numbers, 0);
        query.statement = sql_slurmdbd_range_checksum;
        if (!server_query_numbers(server, query, 3, numbers, error))
            return false;
    }
    int64_t rows = (int64_t)g_array_index(numbers, uint64_t, 0);
    *found = (KeyRange){wanted.first, rows == KEY_RANGE_ROWS ? g_array_index(numbers, uint64_t, 1) : wanted.last, rows,
                        .checksum = (int64_t)g_array_index(numbers, uint64_t, 2)};
    return true;
}

bool key_range_add_row(KeyRange *range, Fields fields, GString *buffer)
{
    const TableSpec *spec = table_spec(TABLE_JOB);
    Row row = {.fields = fields};
    char *numbers = g_string_set_size(buffer, spec->column_count * sizeof(uint32_t))->str;
    size_t size = 0;
    /* SQL's char() leaves out NULL, and a number's leading zero bytes. */
    for (size_t i = 0; i < spec->column_count; i++) {
        if (!spec->columns[i].is_32_bits || fields[i] == NULL)
            continue;
        uint32_t number = row_u32(&row, (int)i);
        for (int byte = (number > 0xff) + (number > 0xffff) + (number > 0xffffff); byte >= 0; byte--)
            numbers[size++] = (char)(number >> 8 * byte);
    }
    g_string_truncate(buffer, size);
    for (size_t i = 0; i < spec->column_count; i++) {
        if (!spec->columns[i].is_32_bits && fields[i] != NULL) {
            g_string_append_c(buffer, 0x1f);
            g_string_append(buffer, fields[i]);
        }
    }
    range->checksum += (int64_t)crc32(0, (const Bytef *)buffer->str, (uInt)buffer->len);
    if (++range->rows == KEY_RANGE_ROWS)
        range->last = row_u64(&row, JOB_KEY);
    return g_str_is_ascii(buffer->str + size);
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
