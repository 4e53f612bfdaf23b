#include "model/finding_kinds.h"

#include <string.h>

#define LEDGER_IS_RIGHT "the ledger is right, and no action is needed"

/* clang-format off */
static const FindingKind KINDS[FINDING_CODE_COUNT] = {
    [CAUSE_HELD_JOB] = {.id = "held-job", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "the job was held while it ran, and Slurm leaves such a job out of its sums"},
    [CAUSE_ELIGIBLE_AFTER_START] = {.id = "eligible-after-start", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "the job is recorded as eligible only after it started, and Slurm leaves out the hours before that"},
    [CAUSE_RESIZE_OVERLAP] = {.id = "resize-overlap", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "the job was resized, and Slurm counts part of that hour twice"},
    [CAUSE_SHRINK_NOT_RECORDED] = {.id = "shrink-not-recorded", SEVERITY_WARNING,
        "use the ledger's figure, which has bounds for such a job; no action is needed",
        "the job was resized, and Slurm before 21.08.7 counts it at its larger size throughout"},
    [CAUSE_PAST_HORIZON] = {.id = "past-horizon", SEVERITY_NOTICE,
        "no action is needed, since the next run catches up",
        "Slurm has counted a running job further than the ledger has read"},
    [CAUSE_JOB_IN_RESERVATION] = {.id = "job-in-reservation", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm does not count the GPUs of jobs in a reservation as allocated"},
    [CAUSE_RESERVATION_ROWS_OVERLAP] = {.id = "reservation-rows-overlap", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "a reservation has two records for the same time, so Slurm counts its jobs twice"},
    [CAUSE_RESERVED_GPUS] = {.id = "reserved-gpus", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm counts reserved GPUs as allocated, whether or not a job used them"},
    [CAUSE_RESERVED_CPUS] = {.id = "reserved-cpus", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm counts reserved CPUs as allocated, whether or not a job used them"},
    [CAUSE_TYPE_NOT_RECORDED] = {.id = "type-not-recorded", SEVERITY_WARNING,
        "the ledger is right; for later jobs, check that AccountingStorageTRES lists the type",
        "Slurm did not record which type of GPU the job held"},
    [CAUSE_TYPE_MISRECORDED] = {.id = "type-misrecorded", SEVERITY_WARNING,
        "no action is needed if the inventory is right; `gpuledger explain JOB` shows the evidence",
        "Slurm recorded more GPUs of a type than the job's nodes could give it"},
    [CAUSE_UNTYPED_COUNT_LOW] = {.id = "untyped-count-low", SEVERITY_WARNING,
        "the ledger is right; for later jobs, check that AccountingStorageTRES lists gres/gpu",
        "Slurm recorded a GPU total for the job that is missing or below the sum of its types"},
    [CAUSE_OVER_CAPACITY] = {.id = "over-capacity", SEVERITY_WARNING,
        "the ledger may be too high, so look for jobs that never ended with `sacctmgr show runawayjobs`",
        "the jobs' records add up to more GPUs than the cluster has, and Slurm caps each hour at capacity"},
    [CAUSE_ALLOCATED_CLAMPED] = {.id = "allocated-clamped", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm caps each hour at capacity, and its other miscounts took that hour over the cap"},
    [CAUSE_MAINTENANCE_RESERVATION] = {.id = "maintenance-reservation", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm counts a maintenance reservation only by the GPUs that it names, which is usually none"},
    [CAUSE_MAINTENANCE_EVENT] = {.id = "maintenance-event", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm leaves out the downtime of nodes that are marked as in maintenance"},
    [CAUSE_JOB_ON_DOWN_NODE] = {.id = "job-on-down-node", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm counts a node as wholly down although jobs still held GPUs on it"},
    [CAUSE_EVENT_COUNT_DIFFERS] = {.id = "event-count-differs", SEVERITY_WARNING,
        "no action is needed if the inventory is right; otherwise correct it",
        "Slurm's record of a node's downtime has another number of GPUs than the inventory"},
    [CAUSE_EVENT_OVERLAP] = {.id = "event-overlap", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "a node has two records of downtime for the same time, and Slurm counts both"},
    [CAUSE_POWERED_DOWN_AS_DOWN] = {.id = "powered-down-as-down", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "this Slurm release counts powered-down and future nodes as down"},
    [CAUSE_DOWN_IN_RESERVATION] = {.id = "down-in-reservation", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm miscounts the downtime of a node that is in a reservation"},
    [CAUSE_CONTROLLER_OUTAGE] = {.id = "controller-outage", SEVERITY_WARNING,
        "both figures are right, and no action is needed",
        "Slurm counts unused GPUs as down while slurmctld is not running"},
    [CAUSE_DOWNTIME_CLAMPED] = {.id = "downtime-clamped", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "allocated time and downtime add up to more than the capacity, so Slurm cuts the downtime"},
    [CAUSE_TYPED_CAPACITY_MISSING] = {.id = "typed-capacity-missing", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm recorded that the cluster has none of these GPUs, so it counts no idle time for them"},
    [CAUSE_CAPACITY_DIFFERS] = {.id = "capacity-differs", SEVERITY_WARNING,
        "correct the inventory or slurm.conf, whichever is wrong",
        "Slurm recorded another number of GPUs for the cluster than the inventory has"},
    [CAUSE_REGISTRATION_OVERLAP] = {.id = "registration-overlap", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "the cluster has two records of its size for the same time, and Slurm counts both"},
    [CAUSE_NOT_REGISTERED] = {.id = "not-registered", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm had no record of the cluster's size, so it made no sums for that time"},
    [CAUSE_TRES_NOT_TRACKED] = {.id = "tres-not-tracked", SEVERITY_WARNING,
        "the ledger is right; for later sums, add the resource to AccountingStorageTRES and restart slurmctld",
        "Slurm's record of the cluster's size does not list this resource, so it made no sums for it"},
    [CAUSE_LATE_RECORD] = {.id = "late-record", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "the job's start or end reached slurmdbd after it had added that hour up", .repaired_by_rollup = true},
    [CAUSE_LATE_EVENT] = {.id = "late-event", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "a node's downtime was reported to slurmdbd after it had added that hour up", .repaired_by_rollup = true},
    [CAUSE_WAITED_FOR_BOOT] = {.id = "waited-for-boot", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm counted the time that the job waited for its nodes to boot, and then moved the job's start"},
    [CAUSE_REROLLED_AFTER_PURGE] = {.id = "rerolled-after-purge", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "slurmdbd added the hour up again after it had purged these jobs"},
    [CAUSE_JOBS_PURGED] = {.id = "jobs-purged", SEVERITY_NOTICE,
        "use sreport's figure, or name slurmdbd's archives of those jobs in `source.archives`",
        "slurmdbd purged jobs of this time before the ledger could read them"},
    [CAUSE_EVENTS_PURGED] = {.id = "events-purged", SEVERITY_NOTICE,
        "use sreport's figure, or name slurmdbd's archives of those events in `source.archives`",
        "slurmdbd purged its records of downtime before the ledger could read them"},
    [CAUSE_ROW_LEFT_BEHIND] = {.id = "row-left-behind", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "slurmdbd added the hour up again, but kept the old sum as well"},
    [CAUSE_NOT_ROLLED_UP] = {.id = "not-rolled-up", SEVERITY_NOTICE, LEDGER_IS_RIGHT,
        "slurmdbd has not added this time up yet"},
    [CAUSE_USAGE_PURGED] = {.id = "usage-purged", SEVERITY_NOTICE, LEDGER_IS_RIGHT,
        "slurmdbd has purged its sums for this time"},
    [CAUSE_USAGE_MISSING] = {.id = "usage-missing", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "slurmdbd has gone past this time without making sums for it", .repaired_by_rollup = true},
    [CAUSE_SUMS_NOT_READ] = {.id = "sums-not-read", SEVERITY_NOTICE,
        "compare with sreport's output, through `--sreport` or `--sreport-file`",
        "this time was read from sacct, which does not show slurmdbd's sums"},
    [CAUSE_ASSOCIATION_TRES_DROPPED] = {.id = "association-tres-dropped", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm before 19.05.7 and 20.02.3 counts only the GPU types of a user's first job in each hour",
        .repaired_by_rollup = true},
    [CAUSE_RESERVATION_IDLE_SHARE] = {.id = "reservation-idle-share", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "Slurm charges a reservation's unused GPUs to the accounts and users that may use it"},
    [CAUSE_ASSOCIATION_UNKNOWN] = {.id = "association-unknown", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "the usage belongs to an association that slurmdbd does not have, so no account shows it"},
    [CAUSE_ASSOCIATION_OUTSIDE_ROOT] = {.id = "association-outside-root", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "the association is not under root in slurmdbd's tree of accounts, so root's line leaves it out"},
    [CAUSE_DAY_ROW_STALE] = {.id = "day-row-stale", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "slurmdbd added some hours up again, but not their day", .repaired_by_rollup = true},
    [CAUSE_MONTH_ROW_STALE] = {.id = "month-row-stale", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "slurmdbd added some days up again, but not their month", .repaired_by_rollup = true},
    [CAUSE_MIXED_DELETED_FLAGS] = {.id = "mixed-deleted-flags", SEVERITY_WARNING, LEDGER_IS_RIGHT,
        "some of slurmdbd's sums are marked as deleted, and its total has only those or only the others"},
    [CAUSE_NOT_COVERED] = {.id = "not-covered", SEVERITY_NOTICE,
        "use sreport's figure, or read that time with `gpuledger run`",
        "sreport's figure includes time that the ledger has not read"},
    [CAUSE_ROUNDING] = {.id = "rounding", SEVERITY_NOTICE,
        "no action is needed; `sreport -t seconds` gives exact figures",
        "sreport rounds each figure to the unit that it prints"},
    [CAUSE_PLANNED_DOWN_HIDDEN] = {.id = "planned-down-hidden", SEVERITY_NOTICE,
        "the ledger is right; to see the column, add PlannedDown to sreport's `format=`",
        "sreport 24.05.0 to 25.05.1 prints Planned in place of Planned Down"},

    [FINDING_UNEXPLAINED] = {.id = "unexplained", SEVERITY_ERROR,
        "narrow it down with `gpuledger reconcile --by hour`, and look for rows that were edited, deleted or loaded "
        "from an archive",
        "sreport differs from the ledger and no cause accounts for it; this is only a notice while it is within "
        "`tolerance`"},
    [FINDING_NOTHING_COMPARED] = {.id = "nothing-compared", SEVERITY_WARNING,
        "check the window, or read it with `gpuledger run`",
        "the ledger has no figures for the window that `reconcile` was given"},
    [FINDING_TIMEZONE_DIFFERS] = {.id = "timezone-differs", SEVERITY_ERROR,
        "set `timezone` to the zone of slurmdbd's host and run again, which keeps the ledger; if that host has "
        "changed its zone since, acknowledge the finding",
        "slurmdbd's days begin at another time than the ledger's, so their sums cannot be compared"},
    [FINDING_BAD_ROW] = {.id = "bad-row", SEVERITY_ERROR,
        "correct the row, or acknowledge the finding",
        "a row of the source has an unreadable count or an impossible time, and is left out"},
    [FINDING_BAD_ARCHIVE] = {.id = "bad-archive", SEVERITY_WARNING,
        "if slurmdbd is still writing it, wait for the next run; if its release is unknown, keep it and upgrade "
        "gpuledger; otherwise make it readable, replace it or remove it",
        "an archive file is unreadable, damaged, half written or from an unknown release, and adds nothing"},
    [FINDING_ARCHIVE_OLDER] = {.id = "archive-older-than-database", SEVERITY_WARNING,
        "if the database was rebuilt, read those archives beside a dump of the old one; otherwise acknowledge the "
        "finding",
        "archives were written before the cluster was added to the database, which may number GPU types and "
        "associations differently"},
    [FINDING_ROW_CHANGED] = {.id = "row-changed", SEVERITY_WARNING,
        "find out who changed it, and then acknowledge the finding",
        "a row changed in the source after it had ended, and the ledger counts the new values; for a step this is a "
        "notice, and for more rows than a run lists it is an error"},
    [FINDING_ROW_VANISHED] = {.id = "row-vanished", SEVERITY_ERROR,
        "restore the row, or acknowledge the finding if it was meant to go",
        "a row left the source without being purged, and the ledger goes on counting it; for an event or a "
        "reservation this is a warning"},
    [FINDING_RUNAWAY_FIXED] = {.id = "runaway-fixed", SEVERITY_NOTICE,
        "no action is needed",
        "an open job was closed at its start, as `sacctmgr show runawayjobs` does, so it no longer counts"},
    [FINDING_PURGED_UNREAD] = {.id = "purged-unread", SEVERITY_WARNING,
        "if slurmdbd archived the jobs, name the folder in `source.archives`; otherwise acknowledge the finding",
        "jobs left slurmdbd before a run had read them, so that time is not covered; for time before the ledger's "
        "first run this is a notice"},
    [FINDING_TRACKING_STOPPED] = {.id = "tracking-stopped", SEVERITY_ERROR,
        "put gres/gpu back into AccountingStorageTRES and restart slurmctld",
        "Slurm stopped recording the cluster's GPUs, so their use is unknown and that time is not covered; once it "
        "records them again, this is a warning"},
    [FINDING_FUTURE_TIME] = {.id = "future-time", SEVERITY_WARNING,
        "check the clocks of the Slurm hosts, and correct the row or acknowledge the finding",
        "a row of the source has a time far ahead of all the others, so the ledger does not take it for the present; "
        "for the end of a job this is an error"},
    [FINDING_SOURCE_STOPPED] = {.id = "source-stopped", SEVERITY_ERROR,
        "check that slurmdbd is running, and that `source` names its live database or a fresh dump",
        "the source has had nothing new for more than a day, so the ledger is falling behind; for a dump this is a "
        "warning"},
    [FINDING_DATABASE_RESTORED] = {.id = "database-restored", SEVERITY_WARNING,
        "no action is needed if you restored or rebuilt the database; otherwise check `source`",
        "the database lacks rows that it had at an earlier run, as after a restore, and the ledger goes on counting "
        "them"},
    [FINDING_CLUSTER_RENAMED] = {.id = "cluster-renamed", SEVERITY_WARNING,
        "use the new name in the configuration and in scripts",
        "a cluster has a new name in the database, and its history goes on under that name"},
    [FINDING_CLUSTER_MISSING] = {.id = "cluster-missing", SEVERITY_WARNING,
        "acknowledge the finding if the cluster was retired; otherwise check `source`",
        "a cluster is no longer in the database, and its history stays in the ledger"},
    [FINDING_AMBIGUOUS_TIME] = {.id = "ambiguous-time", SEVERITY_WARNING,
        "save the output with SLURM_TIME_FORMAT=%s, or acknowledge the finding",
        "the output of sacct or sacctmgr has a local time in the repeated hour of an autumn night, and nothing settles "
        "which is meant"},
    [FINDING_PRIVATE_DATA] = {.id = "private-data", SEVERITY_ERROR,
        "run as a Slurm operator, or acknowledge the finding if those jobs are all that you report on",
        "PrivateData lets sacct show only the jobs of the user and of the accounts that they coordinate; where it "
        "hides only events, reservations or other users' associations this is a warning"},
    [FINDING_INVENTORY_CHANGED] = {.id = "inventory-changed", SEVERITY_WARNING,
        "no action is needed if the hardware changed; if the old entry was a mistake, run with --correct-inventory",
        "the inventory gives a node other GPUs than before, which is taken for a change of hardware"},
    [FINDING_INVENTORY_DISAGREES] = {.id = "inventory-disagrees", SEVERITY_WARNING,
        "add an inventory entry with `from` and `to` that describes the nodes of that time",
        "Slurm recorded other GPUs for the cluster than the inventory has, so for that time the inventory is only a "
        "hint"},
    [FINDING_NODE_OVER_CAPACITY] = {.id = "node-over-capacity", SEVERITY_WARNING,
        "correct the inventory, or if a job has no end, look for it with `sacctmgr show runawayjobs`",
        "jobs held more GPUs than the node has", .recurs_daily = true},
    [FINDING_NODE_NOT_IN_INVENTORY] = {.id = "node-not-in-inventory", SEVERITY_WARNING,
        "add the node to an inventory file, even if it is retired",
        "a job ran on a node that the inventory or the cluster's registration does not list for that time",
        .recurs_daily = true},
    [FINDING_TYPE_NOT_ON_NODE] = {.id = "type-not-on-node", SEVERITY_WARNING,
        "correct the inventory",
        "a job's row or capture names a GPU type that its nodes lack, and the ledger follows the job",
        .recurs_daily = true},
    [FINDING_STEP_EXCEEDS_JOB] = {.id = "step-exceeds-job", SEVERITY_WARNING,
        "no total is affected, so no action is needed; `gpuledger explain JOB` shows the evidence",
        "a step has more GPUs than its job can have had on those nodes, and only the job's are counted",
        .recurs_daily = true},
    [FINDING_STEP_TYPE_MISMATCH] = {.id = "step-type-mismatch", SEVERITY_WARNING,
        "check the inventory, unless Slurm only guessed the type",
        "a step is stored with a GPU type that its job did not hold there; where Slurm only guessed the type, this "
        "is a notice", .recurs_daily = true},
    [FINDING_CAPTURE_CONFLICT] = {.id = "capture-conflict", SEVERITY_WARNING,
        "check that the captures come from this cluster",
        "a capture has other nodes, totals or types than the job's row, and the job is placed without it",
        .recurs_daily = true},
    [FINDING_NODELIST_UNREADABLE] = {.id = "nodelist-unreadable", SEVERITY_WARNING,
        "correct the node list in the job's row, or acknowledge the finding",
        "a job's node list is empty, malformed or too long, so its GPU-seconds belong to no node",
        .recurs_daily = true},
    [FINDING_RUNAWAY_JOB] = {.id = "runaway-job", SEVERITY_WARNING,
        "see whether `sacctmgr show runawayjobs` lists it, and let that command fix it",
        "a job has no end although it is an hour past its time limit, or past `runaway_after` if it has no limit"},
    [FINDING_TYPE_NOT_TRACKED] = {.id = "type-not-tracked", SEVERITY_NOTICE,
        "to have Slurm record it for later jobs, add it to AccountingStorageTRES in slurm.conf",
        "nodes have a GPU type that Slurm does not track, so the ledger takes the type from the inventory"},
    [FINDING_GRES_NOT_TRACKED] = {.id = "gres-not-tracked", SEVERITY_NOTICE,
        "to have Slurm record it for later jobs, add it to AccountingStorageTRES in slurm.conf",
        "nodes have shards or MPS that Slurm does not track, so their use is unknown"},
    [FINDING_GRES_NOT_COUNTED] = {.id = "gres-not-counted", SEVERITY_NOTICE,
        "if they are GPUs or MIG instances, make them a type of `gpu` in slurm.conf and gres.conf, so that later jobs "
        "count",
        "nodes have a GRES that looks like GPUs but is not called gpu, shard or mps, so its use is not counted"},
    [FINDING_CLOSED_PERIOD_CORRECTED] = {.id = "closed-period-corrected", SEVERITY_WARNING,
        "decide whether those who received a statement need a restated one",
        "the figures of a closed period have changed since it was closed; if its total is the same, this is a "
        "notice"},
    [FINDING_CLOSED_TERMS_DIFFER] = {.id = "closed-terms-differ", SEVERITY_WARNING,
        "if the period was closed with wrong terms, `gpuledger reopen` it and close it again; otherwise give the new "
        "award or rate a `from` date",
        "the configured awards or rates would give other figures than those with which a period was closed"},
    [FINDING_GRANT_NEARLY_USED] = {.id = "grant-nearly-used", SEVERITY_WARNING,
        "tell the award's holder, and acknowledge this finding",
        "an award has used 90% of its grant"},
    [FINDING_GRANT_USED_UP] = {.id = "grant-used-up", SEVERITY_WARNING,
        "raise the grant or end the award, or else acknowledge this finding; later usage is still charged to it",
        "an award has used all of its grant"},
    [FINDING_RULE_MATCHES_NOTHING] = {.id = "rule-matches-nothing", SEVERITY_NOTICE,
        "check its spelling in the configuration",
        "no job in the ledger matches a factor, a bundle or an award that narrows its accounts"},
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
