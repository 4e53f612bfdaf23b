#include "report/hardware_doubts.h"

#include "base/strings.h"
#include "base/windows.h"
#include "model/inventory.h"

enum { NODE_LIST_WIDTH = 80 };

/* The types of one cluster that only a later inventory gives. */
typedef struct {
    GPtrArray *types, *nodes; /* interned names */
    Window read;              /* from the first of those inventories to the last */
} LaterTypes;

/* Where Slurm registers a count of a type, that bears the inventory out, and job rows name the type too. */
static bool is_registered(const Inventory *inventory, const Tres *tres, int64_t time)
{
    const TresSet *registered = inventory_tracked_at(inventory, time);
    return registered != NULL && tres_set_count(registered, tres) > 0;
}

static void add_once(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, (gpointer)name);
}

static void add_period(LaterTypes *later, const Inventory *inventory, const NodePeriod *period, Window window,
                       const UsageFilter *filter, GHashTable *types)
{
    Window earlier = window_intersect(window_intersect(period->window, window), (Window){0, period->described_at});
    for (size_t i = 0; window_seconds(earlier) > 0 && i < period->gres->length; i++) {
        const Tres *tres = period->gres->items[i].tres;
        if (tres->kind != GRES_GPU || tres->type == NULL || !g_hash_table_contains(types, tres->type) ||
            !usage_filter_takes_place(filter, period->node, tres->type) ||
            (is_registered(inventory, tres, earlier.from) && is_registered(inventory, tres, earlier.to - 1)))
            continue;
        add_once(later->types, tres->type);
        if (later->nodes->len == 0 || later->nodes->pdata[later->nodes->len - 1] != period->node)
            g_ptr_array_add(later->nodes, (gpointer)period->node);
        later->read = window_extend(later->read, (Window){period->described_at, period->described_at + 1});
    }
}

static void describe_later_types(GPtrArray *sentences, const LaterTypes *later, const Cluster *cluster,
                                 const Calendar *calendar)
{
    bool is_one = later->types->len == 1;
    g_ptr_array_sort(later->types, strings_compare);
    g_ptr_array_add(later->types, NULL);
    g_autofree char *types = g_strjoinv(", ", (char **)later->types->pdata);
    g_autofree char *list = hostlist_compress((const char *const *)later->nodes->pdata, later->nodes->len);
    g_autofree char *count = g_strdup_printf("%u nodes", later->nodes->len);
    TimeText first = calendar_format_period(calendar, GRAIN_DAY, later->read.from);
    TimeText last = calendar_format_period(calendar, GRAIN_DAY, later->read.to - 1);
    strings_add(sentences,
                "the %s %s on %s of %s %s from a later inventory, read on %s%s; the scheduler's totals do not show "
                "whether the cards were the same before",
                is_one ? "type" : "types", types, strlen(list) <= NODE_LIST_WIDTH ? list : count, cluster->name,
                is_one ? "comes" : "come", first.text, g_str_equal(first.text, last.text) ? "" : " or after");
}

/* The part of the selection for which the cluster can have figures. */
static Window recorded_part(const Selection *selection, const Cluster *cluster)
{
    g_autoptr(GArray) covered = selection_coverage(selection, cluster, selection->window);
    return windows_extent(covered);
}

void doubts_add_about_types(GPtrArray *sentences, const Selection *selection, const GArray *clusters,
                            const UsageFilter *filter, GHashTable *types)
{
    if (g_hash_table_size(types) == 0)
        return;
    FOR_EACH (const Cluster, cluster, clusters) {
        const Inventory *inventory = selection_inventory(selection, cluster);
        g_autoptr(GPtrArray) type_names = g_ptr_array_new();
        g_autoptr(GPtrArray) nodes = g_ptr_array_new();
        LaterTypes later = {type_names, nodes, NO_TIME};
        Window window = recorded_part(selection, cluster);
        FOR_EACH (const NodePeriod, period, inventory_periods(inventory))
            add_period(&later, inventory, period, window, filter, types);
        if (nodes->len > 0)
            describe_later_types(sentences, &later, cluster, selection->settings->calendar);
    }
}

void doubts_add_about_inventory(GPtrArray *sentences, const Selection *selection, const GArray *clusters)
{
    const Calendar *calendar = selection->settings->calendar;
    FOR_EACH (const Cluster, cluster, clusters) {
        const Inventory *inventory = selection_inventory(selection, cluster);
        g_autoptr(GArray) doubted = windows_new(NO_TIME);
        FOR_EACH (const NodePeriod, period, inventory_periods(inventory)) {
            if (period->origin == ORIGIN_HINT)
                windows_add(doubted, period->window);
        }
        windows_clip(doubted, recorded_part(selection, cluster));
        Window extent = windows_extent(doubted);
        if (doubted->len > 0)
            strings_add(sentences,
                        "the inventory of %s differs from the GPUs that Slurm registered %s %s %s %s, so the nodes' "
                        "capacities for that time are estimates",
                        cluster->name, doubted->len > 1 ? "at times between" : "from",
                        calendar_format(calendar, extent.from).text, doubted->len > 1 ? "and" : "to",
                        calendar_format(calendar, extent.to).text);
    }
}
