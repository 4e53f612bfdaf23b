#include "fuzz/fuzz.h"
#include "slurm/inventory_text.h"
#include "slurm/json/command_json.h"
#include "slurm/scontrol_jobs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    if (!command_json_is_in(text))
        return 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(JobText) jobs = scontrol_jobs_parse(&(JobTextOrigin){"input", NULL, "", NULL}, text, &error);
    fuzz_check_outcome(jobs != NULL, error);
    for (guint i = 0; jobs != NULL && i < jobs->captures->len; i++)
        fuzz_check_capture(&g_array_index(jobs->captures, Capture, i));

    g_clear_error(&error);
    g_autoptr(NodeTable) table = node_table_new();
    bool read = json_nodes_read("input", text, table, &error);
    fuzz_check_outcome(read, error);
    fuzz_check_nodes(table);
    return 0;
}
