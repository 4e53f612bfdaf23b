#include "fuzz/fuzz.h"
#include "slurm/submit_line.h"
#include "slurm/tres_string.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(TresDecoder) decoder = tres_decoder_new();
    tres_decoder_define(decoder, 1001, "gres", "gpu");
    tres_decoder_define(decoder, 1002, "gres", "gpu:a100");
    tres_decoder_define(decoder, 1003, "gres", "shard");
    tres_decoder_define(decoder, 1004, "gres", "gpumem");
    TresAmounts amounts;
    if (tres_decoder_read(decoder, text, &amounts))
        g_assert(tres_set_from_text(amounts.gres->text) == amounts.gres);

    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    tres_string_collect_ids(text, ids);
    tres_set_from_text(text);
    /* The other text of a job row that is parsed. */
    submit_line_shape(text, (uint32_t)size % 2);
    return 0;
}
