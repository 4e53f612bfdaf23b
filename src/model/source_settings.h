/* source_settings.h: where slurmdbd's data is. Paths are absolute; text is NULL where not given. */
#pragma once

#include "base/calendar.h"
#include "model/tres.h"

#include <stdbool.h>
#include <stdint.h>

/* Saved output of sacct or sacctmgr. */
typedef struct {
    char *file;
    char *fields; /* the columns, between commas, if it has no header */
} SavedListing;

typedef struct {
    uint32_t id; /* in slurmdbd's tres_table */
    const Tres *tres;
} TresId;

typedef struct {
    char *dump;          /* a mysqldump file; excludes all the rest but `database` and `archives` */
    char **archives;     /* slurmdbd's archive files, or folders of them; ends with NULL */
    GArray *tres;        /* TresId, for archives without a database; else NULL */
    char *slurmdbd_conf; /* supplies whatever the rest leaves out */
    char *socket;
    char *host;
    uint32_t port; /* 0 for the default */
    char *user;
    char *password_file;
    char *database;
    bool tls; /* require TLS and verify the server's certificate and name */
    char *tls_ca, *tls_cert, *tls_key;
    uint32_t connect_timeout, read_timeout; /* seconds */
    bool cpu_jobs; /* also read the jobs without GPUs, and slurmdbd's sums of CPUs, memory and billing */

    /* In place of a database: */
    SavedListing *listings;
    size_t listing_count;
    char **command; /* argv, which ends in sacct */
    /* What those two need of the rest of the run: */
    const Calendar *calendar;
    int64_t now;
    uint32_t command_timeout;
    const char *cluster;       /* interned: the one that was chosen, if it is just one */
    const char *usual_cluster; /* interned: the ledger's, if it has just one */
} SourceSettings;
