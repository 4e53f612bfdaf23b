/* windows.h: sets of times, as arrays of Window elements in order that neither overlap nor touch. */
#pragma once

#include "base/window.h"

/* The set that holds just `window`, which may be empty. The caller owns it. */
GArray *windows_new(Window window);
void windows_add(GArray *windows, Window window);
void windows_remove(GArray *windows, Window window);
/* Keeps only what lies inside `window`. */
void windows_clip(GArray *windows, Window window);
/* The parts of `window` that are not in `windows`. The caller owns the result. */
GArray *windows_gaps(const GArray *windows, Window window);
/* From the first start to the last end; {0, 0} for the empty set. */
Window windows_extent(const GArray *windows);
bool windows_overlap(const GArray *windows, Window window);
/* These keep only what lies outside `others`, and only what lies inside. */
void windows_subtract(GArray *windows, const GArray *others);
void windows_intersect(GArray *windows, const GArray *others);
