/* migrations.h: the steps that bring a ledger of any released format to today's. */
#pragma once

#include "ledger/ledger.h"

enum { LEDGER_APPLICATION_ID = 0x4750554c /* "GPUL" */, LEDGER_FORMAT = 2 };

/* Turns one format into the next. */
typedef struct {
    const char *sql; /* once released, it never changes */
    /* For what SQL cannot do; may be NULL. It runs after the SQL of all the steps, so it can use every function of this
     * folder. For the same reason it must be kept working with today's tables, and no later SQL may rely on it. */
    void (*code)(Ledger *ledger);
} Migration;

/* Brings a ledger in `format`, or an empty file if that is 0, to LEDGER_FORMAT. It works within the open transaction,
 * so an upgrade is stored whole or not at all. */
void ledger_upgrade(Ledger *ledger, int64_t format);
/* Runs the steps within the open transaction, and makes the views anew. */
void ledger_migrate(Ledger *ledger, const Migration *steps, size_t count);
