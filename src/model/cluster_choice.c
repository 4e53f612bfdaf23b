#include "model/cluster_choice.h"

static bool has_name(const GPtrArray *names, const char *name)
{
    for (guint i = 0; i < names->len; i++) {
        if (g_ascii_strcasecmp(names->pdata[i], name) == 0)
            return true;
    }
    return false;
}

bool cluster_is_chosen(const GPtrArray *chosen, const char *name)
{
    return chosen->len == 0 || has_name(chosen, name);
}

bool cluster_choice_check(const GPtrArray *chosen, const GPtrArray *known, const char *place, GError **error)
{
    for (guint i = 0; i < chosen->len; i++) {
        if (has_name(known, chosen->pdata[i]))
            continue;
        g_autoptr(GString) names = g_string_new(known->len > 0 ? "" : "none");
        for (guint k = 0; k < known->len; k++)
            g_string_append_printf(names, "%s%s", k > 0 ? ", " : "", (const char *)known->pdata[k]);
        return error_set(error, ERROR_INPUT, "unknown cluster '%s'\nhint: %s has %s", (const char *)chosen->pdata[i],
                         place, names->str);
    }
    return true;
}

bool cluster_has_had_name(const Cluster *cluster, const char *name)
{
    if (cluster->former_names == NULL || cluster->name == name)
        return cluster->name == name;
    g_auto(GStrv) names = g_strsplit(cluster->former_names, "\n", -1);
    return g_strv_contains((const char *const *)names, name);
}
