#include "base/containers.h"

void *array_element_for(GArray *array, const void *key)
{
    size_t size = g_array_get_element_size(array);
    for (size_t i = 0; i < array->len; i++) {
        if (memcmp(array->data + i * size, &key, sizeof key) == 0)
            return array->data + i * size;
    }
    g_array_set_size(array, array->len + 1);
    return memcpy(memset(array->data + (array->len - 1) * size, 0, size), &key, sizeof key);
}

GHashTable *array_table_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

GArray *array_table_get(GHashTable *table, const void *key, guint element_size)
{
    GArray *array = g_hash_table_lookup(table, key);
    if (array == NULL) {
        array = g_array_new(FALSE, FALSE, element_size);
        g_hash_table_insert(table, (void *)key, array);
    }
    return array;
}
