/* server.h: the queries that describe slurmdbd's database and read a scope from it. */
#pragma once

#include "source/database/catalog.h"
#include "source/database/collector.h"
#include "source/server/connection.h"

typedef struct {
    Connection *connection;
    Catalog *catalog;
    int64_t clock;
    bool cpu_jobs; /* as in SourceSettings */
} Server;

/* Starts a snapshot, which stays open, and replaces the catalog with what the snapshot holds. */
bool server_survey(Server *server, GError **error);
bool server_begin_snapshot(const Server *server, GError **error);
bool server_end_snapshot(const Server *server, GError **error);

/* A statement on one table, in which :table, :columns and :tres (the ids of the wanted TRES) are bound already. */
typedef struct {
    const char *statement;
    TableKind kind;
    const char *cluster;
    const Binding *bindings; /* the others; may be NULL */
} TableQuery;

bool server_query(const Server *server, TableQuery query, RowVisitor visit, void *context, GError **error);
/* Appends the first `width` values of each row to `numbers`, an array of uint64_t. NULL reads as 0. */
bool server_query_numbers(const Server *server, TableQuery query, int width, GArray *numbers, GError **error);

/* Reads the collectors' scopes, starting in the survey's snapshot. */
bool server_read(const Server *server, const GPtrArray *collectors, GError **error);

/* The next part of `wanted`, from its first key on, as the table has it now. */
bool server_range_checksum(const Server *server, const char *cluster, KeyRange wanted, KeyRange *found, GError **error);
/* Adds a job row to the range as server_range_checksum() would. False if the row has text beyond ASCII: the server may
 * have converted that on the way, so only the server can sum it up. */
bool key_range_add_row(KeyRange *range, Fields fields, GString *buffer);
/* As source_day_checksums(). */
GArray *server_day_checksums(const Server *server, const char *cluster, GError **error);
