/* job_feed.h: reads the jobs that began in a long window, in order and on two cores. For the files of ledger/ only. */
#pragma once

#include "ledger/job_reader.h"

typedef struct JobFeed JobFeed;

/* The arguments are as for job_reader_new(). It uses one core if the ledger has no twin: see ledger_borrow_twin(). */
JobFeed *job_feed_new(Ledger *ledger, const Cluster *cluster, int64_t closing, JobParts parts, Window window);
void job_feed_free(JobFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobFeed, job_feed_free)

/* For other reads on the caller's thread. */
JobReader *job_feed_reader(const JobFeed *feed);

/* The next few hundred Jobs, by start and then key; NULL after the last. They last until the next call. */
const GPtrArray *job_feed_next(JobFeed *feed);
/* In place of that: appends the Jobs that began in `window`, which become the caller's. Windows must come in order. */
void job_feed_take(JobFeed *feed, Window window, GPtrArray *jobs);
