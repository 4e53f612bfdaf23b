#include "config/config.h"

#include "base/error.h"
#include "base/strings.h"
#include "config/billing.h"
#include "config/source.h"
#include "config/yaml_file.h"

#include <string.h>

enum {
    DEFAULT_COMMAND_TIMEOUT = 300,
    DEFAULT_RUNAWAY_DAYS = 30,
};

static const char local_path[] = "gpuledger.yaml";
static const char system_path[] = "/etc/gpuledger/gpuledger.yaml";

/* Slurm keeps cluster names in lower case, however slurm.conf spells them. */
static bool cluster_read(const YamlValue *value, const char **name, GError **error)
{
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    if (text == NULL)
        return true;
    if (strpbrk(text, ", ") != NULL)
        return yaml_fail(value, error, "'%s' is not one cluster's name\nhint: write several as a list: [a, b]", text);
    g_autofree char *lower = g_ascii_strdown(text, -1); /* Slurm leaves other letters as they are */
    *name = g_intern_string(lower);
    return true;
}

static bool clusters_read(const YamlValue *list, GPtrArray *clusters, GError **error)
{
    for (size_t i = 0; i < yaml_length(list); i++) {
        const char *name = NULL;
        if (!cluster_read(yaml_item(list, i), &name, error))
            return false;
        if (!g_ptr_array_find(clusters, name, NULL))
            g_ptr_array_add(clusters, (gpointer)name);
    }
    return true;
}

static bool timezone_read(const YamlValue *value, char **zone, GError **error)
{
    if (!yaml_read_string(value, zone, error))
        return false;
    if (value == NULL)
        return true;
    g_autoptr(GError) unknown = NULL;
    g_autoptr(Calendar) calendar = calendar_new(*zone, &unknown);
    return calendar != NULL || yaml_fail(value, error, "%s", unknown->message);
}

char **config_scontrol_argv(const Config *config, const char *cluster, const char *const *arguments)
{
    g_autofree char *option = cluster != NULL ? g_strconcat("--clusters=", cluster, NULL) : NULL;
    g_auto(GStrv) command = strings_join((const char *const *)config->scontrol_command, (const char *[]){option, NULL});
    return strings_join((const char *const *)command, arguments);
}

static bool inventory_entry_read(const YamlValue *value, const Config *config, const Calendar *calendar,
                                 InventoryEntry *entry, GError **error)
{
    static const char *const keys[] = {"file", "command", "cluster", "from", "to", NULL};
    if (value->kind != YAML_KIND_MAP)
        return yaml_read_path(value, &entry->file, error);
    if (!yaml_check_keys(value, keys, error) || !yaml_read_path(yaml_get(value, "file"), &entry->file, error) ||
        !yaml_read_command(yaml_get(value, "command"), &entry->command, error) ||
        !cluster_read(yaml_get(value, "cluster"), &entry->cluster, error))
        return false;
    if ((entry->file == NULL) == (entry->command == NULL))
        return yaml_fail(value, error, "an inventory entry takes either 'file' or 'command'");
    if (yaml_get(value, "from") != NULL || yaml_get(value, "to") != NULL) {
        entry->dates = ALL_TIME;
        if (!yaml_read_window(value, calendar, &entry->dates, error))
            return false;
    }
    if (entry->command != NULL && entry->command[1] == NULL && strcmp(entry->command[0], "scontrol") == 0) {
        g_strfreev(entry->command);
        entry->command = config_scontrol_argv(config, entry->cluster, (const char *const[]){"show", "node", NULL});
    }
    return true;
}

static bool inventory_settings_read(const YamlValue *list, Config *config, const Calendar *calendar, GError **error)
{
    InventorySettings *inventory = &config->inventory;
    inventory->command_timeout = config->command_timeout;
    inventory->count = yaml_length(list);
    inventory->entries = g_new0(InventoryEntry, inventory->count);
    for (size_t i = 0; i < inventory->count; i++) {
        if (!inventory_entry_read(yaml_item(list, i), config, calendar, &inventory->entries[i], error))
            return false;
    }
    return true;
}

static bool account_history_read(const YamlValue *list, const Calendar *calendar, GArray *history, GError **error)
{
    static const char *const keys[] = {"account", "parent", "from", "cluster", NULL};
    for (size_t i = 0; i < yaml_length(list); i++) {
        const YamlValue *value = yaml_item(list, i);
        const char *cluster = NULL, *account = NULL, *parent = NULL;
        Window dates = ALL_TIME;
        if (!yaml_check_keys(value, keys, error) || yaml_require(value, "account", error) == NULL ||
            !yaml_read_text(yaml_get(value, "account"), &account, error) ||
            !yaml_read_text(yaml_get(value, "parent"), &parent, error) ||
            !cluster_read(yaml_get(value, "cluster"), &cluster, error) ||
            !yaml_read_window(value, calendar, &dates, error))
            return false;
        AccountHistoryEntry entry = {cluster, {intern_lower(account), intern_lower(parent), dates.from}};
        g_array_append_val(history, entry);
    }
    return true;
}

static bool severity_read(const YamlValue *value, Severity *severity, GError **error)
{
    const char *text = severity_name(SEVERITY_ERROR);
    if (!yaml_read_text(value, &text, error))
        return false;
    for (*severity = SEVERITY_NOTICE; *severity <= SEVERITY_ERROR; (*severity)++) {
        if (g_ascii_strcasecmp(text, severity_name(*severity)) == 0)
            return true;
    }
    return yaml_fail(value, error, "'%s' must be error, warning or notice, not '%s'", value->key, text);
}

static bool fiscal_start_read(const YamlValue *value, FiscalStart *start, GError **error)
{
    enum { COMMON_YEAR = 2025 };
    const char *text = "01-01";
    if (!yaml_read_text(value, &text, error))
        return false;
    g_auto(GStrv) parts = g_strsplit(text, "-", 2);
    int64_t month = 0;
    int64_t day = 0;
    if (parts[1] == NULL || !g_ascii_string_to_signed(parts[0], 10, 1, 12, &month, NULL) ||
        !g_ascii_string_to_signed(parts[1], 10, 1, g_date_get_days_in_month((GDateMonth)month, COMMON_YEAR), &day,
                                  NULL))
        return yaml_fail(value, error, "'%s' must be a month and a day, not '%s'\nhint: 1 October is 10-01", value->key,
                         text);
    *start = (FiscalStart){(int)month, (int)day};
    return true;
}

static bool share_read(const YamlValue *value, double *share, GError **error)
{
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    char *rest = NULL;
    *share = g_ascii_strtod(text, &rest);
    rest += strspn(rest, " ");
    if (*rest == '/') {
        double whole = g_ascii_strtod(rest + 1, &rest);
        *share = whole > 0 ? *share / whole : 0;
    }
    if (*rest == '\0' && *share > 0 && *share <= 1)
        return true;
    return yaml_fail(value, error, "the share of '%s' must be above 0 and at most 1, not '%s'\nhint: write 0.5 or 3/7",
                     value->key, text);
}

static bool mig_shares_read(const YamlValue *map, GHashTable *shares, GError **error)
{
    if (map != NULL && map->kind != YAML_KIND_MAP)
        return yaml_fail(map, error, "'%s' takes a share for each type\nhint: write {3g.40gb: 3/7}", map->key);
    for (size_t i = 0; map != NULL && i < map->count; i++) {
        const YamlValue *entry = map->items[i];
        g_autofree double *share = g_new(double, 1);
        if (!share_read(entry, share, error))
            return false;
        if (!g_hash_table_insert(shares, (gpointer)tres_get(GRES_GPU, entry->key)->type, g_steal_pointer(&share)))
            return yaml_fail(entry, error, "'%s' is given twice\nhint: types are compared without regard to case",
                             entry->key);
    }
    return true;
}

static bool sections_read(const YamlValue *list, char ***names, GError **error)
{
    *names = list != NULL ? g_new0(char *, yaml_length(list) + 1) : NULL;
    for (size_t i = 0; i < yaml_length(list); i++) {
        if (!yaml_read_string(yaml_item(list, i), &(*names)[i], error))
            return false;
    }
    return true;
}

static bool statement_settings_read(const YamlValue *map, StatementSettings *settings, GError **error)
{
    static const char *const keys[] = {"logo", "contact", "sections", "facility_sections", NULL};
    return yaml_check_keys(map, keys, error) && yaml_read_path(yaml_get(map, "logo"), &settings->logo, error) &&
           yaml_read_string(yaml_get(map, "contact"), &settings->contact, error) &&
           sections_read(yaml_get(map, "sections"), &settings->sections, error) &&
           sections_read(yaml_get(map, "facility_sections"), &settings->facility_sections, error);
}

static bool config_read(const YamlValue *root, Config *config, GError **error)
{
    static const char *const keys[] = {"source",
                                       "cluster",
                                       "timezone",
                                       "ledger",
                                       "inventory",
                                       "scontrol_command",
                                       "sreport_command",
                                       "command_timeout",
                                       "tolerance",
                                       "fail_on",
                                       "runaway_after",
                                       "cpu_jobs",
                                       "mig_shares",
                                       "fiscal_start",
                                       "metrics_file",
                                       "facility",
                                       "statement",
                                       "pdf_command",
                                       "pseudonym_key_file",
                                       "awards",
                                       "rates",
                                       "factors",
                                       "bundles",
                                       "adjustments",
                                       "currency",
                                       "account_history",
                                       NULL};
    config->has_source = yaml_get(root, "source") != NULL;
    return yaml_check_keys(root, keys, error) &&
           source_settings_read(yaml_get(root, "source"), &config->source, error) &&
           clusters_read(yaml_get(root, "cluster"), config->clusters, error) &&
           timezone_read(yaml_get(root, "timezone"), &config->timezone, error) &&
           yaml_read_command(yaml_get(root, "scontrol_command"), &config->scontrol_command, error) &&
           yaml_read_command(yaml_get(root, "sreport_command"), &config->sreport_command, error) &&
           yaml_read_timeout(yaml_get(root, "command_timeout"), DEFAULT_COMMAND_TIMEOUT, &config->command_timeout,
                             error) &&
           yaml_read_duration(yaml_get(root, "tolerance"), 0, &config->tolerance, error) &&
           severity_read(yaml_get(root, "fail_on"), &config->fail_on, error) &&
           yaml_read_duration(yaml_get(root, "runaway_after"), 1, &config->runaway_after, error) &&
           yaml_read_bool(yaml_get(root, "cpu_jobs"), &config->source.cpu_jobs, error) &&
           mig_shares_read(yaml_get(root, "mig_shares"), config->mig_shares, error) &&
           fiscal_start_read(yaml_get(root, "fiscal_start"), &config->fiscal_start, error) &&
           yaml_read_path(yaml_get(root, "metrics_file"), &config->metrics_file, error) &&
           yaml_read_string(yaml_get(root, "facility"), &config->facility, error) &&
           statement_settings_read(yaml_get(root, "statement"), &config->statement, error) &&
           yaml_read_command(yaml_get(root, "pdf_command"), &config->pdf_command, error) &&
           yaml_read_path(yaml_get(root, "pseudonym_key_file"), &config->pseudonym_key_file, error) &&
           yaml_read_path(yaml_get(root, "ledger"), &config->ledger, error);
}

/* A trial with another ledger must not overwrite the metrics of the configured one. */
static bool choose_ledger(const YamlValue *root, const char *path, Config *config, GError **error)
{
    if (path == NULL)
        return yaml_require(root, "ledger", error) != NULL;
    g_autofree char *here = g_get_current_dir();
    g_autofree char *configured = config->ledger;
    config->ledger = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    if (configured != NULL && strcmp(configured, config->ledger) != 0)
        g_clear_pointer(&config->metrics_file, g_free);
    return true;
}

static YamlFile *config_find(bool is_needed, GError **error)
{
    const char *named = g_getenv("GPULEDGER_CONFIG");
    if (named != NULL && named[0] != '\0')
        return yaml_file_load(named, error);
    if (g_file_test(local_path, G_FILE_TEST_EXISTS))
        return yaml_file_load_trusted(local_path, error);
    if (g_file_test(system_path, G_FILE_TEST_EXISTS))
        return yaml_file_load(system_path, error);
    if (!is_needed)
        return yaml_file_parse("", "", 0, error);
    error_set(error, ERROR_INPUT,
              "found no configuration at ./%s or %s\nhint: name one with --config FILE or GPULEDGER_CONFIG, or do "
              "without one through --ledger FILE",
              local_path, system_path);
    return NULL;
}

bool config_is_present(const char *path)
{
    const char *named = g_getenv("GPULEDGER_CONFIG");
    return path != NULL || (named != NULL && named[0] != '\0') || g_file_test(local_path, G_FILE_TEST_EXISTS) ||
           g_file_test(system_path, G_FILE_TEST_EXISTS);
}

Config *config_load(const char *path, const char *ledger, LedgerZoneReader *read_ledger_zone, GError **error)
{
    g_autoptr(YamlFile) yaml = path != NULL ? yaml_file_load(path, error) : config_find(ledger == NULL, error);
    if (yaml == NULL)
        return NULL;

    g_autoptr(Config) config = g_new0(Config, 1);
    config->path = *yaml->path != '\0' ? g_strdup(yaml->path) : NULL;
    config->clusters = g_ptr_array_new();
    config->account_history = g_array_new(FALSE, FALSE, sizeof(AccountHistoryEntry));
    config->scontrol_command = g_strdupv((char **)(const char *[]){"scontrol", NULL});
    config->runaway_after = (int64_t)DEFAULT_RUNAWAY_DAYS * DAY_SECONDS;
    config->mig_shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!config_read(yaml->root, config, error) || !choose_ledger(yaml->root, ledger, config, error))
        return NULL;
    /* Without `timezone`, a ledger keeps the zone that it was started in, also when it is read on another machine. */
    const char *zone = config->timezone;
    if (zone == NULL)
        read_ledger_zone(config->ledger, &zone, NULL);
    const Calendar *calendar = config->calendar = calendar_new(zone, error);
    if (calendar == NULL || !inventory_settings_read(yaml_get(yaml->root, "inventory"), config, calendar, error) ||
        !account_history_read(yaml_get(yaml->root, "account_history"), calendar, config->account_history, error))
        return NULL;
    g_autoptr(GString) digests = g_string_new(yaml->digest);
    config->billing = billing_read(yaml->root, calendar, digests, error);
    bool names_files = !g_str_equal(digests->str, yaml->digest);
    config->digest =
        names_files ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, digests->str, -1) : g_strdup(yaml->digest);
    return config->billing != NULL ? g_steal_pointer(&config) : NULL;
}

void config_free(Config *config)
{
    char *const texts[] = {config->path,
                           config->digest,
                           config->timezone,
                           config->ledger,
                           config->metrics_file,
                           config->facility,
                           config->statement.logo,
                           config->statement.contact,
                           config->pseudonym_key_file};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (size_t i = 0; i < config->inventory.count; i++) {
        g_free(config->inventory.entries[i].file);
        g_strfreev(config->inventory.entries[i].command);
    }
    g_free(config->inventory.entries);
    source_settings_clear(&config->source);
    g_strfreev(config->scontrol_command);
    g_strfreev(config->sreport_command);
    g_strfreev(config->pdf_command);
    g_strfreev(config->statement.sections);
    g_strfreev(config->statement.facility_sections);
    g_ptr_array_unref(config->clusters);
    g_array_unref(config->account_history);
    g_hash_table_unref(config->mig_shares);
    billing_free(config->billing);
    g_clear_pointer(&config->calendar, calendar_free);
    g_free(config);
}
