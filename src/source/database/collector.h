/* collector.h: turns one cluster's rows into batches of facts. It alone decides what a scope includes, so a server
 * may send too much and a dump everything, and both give the same facts. */
#pragma once

#include "source/database/catalog.h"
#include "source/source_kind.h"

typedef struct {
    const SourceScope *scope;
    Cluster cluster;
    TresDecoder *tres;
    BatchQueue *queue;
    FactBatch *batch;                     /* being filled */
    GArray *job_keys;                     /* uint64_t: the jobs whose steps and suspensions are wanted */
    uint64_t first_cpu_key, last_cpu_key; /* of the jobs that were delivered only for `cpu_jobs` */
    bool keys_unsorted;                   /* of job_keys */
    guint key_cursor;                     /* where in job_keys the last search ended */
    bool has_comments;   /* the job table has the column, so NULL in it means that a job has no comment */
    bool takes_any_step; /* also those of jobs that it has not delivered, and likewise suspensions */
    double progress;     /* for the batches to come */
} Collector;

Collector *collector_new(const SourceScope *scope, const Cluster *cluster, TresDecoder *tres, BatchQueue *queue);
void collector_free(Collector *collector);
/* A Collector for each of the read's scopes. The caller owns the array. Fails if a cluster cannot be read. */
GPtrArray *collectors_new(const Catalog *catalog, const SourceRead *read, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Takes a row, and hands the batch over once it is full. A job must come before its steps and suspensions. */
bool collector_add(Collector *collector, TableKind kind, Fields fields, GError **error);
/* Hands the batch over as it is. */
bool collector_flush(Collector *collector, GError **error);

/* Wants no more steps or suspensions of the jobs so far. */
void collector_forget_jobs(Collector *collector);
/* `job_keys`, sorted. */
const GArray *collector_job_keys(Collector *collector);
/* Whether jobs without GPUs are wanted too: for `cpu_jobs`, or because an old release's account sums depend on them. */
bool collector_wants_every_job(const Collector *collector);
/* The starts of the usage rows that the scope includes. */
Window collector_usage_starts(const Collector *collector, Grain grain);
