#include "report/explanation_text.h"

#include "format/text.h"
#include "model/tres.h"
#include "report/job_charges.h"

#include <inttypes.h>
#include <string.h>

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

/* Such as "4 CPUs (CPU_IDs 0-3) and 16,000 MB"; empty if none of that is known. The caller frees it. */
static char *describe_cpus(const json_t *object)
{
    GString *text = g_string_new("");
    const char *ids = text_of(object, "cpu_ids", NULL);
    if (number_of(object, "cpus") > 0)
        g_string_append(text, text_count(number_of(object, "cpus"), "CPU").text);
    if (ids != NULL && text->len > 0)
        g_string_append_printf(text, " (CPU_IDs %s)", ids);
    else if (ids != NULL)
        g_string_append_printf(text, "CPU_IDs %s", ids);
    if (number_of(object, "memory_mb") > 0)
        g_string_append_printf(text, "%s%s MB", text->len > 0 ? " and " : "",
                               text_thousands(number_of(object, "memory_mb")).text);
    return g_string_free(text, FALSE);
}

static void print_cpus(const json_t *row, GString *out)
{
    const json_t *nodes = json_object_get(row, "nodes");
    g_autofree char *all = describe_cpus(row);
    if (json_array_size(nodes) == 0 && *all == '\0')
        return;
    text_add_line(out, "  CPUs and memory");
    if (json_array_size(nodes) == 0)
        text_add_line(out, "    %s in all; no capture shows how much was on each node", all);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        g_autofree char *on_node = describe_cpus(json_array_get(nodes, i));
        text_add_line(out, "    %s: %s", text_of(json_array_get(nodes, i), "node", ""), on_node);
    }
}

void explanation_print_row(const json_t *row, GString *out)
{
    print_heading(row, out);
    job_charge_print(json_object_get(row, "charge"), out);
    if (json_array_size(json_object_get(row, "holdings")) > 0)
        print_holdings(row, out);
    print_cpus(row, out);
}

void explanation_print_step(const json_t *step, bool is_first, GString *out)
{
    if (is_first)
        text_add_line(out, "  Steps, clipped to the job; they never add to its total");
    g_autofree char *total_bounds = describe_bounds(step);
    text_add_line(out, "    %s: %s s from %s on %s, stored with %s; %s GPU-seconds%s", text_of(step, "step", ""),
                  text_thousands(number_of(step, "seconds")).text, text_of(step, "start", "-"),
                  text_of(step, "nodelist", "no node"), text_of(step, "tres", "no GRES"),
                  text_thousands(number_of(step, "gpu_seconds")).text, total_bounds);
    const json_t *holdings = json_object_get(step, "holdings");
    if (text_of(step, "same_as_step", NULL) != NULL)
        text_add_line(out, "      each node as in step %s", text_of(step, "same_as_step", ""));
    else if (json_is_null(holdings))
        text_add_line(out, "      too many nodes to list; `gpuledger report --by step,node --job` has them all");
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

void explanation_print_no_steps(const json_t *row, GString *out)
{
    text_add_line(out, "  %s",
                  json_array_size(json_object_get(row, "holdings")) > 0
                      ? "No steps are recorded"
                      : "It held no GPUs, so the ledger has no holdings or steps for it.");
}
