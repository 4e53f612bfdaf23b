#include "ledger/preload.h"

#include "ledger/internal.h"
#include "ledger/read_ahead.h"

#include <string.h>

struct Preload {
    Ledger *ledger;
    Cluster cluster; /* a copy, since the run moves its horizon */
    Window window;
    ReadAhead *ahead;    /* NULL once its jobs are in `jobs` */
    GHashTable *jobs;    /* by ledger id */
    GHashTable *written; /* ledger ids */
};

/* SQLite reports these writes, so no caller has to remember to. Both tables have the job's id as their row id. Holdings
 * need no watch: they change only with the job's row, or after the job has been taken. */
static void note_write(void *context, G_GNUC_UNUSED int operation, G_GNUC_UNUSED const char *database,
                       const char *table, sqlite3_int64 row_id)
{
    Preload *preload = context;
    if (strcmp(table, "job") == 0 || strcmp(table, "step_list") == 0)
        g_hash_table_add(preload->written, GUINT_TO_POINTER((guint)row_id));
}

Preload *preload_start(Ledger *ledger, const Cluster *cluster, Window window)
{
    /* The other connection would still see the old format. */
    if (ledger->migrated)
        return NULL;
    Preload *preload = g_new(Preload, 1);
    *preload = (Preload){
        .ledger = ledger,
        .cluster = *cluster,
        .window = window,
        .jobs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)job_free),
        .written = g_hash_table_new(NULL, NULL),
    };
    preload->ahead = read_ahead_new(ledger, &preload->cluster, JOB_HOLDINGS | JOB_STEPS);
    if (preload->ahead == NULL) {
        preload_free(preload);
        return NULL;
    }
    sqlite3_update_hook(ledger->database, note_write, preload);
    read_ahead_start(preload->ahead, window, g_ptr_array_new());
    return preload;
}

void preload_free(Preload *preload)
{
    if (preload == NULL)
        return;
    sqlite3_update_hook(preload->ledger->database, NULL, NULL);
    read_ahead_free(preload->ahead);
    g_hash_table_unref(preload->jobs);
    g_hash_table_unref(preload->written);
    g_free(preload);
}

Window preload_window(const Preload *preload)
{
    return preload->window;
}

static void wait_for_jobs(Preload *preload)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    read_ahead_take(preload->ahead, preload->window, jobs);
    g_clear_pointer(&preload->ahead, read_ahead_free);
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = g_ptr_array_index(jobs, i);
        /* Such a job has the steps of other rows as well. */
        if (job->follows_resize)
            job_free(job);
        else
            g_hash_table_insert(preload->jobs, GUINT_TO_POINTER((guint)job->ledger_id), job);
    }
}

Job *preload_take(Preload *preload, int64_t ledger_id)
{
    if (preload->ahead != NULL)
        wait_for_jobs(preload);
    gconstpointer key = GUINT_TO_POINTER((guint)ledger_id);
    if (g_hash_table_contains(preload->written, key))
        return NULL;
    Job *job = g_hash_table_lookup(preload->jobs, key);
    g_hash_table_steal(preload->jobs, key);
    return job;
}
