/* finding.h: something in the data that a person may need to look at. */
#pragma once

#include "model/window.h"

typedef enum { SEVERITY_NOTICE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct {
    const char *id; /* a static or interned name that the manual lists, such as held-job */
    Severity severity;
    char *subject; /* with the id and the window's start, what makes it the same finding in the next run */
    Window window;
    int64_t amount; /* the GPU-seconds at stake, signed; 0 if none */
    char *message;
    bool accrues; /* the amount grows with time alone, so a change in it is no news */
} Finding;

/* An array that owns its Finding elements. */
GPtrArray *findings_new(void);
void findings_add(GPtrArray *findings, const char *id, Severity severity, const char *subject, Window window,
                  int64_t amount, const char *format, ...) G_GNUC_PRINTF(7, 8);

/* notice, warning or error */
const char *severity_name(Severity severity);
