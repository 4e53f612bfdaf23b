#include "ledger/findings.h"

#include <string.h>

#include "ledger/query.h"

typedef struct {
    Ledger *ledger;
    const Cluster *cluster;
    FindingScope scope;
    int64_t day;
} Check;

static Query *query_for_check(const Check *check, const char *sql)
{
    Query *query = query_for_cluster(check->ledger, sql, check->cluster);
    query_bind_int(query, ":scope", check->scope);
    query_bind_int(query, ":day", check->day);
    return query;
}

static void change_origin(const Check *check, const char *sql, int64_t number)
{
    Query *query = query_for_check(check, sql);
    query_bind_int(query, ":number", number);
    query_run(query);
}

static Query *query_for_subject(Ledger *ledger, const char *sql, const Cluster *cluster, const char *id,
                                const char *subject)
{
    Query *query = query_for_cluster(ledger, sql, cluster);
    query_bind_text(query, ":id", id);
    query_bind_text(query, ":subject", subject != NULL ? subject : "");
    return query;
}

/* Returns the finding's number. */
static int64_t store_finding(const Check *check, const Finding *finding, int64_t now)
{
    Query *query = query_for_subject(check->ledger, sql_findings_upsert, check->cluster, finding->id, finding->subject);
    query_bind_window(query, finding->window);
    query_bind_int(query, ":severity", finding->severity);
    query_bind_int(query, ":amount", finding->amount);
    query_bind_int(query, ":accrues", finding->accrues);
    query_bind_text(query, ":message", finding->message);
    query_bind_int(query, ":now", now);
    query_run(query);

    query = query_for_subject(check->ledger, sql_findings_number, check->cluster, finding->id, finding->subject);
    query_bind_int(query, ":from", finding->window.from);
    int64_t number = query_single_int(query, 0);
    change_origin(check, sql_findings_add_origin, number);
    return number;
}

static int compare_identities(const Finding *a, const Finding *b)
{
    if (a->window.from != b->window.from)
        return a->window.from < b->window.from ? -1 : 1;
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

/* Of findings with one identity only the gravest is kept: they would overwrite each other and be news in every run.
 * Takes their numbers out of `former`, if that is not NULL. */
static void store_findings(const Check *check, const GPtrArray *findings, GHashTable *former, int64_t now)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(findings->len);
    for (guint i = 0; i < findings->len; i++)
        g_ptr_array_add(sorted, findings->pdata[i]);
    g_ptr_array_sort(sorted, compare_gravest_first);
    for (guint i = 0; i < sorted->len; i++) {
        if (i > 0 && compare_identities(sorted->pdata[i - 1], sorted->pdata[i]) == 0)
            continue;
        int64_t number = store_finding(check, sorted->pdata[i], now);
        if (former != NULL)
            g_hash_table_remove(former, &number);
    }
}

void ledger_add_findings(Ledger *ledger, const Cluster *cluster, FindingScope scope, int64_t day,
                         const GPtrArray *findings, int64_t now)
{
    store_findings(&(Check){ledger, cluster, scope, day}, findings, NULL, now);
}

void ledger_replace_findings(Ledger *ledger, const Cluster *cluster, FindingScope scope, int64_t day,
                             const GPtrArray *findings, int64_t now)
{
    const Check check = {ledger, cluster, scope, day};
    g_autoptr(GHashTable) former = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (Query *query = query_for_check(&check, sql_findings_origins); query_next(query);) {
        int64_t *number = g_new(int64_t, 1);
        *number = query_int(query, 0);
        g_hash_table_add(former, number);
    }
    store_findings(&check, findings, former, now);

    GHashTableIter gone;
    g_hash_table_iter_init(&gone, former);
    for (gpointer key = NULL; g_hash_table_iter_next(&gone, &key, NULL);) {
        const int64_t *number = key;
        change_origin(&check, sql_findings_delete_origin, *number);
        Query *query = query_start(ledger, sql_findings_resolve_orphan);
        query_bind_int(query, ":number", *number);
        query_bind_int(query, ":now", now);
        query_run(query);
    }
}

void ledger_resolve_finding(Ledger *ledger, const Cluster *cluster, const char *id, const char *subject, int64_t now)
{
    Query *query = query_for_subject(ledger, sql_findings_resolve, cluster, id, subject);
    query_bind_int(query, ":now", now);
    if (query_run(query) > 0)
        query_run(query_for_subject(ledger, sql_findings_forget_origins, cluster, id, subject));
}

void ledger_set_finding_severity(Ledger *ledger, int64_t number, Severity severity)
{
    Query *query = query_start(ledger, sql_findings_set_severity);
    query_bind_int(query, ":number", number);
    query_bind_int(query, ":severity", severity);
    query_run(query);
}

void ledger_touch_findings(Ledger *ledger, int64_t now)
{
    Query *query = query_start(ledger, sql_findings_touch);
    query_bind_int(query, ":now", now);
    query_run(query);
}

void ledger_findings_announced(Ledger *ledger)
{
    query_run(query_start(ledger, sql_findings_announce));
}

static Acknowledgement read_acknowledgement(Query *query, int column)
{
    return (Acknowledgement){query_int(query, column), g_strdup(query_text(query, column + 1)),
                             g_strdup(query_text(query, column + 2)), query_int(query, column + 3)};
}

static void clear_acknowledgement(gpointer data)
{
    Acknowledgement *acknowledgement = data;
    g_free(acknowledgement->who);
    g_free(acknowledgement->reason);
}

static StoredFinding read_finding(Query *query)
{
    return (StoredFinding){
        .number = query_int(query, 0),
        .cluster = g_intern_string(query_text(query, 1)),
        .finding = {.id = g_intern_string(query_text(query, 2)),
                    .subject = g_strdup(query_text(query, 3)),
                    .window = {query_int(query, 4), query_int(query, 5)},
                    .severity = (Severity)query_int(query, 6),
                    .amount = query_int(query, 7),
                    .accrues = query_int(query, 8) != 0,
                    .message = g_strdup(query_text(query, 9))},
        .first_seen = query_int(query, 10),
        .last_seen = query_int(query, 11),
        .resolved_at = query_int(query, 12),
        .unannounced = query_int(query, 13) == 0,
        .state = (FindingState)query_int(query, 14),
        .acknowledgement = read_acknowledgement(query, 15),
    };
}

static void clear_finding(gpointer data)
{
    StoredFinding *stored = data;
    g_free(stored->finding.subject);
    g_free(stored->finding.message);
    clear_acknowledgement(&stored->acknowledgement);
}

GArray *stored_findings_new(void)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(StoredFinding));
    g_array_set_clear_func(findings, clear_finding);
    return findings;
}

GArray *ledger_findings(Ledger *ledger, const FindingFilter *filter)
{
    Query *query = query_start(ledger, sql_findings_list);
    query_bind_int(query, ":states", filter->states != 0 ? filter->states : FINDING_OPEN);
    query_bind_int(query, ":severity", filter->severity);
    query_bind_text(query, ":name", filter->cluster);
    query_bind_text(query, ":id", filter->id);
    if (filter->number != 0)
        query_bind_int(query, ":number", filter->number);
    if (filter->window.to != 0)
        query_bind_window(query, filter->window);

    GArray *findings = stored_findings_new();
    while (query_next(query)) {
        StoredFinding stored = read_finding(query);
        g_array_append_val(findings, stored);
    }
    return findings;
}

void ledger_acknowledge_finding(Ledger *ledger, int64_t number, const char *who, const char *reason, int64_t now)
{
    Query *query = query_start(ledger, sql_findings_acknowledge);
    query_bind_int(query, ":number", number);
    query_bind_text(query, ":who", who);
    query_bind_text(query, ":reason", reason);
    query_bind_int(query, ":now", now);
    query_run(query);
}

GArray *ledger_acknowledgements(Ledger *ledger, int64_t number)
{
    Query *query = query_start(ledger, sql_findings_acknowledgements);
    query_bind_int(query, ":number", number);
    GArray *records = g_array_new(FALSE, FALSE, sizeof(Acknowledgement));
    g_array_set_clear_func(records, clear_acknowledgement);
    while (query_next(query)) {
        Acknowledgement record = read_acknowledgement(query, 0);
        g_array_append_val(records, record);
    }
    return records;
}

const char *finding_state_name(FindingState state)
{
    if (state == FINDING_RESOLVED)
        return "resolved";
    return state == FINDING_ACKNOWLEDGED ? "acknowledged" : "open";
}
