#include "slurm/json/json_job.h"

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

/* `gres_detail` has a string for each node in the order of allocation, which is not that of the sorted node list. The
 * names in that order have moved between the versions of the API, and the first versions have none. */
static const char *groups_fill(const json_t *job, GArray *groups)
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
        NodeGres group = {has_names ? text_of(json_array_get(nodes, i), name_key) : text_of(job, "nodes"),
                          json_string_value(detail)};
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
    JobBody body = {.submit = time_of(job, "submit_time", &submit),
                    .resize = time_of(job, "resize_time", &resize),
                    .start = time_of(job, "start_time", &start),
                    .nodelist = text_of(job, "nodes"),
                    .tres = text_of(job, "tres_alloc_str"),
                    .groups = groups,
                    .shows_counts = true};
    if (capture->job_id == 0 || body.submit == NULL || body.start == NULL || body.nodelist == NULL)
        return "it lacks its id, its times or its nodes";
    const char *fault = groups_fill(job, groups);
    if (fault == NULL && groups->len == 0 && body.tres != NULL && strstr(body.tres, "gres/gpu") != NULL)
        return "its gres_detail is empty";
    /* The times are plain seconds, which need no calendar. */
    return fault != NULL ? fault : job_body_read(&body, NULL, "", budget, capture);
}
