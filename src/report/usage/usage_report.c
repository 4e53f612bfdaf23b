#include "report/usage/usage_report.h"

#include "format/text.h"
#include "periods/sums.h"
#include "report/usage/cpus.h"
#include "report/usage/notes.h"
#include "report/usage/usage_page.h"
#include "report/usage/usage_table.h"
#include "usage/sorted_groups.h"

static void add_award_ids(GHashTable **ids, const Billing *billing)
{
    FOR_EACH (const Award, award, billing->awards)
        name_set_add(ids, award->id);
}

static bool check_awards(const UsageQuery *query, const Billing *configured, Window window, GError **error)
{
    g_autoptr(GHashTable) known = NULL;
    name_set_add(&known, FILTER_UNASSIGNED);
    add_award_ids(&known, configured);
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to})
        add_award_ids(&known, billing_history_at(query->billing, part.from, &part.to));
    g_autoptr(GList) wanted = query->filter.awards != NULL ? g_hash_table_get_keys(query->filter.awards) : NULL;
    for (const GList *award = wanted; award != NULL; award = award->next) {
        if (!name_set_takes(known, award->data))
            return error_set(error, ERROR_INPUT,
                             "unknown award '%s'\nhint: `gpuledger report --by award` lists those with usage",
                             (const char *)award->data);
    }
    return true;
}

static bool check_labels(const UsageQuery *query, GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GPtrArray) all = billing_history_all(query->billing);
    FOR_EACH_POINTER (const Billing, billing, all) {
        FOR_EACH (const Award, award, billing->awards) {
            FOR_EACH (const Label, label, award->labels) {
                if (g_hash_table_add(known, (void *)label->name))
                    g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "the labels are ", label->name);
            }
        }
    }
    for (size_t i = 0; i < LABEL_KEY_LIMIT && query->labels[i] != NULL; i++) {
        if (!g_hash_table_contains(known, query->labels[i]))
            return error_set(error, ERROR_INPUT, "no award has the label '%s'\nhint: %s", query->labels[i],
                             names->len > 0 ? names->str : "add `labels` to the awards");
    }
    return true;
}

static bool is_about_awards(const UsageQuery *query)
{
    return usage_query_has(query, KEY_AWARD) || usage_query_has(query, KEY_FUNDER) || usage_query_has(query, KEY_PI) ||
           usage_query_has(query, KEY_LABEL) || query->filter.awards != NULL;
}

/* Each cluster numbers its own jobs, so an id alone would not say which job a row is about. */
static void tell_clusters_apart(UsageQuery *query, const Selection *selection)
{
    if (selection->clusters->len > 1 && usage_query_has(query, KEY_JOB) && !usage_query_has(query, KEY_CLUSTER))
        query->keys[query->key_count++] = KEY_CLUSTER;
}

static Usage *sum_without_steps(const UsageQuery *by_step)
{
    UsageQuery query = *by_step;
    query.key_count = 0;
    query.streams = false;
    query.filter.without_steps = true;
    return usage_new(&query);
}

static void explain_steps(ReportNotes *notes, Usage *without_steps)
{
    int64_t seconds = usage_total(without_steps).held[GRES_GPU].seconds;
    json_object_set_new(notes->members, "gpu_seconds_without_steps", json_integer(seconds));
    report_notes_add(notes, "steps overlap and leave gaps, so they do not add up to their jobs");
    if (seconds > 0)
        report_notes_add(
            notes,
            "%s GPU-hours were held on nodes where the job never ran a step; --by job,node --without-steps lists them",
            text_hours(seconds).text);
}

static bool covers_any(const Selection *selection)
{
    int64_t missing = 0;
    FOR_EACH (const CoverageGap, gap, selection->gaps)
        missing += window_seconds(gap->window);
    return missing < window_seconds(selection->window) * selection->clusters->len;
}

static void explain_emptiness(ReportNotes *notes, const Selection *selection, const UsageFilter *filter)
{
    if (!covers_any(selection))
        report_notes_add(notes, "the window is not covered at all, so its usage is unknown, not zero");
    else if (filter->accounts != NULL && !filter->with_subaccounts)
        report_notes_add(notes, "no usage matches; --account takes in sub-accounts only with --sub-accounts");
    else
        report_notes_add(notes, "no usage matches");
}

static bool save_workbook(const Table *table, const ReportNotes *notes, TableTarget target, GError **error)
{
    static const Column columns[] = {{.name = "item", .heading = "Item"}, {.name = "value", .heading = "Value"}};
    static const char *const members[][2] = {{"from", "From"}, {"to", "To (exclusive)"}, {"timezone", "Time zone"}};
    g_autoptr(Table) about = table_new("About", columns, G_N_ELEMENTS(columns), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        TABLE_ADD_ROW(about, cell_text(members[i][1]),
                      cell_text(json_string_value(json_object_get(notes->members, members[i][0]))));
    for (size_t i = 0; i < json_array_size(notes->sentences); i++)
        TABLE_ADD_ROW(about, cell_text("Note"), cell_text(json_string_value(json_array_get(notes->sentences, i))));
    return tables_save_workbook((const Table *[]){table, about}, 2, target, error);
}

/* A table and CSV have no room for notes, so theirs go to stderr. Missing time goes there in any format. */
static bool save(const Selection *selection, const UsageQuery *query, Table *table, const ReportNotes *notes,
                 GError **error)
{
    const ReportSettings *settings = selection->settings;
    TableTarget target = settings->target;
    bool is_workbook = selection_has_format(selection, "xlsx"), is_page = selection_has_format(selection, "html");
    if (!(is_workbook ? save_workbook(table, notes, target, error)
          : is_page   ? usage_page_save(selection, query, table, notes, error)
                      : table_save(table, notes->members, target, error)))
        return false;
    /* The table's own last line says so too, but a pipe into grep would hide it. */
    if ((is_page || selection_has_format(selection, "table")) && table_row_count(table) > TABLE_SHOWN_ROW_LIMIT)
        settings->note("only %s of the rows are shown; --format csv gives them all",
                       text_thousands(TABLE_SHOWN_ROW_LIMIT).text);
    if (is_workbook || is_page || selection_has_format(selection, "json")) {
        selection_note_gaps(selection);
        return true;
    }
    if (settings->period != NULL || selection_has_format(selection, "table"))
        settings->note("usage from %s to %s (%s)", calendar_format(settings->calendar, selection->window.from).text,
                       calendar_format(settings->calendar, selection->window.to).text,
                       calendar_zone(settings->calendar));
    for (size_t i = 0; i < json_array_size(notes->sentences); i++)
        settings->note("%s", json_string_value(json_array_get(notes->sentences, i)));
    return true;
}

static bool add_up_and_save(const Selection *selection, const UsageRequest *request, const UsageQuery *query,
                            const Pricing *pricing, GError **error)
{
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    g_ptr_array_add(sums, usage_new(query));
    if (usage_query_has(query, KEY_STEP))
        g_ptr_array_add(sums, sum_without_steps(query));
    FOR_EACH (const Cluster, cluster, selection->clusters)
        sums_add_cluster(sums, selection->ledger, cluster, selection->window, selection->settings->restated);
    g_auto(ReportNotes) notes = report_notes_new(selection, query, selection->settings->restated);
    report_notes_add_hardware(&notes, selection, sums->pdata[0]);
    if (query->counts_cpus || (query->priced && pricing->has_whole_job_rates))
        report_notes_add_cpus(&notes, selection, sums->pdata[0], request->shows_tres);
    if (!ledger_check(selection->ledger, error))
        return false;

    Usage *usage = sums->pdata[0];
    bool with_cost = query->priced && pricing->has_prices && pricing->other_currency == NULL;
    g_autoptr(UsageTable) view =
        usage_table_new(usage, selection->settings->target.format, with_cost, pricing->currency, request->shows_tres);
    if (sorted_groups_are_none(usage_sorted_groups(usage)))
        explain_emptiness(&notes, selection, &query->filter);
    bool is_read_as_text = selection_has_format(selection, "table") || selection_has_format(selection, "html");
    if (is_read_as_text && usage_table_has_estimates(view))
        report_notes_add(&notes, "~ marks an estimate: the true figure lies between the bounds beside it");
    if (usage_query_has(query, KEY_STEP))
        explain_steps(&notes, sums->pdata[1]);
    report_notes_add_types(&notes, usage, with_cost);
    if (usage_uncounted_jobs(usage) > 0)
        report_notes_add(&notes, "the charges are too low, since the CPUs, memory or billing of %s are not recorded",
                         text_count(usage_uncounted_jobs(usage), "job").text);
    if (!query->priced && pricing->has_whole_job_rates && is_about_awards(query))
        report_notes_add(&notes, "no cost is shown, since the rates for CPUs, memory or billing are for whole jobs");
    if (with_cost)
        json_object_set_new(notes.members, "currency", json_pack("s?", pricing->currency));
    if (query->priced && pricing->other_currency != NULL)
        report_notes_add(&notes, "no cost is shown, since the window's periods have different currencies");
    return save(selection, query, usage_table_get(view), &notes, error);
}

bool usage_report_save(const Selection *selection, const UsageRequest *request, GError **error)
{
    const ReportSettings *settings = selection->settings;
    g_autoptr(BillingHistory) history = selection_billing(selection, error);
    UsageQuery query = request->query;
    query.calendar = settings->calendar;
    query.mig_shares = settings->mig_shares;
    query.billing = history;
    query.streams = true;
    query.pseudonyms = selection->pseudonyms;
    if (history == NULL || !check_awards(&query, settings->billing, selection->window, error) ||
        !check_labels(&query, error))
        return false;

    Pricing pricing = billing_history_pricing(history, selection->window);
    if (request->with_cost && !pricing.has_rates)
        return error_set(error, ERROR_INPUT,
                         "--cost needs rates, and the window has none\nhint: add `rates` to the configuration");
    bool can_price = !pricing.has_whole_job_rates || usage_query_takes_whole_jobs(&query);
    if (request->with_cost && !can_price)
        return error_set(
            error, ERROR_INPUT,
            "the cost cannot be divided by node or type, since the rates for CPUs, memory or billing are for whole "
            "jobs\n"
            "hint: use --by account, user, job, award or month; `gpuledger statement` has the charges for each type");
    query.priced = (request->with_cost || is_about_awards(&query)) && can_price && pricing.has_rates &&
                   !usage_query_has(&query, KEY_STEP);
    tell_clusters_apart(&query, selection);
    return add_up_and_save(selection, request, &query, &pricing, error);
}
