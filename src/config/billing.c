#include "config/billing.h"

#include "base/strings.h"
#include "config/billing_csv.h"
#include "config/charging_rules.h"
#include "config/term_values.h"

#include <string.h>

/* Each entry is checked against all the others, which would be slow with many more than this. */
enum { ENTRY_LIMIT = 20000, LABEL_LIMIT = 50 };

typedef struct {
    Billing *billing;
    const Calendar *calendar;
    GString *digests;
    GPtrArray *files;                /* the files that the configuration names */
    const YamlValue *awards, *rates; /* the lists, wherever they were found */
    GHashTable *awards_of_account;   /* account to the indexes of the awards that name it */
    GHashTable *award_ids;           /* in any letter case, as `report --award` takes them, to the index plus 1 */
} Reader;

static bool read_currency(Reader *reader, const YamlValue *value, GError **error)
{
    const char *currency = NULL;
    if (!read_name(value, &currency, error))
        return false;
    const char *earlier = reader->billing->currency;
    if (earlier == NULL)
        reader->billing->currency = currency;
    else if (currency != NULL && g_ascii_strcasecmp(currency, earlier) != 0)
        return yaml_fail(value, error,
                         "the currency is %s here and %s elsewhere\nhint: convert the prices to one currency", currency,
                         earlier);
    return true;
}

/* Adds `account` to the award being read. It is an error if an earlier award could claim a job as its equal. */
static bool claim_account(Reader *reader, const YamlValue *value, const char *account, GError **error)
{
    const GArray *awards = reader->billing->awards;
    guint index = awards->len - 1;
    const Award *award = &g_array_index(awards, Award, index);
    GArray *rivals = array_table_get(reader->awards_of_account, account, sizeof index);
    FOR_EACH (const guint, rival_index, rivals) {
        const Award *rival = &g_array_index(awards, Award, *rival_index);
        if (rival == award)
            return true;
        bool apart = award->cluster != NULL && rival->cluster != NULL && award->cluster != rival->cluster;
        apart |= job_match_narrows(&award->narrowing) != job_match_narrows(&rival->narrowing) ||
                 !job_matches_overlap(&award->narrowing, &rival->narrowing);
        if (!apart && window_overlap(award->window, rival->window) > 0)
            return yaml_fail(value, error,
                             "awards %s and %s (line %zu) both claim account '%s' at the same time\n"
                             "hint: end one on the day that the other starts, give each its own sub-account, or narrow "
                             "them to different wckeys, comments, qos or partitions",
                             award->id, rival->id, yaml_item(reader->awards, *rival_index)->line, account);
    }
    g_array_append_val(rivals, index);
    g_ptr_array_add(award->accounts, (void *)account);
    return true;
}

static bool read_accounts(Reader *reader, const YamlValue *entry, GError **error)
{
    const YamlValue *accounts = yaml_get(entry, "accounts");
    if (yaml_length(accounts) == 0)
        return yaml_fail(entry, error, "an award needs `accounts`\nhint: write accounts: [physics, biology]");
    for (size_t i = 0; i < yaml_length(accounts); i++) {
        const YamlValue *item = yaml_item(accounts, i);
        const char *account = NULL;
        if (!read_lower_name(item, &account, error))
            return false;
        if (account == NULL || strchr(account, ',') != NULL)
            return yaml_fail(item, error, "expected one account's name\nhint: write accounts: [physics, biology]");
        if (!claim_account(reader, item, account, error))
            return false;
    }
    return true;
}

static bool read_grant(const YamlValue *entry, Award *award, GError **error)
{
    for (GrantUnit unit = 0; unit < CONFIGURED_UNIT_COUNT; unit++) {
        const YamlValue *value = yaml_get(entry, grant_key(unit));
        if (value == NULL)
            continue;
        if (award->granted != DECIMAL_NONE)
            return yaml_fail(value, error, "award %s has both `%s` and `%s`\nhint: a grant is in one unit", award->id,
                             grant_key(award->unit), grant_key(unit));
        award->unit = unit;
        if (!read_decimal(value, &award->granted, error))
            return false;
    }
    return true;
}

static bool read_labels(const YamlValue *labels, Award *award, GError **error)
{
    if (labels == NULL)
        return true;
    if (labels->kind != YAML_KIND_MAP || labels->count > LABEL_LIMIT)
        return yaml_fail(labels, error, "expected up to %d labels\nhint: write labels: {field: Physics}", LABEL_LIMIT);
    for (size_t i = 0; i < labels->count; i++) {
        const YamlValue *value = labels->items[i];
        Label label = {label_name(value->key), NULL};
        if (value->kind == YAML_KIND_NULL)
            continue;
        if (award_label(award, label.name) != NULL)
            return yaml_fail(value, error, "award %s has the label '%s' twice", award->id, label.name);
        if (!read_name(value, &label.value, error))
            return false;
        g_array_append_val(award->labels, label);
    }
    return true;
}

static bool read_narrowing(const YamlValue *entry, Award *award, GError **error)
{
    for (Trait trait = 0; trait < AWARD_TRAIT_COUNT; trait++) {
        if (!read_trait(yaml_get(entry, trait_plural(trait)), trait, &award->narrowing, error))
            return false;
    }
    return true;
}

static bool read_award(Reader *reader, const YamlValue *entry, GError **error)
{
    static const char *const keys[] = {"id",     "title",    "funder",   "pi",         "accounts",       "cluster",
                                       "from",   "to",       "last_day", "gpu_hours",  "weighted_hours", "budget",
                                       "wckeys", "comments", "qos",      "partitions", "labels",         NULL};
    const char *id = NULL;
    if (!yaml_check_keys(entry, keys, error) || yaml_require(entry, "id", error) == NULL ||
        !read_name(yaml_get(entry, "id"), &id, error))
        return false;
    if (g_ascii_strcasecmp(id, "unassigned") == 0)
        return yaml_fail(yaml_get(entry, "id"), error,
                         "'%s' stands for the usage that no award claims\nhint: choose another id", id);
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(reader->award_ids, id));
    if (earlier != 0)
        return yaml_fail(yaml_get(entry, "id"), error,
                         "award %s is already defined on line %zu\nhint: to extend an award, change its `last_day`", id,
                         yaml_item(reader->awards, earlier - 1)->line);
    g_hash_table_insert(reader->award_ids, (void *)id, GUINT_TO_POINTER(reader->billing->awards->len + 1));

    Award *award = billing_add_award(reader->billing, id);
    return read_name(yaml_get(entry, "title"), &award->title, error) &&
           read_name(yaml_get(entry, "funder"), &award->funder, error) &&
           read_name(yaml_get(entry, "pi"), &award->pi, error) &&
           read_lower_name(yaml_get(entry, "cluster"), &award->cluster, error) && read_grant(entry, award, error) &&
           read_labels(yaml_get(entry, "labels"), award, error) && read_narrowing(entry, award, error) &&
           read_term(entry, reader->calendar, &award->window, error) && read_accounts(reader, entry, error);
}

static bool read_tres(const YamlValue *entry, const Tres **tres, GError **error)
{
    const char *gres = NULL;
    const char *type = NULL;
    if (!read_lower_name(yaml_get(entry, "gres"), &gres, error) ||
        !read_lower_name(yaml_get(entry, "type"), &type, error))
        return false;
    GresKind kind = GRES_GPU;
    while (gres != NULL && kind < GRES_KIND_COUNT && !g_str_equal(gres, gres_kind_name(kind)))
        kind++;
    if (kind == GRES_KIND_COUNT)
        return yaml_fail(yaml_get(entry, "gres"), error, "unknown gres '%s'\nhint: use gpu, shard or mps", gres);
    if (kind == GRES_GPU && type == NULL)
        return yaml_fail(entry, error, "a rate needs a `type`\nhint: for GPUs without one, write type: untyped");
    if (type != NULL && strchr(type, ':') != NULL)
        return yaml_fail(yaml_get(entry, "type"), error,
                         "'%s' is not a type's name\nhint: give only the part after the colon", type);
    *tres = tres_get(kind, g_strcmp0(type, "untyped") == 0 ? NULL : type);
    return true;
}

static bool read_item(const YamlValue *entry, Rate *rate, GError **error)
{
    const char *name = NULL;
    if (!read_lower_name(yaml_get(entry, "tres"), &name, error))
        return false;
    if (name == NULL)
        return read_tres(entry, &rate->tres, error);
    rate->tres = tres_from_any_name(name);
    if (rate->tres == NULL || tres_is_gres(rate->tres))
        return yaml_fail(yaml_get(entry, "tres"), error,
                         "unknown tres '%s'\nhint: use cpu, mem or billing; a GPU's rate has a `type`", name);
    if (yaml_get(entry, "type") != NULL || yaml_get(entry, "gres") != NULL)
        return yaml_fail(entry, error, "a rate for %s has no `type` or `gres`\nhint: give the GPUs a rate of their own",
                         name);
    /* A price for any of these should not make each of their hours draw on a grant as a GPU-hour does. */
    rate->weight = 0;
    return true;
}

static bool read_rate(Reader *reader, const YamlValue *entry, GError **error)
{
    static const char *const keys[] = {"type",     "gres",   "tres",  "from",     "to",
                                       "last_day", "weight", "price", "currency", NULL};
    Rate rate = {.window = ALL_TIME, .weight = DECIMAL_ONE, .price = DECIMAL_NONE};
    if (!yaml_check_keys(entry, keys, error) || !read_item(entry, &rate, error) ||
        !read_term(entry, reader->calendar, &rate.window, error) ||
        !read_decimal(yaml_get(entry, "weight"), &rate.weight, error) ||
        !read_decimal(yaml_get(entry, "price"), &rate.price, error) ||
        !read_currency(reader, yaml_get(entry, "currency"), error))
        return false;
    g_array_append_val(reader->billing->rates, rate);
    return true;
}

/* A rate without `to` lasts until the next of its type begins. */
static bool end_rates(const Reader *reader, GError **error)
{
    const GArray *rates = reader->billing->rates;
    for (guint i = 0; i < rates->len; i++) {
        Rate *rate = &g_array_index(rates, Rate, i);
        const YamlValue *entry = yaml_item(reader->rates, i);
        bool open = yaml_get(entry, "to") == NULL && yaml_get(entry, "last_day") == NULL;
        for (guint j = 0; j < rates->len; j++) {
            const Rate *next = &g_array_index(rates, Rate, j);
            if (i == j || next->tres != rate->tres || !window_contains(rate->window, next->window.from))
                continue;
            if (!open || next->window.from == rate->window.from)
                return yaml_fail(yaml_item(reader->rates, j), error,
                                 "this rate for %s overlaps the one on line %zu\n"
                                 "hint: give each its own `from`; without `to`, a rate lasts until the next",
                                 rate->tres->name, entry->line);
            rate->window.to = next->window.from;
        }
    }
    return true;
}

static bool read_entries(Reader *reader, const YamlValue *list, bool (*read)(Reader *, const YamlValue *, GError **),
                         GError **error)
{
    if (yaml_length(list) > ENTRY_LIMIT)
        return yaml_fail(list, error, "more than %d entries\nhint: remove those of closed periods", ENTRY_LIMIT);
    for (size_t i = 0; i < yaml_length(list); i++)
        if (!read(reader, yaml_item(list, i), error))
            return false;
    return true;
}

static bool take_list(const YamlValue **list, const YamlValue *value, GError **error)
{
    if (value == NULL)
        return true;
    if (*list != NULL && !g_str_equal((*list)->file, value->file))
        return yaml_fail(value, error, "the %s are also given in %s\nhint: keep them in one file", value->key,
                         (*list)->file);
    *list = value;
    return true;
}

/* A named file holds the list alone, or any of `awards`, `rates` and `currency`. */
static bool find_list(Reader *reader, const YamlValue *value, const YamlValue **list, GError **error)
{
    static const char *const keys[] = {"awards", "rates", "currency", NULL};
    if (value == NULL || value->kind != YAML_KIND_TEXT)
        return take_list(list, value, error);
    g_autofree char *path = NULL;
    if (!yaml_read_path(value, &path, error))
        return false;
    BillingCsvKind kind = list == &reader->awards ? BILLING_CSV_AWARDS : BILLING_CSV_RATES;
    YamlFile *yaml = billing_csv_is_named(path) ? billing_csv_load(path, kind, reader->billing->currency, error)
                                                : yaml_file_load(path, error);
    if (yaml == NULL)
        return false;
    g_ptr_array_add(reader->files, yaml);
    if (reader->digests != NULL)
        g_string_append(reader->digests, yaml->digest);
    const YamlValue *root = yaml->root;
    if (root->kind == YAML_KIND_LIST)
        return take_list(list, root, error);
    return yaml_check_keys(root, keys, error) && read_currency(reader, yaml_get(root, "currency"), error) &&
           take_list(&reader->awards, yaml_get(root, "awards"), error) &&
           take_list(&reader->rates, yaml_get(root, "rates"), error);
}

Billing *billing_read(const YamlValue *root, const Calendar *calendar, GString *digests, GError **error)
{
    g_autoptr(Billing) billing = billing_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_file_free);
    g_autoptr(GHashTable) claims = array_table_new();
    g_autoptr(GHashTable) ids = g_hash_table_new(caseless_hash, caseless_equal);
    Reader reader = {.billing = billing,
                     .calendar = calendar,
                     .digests = digests,
                     .files = files,
                     .awards_of_account = claims,
                     .award_ids = ids};
    if (read_currency(&reader, yaml_get(root, "currency"), error) &&
        find_list(&reader, yaml_get(root, "awards"), &reader.awards, error) &&
        find_list(&reader, yaml_get(root, "rates"), &reader.rates, error) &&
        read_entries(&reader, reader.awards, read_award, error) &&
        read_entries(&reader, reader.rates, read_rate, error) && end_rates(&reader, error) &&
        charging_rules_read(root, calendar, billing, error))
        return g_steal_pointer(&billing);
    return NULL;
}
