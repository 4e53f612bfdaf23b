/* document_prose.c: what a statement says in words. */
#include "base/strings.h"
#include "format/text.h"
#include "report/statement/document.h"

#define GPU_HOUR "A GPU-hour is one GPU allocated to one job for one hour, whether busy, idle or suspended."

enum { NAMES_IN_SENTENCE = 12 };

static G_GNUC_PRINTF(4, 5) void add_item(GArray *items, const char *id, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    LabelledValue item = {id, label, g_strdup_vprintf(format, arguments), NULL};
    va_end(arguments);
    g_array_append_val(items, item);
}

static char *join_names(const GPtrArray *names)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, NAMES_IN_SENTENCE); i++)
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > NAMES_IN_SENTENCE)
        g_string_append_printf(list, " and %u more", names->len - NAMES_IN_SENTENCE);
    return g_string_free(list, FALSE);
}

static const AwardLine *only_award(const Statement *statement)
{
    return statement->request.scope.award != NULL ? statement->awards->pdata[0] : NULL;
}

static char *subject_of(const Statement *statement)
{
    const AwardLine *line = only_award(statement);
    if (line != NULL)
        return g_strconcat("Award ", line->award->id, line->award->title != NULL ? ": " : NULL, line->award->title,
                           NULL);
    if (statement->request.scope.funder != NULL)
        return g_strconcat("Awards of ", shown_funder(statement), NULL);
    if (statement->account != NULL)
        return g_strconcat("Account ", statement->account, NULL);
    if (statement->node_list != NULL)
        return g_strconcat("Nodes ", statement->node_list, NULL);
    return g_strdup("Whole facility");
}

static void add_award_particulars(Document *document, const Award *award)
{
    const Statement *statement = document->statement;
    if (award->funder != NULL)
        add_item(document->particulars, "funder", "Funder", "%s", award->funder);
    if (shown_pi(statement, award) != NULL)
        add_item(document->particulars, "pi", "Principal investigator", "%s", award->pi);
    add_item(document->particulars, "term", "Term of the award", "%s", shown_span(statement, award->window).text);
}

static void add_status(Document *document)
{
    const Statement *statement = document->statement;
    const GArray *closings = statement->closings;
    if (!statement->closed) {
        add_item(document->particulars, "status", "Status", "Provisional: %s not closed, so figures may still change",
                 closings->len > 0 ? "part of the period is" : "the period is");
        return;
    }
    const Closing *newest = &g_array_index(closings, Closing, 0);
    for (guint i = 1; i < closings->len; i++)
        if (g_array_index(closings, Closing, i).id > newest->id)
            newest = &g_array_index(closings, Closing, i);
    add_item(document->particulars, "status", "Status", "Closed on %s%s; %s",
             calendar_format_period(statement->calendar, GRAIN_DAY, newest->closed_at).text,
             statement->request.restated ? " and restated" : "",
             statement->corrections->len > 0 ? "see the corrections below" : "no corrections since");
    add_item(document->particulars, "digest", closings->len > 1 ? "Latest digest (SHA-256)" : "Digest (SHA-256)", "%s",
             newest->digest);
}

static void add_particulars(Document *document)
{
    const Statement *statement = document->statement;
    const char *period = statement->settings->period;
    SpanText span = shown_span(statement, statement->window);
    if (only_award(statement) != NULL)
        add_award_particulars(document, only_award(statement)->award);
    /* "last-year" would mean another year to a later reader. */
    if (period != NULL && strpbrk(period, "0123456789") != NULL && !g_str_equal(period, span.text))
        add_item(document->particulars, "period", "Period", "%s (%s), time zone %s", span.text, period,
                 calendar_zone(statement->calendar));
    else
        add_item(document->particulars, "period", "Period", "%s, time zone %s", span.text,
                 calendar_zone(statement->calendar));
    if (statement->previous != NULL)
        add_item(document->particulars, "period-before", "Compared with", "%s",
                 shown_span(statement, statement->previous->window).text);
    g_autofree char *clusters = join_names(statement->clusters);
    add_item(document->particulars, "clusters", statement->clusters->len > 1 ? "Clusters" : "Cluster", "%s", clusters);
    add_status(document);
}

/* Such as "1.50 GPU-hours and 3.00 shard-hours". Only the facility reads of shards and MPS. The caller frees it. */
static char *describe_hours(const Statement *statement, const Amounts *amounts)
{
    GString *text = g_string_new(NULL);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        if (amounts->seconds[kind] == 0)
            continue;
        g_string_append(text, text->len > 0 ? " and " : "");
        g_autofree char *item = shown_item(statement, &(Rate){.tres = tres_get(kind, NULL)});
        if (kind == GRES_GPU || statement_is_for_facility(statement))
            g_string_append(text, amount_text(kind, amounts->seconds[kind]).text);
        else
            g_string_append_printf(text, "%s hours of %s", text_hours(amounts->seconds[kind]).text, item);
    }
    return g_string_free(text, FALSE);
}

static void caution_about_runaways(Document *document)
{
    const Runaways *runaways = &document->statement->runaways;
    if (runaways->jobs->len == 0)
        return;
    g_autofree char *hours = describe_hours(document->statement, &runaways->amounts);
    g_autoptr(GString) amount = g_string_new(hours);
    if (charge_applies(runaways->amounts.cost))
        g_string_append_printf(amount, ", at a cost of %s,",
                               text_decimal(exact_round(runaways->amounts.cost.amount), 2, true).text);
    g_autofree char *jobs = join_names(runaways->jobs);
    strings_add(document->cautions,
                "The figures include %s from %s (%s). Such a job has no recorded end long after it should have "
                "stopped, so the figures may be too high by up to that much.",
                amount->str, text_count(runaways->jobs->len, "suspected runaway").text, jobs);
}

static void caution_about_closes(Document *document)
{
    const Statement *statement = document->statement;
    FOR_EACH (const ReplacedClose, replaced, statement->replaced) {
        const char *reason = replaced->reason;
        strings_add(document->cautions,
                    "This statement replaces that of %s as closed on %s, with the digest %s. The period was reopened "
                    "on %s%s%s",
                    shown_period(statement, &replaced->close).text,
                    calendar_format_period(statement->calendar, GRAIN_DAY, replaced->close.closed_at).text,
                    replaced->close.digest,
                    calendar_format_period(statement->calendar, GRAIN_DAY, replaced->reopening.closed_at).text,
                    reason != NULL ? ", for this reason: " : ", for a reason that the facility has on record.",
                    reason != NULL ? reason : "");
    }
    FOR_EACH_POINTER (const char, sentence, statement->other_terms)
        strings_add(document->cautions, "%s", sentence);
    FOR_EACH (const CoverageGap, gap, statement->lost_since)
        strings_add(document->cautions,
                    "Since the close, some jobs of %s were found to be missing, so the figures may be too low for %s.",
                    gap->cluster, shown_span(statement, gap->window).text);
}

static void caution_about_gaps(Document *document)
{
    const Statement *statement = document->statement;
    g_autoptr(GPtrArray) spans = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const CoverageGap, gap, statement->gaps)
        g_ptr_array_add(spans, g_strconcat(shown_span(statement, gap->window).text,
                                           statement->clusters->len > 1 ? " on " : NULL, gap->cluster, NULL));
    g_autofree char *list = join_names(spans);
    if (spans->len > 0)
        strings_add(document->cautions, "Not covered by the ledger: %s. Usage in that time is unknown, not zero.",
                    list);
}

static void caution_about_currencies(Document *document)
{
    g_autoptr(GPtrArray) mixed = g_ptr_array_new();
    FOR_EACH_POINTER (const AwardLine, line, document->statement->awards) {
        if (line->mixes_currencies)
            g_ptr_array_add(mixed, (void *)line->award->id);
    }
    g_autofree char *list = join_names(mixed);
    if (mixed->len > 0)
        strings_add(document->cautions,
                    "An earlier period of %s was closed in another currency than %s. Currencies are not converted, "
                    "so the budget has no balance here.",
                    list, document->statement->currency);
}

static void caution_about_awards(Document *document)
{
    const Statement *statement = document->statement;
    caution_about_currencies(document);
    g_autoptr(GPtrArray) partly_covered = g_ptr_array_new();
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (line->partly_covered)
            g_ptr_array_add(partly_covered, (void *)line->award->id);
    }
    g_autofree char *list = join_names(partly_covered);
    if (partly_covered->len > 0)
        strings_add(document->cautions,
                    "The figures do not cover all the time or clusters since the start of %s, so the "
                    "use of the grant to date is a lower bound.",
                    list);

    const AwardLine *line = only_award(statement);
    if (line != NULL && window_overlap(line->award->window, statement->window) == 0)
        strings_add(document->cautions, "The period lies outside the term of the award.");
    for (guint i = 0; line != NULL && i < statement->closings->len; i++) {
        const Closing *closing = &g_array_index(statement->closings, Closing, i);
        int64_t until = TIME_MAX;
        if (window_overlap(line->award->window, closing->window) > 0 &&
            billing_find_award(billing_history_at(statement->billing, closing->window.from, &until), line->award->id) ==
                NULL)
            strings_add(document->cautions, "%s was closed without this award, so none of its usage counts here.",
                        shown_period(statement, closing).text);
    }
}

static void caution_about_grants(Document *document)
{
    const Statement *statement = document->statement;
    g_autoptr(GPtrArray) too_high = g_ptr_array_new();
    g_autoptr(GPtrArray) too_low = g_ptr_array_new();
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (line->grant.doubtful_seconds > 0)
            g_ptr_array_add(line->award->unit == UNIT_CARD_HOURS ? too_high : too_low, (void *)line->award->id);
    }
    g_autofree char *high = join_names(too_high), *low = join_names(too_low);
    if (too_high->len > 0 || (statement_shows_cards(statement) && statement->unknown_share_seconds > 0))
        strings_add(document->cautions,
                    "The share of a card is unknown for some %s, so each counts as a whole card. "
                    "The whole-card hours%s%s may therefore be too high.",
                    statement_is_for_facility(statement) ? "MIG instances, shards or MPS" : "divided or shared GPUs",
                    too_high->len > 0 ? " and the use of the grant of " : "", high);
    if (too_low->len > 0)
        strings_add(document->cautions,
                    "Some usage of %s has no rate or no price, so the use of the grant is a lower bound.", low);
}

static void caution_about_unassigned(Document *document)
{
    const Statement *statement = document->statement;
    if (!statement_is_for_facility(statement) || statement->awards->len < 2)
        return;
    const Amounts *unassigned = &((const UsageLine *)statement->awards->pdata[statement->awards->len - 1])->amounts;
    g_autoptr(GPtrArray) amounts = g_ptr_array_new_with_free_func(g_free);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        if (unassigned->seconds[kind] > 0)
            strings_add(amounts, "%s", amount_text(kind, unassigned->seconds[kind]).text);
    }
    if (unassigned->cost.amount > 0)
        strings_add(amounts, "a cost of %s", text_decimal(exact_round(unassigned->cost.amount), 2, true).text);
    g_autofree char *list = join_names(amounts);
    if (amounts->len > 0)
        strings_add(document->cautions, "Some usage is unassigned, since no award claims it: %s.", list);
}

static void caution_about_accounts(Document *document)
{
    const Statement *statement = document->statement;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (line->unknown_account != NULL)
            strings_add(names, "%s (%s)", pseudonym_if_user(statement->pseudonyms, line->unknown_account),
                        line->award->id);
    }
    g_autofree char *list = join_names(names);
    if (names->len > 0)
        strings_add(document->cautions,
                    "The ledger knows no account named %s. If that is a misspelling, usage is "
                    "missing from the award.",
                    list);
}

/* The charges without a weight, or those with a weight and no price. NULL if there are none. */
static char *list_charges_lacking(const Document *document, bool weight)
{
    const Statement *statement = document->statement;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_POINTER (const ChargeLine, charge, statement->charges) {
        if (charge->rate.price != DECIMAL_NONE || (charge->rate.weight == DECIMAL_NONE) != weight)
            continue;
        const Quantity quantity = {charge->rate.tres->kind, false, charge->seconds, MULTIPLIER_ONE};
        g_autofree char *name = shown_item(statement, &charge->rate);
        strings_add(
            names, "%s (%s hours)", name,
            text_decimal(rounding_of(document->rounding, quantity_amount(quantity, DECIMAL_ONE)), 2, true).text);
    }
    return names->len > 0 ? join_names(names) : NULL;
}

static void caution_about_rates(Document *document)
{
    const Statement *statement = document->statement;
    g_autofree char *unrated = list_charges_lacking(document, true);
    g_autofree char *unpriced = list_charges_lacking(document, false);
    if (unrated != NULL && charge_applies(statement->total.weighted))
        strings_add(document->cautions, "No rate applies to %s. The weighted hours%s leave that usage out.", unrated,
                    charge_applies(statement->total.cost) ? " and the cost" : "");
    else if (unrated != NULL)
        strings_add(document->method, "No rate applies to %s, so there are no weighted hours and no cost.", unrated);
    if (unpriced != NULL && charge_applies(statement->total.cost))
        strings_add(document->cautions, "No price applies to %s. The cost leaves that usage out.", unpriced);
}

static void caution_about_totals(Document *document)
{
    bool is_facility = statement_is_for_facility(document->statement);
    const char *const units[] = {[GRES_GPU] = "GPU-hours",
                                 [GRES_SHARD] = is_facility ? "shard-hours" : "hours of slots on shared GPUs",
                                 [GRES_MPS] = is_facility ? "MPS-hours" : "hours of compute units of shared GPUs"};
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        BoundedSeconds held = document->statement->held[kind];
        if (held.min != held.max)
            strings_add(document->cautions,
                        "The %s are an estimate, because the scheduler did not record %s: the records prove %s.",
                        units[kind],
                        document->statement->node_list != NULL ? "how some jobs were divided among their nodes"
                                                               : "the size of some jobs that were resized",
                        describe_range(document, held).text);
    }
}

static void caution_about_estimate(Document *document, const char *figure, ExactRange range)
{
    int64_t least = exact_round(range.min);
    int64_t most = exact_round(range.max);
    if (least < most)
        strings_add(document->cautions, "%s estimated, and so %s: the records prove %s to %s.",
                    statement_total_is_estimated(document->statement) ? "Some hours are"
                                                                      : "The GPU type of some hours is",
                    figure, text_decimal(least, 2, true).text, text_decimal(most, 2, true).text);
}

static void caution_about_doubts(Document *document, const GPtrArray *doubts)
{
    FOR_EACH_POINTER (const char, doubt, doubts)
        strings_add(document->cautions, "%c%s.", g_ascii_toupper(doubt[0]), doubt + 1);
}

static void caution_about_changes(Document *document)
{
    const Statement *statement = document->statement;
    if (statement->corrections->len > 0)
        g_ptr_array_add(
            document->cautions,
            g_strdup(statement->request.restated
                         ? "These figures are restated: they include the corrections listed below."
                         : "These are the figures as closed: they leave out the corrections listed below."));
    if (statement->reconciled.unexplained != 0 && !statement_is_for_facility(statement))
        strings_add(document->cautions, "The unexplained difference from the scheduler's totals is in the figures of "
                                        "the whole facility, and may or may not concern this statement.");
    else if (statement->reconciled.unexplained != 0)
        strings_add(document->cautions,
                    "For the whole facility, %s GPU-seconds of the difference from sreport are "
                    "unexplained.",
                    text_thousands(ABS(statement->reconciled.unexplained)).text);
    for (guint i = 0; i < statement->closings->len; i++) {
        /* The reason is free text, and may name other awards' jobs. */
        const Closing *closing = &g_array_index(statement->closings, Closing, i);
        if (closing->reason != NULL && statement_is_for_facility(statement) && statement->pseudonyms == NULL)
            strings_add(document->cautions, "%s was closed with this remark: %s", shown_period(statement, closing).text,
                        closing->reason);
        else if (closing->reason != NULL)
            strings_add(document->cautions,
                        "%s was closed with a remark, which the facility "
                        "has on record.",
                        shown_period(statement, closing).text);
    }
}

static void explain_hours_to_facility(Document *document)
{
    const Statement *statement = document->statement;
    const Amounts *total = &statement->total;
    strings_add(document->method,
                "Figures are worked out from the job records in Slurm's accounting database, from "
                "%s up to but not including %s. " GPU_HOUR " A MIG instance is one GPU of its own type.%s%s",
                calendar_format(statement->calendar, statement->window.from).text,
                calendar_format(statement->calendar, statement->window.to).text,
                total->seconds[GRES_SHARD] + total->seconds[GRES_MPS] > 0
                    ? " Shards and MPS units are fractions of a GPU, and are counted apart."
                    : "",
                statement->has_slices
                    ? " Whole-card hours count each instance, shard and MPS unit as its share of a card."
                    : "");
}

static void explain_hours_plainly(Document *document)
{
    const Statement *statement = document->statement;
    const Amounts *total = &statement->total;
    strings_add(document->method,
                "Figures are worked out from the scheduler's record of each job. " GPU_HOUR "%s%s%s%s",
                statement->has_slices ? " Some cards are divided into fixed parts, and each part counts as a GPU." : "",
                total->seconds[GRES_SHARD] + total->seconds[GRES_MPS] > 0
                    ? " Time on a GPU that is shared with other jobs is not among the GPU-hours."
                    : "",
                statement_shows_cards(statement) ? " Whole-card hours count all use as its share of a card." : "",
                charge_applies(total->weighted) ? " Weighted hours are the hours times the weight of their type." : "");
}

static void add_method(Document *document)
{
    const Statement *statement = document->statement;
    (statement_is_for_facility(statement) ? explain_hours_to_facility : explain_hours_plainly)(document);
    strings_add(document->method,
                "Usage belongs to the award that named the job's account, or else its nearest parent, at "
                "the time. An award that takes only some of an account's jobs goes first. A job that crosses the date "
                "of a period, an award or a rate is split there. "
                "A job that was restarted or resized counts as one job, with the hours of all its runs.");
    strings_add(document->method,
                "Hours and cost are worked out exactly from seconds, and rounded to two decimals. Totals and awards "
                "are rounded to the nearest, halves up. Another line may go the other way, so that its table adds up. "
                "The same amount reads the same in every table, and a line named (rounding) holds what is left over.");
    if (statement->pseudonyms != NULL)
        strings_add(document->method, "User names are replaced by pseudonyms, which are the same in every statement.");
}

void document_add_prose(Document *document)
{
    const Statement *statement = document->statement;
    document->subject = subject_of(statement);
    document->footer = report_footer(statement->settings);
    add_particulars(document);
    add_method(document);
    caution_about_runaways(document);
    caution_about_closes(document);
    caution_about_gaps(document);
    caution_about_doubts(document, statement->listing_doubts);
    caution_about_awards(document);
    caution_about_grants(document);
    caution_about_unassigned(document);
    caution_about_accounts(document);
    caution_about_rates(document);
    caution_about_totals(document);
    caution_about_estimate(document, "are the weighted hours", statement->weighted_range);
    caution_about_estimate(document, "is the cost", statement->cost_range);
    caution_about_changes(document);
    document->main_caution_count = document->cautions->len;
    caution_about_doubts(document, statement->hardware_doubts);
    if (statement_has_capacity(statement))
        document->main_caution_count = document->cautions->len;
}
