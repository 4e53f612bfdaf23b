/* terms_finder.h: which award a job's usage belongs to at a given time, and by which rules it is charged. */
#pragma once

#include "billing/charge.h"
#include "billing/history.h"

/* It remembers its answers, so it is cheap to ask about each job. Only one thread may use it. */
typedef struct TermsFinder TermsFinder;
/* The jobs that no award or rule tells apart. It lasts as long as its finder. */
typedef struct JobClass JobClass;

/* One award or rule can be several values, one for each closed period. Compare awards by their ids. */
typedef struct {
    Window window;
    const Award *award; /* NULL if none claims the job */
    const Rule *bundle; /* the first that matches, or NULL */
    GPtrArray *factors; /* each Rule that matches; NULL if none does */
    Multiplier multiplier;
} JobTerms;

/* Borrows `history`. Copies what it needs of `cluster` and `parents`: AccountParent, by account and time. */
TermsFinder *terms_finder_new(const BillingHistory *history, const Cluster *cluster, const GArray *parents);
void terms_finder_free(TermsFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TermsFinder, terms_finder_free)

/* Whether the answers depend on a job's wckey, comment, CPUs or memory. */
bool terms_finder_needs_details(const TermsFinder *finder);
JobClass *terms_finder_class(TermsFinder *finder, const Job *job);

/* Never NULL, and lasts until the next call. Lowers `*until` to the next time at which the answer may change, so a job
 * is split like this:
 *
 *     for (Window part = counted; part.from < counted.to; part = (Window){part.to, counted.to}) {
 *         const JobTerms *terms = terms_finder_at(finder, jobs, part.from, &part.to);
 *         add(terms, part);
 *     }
 */
const JobTerms *terms_finder_at(TermsFinder *finder, JobClass *jobs, int64_t time, int64_t *until);

/* Whether the jobs match, whatever the dates. `time` is that of the account tree. */
bool terms_finder_matches(const TermsFinder *finder, const JobClass *jobs, const JobMatch *match, const char *cluster,
                          int64_t time);
/* Whether some job of `account` could belong to an award of `scope` in `window`. */
bool terms_finder_may_claim(TermsFinder *finder, AwardScope scope, const char *account, Window window);
