#include "ledger/internal.h"

#include <inttypes.h>

void query_free(gpointer query)
{
    sqlite3_finalize(((Query *)query)->statement);
    g_free(query);
}

sqlite3_stmt *ledger_prepare(Ledger *ledger, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (ledger->failure == NULL &&
        sqlite3_prepare_v3(ledger->database, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) != SQLITE_OK)
        ledger_fail_in_sqlite(ledger);
    return statement;
}

Query *query_start(Ledger *ledger, const char *sql)
{
    ledger_write_waiting_rows(ledger);
    Query *query = g_hash_table_lookup(ledger->queries, sql);
    if (query == NULL) {
        query = g_new(Query, 1);
        *query = (Query){ledger, ledger_prepare(ledger, sql)};
        g_hash_table_insert(ledger->queries, (gpointer)sql, query);
    } else if (query->statement != NULL) {
        sqlite3_reset(query->statement);
        sqlite3_clear_bindings(query->statement);
    }
    return query;
}

Query *query_for_cluster(Ledger *ledger, const char *sql, const Cluster *cluster)
{
    Query *query = query_start(ledger, sql);
    query_bind_int(query, ":cluster", cluster->ledger_id);
    return query;
}

/* 0, which binds nothing, after a failure. */
static int parameter(Query *query, const char *name)
{
    int index = sqlite3_bind_parameter_index(query->statement, name);
    if (index == 0)
        ledger_fail(query->ledger, "a query has no parameter %s, which is a bug in gpuledger", name);
    return index;
}

void query_bind_int(Query *query, const char *name, int64_t value)
{
    sqlite3_bind_int64(query->statement, parameter(query, name), value);
}

void query_bind_real(Query *query, const char *name, double value)
{
    sqlite3_bind_double(query->statement, parameter(query, name), value);
}

void query_bind_text(Query *query, const char *name, const char *text)
{
    sqlite3_bind_text(query->statement, parameter(query, name), text, -1, SQLITE_STATIC);
}

void query_bind_window(Query *query, Window window)
{
    query_bind_int(query, ":from", window.from);
    query_bind_int(query, ":to", window.to);
}

bool query_next(Query *query)
{
    if (query->ledger->failure == NULL) {
        int result = sqlite3_step(query->statement);
        if (result == SQLITE_ROW)
            return true;
        if (result != SQLITE_DONE)
            ledger_fail_in_sqlite(query->ledger);
    }
    query_stop(query);
    return false;
}

int64_t query_run(Query *query)
{
    if (query_next(query))
        query_stop(query);
    return query->ledger->failure == NULL ? sqlite3_changes(query->ledger->database) : 0;
}

int64_t query_single_int(Query *query, int64_t otherwise)
{
    int64_t value = query_next(query) && !query_is_null(query, 0) ? query_int(query, 0) : otherwise;
    query_stop(query);
    return value;
}

void query_stop(Query *query)
{
    sqlite3_reset(query->statement);
}

bool query_is_null(Query *query, int column)
{
    return sqlite3_column_type(query->statement, column) == SQLITE_NULL;
}

int64_t query_int(Query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

int64_t query_bounded(Query *query, int column, int64_t limit)
{
    int64_t value = query_int(query, column);
    if (value >= 0 && value <= limit)
        return value;
    ledger_fail(query->ledger, "column %s holds the impossible value %" PRId64 "\nhint: restore it from a backup",
                sqlite3_column_name(query->statement, column), value);
    return 0;
}

int64_t query_time(Query *query, int column)
{
    return query_bounded(query, column, TIME_MAX);
}

double query_real(Query *query, int column)
{
    return sqlite3_column_double(query->statement, column);
}

const char *query_text(Query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

const char *query_interned(Query *query, int column)
{
    return g_intern_string(query_text(query, column));
}
