/* command.h: what every command shares. commands/NAME.c defines `const Command command_NAME`, which main.c lists. */
#pragma once

#include "config/config.h"
#include "engine/engine.h"
#include "report/selection.h"

typedef enum {
    TAKES_WINDOW = 1 << 0,  /* --from, --to, --period */
    TAKES_CLUSTER = 1 << 1, /* --cluster */
    TAKES_OUTPUT = 1 << 2,  /* --format, --output */
    TAKES_PSEUDONYMS = 1 << 3,
} CommonOptions;

/* The configuration and the common options, and the same again as the engine and the reports take them. */
typedef struct {
    const Config *config;
    const char *cluster;   /* --cluster, or NULL */
    char *const *operands; /* ends with NULL */
    EngineSettings engine;
    ReportSettings report;
    bool has_format; /* --format was given */
} Invocation;

typedef struct {
    const char *name;
    const char *operands; /* for the usage line, such as "JOB"; or NULL */
    size_t min_operands, max_operands;
    const char *summary;  /* one line */
    const char *examples; /* shown after the options */
    CommonOptions common;
    const char *formats;         /* "table,csv,json"; the first is the default, and html brings pdf with it */
    const GOptionEntry *options; /* its own; or NULL */
    /* NULL if it always does. Where it does not, the Invocation has only the operands. */
    bool (*needs_config)(char *const *operands, bool is_present);
    /* Returns the exit code. If it sets `error`, the error's code is used instead. */
    ExitCode (*run)(const Invocation *call, GError **error);
} Command;

/* What a command that sets `error` returns. */
#define EXIT_WITH_ERROR ERROR_INPUT

/* Prints "gpuledger: ..." on stderr, with control characters escaped. */
void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* `arguments` starts with the command's name and ends with NULL. */
ExitCode command_invoke(const Command *command, const char *const *arguments, GError **error);
