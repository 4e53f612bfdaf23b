/* doctor.h: the checks of `doctor`. They read the source, the inventory and the ledger, and change nothing. */
#pragma once

#include "engine/engine.h"
#include "source/source.h"

typedef enum { CHECK_OK, CHECK_SKIPPED, CHECK_WARNING, CHECK_ERROR } CheckStatus;

typedef struct {
    const char *check;
    const char *cluster; /* NULL if it is not about one */
    CheckStatus status;
    char *detail;
    char *fix; /* NULL if there is nothing to do */
} Diagnosis;

typedef struct {
    const EngineSettings *settings;
    GArray *diagnoses;
    const char *cluster; /* that is being checked, or NULL */
    ExitCode exit_code;
} Checkup;

/* The files that only `doctor` looks at. Either may be NULL. */
typedef struct {
    const char *pseudonym_key_file, *metrics_file;
} OtherFiles;

Checkup engine_doctor(const EngineSettings *settings, OtherFiles files);
void checkup_clear(Checkup *checkup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checkup, checkup_clear)

/* The rest is for the files of this folder. */

/* As in an error's message, a second line "hint: ..." gives the fix. */
void checkup_add(Checkup *checkup, const char *check, CheckStatus status, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* An error that would stop a run. The first one's code becomes the exit code. */
void checkup_add_failure(Checkup *checkup, const char *check, const GError *failure);

/* The connection, grants, schema, tracked TRES, time zone and rollup. */
void checkup_source(Checkup *checkup);
void checkup_archives(Checkup *checkup, const Source *source);
/* The purge settings, the permissions of files, and the ledger. */
void checkup_files(Checkup *checkup, OtherFiles files);
