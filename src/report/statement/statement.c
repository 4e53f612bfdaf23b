#include "report/statement/statement.h"

#include "base/windows.h"
#include "billing/award_finder.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/slurm_usage.h"
#include "report/hardware_doubts.h"
#include "report/listing_doubts.h"
#include "report/reconciliation/reconciliation.h"
#include "report/statement/lines.h"

/* Ten digits are 40 bits. With 10,000 users, two of them share a pseudonym at about one site in 20,000. */
enum { PSEUDONYM_DIGITS = 10, LONGEST_HOURLY_CHART = 2 * DAY_SECONDS + HOUR_SECONDS };

static void type_line_free(void *line)
{
    g_free(((TypeLine *)line)->slots);
    g_free(line);
}

static void award_line_free(void *line)
{
    g_free(((AwardLine *)line)->used_slots);
    g_free(line);
}

static Statement *empty_statement(const Selection *selection, const StatementRequest *request)
{
    Statement *statement = g_new(Statement, 1);
    *statement = (Statement){
        .request = *request,
        .settings = selection->settings,
        .calendar = selection->settings->calendar,
        .window = selection->window,
        .clusters = g_ptr_array_new(),
        .gaps = g_array_new(FALSE, FALSE, sizeof(CoverageGap)),
        .months = g_ptr_array_new_with_free_func(g_free),
        .accounts = g_ptr_array_new_with_free_func(g_free),
        .users = g_ptr_array_new_with_free_func(g_free),
        .types = g_ptr_array_new_with_free_func(type_line_free),
        .charges = g_ptr_array_new_with_free_func(g_free),
        .awards = g_ptr_array_new_with_free_func(award_line_free),
        .nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_line_free),
        .hidden_names = g_hash_table_new(NULL, NULL),
        .listing_doubts = g_ptr_array_new_with_free_func(g_free),
        .hardware_doubts = g_ptr_array_new_with_free_func(g_free),
        .reconciled.causes = g_array_new(FALSE, FALSE, sizeof(WaterfallStep)),
        .corrections = g_array_new(FALSE, FALSE, sizeof(Correction)),
    };
    return statement;
}

void statement_free(Statement *statement)
{
    GPtrArray *const lists[] = {statement->clusters, statement->months,  statement->accounts, statement->users,
                                statement->types,    statement->charges, statement->awards,   statement->nodes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_ptr_array_unref(statement->listing_doubts);
    g_ptr_array_unref(statement->hardware_doubts);
    g_array_unref(statement->gaps);
    g_array_unref(statement->reconciled.causes);
    g_array_unref(statement->corrections);
    g_clear_pointer(&statement->closings, g_array_unref);
    g_hash_table_unref(statement->hidden_names);
    timeline_free(statement->timeline);
    timeline_free(statement->grant_timeline);
    billing_history_free(statement->billing);
    g_free(statement);
}

const char *statement_shown_name(const Statement *statement, const char *name)
{
    if (!g_hash_table_contains(statement->hidden_names, name))
        return name;
    gsize key_length = 0;
    const guchar *key = g_bytes_get_data(statement->request.pseudonym_key, &key_length);
    g_autofree char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, key, key_length, name, -1);
    g_autofree char *pseudonym = g_strdup_printf("u-%.*s", PSEUDONYM_DIGITS, digest);
    return g_intern_string(pseudonym);
}

static bool applies_to(const Award *award, const Cluster *cluster)
{
    return award->cluster == NULL || award->cluster == cluster->name;
}

/* The statement of an award that is tied to one cluster leaves out the others, and their gaps too. */
static bool concerns(const Statement *statement, const Cluster *cluster)
{
    for (guint i = 0; i < statement->awards->len; i++) {
        const Award *award = ((const AwardLine *)statement->awards->pdata[i])->award;
        if (award == NULL || applies_to(award, cluster))
            return true;
    }
    return statement->awards->len == 0;
}

static bool has_grant(const AwardLine *line)
{
    return line->award != NULL && line->award->granted_hours != DECIMAL_NONE;
}

static Window from_oldest_grant(const Statement *statement)
{
    Window window = statement->window;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (has_grant(line))
            window.from = MIN(window.from, line->award->window.from);
    }
    return window;
}

/* From the first to the last moment of `window` that any of the clusters covers. */
static Window covered_extent(Ledger *ledger, const GArray *clusters, Window window)
{
    g_autoptr(GArray) covered = windows_new(NO_TIME);
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) parts = ledger_coverage(ledger, cluster, window);
        windows_add(covered, windows_extent(parts));
    }
    return windows_extent(covered);
}

static bool lay_out_time(Statement *statement, Ledger *ledger, const GArray *clusters, GError **error)
{
    Window extent = covered_extent(ledger, clusters, statement->window);
    if (window_seconds(extent) == 0)
        return ledger_check(ledger, error) &&
               error_set(error, ERROR_INPUT,
                         "the ledger has no figures from %s to %s\n"
                         "hint: choose another period, or read this one with `gpuledger run`",
                         calendar_format(statement->calendar, statement->window.from).text,
                         calendar_format(statement->calendar, statement->window.to).text);
    Grain grain = window_seconds(extent) <= LONGEST_HOURLY_CHART ? GRAIN_HOUR : GRAIN_DAY;
    statement->timeline = timeline_new(statement->calendar, grain, extent);
    statement->grant_timeline =
        timeline_new(statement->calendar, GRAIN_DAY, covered_extent(ledger, clusters, from_oldest_grant(statement)));
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        if (has_grant(line))
            line->used_slots = g_new0(int64_t, statement->grant_timeline->count);
    }
    return true;
}

static void note_coverage(Statement *statement, Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster, statement->window);
    FOR_EACH (const Window, part, covered) {
        size_t last = timeline_slot(statement->timeline, part->to - 1);
        for (size_t slot = timeline_slot(statement->timeline, part->from); slot <= last; slot++)
            statement->timeline->covered[slot] = true;
    }
    coverage_gaps_add(statement->gaps, ledger, cluster, statement->window);
}

/* Time after the last covered moment is a gap of the statement itself, and is named as such. */
static void note_grant_coverage(Statement *statement, Ledger *ledger, const Cluster *cluster)
{
    int64_t end = statement->timeline->edges[statement->timeline->count];
    g_autoptr(GArray) coverage = ledger_coverage(ledger, cluster, ALL_TIME);
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        if (!has_grant(line) || !applies_to(line->award, cluster))
            continue;
        g_autoptr(GArray) gaps = windows_gaps(coverage, window_intersect(line->award->window, (Window){0, end}));
        line->partly_covered |= gaps->len > 0;
    }
}

static void hide_user_names(Statement *statement, Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) associations = ledger_associations(ledger, cluster);
    FOR_EACH (const AssociationRow, association, associations) {
        const char *user = association->user;
        if (user != NULL)
            g_hash_table_add(statement->hidden_names, (void *)user);
    }
}

static bool is_in_scope(const Statement *statement, const Correction *correction, AwardFinder *finder)
{
    Window window = window_intersect(correction->window, statement->window);
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to})
        if (award_scope_includes(statement->request.scope,
                                 award_finder_at(finder, correction->account, part.from, &part.to)))
            return true;
    return false;
}

static void add_corrections(Statement *statement, Ledger *ledger, const Cluster *cluster)
{
    g_autoptr(GArray) parents = ledger_account_parents(ledger, cluster);
    g_autoptr(AwardFinder) finder = award_finder_new(statement->billing, cluster, parents);
    g_autoptr(GArray) corrections = ledger_corrections(ledger, statement->window);
    FOR_EACH (const Correction, correction, corrections) {
        if (correction->cluster != cluster->name || !is_in_scope(statement, correction, finder))
            continue;
        g_array_append_val(statement->corrections, *correction);
        if (statement->request.pseudonym_key != NULL && correction->user != NULL)
            g_hash_table_add(statement->hidden_names, (void *)correction->user);
    }
}

static void add_cluster(Statement *statement, Ledger *ledger, const Cluster *cluster)
{
    g_ptr_array_add(statement->clusters, (void *)cluster->name);
    note_coverage(statement, ledger, cluster);
    note_grant_coverage(statement, ledger, cluster);
    if (statement->request.pseudonym_key != NULL)
        hide_user_names(statement, ledger, cluster);
    add_corrections(statement, ledger, cluster);
}

/* A grant is also used on the clusters that the statement leaves out. */
static void note_left_out(Statement *statement, Ledger *ledger, const Cluster *cluster)
{
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        if (!has_grant(line) || !applies_to(line->award, cluster))
            continue;
        g_autoptr(GArray) covered =
            ledger_coverage(ledger, cluster, window_intersect(line->award->window, (Window){0, statement->window.to}));
        line->partly_covered |= covered->len > 0;
    }
}

/* A period that was closed without the award gives it none of its usage. */
static bool was_closed_without(const Statement *statement, const Award *award)
{
    Window window = window_intersect(award->window, (Window){0, statement->window.to});
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to})
        if (billing_find_award(billing_history_at(statement->billing, part.from, &part.to), award->id) == NULL)
            return true;
    return false;
}

static void check_awards(Statement *statement, Ledger *ledger)
{
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    g_autoptr(GHashTable) known = NULL;
    name_set_add(&known, "root");
    FOR_EACH (const Cluster, cluster, clusters) {
        if (!g_ptr_array_find(statement->clusters, cluster->name, NULL))
            note_left_out(statement, ledger, cluster);
        g_autoptr(GArray) parents = ledger_account_parents(ledger, cluster);
        FOR_EACH (const AccountParent, parent, parents)
            name_set_add(&known, parent->account);
    }
    /* A job can name an account whose association is gone. */
    for (guint i = 0; i < statement->accounts->len; i++)
        if (((const UsageLine *)statement->accounts->pdata[i])->name != NULL)
            name_set_add(&known, ((const UsageLine *)statement->accounts->pdata[i])->name);
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        line->partly_covered |= has_grant(line) && was_closed_without(statement, line->award);
        for (guint j = 0; line->award != NULL && j < line->award->accounts->len; j++)
            if (!name_set_takes(known, line->award->accounts->pdata[j]))
                line->unknown_account = line->award->accounts->pdata[j];
    }
}

static void note_closings(Statement *statement, Ledger *ledger)
{
    statement->closings = ledger_closings(ledger, statement->window);
    int64_t closed_seconds = 0;
    FOR_EACH (const Closing, closing, statement->closings)
        closed_seconds += window_overlap(closing->window, statement->window);
    statement->closed = closed_seconds == window_seconds(statement->window);
}

/* Only the facility's statement shows capacities. */
static void note_hardware_doubts(Statement *statement, const Selection *selection, const GArray *clusters)
{
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const TypeLine, type, statement->types)
        g_hash_table_add(types, (gpointer)type->line.name);
    doubts_add_about_types(statement->hardware_doubts, selection, clusters, &(UsageFilter){0}, types);
    if (statement_is_for_facility(statement))
        doubts_add_about_inventory(statement->hardware_doubts, selection, clusters);
}

static void note_listing_doubts(Statement *statement, Ledger *ledger, const GArray *clusters)
{
    bool has_award = false;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards)
        has_award |= line->award != NULL;
    Doubts relevant =
        DOUBTS_OF_USAGE | (has_award ? doubt_bit(DOUBT_TREE) : 0) |
        (statement_is_for_facility(statement) ? doubt_bit(DOUBT_EVENTS) | doubt_bit(DOUBT_RESERVATIONS) : 0);
    FOR_EACH (const Cluster, cluster, clusters)
        doubts_add_about_listings(statement->listing_doubts, ledger, cluster, statement->window, relevant);
}

static void add_cause(GArray *causes, const CauseTotal *cause)
{
    if (cause->amount != 0)
        ((WaterfallStep *)array_element_for(causes, g_intern_string(cause->id)))->amount += cause->amount;
}

/* sreport knows only whole hours. */
static void compare_with_sreport(Statement *statement, const Selection *selection, const GArray *clusters)
{
    const Timeline *timeline = statement->timeline;
    SreportComparison *reconciled = &statement->reconciled;
    reconciled->window =
        (Window){calendar_period(statement->calendar, GRAIN_HOUR, timeline->edges[0]).from,
                 calendar_period(statement->calendar, GRAIN_HOUR, timeline->edges[timeline->count]).from};
    for (guint i = 0; window_seconds(reconciled->window) > 0 && i < clusters->len; i++) {
        const Cluster *cluster = &g_array_index(clusters, Cluster, i);
        g_autoptr(ClusterSummary) summary = reconcile_window(selection, cluster, reconciled->window);
        const BalanceLine *line = cluster_summary_line(summary, tres_get(GRES_GPU, NULL), COLUMN_ALLOCATED);
        bool has_sums = window_overlap(ledger_usage_extent(selection->ledger, cluster), reconciled->window) > 0;
        g_autoptr(GArray) unsummed = ledger_unsummed_time(selection->ledger, cluster, reconciled->window);
        if (line == NULL || (unsummed->len > 0 && !has_sums))
            continue;
        reconciled->available = true;
        reconciled->ledger += line->ledger;
        reconciled->sreport += line->sreport;
        reconciled->unexplained += line->unexplained;
        FOR_EACH (const CauseTotal, total, line->causes)
            add_cause(reconciled->causes, total);
    }
}

Statement *statement_new(const Selection *selection, const StatementRequest *request, GError **error)
{
    Ledger *ledger = selection->ledger;
    g_autoptr(Statement) statement = empty_statement(selection, request);
    statement->billing = selection_billing(selection, error);
    if (statement->billing == NULL || !statement_choose_scope(statement, error))
        return NULL;

    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    for (guint i = 0; i < selection->clusters->len; i++) {
        if (concerns(statement, &g_array_index(selection->clusters, Cluster, i)))
            g_array_append_val(clusters, g_array_index(selection->clusters, Cluster, i));
    }
    if (!lay_out_time(statement, ledger, clusters, error))
        return NULL;

    FOR_EACH (const Cluster, cluster, clusters)
        add_cluster(statement, ledger, cluster);
    statement_add_usage(statement, ledger, clusters);
    check_awards(statement, ledger);
    statement_finish_names(statement);
    note_closings(statement, ledger);
    note_hardware_doubts(statement, selection, clusters);
    note_listing_doubts(statement, ledger, clusters);
    compare_with_sreport(statement, selection, clusters);
    return ledger_check(ledger, error) ? g_steal_pointer(&statement) : NULL;
}
