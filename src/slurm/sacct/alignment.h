/* alignment.h: finds the columns in a record of delimited text. Slurm quotes nothing, so a value can hold the
 * delimiter, and only the shapes of the other values show where it ends. */
#pragma once

#include "slurm/sacct/columns.h"

typedef struct {
    const char *text;
    size_t length;
} Slice;

typedef struct {
    char *delimiter;
    bool ends_with_delimiter; /* as with -p */
    GArray *columns;          /* ListingColumn, without a name for those of no interest */
} Layout;

/* Without the spaces, and then the double quotes, around it. */
Slice slice_bare(Slice slice);
/* Replaces `pieces` by the Slice elements between the delimiters. */
void slice_split(Slice record, const char *delimiter, GArray *pieces);

static inline bool shape_is_text(ColumnShape shape)
{
    return shape == SHAPE_TEXT || shape == SHAPE_OWN_TEXT;
}

typedef enum {
    ALIGNED,
    ALIGNED_BY_COUNT, /* there is one piece for each column, but some value has the wrong shape */
    TOO_SHORT,
    MISALIGNED,
} Alignment;

/* The first two results leave a Slice for each column in `values`. */
Alignment layout_align(const Layout *layout, Slice record, GArray *values);
/* Whether a record that is too short has a value that free text is unlikely to have, and so is the start of a row. */
bool layout_begins_row(const Layout *layout, Slice record);
