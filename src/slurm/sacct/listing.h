/* listing.h: reads one output of sacct or sacctmgr, which it tells by its content. Jobs are handed on one at a time,
 * and all else is kept. A row that cannot be read is a finding; output that lacks something is refused. */
#pragma once

#include "model/batch.h"
#include "model/horizon.h"
#include "model/listing.h"
#include "slurm/sacct/records.h"
#include "slurm/sacct/values.h"

/* A job row that held GPUs, shards or MPS, or with `cpu_jobs` any that ran. Its text and steps last only for the call.
 */
typedef struct {
    const char *cluster; /* interned; NULL if the listing has no such column */
    JobRow row;
    ListedJob listed;
    const char *admin_comment; /* may be NULL */
    const StepRow *steps;
} SacctJob;

enum { FIRST_START_COUNT = 10 };

/* What a listing has of one cluster. */
typedef struct {
    const char *name; /* interned; NULL if it has no such column */
    FactBatch *rest;  /* events, reservations, associations and findings */
    Window jobs;      /* from the earliest start to the latest moment, with GPUs or not; empty if none started */
    int64_t first_starts[FIRST_START_COUNT], first_end; /* the earliest, in order; 0 where there is none */
    HorizonEvidence moments;
    int64_t longest_stay; /* from a job's submission to its end */
    bool has_gpus;
    Doubts settled;
    GArray *unsettled_hours; /* a set of windows: see DOUBT_TIMES */
    bool has_unasked_types;  /* some job has a type that it did not ask for, which old releases seldom record */
} ListedCluster;

typedef struct {
    GPtrArray *clusters; /* ListedCluster */
    Release release;     /* the oldest that can have written it */
    bool release_is_stated;
    bool has_jobs, has_reservations; /* it is, or includes, that kind of listing */
    bool has_local_times;
    bool is_forgeable;  /* see DOUBT_FORGED */
    bool lacks_raw_ids; /* it has tasks of arrays, and no JobIDRaw */
    bool lacks_labels;  /* it has no JobID */
} Listing;

typedef struct {
    const Calendar *calendar;
    const char *fields; /* the columns of text without a header; or NULL */
    TresDecoder *tres;  /* learns the ids that a list of TRES gives */
    bool (*take_job)(void *context, const SacctJob *job, GError **error);
    void *context;
    bool cpu_jobs; /* as in SourceSettings */
} ListingRequest;

/* The caller owns the result. */
Listing *listing_read(Stream *stream, const ListingRequest *request, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* What to ask sacctmgr for, after `sacctmgr -P show`. Each ends with NULL. */
extern const char *const SACCTMGR_EVENTS[], *const SACCTMGR_RESERVATIONS[], *const SACCTMGR_ASSOCIATIONS[];

/* The rest is for the files of this folder. */

typedef struct {
    const ListingRequest *request;
    Stream *stream;
    Listing *listing;
    ValueReader *values;
    ListedCluster *last_cluster;
    /* The job whose steps may follow: */
    SacctJob job;
    bool has_job;
    GString *job_id; /* as its steps begin */
    GArray *steps;
    GStringChunk *text;
    ListingField kind; /* a column that only this kind of listing has */
} ListingReader;

/* For the record's cluster, which is added if it is new. */
ListedCluster *listing_cluster(ListingReader *reader, const char *name);
void listing_reject(ListingReader *reader, const ListingFields fields, size_t line, ListingField flawed);
void listing_note_repeated_hour(ListingReader *reader, ListedCluster *cluster, const char *subject, Window span);

bool sacct_add_record(ListingReader *reader, const ListingFields fields, size_t line, GError **error);
/* Hands on the last job. */
bool sacct_flush(ListingReader *reader, GError **error);
void sacctmgr_add_record(ListingReader *reader, const ListingFields fields, size_t line);
