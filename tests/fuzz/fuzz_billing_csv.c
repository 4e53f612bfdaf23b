#include "config/billing_csv.h"
#include "fuzz/fuzz.h"

static void check_value(const YamlValue *value)
{
    g_assert(value->line > 0);
    if (value->kind == YAML_KIND_TEXT)
        g_assert(value->column != NULL && value->text[0] != '\0' && g_utf8_validate(value->text, -1, NULL));
    for (size_t i = 0; i < value->count; i++) {
        g_assert(value->kind == YAML_KIND_LIST || yaml_get(value, value->items[i]->key) == value->items[i]);
        check_value(value->items[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = size > 0 ? (const char *)data : "";
    for (BillingCsvKind kind = BILLING_CSV_AWARDS; kind <= BILLING_CSV_RATES; kind++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(YamlFile) file = billing_csv_parse("input.csv", text, size, kind, "EUR", &error);
        fuzz_check_outcome(file != NULL, error);
        if (file != NULL)
            check_value(file->root);
        else
            g_assert(g_str_has_prefix(error->message, "input.csv") && g_utf8_validate(error->message, -1, NULL));
    }
    return 0;
}
