/* causes.h: every reason for which sreport can differ from the ledger. The ids are stable, and docs/causes.md lists
 * them. */
#pragma once

#include "model/facts.h"
#include "model/finding.h"

typedef enum {
    /* The rollup's rules for jobs */
    CAUSE_HELD_JOB,
    CAUSE_ELIGIBLE_AFTER_START,
    CAUSE_RESIZE_OVERLAP,
    CAUSE_PAST_HORIZON,
    CAUSE_JOB_IN_RESERVATION,
    CAUSE_RESERVATION_ROWS_OVERLAP,
    CAUSE_RESERVED_GPUS,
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
    CAUSE_REROLLED_AFTER_PURGE,
    CAUSE_JOBS_PURGED,
    CAUSE_EVENTS_PURGED,
    CAUSE_ROW_LEFT_BEHIND,
    CAUSE_NOT_ROLLED_UP,
    CAUSE_USAGE_PURGED,
    CAUSE_USAGE_MISSING,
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
    CAUSE_COUNT
} CauseId;

/* The id of a finding about a difference that no cause explains. Its amount is the size to hold against the tolerance.
 */
#define FINDING_UNEXPLAINED "unexplained"

static inline Severity unexplained_severity(int64_t amount, int64_t tolerance)
{
    return ABS(amount) > tolerance ? SEVERITY_ERROR : SEVERITY_NOTICE;
}

/* A difference this small is what an edit looks like, so circumstances alone do not explain it. */
enum { LONE_SECOND = 1 };

typedef enum { TRUST_LEDGER, TRUST_SREPORT, TRUST_EITHER } Trust;

typedef struct {
    const char *id;
    Severity severity;
    Trust trust;
    bool repaired_by_rollup;
    const char *meaning; /* one line, in lower case and with no full stop */
} Cause;

const Cause *cause_get(CauseId id);
/* NULL if no cause has that id. */
const Cause *cause_find(const char *id);

/* "trust the ledger", "trust sreport" or "both are right" */
const char *cause_advice(const Cause *cause);
/* The Slurm command that repairs `window`, to print and never to run. NULL if there is none, or if it would roll up
 * hours whose jobs are purged. The caller frees it. */
char *cause_repair_command(const Cause *cause, const Cluster *cluster, const Calendar *calendar, Window window);
