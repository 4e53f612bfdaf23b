/* source_kind.h: what a kind of source implements. Each kind has a folder of its own, and source.c lists them all. */
#pragma once

#include "source/batch_queue.h"
#include "source/source.h"

typedef struct {
    SourceScope *scopes;
    size_t scope_count;
    const GArray *clusters; /* SourceCluster; look at it only before the first batch is pushed */
    BatchQueue *queue;      /* takes the batches */
} SourceRead;

/* `self` is what open() returned. The functions that source.h has too mean the same here. */
typedef struct {
    SourceAbilities abilities;
    bool (*is_configured)(const SourceSettings *settings); /* not needed by the last of the list */
    void *(*open)(const SourceSettings *settings, int64_t clock, GError **error); /* see HorizonEvidence */
    void (*close)(void *self);
    const char *(*description)(void *self);
    /* SourceCluster, by name. The caller owns the array. */
    GArray *(*clusters)(void *self, GError **error);
    TresDecoder *(*tres)(void *self);
    /* Runs on a thread of its own. */
    bool (*read)(void *self, const SourceRead *read, GError **error);

    /* If it is live, and no listing. The first comes before each read, and fixes what clusters() and read() then see.
     * The second is called from another thread, and makes a read fail at once. */
    bool (*take_snapshot)(void *self, GError **error);
    void (*interrupt)(void *self);
    /* If it can seek: */
    GArray *(*day_checksums)(void *self, const char *cluster, GError **error);
    /* If it has grants: */
    char *(*excess_privileges)(void *self, GError **error);
} SourceKind;

/* Gives the decoder the ids of source.tres. */
void source_define_tres(TresDecoder *decoder, const SourceSettings *settings);

extern const SourceKind SAVED_SACCT_SOURCE, SACCT_COMMAND_SOURCE, ARCHIVES_ALONE, DUMP_SOURCE, SERVER_SOURCE;
