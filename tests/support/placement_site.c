#include "support/placement_site.h"

#include "base/hostlist.h"
#include "slurm/releases.h"

PlacementSite *placement_site_new(void)
{
    PlacementSite *site = g_new(PlacementSite, 1);
    *site =
        (PlacementSite){g_array_new(FALSE, FALSE, sizeof(NodeDescription)), g_array_new(FALSE, FALSE, sizeof(EventRow)),
                        g_array_new(FALSE, FALSE, sizeof(ObservedCapacity)),
                        g_ptr_array_new_with_free_func((GDestroyNotify)job_free), findings_new()};
    return site;
}

void placement_site_free(PlacementSite *site)
{
    g_array_unref(site->descriptions);
    g_array_unref(site->events);
    g_array_unref(site->observed);
    g_ptr_array_unref(site->jobs);
    g_ptr_array_unref(site->findings);
    g_free(site);
}

const TresSet *short_tres(const char *text)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    g_autofree char *joined = g_strjoinv(",gres/", items);
    g_autofree char *full = g_strconcat(*text != '\0' ? "gres/" : "", joined, NULL);
    return tres_set_from_text(full);
}

void placement_site_describe(PlacementSite *site, const char *nodes, const char *gres, int64_t since)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_assert_true(hostlist_expand(nodes, names, NULL));
    for (guint i = 0; i < names->len; i++) {
        NodeDescription description = {.node = names->pdata[i],
                                       .gres = short_tres(gres != NULL ? gres : ""),
                                       .reading = since,
                                       .since = since,
                                       .retired = gres == NULL};
        FOR_EACH (const NodeDescription, earlier, site->descriptions) {
            if (gres == NULL && earlier->node == description.node)
                description.gres = earlier->gres;
        }
        g_array_append_val(site->descriptions, description);
    }
}

Inventory *placement_site_inventory(const PlacementSite *site, GArray *disagreements)
{
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(InventoryReading));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (NodeDescription, description, site->descriptions) {
        InventoryReading reading = {description->reading, description->reading + 1, description->reading, false};
        if (g_hash_table_add(numbers, &description->reading))
            g_array_append_val(readings, reading);
    }
    return placement_inventory(&(NodeFacts){readings, site->descriptions, site->events, site->observed}, disagreements);
}

void placement_site_register(PlacementSite *site, const char *nodes, const char *tres, int64_t start)
{
    EventRow event = {.start = start, .cluster_nodes = g_intern_string(nodes), .tres = short_tres(tres)};
    g_array_append_val(site->events, event);
}

void placement_site_event(PlacementSite *site, const char *node, const char *tres, Window window)
{
    EventRow event = {window.from, window.to, g_intern_string(node), "", "", short_tres(tres), 1};
    g_array_append_val(site->events, event);
}

void placement_site_observe(PlacementSite *site, const char *node, const char *tres, int64_t first_seen)
{
    const TresSet *set = short_tres(tres);
    for (size_t i = 0; i < set->length; i++) {
        ObservedCapacity capacity = {g_intern_string(node), set->items[i].tres, set->items[i].count, first_seen,
                                     first_seen};
        g_array_append_val(site->observed, capacity);
    }
}

Job *placement_site_job(PlacementSite *site, const char *nodes, const char *tres, Window span)
{
    Job *job = g_new0(Job, 1);
    g_ptr_array_add(site->jobs, job);
    job->span = span;
    job->row = (JobRow){.key = site->jobs->len,
                        .id = site->jobs->len,
                        .start = span.from,
                        .end = span.to,
                        .tres = short_tres(tres),
                        .nodelist = g_intern_string(nodes),
                        .node_count = (uint32_t)CLAMP(hostlist_count(nodes), 0, HOSTLIST_NODE_LIMIT),
                        .flags = JOB_FLAG_START_RECEIVED,
                        .release = 2205};
    return job;
}

void job_add_step(Job *job, int32_t id, const char *nodes, const char *tres, Window window)
{
    if ((job->step_count & (job->step_count - 1)) == 0) /* a sanitizer copies the array each time that it grows */
        job->steps = g_renew(StepRow, job->steps, MAX(1, 2 * job->step_count));
    job->steps[job->step_count++] =
        (StepRow){job->row.key, window.from, window.to, short_tres(tres), g_intern_string(nodes), id, -1};
}

void job_add_captured(Job *job, const char *node, const char *type, int32_t count, const char *indexes)
{
    job->captured = g_renew(CapturedGres, job->captured, job->captured_count + 1);
    job->captured[job->captured_count++] = (CapturedGres){
        g_intern_string(node), g_intern_string(type), g_intern_string(indexes), GRES_GPU, count, NULL, 0};
}

static int compare_jobs(gconstpointer left, gconstpointer right)
{
    const Job *a = *(Job *const *)left;
    const Job *b = *(Job *const *)right;
    if (a->span.from != b->span.from)
        return a->span.from < b->span.from ? -1 : 1;
    return (a->row.key > b->row.key) - (a->row.key < b->row.key);
}

void placement_site_solve(PlacementSite *site)
{
    g_autoptr(Inventory) inventory = placement_site_inventory(site, NULL);
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    for (guint i = 0; i < site->jobs->len; i++) {
        job_apply_release_rules(site->jobs->pdata[i]);
        g_ptr_array_add(ordered, site->jobs->pdata[i]);
    }
    g_ptr_array_sort(ordered, compare_jobs);
    g_ptr_array_set_size(site->findings, 0);
    Job *const *jobs = (Job *const *)ordered->pdata;
    for (int64_t day = 0; day <= jobs[ordered->len - 1]->span.from; day += DAY_SECONDS)
        placement_solve(inventory, jobs, ordered->len, (Window){day, day + DAY_SECONDS}, site->findings);
}

char *holdings_to_text(const Holding *holdings, size_t count)
{
    GString *text = g_string_new("");
    for (const Holding *holding = holdings; holding < holdings + count; holding++) {
        g_string_append_printf(text, "%s%s:%s=%d", text->len > 0 ? " " : "", holding->node ? holding->node : "?",
                               holding->type ? holding->type : gres_kind_name(holding->kind), holding->count);
        if (holding->bounds.min != holding->bounds.max)
            g_string_append_printf(text, "[%d-%d]", holding->bounds.min, holding->bounds.max);
        if (holding->indexes != NULL)
            g_string_append_printf(text, "@%s", holding->indexes);
    }
    return g_string_free(text, FALSE);
}
