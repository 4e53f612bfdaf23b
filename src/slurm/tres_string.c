#include "slurm/tres_string.h"

#include <string.h>

enum { TRES_LAST_FIXED = 8 };

#define COUNT_UNSET UINT64_C(18446744073709551614)

struct TresDecoder {
    GHashTable *by_id;
    GArray *ids;
    /* A cache of TresSet. Its key is the GPU counts, because memory and energy make nearly every text unique. */
    GHashTable *sets;
    TresSet *scratch; /* has room for every id */
    /* A job's steps often have the same text, and so do an array's tasks. */
    GString *last_text; /* empty unless `last_amounts` is what it says */
    TresAmounts last_amounts;
};

typedef struct {
    uint32_t id;
    uint64_t count;
    bool has_count;
} TresEntry;

static guint set_hash(gconstpointer key)
{
    const TresSet *set = key;
    guint hash = 0;
    for (size_t i = 0; i < set->length; i++)
        hash = (hash * 31 + g_direct_hash(set->items[i].tres)) * 31 + (guint)set->items[i].count;
    return hash;
}

static gboolean set_equal(gconstpointer left, gconstpointer right)
{
    const TresSet *a = left, *b = right;
    if (a->length != b->length)
        return FALSE;
    for (size_t i = 0; i < a->length; i++) {
        if (a->items[i].tres != b->items[i].tres || a->items[i].count != b->items[i].count)
            return FALSE;
    }
    return TRUE;
}

TresDecoder *tres_decoder_new(void)
{
    TresDecoder *decoder = g_new(TresDecoder, 1);
    *decoder = (TresDecoder){g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                             g_hash_table_new(set_hash, set_equal), g_new0(TresSet, 1), .last_text = g_string_new("")};
    return decoder;
}

void tres_decoder_free(TresDecoder *decoder)
{
    g_hash_table_unref(decoder->by_id);
    g_array_unref(decoder->ids);
    g_hash_table_unref(decoder->sets);
    g_free(decoder->scratch);
    g_string_free(decoder->last_text, TRUE);
    g_free(decoder);
}

void tres_decoder_define(TresDecoder *decoder, uint32_t id, const char *type, const char *name)
{
    g_string_truncate(decoder->last_text, 0);
    g_autofree char *full_name = g_strconcat(type, "/", name, NULL);
    const Tres *tres = tres_from_name(full_name);
    if (tres == NULL || !g_hash_table_insert(decoder->by_id, GUINT_TO_POINTER(id), (gpointer)tres))
        return;
    g_array_append_val(decoder->ids, id);
    decoder->scratch = g_realloc(decoder->scratch, sizeof(TresSet) + decoder->ids->len * sizeof(TresCount));
}

const Tres *tres_decoder_find(const TresDecoder *decoder, uint32_t id)
{
    return id > TRES_LAST_FIXED ? g_hash_table_lookup(decoder->by_id, GUINT_TO_POINTER(id)) : NULL;
}

const Tres *tres_of_fixed_id(uint32_t id)
{
    if (id == TRES_ID_CPU)
        return tres_get(TRES_CPU, NULL);
    if (id == TRES_ID_MEMORY)
        return tres_get(TRES_MEMORY, NULL);
    return id == TRES_ID_BILLING ? tres_get(TRES_BILLING, NULL) : NULL;
}

const GArray *tres_decoder_ids(const TresDecoder *decoder)
{
    return decoder->ids;
}

static inline bool digits_read(const char **cursor, uint64_t *value)
{
    const char *first = *cursor, *next = first;
    uint64_t number = 0;
    bool overflowed = false;
    for (; *next >= '0' && *next <= '9'; next++) {
        overflowed |= __builtin_mul_overflow(number, 10, &number);
        overflowed |= __builtin_add_overflow(number, *next - '0', &number);
    }
    *cursor = next;
    *value = number;
    return next != first && !overflowed;
}

/* Moves the cursor to the comma or NUL after the entry. False if the entry does not start with `id=`. */
static inline bool entry_read(const char **cursor, TresEntry *entry)
{
    /* Slurm 21.08 and later print a NULL pointer after some counts of a step. */
    static const char stray[] = "(null)";
    uint64_t id = 0;
    if (!digits_read(cursor, &id) || id > UINT32_MAX || **cursor != '=')
        return false;
    (*cursor)++;
    entry->id = (uint32_t)id;
    entry->has_count = digits_read(cursor, &entry->count);
    while (**cursor == '(' && g_str_has_prefix(*cursor, stray))
        *cursor += strlen(stray);
    for (; **cursor != ',' && **cursor != '\0'; (*cursor)++)
        entry->has_count = false;
    return true;
}

static bool set_add(TresSet *set, const Tres *tres, TresEntry entry)
{
    if (entry.has_count && entry.count == COUNT_UNSET)
        return true;
    if (!entry.has_count || entry.count > GRES_COUNT_LIMIT)
        return false;
    const TresCount *earlier = tres_set_find(set, tres);
    if (earlier != NULL)
        return earlier->count == (int64_t)entry.count;
    set->items[set->length++] = (TresCount){tres, (int64_t)entry.count};
    return true;
}

static bool decode(TresDecoder *decoder, const char *text, TresAmounts *amounts)
{
    TresSet *scratch = decoder->scratch;
    int64_t fixed[TRES_LAST_FIXED + 1] = {0};
    scratch->length = 0;
    *amounts = (TresAmounts){0};
    while (*text != '\0') {
        if (*text == ',') {
            text++;
            continue;
        }
        TresEntry entry;
        if (!entry_read(&text, &entry))
            return false;
        const Tres *tres = tres_decoder_find(decoder, entry.id);
        if (tres != NULL && !set_add(scratch, tres, entry))
            return false;
        if (entry.id <= TRES_LAST_FIXED && entry.has_count && entry.count <= INT64_MAX)
            fixed[entry.id] = (int64_t)entry.count;
    }
    *amounts = (TresAmounts){g_hash_table_lookup(decoder->sets, scratch), fixed[TRES_ID_CPU], fixed[TRES_ID_MEMORY],
                             fixed[TRES_ID_NODES], fixed[TRES_ID_BILLING]};
    if (amounts->gres == NULL) {
        amounts->gres = tres_set_get(scratch->items, scratch->length);
        g_hash_table_add(decoder->sets, (gpointer)amounts->gres);
    }
    return true;
}

bool tres_decoder_read(TresDecoder *decoder, const char *text, TresAmounts *amounts)
{
    if (*text != '\0' && strcmp(text, decoder->last_text->str) == 0) {
        *amounts = decoder->last_amounts;
        return true;
    }
    if (!decode(decoder, text, amounts))
        return false;
    g_string_assign(decoder->last_text, text);
    decoder->last_amounts = *amounts;
    return true;
}

void tres_string_collect_ids(const char *text, GHashTable *ids)
{
    TresEntry entry;
    for (text += strspn(text, ","); entry_read(&text, &entry); text += *text == ',') {
        if (entry.id > TRES_LAST_FIXED)
            g_hash_table_add(ids, GUINT_TO_POINTER(entry.id));
    }
}
