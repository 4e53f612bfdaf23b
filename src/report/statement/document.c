#include "report/statement/document.h"

#include "format/table_trim.h"
#include "format/text.h"
#include "report/statement/cpus.h"
#include "usage/rule_text.h"

#include <string.h>

int64_t *round_seconds(const Document *document, const int64_t *seconds, size_t count)
{
    g_autofree Exact *exact = g_new(Exact, count);
    for (size_t i = 0; i < count; i++)
        exact[i] = exact_product(seconds[i], DECIMAL_ONE);
    int64_t *rounded = g_new(int64_t, count + 1);
    rounding_of_lines(document->rounding, exact, count, rounded);
    return rounded;
}

int64_t *round_shares(const Document *document, const int64_t *seconds, size_t count)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += seconds[i];
    /* The hundredths of a whole of 10 are tenths of a percent. */
    g_autofree Exact *exact = g_new(Exact, count);
    for (size_t i = 0; i < count; i++)
        exact[i] = exact_product(seconds[i], DECIMAL_ONE) * HOUR_SECONDS * 10 / MAX(total, 1);
    int64_t *rounded = g_new(int64_t, count + 1);
    rounding_of_lines(document->rounding, exact, count, rounded);
    return rounded;
}

static bool is_midnight(const Calendar *calendar, int64_t time)
{
    return calendar_period(calendar, GRAIN_DAY, time).from == time;
}

static TimeText describe_moment(const Calendar *calendar, int64_t time)
{
    TimeText moment = calendar_format_local(calendar, time);
    g_strdelimit(moment.text, "T", ' ');
    if (g_str_has_suffix(moment.text, ":00"))
        moment.text[strlen(moment.text) - strlen(":00")] = '\0';
    return moment;
}

SpanText describe_span(const Calendar *calendar, Window window)
{
    bool has_start = window.from > 0;
    bool has_end = window.to < TIME_MAX;
    bool whole_days =
        (!has_start || is_midnight(calendar, window.from)) && (!has_end || is_midnight(calendar, window.to));
    TimeText first =
        whole_days ? calendar_format_period(calendar, GRAIN_DAY, window.from) : describe_moment(calendar, window.from);
    TimeText last =
        whole_days ? calendar_format_period(calendar, GRAIN_DAY, window.to - 1) : describe_moment(calendar, window.to);
    SpanText span = {"open-ended"};
    if (strcmp(first.text, last.text) == 0)
        g_strlcpy(span.text, first.text, sizeof span.text);
    else if (has_start && has_end)
        g_snprintf(span.text, sizeof span.text, "%s to %s", first.text, last.text);
    else if (has_start || has_end)
        g_snprintf(span.text, sizeof span.text, has_start ? "from %s" : "to %s", has_start ? first.text : last.text);
    return span;
}

SpanText shown_span(const Statement *statement, Window window)
{
    const Calendar *calendar = statement->calendar;
    bool has_start = window.from > 0, has_end = window.to < TIME_MAX;
    if (statement_is_for_facility(statement) || (window.from % 60 == 0 && (!has_end || window.to % 60 == 0)))
        return describe_span(calendar, window);
    TimeText first = calendar_format_period(calendar, GRAIN_DAY, window.from);
    TimeText last = calendar_format_period(calendar, GRAIN_DAY, window.to - 1);
    const char *part = " (in part)";
    SpanText span;
    if (!has_start || !has_end || g_str_equal(first.text, last.text))
        g_snprintf(span.text, sizeof span.text, "%s%s%s",
                   !has_start ? "to "
                   : !has_end ? "from "
                              : "",
                   has_start ? first.text : last.text, part);
    else
        g_snprintf(span.text, sizeof span.text, "%s%s to %s%s", first.text,
                   is_midnight(calendar, window.from) ? "" : part, last.text,
                   is_midnight(calendar, window.to) ? "" : part);
    return span;
}

const char *name_for_untyped(const Statement *statement)
{
    return statement_is_for_facility(statement) ? "untyped" : "unspecified";
}

char *shown_item(const Statement *statement, const Rate *rate)
{
    const Tres *tres = rate->tres;
    if (statement_is_for_facility(statement) || !tres_is_gres(tres) || (tres->kind == GRES_GPU && tres->type != NULL))
        return describe_item(rate);
    if (tres->kind == GRES_GPU)
        return g_strconcat(name_for_untyped(statement), rate->is_blocked ? " blocked by CPUs or memory" : NULL, NULL);
    return g_strconcat(tres->kind == GRES_SHARD ? "slots on a shared " : "compute units of a shared ",
                       tres->type != NULL ? tres->type : "GPU", NULL);
}

SpanText shown_period(const Statement *statement, const Closing *closing)
{
    SpanText name = shown_span(statement, closing->window);
    /* A period that has no name is labelled FROM/TO. */
    if (strchr(closing->label, '/') == NULL)
        g_strlcpy(name.text, closing->label, sizeof name.text);
    return name;
}

bool statement_shows_cards(const Statement *statement)
{
    const int64_t *seconds = statement->total.seconds;
    return statement->has_slices ||
           (!statement_is_for_facility(statement) && seconds[GRES_SHARD] + seconds[GRES_MPS] > 0);
}

SpanText describe_range(const Document *document, BoundedSeconds held)
{
    const int64_t hundredth = HOUR_SECONDS / 100;
    int64_t best = rounding_of(document->rounding, exact_product(held.seconds, DECIMAL_ONE));
    int64_t least = held.min == held.seconds ? best : held.min / hundredth;
    int64_t most = held.max == held.seconds ? best : (held.max + hundredth - 1) / hundredth;
    SpanText range;
    g_snprintf(range.text, sizeof range.text, "%s to %s", text_decimal(least, 2, true).text,
               text_decimal(most, 2, true).text);
    return range;
}

const char *shown_pi(const Statement *statement, const Award *award)
{
    /* The funder knows who the PI is, so the PI's pseudonym here would give that user's lines away. */
    return pseudonym_if_user(statement->pseudonyms, award->pi) == award->pi ? award->pi : NULL;
}

const char *shown_funder(const Statement *statement)
{
    if (!statement_is_for_awards(statement) || statement->awards->len == 0)
        return statement->request.scope.funder;
    return ((const AwardLine *)statement->awards->pdata[0])->award->funder;
}

Section *document_add_section(Document *document, const char *id, const char *title, Table *table)
{
    Section section = {id, title, table, NULL, table_row_count(table) > 0};
    g_array_append_val(document->sections, section);
    return &g_array_index(document->sections, Section, document->sections->len - 1);
}

static char *join_digests(const Statement *statement)
{
    GString *digests = g_string_new(NULL);
    for (guint i = 0; i < statement->closings->len; i++)
        g_string_append_printf(digests, "%s%s", i > 0 ? " " : "",
                               g_array_index(statement->closings, Closing, i).digest);
    return g_string_free(digests, FALSE);
}

static Cell cell_if(bool known, Exact value)
{
    return known ? cell_int(exact_round(value)) : cell_null();
}

static Table *totals_table(const Document *document)
{
    const Statement *statement = document->statement;
    const StatementRequest *request = &statement->request;
    const Amounts *total = &statement->total;
    BoundedSeconds gpus = statement->held[GRES_GPU];
    const Bill weighted = bill_of(statement, UNIT_WEIGHTED_HOURS), cost = bill_of(statement, UNIT_MONEY);
    bool has_weighted = statement_has_bill(statement, UNIT_WEIGHTED_HOURS),
         has_cost = statement_has_bill(statement, UNIT_MONEY);
    bool is_facility = statement_is_for_facility(statement);
    const CapacityLine capacity = statement_capacity(statement);
    unsigned with_capacity = shown_if(statement_has_capacity(statement));
    const Column columns[] = {
        {"facility", "Facility", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"award", "Award", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"funder", "Funder", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"account", "Account", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"nodes", "Nodes", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"period", "Period", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"from", "From", .kind = COLUMN_TIME},
        {"to", "Up to", .kind = COLUMN_TIME},
        {"timezone", "Time zone", .kind = COLUMN_TEXT},
        {"status", "Status", .kind = COLUMN_TEXT},
        {"digest", "Digest", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"restated", "Restated", COLUMN_BOOLEAN, .formats = FORMATS_FOR_PROGRAMS},
        {"gpu_seconds", "GPU-seconds", .kind = COLUMN_INTEGER},
        {"gpu_hours", "GPU-hours", COLUMN_DECIMAL, .places = 2},
        {"gpu_seconds_min", "GPU-seconds, at least", COLUMN_INTEGER, .formats = shown_if(gpus.min != gpus.max)},
        {"gpu_seconds_max", "GPU-seconds, at most", COLUMN_INTEGER, .formats = shown_if(gpus.min != gpus.max)},
        {"shard_seconds", "Shard-seconds", COLUMN_INTEGER,
         .formats = shown_if(is_facility && total->seconds[GRES_SHARD] > 0)},
        {"mps_seconds", "MPS-seconds", COLUMN_INTEGER,
         .formats = shown_if(is_facility && total->seconds[GRES_MPS] > 0)},
        {"weighted_hours", "Weighted hours", COLUMN_DECIMAL, shown_if(charge_applies(total->weighted)), .places = 2},
        {"cost", document->cost_heading, COLUMN_DECIMAL, shown_if(charge_applies(total->cost)), .places = 2},
        {"whole_card_hours", "Whole-card hours", COLUMN_DECIMAL, shown_if(statement_shows_cards(statement)),
         .places = 2},
        {"list_weighted_hours", "Weighted hours before rules", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"weighted_hours_due", "Weighted hours due", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"list_cost", "List price", COLUMN_DECIMAL, shown_if(has_cost && cost.list != cost.due), .places = 2},
        {"cost_due", "Due", COLUMN_DECIMAL, shown_if(has_cost && cost.adjustments != 0), .places = 2},
        {"weighted_hours_min", "Weighted hours, at least", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"weighted_hours_max", "Weighted hours, at most", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"cost_min", "Cost, at least", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"cost_max", "Cost, at most", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"currency", "Currency", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"unrated_gpu_seconds", "GPU-seconds without a rate", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"unpriced_gpu_seconds", "GPU-seconds without a price", COLUMN_INTEGER,
         .formats = shown_if(charge_applies(total->cost))},
        {"jobs", "Jobs", .kind = COLUMN_INTEGER},
        {"allocations", "Allocations", COLUMN_INTEGER, .formats = shown_if(is_facility)},
        {"users", "Users", .kind = COLUMN_INTEGER},
        {"utilisation_percent", "Utilisation", COLUMN_PERCENT, with_capacity, .places = 1},
        {"availability_percent", "Availability", COLUMN_PERCENT, with_capacity, .places = 1},
        {"scheduled_availability_percent", "Availability as scheduled", COLUMN_PERCENT, with_capacity, .places = 1},
        {"cpu_seconds", "CPU-seconds", COLUMN_INTEGER, .formats = statement->cpus != NULL ? 0 : FORMATS_NONE},
        {"cpu_utilisation_percent", "CPU utilisation", COLUMN_PERCENT,
         statement->cpus != NULL ? FORMATS_FOR_PROGRAMS : FORMATS_NONE, .places = 1},
        {"version", "Version", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"generated", "Generated", .kind = COLUMN_TIME},
    };
    g_autofree char *digests = statement->closed ? join_digests(statement) : NULL;
    Table *table = table_new("Totals", columns, G_N_ELEMENTS(columns), statement->calendar);
    TABLE_ADD_ROW(
        table, cell_text(statement->settings->facility), cell_text(request->scope.award),
        cell_text(shown_funder(statement)), cell_text(statement->account), cell_text(statement->node_list),
        cell_text(statement->settings->period), cell_int(statement->window.from), cell_int(statement->window.to),
        cell_text(calendar_zone(statement->calendar)), cell_text(statement->closed ? "closed" : "provisional"),
        cell_text(digests), cell_bool(request->restated), cell_int(total->seconds[GRES_GPU]),
        cell_int(exact_round(exact_product(total->seconds[GRES_GPU], DECIMAL_ONE))), cell_int(gpus.min),
        cell_int(gpus.max), cell_int(total->seconds[GRES_SHARD]), cell_int(total->seconds[GRES_MPS]),
        cell_if(charge_applies(total->weighted), total->weighted.amount),
        cell_if(charge_applies(total->cost), total->cost.amount), cell_if(true, total->card_hours),
        has_weighted ? cell_int(weighted.list) : cell_null(), has_weighted ? cell_int(weighted.due) : cell_null(),
        has_cost ? cell_int(cost.list) : cell_null(), has_cost ? cell_int(cost.due) : cell_null(),
        cell_if(charge_applies(total->weighted), statement->weighted_range.min),
        cell_if(charge_applies(total->weighted), statement->weighted_range.max),
        cell_if(charge_applies(total->cost), statement->cost_range.min),
        cell_if(charge_applies(total->cost), statement->cost_range.max), cell_text(statement->currency),
        cell_int(total->weighted.left_out_gpu_seconds), cell_int(total->cost.left_out_gpu_seconds),
        cell_int(statement->jobs), cell_int(statement->allocations), cell_int(statement->users->len),
        cell_real(capacity_utilisation(&capacity)), cell_real(capacity_availability(&capacity)),
        cell_real(capacity_scheduled_availability(&capacity)),
        cell_int(statement->cpus != NULL ? statement->cpus->seconds : 0),
        cell_real(statement_cpu_utilisation(statement)), cell_text(GPULEDGER_VERSION),
        cell_int(statement->settings->now));
    return table;
}

static void section_clear(void *data)
{
    Section *section = data;
    table_free(section->table);
    g_free(section->note);
}

static void item_clear(void *item)
{
    g_free(((LabelledValue *)item)->value);
    g_free(((LabelledValue *)item)->remark);
}

static GArray *array_new(guint element_size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, element_size);
    g_array_set_clear_func(array, clear);
    return array;
}

/* A zero in these says something, where in others it means that the column does not apply. */
static const char *const TELLING_COLUMNS[] = {"gpu_hours",       "cost",           "used",        "opening_balance",
                                              "closing_balance", "median_seconds", "p90_seconds", NULL};

Document *document_new(const Statement *statement, Presentation presentation)
{
    Document *document = g_new(Document, 1);
    *document = (Document){
        .statement = statement,
        .presentation = presentation,
        .rounding = rounding_new(),
        .cost_heading =
            statement->currency != NULL ? g_strdup_printf("Cost (%s)", statement->currency) : g_strdup("Cost"),
        .particulars = array_new(sizeof(LabelledValue), item_clear),
        .headline = array_new(sizeof(LabelledValue), item_clear),
        .cautions = g_ptr_array_new_with_free_func(g_free),
        .sections = array_new(sizeof(Section), section_clear),
        .method = g_ptr_array_new_with_free_func(g_free),
    };
    document->totals = totals_table(document);
    document_add_usage(document);
    if (statement_has_capacity(statement))
        document_add_capacity(document);
    if (statement_is_for_facility(statement))
        document_add_job_mix(document);
    document_add_cpus(document);
    document_add_assurance(document);
    if (statement_has_capacity(statement))
        document_add_nodes(document);
    document_add_previous(document);
    document_add_headline(document);
    document_add_prose(document);
    table_hide_empty_columns(document->totals, TELLING_COLUMNS);
    FOR_EACH (Section, section, document->sections) {
        section->for_people &= presentation_has_section(&presentation, section->id);
        table_hide_empty_columns(section->table, TELLING_COLUMNS);
    }
    return document;
}

void document_free(Document *document)
{
    rounding_free(document->rounding);
    g_free(document->subject);
    g_free(document->cost_heading);
    g_free(document->footer);
    g_array_unref(document->particulars);
    g_array_unref(document->headline);
    g_array_unref(document->sections);
    g_ptr_array_unref(document->cautions);
    g_ptr_array_unref(document->method);
    table_free(document->totals);
    g_free(document);
}
