/* names.c: the `name` and `tres_set` tables, which let millions of rows refer to a few texts by number. */
#include "ledger/sqlite/connection.h"

#include <inttypes.h>

typedef struct {
    const char *table;
    const char *select_all, *insert;
    gconstpointer (*from_text)(const char *text);
} DictionaryTable;

static gconstpointer name_from_text(const char *text)
{
    return g_intern_string(text);
}

static gconstpointer set_from_text(const char *text)
{
    return tres_set_from_text(text);
}

static const DictionaryTable NAMES = {"name", sql_ledger_names, sql_ledger_add_name, name_from_text};
static const DictionaryTable TRES_SETS = {"tres_set", sql_ledger_tres_sets, sql_ledger_add_tres_set, set_from_text};

static void dictionary_append(Dictionary *dictionary, gconstpointer value)
{
    g_hash_table_insert(dictionary->ids, (gpointer)value, GUINT_TO_POINTER(dictionary->values->len));
    g_ptr_array_add(dictionary->values, (gpointer)value);
}

static void dictionary_load(Ledger *ledger, Dictionary *dictionary, const DictionaryTable *table)
{
    dictionary->values = g_ptr_array_new();
    dictionary->ids = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(dictionary->values, NULL);
    Query *query = query_start(ledger, table->select_all, NULL, NULL);
    while (query_next(query, NULL)) {
        gconstpointer value = table->from_text(query_text(query, "text"));
        if (value == NULL || query_int(query, "id") != dictionary->values->len)
            ledger_fail(ledger, "row %u of table %s is missing or damaged", dictionary->values->len, table->table);
        dictionary_append(dictionary, value);
    }
}

void dictionary_clear(Dictionary *dictionary)
{
    g_clear_pointer(&dictionary->values, g_ptr_array_unref);
    g_clear_pointer(&dictionary->ids, g_hash_table_unref);
}

static int64_t dictionary_id(Ledger *ledger, Dictionary *dictionary, const DictionaryTable *table, gconstpointer value,
                             const char *text)
{
    if (dictionary->values == NULL)
        dictionary_load(ledger, dictionary, table);
    int64_t id = GPOINTER_TO_UINT(g_hash_table_lookup(dictionary->ids, value));
    if (id != 0)
        return id;

    id = dictionary->values->len;
    dictionary_append(dictionary, value);
    /* A reader may look a name up; an id that no row has then matches nothing. */
    if (ledger->access != LEDGER_READ)
        query_change(ledger, table->insert, WITH(NUMBER("id", id), TEXT("text", text)));
    return id;
}

static gconstpointer dictionary_value(Ledger *ledger, Dictionary *dictionary, const DictionaryTable *table, int64_t id)
{
    if (dictionary->values == NULL)
        dictionary_load(ledger, dictionary, table);
    if (id >= 0 && id < dictionary->values->len)
        return g_ptr_array_index(dictionary->values, id);
    ledger_fail(ledger, "row %" PRId64 " of table %s is missing", id, table->table);
    return NULL;
}

int64_t ledger_name_id(Ledger *ledger, const char *interned)
{
    return interned != NULL ? dictionary_id(ledger, &ledger->names, &NAMES, interned, interned) : 0;
}

const char *ledger_name(Ledger *ledger, int64_t id)
{
    return dictionary_value(ledger, &ledger->names, &NAMES, id);
}

const Tres *ledger_tres(Ledger *ledger, int64_t name_id)
{
    const char *name = ledger_name(ledger, name_id);
    const Tres *tres = g_hash_table_lookup(ledger->tres_by_name, name);
    if (tres != NULL)
        return tres;
    tres = name != NULL ? tres_from_any_name(name) : NULL;
    if (tres == NULL) {
        ledger_fail(ledger, "a row names a TRES that is not a GPU's");
        return tres_get(GRES_GPU, NULL);
    }
    g_hash_table_insert(ledger->tres_by_name, (gpointer)name, (gpointer)tres);
    return tres;
}

int64_t ledger_tres_set_id(Ledger *ledger, const TresSet *set)
{
    return dictionary_id(ledger, &ledger->tres_sets, &TRES_SETS, set, set->text);
}

const TresSet *ledger_tres_set(Ledger *ledger, int64_t id)
{
    const TresSet *set = dictionary_value(ledger, &ledger->tres_sets, &TRES_SETS, id);
    if (set != NULL)
        return set;
    ledger_fail(ledger, "a row has no TRES");
    return tres_set_get(NULL, 0);
}
