#include "fuzz/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *rest = fuzz_text(data, size);
    g_autofree char *text = g_strconcat("{\"", rest, NULL);
    fuzz_listing(text, NULL);
    return 0;
}
