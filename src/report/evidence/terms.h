/* terms.h: awards and rates as JSON, with the keys that the configuration has for them. The caller owns each result. */
#pragma once

#include "report/statement/statement.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Sets `from` and `to`, except for an open end. */
void json_set_window(json_t *object, const Calendar *calendar, Window window);
/* These follow the statement's time zone and pseudonyms. */
json_t *award_as_configured(const Statement *statement, const Award *award);
json_t *rate_as_configured(const Statement *statement, const Rate *rate);
json_t *rule_as_configured(const Statement *statement, const Rule *rule);
json_t *adjustment_as_configured(const Statement *statement, const Adjustment *adjustment);

/* The awards in the statement's scope and period, and the rates of its charges. It tells of no other award. */
json_t *terms_of(const Statement *statement);
