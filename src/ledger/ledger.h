/* ledger.h: the SQLite file that holds facts, holdings and findings. Failures are ERROR_LEDGER.
 *
 * The first failure sticks to the ledger and turns every later call into a no-op that returns nothing. So functions
 * take no GError, and a caller asks ledger_check() before it shows or relies on what it has read. */
#pragma once

#include "model/facts.h"

typedef struct Ledger Ledger;

typedef enum {
    LEDGER_READ,    /* an existing ledger, as one snapshot; works during a run */
    LEDGER_RUN,     /* creates it if need be; ERROR_BUSY if another run holds it */
    LEDGER_AMEND,   /* as LEDGER_RUN, for a ledger that exists */
    LEDGER_CAPTURE, /* creates it if need be; ERROR_BUSY if anyone is writing, yet never makes a run fail */
} LedgerAccess;

/* The caller owns the result. All but LEDGER_READ start a transaction, which also upgrades a ledger in an older format.
 * LEDGER_READ leaves such a ledger as it is, and reads an upgraded copy. */
Ledger *ledger_open(const char *path, LedgerAccess access, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Rolls back unfinished work. Accepts NULL. */
void ledger_close(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_close)

/* Whether the file was in an older format when it was opened. periods/freeze.h then has to finish the upgrade. */
bool ledger_was_upgraded(const Ledger *ledger);

/* False, with the first failure, if anything has failed. */
bool ledger_check(Ledger *ledger, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Makes a copy of `failure`, unless that is NULL, stick to the ledger like one of its own. */
void ledger_take_failure(Ledger *ledger, const GError *failure);
/* Makes the work so far durable, and starts the next transaction. */
bool ledger_commit(Ledger *ledger, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* The time zone that days were counted in, interned; NULL before the first run. */
const char *ledger_timezone(Ledger *ledger);
/* The same for a ledger that is not open. It is quick in any format. */
bool ledger_peek_timezone(const char *path, const char **zone, GError **error);
void ledger_set_timezone(Ledger *ledger, const char *zone);
/* The calendar of that zone, which the ledger owns. */
const Calendar *ledger_calendar(Ledger *ledger);
/* The random secret that the ledger was given when it was made or upgraded, or NULL. The caller frees it. */
char *ledger_pseudonym_key(Ledger *ledger);
/* A line of text for each fault in the file's structure. The caller owns the array. */
GPtrArray *ledger_faults(Ledger *ledger);
