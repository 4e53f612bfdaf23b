#include "reconcile/causes.h"

char *cause_repair_command(const FindingKind *cause, const Cluster *cluster, const Calendar *calendar, Window window)
{
    int64_t from = calendar_period(calendar, GRAIN_DAY, window.from).from;
    /* A rollup would drop purged jobs from the sums. */
    if (!cause->repaired_by_rollup || from < MAX(cluster->jobs_purged_before, cluster->last_purged_end))
        return NULL;
    /* sacctmgr redoes only the days and months that end within the range, and must not be sent into the future. */
    int64_t month_end = calendar_period(calendar, GRAIN_MONTH, window.to - 1).to;
    int64_t last_hour = calendar_period(calendar, GRAIN_HOUR, cluster->horizon).from;
    int64_t to = MIN(month_end, last_hour);
    if (to <= from)
        return NULL;
    return g_strdup_printf("sacctmgr rollup %s %s", calendar_format_local(calendar, from).text,
                           calendar_format_local(calendar, to).text);
}

void cause_advise(Finding *finding, const Cluster *cluster, const Calendar *calendar)
{
    const FindingKind *cause = cause_named(finding->id);
    finding_advise(finding, NULL);
    g_autofree char *repair = cause_repair_command(cause, cluster, calendar, finding->window);
    if (repair == NULL)
        return;
    g_autofree char *advised = finding->message;
    finding->message =
        g_strdup_printf("%s If you want sreport to agree, and slurmdbd still has these jobs, %srun: %s", advised,
                        cause == finding_kind(CAUSE_ASSOCIATION_TRES_DROPPED) ? "upgrade slurmdbd and " : "", repair);
}
