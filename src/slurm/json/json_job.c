#include "slurm/json/json_job.h"

#include "model/cpus.h"
#include "slurm/job_records.h"
#include "slurm/json/command_json.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char text[24];
} Seconds;

bool json_job_is_live(const json_t *job)
{
    return json_object_get(job, "gres_detail") != NULL && json_object_get(job, "job_state") != NULL;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* NULL if the time is not set. */
static const char *time_of(const json_t *job, const char *key, Seconds *room)
{
    int64_t time = json_whole_number(json_object_get(job, key), TIME_MAX);
    g_snprintf(room->text, sizeof room->text, "%" PRId64, time);
    return time > 0 ? room->text : NULL;
}

static bool holds_gres(const json_t *state)
{
    return (json_state_has(state, "RUNNING") || json_state_has(state, "SUSPENDED") ||
            json_state_has(state, "CONFIGURING")) &&
           !json_state_has(state, "COMPLETING");
}

/* Whether Slurm gives out whole cores. Only then do a node's counts of CPUs and cores show its threads per core. */
static bool allocates_cores(const json_t *resources)
{
    const json_t *types = json_object_get(resources, "select_type");
    for (size_t i = 0; i < json_array_size(types); i++) {
        const char *type = json_string_value(json_array_get(types, i));
        if (type != NULL && (strstr(type, "CORE") != NULL || strstr(type, "SOCKET") != NULL))
            return true;
    }
    return false;
}

/* The numbers, as int64_t, of the cores that the job has on the node, counted through its sockets. */
static GArray *allocated_cores(const json_t *node)
{
    GArray *allocated = g_array_new(FALSE, FALSE, sizeof(int64_t));
    const json_t *sockets = json_object_get(node, "sockets");
    int64_t number = 0;
    for (size_t i = 0; i < json_array_size(sockets); i++) {
        const json_t *cores = json_object_get(json_array_get(sockets, i), "cores");
        for (size_t k = 0; k < json_array_size(cores); k++, number++) {
            if (json_state_has(json_object_get(json_array_get(cores, k), "status"), "ALLOCATED"))
                g_array_append_val(allocated, number);
        }
    }
    return allocated;
}

/* The node's CPU_IDs as the text would have them, where the threads of a core have consecutive ids; or NULL. */
static const char *cpu_ids_of(const json_t *node, GStringChunk *texts)
{
    g_autoptr(GArray) allocated = allocated_cores(node);
    int64_t cpus = json_whole_number(json_object_get(json_object_get(node, "cpus"), "count"), UINT16_MAX);
    if (allocated->len == 0 || cpus <= 0 || cpus % allocated->len != 0)
        return NULL;
    int64_t threads = cpus / allocated->len;
    const int64_t *cores = &g_array_index(allocated, int64_t, 0);
    g_autoptr(GString) ids = g_string_new("");
    for (guint i = 0; i < allocated->len; i++) {
        int64_t first = cores[i] * threads;
        while (i + 1 < allocated->len && cores[i + 1] == cores[i] + 1)
            i++;
        int64_t last = (cores[i] + 1) * threads - 1;
        g_string_append_printf(ids, "%s%" PRId64, ids->len > 0 ? "," : "", first);
        if (last > first)
            g_string_append_printf(ids, "-%" PRId64, last);
    }
    return g_string_chunk_insert(texts, ids->str);
}

static const char *memory_of(const json_t *node, GStringChunk *texts)
{
    const json_t *memory = json_object_get(json_object_get(node, "memory"), "allocated");
    memory = memory != NULL ? memory : json_object_get(node, "memory_allocated");
    g_autofree char *digits = g_strdup_printf("%" PRId64, json_whole_number(memory, CPU_COUNT_LIMIT));
    return g_string_chunk_insert(texts, digits);
}

/* `gres_detail` has a string for each node in the order of allocation, which is not that of the sorted node list. The
 * names in that order have moved between the versions of the API, and the first versions have none. */
static const char *groups_fill(const json_t *job, GArray *groups, GStringChunk *texts)
{
    const json_t *details = json_object_get(job, "gres_detail");
    const json_t *resources = json_object_get(job, "job_resources");
    const json_t *nodes = json_object_get(json_object_get(resources, "nodes"), "allocation");
    const char *name_key = nodes != NULL ? "name" : "nodename";
    nodes = nodes != NULL ? nodes : json_object_get(resources, "allocated_nodes");
    bool has_names = text_of(json_array_get(nodes, 0), name_key) != NULL;
    for (size_t i = 0; i < json_array_size(details); i++) {
        const json_t *detail = json_array_get(details, i);
        if (!has_names && !json_equal(detail, json_array_get(details, 0)))
            return "its nodes have different GPUs, and the JSON does not say which node has which";
        const json_t *node = has_names ? json_array_get(nodes, i) : NULL;
        NodeGres group = {has_names ? text_of(node, name_key) : text_of(job, "nodes"), json_string_value(detail),
                          allocates_cores(resources) ? cpu_ids_of(node, texts) : NULL, memory_of(node, texts)};
        if (group.nodes == NULL)
            return "its gres_detail does not match its nodes";
        if (has_names || i == 0)
            g_array_append_val(groups, group);
    }
    return NULL;
}

const char *json_job_read(const json_t *job, size_t *budget, Capture *capture)
{
    capture->job_id = (uint32_t)json_whole_number(json_object_get(job, "job_id"), UINT32_MAX);
    if (!holds_gres(json_object_get(job, "job_state")))
        return NULL;
    Seconds submit, resize, start;
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(NodeGres));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    JobBody body = {.submit = time_of(job, "submit_time", &submit),
                    .resize = time_of(job, "resize_time", &resize),
                    .start = time_of(job, "start_time", &start),
                    .nodelist = text_of(job, "nodes"),
                    .tres = text_of(job, "tres_alloc_str"),
                    .groups = groups,
                    .is_json = true,
                    .shows_counts = true};
    if (capture->job_id == 0 || body.submit == NULL || body.start == NULL || body.nodelist == NULL)
        return "it lacks its id, its times or its nodes";
    const char *fault = groups_fill(job, groups, texts);
    if (fault == NULL && groups->len == 0 && body.tres != NULL && strstr(body.tres, "gres/gpu") != NULL)
        return "its gres_detail is empty";
    /* The times are plain seconds, which need no calendar. */
    return fault != NULL ? fault : job_body_read(&body, NULL, "", budget, capture);
}
