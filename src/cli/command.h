/* command.h: what every command shares. commands/NAME.c defines `const Command command_NAME`, which main.c lists. */
#pragma once

#include "base/error.h"
#include "config/config.h"
#include "format/table.h"
#include "ledger/ledger.h"

typedef enum {
    TAKES_WINDOW = 1 << 0,  /* --from, --to, --period */
    TAKES_CLUSTER = 1 << 1, /* --cluster */
    TAKES_OUTPUT = 1 << 2,  /* --format, --output */
} CommonOptions;

typedef struct {
    const Config *config;
    const Calendar *calendar;
    int64_t now; /* SOURCE_DATE_EPOCH, else the clock */

    bool has_window;
    Window window;         /* an end that was not given is 0 or TIME_MAX */
    const char *period;    /* --period as typed, or NULL */
    const char *cluster;   /* --cluster, or NULL */
    const char *format;    /* one of the command's formats */
    const char *output;    /* a path, or NULL for stdout */
    char *const *operands; /* ends with NULL */
} Invocation;

typedef struct {
    const char *name;
    const char *operands; /* for the usage line, such as "JOB"; or NULL */
    size_t min_operands, max_operands;
    const char *summary;  /* one line */
    const char *examples; /* shown after the options */
    CommonOptions common;
    const char *formats;         /* "table,csv,json"; the first is the default */
    const GOptionEntry *options; /* its own; or NULL */
    /* Returns the exit code. If it sets `error`, the error's code is used instead. */
    ExitCode (*run)(const Invocation *call, GError **error);
} Command;

/* What a command that sets `error` returns. */
#define EXIT_WITH_ERROR ERROR_INPUT

/* Prints "gpuledger: ..." on stderr, with control characters escaped. */
void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The ledger, open for reading, with what the call selects of it. */
typedef struct {
    Ledger *ledger;
    GArray *clusters; /* Cluster: --cluster, else the configured ones, else all */
    Window window;    /* the call's; an end that was not given is that of the clusters' coverage */
    GArray *gaps;     /* CoverageGap: the parts of `window` without figures */
} Books;

typedef struct {
    const char *cluster;
    Window window;
} CoverageGap;

/* Refuses a ledger that has no figures yet, or that was counted in another time zone. */
Books *books_open(const Invocation *call, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void books_close(Books *books);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Books, books_close)

/* Names each gap on stderr. */
void books_note_gaps(const Books *books, const Calendar *calendar);
/* The same selection from a ledger that is open already, which the result then owns. */
Books *books_select(const Invocation *call, Ledger *ledger, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Whether the call wants the cluster: it is --cluster, else a configured one, else any. */
bool call_selects_cluster(const Invocation *call, const char *name);
/* Refuses a call that names a cluster which is not among `known`, the interned names of those in `place`. */
bool call_check_clusters(const Invocation *call, const GPtrArray *known, const char *place, GError **error);
