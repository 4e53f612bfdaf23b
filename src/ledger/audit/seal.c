#include "ledger/audit/seal.h"

#include "ledger/sqlite/connection.h"

#include <string.h>

/* So that a table which a site has added, such as a copy of one of ours, changes no digest. */
static bool is_our_table(const char *table)
{
    g_autofree char *definition = g_strdup_printf("CREATE TABLE %s (", table);
    return strstr(sql_schema_facts, definition) != NULL || strstr(sql_schema_derived, definition) != NULL ||
           strstr(sql_schema_audit, definition) != NULL;
}

/* Selects the columns in the order of their names, which is the same in a new ledger and in an upgraded one. The unary
 * + keeps SQLite from scanning a whole table to spare itself the sorting. The caller frees the result. */
static char *select_rows(Ledger *ledger, const char *table, const char *condition)
{
    g_autoptr(GString) columns = g_string_new("");
    g_autoptr(GString) order = g_string_new("");
    Query *query = query_start(ledger, sql_closings_sealed_columns, NULL, WITH(TEXT("table", table)));
    while (query_next(query, NULL)) {
        const char *name = query_text(query, "name");
        if (g_str_equal(table, "closing") && g_str_equal(name, "digest"))
            continue;
        char *quoted = sqlite3_mprintf("\"%w\"", name);
        g_string_append_printf(columns, "%s%s", columns->len > 0 ? ", " : "", quoted);
        if (query_int(query, "pk") > 0)
            g_string_append_printf(order, "%s+%s", order->len > 0 ? ", " : "", quoted);
        sqlite3_free(quoted);
    }
    if (order->len > 0)
        return g_strdup_printf("SELECT %s FROM %s WHERE %s ORDER BY %s", columns->str, table, condition, order->str);
    return g_strdup_printf("SELECT %s FROM %s WHERE rowid IN (SELECT rowid FROM %s WHERE %s) ORDER BY rowid",
                           columns->str, table, table, condition);
}

/* A number's text can differ from one release of SQLite to the next if it has a fraction, so that is given by its bits.
 */
static void append_value(GString *line, sqlite3_stmt *statement, int column, int type)
{
    if (type == SQLITE_INTEGER) {
        g_string_append(line, (const char *)sqlite3_column_text(statement, column));
    } else if (type == SQLITE_FLOAT) {
        union {
            double value;
            guint64 bits;
        } real = {sqlite3_column_double(statement, column)};
        g_string_append_printf(line, "r%016" G_GINT64_MODIFIER "x", real.bits);
    } else {
        const char *bytes = type == SQLITE_TEXT ? (const char *)sqlite3_column_text(statement, column)
                                                : sqlite3_column_blob(statement, column);
        int size = sqlite3_column_bytes(statement, column);
        char head[16];
        g_string_append_len(line, head, g_snprintf(head, sizeof head, "%c%d:", type == SQLITE_TEXT ? 't' : 'b', size));
        g_string_append_len(line, bytes, size);
    }
}

/* NULLs are left out, so that a column which a later format adds does not change the digests before it. A heading names
 * the other columns whenever they are not those of the row before, which `has_value` holds. */
static void append_row(GString *lines, sqlite3_stmt *statement, const char *table, bool *has_value)
{
    int count = sqlite3_column_count(statement);
    bool needs_heading = false;
    for (int column = 0; column < count; column++) {
        int type = sqlite3_column_type(statement, column);
        needs_heading |= has_value[column] != (type != SQLITE_NULL);
        has_value[column] = type != SQLITE_NULL;
        if (has_value[column])
            append_value(g_string_append_c(lines, ' '), statement, column, type);
    }
    g_string_append_c(lines, '\n');
    if (!needs_heading)
        return;
    g_autoptr(GString) heading = g_string_new(table);
    for (int column = 0; column < count; column++) {
        if (has_value[column])
            g_string_append(g_string_append_c(heading, ' '), sqlite3_column_name(statement, column));
    }
    g_string_prepend(lines, g_string_append_c(heading, '\n')->str);
}

static void add_rows(GChecksum *sha256, Ledger *ledger, const char *table, const char *condition, int64_t closing)
{
    g_autofree char *sql = select_rows(ledger, table, condition);
    sqlite3_stmt *statement = ledger_prepare(ledger, sql);
    if (statement == NULL)
        return;
    sqlite3_bind_int64(statement, 1, closing);
    g_autoptr(GString) lines = g_string_new("");
    g_autofree bool *has_value = g_new0(bool, (gsize)sqlite3_column_count(statement));
    int result = SQLITE_DONE;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        append_row(g_string_truncate(lines, 0), statement, table, has_value);
        g_checksum_update(sha256, (const guchar *)lines->str, (gssize)lines->len);
    }
    if (result != SQLITE_DONE)
        ledger_fail_in_sqlite(ledger);
    sqlite3_finalize(statement);
}

const char *ledger_seal_digest(Ledger *ledger, const Closing *link)
{
    g_autoptr(GChecksum) sha256 = g_checksum_new(G_CHECKSUM_SHA256);
    add_rows(sha256, ledger, "closing", "id IN (:closing, (SELECT target FROM closing WHERE id = :closing))", link->id);
    add_rows(sha256, ledger, "name", "id <= (SELECT last_name FROM closing WHERE id = :closing)", link->id);
    add_rows(sha256, ledger, "tres_set", "id <= (SELECT last_tres_set FROM closing WHERE id = :closing)", link->id);
    int64_t closing = link->kind == LINK_SEAL ? link->target : link->id;
    for (Query *tables = query_start(ledger, sql_closings_sealed_tables, NULL, NULL); query_next(tables, NULL);) {
        if (is_our_table(query_text(tables, "name")))
            add_rows(sha256, ledger, query_text(tables, "name"), query_text(tables, "condition"), closing);
    }
    return g_intern_string(g_checksum_get_string(sha256));
}
