/* columns.h: the columns of sacct and sacctmgr that are read, or that can hold a delimiter. */
#pragma once

#include "model/facts.h"

typedef enum {
    FIELD_JOB_ID,
    FIELD_JOB_ID_RAW,
    FIELD_DB_INDEX,
    FIELD_CLUSTER,
    FIELD_USER,
    FIELD_UID,
    FIELD_GID,
    FIELD_ACCOUNT,
    FIELD_ASSOCIATION,
    FIELD_PARTITION,
    FIELD_QOS,
    FIELD_QOS_RAW,
    FIELD_RESERVATION,
    FIELD_RESERVATION_ID,
    FIELD_STATE,
    FIELD_FLAGS,
    FIELD_EXIT_CODE,
    FIELD_SUBMIT,
    FIELD_ELIGIBLE,
    FIELD_START,
    FIELD_END,
    FIELD_ELAPSED,
    FIELD_ELAPSED_RAW,
    FIELD_SUSPENDED,
    FIELD_TIME_LIMIT,
    FIELD_TIME_LIMIT_RAW,
    FIELD_NODE_LIST,
    FIELD_REQ_CPUS,
    FIELD_ALLOC_TRES,
    FIELD_REQ_TRES,
    FIELD_WCKEY,
    FIELD_JOB_NAME,
    FIELD_COMMENT,
    FIELD_ADMIN_COMMENT,
    FIELD_SUBMIT_LINE,
    /* Only sacctmgr's: */
    FIELD_ID,
    FIELD_NAME,
    FIELD_TYPE,
    FIELD_PARENT,
    FIELD_NODE_NAME,
    FIELD_CLUSTER_NODES,
    FIELD_STATE_RAW,
    FIELD_TRES,
    FIELD_REASON,
    FIELD_ASSOCIATIONS,
    FIELD_COUNT,
    FIELD_UNUSED = FIELD_COUNT
} ListingField;

/* What a column's values look like. That is all there is to tell a delimiter from the same text inside a value. */
typedef enum {
    SHAPE_WORD,  /* never holds the delimiter */
    SHAPE_OWNER, /* likewise: a user, account or the like, which other rows usually have too */
    SHAPE_NUMBER,
    SHAPE_JOB_ID,
    SHAPE_TIME,
    SHAPE_DURATION,
    SHAPE_STATE,
    SHAPE_NODES,
    SHAPE_TRES,
    SHAPE_LIST,     /* words between commas or colons */
    SHAPE_TEXT,     /* anything, even newlines */
    SHAPE_OWN_TEXT, /* likewise, and the likeliest to hold a delimiter */
} ColumnShape;

typedef struct {
    const char *name;
    ListingField field;
    ColumnShape shape;
} ListingColumn;

/* In any case, and with or without a width such as %30. NULL if it is none of those. */
const ListingColumn *listing_column_named(const char *name, size_t length);
/* The name to ask for it by. */
const char *listing_field_name(ListingField field);

/* Whether a column of that shape can have the text, which has no spaces or quotes around it. */
bool column_shape_fits(ColumnShape shape, const char *text, size_t length);
