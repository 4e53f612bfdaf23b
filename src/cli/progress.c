#include "cli/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, REDRAW_MICROSECONDS = 100000 };

static bool on_terminal;
static gint64 drawn_at; /* 0 while nothing is shown */

void progress_enable(bool enabled)
{
    on_terminal = enabled && isatty(STDERR_FILENO);
}

void progress_show(const char *activity, double fraction)
{
    gint64 now = g_get_monotonic_time();
    if (!on_terminal || (drawn_at != 0 && now - drawn_at < REDRAW_MICROSECONDS))
        return;
    drawn_at = now;
    fraction = CLAMP(fraction, 0, 1);
    g_autofree char *bar = g_strnfill((gsize)(fraction * BAR_WIDTH), '#');
    (void)fprintf(stderr, "\r%-12s [%-*s] %3d%%", activity, BAR_WIDTH, bar, (int)(fraction * 100));
}

void progress_clear(void)
{
    if (drawn_at != 0)
        (void)fputs("\r\033[K", stderr);
    drawn_at = 0;
}
