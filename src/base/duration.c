#include "base/duration.h"

#include "base/window.h"

static const struct {
    const char *singular, *plural;
    int64_t seconds;
} UNITS[] = {
    {"second", "seconds", 1}, {"minute", "minutes", 60}, {"hour", "hours", HOUR_SECONDS}, {"day", "days", DAY_SECONDS}};

/* 0 for an unknown unit. */
static int64_t unit_seconds(const char *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
        if (g_ascii_strncasecmp(unit, UNITS[i].plural, strlen(unit)) == 0)
            return UNITS[i].seconds;
    }
    return 0;
}

bool duration_parse(const char *text, int64_t *seconds)
{
    char *unit = NULL;
    int64_t number = g_ascii_strtoll(text, &unit, 10);
    int64_t scale = unit_seconds(unit + strspn(unit, " "));
    if (!g_ascii_isdigit(text[0]) || scale == 0 || number > INT32_MAX / scale)
        return false;
    *seconds = number * scale;
    return true;
}

NumberText text_duration(int64_t seconds)
{
    size_t unit = G_N_ELEMENTS(UNITS) - 1;
    while (unit > 0 && seconds % UNITS[unit].seconds != 0)
        unit--;
    return text_count(seconds / UNITS[unit].seconds, UNITS[unit].singular);
}
