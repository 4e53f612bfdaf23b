/* checkup.h: the checks of `doctor`. They read the source, the inventory and the ledger, and change nothing. */
#pragma once

#include "cli/command.h"

typedef enum { VERDICT_OK, VERDICT_SKIPPED, VERDICT_WARNING, VERDICT_ERROR } Verdict;

typedef struct {
    const char *check;
    const char *cluster; /* NULL if it is not about one */
    Verdict verdict;
    char *detail;
    char *fix; /* NULL if there is nothing to do */
} Diagnosis;

typedef struct {
    const Invocation *call;
    GArray *diagnoses;
    const char *cluster; /* that is being checked, or NULL */
    ExitCode exit_code;
} Checkup;

Checkup checkup_begin(const Invocation *call);
void checkup_clear(Checkup *checkup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checkup, checkup_clear)

/* As in an error's message, a second line "hint: ..." gives the fix. */
void checkup_add(Checkup *checkup, const char *check, Verdict verdict, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* An error that would stop a run. The first one's code becomes the exit code. */
void checkup_add_failure(Checkup *checkup, const char *check, const GError *failure);

/* The connection, grants, schema, tracked TRES, time zone and rollup. */
void checkup_source(Checkup *checkup);
/* The purge settings, the permissions of files, and the ledger. */
void checkup_files(Checkup *checkup);
