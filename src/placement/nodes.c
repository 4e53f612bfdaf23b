#include "placement/nodes.h"

#include "base/hostlist.h"
#include "model/node_lists.h"

enum { SEARCHED_LIST_LIMIT = 16, PLAIN_NAME_LIMIT = 64 };

NodeList *node_list_new(const char *hostlist)
{
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new(SEARCHED_LIST_LIMIT);
    if (!hostlist_expand(hostlist, names, NULL) || names->len == 0)
        g_ptr_array_add(names, NULL);
    NodeList *list = g_malloc(sizeof(NodeList) + names->len * sizeof(const char *));
    list->positions = names->len > SEARCHED_LIST_LIMIT ? g_hash_table_new(NULL, NULL) : NULL;
    list->count = 0;
    for (guint i = 0; i < names->len; i++) {
        if (node_list_find(list, names->pdata[i]) >= 0)
            continue;
        list->names[list->count++] = names->pdata[i];
        if (list->positions != NULL)
            g_hash_table_insert(list->positions, names->pdata[i], GUINT_TO_POINTER(list->count));
    }
    return list;
}

void node_list_free(NodeList *list)
{
    if (list != NULL && list->positions != NULL)
        g_hash_table_unref(list->positions);
    g_free(list);
}

int32_t node_list_find(const NodeList *list, const char *name)
{
    if (list->positions != NULL)
        return GPOINTER_TO_INT(g_hash_table_lookup(list->positions, name)) - 1;
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->names[i] == name)
            return (int32_t)i;
    }
    return -1;
}

static int compare_positions(gconstpointer left, gconstpointer right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

uint32_t node_list_select(const NodeList *list, const char *hostlist, GArray *positions)
{
    g_array_set_size(positions, 0);
    if (g_strcmp0(hostlist, list->names[0]) == 0) {
        g_array_append_vals(positions, &(uint32_t){0}, 1);
        return 0;
    }
    g_autoptr(NodeList) selected = node_list_new(hostlist);
    for (uint32_t i = 0; i < selected->count; i++) {
        int32_t position = selected->names[i] != NULL ? node_list_find(list, selected->names[i]) : -1;
        if (position >= 0)
            g_array_append_val(positions, position);
    }
    g_array_sort(positions, compare_positions);
    return selected->count - positions->len;
}

/* A job on one node caches only that node's interned name. This destructor tells that case from a full list. */
static void keep_name(gpointer name)
{
    (void)name;
}

static bool is_plain_name(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '-' || text[length] == '_' || text[length] == '.')
        length++;
    return length > 0 && length <= PLAIN_NAME_LIMIT && text[length] == '\0';
}

const char *job_only_node(Job *job)
{
    if (job->placement_memo == NULL && is_plain_name(job->row.nodelist)) {
        job->placement_memo = (gpointer)g_intern_string(job->row.nodelist);
        job->free_placement_memo = keep_name;
    }
    if (job->placement_memo != NULL && job->free_placement_memo == keep_name)
        return job->placement_memo;
    const NodeList *list = job_nodes(job);
    return list->count == 1 ? list->names[0] : NULL;
}

const NodeList *job_nodes(Job *job)
{
    if (job->placement_memo == NULL || job->free_placement_memo == keep_name) {
        job->placement_memo = node_list_new(job_row_nodelist(&job->row));
        job->free_placement_memo = (GDestroyNotify)node_list_free;
    }
    return job->placement_memo;
}
