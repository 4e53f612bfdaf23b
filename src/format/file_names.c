#include "format/file_names.h"

#include "base/containers.h"

#include <stdbool.h>

enum { NAME_LIMIT = 80, HASH_DIGITS = 8 };

#define WINDOWS_DEVICE "^(con|prn|aux|nul|com\\d|lpt\\d)(\\.|$)"

/* A dot or a hyphen must not come first, since that hides a file or makes it an option. */
static char *safe_spelling(const char *id, const GRegex *device)
{
    g_autofree char *valid = g_utf8_make_valid(id, -1);
    g_autofree char *ascii = g_str_to_ascii(valid, "C");
    char *name = g_strndup(ascii, NAME_LIMIT);
    bool is_device = g_regex_match(device, name, 0, NULL);
    for (char *next = name; *next != '\0'; next++) {
        bool is_inner_dot = *next == '.' && g_ascii_isalnum(next[1]) && !is_device;
        if (!g_ascii_isalnum(*next) && (next == name || (*next != '-' && !is_inner_dot)))
            *next = '_';
    }
    return name;
}

static guint count_use(GHashTable *uses, const char *name, guint more)
{
    char *folded = g_ascii_strdown(name, -1);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(uses, folded)) + more;
    g_hash_table_insert(uses, folded, GUINT_TO_POINTER(count));
    return count;
}

static char *with_hash(GHashTable *uses, const char *spelling, const char *id)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s-%.*s", *spelling != '\0' ? spelling : "_", HASH_DIGITS, hash);
    while (count_use(uses, name->str, 1) > 1)
        g_string_append_c(name, '_');
    return g_string_free(name, FALSE);
}

GPtrArray *file_names_for(const GPtrArray *ids, const char *reserved)
{
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    count_use(uses, reserved, 1);
    FOR_EACH_POINTER (const char, id, ids)
        count_use(uses, id, 1);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH_POINTER (const char, id, ids)
        count_use(taken, id, 1);
    g_autoptr(GRegex) device = g_regex_new(WINDOWS_DEVICE, G_REGEX_CASELESS, 0, NULL);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_POINTER (const char, id, ids) {
        g_autofree char *spelling = safe_spelling(id, device);
        bool is_safe = *id != '\0' && g_str_equal(spelling, id) && count_use(uses, id, 0) == 1 &&
                       !g_regex_match(device, id, 0, NULL);
        g_ptr_array_add(names, is_safe ? g_steal_pointer(&spelling) : with_hash(taken, spelling, id));
    }
    return names;
}
