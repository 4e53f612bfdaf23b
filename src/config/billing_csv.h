/* billing_csv.h: a CSV file of awards or rates, as the list of maps that the same entries would be in YAML. What the
 * entries mean is checked by whoever reads that list. */
#pragma once

#include "config/yaml_file.h"

typedef enum { BILLING_CSV_AWARDS, BILLING_CSV_RATES } BillingCsvKind;

/* Whether the name is a spreadsheet's. That includes workbooks, which billing_csv_load() refuses with advice. */
bool billing_csv_is_named(const char *path);
/* `currency` is the one that amounts may show, or NULL. The caller owns the result. Failures are ERROR_INPUT. */
YamlFile *billing_csv_load(const char *path, BillingCsvKind kind, const char *currency,
                           GError **error) G_GNUC_WARN_UNUSED_RESULT;
YamlFile *billing_csv_parse(const char *path, const char *text, size_t length, BillingCsvKind kind,
                            const char *currency, GError **error) G_GNUC_WARN_UNUSED_RESULT;
