#include "source/dump/usage_sorter.h"

#include "base/containers.h"

typedef struct {
    AccountUsageRow row;
    void *owner;
} OwnedRow;

static int compare_days(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    const OwnedRow *a = left, *b = right;
    return COMPARE(a->row.start / DAY_SECONDS, b->row.start / DAY_SECONDS);
}

/* A dump that cannot be read is a failure of the source. */
static bool check(const Sorter *sorter, GError **error)
{
    if (sorter_check(sorter, error))
        return true;
    if (error != NULL)
        (*error)->code = ERROR_SOURCE;
    return false;
}

Sorter *usage_sorter_new(size_t rows_in_memory)
{
    return sorter_new(compare_days, NULL, rows_in_memory * sizeof(OwnedRow));
}

bool usage_sorter_add(Sorter *sorter, const AccountUsageRow *row, void *owner, GError **error)
{
    *(OwnedRow *)sorter_add(sorter, sizeof(OwnedRow)) = (OwnedRow){*row, owner};
    return check(sorter, error);
}

bool usage_sorter_visit(Sorter *sorter, UsageVisit visit, GError **error)
{
    sorter_rewind(sorter);
    for (const OwnedRow *owned; (owned = sorter_next(sorter)) != NULL;) {
        if (!visit(&owned->row, owned->owner, error))
            return false;
    }
    return check(sorter, error);
}
