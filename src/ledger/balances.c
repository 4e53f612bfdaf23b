#include "ledger/balances.h"

#include <string.h>

#include "ledger/query.h"

static const char *const amount_parameters[COLUMN_COUNT] = {":allocated", ":down", ":planned_down", ":idle",
                                                            ":reported"};
static const char *const stored_parameters[COLUMN_COUNT] = {":stored_allocated", ":stored_down", ":stored_planned_down",
                                                            ":stored_idle", ":stored_reported"};

static Query *query_for_hours(Ledger *ledger, const char *sql, const Cluster *cluster, Window window)
{
    Query *query = query_for_cluster(ledger, sql, cluster);
    query_bind_window(query, window);
    return query;
}

static int compare_places(int64_t a_hour, const Tres *a_tres, int64_t b_hour, const Tres *b_tres)
{
    if (a_hour != b_hour)
        return a_hour < b_hour ? -1 : 1;
    return a_tres == b_tres ? 0 : tres_compare(a_tres, b_tres);
}

static int compare_hours(const void *left, const void *right)
{
    const HourBalance *a = left;
    const HourBalance *b = right;
    return compare_places(a->hour, a->tres, b->hour, b->tres);
}

/* Equal for the causes that share a row of the table. */
static int compare_cause_rows(const HourCause *a, const HourCause *b)
{
    int order = compare_places(a->hour, a->tres, b->hour, b->tres);
    if (order == 0)
        order = strcmp(a->cause, b->cause);
    return order != 0 ? order : strcmp(a->subject, b->subject);
}

static int compare_causes(const void *left, const void *right)
{
    const HourCause *a = left;
    const HourCause *b = right;
    int order = compare_cause_rows(a, b);
    return order != 0 ? order : (int)a->column - (int)b->column;
}

/* A sorted copy, without causes of amount 0, which the table cannot tell from none. */
static GArray *sorted_causes(const DayBalance *balance)
{
    GArray *causes = g_array_sized_new(FALSE, FALSE, sizeof(HourCause), balance->causes->len);
    for (guint i = 0; i < balance->causes->len; i++) {
        if (g_array_index(balance->causes, HourCause, i).amount != 0)
            g_array_append_val(causes, g_array_index(balance->causes, HourCause, i));
    }
    g_array_sort(causes, compare_causes);
    return causes;
}

static Query *start_insert(Ledger *ledger, const char *sql, const Cluster *cluster, int64_t hour, const Tres *tres,
                           const int64_t amounts[COLUMN_COUNT])
{
    int64_t tres_id = ledger_name_id(ledger, tres->name);
    Query *query = query_for_cluster(ledger, sql, cluster);
    query_bind_int(query, ":hour", hour);
    query_bind_int(query, ":tres", tres_id);
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
        query_bind_int(query, amount_parameters[column], amounts[column]);
    return query;
}

static void insert_hour(Ledger *ledger, const Cluster *cluster, const HourBalance *hour)
{
    Query *query = start_insert(ledger, sql_balances_insert_hour, cluster, hour->hour, hour->tres, hour->ledger);
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
        query_bind_int(query, stored_parameters[column], hour->stored[column]);
    query_bind_int(query, ":min", hour->allocated_min);
    query_bind_int(query, ":max", hour->allocated_max);
    query_run(query);
}

static void insert_causes(Ledger *ledger, const Cluster *cluster, const DayBalance *balance)
{
    g_autoptr(GArray) sorted = sorted_causes(balance);
    for (guint i = 0; i < sorted->len;) {
        const HourCause *first = &g_array_index(sorted, HourCause, i);
        int64_t amounts[COLUMN_COUNT] = {0};
        for (const HourCause *next = first; i < sorted->len && compare_cause_rows(first, next) == 0; next++, i++)
            amounts[next->column] += next->amount;

        int64_t cause_id = ledger_name_id(ledger, g_intern_string(first->cause));
        Query *query = start_insert(ledger, sql_balances_insert_cause, cluster, first->hour, first->tres, amounts);
        query_bind_int(query, ":cause", cause_id);
        query_bind_text(query, ":subject", first->subject);
        query_run(query);
    }
}

void ledger_store_balance(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance)
{
    query_run(query_for_hours(ledger, sql_balances_delete_hours, cluster, day));
    query_run(query_for_hours(ledger, sql_balances_delete_causes, cluster, day));
    for (guint i = 0; i < balance->hours->len; i++)
        insert_hour(ledger, cluster, &g_array_index(balance->hours, HourBalance, i));
    insert_causes(ledger, cluster, balance);
}

enum { FIRST_AMOUNT = 4 };

static void load_hours(Query *query, DayBalance *balance)
{
    while (query_next(query)) {
        HourBalance hour = {.hour = query_int(query, 0),
                            .tres = query_tres(query, 1),
                            .allocated_min = query_int(query, 2),
                            .allocated_max = query_int(query, 3)};
        for (int column = 0; column < COLUMN_COUNT; column++) {
            hour.ledger[column] = query_int(query, FIRST_AMOUNT + column);
            hour.stored[column] = query_int(query, FIRST_AMOUNT + COLUMN_COUNT + column);
        }
        if (hour.tres != NULL)
            g_array_append_val(balance->hours, hour);
    }
}

static void load_causes(Query *query, DayBalance *balance)
{
    while (query_next(query)) {
        HourCause cause = {.hour = query_int(query, 0),
                           .tres = query_tres(query, 1),
                           .cause = query_name(query, 2),
                           .subject = g_string_chunk_insert(balance->text, query_text(query, 3))};
        for (cause.column = 0; cause.column < COLUMN_COUNT; cause.column++) {
            cause.amount = query_int(query, FIRST_AMOUNT + (int)cause.column);
            if (cause.amount != 0 && cause.tres != NULL && cause.cause != NULL)
                g_array_append_val(balance->causes, cause);
        }
    }
}

DayBalance *ledger_balance(Ledger *ledger, const Cluster *cluster, Window window)
{
    DayBalance *balance = day_balance_new();
    load_hours(query_for_hours(ledger, sql_balances_hours, cluster, window), balance);
    load_causes(query_for_hours(ledger, sql_balances_causes, cluster, window), balance);
    return balance;
}

static GArray *sorted_hours(const DayBalance *balance)
{
    GArray *hours = g_array_new(FALSE, FALSE, sizeof(HourBalance));
    g_array_append_vals(hours, balance->hours->data, balance->hours->len);
    g_array_sort(hours, compare_hours);
    return hours;
}

static bool hours_equal(const DayBalance *left, const DayBalance *right)
{
    g_autoptr(GArray) a = sorted_hours(left);
    g_autoptr(GArray) b = sorted_hours(right);
    bool equal = a->len == b->len;
    for (guint i = 0; equal && i < a->len; i++) {
        const HourBalance *x = &g_array_index(a, HourBalance, i);
        const HourBalance *y = &g_array_index(b, HourBalance, i);
        equal = compare_hours(x, y) == 0 && x->allocated_min == y->allocated_min &&
                x->allocated_max == y->allocated_max && memcmp(x->ledger, y->ledger, sizeof x->ledger) == 0 &&
                memcmp(x->stored, y->stored, sizeof x->stored) == 0;
    }
    return equal;
}

static bool causes_equal(const DayBalance *left, const DayBalance *right)
{
    g_autoptr(GArray) a = sorted_causes(left);
    g_autoptr(GArray) b = sorted_causes(right);
    bool equal = a->len == b->len;
    for (guint i = 0; equal && i < a->len; i++) {
        const HourCause *x = &g_array_index(a, HourCause, i);
        const HourCause *y = &g_array_index(b, HourCause, i);
        equal = compare_causes(x, y) == 0 && x->amount == y->amount;
    }
    return equal;
}

bool ledger_balance_equals(Ledger *ledger, const Cluster *cluster, Window day, const DayBalance *balance)
{
    g_autoptr(DayBalance) stored = ledger_balance(ledger, cluster, day);
    return hours_equal(stored, balance) && causes_equal(stored, balance);
}
