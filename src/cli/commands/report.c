#include "cli/command.h"
#include "cli/node_option.h"
#include "report/usage/cpus.h"
#include "report/usage/usage_report.h"
#include "report/usage/usage_table.h"

/* A list's option can be repeated, and each of its values can hold several names between commas. */
static struct {
    char **keys, **nodes, **types, **accounts, **users, **partitions, **qos, **jobs, **awards, **tres;
    gboolean with_subaccounts, without_steps, cost, restated;
} options;

/* GLib takes a file name as it is, whatever the locale, and so these values too. */
#define LIST G_OPTION_ARG_FILENAME_ARRAY

static const GOptionEntry entries[] = {
    {"by", 0, 0, LIST, &options.keys, "Group by these keys (default: node,type)", "KEYS"},
    {"nodes", 0, 0, LIST, &options.nodes, "Only these nodes, such as 'a[01-04],gpu7'", "HOSTLIST"},
    {"node", 0, G_OPTION_FLAG_HIDDEN, LIST, &options.nodes, NULL, NULL},
    {"type", 0, 0, LIST, &options.types, "Only these GPU types; '" FILTER_UNTYPED "' for GPUs without one", "NAMES"},
    {"account", 0, 0, LIST, &options.accounts, "Only these accounts, without their sub-accounts", "NAMES"},
    {"sub-accounts", 0, 0, G_OPTION_ARG_NONE, &options.with_subaccounts, "Make --account include sub-accounts", NULL},
    {"user", 0, 0, LIST, &options.users, "Only these users", "NAMES"},
    {"partition", 0, 0, LIST, &options.partitions, "Only these partitions", "NAMES"},
    {"qos", 0, 0, LIST, &options.qos, "Only these QOS", "NAMES"},
    {"job", 0, 0, LIST, &options.jobs, "Only these jobs, such as 17, 17_3 or 17+1", "IDS"},
    {"award", 0, 0, LIST, &options.awards, "Only these awards; '" FILTER_UNASSIGNED "' for usage without one", "IDS"},
    {"without-steps", 0, 0, G_OPTION_ARG_NONE, &options.without_steps,
     "Only GPUs held on nodes where the job never ran a step", NULL},
    {"cost", 0, 0, G_OPTION_ARG_NONE, &options.cost, "Add weighted hours and cost, as reports on awards do", NULL},
    {"tres", 0, 0, LIST, &options.tres, "Add these of cpu, mem and billing; --by is then account by default", "NAMES"},
    {"restated", 0, 0, G_OPTION_ARG_NONE, &options.restated, "Include corrections to closed periods", NULL},
    {0},
};

/* An empty value is refused, since it is usually an unset shell variable, and would select everything. */
static bool split(char *const *values, const char *option, GPtrArray *names, GError **error)
{
    for (; values != NULL && *values != NULL; values++) {
        guint before = names->len;
        g_auto(GStrv) parts = g_strsplit(*values, ",", -1);
        for (char **part = parts; *part != NULL; part++) {
            if (*g_strstrip(*part) != '\0')
                g_ptr_array_add(names, (void *)g_intern_string(*part));
        }
        if (names->len == before)
            return error_set(error, ERROR_INPUT, "--%s is empty\nhint: give one name, or several between commas",
                             option);
    }
    return true;
}

static bool add_label_key(UsageQuery *query, const char *label, GError **error)
{
    for (size_t i = 0; i < LABEL_KEY_LIMIT; i++) {
        if (query->labels[i] == NULL) {
            query->labels[i] = label;
            query->keys[query->key_count++] = (UsageKey)(KEY_LABEL + i);
        }
        if (query->labels[i] == label)
            return true;
    }
    return error_set(error, ERROR_INPUT, "--by takes at most %d labels", LABEL_KEY_LIMIT);
}

static bool add_key(UsageQuery *query, const char *name, GError **error)
{
    if (g_ascii_strncasecmp(name, LABEL_KEY_PREFIX, strlen(LABEL_KEY_PREFIX)) == 0)
        return add_label_key(query, label_name(name + strlen(LABEL_KEY_PREFIX)), error);
    g_autoptr(GString) known = g_string_new(NULL);
    for (UsageKey key = 0; key < REPORT_KEY_COUNT; key++) {
        g_string_append_printf(known, " %s", usage_key_name(key));
        if (g_ascii_strcasecmp(name, usage_key_name(key)) != 0)
            continue;
        if (!usage_query_has(query, key))
            query->keys[query->key_count++] = key;
        return true;
    }
    return error_set(error, ERROR_INPUT, "unknown key '%s' in --by\nhint: the keys are%s label:NAME", name, known->str);
}

static bool read_keys(char *const *values, UsageQuery *query, GError **error)
{
    if (values == NULL && options.tres != NULL)
        return add_key(query, "account", error);
    if (values == NULL)
        return add_key(query, "node", error) && add_key(query, "type", error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool ok = split(values, "by", names, error);
    for (guint i = 0; ok && i < names->len; i++)
        ok = add_key(query, names->pdata[i], error);
    return ok;
}

static bool read_names(char *const *values, const char *option, GHashTable **set, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool ok = split(values, option, names, error);
    for (guint i = 0; i < names->len; i++)
        name_set_add(set, names->pdata[i]);
    return ok;
}

static bool read_jobs(char *const *values, GHashTable **set, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    if (!split(values, "job", ids, error))
        return false;
    FOR_EACH_POINTER (const char, id, ids) {
        if (!g_regex_match_simple("^[1-9][0-9]{0,9}([_+][0-9]{1,10})?$", id, G_REGEX_RAW, 0))
            return error_set(error, ERROR_INPUT,
                             "--job: '%s' is not a job id\nhint: write it as sacct does: 17, 17_3 or 17+1", id);
        name_set_add(set, id);
    }
    return true;
}

static bool read_tres(UsageRequest *request, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (!split(options.tres, "tres", names, error))
        return false;
    FOR_EACH_POINTER (const char, name, names) {
        const Tres *tres = tres_from_any_name(name);
        if (tres == NULL || tres_is_gres(tres))
            return error_set(error, ERROR_INPUT,
                             "--tres cannot add '%s'\nhint: it takes cpu, mem and billing; GPUs are always shown",
                             name);
        request->shows_tres[tres->kind] = request->query.counts_cpus = true;
    }
    return true;
}

static bool check_combination(const UsageQuery *query, GError **error)
{
    if (options.with_subaccounts && options.accounts == NULL)
        return error_set(error, ERROR_INPUT, "--sub-accounts needs an account\nhint: add --account NAME");
    if (usage_query_has(query, KEY_STEP) && options.without_steps)
        return error_set(error, ERROR_INPUT,
                         "--without-steps selects GPUs that no step had\nhint: leave step out of --by");
    if (usage_query_has(query, KEY_STEP) && options.cost)
        return error_set(error, ERROR_INPUT, "steps have no cost, since they overlap\nhint: leave step out of --by");
    return true;
}

static bool read_query(UsageQuery *query, GError **error)
{
    UsageFilter *filter = &query->filter;
    filter->with_subaccounts = options.with_subaccounts;
    filter->without_steps = options.without_steps;
    return read_keys(options.keys, query, error) && node_option_read(options.nodes, &filter->nodes, error) &&
           read_names(options.types, "type", &filter->types, error) &&
           read_names(options.accounts, "account", &filter->accounts, error) &&
           read_names(options.users, "user", &filter->users, error) &&
           read_names(options.partitions, "partition", &filter->partitions, error) &&
           read_names(options.qos, "qos", &filter->qos, error) &&
           read_names(options.awards, "award", &filter->awards, error) &&
           read_jobs(options.jobs, &filter->jobs, error) && check_combination(query, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    UsageRequest request = {.with_cost = options.cost};
    ReportSettings settings = call->report;
    settings.restated = options.restated;
    g_autoptr(Selection) selection =
        read_tres(&request, error) && read_query(&request.query, error) && cpus_check_query(&request.query, error)
            ? selection_open(&settings, LEDGER_READ, error)
            : NULL;
    bool done = selection != NULL && usage_report_save(selection, &request, error);
    usage_filter_clear(&request.query.filter);
    return done ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_report = {
    .name = "report",
    .summary = "Show usage from the ledger, grouped and filtered",
    .examples =
        "  gpuledger report --period last-month\n"
        "  gpuledger report --by account,user --period 2026-Q1 --format xlsx --output q1.xlsx\n"
        "  gpuledger report --by day,type --nodes 'a[01-04]' --format csv\n"
        "  gpuledger report --by step,node --job 4217\n"
        "  gpuledger report --by account,month --tres cpu,mem\n"
        "  gpuledger report --by job,node --without-steps --period yesterday\n"
        "\n"
        "Keys: cluster node type account user partition qos job step award hour day month basis state wckey funder pi\n"
        "An award's label is a key too: label:NAME",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT | TAKES_PSEUDONYMS,
    .formats = "table,csv,json,xlsx,html",
    .options = entries,
    .run = run,
};
