/* query.h: prepared statements, for the files of this folder only. A failure sticks to the ledger: see ledger.h. */
#pragma once

#include "embedded.h"
#include "ledger/ledger.h"

typedef struct Query Query;

/* `sql` is one of the embedded texts. The statement is cached, so one text cannot be in use twice at once.
 * Parameters start as NULL. */
Query *query_start(Ledger *ledger, const char *sql);
/* query_start(), with the cluster's id bound to :cluster. */
Query *query_for_cluster(Ledger *ledger, const char *sql, const Cluster *cluster);

/* `name` includes its colon. Text must outlive the query's use; NULL binds NULL. */
void query_bind_int(Query *query, const char *name, int64_t value);
void query_bind_real(Query *query, const char *name, double value);
void query_bind_text(Query *query, const char *name, const char *text);
/* Binds :from and :to. */
void query_bind_window(Query *query, Window window);

/* Moves to the next row. False after the last, or on a failure. */
bool query_next(Query *query);
/* Runs a statement that returns no rows. Returns how many rows it changed. */
int64_t query_run(Query *query);
/* The first column of the first row; `otherwise` if there is no row or the value is NULL. */
int64_t query_single_int(Query *query, int64_t otherwise);
/* Ends a query whose rows are not all wanted. */
void query_stop(Query *query);

bool query_is_null(Query *query, int column);
int64_t query_int(Query *query, int column);
/* As query_int(), but a value outside [0, limit] is a failure and reads as 0. */
int64_t query_bounded(Query *query, int column, int64_t limit);
int64_t query_time(Query *query, int column);
double query_real(Query *query, int column);
/* Lasts until the next row. NULL for NULL. */
const char *query_text(Query *query, int column);

/* The text of a column, interned. NULL for NULL. */
const char *query_interned(Query *query, int column);

/* Rows of the `name` table stand for nodes, types, accounts and TRES. Id 0 stands for NULL. */
int64_t ledger_name_id(Ledger *ledger, const char *interned);
const char *query_name(Query *query, int column);
const Tres *query_tres(Query *query, int column);
/* Rows of the `tres_set` table. */
int64_t ledger_tres_set_id(Ledger *ledger, const TresSet *set);
const TresSet *ledger_tres_set(Ledger *ledger, int64_t id);
const TresSet *query_tres_set(Query *query, int column);

/* Records a failure that SQLite cannot see, such as a value that makes no sense. */
void ledger_fail(Ledger *ledger, const char *format, ...) G_GNUC_PRINTF(2, 3);
