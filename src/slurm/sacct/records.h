/* records.h: cuts the output of sacct or sacctmgr into records, whether it is delimited, in fixed widths, or JSON. */
#pragma once

#include "slurm/sacct/columns.h"
#include "slurm/sacct/stream.h"

/* NULL for a column that the listing lacks. */
typedef const char *ListingFields[FIELD_COUNT];

typedef struct {
    /* A listing begins, with "" in each field that it has. A file can hold several. `release` is the oldest that has
     * its columns. */
    bool (*begin)(void *context, const ListingFields fields, Release release, GError **error);
    bool (*record)(void *context, const ListingFields fields, size_t line, GError **error);
    /* Text that should be a record and is not. */
    void (*stray)(void *context, const char *text, size_t line);
    void *context;
} RecordVisitor;

/* What to run for a listing that has all that is of use. */
extern const char SACCT_COMMAND[];

/* `names` are the columns, between commas, of text that has no header; or NULL. Sets `is_forgeable` if a user's text
 * could pass for records. */
bool text_records_read(Stream *stream, const char *names, const RecordVisitor *visitor, bool *is_forgeable,
                       GError **error);

typedef struct {
    Release release; /* 0 if it does not say */
    bool has_jobs;
} JsonFacts;

/* Gives each job, and then its steps, as sacct's text would have them. */
bool json_records_read(Stream *stream, const RecordVisitor *visitor, JsonFacts *facts, GError **error);
/* Moves past any lines above the JSON. False, with `error` unset, if the stream is not JSON; then nothing is taken. */
bool stream_find_json(Stream *stream, GError **error);
