#include "base/hostlist.h"
#include "support/text_cases.h"

static char *expand(const char *text, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (!hostlist_expand(text, names, error)) {
        assert_int_equal(names->len, 0);
        return NULL;
    }
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" ", (char **)names->pdata);
}

static void test_lists_expand(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"one name", "gpu504-37", "gpu504-37"},
        {"no nodes", "None assigned", ""},
        {"null", "(null)", ""},
        {"null is no name", "(null),a", "!a character"},
        {"empty", "", ""},
        {"ranges and names", "a[01-03,7],h1", "a01 a02 a03 a7 h1"},
        {"the low bound pads", "n[08-10],n[8-10]", "n08 n09 n10 n8 n9 n10"},
        {"padding tells hosts apart", "n[1,01]", "n1 n01"},
        {"a prefix that ends in a digit", "n1[0-1]", "n10 n11"},
        {"no prefix", "[1-2]", "1 2"},
        {"a product", "r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2"},
        {"a suffix", "n[1-2]-ib", "n1-ib n2-ib"},
        {"order and duplicates stay", "b,a,b", "b a b"},
        {"runs of separators", " a,, b\tc\n", "a b c"},
        {"falling", "ok,n[3-1]", "!rising ranges"},
        {"not closed", "n[1-3", "!bad node list 'n[1-3'"},
        {"not opened", "n1-3]", "!a character"},
        {"empty brackets", "n[]", "!rising ranges"},
        {"an empty range", "n[1,]", "!rising ranges"},
        {"letters", "n[a-c]", "!rising ranges"},
        {"nested", "n[1[2]]", "!rising ranges"},
        {"a control character is escaped", "n\033[1]", "!n\\033[1]"},
        {"too many digits", "n[1-9999999999999999999999]", "!rising ranges"},
        {"one past the limit", "n[1-262144],x", "!more than 262144 nodes"},
        {"a huge range", "n[0-999999999999999999]", "!more than 262144 nodes"},
        {"a product that would wrap", "a[1-65536]b[1-65536]c[1-65536]d[1-65536]", "!more than 262144 nodes"},
        {"too many brackets", "[1][1][1][1][1][1][1][1][1]", "!too many brackets"},
    };
    TEXT_CASES_CHECK(cases, expand);
    g_autofree char *long_name = g_strnfill(256, 'n');
    text_case_check(&(TextCase){"a long name", long_name, "!too long"}, expand);
}

static char *compress(const char *text, GError **error)
{
    (void)error;
    g_auto(GStrv) names = g_strsplit(text, " ", -1);
    return hostlist_compress((const char *const *)names, g_strv_length(names));
}

static void test_lists_are_counted_without_expanding(void **state)
{
    (void)state;
    assert_int_equal(hostlist_count("a[01-04,7],b,b"), 7);
    assert_int_equal(hostlist_count("n[1-500]x[1-500]"), 250000);
    assert_true(hostlist_count("n[1-999999999999]x[1-999999999999]") > HOSTLIST_NODE_LIMIT);
    assert_int_equal(hostlist_count("None assigned"), 0);
    assert_int_equal(hostlist_count("a[1-"), -1);
}

static void test_names_compress(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"none", "", ""},
        {"one", "a01", "a01"},
        {"runs", "a01 a02 a03 a07 h1 h2", "a[01-03,07],h[1-2]"},
        {"across a power of ten", "n9 n10", "n[9-10]"},
        {"other padding", "n1 n02", "n[1,02]"},
        {"no numbers", "login login", "login,login"},
        {"order stays", "n2 n1", "n[2,1]"},
    };
    TEXT_CASES_CHECK(cases, compress);
}

static void test_one_set_has_one_spelling(void **state)
{
    (void)state;
    g_autofree char *canonical = hostlist_canonical("h2,a10,a[8-9],h1");
    assert_string_equal(canonical, "a[8-10],h[1-2]");
    assert_null(hostlist_canonical("a[1"));
}

static void test_compressing_loses_nothing(void **state)
{
    (void)state;
    static const char *const prefixes[] = {"", "n", "r1n", "gpu-"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) names = g_string_new("first");
        for (int i = g_rand_int_range(random, 0, 12); i > 0; i--)
            g_string_append_printf(names, " %s%0*d", prefixes[(round + i / 5) % 4], g_rand_int_range(random, 1, 3),
                                   g_rand_int_range(random, 7, 12));
        g_autofree char *compressed = compress(names->str, NULL);
        text_case_check(&(TextCase){compressed, compressed, names->str}, expand);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lists_expand),
        cmocka_unit_test(test_lists_are_counted_without_expanding),
        cmocka_unit_test(test_names_compress),
        cmocka_unit_test(test_one_set_has_one_spelling),
        cmocka_unit_test(test_compressing_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
