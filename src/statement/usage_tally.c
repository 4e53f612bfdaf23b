/* usage_tally.c: splits each job at the dates of awards, months and rates, and adds the parts up. */
#include "ledger/jobs.h"
#include "statement/tally.h"

#include <string.h>

enum { PAGE_BITS = 4096 };

typedef struct {
    TypeLine *line;
    GPtrArray *charges[GRES_KIND_COUNT]; /* Charge, by time, over the whole window; NULL until the kind is seen */
    uint64_t last_part;                  /* whose bounds were last added */
} TypeTally;

struct UsageTally {
    Statement *statement;
    GHashTable *accounts, *users, *awards; /* name to its line */
    GHashTable *types;                     /* name to its TypeTally */
    Line **month_of_slot;
    int64_t *month_end_of_slot;
    uint64_t part_number;
    /* Of the cluster being read: */
    AwardFinder *finder;
    NodeTally *nodes;
    GHashTable *job_ids, *row_ids; /* see is_first_sight() */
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
        .job_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .row_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free),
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
    GHashTable *const tables[] = {tally->accounts, tally->users,   tally->awards,
                                  tally->types,    tally->job_ids, tally->row_ids};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(tally->month_of_slot);
    g_free(tally->month_end_of_slot);
    g_free(tally);
}

/* Ids come in dense runs, so `pages` holds a bitmap for each run: ten million take about a megabyte. */
static bool is_first_sight(GHashTable *pages, uint64_t id)
{
    void *key = GSIZE_TO_POINTER(id / PAGE_BITS);
    uint8_t *page = g_hash_table_lookup(pages, key);
    if (page == NULL) {
        page = g_malloc0(PAGE_BITS / 8);
        g_hash_table_insert(pages, key, page);
    }
    uint8_t *byte = &page[id % PAGE_BITS / 8];
    uint8_t before = *byte;
    *byte |= (uint8_t)(1U << (id % 8));
    return *byte != before;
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
    Charge *charge = NULL;
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        const Terms *terms = terms_history_at(statement->terms, part.from, &part.to);
        const Rate *rate = terms_rate_at(terms, tres, part.from, &part.to);
        Decimal weight = rate != NULL ? rate->weight : DECIMAL_NONE;
        Decimal price = rate != NULL ? rate->price : DECIMAL_NONE;
        if (charge == NULL || charge->weight != weight || charge->price != price) {
            charge = g_new(Charge, 1);
            *charge = (Charge){.line.name = tres->type, .tres = tres, .window = part, .weight = weight, .price = price};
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
    sum->weighted += more->weighted;
    sum->cost += more->cost;
    sum->rated |= more->rated;
    sum->priced |= more->priced;
    sum->unrated_seconds += more->unrated_seconds;
    sum->unpriced_seconds += more->unpriced_seconds;
}

static void amounts_charge(Amounts *amounts, const Charge *charge, int64_t seconds)
{
    int64_t gpu_seconds = charge->tres->kind == GRES_GPU ? seconds : 0;
    amounts->seconds[charge->tres->kind] += seconds;
    if (charge->weight != DECIMAL_NONE) {
        amounts->weighted += exact_product(seconds, charge->weight);
        amounts->rated = true;
    } else {
        amounts->unrated_seconds += gpu_seconds;
    }
    if (charge->price != DECIMAL_NONE) {
        amounts->cost += exact_product(seconds, charge->price);
        amounts->priced = true;
    } else {
        amounts->unpriced_seconds += gpu_seconds;
    }
}

static void add_holding(UsageTally *tally, const Holding *holding, Window part, Amounts *sum)
{
    Statement *statement = tally->statement;
    TypeTally *type = type_named(tally, holding->type);
    /* Each holding of a type repeats the bounds of the whole type. */
    Bounds bounds = {0, 0};
    if (holding->kind == GRES_GPU) {
        bounds = type->last_part != tally->part_number ? holding->of_type : bounds;
        type->last_part = tally->part_number;
        statement->by_basis[holding->basis] += holding->count * window_seconds(part);
        timeline_add(statement->timeline, type->line->slots, part, holding->count);
    }
    if (type->charges[holding->kind] == NULL)
        type->charges[holding->kind] = charges_new(statement, tres_get(holding->kind, holding->type));
    const GPtrArray *charges = type->charges[holding->kind];
    for (guint i = 0; i < charges->len; i++) {
        Charge *charge = charges->pdata[i];
        int64_t overlap = window_overlap(charge->window, part);
        charge->seconds_min += bounds.min * overlap;
        charge->seconds_max += bounds.max * overlap;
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
    statement->allocations += is_first_sight(tally->row_ids, (uint64_t)job->ledger_id);
    if (is_first_sight(tally->job_ids, job->row.id)) {
        statement->jobs++;
        account->jobs++;
        user->jobs++;
    }
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        size_t slot = timeline_slot(statement->timeline, part.from);
        part.to = MIN(part.to, tally->month_end_of_slot[slot]);
        tally->part_number++;
        Amounts sum = {0};
        for (size_t i = 0; i < job->holding_count; i++)
            add_holding(tally, &job->holdings[i], part, &sum);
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
    const Statement *statement = tally->statement;
    tally->finder = finder;
    tally->nodes = nodes;
    g_hash_table_remove_all(tally->job_ids);
    g_hash_table_remove_all(tally->row_ids);
    Window window = {statement->grant_timeline->edges[0], statement->window.to};
    ledger_visit_jobs(ledger, cluster, window, JOB_HOLDINGS | (statement->request.restated ? JOB_RESTATED : 0),
                      visit_job, tally);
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
                Charge *charge = type->charges[kind]->pdata[j];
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
        const Charge *charge = charges->pdata[i];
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
