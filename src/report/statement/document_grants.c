/* document_grants.c: the balance of each grant, and when it runs out. */
#include "periods/grants.h"
#include "report/statement/document.h"

#include <math.h>

const char *describe_unit(const Statement *statement, GrantUnit unit)
{
    if (unit == UNIT_MONEY)
        return statement->currency != NULL ? statement->currency : "money";
    if (unit == UNIT_WEIGHTED_HOURS)
        return "weighted hours";
    return unit == UNIT_CARD_HOURS && statement_shows_cards(statement) ? "whole-card hours" : "GPU-hours";
}

static Exact granted(const AwardLine *line)
{
    return exact_product(HOUR_SECONDS, line->award->granted);
}

double grant_percent_used(const AwardLine *line)
{
    return granted(line) > 0 ? 100.0 * (double)grant_used_to_date(&line->grant) / (double)granted(line) : NAN;
}

Balance balance_of(const AwardLine *line)
{
    int64_t grant = exact_round(granted(line));
    return (Balance){grant, grant - exact_round(line->grant.used_before + line->grant.adjusted_before),
                     grant - exact_round(grant_used_to_date(&line->grant))};
}

int64_t grant_runs_out(const Statement *statement, const AwardLine *line)
{
    Exact left = granted(line) - grant_used_to_date(&line->grant);
    if (exact_round(left) <= 0 || line->grant.used <= 0 || line->award->window.to <= statement->covered.to)
        return 0;
    double taken = (double)window_overlap(statement->covered, line->award->window);
    if (taken < HOUR_SECONDS) /* too short to show a pace */
        return 0;
    double time = (double)statement->covered.to + taken * (double)left / (double)line->grant.used;
    return time < (double)TIME_MAX ? llround(time) : 0;
}

static TimeText describe_outlook(const Statement *statement, const AwardLine *line, int64_t runs_out)
{
    if (exact_round(granted(line) - grant_used_to_date(&line->grant)) <= 0)
        return (TimeText){"used up"};
    if (runs_out == 0)
        return (TimeText){""};
    return runs_out > line->award->window.to ? (TimeText){"after its term"}
                                             : calendar_format_period(statement->calendar, GRAIN_DAY, runs_out - 1);
}

static void add_grant(Table *table, const Statement *statement, const AwardLine *line)
{
    const Award *award = line->award;
    const GrantUse *use = &line->grant;
    const Balance balance = balance_of(line);
    int64_t grant = balance.granted, to_date = grant - balance.closing;
    int64_t runs_out = grant_runs_out(statement, line);
    bool in_hours = award->unit == UNIT_CARD_HOURS || award->unit == UNIT_PLAIN_HOURS;
    TABLE_ADD_ROW(table, cell_text(award->id), cell_text(shown_span(statement, award->window).text),
                  cell_text(grant_key(award->unit)), cell_text(describe_unit(statement, award->unit)), cell_int(grant),
                  cell_int(balance.opening), cell_int(exact_round(use->used)), cell_int(exact_round(use->adjusted)),
                  cell_int(balance.closing), cell_real(grant_percent_used(line)),
                  runs_out != 0 ? cell_int(runs_out - 1) : cell_null(),
                  cell_text(describe_outlook(statement, line, runs_out).text), in_hours ? cell_int(grant) : cell_null(),
                  in_hours ? cell_int(exact_seconds(grant_used_to_date(use))) : cell_null(),
                  in_hours ? cell_int(to_date) : cell_null(), in_hours ? cell_int(balance.closing) : cell_null(),
                  cell_bool(line->partly_covered));
}

void document_add_grants(Document *document)
{
    const Statement *statement = document->statement;
    bool has_adjustments = false, has_plain_hours = false;
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        has_adjustments |= line->grant.adjusted != 0;
        has_plain_hours |= award_line_has_grant(line) && line->award->unit == UNIT_PLAIN_HOURS;
    }
    const Column columns[] = {
        {"award", "Award", .kind = COLUMN_TEXT},
        {"term", "Term", COLUMN_TEXT, .formats = FORMAT_XLSX},
        {"unit", "Unit", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"unit_name", "Unit", COLUMN_TEXT, .formats = FORMATS_FOR_PEOPLE},
        {"granted", "Granted", COLUMN_DECIMAL, .places = 2},
        {"opening_balance", "Opening", COLUMN_DECIMAL, .places = 2},
        {"used", "Used", COLUMN_DECIMAL, .places = 2},
        {"adjustments", "Adjusted", COLUMN_DECIMAL, shown_if(has_adjustments), .places = 2},
        {"closing_balance", "Closing", COLUMN_DECIMAL, .places = 2},
        {"percent", "Share used", COLUMN_PERCENT, .places = 1},
        {"runs_out", "Runs out", COLUMN_DAY, .formats = FORMATS_FOR_PROGRAMS},
        {"outlook", "Runs out", COLUMN_TEXT, .formats = FORMATS_FOR_PEOPLE},
        {"granted_gpu_hours", "Granted", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"used_gpu_seconds", "GPU-seconds used to date", COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS},
        {"used_gpu_hours", "Used to date", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"remaining_gpu_hours", "Remaining", COLUMN_DECIMAL, FORMATS_FOR_PROGRAMS, .places = 2},
        {"partly_covered", "Partly covered", COLUMN_BOOLEAN, .formats = FORMATS_WITH_DETAIL},
    };
    const char *title = "Balance of grants";
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), statement->calendar);
    FOR_EACH_POINTER (const AwardLine, line, statement->awards) {
        if (award_line_has_grant(line))
            add_grant(table, statement, line);
    }
    document_add_section(document, "grants", title, table)->note = g_strconcat(
        has_adjustments
            ? "The closing balance is the opening one less the use and the adjustments, so a credit is negative. "
            : "",
        has_plain_hours
            ? "This period was closed when a fixed part of a card counted as a whole GPU, and a share of one as none. "
            : "A grant of GPU-hours is drawn in whole cards. ",
        "Each figure is rounded by itself. The date of running out assumes the pace of this period.", NULL);
}
