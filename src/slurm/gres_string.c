#include "slurm/gres_string.h"

#include "base/containers.h"
#include "base/error.h"

#include <string.h>

enum { QUOTED_LIMIT = 80, TYPE_LIMIT = 128, PART_LIMIT = 4, SUFFIX_FACTOR = 1024 };

/* Digits with an optional K, M, G, T or P. A count past the limit comes out just above it. */
static bool count_read(const char *text, int64_t *count)
{
    static const char suffixes[] = "kmgtp";
    const char *end = text + strspn(text, "0123456789");
    const char *suffix = *end != '\0' ? strchr(suffixes, g_ascii_tolower(*end)) : NULL;
    if (end == text || end[suffix != NULL ? 1 : 0] != '\0')
        return false;
    *count = MIN(g_ascii_strtoll(text, NULL, 10), GRES_COUNT_LIMIT + 1);
    for (const char *step = suffixes; suffix != NULL && step <= suffix; step++)
        *count = MIN(*count * SUFFIX_FACTOR, GRES_COUNT_LIMIT + 1);
    return true;
}

static bool type_is_valid(const char *type)
{
    for (const char *c = type; *c != '\0'; c++) {
        if (!g_ascii_isgraph(*c) || strchr(",=()\"", *c) != NULL)
            return false;
    }
    return type[0] != '\0' && type[0] != '-' && strlen(type) <= TYPE_LIMIT;
}

/* Reads the parts that follow the resource's name. Returns what is wrong with them, or NULL. */
static const char *parts_read(GresKind kind, char **parts, GresItem *item)
{
    size_t length = g_strv_length(parts);
    if (length > 0 && count_read(parts[length - 1], &item->count))
        length--;
    if (length > 0 && g_ascii_strcasecmp(parts[length - 1], "no_consume") == 0) {
        item->no_consume = true;
        length--;
    }
    const char *type = length > 0 && strcmp(parts[0], "(null)") != 0 ? parts[0] : NULL;
    if (length > 1 || (type != NULL && !type_is_valid(type)))
        return "an item is not name[:type]:count";
    if (item->count > GRES_COUNT_LIMIT)
        return "a count is too large";
    item->tres = tres_get(kind, type);
    return NULL;
}

/* Reads one item and moves past it. Returns what is wrong with it, or NULL. */
static const char *item_read(const char **cursor, GArray *items)
{
    static const char no_type[] = ":(null)";
    const char *end = *cursor + strcspn(*cursor, ",(");
    if (end > *cursor && strncmp(end - 1, no_type, strlen(no_type)) == 0)
        end += strcspn(end + 1, ",(") + 1;
    g_autofree char *head = g_strndup(*cursor, (size_t)(end - *cursor));

    GresItem item = {.count = -1};
    if (*end == '(') {
        item.detail = end + 1;
        item.detail_length = strcspn(item.detail, "()");
        end = item.detail + item.detail_length;
        if (*end != ')')
            return "a parenthesis is not closed";
        end++;
    }
    if (head[0] == '\0' || (*end != '\0' && (*end != ',' || end[1] == '\0')))
        return "an item is empty or runs into the next";
    *cursor = *end == ',' ? end + 1 : end;

    g_auto(GStrv) parts = g_strsplit(head, ":", PART_LIMIT + 1);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        if (g_ascii_strcasecmp(parts[0], gres_kind_name(kind)) != 0)
            continue;
        const char *fault = parts_read(kind, parts + 1, &item);
        g_array_append_val(items, item);
        return items->len > GRES_ITEM_LIMIT ? "it has too many items" : fault;
    }
    return strchr(parts[0], '=') == NULL ? NULL : "an item is not name[:type]:count";
}

static void gres_refuse(const char *text, const char *fault, GError **error)
{
    g_autofree char *start = g_strndup(text, QUOTED_LIMIT);
    g_autofree char *quoted = g_strescape(start, NULL);
    error_set(error, ERROR_INPUT, "bad GRES list '%s': %s", quoted, fault);
}

GArray *gres_string_parse(const char *text, GError **error)
{
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(GresItem));
    bool is_empty = g_ascii_strcasecmp(text, "(null)") == 0 || g_ascii_strcasecmp(text, "N/A") == 0;
    for (const char *cursor = text; !is_empty && *cursor != '\0';) {
        const char *fault = item_read(&cursor, items);
        if (fault != NULL) {
            gres_refuse(text, fault, error);
            return NULL;
        }
    }
    return g_steal_pointer(&items);
}

static int item_compare(const void *a, const void *b)
{
    return tres_compare(((const GresItem *)a)->tres, ((const GresItem *)b)->tres);
}

const TresSet *gres_string_capacity(const char *text, GError **error)
{
    g_autoptr(GArray) items = gres_string_parse(text, error);
    if (items == NULL)
        return NULL;
    g_array_sort(items, item_compare);
    TresCount counts[GRES_ITEM_LIMIT] = {0};
    size_t length = 0;
    FOR_EACH (const GresItem, item, items) {
        if (item->no_consume || item->count == 0)
            continue;
        if (length == 0 || counts[length - 1].tres != item->tres)
            counts[length++].tres = item->tres;
        counts[length - 1].count += item->count < 0 ? 1 : item->count;
        if (counts[length - 1].count > GRES_COUNT_LIMIT) {
            gres_refuse(text, "a count is too large", error);
            return NULL;
        }
    }
    return tres_set_get(counts, length);
}

const char *gres_string_uncounted(const char *text)
{
    static GRegex *gpu_like; /* kept, since an inventory asks about each node */
    if (g_once_init_enter(&gpu_like))
        g_once_init_leave(&gpu_like, g_regex_new("(?<![a-z0-9])(mig(?![a-z])|[1-7]g[._-]?[0-9]+gb|[a-z]?gpus?(?![a-z])|"
                                                 "nvidia|tesla|[gr]tx|g?[abhpv][1-3]00(?![0-9])|mi[0-9]{3})",
                                                 G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    g_auto(GStrv) items = g_strsplit(text, ",", GRES_ITEM_LIMIT);
    g_autoptr(GString) names = g_string_new("");
    for (char **item = items; *item != NULL; item++) {
        (*item)[strcspn(*item, "(")] = '\0';
        char *last_colon = strrchr(*item, ':');
        int64_t count = 1;
        if (last_colon != NULL && count_read(last_colon + 1, &count))
            *last_colon = '\0';
        if (count == 0 || !type_is_valid(*item) || !g_regex_match(gpu_like, *item, 0, NULL))
            continue;
        g_autofree char *name = g_ascii_strdown(*item, -1);
        g_autoptr(GArray) counted = gres_string_parse(name, NULL);
        if (counted != NULL && counted->len == 0 && strstr(name, "mem") == NULL && strstr(name, "no_consume") == NULL)
            g_string_append_printf(names, "%s%s", names->len > 0 ? "," : "", name);
    }
    return names->len > 0 ? g_intern_string(names->str) : NULL;
}
