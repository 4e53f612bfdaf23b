/* job_reader.h: turns rows of the job table, or of a closed period's copy, into whole Jobs. */
#pragma once

#include "ledger/jobs.h"
#include "ledger/sqlite/query.h"

typedef struct JobReader JobReader;

/* `closing` is the id of the closed period to read, or 0 for today's rows. `cluster` must outlive the reader. */
JobReader *job_reader_new(Ledger *ledger, const Cluster *cluster, int64_t closing, JobParts parts);
void job_reader_free(JobReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobReader, job_reader_free)

/* An array that owns its Job elements. */
GPtrArray *jobs_new(void);
/* Each of these appends Jobs, by start and then key. */
void job_reader_began(JobReader *reader, Window window, GPtrArray *jobs);
/* Those that began before `time` and may still be relevant to it. */
void job_reader_earlier(JobReader *reader, int64_t time, GPtrArray *jobs);
/* Those that the statement selects. */
void job_reader_select(JobReader *reader, const char *sql, const Parameter *parameters, GPtrArray *jobs);

/* Reads what another table stores under each job. */
typedef struct {
    const char *sql; /* takes :first, :last and perhaps :closing, and is ordered by its column `job` */
    const RowLayout *layout;
    int64_t closing;
    void (*read_row)(Query *query, Job *job, void *context);
    void *context;
} PartQuery;

/* `jobs` are ordered by ledger id. */
void jobs_read_parts(Ledger *ledger, const PartQuery *part, Job *const *jobs, size_t count);
