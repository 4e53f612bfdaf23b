#include "billing/job_match.h"

static const struct {
    const char *name, *plural;
} TRAITS[TRAIT_COUNT] = {{"wckey", "wckeys"},         {"comment", "comments"}, {"qos", "qos"},
                         {"partition", "partitions"}, {"user", "users"},       {"state", "states"},
                         {"account", "accounts"}};

const char *trait_name(Trait trait)
{
    return TRAITS[trait].name;
}

const char *trait_plural(Trait trait)
{
    return TRAITS[trait].plural;
}

static const char *unless_empty(const char *text)
{
    return text != NULL && *text != '\0' ? text : NULL;
}

const char *job_trait(const Job *job, Trait trait)
{
    const JobRow *row = &job->row;
    switch (trait) {
    case TRAIT_WCKEY: /* Slurm puts a star before a wckey that the job got by default. */
        return unless_empty(row->wckey != NULL && *row->wckey == '*' ? row->wckey + 1 : row->wckey);
    case TRAIT_COMMENT:
        return unless_empty(row->comment);
    case TRAIT_QOS:
        return job->qos;
    case TRAIT_PARTITION:
        return row->partition;
    case TRAIT_USER:
        return job->user;
    case TRAIT_STATE:
        return job_state_name(row->state);
    default:
        return job->account;
    }
}

void job_match_add(JobMatch *match, Trait trait, const char *name)
{
    if (match->names[trait] == NULL)
        match->names[trait] = g_ptr_array_new();
    g_ptr_array_add(match->names[trait], (void *)g_intern_string(name));
}

void job_match_clear(JobMatch *match)
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        g_clear_pointer(&match->names[trait], g_ptr_array_unref);
}

bool job_match_takes(const JobMatch *match, Trait trait, const char *name)
{
    const GPtrArray *names = match->names[trait];
    for (guint i = 0; names != NULL && name != NULL && i < names->len; i++) {
        if (g_ascii_strcasecmp(names->pdata[i], name) == 0)
            return true;
    }
    return names == NULL;
}

bool job_match_narrows(const JobMatch *match)
{
    return memcmp(match, &(JobMatch){0}, sizeof *match) != 0;
}

bool job_matches_overlap(const JobMatch *a, const JobMatch *b)
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        bool shared = a->names[trait] == NULL;
        for (guint i = 0; !shared && i < a->names[trait]->len; i++)
            shared = job_match_takes(b, trait, a->names[trait]->pdata[i]);
        if (!shared)
            return false;
    }
    return true;
}
