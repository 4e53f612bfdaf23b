/* findings.h: stored findings and their acknowledgements. A finding is the same one from run to run if its cluster,
 * id, subject and window.from are. Storing it again unchanged moves only its last-seen time. */
#pragma once

#include "ledger/ledger.h"
#include "model/finding.h"

/* The check that reports a finding. The values are stored. */
typedef enum {
    SCOPE_PLACEMENT,   /* placing a day's jobs */
    SCOPE_BALANCE,     /* reconciling a day's hours */
    SCOPE_TABLES,      /* comparing a month's day and month rows with the finer ones */
    SCOPE_CLUSTER,     /* the cluster as it is now */
    SCOPE_RECORD,      /* something that happened once, which no later check can find again */
    SCOPE_SOURCE_ROWS, /* malformed rows in the source */
    SCOPE_NODES,       /* holding the nodes' history against the registrations */
    SCOPE_COVERAGE,    /* the time that is not covered */
    SCOPE_SOURCE,      /* the source as it is now */
    SCOPE_ARCHIVES,    /* the archive files that cannot be used */
    SCOPE_INVENTORY,   /* the inventory as it is now */
    SCOPE_TERMS,       /* comparing closed periods with the configured awards and rates */
    SCOPE_CHARGING,    /* the use of grants, and rules that match nothing */
} FindingScope;

typedef enum {
    FINDING_OPEN = 1 << 0,
    FINDING_ACKNOWLEDGED = 1 << 1, /* it still holds, and its amount has not changed since */
    FINDING_RESOLVED = 1 << 2,
    FINDING_UNRESOLVED = FINDING_OPEN | FINDING_ACKNOWLEDGED,
    FINDING_ANY_STATE = FINDING_UNRESOLVED | FINDING_RESOLVED,
} FindingState;

typedef struct {
    int64_t time;
    const char *who, *reason; /* interned */
    int64_t amount;           /* the finding's, at that time */
} Acknowledgement;

typedef struct {
    int64_t number;
    const char *cluster; /* interned */
    Finding finding;
    FindingState state;
    int64_t first_seen, last_seen;
    int64_t resolved_at;             /* or 0 */
    bool unannounced;                /* new, back or changed since ledger_announce_finding() */
    Acknowledgement acknowledgement; /* the latest, even if it has lapsed; all zero if there is none */
} StoredFinding;

/* A member that is zero matches everything. The exception is `states`, where zero means FINDING_OPEN. */
typedef struct {
    FindingState states;
    Window window; /* findings that are not tied to a time match every window */
    const char *cluster;
    Severity severity; /* this or graver */
    const char *id;
    int64_t number;
} FindingFilter;

/* Stores what a check found for `day`, which is 0 if it is not tied to one. What the check found before and no longer
 * does is resolved, unless another day still reports it. */
void ledger_replace_findings(Ledger *ledger, const Cluster *cluster, FindingScope scope, int64_t day,
                             const GPtrArray *findings, int64_t now);
/* Likewise, but resolves nothing. */
void ledger_add_findings(Ledger *ledger, const Cluster *cluster, FindingScope scope, int64_t day,
                         const GPtrArray *findings, int64_t now);
void ledger_resolve_finding(Ledger *ledger, const Cluster *cluster, const char *id, const char *subject, int64_t now);
/* Resolves what the checks of single days and months have reported, on every cluster. */
void ledger_resolve_daily_findings(Ledger *ledger, int64_t now);
void ledger_set_finding_severity(Ledger *ledger, int64_t number, Severity severity);
/* A finding that is added later gets a larger number. */
int64_t ledger_last_finding_number(Ledger *ledger);
/* Removes the resolved findings with a larger number than `after`. */
void ledger_drop_passing_findings(Ledger *ledger, int64_t after);
/* Records that every unresolved finding was seen again. */
void ledger_touch_findings(Ledger *ledger, int64_t now);

void ledger_announce_finding(Ledger *ledger, int64_t number);
/* Whether a finding with the same cluster and id has been announced, even one that is resolved by now. */
bool ledger_has_announced_kind(Ledger *ledger, const StoredFinding *like);
/* Whether an unresolved one with the same cluster, id and subject has been, and is at least as grave. */
bool ledger_has_announced_subject(Ledger *ledger, const StoredFinding *like);

/* An array of StoredFinding that owns their text. */
GArray *stored_findings_new(void);
/* StoredFinding, the gravest first and then by cluster and time. The caller owns the array, which owns the text. */
GArray *ledger_findings(Ledger *ledger, const FindingFilter *filter);
/* `stored` lasts for the call only, unless the visitor takes it over and leaves it zeroed. */
typedef void (*FindingVisitor)(StoredFinding *stored, void *context);
/* The same, one at a time. The visitor must not ask for findings itself. */
void ledger_visit_findings(Ledger *ledger, const FindingFilter *filter, FindingVisitor visit, void *context);

void ledger_acknowledge_finding(Ledger *ledger, int64_t number, const char *who, const char *reason, int64_t now);
/* Every Acknowledgement of a finding, oldest first. The caller owns the array. */
GArray *ledger_acknowledgements(Ledger *ledger, int64_t number);

/* open, acknowledged or resolved */
const char *finding_state_name(FindingState state);
