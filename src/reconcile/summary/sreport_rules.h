/* sreport_rules.h: which rows sreport adds up when it is asked for a window. */
#pragma once

#include "model/facts.h"

/* The whole hours that sreport of `release` reports on. */
Window sreport_window(const Calendar *calendar, Release release, Window asked, int64_t now);
/* The one usage table that slurmdbd reads for such a window. */
Grain sreport_table(const Calendar *calendar, Window window, int64_t now);
