/* connection.h: the inside of a Ledger, for the files that open it and that run its statements. */
#pragma once

#include "ledger/sqlite/query.h"

#include <sqlite3.h>

/* A table of (id, text) rows with ids from 1, held in memory. */
typedef struct {
    GPtrArray *values; /* by id; NULL until the table is read */
    GHashTable *ids;   /* by value */
} Dictionary;

typedef struct Inserter Inserter;

struct Ledger {
    char *path;
    sqlite3 *database;
    LedgerAccess access;
    int lock_file;
    bool is_new; /* this process created the file, and has not committed to it yet */
    bool was_upgraded;
    GError *failure;
    GHashTable *queries;   /* a set of Query */
    GHashTable *inserters; /* RowLayout to Inserter */
    Inserter *waiting;     /* the one that has rows to write, if any */
    int64_t last_job_id;   /* 0 until it is asked for */
    int64_t last_link;     /* see ledger_rewind_chain() */
    Dictionary names, tres_sets;
    GHashTable *tres_by_name;
    Calendar *calendar;
    Ledger *twin;         /* see ledger_borrow_twin(); NULL if there is none, and while it is out */
    int64_t data_version; /* of a twin: SQLite's count of commits when it was opened */
};

/* A second connection that sees just what `ledger` sees, for another thread. NULL if the ledger is open for writing, if
 * a run has committed since it was opened, or if the twin is already out. */
Ledger *ledger_borrow_twin(Ledger *ledger);
/* The twin's failure becomes the ledger's. */
void ledger_return_twin(Ledger *ledger, Ledger *twin);

/* Adds the SQL functions that queries rely on. */
void ledger_define_functions(Ledger *ledger);
/* Records SQLite's latest error as the ledger's failure. */
void ledger_fail_in_sqlite(Ledger *ledger);
/* NULL if it cannot be prepared. */
sqlite3_stmt *ledger_prepare(Ledger *ledger, const char *sql);
void ledger_write_waiting_rows(Ledger *ledger);

GHashTable *queries_new(void);
void inserter_free(gpointer data);
void dictionary_clear(Dictionary *dictionary);
