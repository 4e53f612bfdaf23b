#include "fuzz/fuzz.h"
#include "slurm/inventory_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Without slashes, an Include reaches nothing but the seeds. */
    g_autofree char *text = g_strdelimit(fuzz_text(data, size), "/", '_');
    g_autoptr(NodeTable) table = node_table_new();
    g_autoptr(GError) error = NULL;
    bool read = inventory_text_read("tests/fuzz/seeds/slurm_conf/input", text, "dragon", table, &error);
    fuzz_check_outcome(read, error);
    fuzz_check_nodes(table);
    return 0;
}
