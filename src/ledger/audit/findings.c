#include "ledger/audit/findings.h"

#include "ledger/sqlite/query.h"

#include <string.h>

static const RowField FINDING_FIELDS[] = {
    FIELD(StoredFinding, number, "number"),
    INTERNED_FIELD(StoredFinding, cluster, "cluster_name"),
    INTERNED_FIELD(StoredFinding, finding.id, "id"),
    FIELD(StoredFinding, finding.subject, "subject"),
    FIELD(StoredFinding, finding.window.from, "time_from"),
    FIELD(StoredFinding, finding.window.to, "time_to"),
    FIELD(StoredFinding, finding.severity, "severity", .limit = SEVERITY_ERROR),
    FIELD(StoredFinding, finding.amount, "amount"),
    FIELD(StoredFinding, finding.accrues, "accrues"),
    FIELD(StoredFinding, finding.message, "message"),
    FIELD(StoredFinding, first_seen, "first_seen"),
    FIELD(StoredFinding, last_seen, "last_seen"),
    FIELD(StoredFinding, resolved_at, "resolved_at"),
    FIELD(StoredFinding, unannounced, "unannounced"),
    FIELD(StoredFinding, state, "state_bit"),
    FIELD(StoredFinding, acknowledgement.time, "acknowledged_at"),
    INTERNED_FIELD(StoredFinding, acknowledgement.who, "acknowledged_by"),
    INTERNED_FIELD(StoredFinding, acknowledgement.reason, "reason"),
    FIELD(StoredFinding, acknowledgement.amount, "acknowledged_amount"),
};
static const RowLayout FINDINGS = {ROWS_OF(StoredFinding, FINDING_FIELDS)};

static const RowField ACKNOWLEDGEMENT_FIELDS[] = {
    FIELD(Acknowledgement, time, "time"),
    INTERNED_FIELD(Acknowledgement, who, "who"),
    INTERNED_FIELD(Acknowledgement, reason, "reason"),
    FIELD(Acknowledgement, amount, "amount"),
};
static const RowLayout ACKNOWLEDGEMENTS = {ROWS_OF(Acknowledgement, ACKNOWLEDGEMENT_FIELDS)};

static void store_finding(Ledger *ledger, const Cluster *cluster, FindingScope scope, int64_t day,
                          const Finding *finding, int64_t now)
{
    const Parameter *values = WITH(
        CLUSTER(cluster), TEXT("id", finding->id), TEXT("subject", finding->subject != NULL ? finding->subject : ""),
        WINDOW(finding->window), NUMBER("severity", finding->severity), NUMBER("amount", finding->amount),
        NUMBER("accrues", finding->accrues), TEXT("message", finding->message), NUMBER("now", now),
        NUMBER("is_cause", cause_named(finding->id) != NULL),
        NUMBER("recurs_daily", finding_kind_named(finding->id)->recurs_daily));
    query_change(ledger, sql_findings_put, values);
    int64_t number = query_number(ledger, sql_findings_number, values, 0);
    query_change(ledger, sql_findings_add_origin,
                 WITH(CLUSTER(cluster), NUMBER("scope", scope), NUMBER("day", day), NUMBER("number", number)));
}

static int compare_identities(const Finding *a, const Finding *b)
{
    if (a->window.from != b->window.from)
        return COMPARE(a->window.from, b->window.from);
    int order = strcmp(a->id, b->id);
    return order != 0 ? order : g_strcmp0(a->subject, b->subject);
}

static int compare_gravest_first(const void *left, const void *right)
{
    const Finding *a = *(const Finding *const *)left;
    const Finding *b = *(const Finding *const *)right;
    int order = compare_identities(a, b);
    if (order == 0)
        order = (int)b->severity - (int)a->severity;
    return order != 0 ? order : strcmp(a->message, b->message);
}

void ledger_add_findings(Ledger *ledger, const Cluster *cluster, FindingScope scope, int64_t day,
                         const GPtrArray *findings, int64_t now)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(findings->len);
    for (guint i = 0; i < findings->len; i++)
        g_ptr_array_add(sorted, findings->pdata[i]);
    g_ptr_array_sort(sorted, compare_gravest_first);
    /* Findings with one identity would overwrite each other and be news in every run, so only the gravest is kept. */
    for (guint i = 0; i < sorted->len; i++) {
        if (i == 0 || compare_identities(sorted->pdata[i - 1], sorted->pdata[i]) != 0)
            store_finding(ledger, cluster, scope, day, sorted->pdata[i], now);
    }
}

static void resolve_unreported(Ledger *ledger, const GArray *numbers, int64_t now)
{
    FOR_EACH (const int64_t, number, numbers)
        query_change(ledger, sql_findings_resolve_if_unreported, WITH(NUMBER("number", *number), NUMBER("now", now)));
}

void ledger_replace_findings(Ledger *ledger, const Cluster *cluster, FindingScope scope, int64_t day,
                             const GPtrArray *findings, int64_t now)
{
    const Parameter *check = WITH(CLUSTER(cluster), NUMBER("scope", scope), NUMBER("day", day));
    g_autoptr(GArray) former = query_numbers(ledger, sql_findings_origins, check);
    query_change(ledger, sql_findings_clear_origins, check);
    ledger_add_findings(ledger, cluster, scope, day, findings, now);
    resolve_unreported(ledger, former, now);
}

void ledger_resolve_daily_findings(Ledger *ledger, int64_t now)
{
    g_autoptr(GArray) former = query_numbers(ledger, sql_findings_daily_origins, NULL);
    query_change(ledger, sql_findings_clear_daily_origins, NULL);
    resolve_unreported(ledger, former, now);
}

void ledger_resolve_finding(Ledger *ledger, const Cluster *cluster, const char *id, const char *subject, int64_t now)
{
    const Parameter *which = WITH(CLUSTER(cluster), TEXT("id", id), TEXT("subject", subject), NUMBER("now", now));
    if (query_change(ledger, sql_findings_resolve, which) > 0)
        query_change(ledger, sql_findings_clear_origins_of_subject, which);
}

void ledger_set_finding_severity(Ledger *ledger, int64_t number, Severity severity)
{
    query_change(ledger, sql_findings_set_severity, WITH(NUMBER("number", number), NUMBER("severity", severity)));
}

int64_t ledger_last_finding_number(Ledger *ledger)
{
    return query_number(ledger, sql_findings_last_number, NULL, 0);
}

void ledger_drop_passing_findings(Ledger *ledger, int64_t after)
{
    query_change(ledger, sql_findings_drop_passing, WITH(NUMBER("after", after)));
}

void ledger_touch_findings(Ledger *ledger, int64_t now)
{
    query_change(ledger, sql_findings_touch, WITH(NUMBER("now", now)));
}

void ledger_announce_finding(Ledger *ledger, int64_t number)
{
    query_change(ledger, sql_findings_announce, WITH(NUMBER("number", number)));
}

bool ledger_has_announced_kind(Ledger *ledger, const StoredFinding *like)
{
    return query_number(ledger, sql_findings_announced_of_kind,
                        WITH(TEXT("name", like->cluster), TEXT("id", like->finding.id)), 0) != 0;
}

bool ledger_has_announced_subject(Ledger *ledger, const StoredFinding *like)
{
    const Finding *finding = &like->finding;
    return query_number(ledger, sql_findings_announced_of_subject,
                        WITH(TEXT("name", like->cluster), TEXT("id", finding->id), TEXT("subject", finding->subject),
                             NUMBER("severity", finding->severity)),
                        0) != 0;
}

static void clear_finding(gpointer data)
{
    StoredFinding *stored = data;
    g_free(stored->finding.subject);
    g_free(stored->finding.message);
}

GArray *stored_findings_new(void)
{
    GArray *findings = g_array_new(FALSE, TRUE, sizeof(StoredFinding));
    g_array_set_clear_func(findings, clear_finding);
    return findings;
}

static Query *start_list(Ledger *ledger, const FindingFilter *filter)
{
    return query_start(ledger, sql_findings_list, &FINDINGS,
                       WITH(NUMBER("states", filter->states != 0 ? filter->states : FINDING_OPEN),
                            NUMBER("severity", filter->severity), TEXT("name", filter->cluster), TEXT("id", filter->id),
                            NUMBER("number", filter->number), WINDOW(filter->window)));
}

GArray *ledger_findings(Ledger *ledger, const FindingFilter *filter)
{
    GArray *findings = stored_findings_new();
    Query *query = start_list(ledger, filter);
    for (StoredFinding stored = {0}; query_next(query, &stored);)
        g_array_append_val(findings, stored);
    return findings;
}

void ledger_visit_findings(Ledger *ledger, const FindingFilter *filter, FindingVisitor visit, void *context)
{
    Query *query = start_list(ledger, filter);
    for (StoredFinding stored = {0}; query_next(query, &stored); clear_finding(&stored))
        visit(&stored, context);
}

void ledger_acknowledge_finding(Ledger *ledger, int64_t number, const char *who, const char *reason, int64_t now)
{
    query_change(ledger, sql_findings_acknowledge,
                 WITH(NUMBER("number", number), TEXT("who", who), TEXT("reason", reason), NUMBER("now", now)));
}

GArray *ledger_acknowledgements(Ledger *ledger, int64_t number)
{
    return query_all(ledger, sql_findings_acknowledgements, &ACKNOWLEDGEMENTS, WITH(NUMBER("number", number)));
}

const char *finding_state_name(FindingState state)
{
    if (state == FINDING_RESOLVED)
        return "resolved";
    return state == FINDING_ACKNOWLEDGED ? "acknowledged" : "open";
}
