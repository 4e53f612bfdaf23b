#include "config/charging_rules.h"

#include "billing/charge.h"
#include "config/term_values.h"

enum { RULE_LIMIT = 1000, ADJUSTMENT_LIMIT = 20000 };

#define RULE_KEYS                                                                                                      \
    "account", "user", "qos", "partition", "wckey", "comment", "state", "cluster", "from", "to", "last_day", "reason"

static bool read_rule(const YamlValue *entry, const Calendar *calendar, Rule *rule, GError **error)
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (!read_trait(yaml_get(entry, trait_name(trait)), trait, &rule->match, error))
            return false;
    }
    /* A condition that was left blank would make the rule apply to every job. */
    for (size_t i = 0; i < entry->count; i++) {
        if (entry->items[i]->kind == YAML_KIND_NULL)
            return yaml_read_text(entry->items[i], &(const char *){NULL}, error);
    }
    return read_lower_name(yaml_get(entry, "cluster"), &rule->cluster, error) &&
           read_name(yaml_get(entry, "reason"), &rule->reason, error) &&
           read_term(entry, calendar, &rule->window, error);
}

static bool read_factor(const YamlValue *entry, const Calendar *calendar, Billing *billing, GError **error)
{
    static const char *const keys[] = {"factor", RULE_KEYS, NULL};
    Rule *rule = billing_add_rule(billing);
    if (!yaml_check_keys(entry, keys, error) || yaml_require(entry, "factor", error) == NULL ||
        !read_decimal(yaml_get(entry, "factor"), &rule->factor, error))
        return false;
    if (rule->factor > (Decimal)FACTOR_LIMIT * DECIMAL_ONE)
        return yaml_fail(entry, error, "a factor can be at most %d\nhint: half price is 0.5", FACTOR_LIMIT);
    return read_rule(entry, calendar, rule, error);
}

/* As in Slurm, a bare number is MiB, and each unit is 1,024 of the one before. */
static bool read_memory(const YamlValue *value, int64_t *megabytes, GError **error)
{
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    if (text == NULL)
        return true;
    g_autoptr(GRegex) form = g_regex_new("^([0-9.]{1,12}) ?(?:([MGT])(?:i?B)?)?$", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_auto(GStrv) parts = g_regex_match(form, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
    Decimal number = 0;
    if (parts != NULL && decimal_parse(parts[1], &number)) {
        int unit = parts[2] != NULL ? g_ascii_toupper(parts[2][0]) : 'M';
        *megabytes = (int64_t)((Exact)number * (unit == 'T' ? 1024 * 1024 : unit == 'G' ? 1024 : 1) / DECIMAL_ONE);
    }
    return *megabytes > 0 ||
           yaml_fail(value, error, "'%s' is not an amount of memory\nhint: write it as in 64G or 64000M", text);
}

static bool read_bundle(const YamlValue *entry, const Calendar *calendar, Billing *billing, GError **error)
{
    static const char *const keys[] = {"cpus_per_gpu", "memory_per_gpu", RULE_KEYS, NULL};
    Rule *rule = billing_add_rule(billing);
    if (!yaml_check_keys(entry, keys, error) ||
        !yaml_read_integer(yaml_get(entry, "cpus_per_gpu"), 1, G_MAXINT32, &rule->cpus_per_gpu, error) ||
        !read_memory(yaml_get(entry, "memory_per_gpu"), &rule->memory_mb_per_gpu, error))
        return false;
    if (rule->cpus_per_gpu == 0 && rule->memory_mb_per_gpu == 0)
        return yaml_fail(entry, error, "a bundle needs `cpus_per_gpu` or `memory_per_gpu`");
    return read_rule(entry, calendar, rule, error);
}

static bool read_amounts(const YamlValue *entry, Adjustment *adjustment, GError **error)
{
    bool has_any = false;
    for (GrantUnit unit = 0; unit < GRANT_UNIT_COUNT; unit++) {
        const YamlValue *value = yaml_get(entry, adjustment_key(unit));
        const char *text = "0";
        if (!yaml_read_text(value, &text, error))
            return false;
        if (!decimal_parse_signed(text, &adjustment->amounts[unit]))
            return yaml_fail(value, error,
                             "'%s' is not a valid %s\nhint: write a credit as -12.00, and a charge as 12.00", text,
                             adjustment_key(unit));
        has_any |= value != NULL;
    }
    return has_any || yaml_fail(entry, error, "an adjustment needs `cost`, `weighted_hours` or `gpu_hours`");
}

static bool read_adjustment(const YamlValue *entry, const Calendar *calendar, Billing *billing, GError **error)
{
    static const char *const keys[] = {"award", "date", "cost", "weighted_hours", "gpu_hours", "reason", NULL};
    Adjustment adjustment = {0};
    const char *id = "";
    if (!yaml_check_keys(entry, keys, error) || yaml_require(entry, "award", error) == NULL ||
        yaml_require(entry, "date", error) == NULL || !yaml_read_text(yaml_get(entry, "award"), &id, error) ||
        !yaml_read_time(yaml_get(entry, "date"), calendar, &adjustment.time, error) ||
        !read_name(yaml_get(entry, "reason"), &adjustment.reason, error) || !read_amounts(entry, &adjustment, error))
        return false;
    FOR_EACH (const Award, award, billing->awards) {
        if (g_ascii_strcasecmp(award->id, id) == 0) {
            adjustment.award = award->id;
            g_array_append_val(billing->adjustments, adjustment);
            return true;
        }
    }
    return yaml_fail(entry, error, "no award has the id '%s'\nhint: an adjustment names one of `awards`", id);
}

bool charging_rules_read(const YamlValue *root, const Calendar *calendar, Billing *billing, GError **error)
{
    static const struct {
        const char *key;
        size_t limit;
        bool (*read)(const YamlValue *, const Calendar *, Billing *, GError **);
    } lists[] = {{"bundles", RULE_LIMIT, read_bundle},
                 {"factors", RULE_LIMIT, read_factor},
                 {"adjustments", ADJUSTMENT_LIMIT, read_adjustment}};
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++) {
        const YamlValue *list = yaml_get(root, lists[k].key);
        if (yaml_length(list) > lists[k].limit)
            return yaml_fail(list, error, "more than %zu entries\nhint: remove those of closed periods",
                             lists[k].limit);
        for (size_t i = 0; i < yaml_length(list); i++) {
            if (!lists[k].read(yaml_item(list, i), calendar, billing, error))
                return false;
        }
    }
    return true;
}
