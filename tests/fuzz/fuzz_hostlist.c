#include "base/hostlist.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    bool read = hostlist_expand(text, names, &error);
    fuzz_check_outcome(read, error);
    g_assert(names->len <= (error == NULL ? HOSTLIST_NODE_LIMIT : 0));

    g_autofree char *compressed = hostlist_compress((const char *const *)names->pdata, names->len);
    g_autoptr(GPtrArray) again = g_ptr_array_new();
    g_assert(hostlist_expand(compressed, again, NULL));
    g_assert(again->len == names->len);
    for (guint i = 0; i < names->len; i++)
        g_assert(again->pdata[i] == names->pdata[i]);
    return 0;
}
