#include "ledger/migrations.h"

#include "ledger/facts/account_usage.h"
#include "ledger/sqlite/connection.h"

/* The first turns format 1 into format 2. docs/internals/ledger-format.md says how to add one. */
static const Migration MIGRATIONS[] = {
    {.sql = sql_migrations_format_2, .code = ledger_pack_account_usage},
};
G_STATIC_ASSERT(G_N_ELEMENTS(MIGRATIONS) == LEDGER_FORMAT - 1);

typedef struct {
    const char *name, *drop, *create;
} SchemaObject;

void ledger_migrate(Ledger *ledger, const Migration *steps, size_t count)
{
    static const RowField fields[] = {INTERNED_FIELD(SchemaObject, name, "name"),
                                      INTERNED_FIELD(SchemaObject, drop, "drop_sql"),
                                      INTERNED_FIELD(SchemaObject, create, "create_sql")};
    static const RowLayout layout = {ROWS_OF(SchemaObject, fields)};
    /* SQLite refuses to alter a table while any view or trigger is broken, so all of them are set aside. Afterwards our
     * views are made anew, and whatever the site added is put back. */
    g_autoptr(GArray) objects = query_all(ledger, sql_ledger_views_and_triggers, &layout, NULL);
    FOR_EACH (const SchemaObject, object, objects)
        query_script(ledger, object->drop);
    for (size_t i = 0; i < count; i++)
        query_script(ledger, steps[i].sql);
    query_script(ledger, sql_schema_views);
    FOR_EACH (const SchemaObject, object, objects) {
        if (query_number(ledger, sql_ledger_has_object, WITH(TEXT("name", object->name)), 0) == 0)
            query_script(ledger, object->create);
    }
    for (size_t i = 0; i < count; i++) {
        if (steps[i].code != NULL)
            steps[i].code(ledger);
    }
}

void ledger_upgrade(Ledger *ledger, int64_t format)
{
    static const Migration FROM_NOTHING[] = {
        {.sql = sql_schema_facts}, {.sql = sql_schema_derived}, {.sql = sql_schema_audit}};
    if (format >= LEDGER_FORMAT || format < 0)
        return;
    ledger->was_upgraded = format > 0;
    if (format == 0)
        ledger_migrate(ledger, FROM_NOTHING, G_N_ELEMENTS(FROM_NOTHING));
    else
        ledger_migrate(ledger, &MIGRATIONS[format - 1], (size_t)(LEDGER_FORMAT - format));
    g_autofree char *stamp =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", LEDGER_APPLICATION_ID, LEDGER_FORMAT);
    query_script(ledger, stamp);
}
