#include "fuzz/fuzz.h"
#include "slurm/inventory_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(NodeTable) table = node_table_new();
    g_autoptr(GError) error = NULL;
    bool read = sinfo_read("input", text, table, &error);
    fuzz_check_outcome(read, error);
    fuzz_check_nodes(table);
    return 0;
}
