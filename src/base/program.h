/* program.h: runs another program, such as scontrol or sreport, without a shell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { PROGRAM_TIMEOUT_SECONDS = 300, PROGRAM_OUTPUT_LIMIT = 1 << 30 };

typedef struct {
    const char *const *argv;        /* ends with NULL; argv[0] is looked up in PATH */
    const char *const *environment; /* NAME=value, added to ours; ends with NULL. May be NULL */
    unsigned timeout_seconds;       /* 0 for PROGRAM_TIMEOUT_SECONDS */
    size_t output_limit;            /* bytes; 0 for PROGRAM_OUTPUT_LIMIT */
} Program;

/* Returns the standard output, which the caller frees. A program that cannot start, fails, is late or prints too much
 * is an ERROR_SOURCE, which quotes its standard error. */
char *program_run(const Program *program, GError **error) G_GNUC_WARN_UNUSED_RESULT;
