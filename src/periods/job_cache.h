/* job_cache.h: lets many statements share one pass over the ledger's jobs. Jobs are read when a sum first needs them,
 * and filed in a temporary file by who may claim them, so that each later sum reads only its own. The ledger must not
 * change meanwhile. */
#pragma once

#include "ledger/jobs.h"
#include "usage/usage.h"

typedef struct JobCache JobCache;

/* Borrows the ledger. A temporary file that cannot be made is an ERROR_LEDGER. */
JobCache *job_cache_new(Ledger *ledger, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void job_cache_free(JobCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobCache, job_cache_free)

/* False if the file could not be written or read. The sums since are then incomplete. */
bool job_cache_check(const JobCache *cache, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* As terms_history(), but each history is read once. `configured` must always be the same. */
BillingHistory *job_cache_billing(JobCache *cache, const Billing *configured, GError **error);
/* As billing_same_within(), for terms of such a history. */
bool job_cache_same_terms(JobCache *cache, const Billing *closed, const Billing *configured, Window window);
/* The finder that all sums share for that cluster, which stays the cache's. NULL unless `history` is from
 * job_cache_billing(). */
TermsFinder *job_cache_finder(JobCache *cache, const BillingHistory *history, const Cluster *cluster,
                              const GArray *parents);

/* Adds the covered part of `part` to each Usage of `sums`. `part` is one of ledger_parts(), and `finder` is its own.
 * The first sum chooses the jobs for all that have its terms. Jobs come without their name, node list, steps, captures
 * and other sizes, and with a wckey and a comment that are only as good as their own for awards and rules. */
void job_cache_add(JobCache *cache, const GPtrArray *sums, TermsFinder *finder, const Cluster *cluster, Window part,
                   JobParts details);
