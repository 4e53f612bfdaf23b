/* closed_periods.c: what a statement takes from its closes, and what has happened to them since. */
#include "base/strings.h"
#include "base/windows.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"
#include "periods/grants.h"
#include "periods/terms.h"
#include "report/statement/document.h"
#include "report/statement/lines.h"

void statement_note_closings(Statement *statement)
{
    Ledger *ledger = statement->selection->ledger;
    statement->closings = ledger_closings(ledger, statement->window);
    statement->closed = statement->closings->len > 0 && closings_cover(statement->closings, statement->window);
    /* The first close, and not the last, so that use to date agrees with the statement's own hours even after one of
     * its periods was closed anew. */
    if (statement->closed && !statement->request.restated)
        statement->stored_before = g_array_index(statement->closings, Closing, 0).window.from;

    g_autoptr(GArray) chain = ledger_closing_chain(ledger);
    g_autoptr(GArray) reopenings = ledger_reopenings(ledger, statement->window);
    FOR_EACH (const Closing, reopening, reopenings) {
        const Closing *close = chain_link(chain, reopening->target);
        if (close != NULL)
            g_array_append_vals(statement->replaced, &(ReplacedClose){*close, *reopening, NULL}, 1);
    }
}

/* The cluster as the close that begins at `time` froze it. False if that close does not have it. */
static bool find_frozen(const Statement *statement, const Cluster *cluster, int64_t time, Cluster *frozen)
{
    g_autoptr(GArray) parts = ledger_parts(statement->selection->ledger, cluster, (Window){time, time + 1}, false);
    if (parts->len > 0)
        *frozen = g_array_index(parts, LedgerPart, 0).cluster;
    return parts->len > 0;
}

GArray *statement_coverage(const Statement *statement, const Cluster *cluster, Window window)
{
    int64_t edge = statement->stored_before;
    GArray *covered = selection_coverage(statement->selection, cluster, (Window){MAX(window.from, edge), window.to});
    Cluster frozen;
    if (window.from < edge && find_frozen(statement, cluster, edge, &frozen)) {
        g_autoptr(GArray) earlier =
            ledger_coverage(statement->selection->ledger, &frozen, (Window){window.from, MIN(window.to, edge)});
        FOR_EACH (const Window, part, earlier)
            windows_add(covered, *part);
    }
    return covered;
}

static void add_stored_grant_use(const Statement *statement, const Cluster *frozen, bool with_adjustments)
{
    Ledger *ledger = statement->selection->ledger;
    g_autoptr(GHashTable) uses = grants_stored(ledger, frozen);
    bool has_charts = false;
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        if (!award_line_has_grant(line))
            continue;
        const EarlierUse *use = g_hash_table_lookup(uses, line->award->id);
        line->partly_covered |= line->award->window.from < statement->stored_before && (use == NULL || !use->is_whole);
        if (use == NULL)
            continue;
        GrantUnit unit = line->award->unit;
        Exact adjusted = with_adjustments ? exact_product(HOUR_SECONDS, use->adjustments[unit]) : 0;
        line->grant.used_before += use->draws[unit].amount;
        line->grant.doubtful_seconds += use->draws[unit].doubtful_seconds;
        line->grant.adjusted_before += adjusted;
        grant_add_to_chart(statement, &line->grant, statement->stored_before - 1, exact_seconds(adjusted));
        has_charts |= line->grant.slots != NULL;
    }
    if (!has_charts)
        return;
    g_autoptr(GHashTable) lines = statement_index_awards(statement);
    g_autoptr(GArray) days = ledger_closed_figures(ledger, frozen, FIGURE_GRANT_DAY);
    FOR_EACH (const ClosedFigure, day, days) {
        AwardLine *line = g_hash_table_lookup(lines, day->subject);
        if (line != NULL)
            grant_add_to_chart(statement, &line->grant, day->time, day->value);
    }
}

void statement_add_earlier_grant_use(Statement *statement, const GArray *clusters)
{
    bool is_first = true;
    FOR_EACH (const Cluster, cluster, clusters) {
        Cluster frozen;
        if (statement->stored_before == 0 || !find_frozen(statement, cluster, statement->stored_before, &frozen))
            continue;
        add_stored_grant_use(statement, &frozen, is_first);
        is_first = false;
    }
}

void statement_compare_terms(Statement *statement, const GArray *clusters)
{
    const TermsQuestion question = {statement->billing,
                                    statement->settings->billing,
                                    statement->calendar,
                                    clusters,
                                    statement->request.scope,
                                    statement_divides_awards(statement) ? &statement->filter : NULL,
                                    statement->selection->job_cache};
    FOR_EACH (const Closing, closing, statement->closings) {
        g_autofree char *difference = terms_difference(statement->selection->ledger, &question,
                                                       window_intersect(closing->window, statement->window));
        if (difference != NULL)
            strings_add(statement->other_terms,
                        "%s keeps the awards and rates that it was closed with. The configuration now differs, and "
                        "would give %s.",
                        shown_period(statement, closing).text, difference);
    }
}

void statement_compare_currencies(Statement *statement)
{
    g_autoptr(GArray) earlier = ledger_closings(statement->selection->ledger, (Window){0, statement->window.from});
    FOR_EACH (const Closing, closing, earlier) {
        /* A close stores the earlier use as it was priced then, so a later close has no part in it. */
        if (statement->stored_before != 0 && closing->id > g_array_index(statement->closings, Closing, 0).id)
            continue;
        FOR_EACH_POINTER (AwardLine, line, statement->awards)
            line->mixes_currencies |=
                award_line_has_grant(line) &&
                billing_history_mixes_budget(statement->billing, line->award, closing->window, statement->currency);
    }
}

/* Whose the jobs of one closed period are. */
typedef struct {
    const Closing *closing;
    AwardScope scope;
    GArray *parents; /* AccountParent */
    TermsFinder *finder;
    GHashTable *claimed; /* a job's key to whether the scope has any of the job; NULL until it is needed */
} Claims;

static void claims_free(void *data)
{
    Claims *claims = data;
    g_array_unref(claims->parents);
    terms_finder_free(claims->finder);
    g_clear_pointer(&claims->claimed, g_hash_table_unref);
    g_free(claims);
}

static void note_claim(const Job *job, Window counted, void *context)
{
    Claims *claims = context;
    JobClass *jobs = terms_finder_class(claims->finder, job);
    bool is_claimed = g_hash_table_lookup(claims->claimed, &job->row.key) != NULL;
    for (Window part = counted; part.from < counted.to; part = (Window){part.to, counted.to})
        is_claimed |=
            award_scope_includes(claims->scope, terms_finder_at(claims->finder, jobs, part.from, &part.to)->award);
    uint64_t *key = g_new(uint64_t, 1);
    *key = job->row.key;
    g_hash_table_insert(claims->claimed, key, GINT_TO_POINTER(is_claimed));
}

/* Awards can share an account, so the job decides, as it was closed or as it is today. If neither has the job, the
 * correction's account is all that is known. */
static bool is_in_scope(const Statement *statement, const Cluster *cluster, const Correction *correction,
                        Claims *claims)
{
    Window window = window_intersect(correction->window, statement->window);
    if (!terms_finder_may_claim(claims->finder, claims->scope, correction->account, window) ||
        !name_set_takes(statement->filter.nodes, correction->node) ||
        (statement->account != NULL &&
         !statement_takes_account(statement, claims->parents, correction->account, window)))
        return false;
    if (award_scope_is_all(claims->scope))
        return true;
    if (claims->claimed == NULL) {
        Ledger *ledger = statement->selection->ledger;
        const Closing *closing = claims->closing;
        claims->claimed = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        ledger_visit_stored_jobs(ledger, cluster, closing->id, closing->window, JOB_DETAILS, note_claim, claims);
        ledger_visit_stored_jobs(ledger, cluster, 0, closing->window, JOB_DETAILS, note_claim, claims);
    }
    void *is_claimed;
    return !g_hash_table_lookup_extended(claims->claimed, &correction->job_key, NULL, &is_claimed) ||
           is_claimed != NULL;
}

void statement_add_corrections(Statement *statement, const Cluster *cluster)
{
    Ledger *ledger = statement->selection->ledger;
    g_autoptr(GHashTable) periods = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, claims_free);
    FOR_EACH (Closing, closing, statement->closings) {
        Cluster then;
        if (statement->request.restated || !find_frozen(statement, cluster, closing->window.from, &then))
            then = *cluster;
        GArray *parents = ledger_account_parents(ledger, &then);
        Claims *claims = g_new(Claims, 1);
        *claims = (Claims){closing, statement->request.scope, parents,
                           terms_finder_new(statement->billing, &then, parents), NULL};
        g_hash_table_insert(periods, &closing->id, claims);
    }
    g_autoptr(GArray) corrections = ledger_corrections(ledger, statement->window);
    FOR_EACH (const Correction, correction, corrections) {
        Claims *claims = g_hash_table_lookup(periods, &correction->closing);
        if (correction->cluster == cluster->name && claims != NULL &&
            is_in_scope(statement, cluster, correction, claims))
            g_array_append_val(statement->corrections, *correction);
    }
}
