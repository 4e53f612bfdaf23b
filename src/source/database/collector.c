#include "source/database/collector.h"

#include "model/finding.h"
#include "slurm/releases.h"
#include "slurm/submit_line.h"
#include "source/database/row.h"

#include <stdlib.h>
#include <string.h>

/* Room for the steps of a batch's jobs at most sites. */
enum { BATCH_STEP_LIMIT = 3 * BATCH_ROW_LIMIT };
/* Associations' usage rows are small. Larger batches of them let the source read on while the ledger stores them. */
enum { SMALL_ROWS_PER_ROW = 4 };
enum { OLD_STEP_EXTERN = -1, OLD_STEP_BATCH = -2 };

Collector *collector_new(const SourceScope *scope, const Cluster *cluster, TresDecoder *tres, BatchQueue *queue)
{
    Collector *collector = g_new(Collector, 1);
    *collector =
        (Collector){.scope = scope, .cluster = *cluster, .tres = tres, .queue = queue, .first_cpu_key = UINT64_MAX};
    collector->batch = fact_batch_new(cluster->name);
    collector->job_keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (scope->step_keys != NULL) {
        g_array_append_vals(collector->job_keys, scope->step_keys->data, scope->step_keys->len);
        collector->keys_unsorted = true;
    }
    return collector;
}

void collector_free(Collector *collector)
{
    fact_batch_free(collector->batch);
    g_array_unref(collector->job_keys);
    g_free(collector);
}

GPtrArray *collectors_new(const Catalog *catalog, const SourceRead *read, GError **error)
{
    g_autoptr(GPtrArray) collectors = g_ptr_array_new_with_free_func((GDestroyNotify)collector_free);
    for (const SourceScope *scope = read->scopes; scope < read->scopes + read->scope_count; scope++) {
        if (!catalog_check_cluster(catalog, scope->cluster, error))
            return NULL;
        const Cluster *cluster = &source_cluster_named(read->clusters, scope->cluster)->cluster;
        Collector *collector = collector_new(scope, cluster, catalog_tres(catalog), read->queue);
        g_autofree char *table = table_name(TABLE_JOB, scope->cluster);
        collector->has_comments =
            column_position(&table_spec(TABLE_JOB)->columns[JOB_COMMENT], catalog_columns(catalog, table)) >= 0;
        g_ptr_array_add(collectors, collector);
    }
    return g_steal_pointer(&collectors);
}

bool collector_flush(Collector *collector, GError **error)
{
    FactBatch *full = collector->batch;
    full->progress = collector->progress;
    collector->batch = fact_batch_new(collector->cluster.name);
    return batch_queue_push(collector->queue, full, error);
}

bool collector_wants_every_job(const Collector *collector)
{
    return collector->scope->cpu_jobs || release_follows(collector->cluster.release, RULE_FIRST_JOB_LIMITS_TRES);
}

void collector_forget_jobs(Collector *collector)
{
    g_array_set_size(collector->job_keys, 0);
    collector->first_cpu_key = UINT64_MAX;
    collector->last_cpu_key = 0;
}

Window collector_usage_starts(const Collector *collector, Grain grain)
{
    /* The longest periods, with two hours for a change of the clocks. */
    static const int64_t longest[GRAIN_COUNT] = {HOUR_SECONDS, DAY_SECONDS + 2 * HOUR_SECONDS,
                                                 31 * DAY_SECONDS + 2 * HOUR_SECONDS};
    Window history = collector->scope->history;
    return window_seconds(history) > 0 ? (Window){MAX(history.from - longest[grain] + 1, 0), history.to} : (Window){0};
}

const GArray *collector_job_keys(Collector *collector)
{
    if (collector->keys_unsorted)
        g_array_sort(collector->job_keys, compare_uint64);
    collector->keys_unsorted = false;
    return collector->job_keys;
}

static const uint64_t *keys_find(const GArray *keys, uint64_t key)
{
    return keys != NULL && keys->len > 0 ? bsearch(&key, keys->data, keys->len, sizeof key, compare_uint64) : NULL;
}

static bool job_was_delivered(Collector *collector, uint64_t key)
{
    if (collector->takes_any_step)
        return true;
    const GArray *sorted = collector_job_keys(collector);
    const uint64_t *keys = &g_array_index(sorted, uint64_t, 0);
    /* Steps come in key order, so the answer is nearly always at the cursor or just after it. */
    guint at = collector->key_cursor;
    if (at + 1 < sorted->len && keys[at] <= key && key <= keys[at + 1]) {
        collector->key_cursor += key == keys[at + 1];
        return key == keys[at] || key == keys[at + 1];
    }
    const uint64_t *found = keys_find(sorted, key);
    if (found != NULL)
        collector->key_cursor = (guint)(found - keys);
    return found != NULL;
}

/* `span` is a row's start and end, where an end of 0 is open. */
static bool span_touches(Window span, Window window)
{
    return window_seconds(window) > 0 && span.from < window.to && (span.to == 0 || span.to >= window.from);
}

static bool scope_has_job(const SourceScope *scope, uint64_t key, Window span)
{
    return span_touches(span, scope->jobs) || keys_find(scope->keys, key) != NULL;
}

/* Reports a row that has a flaw. */
static bool row_is_sound(Collector *collector, TableKind kind, const Row *row, int64_t time)
{
    if (row->flaw == NULL)
        return true;
    const TableSpec *spec = table_spec(kind);
    GStringChunk *text = collector->batch->text;
    g_autofree char *table = table_name(kind, collector->cluster.name);
    g_autoptr(GString) subject = g_string_new(table);
    for (size_t i = 0; i < spec->key_count; i++)
        g_string_append_printf(subject, " %s=%s", spec->columns[i].name, row_text(row, (int)i, text));
    g_autofree char *job = kind == TABLE_JOB ? g_strdup_printf(" (job %s)", row_text(row, JOB_ID, text)) : g_strdup("");
    const char *value = row_text(row, row->flawed_field, text);
    g_autofree char *excerpt = g_utf8_substring(value, 0, MIN(g_utf8_strlen(value, -1), 200));
    Window window = time > 0 && time < TIME_MAX - 1 ? (Window){time, time + 1} : (Window){0};
    finding_advise(findings_add(collector->batch->findings, finding_kind(FINDING_BAD_ROW), subject->str, window, 0,
                                "the row %s%s is left out: %s '%s' %s", subject->str, job,
                                spec->columns[row->flawed_field].name, excerpt, row->flaw),
                   NULL);
    return false;
}

static TresAmounts row_tres(Collector *collector, Row *row, int field)
{
    TresAmounts amounts;
    if (!tres_decoder_read(collector->tres, row_bytes(row, field), &amounts))
        row_reject(row, field, "has an unreadable or impossible count");
    return amounts;
}

static const char *row_nodelist(Collector *collector, const Row *row, int field)
{
    const char *bytes = row_bytes(row, field);
    if (strcmp(bytes, "None assigned") == 0 || strcmp(bytes, "(null)") == 0)
        return "";
    return row_text(row, field, collector->batch->text);
}

/* Slurm has two marks for "none", the larger of which also means "unlimited". */
static uint32_t row_u32_or_zero(Row *row, int field)
{
    uint32_t value = row_u32(row, field);
    return value < SLURM_NO_VALUE ? value : 0;
}

/* No figure rests on the request, so one that cannot be read is unknown, and is no flaw of its row. */
static TresRequest job_request(Collector *collector, const Row *row)
{
    const char *text = row->fields[JOB_TRES_REQUESTED];
    TresAmounts amounts;
    if (text == NULL || !tres_decoder_read(collector->tres, text, &amounts))
        return REQUEST_NOT_RECORDED;
    return (TresRequest){amounts.gres, amounts.memory_mb, amounts.nodes, amounts.billing};
}

static void job_describe(Collector *collector, Row *row, JobRow *job)
{
    job->submit = row_time(row, JOB_SUBMIT);
    job->eligible = row_time_or_never(row, JOB_ELIGIBLE);
    job->modified = row_time(row, JOB_MODIFIED);
    job->nodelist = row_nodelist(collector, row, JOB_NODELIST);
    job->name = row_text(row, JOB_NAME, collector->batch->text);
    job->account = row_name(row, JOB_ACCOUNT);
    job->partition = row_name(row, JOB_PARTITION);
    job->id = row_u32(row, JOB_ID);
    job->array_id = row_u32_or_zero(row, JOB_ARRAY_ID);
    job->array_task = job->array_id != 0 ? row_u32_or_zero(row, JOB_ARRAY_TASK) : 0;
    job->het_id = row_u32_or_zero(row, JOB_HET_ID);
    job->het_offset = job->het_id != 0 ? row_u32_or_zero(row, JOB_HET_OFFSET) : 0;
    job->association = row_u32(row, JOB_ASSOCIATION);
    job->uid = row_u32(row, JOB_UID);
    job->gid = row_u32(row, JOB_GID);
    job->qos = row_u32(row, JOB_QOS);
    job->reservation = row_u32(row, JOB_RESERVATION);
    job->flags = row_u32(row, JOB_FLAGS);
    job->exit_code = row_u32(row, JOB_EXIT_CODE);
    job->time_limit = row_u32_or_zero(row, JOB_TIME_LIMIT);
    job->node_count = row_u32(row, JOB_NODE_COUNT);
    job->cpus_requested = row_u32(row, JOB_CPUS_REQUESTED);
    job->wckey = row->fields[JOB_WCKEY] != NULL ? row_text(row, JOB_WCKEY, collector->batch->text) : NULL;
    job->comment = collector->has_comments ? row_text(row, JOB_COMMENT, collector->batch->text) : NULL;
    job->release = collector->cluster.controller_release;
    job->requested = REQUEST_NOT_RECORDED;
    if (job_row_is_only_for_cpus(job))
        return;
    job->admin_comment = row_text(row, JOB_ADMIN_COMMENT, collector->batch->text);
    job->requested = job_request(collector, row);
    if (job->node_count > 1)
        job->shape = submit_line_shape(row_bytes(row, JOB_SUBMIT_LINE), job->het_offset);
}

static void job_keep(Collector *collector, const JobRow *job)
{
    g_array_append_vals(collector->batch->jobs, job, 1);
    if (job_row_is_only_for_cpus(job)) {
        collector->first_cpu_key = MIN(collector->first_cpu_key, job->key);
        collector->last_cpu_key = MAX(collector->last_cpu_key, job->key);
        return;
    }
    GArray *keys = collector->job_keys;
    collector->keys_unsorted |= keys->len > 0 && job->key < g_array_index(keys, uint64_t, keys->len - 1);
    g_array_append_vals(keys, &job->key, 1);
}

static void add_job(Collector *collector, Row *row)
{
    FactBatch *batch = collector->batch;
    JobRow job = {.key = row_u64(row, JOB_KEY)};
    Window span = row_span(row, JOB_START, JOB_END);
    batch->newest_change = MAX(batch->newest_change, job_fields_changed(row->fields));
    if (span.to == 0)
        g_array_append_val(batch->open_keys, job.key);

    job.state = row_u32(row, JOB_STATE);
    if ((span.from == 0 && row->flaw == NULL) || (job.state & JOB_STATE_REVOKED) != 0 ||
        !scope_has_job(collector->scope, job.key, span))
        return;
    TresAmounts amounts = row_tres(collector, row, JOB_TRES);
    bool ran_soundly = row->flaw == NULL && span.to != span.from;
    job.tres = amounts.gres;
    bool is_wanted_anyway = collector->scope->cpu_jobs || (ran_soundly && collector_wants_every_job(collector));
    if (job.tres != NULL && !job_row_holds_gres(&job) && !is_wanted_anyway)
        return;

    job.start = span.from;
    job.end = span.to;
    job.cpus = (uint32_t)MIN(amounts.cpus, UINT32_MAX);
    job.memory_mb = amounts.memory_mb;
    job.billing = amounts.billing;
    job_describe(collector, row, &job);
    if (row_is_sound(collector, TABLE_JOB, row, job.start))
        job_keep(collector, &job);
}

static void add_step(Collector *collector, Row *row)
{
    StepRow step = {.job_key = row_u64(row, STEP_JOB_KEY)};
    if (!job_was_delivered(collector, step.job_key))
        return;
    Window span = row_span(row, STEP_START, STEP_END);
    step.start = span.from;
    step.end = span.to;
    step.tres = row_tres(collector, row, STEP_TRES).gres;
    step.nodelist = row_nodelist(collector, row, STEP_NODELIST);
    step.id = (int32_t)row_u32(row, STEP_ID);
    if (step.id == OLD_STEP_BATCH || step.id == OLD_STEP_EXTERN)
        step.id = step.id == OLD_STEP_BATCH ? STEP_BATCH : STEP_EXTERN;
    uint32_t component = row_u32(row, STEP_HET_COMPONENT);
    step.het_component = row->fields[STEP_HET_COMPONENT] != NULL && component <= INT32_MAX ? (int32_t)component : -1;
    /* A flaw in a step without GPUs is worth a finding only if its job is known to have some. */
    if (collector->takes_any_step && row->flaw != NULL && step.tres != NULL && step.tres->length == 0)
        return;
    if (row_is_sound(collector, TABLE_STEP, row, step.start))
        g_array_append_val(collector->batch->steps, step);
}

static void add_suspension(Collector *collector, Row *row)
{
    uint64_t key = row_u64(row, SUSPEND_JOB_KEY);
    Window span = row_span(row, SUSPEND_START, SUSPEND_END);
    SuspensionRow suspension = {key, span.from, span.to};
    /* The ledger passes over the suspensions of jobs that it does not have. */
    bool may_be_of_cpu_job = key >= collector->first_cpu_key && key <= collector->last_cpu_key;
    if ((may_be_of_cpu_job || job_was_delivered(collector, key)) &&
        row_is_sound(collector, TABLE_SUSPEND, row, span.from))
        g_array_append_val(collector->batch->suspensions, suspension);
}

static void add_event(Collector *collector, Row *row)
{
    /* Slurm itself writes events that end before they start, when a node's drain is older than its last event. */
    EventRow event = {.start = row_time(row, EVENT_START)};
    event.end = row_time(row, EVENT_END);
    if (!span_touches((Window){event.start, event.end}, collector->scope->history))
        return;
    event.end = event.end != 0 ? MAX(event.end, event.start) : 0;
    event.node = row_name(row, EVENT_NODE);
    event.cluster_nodes = row_nodelist(collector, row, EVENT_CLUSTER_NODES);
    event.reason = row_text(row, EVENT_REASON, collector->batch->text);
    TresAmounts amounts = row_tres(collector, row, EVENT_TRES);
    event.tres = amounts.gres;
    event.counts = (CpuCounts){amounts.cpus, amounts.memory_mb, amounts.billing};
    event.state = row_u32(row, EVENT_STATE);
    if (row_is_sound(collector, TABLE_EVENT, row, event.start))
        g_array_append_val(collector->batch->events, event);
}

static void add_reservation(Collector *collector, Row *row)
{
    ReservationRow reservation = {.start = row_time(row, RESV_START)};
    reservation.end = row_time_or_never(row, RESV_END);
    if (!span_touches((Window){reservation.start, reservation.end}, collector->scope->history))
        return;
    reservation.forced_start = row_time(row, RESV_FORCED);
    reservation.flags = row_u64(row, RESV_FLAGS);
    reservation.name = row_text(row, RESV_NAME, collector->batch->text);
    reservation.nodelist = row_nodelist(collector, row, RESV_NODELIST);
    reservation.associations = row_text(row, RESV_ASSOCIATIONS, collector->batch->text);
    TresAmounts amounts = row_tres(collector, row, RESV_TRES);
    reservation.tres = amounts.gres;
    reservation.cpus = amounts.cpus;
    reservation.id = row_u32(row, RESV_ID);
    if (row_is_sound(collector, TABLE_RESERVATION, row, reservation.start))
        g_array_append_val(collector->batch->reservations, reservation);
}

static void add_association(Collector *collector, Row *row)
{
    AssociationRow association = {.id = row_u32(row, ASSOC_ID)};
    association.account = row_name(row, ASSOC_ACCOUNT);
    association.user = row_name(row, ASSOC_USER);
    association.partition = row_name(row, ASSOC_PARTITION);
    association.parent = association.user == NULL ? row_name(row, ASSOC_PARENT) : NULL;
    association.lineage = row_name(row, ASSOC_LINEAGE);
    association.left = (int32_t)row_u32(row, ASSOC_LEFT);
    association.right = (int32_t)row_u32(row, ASSOC_RIGHT);
    association.created = row_time_or_never(row, ASSOC_CREATED);
    association.deleted = row_u32(row, ASSOC_DELETED) != 0;
    if (association.account == NULL)
        row_reject(row, ASSOC_ACCOUNT, "is empty");
    if (row_is_sound(collector, TABLE_ASSOCIATION, row, 0))
        g_array_append_val(collector->batch->associations, association);
}

static void add_qos(Collector *collector, Row *row)
{
    QosRow qos = {row_u32(row, QOS_ID), row_name(row, QOS_NAME), row_time_or_never(row, QOS_CREATED)};
    if (qos.name == NULL)
        row_reject(row, QOS_NAME, "is empty");
    if (row_is_sound(collector, TABLE_QOS, row, 0))
        g_array_append_val(collector->batch->qos, qos);
}

/* NULL if its sums are not wanted. */
static const Tres *summed_tres(const Collector *collector, uint32_t id)
{
    const Tres *tres = tres_decoder_find(collector->tres, id);
    return tres == NULL && collector->scope->cpu_jobs ? tres_of_fixed_id(id) : tres;
}

static void add_usage(Collector *collector, TableKind kind, Row *row)
{
    UsageRow usage = {.grain = (Grain)(kind - TABLE_USAGE_HOUR), .release = collector->cluster.release};
    usage.tres = summed_tres(collector, row_u32(row, USAGE_TRES));
    usage.start = row_time(row, USAGE_START);
    if (usage.tres == NULL || !window_contains(collector_usage_starts(collector, usage.grain), usage.start))
        return;
    usage.created = row_time(row, USAGE_CREATED);
    usage.modified = row_time(row, USAGE_MODIFIED);
    usage.count = row_amount(row, USAGE_COUNT);
    usage.allocated = row_amount(row, USAGE_ALLOCATED);
    usage.down = row_amount(row, USAGE_DOWN);
    usage.planned_down = row_amount(row, USAGE_PLANNED_DOWN);
    usage.idle = row_amount(row, USAGE_IDLE);
    usage.planned = row_amount(row, USAGE_PLANNED);
    usage.overcommitted = row_amount(row, USAGE_OVERCOMMITTED);
    usage.deleted = row_u32(row, USAGE_DELETED) != 0;
    if (row_is_sound(collector, kind, row, usage.start))
        g_array_append_val(collector->batch->usage, usage);
}

static void add_account_usage(Collector *collector, TableKind kind, Row *row)
{
    AccountUsageRow usage = {.grain = (Grain)(kind - TABLE_ACCOUNT_USAGE_HOUR)};
    usage.tres = summed_tres(collector, row_u32(row, SHARE_TRES));
    usage.start = row_time(row, SHARE_START);
    if (usage.tres == NULL || !window_contains(collector_usage_starts(collector, usage.grain), usage.start))
        return;
    usage.association = row_u32(row, SHARE_ASSOCIATION);
    usage.modified = row_time(row, SHARE_MODIFIED);
    usage.allocated = row_amount(row, SHARE_ALLOCATED);
    if (row_is_sound(collector, kind, row, usage.start))
        g_array_append_val(collector->batch->account_usage, usage);
}

/* Associations and QOS do not count: the ledger needs the account tree whole. */
static bool batch_is_full(const FactBatch *batch)
{
    guint history = batch->events->len + batch->reservations->len + batch->usage->len +
                    batch->account_usage->len / SMALL_ROWS_PER_ROW;
    guint of_jobs = batch->suspensions->len + batch->open_keys->len + batch->findings->len;
    return batch->jobs->len >= BATCH_ROW_LIMIT || batch->steps->len >= BATCH_STEP_LIMIT || history >= BATCH_ROW_LIMIT ||
           of_jobs >= BATCH_ROW_LIMIT;
}

bool collector_add(Collector *collector, TableKind kind, Fields fields, GError **error)
{
    Row row = {.fields = fields};
    if (kind == TABLE_STEP)
        add_step(collector, &row);
    else if (kind == TABLE_JOB)
        add_job(collector, &row);
    else if (kind >= TABLE_ACCOUNT_USAGE_HOUR)
        add_account_usage(collector, kind, &row);
    else if (kind >= TABLE_USAGE_HOUR)
        add_usage(collector, kind, &row);
    else if (kind == TABLE_SUSPEND)
        add_suspension(collector, &row);
    else if (kind == TABLE_EVENT)
        add_event(collector, &row);
    else if (kind == TABLE_RESERVATION)
        add_reservation(collector, &row);
    else if (kind == TABLE_ASSOCIATION && collector->scope->accounts)
        add_association(collector, &row);
    else if (kind == TABLE_QOS && collector->scope->accounts)
        add_qos(collector, &row);
    return !batch_is_full(collector->batch) || collector_flush(collector, error);
}
