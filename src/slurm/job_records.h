/* job_records.h: splits the text of `scontrol show job` into records and bodies, and reads a body. Users can imitate
 * both, and scontrol_jobs.h explains which are trusted. */
#pragma once

#include "model/capture.h"

typedef struct {
    const char *nodes;
    const char *gres, *cpu_ids, *memory; /* each NULL if the group does not show it */
} NodeGres;

/* The values that follow one SubmitTime=, each NULL if it is absent. */
typedef struct {
    const char *submit, *resize, *start;
    const char *nodelist, *node_count;
    const char *tres, *job_gres;
    const char *state; /* `state` and `is_batch` come before SubmitTime= */
    bool is_batch;
    bool is_json;
    bool shows_counts;  /* beside the indexes, as since 20.02. In text, JOB_GRES= came with them */
    GArray *groups;     /* NodeGres */
    bool has_all_parts; /* it has the keys that every release prints */
} JobBody;

/* From one line that starts with JobId= to the next. */
typedef struct {
    uint32_t job_id;
    size_t line;
    GArray *bodies;           /* JobBody */
    size_t commands, outputs; /* how often Command= and StdOut= appear, which end a real record */
} JobRecord;

/* The JobRecord elements, which point into `text` and cut it up. The caller owns the array. */
GArray *job_records_scan(char *text);

/* The most GRES items, counted node by node, that one text may yield. */
enum { JOB_TEXT_ITEM_LIMIT = 20000000 };

/* Sets the times, nodelist and gres of `capture`, and leaves `gres` NULL if the body shows no GPUs, shards or MPS.
 * `seal` ends each of its times, or is "". `*budget` falls by the nodes and items that it expands. Returns what is
 * wrong with the body, or NULL. */
const char *job_body_read(const JobBody *body, const Calendar *calendar, const char *seal, size_t *budget,
                          Capture *capture);
