/* source.h: slurmdbd's records, from whichever kind of source is configured. No source is ever written to, and
 * failures are ERROR_SOURCE. To add a kind, see source_kind.h. */
#pragma once

#include "model/batch.h"
#include "model/horizon.h"
#include "model/source_settings.h"
#include "slurm/tres_string.h"

typedef struct Source Source;

/* What a source can give. Callers decide by these, and never by its kind. */
typedef struct {
    bool is_live;    /* slurmdbd goes on writing to it, so its horizon should be close to the clock */
    bool can_seek;   /* it finds rows by key or by time; without this, a part costs as much to read as the whole */
    bool has_grants; /* it is read as a user who has privileges */
    bool is_listing; /* it is the output of sacct and sacctmgr: see model/listing.h */
    /* It has no rows, and stands in for a database that is gone. The archives go on past its horizon. */
    bool is_only_archives;
} SourceAbilities;

typedef struct {
    Cluster cluster;
    bool deleted;
    bool readable;    /* false if a table is missing or not granted; reading the cluster then fails with the cause */
    bool tracks_gpus; /* some registration or job of the cluster lists a GPU TRES; also true if it is not readable */
    /* The times of the job that ran and ended first, with GPUs or not; TIME_MAX if there is none. A purge goes by the
     * end or by the submit time, so a purged job has an earlier value in one of the two. */
    int64_t oldest_end, oldest_submit;
    int64_t future_time, horizon_limit; /* as in Horizon */
    const char *nodes;                  /* interned: the host list of its newest registration; NULL if there is none */
    /* Of listings, whose clusters have 0 as their creation time: */
    Doubts hidden; /* what PrivateData keeps from this user */
    bool has_local_times;
} SourceCluster;

/* Which rows of a cluster to read. Any part may be empty. */
typedef struct {
    const char *cluster; /* interned */
    /* Job rows with time_start < to and time_end >= from or 0, with their steps and suspensions. */
    Window jobs;
    const GArray *keys; /* uint64_t, sorted: these job rows as well. May be NULL */
    /* uint64_t: the steps and suspensions with these keys, whose job rows a purge may have taken. May be NULL. A read
     * that starts with such a scope is an afterthought, and does not renew the clusters. */
    const GArray *step_keys;
    Window history; /* events and reservations that touch this window, and usage rows whose period does */
    bool accounts;  /* associations and QOS */
    /* Needs can_seek, and `jobs` must be all time. Of these KeyRange elements, only those whose rows have changed are
     * read, each in a snapshot of its own. One that has grown too large is split. */
    const GArray *ranges;
    bool cpu_jobs; /* as in SourceSettings, from which source_start() sets it */
} SourceScope;

/* Checks that the source can be read, and finds its clusters. No horizon of a live source is later than `now`. The
 * caller owns the result. */
Source *source_open(const SourceSettings *settings, int64_t now, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Also ends a read that is under way. Accepts NULL. */
void source_close(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_close)

/* Where the data is, for messages and the record of runs. Never holds a password. */
const char *source_description(const Source *source);
SourceAbilities source_abilities(const Source *source);
bool source_reads_cpu_jobs(const Source *source);
/* SourceCluster, by name. If the source is live, source_start() renews them in place, and source_next() raises a
 * horizon to the newest change that it delivers. */
const GArray *source_clusters(const Source *source);
/* The entry called `name` in such an array, or NULL. */
SourceCluster *source_cluster_named(const GArray *clusters, const char *name);

/* What slurmdbd's TRES ids stand for, which archives do not say. It must not be used while the source is being read. */
TresDecoder *source_tres(const Source *source);

/* Needs can_seek. A DayChecksum for each day that has rows, in order. The caller owns the array. */
GArray *source_day_checksums(Source *source, const char *cluster, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Needs has_grants. The user's privileges and roles other than SELECT, between commas; "" if there are none. The caller
 * frees the result. */
char *source_excess_privileges(Source *source, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Starts to read on another thread, in one snapshot apart from ranges. The scopes' arrays must last until it ends. */
void source_start(Source *source, const SourceScope *scopes, size_t scope_count);
/* Waits for the next batch, which the caller owns. NULL ends the read, with `error` set if it failed. */
FactBatch *source_next(Source *source, GError **error) G_GNUC_WARN_UNUSED_RESULT;
