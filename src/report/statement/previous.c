/* previous.c: the headline figures of the period before a statement's. They are given only where they can be compared:
 * the ledger covers all of that period, and the statement's awards or nodes existed in it.
 *
 * A closed statement must not change. It therefore reads the period before as that stood closed when the statement's
 * own period was closed, even if it was reopened later. If it was then still open, there are no such figures. */
#include "base/strings.h"
#include "base/windows.h"
#include "report/statement/cpus.h"
#include "report/statement/lines.h"

/* Appends the clusters that cover all of `before`. False if one that has figures in either period does not. */
static bool find_clusters(const Statement *statement, Window before, GArray *clusters)
{
    FOR_EACH (const Cluster, cluster, statement->selection->clusters) {
        g_autoptr(GArray) covered =
            selection_coverage(statement->selection, cluster, (Window){before.from, statement->window.to});
        if (covered->len == 0 || !statement_concerns(statement, cluster))
            continue;
        g_autoptr(GArray) gaps = windows_gaps(covered, before);
        if (gaps->len > 0)
            return false;
        g_array_append_val(clusters, *cluster);
    }
    return clusters->len > 0;
}

/* Zero would mislead for an award that had not begun, or that the period was closed without. */
static bool had_awards(const Statement *statement, const Statement *previous)
{
    bool has_any = false;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        Window in_force = window_intersect(line->award->window, previous->window);
        if (window_seconds(in_force) > 0 && billing_history_lacks_award(previous->billing, line->award->id, in_force))
            return false;
    }
    FOR_EACH_POINTER (const AwardLine, line, previous->awards)
        has_any |= window_overlap(line->award->window, previous->window) > 0;
    return has_any;
}

/* A charge that leaves out some usage, or is in another currency, would give a false change. */
static void leave_out_unlike_charges(const Statement *statement, Statement *previous)
{
    Pricing both = billing_history_pricing(previous->billing, (Window){previous->window.from, statement->window.to});
    previous->currency = statement->currency;
    if (previous->total.weighted.left_out_gpu_seconds > 0)
        previous->total.weighted = (Charge){0};
    if (both.other_currency == NULL && previous->total.cost.left_out_gpu_seconds == 0)
        return;
    previous->total.cost = (Charge){0};
    g_ptr_array_set_size(previous->adjustments, 0);
}

/* The period before may rest on sacct's output where the statement's own does not. */
static void pass_doubts_on(Statement *statement, const Statement *previous)
{
    FOR_EACH_POINTER (const char, doubt, previous->listing_doubts) {
        if (!g_ptr_array_find_with_equal_func(statement->listing_doubts, doubt, g_str_equal, NULL))
            strings_add(statement->listing_doubts, "for the period before, %s", doubt);
    }
}

static bool add_previous(Statement *statement, Window before, GError **error)
{
    const Selection *selection = statement->selection;
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    if (!find_clusters(statement, before, clusters))
        return true;
    g_autoptr(Statement) previous = statement_new_empty(selection, &statement->request);
    previous->window = previous->covered = before;
    previous->billing = selection_billing(selection, error);
    if (previous->billing == NULL)
        return false;
    statement_copy_scope(previous, statement);
    if (statement_is_for_awards(statement) && !had_awards(statement, previous))
        return true;
    previous->closings = ledger_closings(selection->ledger, before);
    previous->closed = closings_cover(previous->closings, before);
    previous->stored_before = before.from;
    previous->timeline = timeline_new(previous->calendar, GRAIN_MONTH, before);
    FOR_EACH (const Cluster, cluster, clusters)
        g_ptr_array_add(previous->clusters, (void *)cluster->name);
    statement_add_headline_usage(previous, selection->ledger, clusters);
    statement_add_adjustments(previous);
    leave_out_unlike_charges(statement, previous);
    previous->cpus = statement->cpus != NULL ? statement_cpus_new(previous, clusters) : NULL;
    if (previous->cpus != NULL && previous->cpus->gaps->len > 0)
        g_clear_pointer(&previous->cpus, statement_cpus_free);
    if (statement->request.nodes != NULL && previous->nodes->len == 0)
        return true;
    statement_note_listing_doubts(previous, clusters, 0);
    pass_doubts_on(statement, previous);
    statement->previous = g_steal_pointer(&previous);
    return true;
}

static bool add_as_closed(Statement *statement, Window before, GError **error)
{
    Ledger *ledger = statement->selection->ledger;
    int64_t last_close = 0;
    FOR_EACH (const Closing, closing, statement->closings)
        last_close = MAX(last_close, closing->id);
    ledger_rewind_chain(ledger, last_close);
    g_autoptr(GArray) closings = ledger_closings(ledger, before);
    bool ok = !closings_cover(closings, before) || add_previous(statement, before, error);
    ledger_rewind_chain(ledger, 0);
    return ok;
}

bool statement_add_previous(Statement *statement, GError **error)
{
    Window before = calendar_period_before(statement->calendar, statement->window);
    if (!statement->settings->has_window || before.from <= 0)
        return true;
    return statement->closed && !statement->request.restated ? add_as_closed(statement, before, error)
                                                             : add_previous(statement, before, error);
}
