#include "cli/report/books_usage.h"
#include "cli/report/report_context.h"
#include "cli/report/report_options.h"
#include "format/text.h"
#include "ledger/terms.h"
#include "report/usage_table.h"

#include <string.h>

static ReportOptions options;

/* As file names, the values are taken as they are, whatever the locale. */
#define LIST G_OPTION_ARG_FILENAME_ARRAY

static const GOptionEntry entries[] = {
    {"by", 0, 0, LIST, &options.keys, "Group by these keys (default: node,type)", "KEYS"},
    {"nodes", 0, 0, LIST, &options.nodes, "Only these nodes, such as 'a[01-04],gpu7'", "HOSTLIST"},
    {"node", 0, G_OPTION_FLAG_HIDDEN, LIST, &options.nodes, NULL, NULL},
    {"type", 0, 0, LIST, &options.types, "Only these GPU types; '" FILTER_UNTYPED "' for GPUs without one", "NAMES"},
    {"account", 0, 0, LIST, &options.accounts, "Only these accounts, without their sub-accounts", "NAMES"},
    {"sub-accounts", 0, 0, G_OPTION_ARG_NONE, &options.with_subaccounts, "Make --account include sub-accounts", NULL},
    {"user", 0, 0, LIST, &options.users, "Only these users", "NAMES"},
    {"partition", 0, 0, LIST, &options.partitions, "Only these partitions", "NAMES"},
    {"qos", 0, 0, LIST, &options.qos, "Only these QOS", "NAMES"},
    {"job", 0, 0, LIST, &options.jobs, "Only these jobs, such as 17, 17_3 or 17+1", "IDS"},
    {"award", 0, 0, LIST, &options.awards, "Only these awards; '" FILTER_UNASSIGNED "' for usage without one", "IDS"},
    {"without-steps", 0, 0, G_OPTION_ARG_NONE, &options.without_steps,
     "Only GPUs held on nodes where the job never ran a step", NULL},
    {"cost", 0, 0, G_OPTION_ARG_NONE, &options.cost, "Add weighted hours and cost, as reports on awards do", NULL},
    {"restated", 0, 0, G_OPTION_ARG_NONE, &options.restated, "Include corrections to closed periods", NULL},
    {0},
};

static void add_award_ids(GHashTable **ids, const Terms *terms)
{
    for (guint i = 0; i < terms->awards->len; i++)
        name_set_add(ids, g_array_index(terms->awards, Award, i).id);
}

static bool check_awards(const UsageQuery *query, const Terms *configured, Window window, GError **error)
{
    g_autoptr(GHashTable) known = NULL;
    name_set_add(&known, FILTER_UNASSIGNED);
    add_award_ids(&known, configured);
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to})
        add_award_ids(&known, terms_history_at(query->terms, part.from, &part.to));
    g_autoptr(GList) wanted = query->filter.awards != NULL ? g_hash_table_get_keys(query->filter.awards) : NULL;
    for (const GList *award = wanted; award != NULL; award = award->next) {
        if (!name_set_takes(known, award->data))
            return error_set(error, ERROR_INPUT,
                             "unknown award '%s'\nhint: `gpuledger report --by award` lists those with usage",
                             (const char *)award->data);
    }
    return true;
}

/* Each cluster numbers its own jobs. */
static void tell_clusters_apart(UsageQuery *query, const Books *books)
{
    if (books->clusters->len > 1 && usage_query_has(query, KEY_JOB) && !usage_query_has(query, KEY_CLUSTER))
        query->keys[query->key_count++] = KEY_CLUSTER;
}

static Usage *sum_without_steps(const UsageQuery *by_step)
{
    UsageQuery query = *by_step;
    query.key_count = 0;
    query.filter.without_steps = true;
    return usage_new(&query);
}

static void explain_steps(ReportContext *context, Usage *without_steps)
{
    int64_t seconds = usage_total(without_steps).held[GRES_GPU].seconds;
    json_object_set_new(context->members, "gpu_seconds_without_steps", json_integer(seconds));
    report_context_note(context, "steps overlap and leave gaps, so they do not add up to their jobs");
    if (seconds > 0)
        report_context_note(
            context,
            "%s GPU-hours were held on nodes where the job never ran a step; --by job,node --without-steps lists them",
            text_hours(seconds).text);
}

static void explain_emptiness(ReportContext *context, const Books *books)
{
    if (!books_cover_any(books))
        report_context_note(context, "the window is not covered at all, so its usage is unknown, not zero");
    else if (options.accounts != NULL && !options.with_subaccounts)
        report_context_note(context, "no usage matches; --account takes in sub-accounts only with --sub-accounts");
    else
        report_context_note(context, "no usage matches");
}

static bool save_workbook(const Table *table, const ReportContext *context, TableTarget target, GError **error)
{
    static const Column columns[] = {{.name = "item", .heading = "Item"}, {.name = "value", .heading = "Value"}};
    static const char *const members[][2] = {{"from", "From"}, {"to", "To (exclusive)"}, {"timezone", "Time zone"}};
    g_autoptr(Table) about = table_new("About", columns, G_N_ELEMENTS(columns), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        TABLE_ADD_ROW(about, cell_text(members[i][1]),
                      cell_text(json_string_value(json_object_get(context->members, members[i][0]))));
    for (size_t i = 0; i < json_array_size(context->notes); i++)
        TABLE_ADD_ROW(about, cell_text("Note"), cell_text(json_string_value(json_array_get(context->notes, i))));
    return tables_save_workbook((const Table *[]){table, about}, 2, target, error);
}

/* A table and CSV have no room for notes, so theirs go to stderr. Missing time goes there in any format. */
static bool save(const Invocation *call, const Books *books, const Table *table, const ReportContext *context,
                 GError **error)
{
    TableTarget target = {call->format, call->output, call->now};
    bool is_workbook = strcmp(call->format, "xlsx") == 0;
    if (!(is_workbook ? save_workbook(table, context, target, error)
                      : table_save(table, context->members, target, error)))
        return false;
    if (is_workbook || strcmp(call->format, "json") == 0) {
        books_note_gaps(books, call->calendar);
        return true;
    }
    if (call->period != NULL || strcmp(call->format, "table") == 0)
        cli_note("usage from %s to %s (%s)", calendar_format(call->calendar, books->window.from).text,
                 calendar_format(call->calendar, books->window.to).text, calendar_zone(call->calendar));
    for (size_t i = 0; i < json_array_size(context->notes); i++)
        cli_note("%s", json_string_value(json_array_get(context->notes, i)));
    return true;
}

static bool report(const Invocation *call, const Books *books, const UsageQuery *query, const Pricing *pricing,
                   GError **error)
{
    g_autoptr(Usage) usage = usage_new(query);
    g_autoptr(Usage) without_steps = usage_query_has(query, KEY_STEP) ? sum_without_steps(query) : NULL;
    books_add_usage(books, options.restated, (Usage *[]){usage, without_steps}, without_steps != NULL ? 2 : 1);
    g_auto(ReportContext) context = report_context_new(books, query, options.restated);
    if (!ledger_check(books->ledger, error))
        return false;

    bool with_cost = query->priced && pricing->has_prices && pricing->other_currency == NULL;
    g_autoptr(UsageTable) view = usage_table_new(usage, call->format, with_cost, pricing->currency);
    if (usage_groups(usage)->len == 0)
        explain_emptiness(&context, books);
    if (strcmp(call->format, "table") == 0 && usage_table_has_estimates(view))
        report_context_note(&context, "~ marks an estimate: the true figure lies between the bounds beside it");
    if (without_steps != NULL)
        explain_steps(&context, without_steps);
    report_context_add_types(&context, usage, with_cost);
    if (with_cost)
        json_object_set_new(context.members, "currency", json_pack("s?", pricing->currency));
    if (query->priced && pricing->other_currency != NULL)
        report_context_note(&context, "no cost is shown, since the window's periods have different currencies");
    return save(call, books, usage_table_get(view), &context, error);
}

static bool open_and_report(const Invocation *call, UsageQuery *query, GError **error)
{
    g_autoptr(Books) books = books_open(call, error);
    if (books == NULL)
        return false;
    g_autoptr(TermsHistory) history = ledger_terms(books->ledger, call->config->terms);
    query->terms = history;
    if (!ledger_check(books->ledger, error) || !check_awards(query, call->config->terms, books->window, error))
        return false;
    Pricing pricing = terms_history_pricing(history, books->window);
    if (options.cost && !pricing.has_rates)
        return error_set(error, ERROR_INPUT,
                         "--cost needs rates, and the window has none\nhint: add `rates` to the configuration");
    bool wants_cost = options.cost || usage_query_has(query, KEY_AWARD) || query->filter.awards != NULL;
    query->priced = wants_cost && pricing.has_rates && !usage_query_has(query, KEY_STEP);
    tell_clusters_apart(query, books);
    return report(call, books, query, &pricing, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    UsageQuery query = {.calendar = call->calendar, .mig_shares = call->config->mig_shares};
    bool done = report_options_read(&options, &query, error) && open_and_report(call, &query, error);
    usage_filter_clear(&query.filter);
    return done ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_report = {
    .name = "report",
    .summary = "Show usage from the ledger, grouped and filtered",
    .examples = "  gpuledger report --period last-month\n"
                "  gpuledger report --by account,user --period 2026-Q1 --format xlsx --output q1.xlsx\n"
                "  gpuledger report --by day,type --nodes 'a[01-04]' --format csv\n"
                "  gpuledger report --by step,node --job 4217\n"
                "  gpuledger report --by job,node --without-steps --period yesterday\n"
                "\n"
                "Keys: cluster node type account user partition qos job step award hour day month basis",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,csv,json,xlsx",
    .options = entries,
    .run = run,
};
