/* The cluster's usage rows leave out most jobs in reservations. If the row of such a job is lost, only the association
 * rows can show it. */
#include "reconcile/day_findings.h"

#include "reconcile/replay/association_hour.h"

#include <inttypes.h>

/* Whether the association has a job that the rollup may have counted for longer than its row now shows. */
static bool has_doubtful_job(const Worksheet *sheet, const Hour *hour, uint32_t association)
{
    for (guint i = 0; i < sheet->irregular_jobs->len; i++) {
        const JobRow *row = &((const Job *)sheet->irregular_jobs->pdata[i])->row;
        if (row->association != association || row->start >= hour->window.to)
            continue;
        if (row->eligible == 0 && (row->end == 0 || row->end > hour->window.from))
            return true;
        bool is_cut_short = row->eligible == 0 || (row->end != 0 && row->end < hour->window.to);
        if (row->reservation != 0 && is_cut_short &&
            (row->modified >= hour->rolled_at || row->end == job_row_began(row)))
            return true;
    }
    return false;
}

/* Purged jobs are left in it, since it is the evidence for them. */
static int64_t surplus_of(const AssociationHour *association, size_t tres)
{
    int64_t surplus = association->cells[tres].stored - association->cells[tres].ledger;
    FOR_EACH (const Entry, entry, association->entries)
        surplus -= entry->tres == tres && entry->cause != CAUSE_JOBS_PURGED ? entry->change.allocated : 0;
    return surplus;
}

typedef struct {
    int64_t seconds[2]; /* of the untyped TRES, and of the typed ones that it includes */
    Window window;
} Surplus;

static void add_hour(const Worksheet *sheet, const Hour *hour, Surplus totals[TRES_KIND_COUNT])
{
    g_autoptr(GPtrArray) associations = association_hour_replay(sheet, hour);
    FOR_EACH_POINTER (const AssociationHour, association, associations) {
        for (size_t t = 0; t < sheet->tres_count; t++) {
            int64_t seconds = surplus_of(association, t);
            if (seconds <= 0 || has_doubtful_job(sheet, hour, association->id))
                continue;
            Surplus *total = &totals[sheet->tres[t]->kind];
            total->seconds[sheet->tres[t]->type != NULL] += seconds;
            total->window = window_extend(total->window, hour->window);
        }
    }
}

int64_t hour_account_surplus(const Worksheet *sheet, const Hour *hour)
{
    Surplus totals[TRES_KIND_COUNT] = {0};
    add_hour(sheet, hour, totals);
    int64_t most = 0;
    for (GresKind kind = 0; kind < TRES_KIND_COUNT; kind++)
        most = MAX(most, MAX(totals[kind].seconds[0], totals[kind].seconds[1]));
    return most;
}

void day_findings_of_reserved_usage(const Worksheet *sheet, int64_t tolerance, GPtrArray *findings)
{
    const DayFacts *facts = sheet->facts;
    if (facts->account_usage == NULL || purge_may_reach(facts->cluster, facts->day.from))
        return;
    Surplus totals[TRES_KIND_COUNT] = {0};
    for (const Hour *hour = sheet->hours; hour < sheet->hours + sheet->hour_count; hour++) {
        if (hour->agrees && hour->reservations->len > 0)
            add_hour(sheet, hour, totals);
    }
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        int64_t amount = MAX(totals[kind].seconds[0], totals[kind].seconds[1]);
        if (amount == 0)
            continue;
        Window window = totals[kind].window;
        g_autofree char *subject = g_strconcat(tres_get(kind, NULL)->name, " of associations", NULL);
        Finding *finding = findings_add(
            findings, finding_kind(FINDING_UNEXPLAINED), subject, window, amount,
            "nothing explains %s that slurmdbd charged to accounts from %s to %s", amount_text(kind, amount).text,
            calendar_format(facts->calendar, window.from).text, calendar_format(facts->calendar, window.to).text);
        finding_advise(finding, "look for the deleted row of a job in a reservation, whose account `gpuledger "
                                "reconcile --accounts` shows");
        finding->severity = unexplained_severity(amount, tolerance);
    }
}
