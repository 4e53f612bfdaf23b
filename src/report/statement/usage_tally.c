/* usage_tally.c: splits each job at the dates of awards, months and rates, and adds the parts up. */
#include "ledger/jobs.h"
#include "report/statement/tally.h"
#include "usage/group_bounds.h"

typedef struct {
    TypeLine *line;
    GPtrArray *charges[GRES_KIND_COUNT]; /* ChargeLine, by time, over the whole window; NULL until the kind is seen */
} TypeTally;

struct UsageTally {
    Statement *statement;
    GHashTable *accounts, *users, *awards; /* name to its line */
    GHashTable *types;                     /* name to its TypeTally */
    Line **month_of_slot;
    int64_t *month_end_of_slot;
    GArray *members; /* GroupMember, for each holding of the job in hand */
    /* Of the cluster being read: */
    AwardFinder *finder;
    NodeTally *nodes;
    JobCount *jobs;
};

static void type_tally_free(void *data)
{
    TypeTally *type = data;
    for (size_t kind = 0; kind < GRES_KIND_COUNT; kind++)
        g_clear_pointer(&type->charges[kind], g_ptr_array_unref);
    g_free(type);
}

static void lay_out_months(UsageTally *tally)
{
    const Timeline *timeline = tally->statement->timeline;
    Window month = {0, 0};
    Line *line = NULL;
    for (size_t slot = 0; slot < timeline->count; slot++) {
        if (line == NULL || timeline->edges[slot] >= month.to) {
            month = calendar_period(timeline->calendar, GRAIN_MONTH, timeline->edges[slot]);
            line = g_new0(Line, 1);
            line->month = month.from;
            g_ptr_array_add(tally->statement->months, line);
        }
        tally->month_of_slot[slot] = line;
        tally->month_end_of_slot[slot] = month.to;
    }
}

UsageTally *usage_tally_new(Statement *statement)
{
    UsageTally *tally = g_new(UsageTally, 1);
    *tally = (UsageTally){
        .statement = statement,
        .accounts = g_hash_table_new(NULL, NULL),
        .users = g_hash_table_new(NULL, NULL),
        .awards = g_hash_table_new(NULL, NULL),
        .types = g_hash_table_new_full(NULL, NULL, NULL, type_tally_free),
        .month_of_slot = g_new(Line *, statement->timeline->count),
        .month_end_of_slot = g_new(int64_t, statement->timeline->count),
        .members = g_array_new(FALSE, FALSE, sizeof(GroupMember)),
    };
    for (guint i = 0; i < statement->awards->len; i++) {
        Line *line = statement->awards->pdata[i];
        g_hash_table_insert(tally->awards, (void *)line->name, line);
    }
    lay_out_months(tally);
    return tally;
}

void usage_tally_free(UsageTally *tally)
{
    GHashTable *const tables[] = {tally->accounts, tally->users, tally->awards, tally->types};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(tally->members);
    g_free(tally->month_of_slot);
    g_free(tally->month_end_of_slot);
    g_free(tally);
}

static Line *line_named(GHashTable *index, GPtrArray *lines, const char *name)
{
    Line *line = g_hash_table_lookup(index, name);
    if (line == NULL) {
        line = g_new0(Line, 1);
        line->name = name;
        g_hash_table_insert(index, (void *)name, line);
        g_ptr_array_add(lines, line);
    }
    return line;
}

static TypeTally *type_named(UsageTally *tally, const char *name)
{
    TypeTally *type = g_hash_table_lookup(tally->types, name);
    if (type == NULL) {
        type = g_new0(TypeTally, 1);
        type->line = g_new0(TypeLine, 1);
        type->line->line.name = name;
        type->line->slots = g_new0(int64_t, tally->statement->timeline->count);
        g_hash_table_insert(tally->types, (void *)name, type);
        g_ptr_array_add(tally->statement->types, type->line);
    }
    return type;
}

/* One charge for each stretch of the window in which the weight and the price stay the same. */
static GPtrArray *charges_new(const Statement *statement, const Tres *tres)
{
    GPtrArray *charges = g_ptr_array_new_with_free_func(g_free);
    Window window = statement->window;
    ChargeLine *charge = NULL;
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        Rate rate = terms_history_rate_from(statement->terms, tres, part.from);
        part.to = MIN(part.to, rate.window.to);
        if (charge == NULL || charge->weight != rate.weight || charge->price != rate.price) {
            charge = g_new(ChargeLine, 1);
            *charge = (ChargeLine){
                .line.name = tres->type, .tres = tres, .window = part, .weight = rate.weight, .price = rate.price};
            g_ptr_array_add(charges, charge);
        }
        charge->window.to = part.to;
    }
    return charges;
}

static void amounts_add(Amounts *sum, const Amounts *more)
{
    for (size_t kind = 0; kind < GRES_KIND_COUNT; kind++)
        sum->seconds[kind] += more->seconds[kind];
    sum->weighted = charge_sum(sum->weighted, more->weighted);
    sum->cost = charge_sum(sum->cost, more->cost);
}

static void amounts_charge(Amounts *amounts, const ChargeLine *charge, int64_t seconds)
{
    GresKind kind = charge->tres->kind;
    amounts->seconds[kind] += seconds;
    charge_add(&amounts->weighted, kind, seconds, charge->weight);
    charge_add(&amounts->cost, kind, seconds, charge->price);
}

/* The job's holdings, with the bounds that `report --by type` gives whole GPUs. They last until the next call. */
static const GroupMember *members_by_type(UsageTally *tally, const Job *job)
{
    g_array_set_size(tally->members, (guint)job->holding_count);
    GroupMember *members = (GroupMember *)(void *)tally->members->data;
    size_t gpu_holdings = 0;
    for (size_t i = 0; i < job->holding_count; i++) {
        members[i] = (GroupMember){.holding = &job->holdings[i], .type = job->holdings[i].type, .selected = true};
        gpu_holdings += job->holdings[i].kind == GRES_GPU;
    }
    group_bounds_set(members, gpu_holdings);
    return members;
}

static void add_holding(UsageTally *tally, const GroupMember *member, Window part, Amounts *sum)
{
    const Holding *holding = member->holding;
    Statement *statement = tally->statement;
    TypeTally *type = type_named(tally, holding->type);
    if (holding->kind == GRES_GPU) {
        statement->by_basis[holding->basis] += holding->count * window_seconds(part);
        timeline_add(statement->timeline, type->line->slots, part, holding->count);
    }
    if (type->charges[holding->kind] == NULL)
        type->charges[holding->kind] = charges_new(statement, tres_get(holding->kind, holding->type));
    const GPtrArray *charges = type->charges[holding->kind];
    for (guint i = 0; i < charges->len; i++) {
        ChargeLine *charge = charges->pdata[i];
        int64_t overlap = window_overlap(charge->window, part);
        charge->seconds_min += member->min * overlap;
        charge->seconds_max += member->max * overlap;
        int64_t seconds = holding->count * overlap;
        if (seconds > 0) {
            amounts_charge(&charge->line.amounts, charge, seconds);
            amounts_charge(sum, charge, seconds);
        }
    }
}

static void add_job(UsageTally *tally, const Job *job, Window window, AwardLine *award)
{
    Statement *statement = tally->statement;
    Line *account = line_named(tally->accounts, statement->accounts, job->account);
    Line *user = line_named(tally->users, statement->users, job->user);
    job_count_add(tally->jobs, job, account, user);
    const GroupMember *members = members_by_type(tally, job);
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        size_t slot = timeline_slot(statement->timeline, part.from);
        part.to = MIN(part.to, tally->month_end_of_slot[slot]);
        Amounts sum = {0};
        for (size_t i = 0; i < job->holding_count; i++)
            add_holding(tally, &members[i], part, &sum);
        amounts_add(&tally->month_of_slot[slot]->amounts, &sum);
        amounts_add(&account->amounts, &sum);
        amounts_add(&user->amounts, &sum);
        amounts_add(&award->line.amounts, &sum);
        amounts_add(&statement->total, &sum);
    }
    if (tally->nodes != NULL)
        node_tally_add(tally->nodes, job, window);
}

static void add_to_grant(const Statement *statement, AwardLine *award, const Job *job, Window part)
{
    int64_t gpus = 0;
    for (size_t i = 0; i < job->holding_count; i++)
        gpus += job->holdings[i].kind == GRES_GPU ? job->holdings[i].count : 0;
    award->used_to_date += gpus * window_seconds(part);
    timeline_add(statement->grant_timeline, award->used_slots, part, gpus);
}

static void visit_job(const Job *job, Window counted, void *context)
{
    UsageTally *tally = context;
    const Statement *statement = tally->statement;
    for (Window part = counted; part.from < counted.to; part = (Window){part.to, counted.to}) {
        const Award *award = award_finder_at(tally->finder, job->account, part.from, &part.to);
        AwardLine *line = g_hash_table_lookup(tally->awards, award != NULL ? award->id : NULL);
        if (line == NULL)
            continue;
        if (line->used_slots != NULL)
            add_to_grant(statement, line, job, part);
        Window in_period = window_intersect(part, statement->window);
        if (window_seconds(in_period) > 0 && statement_includes(statement, award))
            add_job(tally, job, in_period, line);
    }
}

void usage_tally_cluster(UsageTally *tally, Ledger *ledger, const Cluster *cluster, AwardFinder *finder,
                         NodeTally *nodes)
{
    Statement *statement = tally->statement;
    g_autoptr(JobCount) jobs = job_count_new();
    tally->jobs = jobs;
    tally->finder = finder;
    tally->nodes = nodes;
    Window window = {statement->grant_timeline->edges[0], statement->window.to};
    ledger_visit_jobs(ledger, cluster, window, JOB_HOLDINGS | (statement->request.restated ? JOB_RESTATED : 0),
                      visit_job, tally);
    job_count_finish(jobs, statement);
}

static int compare_lines(const void *left, const void *right)
{
    const Line *a = *(const Line *const *)left;
    const Line *b = *(const Line *const *)right;
    for (size_t kind = 0; kind < GRES_KIND_COUNT; kind++)
        if (a->amounts.seconds[kind] != b->amounts.seconds[kind])
            return a->amounts.seconds[kind] > b->amounts.seconds[kind] ? -1 : 1;
    return g_strcmp0(a->name, b->name);
}

static void finish_types(UsageTally *tally, GPtrArray *all_charges)
{
    Statement *statement = tally->statement;
    for (guint i = 0; i < statement->types->len; i++) {
        TypeLine *line = statement->types->pdata[i];
        const TypeTally *type = g_hash_table_lookup(tally->types, line->line.name);
        for (size_t kind = 0; kind < GRES_KIND_COUNT; kind++) {
            for (guint j = 0; type->charges[kind] != NULL && j < type->charges[kind]->len; j++) {
                ChargeLine *charge = type->charges[kind]->pdata[j];
                amounts_add(&line->line.amounts, &charge->line.amounts);
                line->seconds_min += charge->seconds_min;
                line->seconds_max += charge->seconds_max;
                g_ptr_array_add(all_charges, charge);
            }
        }
    }
    g_ptr_array_sort(statement->types, compare_lines);
}

/* The seconds whose type is not proved are all put at the lowest rate in question, and then all at the highest. */
static ExactRange range_of(const GPtrArray *charges, bool of_cost)
{
    Exact proved = 0;
    int64_t open_seconds = 0;
    Decimal lowest = INT64_MAX;
    Decimal highest = 0;
    for (guint i = 0; i < charges->len; i++) {
        const ChargeLine *charge = charges->pdata[i];
        Decimal rate = of_cost ? charge->price : charge->weight;
        rate = MAX(rate, 0);
        int64_t seconds = charge->line.amounts.seconds[charge->tres->kind];
        if (charge->seconds_min < charge->seconds_max) {
            open_seconds += seconds - charge->seconds_min;
            seconds = charge->seconds_min;
            lowest = MIN(lowest, rate);
            highest = MAX(highest, rate);
        }
        proved += exact_product(seconds, rate);
    }
    return (ExactRange){proved + exact_product(open_seconds, lowest), proved + exact_product(open_seconds, highest)};
}

static void finish_charges(UsageTally *tally, GresKind kind)
{
    Statement *statement = tally->statement;
    for (guint i = 0; i < statement->types->len; i++) {
        const TypeTally *type = g_hash_table_lookup(tally->types, ((const Line *)statement->types->pdata[i])->name);
        GPtrArray *charges = type->charges[kind];
        for (guint j = 0; charges != NULL && j < charges->len; j++)
            if (((const Line *)charges->pdata[j])->amounts.seconds[kind] > 0)
                g_ptr_array_add(statement->charges, g_steal_pointer(&charges->pdata[j]));
    }
}

/* A month that the ledger does not cover is unknown, not zero. */
static void drop_uncovered_months(const UsageTally *tally)
{
    const Timeline *timeline = tally->statement->timeline;
    bool covered = false;
    for (size_t slot = 0; slot < timeline->count; slot++) {
        covered |= timeline->covered[slot];
        if (slot + 1 < timeline->count && tally->month_of_slot[slot + 1] == tally->month_of_slot[slot])
            continue;
        if (!covered)
            g_ptr_array_remove(tally->statement->months, tally->month_of_slot[slot]);
        covered = false;
    }
}

static void finish_names(const Statement *statement, GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        Line *line = lines->pdata[i];
        line->name = statement_shown_name(statement, line->name);
    }
    g_ptr_array_sort(lines, compare_lines);
}

void usage_tally_finish(UsageTally *tally)
{
    Statement *statement = tally->statement;
    g_autoptr(GPtrArray) all_charges = g_ptr_array_new();
    finish_types(tally, all_charges);
    statement->weighted_range = range_of(all_charges, false);
    statement->cost_range = range_of(all_charges, true);
    for (GresKind kind = GRES_GPU; kind < GRES_KIND_COUNT; kind++)
        finish_charges(tally, kind);
    drop_uncovered_months(tally);
    for (guint i = 0; statement->request.pseudonym_key != NULL && i < statement->users->len; i++)
        g_hash_table_add(statement->hidden_names, (void *)((const Line *)statement->users->pdata[i])->name);
    finish_names(statement, statement->users);
    finish_names(statement, statement->accounts);
}
