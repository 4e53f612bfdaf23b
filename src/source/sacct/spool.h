/* spool.h: the jobs of saved listings, in a temporary file. So each listing is parsed once, may be a pipe, and is known
 * to be sound before any of its rows is used. Failures are ERROR_SOURCE. */
#pragma once

#include "slurm/sacct/listing.h"

typedef struct Spool Spool;

Spool *spool_new(GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Accepts NULL. */
void spool_free(Spool *spool);

bool spool_write(Spool *spool, const SacctJob *job, GError **error);
/* How many bytes have been written, which is where the next job will be. */
int64_t spool_size(const Spool *spool);

/* Once all is written: */
bool spool_seek(Spool *spool, int64_t offset, GError **error);
int64_t spool_offset(const Spool *spool);
/* The job's text and steps last until the next call. */
bool spool_read(Spool *spool, SacctJob *job, GError **error);
