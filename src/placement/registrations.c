#include "placement/registrations.h"

#include "base/windows.h"
#include "model/node_lists.h"
#include "placement/counts.h"

#include <string.h>

typedef struct {
    int64_t time;
    const TresSet *before, *now;
} TotalsChange;

struct Registrations {
    GHashTable *memberships; /* interned node to an array of Window; empty if no registration has a readable list */
    GArray *changes;         /* TotalsChange, by time */
    GArray *list;            /* Registration, by time */
};

static void add_membership(Registrations *registrations, const GPtrArray *nodes, Window window)
{
    for (guint i = 0; i < nodes->len; i++) {
        windows_add(array_table_get(registrations->memberships, nodes->pdata[i], sizeof(Window)), window);
    }
}

/* The first node list is taken to hold from time 0, and each lasts until the next readable one that differs. */
static void read_memberships(Registrations *registrations, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    const char *listed_text = "";
    int64_t since = 0;
    FOR_EACH_POINTER (const EventRow, row, rows) {
        if (strcmp(row->cluster_nodes, listed_text) == 0)
            continue;
        g_autoptr(GPtrArray) nodes = g_ptr_array_new();
        if (!hostlist_expand(registration_nodelist(row), nodes, NULL) || nodes->len == 0)
            continue;
        if (listed->len > 0) {
            add_membership(registrations, listed, (Window){since, row->start});
            since = row->start;
        }
        g_ptr_array_unref(listed);
        listed = g_steal_pointer(&nodes);
        listed_text = row->cluster_nodes;
    }
    add_membership(registrations, listed, (Window){since, TIME_MAX});
}

Registrations *registrations_new(const GArray *events)
{
    Registrations *registrations = g_new(Registrations, 1);
    registrations->memberships = array_table_new();
    registrations->changes = g_array_new(FALSE, FALSE, sizeof(TotalsChange));
    registrations->list = g_array_new(FALSE, FALSE, sizeof(Registration));

    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    const TresSet *totals = NULL;
    FOR_EACH (const EventRow, event, events) {
        if (event->node != NULL || event->state != 0)
            continue;
        g_ptr_array_add(rows, (gpointer)event);
        TotalsChange change = {event->start, totals, event->tres};
        if (totals != NULL && !counts_equal(totals, event->tres))
            g_array_append_val(registrations->changes, change);
        if (totals != event->tres)
            g_array_append_vals(registrations->list, &(Registration){totals != NULL ? event->start : 0, event->tres},
                                1);
        totals = event->tres;
    }
    read_memberships(registrations, rows);
    return registrations;
}

void registrations_free(Registrations *registrations)
{
    g_hash_table_unref(registrations->memberships);
    g_array_unref(registrations->changes);
    g_array_unref(registrations->list);
    g_free(registrations);
}

const GArray *registrations_list(const Registrations *registrations)
{
    return registrations->list;
}

bool registrations_list_nodes(const Registrations *registrations)
{
    return g_hash_table_size(registrations->memberships) > 0;
}

void registrations_clip(const Registrations *registrations, NodePeriod period, GArray *periods)
{
    Window whole = period.window;
    if (!registrations_list_nodes(registrations) && window_seconds(whole) > 0)
        g_array_append_val(periods, period);
    const GArray *windows = g_hash_table_lookup(registrations->memberships, period.node);
    for (guint i = 0; windows != NULL && i < windows->len; i++) {
        period.window = window_intersect(whole, g_array_index(windows, Window, i));
        if (window_seconds(period.window) > 0)
            g_array_append_val(periods, period);
    }
}

/* What a node adds to the cluster's total of `tres`. */
static int64_t contribution(const TresSet *gres, const Tres *tres)
{
    return tres->type != NULL ? tres_set_count(gres, tres) : node_period_total(&(NodePeriod){.gres = gres}, tres->kind);
}

static int64_t typed_total(const TresSet *totals)
{
    int64_t total = 0;
    for (size_t i = 0; i < totals->length; i++)
        total += count_is_typed(&totals->items[i], GRES_GPU) ? totals->items[i].count : 0;
    return total;
}

/* Whether the registration has a real count of these GPUs. 19.05 stores every typed total as 0. */
static bool counts_gpus(const Registration *registration, const Tres *tres)
{
    const TresCount *item = tres_set_find(registration->totals, tres);
    return tres->kind == GRES_GPU && item != NULL &&
           (item->count > 0 || (tres->type != NULL && typed_total(registration->totals) > 0));
}

bool registration_allows(const Registration *registration, const GArray *sums, bool has_every_node)
{
    int64_t tracked = 0, untracked = 0, untyped = 0;
    FOR_EACH (const TresCount, sum, sums) {
        if (sum->tres->type == NULL)
            untyped += sum->count;
        else if (!counts_gpus(registration, sum->tres))
            untracked += sum->count;
        else if (sum->count <= tres_set_count(registration->totals, sum->tres))
            tracked += sum->count;
        else
            return false;
    }
    int64_t typed = typed_total(registration->totals);
    if (has_every_node && tracked + untyped < typed)
        return false;
    if (!counts_gpus(registration, tres_get(GRES_GPU, NULL)))
        return true;
    int64_t total = tres_set_total(registration->totals, GRES_GPU);
    int64_t described = tracked + untracked + untyped;
    return untracked <= total - typed && (has_every_node ? described == total : described <= total);
}

bool registration_tells_apart(const Registration *registration, const TresSet *a, const TresSet *b)
{
    for (size_t i = 0; a != b && i < registration->totals->length; i++) {
        const Tres *tres = registration->totals->items[i].tres;
        if (counts_gpus(registration, tres) && contribution(a, tres) != contribution(b, tres))
            return true;
    }
    return false;
}

/* Other nodes may have changed at the same time, so a total may move further than this node explains. */
static bool change_fits(const TotalsChange *change, const TresSet *before, const TresSet *now)
{
    bool moved = false;
    const TresSet *sides[] = {change->before, change->now};
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        for (size_t i = 0; i < sides[side]->length; i++) {
            const Tres *tres = sides[side]->items[i].tres;
            int64_t node = contribution(now, tres) - contribution(before, tres);
            int64_t cluster = tres_set_count(change->now, tres) - tres_set_count(change->before, tres);
            if (node == 0 || sides[side]->items[i].count == 0) /* 19.05 stores every typed total as 0 */
                continue;
            if (node > 0 ? cluster < node : cluster > node)
                return false;
            moved = true;
        }
    }
    return moved;
}

int64_t registrations_find_change(const Registrations *registrations, const TresSet *before, const TresSet *now,
                                  int64_t after, int64_t until)
{
    for (guint i = registrations->changes->len; i-- > 0;) {
        const TotalsChange *change = &g_array_index(registrations->changes, TotalsChange, i);
        if (change->time <= after)
            break;
        if (change->time <= until && change_fits(change, before, now))
            return change->time;
    }
    return 0;
}

int64_t registrations_unchanged_since(const Registrations *registrations, int64_t time)
{
    for (guint i = registrations->changes->len; i-- > 0;) {
        int64_t changed = g_array_index(registrations->changes, TotalsChange, i).time;
        if (changed <= time)
            return changed;
    }
    return 0;
}
