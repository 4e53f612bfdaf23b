/* The text of sacct and of sacctmgr, with a header or with named columns. */
#include "fuzz/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    fuzz_listing(text, size % 4 == 0 ? "JobID,JobName,Start,End,NodeList,AllocTRES" : NULL);
    return 0;
}
