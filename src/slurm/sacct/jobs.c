/* jobs.c: sacct's records as job rows and steps. */
#include "base/hostlist.h"
#include "model/job.h"
#include "slurm/releases.h"
#include "slurm/sacct/listing.h"
#include "slurm/submit_line.h"

enum { STATE_RUNNING = 1, STATE_COMPLETED = 3 };

/* Both readings of each time. They differ only in the repeated hour of an autumn night. */
typedef struct {
    int64_t submit[2], eligible[2], start[2], end[2];
    int64_t length;       /* Elapsed and Suspended; may be AMOUNT_UNKNOWN */
    bool length_is_least; /* Suspended is unknown */
} Readings;

/* Returns the field that cannot be read, or FIELD_UNUSED. */
static ListingField read_times(ListingReader *reader, const ListingFields fields, bool of_job, Readings *times)
{
    const struct {
        ListingField field;
        int64_t *readings;
    } wanted[] = {{FIELD_START, times->start},
                  {FIELD_END, times->end},
                  {FIELD_SUBMIT, times->submit},
                  {FIELD_ELIGIBLE, times->eligible}};
    for (size_t i = 0; i < (of_job ? G_N_ELEMENTS(wanted) : 2); i++) {
        wanted[i].readings[0] = wanted[i].readings[1] = AMOUNT_UNKNOWN;
        const char *text = fields[wanted[i].field];
        if (text != NULL ? !value_read_time(reader->values, text, wanted[i].readings) : i < 2)
            return wanted[i].field;
    }
    int64_t suspended = value_seconds(fields[FIELD_SUSPENDED]);
    int64_t elapsed = fields[FIELD_ELAPSED_RAW] != NULL ? value_count(fields[FIELD_ELAPSED_RAW])
                                                        : value_seconds(fields[FIELD_ELAPSED]);
    times->length = elapsed >= 0 && elapsed < UINT32_MAX ? elapsed + MAX(suspended, 0) : AMOUNT_UNKNOWN;
    times->length_is_least = suspended < 0;
    return times->end[1] != 0 && times->end[1] < times->start[0] ? FIELD_END : FIELD_UNUSED;
}

/* How badly a start and an end fit the rest; 0 if they do. */
static int misfit(const Readings *times, Window span, Window within)
{
    int64_t surplus = span.to != 0 && times->length >= 0 ? span.to - span.from - times->length : 0;
    return (span.to != 0 && span.to < span.from ? 8 : 0) +
           (surplus < 0 || (surplus > 0 && !times->length_is_least) ? 4 : 0) + (surplus > 0 ? 2 : 0) +
           (span.from < within.from || span.to > within.to ? 1 : 0);
}

/* Chooses among the readings. False if another choice fits as well. */
static bool settle_span(const Readings *times, Window within, Window *span)
{
    *span = (Window){times->start[0], times->end[0]};
    bool is_settled = true;
    for (unsigned choice = 1; choice < 4; choice++) {
        Window other = {times->start[choice / 2], times->end[choice % 2]};
        if (window_equal(other, *span))
            continue;
        int order = misfit(times, other, within) - misfit(times, *span, within);
        is_settled = order < 0 || (is_settled && order > 0);
        *span = order < 0 ? other : *span;
    }
    return is_settled;
}

static bool take_number(const char **cursor, uint32_t *number)
{
    char *end = NULL;
    guint64 read = g_ascii_isdigit(**cursor) ? g_ascii_strtoull(*cursor, &end, 10) : G_MAXUINT64;
    *cursor = end != NULL ? end : *cursor;
    *number = (uint32_t)read;
    return read < SLURM_NO_VALUE;
}

/* Reads 7, 7_3 or 7+1. The parts of a heterogeneous job have consecutive ids, but an array's tasks have any. */
static bool read_label(const char *text, SacctJob *job)
{
    JobRow *row = &job->row;
    uint32_t part = 0;
    if (!take_number(&text, &row->id))
        return false;
    char mark = *text;
    if (mark == '\0')
        return true;
    text++;
    if ((mark != '_' && mark != '+') || !take_number(&text, &part) || *text != '\0')
        return false;
    *(mark == '_' ? &row->array_id : &row->het_id) = row->id;
    *(mark == '_' ? &row->array_task : &row->het_offset) = part;
    row->id += mark == '+' ? part : 0;
    job->listed.lacks_raw_id = mark == '_';
    return true;
}

static ListingField read_ids(const ListingFields fields, SacctJob *job)
{
    const char *raw = fields[FIELD_JOB_ID_RAW];
    if (fields[FIELD_JOB_ID] != NULL && !read_label(fields[FIELD_JOB_ID], job) && raw == NULL)
        return FIELD_JOB_ID;
    if (raw != NULL && (!take_number(&raw, &job->row.id) || *raw != '\0'))
        return FIELD_JOB_ID_RAW;
    job->listed.lacks_raw_id &= raw == NULL;
    return FIELD_UNUSED;
}

static uint32_t number_or_zero(int64_t number)
{
    return number >= 0 && number < SLURM_NO_VALUE ? (uint32_t)number : 0;
}

/* As wait() gives it. */
static uint32_t exit_status(const char *text)
{
    enum { STATUS_SHIFT = 8, STATUS_MASK = 0xff, SIGNAL_MASK = 0x7f };
    uint32_t status = 0, signal = 0;
    if (text == NULL || !take_number(&text, &status) || *text++ != ':' || !take_number(&text, &signal))
        return 0;
    return signal != 0 ? signal & SIGNAL_MASK : (status & STATUS_MASK) << STATUS_SHIFT;
}

/* For a row whose TRES do not say. Each node gives the job a CPU. */
static uint32_t count_nodes(const char *nodelist, int64_t cpus)
{
    if (strpbrk(nodelist, ",[") == NULL)
        return *nodelist != '\0';
    int64_t count = hostlist_count(nodelist);
    return count <= HOSTLIST_NODE_LIMIT ? number_or_zero(cpus > 0 ? MIN(count, cpus) : count) : 0;
}

static void describe_owner(const ListingFields fields, SacctJob *job)
{
    JobRow *row = &job->row;
    row->account = value_name(fields[FIELD_ACCOUNT]);
    row->partition = value_name(fields[FIELD_PARTITION]);
    row->association = number_or_zero(value_count(fields[FIELD_ASSOCIATION]));
    row->uid = number_or_zero(value_count(fields[FIELD_UID]));
    row->gid = number_or_zero(value_count(fields[FIELD_GID]));
    row->qos = number_or_zero(value_count(fields[FIELD_QOS_RAW]));
    row->reservation = number_or_zero(value_count(fields[FIELD_RESERVATION_ID]));
    job->listed.user = value_name(fields[FIELD_USER]);
    job->listed.user_is_uid = job->listed.user == NULL;
    job->listed.user = job->listed.user != NULL ? job->listed.user : value_name(fields[FIELD_UID]);
    job->listed.qos = value_name(fields[FIELD_QOS]);
    job->listed.reservation = value_name(fields[FIELD_RESERVATION]);
}

static void describe_job(ListingReader *reader, const ListingFields fields, TresAmounts held, SacctJob *job)
{
    JobRow *row = &job->row;
    describe_owner(fields, job);
    row->key = fields[FIELD_DB_INDEX] != NULL ? g_ascii_strtoull(fields[FIELD_DB_INDEX], NULL, 10) : 0;
    row->nodelist = value_nodes(fields[FIELD_NODE_LIST], reader->text);
    row->name = fields[FIELD_JOB_NAME] != NULL ? value_text(fields[FIELD_JOB_NAME], reader->text) : "";
    row->wckey = value_text(fields[FIELD_WCKEY], reader->text);
    row->comment = value_text(fields[FIELD_COMMENT], reader->text);
    job->admin_comment = value_text(fields[FIELD_ADMIN_COMMENT], reader->text);
    row->exit_code = exit_status(fields[FIELD_EXIT_CODE]);
    row->time_limit =
        number_or_zero(fields[FIELD_TIME_LIMIT_RAW] != NULL ? value_count(fields[FIELD_TIME_LIMIT_RAW])
                                                            : value_seconds(fields[FIELD_TIME_LIMIT]) / 60);
    row->node_count = held.nodes > 0 ? number_or_zero(held.nodes) : count_nodes(row->nodelist, held.cpus);
    row->cpus = number_or_zero(held.cpus);
    row->memory_mb = held.memory_mb;
    row->billing = held.billing;
    job->listed.suspended = value_seconds(fields[FIELD_SUSPENDED]);
    TresAmounts asked = {0};
    bool has_request =
        fields[FIELD_REQ_TRES] != NULL && value_read_tres(reader->values, fields[FIELD_REQ_TRES], &asked);
    row->requested =
        has_request ? (TresRequest){asked.gres, asked.memory_mb, asked.nodes, asked.billing} : REQUEST_NOT_RECORDED;
    row->cpus_requested =
        number_or_zero(fields[FIELD_REQ_CPUS] != NULL ? value_count(fields[FIELD_REQ_CPUS]) : asked.cpus);
    if (row->node_count > 1 && fields[FIELD_SUBMIT_LINE] != NULL)
        row->shape = submit_line_shape(fields[FIELD_SUBMIT_LINE], row->het_offset);
}

static bool names_a_type(const TresSet *set)
{
    for (size_t i = 0; i < set->length; i++) {
        if (set->items[i].tres->kind == GRES_GPU && set->items[i].tres->type != NULL)
            return true;
    }
    return false;
}

static bool has_unasked_type(const JobRow *row)
{
    const TresSet *asked = row->requested.tres;
    return asked != NULL && !names_a_type(asked) && names_a_type(row->tres) &&
           tres_set_total(asked, GRES_GPU) == tres_set_total(row->tres, GRES_GPU);
}

static void note_first_times(ListedCluster *cluster, const JobRow *row)
{
    if (row->end != 0 && (cluster->first_end == 0 || row->end < cluster->first_end))
        cluster->first_end = row->end;
    int64_t start = row->start;
    for (int i = 0; i < FIRST_START_COUNT && start != 0; i++) {
        int64_t known = cluster->first_starts[i];
        if (known == 0 || start < known) {
            cluster->first_starts[i] = start;
            start = known;
        }
    }
    cluster->jobs.from = cluster->first_starts[0];
}

/* Any job, with GPUs or not, shows how far the listing reaches and how it was asked for. */
static void note_job(ListingReader *reader, ListedCluster *cluster, const ListingFields fields, const JobRow *row)
{
    int64_t latest = MAX(MAX(row->submit, row->start), row->modified);
    horizon_add_write(&cluster->moments, latest);
    cluster->jobs.to = MAX(cluster->jobs.to, latest);
    if (row->state == JOB_STATE_REQUEUED)
        cluster->settled |= doubt_bit(DOUBT_REQUEUED);
    if (fields[FIELD_ELIGIBLE] != NULL && (fields[FIELD_RESERVATION] != NULL || fields[FIELD_RESERVATION_ID] != NULL))
        cluster->settled |= doubt_bit(DOUBT_ROLLUP_FIELDS);
    if (fields[FIELD_ELIGIBLE] != NULL)
        cluster->settled |= doubt_bit(DOUBT_ELIGIBLE);
    if (fields[FIELD_STATE] != NULL)
        cluster->settled |= doubt_bit(DOUBT_STATES);
    if (fields[FIELD_SUSPENDED] != NULL)
        cluster->settled |= doubt_bit(DOUBT_SUSPENSIONS);
    if (row->start == 0 || row->start == row->end)
        return;
    note_first_times(cluster, row);
    cluster->longest_stay = MAX(cluster->longest_stay, row->submit > 0 ? row->end - row->submit : 0);
    if (row->eligible == 0)
        cluster->settled |= doubt_bit(DOUBT_HELD);
    reader->listing->release = MAX(reader->listing->release, job_row_oldest_release(row));
}

/* Of two readings of a submit time it takes the first, which matters only for the row that follows a resize. */
static bool settle_times(const Readings *times, JobRow *row)
{
    Window span;
    bool is_settled = settle_span(times, (Window){times->submit[0], TIME_MAX}, &span);
    row->start = span.from;
    row->end = span.to;
    row->submit = times->submit[0];
    row->eligible = times->eligible[0];
    row->modified = span.to != 0 || span.from == 0 || times->length < 0 ? span.to : span.from + times->length;
    bool follows_resize = row->submit > row->start && row->start != 0;
    return is_settled &&
           !(follows_resize && times->submit[1] != row->submit && (row->end == 0 || times->submit[1] <= row->end));
}

static void add_job(ListingReader *reader, const ListingFields fields, size_t line)
{
    SacctJob *job = &reader->job;
    JobRow *row = &job->row;
    *job = (SacctJob){
        .row = {.state = value_job_state(fields[FIELD_STATE]), .flags = value_job_flags(fields[FIELD_FLAGS])}};
    Readings times;
    TresAmounts held = {0};
    ListingField flawed = read_times(reader, fields, true, &times);
    bool has_run = times.start[0] != 0 && row->state != JOB_STATE_REVOKED;
    if (flawed == FIELD_UNUSED && has_run && !value_read_tres(reader->values, fields[FIELD_ALLOC_TRES], &held))
        flawed = FIELD_ALLOC_TRES;
    row->tres = held.gres;
    bool holds_gres = flawed == FIELD_UNUSED && has_run && job_row_holds_gres(row);
    bool is_wanted = holds_gres || (flawed == FIELD_UNUSED && has_run && reader->request->cpu_jobs);
    flawed = is_wanted ? read_ids(fields, job) : flawed;
    if (flawed != FIELD_UNUSED) {
        listing_reject(reader, fields, line, flawed);
        return;
    }
    ListedCluster *cluster = listing_cluster(reader, fields[FIELD_CLUSTER]);
    bool is_settled = settle_times(&times, row);
    note_job(reader, cluster, fields, row);
    if (!is_wanted)
        return;
    if (!is_settled) {
        g_autofree char *subject = g_strconcat("job ", job_row_label(row).text, NULL);
        listing_note_repeated_hour(reader, cluster, subject,
                                   (Window){times.start[0], MAX(times.end[1], times.start[1] + 1)});
    }
    if (row->state == 0)
        row->state = row->end != 0 ? STATE_COMPLETED : STATE_RUNNING;
    describe_job(reader, fields, held, job);
    cluster->has_unasked_types |= has_unasked_type(row);
    reader->listing->lacks_raw_ids |= job->listed.lacks_raw_id;
    job->listed.has_guessed_time =
        !is_settled || times.submit[0] != times.submit[1] || times.eligible[0] != times.eligible[1];
    job->cluster = cluster->name;
    cluster->has_gpus |= holds_gres;
    reader->has_job = true;
    g_string_append_c(g_string_assign(reader->job_id, fields[reader->kind]), '.');
}

static bool read_step_id(const char *text, StepRow *step)
{
    static const struct {
        const char *name;
        int32_t id;
    } named[] = {{"batch", STEP_BATCH}, {"extern", STEP_EXTERN}, {"interactive", STEP_INTERACTIVE}};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        step->id = named[i].id;
        if (g_ascii_strcasecmp(text, named[i].name) == 0)
            return true;
    }
    uint32_t number = 0;
    if (!take_number(&text, &number))
        return false;
    step->id = (int32_t)number;
    if (*text == '+' && g_ascii_isdigit(text[1])) {
        text++;
        step->het_component = take_number(&text, &number) ? (int32_t)number : -1;
    }
    return *text == '\0';
}

/* Steps are only evidence of placement, so one that does not follow its job is of no use and no loss. */
static void add_step(ListingReader *reader, const ListingFields fields, size_t line)
{
    const JobRow *row = &reader->job.row;
    const char *label = fields[reader->kind];
    if (!reader->has_job || strncmp(label, reader->job_id->str, reader->job_id->len) != 0)
        return;
    StepRow step = {.het_component = -1};
    Readings times;
    TresAmounts held;
    Window span;
    ListingField flawed = read_times(reader, fields, false, &times);
    if (!read_step_id(label + reader->job_id->len, &step) || times.start[0] == 0 || flawed == FIELD_END)
        return;
    if (flawed != FIELD_UNUSED || fields[FIELD_ALLOC_TRES] == NULL ||
        !value_read_tres(reader->values, fields[FIELD_ALLOC_TRES], &held)) {
        listing_reject(reader, fields, line, flawed != FIELD_UNUSED ? flawed : FIELD_ALLOC_TRES);
        return;
    }
    /* A step at a wrong time could seem to prove what is not so. */
    if (!settle_span(&times, (Window){row->start, row->end != 0 ? row->end + 60 : TIME_MAX}, &span))
        return;
    step.start = span.from;
    step.end = span.to;
    step.tres = held.gres;
    step.nodelist = value_nodes(fields[FIELD_NODE_LIST], reader->text);
    g_array_append_val(reader->steps, step);
    ListedCluster *cluster = reader->last_cluster;
    if (row->end == 0) {
        horizon_add_write(&cluster->moments, MAX(span.from, span.to));
        cluster->jobs.to = MAX(cluster->jobs.to, MAX(span.from, span.to));
    }
}

bool sacct_flush(ListingReader *reader, GError **error)
{
    reader->job.steps = (const void *)reader->steps->data;
    reader->job.listed.step_count = reader->steps->len;
    bool is_taken = !reader->has_job || reader->request->take_job(reader->request->context, &reader->job, error);
    if (reader->has_job)
        g_string_chunk_clear(reader->text);
    reader->has_job = false;
    g_array_set_size(reader->steps, 0);
    return is_taken;
}

bool sacct_add_record(ListingReader *reader, const ListingFields fields, size_t line, GError **error)
{
    if (strchr(fields[reader->kind], '.') != NULL) {
        add_step(reader, fields, line);
        return true;
    }
    if (!sacct_flush(reader, error))
        return false;
    add_job(reader, fields, line);
    return true;
}
