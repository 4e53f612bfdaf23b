/* gather_finish.c: what follows from a run's reads: the horizon, the bookmark and the nodes' history. */
#include "base/hostlist.h"
#include "base/windows.h"
#include "cli/run/derive.h"
#include "cli/run/gather.h"
#include "ledger/days.h"
#include "ledger/findings.h"
#include "ledger/history.h"
#include "ledger/nodes.h"

#include <string.h>

static void advance_cluster(const Gather *gather, Gathering *gathering)
{
    Cluster *cluster = &gathering->cluster;
    const Cluster before = *cluster;
    const Cluster *fresh = &gathering->in_source->cluster;
    cluster->release = fresh->release;
    cluster->controller_release = fresh->controller_release;
    cluster->horizon = MAX(before.horizon, fresh->horizon);
    memcpy(cluster->rolled_to, fresh->rolled_to, sizeof cluster->rolled_to);
    if (before.horizon == 0)
        return;

    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        Window moved = {MIN(before.rolled_to[grain], fresh->rolled_to[grain]),
                        MAX(before.rolled_to[grain], fresh->rolled_to[grain])};
        /* Days and months are checked with their last hours. A rewind of them rewinds the hours too. */
        if (grain != GRAIN_HOUR && window_seconds(moved) > 0)
            moved.from = moved.to - 1;
        moved.from = MAX(moved.from, ledger_first_record(gather->ledger, cluster));
        ledger_mark_stale(gather->ledger, cluster, window_intersect(moved, (Window){0, before.horizon}), STALE_ALL);
    }
    if (cluster->horizon > before.horizon)
        ledger_mark_stale(gather->ledger, cluster, (Window){before.horizon - 1, before.horizon}, STALE_ALL);
}

static void describe_nodes(const Gather *gather, const Gathering *gathering, Window unseen)
{
    if (gathering->nodes->len == 0)
        return;
    g_autoptr(GPtrArray) changed = ledger_describe_nodes(gather->ledger, &gathering->cluster, gathering->nodes, unseen,
                                                         gather->options.correct_inventory);
    if (changed->len == 0)
        return;
    g_autofree char *nodes = hostlist_compress((const char *const *)changed->pdata, changed->len);
    g_autoptr(GPtrArray) findings = findings_new();
    findings_add(findings, finding_kind(FINDING_INVENTORY_CHANGED), nodes, (Window){unseen.from, unseen.from + 1}, 0,
                 "the inventory has other GPUs on %s than before; jobs before %s keep the old ones. If the old entry "
                 "was a mistake, run with --correct-inventory",
                 nodes, calendar_format(gather->call->calendar, unseen.from).text);
    ledger_add_findings(gather->ledger, &gathering->cluster, SCOPE_RECORD, 0, findings, gather->call->now);
}

static void finish_cluster(const Gather *gather, Gathering *gathering)
{
    Ledger *ledger = gather->ledger;
    Cluster *cluster = &gathering->cluster;
    g_autoptr(GArray) read = ledger_read_windows(ledger, cluster);
    gathering->covered_to = windows_extent(read).to;
    intake_flush(gathering->intake);
    advance_cluster(gather, gathering);
    gather_cover(gather, gathering);
    ledger_update_cluster(ledger, cluster);

    gathering->bookmark.backfilled |= gathering->backfilling;
    if (gathering->bookmark.backfilled)
        gathering->bookmark.backfill_key = 0;
    ledger_set_bookmark(ledger, cluster, &gathering->bookmark);

    describe_nodes(gather, gathering, (Window){gathering->covered_to, cluster->horizon});
    g_autoptr(Inventory) inventory = derive_inventory(ledger, cluster);
    ledger_store_inventory(ledger, cluster, inventory);
}

bool gather_finish(Gather *gather, GError **error)
{
    for (guint i = 0; i < gather->clusters->len; i++)
        finish_cluster(gather, &g_array_index(gather->clusters, Gathering, i));
    return ledger_check(gather->ledger, error);
}
