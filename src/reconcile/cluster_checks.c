#include "reconcile/cluster_checks.h"

#include <inttypes.h>

static int64_t seconds_allowed(const Job *job, int64_t runaway_after)
{
    return job->row.time_limit != 0 ? (int64_t)job->row.time_limit * 60 + RUNAWAY_MARGIN_SECONDS : runaway_after;
}

bool job_is_overdue(const Job *job, int64_t runaway_after)
{
    return job->row.end == 0 && window_seconds(job->span) > seconds_allowed(job, runaway_after);
}

void check_runaway(const Job *job, const GArray *suspensions, int64_t runaway_after, const Calendar *calendar,
                   GPtrArray *findings)
{
    int64_t running = window_seconds(job->span);
    FOR_EACH (const SuspensionRow, suspension, suspensions)
        running -=
            window_overlap(job->span, (Window){suspension->start, suspension->end != 0 ? suspension->end : TIME_MAX});
    if (job->row.end != 0 || running <= seconds_allowed(job, runaway_after))
        return;

    /* All of it is at stake: the true end is unknown, and Slurm's fix makes the job zero-length. */
    int64_t at_stake = tres_set_total(job->row.tres, GRES_GPU) * window_seconds(job->span);
    g_autofree char *subject = g_strconcat("job ", job_row_label(&job->row).text, NULL);
    g_autofree char *limit = job->row.time_limit != 0
                                 ? g_strconcat("a time limit of ", text_count(job->row.time_limit, "minute").text, NULL)
                                 : g_strdup("no time limit");
    Finding *finding = findings_add(findings, finding_kind(FINDING_RUNAWAY_JOB), subject, job->span, at_stake,
                                    "%s began at %s with %s and has no end after %s. If it is not running, the ledger "
                                    "and sreport both count up to %s too many",
                                    subject, calendar_format(calendar, job->span.from).text, limit,
                                    text_count(running / HOUR_SECONDS, "hour").text,
                                    job_amount_text(&job->row, window_seconds(job->span)).text);
    finding_advise(finding, NULL);
    finding->accrues = true;
}

typedef struct {
    const Tres *tres;
    const char *first_node;
    int64_t count;
} Untracked;

void check_tracked_tres(const Inventory *inventory, int64_t time, GPtrArray *findings)
{
    const TresSet *tracked = inventory_tracked_at(inventory, time);
    const GArray *periods = inventory_periods(inventory);
    g_autoptr(GArray) untracked = g_array_new(FALSE, FALSE, sizeof(Untracked));
    for (guint i = 0; tracked != NULL && i < periods->len; i++) {
        const NodePeriod *period = &g_array_index(periods, NodePeriod, i);
        for (size_t j = 0; window_contains(period->window, time) && j < period->gres->length; j++) {
            const TresCount *item = &period->gres->items[j];
            if (item->count == 0 || tres_set_find(tracked, item->tres) != NULL)
                continue;
            /* Shards and MPS are counted as a whole, whatever GPU they are on. */
            const Tres *needed = item->tres->kind == GRES_GPU ? item->tres : tres_get(item->tres->kind, NULL);
            if (tres_set_find(tracked, needed) != NULL)
                continue;
            Untracked *sum = array_element_for(untracked, needed);
            *sum = (Untracked){needed, sum->count == 0 ? period->node : sum->first_node, sum->count + item->count};
        }
    }
    FOR_EACH (const Untracked, item, untracked) {
        bool is_type = item->tres->type != NULL;
        const FindingKind *kind = finding_kind(is_type ? FINDING_TYPE_NOT_TRACKED : FINDING_GRES_NOT_TRACKED);
        Finding *finding =
            findings_add(findings, kind, item->tres->name, NO_TIME, 0,
                         "nodes such as %s have %" PRId64 " of %s, which Slurm does not track, so %s", item->first_node,
                         item->count, item->tres->name,
                         is_type ? "sreport has no line for it and job rows do not name it" : "its use is unknown");
        finding_advise(finding, NULL);
    }
}
