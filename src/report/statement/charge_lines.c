/* charge_lines.c: a statement's lines for types, rates, rules and adjustments, and the bounds of its cost. */
#include "periods/grants.h"
#include "report/statement/lines.h"
#include "usage/rule_text.h"

/* Where each key stands among a group's values. */
enum { AT_RATE, AT_MULTIPLIER };

static bool is_held(const Rate *rate)
{
    return tres_is_gres(rate->tres) && !rate->is_blocked;
}

static BoundedSeconds seconds_of(const UsageGroup *group)
{
    const Rate *rate = group->values[AT_RATE].rate;
    if (is_held(rate))
        return group->held[rate->tres->kind];
    return (BoundedSeconds){group->other_seconds, group->other_seconds - group->other_open_seconds,
                            group->other_seconds};
}

/* The seconds whose type is not proved, among the jobs with one multiplier. */
typedef struct {
    Multiplier multiplier;
    int64_t seconds;
    Decimal lowest, highest;
} OpenSeconds;

static OpenSeconds *open_seconds_for(GArray *all, Multiplier multiplier)
{
    FOR_EACH (OpenSeconds, open, all) {
        if (open->multiplier == multiplier)
            return open;
    }
    g_array_append_vals(all, &(OpenSeconds){multiplier, 0, INT64_MAX, 0}, 1);
    return &g_array_index(all, OpenSeconds, all->len - 1);
}

/* Seconds whose type is not proved are all put at their lowest possible rate, and then all at the highest. The
 * least also leaves out the seconds that jobs may not have held, and the most adds those that they may have. */
static ExactRange range_of(const Statement *statement, const GPtrArray *groups, bool of_cost)
{
    Exact proved = 0;
    g_autoptr(GArray) all_open = g_array_new(FALSE, FALSE, sizeof(OpenSeconds));
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        const Rate *rate = group->values[AT_RATE].rate;
        Decimal per_hour = of_cost ? MAX(rate->price, 0) : MAX(rate->weight, 0);
        BoundedSeconds held = seconds_of(group);
        Multiplier multiplier = group->values[AT_MULTIPLIER].multiplier;
        proved += quantity_amount((Quantity){rate->tres->kind, false, held.min, multiplier}, per_hour);
        if (held.min == held.max)
            continue;
        OpenSeconds *open = open_seconds_for(all_open, multiplier);
        *open = (OpenSeconds){multiplier, open->seconds + held.seconds - held.min, MIN(open->lowest, per_hour),
                              MAX(open->highest, per_hour)};
    }
    Margin margin = {0, 0};
    for (const BoundedSeconds *held = statement->held; held < statement->held + GRES_KIND_COUNT; held++)
        margin = (Margin){margin.below + held->seconds - held->min, margin.above + held->max - held->seconds};
    ExactRange range = {proved, proved};
    FOR_EACH (const OpenSeconds, open, all_open) {
        range.min += quantity_amount(
            (Quantity){GRES_GPU, false, MAX(0, open->seconds - margin.below), open->multiplier}, open->lowest);
        range.max +=
            quantity_amount((Quantity){GRES_GPU, false, open->seconds + margin.above, open->multiplier}, open->highest);
    }
    return range;
}

static TypeLine *type_named(Statement *statement, const char *name)
{
    FOR_EACH_POINTER (TypeLine, type, statement->types) {
        if (type->line.name == name)
            return type;
    }
    TypeLine *type = g_new(TypeLine, 1);
    *type = (TypeLine){{.name = name}, .slots = g_new0(int64_t, statement->timeline->count)};
    g_ptr_array_add(statement->types, type);
    return type;
}

static void add_to_type(Statement *statement, const Tres *tres, const UsageGroup *group)
{
    TypeLine *type = type_named(statement, tres->type);
    amounts_add(&type->line.amounts, group);
    type->seconds_min += group->held[GRES_GPU].min;
    type->seconds_max += group->held[GRES_GPU].max;
    for (size_t slot = 0; tres->kind == GRES_GPU && slot < statement->timeline->count; slot++)
        type->slots[slot] += group->slots[slot];
}

static guint place_of_type(const Statement *statement, const char *name)
{
    guint place = 0;
    while (place < statement->types->len && ((const UsageLine *)statement->types->pdata[place])->name != name)
        place++;
    return place;
}

/* GPUs before shards, MPS and the rest, each in the order of the types. */
static int compare_charges(const void *left, const void *right, void *statement)
{
    const Rate *a = &(*(ChargeLine *const *)left)->rate, *b = &(*(ChargeLine *const *)right)->rate;
    if (a->tres->kind != b->tres->kind)
        return COMPARE(a->tres->kind, b->tres->kind);
    guint first = place_of_type(statement, a->tres->type), second = place_of_type(statement, b->tres->type);
    return first != second ? COMPARE(first, second) : rate_compare(a, b);
}

static void add_types_and_rates(Statement *statement, const GPtrArray *groups)
{
    const Rate *last_rate = NULL;
    ChargeLine *charge = NULL;
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        const Rate *rate = group->values[AT_RATE].rate;
        if (tres_is_gres(rate->tres))
            add_to_type(statement, rate->tres, group);
        if (seconds_of(group).seconds == 0)
            continue;
        if (charge == NULL || rate != last_rate) {
            charge = g_new(ChargeLine, 1);
            *charge = (ChargeLine){{.name = rate->tres->type}, *rate, 0};
            charge->rate.window = window_intersect(rate->window, statement->window);
            g_ptr_array_add(statement->charges, charge);
        }
        last_rate = rate;
        amounts_add(&charge->line.amounts, group);
        charge->seconds += seconds_of(group).seconds;
    }
    g_ptr_array_sort(statement->types, usage_lines_compare);
    g_ptr_array_sort_with_data(statement->charges, compare_charges, statement);
}

/* A rule has one line, though each closed period has its own copy of it. `effect` may be NULL. */
static void add_rule(Statement *statement, const Rule *rule, const RuleEffect *effect)
{
    GArray *lines = statement->rules;
    const RuleLine fresh = {describe_rule(rule, statement->pseudonyms, statement_is_for_facility(statement)),
                            statement->pseudonyms == NULL ? rule->reason : NULL, .factor = rule->factor};
    guint place = 0;
    while (place < lines->len && (g_array_index(lines, RuleLine, place).text != fresh.text ||
                                  g_array_index(lines, RuleLine, place).reason != fresh.reason))
        place++;
    if (place == lines->len)
        g_array_append_val(lines, fresh);
    g_hash_table_insert(statement->rule_numbers, (void *)rule, GUINT_TO_POINTER(place + 1));
    RuleLine *line = &g_array_index(lines, RuleLine, place);
    if (effect == NULL)
        return;
    line->has_matched = true;
    line->weighted += effect->weighted;
    line->cost += effect->cost;
    line->gpu_seconds += effect->gpu_seconds;
}

/* The facility's statement also has the rules that were in force and matched nothing. */
static void add_rules(Statement *statement, GHashTable *effects)
{
    Window window = statement->window;
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        const Billing *billing = billing_history_at(statement->billing, part.from, &part.to);
        FOR_EACH (const Rule, rule, billing->rules) {
            const RuleEffect *effect = g_hash_table_lookup(effects, rule);
            if (!g_hash_table_contains(statement->rule_numbers, rule) && window_overlap(rule->window, part) > 0 &&
                (effect != NULL || statement_is_for_facility(statement)))
                add_rule(statement, rule, effect);
        }
    }
}

void statement_add_charges(Statement *statement, Usage *sum)
{
    const GPtrArray *groups = usage_groups(sum);
    add_types_and_rates(statement, groups);
    statement->weighted_range = range_of(statement, groups, false);
    statement->cost_range = range_of(statement, groups, true);
    add_rules(statement, usage_rule_effects(sum));
    statement->uncounted_jobs = usage_uncounted_jobs(sum);
    g_autoptr(GArray) types = usage_types(sum);
    FOR_EACH (const TypeSeen, type, types)
        statement->has_slices |= type->tres->kind == GRES_GPU && type->card_share != 1;
}

/* An adjustment is the award's, so it would be billed twice if each cluster's statement had it. */
static bool has_every_cluster(const Statement *statement, const Adjustment *adjustment)
{
    const Selection *selection = statement->selection;
    if (selection->clusters->len >= selection->all_clusters->len)
        return true;
    const Award *award = billing_find_award(
        billing_history_at(statement->billing, adjustment->time, &(int64_t){TIME_MAX}), adjustment->award);
    return award != NULL && award->cluster != NULL && g_ptr_array_find(statement->clusters, award->cluster, NULL);
}

void statement_add_adjustments(Statement *statement)
{
    /* They belong to an award as a whole. */
    if (statement_divides_awards(statement))
        return;
    g_autoptr(GHashTable) awards = statement_index_awards(statement);
    g_autoptr(GPtrArray) to_date = billing_history_adjustments(
        statement->billing, statement->request.scope, (Window){statement->stored_before, statement->window.to});
    FOR_EACH_POINTER (Adjustment, adjustment, to_date) {
        bool is_before = adjustment->time < statement->window.from;
        if (!is_before && !has_every_cluster(statement, adjustment)) {
            statement->omits_adjustments = true;
            continue;
        }
        if (!is_before)
            g_ptr_array_add(statement->adjustments, adjustment);
        AwardLine *line = g_hash_table_lookup(awards, adjustment->award);
        if (line == NULL || !award_line_has_grant(line))
            continue;
        Exact amount = exact_product(HOUR_SECONDS, adjustment->amounts[line->award->unit]);
        *(is_before ? &line->grant.adjusted_before : &line->grant.adjusted) += amount;
        grant_add_to_chart(statement, &line->grant, adjustment->time, exact_seconds(amount));
    }
}
