#include "cli/run/metrics.h"

#include "format/output.h"
#include "ledger/samples.h"

#include <inttypes.h>

typedef struct {
    SampleKind kind;
    int value; /* its place in Sample.values */
    const char *name;
    const char *help;
} Metric;

/* All are gauges: a late record can lower a sum. */
static const Metric METRICS[] = {
    {SAMPLES_USAGE, 0, "gpu_seconds", "GPU-seconds held in the window."},
    {SAMPLES_USAGE, 1, "gpu_min_seconds", "The proved minimum of gpuledger_gpu_seconds."},
    {SAMPLES_USAGE, 2, "gpu_max_seconds", "The proved maximum of gpuledger_gpu_seconds."},
    {SAMPLES_USAGE, 3, "shard_seconds", "Shard-seconds held in the window."},
    {SAMPLES_USAGE, 4, "mps_seconds", "MPS unit-seconds held in the window."},
    {SAMPLES_CAPACITY, 0, "capacity_seconds", "GPU-seconds installed in the covered part of the window."},
    {SAMPLES_COVERAGE, 0, "covered_seconds", "The part of the window for which the ledger has figures."},
    {SAMPLES_COVERAGE, 1, "window_seconds", "The length of the window."},
    {SAMPLES_BALANCE, 0, "ledger_seconds", "The ledger's figure for a column of sreport."},
    {SAMPLES_BALANCE, 1, "sreport_seconds", "The figure in slurmdbd's hourly usage rows."},
    {SAMPLES_CAUSES, 0, "difference_seconds", "sreport minus the ledger, by cause."},
    {SAMPLES_BALANCE, 2, "unexplained_seconds", "What no cause explains, summed over the hours without its sign."},
    {SAMPLES_FINDINGS, 0, "open_findings", "Findings that are neither resolved nor acknowledged."},
    {SAMPLES_PROGRESS, 0, "horizon_timestamp_seconds", "The newest time that slurmdbd had written at the last run."},
    {SAMPLES_PROGRESS, 1, "rollup_timestamp_seconds", "The end of the newest hour that slurmdbd had rolled up."},
};
enum { METRIC_COUNT = G_N_ELEMENTS(METRICS) };

/* Bounded, so that the cost does not grow with the ledger. */
static const int WINDOW_DAYS[] = {1, 30};

typedef struct {
    GString *families[METRIC_COUNT]; /* the format wants each metric's lines together */
    const char *cluster;
    SampleKind kind;
    int days; /* 0 for none */
} Collector;

static void append_header(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP gpuledger_%s %s\n# TYPE gpuledger_%s gauge\n", name, help, name);
}

static void append_label(GString *text, const char *name, const char *value)
{
    /* One invalid byte would make node_exporter drop the file, and a replacement character could merge two series. */
    g_autofree char *escaped = value != NULL && !g_utf8_validate(value, -1, NULL) ? g_strescape(value, NULL) : NULL;
    g_string_append_printf(text, "%s%s=\"", text->len > 0 ? "," : "", name);
    for (const char *at = escaped != NULL ? escaped : value; at != NULL && *at != '\0'; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(text, '"');
}

static void collect_sample(const Sample *sample, void *context)
{
    Collector *collector = context;
    g_autoptr(GString) labels = g_string_new(NULL);
    append_label(labels, "cluster", collector->cluster);
    for (int i = 0; i < sample->label_count; i++)
        append_label(labels, sample->labels[i].name, sample->labels[i].text);
    if (collector->days > 0)
        g_string_append_printf(labels, ",window=\"%dd\"", collector->days);

    for (size_t i = 0; i < METRIC_COUNT; i++) {
        int64_t value = sample->values[METRICS[i].value];
        if (METRICS[i].kind == collector->kind && value != SAMPLE_ABSENT)
            g_string_append_printf(collector->families[i], "gpuledger_%s{%s} %" PRId64 "\n", METRICS[i].name,
                                   labels->str, value);
    }
}

/* The whole local days before the one that holds `horizon`. */
static Window days_before(const Calendar *calendar, int64_t horizon, int days)
{
    int64_t midnight = calendar_period(calendar, GRAIN_DAY, horizon).from;
    Window window = {midnight, midnight};
    for (int i = 0; i < days; i++)
        window.from = calendar_period(calendar, GRAIN_DAY, window.from - 1).from;
    return window;
}

static void collect_cluster(Collector *collector, Ledger *ledger, const Cluster *cluster, const Calendar *calendar)
{
    collector->cluster = cluster->name;
    for (SampleKind kind = 0; kind < SAMPLE_KIND_COUNT; kind++) {
        bool takes_window = sample_kind_takes_window(kind);
        collector->kind = kind;
        for (size_t i = 0; i < (takes_window ? G_N_ELEMENTS(WINDOW_DAYS) : 1); i++) {
            collector->days = takes_window ? WINDOW_DAYS[i] : 0;
            ledger_visit_samples(ledger, cluster, kind, days_before(calendar, cluster->horizon, collector->days),
                                 collect_sample, collector);
        }
    }
}

bool metrics_write(const Invocation *call, Ledger *ledger, GError **error)
{
    Collector collector = {0};
    for (size_t i = 0; i < METRIC_COUNT; i++)
        collector.families[i] = g_string_new(NULL);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (guint i = 0; i < clusters->len; i++)
        collect_cluster(&collector, ledger, &g_array_index(clusters, Cluster, i), call->calendar);

    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        append_header(text, METRICS[i].name, METRICS[i].help);
        g_string_append(text, collector.families[i]->str);
        g_string_free(collector.families[i], TRUE);
    }
    append_header(text, "last_success_timestamp_seconds", "When the last run that was completed began.");
    g_string_append_printf(text, "gpuledger_last_success_timestamp_seconds %" PRId64 "\n", call->now);
    return ledger_check(ledger, error) && output_save(call->config->metrics_file, text->str, text->len, error);
}
