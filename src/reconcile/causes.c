#include "reconcile/causes.h"

#include <string.h>

static const Cause causes[CAUSE_COUNT] = {
    [CAUSE_HELD_JOB] = {"held-job", SEVERITY_WARNING, TRUST_LEDGER, false,
                        "the job was held while it ran, which erases its eligible time, so the rollup skips it"},
    [CAUSE_ELIGIBLE_AFTER_START] =
        {"eligible-after-start", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the job's eligible time is after its start, so the rollup skips the hours before it"},
    [CAUSE_RESIZE_OVERLAP] =
        {"resize-overlap", SEVERITY_WARNING, TRUST_LEDGER, false,
         "a resized job's new row keeps the old start, so the rollup counts part of that hour twice"},
    [CAUSE_PAST_HORIZON] = {"past-horizon", SEVERITY_NOTICE, TRUST_EITHER, false,
                            "the rollup counted a running job beyond the newest time that the ledger has read"},
    [CAUSE_JOB_IN_RESERVATION] = {"job-in-reservation", SEVERITY_WARNING, TRUST_LEDGER, false,
                                  "the rollup leaves the GPUs of jobs in a reservation out of Allocated"},
    [CAUSE_RESERVATION_ROWS_OVERLAP] = {"reservation-rows-overlap", SEVERITY_WARNING, TRUST_LEDGER, false,
                                        "rows of one reservation overlap, so the rollup counts its jobs twice"},
    [CAUSE_RESERVED_GPUS] = {"reserved-gpus", SEVERITY_WARNING, TRUST_LEDGER, false,
                             "the rollup counts reserved GPUs as allocated, used or not"},
    [CAUSE_TYPE_NOT_RECORDED] = {"type-not-recorded", SEVERITY_WARNING, TRUST_LEDGER, false,
                                 "the job's row does not name the type of the GPUs that it held"},
    [CAUSE_TYPE_MISRECORDED] = {"type-misrecorded", SEVERITY_WARNING, TRUST_LEDGER, false,
                                "the job's row names more GPUs of a type than its nodes could give it"},
    [CAUSE_UNTYPED_COUNT_LOW] = {"untyped-count-low", SEVERITY_WARNING, TRUST_LEDGER, false,
                                 "the job's untyped count is missing, or below the sum of its typed counts"},
    [CAUSE_OVER_CAPACITY] = {"over-capacity", SEVERITY_WARNING, TRUST_SREPORT, false,
                             "job rows claim more GPUs than there are, and the rollup cuts the excess off"},
    [CAUSE_ALLOCATED_CLAMPED] =
        {"allocated-clamped", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the hour's other causes take Allocated past the registered capacity, and the rollup cuts it there"},
    [CAUSE_MAINTENANCE_RESERVATION] =
        {"maintenance-reservation", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the rollup counts a maintenance reservation by the GPUs that it names, usually none"},
    [CAUSE_MAINTENANCE_EVENT] = {"maintenance-event", SEVERITY_WARNING, TRUST_LEDGER, false,
                                 "the rollup skips node events that carry the maintenance flag"},
    [CAUSE_JOB_ON_DOWN_NODE] = {"job-on-down-node", SEVERITY_WARNING, TRUST_LEDGER, false,
                                "the rollup counts a node as wholly down while jobs held GPUs on it"},
    [CAUSE_EVENT_COUNT_DIFFERS] = {"event-count-differs", SEVERITY_WARNING, TRUST_LEDGER, false,
                                   "the node's event has another GPU count than the inventory"},
    [CAUSE_EVENT_OVERLAP] = {"event-overlap", SEVERITY_WARNING, TRUST_LEDGER, false,
                             "events of one node overlap, and the rollup counts each"},
    [CAUSE_POWERED_DOWN_AS_DOWN] = {"powered-down-as-down", SEVERITY_WARNING, TRUST_LEDGER, false,
                                    "this Slurm release counts powered-down or future nodes as Down"},
    [CAUSE_DOWN_IN_RESERVATION] =
        {"down-in-reservation", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the rollup miscounts or reclassifies the downtime of a node that is in a reservation"},
    [CAUSE_CONTROLLER_OUTAGE] = {"controller-outage", SEVERITY_WARNING, TRUST_EITHER, false,
                                 "the rollup counts unused GPUs as Down while slurmctld was not running"},
    [CAUSE_DOWNTIME_CLAMPED] = {"downtime-clamped", SEVERITY_WARNING, TRUST_LEDGER, false,
                                "allocated and down time exceed the capacity, and the rollup cuts the down time"},
    [CAUSE_TYPED_CAPACITY_MISSING] =
        {"typed-capacity-missing", SEVERITY_WARNING, TRUST_LEDGER, false,
         "Slurm registered a capacity of 0, so Idle is 0 and Reported is only the time in use or down"},
    [CAUSE_CAPACITY_DIFFERS] = {"capacity-differs", SEVERITY_WARNING, TRUST_LEDGER, false,
                                "Slurm registered another capacity than the inventory's nodes have"},
    [CAUSE_REGISTRATION_OVERLAP] = {"registration-overlap", SEVERITY_WARNING, TRUST_LEDGER, false,
                                    "registrations of the cluster overlap, and the rollup counts each"},
    [CAUSE_NOT_REGISTERED] = {"not-registered", SEVERITY_WARNING, TRUST_LEDGER, false,
                              "the cluster had no registration, so the rollup wrote no row"},
    [CAUSE_TRES_NOT_TRACKED] =
        {"tres-not-tracked", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the cluster's registration does not list this TRES, so the rollup wrote no row for it"},
    [CAUSE_LATE_RECORD] = {"late-record", SEVERITY_WARNING, TRUST_LEDGER, true,
                           "the job's start or end reached slurmdbd after the hour was rolled up"},
    [CAUSE_LATE_EVENT] = {"late-event", SEVERITY_WARNING, TRUST_LEDGER, true,
                          "the node's event, or its end, reached slurmdbd after the hour was rolled up"},
    [CAUSE_REROLLED_AFTER_PURGE] = {"rerolled-after-purge", SEVERITY_WARNING, TRUST_LEDGER, false,
                                    "the hour was rolled up again after these jobs had left the database"},
    [CAUSE_JOBS_PURGED] = {"jobs-purged", SEVERITY_NOTICE, TRUST_SREPORT, false,
                           "slurmdbd purged jobs of this time before the ledger could read them"},
    [CAUSE_EVENTS_PURGED] = {"events-purged", SEVERITY_NOTICE, TRUST_SREPORT, false,
                             "slurmdbd purged events of this time before the ledger could read them"},
    [CAUSE_ROW_LEFT_BEHIND] = {"row-left-behind", SEVERITY_WARNING, TRUST_LEDGER, false,
                               "a later rollup neither replaced nor removed this older usage row"},
    [CAUSE_NOT_ROLLED_UP] = {"not-rolled-up", SEVERITY_NOTICE, TRUST_LEDGER, false,
                             "slurmdbd has not rolled this time up yet"},
    [CAUSE_USAGE_PURGED] = {"usage-purged", SEVERITY_NOTICE, TRUST_LEDGER, false,
                            "slurmdbd has purged its usage rows of this time"},
    [CAUSE_USAGE_MISSING] = {"usage-missing", SEVERITY_WARNING, TRUST_LEDGER, true,
                             "slurmdbd has passed this time, but has no usage rows for it"},
    [CAUSE_ASSOCIATION_TRES_DROPPED] =
        {"association-tres-dropped", SEVERITY_WARNING, TRUST_LEDGER, true,
         "Slurm before 19.05.7 and 20.02.3 kept only the TRES of an association's first job in each hour"},
    [CAUSE_RESERVATION_IDLE_SHARE] =
        {"reservation-idle-share", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the rollup charges a reservation's unused GPUs to the associations that may use it"},
    [CAUSE_ASSOCIATION_UNKNOWN] =
        {"association-unknown", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the usage belongs to an association that slurmdbd does not have, so no account shows it"},
    [CAUSE_ASSOCIATION_OUTSIDE_ROOT] =
        {"association-outside-root", SEVERITY_WARNING, TRUST_LEDGER, false,
         "the association is not under root in slurmdbd's tree, so root's line leaves it out"},
    [CAUSE_DAY_ROW_STALE] = {"day-row-stale", SEVERITY_WARNING, TRUST_LEDGER, true,
                             "the day's row is not the sum of its hours, which were rolled up again later"},
    [CAUSE_MONTH_ROW_STALE] = {"month-row-stale", SEVERITY_WARNING, TRUST_LEDGER, true,
                               "the month's row is not the sum of its days, which were rolled up again later"},
    [CAUSE_MIXED_DELETED_FLAGS] = {"mixed-deleted-flags", SEVERITY_WARNING, TRUST_LEDGER, false,
                                   "some of the period's rows are flagged as deleted, and its row sums only one kind"},
    [CAUSE_NOT_COVERED] = {"not-covered", SEVERITY_NOTICE, TRUST_SREPORT, false,
                           "sreport's figure includes time that the ledger has not read"},
    [CAUSE_ROUNDING] = {"rounding", SEVERITY_NOTICE, TRUST_EITHER, false,
                        "sreport rounds each figure to the unit that it prints"},
    [CAUSE_PLANNED_DOWN_HIDDEN] = {"planned-down-hidden", SEVERITY_NOTICE, TRUST_LEDGER, false,
                                   "sreport 24.05.0 to 25.05.1 prints Planned in place of Planned Down"},
};

const Cause *cause_get(CauseId id)
{
    return &causes[id];
}

const Cause *cause_find(const char *id)
{
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        if (strcmp(causes[i].id, id) == 0)
            return &causes[i];
    }
    return NULL;
}

const char *cause_advice(const Cause *cause)
{
    static const char *const advice[] = {"trust the ledger", "trust sreport", "both are right"};
    return advice[cause->trust];
}

char *cause_repair_command(const Cause *cause, const Cluster *cluster, const Calendar *calendar, Window window)
{
    int64_t from = calendar_period(calendar, GRAIN_DAY, window.from).from;
    if (!cause->repaired_by_rollup || from < cluster->jobs_purged_before)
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
