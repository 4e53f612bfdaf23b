/* document_usage.c: the tables that divide the usage up, each of which adds up to the same totals. */
#include "format/text.h"
#include "report/statement/document.h"
#include "report/statement/lines.h"
#include "usage/rule_text.h"

#include <string.h>

static const char ROUNDING_LINE[] = "(rounding)";

enum { AMOUNT_COLUMNS = 12, LONGEST_TABLE_ROW = OWN_COLUMN_LIMIT + AMOUNT_COLUMNS };

/* The figures of a line: first the hours of each GresKind. */
enum { FIGURE_WEIGHTED = GRES_KIND_COUNT, FIGURE_COST, FIGURE_CARDS, FIGURE_COUNT };

typedef struct {
    int64_t hundredths[FIGURE_COUNT];
    int64_t share; /* in tenths of a percent */
} Rounded;

static Exact exact_figure(const Amounts *amounts, size_t figure)
{
    if (figure < GRES_KIND_COUNT)
        return exact_product(amounts->seconds[figure], DECIMAL_ONE);
    if (figure == FIGURE_CARDS)
        return amounts->card_hours;
    return figure == FIGURE_COST ? amounts->cost.amount : amounts->weighted.amount;
}

/* An element for each line, then the total, then what the lines lack of it. Free the result. */
static Rounded *round_amounts(const Document *document, const Division *division)
{
    size_t count = division->lines->len;
    const UsageLine *const *lines = (const UsageLine *const *)division->lines->pdata;
    Rounded *rounded = g_new0(Rounded, count + 2);
    g_autofree Exact *exact = g_new(Exact, count);
    g_autofree int64_t *values = g_new(int64_t, count + 1);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        for (size_t i = 0; i < count; i++)
            exact[i] = exact_figure(&lines[i]->amounts, figure);
        rounded[count + 1].hundredths[figure] = rounding_of_lines(document->rounding, exact, count, values);
        for (size_t i = 0; i <= count; i++)
            rounded[i].hundredths[figure] = values[i];
    }
    for (size_t i = 0; i < count; i++)
        values[i] = lines[i]->amounts.seconds[GRES_GPU];
    g_autofree int64_t *shares = round_shares(document, values, count);
    for (size_t i = 0; i <= count; i++)
        rounded[i].share = shares[i];
    return rounded;
}

static void amount_columns(const Document *document, const Division *division, Column *result)
{
    const Amounts *total = &document->statement->total;
    bool has_fractions = statement_is_for_facility(document->statement) && !division->hides_fractions;
    const Column columns[AMOUNT_COLUMNS] = {
        {"gpu_seconds", "GPU-seconds", COLUMN_INTEGER, .formats = FORMATS_WITH_DETAIL},
        {"gpu_hours", "GPU-hours", COLUMN_DECIMAL, shown_if(!division->hides_hours), .places = 2},
        {"whole_card_hours", "Whole-card hours", COLUMN_DECIMAL,
         shown_if(statement_shows_cards(document->statement) && !division->hides_cards), .places = 2},
        {"percent", "Share", COLUMN_PERCENT, shown_if(!division->hides_share), .places = 1},
        {"shard_seconds", "Shard-seconds", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"shard_hours", "Shard-hours", COLUMN_DECIMAL, shown_if(total->seconds[GRES_SHARD] > 0 && has_fractions),
         .places = 2},
        {"mps_seconds", "MPS-seconds", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"mps_hours", "MPS-hours", COLUMN_DECIMAL, shown_if(total->seconds[GRES_MPS] > 0 && has_fractions),
         .places = 2},
        {"weighted_hours", "Weighted hours", COLUMN_DECIMAL,
         shown_if(charge_applies(total->weighted) && !division->hides_money), 2, "no rate"},
        {"cost", document->cost_heading, COLUMN_DECIMAL,
         shown_if(charge_applies(total->cost) && !division->hides_money), 2, "no price"},
        {"unrated_gpu_seconds", "GPU-seconds without a rate", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"unpriced_gpu_seconds", "GPU-seconds without a price", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
    };
    memcpy(result, columns, sizeof columns);
}

static void amount_cells(const Amounts *amounts, const Rounded *rounded, Cell *result)
{
    const int64_t *seconds = amounts->seconds;
    bool unused = seconds[GRES_GPU] == 0 && seconds[GRES_SHARD] == 0 && seconds[GRES_MPS] == 0;
    const Cell cells[AMOUNT_COLUMNS] = {
        cell_int(seconds[GRES_GPU]),
        cell_int(rounded->hundredths[GRES_GPU]),
        cell_int(rounded->hundredths[FIGURE_CARDS]),
        cell_real((double)rounded->share / 10),
        cell_int(seconds[GRES_SHARD]),
        cell_int(rounded->hundredths[GRES_SHARD]),
        cell_int(seconds[GRES_MPS]),
        cell_int(rounded->hundredths[GRES_MPS]),
        charge_applies(amounts->weighted) || unused ? cell_int(rounded->hundredths[FIGURE_WEIGHTED]) : cell_null(),
        charge_applies(amounts->cost) || unused ? cell_int(rounded->hundredths[FIGURE_COST]) : cell_null(),
        cell_int(amounts->weighted.left_out_gpu_seconds),
        cell_int(amounts->cost.left_out_gpu_seconds),
    };
    memcpy(result, cells, sizeof cells);
}

/* It is left out if people would see only zeros in it. Whole-card hours are a gloss, and no reason for it. */
static void add_rounding_line(Section *section, const Division *division, const Column *columns, size_t count,
                              const Rounded *difference)
{
    Cell cells[LONGEST_TABLE_ROW] = {0};
    for (size_t i = 0; i < division->leading; i++) {
        if (columns[i].kind == COLUMN_INTEGER)
            cells[i] = cell_int(0);
        else if (columns[i].kind == COLUMN_TEXT &&
                 (i == 0 || g_str_equal(columns[i].name, "type") || columns[i].formats == FORMATS_FOR_PEOPLE))
            cells[i] = cell_text(ROUNDING_LINE);
    }
    amount_cells(&(Amounts){0}, difference, cells + division->leading);
    bool is_seen = false;
    for (size_t i = division->leading; i < division->leading + AMOUNT_COLUMNS; i++)
        is_seen |= columns[i].kind == COLUMN_DECIMAL && columns[i].formats == 0 && cells[i].integer != 0 &&
                   !g_str_equal(columns[i].name, "whole_card_hours");
    if (is_seen)
        table_add_row(section->table, cells, count);
}

Section *document_add_division(Document *document, const Division *division)
{
    const Statement *statement = document->statement;
    size_t own = 0;
    while (own < OWN_COLUMN_LIMIT && division->columns[own].name != NULL)
        own++;
    size_t position[OWN_COLUMN_LIMIT];
    Column columns[LONGEST_TABLE_ROW];
    for (size_t i = 0; i < own; i++) {
        position[i] = i < division->leading ? i : i + AMOUNT_COLUMNS;
        columns[position[i]] = division->columns[i];
    }
    amount_columns(document, division, columns + division->leading);
    Table *table = table_new(division->title, columns, own + AMOUNT_COLUMNS, statement->calendar);

    g_autofree Rounded *rounded = round_amounts(document, division);
    g_autoptr(GStringChunk) scratch = g_string_chunk_new(256);
    for (size_t row = 0; row <= division->lines->len; row++) {
        const UsageLine *line = row < division->lines->len ? division->lines->pdata[row] : NULL;
        Cell own_cells[OWN_COLUMN_LIMIT] = {0};
        Cell cells[LONGEST_TABLE_ROW];
        if (line != NULL)
            division->fill(document, line, own_cells, scratch);
        for (size_t i = 0; i < own; i++)
            cells[position[i]] = line != NULL ? own_cells[i] : division->total[i];
        amount_cells(line != NULL ? &line->amounts : &statement->total, &rounded[row], cells + division->leading);
        (line != NULL ? table_add_row : table_set_total)(table, cells, own + AMOUNT_COLUMNS);
    }
    Section *section = document_add_section(document, division->id, division->title, table);
    add_rounding_line(section, division, columns, own + AMOUNT_COLUMNS, &rounded[division->lines->len + 1]);
    return section;
}

static void fill_bounds(const Document *document, BoundedSeconds held, Cell *cells, GStringChunk *scratch)
{
    g_autofree char *range = g_strconcat("estimated; proved ", describe_range(document, held).text, NULL);
    cells[0] = cell_int(held.min);
    cells[1] = cell_int(held.max);
    cells[2] = cell_text(held.min < held.max ? g_string_chunk_insert(scratch, range) : "exact");
}

/* Sets the three columns for UsageLine.on_nodes, if the statement is of some nodes. */
static void add_bound_columns(const Statement *statement, Column *result)
{
    const Column columns[] = {
        {"gpu_seconds_min", "GPU-seconds, at least", COLUMN_INTEGER, .formats = FORMATS_WITH_DETAIL},
        {"gpu_seconds_max", "GPU-seconds, at most", COLUMN_INTEGER, .formats = FORMATS_WITH_DETAIL},
        {"range", "Certainty", COLUMN_TEXT, statement_total_is_estimated(statement) ? FORMAT_TABLE : FORMATS_NONE,
         .if_null = ""},
    };
    if (statement->node_list != NULL)
        memcpy(result, columns, sizeof columns);
}

static void fill_type(const Document *document, const UsageLine *line, Cell *cells, GStringChunk *scratch)
{
    const TypeLine *type = (const TypeLine *)line;
    cells[0] = cell_text(line->name);
    fill_bounds(document, (BoundedSeconds){line->amounts.seconds[GRES_GPU], type->seconds_min, type->seconds_max},
                cells + 1, scratch);
}

static void add_types(Document *document)
{
    bool is_estimated = false;
    FOR_EACH_POINTER (const TypeLine, type, document->statement->types)
        is_estimated |= type->seconds_min < type->seconds_max;
    unsigned bounds = is_estimated ? FORMATS_WITH_DETAIL : FORMATS_FOR_PROGRAMS;
    const Division types = {
        .id = "by_type",
        .title = "Usage by GPU type",
        .lines = document->statement->types,
        .columns = {{"type", "Type", COLUMN_TEXT, .if_null = name_for_untyped(document->statement)},
                    {"gpu_seconds_min", "GPU-seconds, at least", COLUMN_INTEGER, .formats = bounds},
                    {"gpu_seconds_max", "GPU-seconds, at most", COLUMN_INTEGER, .formats = bounds},
                    {"range", "Certainty", COLUMN_TEXT, .formats = is_estimated ? FORMAT_TABLE : FORMATS_NONE,
                     .if_null = ""}},
        .leading = 1,
        .fill = fill_type,
        .hides_money = true,
        .hides_fractions = charge_applies(document->statement->total.weighted), /* the charges show them */
    };
    document_add_division(document, &types);
}

/* The decimals that show every weight and price in full, and at least two. */
static int rate_places(const GPtrArray *charges, Decimal *unit)
{
    int places = 2;
    *unit = DECIMAL_ONE / 100;
    FOR_EACH_POINTER (const ChargeLine, charge, charges) {
        for (; MAX(charge->rate.weight, 0) % *unit != 0 || MAX(charge->rate.price, 0) % *unit != 0; *unit /= 10)
            places++;
    }
    return places;
}

static void fill_charge(const Document *document, const UsageLine *line, Cell *cells, GStringChunk *scratch)
{
    const Statement *statement = document->statement;
    const ChargeLine *charge = (const ChargeLine *)line;
    const Rate *rate = &charge->rate;
    g_autofree char *name = shown_item(statement, rate);
    const Window dates = {rate->window.from > statement->window.from ? rate->window.from : 0,
                          rate->window.to < statement->window.to ? rate->window.to : TIME_MAX};
    g_autofree char *dated = g_strdup_printf("%s, %s", name, shown_span(statement, dates).text);
    bool throughout = window_seconds(rate->window) == window_seconds(statement->window);
    cells[0] = cell_text(g_string_chunk_insert(scratch, throughout ? name : dated));
    cells[1] = cell_text(line->name);
    cells[2] = cell_text(rate_item(rate));
    cells[3] = cell_int(rate->window.from);
    cells[4] = cell_int(rate->window.to);
    Decimal unit = 1;
    rate_places(statement->charges, &unit);
    cells[5] = rate->weight != DECIMAL_NONE ? cell_int(rate->weight / unit) : cell_null();
    cells[6] = rate->price != DECIMAL_NONE ? cell_int(rate->price / unit) : cell_null();
    const Quantity quantity = {rate->tres->kind, rate->is_blocked, charge->seconds, MULTIPLIER_ONE};
    cells[7] = cell_int(rounding_of(document->rounding, quantity_amount(quantity, DECIMAL_ONE)));
    cells[8] = rate->price != DECIMAL_NONE
                   ? cell_int(rounding_of(document->rounding, quantity_amount(quantity, rate->price)))
                   : cell_null();
}

static void add_charges(Document *document)
{
    const Amounts *total = &document->statement->total;
    Decimal unit = 1;
    int places = rate_places(document->statement->charges, &unit);
    unsigned detail = statement_is_for_facility(document->statement) ? FORMATS_WITH_DETAIL : FORMATS_FOR_PROGRAMS;
    bool has_others = false, has_factors = false;
    FOR_EACH_POINTER (const ChargeLine, charge, document->statement->charges)
        has_others |= charge->rate.is_blocked || charge->rate.tres->kind != GRES_GPU;
    FOR_EACH (const RuleLine, rule, document->statement->rules)
        has_factors |= rule->has_matched && rule->factor != DECIMAL_NONE;
    const Division charges = {
        .id = "charges",
        .title = charge_applies(total->cost) ? "Charges" : "Weighted usage",
        .lines = document->statement->charges,
        .columns = {{"item", has_others ? "Item" : "Type", COLUMN_TEXT, .formats = FORMATS_FOR_PEOPLE},
                    {"type", "Type", COLUMN_TEXT, detail, .if_null = "untyped"},
                    {"gres", "GRES", COLUMN_TEXT, .formats = detail},
                    {"from", "From", COLUMN_TIME, .formats = detail},
                    {"to", "Up to", COLUMN_TIME, .formats = detail},
                    {"weight", "Weight", COLUMN_DECIMAL, .places = places},
                    {"price", "Price per hour", COLUMN_DECIMAL, shown_if(charge_applies(total->cost)),
                     .places = places},
                    {"hours", "Hours", COLUMN_DECIMAL, shown_if(has_others), .places = 2},
                    {"cost_before_factors", "Cost before factors", COLUMN_DECIMAL,
                     shown_if(has_factors && charge_applies(total->cost)), .places = 2}},
        .leading = 9,
        .hides_hours = has_others,
        .hides_fractions = has_others,
        .hides_cards = true,
        .fill = fill_charge,
        .hides_share = true,
    };
    Section *section = document_add_division(document, &charges);
    section->for_people = charge_applies(total->weighted);
    section->note = g_strdup("Each amount is worked out from exact seconds, not from the rounded hours beside it.");
}

static void fill_award(const Document *document, const UsageLine *line, Cell *cells, GStringChunk *scratch)
{
    const Statement *statement = document->statement;
    const Award *award = ((const AwardLine *)line)->award;
    fill_bounds(document, line->on_nodes, cells + 6, scratch);
    if (award == NULL)
        return;
    cells[0] = cell_text(award->id);
    cells[1] = cell_text(award->title);
    cells[2] = cell_text(award->funder);
    cells[3] = cell_text(shown_pi(statement, award));
    cells[4] = award->window.from > 0 ? cell_int(award->window.from) : cell_null();
    cells[5] = award->window.to < TIME_MAX ? cell_int(award->window.to) : cell_null();
}

static void add_awards(Document *document)
{
    const Statement *statement = document->statement;
    bool facility = !statement_is_for_awards(statement);
    Division awards = {
        .id = "by_award",
        .title = "Usage by award",
        .lines = statement->awards,
        .columns = {{"award", "Award", COLUMN_TEXT, .if_null = "unassigned"},
                    {"title", "Title", COLUMN_TEXT, .formats = facility ? FORMATS_WITH_DETAIL : 0},
                    {"funder", "Funder", COLUMN_TEXT, .formats = facility ? 0 : FORMATS_WITH_DETAIL},
                    {"pi", "PI", COLUMN_TEXT, .formats = facility ? FORMATS_WITH_DETAIL : 0},
                    {"from", "From", COLUMN_TIME, .formats = FORMATS_WITH_DETAIL},
                    {"to", "Up to", COLUMN_TIME, .formats = FORMATS_WITH_DETAIL}},
        .leading = 6,
        .fill = fill_award,
    };
    add_bound_columns(statement, awards.columns + awards.leading);
    bool has_award = statement->awards->len > 0 && ((const AwardLine *)statement->awards->pdata[0])->award != NULL;
    document_add_division(document, &awards)->for_people =
        facility ? has_award : statement->request.scope.award == NULL;
}

static void fill_name(G_GNUC_UNUSED const Document *document, const UsageLine *line, Cell *cells,
                      G_GNUC_UNUSED GStringChunk *scratch)
{
    cells[0] = cell_text(line->name);
}

static void add_label(Document *document, const char *label)
{
    const Statement *statement = document->statement;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const AwardLine, award, statement->awards) {
        const char *value = pseudonym_of_text_if_user(statement->pseudonyms, award_label(award->award, label));
        UsageLine *line = usage_line_named(index, lines, value);
        amounts_add_amounts(&line->amounts, &award->line.amounts);
    }
    g_ptr_array_sort(lines, usage_lines_compare);
    g_autofree char *id = g_strconcat("by_label:", label, NULL), *title = g_strconcat("Usage by ", label, NULL);
    g_autofree char *heading = g_strdup(label);
    heading[0] = g_ascii_toupper(heading[0]);
    const Division division = {
        .id = g_intern_string(id),
        .title = g_intern_string(title),
        .lines = lines,
        .columns = {{"label", g_intern_string(heading), COLUMN_TEXT, .if_null = "none"}},
        .leading = 1,
        .fill = fill_name,
    };
    document_add_division(document, &division);
}

static void add_labels(Document *document)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const AwardLine, line, document->statement->awards) {
        for (guint i = 0; line->award != NULL && i < line->award->labels->len; i++)
            g_hash_table_add(names, (void *)g_array_index(line->award->labels, Label, i).name);
    }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)g_strcmp0);
    for (const GList *name = sorted; name != NULL; name = name->next)
        add_label(document, name->data);
}

static void fill_month(const Document *document, const UsageLine *line, Cell *cells, GStringChunk *scratch)
{
    cells[0] = cell_int(line->month);
    fill_bounds(document, line->on_nodes, cells + 1, scratch);
}

static void fill_name_and_jobs(const Document *document, const UsageLine *line, Cell *cells, GStringChunk *scratch)
{
    cells[0] = cell_text(line->name);
    cells[1] = cell_int(line->jobs);
    fill_bounds(document, line->on_nodes, cells + 2, scratch);
}

static void add_by_name(Document *document, const char *id, const char *title, Column name, const GPtrArray *lines)
{
    Division division = {
        .id = id,
        .title = title,
        .lines = lines,
        .columns = {name, {"jobs", "Jobs", .kind = COLUMN_INTEGER}},
        .leading = 2,
        .fill = fill_name_and_jobs,
        .total = {cell_null(), cell_int(document->statement->jobs)},
    };
    add_bound_columns(document->statement, division.columns + division.leading);
    document_add_division(document, &division);
}

/* What is also shown outside these tables, or in other statements, is rounded by itself before any table bends it. */
static void round_fixed_amounts(const Document *document)
{
    const Statement *statement = document->statement;
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        rounding_of(document->rounding, exact_figure(&statement->total, figure));
        rounding_of(document->rounding, exact_figure(&statement->runaways.amounts, figure));
        FOR_EACH_POINTER (const UsageLine, award, statement->awards)
            rounding_of(document->rounding, exact_figure(&award->amounts, figure));
    }
    FOR_EACH (const RuleLine, rule, statement->rules)
        rounding_of(document->rounding, exact_product(rule->gpu_seconds, DECIMAL_ONE));
}

void document_add_usage(Document *document)
{
    const Statement *statement = document->statement;
    Division months = {
        .id = "by_month",
        .title = "Usage by month",
        .lines = statement->months,
        .columns = {{"month", "Month", COLUMN_MONTH, .if_null = ROUNDING_LINE}},
        .leading = 1,
        .fill = fill_month,
    };
    round_fixed_amounts(document);
    add_bound_columns(statement, months.columns + months.leading);
    add_types(document);
    add_charges(document);
    document_add_bill(document);
    add_awards(document);
    document_add_grants(document);
    if (statement_is_for_facility(statement))
        add_labels(document);
    document_add_division(document, &months);
    add_by_name(document, "by_account", "Usage by account",
                (Column){"account", "Account", COLUMN_TEXT, .if_null = "no account"}, statement->accounts);
    add_by_name(document, "by_user", "Usage by user", (Column){"user", "User", .kind = COLUMN_TEXT}, statement->users);
}
