/* catalog.h: what a database holds: its tables and their columns, its TRES, and the state of each cluster. */
#pragma once

#include "slurm/tres_string.h"
#include "source/database/tables.h"
#include "source/source.h"

typedef struct Catalog Catalog;

/* `place` names the database in messages; `missing_hint` says what to do about a table or column that is not there.
 * `clock` is as in HorizonEvidence. */
Catalog *catalog_new(const char *place, const char *missing_hint, int64_t clock);
void catalog_free(Catalog *catalog);

void catalog_add_column(Catalog *catalog, const char *table, const char *column);
/* The column names, or NULL if there is no such table. */
const GPtrArray *catalog_columns(const Catalog *catalog, const char *table);

/* Whether the shared tables, or those of a cluster, are there with every column that is not optional. */
bool catalog_check_shared(const Catalog *catalog, GError **error);
bool catalog_check_cluster(const Catalog *catalog, const char *cluster, GError **error);

/* Learns from rows of the cluster, TRES, last_ran, job, event and hour tables, in any order. `cluster` is
 * interned. */
void catalog_add_row(Catalog *catalog, TableKind kind, const char *cluster, Fields fields);
/* How many of the first fields of such a row it looks at; 0 for any other table. */
size_t catalog_field_count(TableKind kind);

/* SourceCluster, by name, from the rows so far. The caller owns the result. Fails if no cluster can be read. */
GArray *catalog_clusters(const Catalog *catalog, GError **error) G_GNUC_WARN_UNUSED_RESULT;
TresDecoder *catalog_tres(const Catalog *catalog);
