/* inventory_record.c: adds today's inventory to the facts, and says what has changed in it. */
#include "engine/node_history.h"

#include "ledger/audit/findings.h"
#include "ledger/facts/nodes.h"
#include "placement/counts.h"

/* The nodes whose GPUs have changed, with the first as an example. */
typedef struct {
    GPtrArray *nodes;
    NodeDescription before, now; /* all zero while there is none */
} Changes;

typedef struct {
    const EngineSettings *settings;
    Ledger *ledger;
    const Cluster *cluster;
    InventoryReading reading;
    int64_t last_horizon; /* that of the reading before, or 0 */
    Changes undated, dated;
} Recording;

/* Sets of descriptions, in which two count as one if they are from the same entry, or also about the same node. */
static guint hash_entry(gconstpointer key)
{
    return g_int64_hash(&((const NodeDescription *)key)->dates.from);
}

static gboolean same_entry(gconstpointer left, gconstpointer right)
{
    const NodeDescription *a = left, *b = right;
    return a->is_live == b->is_live && a->dates.from == b->dates.from && (a->is_live || a->dates.to == b->dates.to);
}

static guint hash_entry_and_node(gconstpointer key)
{
    return hash_entry(key) ^ g_direct_hash(((const NodeDescription *)key)->node);
}

static gboolean same_entry_and_node(gconstpointer left, gconstpointer right)
{
    return ((const NodeDescription *)left)->node == ((const NodeDescription *)right)->node && same_entry(left, right);
}

static void note_change(Recording *recording, const NodeDescription *before, const NodeDescription *now)
{
    Changes *changes = description_is_dated(now) ? &recording->dated : &recording->undated;
    if (changes->nodes->len == 0)
        *changes = (Changes){changes->nodes, *before, *now};
    g_ptr_array_add(changes->nodes, (gpointer)now->node);
}

/* `last` is what the same entry last said of the node, or NULL. */
static void record_description(Recording *recording, NodeDescription description, const NodeDescription *last)
{
    bool is_listed = last != NULL && !last->retired;
    if (is_listed && description.is_live)
        return;
    if (is_listed && last->gres == description.gres && last->partitions == description.partitions)
        return;
    if (description.is_live) {
        description.dates.to = MIN(recording->reading.horizon, recording->reading.read_at);
        if (!description_is_dated(&description)) /* its time has not begun */
            return;
    }
    description.reading = recording->reading.number;
    description.since = last != NULL ? recording->last_horizon : 0;
    if (last != NULL && (is_listed || !description_is_dated(last)) && !counts_equal(last->gres, description.gres))
        note_change(recording, last, &description);
    ledger_add_node_description(recording->ledger, recording->cluster, &description);
}

/* Without any undated entry today, the last undated inventory still applies. A dated entry counts only while the
 * configuration has it. */
static void record_absence(Recording *recording, const NodeDescription *last, bool entry_remains)
{
    bool is_dated = description_is_dated(last);
    if (last->retired || (!is_dated && !entry_remains) || (last->is_live && entry_remains))
        return;
    NodeDescription absence = *last;
    absence.retired = true;
    absence.reading = recording->reading.number;
    absence.since = recording->reading.horizon;
    if (is_dated && entry_remains)
        note_change(recording, last, &absence);
    ledger_add_node_description(recording->ledger, recording->cluster, &absence);
}

static void record_differences(Recording *recording, const GArray *today)
{
    g_autoptr(GArray) stored = ledger_node_descriptions(recording->ledger, recording->cluster);
    g_autoptr(GHashTable) latest = g_hash_table_new(hash_entry_and_node, same_entry_and_node);
    g_autoptr(GHashTable) entries = g_hash_table_new(hash_entry, same_entry);
    FOR_EACH (NodeDescription, description, stored)
        g_hash_table_add(latest, description);
    FOR_EACH (NodeDescription, description, today) {
        record_description(recording, *description, g_hash_table_lookup(latest, description));
        g_hash_table_remove(latest, description);
        g_hash_table_add(entries, description);
    }
    FOR_EACH (const NodeDescription, description, stored) {
        if (g_hash_table_lookup(latest, description) == description)
            record_absence(recording, description, g_hash_table_contains(entries, description));
    }
}

static const char *gres_words(const NodeDescription *description)
{
    return description->retired ? "no entry" : description->gres->length > 0 ? description->gres->text : "no GPUs";
}

/* Since when the history gives the node the GPUs of `description`; TIME_MAX if it ends with others. */
static int64_t counted_from(const Inventory *history, const NodeDescription *description)
{
    int64_t from = TIME_MAX;
    bool had_others = false;
    FOR_EACH (const NodePeriod, period, inventory_periods(history)) {
        if (period->node != description->node)
            continue;
        bool has_them = counts_equal(period->gres, description->gres);
        had_others |= !has_them;
        from = has_them ? MIN(from, period->window.from) : TIME_MAX;
    }
    return had_others || from == TIME_MAX ? from : 0;
}

/* What the ledger makes of a change in the undated inventory. The caller frees it. */
static char *describe_effect(const Recording *recording)
{
    g_autoptr(Inventory) history = node_history_from_facts(recording->ledger, recording->cluster, NULL);
    int64_t from = counted_from(history, &recording->undated.now);
    if (from == TIME_MAX)
        return g_strdup("Slurm's registration or a dated entry says otherwise, so the change does not count so far. If "
                        "it is a mistake, put the inventory right");
    if (from == 0)
        return g_strdup(
            "The earlier entry is taken for a mistake, so the new GPUs also count for older jobs. If that is "
            "so, no action is needed. If not, add an inventory entry with `from` and `to` for that time");
    return g_strdup_printf("The new GPUs count from %s, and older jobs keep the old ones. If that is so, no action is "
                           "needed. If the new entry is a mistake, put it right; if the old one was, run `gpuledger "
                           "run --correct-inventory` once",
                           calendar_format(recording->settings->calendar, from).text);
}

static void report_changes(const Recording *recording, const Changes *changes, const char *where, const char *effect)
{
    g_autofree char *nodes = hostlist_compress((const char *const *)changes->nodes->pdata, changes->nodes->len);
    const FindingKind *kind = finding_kind(FINDING_INVENTORY_CHANGED);
    g_autoptr(GPtrArray) findings = findings_new();
    findings_add(findings, kind, nodes, (Window){recording->last_horizon, recording->last_horizon + 1}, 0,
                 "%s has changed for %s: %s had %s and now has %s. %s.", where, nodes, changes->now.node,
                 gres_words(&changes->before), gres_words(&changes->now), effect);
    /* This supersedes what was said of the same nodes before, and is news even if the horizon has not moved. */
    int64_t now = recording->settings->now;
    ledger_resolve_finding(recording->ledger, recording->cluster, kind->id, nodes, now);
    ledger_add_findings(recording->ledger, recording->cluster, SCOPE_RECORD, 0, findings, now);
}

/* A correction is the answer to the finding about the latest change. */
static void resolve_latest_change(const Recording *recording)
{
    const char *id = finding_kind(FINDING_INVENTORY_CHANGED)->id;
    FindingFilter filter = {.states = FINDING_ANY_STATE, .cluster = recording->cluster->name, .id = id};
    g_autoptr(GArray) findings = ledger_findings(recording->ledger, &filter);
    const Finding *latest = NULL;
    FOR_EACH (const StoredFinding, stored, findings) {
        if (latest == NULL || stored->finding.window.from >= latest->window.from)
            latest = &stored->finding;
    }
    if (latest != NULL)
        ledger_resolve_finding(recording->ledger, recording->cluster, id, latest->subject, recording->settings->now);
}

/* One finding for each list of such GRES, with all its nodes. */
static void report_uncounted(const Recording *recording, const GArray *today)
{
    g_autoptr(GPtrArray) findings = findings_new();
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    FOR_EACH (const NodeDescription, first, today) {
        if (first->uncounted == NULL || !g_hash_table_add(reported, (gpointer)first->uncounted))
            continue;
        g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
        FOR_EACH (const NodeDescription, description, today) {
            if (description->uncounted == first->uncounted)
                g_hash_table_add(nodes, (gpointer)description->node);
        }
        g_autofree char *list = hostlist_of_set(nodes);
        findings_add(findings, finding_kind(FINDING_GRES_NOT_COUNTED), first->uncounted, NO_TIME, 0,
                     "the GRES %s on %s is not counted, since only gpu, shard and mps are", first->uncounted, list);
    }
    ledger_replace_findings(recording->ledger, recording->cluster, SCOPE_INVENTORY, 0, findings,
                            recording->settings->now);
}

void node_history_record(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, const GArray *today,
                         bool corrects)
{
    InventoryReading last = ledger_last_inventory_reading(ledger, cluster);
    g_autoptr(GPtrArray) undated = g_ptr_array_new();
    g_autoptr(GPtrArray) dated = g_ptr_array_new();
    Recording recording = {.settings = settings,
                           .ledger = ledger,
                           .cluster = cluster,
                           .reading = {last.number + 1, settings->now, cluster->horizon, corrects},
                           .last_horizon = MIN(last.horizon, cluster->horizon),
                           .undated.nodes = undated,
                           .dated.nodes = dated};
    ledger_add_inventory_reading(ledger, cluster, &recording.reading);
    record_differences(&recording, today);
    report_uncounted(&recording, today);

    if (corrects && recording.undated.now.gres == NULL)
        resolve_latest_change(&recording);
    if (!corrects && recording.undated.now.gres != NULL) {
        g_autofree char *effect = describe_effect(&recording);
        report_changes(&recording, &recording.undated, "the inventory", effect);
    }
    if (recording.dated.now.gres != NULL)
        report_changes(&recording, &recording.dated, "a dated entry of the inventory",
                       "The jobs between its dates are placed again. If that is meant, no action is needed");
}
