#include "reconcile/zone_checks.h"

/* Every zone in use is a multiple of this away from UTC. */
enum { ZONE_STEP_SECONDS = 15 * 60 };

static void report_zone(const Calendar *calendar, const char *evidence, GPtrArray *findings)
{
    const char *zone = calendar_zone(calendar);
    finding_advise(findings_add(findings, finding_kind(FINDING_TIMEZONE_DIFFERS), zone, NO_TIME, 0,
                                "the ledger counts in the time zone %s, but slurmdbd does not, so their sums cannot be "
                                "compared: %s",
                                zone, evidence),
                   NULL);
}

static bool is_off_by_a_zone(const Calendar *calendar, Grain grain, int64_t start)
{
    return start % ZONE_STEP_SECONDS == 0 && calendar_period(calendar, grain, start).from != start;
}

/* A row that was edited or left behind has others close by, which begin where that day really does. */
static bool begins_a_day(const GArray *rows, int64_t start)
{
    FOR_EACH (const UsageRow, row, rows) {
        if (row->start != start && ABS(row->start - start) <= DAY_SECONDS / 2)
            return false;
    }
    return true;
}

bool check_zone_of_days(const GArray *rows, const Calendar *calendar, GPtrArray *findings)
{
    FOR_EACH (const UsageRow, row, rows) {
        if (!is_off_by_a_zone(calendar, GRAIN_DAY, row->start) || !begins_a_day(rows, row->start))
            continue;
        int minutes = (int)(row->start % DAY_SECONDS / 60);
        bool is_west = minutes > 0 && minutes < 11 * 60;
        int offset = is_west ? minutes : (24 * 60 - minutes) % (24 * 60);
        g_autofree char *evidence =
            g_strdup_printf("one of its days begins at %s, which is midnight at UTC%c%02d:%02d",
                            calendar_format(calendar, row->start).text, is_west ? '-' : '+', offset / 60, offset % 60);
        report_zone(calendar, evidence, findings);
        return false;
    }
    return true;
}

/* In any zone, the row of the hour in which the cluster registered begins with the registration. */
static bool begins_with_registration(const DayFacts *facts, const UsageRow *row)
{
    FOR_EACH (const EventRow, event, facts->events) {
        if (event->start == row->start)
            return true;
    }
    return false;
}

bool check_zone_of_hours(const DayFacts *facts, GPtrArray *findings)
{
    const Calendar *calendar = facts->calendar;
    int64_t start = 0;
    FOR_EACH (const UsageRow, row, facts->usage) {
        if (calendar_period(calendar, GRAIN_HOUR, row->start).from == row->start)
            return true;
        if (is_off_by_a_zone(calendar, GRAIN_HOUR, row->start) && !begins_with_registration(facts, row))
            start = row->start;
    }
    if (start == 0)
        return true;
    g_autofree char *evidence = g_strdup_printf("one of its hours begins at %s", calendar_format(calendar, start).text);
    report_zone(calendar, evidence, findings);
    return false;
}
