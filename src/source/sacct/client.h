/* client.h: runs sacct and sacctmgr, and knows what slurmdbd lets this user see. Failures are ERROR_SOURCE. */
#pragma once

#include "model/source_settings.h"
#include "slurm/sacct/listing.h"

typedef struct {
    const SourceSettings *settings;
    char **sacctmgr;
    TresDecoder *tres;
    char *format, *delimiter; /* sacct's options */
    Release release;
    Doubts hidden; /* by PrivateData. DOUBT_PARTIAL if slurmdbd does not say what it hides */
    /* How long slurmdbd keeps them, in seconds; TIME_MAX for ever. */
    int64_t keeps_jobs, keeps_events, keeps_reservations;
} Client;

Client *client_new(const SourceSettings *settings, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Accepts NULL. */
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* `arguments` end with NULL. The caller frees the output. */
char *client_sacct(const Client *client, const char *const *arguments, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Runs `sacctmgr -P show`. */
char *client_show(const Client *client, const char *const *arguments, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Reads the output of either. `take_job` may be NULL for sacctmgr's. The caller owns the result. */
Listing *client_parse(const Client *client, const char *output, const char *name,
                      bool (*take_job)(void *context, const SacctJob *job, GError **error), void *context,
                      GError **error) G_GNUC_WARN_UNUSED_RESULT;
