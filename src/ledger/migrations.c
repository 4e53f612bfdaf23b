#include "ledger/migrations.h"

#include "ledger/sqlite/query.h"

/* The first turns format 1 into format 2. docs/internals/ledger-format.md says how to add one. */
static const Migration MIGRATIONS[] = {
    {.sql = sql_migrations_format_2},
};
G_STATIC_ASSERT(G_N_ELEMENTS(MIGRATIONS) == LEDGER_FORMAT - 1);

typedef struct {
    const char *name, *drop, *create;
} View;

void ledger_migrate(Ledger *ledger, const Migration *steps, size_t count)
{
    static const RowField fields[] = {INTERNED_FIELD(View, name, "name"), INTERNED_FIELD(View, drop, "drop_sql"),
                                      INTERNED_FIELD(View, create, "create_sql")};
    static const RowLayout layout = {ROWS_OF(View, fields)};
    /* SQLite refuses to alter a table while any view is broken, so all views are set aside. Afterwards ours are made
     * anew, and those that the site added are put back. */
    g_autoptr(GArray) views = query_all(ledger, sql_ledger_views, &layout, NULL);
    for (guint i = 0; i < views->len; i++)
        query_script(ledger, g_array_index(views, View, i).drop);
    for (size_t i = 0; i < count; i++)
        query_script(ledger, steps[i].sql);
    query_script(ledger, sql_schema_views);
    FOR_EACH (const View, view, views) {
        if (query_number(ledger, sql_ledger_has_object, WITH(TEXT("name", view->name)), 0) == 0)
            query_script(ledger, view->create);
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
    if (format == 0)
        ledger_migrate(ledger, FROM_NOTHING, G_N_ELEMENTS(FROM_NOTHING));
    else
        ledger_migrate(ledger, &MIGRATIONS[format - 1], (size_t)(LEDGER_FORMAT - format));
    g_autofree char *stamp =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", LEDGER_APPLICATION_ID, LEDGER_FORMAT);
    query_script(ledger, stamp);
}
