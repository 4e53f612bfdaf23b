/* slurmdbd_conf.h: what slurmdbd.conf says about the database and its purges. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PURGE_EVENTS,
    PURGE_JOBS,
    PURGE_RESERVATIONS,
    PURGE_STEPS,
    PURGE_SUSPENSIONS,
    PURGE_USAGE,
    PURGE_KIND_COUNT
} PurgeKind;

typedef struct {
    const char *key; /* PurgeJobAfter */
    char *text;      /* as written, such as 12months; NULL if these rows are never purged */
    int64_t seconds; /* the least age of a purged row, with months of 28 days; 0 if never */
} PurgeSetting;

/* Text is NULL, and the port 0, where the file does not say. Start from {0}. */
typedef struct {
    char *host, *user, *password;
    char *database; /* StorageLoc */
    char *socket;   /* from StorageHost=unix:PATH, which leaves `host` NULL */
    uint32_t port;
    char *password_script; /* StoragePassScript, which gpuledger does not run */
    char *parameters;      /* StorageParameters as written, and its parts: */
    char *tls_ca, *tls_ca_path, *tls_cert, *tls_key, *tls_cipher;
    PurgeSetting purges[PURGE_KIND_COUNT];
} SlurmdbdConf;

/* Follows includes. A failure is an ERROR_INPUT that never quotes the file's text. */
bool slurmdbd_conf_read(const char *path, SlurmdbdConf *conf, GError **error);
void slurmdbd_conf_clear(SlurmdbdConf *conf);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlurmdbdConf, slurmdbd_conf_clear)
