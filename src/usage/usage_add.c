/* usage_add.c: splits a job wherever one of the keys changes, and adds each part to its group. */
#include "placement/steps.h"
#include "usage/daily_sums.h"
#include "usage/outages.h"
#include "usage/sorted_groups.h"
#include "usage/usage_private.h"

/* Sets the hour, day and month that hold `time`, and lowers `*until` to the first of their ends. */
static void enter_periods(Usage *usage, int64_t time, int64_t *until)
{
    static const UsageKey keys[GRAIN_COUNT] = {KEY_HOUR, KEY_DAY, KEY_MONTH};
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        if (!usage->has[keys[grain]])
            continue;
        if (!window_contains(usage->periods[grain], time))
            usage->periods[grain] = calendar_period(usage->query.calendar, grain, time);
        usage->current[keys[grain]].time = usage->periods[grain].from;
        *until = MIN(*until, usage->periods[grain].to);
    }
}

static void enter_award_details(Usage *usage, const Award *award)
{
    const UsageQuery *query = &usage->query;
    UsageValue *current = usage->current;
    current[KEY_FUNDER].name = pseudonym_of_text_if_user(query->pseudonyms, award != NULL ? award->funder : NULL);
    current[KEY_PI].name = pseudonym_of_text(query->pseudonyms, award != NULL ? award->pi : NULL);
    for (size_t i = 0; i < LABEL_KEY_LIMIT && query->labels[i] != NULL; i++)
        current[KEY_LABEL + i].name =
            pseudonym_of_text_if_user(query->pseudonyms, award_label(award, query->labels[i]));
}

/* Sets the award and the rules at `time`, and lowers `*until` likewise. False if the filter leaves that time out. */
static bool enter_terms(Usage *usage, const Job *job, int64_t time, int64_t *until)
{
    if (usage->subtree != NULL &&
        terms_finder_at(usage->subtree, terms_finder_class(usage->subtree, job), time, until)->award == NULL)
        return false;
    if (usage->finder == NULL)
        return true;
    usage->terms = terms_finder_at(usage->finder, usage->job_class, time, until);
    const Award *award = usage->terms->award;
    usage->current[KEY_AWARD].name = award != NULL ? award->id : NULL;
    usage->current[KEY_MULTIPLIER].multiplier = usage->terms->multiplier;
    if (usage->needs_award_details)
        enter_award_details(usage, award);
    return award_scope_includes(usage->query.filter.scope, award) &&
           name_set_takes(usage->query.filter.awards, award != NULL ? award->id : FILTER_UNASSIGNED);
}

bool usage_may_take_job(Usage *usage, const Job *job, Window window)
{
    usage->job_class = usage->finder != NULL ? terms_finder_class(usage->finder, job) : NULL;
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        if (enter_terms(usage, job, part.from, &part.to))
            return true;
    }
    return false;
}

/* Adds `sum` to the current group, at its own node and type. */
static UsageGroup *add_sum(Usage *usage, const DailySum *sum, TypeState *type)
{
    usage->current[KEY_NODE].name = sum->node;
    usage->current[KEY_TYPE].name = sum->type;
    UsageGroup *group = usage_current_group(usage);
    BoundedSeconds *held = &group->held[sum->kind];
    held->seconds += sum->held.seconds;
    held->min += sum->held.min;
    held->max += sum->held.max;
    usage->total_margins[sum->kind].below += sum->total_margin.below;
    usage->total_margins[sum->kind].above += sum->total_margin.above;
    double gpus = sum->kind == GRES_GPU ? (double)sum->held.seconds : sum->gpu_share_seconds;
    group->gpu_equivalent_seconds += gpus * type->seen.card_share;
    group->shared_seconds += sum->gpu_share_seconds;
    if (type->seen.card_share == SHARE_UNKNOWN)
        type->seen.unknown_share_seconds += sum->held.seconds;
    group->unknown_share_seconds +=
        type->seen.card_share == SHARE_UNKNOWN ? sum->held.seconds : sum->unknown_share_seconds;
    /* A job's mean says nothing of any one step. */
    if (!usage->has[KEY_STEP]) {
        group->measured_gpu_seconds += sum->measured_seconds;
        group->busy_gpu_seconds += sum->busy_seconds;
    }
    return group;
}

/* No key changes within `window`. `rate` is NULL if the sum needs none. */
static void add_part(Usage *usage, const GroupMember *member, TypeState *type, const Rate *rate, Window window)
{
    const Holding *holding = member->holding;
    if (usage->query.visit_part != NULL) {
        UsagePart part = {usage->job, holding,      window,        usage->current[KEY_AWARD].name,
                          rate,       usage->terms, holding->count};
        usage->query.visit_part(&part, usage->query.context);
        return;
    }
    DailySum sum = sum_of_holding(holding, member->min, member->max, window_seconds(window));
    usage->current[KEY_RATE].rate = rate;
    UsageGroup *group = add_sum(usage, &sum, type);
    if (usage->first_group == NULL)
        usage->first_group = group;
    if (group->slots != NULL)
        timeline_add(usage->query.timeline, group->slots, window,
                     holding->count * (holding->kind == GRES_GPU ? 1 : holding->gpu_share));
    if (rate != NULL && usage->query.priced && holding->count > 0)
        usage_charge_holding(usage, group, holding, type, rate, window);
}

static void add_at_each_rate(Usage *usage, const GroupMember *member, Window window)
{
    const Holding *holding = member->holding;
    TypeState *type = usage_type_state(usage, holding->kind, holding->type);
    type->seen.estimated |= holding->of_type.min < holding->of_type.max;
    usage->current[KEY_BASIS].basis = holding->basis;
    if (type->rates == NULL)
        add_part(usage, member, type, NULL, window);
    for (guint i = 0; type->rates != NULL && i < type->rates->len; i++) {
        const Rate *rate = &g_array_index(type->rates, Rate, i);
        if (window_overlap(rate->window, window) > 0)
            add_part(usage, member, type, rate, window_intersect(rate->window, window));
    }
}

static void add_member(Usage *usage, const GroupMember *member, Window window)
{
    if (usage->query.filter.outages == NULL) {
        add_at_each_rate(usage, member, window);
        return;
    }
    OutageRange outages = outages_in(usage->query.filter.outages, member->holding->node, window);
    for (const Outage *outage = outages.first; outage != outages.end; outage++) {
        usage->current[KEY_OUTAGE].number = outage_kind(outage);
        add_at_each_rate(usage, member, window_intersect(outage->window, window));
    }
}

static GroupMember member_of(const Usage *usage, const Holding *holding, StepPlacer *steps)
{
    const UsageFilter *filter = &usage->query.filter;
    return (GroupMember){
        .holding = holding,
        .node = usage->has[KEY_NODE] ? holding->node : NULL,
        .type = usage->has[KEY_TYPE] || usage->has[KEY_RATE] ? holding->type : NULL,
        .basis = usage->has[KEY_BASIS] ? holding->basis : BASIS_ESTIMATED,
        .selected = usage_filter_takes_place(filter, holding->node, holding->type) &&
                    (!filter->only_gpus || holding->kind == GRES_GPU) &&
                    (!filter->without_steps || step_placer_node_unused(steps, holding->node)),
        .min = holding->bounds.min,
        .max = holding->bounds.max,
    };
}

/* Fills usage->members with the holdings that add something. Returns how many there are. */
static size_t choose_members(Usage *usage, const Holding *holdings, size_t count, StepPlacer *steps)
{
    if (usage->members->len < count)
        g_array_set_size(usage->members, (guint)count);
    GroupMember *members = (GroupMember *)(void *)usage->members->data;
    /* By node and type each holding is a group of its own, whose bounds placement has already narrowed. */
    bool merges = usage->query.visit_part == NULL && (!usage->has[KEY_NODE] || !usage->has[KEY_TYPE]);
    for (size_t i = 0, first = 0; i < count; i++) {
        members[i] = member_of(usage, &holdings[i], steps);
        if (merges && (i + 1 == count || holdings[i + 1].kind != holdings[i].kind)) {
            group_bounds_set(members + first, i + 1 - first);
            first = i + 1;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        Margin margin = members[i].holding->total_margin;
        if (members[i].selected && (members[i].min != 0 || members[i].max != 0 || margin.below + margin.above > 0))
            members[kept++] = members[i];
    }
    return kept;
}

static void add_members(Usage *usage, const Job *job, size_t member_count, Window window)
{
    bool adds_any = member_count > 0 || usage_takes_every_job(usage);
    for (Window part = window; adds_any && part.from < window.to; part = (Window){part.to, window.to}) {
        if (!enter_terms(usage, job, part.from, &part.to))
            continue;
        enter_periods(usage, part.from, &part.to);
        if (usage->query.counts_cpus)
            cpu_seconds_add_job(&usage_current_group(usage)->cpus, job, part);
        for (size_t i = 0; i < member_count; i++)
            add_member(usage, &g_array_index(usage->members, GroupMember, i), part);
        if (usage->needs_rates)
            usage_charge_rest(usage, (const GroupMember *)(void *)usage->members->data, member_count, part);
    }
}

static void add_steps(Usage *usage, const Job *job, Window counted, StepPlacer *steps)
{
    for (const StepRow *step = job->steps; step != job->steps + job->step_count; step++) {
        if (window_overlap(step_window(job, step), counted) == 0)
            continue;
        StepUse use = step_placer_place(steps, step);
        usage->current[KEY_STEP].step.id = step->id;
        usage->current[KEY_STEP].step.het_component = step->id >= 0 ? step->het_component : -1;
        size_t member_count = choose_members(usage, use.holdings, use.holding_count, steps);
        add_members(usage, job, member_count, window_intersect(use.window, counted));
    }
}

static int64_t size_class(const Job *job)
{
    int64_t gpus = holdings_total(job->holdings, job->holding_count, GRES_GPU).best;
    return gpus <= 1 ? gpus : INT64_C(1) << g_bit_storage((gulong)gpus - 1);
}

void usage_add_job(Usage *usage, const Job *job, Window counted)
{
    const UsageFilter *filter = &usage->query.filter;
    if (window_seconds(filter->window) > 0)
        counted = window_intersect(counted, filter->window);
    if (window_seconds(counted) == 0 || !usage_filter_takes_job(filter, job) ||
        (usage_needs_steps(usage) && job->step_count == 0))
        return;
    UsageValue *current = usage->current;
    Pseudonyms *pseudonyms = usage->query.pseudonyms;
    current[KEY_ACCOUNT].name = pseudonym_if_user(pseudonyms, job->account);
    current[KEY_USER].name = pseudonym_of_user(pseudonyms, job->user);
    current[KEY_PARTITION].name = pseudonym_if_user(pseudonyms, job->row.partition);
    current[KEY_QOS].name = pseudonym_if_user(pseudonyms, job->qos);
    if (usage->has[KEY_STATE])
        current[KEY_STATE].name = g_intern_static_string(job_trait(job, TRAIT_STATE));
    if (usage->has[KEY_SIZE])
        current[KEY_SIZE].number = size_class(job);
    if (usage->has[KEY_WCKEY])
        current[KEY_WCKEY].name = pseudonym_of_text(pseudonyms, g_intern_string(job_trait(job, TRAIT_WCKEY)));
    JobLabel label;
    if (usage->has[KEY_JOB]) {
        label = job_row_label(&job->row);
        usage->row = job_row_identity(current[KEY_CLUSTER].name, job, &label);
    }

    usage->job = job;
    usage->job_class = usage->finder != NULL ? terms_finder_class(usage->finder, job) : NULL;
    usage->first_group = NULL;
    usage->is_uncounted = false;
    g_autoptr(StepPlacer) steps = usage_needs_steps(usage) ? step_placer_new(job) : NULL;
    if (usage->has[KEY_STEP])
        add_steps(usage, job, counted, steps);
    else
        add_members(usage, job, choose_members(usage, job->holdings, job->holding_count, steps), counted);
    usage->uncounted_jobs += usage->is_uncounted;
    if (usage->query.counts_jobs && usage->first_group != NULL)
        job_count_add(usage->job_count, job, &usage->first_group->counted);
    if (usage->has[KEY_JOB] && usage->groups->len == 0)
        sorted_groups_add(usage->sorted, &usage->row, NULL);
    else if (usage->has[KEY_JOB])
        usage_hand_over(usage);
}

void usage_add_daily_sum(Usage *usage, const DailySum *sum)
{
    if (sum->held.max == 0 || !usage_filter_takes_place(&usage->query.filter, sum->node, sum->type))
        return;
    int64_t until = TIME_MAX;
    enter_periods(usage, sum->day, &until);
    add_sum(usage, sum, usage_type_state(usage, sum->kind, sum->type));
}
