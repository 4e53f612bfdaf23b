/* progress.h: a progress bar on stderr, if that is a terminal. */
#pragma once

#include <stdbool.h>

/* Off until this is called. */
void progress_enable(bool enabled);
/* `fraction` runs from 0 to 1. */
void progress_show(const char *activity, double fraction);
/* Wipes the bar, so that other output starts on a clean line. */
void progress_clear(void);
