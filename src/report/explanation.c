#include "report/explanation.h"

#include "format/output.h"
#include "ledger/facts/steps.h"
#include "ledger/jobs.h"
#include "placement/reasoning.h"
#include "placement/steps.h"
#include "report/job_charges.h"

#include <inttypes.h>
#include <string.h>

static json_t *json_time(const Calendar *calendar, int64_t time)
{
    return time != 0 ? json_string(calendar_format(calendar, time).text) : json_null();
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

static void set_gpu_seconds(json_t *object, const Holding *holdings, size_t count, int64_t seconds)
{
    HeldCount gpus = holdings_total(holdings, count, GRES_GPU);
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
    for (size_t first = 0, next = 0; first < job->holding_count; first = next) {
        int32_t on_node = 0;
        while (next < job->holding_count && holdings[next].node == holdings[first].node &&
               holdings[next].kind == holdings[first].kind)
            on_node += holdings[next++].count;
        g_autofree char *node_reason = reasoning_for_node(job, &holdings[first], on_node);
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

static json_t *explain_steps(const Calendar *calendar, const Job *job, StepPlacer *placer)
{
    json_t *list = json_array();
    for (size_t i = 0; i < job->step_count; i++) {
        const StepRow *step = &job->steps[i];
        StepUse use = step_placer_place(placer, step);
        int64_t seconds = window_seconds(use.window);
        if (seconds == 0 && step->job_key != job->row.key)
            continue;
        json_t *holdings = json_array();
        for (size_t k = 0; k < use.holding_count; k++)
            json_array_append_new(holdings, holding_to_json(&use.holdings[k], seconds));
        json_t *object =
            json_pack("{s:s, s:o, s:o, s:I, s:s, s:s}", "step", step_row_label(step).text, "start",
                      json_time(calendar, use.window.from), "end", json_time(calendar, use.window.to), "seconds",
                      (json_int_t)seconds, "nodelist", step->nodelist, "tres", step->tres->text);
        set_gpu_seconds(object, use.holdings, use.holding_count, seconds);
        json_object_set_new(object, "holdings", holdings);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *list_suspensions(const Calendar *calendar, const GArray *suspensions)
{
    json_t *list = json_array();
    FOR_EACH (const SuspensionRow, suspension, suspensions)
        json_array_append_new(list, json_pack("{s:o, s:o}", "start", json_time(calendar, suspension->start), "end",
                                              json_time(calendar, suspension->end)));
    return list;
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

static json_t *explanation_new(const Calendar *calendar, const char *cluster, const Job *job, const GArray *suspensions)
{
    const JobRow *row = &job->row;
    g_autoptr(StepPlacer) placer = step_placer_new(job);
    /* As text, since the 64 bits of a recent key do not survive most JSON readers. */
    g_autofree char *key = g_strdup_printf("%" PRIu64, row->key);
    int64_t seconds = window_seconds(job->span);
    json_t *object =
        json_pack("{s:s, s:I, s:s, s:s, s:s, s:s?, s:s?, s:s?, s:s?, s:s, s:s, s:s}", "cluster", cluster, "job",
                  (json_int_t)row->id, "label", job_row_label(row).text, "job_db_inx", key, "name", row->name,
                  "account", job->account, "user", job->user, "partition", row->partition, "qos", job->qos, "state",
                  job_state_name(row->state), "nodelist", row->nodelist, "tres", row->tres->text);
    json_object_set_new(object, "start", json_time(calendar, job->span.from));
    json_object_set_new(object, "end", json_time(calendar, row->end));
    json_object_set_new(object, "counted_to", json_time(calendar, job->span.to));
    json_object_set_new(object, "follows_resize", json_boolean(job->follows_resize));
    json_object_set_new(object, "seconds", json_integer(seconds));
    set_gpu_seconds(object, job->holdings, job->holding_count, seconds);
    json_object_set_new(object, "tres_is_limit", json_boolean(doubts_recorded_total(job)));
    json_object_set_new(object, "holdings", explain_holdings(job));
    json_object_set_new(object, "steps", explain_steps(calendar, job, placer));
    json_object_set_new(object, "suspensions", list_suspensions(calendar, suspensions));
    json_object_set_new(object, "nodes_without_steps", list_unused_nodes(job, placer));
    return object;
}

static const char *text_of(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL && *text != '\0' ? text : otherwise;
}

static int64_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* What follows the GPU-seconds of a row or step: nothing if they are exact. The caller frees it. */
static char *describe_bounds(const json_t *object)
{
    int64_t min = number_of(object, "gpu_seconds_min");
    int64_t max = number_of(object, "gpu_seconds_max");
    if (min == max)
        return g_strdup("");
    return g_strdup_printf(", an estimate between %s and %s", text_thousands(min).text, text_thousands(max).text);
}

static void print_heading(const json_t *row, GString *out)
{
    text_add_line(out, "Job %s on %s: %s, row %s%s", text_of(row, "label", ""), text_of(row, "cluster", ""),
                  text_of(row, "state", ""), text_of(row, "job_db_inx", ""),
                  json_is_true(json_object_get(row, "follows_resize")) ? ", after a resize" : "");
    text_add_line(out, "  Name      %s", text_of(row, "name", "-"));
    text_add_line(out, "  Owner     user %s, account %s, partition %s, QOS %s", text_of(row, "user", "-"),
                  text_of(row, "account", "-"), text_of(row, "partition", "-"), text_of(row, "qos", "-"));
    text_add_line(out, "  Time      %s to %s%s, %s s", text_of(row, "start", "-"), text_of(row, "counted_to", "-"),
                  json_is_null(json_object_get(row, "end")) ? " (the horizon; it has no end yet)" : "",
                  text_thousands(number_of(row, "seconds")).text);
    text_add_line(out, "  Recorded  %s on %s", text_of(row, "tres", "no GRES"), text_of(row, "nodelist", "no node"));
    if (json_is_true(json_object_get(row, "tres_is_limit")))
        text_add_line(
            out, "            That is only an upper limit: Slurm before 21.08.7 stores a resized job's larger total.");
    g_autofree char *bounds = describe_bounds(row);
    text_add_line(out, "  Counted   %s GPU-seconds (%s GPU-hours)%s",
                  text_thousands(number_of(row, "gpu_seconds")).text, text_hours(number_of(row, "gpu_seconds")).text,
                  bounds);
    const json_t *holdings = json_object_get(row, "holdings");
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        int64_t seconds = 0;
        for (size_t i = 0; kind != GRES_GPU && i < json_array_size(holdings); i++) {
            if (g_str_equal(text_of(json_array_get(holdings, i), "gres", ""), gres_kind_name(kind)))
                seconds += number_of(json_array_get(holdings, i), "seconds");
        }
        if (seconds > 0)
            text_add_line(out, "            %s %s-seconds, apart from whole GPUs", text_thousands(seconds).text,
                          gres_kind_name(kind));
    }
    const json_t *suspensions = json_object_get(row, "suspensions");
    for (size_t i = 0; i < json_array_size(suspensions); i++)
        text_add_line(out, "  Suspended %s to %s; it kept its GPUs, so that time counts",
                      text_of(json_array_get(suspensions, i), "start", "-"),
                      text_of(json_array_get(suspensions, i), "end", "the horizon"));
}

/* A claim with several reasons gets a line for each. */
static void print_evidence(const char *evidence, GString *out)
{
    const char *colon = strstr(evidence, ": ");
    if (colon == NULL || strstr(colon, "; ") == NULL) {
        text_add_line(out, "    %s", evidence);
        return;
    }
    text_add_line(out, "    %.*s:", (int)(colon - evidence), evidence);
    g_auto(GStrv) reasons = g_strsplit(colon + strlen(": "), "; ", -1);
    for (char **reason = reasons; *reason != NULL; reason++)
        text_add_line(out, "      %s", *reason);
}

static void print_holdings(const json_t *row, GString *out)
{
    const json_t *holdings = json_object_get(row, "holdings");
    const char *last_evidence = "";
    text_add_line(out, "  Holdings");
    for (size_t i = 0; i < json_array_size(holdings); i++) {
        const json_t *holding = json_array_get(holdings, i);
        const char *evidence = text_of(holding, "evidence", "");
        if (!g_str_equal(evidence, last_evidence))
            print_evidence(evidence, out);
        last_evidence = evidence;
        if (text_of(holding, "type_evidence", NULL) != NULL)
            text_add_line(out, "      %s", text_of(holding, "type_evidence", ""));
        if (text_of(holding, "indexes", NULL) != NULL)
            text_add_line(out, "      Slurm's device indexes: %s", text_of(holding, "indexes", ""));
    }
    const json_t *unused = json_object_get(row, "nodes_without_steps");
    for (size_t i = 0; i < json_array_size(unused); i++)
        text_add_line(out, "    no step ran on %s", json_string_value(json_array_get(unused, i)));
}

static void print_step(const json_t *step, GString *out)
{
    g_autofree char *total_bounds = describe_bounds(step);
    text_add_line(out, "    %s: %s s from %s on %s, stored with %s; %s GPU-seconds%s", text_of(step, "step", ""),
                  text_thousands(number_of(step, "seconds")).text, text_of(step, "start", "-"),
                  text_of(step, "nodelist", "no node"), text_of(step, "tres", "no GRES"),
                  text_thousands(number_of(step, "gpu_seconds")).text, total_bounds);
    const json_t *holdings = json_object_get(step, "holdings");
    for (size_t i = 0; i < json_array_size(holdings); i++) {
        const json_t *holding = json_array_get(holdings, i);
        char bounds[64] = "";
        if (number_of(holding, "min") != number_of(holding, "max"))
            g_snprintf(bounds, sizeof bounds, " (%" PRId64 " to %" PRId64 ")", number_of(holding, "min"),
                       number_of(holding, "max"));
        text_add_line(out, "      %s: %" PRId64 " %s%s", text_of(holding, "node", "unknown nodes"),
                      number_of(holding, "count"), text_of(holding, "type", text_of(holding, "gres", "")), bounds);
    }
}

static void explanation_print(const json_t *row, GString *out)
{
    print_heading(row, out);
    job_charge_print(json_object_get(row, "charge"), out);
    if (json_array_size(json_object_get(row, "holdings")) + json_array_size(json_object_get(row, "steps")) == 0) {
        text_add_line(out, "  It held no GPUs, so the ledger has no holdings or steps for it.");
        return;
    }
    print_holdings(row, out);
    const json_t *steps = json_object_get(row, "steps");
    text_add_line(out, "  %s",
                  json_array_size(steps) > 0 ? "Steps, clipped to the job; they never add to its total"
                                             : "No steps are recorded");
    for (size_t i = 0; i < json_array_size(steps); i++)
        print_step(json_array_get(steps, i), out);
}

static bool row_matches(const JobRow *row, JobId job)
{
    if (job.separator == '_')
        return row->array_id == job.id && row->array_task == job.part;
    return job.separator != '+' || (row->het_id == job.id && row->het_offset == job.part);
}

static void add_rows(const Selection *selection, const BillingHistory *history, const Cluster *cluster, JobId wanted,
                     json_t *rows)
{
    g_autoptr(GPtrArray) jobs = ledger_find_jobs(selection->ledger, cluster, wanted.id);
    for (guint i = jobs->len; i-- > 0;) {
        if (!row_matches(&((const Job *)jobs->pdata[i])->row, wanted))
            g_ptr_array_remove_index(jobs, i);
    }
    json_t *charges = job_charges_explain(selection, history, cluster, jobs);
    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(GArray) suspensions = ledger_suspensions(selection->ledger, jobs->pdata[i]);
        json_t *row = explanation_new(selection->settings->calendar, cluster->name, jobs->pdata[i], suspensions);
        json_object_set(row, "charge", json_array_get(charges, i));
        json_array_append_new(rows, row);
    }
    json_decref(charges);
}

static bool save(const ReportSettings *settings, JobId wanted, const json_t *document, GError **error)
{
    const json_t *rows = json_object_get(document, "rows");
    if (json_array_size(rows) == 0)
        return error_set(error, ERROR_INPUT,
                         "the ledger has no job %s\nhint: it keeps jobs that started and held GPUs, shards or MPS, "
                         "or with `cpu_jobs` all that started, as of the last `gpuledger run`",
                         wanted.text);
    if (g_str_equal(settings->target.format, "json")) {
        g_autofree char *json = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        g_autofree char *text = g_strconcat(json, "\n", NULL);
        return output_save(settings->target.path, text, strlen(text), error);
    }
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < json_array_size(rows); i++)
        explanation_print(json_array_get(rows, i), g_string_append(text, i > 0 ? "\n" : ""));
    return output_save(settings->target.path, text->str, text->len, error);
}

bool explanation_save(const Selection *selection, JobId wanted, GError **error)
{
    g_autoptr(BillingHistory) history = selection_billing(selection, error);
    if (history == NULL)
        return false;
    json_t *rows = json_array();
    FOR_EACH (const Cluster, cluster, selection->clusters)
        add_rows(selection, history, cluster, wanted, rows);
    json_t *document = json_pack("{s:o}", "rows", rows);
    bool done = ledger_check(selection->ledger, error) && save(selection->settings, wanted, document, error);
    json_decref(document);
    return done;
}
