#include "report/statement/presentation.h"

#include <string.h>

/* Corrections are not among them, since the first page refers to them. */
static const char *const OPTIONAL_SECTIONS[] = {
    "by_type",          "charges",  "bill",           "by_award", "grants",
    "by_label",         "by_month", "by_account",     "by_user",  "capacity_by_type",
    "downtime",         "waits",    "by_size",        "by_state", "cpus_by_award",
    "cpus_by_account",  "evidence", "reconciliation", "closings", "method",
    "capacity_by_node", NULL};

bool sections_check(const char *const *sections, const char *place, GError **error)
{
    for (; sections != NULL && *sections != NULL; sections++) {
        if (g_strv_contains(OPTIONAL_SECTIONS, *sections) || g_str_equal(*sections, "none"))
            continue;
        g_autofree char *known = g_strjoinv(", ", (char **)OPTIONAL_SECTIONS);
        return error_set(error, ERROR_INPUT, "%s: a statement has no section '%s'\nhint: write none, or some of %s",
                         place, *sections, known);
    }
    return true;
}

bool presentation_has_section(const Presentation *presentation, const char *id)
{
    g_autofree char *name = g_strndup(id, strcspn(id, ":"));
    return presentation->sections == NULL || !g_strv_contains(OPTIONAL_SECTIONS, name) ||
           g_strv_contains(presentation->sections, name);
}
