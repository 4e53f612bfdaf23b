#include "fuzz/fuzz.h"
#include "slurm/gres_string.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(GError) error = NULL;
    const TresSet *capacity = gres_string_capacity(text, &error);
    fuzz_check_outcome(capacity != NULL, error);
    g_assert(capacity == NULL || tres_set_from_text(capacity->text) == capacity);
    return 0;
}
