#include "slurm/job_records.h"

#include "slurm/saved_text.h"

#include <string.h>

typedef struct {
    GArray *records;
    JobRecord *record; /* the last one, or NULL */
    JobBody *body;     /* the open one, or NULL */
    const char *state;
    bool is_batch;
} Scan;

static void body_clear(void *body)
{
    g_array_unref(((JobBody *)body)->groups);
}

static void record_clear(void *record)
{
    g_array_unref(((JobRecord *)record)->bodies);
}

static void record_start(Scan *scan, const char *line, size_t number)
{
    static const char key[] = "JobId=";
    if (strncmp(line, key, strlen(key)) != 0 || !g_ascii_isdigit(line[strlen(key)]))
        return;
    char *end = NULL;
    guint64 id = g_ascii_strtoull(line + strlen(key), &end, 10);
    if (id > G_MAXUINT32 || (*end != '\0' && !g_ascii_isspace(*end)))
        return;
    JobRecord record = {.job_id = (uint32_t)id, .line = number, .bodies = g_array_new(FALSE, FALSE, sizeof(JobBody))};
    g_array_set_clear_func(record.bodies, body_clear);
    g_array_append_val(scan->records, record);
    *scan = (Scan){scan->records, &g_array_index(scan->records, JobRecord, scan->records->len - 1), NULL, NULL, false};
}

static void body_start(Scan *scan, const char *submit)
{
    GArray *bodies = scan->record->bodies;
    /* A SubmitTime= with no NodeList= after it is no body, and should take no room. */
    if (bodies->len > 0 && g_array_index(bodies, JobBody, bodies->len - 1).nodelist == NULL)
        g_array_set_size(bodies, bodies->len - 1);
    JobBody body = {.submit = submit,
                    .state = scan->state,
                    .is_batch = scan->is_batch,
                    .groups = g_array_new(FALSE, FALSE, sizeof(NodeGres))};
    g_array_append_val(bodies, body);
    scan->body = &g_array_index(bodies, JobBody, bodies->len - 1);
}

static const char **body_field(JobBody *body, const char *key)
{
    NodeGres *group = body->groups->len > 0 ? &g_array_index(body->groups, NodeGres, body->groups->len - 1) : NULL;
    if (group != NULL && strcmp(key, "CPU_IDs") == 0)
        return &group->cpu_ids;
    if (group != NULL && strcmp(key, "Mem") == 0)
        return &group->memory;
    if (group != NULL)
        return strcmp(key, "GRES") == 0 || strcmp(key, "GRES_IDX") == 0 ? &group->gres : NULL;
    const struct {
        const char *key;
        const char **value;
    } fields[] = {{"ResizeTime", &body->resize},   {"StartTime", &body->start}, {"NodeList", &body->nodelist},
                  {"NumNodes", &body->node_count}, {"TRES", &body->tres},       {"AllocTRES", &body->tres},
                  {"JOB_GRES", &body->job_gres}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (strcmp(key, fields[i].key) == 0)
            return fields[i].value;
    }
    return NULL;
}

static void body_take(Scan *scan, const char *key, const char *value)
{
    static const char *const closers[] = {"MinCPUsNode", "Features", "Command", "SubmitLine",
                                          "WorkDir",     "Comment",  NULL};
    JobBody *body = scan->body;
    if (g_strv_contains(closers, key)) {
        body->has_all_parts = strcmp(key, "MinCPUsNode") == 0 && body->start != NULL && body->node_count != NULL;
        scan->body = NULL;
    } else if (strcmp(key, "Nodes") == 0) {
        NodeGres group = {.nodes = value};
        g_array_append_val(body->groups, group);
    } else {
        const char **field = body_field(body, key);
        if (field != NULL && *field == NULL)
            *field = value;
        body->shows_counts = body->job_gres != NULL;
    }
}

static void word_take(Scan *scan, char *key)
{
    char *value = strchr(key, '=');
    if (value == NULL)
        return;
    *value++ = '\0';
    if (strcmp(key, "SubmitTime") == 0)
        body_start(scan, value);
    else if (strcmp(key, "JobState") == 0)
        scan->state = value;
    else if (strcmp(key, "BatchFlag") == 0)
        scan->is_batch = strcmp(value, "0") != 0;
    else if (scan->body != NULL)
        body_take(scan, key, value);
    scan->record->commands += strcmp(key, "Command") == 0 ? 1 : 0;
    scan->record->outputs += strcmp(key, "StdOut") == 0 ? 1 : 0;
}

GArray *job_records_scan(char *text)
{
    Scan scan = {.records = g_array_new(FALSE, FALSE, sizeof(JobRecord))};
    g_array_set_clear_func(scan.records, record_clear);
    size_t number = 1;
    for (char *line; (line = saved_text_next_line(&text)) != NULL; number++) {
        record_start(&scan, line, number);
        for (char *word; scan.record != NULL && (word = strsep(&line, " \t")) != NULL;)
            word_take(&scan, word);
    }
    return scan.records;
}
