#include "base/windows.h"

/* The index of the first element that ends at or after `time`. */
static guint first_ending_from(const GArray *windows, int64_t time)
{
    guint low = 0;
    guint high = windows->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(windows, Window, middle).to < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GArray *windows_new(Window window)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(Window));
    windows_add(windows, window);
    return windows;
}

void windows_add(GArray *windows, Window window)
{
    if (window_seconds(window) == 0)
        return;
    guint first = first_ending_from(windows, window.from);
    guint end = first;
    for (; end < windows->len && g_array_index(windows, Window, end).from <= window.to; end++) {
        window.from = MIN(window.from, g_array_index(windows, Window, end).from);
        window.to = MAX(window.to, g_array_index(windows, Window, end).to);
    }
    if (end == first) {
        g_array_insert_val(windows, first, window);
        return;
    }
    g_array_index(windows, Window, first) = window;
    if (end > first + 1)
        g_array_remove_range(windows, first + 1, end - first - 1);
}

void windows_remove(GArray *windows, Window window)
{
    if (!windows_overlap(windows, window))
        return;
    guint first = first_ending_from(windows, window.from + 1);
    guint last = first;
    while (last + 1 < windows->len && g_array_index(windows, Window, last + 1).from < window.to)
        last++;
    Window before = {g_array_index(windows, Window, first).from, window.from};
    Window after = {window.to, g_array_index(windows, Window, last).to};
    g_array_remove_range(windows, first, last - first + 1);
    windows_add(windows, before);
    windows_add(windows, after);
}

void windows_clip(GArray *windows, Window window)
{
    Window extent = windows_extent(windows);
    windows_remove(windows, (Window){extent.from, window.from});
    windows_remove(windows, (Window){window.to, extent.to});
}

GArray *windows_gaps(const GArray *windows, Window window)
{
    GArray *gaps = windows_new(window);
    FOR_EACH (const Window, part, windows)
        windows_remove(gaps, *part);
    return gaps;
}

Window windows_extent(const GArray *windows)
{
    if (windows->len == 0)
        return NO_TIME;
    return (Window){g_array_index(windows, Window, 0).from, g_array_index(windows, Window, windows->len - 1).to};
}

bool windows_overlap(const GArray *windows, Window window)
{
    guint first = first_ending_from(windows, window.from + 1);
    return first < windows->len && window_overlap(g_array_index(windows, Window, first), window) > 0;
}

void windows_subtract(GArray *windows, const GArray *others)
{
    for (guint i = 0; i < others->len; i++)
        windows_remove(windows, g_array_index(others, Window, i));
}

void windows_intersect(GArray *windows, const GArray *others)
{
    g_autoptr(GArray) outside = windows_gaps(others, windows_extent(windows));
    windows_subtract(windows, outside);
}
