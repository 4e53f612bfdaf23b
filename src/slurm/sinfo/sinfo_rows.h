/* sinfo_rows.h: cuts sinfo's output into rows that all have the same columns.
 *
 * sinfo prints whatever stands between the fields of its format, and quotes nothing. So a field can be empty, a reason
 * can hold blanks, and a list can hold the comma that also separates the fields. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { NO_COLUMN = -1 };

#define SINFO_HINT "\nhint: save the output of `sinfo -a -N -O NodeList:100,Gres:400,Partition:100`"

typedef struct {
    const char *text;
    size_t padding; /* the blanks and separators after it */
} Field;

/* One block of memory, which also holds the fields' text. */
typedef struct {
    size_t line;
    bool is_padded; /* sinfo was given widths, so it cuts what does not fit */
    int count;
    Field fields[];
} SinfoRow;

/* The SinfoRow of each line of the table; titles and prompts may stand above and below it. The caller owns the array
 * and `*header`, which is NULL if there is none. A line that does not fit the others is an ERROR_INPUT. */
GPtrArray *sinfo_rows_split(const char *name, const char *text, SinfoRow **header, GError **error);

/* The first column that has this text, in any case; or NO_COLUMN. */
int sinfo_row_find(const SinfoRow *row, const char *title);
int sinfo_node_column(const SinfoRow *header);
