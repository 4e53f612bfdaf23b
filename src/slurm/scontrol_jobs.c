#include "slurm/scontrol_jobs.h"

#include "base/error.h"
#include "base/strings.h"
#include "slurm/job_records.h"
#include "slurm/json/command_json.h"
#include "slurm/json/json_job.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const JobTextOrigin *origin;
    const JobRecord *records;
    size_t count;
    JobText *jobs;
    size_t budget;
    GHashTable *first_by_key; /* the index of the first capture with a key */
    GHashTable *disputed;     /* indexes of captures that a later record contradicts */
    bool shows_groups, shows_running;
    bool shows_commands, shows_outputs; /* an excerpt may leave out the ends of all its records */
} Reading;

static const JobBody *record_body(const JobRecord *record, guint index)
{
    return &g_array_index(record->bodies, JobBody, index);
}

static void record_skip(Reading *reading, const JobRecord *record, const char *reason)
{
    strings_add(reading->jobs->notes, "%s:%zu: job %" PRIu32 " is skipped: %s", reading->origin->name, record->line,
                record->job_id, reason);
}

/* A saved log can show a job many times. Its capture is dropped unless the GPUs are the same each time. */
static void capture_add(Reading *reading, const JobRecord *record, Capture capture)
{
    GArray *captures = reading->jobs->captures;
    g_autofree char *key =
        g_strdup_printf("%" PRIu32 " %" PRId64 " %s", capture.job_id, capture.submit[0], capture.nodelist);
    void *first = NULL;
    if (!g_hash_table_lookup_extended(reading->first_by_key, key, NULL, &first)) {
        g_hash_table_insert(reading->first_by_key, g_steal_pointer(&key), GUINT_TO_POINTER(captures->len));
        g_array_append_val(captures, capture);
        return;
    }
    if (!captured_gres_equal(g_array_index(captures, Capture, GPOINTER_TO_UINT(first)).gres, capture.gres) &&
        g_hash_table_add(reading->disputed, first))
        record_skip(reading, record, "the text shows it twice, with different GPUs");
    g_array_unref(capture.gres);
}

static void captures_drop_disputed(Reading *reading)
{
    g_autoptr(GArray) all = reading->jobs->captures;
    reading->jobs->captures = captures_new();
    for (guint i = 0; i < all->len; i++) {
        if (!g_hash_table_contains(reading->disputed, GUINT_TO_POINTER(i)))
            captures_add(reading->jobs->captures, &g_array_index(all, Capture, i));
    }
}

static void body_accept(Reading *reading, const JobRecord *record, const JobBody *body, const char *seal)
{
    /* Only these states have per-node GRES. A job is CONFIGURING while its nodes boot. */
    static const char *const holding_states[] = {"RUNNING",   "SUSPENDED", "CONFIGURING", "STOPPED",
                                                 "SIGNALING", "RESIZING",  NULL};
    reading->shows_groups |= body->groups->len > 0;
    if (body->nodelist == NULL || (body->state != NULL && !g_strv_contains(holding_states, body->state)))
        return;
    reading->shows_running = true;
    Capture capture = {.job_id = record->job_id, .cluster = reading->origin->cluster, .sealed = seal[0] != '\0'};
    const char *fault = job_body_read(body, reading->origin->calendar, seal, &reading->budget, &capture);
    if (fault != NULL)
        record_skip(reading, record, fault);
    else if (capture.gres != NULL)
        capture_add(reading, record, capture);
}

/* A sealed body has the secret after its times, so no user can have written it. But any user can write a JobId= line.
 * So a body is certain to be a job's only if just one such line lies between it and the sealed body before it. The
 * first sealed body belongs to the first JobId= line, because no user's text can come before that. */
static void sealed_records_read(Reading *reading)
{
    size_t first_unclaimed = 0;
    for (size_t i = 0; i < reading->count; i++) {
        for (guint j = 0; j < reading->records[i].bodies->len && first_unclaimed <= i; j++) {
            const JobBody *body = record_body(&reading->records[i], j);
            if (!g_str_has_suffix(body->submit, reading->origin->seal))
                continue;
            bool is_certain = first_unclaimed == i || first_unclaimed == 0;
            if (is_certain)
                body_accept(reading, &reading->records[first_unclaimed], body, reading->origin->seal);
            for (size_t k = first_unclaimed; !is_certain && body->groups->len > 0 && k <= i; k++)
                g_array_append_val(reading->jobs->doubtful_ids, reading->records[k].job_id);
            first_unclaimed = i + 1;
        }
    }
}

/* The record's most complete body, which must be the controller's. NULL if several tie, and `*rivals` says how many. */
static const JobBody *record_find_body(const JobRecord *record, size_t *rivals)
{
    const JobBody *best = NULL;
    *rivals = 0;
    for (guint i = 0; i < record->bodies->len; i++) {
        const JobBody *body = record_body(record, i);
        if (body->nodelist == NULL || (best != NULL && best->has_all_parts && !body->has_all_parts))
            continue;
        *rivals = best != NULL && best->has_all_parts == body->has_all_parts ? *rivals + 1 : 1;
        best = body;
    }
    return *rivals == 1 ? best : NULL;
}

/* Whether the record stops before the keys that end a real one, so that the next JobId= line is in a user's text. */
static bool record_is_cut(const Reading *reading, const JobRecord *record, const JobBody *body)
{
    if (record->outputs > 0)
        return false;
    if (body == NULL)
        return record->commands == 0;
    return (reading->shows_commands && record->commands == 0) || (reading->shows_outputs && body->is_batch);
}

/* A forged JobId= line cuts a real record in two. For each record, this finds the later one that would then hold its
 * end. That is the next with a second StdOut=, unless another cut record comes first. Failing that, it is the next with
 * any StdOut=, or else the record itself. */
static size_t *records_find_ends(const Reading *reading)
{
    size_t *ends = g_new0(size_t, reading->count);
    size_t surplus = 0;
    size_t any = 0;
    for (size_t i = reading->count; i-- > 0;) {
        const JobRecord *record = &reading->records[i];
        size_t rivals = 0;
        ends[i] = MAX(i, surplus != 0 ? surplus : any);
        if (record_is_cut(reading, record, record_find_body(record, &rivals)))
            surplus = 0;
        surplus = record->outputs > 1 ? i : surplus;
        any = record->outputs > 0 ? i : any;
    }
    return ends;
}

static void unsealed_records_read(Reading *reading)
{
    for (size_t i = 0; i < reading->count; i++) {
        reading->shows_commands |= reading->records[i].commands > 0;
        reading->shows_outputs |= reading->records[i].outputs > 0;
    }
    g_autofree size_t *ends = records_find_ends(reading);
    size_t first_trusted = 0;
    for (size_t i = 0; i < reading->count; i++) {
        const JobRecord *record = &reading->records[i];
        size_t rivals = 0;
        const JobBody *body = record_find_body(record, &rivals);
        bool is_cut = record_is_cut(reading, record, body);
        if (i < first_trusted)
            record_skip(reading, record, "it may be text inside the record before it, which stops short");
        else if (rivals > 1)
            record_skip(reading, record, "its name, comment or command imitates a record");
        else if (body == NULL || is_cut)
            record_skip(reading, record, "its record stops short");
        else
            body_accept(reading, record, body, "");
        if (is_cut && i >= first_trusted)
            first_trusted = MAX(ends[i], record->commands == 0 ? i + 1 : i) + 1;
    }
}

static bool reading_check(const Reading *reading, const char *text, GError **error)
{
    if (reading->count == 0 && strstr(text, "No jobs in the system") == NULL)
        return error_set(error, ERROR_INPUT,
                         "%s has no line that starts with JobId=\nhint: give it the output of `scontrol -d show job`",
                         reading->origin->name);
    if (reading->shows_running && !reading->shows_groups)
        return error_set(error, ERROR_INPUT,
                         "%s shows running jobs without their Nodes= lines\nhint: run scontrol with -d, as in "
                         "`scontrol -d show job`",
                         reading->origin->name);
    return true;
}

static bool text_read(Reading *reading, const char *text, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GArray) records = job_records_scan(copy);
    reading->records = (const JobRecord *)records->data;
    reading->count = records->len;
    if (reading->origin->seal != NULL && strstr(text, reading->origin->seal) != NULL)
        sealed_records_read(reading);
    else
        unsealed_records_read(reading);
    return reading_check(reading, text, error);
}

/* JSON quotes what users write, so they cannot imitate an element, and it counts as sealed. */
static bool json_element_read(G_GNUC_UNUSED const char *list, const json_t *job, size_t line, void *context,
                              GError **error)
{
    Reading *reading = context;
    if (!json_job_is_live(job))
        return error_set(error, ERROR_INPUT,
                         "a job has no \"gres_detail\", as in sacct's JSON\nhint: use `scontrol show job --json`");
    Capture capture = {.cluster = reading->origin->cluster, .sealed = true};
    const char *fault = json_job_read(job, &reading->budget, &capture);
    JobRecord record = {.job_id = capture.job_id, .line = line};
    if (fault != NULL)
        record_skip(reading, &record, fault);
    else if (capture.gres != NULL)
        capture_add(reading, &record, capture);
    return true;
}

JobText *scontrol_jobs_parse(const JobTextOrigin *origin, const char *text, GError **error)
{
    g_autoptr(JobText) jobs = g_new(JobText, 1);
    *jobs =
        (JobText){captures_new(), g_ptr_array_new_with_free_func(g_free), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_autoptr(GHashTable) first_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) disputed = g_hash_table_new(NULL, NULL);
    Reading reading = {.origin = origin,
                       .jobs = jobs,
                       .budget = JOB_TEXT_ITEM_LIMIT,
                       .first_by_key = first_by_key,
                       .disputed = disputed};
    JsonListReader json = {origin->name, (const char *const[]){"jobs", NULL},
                           "save the whole output of `scontrol -a show job --json`", json_element_read, &reading};
    bool read = command_json_is_in(text) ? command_json_read(&json, text, error) : text_read(&reading, text, error);
    captures_drop_disputed(&reading);
    return read ? g_steal_pointer(&jobs) : NULL;
}

void job_text_free(JobText *jobs)
{
    g_array_unref(jobs->captures);
    g_ptr_array_unref(jobs->notes);
    g_array_unref(jobs->doubtful_ids);
    g_free(jobs);
}
