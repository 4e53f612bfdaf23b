/* line_rounding.h: exact_round_lines() for more lines than memory holds. It takes two passes over them. */
#pragma once

#include "base/decimal.h"
#include "base/error.h"

typedef struct LineRounding LineRounding;

LineRounding *line_rounding_new(void);
void line_rounding_free(LineRounding *rounding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineRounding, line_rounding_free)

void line_rounding_add(LineRounding *rounding, Exact line);
/* Ends the first pass. It fails as sorter_check() does. */
bool line_rounding_finish(LineRounding *rounding, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Takes the same lines in the same order, and gives each in hundredths. */
int64_t line_rounding_next(LineRounding *rounding, Exact line);
