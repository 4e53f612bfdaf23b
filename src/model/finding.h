/* finding.h: something in the data that a person may need to look at. */
#pragma once

#include "base/number_text.h"
#include "base/window.h"
#include "model/finding_kinds.h"
#include "model/job.h"

typedef struct {
    const char *id; /* of its FindingKind */
    Severity severity;
    char *subject; /* with the id and the window's start, what makes it the same finding in the next run */
    Window window;
    int64_t amount; /* the GPU-seconds at stake, signed; 0 if none */
    char *message;
    bool accrues; /* the amount grows with time alone, so a change in it is no news */
} Finding;

/* An array that owns its Finding elements. */
GPtrArray *findings_new(void);
/* Appends a finding with the usual severity of its kind. Returns it, so that the caller can give it another. */
Finding *findings_add(GPtrArray *findings, const FindingKind *kind, const char *subject, Window window, int64_t amount,
                      const char *format, ...) G_GNUC_PRINTF(6, 7);
/* Ends the message with a sentence that says what to do: `advice`, or that of the finding's kind if it is NULL. */
void finding_advise(Finding *finding, const char *advice);

/* The size of an amount, without its sign: "1.60 GPU-hours", or "7 GPU-seconds" if that is under 0.01 hours. */
NumberText amount_text(GresKind kind, int64_t seconds);

/* The same of a job's GPUs over that time, or of its CPUs if it has no GRES. */
NumberText job_amount_text(const JobRow *row, int64_t seconds);

/* An unexplained difference is only a notice while its size is within the tolerance. */
static inline Severity unexplained_severity(int64_t amount, int64_t tolerance)
{
    return ABS(amount) > tolerance ? SEVERITY_ERROR : SEVERITY_NOTICE;
}

static inline bool finding_is(const Finding *finding, FindingCode code)
{
    return g_str_equal(finding->id, finding_kind(code)->id);
}

static inline bool finding_is_unexplained(const Finding *finding)
{
    return finding_is(finding, FINDING_UNEXPLAINED);
}
