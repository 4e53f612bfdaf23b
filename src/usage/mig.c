#include "usage/mig.h"

#include <glib.h>
#include <stdlib.h>

/* The A30's profiles are 1g.6gb, 2g.12gb and 4g.24gb. */
enum { CARD_SLICES = 7, A30_SLICES = 4, A30_GB_PER_SLICE = 6 };

double mig_default_share(const char *type)
{
    static GRegex *profile; /* kept, since `occupancy` asks about each holding */
    if (profile == NULL)
        profile = g_regex_new("(?<![0-9])([1-7])g[._-]?([0-9]{1,4})gb", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (type == NULL || !g_regex_match(profile, type, 0, &match))
        return 1;
    g_autofree char *slice_digits = g_match_info_fetch(match, 1);
    g_autofree char *gigabyte_digits = g_match_info_fetch(match, 2);
    long slices = strtol(slice_digits, NULL, 10);
    gboolean is_a30 = slices <= A30_SLICES && strtol(gigabyte_digits, NULL, 10) == slices * A30_GB_PER_SLICE;
    return (double)slices / (is_a30 ? A30_SLICES : CARD_SLICES);
}
