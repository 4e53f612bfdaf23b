#include "model/balance.h"

DayBalance *day_balance_new(void)
{
    DayBalance *balance = g_new0(DayBalance, 1);
    balance->hours = g_array_new(FALSE, FALSE, sizeof(HourBalance));
    balance->causes = g_array_new(FALSE, FALSE, sizeof(HourCause));
    balance->text = g_string_chunk_new(4096);
    return balance;
}

void day_balance_free(DayBalance *balance)
{
    if (balance == NULL)
        return;
    g_array_unref(balance->hours);
    g_array_unref(balance->causes);
    g_string_chunk_free(balance->text);
    g_free(balance);
}

const char *usage_column_name(UsageColumn column)
{
    static const char *const names[COLUMN_COUNT] = {"allocated", "down", "planned_down", "idle", "reported"};
    return names[column];
}
