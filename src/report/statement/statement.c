#include "report/statement/statement.h"

#include "base/windows.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/slurm_usage.h"
#include "model/cluster_choice.h"
#include "reconcile/summary/sreport_rules.h"
#include "report/hardware_doubts.h"
#include "report/listing_doubts.h"
#include "report/reconciliation/reconciliation.h"
#include "report/statement/cpus.h"
#include "report/statement/lines.h"

enum { LONGEST_HOURLY_CHART = 2 * DAY_SECONDS + HOUR_SECONDS };
/* A facility can have hundreds of grants. Their table is complete, and each award's own statement has its chart. */
enum { FACILITY_BURN_DOWN_LIMIT = 4 };

static void type_line_free(void *line)
{
    g_free(((TypeLine *)line)->slots);
    g_free(line);
}

static void award_line_free(void *line)
{
    g_free(((AwardLine *)line)->grant.slots);
    g_free(line);
}

Statement *statement_new_empty(const Selection *selection, const StatementRequest *request)
{
    Statement *statement = g_new(Statement, 1);
    *statement = (Statement){
        .request = *request,
        .selection = selection,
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
        .states = g_ptr_array_new_with_free_func(g_free),
        .sizes = g_ptr_array_new_with_free_func(g_free),
        .waits = g_array_new(FALSE, FALSE, sizeof(WaitLine)),
        .rules = g_array_new(FALSE, FALSE, sizeof(RuleLine)),
        .rule_numbers = g_hash_table_new(NULL, NULL),
        .adjustments = g_ptr_array_new(),
        .pseudonyms = selection->pseudonyms,
        .listing_doubts = g_ptr_array_new_with_free_func(g_free),
        .hardware_doubts = g_ptr_array_new_with_free_func(g_free),
        .reconciled.causes = g_array_new(FALSE, FALSE, sizeof(WaterfallStep)),
        .corrections = g_array_new(FALSE, FALSE, sizeof(Correction)),
        .replaced = g_array_new(FALSE, FALSE, sizeof(ReplacedClose)),
        .runaways.jobs = g_ptr_array_new(),
        .lost_since = g_array_new(FALSE, FALSE, sizeof(CoverageGap)),
        .other_terms = g_ptr_array_new_with_free_func(g_free),
    };
    return statement;
}

void statement_free(Statement *statement)
{
    GPtrArray *const lists[] = {statement->clusters, statement->months,  statement->accounts, statement->users,
                                statement->types,    statement->charges, statement->awards,   statement->nodes,
                                statement->states,   statement->sizes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_ptr_array_unref(statement->listing_doubts);
    g_ptr_array_unref(statement->hardware_doubts);
    g_ptr_array_unref(statement->runaways.jobs);
    g_ptr_array_unref(statement->other_terms);
    g_array_unref(statement->lost_since);
    g_array_unref(statement->waits);
    g_array_unref(statement->rules);
    g_hash_table_unref(statement->rule_numbers);
    g_ptr_array_unref(statement->adjustments);
    g_array_unref(statement->replaced);
    g_array_unref(statement->gaps);
    g_array_unref(statement->reconciled.causes);
    g_array_unref(statement->corrections);
    g_clear_pointer(&statement->closings, g_array_unref);
    statement_cpus_free(statement->cpus);
    g_clear_pointer(&statement->previous, statement_free);
    usage_filter_clear(&statement->filter);
    timeline_free(statement->timeline);
    timeline_free(statement->grant_timeline);
    billing_history_free(statement->billing);
    g_free(statement);
}

static bool applies_to(const Award *award, const Cluster *cluster)
{
    return award->cluster == NULL || cluster_has_had_name(cluster, award->cluster);
}

/* The statement of an award that is tied to one cluster leaves out the others, and their gaps too. */
bool statement_concerns(const Statement *statement, const Cluster *cluster)
{
    if (!statement_is_for_awards(statement))
        return true;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (applies_to(line->award, cluster))
            return true;
    }
    return statement->awards->len == 0;
}

static Window from_oldest_grant(const Statement *statement)
{
    Window window = statement->window;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (award_line_has_grant(line))
            window.from = MIN(window.from, line->award->window.from);
    }
    return window;
}

/* From the first to the last moment of `window` that any of the clusters covers. */
static Window covered_extent(const Statement *statement, const GArray *clusters, Window window)
{
    g_autoptr(GArray) covered = windows_new(NO_TIME);
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) parts = statement_coverage(statement, cluster, window);
        windows_add(covered, windows_extent(parts));
    }
    return windows_extent(covered);
}

static bool lay_out_time(Statement *statement, Ledger *ledger, const GArray *clusters, GError **error)
{
    Window extent = covered_extent(statement, clusters, statement->window);
    if (window_seconds(extent) == 0)
        return ledger_check(ledger, error) &&
               error_set(error, ERROR_INPUT,
                         "the ledger has no figures from %s to %s\n"
                         "hint: choose another period, or read this one with `gpuledger run`",
                         calendar_format(statement->calendar, statement->window.from).text,
                         calendar_format(statement->calendar, statement->window.to).text);
    Grain grain = window_seconds(extent) <= LONGEST_HOURLY_CHART ? GRAIN_HOUR : GRAIN_DAY;
    statement->covered = extent;
    statement->timeline = timeline_new(statement->calendar, grain, extent);
    statement->grant_timeline =
        timeline_new(statement->calendar, GRAIN_DAY, covered_extent(statement, clusters, from_oldest_grant(statement)));
    size_t grants = 0;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards)
        grants += award_line_has_grant(line);
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        if (award_line_has_grant(line) && (grants <= FACILITY_BURN_DOWN_LIMIT || !statement_is_for_facility(statement)))
            line->grant.slots = g_new0(int64_t, statement->grant_timeline->count);
    }
    return true;
}

static void note_coverage(Statement *statement, const Cluster *cluster)
{
    g_autoptr(GArray) covered = statement_coverage(statement, cluster, statement->window);
    FOR_EACH (const Window, part, covered) {
        size_t last = timeline_slot(statement->timeline, part->to - 1);
        for (size_t slot = timeline_slot(statement->timeline, part->from); slot <= last; slot++)
            statement->timeline->covered[slot] = true;
    }
    coverage_gaps_add(statement->gaps, statement->selection, cluster, statement->window);
}

/* Time after the last covered moment is a gap of the statement itself, and is named as such. */
static void note_grant_coverage(Statement *statement, const Cluster *cluster)
{
    int64_t end = statement->timeline->edges[statement->timeline->count];
    g_autoptr(GArray) coverage = statement_coverage(statement, cluster, (Window){0, end});
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        if (!award_line_has_grant(line) || !applies_to(line->award, cluster))
            continue;
        g_autoptr(GArray) gaps = windows_gaps(coverage, window_intersect(line->award->window, (Window){0, end}));
        line->partly_covered |= gaps->len > 0;
    }
}

static void add_cluster(Statement *statement, const Cluster *cluster)
{
    g_ptr_array_add(statement->clusters, (void *)cluster->name);
    note_coverage(statement, cluster);
    note_grant_coverage(statement, cluster);
}

/* A grant is also used on the clusters that the statement leaves out. */
static void note_left_out(Statement *statement, const Cluster *cluster)
{
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        if (!award_line_has_grant(line) || !applies_to(line->award, cluster))
            continue;
        g_autoptr(GArray) covered = statement_coverage(
            statement, cluster, window_intersect(line->award->window, (Window){0, statement->window.to}));
        line->partly_covered |= covered->len > 0;
    }
}

/* A period that was closed without the award gives it none of its usage. */
static bool was_closed_without(const Statement *statement, const Award *award)
{
    Window to_date = {statement->stored_before, statement->window.to};
    return billing_history_lacks_award(statement->billing, award->id, window_intersect(award->window, to_date));
}

static void check_awards(Statement *statement, Ledger *ledger)
{
    g_autoptr(GHashTable) known = NULL;
    name_set_add(&known, "root");
    FOR_EACH (const Cluster, cluster, statement->selection->all_clusters) {
        if (!g_ptr_array_find(statement->clusters, cluster->name, NULL))
            note_left_out(statement, cluster);
        g_autoptr(GArray) parts = ledger_parts(ledger, cluster, statement->window, statement->request.restated);
        FOR_EACH (const LedgerPart, part, parts) {
            g_autoptr(GArray) parents = ledger_account_parents(ledger, &part->cluster);
            FOR_EACH (const AccountParent, parent, parents)
                name_set_add(&known, parent->account);
        }
    }
    /* A job can name an account whose association is gone. */
    for (guint i = 0; i < statement->accounts->len; i++)
        if (((const UsageLine *)statement->accounts->pdata[i])->name != NULL)
            name_set_add(&known, ((const UsageLine *)statement->accounts->pdata[i])->name);
    FOR_EACH_POINTER (AwardLine, line, statement->awards) {
        line->partly_covered |= award_line_has_grant(line) && was_closed_without(statement, line->award);
        for (guint j = 0; line->award != NULL && j < line->award->accounts->len; j++)
            if (!name_set_takes(known, line->award->accounts->pdata[j]))
                line->unknown_account = line->award->accounts->pdata[j];
    }
}

static void note_hardware_doubts(Statement *statement, const Selection *selection, const GArray *clusters)
{
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const TypeLine, type, statement->types)
        g_hash_table_add(types, (gpointer)type->line.name);
    doubts_add_about_types(statement->hardware_doubts, selection, clusters, &statement->filter, types);
    if (statement_has_capacity(statement))
        doubts_add_about_inventory(statement->hardware_doubts, selection, clusters);
}

void statement_note_listing_doubts(Statement *statement, const GArray *clusters, Doubts more)
{
    bool has_award = false;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards)
        has_award |= line->award != NULL;
    Doubts relevant =
        DOUBTS_OF_USAGE | (has_award || statement->account != NULL ? doubt_bit(DOUBT_TREE) : 0) |
        (statement_has_capacity(statement) ? doubt_bit(DOUBT_EVENTS) | doubt_bit(DOUBT_RESERVATIONS) : 0) | more;
    relevant |= statement_is_for_facility(statement) ? 0 : DOUBTS_IN_PLAIN_WORDS;
    FOR_EACH (const Cluster, cluster, clusters)
        doubts_add_about_listings(statement->listing_doubts, statement->selection->ledger, cluster, statement->window,
                                  statement->request.restated, relevant);
}

static void add_cause(GArray *causes, const CauseTotal *cause)
{
    if (cause->amount != 0)
        ((WaterfallStep *)array_element_for(causes, g_intern_string(cause->id)))->amount += cause->amount;
}

/* sreport knows only whole hours. An hour that two parts share goes to the later one. */
static Window whole_hours(const Calendar *calendar, Window window)
{
    return (Window){calendar_period(calendar, GRAIN_HOUR, window.from).from,
                    calendar_period(calendar, GRAIN_HOUR, window.to).from};
}

static void compare_part(Statement *statement, const LedgerPart *part)
{
    SreportComparison *reconciled = &statement->reconciled;
    Window hours = window_intersect(whole_hours(statement->calendar, part->window), reconciled->window);
    if (window_seconds(hours) == 0)
        return;
    g_autoptr(ClusterSummary) summary = reconcile_part(
        statement->selection, part, hours, sreport_table(statement->calendar, reconciled->window, TIME_MAX));
    const BalanceLine *line = cluster_summary_line(summary, tres_get(GRES_GPU, NULL), COLUMN_ALLOCATED);
    Ledger *ledger = statement->selection->ledger;
    bool has_sums = window_overlap(ledger_usage_extent(ledger, &part->cluster), hours) > 0;
    g_autoptr(GArray) unsummed = ledger_unsummed_time(ledger, &part->cluster, hours);
    reconciled->is_partial |= line == NULL || unsummed->len > 0;
    if (line == NULL || (unsummed->len > 0 && !has_sums))
        return;
    reconciled->available = true;
    reconciled->ledger += line->ledger;
    reconciled->sreport += line->sreport;
    reconciled->unexplained += line->unexplained;
    FOR_EACH (const CauseTotal, total, line->causes)
        add_cause(reconciled->causes, total);
}

static int compare_steps(const void *left, const void *right)
{
    const WaterfallStep *a = left, *b = right;
    return ABS(a->amount) != ABS(b->amount) ? COMPARE(ABS(b->amount), ABS(a->amount)) : strcmp(a->name, b->name);
}

static void compare_with_sreport(Statement *statement, const Selection *selection, const GArray *clusters)
{
    const Timeline *timeline = statement->timeline;
    const Window extent = {timeline->edges[0], timeline->edges[timeline->count]};
    statement->reconciled.window = whole_hours(statement->calendar, extent);
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) parts = ledger_parts(selection->ledger, cluster, extent, statement->request.restated);
        FOR_EACH (const LedgerPart, part, parts)
            compare_part(statement, part);
    }
    GArray *causes = statement->reconciled.causes;
    g_array_sort(causes, compare_steps);
    while (causes->len > 0 && g_array_index(causes, WaterfallStep, causes->len - 1).amount == 0)
        g_array_set_size(causes, causes->len - 1);
}

static void comparison_free(void *comparison)
{
    g_array_unref(((SreportComparison *)comparison)->causes);
    g_free(comparison);
}

GHashTable *sreport_comparisons_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, comparison_free);
}

static void share_comparison(Statement *statement, const GArray *clusters)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, statement->covered.from, statement->covered.to);
    FOR_EACH (const Cluster, cluster, clusters)
        g_string_append_printf(key, " %s", cluster->name);
    SreportComparison *shared = g_hash_table_lookup(statement->request.comparisons, key->str);
    if (shared == NULL) {
        compare_with_sreport(statement, statement->selection, clusters);
        shared = g_new(SreportComparison, 1);
        *shared = statement->reconciled;
        g_hash_table_insert(statement->request.comparisons, g_strdup(key->str), shared);
    } else {
        g_array_unref(statement->reconciled.causes);
        statement->reconciled = *shared;
    }
    g_array_ref(shared->causes);
}

Statement *statement_new(const Selection *selection, const StatementRequest *request, GError **error)
{
    Ledger *ledger = selection->ledger;
    g_autoptr(Statement) statement = statement_new_empty(selection, request);
    statement->billing = selection_billing(selection, error);
    if (statement->billing == NULL || !statement_choose_scope(statement, error))
        return NULL;

    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    for (guint i = 0; i < selection->clusters->len; i++) {
        if (statement_concerns(statement, &g_array_index(selection->clusters, Cluster, i)))
            g_array_append_val(clusters, g_array_index(selection->clusters, Cluster, i));
    }
    statement_note_closings(statement);
    statement_compare_currencies(statement);
    if (!lay_out_time(statement, ledger, clusters, error))
        return NULL;

    FOR_EACH (const Cluster, cluster, clusters)
        add_cluster(statement, cluster);
    FOR_EACH (const Cluster, cluster, selection->todays_clusters) {
        if (statement_concerns(statement, cluster))
            statement_add_corrections(statement, cluster);
    }
    statement_add_usage(statement, ledger, clusters);
    if (!ledger_check(ledger, error) || !statement_finish_scope(statement, error))
        return NULL;
    statement_add_earlier_grant_use(statement, clusters);
    statement_add_adjustments(statement);
    statement_add_runaways(statement, clusters);
    statement_compare_terms(statement, clusters);
    selection_add_lost_since_closing(selection, clusters, statement->window, statement->lost_since);
    check_awards(statement, ledger);
    statement_add_reasons(statement);
    statement_finish_names(statement);
    statement->cpus = statement_cpus_new(statement, clusters);
    note_hardware_doubts(statement, selection, clusters);
    statement_note_listing_doubts(
        statement, clusters,
        statement_is_for_facility(statement) ? doubt_bit(DOUBT_ELIGIBLE) | doubt_bit(DOUBT_STATES) : 0);
    if (request->comparisons != NULL)
        share_comparison(statement, clusters);
    else
        compare_with_sreport(statement, selection, clusters);
    return statement_add_previous(statement, error) && ledger_check(ledger, error) ? g_steal_pointer(&statement) : NULL;
}
