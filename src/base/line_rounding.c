#include "base/line_rounding.h"

#include "base/containers.h"
#include "base/sorter.h"

enum { SORT_MEMORY = 4 << 20 };

struct LineRounding {
    Sorter *leftovers;
    size_t line;
    Exact remainders;
    Exact sum;
    Leftover last_raised; /* its remainder is 0 if no line is rounded up */
};

/* The sorter does not align an Exact. */
static Leftover leftover_at(const void *record)
{
    Leftover leftover;
    memcpy(&leftover, record, sizeof leftover);
    return leftover;
}

static int compare_records(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    Leftover a = leftover_at(left), b = leftover_at(right);
    return leftover_compare(&a, &b);
}

LineRounding *line_rounding_new(void)
{
    LineRounding *rounding = g_new0(LineRounding, 1);
    rounding->leftovers = sorter_new(compare_records, NULL, SORT_MEMORY);
    return rounding;
}

void line_rounding_free(LineRounding *rounding)
{
    sorter_free(rounding->leftovers);
    g_free(rounding);
}

void line_rounding_add(LineRounding *rounding, Exact line)
{
    Leftover leftover = {exact_remainder(line), rounding->line++};
    rounding->sum += line;
    rounding->remainders += leftover.remainder;
    if (leftover.remainder > 0)
        memcpy(sorter_add(rounding->leftovers, sizeof leftover), &leftover, sizeof leftover);
}

bool line_rounding_finish(LineRounding *rounding, GError **error)
{
    int64_t raised = exact_round(rounding->sum) - exact_round(rounding->sum - rounding->remainders);
    sorter_rewind(rounding->leftovers);
    for (const void *record; raised-- > 0 && (record = sorter_next(rounding->leftovers)) != NULL;)
        rounding->last_raised = leftover_at(record);
    rounding->line = 0;
    return sorter_check(rounding->leftovers, error);
}

int64_t line_rounding_next(LineRounding *rounding, Exact line)
{
    Leftover leftover = {exact_remainder(line), rounding->line++};
    bool is_raised = rounding->last_raised.remainder > 0 && leftover_compare(&leftover, &rounding->last_raised) <= 0;
    return exact_round(line - leftover.remainder) + is_raised;
}
