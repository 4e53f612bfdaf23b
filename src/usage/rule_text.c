#include "usage/rule_text.h"

#include <inttypes.h>

const char *shown_trait(Pseudonyms *pseudonyms, Trait trait, const char *name)
{
    if (trait == TRAIT_WCKEY || trait == TRAIT_COMMENT)
        return pseudonym_of_text(pseudonyms, name);
    return trait == TRAIT_USER ? pseudonym_of_user(pseudonyms, name) : pseudonym_if_user(pseudonyms, name);
}

/* For readers who do not know Slurm. */
static const char *plain_trait_name(Trait trait)
{
    static const char *const names[TRAIT_COUNT] = {[TRAIT_WCKEY] = "project tag",
                                                   [TRAIT_QOS] = "service level",
                                                   [TRAIT_PARTITION] = "queue",
                                                   [TRAIT_STATE] = "the outcome"};
    return names[trait] != NULL ? names[trait] : trait_name(trait);
}

static const char *plain_state(const char *state)
{
    g_autofree char *words = g_strdelimit(g_ascii_strdown(state, -1), "_", ' ');
    g_autofree char *whole = g_strconcat(words, g_str_has_suffix(words, " fail") ? "ure" : "", NULL);
    return g_intern_string(whole);
}

static void append_trait(GString *text, Trait trait, const GPtrArray *names, Pseudonyms *pseudonyms, bool names_owners)
{
    bool lists_projects = (trait == TRAIT_WCKEY || trait == TRAIT_COMMENT) && names->len > 1;
    if (!names_owners && (trait == TRAIT_ACCOUNT || trait == TRAIT_USER || lists_projects)) {
        g_string_append_printf(text, "certain %s", trait == TRAIT_WCKEY ? "project tags" : trait_plural(trait));
        return;
    }
    g_string_append(text, names_owners ? trait_name(trait) : plain_trait_name(trait));
    for (guint i = 0; i < names->len; i++) {
        const char *name = shown_trait(pseudonyms, trait, names->pdata[i]);
        g_string_append_printf(text, "%s%s", i > 0 ? " or " : " ",
                               trait == TRAIT_STATE && !names_owners ? plain_state(name) : name);
    }
}

char *describe_match(const JobMatch *match, const char *cluster, Pseudonyms *pseudonyms, bool names_owners)
{
    GString *text = g_string_new(NULL);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        const GPtrArray *names = match->names[trait];
        if (names == NULL)
            continue;
        g_string_append(text, text->len > 0 ? " and " : "");
        append_trait(text, trait, names, pseudonyms, names_owners);
    }
    if (text->len == 0)
        g_string_append(text, "all jobs");
    if (cluster != NULL)
        g_string_append_printf(text, " on %s", cluster);
    return g_string_free(text, FALSE);
}

const char *describe_rule(const Rule *rule, Pseudonyms *pseudonyms, bool names_owners)
{
    const int64_t mib_per_gib = 1024, memory = rule->memory_mb_per_gpu;
    g_autoptr(GString) text = g_string_new(rule_is_bundle(rule) ? "Bundle of " : "Factor ");
    if (!rule_is_bundle(rule))
        g_string_append(text, decimal_format(rule->factor, 0).text);
    if (rule->cpus_per_gpu > 0)
        g_string_append_printf(text, "%" PRId64 " CPUs%s", rule->cpus_per_gpu, memory > 0 ? " and " : "");
    if (memory > 0)
        g_string_append_printf(text, "%" PRId64 "%c", memory % mib_per_gib == 0 ? memory / mib_per_gib : memory,
                               memory % mib_per_gib == 0 ? 'G' : 'M');
    g_autofree char *jobs = describe_match(&rule->match, rule->cluster, pseudonyms, names_owners);
    g_string_append_printf(text, " for %s", jobs);
    return g_intern_string(text->str);
}

char *describe_item(const Rate *rate)
{
    static const char *const names[TRES_KIND_COUNT] = {NULL, "shards", "MPS", "CPUs", "GiB of memory", "billing units"};
    const Tres *tres = rate->tres;
    if (tres->kind == GRES_GPU)
        return g_strconcat(tres->type != NULL ? tres->type : "untyped",
                           rate->is_blocked ? " blocked by CPUs or memory" : NULL, NULL);
    return g_strconcat(names[tres->kind], tres->type != NULL ? " of " : NULL, tres->type, NULL);
}
