#include "fuzz/fuzz.h"
#include "slurm/inventory_text.h"
#include "slurm/scontrol_jobs.h"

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
        fuzz_check_capture(&g_array_index(jobs->captures, Capture, i));

    g_clear_error(&error);
    g_autoptr(NodeTable) table = node_table_new();
    bool read = scontrol_nodes_read("input", text, table, &error);
    fuzz_check_outcome(read, error);
    fuzz_check_nodes(table);
    return 0;
}
