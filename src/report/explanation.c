#include "report/explanation.h"

#include "format/json_text.h"
#include "format/output.h"
#include "ledger/job_search.h"
#include "placement/reasoning.h"
#include "placement/steps.h"
#include "report/explanation_text.h"
#include "report/job_charges.h"
#include "report/job_cpus.h"

#include <inttypes.h>
#include <string.h>

/* A step is wide if it has more holdings than this. Thousands of steps on thousands of nodes would make gigabytes, so a
 * row lists only so many holdings of its wide steps. */
enum { NARROW_STEP_HOLDINGS = 16, WIDE_HOLDINGS_LIMIT = 50000 };

enum { ROW_DEPTH = 2, STEP_DEPTH = 4 }; /* in JSON */

/* Rows and steps are written one at a time, since an array can have millions of them. */
typedef struct {
    const Selection *selection;
    const Calendar *calendar;
    FILE *stream;
    bool is_json;
    size_t row_count;
    const char *cluster;
    JobCharges *charges;
} Writer;

/* The first wide step with some nodes and TRES. Later ones hold the same. */
typedef struct {
    JobLabel label;
    HeldCount gpus;
} WideStep;

typedef struct {
    const Job *job;
    StepPlacer *placer;
    GHashTable *wide_steps; /* from the nodes and TRES as text */
    size_t wide_holdings;   /* listed so far */
} Steps;

static json_t *json_time(const Calendar *calendar, int64_t time)
{
    return time != 0 ? json_string(calendar_format(calendar, time).text) : json_null();
}

static json_t *json_amount(int64_t amount)
{
    return amount > 0 ? json_integer(amount) : json_null();
}

static json_t *holding_to_json(const Holding *holding, int64_t seconds)
{
    json_t *object = json_pack("{s:s?, s:s, s:s?, s:i, s:i, s:i, s:s, s:s?}", "node", holding->node, "gres",
                               gres_kind_name(holding->kind), "type", holding->type, "count", holding->count, "min",
                               holding->bounds.min, "max", holding->bounds.max, "basis", basis_name(holding->basis),
                               "indexes", holding->indexes);
    json_object_set_new(object, "seconds", json_integer(holding->count * seconds));
    return object;
}

static void set_gpu_seconds(json_t *object, HeldCount gpus, int64_t seconds)
{
    json_object_set_new(object, "gpu_seconds", json_integer(gpus.best * seconds));
    json_object_set_new(object, "gpu_seconds_min", json_integer(gpus.min * seconds));
    json_object_set_new(object, "gpu_seconds_max", json_integer(gpus.max * seconds));
}

/* Whether the holdings do not take the row's total at its word. */
static bool doubts_recorded_total(const Job *job)
{
    bool doubts = false;
    for (GresKind kind = 0; job->holding_count > 0 && kind < GRES_KIND_COUNT; kind++)
        doubts |= holdings_total(job->holdings, job->holding_count, kind).min < tres_set_total(job->row.tres, kind);
    return doubts;
}

static json_t *explain_holdings(const Job *job)
{
    json_t *list = json_array();
    const Holding *holdings = job->holdings;
    HeldCount held = {0};
    for (size_t first = 0, next = 0; first < job->holding_count; first = next) {
        if (first == 0 || holdings[first].kind != holdings[first - 1].kind)
            held = holdings_total(holdings, job->holding_count, holdings[first].kind);
        int32_t on_node = 0;
        while (next < job->holding_count && holdings[next].node == holdings[first].node &&
               holdings[next].kind == holdings[first].kind)
            on_node += holdings[next++].count;
        g_autofree char *node_reason = reasoning_for_node(job, &holdings[first], on_node, held);
        for (size_t i = first; i < next; i++) {
            g_autofree char *type_reason = reasoning_for_type(&holdings[i]);
            json_t *object = holding_to_json(&holdings[i], window_seconds(job->span));
            json_object_set_new(object, "evidence", json_string(node_reason));
            json_object_set_new(object, "type_evidence", json_pack("s?", type_reason));
            json_array_append_new(list, object);
        }
    }
    return list;
}

static json_t *list_holdings(StepUse use)
{
    json_t *list = json_array();
    for (size_t i = 0; i < use.holding_count; i++)
        json_array_append_new(list, holding_to_json(&use.holdings[i], window_seconds(use.window)));
    return list;
}

static json_t *explain_step(const Writer *writer, Steps *steps, const StepRow *step)
{
    Window window = step_window(steps->job, step);
    int64_t seconds = window_seconds(window);
    json_t *object = json_pack("{s:s, s:o, s:o, s:I, s:s, s:s}", "step", step_row_label(step).text, "start",
                               json_time(writer->calendar, window.from), "end", json_time(writer->calendar, window.to),
                               "seconds", (json_int_t)seconds, "nodelist", step->nodelist, "tres", step->tres->text);
    g_autofree char *key =
        step->id == STEP_EXTERN ? g_strdup("extern") : g_strconcat(step->tres->text, " ", step->nodelist, NULL);
    const WideStep *earlier = seconds > 0 ? g_hash_table_lookup(steps->wide_steps, key) : NULL;
    bool has_room = steps->wide_holdings < WIDE_HOLDINGS_LIMIT;
    json_object_set_new(object, "same_as_step", json_pack("s?", earlier != NULL ? earlier->label.text : NULL));
    if (earlier != NULL && (!has_room || !writer->is_json)) {
        set_gpu_seconds(object, earlier->gpus, seconds);
        json_object_set_new(object, "holdings", json_null());
        return object;
    }
    StepUse use = step_placer_place(steps->placer, step);
    HeldCount gpus = holdings_total(use.holdings, use.holding_count, GRES_GPU);
    bool is_wide = use.holding_count > NARROW_STEP_HOLDINGS;
    set_gpu_seconds(object, gpus, seconds);
    json_object_set_new(object, "holdings", has_room || !is_wide ? list_holdings(use) : json_null());
    steps->wide_holdings += is_wide ? use.holding_count : 0;
    if (is_wide && earlier == NULL) {
        WideStep *first = g_new(WideStep, 1);
        *first = (WideStep){step_row_label(step), gpus};
        g_hash_table_insert(steps->wide_steps, g_steal_pointer(&key), first);
    }
    return object;
}

static json_t *list_suspensions(const Calendar *calendar, const Job *job)
{
    json_t *list = json_array();
    for (size_t i = 0; i < job->suspension_count; i++) {
        const SuspensionRow *suspension = &job->suspensions[i];
        if (suspension->start != SUSPENSION_UNDATED)
            json_array_append_new(list, json_pack("{s:o, s:o}", "start", json_time(calendar, suspension->start), "end",
                                                  json_time(calendar, suspension->end)));
    }
    return list;
}

static void set_cpus(json_t *object, const Job *job)
{
    g_autoptr(GArray) nodes = job_cpus_by_node(job);
    json_t *list = json_array();
    FOR_EACH (const NodeCpus, node, nodes)
        json_array_append_new(list,
                              json_pack("{s:s, s:o, s:s?, s:o}", "node", node->node, "cpus", json_amount(node->cpus),
                                        "cpu_ids", node->cpu_ids, "memory_mb", json_amount(node->memory_mb)));
    NodeCpus all = job_cpus_in_all(job);
    json_object_set_new(object, "cpus", json_amount(all.cpus));
    json_object_set_new(object, "memory_mb", json_amount(all.memory_mb));
    json_object_set_new(object, "nodes", list);
}

static json_t *list_unused_nodes(const Job *job, StepPlacer *placer)
{
    json_t *list = json_array();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < job->holding_count; i++) {
        const char *node = job->holdings[i].node;
        if (job->holdings[i].count > 0 && step_placer_node_unused(placer, node) &&
            g_hash_table_add(listed, (gpointer)node))
            json_array_append_new(list, json_string(node));
    }
    return list;
}

/* All but its steps. */
static json_t *explain_row(const Writer *writer, const Job *job, StepPlacer *placer)
{
    const JobRow *row = &job->row;
    const Calendar *calendar = writer->calendar;
    Pseudonyms *pseudonyms = writer->selection->pseudonyms;
    /* As text, since the 64 bits of a recent key do not survive most JSON readers. */
    g_autofree char *key = g_strdup_printf("%" PRIu64, row->key);
    int64_t seconds = window_seconds(job->span);
    json_t *object =
        json_pack("{s:s, s:I, s:s, s:s, s:s?, s:s?, s:s?, s:s?, s:s?, s:s, s:s, s:s}", "cluster", writer->cluster,
                  "job", (json_int_t)row->id, "label", job_row_label(row).text, "job_db_inx", key, "name",
                  pseudonyms == NULL ? row->name : NULL, "account", pseudonym_if_user(pseudonyms, job->account), "user",
                  pseudonym_of_user(pseudonyms, job->user), "partition", pseudonym_if_user(pseudonyms, row->partition),
                  "qos", pseudonym_if_user(pseudonyms, job->qos), "state", job_state_name(row->state), "nodelist",
                  row->nodelist, "tres", row->tres->text);
    json_object_set_new(object, "start", json_time(calendar, job->span.from));
    json_object_set_new(object, "end", json_time(calendar, row->end));
    json_object_set_new(object, "counted_to", json_time(calendar, job->span.to));
    json_object_set_new(object, "follows_resize", json_boolean(job->follows_resize));
    json_object_set_new(object, "seconds", json_integer(seconds));
    set_gpu_seconds(object, holdings_total(job->holdings, job->holding_count, GRES_GPU), seconds);
    json_object_set_new(object, "tres_is_limit", json_boolean(doubts_recorded_total(job)));
    json_object_set_new(object, "holdings", explain_holdings(job));
    set_cpus(object, job);
    json_object_set_new(object, "suspensions", list_suspensions(calendar, job));
    json_object_set_new(object, "nodes_without_steps", list_unused_nodes(job, placer));
    json_object_set_new(object, "charge", job_charges_explain(writer->charges, job));
    return object;
}

static void flush(const Writer *writer, GString *out)
{
    fputs(out->str, writer->stream);
    g_string_truncate(out, 0);
}

/* Returns how many there are. */
static size_t write_steps(const Writer *writer, const Job *job, StepPlacer *placer, GString *out)
{
    g_autoptr(GHashTable) wide_steps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Steps steps = {job, placer, wide_steps, 0};
    size_t count = 0;
    for (size_t i = 0; i < job->step_count; i++) {
        const StepRow *step = &job->steps[i];
        if (window_seconds(step_window(job, step)) == 0 && step->job_key != job->row.key)
            continue;
        json_t *object = explain_step(writer, &steps, step);
        if (writer->is_json) {
            json_text_new_line(g_string_append(out, count > 0 ? "," : ""), STEP_DEPTH);
            json_text_append(out, object, STEP_DEPTH);
        } else {
            explanation_print_step(object, count == 0, out);
        }
        json_decref(object);
        flush(writer, out);
        count++;
    }
    return count;
}

static void write_row(const Job *job, G_GNUC_UNUSED Window counted, void *context)
{
    Writer *writer = context;
    g_autoptr(StepPlacer) placer = step_placer_new(job);
    g_autoptr(GString) out = g_string_sized_new(4096);
    json_t *row = explain_row(writer, job, placer);
    if (writer->is_json) {
        g_string_append(out, writer->row_count == 0 ? "{\n  \"rows\": [\n    {" : ",\n    {");
        json_text_append_members(out, row, ROW_DEPTH);
        write_steps(writer, job, placer, g_string_append(out, ",\n      \"steps\": ["));
        g_string_append(out, "\n      ]\n    }");
    } else {
        explanation_print_row(row, g_string_append(out, writer->row_count == 0 ? "" : "\n"));
        if (write_steps(writer, job, placer, out) == 0)
            explanation_print_no_steps(row, out);
    }
    json_decref(row);
    flush(writer, out);
    writer->row_count++;
}

bool explanation_save(const Selection *selection, JobId wanted, GError **error)
{
    g_autoptr(BillingHistory) history = selection_billing(selection, error);
    g_autoptr(Output) output = history != NULL ? output_open(selection->settings->target.path, error) : NULL;
    if (output == NULL)
        return false;
    Writer writer = {selection, selection->settings->calendar, output_stream(output),
                     .is_json = selection_has_format(selection, "json")};
    size_t limit = writer.is_json ? SIZE_MAX : TABLE_SHOWN_ROW_LIMIT;
    size_t found = 0;
    FOR_EACH (const Cluster, cluster, selection->clusters) {
        g_autoptr(JobCharges) charges = job_charges_new(selection, history, cluster);
        writer.cluster = cluster->name;
        writer.charges = charges;
        found +=
            ledger_visit_rows_of_job(selection->ledger, cluster, wanted, limit - writer.row_count, write_row, &writer);
    }
    if (!ledger_check(selection->ledger, error))
        return false;
    if (writer.row_count == 0)
        return error_set(error, ERROR_INPUT,
                         "the ledger has no job %s\nhint: it keeps jobs that started and held GPUs, shards or MPS, "
                         "or with `cpu_jobs` all that started, as of the last `gpuledger run`",
                         wanted.text);
    if (found > writer.row_count)
        (void)fprintf(writer.stream,
                      "\nThese are the first %s of %s rows. --format json has them all, and `gpuledger explain %" PRIu32
                      "_TASK` shows one task.\n",
                      text_thousands((int64_t)writer.row_count).text, text_thousands((int64_t)found).text, wanted.id);
    fputs(writer.is_json ? "\n  ]\n}\n" : "", writer.stream);
    return output_finish(output, error);
}
