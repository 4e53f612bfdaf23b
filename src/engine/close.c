#include "engine/close.h"

#include "base/windows.h"
#include "engine/digest.h"
#include "ledger/audit/findings.h"
#include "ledger/facts/clusters.h"
#include "ledger/jobs.h"

/* What stands in the way of closing the cluster's part of `window`, or NULL. The caller frees it. */
static char *find_obstacle(const EngineSettings *settings, Ledger *ledger, const Cluster *cluster, Window window)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster, ALL_TIME);
    g_autoptr(GArray) gaps = windows_gaps(covered, window);
    if (gaps->len > 0) {
        Window gap = g_array_index(gaps, Window, 0);
        return g_strdup_printf("it is incomplete: %s is not covered from %s to %s", cluster->name,
                               calendar_format(settings->calendar, gap.from).text,
                               calendar_format(settings->calendar, gap.to).text);
    }
    FindingFilter filter = {.window = window, .cluster = cluster->name, .severity = SEVERITY_ERROR};
    g_autoptr(GArray) errors = ledger_findings(ledger, &filter);
    if (errors->len == 0)
        return NULL;
    const Finding *first = &g_array_index(errors, StoredFinding, 0).finding;
    return g_strdup_printf("it has %s on %s, the first %s: %s", text_count(errors->len, "open error").text,
                           cluster->name, first->id, first->message);
}

static int64_t cluster_start(Ledger *ledger, const Cluster *cluster)
{
    return MIN(cluster->created, ledger_first_record(ledger, cluster));
}

static bool check_ready(const EngineSettings *settings, Ledger *ledger, const GArray *clusters, const char *label,
                        Window window, GError **error)
{
    int64_t first_start = TIME_MAX;
    for (guint i = 0; i < clusters->len; i++)
        first_start = MIN(first_start, cluster_start(ledger, &g_array_index(clusters, Cluster, i)));
    FOR_EACH (const Cluster, cluster, clusters) {
        /* A cluster that joined the site after the period has nothing to add to it. */
        if (first_start < window.to && cluster_start(ledger, cluster) >= window.to)
            continue;
        g_autofree char *obstacle = find_obstacle(settings, ledger, cluster, window);
        if (obstacle != NULL)
            return error_set(error, ERROR_INPUT,
                             "cannot close %s: %s\nhint: bring the ledger up to date with `gpuledger run` and deal "
                             "with `gpuledger findings`, or close it as it is with --reason TEXT",
                             label, obstacle);
    }
    return true;
}

/* The caller frees it. A day or a month goes by its date, since "last-month" means another one to a later reader. */
static char *period_label(const Calendar *calendar, const CloseOptions *options)
{
    for (Grain grain = GRAIN_DAY; grain <= GRAIN_MONTH; grain++) {
        Window period = calendar_period(calendar, grain, options->window.from);
        if (period.from == options->window.from && period.to == options->window.to)
            return g_strdup(calendar_format_period(calendar, grain, period.from).text);
    }
    if (options->name != NULL)
        return g_ascii_strup(options->name, -1);
    return g_strdup_printf("%s/%s", calendar_format_local(calendar, options->window.from).text,
                           calendar_format_local(calendar, options->window.to).text);
}

typedef struct {
    Ledger *ledger;
    int64_t closing, horizon;
} Copying;

static void copy_job(const Job *job, G_GNUC_UNUSED Window counted, void *context)
{
    const Copying *copying = context;
    ledger_copy_job(copying->ledger, copying->closing, job, MIN(job->span.to, copying->horizon));
}

/* Gives `closing` its place in the chain and its digest, and stores it. */
static void freeze(Ledger *ledger, Closing *closing)
{
    g_autoptr(GArray) chain = ledger_closing_chain(ledger);
    const Closing *last = chain->len > 0 ? &g_array_index(chain, Closing, chain->len - 1) : NULL;
    closing->id = last != NULL ? last->id + 1 : 1;
    closing->previous_digest = last != NULL ? last->digest : "";

    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, cluster, clusters)
        ledger_visit_stored_jobs(ledger, cluster, 0, closing->window, 0, copy_job,
                                 &(Copying){ledger, closing->id, cluster->horizon});
    closing->digest = closing_digest(ledger, closing);
    ledger_add_closing(ledger, closing);
}

GArray *engine_close(const EngineSettings *settings, Ledger *ledger, const GArray *checked, const CloseOptions *options,
                     GError **error)
{
    g_autoptr(GArray) open = windows_new(options->window);
    g_autoptr(GArray) earlier = ledger_closings(ledger, options->window);
    for (guint i = 0; i < earlier->len; i++)
        windows_remove(open, g_array_index(earlier, Closing, i).window);

    g_autofree char *label = period_label(settings->calendar, options);
    g_autofree char *billing = billing_to_text(options->billing);
    FOR_EACH (const Window, part, open) {
        Closing closing = {.window = *part,
                           .label = label,
                           .closed_at = settings->now,
                           .reason = options->reason,
                           .version = GPULEDGER_VERSION,
                           .billing = billing,
                           .digest_version = DIGEST_VERSION};
        if (options->reason == NULL && !check_ready(settings, ledger, checked, label, closing.window, error))
            return NULL;
        freeze(ledger, &closing);
    }
    return ledger_commit(ledger, error) ? g_steal_pointer(&open) : NULL;
}
