/* duration.h: lengths of time as people write them. */
#pragma once

#include "base/number_text.h"

/* Reads whole seconds, or a whole number with a unit, as in 15m, 12h or 30 days. False beyond INT32_MAX seconds. */
bool duration_parse(const char *text, int64_t *seconds);
/* In the largest unit that divides it: "90 minutes" or "1 day". */
NumberText text_duration(int64_t seconds);
