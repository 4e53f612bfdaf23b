#include "slurm/jobstats.h"
#include "support/text_cases.h"

#include <string.h>
#include <zlib.h>

static char *record_of(const char *json)
{
    static guchar packed[1 << 16];
    z_stream stream = {
        .next_in = (Bytef *)json, .avail_in = (uInt)strlen(json), .next_out = packed, .avail_out = sizeof packed};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_autofree char *base64 = g_base64_encode(packed, stream.total_out);
    deflateEnd(&stream);
    return g_strconcat("JS1:", base64, NULL);
}

static char *use_from_comment(const char *comment, G_GNUC_UNUSED GError **error)
{
    JobRow row = {.tres = tres_set_from_text("gres/gpu:a100=3"), .nodelist = "n10,n2", .admin_comment = comment};
    char *use = jobstats_gpu_use(&row);
    return use != NULL ? use : g_strdup("ignored");
}

static char *use_from_json(const char *json, GError **error)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(json), "'", '"');
    g_autofree char *comment = record_of(quoted);
    return use_from_comment(comment, error);
}

#define GPUS(percents) "{'gpu_utilization': {" percents "}}"
#define TWO_NODES(first, second) "{'gpus': 3, 'nodes': {" first ", " second "}}"
#define N2 "'n2': " GPUS("'0': 100, '7': 12.5")
#define SOUND TWO_NODES("'n10': " GPUS("'3': 0"), N2)

static void test_a_record_counts_only_if_it_agrees_with_the_row(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"sound", SOUND, "n2 2 1.125,n10 1 0"},
        {"with a domain", TWO_NODES("'n10.example.org': " GPUS("'3': 50"), N2), "n2 2 1.125,n10 1 0.5"},
        {"a node without GPUs", TWO_NODES("'n10': {}", "'n2': " GPUS("'0': 1, '1': 1, '2': 1")), "n2 3 0.03"},
        {"a node is missing", "{'nodes': {'n2': " GPUS("'0': 1, '1': 1, '2': 1") "}}", "ignored"},
        {"a node too many", TWO_NODES("'n3': {}, 'n10': " GPUS("'3': 0"), N2), "ignored"},
        {"another node", TWO_NODES("'n100': " GPUS("'3': 0"), N2), "ignored"},
        {"too few", TWO_NODES("'n10': {}", N2), "ignored"},
        {"too many", TWO_NODES("'n10': " GPUS("'3': 0, '4': 0"), N2), "ignored"},
        {"above 100", TWO_NODES("'n10': " GPUS("'3': 101"), N2), "ignored"},
        {"below 0", TWO_NODES("'n10': " GPUS("'3': -1"), N2), "ignored"},
        {"no number", TWO_NODES("'n10': " GPUS("'3': null"), N2), "ignored"},
        {"a list", "{'nodes': [1, 2]}", "ignored"},
        {"not JSON", "nodes", "ignored"},
    };
    TEXT_CASES_CHECK(cases, use_from_json);
}

static void test_other_comments_and_damaged_records_are_ignored(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"short", "JS1:Short", "ignored"}, {"none", "JS1:None", "ignored"},     {"only the mark", "JS1:", "ignored"},
        {"empty", "", "ignored"},          {"prose", "refund this", "ignored"}, {"not base64", "JS1:===!", "ignored"},
    };
    TEXT_CASES_CHECK(cases, use_from_comment);

    g_autofree char *json = g_strdelimit(g_strdup(SOUND), "'", '"');
    g_autofree char *comment = record_of(json);
    char *in_checksum = comment + strcspn(comment, "=") - 8;
    *in_checksum = *in_checksum == 'A' ? 'B' : 'A';
    text_case_check(&(TextCase){"a wrong checksum", comment, "ignored"}, use_from_comment);
    *in_checksum = '\0';
    text_case_check(&(TextCase){"cut short", comment, "ignored"}, use_from_comment);
}

static void test_the_unpacked_size_is_bounded(void **state)
{
    (void)state;
    g_autofree char *within = g_strdup_printf("%*s", JOBSTATS_UNPACKED_LIMIT, SOUND);
    g_autofree char *beyond = g_strdup_printf("%*s", JOBSTATS_UNPACKED_LIMIT + 4096, SOUND);
    text_case_check(&(TextCase){"within", within, "n2 2 1.125,n10 1 0"}, use_from_json);
    text_case_check(&(TextCase){"beyond", beyond, "ignored"}, use_from_json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_record_counts_only_if_it_agrees_with_the_row),
        cmocka_unit_test(test_other_comments_and_damaged_records_are_ignored),
        cmocka_unit_test(test_the_unpacked_size_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
