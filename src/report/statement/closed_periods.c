/* closed_periods.c: what a statement takes from its closes, and what has happened to them since. */
#include "base/strings.h"
#include "base/windows.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "periods/grants.h"
#include "periods/terms.h"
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
    const TermsQuestion question = {statement->billing, statement->settings->billing, statement->calendar, clusters,
                                    statement->request.scope};
    FOR_EACH (const Closing, closing, statement->closings) {
        g_autofree char *difference = terms_difference(statement->selection->ledger, &question,
                                                       window_intersect(closing->window, statement->window));
        if (difference != NULL)
            strings_add(statement->other_terms,
                        "%s keeps the awards and rates that it was closed with. The configuration now differs, and "
                        "would give %s.",
                        closing->label, difference);
    }
}

/* A correction knows only its job's account, so awards that share one each show it. */
static bool is_in_scope(const Statement *statement, const Correction *correction, TermsFinder *finder)
{
    return terms_finder_may_claim(finder, statement->request.scope, correction->account,
                                  window_intersect(correction->window, statement->window));
}

static void finder_free(void *finder)
{
    terms_finder_free(finder);
}

void statement_add_corrections(Statement *statement, const Cluster *cluster)
{
    Ledger *ledger = statement->selection->ledger;
    g_autoptr(GHashTable) finders = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, finder_free);
    FOR_EACH (Closing, closing, statement->closings) {
        Cluster then;
        if (statement->request.restated || !find_frozen(statement, cluster, closing->window.from, &then))
            then = *cluster;
        g_autoptr(GArray) parents = ledger_account_parents(ledger, &then);
        g_hash_table_insert(finders, &closing->id, terms_finder_new(statement->billing, &then, parents));
    }
    g_autoptr(GArray) corrections = ledger_corrections(ledger, statement->window);
    FOR_EACH (const Correction, correction, corrections) {
        TermsFinder *finder = g_hash_table_lookup(finders, &correction->closing);
        if (correction->cluster != cluster->name || finder == NULL || !is_in_scope(statement, correction, finder))
            continue;
        g_array_append_val(statement->corrections, *correction);
    }
}
