#include "report/metrics.h"

#include "format/output.h"
#include "ledger/derived/samples.h"
#include "ledger/facts/clusters.h"

#include <inttypes.h>

typedef struct {
    SampleKind kind;
    const char *name; /* also that of the sample's column */
    const char *help;
} Metric;

/* All are gauges: a late record can lower a sum. */
static const Metric METRICS[] = {
    {SAMPLES_USAGE, "gpu_seconds", "GPU-seconds held in the window."},
    {SAMPLES_USAGE, "gpu_min_seconds", "The proved minimum of gpuledger_gpu_seconds."},
    {SAMPLES_USAGE, "gpu_max_seconds", "The proved maximum of gpuledger_gpu_seconds."},
    {SAMPLES_USAGE, "shard_seconds", "Shard-seconds held in the window."},
    {SAMPLES_USAGE, "mps_seconds", "MPS unit-seconds held in the window."},
    {SAMPLES_CAPACITY, "capacity_seconds", "GPU-seconds installed in the covered part of the window."},
    {SAMPLES_COVERAGE, "covered_seconds", "The part of the window for which the ledger has figures."},
    {SAMPLES_COVERAGE, "window_seconds", "The length of the window."},
    {SAMPLES_BALANCE, "ledger_seconds", "The ledger's figure for a column of sreport."},
    {SAMPLES_BALANCE, "sreport_seconds", "The figure in slurmdbd's hourly usage rows."},
    {SAMPLES_CAUSES, "difference_seconds", "sreport minus the ledger, by cause."},
    {SAMPLES_BALANCE, "unexplained_seconds", "What no cause explains, summed over the hours without its sign."},
    {SAMPLES_FINDINGS, "open_findings", "Findings that are neither resolved nor acknowledged."},
    {SAMPLES_PROGRESS, "horizon_timestamp_seconds", "The newest time that slurmdbd had written at the last run."},
    {SAMPLES_PROGRESS, "rollup_timestamp_seconds", "The end of the newest hour that slurmdbd had rolled up."},
};
enum { METRIC_COUNT = G_N_ELEMENTS(METRICS) };

/* The columns of each kind of sample that become labels. */
static const struct {
    const char *labels[4]; /* ends with NULL */
    bool has_window;
} SAMPLES[SAMPLE_KIND_COUNT] = {
    [SAMPLES_USAGE] = {{"node", "type"}, true},
    [SAMPLES_CAPACITY] = {{"node", "type"}, true},
    [SAMPLES_COVERAGE] = {{NULL}, true},
    [SAMPLES_BALANCE] = {{"tres", "column"}, true},
    [SAMPLES_CAUSES] = {{"tres", "column", "cause"}, true},
    [SAMPLES_FINDINGS] = {{"severity"}, false},
};

/* Bounded, so that the cost does not grow with the ledger. */
static const int WINDOW_DAYS[] = {1, 30};

typedef struct {
    GString *families[METRIC_COUNT]; /* the format wants each metric's lines together */
    const char *cluster;
    SampleKind kind;
    int days; /* 0 for none */
} MetricsText;

static void append_header(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP gpuledger_%s %s\n# TYPE gpuledger_%s gauge\n", name, help, name);
}

/* The format has an escape for a newline, but none for other control characters or for invalid UTF-8. */
static bool fits_format(const char *value)
{
    if (!g_utf8_validate(value, -1, NULL))
        return false;
    for (const char *at = value; *at != '\0'; at = g_utf8_next_char(at)) {
        if (*at != '\n' && g_unichar_iscntrl(g_utf8_get_char(at)))
            return false;
    }
    return true;
}

static void append_label(GString *text, const char *name, const char *value)
{
    /* One invalid byte would make node_exporter drop the file, and a replacement character could merge two series. */
    g_autofree char *escaped = value != NULL && !fits_format(value) ? g_strescape(value, NULL) : NULL;
    g_string_append_printf(text, "%s%s=\"", text->len > 0 ? "," : "", name);
    for (const char *at = escaped != NULL ? escaped : value; at != NULL && *at != '\0'; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(text, '"');
}

static void collect_sample(Sample *sample, void *context)
{
    MetricsText *metrics = context;
    g_autoptr(GString) labels = g_string_new(NULL);
    append_label(labels, "cluster", metrics->cluster);
    for (const char *const *label = SAMPLES[metrics->kind].labels; *label != NULL; label++)
        append_label(labels, *label, sample_text(sample, *label));
    if (metrics->days > 0)
        g_string_append_printf(labels, ",window=\"%dd\"", metrics->days);

    for (size_t i = 0; i < METRIC_COUNT; i++) {
        const char *value = METRICS[i].kind == metrics->kind ? sample_text(sample, METRICS[i].name) : NULL;
        if (value != NULL)
            g_string_append_printf(metrics->families[i], "gpuledger_%s{%s} %s\n", METRICS[i].name, labels->str, value);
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

static void collect_cluster(MetricsText *metrics, Ledger *ledger, const Cluster *cluster, const Calendar *calendar)
{
    metrics->cluster = cluster->name;
    for (SampleKind kind = 0; kind < SAMPLE_KIND_COUNT; kind++) {
        bool takes_window = SAMPLES[kind].has_window;
        metrics->kind = kind;
        for (size_t i = 0; i < (takes_window ? G_N_ELEMENTS(WINDOW_DAYS) : 1); i++) {
            metrics->days = takes_window ? WINDOW_DAYS[i] : 0;
            ledger_visit_samples(ledger, cluster, kind, days_before(calendar, cluster->horizon, metrics->days),
                                 collect_sample, metrics);
        }
    }
}

bool metrics_save(Ledger *ledger, const char *path, int64_t now, GError **error)
{
    MetricsText metrics = {0};
    for (size_t i = 0; i < METRIC_COUNT; i++)
        metrics.families[i] = g_string_new(NULL);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, cluster, clusters)
        collect_cluster(&metrics, ledger, cluster, ledger_calendar(ledger));

    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        append_header(text, METRICS[i].name, METRICS[i].help);
        g_string_append(text, metrics.families[i]->str);
        g_string_free(metrics.families[i], TRUE);
    }
    append_header(text, "last_success_timestamp_seconds", "When the last run that was completed began.");
    g_string_append_printf(text, "gpuledger_last_success_timestamp_seconds %" PRId64 "\n", now);
    return ledger_check(ledger, error) && output_save(path, text->str, text->len, error);
}
