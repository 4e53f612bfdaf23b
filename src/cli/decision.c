#include "cli/decision.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum { REASON_LIMIT = 2000 };

const char *decision_maker(void)
{
    const struct passwd *account = getpwuid(geteuid());
    g_autofree char *user = account != NULL ? g_strdup(account->pw_name) : g_strdup_printf("uid %u", geteuid());
    const char *person = g_getenv("SUDO_USER");
    g_autofree char *name = person != NULL ? g_strdup_printf("%s (as %s)", person, user) : g_strdup(user);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_intern_string(valid);
}

bool decision_check_reason(char *reason, GError **error)
{
    if (reason == NULL)
        return true;
    if (*g_strstrip(reason) == '\0')
        return error_set(error, ERROR_INPUT, "--reason is empty\nhint: say why, for those who read the record later");
    if (strlen(reason) > REASON_LIMIT || !g_utf8_validate(reason, -1, NULL))
        return error_set(error, ERROR_INPUT,
                         "the reason is too long, or not text\nhint: give at most %d bytes of UTF-8", REASON_LIMIT);
    return true;
}

bool decision_check_period(const Invocation *call, const char *command, GError **error)
{
    return (call->report.window.from != 0 && call->report.window.to != TIME_MAX) ||
           error_set(error, ERROR_INPUT, "%s needs a period\nhint: give --period, or both --from and --to", command);
}
