/* job_reader.h: turns rows of the job table, or of a closed period's copy, into whole Jobs. */
#pragma once

#include "ledger/jobs.h"
#include "ledger/preload.h"
#include "ledger/query.h"

typedef struct JobReader JobReader;

/* `closing` is the id of the closed period to read, or 0 for today's rows. `cluster` must outlive the reader. */
JobReader *job_reader_new(Ledger *ledger, const Cluster *cluster, int64_t closing, JobParts parts);
void job_reader_free(JobReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobReader, job_reader_free)

/* Each of these appends Jobs, by start and then key, to an array that owns them. */
void job_reader_began(JobReader *reader, Window window, GPtrArray *jobs);
/* The same, reading only those that `preload` lacks. For a reader of today's rows with their holdings and steps. */
void job_reader_began_preloaded(JobReader *reader, Window window, Preload *preload, GPtrArray *jobs);
/* Those that began before `time` and may bear on it. */
void job_reader_reaching(JobReader *reader, int64_t time, GPtrArray *jobs);
/* The rows of a query that selects all columns. */
void job_reader_read(JobReader *reader, Query *query, GPtrArray *jobs);

GPtrArray *jobs_new(void);

typedef void (*JobDetailReader)(Query *query, Job *job, void *context);

/* Calls `read_row` for each row of a query that takes the job ids :first and :last, and is ordered by its first column,
 * the job. `jobs` is ordered by ledger id. */
void jobs_read_details(Query *query, Job *const *jobs, size_t count, JobDetailReader read_row, void *context);
