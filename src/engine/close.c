#include "engine/close.h"

#include "base/windows.h"
#include "ledger/audit/findings.h"
#include "ledger/derived/days.h"
#include "ledger/facts/clusters.h"

static GArray *find(Ledger *ledger, const Cluster *cluster, FindingCode code, FindingState states, Window window)
{
    return ledger_findings(ledger, &(FindingFilter){states, window, cluster->name, .id = finding_kind(code)->id});
}

static int64_t cluster_start(Ledger *ledger, const Cluster *cluster)
{
    return MIN(cluster->created, ledger_first_record(ledger, cluster));
}

/* The first part of `window` that a run could still bring figures for; or an empty one. */
static Window find_unread_time(Ledger *ledger, const Cluster *cluster, Window window)
{
    g_autoptr(GArray) settled = ledger_windows(ledger, cluster, WINDOWS_READ);
    windows_clip(settled, (Window){0, cluster->horizon});
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    FOR_EACH (const Window, days, stale)
        windows_remove(settled, *days);
    /* sacct does not say when a cluster opened. */
    int64_t start = cluster->created != 0 ? cluster_start(ledger, cluster) : ledger_first_record(ledger, cluster);
    windows_add(settled, (Window){0, start});
    g_autoptr(GArray) retired = find(ledger, cluster, FINDING_CLUSTER_MISSING, FINDING_UNRESOLVED, NO_TIME);
    if (retired->len > 0)
        windows_add(settled, (Window){cluster->horizon, TIME_MAX});
    g_autoptr(GArray) unread = windows_gaps(settled, window);
    return unread->len > 0 ? g_array_index(unread, Window, 0) : NO_TIME;
}

static bool check_read(const Calendar *calendar, Ledger *ledger, const Cluster *cluster, Window window, GError **error)
{
    Window unread = find_unread_time(ledger, cluster, window);
    return window_seconds(unread) == 0 ||
           error_set(error, ERROR_INPUT,
                     "it is incomplete: %s is not covered from %s to %s, since that time has not been read yet\n"
                     "hint: close it once it is over and `gpuledger run` has read it; --reason does not change that",
                     cluster->name, calendar_format(calendar, unread.from).text,
                     calendar_format(calendar, unread.to).text);
}

#define OR_GIVE_A_REASON ", or close it as it is with --reason TEXT"

static bool check_needs_no_reason(const Calendar *calendar, Ledger *ledger, const Cluster *cluster, Window window,
                                  GError **error)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster, ALL_TIME);
    g_autoptr(GArray) gaps = windows_gaps(covered, window);
    if (gaps->len > 0)
        return error_set(error, ERROR_INPUT,
                         "it is incomplete: %s is not covered from %s to %s\n"
                         "hint: see whether `gpuledger findings` gives the cause" OR_GIVE_A_REASON,
                         cluster->name, calendar_format(calendar, g_array_index(gaps, Window, 0).from).text,
                         calendar_format(calendar, g_array_index(gaps, Window, 0).to).text);

    FindingFilter filter = {.window = window, .cluster = cluster->name, .severity = SEVERITY_ERROR};
    g_autoptr(GArray) errors = ledger_findings(ledger, &filter);
    g_autoptr(GArray) runaways = find(ledger, cluster, FINDING_RUNAWAY_JOB, FINDING_OPEN, window);
    const GArray *undecided = errors->len > 0 ? errors : runaways;
    if (undecided->len == 0)
        return true;
    const StoredFinding *first = &g_array_index(undecided, StoredFinding, 0);
    return error_set(error, ERROR_INPUT,
                     "it has %s on %s, the first %s: %s\n"
                     "hint: put that right, acknowledge it with `gpuledger findings --ack %" G_GINT64_FORMAT
                     " --reason TEXT`" OR_GIVE_A_REASON,
                     text_count(undecided->len, errors->len > 0 ? "open error" : "suspected runaway").text,
                     cluster->name, first->finding.id, first->finding.message, first->number);
}

static bool check_ready(const Calendar *calendar, Ledger *ledger, const GArray *clusters, Window window,
                        bool has_reason, GError **error)
{
    int64_t first_start = TIME_MAX;
    FOR_EACH (const Cluster, cluster, clusters) {
        first_start = MIN(first_start, cluster_start(ledger, cluster));
        if (!check_read(calendar, ledger, cluster, window, error))
            return false;
    }
    FOR_EACH (const Cluster, cluster, clusters) {
        /* A cluster that joined the site after the period has nothing to add to it. */
        bool joined_later = first_start < window.to && cluster_start(ledger, cluster) >= window.to;
        if (!has_reason && !joined_later && !check_needs_no_reason(calendar, ledger, cluster, window, error))
            return false;
    }
    return true;
}

/* The caller frees it. A period goes by its date, since "last-month" means another one to a later reader. */
static char *period_label(const Calendar *calendar, const CloseOptions *options)
{
    for (Grain grain = GRAIN_DAY; grain <= GRAIN_MONTH; grain++) {
        Window period = calendar_period(calendar, grain, options->window.from);
        if (period.from == options->window.from && period.to == options->window.to)
            return g_strdup(calendar_format_period(calendar, grain, period.from).text);
    }
    if (options->name != NULL && strpbrk(options->name, "0123456789") != NULL)
        return g_ascii_strup(options->name, -1);
    if (options->name != NULL) {
        TimeText month = calendar_format_period(calendar, GRAIN_MONTH, options->window.from);
        int64_t quarter = (g_ascii_strtoll(month.text + strlen("2026-"), NULL, 10) + 2) / 3;
        return window_seconds(options->window) > INT64_C(100) * DAY_SECONDS
                   ? g_strndup(month.text, strlen("2026"))
                   : g_strdup_printf("%.4s-Q%d", month.text, (int)quarter);
    }
    return g_strdup_printf("%s/%s", calendar_format_local(calendar, options->window.from).text,
                           calendar_format_local(calendar, options->window.to).text);
}

GArray *engine_open_time(Ledger *ledger, Window window)
{
    GArray *open = windows_new(window);
    g_autoptr(GArray) closings = ledger_closings(ledger, window);
    FOR_EACH (const Closing, closing, closings)
        windows_remove(open, closing->window);
    return open;
}

bool engine_can_close(const EngineSettings *settings, Ledger *ledger, const GArray *checked,
                      const CloseOptions *options, GError **error)
{
    g_autofree char *label = period_label(settings->calendar, options);
    g_autoptr(GArray) open = engine_open_time(ledger, options->window);
    FOR_EACH (const Window, part, open) {
        if (!check_ready(settings->calendar, ledger, checked, *part, options->reason != NULL, error)) {
            g_prefix_error(error, "cannot close %s: ", label);
            return false;
        }
    }
    return ledger_check(ledger, error);
}

GArray *engine_close(const EngineSettings *settings, Ledger *ledger, const GArray *checked, const CloseOptions *options,
                     GError **error)
{
    if (!engine_can_close(settings, ledger, checked, options, error))
        return NULL;
    g_autofree char *label = period_label(settings->calendar, options);
    g_autoptr(GArray) open = engine_open_time(ledger, options->window);
    FOR_EACH (const Window, part, open) {
        Closing closing = {.window = *part,
                           .label = g_intern_string(label),
                           .closed_at = settings->now,
                           .who = g_intern_string(options->who),
                           .reason = g_intern_string(options->reason)};
        if (!freeze_period(ledger, &closing, &settings->terms, error))
            return NULL;
    }
    return ledger_commit(ledger, error) ? g_steal_pointer(&open) : NULL;
}

/* They say how the period differs from its close, which no longer stands. */
static void resolve_findings(Ledger *ledger, Window window, int64_t now)
{
    static const FindingCode codes[] = {FINDING_CLOSED_PERIOD_CORRECTED, FINDING_CLOSED_TERMS_DIFFER};
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        FOR_EACH (const Cluster, cluster, clusters) {
            g_autoptr(GArray) findings = find(ledger, cluster, codes[i], FINDING_UNRESOLVED, window);
            FOR_EACH (const StoredFinding, stored, findings)
                ledger_resolve_finding(ledger, cluster, stored->finding.id, stored->finding.subject, now);
        }
    }
}

GArray *engine_reopen(const EngineSettings *settings, Ledger *ledger, const CloseOptions *options, GError **error)
{
    g_autofree char *label = period_label(settings->calendar, options);
    g_autoptr(GArray) links = ledger_closings(ledger, options->window);
    if (links->len == 0 && ledger_check(ledger, error))
        error_set(error, ERROR_INPUT,
                  "cannot reopen %s: it is not closed\nhint: `gpuledger close --list` shows what is", label);
    FOR_EACH (Closing, link, links) {
        if (window_overlap(link->window, options->window) < window_seconds(link->window)) {
            error_set(error, ERROR_INPUT,
                      "cannot reopen %s: it has only a part of the closed period %s\n"
                      "hint: reopen all of that with --from %s --to %s",
                      label, link->label, calendar_format(settings->calendar, link->window.from).text,
                      calendar_format(settings->calendar, link->window.to).text);
            return NULL;
        }
        *link = (Closing){.kind = LINK_REOPENING,
                          .target = link->id,
                          .window = link->window,
                          .label = link->label,
                          .closed_at = settings->now,
                          .who = g_intern_string(options->who),
                          .reason = g_intern_string(options->reason),
                          .billing = ""};
        ledger_append_link(ledger, link);
        resolve_findings(ledger, link->window, settings->now);
    }
    return links->len > 0 && ledger_commit(ledger, error) ? g_steal_pointer(&links) : NULL;
}
