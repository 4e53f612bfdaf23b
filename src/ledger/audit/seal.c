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
    return g_strdup_printf("SELECT %s FROM %s WHERE %s ORDER BY %s", columns->str, table, condition,
                           order->len > 0 ? order->str : "+rowid");
}

/* A number's text can differ from one release of SQLite to the next if it has a fraction, so that is given by its bits. */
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

/* NULLs are left out, so that a column which a later format adds does not change the digests before it. */
static void add_rows(GChecksum *sha256, Ledger *ledger, const char *table, const char *condition, int64_t closing)
{
    g_autofree char *sql = select_rows(ledger, table, condition);
    sqlite3_stmt *statement = ledger_prepare(ledger, sql);
    if (statement == NULL)
        return;
    sqlite3_bind_int64(statement, 1, closing);
    g_autoptr(GString) line = g_string_new("");
    int result = SQLITE_DONE;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        g_string_assign(line, table);
        for (int column = 0; column < sqlite3_column_count(statement); column++) {
            int type = sqlite3_column_type(statement, column);
            if (type == SQLITE_NULL)
                continue;
            g_string_append_c(line, ' ');
            g_string_append(line, sqlite3_column_name(statement, column));
            g_string_append_c(line, '=');
            append_value(line, statement, column, type);
        }
        g_string_append_c(line, '\n');
        g_checksum_update(sha256, (const guchar *)line->str, (gssize)line->len);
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
