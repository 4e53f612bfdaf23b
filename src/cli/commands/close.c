#include "base/windows.h"
#include "billing/terms.h"
#include "cli/command.h"
#include "format/output.h"
#include "ledger/closings.h"
#include "ledger/clusters.h"
#include "ledger/findings.h"

static char *reason;

static const GOptionEntry OPTIONS[] = {
    {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "Close it though incomplete or in error, and record why", "TEXT"},
    {0},
};

/* What stands in the way of closing the cluster's part of `window`, or NULL. The caller frees it. */
static char *find_obstacle(const Invocation *call, Ledger *ledger, const Cluster *cluster, Window window)
{
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster);
    g_autoptr(GArray) gaps = windows_gaps(covered, window);
    if (gaps->len > 0) {
        Window gap = g_array_index(gaps, Window, 0);
        return g_strdup_printf("it is incomplete: %s is not covered from %s to %s", cluster->name,
                               calendar_format(call->calendar, gap.from).text,
                               calendar_format(call->calendar, gap.to).text);
    }
    FindingFilter filter = {.window = window, .cluster = cluster->name, .severity = SEVERITY_ERROR};
    g_autoptr(GArray) errors = ledger_findings(ledger, &filter);
    if (errors->len == 0)
        return NULL;
    const Finding *first = &g_array_index(errors, StoredFinding, 0).finding;
    return g_strdup_printf("it has %u open error(s) on %s, the first %s: %s", errors->len, cluster->name, first->id,
                           first->message);
}

static int64_t cluster_start(Ledger *ledger, const Cluster *cluster)
{
    return MIN(cluster->created, ledger_first_record(ledger, cluster));
}

static bool check_ready(const Invocation *call, const Books *books, const char *label, Window window, GError **error)
{
    int64_t first_start = TIME_MAX;
    for (guint i = 0; i < books->clusters->len; i++)
        first_start = MIN(first_start, cluster_start(books->ledger, &g_array_index(books->clusters, Cluster, i)));
    for (guint i = 0; reason == NULL && i < books->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(books->clusters, Cluster, i);
        /* A cluster that joined the site after the period has nothing to add to it. */
        if (first_start < window.to && cluster_start(books->ledger, cluster) >= window.to)
            continue;
        g_autofree char *obstacle = find_obstacle(call, books->ledger, cluster, window);
        if (obstacle != NULL)
            return error_set(error, ERROR_INPUT,
                             "cannot close %s: %s\nhint: bring the ledger up to date with `gpuledger run` and deal "
                             "with `gpuledger findings`, or close it as it is with --reason TEXT",
                             label, obstacle);
    }
    return true;
}

static bool print_closings(const Invocation *call, Ledger *ledger, const GArray *newly_closed, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GArray) closings = ledger_closings(ledger, call->window);
    for (guint i = 0; i < closings->len; i++) {
        const Closing *closing = &g_array_index(closings, Closing, i);
        g_autofree char *label = text_for_terminal(closing->label);
        g_string_append_printf(text, "%s %s, from %s to %s\nSHA-256 %s\n",
                               windows_overlap(newly_closed, closing->window) ? "Closed" : "Already closed:", label,
                               calendar_format(call->calendar, closing->window.from).text,
                               calendar_format(call->calendar, closing->window.to).text, closing->digest);
    }
    if (newly_closed->len > 0)
        g_string_append(text, "Keep the digest outside the ledger: `gpuledger verify --digest` checks against it.\n");
    return ledger_check(ledger, error) && output_save(NULL, text->str, text->len, error);
}

/* The caller frees it. A day or a month goes by its date, since "last-month" means another one to a later reader. */
static char *period_label(const Invocation *call)
{
    for (Grain grain = GRAIN_DAY; grain <= GRAIN_MONTH; grain++) {
        Window period = calendar_period(call->calendar, grain, call->window.from);
        if (period.from == call->window.from && period.to == call->window.to)
            return g_strdup(calendar_format_period(call->calendar, grain, period.from).text);
    }
    if (call->period != NULL)
        return g_ascii_strup(call->period, -1);
    return g_strdup_printf("%s/%s", calendar_format_local(call->calendar, call->window.from).text,
                           calendar_format_local(call->calendar, call->window.to).text);
}

/* A period that is closed in part, such as a quarter whose first month is, has the rest closed. */
static bool close_period(const Invocation *call, const Books *books, GError **error)
{
    g_autofree char *label = period_label(call);
    g_autoptr(GArray) open = windows_new(call->window);
    g_autoptr(GArray) earlier = ledger_closings(books->ledger, call->window);
    for (guint i = 0; i < earlier->len; i++)
        windows_remove(open, g_array_index(earlier, Closing, i).window);

    g_autofree char *terms = terms_to_text(call->config->terms);
    for (guint i = 0; i < open->len; i++) {
        Closing closing = {.window = g_array_index(open, Window, i),
                           .label = label,
                           .closed_at = call->now,
                           .reason = reason,
                           .version = GPULEDGER_VERSION,
                           .terms = terms};
        if (!check_ready(call, books, label, closing.window, error))
            return false;
        ledger_close_period(books->ledger, &closing);
    }
    return ledger_commit(books->ledger, error) && print_closings(call, books->ledger, open, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    if (call->window.from == 0 || call->window.to == TIME_MAX) {
        error_set(error, ERROR_INPUT, "close needs a period\nhint: give --period, or both --from and --to");
        return EXIT_WITH_ERROR;
    }
    if (reason != NULL && *g_strstrip(reason) == '\0') {
        error_set(error, ERROR_INPUT, "--reason is empty\nhint: say why the period is closed as it is");
        return EXIT_WITH_ERROR;
    }
    Ledger *ledger = ledger_open(call->config->ledger, LEDGER_AMEND, error);
    g_autoptr(Books) books = ledger != NULL ? books_select(call, ledger, error) : NULL;
    return books != NULL && close_period(call, books, error) ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_close = {
    .name = "close",
    .summary = "Freeze a period's figures under a SHA-256 digest",
    .examples = "Reports on a closed period keep giving the closed figures; later changes become corrections.\n\n"
                "Examples:\n"
                "  gpuledger close --period last-month\n"
                "  gpuledger close --period 2026-Q1 --reason 'The cluster opened in February'\n",
    .common = TAKES_WINDOW,
    .options = OPTIONS,
    .run = run,
};
