#include "config/term_values.h"

#include "base/strings.h"

bool read_name(const YamlValue *value, const char **name, GError **error)
{
    if (!yaml_read_text(value, name, error))
        return false;
    *name = g_intern_string(*name);
    return true;
}

bool read_lower_name(const YamlValue *value, const char **name, GError **error)
{
    if (!yaml_read_text(value, name, error))
        return false;
    *name = intern_lower(*name);
    return true;
}

bool read_decimal(const YamlValue *value, Decimal *number, GError **error)
{
    const char *text = NULL;
    if (!yaml_read_text(value, &text, error))
        return false;
    if (text == NULL || decimal_parse(text, number))
        return true;
    return yaml_fail(value, error,
                     "'%s' is not a valid %s\n"
                     "hint: write a number such as 1200 or 1.20, with at most %d decimals and no sign, symbol or comma",
                     text, value->key, DECIMAL_PLACES);
}

static bool read_last_day(const YamlValue *value, const Calendar *calendar, Window *window, GError **error)
{
    int64_t time = 0;
    if (!yaml_read_time(value, calendar, &time, error))
        return false;
    Window day = calendar_period(calendar, GRAIN_DAY, time);
    if (time != day.from)
        return yaml_fail(value, error, "`last_day` is a whole day\nhint: to end at a time of day, use `to`");
    window->to = MIN(day.to, TIME_MAX);
    return window->from < window->to || yaml_fail(value, error, "`last_day` is before `from`");
}

/* Whoever writes 31 March nearly always means to include it. With a time of day, it is taken at its word. */
static bool check_end(const YamlValue *to, const Calendar *calendar, int64_t end, GError **error)
{
    Window day = calendar_period(calendar, GRAIN_DAY, end);
    if (strchr(to->text, ':') != NULL || day.from != end || day.to != calendar_period(calendar, GRAIN_MONTH, end).to)
        return true;
    return yaml_fail(to, error,
                     "`to: %s` is ambiguous: `to` is exclusive, so the month's last day would be left out\n"
                     "hint: to include it, write `last_day: %s` or `to: %s`; to leave it out, write `last_day: %s`",
                     to->text, calendar_format_period(calendar, GRAIN_DAY, end).text,
                     calendar_format_period(calendar, GRAIN_DAY, day.to).text,
                     calendar_format_period(calendar, GRAIN_DAY, end - 1).text);
}

bool read_term(const YamlValue *entry, const Calendar *calendar, Window *window, GError **error)
{
    const YamlValue *to = yaml_get(entry, "to"), *last_day = yaml_get(entry, "last_day");
    if (to != NULL && last_day != NULL)
        return yaml_fail(last_day, error, "both `to` and `last_day` are given\nhint: keep one of them");
    if (!yaml_read_window(entry, calendar, window, error))
        return false;
    if (last_day != NULL)
        return read_last_day(last_day, calendar, window, error);
    return to == NULL || check_end(to, calendar, window->to, error);
}

/* The states in which a job that has started can be. */
static bool check_state(const YamlValue *value, const char **name, GError **error)
{
    enum { LAST_BASE_STATE = 11 };
    static const uint32_t flags[] = {JOB_STATE_REQUEUED, JOB_STATE_RESIZING, JOB_STATE_REVOKED};
    g_autoptr(GString) known = g_string_new(NULL);
    for (uint32_t i = 1; i <= LAST_BASE_STATE + G_N_ELEMENTS(flags); i++) {
        const char *state = job_state_name(i <= LAST_BASE_STATE ? i : flags[i - LAST_BASE_STATE - 1]);
        if (g_ascii_strcasecmp(state, *name) == 0) {
            *name = state;
            return true;
        }
        g_string_append_printf(known, " %s", state);
    }
    return yaml_fail(value, error, "unknown state '%s'\nhint: the states are%s", *name, known->str);
}

bool read_trait(const YamlValue *names, Trait trait, JobMatch *match, GError **error)
{
    if (names != NULL && yaml_length(names) == 0)
        return yaml_fail(names, error, "'%s' is an empty list\nhint: fill it in or remove it", names->key);
    for (size_t i = 0; i < yaml_length(names); i++) {
        const YamlValue *item = yaml_item(names, i);
        const char *name = "";
        if (!yaml_read_text(item, &name, error) || (trait == TRAIT_STATE && !check_state(item, &name, error)))
            return false;
        if (trait != TRAIT_COMMENT && strchr(name, ',') != NULL)
            return yaml_fail(item, error, "expected one name\nhint: write several as a list: %s: [%s]", item->key,
                             name);
        job_match_add(match, trait, name + (trait == TRAIT_WCKEY && *name == '*'));
    }
    return true;
}
