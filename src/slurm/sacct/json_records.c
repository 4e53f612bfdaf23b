/* The shape of a value differs between the versions of Slurm's JSON, so each is read in whichever shape it has. */
#include "slurm/releases.h"
#include "slurm/sacct/json_stream.h"
#include "slurm/sacct/records.h"
#include "slurm/sacct/values.h"

#include <inttypes.h>

enum { TRAILER_LIMIT = 500 }; /* room for a prompt */

static const char *const WANTED_KEYS[] = {
    "job_id",      "cluster",       "account",     "partition", "user",
    "qos",         "name",          "nodes",       "range",     "time",
    "submission",  "eligible",      "start",       "end",       "suspended",
    "elapsed",     "limit",         "state",       "current",   "array",
    "task_id",     "het",           "job_offset",  "component", "step_het_component",
    "tres",        "allocated",     "requested",   "type",      "count",
    "id",          "association",   "reservation", "wckey",     "comment",
    "job",         "administrator", "flags",       "steps",     "step",
    "step_id",     "set",           "infinite",    "number",    "exit_code",
    "return_code", "signal",        "signal_id",   "required",  "CPUs",
    "submit_line", "Slurm",         "slurm",       "release",   "description",
    "error"};

/* Where a job has the fields that need no conversion. */
static const struct {
    ListingField field;
    const char *key, *inner_key;
} PATHS[] = {{FIELD_JOB_ID_RAW, "job_id", NULL},
             {FIELD_CLUSTER, "cluster", NULL},
             {FIELD_USER, "user", NULL},
             {FIELD_ACCOUNT, "account", NULL},
             {FIELD_ASSOCIATION, "association", "id"},
             {FIELD_PARTITION, "partition", NULL},
             {FIELD_QOS, "qos", NULL},
             {FIELD_RESERVATION_ID, "reservation", "id"},
             {FIELD_STATE, "state", "current"},
             {FIELD_FLAGS, "flags", NULL},
             {FIELD_SUBMIT, "time", "submission"},
             {FIELD_ELIGIBLE, "time", "eligible"},
             {FIELD_START, "time", "start"},
             {FIELD_END, "time", "end"},
             {FIELD_ELAPSED_RAW, "time", "elapsed"},
             {FIELD_SUSPENDED, "time", "suspended"},
             {FIELD_TIME_LIMIT_RAW, "time", "limit"},
             {FIELD_NODE_LIST, "nodes", NULL},
             {FIELD_REQ_CPUS, "required", "CPUs"},
             {FIELD_JOB_NAME, "name", NULL},
             {FIELD_COMMENT, "comment", "job"},
             {FIELD_ADMIN_COMMENT, "comment", "administrator"},
             {FIELD_SUBMIT_LINE, "submit_line", NULL}};

typedef struct {
    const RecordVisitor *visitor;
    JsonStream json;
    GStringChunk *text; /* of the current job's fields */
    GString *scratch;
    bool has_field[FIELD_ID]; /* in any job so far */
} Reader;

static const json_t *member(const json_t *object, const char *key, const char *inner_key)
{
    const json_t *value = json_object_get(object, key);
    return inner_key != NULL ? json_object_get(value, inner_key) : value;
}

/* -1 if it is unset or unlimited. */
static int64_t number_of(const json_t *value)
{
    if (json_is_object(value))
        value = json_is_false(member(value, "set", NULL)) || json_is_true(member(value, "infinite", NULL))
                    ? NULL
                    : member(value, "number", NULL);
    /* Other programs that pass JSON on may write 2 as 2.0 or "2". */
    double real = json_is_real(value) ? json_real_value(value) : -1;
    int64_t number = json_is_integer(value)     ? json_integer_value(value)
                     : json_is_string(value)    ? value_count(json_string_value(value))
                     : real >= 0 && real < 1e15 ? (int64_t)real
                                                : -1;
    return number == SLURM_NO_VALUE || number == UINT32_MAX ? -1 : MAX(number, -1);
}

static const char *keep_scratch(const Reader *reader)
{
    const char *text = g_string_chunk_insert(reader->text, reader->scratch->str);
    g_string_truncate(reader->scratch, 0);
    return text;
}

static void append_number(GString *text, int64_t number)
{
    char digits[24];
    char *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    g_string_append_len(text, first, digits + sizeof digits - first);
}

/* "" if it is unset, and NULL if it is absent. A list's words are joined by commas. */
static const char *text_of(const Reader *reader, const json_t *value)
{
    if (value == NULL || json_is_string(value))
        return json_string_value(value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *word = json_string_value(json_array_get(value, i));
        g_string_append(g_string_append(reader->scratch, i > 0 ? "," : ""), word != NULL ? word : "");
    }
    if (number_of(value) >= 0)
        append_number(reader->scratch, number_of(value));
    return keep_scratch(reader);
}

static const char *tres_of(const Reader *reader, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *type = json_string_value(member(item, "type", NULL));
        const char *name = json_string_value(member(item, "name", NULL));
        int64_t count = number_of(member(item, "count", NULL));
        if (type == NULL || count < 0)
            continue;
        g_string_append(g_string_append(reader->scratch, reader->scratch->len > 0 ? "," : ""), type);
        if (name != NULL && *name != '\0')
            g_string_append(g_string_append_c(reader->scratch, '/'), name);
        append_number(g_string_append_c(reader->scratch, '='), count);
    }
    return json_is_array(list) ? keep_scratch(reader) : NULL;
}

static const char *label_of(const Reader *reader, const json_t *job)
{
    int64_t array = number_of(member(job, "array", "job_id")), task = number_of(member(job, "array", "task_id"));
    int64_t het = number_of(member(job, "het", "job_id")), offset = number_of(member(job, "het", "job_offset"));
    if (array > 0 && task >= 0)
        g_string_printf(reader->scratch, "%" PRId64 "_%" PRId64, array, task);
    else if (het > 0 && offset >= 0)
        g_string_printf(reader->scratch, "%" PRId64 "+%" PRId64, het, offset);
    else
        return text_of(reader, member(job, "job_id", NULL));
    return keep_scratch(reader);
}

static const char *exit_code_of(const Reader *reader, const json_t *code)
{
    const json_t *signal = member(code, "signal", member(code, "signal", "id") != NULL ? "id" : "signal_id");
    append_number(reader->scratch, MAX(0, number_of(member(code, "return_code", NULL))));
    append_number(g_string_append_c(reader->scratch, ':'), MAX(0, number_of(signal)));
    return keep_scratch(reader);
}

static const char *wckey_of(const Reader *reader, const json_t *wckey)
{
    const char *name = json_string_value(member(wckey, "wckey", NULL)),
               *flags = text_of(reader, member(wckey, "flags", NULL));
    if (flags == NULL || strstr(flags, "ASSIGNED_DEFAULT") == NULL)
        return name;
    g_string_append(g_string_append_c(reader->scratch, '*'), name != NULL ? name : "");
    return keep_scratch(reader);
}

static void fill_job(const Reader *reader, const json_t *job, ListingFields fields)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++)
        fields[PATHS[i].field] = text_of(reader, member(job, PATHS[i].key, PATHS[i].inner_key));
    if (fields[FIELD_USER] == NULL || *fields[FIELD_USER] == '\0')
        fields[FIELD_USER] = text_of(reader, member(job, "association", "user"));
    fields[FIELD_JOB_ID] = label_of(reader, job);
    fields[FIELD_EXIT_CODE] = exit_code_of(reader, member(job, "exit_code", NULL));
    fields[FIELD_WCKEY] = wckey_of(reader, member(job, "wckey", NULL));
    fields[FIELD_ALLOC_TRES] = tres_of(reader, member(job, "tres", "allocated"));
    fields[FIELD_REQ_TRES] = tres_of(reader, member(job, "tres", "requested"));
}

/* The id is a number or a word, an object with one, or text such as 7.batch. */
static const char *step_label_of(const Reader *reader, const char *job_id, const json_t *step)
{
    const json_t *id = member(step, "id", NULL);
    const char *name = text_of(reader, json_is_object(id) ? member(id, "step_id", NULL) : id);
    int64_t component =
        MAX(number_of(member(step, "het", "component")), number_of(member(id, "step_het_component", NULL)));
    name = name == NULL ? "" : strchr(name, '.') != NULL ? strchr(name, '.') + 1 : name;
    g_string_append(g_string_append_c(g_string_append(reader->scratch, job_id), '.'), name);
    if (component >= 0)
        append_number(g_string_append_c(reader->scratch, '+'), component);
    return keep_scratch(reader);
}

static bool visit_job(Reader *reader, const json_t *job, size_t line, GError **error)
{
    static const ListingField needed[] = {FIELD_JOB_ID_RAW, FIELD_START, FIELD_END, FIELD_ALLOC_TRES};
    const RecordVisitor *visitor = reader->visitor;
    ListingFields fields = {0};
    g_string_chunk_clear(reader->text);
    fill_job(reader, job, fields);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (fields[needed[i]] == NULL)
            return stream_fail(
                reader->json.stream, line, error,
                "the job has nothing for %s, so this is not sacct's JSON\nhint: save the output of `sacct "
                "-aD -S START -E END --json`",
                listing_field_name(needed[i]));
    }
    for (ListingField field = 0; field < FIELD_ID; field++)
        reader->has_field[field] |= fields[field] != NULL;
    bool is_taken = visitor->record(visitor->context, fields, line, error);
    const json_t *steps = member(job, "steps", NULL);
    for (size_t i = 0; is_taken && i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        ListingFields of_step = {[FIELD_JOB_ID_RAW] =
                                     step_label_of(reader, fields[FIELD_JOB_ID_RAW], member(step, "step", NULL)),
                                 [FIELD_START] = text_of(reader, member(step, "time", "start")),
                                 [FIELD_END] = text_of(reader, member(step, "time", "end")),
                                 [FIELD_NODE_LIST] = text_of(reader, member(step, "nodes", "range")),
                                 [FIELD_ALLOC_TRES] = tres_of(reader, member(step, "tres", "allocated"))};
        is_taken = visitor->record(visitor->context, of_step, line, error);
    }
    return is_taken;
}

static bool read_jobs(Reader *reader, GError **error)
{
    JsonStream *json = &reader->json;
    ListingFields present = {0};
    for (ListingField field = 0; field < FIELD_ID; field++)
        present[field] = "";
    if (!json_stream_expect(json, '[') || !reader->visitor->begin(reader->visitor->context, present, 0, error))
        return false;
    for (bool has_more = json_stream_peek(json) != ']'; has_more; has_more = json_stream_take(json, ',')) {
        json_stream_peek(json);
        size_t line = json->stream->line + 1;
        json_auto_t *job = json_stream_value(json);
        if (job == NULL || !visit_job(reader, job, line, error))
            return false;
    }
    return json_stream_expect(json, ']');
}

/* A query that failed can still print a list, with some of the jobs or none. */
static bool read_member(Reader *reader, const char *key, JsonFacts *facts, GError **error)
{
    if (strcmp(key, "jobs") == 0) {
        facts->has_jobs = true;
        return read_jobs(reader, error);
    }
    json_auto_t *value = json_stream_value(&reader->json);
    const char *release =
        json_string_value(member(value, member(value, "slurm", NULL) != NULL ? "slurm" : "Slurm", "release"));
    if (strcmp(key, "meta") == 0 && release != NULL)
        facts->release = release_from_version(release);
    if (strcmp(key, "errors") != 0 || json_array_size(value) == 0)
        return value != NULL;
    const json_t *first = json_array_get(value, 0);
    const char *reason =
        json_string_value(member(first, member(first, "description", NULL) != NULL ? "description" : "error", NULL));
    return error_set(error, reader->json.stream->code, "%s says that the query failed: %.200s\nhint: run it again",
                     reader->json.stream->name, reason != NULL ? reason : "no reason is given");
}

/* An unknown release may have moved a value, which must not pass for one that is unset. */
static bool check_keys_fit(const Reader *reader, Release release, GError **error)
{
    if (release <= release_newest() || !reader->has_field[FIELD_JOB_ID_RAW])
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        if (!reader->has_field[PATHS[i].field])
            return error_set(error, reader->json.stream->code,
                             "%s has nothing for %s, and its Slurm is newer than this gpuledger knows\n"
                             "hint: upgrade gpuledger, or save sacct's text: %s",
                             reader->json.stream->name, listing_field_name(PATHS[i].field), SACCT_COMMAND);
    }
    return true;
}

static bool read_document(Reader *reader, JsonFacts *facts, GError **error)
{
    JsonStream *json = &reader->json;
    if (json_stream_peek(json) == '[') {
        facts->has_jobs = true;
        return read_jobs(reader, error);
    }
    json_stream_expect(json, '{');
    for (bool has_more = json_stream_peek(json) != '}'; has_more; has_more = json_stream_take(json, ',')) {
        json_auto_t *key = json_stream_value(json);
        if (key == NULL || !json_stream_expect(json, ':') ||
            !read_member(reader, json_is_string(key) ? json_string_value(key) : "", facts, error))
            return false;
    }
    return json_stream_expect(json, '}') && check_keys_fit(reader, facts->release, error);
}

bool json_records_read(Stream *stream, const RecordVisitor *visitor, JsonFacts *facts, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(WANTED_KEYS); i++)
        g_hash_table_add(wanted, (gpointer)WANTED_KEYS[i]);
    g_autoptr(GString) kept = g_string_new("");
    g_autoptr(GString) scratch = g_string_new("");
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    Reader reader = {visitor, {stream, wanted, kept, NULL}, text, .scratch = scratch};
    g_autoptr(GError) refusal = NULL;
    /* Several outputs may have been joined, with a prompt after each. */
    bool is_read = read_document(&reader, facts, &refusal);
    while (is_read && json_stream_peek(&reader.json) != '\0') {
        if (!stream_find_json(stream, &refusal))
            break;
        is_read = read_document(&reader, facts, &refusal);
    }
    if (refusal == NULL && reader.json.failure == NULL && stream->buffer->len - stream->taken > TRAILER_LIMIT)
        stream_fail(stream, stream->line + 1, &refusal,
                    "other text follows the JSON\nhint: save each output in a file of its own");
    GError **first = reader.json.failure != NULL ? &reader.json.failure : &refusal;
    if (*first != NULL) {
        g_propagate_error(error, g_steal_pointer(first));
        return false;
    }
    return facts->has_jobs ||
           error_set(error, stream->code,
                     "%s is JSON without a list of jobs\nhint: save sacctmgr's output with -P, and give "
                     "a list of nodes as `inventory`",
                     stream->name);
}

/* A prompt can start with a bracket too, but no quote or brace follows it. */
static bool starts_json(const char *text)
{
    text += strspn(text, " \t");
    if (*text == '\0')
        return false;
    char next = text[1 + strspn(text + 1, " \t\r\n")];
    return (*text == '{' && (next == '"' || next == '}')) || (*text == '[' && (next == '{' || next == ']'));
}

bool stream_find_json(Stream *stream, GError **error)
{
    enum { TITLE_LINES = 20 };
    static const char mark[] = "\xef\xbb\xbf";
    if (stream->read != NULL && !stream_fill(stream, error))
        return false;
    const char *line = stream->buffer->str + stream->taken;
    for (size_t skipped = 0; line != NULL && skipped < TITLE_LINES; skipped++) {
        line += strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
        if (starts_json(line)) {
            stream->taken = (size_t)(line - stream->buffer->str);
            stream->line += skipped;
            return true;
        }
        /* After a header with bars, JSON can only be somebody's comment. */
        size_t length = strcspn(line, "\n");
        bool is_text = memchr(line, '|', length) != NULL && memmem(line, length, "sacct", strlen("sacct")) == NULL;
        line = line[length] != '\0' && !is_text ? line + length + 1 : NULL;
    }
    return false;
}
