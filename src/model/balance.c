#include "model/balance.h"

#include <string.h>

DayBalance *day_balance_new(void)
{
    DayBalance *balance = g_new0(DayBalance, 1);
    balance->hours = g_array_new(FALSE, FALSE, sizeof(HourBalance));
    balance->causes = g_array_new(FALSE, FALSE, sizeof(HourCause));
    balance->evidence = g_array_new(FALSE, FALSE, sizeof(HourEvidence));
    balance->text = g_string_chunk_new(4096);
    return balance;
}

void day_balance_free(DayBalance *balance)
{
    g_array_unref(balance->hours);
    g_array_unref(balance->causes);
    g_array_unref(balance->evidence);
    g_string_chunk_free(balance->text);
    g_free(balance);
}

static int compare_hours(gconstpointer left, gconstpointer right)
{
    const HourBalance *a = left, *b = right;
    return a->hour != b->hour ? COMPARE(a->hour, b->hour) : tres_compare(a->tres, b->tres);
}

int hour_cause_compare(const HourCause *a, const HourCause *b)
{
    if (a->hour != b->hour)
        return COMPARE(a->hour, b->hour);
    int order = a->tres != b->tres ? tres_compare(a->tres, b->tres) : strcmp(a->cause, b->cause);
    return order != 0 ? order : strcmp(a->subject, b->subject);
}

static int compare_causes(gconstpointer left, gconstpointer right)
{
    const HourCause *a = left, *b = right;
    int order = hour_cause_compare(a, b);
    return order != 0 ? order : (int)a->column - (int)b->column;
}

void day_balance_sort(DayBalance *balance)
{
    for (guint i = balance->causes->len; i-- > 0;) {
        if (g_array_index(balance->causes, HourCause, i).amount == 0)
            g_array_remove_index_fast(balance->causes, i);
    }
    g_array_sort(balance->hours, compare_hours);
    g_array_sort(balance->causes, compare_causes);
}

bool day_balances_equal(DayBalance *a, DayBalance *b)
{
    day_balance_sort(a);
    day_balance_sort(b);
    bool equal = a->hours->len == b->hours->len && a->causes->len == b->causes->len;
    for (guint i = 0; equal && i < a->hours->len; i++)
        equal = memcmp(&g_array_index(a->hours, HourBalance, i), &g_array_index(b->hours, HourBalance, i),
                       sizeof(HourBalance)) == 0;
    for (guint i = 0; equal && i < a->causes->len; i++) {
        const HourCause *x = &g_array_index(a->causes, HourCause, i), *y = &g_array_index(b->causes, HourCause, i);
        equal = compare_causes(x, y) == 0 && x->amount == y->amount;
    }
    return equal;
}

const char *usage_column_name(UsageColumn column)
{
    static const char *const names[COLUMN_COUNT] = {"allocated", "down", "planned_down", "idle", "reported"};
    return names[column];
}

const char *usage_column_heading(UsageColumn column)
{
    static const char *const headings[COLUMN_COUNT] = {"Allocated", "Down", "Planned Down", "Idle", "Reported"};
    return headings[column];
}
