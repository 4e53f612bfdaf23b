/* query.h: runs the statements of sql/, for the files of ledger/ only. A failure sticks to the ledger: see ledger.h. */
#pragma once

#include "embedded.h"
#include "ledger/sqlite/rows.h"

typedef struct {
    const char *name;
    bool is_text;
    int64_t number;
    const char *text; /* must last as long as the query is used; NULL is SQL's NULL */
} Parameter;

/* A statement's parameters, as in WITH(CLUSTER(cluster), NUMBER("day", day.from)). NULL stands for none. */
/* clang-format off */
#define WITH(...) ((const Parameter[]){__VA_ARGS__, {0}})
#define NUMBER(name, value) {":" name, .number = (int64_t)(value)}
#define TEXT(name, value) {":" name, .is_text = true, .text = (value)}
#define CLUSTER(cluster) NUMBER("cluster", (cluster)->ledger_id)
#define WINDOW(window) NUMBER("from", (window).from), NUMBER("to", (window).to)
/* clang-format on */

typedef struct Query Query;

/* In `sql`, {columns} stands for the columns of `layout`, which may be NULL. Statements are prepared once and kept,
 * so one statement cannot be in use twice at the same time. */
Query *query_start(Ledger *ledger, const char *sql, const RowLayout *layout, const Parameter *parameters);
/* Moves to the next row, and sets the layout's members of `row` unless that is NULL. False at the end or on failure. */
bool query_next(Query *query, void *row);
/* Sets the layout's members of `row` from the current row. */
void query_read(Query *query, void *row);
/* Ends a query whose rows are not all wanted. */
void query_stop(Query *query);

/* Single columns of the current row. Text and bytes last until the next row. */
int64_t query_int(Query *query, const char *column);
const char *query_text(Query *query, const char *column);
const guint8 *query_bytes(Query *query, const char *column, size_t *size);

/* Every row, as the layout's struct. The caller owns the array. */
GArray *query_all(Ledger *ledger, const char *sql, const RowLayout *layout, const Parameter *parameters);
/* The first row. False if there is none. Its text lasts until the same statement is used again. */
bool query_one(Ledger *ledger, const char *sql, const RowLayout *layout, const Parameter *parameters, void *row);
/* For a statement that selects one number: the first, or `otherwise` if there is none or it is NULL. */
int64_t query_number(Ledger *ledger, const char *sql, const Parameter *parameters, int64_t otherwise);
/* Likewise, all of them as int64_t. The caller owns the array. */
GArray *query_numbers(Ledger *ledger, const char *sql, const Parameter *parameters);
/* Runs a statement that returns no rows. Returns how many rows it changed. */
int64_t query_change(Ledger *ledger, const char *sql, const Parameter *parameters);
/* Runs any number of statements that take no parameters. */
void query_script(Ledger *ledger, const char *sql);

/* Rows of the `name` table stand for nodes, types, accounts and TRES. Id 0 stands for NULL. */
int64_t ledger_name_id(Ledger *ledger, const char *interned);
const char *ledger_name(Ledger *ledger, int64_t id);
const Tres *ledger_tres(Ledger *ledger, int64_t name_id);
/* Rows of the `tres_set` table. */
int64_t ledger_tres_set_id(Ledger *ledger, const TresSet *set);
const TresSet *ledger_tres_set(Ledger *ledger, int64_t id);

/* Records a failure that SQLite cannot see, such as a value that makes no sense. */
void ledger_fail(Ledger *ledger, const char *format, ...) G_GNUC_PRINTF(2, 3);
