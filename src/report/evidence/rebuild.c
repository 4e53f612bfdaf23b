#include "report/evidence/rebuild.h"

#include "model/capture_json.h"
#include "model/cluster_choice.h"
#include "periods/captures.h"
#include "periods/records.h"
#include "periods/terms.h"

#include <inttypes.h>
#include <stdlib.h>

/* `capture` holds a whole file in memory. */
enum { CAPTURES_PER_FILE = 200000 };

typedef struct {
    const Statement *statement;
    Ledger *ledger;
    GArray *clusters; /* Cluster: those of the statement */
    Bag *bag;
    json_t *files;
    GString *commands;
    json_t *inventory, *account_history; /* as in the configuration */
    GError *failure;                     /* the first, after which nothing more is written */

    /* The captures in hand: */
    GString *captures;
    size_t capture_count, capture_files;
} Rebuild;

static void save_file(Rebuild *rebuild, const char *name, const GString *text)
{
    g_autofree char *in_payload = g_strconcat("rebuild/", name, NULL);
    if (rebuild->failure == NULL &&
        output_save(bag_add(rebuild->bag, in_payload), text->str, text->len, &rebuild->failure))
        json_array_append_new(rebuild->files, json_string(in_payload));
}

static void append_json(GString *text, const json_t *value, size_t flags)
{
    char *json = json_dumps(value, TABLE_JSON_FLAGS | flags);
    g_string_append(text, json);
    free(json);
}

/* As `scontrol show node` would have shown it. */
static void append_node(GString *text, const NodePeriod *period)
{
    g_string_append_printf(text, "NodeName=%s\n   Gres=%s", period->node, period->gres->length == 0 ? "(null)" : "");
    for (size_t i = 0; i < period->gres->length; i++) {
        const TresCount *item = &period->gres->items[i];
        g_string_append_printf(text, "%s%s:%" PRId64, i > 0 ? "," : "", item->tres->name + strlen("gres/"),
                               item->count);
    }
    if (period->partitions != NULL)
        g_string_append_printf(text, "\n   Partitions=%s", period->partitions);
    g_string_append(text, "\n\n");
}

static int compare_dates(const void *left, const void *right)
{
    const NodePeriod *a = left, *b = right;
    return a->window.from != b->window.from ? COMPARE(a->window.from, b->window.from)
                                            : COMPARE(a->window.to, b->window.to);
}

/* What inventories said of the nodes, by dates. The rest of their history follows from the dump. */
static GArray *described_periods(const Inventory *inventory, bool with_partitions)
{
    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    FOR_EACH (const NodePeriod, period, inventory_periods(inventory)) {
        if (period->origin != ORIGIN_INVENTORY && period->origin != ORIGIN_HINT)
            continue;
        NodePeriod shown = *period;
        shown.partitions = with_partitions ? period->partitions : NULL;
        NodePeriod *last = periods->len > 0 ? &g_array_index(periods, NodePeriod, periods->len - 1) : NULL;
        if (last != NULL && last->node == period->node && last->window.to == period->window.from &&
            last->gres == period->gres && last->partitions == shown.partitions)
            last->window.to = period->window.to;
        else
            g_array_append_val(periods, shown);
    }
    g_array_sort(periods, compare_dates);
    return periods;
}

static void save_inventory(Rebuild *rebuild, const Cluster *cluster)
{
    const Statement *statement = rebuild->statement;
    g_autoptr(Inventory) inventory =
        period_inventory_history(rebuild->ledger, cluster, statement->window, statement->request.restated);
    /* A partition can be named after a user, and no figure depends on it. */
    g_autoptr(GArray) periods = described_periods(inventory, statement->pseudonyms == NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const NodePeriod, period, periods) {
        append_node(text, period);
        if (period + 1 != period_end && window_equal(period[1].window, period->window))
            continue;
        g_autofree char *name = g_strdup_printf("nodes-%zu.txt", json_array_size(rebuild->inventory) + 1);
        json_t *entry = json_pack("{s:s, s:s}", "file", name, "cluster", cluster->name);
        json_set_window(entry, statement->calendar, period->window);
        json_array_append_new(rebuild->inventory, entry);
        save_file(rebuild, name, text);
        g_string_truncate(text, 0);
    }
}

static int compare_parents(const void *left, const void *right)
{
    const AccountParent *a = left, *b = right;
    return a->account != b->account ? g_strcmp0(a->account, b->account) : COMPARE(a->since, b->since);
}

static void add_account_history(Rebuild *rebuild, const Cluster *cluster)
{
    const Statement *statement = rebuild->statement;
    g_autoptr(GArray) parents =
        period_account_history(rebuild->ledger, cluster, statement->window, statement->request.restated);
    FOR_EACH (AccountParent, step, parents) {
        step->account = pseudonym_if_user(statement->pseudonyms, step->account);
        step->parent = pseudonym_if_user(statement->pseudonyms, step->parent);
    }
    g_array_sort(parents, compare_parents);
    FOR_EACH (const AccountParent, step, parents) {
        json_t *entry =
            json_pack("{s:s, s:s, s:s?}", "cluster", cluster->name, "account", step->account, "parent", step->parent);
        json_set_window(entry, statement->calendar, (Window){step->since, TIME_MAX});
        json_array_append_new(rebuild->account_history, entry);
    }
}

static void flush_captures(Rebuild *rebuild)
{
    if (rebuild->capture_count == 0)
        return;
    g_autofree char *name = g_strdup_printf("captures-%zu.jsonl", ++rebuild->capture_files);
    save_file(rebuild, name, rebuild->captures);
    g_string_append_printf(rebuild->commands, "    gpuledger capture --config gpuledger.yaml %s\n", name);
    g_string_assign(rebuild->captures, CAPTURE_LINES_HEADER);
    rebuild->capture_count = 0;
}

static void add_capture(const Capture *capture, void *context)
{
    Rebuild *rebuild = context;
    g_autoptr(json_t) packed = capture_to_json(capture);
    append_json(rebuild->captures, packed, JSON_COMPACT);
    g_string_append_c(rebuild->captures, '\n');
    if (++rebuild->capture_count == CAPTURES_PER_FILE)
        flush_captures(rebuild);
}

/* A new ledger knows a cluster only by today's name. */
static const char *todays_name(const Rebuild *rebuild, const char *name)
{
    FOR_EACH (const Cluster, cluster, rebuild->clusters) {
        if (name != NULL && cluster_has_had_name(cluster, name))
            return cluster->name;
    }
    return name;
}

/* The keys of awards, rates and charging rules. */
static json_t *billing_as_configured(const Rebuild *rebuild, const Billing *billing)
{
    const Statement *statement = rebuild->statement;
    json_t *keys = json_pack("{s:s?, s:[], s:[], s:[], s:[], s:[]}", "currency", billing->currency, "awards", "rates",
                             "bundles", "factors", "adjustments");
    FOR_EACH (const Award, award, billing->awards) {
        Award renamed = *award;
        renamed.cluster = todays_name(rebuild, award->cluster);
        json_array_append_new(json_object_get(keys, "awards"), award_as_configured(statement, &renamed));
    }
    FOR_EACH (const Rate, rate, billing->rates)
        json_array_append_new(json_object_get(keys, "rates"), rate_as_configured(statement, rate));
    FOR_EACH (const Rule, rule, billing->rules) {
        Rule renamed = *rule;
        renamed.cluster = todays_name(rebuild, rule->cluster);
        json_array_append_new(json_object_get(keys, rule_is_bundle(rule) ? "bundles" : "factors"),
                              rule_as_configured(statement, &renamed));
    }
    FOR_EACH (const Adjustment, adjustment, billing->adjustments)
        json_array_append_new(json_object_get(keys, "adjustments"), adjustment_as_configured(statement, adjustment));
    return keys;
}

/* JSON is YAML, and needs no rules of its own for quoting. Each element of a list gets a line. */
static void append_settings(GString *text, json_t *settings)
{
    for (void *member = json_object_iter(settings); member != NULL; member = json_object_iter_next(settings, member)) {
        const json_t *value = json_object_iter_value(member);
        g_string_append_printf(text, "%s:", json_object_iter_key(member));
        for (size_t i = 0; i < json_array_size(value); i++)
            append_json(g_string_append(text, "\n  - "), json_array_get(value, i), 0);
        if (!json_is_array(value) && !json_is_null(value))
            append_json(g_string_append_c(text, ' '), value, 0);
        g_string_append_c(text, '\n');
    }
}

static json_t *mig_shares_as_configured(GHashTable *configured)
{
    json_t *shares = json_object();
    g_autoptr(GList) types = g_list_sort(g_hash_table_get_keys(configured), (GCompareFunc)g_strcmp0);
    for (const GList *type = types; type != NULL; type = type->next)
        json_object_set_new(shares, type->data, json_real(*(double *)g_hash_table_lookup(configured, type->data)));
    return shares;
}

static void save_configuration(Rebuild *rebuild, const char *name, const Billing *billing)
{
    const Statement *statement = rebuild->statement;
    json_t *clusters = json_array();
    FOR_EACH (const Cluster, cluster, rebuild->clusters)
        json_array_append_new(clusters, json_string(cluster->name));
    g_autoptr(json_t) settings = json_pack(
        "{s:{s:s}, s:s, s:o, s:s, s:s?, s:o, s:O, s:O}", "source", "dump", "dump.sql", "ledger", "ledger.db", "cluster",
        clusters, "timezone", calendar_zone(statement->calendar), "facility", statement->settings->facility,
        "mig_shares", mig_shares_as_configured(statement->settings->mig_shares), "inventory", rebuild->inventory,
        "account_history", rebuild->account_history);
    if (statement->cpus != NULL)
        json_object_set_new(settings, "cpu_jobs", json_true());
    g_autoptr(json_t) terms = billing_as_configured(rebuild, billing);
    g_autoptr(GString) text = g_string_new("# ../README.txt says how to use this.\n");
    append_settings(text, settings);
    append_settings(text, terms);
    save_file(rebuild, name, text);
}

/* One configuration has one set of terms. Time that had others is closed with those, which then stay. */
static void save_configurations(Rebuild *rebuild)
{
    const Statement *statement = rebuild->statement;
    Window used = {MIN(statement->grant_timeline->edges[0], statement->window.from), statement->window.to};
    const Billing *latest = billing_history_at(statement->billing, used.to - 1, &(int64_t){TIME_MAX});
    save_configuration(rebuild, "gpuledger.yaml", latest);

    /* A grant's earlier use was worked out at the close, with the terms of that day. */
    g_autoptr(BillingHistory) before = NULL;
    if (used.from < statement->stored_before && rebuild->failure == NULL)
        before = terms_history_before(
            rebuild->ledger, &g_array_index(statement->closings, Closing, 0),
            billing_history_at(statement->billing, statement->stored_before, &(int64_t){TIME_MAX}), &rebuild->failure);

    g_autofree char *latest_text = billing_to_text(latest);
    size_t count = 0;
    for (Window part = used; part.from < used.to; part = (Window){part.to, used.to}) {
        bool is_before = before != NULL && part.from < statement->stored_before;
        part.to = is_before ? statement->stored_before : part.to;
        const Billing *billing = billing_history_at(is_before ? before : statement->billing, part.from, &part.to);
        g_autofree char *text = billing_to_text(billing);
        if (g_str_equal(text, latest_text))
            continue;
        g_autofree char *name = g_strdup_printf("closed-%zu.yaml", ++count);
        save_configuration(rebuild, name, billing);
        g_string_append_printf(rebuild->commands, "    gpuledger close --config %s --from %s --to %s --reason audit\n",
                               name, calendar_format(statement->calendar, part.from).text,
                               calendar_format(statement->calendar, part.to).text);
    }
}

bool rebuild_save(const Selection *selection, const Statement *statement, Bag *bag, json_t *files, GString *commands,
                  GError **error)
{
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        if (g_ptr_array_find(statement->clusters, cluster->name, NULL))
            g_array_append_val(clusters, *cluster);
    }
    g_autoptr(json_t) inventory = json_array();
    g_autoptr(json_t) account_history = json_array();
    g_autoptr(GString) captures = g_string_new(CAPTURE_LINES_HEADER);
    Rebuild rebuild = {statement,       selection->ledger,   clusters, bag, files, commands, inventory,
                       account_history, .captures = captures};
    FOR_EACH (const Cluster, cluster, clusters) {
        save_inventory(&rebuild, cluster);
        add_account_history(&rebuild, cluster);
        period_visit_captures(rebuild.ledger, cluster, statement->window, statement->request.restated, add_capture,
                              &rebuild);
    }
    flush_captures(&rebuild);
    g_string_append(commands, "    gpuledger run --config gpuledger.yaml\n");
    save_configurations(&rebuild);
    if (rebuild.failure == NULL)
        return true;
    g_propagate_error(error, rebuild.failure);
    return false;
}
