#include "source/source.h"

#include "source/source_kind.h"

#include <string.h>

/* The first that is configured is used, or else the last. */
static const SourceKind *const KINDS[] = {&SAVED_SACCT_SOURCE, &SACCT_COMMAND_SOURCE, &ARCHIVES_ALONE, &DUMP_SOURCE,
                                          &SERVER_SOURCE};

struct Source {
    const SourceKind *kind;
    void *self;
    GArray *clusters;
    bool cpu_jobs;
    /* The read that is under way. Only its thread uses `self` and `failure`. */
    GThread *thread;
    SourceRead read;
    GError *failure;
};

Source *source_open(const SourceSettings *settings, int64_t now, GError **error)
{
    g_autoptr(Source) source = g_new0(Source, 1);
    size_t chosen = 0;
    while (chosen + 1 < G_N_ELEMENTS(KINDS) && !KINDS[chosen]->is_configured(settings))
        chosen++;
    source->kind = KINDS[chosen];
    source->cpu_jobs = settings->cpu_jobs;
    source->self = source->kind->open(settings, source->kind->abilities.is_live ? now : TIME_MAX, error);
    source->clusters = source->self != NULL ? source->kind->clusters(source->self, error) : NULL;
    return source->clusters != NULL ? g_steal_pointer(&source) : NULL;
}

static void finish_read(Source *source)
{
    g_clear_pointer(&source->thread, g_thread_join);
    g_clear_pointer(&source->read.queue, batch_queue_free);
    g_clear_pointer(&source->read.scopes, g_free);
}

void source_close(Source *source)
{
    if (source == NULL)
        return;
    if (source->thread != NULL) {
        batch_queue_close(source->read.queue);
        if (source->kind->interrupt != NULL)
            source->kind->interrupt(source->self);
    }
    finish_read(source);
    g_clear_error(&source->failure);
    g_clear_pointer(&source->clusters, g_array_unref);
    if (source->self != NULL)
        source->kind->close(source->self);
    g_free(source);
}

const char *source_description(const Source *source)
{
    return source->kind->description(source->self);
}

SourceAbilities source_abilities(const Source *source)
{
    return source->kind->abilities;
}

bool source_reads_cpu_jobs(const Source *source)
{
    return source->cpu_jobs;
}

const GArray *source_clusters(const Source *source)
{
    return source->clusters;
}

SourceCluster *source_cluster_named(const GArray *clusters, const char *name)
{
    FOR_EACH (SourceCluster, entry, clusters) {
        if (strcmp(entry->cluster.name, name) == 0)
            return entry;
    }
    return NULL;
}

TresDecoder *source_tres(const Source *source)
{
    return source->kind->tres(source->self);
}

void source_define_tres(TresDecoder *decoder, const SourceSettings *settings)
{
    FOR_EACH (const TresId, entry, settings->tres)
        tres_decoder_define(decoder, entry->id, "gres", strchr(entry->tres->name, '/') + 1);
}

GArray *source_day_checksums(Source *source, const char *cluster, GError **error)
{
    return source->kind->day_checksums(source->self, cluster, error);
}

char *source_excess_privileges(Source *source, GError **error)
{
    return source->kind->excess_privileges(source->self, error);
}

static bool renew_clusters(Source *source, GError **error)
{
    g_autoptr(GArray) fresh =
        source->kind->take_snapshot(source->self, error) ? source->kind->clusters(source->self, error) : NULL;
    for (guint i = 0; fresh != NULL && i < fresh->len; i++) {
        SourceCluster renewed = g_array_index(fresh, SourceCluster, i);
        SourceCluster *entry = source_cluster_named(source->clusters, renewed.cluster.name);
        if (entry == NULL)
            continue;
        /* An earlier read may have met a late record that is not among the rows that give the horizon. */
        renewed.cluster.horizon = MAX(renewed.cluster.horizon, entry->cluster.horizon);
        *entry = renewed;
    }
    return fresh != NULL;
}

static gpointer read_all(gpointer data)
{
    Source *source = data;
    source->kind->read(source->self, &source->read, &source->failure);
    batch_queue_close(source->read.queue);
    return NULL;
}

void source_start(Source *source, const SourceScope *scopes, size_t scope_count)
{
    g_assert(source->read.queue == NULL);
    source->read = (SourceRead){memcpy(g_new(SourceScope, scope_count), scopes, scope_count * sizeof *scopes),
                                scope_count, source->clusters, batch_queue_new()};
    for (size_t i = 0; i < scope_count; i++)
        source->read.scopes[i].cpu_jobs = source->cpu_jobs;
    if (source->kind->take_snapshot == NULL ||
        (scopes->step_keys != NULL ? source->kind->take_snapshot(source->self, &source->failure)
                                   : renew_clusters(source, &source->failure)))
        source->thread = g_thread_new("source", read_all, source);
    else
        batch_queue_close(source->read.queue);
}

FactBatch *source_next(Source *source, GError **error)
{
    FactBatch *batch = batch_queue_pop(source->read.queue);
    if (batch != NULL) {
        SourceCluster *entry = source_cluster_named(source->clusters, batch->cluster);
        if (source->read.scopes->step_keys == NULL && batch->newest_change <= entry->horizon_limit)
            entry->cluster.horizon = MAX(entry->cluster.horizon, batch->newest_change);
        return batch;
    }
    finish_read(source);
    if (source->failure != NULL)
        g_propagate_error(error, g_steal_pointer(&source->failure));
    return NULL;
}
