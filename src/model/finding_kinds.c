#include "model/finding_kinds.h"

#include <string.h>

#define TRUST_LEDGER "trust the ledger"
#define TRUST_SREPORT "trust sreport"
#define TRUST_EITHER "both are right"

/* clang-format off */
static const FindingKind KINDS[FINDING_CODE_COUNT] = {
    [CAUSE_HELD_JOB] = {.id = "held-job", SEVERITY_WARNING, TRUST_LEDGER,
        "the job was held while it ran, which erases its eligible time, so the rollup skips it"},
    [CAUSE_ELIGIBLE_AFTER_START] = {.id = "eligible-after-start", SEVERITY_WARNING, TRUST_LEDGER,
        "the job's eligible time is after its start, so the rollup skips the hours before it"},
    [CAUSE_RESIZE_OVERLAP] = {.id = "resize-overlap", SEVERITY_WARNING, TRUST_LEDGER,
        "a resized job's new row keeps the old start, so the rollup counts part of that hour twice"},
    [CAUSE_SHRINK_NOT_RECORDED] = {.id = "shrink-not-recorded", SEVERITY_WARNING, TRUST_LEDGER,
        "the job gave up nodes, but Slurm before 21.08.7 kept its old GPU total"},
    [CAUSE_PAST_HORIZON] = {.id = "past-horizon", SEVERITY_NOTICE, TRUST_EITHER,
        "the rollup counted a running job beyond the newest time that the ledger has read"},
    [CAUSE_JOB_IN_RESERVATION] = {.id = "job-in-reservation", SEVERITY_WARNING, TRUST_LEDGER,
        "the rollup leaves the GPUs of jobs in a reservation out of Allocated"},
    [CAUSE_RESERVATION_ROWS_OVERLAP] = {.id = "reservation-rows-overlap", SEVERITY_WARNING, TRUST_LEDGER,
        "rows of one reservation overlap, so the rollup counts its jobs twice"},
    [CAUSE_RESERVED_GPUS] = {.id = "reserved-gpus", SEVERITY_WARNING, TRUST_LEDGER,
        "the rollup counts reserved GPUs as allocated, used or not"},
    [CAUSE_TYPE_NOT_RECORDED] = {.id = "type-not-recorded", SEVERITY_WARNING, TRUST_LEDGER,
        "the job's row does not name the type of the GPUs that it held"},
    [CAUSE_TYPE_MISRECORDED] = {.id = "type-misrecorded", SEVERITY_WARNING, TRUST_LEDGER,
        "the job's row names more GPUs of a type than its nodes could give it"},
    [CAUSE_UNTYPED_COUNT_LOW] = {.id = "untyped-count-low", SEVERITY_WARNING, TRUST_LEDGER,
        "the job's untyped count is missing, or below the sum of its typed counts"},
    [CAUSE_OVER_CAPACITY] = {.id = "over-capacity", SEVERITY_WARNING, TRUST_SREPORT,
        "job rows claim more GPUs than there are, and the rollup cuts the excess off"},
    [CAUSE_ALLOCATED_CLAMPED] = {.id = "allocated-clamped", SEVERITY_WARNING, TRUST_LEDGER,
        "the hour's other causes take Allocated past the registered capacity, and the rollup cuts it there"},
    [CAUSE_MAINTENANCE_RESERVATION] = {.id = "maintenance-reservation", SEVERITY_WARNING, TRUST_LEDGER,
        "the rollup counts a maintenance reservation by the GPUs that it names, usually none"},
    [CAUSE_MAINTENANCE_EVENT] = {.id = "maintenance-event", SEVERITY_WARNING, TRUST_LEDGER,
        "the rollup skips node events that carry the maintenance flag"},
    [CAUSE_JOB_ON_DOWN_NODE] = {.id = "job-on-down-node", SEVERITY_WARNING, TRUST_LEDGER,
        "the rollup counts a node as wholly down while jobs held GPUs on it"},
    [CAUSE_EVENT_COUNT_DIFFERS] = {.id = "event-count-differs", SEVERITY_WARNING, TRUST_LEDGER,
        "the node's event has another GPU count than the inventory"},
    [CAUSE_EVENT_OVERLAP] = {.id = "event-overlap", SEVERITY_WARNING, TRUST_LEDGER,
        "events of one node overlap, and the rollup counts each"},
    [CAUSE_POWERED_DOWN_AS_DOWN] = {.id = "powered-down-as-down", SEVERITY_WARNING, TRUST_LEDGER,
        "this Slurm release counts powered-down or future nodes as Down"},
    [CAUSE_DOWN_IN_RESERVATION] = {.id = "down-in-reservation", SEVERITY_WARNING, TRUST_LEDGER,
        "the rollup miscounts or reclassifies the downtime of a node that is in a reservation"},
    [CAUSE_CONTROLLER_OUTAGE] = {.id = "controller-outage", SEVERITY_WARNING, TRUST_EITHER,
        "the rollup counts unused GPUs as Down while slurmctld was not running"},
    [CAUSE_DOWNTIME_CLAMPED] = {.id = "downtime-clamped", SEVERITY_WARNING, TRUST_LEDGER,
        "allocated and down time exceed the capacity, and the rollup cuts the down time"},
    [CAUSE_TYPED_CAPACITY_MISSING] = {.id = "typed-capacity-missing", SEVERITY_WARNING, TRUST_LEDGER,
        "Slurm registered a capacity of 0, so Idle is 0 and Reported is only the time in use or down"},
    [CAUSE_CAPACITY_DIFFERS] = {.id = "capacity-differs", SEVERITY_WARNING, TRUST_LEDGER,
        "Slurm registered another capacity than the inventory's nodes have"},
    [CAUSE_REGISTRATION_OVERLAP] = {.id = "registration-overlap", SEVERITY_WARNING, TRUST_LEDGER,
        "registrations of the cluster overlap, and the rollup counts each"},
    [CAUSE_NOT_REGISTERED] = {.id = "not-registered", SEVERITY_WARNING, TRUST_LEDGER,
        "the cluster had no registration, so the rollup wrote no row"},
    [CAUSE_TRES_NOT_TRACKED] = {.id = "tres-not-tracked", SEVERITY_WARNING, TRUST_LEDGER,
        "the cluster's registration does not list this TRES, so the rollup wrote no row for it"},
    [CAUSE_LATE_RECORD] = {.id = "late-record", SEVERITY_WARNING, TRUST_LEDGER,
        "the job's start or end reached slurmdbd after the hour was rolled up", .repaired_by_rollup = true},
    [CAUSE_LATE_EVENT] = {.id = "late-event", SEVERITY_WARNING, TRUST_LEDGER,
        "the node's event, or its end, reached slurmdbd after the hour was rolled up", .repaired_by_rollup = true},
    [CAUSE_WAITED_FOR_BOOT] = {.id = "waited-for-boot", SEVERITY_WARNING, TRUST_LEDGER,
        "the job waited for its nodes to boot, and Slurm set its start again after those hours were rolled up"},
    [CAUSE_REROLLED_AFTER_PURGE] = {.id = "rerolled-after-purge", SEVERITY_WARNING, TRUST_LEDGER,
        "the hour was rolled up again after these jobs had left the database"},
    [CAUSE_JOBS_PURGED] = {.id = "jobs-purged", SEVERITY_NOTICE, TRUST_SREPORT,
        "slurmdbd purged jobs of this time before the ledger could read them"},
    [CAUSE_EVENTS_PURGED] = {.id = "events-purged", SEVERITY_NOTICE, TRUST_SREPORT,
        "slurmdbd purged events of this time before the ledger could read them"},
    [CAUSE_ROW_LEFT_BEHIND] = {.id = "row-left-behind", SEVERITY_WARNING, TRUST_LEDGER,
        "a later rollup neither replaced nor removed this older usage row"},
    [CAUSE_NOT_ROLLED_UP] = {.id = "not-rolled-up", SEVERITY_NOTICE, TRUST_LEDGER,
        "slurmdbd has not rolled this time up yet"},
    [CAUSE_USAGE_PURGED] = {.id = "usage-purged", SEVERITY_NOTICE, TRUST_LEDGER,
        "slurmdbd has purged its usage rows of this time"},
    [CAUSE_USAGE_MISSING] = {.id = "usage-missing", SEVERITY_WARNING, TRUST_LEDGER,
        "slurmdbd has passed this time, but has no usage rows for it", .repaired_by_rollup = true},
    [CAUSE_ASSOCIATION_TRES_DROPPED] = {.id = "association-tres-dropped", SEVERITY_WARNING, TRUST_LEDGER,
        "Slurm before 19.05.7 and 20.02.3 kept only the TRES of an association's first job in each hour",
        .repaired_by_rollup = true},
    [CAUSE_RESERVATION_IDLE_SHARE] = {.id = "reservation-idle-share", SEVERITY_WARNING, TRUST_LEDGER,
        "the rollup charges a reservation's unused GPUs to the associations that may use it"},
    [CAUSE_ASSOCIATION_UNKNOWN] = {.id = "association-unknown", SEVERITY_WARNING, TRUST_LEDGER,
        "the usage belongs to an association that slurmdbd does not have, so no account shows it"},
    [CAUSE_ASSOCIATION_OUTSIDE_ROOT] = {.id = "association-outside-root", SEVERITY_WARNING, TRUST_LEDGER,
        "the association is not under root in slurmdbd's tree, so root's line leaves it out"},
    [CAUSE_DAY_ROW_STALE] = {.id = "day-row-stale", SEVERITY_WARNING, TRUST_LEDGER,
        "the day's row is not the sum of its hours, which were rolled up again later", .repaired_by_rollup = true},
    [CAUSE_MONTH_ROW_STALE] = {.id = "month-row-stale", SEVERITY_WARNING, TRUST_LEDGER,
        "the month's row is not the sum of its days, which were rolled up again later", .repaired_by_rollup = true},
    [CAUSE_MIXED_DELETED_FLAGS] = {.id = "mixed-deleted-flags", SEVERITY_WARNING, TRUST_LEDGER,
        "some of the period's rows are flagged as deleted, and its row sums only one kind"},
    [CAUSE_NOT_COVERED] = {.id = "not-covered", SEVERITY_NOTICE, TRUST_SREPORT,
        "sreport's figure includes time that the ledger has not read"},
    [CAUSE_ROUNDING] = {.id = "rounding", SEVERITY_NOTICE, TRUST_EITHER,
        "sreport rounds each figure to the unit that it prints"},
    [CAUSE_PLANNED_DOWN_HIDDEN] = {.id = "planned-down-hidden", SEVERITY_NOTICE, TRUST_LEDGER,
        "sreport 24.05.0 to 25.05.1 prints Planned in place of Planned Down"},

    [FINDING_UNEXPLAINED] = {.id = "unexplained", SEVERITY_ERROR,
        "narrow it down with `gpuledger reconcile --by hour`, and look for rows that were edited, deleted or loaded "
        "there",
        "sreport differs from the ledger and no cause accounts for it; this is only a notice while it is within "
        "`tolerance`"},
    [FINDING_NOTHING_COMPARED] = {.id = "nothing-compared", SEVERITY_WARNING,
        "check the window, or read it with `gpuledger run`",
        "the ledger has no figures for the window that `reconcile` was given"},
    [FINDING_TIMEZONE_DIFFERS] = {.id = "timezone-differs", SEVERITY_ERROR,
        "set `timezone` to the zone of slurmdbd's host",
        "slurmdbd's days begin at another time than those of the configured time zone"},
    [FINDING_BAD_ROW] = {.id = "bad-row", SEVERITY_ERROR,
        "correct the row and use `gpuledger run --full`, or acknowledge the finding",
        "a row of the source has an unreadable count or an impossible time, and is left out"},
    [FINDING_ROW_CHANGED] = {.id = "row-changed", SEVERITY_WARNING,
        "find out who changed it, and acknowledge the finding",
        "a row changed in the source after it had ended, and the ledger counts the new values; for a step this is a "
        "notice, and for more rows than a run lists it is an error"},
    [FINDING_ROW_VANISHED] = {.id = "row-vanished", SEVERITY_ERROR, "restore the row, or acknowledge the finding",
        "a row left the source without being purged, and the ledger goes on counting it; for an event or a "
        "reservation this is a warning"},
    [FINDING_RUNAWAY_FIXED] = {.id = "runaway-fixed", SEVERITY_NOTICE, "no action is needed",
        "an open job was closed at its start, as `sacctmgr show runawayjobs` does, so it no longer counts"},
    [FINDING_PURGED_UNREAD] = {.id = "purged-unread", SEVERITY_WARNING,
        "if slurmdbd archived the jobs, load them with `sacctmgr archive load` and use `gpuledger run --full`; then "
        "acknowledge the finding",
        "slurmdbd purged jobs before a run had read them, so that time is not covered"},
    [FINDING_TRACKING_STOPPED] = {.id = "tracking-stopped", SEVERITY_ERROR,
        "put gres/gpu back into AccountingStorageTRES, restart slurmctld, and acknowledge the finding",
        "the cluster stopped tracking GPUs, so their use is unknown and that time is not covered"},
    [FINDING_FUTURE_TIME] = {.id = "future-time", SEVERITY_WARNING,
        "check the clocks of the Slurm hosts, and correct the row",
        "a row of the source has a time far ahead of all the others, which the ledger ignores"},
    [FINDING_SOURCE_STOPPED] = {.id = "source-stopped", SEVERITY_ERROR,
        "check that slurmdbd is running and that `source` names its live database",
        "the source has had nothing new for more than a day; for a dump this is a warning"},
    [FINDING_DATABASE_RESTORED] = {.id = "database-restored", SEVERITY_WARNING,
        "no action is needed if you restored or rebuilt the database; otherwise check `source`",
        "the database lacks what it had at an earlier run, and the ledger goes on counting what it had read"},
    [FINDING_CLUSTER_RENAMED] = {.id = "cluster-renamed", SEVERITY_WARNING,
        "use the new name in the configuration and in scripts",
        "a cluster has a new name in the database, and its history goes on under that name"},
    [FINDING_CLUSTER_MISSING] = {.id = "cluster-missing", SEVERITY_WARNING,
        "if the cluster was retired, acknowledge the finding",
        "a cluster has left the database, and its history stays in the ledger"},
    [FINDING_INVENTORY_CHANGED] = {.id = "inventory-changed", SEVERITY_NOTICE,
        "if the old entry was a mistake, run with --correct-inventory",
        "the inventory gives a node other GPUs than before, which is taken for a change of hardware"},
    [FINDING_INVENTORY_DISAGREES] = {.id = "inventory-disagrees", SEVERITY_WARNING,
        "add an inventory entry with `from` and `to` that describes the nodes of that time",
        "Slurm registered other GPUs for some time than the inventory has, so the inventory is only a hint there"},
    [FINDING_NODE_OVER_CAPACITY] = {.id = "node-over-capacity", SEVERITY_WARNING,
        "correct the inventory, or check `sacctmgr show runawayjobs` if the job has no end",
        "jobs held more GPUs than the node has"},
    [FINDING_NODE_NOT_IN_INVENTORY] = {.id = "node-not-in-inventory", SEVERITY_WARNING,
        "add the node to an inventory file, even if it is retired",
        "a job ran on a node that the inventory or the cluster's registration does not list for that time"},
    [FINDING_TYPE_NOT_ON_NODE] = {.id = "type-not-on-node", SEVERITY_WARNING, "correct the inventory",
        "a job's row or capture names a GPU type that its nodes lack, and the ledger follows the job"},
    [FINDING_STEP_EXCEEDS_JOB] = {.id = "step-exceeds-job", SEVERITY_WARNING,
        "look at the job with `gpuledger explain`",
        "a step has more GPUs than its job can have had on those nodes, and is counted with the job's"},
    [FINDING_STEP_TYPE_MISMATCH] = {.id = "step-type-mismatch", SEVERITY_WARNING,
        "check the inventory, unless this is a notice",
        "a step is stored with a GPU type that its job did not hold there; where Slurm only guessed the type, this is "
        "a notice"},
    [FINDING_CAPTURE_CONFLICT] = {.id = "capture-conflict", SEVERITY_WARNING,
        "check that the captures come from this cluster",
        "a capture has other nodes, totals or types than the job's row, and the job is placed without it"},
    [FINDING_NODELIST_UNREADABLE] = {.id = "nodelist-unreadable", SEVERITY_WARNING, "look at the job's row",
        "a job's node list is empty, malformed or too long, so its GPU-seconds belong to no node"},
    [FINDING_RUNAWAY_JOB] = {.id = "runaway-job", SEVERITY_WARNING, "check with: sacctmgr show runawayjobs",
        "a job has no end although it is an hour past its time limit, or past `runaway_after` if it has no limit"},
    [FINDING_TYPE_NOT_TRACKED] = {.id = "type-not-tracked", SEVERITY_NOTICE,
        "add it to AccountingStorageTRES in slurm.conf",
        "nodes have a GPU type that Slurm does not track, so the ledger takes the type from the inventory"},
    [FINDING_GRES_NOT_TRACKED] = {.id = "gres-not-tracked", SEVERITY_NOTICE,
        "add it to AccountingStorageTRES in slurm.conf",
        "nodes have shards or MPS that Slurm does not track, so their use is unknown"},
    [FINDING_CLOSED_PERIOD_CORRECTED] = {.id = "closed-period-corrected", SEVERITY_WARNING,
        "decide whether those who received a statement need a restated one",
        "the figures of a closed period have changed since it was closed; if its total is the same, this is a notice"},
};
/* clang-format on */

const FindingKind *finding_kind(FindingCode code)
{
    return &KINDS[code];
}

const FindingKind *finding_kind_named(const char *id)
{
    for (FindingCode code = 0; code < FINDING_CODE_COUNT; code++) {
        if (strcmp(KINDS[code].id, id) == 0)
            return &KINDS[code];
    }
    return NULL;
}

const FindingKind *cause_named(const char *id)
{
    const FindingKind *kind = finding_kind_named(id);
    return kind != NULL && kind < &KINDS[CAUSE_COUNT] ? kind : NULL;
}

const char *severity_name(Severity severity)
{
    static const char *const names[] = {"notice", "warning", "error"};
    return names[severity];
}
