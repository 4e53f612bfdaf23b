/* finding_kinds.h: every kind of finding, including each cause for which sreport can differ from the ledger.
 *
 * To add one, give it a value here, a row in finding_kinds.c and a row in docs/reference/findings.md. A test compares
 * the last two. Ids are stored in ledgers and used in scripts, so they never change. */
#pragma once

#include <stdbool.h>

typedef enum { SEVERITY_NOTICE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef enum {
    /* The rollup's rules for jobs */
    CAUSE_HELD_JOB,
    CAUSE_ELIGIBLE_AFTER_START,
    CAUSE_RESIZE_OVERLAP,
    CAUSE_SHRINK_NOT_RECORDED,
    CAUSE_PAST_HORIZON,
    CAUSE_JOB_IN_RESERVATION,
    CAUSE_RESERVATION_ROWS_OVERLAP,
    CAUSE_RESERVED_GPUS,
    CAUSE_RESERVED_CPUS,
    CAUSE_TYPE_NOT_RECORDED,
    CAUSE_TYPE_MISRECORDED,
    CAUSE_UNTYPED_COUNT_LOW,
    CAUSE_OVER_CAPACITY,
    CAUSE_ALLOCATED_CLAMPED,
    /* Its rules for downtime and capacity */
    CAUSE_MAINTENANCE_RESERVATION,
    CAUSE_MAINTENANCE_EVENT,
    CAUSE_JOB_ON_DOWN_NODE,
    CAUSE_EVENT_COUNT_DIFFERS,
    CAUSE_EVENT_OVERLAP,
    CAUSE_POWERED_DOWN_AS_DOWN,
    CAUSE_DOWN_IN_RESERVATION,
    CAUSE_CONTROLLER_OUTAGE,
    CAUSE_DOWNTIME_CLAMPED,
    CAUSE_TYPED_CAPACITY_MISSING,
    CAUSE_CAPACITY_DIFFERS,
    CAUSE_REGISTRATION_OVERLAP,
    CAUSE_NOT_REGISTERED,
    CAUSE_TRES_NOT_TRACKED,
    /* Stored hours that today's rows would not give */
    CAUSE_LATE_RECORD,
    CAUSE_LATE_EVENT,
    CAUSE_WAITED_FOR_BOOT,
    CAUSE_REROLLED_AFTER_PURGE,
    CAUSE_JOBS_PURGED,
    CAUSE_EVENTS_PURGED,
    CAUSE_ROW_LEFT_BEHIND,
    CAUSE_NOT_ROLLED_UP,
    CAUSE_USAGE_PURGED,
    CAUSE_USAGE_MISSING,
    CAUSE_SUMS_NOT_READ,
    /* The account report */
    CAUSE_ASSOCIATION_TRES_DROPPED,
    CAUSE_RESERVATION_IDLE_SHARE,
    CAUSE_ASSOCIATION_UNKNOWN,
    CAUSE_ASSOCIATION_OUTSIDE_ROOT,
    /* Days, months and sreport's print */
    CAUSE_DAY_ROW_STALE,
    CAUSE_MONTH_ROW_STALE,
    CAUSE_MIXED_DELETED_FLAGS,
    CAUSE_NOT_COVERED,
    CAUSE_ROUNDING,
    CAUSE_PLANNED_DOWN_HIDDEN,
    CAUSE_COUNT,

    /* The rest are not causes. The first stands for a difference that has none. */
    FINDING_UNEXPLAINED = CAUSE_COUNT,
    FINDING_NOTHING_COMPARED,
    FINDING_TIMEZONE_DIFFERS,
    /* Reading the source */
    FINDING_BAD_ROW,
    FINDING_BAD_ARCHIVE,
    FINDING_ARCHIVE_OLDER,
    FINDING_ROW_CHANGED,
    FINDING_ROW_VANISHED,
    FINDING_RUNAWAY_FIXED,
    FINDING_PURGED_UNREAD,
    FINDING_TRACKING_STOPPED,
    FINDING_FUTURE_TIME,
    FINDING_SOURCE_STOPPED,
    FINDING_DATABASE_RESTORED,
    FINDING_CLUSTER_RENAMED,
    FINDING_CLUSTER_MISSING,
    FINDING_AMBIGUOUS_TIME,
    FINDING_PRIVATE_DATA,
    FINDING_INVENTORY_CHANGED,
    FINDING_INVENTORY_DISAGREES,
    /* Placing jobs */
    FINDING_NODE_OVER_CAPACITY,
    FINDING_NODE_NOT_IN_INVENTORY,
    FINDING_TYPE_NOT_ON_NODE,
    FINDING_STEP_EXCEEDS_JOB,
    FINDING_STEP_TYPE_MISMATCH,
    FINDING_CAPTURE_CONFLICT,
    FINDING_NODELIST_UNREADABLE,
    /* The cluster as it is now */
    FINDING_RUNAWAY_JOB,
    FINDING_TYPE_NOT_TRACKED,
    FINDING_GRES_NOT_TRACKED,
    FINDING_GRES_NOT_COUNTED,
    /* Closed periods */
    FINDING_CLOSED_PERIOD_CORRECTED,
    FINDING_CLOSED_TERMS_DIFFER,
    /* Awards and charging rules */
    FINDING_GRANT_NEARLY_USED,
    FINDING_GRANT_USED_UP,
    FINDING_RULE_MATCHES_NOTHING,
    FINDING_CODE_COUNT
} FindingCode;

/* The two texts start in lower case and have no full stop, so that they fit into a sentence. */
typedef struct {
    const char *id;
    Severity severity; /* the usual one; the meaning says when a finding has another */
    const char *advice;
    const char *meaning;
    bool repaired_by_rollup; /* `sacctmgr rollup` removes the difference */
    bool recurs_daily;       /* one fault gives a finding for each day that it lasts, so only the first is news */
} FindingKind;

const FindingKind *finding_kind(FindingCode code);
/* NULL if no kind has that id. */
const FindingKind *finding_kind_named(const char *id);
/* As finding_kind_named(), but NULL for a kind that is not a cause. */
const FindingKind *cause_named(const char *id);

/* notice, warning or error */
const char *severity_name(Severity severity);
