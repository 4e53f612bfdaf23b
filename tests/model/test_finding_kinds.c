/* The table of findings against the manual's list. It runs from the project's root. */
#include "model/finding_kinds.h"
#include "support/text_cases.h"

static char *read_manual(void)
{
    char *text = NULL;
    assert_true(g_file_get_contents("docs/reference/findings.md", &text, NULL, NULL));
    return text;
}

/* The manual makes sentences of the two texts, so only the case of their first letters may differ. */
static void test_each_kind_has_its_row_in_the_manual(G_GNUC_UNUSED void **state)
{
    g_autofree char *manual = read_manual();
    for (FindingCode code = 0; code < FINDING_CODE_COUNT; code++) {
        const FindingKind *kind = finding_kind(code);
        assert_ptr_equal(finding_kind_named(kind->id), kind);
        g_autofree char *meaning = g_regex_escape_string(kind->meaning + 1, -1);
        g_autofree char *advice = g_regex_escape_string(kind->advice + 1, -1);
        g_autofree char *row =
            g_strdup_printf("^\\| `%s` \\| %s \\| (?i:%c)%s\\. \\| (?i:%c)%s\\. \\|$", kind->id,
                            severity_name(kind->severity), *kind->meaning, meaning, *kind->advice, advice);
        if (!g_regex_match_simple(row, manual, G_REGEX_MULTILINE, 0))
            fail_msg("the manual lacks | `%s` | %s | %s. | %s. |", kind->id, severity_name(kind->severity),
                     kind->meaning, kind->advice);
    }
}

static void test_the_manual_has_no_other_rows(G_GNUC_UNUSED void **state)
{
    g_autofree char *manual = read_manual();
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\| `[a-z-]+` \\| (?:notice|warning|error) \\|", manual, G_REGEX_MULTILINE, 0);
    assert_int_equal(g_strv_length(parts) - 1, FINDING_CODE_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_kind_has_its_row_in_the_manual),
        cmocka_unit_test(test_the_manual_has_no_other_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
