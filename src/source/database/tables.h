/* tables.h: the tables and columns of slurmdbd that are read, from a server and from a dump alike. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TABLE_CLUSTER,
    TABLE_TRES,
    TABLE_QOS,
    /* Each cluster has its own: */
    TABLE_LAST_RAN,
    TABLE_JOB,
    TABLE_STEP,
    TABLE_SUSPEND,
    TABLE_EVENT,
    TABLE_RESERVATION,
    TABLE_ASSOCIATION,
    TABLE_USAGE_HOUR, /* the three in the order of Grain */
    TABLE_USAGE_DAY,
    TABLE_USAGE_MONTH,
    TABLE_ACCOUNT_USAGE_HOUR,
    TABLE_ACCOUNT_USAGE_DAY,
    TABLE_ACCOUNT_USAGE_MONTH,
    TABLE_KIND_COUNT
} TableKind;

/* A row's values as text, indexed by the enums below. NULL is SQL's NULL, or a column that the schema lacks. */
typedef const char *const *Fields;

enum { FIELD_LIMIT = 40 };

enum { CLUSTER_NAME, CLUSTER_CREATED, CLUSTER_DELETED, CLUSTER_RPC_VERSION };
enum { TRES_ID, TRES_TYPE, TRES_NAME };
enum { QOS_ID, QOS_NAME, QOS_CREATED };
enum {
    JOB_KEY,
    JOB_SUBMIT,
    JOB_START,
    JOB_END,
    JOB_MODIFIED,
    JOB_TRES,
    JOB_ELIGIBLE,
    JOB_NODELIST,
    JOB_NAME,
    JOB_ACCOUNT,
    JOB_PARTITION,
    JOB_ID,
    JOB_ARRAY_ID,
    JOB_ARRAY_TASK,
    JOB_HET_ID,
    JOB_HET_OFFSET,
    JOB_ASSOCIATION,
    JOB_UID,
    JOB_GID,
    JOB_QOS,
    JOB_RESERVATION,
    JOB_STATE,
    JOB_FLAGS,
    JOB_EXIT_CODE,
    JOB_TIME_LIMIT,
    JOB_NODE_COUNT,
    JOB_CPUS_REQUESTED,
    JOB_SUBMIT_LINE,
    JOB_WCKEY,
    JOB_COMMENT,
    JOB_TRES_REQUESTED,
    JOB_ADMIN_COMMENT
};
enum { STEP_JOB_KEY, STEP_ID, STEP_HET_COMPONENT, STEP_START, STEP_END, STEP_NODELIST, STEP_TRES };
enum { SUSPEND_JOB_KEY, SUSPEND_START, SUSPEND_END };
enum { EVENT_NODE, EVENT_START, EVENT_END, EVENT_CLUSTER_NODES, EVENT_REASON, EVENT_STATE, EVENT_TRES };
enum { RESV_ID, RESV_START, RESV_END, RESV_FORCED, RESV_FLAGS, RESV_NAME, RESV_NODELIST, RESV_ASSOCIATIONS, RESV_TRES };
enum {
    ASSOC_ID,
    ASSOC_ACCOUNT,
    ASSOC_USER,
    ASSOC_PARTITION,
    ASSOC_PARENT,
    ASSOC_LINEAGE,
    ASSOC_LEFT,
    ASSOC_RIGHT,
    ASSOC_DELETED,
    ASSOC_CREATED
};
enum {
    USAGE_TRES,
    USAGE_START,
    USAGE_CREATED,
    USAGE_MODIFIED,
    USAGE_COUNT,
    USAGE_ALLOCATED,
    USAGE_DOWN,
    USAGE_PLANNED_DOWN,
    USAGE_IDLE,
    USAGE_PLANNED,
    USAGE_OVERCOMMITTED,
    USAGE_DELETED
};
enum { SHARE_ASSOCIATION, SHARE_TRES, SHARE_START, SHARE_MODIFIED, SHARE_ALLOCATED };

typedef struct {
    const char *name;
    const char *older_name; /* or NULL */
    bool optional;
    bool is_retired;       /* the newest release no longer has it */
    const char *needed_if; /* an SQL condition that spares the server from sending the value; or NULL */
    bool is_32_bits;       /* a number that a checksum can take as four bytes, which is quicker than as digits */
} SourceColumn;

typedef struct {
    const char *suffix; /* the name, less the cluster's prefix */
    const SourceColumn *columns;
    size_t column_count;
    size_t key_count; /* the first columns identify a row */
} TableSpec;

const TableSpec *table_spec(TableKind kind);
/* The caller frees the result. */
char *table_name(TableKind kind, const char *cluster);
/* The position of `column` among a table's column names, or -1. */
int column_position(const SourceColumn *column, const GPtrArray *names);
