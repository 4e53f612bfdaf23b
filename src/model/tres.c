#include "model/tres.h"

#include <inttypes.h>
#include <string.h>

G_LOCK_DEFINE_STATIC(interned);
static GHashTable *tres_by_name;
static GHashTable *sets_by_text;

const char *gres_kind_name(GresKind kind)
{
    static const char *const names[TRES_KIND_COUNT] = {"gpu", "shard", "mps", "cpu", "mem", "billing"};
    return names[kind];
}

const Tres *tres_get(GresKind kind, const char *type)
{
    g_autofree char *lower = type != NULL ? g_ascii_strdown(type, -1) : NULL;
    g_autofree char *name = g_strconcat(kind < GRES_KIND_COUNT ? "gres/" : "", gres_kind_name(kind),
                                        lower != NULL ? ":" : NULL, lower, NULL);

    G_LOCK(interned);
    if (tres_by_name == NULL)
        tres_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Tres *tres = g_hash_table_lookup(tres_by_name, name);
    if (tres == NULL) {
        tres = g_new(Tres, 1);
        *tres = (Tres){kind, g_intern_string(lower), g_intern_string(name)};
        g_hash_table_insert(tres_by_name, (gpointer)tres->name, tres);
    }
    G_UNLOCK(interned);
    return tres;
}

const Tres *tres_from_name(const char *name)
{
    static const char prefix[] = "gres/";
    if (g_ascii_strncasecmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    name += strlen(prefix);
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        size_t length = strlen(gres_kind_name(kind));
        if (g_ascii_strncasecmp(name, gres_kind_name(kind), length) != 0)
            continue;
        if (name[length] == '\0')
            return tres_get(kind, NULL);
        if (name[length] == ':' && name[length + 1] != '\0' && strpbrk(name, ",=") == NULL)
            return tres_get(kind, name + length + 1);
    }
    return NULL;
}

const Tres *tres_from_any_name(const char *name)
{
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++) {
        if (g_ascii_strcasecmp(name, gres_kind_name(kind)) == 0)
            return tres_get(kind, NULL);
    }
    return tres_from_name(name);
}

int tres_compare(const Tres *a, const Tres *b)
{
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : g_strcmp0(a->type, b->type);
}

const TresSet *tres_set_get(const TresCount *items, size_t length)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < length; i++)
        g_string_append_printf(text, "%s%s=%" PRId64, i > 0 ? "," : "", items[i].tres->name, items[i].count);

    G_LOCK(interned);
    if (sets_by_text == NULL)
        sets_by_text = g_hash_table_new(g_str_hash, g_str_equal);
    TresSet *set = g_hash_table_lookup(sets_by_text, text->str);
    if (set == NULL) {
        set = g_malloc(sizeof(TresSet) + length * sizeof(TresCount));
        set->text = g_intern_string(text->str);
        set->length = length;
        for (size_t i = 0; i < length; i++)
            set->items[i] = items[i];
        g_hash_table_insert(sets_by_text, (gpointer)set->text, set);
    }
    G_UNLOCK(interned);
    return set;
}

const TresSet *tres_set_from_text(const char *text)
{
    g_auto(GStrv) entries = g_strsplit(text, ",", -1);
    size_t length = g_strv_length(entries);
    g_autofree TresCount *items = g_new(TresCount, length);
    for (size_t i = 0; i < length; i++) {
        char *equals = strchr(entries[i], '=');
        if (equals == NULL)
            return NULL;
        *equals = '\0';
        items[i].tres = tres_from_name(entries[i]);
        if (items[i].tres == NULL ||
            !g_ascii_string_to_signed(equals + 1, 10, 0, GRES_COUNT_LIMIT, &items[i].count, NULL))
            return NULL;
    }
    return tres_set_get(items, length);
}

const TresCount *tres_set_find(const TresSet *set, const Tres *tres)
{
    for (size_t i = 0; i < set->length; i++) {
        if (set->items[i].tres == tres)
            return &set->items[i];
    }
    return NULL;
}

int64_t tres_set_count(const TresSet *set, const Tres *tres)
{
    const TresCount *item = tres_set_find(set, tres);
    return item != NULL ? item->count : 0;
}

int64_t tres_set_total(const TresSet *set, GresKind kind)
{
    int64_t untyped = 0;
    int64_t typed = 0;
    for (size_t i = 0; i < set->length; i++) {
        const TresCount *item = &set->items[i];
        if (item->tres->kind == kind)
            *(item->tres->type == NULL ? &untyped : &typed) += item->count;
    }
    return MAX(untyped, typed);
}
