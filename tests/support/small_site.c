#include "support/small_site.h"

#include "ledger/facts/clusters.h"
#include "source/database/tables.h"
#include "support/text_cases.h"

#include <glib/gstdio.h>

static void ignore_progress(G_GNUC_UNUSED const char *activity, G_GNUC_UNUSED double fraction)
{
}

static void refuse_note(const char *format, ...)
{
    fail_msg("the engine has a note: %s", format);
}

SmallSite small_site_new(void)
{
    static const InventorySettings no_inventory = {0};
    static const SourceSettings dump = {.dump = "dump.sql"};
    static const GPtrArray every_cluster = {0};
    (void)g_unlink("ledger.db");
    (void)g_unlink("ledger.db-wal");
    (void)g_unlink("ledger.db-shm");
    SmallSite site = {{.ledger_path = "ledger.db",
                       .calendar = calendar_new("UTC", NULL),
                       .now = SITE_END,
                       .clusters = &every_cluster,
                       .source = &dump,
                       .inventory = &no_inventory,
                       .config_digest = "",
                       .runaway_after = DAY_SECONDS,
                       .terms.billing = billing_new(),
                       .progress = ignore_progress,
                       .note = refuse_note},
                      ledger_open("ledger.db", LEDGER_RUN, NULL)};
    assert_non_null(site.ledger);
    return site;
}

void small_site_clear(SmallSite *site)
{
    ledger_close(site->ledger);
    calendar_free((Calendar *)site->settings.calendar);
    billing_free((Billing *)site->settings.terms.billing);
}

/* `format` gives "column=value" for each column that is not NULL, between spaces. */
static G_GNUC_PRINTF(3, 4) void add_row(GString *dump, TableKind kind, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *given = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *table = table_name(kind, "dragon");
    g_autofree char *spaced = g_strconcat(" ", given, NULL);
    g_string_append_printf(dump, "INSERT INTO `%s` VALUES ", table);
    for (size_t i = 0; i < table_spec(kind)->column_count; i++) {
        g_autofree char *key = g_strdup_printf(" %s=", table_spec(kind)->columns[i].name);
        const char *value = strstr(spaced, key) != NULL ? strstr(spaced, key) + strlen(key) : "NULL";
        g_string_append_printf(dump, "%c%.*s", i == 0 ? '(' : ',', (int)strcspn(value, " "), value);
    }
    g_string_append(dump, ");\n");
}

static void write_dump(const SiteJob *jobs)
{
    g_autoptr(GString) dump = g_string_new("-- MariaDB dump\n");
    for (TableKind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
        g_autofree char *table = table_name(kind, "dragon");
        g_string_append_printf(dump, "CREATE TABLE `%s` ", table);
        for (size_t i = 0; i < table_spec(kind)->column_count; i++)
            g_string_append_printf(dump, "%c`%s` text", i == 0 ? '(' : ',', table_spec(kind)->columns[i].name);
        g_string_append(dump, ");\n");
    }
    add_row(dump, TABLE_CLUSTER, "name='dragon' creation_time=%d", SITE_START);
    add_row(dump, TABLE_TRES, "id=1001 type='gres' name='gpu'");
    add_row(dump, TABLE_LAST_RAN, "hourly_rollup=%d", SITE_END);
    add_row(dump, TABLE_EVENT, "node_name='' time_start=%d time_end=0 cluster_nodes='a1' tres='1001=4'", SITE_START);
    for (const SiteJob *job = jobs; job->id != 0; job++) {
        int start = SITE_START + job->start, end = SITE_START + job->end;
        add_row(dump, TABLE_JOB,
                "job_db_inx=%d id_job=%d time_submit=%d time_eligible=%d time_start=%d time_end=%d mod_time=%d "
                "tres_alloc='1001=%d' nodelist='a1' nodes_alloc=1 state=3 account='physics'",
                job->id, job->id, start, start, start, end, end, job->gpus);
    }
    scratch_file_write("dump.sql", g_string_append(dump, "-- Dump completed\n")->str);
}

ImportCounts small_site_run(SmallSite *site, const SiteJob *jobs, RunOptions options)
{
    write_dump(jobs);
    g_auto(RunResult) result = {0};
    g_autoptr(GError) error = NULL;
    if (!engine_run(&site->settings, site->ledger, &options, &result, &error))
        fail_msg("%s", error->message);
    assert_int_equal(result.clusters->len, 1);
    return g_array_index(result.clusters, ClusterResult, 0).counts;
}

Cluster small_site_cluster(const SmallSite *site)
{
    g_autoptr(GArray) clusters = ledger_clusters(site->ledger);
    assert_int_equal(clusters->len, 1);
    return g_array_index(clusters, Cluster, 0);
}
