#include "base/latin1.h"
#include "support/text_cases.h"

static char *repair(const char *text, G_GNUC_UNUSED GError **error)
{
    char *repaired = latin1_repair(text);
    return repaired != NULL ? repaired : g_strdup(text);
}

static void test_repair(void **state)
{
    (void)state;
    static const TextCase cases[] = {
        {"ASCII", "train", "train"},
        {"UTF-8", "größe 训练", "größe 训练"},
        {"UTF-8 within latin1", "größe café", "größe café"},
        {"UTF-8 read as latin1", "grÃ¶ÃŸe â‚¬", "größe €"},
        {"with a byte that Windows-1252 lacks", "Ã\xc2\x81", "Á"},
        {"cut by its column", "grÃ¶Ã", "grö"},
        {"the same from a dump in latin1", "gr\xc3\xb6\xc3", "grö"},
        {"true latin1", "caf\xe9", "café"},
        {"true latin1 with a euro sign", "5\x80 f\xfcr", "5€ für"},
        {"beside what latin1 lacks", "Ã¶训", "Ã¶训"},
    };
    TEXT_CASES_CHECK(cases, repair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_repair)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
