/* archives_alone.c: the source when there is nothing but archives. It gives no rows, since a run reads archives after
 * any source. It stands in for what they leave to the database: the clusters, their horizons and the TRES. */
#include "base/error.h"
#include "base/strings.h"
#include "model/balance.h"
#include "slurm/releases.h"
#include "source/archives/archive_files.h"
#include "source/source_kind.h"

#include <inttypes.h>
#include <string.h>

enum { SUBMIT, START, END, TIME_LIMIT, TRES, SURVEYED_COUNT };
static const char *const SURVEYED[SURVEYED_COUNT] = {"time_submit", "time_start", "time_end", "timelimit",
                                                     "tres_alloc"};

typedef struct {
    TresDecoder *tres;
    GArray *clusters; /* SourceCluster */
    char *description;
} Alone;

/* What one cluster's job files show. */
typedef struct {
    TresDecoder *tres;
    SourceCluster state;
    int64_t cutoff;  /* as far as the purges are known to have gone */
    int64_t longest; /* that any job ran, or was allowed to */
    const ArchiveHeader *header;
    guint positions[SURVEYED_COUNT];
} Survey;

static int64_t number_of(const Survey *survey, const char *const *values, int column)
{
    const char *text = values[survey->positions[column]];
    return text != NULL ? (int64_t)MIN(g_ascii_strtoull(text, NULL, 10), UINT32_MAX) : 0;
}

static bool survey_job(void *context, const char *const *values, G_GNUC_UNUSED GError **error)
{
    Survey *survey = context;
    Window span = {number_of(survey, values, START), number_of(survey, values, END)};
    const char *tres = values[survey->positions[TRES]];
    TresAmounts amounts;
    if (span.from == 0 || span.to > survey->header->written)
        return true;
    bool by_submit = release_follows(survey->header->release, RULE_PURGE_BY_SUBMIT_TIME);
    survey->cutoff = MAX(survey->cutoff, by_submit ? MIN(number_of(survey, values, SUBMIT), span.to) : span.to);
    if (tres == NULL || !tres_decoder_read(survey->tres, tres, &amounts) || amounts.gres->length == 0)
        return true;
    survey->state.tracks_gpus = true;
    int64_t minutes = number_of(survey, values, TIME_LIMIT);
    survey->longest = MAX(survey->longest, MAX(window_seconds(span), minutes < SLURM_NO_VALUE ? minutes * 60 : 0));
    return true;
}

static void survey_file(Survey *survey, ArchiveFile *file)
{
    g_autoptr(GPtrArray) columns = archive_columns(ARCHIVE_JOBS, file->layout);
    ArchiveVisitor visitor = {columns, .visit = survey_job, .context = survey};
    for (size_t i = 0; i < SURVEYED_COUNT; i++) {
        g_ptr_array_find(columns, g_intern_string(SURVEYED[i]), &survey->positions[i]);
        visitor.wanted[survey->positions[i]] = true;
    }
    survey->header = &file->header;
    survey->state.cluster.release = survey->state.cluster.controller_release = file->header.release;
    survey->state.horizon_limit = file->header.written;
    archive_file_visit(file, &visitor);
}

static void add_cluster(Alone *alone, const char *name, const GPtrArray *files)
{
    Survey survey = {alone->tres, .state = {.cluster.name = name, .readable = true}};
    FOR_EACH_POINTER (ArchiveFile, file, files) {
        if (file->header.cluster == name && file->header.kind == ARCHIVE_JOBS && archive_file_check(file))
            survey_file(&survey, file);
    }
    if (survey.header == NULL)
        return;
    /* The jobs that ran across the last cutoff stayed in the database, so the time before it is not whole. */
    Cluster *cluster = &survey.state.cluster;
    cluster->horizon = MAX(0, survey.cutoff - MIN(survey.longest, PURGE_REACH_SECONDS));
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++)
        cluster->rolled_to[grain] = survey.cutoff;
    g_array_append_val(alone->clusters, survey.state);
}

/* It has the ids, so that a ledger can tell when they change. */
static char *describe(const GArray *ids)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const TresId, entry, ids)
        strings_add(pairs, "%" PRIu32 "=%s", entry->id, entry->tres->name);
    g_ptr_array_sort(pairs, strings_compare);
    g_ptr_array_add(pairs, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)pairs->pdata);
    return g_strconcat("the set of archives with ", list, NULL);
}

static void alone_close(void *self)
{
    Alone *alone = self;
    tres_decoder_free(alone->tres);
    g_array_unref(alone->clusters);
    g_free(alone->description);
    g_free(alone);
}

static void *alone_open(const SourceSettings *settings, G_GNUC_UNUSED int64_t clock, GError **error)
{
    g_autoptr(GPtrArray) files = archive_files_find(settings->archives, NULL, &(int64_t){0}, error);
    if (files == NULL)
        return NULL;
    Alone *alone = g_new(Alone, 1);
    *alone = (Alone){tres_decoder_new(), g_array_new(FALSE, FALSE, sizeof(SourceCluster)), describe(settings->tres)};
    source_define_tres(alone->tres, settings);

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_POINTER (const ArchiveFile, file, files) {
        if (file->header.cluster != NULL && !g_ptr_array_find(names, file->header.cluster, NULL))
            g_ptr_array_add(names, (gpointer)file->header.cluster);
    }
    g_ptr_array_sort(names, strings_compare);
    FOR_EACH_POINTER (const char, name, names)
        add_cluster(alone, name, files);
    return alone;
}

static GArray *clusters(void *self, GError **error)
{
    const Alone *alone = self;
    bool has_gpus = false;
    FOR_EACH (const SourceCluster, entry, alone->clusters)
        has_gpus |= entry->tracks_gpus;
    if (has_gpus)
        return g_array_ref(alone->clusters);
    if (alone->clusters->len == 0)
        error_set(error, ERROR_SOURCE,
                  "source.archives has no whole archive of jobs\n"
                  "hint: name ArchiveDir of slurmdbd.conf, and unpack any tar files");
    else
        error_set(error, ERROR_SOURCE,
                  "no archived job has any of the ids in source.tres\nhint: `sacctmgr show tres` lists the ids");
    return NULL;
}

static bool is_configured(const SourceSettings *settings)
{
    return settings->tres != NULL;
}

static const char *description(void *self)
{
    return ((Alone *)self)->description;
}

static TresDecoder *tres(void *self)
{
    return ((Alone *)self)->tres;
}

static bool read_nothing(G_GNUC_UNUSED void *self, G_GNUC_UNUSED const SourceRead *read, G_GNUC_UNUSED GError **error)
{
    return true;
}

const SourceKind ARCHIVES_ALONE = {
    .abilities = {.is_only_archives = true},
    .is_configured = is_configured,
    .open = alone_open,
    .close = alone_close,
    .description = description,
    .clusters = clusters,
    .tres = tres,
    .read = read_nothing,
};
