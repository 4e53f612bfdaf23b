#include "cli/node_option.h"

#include "base/error.h"
#include "base/hostlist.h"
#include "usage/filter.h"

bool node_option_read(char *const *hostlists, GHashTable **set, GError **error)
{
    for (; hostlists != NULL && *hostlists != NULL; hostlists++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        if (!hostlist_expand(*hostlists, names, error)) {
            g_prefix_error(error, "--nodes: ");
            return false;
        }
        if (names->len == 0)
            return error_set(error, ERROR_INPUT, "--nodes is empty\nhint: give a host list such as 'a[01-04],gpu7'");
        for (guint i = 0; i < names->len; i++)
            name_set_add(set, names->pdata[i]);
    }
    return true;
}
