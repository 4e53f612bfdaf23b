/* scontrol_jobs.h: captures from the text of `scontrol -d show job`, with or without -o, or from its JSON.
 *
 * scontrol quotes nothing, so a job's name, comment, command and paths can hold anything, whole records included. The
 * controller's own part of a record, its body, runs from SubmitTime= to the last Nodes= group, and only that is read.
 * Where users' text leaves a doubt about which body is whose, the job is skipped. */
#pragma once

#include "model/capture.h"

typedef struct {
    const char *name; /* of the file or command, for messages */
    const Calendar *calendar;
    const char *cluster; /* interned; "" for any */
    /* A secret that scontrol was told to print after each time, which tells its bodies from users' copies; or NULL.
     * Text in which it never appears is read as if there were none. */
    const char *seal;
} JobTextOrigin;

typedef struct {
    GArray *captures; /* Capture: one for each running or suspended job that holds GPUs, shards or MPS */
    GPtrArray *notes; /* what was skipped and why; they quote no text of users */
    /* uint32_t: the jobs that a sealed body might belong to. Asking scontrol for each of them alone settles it. */
    GArray *doubtful_ids;
} JobText;

/* The caller owns the result. Any other text is an ERROR_INPUT. */
JobText *scontrol_jobs_parse(const JobTextOrigin *origin, const char *text, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void job_text_free(JobText *jobs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobText, job_text_free)
