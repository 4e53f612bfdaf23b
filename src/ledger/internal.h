/* internal.h: the ledger's connection, shared by the files that open it, query it and keep its names. */
#pragma once

#include "ledger/query.h"

#include <sqlite3.h>

/* A table of (id, text) rows with ids from 1, held in memory. */
typedef struct {
    GPtrArray *values; /* by id; NULL until the table is read */
    GHashTable *ids;   /* by value */
} Dictionary;

typedef struct Bulk Bulk;

struct Ledger {
    char *path;
    sqlite3 *database;
    LedgerAccess access;
    int lock_file;
    bool provisional; /* this process created the file, and has not committed to it yet */
    bool migrated;    /* by this process */
    GError *failure;
    GHashTable *queries; /* by the address of their text */
    GHashTable *bulks;   /* likewise */
    Bulk *waiting;       /* the one that has rows to write, if any */
    int64_t last_job_id; /* 0 until it is asked for */
    Dictionary names, tres_sets;
    GHashTable *tres_by_name;
    Calendar *calendar;
};

struct Query {
    Ledger *ledger;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
};

/* Records SQLite's latest error as the ledger's failure. */
void ledger_fail_in_sqlite(Ledger *ledger);
/* Runs statements that take no values. */
void ledger_execute(Ledger *ledger, const char *sql);

void ledger_set_timezone(Ledger *ledger, const char *zone);

/* NULL if it cannot be prepared. */
sqlite3_stmt *ledger_prepare(Ledger *ledger, const char *sql);
void ledger_write_waiting_rows(Ledger *ledger);

void bulk_free(gpointer data);
void query_free(gpointer query);
void dictionary_clear(Dictionary *dictionary);
