/* facts.h: slurmdbd's rows, with the differences between its schemas evened out. Times are Unix seconds, 0 for "not
 * yet". Text is valid UTF-8. A name marked "interned" comes from g_intern_string() and is compared by pointer. */
#pragma once

#include "base/calendar.h"
#include "model/tres.h"

/* A Slurm release series as year * 100 + month: 1905, 2205, 2605. */
typedef int32_t Release;

enum {
    JOB_STATE_REQUEUED = 1024,
    JOB_STATE_RESIZING = 8192,
    JOB_STATE_REVOKED = 524288,
    JOB_FLAG_START_RECEIVED = 16, /* only 22.05 and later set it, so it shows how old a row can be */
};

#define SLURM_NO_VALUE UINT32_C(4294967294)

/* How the submit line asked for GPUs. Only a hint, since #SBATCH lines are not recorded. */
typedef enum { REQUEST_UNKNOWN, REQUEST_PER_NODE, REQUEST_PER_JOB, REQUEST_PER_TASK } RequestShape;

/* A number that the source did not give, or that was purged before a ledger stored such numbers. It is not zero. */
enum { AMOUNT_UNKNOWN = -1 };

/* What a job asked for, from tres_req. If that is unknown, `tres` is NULL and the numbers are AMOUNT_UNKNOWN. */
typedef struct {
    const TresSet *tres;
    int64_t memory_mb, nodes, billing;
} TresRequest;
#define REQUEST_NOT_RECORDED ((TresRequest){NULL, AMOUNT_UNKNOWN, AMOUNT_UNKNOWN, AMOUNT_UNKNOWN})

/* The CPUs, memory and billing TRES of a job, node, reservation or cluster. */
typedef struct {
    int64_t cpus, memory_mb, billing;
} CpuCounts;

typedef struct {
    uint64_t key; /* job_db_inx */
    int64_t submit, eligible, start, end;
    int64_t modified;
    int64_t memory_mb;
    const TresSet *tres;
    const char *nodelist;  /* "" if it has none */
    const char *name;      /* "" if it has none */
    const char *account;   /* interned; NULL if the row has none */
    const char *partition; /* interned; NULL if the row has none */
    uint32_t id;
    uint32_t array_id, array_task; /* 0 and 0 outside an array */
    uint32_t het_id, het_offset;   /* 0 and 0 outside a heterogeneous job */
    uint32_t association, uid, gid, qos, reservation;
    uint32_t state, flags, exit_code;
    uint32_t time_limit; /* minutes; 0 if unlimited or unknown */
    uint32_t node_count, cpus, cpus_requested;
    RequestShape shape;
    const char *wckey, *comment; /* "" if it has none; NULL if unknown */
    const char *admin_comment; /* may be NULL. It is not stored: only `gpu_use` is made of it, as it leaves a source */
    const char *gpu_use;       /* see gpu_use.h; NULL if nothing measured the job */
    int64_t billing;           /* Slurm's billing TRES; may be AMOUNT_UNKNOWN */
    TresRequest requested;
    Release release; /* of the controller when the row was first read; the row itself may be older */
} JobRow;

/* The numbers of 20.11 and later, whatever the schema. */
enum { STEP_EXTERN = -4, STEP_BATCH = -5, STEP_INTERACTIVE = -6 };

typedef struct {
    uint64_t job_key;
    int64_t start, end;
    const TresSet *tres;
    const char *nodelist;
    int32_t id;
    int32_t het_component; /* -1 if it has none */
} StepRow;

/* sacct gives only how long a job was suspended in all. That is kept as a suspension with this start. */
enum { SUSPENSION_UNDATED = 1 };

typedef struct {
    uint64_t job_key;
    int64_t start, end;
} SuspensionRow;

typedef struct {
    int64_t start, end;
    const char *node;          /* interned; NULL for the cluster's registrations and outages */
    const char *cluster_nodes; /* a registration's hostlist, else "" */
    const char *reason;
    const TresSet *tres;
    uint32_t state;
    CpuCounts counts; /* 0 where unknown */
    /* Known to the ledger only. If a run saw the event open after its end, slurmdbd may have counted it up to this. */
    int64_t open_until;
} EventRow;

static inline Window event_window(const EventRow *event)
{
    return (Window){event->start, event->end != 0 ? event->end : TIME_MAX};
}

static inline bool event_is_power_down(const EventRow *event)
{
    enum { POWERED_DOWN_FLAG = 0x1000 };
    return (event->state & POWERED_DOWN_FLAG) != 0;
}

typedef struct {
    int64_t start, end;
    int64_t forced_start; /* time_force; 0 before 25.05 */
    uint64_t flags;
    const char *name, *nodelist;
    const char *associations; /* assoclist: ids between commas */
    const TresSet *tres;
    uint32_t id;
    int64_t cpus; /* 0 if unknown */
} ReservationRow;

static inline Window reservation_window(const ReservationRow *row)
{
    return (Window){MAX(row->start, row->forced_start), row->end};
}

static inline bool reservation_is_maintenance(const ReservationRow *row)
{
    enum { MAINTENANCE_FLAG = 0x1 };
    return (row->flags & MAINTENANCE_FLAG) != 0;
}

typedef struct {
    uint32_t id;
    const char *account;   /* interned */
    const char *user;      /* interned; NULL on an account's own row */
    const char *partition; /* interned; NULL if not tied to one */
    const char *parent;    /* interned; NULL on root and on users' rows */
    const char *lineage;   /* interned; NULL before 23.11 */
    int32_t left, right;   /* lft and rgt; 0 since 25.05 */
    bool deleted;
    int64_t created; /* the ledger does not keep it */
} AssociationRow;

/* Where an account stood in the tree from some time on, as the runs saw it. */
typedef struct {
    const char *account; /* interned */
    const char *parent;  /* interned; NULL for root */
    int64_t since;       /* 0 for the first that was seen */
} AccountParent;

/* The same as the configuration states it, for a ledger that was not there to see it. */
typedef struct {
    const char *cluster; /* interned; NULL for every cluster */
    AccountParent place;
} AccountHistoryEntry;

typedef struct {
    uint32_t id;
    const char *name; /* interned */
    int64_t created;  /* the ledger does not keep it */
} QosRow;

/* A restored or rebuilt database gives the ids of associations and QOS out again. This is what an id stood for before,
 * and still does for the jobs that had ended by `until`. */
typedef struct {
    bool is_qos;
    uint32_t id;
    int64_t until;
    const char *name;    /* interned: the QOS, or the association's user */
    const char *account; /* interned; NULL for a QOS */
} FormerOwner;

/* A row of a cluster's hour, day or month usage table. */
typedef struct {
    Grain grain;
    const Tres *tres;
    int64_t start, created, modified;
    int64_t count, allocated, down, planned_down, idle, planned, overcommitted;
    int64_t seen;    /* in the ledger: the last run that found it in the source, or 0 once it is gone */
    Release release; /* of slurmdbd when these values were first read */
    bool deleted;
} UsageRow;

/* A row of an association usage table. */
typedef struct {
    Grain grain;
    uint32_t association;
    const Tres *tres;
    int64_t start, modified, allocated;
} AccountUsageRow;

/* Whether slurmdbd made a cluster's row so long after an association's that the latter is from before a purge. */
static inline bool is_rolled_anew(int64_t cluster_row_created, int64_t account_row_modified)
{
    return cluster_row_created > account_row_modified + HOUR_SECONDS;
}

typedef struct {
    const char *name; /* interned */
    int64_t created;
    Release release;                /* slurmdbd's, from the schema */
    Release controller_release;     /* from rpc_version; never above `release` */
    int64_t rolled_to[GRAIN_COUNT]; /* last_ran_table */
    int64_t horizon;                /* how far slurmdbd has got: see horizon.h */
    /* Known to the ledger only: */
    int64_t ledger_id;
    const char *former_names;   /* interned, one to a line; NULL if it was never renamed */
    bool migrated;              /* no run has read it since the ledger's format changed */
    int64_t jobs_purged_before; /* how far any run has found that a purge reached unread time; or 0 */
    int64_t last_purged_end;    /* of the jobs that were purged after a run had read them; or 0 */
    /* Both are 0, unless this is the cluster as a close froze it. `ledger_id` is then that of the frozen copy. */
    int64_t closing, original_id;
    bool with_cpus; /* see cluster_with_cpus() in cpus.h */
} Cluster;
