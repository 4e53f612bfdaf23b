/* document_headline.c: the main figures, each beside that of the period before. */
#include "base/windows.h"
#include "format/text.h"
#include "report/statement/cpus.h"

#include <math.h>

/* In units of its last decimal place. */
typedef struct {
    bool is_known;
    int64_t value;
} Figure;

typedef enum { AS_AMOUNT, AS_PERCENT, AS_COUNT } Notation;

typedef struct {
    const char *id, *label;
    Notation notation;
    Figure figure;
} Tile;

enum { TILE_COUNT = 12, TILES_BEFORE_GRANT = 5 };

typedef struct {
    Tile tiles[TILE_COUNT];
} Tiles;

static Figure percent_figure(double percent)
{
    return (Figure){!isnan(percent), isnan(percent) ? 0 : llround(percent * 10)};
}

static Figure hours_figure(bool is_known, int64_t seconds)
{
    return (Figure){is_known, exact_round(exact_product(seconds, DECIMAL_ONE))};
}

/* `statement` is the document's own or the one before. A period without any usage cost nothing, rate or no rate. */
static Tiles tiles_of(const Document *document, const Statement *statement)
{
    const Amounts *total = &statement->total;
    const CapacityLine capacity = statement_capacity(statement);
    const StatementCpus *cpus = statement->cpus;
    const Bill bill = bill_of(statement, UNIT_MONEY);
    bool is_before = statement != document->statement;
    bool was_idle = is_before && statement->users->len == 0;
    bool has_cost = charge_applies(total->cost) || was_idle;
    bool had_plans = capacity.down != capacity.down_for[OUTAGE_UNPLANNED];
    return (Tiles){{
        {"gpu-hours", "GPU-hours", AS_AMOUNT, hours_figure(true, total->seconds[GRES_GPU])},
        {"whole-card-hours",
         "Whole-card hours",
         AS_AMOUNT,
         {is_before || statement_shows_cards(statement), exact_round(total->card_hours)}},
        {"weighted-hours",
         "Weighted hours",
         AS_AMOUNT,
         {charge_applies(total->weighted) || was_idle, exact_round(total->weighted.amount)}},
        {"cost", document->cost_heading, AS_AMOUNT, {has_cost, exact_round(total->cost.amount)}},
        {"due", "Due after adjustments", AS_AMOUNT, {bill.adjustments != 0 || (is_before && has_cost), bill.due}},
        {"utilisation", "Utilisation", AS_PERCENT, percent_figure(capacity_utilisation(&capacity))},
        {"availability", "Availability", AS_PERCENT, percent_figure(capacity_availability(&capacity))},
        {"scheduled-availability", "Available as scheduled", AS_PERCENT,
         percent_figure(is_before || had_plans ? capacity_scheduled_availability(&capacity) : NAN)},
        {"cpu-hours", cpus != NULL && cpus->gaps->len > 0 ? "CPU-hours, at least" : "CPU-hours", AS_AMOUNT,
         hours_figure(cpus != NULL, cpus != NULL ? cpus->seconds : 0)},
        {"cpu-utilisation", "CPU utilisation", AS_PERCENT, percent_figure(statement_cpu_utilisation(statement))},
        {"jobs", "Jobs", AS_COUNT, {true, statement->jobs}},
        {"users", "Users", AS_COUNT, {true, statement->users->len}},
    }};
}

static char *describe(const Tile *tile)
{
    static const int places[] = {[AS_AMOUNT] = 2, [AS_PERCENT] = 1, [AS_COUNT] = 0};
    return g_strconcat(text_decimal(tile->figure.value, places[tile->notation], true).text,
                       tile->notation == AS_PERCENT ? "%" : "", NULL);
}

/* Whether the period has gaps, or the awards began or ended within it or the one before. */
static bool periods_are_unlike(const Statement *statement)
{
    if (statement->gaps->len > 0 || !statement_is_for_awards(statement))
        return statement->gaps->len > 0;
    g_autoptr(GArray) without_award = windows_new((Window){statement->previous->window.from, statement->window.to});
    FOR_EACH_POINTER (const AwardLine, line, statement->previous->awards)
        windows_remove(without_award, line->award->window);
    FOR_EACH_POINTER (const AwardLine, line, statement->awards)
        windows_remove(without_award, line->award->window);
    return without_award->len > 0;
}

/* Unlike periods have no fair change, so the earlier figure then stands alone. */
static char *describe_change(const Tile *now, const Tile *before, bool is_unlike)
{
    g_autofree char *earlier = describe(before);
    int64_t change = now->figure.value - before->figure.value;
    const char *direction = change > 0 ? "up" : "down";
    if (is_unlike)
        return g_strconcat("was ", earlier, NULL);
    if (change == 0)
        return g_strdup("unchanged");
    if (now->notation != AS_AMOUNT || before->figure.value <= 0)
        return g_strconcat(direction, " from ", earlier, NULL);
    double percent = 100.0 * (double)ABS(change) / (double)before->figure.value;
    return g_strdup_printf("%s %s%% from %s", direction, text_real(percent, 1, true).text, earlier);
}

static void add_tile(Document *document, const char *id, const char *label, char *value, char *remark)
{
    g_array_append_vals(document->headline, &(LabelledValue){id, label, value, remark}, 1);
}

static void add_grant(Document *document, const AwardLine *line)
{
    const Statement *statement = document->statement;
    const Balance balance = balance_of(line);
    add_tile(document, "grant-left", line->partly_covered ? "Balance, at most" : "Balance",
             g_strdup(text_decimal(balance.closing, 2, true).text),
             g_strdup_printf("of %s %s", text_decimal(balance.granted, 2, true).text,
                             describe_unit(statement, line->award->unit)));
    if (isnan(grant_percent_used(line)))
        return;
    int64_t runs_out = grant_runs_out(statement, line);
    add_tile(document, "grant-used", line->partly_covered ? "Grant used, at least" : "Grant used",
             g_strconcat(text_real(grant_percent_used(line), 1, true).text, "%", NULL),
             runs_out == 0 || runs_out > line->award->window.to
                 ? NULL
                 : g_strconcat("lasts to about ",
                               calendar_format_period(statement->calendar, GRAIN_DAY, runs_out - 1).text, NULL));
}

void document_add_headline(Document *document)
{
    const Statement *statement = document->statement;
    const Tiles now = tiles_of(document, statement);
    const Tiles before = statement->previous != NULL ? tiles_of(document, statement->previous) : (Tiles){0};
    bool is_unlike = statement->previous != NULL && periods_are_unlike(statement);
    for (size_t i = 0; i < TILE_COUNT; i++) {
        const Tile *tile = &now.tiles[i], *earlier = &before.tiles[i];
        if (i == TILES_BEFORE_GRANT && statement_is_for_awards(statement) && statement->awards->len == 1 &&
            award_line_has_grant(statement->awards->pdata[0]))
            add_grant(document, statement->awards->pdata[0]);
        if (tile->figure.is_known)
            add_tile(document, tile->id, tile->label, describe(tile),
                     earlier->figure.is_known ? describe_change(tile, earlier, is_unlike) : NULL);
    }
}
