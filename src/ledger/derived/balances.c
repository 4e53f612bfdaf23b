#include "ledger/derived/balances.h"

#include "ledger/sqlite/query.h"

static const RowField HOUR_FIELDS[] = {
    FIELD(HourBalance, hour, "hour"),
    FIELD(HourBalance, tres, "tres"),
    FIELD(HourBalance, ledger[COLUMN_ALLOCATED], "ledger_allocated"),
    FIELD(HourBalance, ledger[COLUMN_DOWN], "ledger_down"),
    FIELD(HourBalance, ledger[COLUMN_PLANNED_DOWN], "ledger_planned_down"),
    FIELD(HourBalance, ledger[COLUMN_IDLE], "ledger_idle"),
    FIELD(HourBalance, ledger[COLUMN_REPORTED], "ledger_reported"),
    FIELD(HourBalance, stored[COLUMN_ALLOCATED], "stored_allocated"),
    FIELD(HourBalance, stored[COLUMN_DOWN], "stored_down"),
    FIELD(HourBalance, stored[COLUMN_PLANNED_DOWN], "stored_planned_down"),
    FIELD(HourBalance, stored[COLUMN_IDLE], "stored_idle"),
    FIELD(HourBalance, stored[COLUMN_REPORTED], "stored_reported"),
    FIELD(HourBalance, allocated_min, "allocated_min"),
    FIELD(HourBalance, allocated_max, "allocated_max"),
};
static const RowLayout HOURS = {ROWS_OF(HourBalance, HOUR_FIELDS), .table = "balance_hour", .extra = {"cluster"}};

/* One row holds the HourCause elements that differ only in their column. */
typedef struct {
    HourCause cause;
    int64_t amounts[COLUMN_COUNT];
} CauseRow;

static const RowField CAUSE_FIELDS[] = {
    FIELD(CauseRow, cause.hour, "hour"),
    FIELD(CauseRow, cause.tres, "tres"),
    NAME_FIELD(CauseRow, cause.cause, "cause"),
    FIELD(CauseRow, cause.subject, "subject"),
    FIELD(CauseRow, amounts[COLUMN_ALLOCATED], "allocated"),
    FIELD(CauseRow, amounts[COLUMN_DOWN], "down"),
    FIELD(CauseRow, amounts[COLUMN_PLANNED_DOWN], "planned_down"),
    FIELD(CauseRow, amounts[COLUMN_IDLE], "idle"),
    FIELD(CauseRow, amounts[COLUMN_REPORTED], "reported"),
};
static const RowLayout CAUSES = {ROWS_OF(CauseRow, CAUSE_FIELDS), .table = "balance_cause", .extra = {"cluster"}};

static const RowField EVIDENCE_FIELDS[] = {
    TIME_FIELD(HourEvidence, hour, "hour"),
    FIELD(HourEvidence, sums, "sums", .limit = SUMS_LATE),
    FIELD(HourEvidence, excess, "excess"),
    FIELD(HourEvidence, job_began, "job_began"),
    FIELD(HourEvidence, job_ran, "job_ran"),
    TIME_FIELD(HourEvidence, longest_ended, "longest_ended"),
    FIELD(HourEvidence, end_is_unknown, "end_is_unknown"),
};
static const RowLayout EVIDENCE = {ROWS_OF(HourEvidence, EVIDENCE_FIELDS), .table = "hour_evidence",
                                   .extra = {"cluster"}};

GArray *ledger_hour_evidence(Ledger *ledger, const Cluster *cluster, Window window)
{
    return query_all(ledger, sql_days_evidence, &EVIDENCE, WITH(CLUSTER(cluster), WINDOW(window)));
}

void ledger_store_balance(Ledger *ledger, const Cluster *cluster, Window day, DayBalance *balance)
{
    day_balance_sort(balance);
    query_change(ledger, sql_days_clear_hours, WITH(CLUSTER(cluster), WINDOW(day)));
    query_change(ledger, sql_days_clear_causes, WITH(CLUSTER(cluster), WINDOW(day)));
    query_change(ledger, sql_days_clear_evidence, WITH(CLUSTER(cluster), WINDOW(day)));
    FOR_EACH (const HourEvidence, hour, balance->evidence)
        ledger_insert(ledger, &EVIDENCE, hour, EXTRA(cluster->ledger_id));
    for (guint i = 0; i < balance->hours->len; i++)
        ledger_insert(ledger, &HOURS, &g_array_index(balance->hours, HourBalance, i), EXTRA(cluster->ledger_id));

    const HourCause *causes = (const void *)balance->causes->data;
    for (guint i = 0; i < balance->causes->len;) {
        CauseRow row = {.cause = causes[i]};
        for (; i < balance->causes->len && hour_cause_compare(&row.cause, &causes[i]) == 0; i++)
            row.amounts[causes[i].column] += causes[i].amount;
        row.cause.cause = g_intern_string(row.cause.cause);
        ledger_insert(ledger, &CAUSES, &row, EXTRA(cluster->ledger_id));
    }
}

DayBalance *ledger_balance(Ledger *ledger, const Cluster *cluster, Window window)
{
    DayBalance *balance = day_balance_new();
    Query *query = query_start(ledger, sql_days_hours, &HOURS, WITH(CLUSTER(cluster), WINDOW(window)));
    for (HourBalance hour; query_next(query, &hour);)
        g_array_append_val(balance->hours, hour);

    query = query_start(ledger, sql_days_causes, &CAUSES, WITH(CLUSTER(cluster), WINDOW(window)));
    for (CauseRow row; query_next(query, &row);) {
        HourCause cause = row.cause;
        cause.subject = g_string_chunk_insert(balance->text, cause.subject);
        for (cause.column = 0; cause.column < COLUMN_COUNT; cause.column++) {
            cause.amount = row.amounts[cause.column];
            if (cause.amount != 0 && cause.cause != NULL)
                g_array_append_val(balance->causes, cause);
        }
    }
    return balance;
}
