#include "slurm/gres_string.h"
#include "support/text_cases.h"

static char *capacity(const char *text, GError **error)
{
    const TresSet *set = gres_string_capacity(text, error);
    return set != NULL ? g_strdup(set->text) : NULL;
}

static void test_capacity(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"none", "(null)", ""},
        {"untyped", "gpu:4", "gres/gpu=4"},
        {"sockets with commas", "shard:a100:32(S:0,1),gpu:a100:4(S:0-1)", "gres/gpu:a100=4,gres/shard:a100=32"},
        {"types in any case", "GPU:A100:2", "gres/gpu:a100=2"},
        {"odd types", "gpu:2080:2,gpu:1g.10gb:7,gpu:nvidia_a100-sxm4-80gb:1",
         "gres/gpu:1g.10gb=7,gres/gpu:2080=2,gres/gpu:nvidia_a100-sxm4-80gb=1"},
        {"a type listed for each socket", "gpu:v100:2(S:0),gpu:v100:2(S:1)", "gres/gpu:v100=4"},
        {"a suffix", "mps:1K,shard:2k", "gres/shard=2048,gres/mps=1024"},
        {"no count", "gpu:v100,mps", "gres/gpu:v100=1,gres/mps=1"},
        {"a null type", "gpu:(null):2(IDX:0-1)", "gres/gpu=2"},
        {"no_consume", "gpu:t4:no_consume:1,gpu:no_consume:2", ""},
        {"zero", "gpu:0", ""},
        {"other resources", "gpumem:no_consume:80G,gpu:1,bandwidth:lustre:4T", "gres/gpu=1"},
        {"cut in the sockets", "gpu:a100:4(S:0", "!not closed"},
        {"cut after a comma", "gpu:a100:4,", "!is empty"},
        {"cut after a colon", "gpu:a100:", "!not name[:type]:count"},
        {"run together", "gpu:4(S:0)gpu:2", "!runs into"},
        {"a negative count", "gpu:-1", "!not name[:type]:count"},
        {"too many parts", "gpu:a:b:2", "!not name[:type]:count"},
        {"a TRES string", "gres/gpu=4", "!not name[:type]:count"},
        {"a huge count", "gpu:99999999999999999999P", "!too large"},
        {"a huge sum", "gpu:90000000,gpu:90000000", "!too large"},
    };
    TEXT_CASES_CHECK(cases, capacity);
}

static char *uncounted(const char *text, G_GNUC_UNUSED GError **error)
{
    const char *names = gres_string_uncounted(text);
    return g_strdup(names != NULL ? names : "");
}

static void test_gpus_under_another_name(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"MIG", "gpu:a100:2(S:0,1),mig:3g.40gb:2(S:0),MIG:1g.10gb", "mig:3g.40gb,mig:1g.10gb"},
        {"a profile or a card", "1g.5gb:7,a100:4,vgpu:2,gpu_old:1", "1g.5gb,a100,vgpu,gpu_old"},
        {"what is counted", "gpu:1g.10gb:7,shard:a100:8,mps:v100:100", ""},
        {"other resources", "nvme:1,lscratch:100G,gpu_mem:80G,gpu_cc:no_consume:8,migration:1,mig:0", ""},
        {"none", "(null)", ""},
    };
    TEXT_CASES_CHECK(cases, uncounted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_capacity), cmocka_unit_test(test_gpus_under_another_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
