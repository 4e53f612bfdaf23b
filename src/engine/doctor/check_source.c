/* check_source.c: the checks of the source and of each of its clusters. */
#include "engine/doctor/doctor.h"
#include "model/cluster_choice.h"
#include "slurm/releases.h"
#include "source/inventory_files.h"
#include "source/source.h"

#include <inttypes.h>

/* Long enough to hold a month's end, short enough to be light on the server. */
enum { SAMPLE_SECONDS = 35 * DAY_SECONDS };
/* slurmdbd rolls each hour up as it ends. */
enum { USUAL_LAG_SECONDS = 3 * HOUR_SECONDS };

/* What the checks need of a cluster's recent history. */
typedef struct {
    const TresSet *registered; /* by the newest registration; NULL if there is none */
    int64_t registered_at;
    GArray *day_starts; /* int64_t, of the day rows */
} RecentHistory;

static void sample_add(RecentHistory *sample, const FactBatch *batch)
{
    FOR_EACH (const EventRow, event, batch->events) {
        if (event->node == NULL && event->state == 0 && event->start >= sample->registered_at) {
            sample->registered = event->tres;
            sample->registered_at = event->start;
        }
    }
    FOR_EACH (const UsageRow, row, batch->usage) {
        if (row->grain == GRAIN_DAY)
            g_array_append_vals(sample->day_starts, &row->start, 1);
    }
}

static bool sample_read(Source *source, const Cluster *cluster, RecentHistory *sample, GError **error)
{
    int64_t newest = cluster->rolled_to[GRAIN_DAY] != 0 ? cluster->rolled_to[GRAIN_DAY] : cluster->horizon;
    SourceScope scope = {
        .cluster = cluster->name, .history = {MAX(newest - SAMPLE_SECONDS, 0), TIME_MAX}, .accounts = true};
    source_start(source, &scope, 1);
    for (FactBatch *batch = NULL; (batch = source_next(source, error)) != NULL; fact_batch_free(batch))
        sample_add(sample, batch);
    return *error == NULL;
}

/* TresCount: the inventory's sums as Slurm registers them, where an untyped count includes the typed ones. */
static void totals_add(GArray *totals, const Tres *tres, int64_t count)
{
    ((TresCount *)array_element_for(totals, tres))->count += count;
}

static GArray *inventory_totals(const GArray *nodes)
{
    GArray *totals = g_array_new(FALSE, FALSE, sizeof(TresCount));
    FOR_EACH (const NodeDescription, description, nodes) {
        const TresSet *gres = description->gres;
        for (const TresCount *item = gres->items; item < gres->items + gres->length; item++) {
            totals_add(totals, tres_get(item->tres->kind, NULL), item->count);
            /* Shards and MPS take their type from the GPU, so it need not be tracked. */
            if (item->tres->kind == GRES_GPU && item->tres->type != NULL)
                totals_add(totals, item->tres, item->count);
        }
    }
    return totals;
}

/* Leaves one description of each node: that of a dated entry which covers `time`, or else the undated one. */
static void keep_descriptions_at(GArray *nodes, int64_t time)
{
    g_autoptr(GHashTable) in_force = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(NodeDescription));
    g_array_append_vals(all, nodes->data, nodes->len);
    FOR_EACH (NodeDescription, description, all) {
        const NodeDescription *other = g_hash_table_lookup(in_force, description->node);
        bool applies = !description_is_dated(description) || window_contains(description->dates, time);
        if (applies && (other == NULL || description->dates.from > other->dates.from || !description_is_dated(other)))
            g_hash_table_insert(in_force, (gpointer)description->node, description);
    }
    g_array_set_size(nodes, 0);
    FOR_EACH (const NodeDescription, description, all) {
        if (g_hash_table_lookup(in_force, description->node) == description)
            g_array_append_vals(nodes, description, 1);
    }
}

static void compare_totals(Checkup *checkup, const GArray *totals, const TresSet *registered)
{
    g_autoptr(GString) untracked = g_string_new("");
    g_autoptr(GString) differing = g_string_new("");
    FOR_EACH (const TresCount, own, totals) {
        const TresCount *slurms = tres_set_find(registered, own->tres);
        if (slurms == NULL)
            g_string_append_printf(untracked, ",%s", own->tres->name);
        else if (slurms->count != own->count)
            g_string_append_printf(differing, "; %s is %" PRId64 " against %" PRId64, own->tres->name, own->count,
                                   slurms->count);
    }
    if (untracked->len > 0)
        checkup_add(checkup, "tres", CHECK_WARNING,
                    "the inventory has GRES that Slurm does not track: %s\n"
                    "hint: add %s to AccountingStorageTRES in slurm.conf and restart slurmctld",
                    untracked->str + 1, untracked->str + 1);
    else
        checkup_add(checkup, "tres", CHECK_OK, "everything in the inventory is tracked");
    if (differing->len > 0)
        checkup_add(checkup, "inventory", CHECK_WARNING,
                    "the inventory differs from the cluster's registration: %s\n"
                    "hint: save `scontrol show node` again. If the inventory is right, sreport's capacity is wrong; "
                    "Slurm before 19.05.7 and 20.02.3 registers each type as 0",
                    differing->str + 2);
    else
        checkup_add(checkup, "inventory", CHECK_OK, "its totals equal the cluster's registration");
}

static void check_tres(Checkup *checkup, const RecentHistory *sample)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GArray) nodes = inventory_read(checkup->settings->inventory, checkup->cluster, &failure);
    if (nodes != NULL)
        keep_descriptions_at(nodes, checkup->settings->now);
    if (nodes != NULL && nodes->len > 0 && sample->registered != NULL) {
        g_autoptr(GArray) totals = inventory_totals(nodes);
        compare_totals(checkup, totals, sample->registered);
        return;
    }
    if (sample->registered == NULL || sample->registered->length == 0)
        checkup_add(checkup, "tres", CHECK_WARNING,
                    "older rows have GPUs, but no current registration does\n"
                    "hint: check AccountingStorageTRES in slurm.conf, and that slurmctld reaches slurmdbd");
    else
        checkup_add(checkup, "tres", CHECK_OK, "the cluster registers %s", sample->registered->text);
    if (nodes == NULL)
        checkup_add_failure(checkup, "inventory", failure);
    else if (nodes->len == 0)
        checkup_add(checkup, "inventory", CHECK_WARNING,
                    "there is none, so node capacities and some GPU types are unknown\n"
                    "hint: run `scontrol show node > nodes.txt` and set `inventory: [nodes.txt]`");
}

static void check_timezone(Checkup *checkup, const RecentHistory *sample)
{
    const Calendar *calendar = checkup->settings->calendar;
    FOR_EACH (const int64_t, start, sample->day_starts) {
        if (calendar_period(calendar, GRAIN_DAY, *start).from == *start)
            continue;
        int minutes = (int)(*start % DAY_SECONDS / 60);
        checkup_add(checkup, "timezone", CHECK_ERROR,
                    "a day of slurmdbd's starts at %s, which is not midnight in %s\n"
                    "hint: set `timezone` to the zone of slurmdbd's host, where that midnight was %02d:%02d UTC",
                    calendar_format(calendar, *start).text, calendar_zone(calendar), minutes / 60, minutes % 60);
        return;
    }
    if (sample->day_starts->len == 0)
        checkup_add(checkup, "timezone", CHECK_SKIPPED, "slurmdbd has no recent day rows to compare with");
    else
        checkup_add(checkup, "timezone", CHECK_OK, "slurmdbd's days start at midnight in %s", calendar_zone(calendar));
}

static void check_rollup(Checkup *checkup, const SourceCluster *entry, bool is_live)
{
    const Calendar *calendar = checkup->settings->calendar;
    int64_t rolled_to = entry->cluster.rolled_to[GRAIN_HOUR];
    int64_t horizon = entry->cluster.horizon;
    TimeText rolled = calendar_format(calendar, rolled_to);
    if (rolled_to == 0)
        checkup_add(checkup, "rollup", CHECK_WARNING,
                    "slurmdbd has never rolled usage up, so sreport is empty\n"
                    "hint: wait for the next full hour, then see slurmdbd's log");
    else if (horizon - rolled_to > USUAL_LAG_SECONDS)
        checkup_add(checkup, "rollup", horizon - rolled_to > DAY_SECONDS ? CHECK_ERROR : CHECK_WARNING,
                    "usage is rolled up to %s, %" PRId64 " hours behind the newest job record\n"
                    "hint: see slurmdbd's log; after a runaway fix or a late record it catches up by itself",
                    rolled.text, (horizon - rolled_to) / HOUR_SECONDS);
    else if (is_live && !entry->deleted && checkup->settings->now - horizon > USUAL_LAG_SECONDS)
        checkup_add(checkup, "rollup", CHECK_WARNING,
                    "slurmdbd has written nothing since %s\n"
                    "hint: check that slurmdbd is running, and that this is not a copy or a stalled replica",
                    calendar_format(calendar, horizon).text);
    else
        checkup_add(checkup, "rollup", CHECK_OK, "usage is rolled up to %s", rolled.text);
}

static void check_listing(Checkup *checkup, const SourceCluster *entry, const RecentHistory *sample)
{
    if ((entry->hidden & ~doubt_bit(DOUBT_PARTIAL)) != 0)
        checkup_add(checkup, "grants", CHECK_WARNING,
                    "PrivateData hides %s from this user\nhint: run `sacctmgr modify user %s set AdminLevel=Operator`",
                    (entry->hidden & doubt_bit(DOUBT_PRIVATE)) != 0 ? "other users' jobs"
                                                                    : "events, reservations or associations",
                    g_get_user_name());
    if (sample->registered != NULL)
        check_tres(checkup, sample);
    else
        checkup_add(checkup, "tres", CHECK_SKIPPED,
                    "without sacctmgr's events there is no registration to compare with");
    checkup_add(checkup, "rollup", CHECK_SKIPPED, "sacct does not show slurmdbd's sums");
}

static void check_release(Checkup *checkup, Release release)
{
    Release newest = release_newest();
    if (release > newest)
        checkup_add(checkup, "release", CHECK_WARNING,
                    "Slurm %d.%02d is newer than this gpuledger knows. Its columns fit, so it is read by the rules of "
                    "%d.%02d, but its archives are left out\n"
                    "hint: upgrade gpuledger when you can; until then, a rule that Slurm has changed may show as an "
                    "unexplained difference",
                    release / 100, release % 100, newest / 100, newest % 100);
}

/* If `is_needed`, a run would refuse this cluster for tracking no GPUs, rather than pass over it. */
static void check_cluster(Checkup *checkup, Source *source, const SourceCluster *entry, bool is_needed)
{
    const Cluster *cluster = &entry->cluster;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GArray) day_starts = g_array_new(FALSE, FALSE, sizeof(int64_t));
    RecentHistory sample = {.day_starts = day_starts};
    if (!sample_read(source, cluster, &sample, &failure)) {
        checkup_add_failure(checkup, "schema", failure);
        return;
    }
    check_release(checkup, cluster->release);
    if (source_abilities(source).is_listing && entry->tracks_gpus) {
        check_listing(checkup, entry, &sample);
        return;
    }
    checkup_add(checkup, "schema", CHECK_OK, "every table is readable; slurmdbd %d.%02d, slurmctld %d.%02d",
                cluster->release / 100, cluster->release % 100, cluster->controller_release / 100,
                cluster->controller_release % 100);
    if (entry->tracks_gpus) {
        check_tres(checkup, &sample);
        check_timezone(checkup, &sample);
        check_rollup(checkup, entry, source_abilities(source).is_live);
    } else if (is_needed) {
        error_set(&failure, ERROR_SOURCE,
                  "GPUs are not tracked\nhint: add gres/gpu, and gres/gpu:TYPE for each type, to "
                  "AccountingStorageTRES in slurm.conf and restart slurmctld");
        checkup_add_failure(checkup, "tres", failure);
    } else {
        checkup_add(checkup, "tres", CHECK_SKIPPED, "no GPUs are tracked, so a run passes over this cluster");
    }
}

static void check_clusters(Checkup *checkup, Source *source)
{
    const EngineSettings *settings = checkup->settings;
    const GArray *clusters = source_clusters(source);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool any_tracks = false;
    FOR_EACH (const SourceCluster, entry, clusters) {
        g_ptr_array_add(names, (gpointer)entry->cluster.name);
        any_tracks |= entry->tracks_gpus;
    }
    g_autoptr(GError) failure = NULL;
    if (!cluster_choice_check(settings->clusters, names, source_description(source), &failure))
        checkup_add_failure(checkup, "cluster", failure);
    bool named = settings->clusters->len > 0;
    for (guint i = 0; i < clusters->len; i++) {
        checkup->cluster = names->pdata[i];
        if (cluster_is_chosen(settings->clusters, checkup->cluster))
            check_cluster(checkup, source, &g_array_index(clusters, SourceCluster, i), named || !any_tracks);
    }
    checkup->cluster = NULL;
}

static void check_grants(Checkup *checkup, Source *source)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *excess = source_excess_privileges(source, &failure);
    if (excess == NULL)
        checkup_add_failure(checkup, "grants", failure);
    else if (*excess != '\0')
        checkup_add(checkup, "grants", CHECK_WARNING,
                    "the user has more than it needs: %s\n"
                    "hint: create a user with only GRANT SELECT on the database, and set source.user and "
                    "source.password_file",
                    excess);
    else
        checkup_add(checkup, "grants", CHECK_OK, "the user has SELECT and nothing else");
}

void checkup_source(Checkup *checkup)
{
    const EngineSettings *settings = checkup->settings;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Source) source = settings->source != NULL ? source_open(settings->source, settings->now, &failure) : NULL;
    if (settings->source == NULL)
        error_set(&failure, ERROR_INPUT,
                  "%s has no `source`\nhint: add one, with a socket, host, dump, slurmdbd_conf, sacct or command",
                  settings->config_path != NULL ? settings->config_path : "the configuration");
    if (source == NULL) {
        checkup_add_failure(checkup, "connection", failure);
        return;
    }
    if (source_abilities(source).is_only_archives) {
        checkup_archives(checkup, source);
        return;
    }
    checkup_add(checkup, "connection", CHECK_OK, "%s %s", source_description(source),
                source_abilities(source).is_live ? "answers" : "is whole");
    if (source_abilities(source).has_grants)
        check_grants(checkup, source);
    check_clusters(checkup, source);
    checkup_archives(checkup, source);
}
