/* job_match.h: which jobs an award or a charging rule is about. Letter case makes no difference. */
#pragma once

#include "model/job.h"

typedef enum {
    TRAIT_WCKEY,
    TRAIT_COMMENT,
    TRAIT_QOS,
    TRAIT_PARTITION,
    AWARD_TRAIT_COUNT, /* an award can narrow by those above */
    TRAIT_USER = AWARD_TRAIT_COUNT,
    TRAIT_STATE,
    TRAIT_ACCOUNT, /* with its sub-accounts */
    TRAIT_COUNT,
} Trait;

/* A job matches if it has one of the names of each trait. The names are interned, and a list is NULL for "any". */
typedef struct {
    GPtrArray *names[TRAIT_COUNT];
} JobMatch;

/* Its key in a rule: wckey. */
const char *trait_name(Trait trait);
/* Its key in an award: wckeys. */
const char *trait_plural(Trait trait);
/* NULL if the job has none, or if that is unknown. It lasts as long as the job. */
const char *job_trait(const Job *job, Trait trait);

void job_match_add(JobMatch *match, Trait trait, const char *name);
void job_match_clear(JobMatch *match);
bool job_match_takes(const JobMatch *match, Trait trait, const char *name);
/* Whether it leaves any job out. */
bool job_match_narrows(const JobMatch *match);
/* Whether one job could match both. */
bool job_matches_overlap(const JobMatch *a, const JobMatch *b);
