/* connection.h: a session with a MariaDB or MySQL server. Failures are ERROR_SOURCE and come with a hint. */
#pragma once

#include "model/source_settings.h"
#include "source/database/tables.h"

typedef struct Connection Connection;

Connection *connection_open(const SourceSettings *settings, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void connection_close(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

/* "database slurm_acct_db at HOST:PORT" */
const char *connection_description(const Connection *connection);
/* The GRANT statement that this user needs. */
const char *connection_grant(const Connection *connection);
/* From any thread: makes the statement under way, and every later one, fail at once. */
void connection_interrupt(Connection *connection);

/* What stands for :name in a statement. It is SQL text: a number, a list of numbers or a quoted identifier. */
typedef struct {
    const char *name, *sql;
} Binding;

#define BINDINGS(...) ((const Binding[]){__VA_ARGS__, {NULL, NULL}})

/* Returned by value, so that sql_number(...).text can go straight into a Binding. */
typedef struct {
    char text[24];
} SqlNumber;

SqlNumber sql_number(uint64_t number);
/* In backticks. The caller frees the result. */
char *sql_identifier(const char *name);

/* Returns false, with `error` set, to stop. */
typedef bool (*RowVisitor)(void *context, Fields fields, GError **error);

/* Runs a statement from sql/slurmdbd.sql and streams its rows to `visit`. `bindings` and `visit` may be NULL. */
bool connection_run(Connection *connection, const char *statement, const Binding *bindings, RowVisitor visit,
                    void *context, GError **error);
