/* error.h: the one error domain. An error's code is the exit code that it leads to. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    EXIT_DONE = 0,
    EXIT_ATTENTION = 1, /* done, but a person should look */
    ERROR_INPUT = 2,    /* arguments, configuration or an input file */
    ERROR_SOURCE = 3,   /* the source cannot be reached or read, or tracks no GPUs */
    ERROR_LEDGER = 4,   /* the ledger or the output cannot be read or written */
    ERROR_BUSY = 5,     /* another run holds the ledger */
} ExitCode;

#define GPULEDGER_ERROR gpuledger_error_quark()
GQuark gpuledger_error_quark(void);

/* Sets `error` and returns false. The message names the cause and the place; a second line, "hint: ...", the fix. */
bool error_set(GError **error, ExitCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
