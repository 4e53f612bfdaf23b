/* capture.h: where one job row's GPUs were, as the controller showed it while the job ran. */
#pragma once

#include "model/job.h"

/* A time in the repeated hour of an autumn night has two readings. Any other has the same one twice. */
typedef struct {
    uint32_t job_id;
    int64_t submit[2];    /* the row's time_submit: the job's last resize, else its submission */
    int64_t began[2];     /* the later of that and the job's start */
    const char *nodelist; /* interned; as hostlist_canonical() spells it */
    const char *cluster;  /* interned; "" for any */
    bool sealed;          /* proved to be the controller's own text, not a user's */
    GArray *gres;         /* CapturedGres, in the order shown */
} Capture;

/* An array of Capture that owns their `gres`. */
GArray *captures_new(void);
/* Appends copies that share the originals' `gres`. */
void captures_add(GArray *captures, const Capture *capture);
void captures_append(GArray *captures, const GArray *more);

/* Whether a capture with the row's job id and submit time, and with these nodes, can be trusted to be of that row. */
bool capture_fits_row(const char *nodelist, bool sealed, const JobRow *row);
/* Whether two arrays of CapturedGres have the same GPUs, shards and MPS. */
bool captured_gres_equal(const GArray *a, const GArray *b);
/* How many of two things such an array shows: CPU ids, and memory. */
int captured_detail_count(const GArray *gres);

/* How many numbers a list of devices or CPUs such as 0-1,3 names; -1 if it is not such a list. */
int64_t index_list_count(const char *text);
