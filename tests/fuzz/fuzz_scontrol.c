#include "base/hostlist.h"
#include "fuzz/fuzz.h"
#include "slurm/inventory_text.h"
#include "slurm/scontrol_jobs.h"

static void capture_check(const Capture *capture)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_assert(hostlist_expand(capture->nodelist, nodes, NULL));
    g_assert(capture->gres->len > 0);
    g_assert(capture->submit[0] <= capture->began[0] && capture->began[0] <= capture->began[1]);
    for (guint i = 0; i < capture->gres->len; i++) {
        const CapturedGres *item = &g_array_index(capture->gres, CapturedGres, i);
        g_assert(g_ptr_array_find(nodes, item->node, NULL));
        g_assert(item->count > 0 || (item->count == -1 && item->kind != GRES_GPU));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Calendar *calendar;
    if (calendar == NULL)
        calendar = calendar_new("Europe/Berlin", NULL);
    g_autofree char *text = fuzz_text(data, size);

    g_autoptr(GError) error = NULL;
    g_autoptr(JobText) jobs = scontrol_jobs_parse(&(JobTextOrigin){"input", calendar, "", "@seal"}, text, &error);
    fuzz_check_outcome(jobs != NULL, error);
    for (guint i = 0; jobs != NULL && i < jobs->captures->len; i++)
        capture_check(&g_array_index(jobs->captures, Capture, i));

    g_clear_error(&error);
    g_autoptr(NodeTable) table = node_table_new();
    bool read = scontrol_nodes_read("input", text, table, &error);
    fuzz_check_outcome(read, error);
    fuzz_check_nodes(table);
    return 0;
}
