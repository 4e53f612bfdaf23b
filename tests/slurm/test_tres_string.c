#include "slurm/tres_string.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static TresDecoder *decoder_for_tests(void)
{
    TresDecoder *decoder = tres_decoder_new();
    tres_decoder_define(decoder, 1, "cpu", "");
    tres_decoder_define(decoder, 1001, "gres", "gpu");
    tres_decoder_define(decoder, 1002, "gres", "gpu:A100");
    tres_decoder_define(decoder, 1003, "gres", "gpumem");
    tres_decoder_define(decoder, 1004, "gres", "shard");
    tres_decoder_define(decoder, 1005, "license", "gpu");
    return decoder;
}

static void test_gpu_counts(void **state)
{
    static const struct {
        const char *name, *text, *gres; /* NULL if the text is refused */
    } cases[] = {
        {"empty", "", ""},
        {"no GPUs", "1=4,2=8000,4=1", ""},
        {"typed and untyped, in their order", "1002=3,1=4,1001=3", "gres/gpu:a100=3,gres/gpu=3"},
        {"usage figures and licences are not GPUs", "1001=2,1003=81920,1005=1", "gres/gpu=2"},
        {"an id that only ends like a GPU's", "11001=2", ""},
        {"shards", "1004=21", "gres/shard=21"},
        {"no_consume", "1001=0", "gres/gpu=0"},
        {"(null) after a count", "1=2,1001=4(null)", "gres/gpu=4"},
        {"(null) twice, then more", "1001=4(null)(null),1002=4", "gres/gpu=4,gres/gpu:a100=4"},
        {"unset", "3=18446744073709551614,1001=18446744073709551614,1002=1", "gres/gpu:a100=1"},
        {"stray commas", ",1=4,,1001=1,", "gres/gpu=1"},
        {"another TRES is unreadable", "3=-2,1001=1", "gres/gpu=1"},
        {"repeated alike", "1001=1,1001=1,1001=1,1001=1", "gres/gpu=1"},
        {"the largest count", "1001=100000000", "gres/gpu=100000000"},
        {"too large", "1001=100000001", NULL},
        {"wraps around to 1", "1001=18446744073709551617", NULL},
        {"repeated with another count", "1001=1,1001=2", NULL},
        {"no count", "1001=", NULL},
        {"negative", "1001=-1", NULL},
        {"text after the count", "1001=4x", NULL},
        {"no id", "1=4,gres/gpu=2", NULL},
        {"an id that wraps around to a GPU's", "4294968297=1", NULL},
    };
    (void)state;
    g_autoptr(TresDecoder) decoder = decoder_for_tests();
    /* The second round is answered from the cache. */
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        size_t at = i % G_N_ELEMENTS(cases);
        TresAmounts amounts;
        const char *got = tres_decoder_read(decoder, cases[at].text, &amounts) ? amounts.gres->text : NULL;
        if (g_strcmp0(got, cases[at].gres) != 0)
            fail_msg("%s: got %s", cases[at].name, got != NULL ? got : "a refusal");
    }
}

static void test_cpus_and_memory(void **state)
{
    (void)state;
    g_autoptr(TresDecoder) decoder = decoder_for_tests();
    TresAmounts amounts;
    assert_true(tres_decoder_read(decoder, "2=64000,1=16", &amounts));
    assert_int_equal(amounts.cpus, 16);
    assert_int_equal(amounts.memory_mb, 64000);
    assert_true(tres_decoder_read(decoder, "2=18446744073709551614", &amounts));
    assert_int_equal(amounts.cpus, 0);
    assert_int_equal(amounts.memory_mb, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_gpu_counts), cmocka_unit_test(test_cpus_and_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
