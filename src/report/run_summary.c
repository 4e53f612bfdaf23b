#include "report/run_summary.h"

#include "base/windows.h"
#include "format/output.h"
#include "ledger/derived/balances.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/nodes.h"
#include "report/findings.h"
#include "report/listing_doubts.h"

enum { LISTED_FINDING_LIMIT = 12 };

typedef struct {
    int64_t ledger, stored, explained;
} Totals;

/* Allocated of gres/gpu, or of its types where Slurm tracks only those. */
static Totals allocated_totals(Ledger *ledger, const Cluster *cluster, Window window)
{
    Totals totals[2] = {{0}};
    bool has_untyped = false;
    g_autoptr(DayBalance) balance = ledger_balance(ledger, cluster, window);
    FOR_EACH (const HourBalance, hour, balance->hours) {
        if (hour->tres->kind != GRES_GPU)
            continue;
        has_untyped |= hour->tres->type == NULL;
        totals[hour->tres->type == NULL].ledger += hour->ledger[COLUMN_ALLOCATED];
        totals[hour->tres->type == NULL].stored += hour->stored[COLUMN_ALLOCATED];
    }
    FOR_EACH (const HourCause, cause, balance->causes) {
        if (cause->tres->kind == GRES_GPU && cause->column == COLUMN_ALLOCATED)
            totals[cause->tres->type == NULL].explained += cause->amount;
    }
    return totals[has_untyped];
}

static void print_figures(Ledger *ledger, const ReportSettings *settings, const ClusterResult *result, Window window,
                          GString *text)
{
    const Calendar *calendar = settings->calendar;
    Window hours = {calendar_period(calendar, GRAIN_HOUR, window.from).from,
                    MIN(calendar_period(calendar, GRAIN_HOUR, window.to - 1).to, result->cluster.horizon)};
    Totals totals = allocated_totals(ledger, &result->cluster, hours);
    text_add_line(text, "  %s from %s to %s:", settings->has_window ? "The hours" : "The new hours",
                  calendar_format(calendar, hours.from).text, calendar_format(calendar, hours.to).text);
    const struct {
        const char *label;
        int64_t seconds;
    } lines[] = {{"allocated, by the ledger", totals.ledger},
                 {"allocated, by slurmdbd's sums", totals.stored},
                 {"difference explained", totals.explained},
                 {"difference unexplained", totals.stored - totals.ledger - totals.explained}};
    g_autoptr(GArray) unsummed = ledger_unsummed_time(ledger, &result->cluster, window);
    for (size_t i = 0; i < (unsummed->len > 0 ? 1 : G_N_ELEMENTS(lines)); i++)
        text_add_line(text, "    %-30s %18s GPU-seconds  %14s GPU-hours", lines[i].label,
                      text_thousands(lines[i].seconds).text, text_hours(lines[i].seconds).text);
}

static void print_cluster(Ledger *ledger, const ReportSettings *settings, const ClusterResult *result, GString *text)
{
    const Cluster *cluster = &result->cluster;
    ImportCounts counts = result->counts;
    g_autofree char *origin = cluster->created != 0
                                  ? g_strdup_printf("Slurm %02d.%02d", cluster->release / 100, cluster->release % 100)
                                  : g_strdup("from sacct");
    text_add_line(text, "%s (%s): %s new and %s, up to %s", cluster->name, origin,
                  text_thousands(counts.jobs_added).text, text_count(counts.jobs_updated, "updated job row").text,
                  calendar_format(settings->calendar, cluster->horizon).text);

    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster, ALL_TIME);
    g_autoptr(GArray) gaps = windows_gaps(covered, settings->has_window ? settings->window : NO_TIME);
    windows_clip(covered, settings->has_window ? settings->window : (Window){result->covered_before, TIME_MAX});
    if (covered->len > 0)
        print_figures(ledger, settings, result, windows_extent(covered), text);
    g_autoptr(GArray) lost = ledger_windows(ledger, cluster, WINDOWS_LOST);
    FOR_EACH (const Window, part, lost)
        windows_remove(gaps, *part);
    FOR_EACH (const Window, gap, gaps) {
        if (gap->from > 0 && gap->to < TIME_MAX)
            text_add_line(text, "  Not covered, since the source has no records for it: %s to %s",
                          calendar_format(settings->calendar, gap->from).text,
                          calendar_format(settings->calendar, gap->to).text);
    }
    FOR_EACH (const Window, part, lost) {
        if (part->to > result->covered_before)
            text_add_line(text, "  Not covered, since slurmdbd had purged or lost its jobs: %s to %s",
                          calendar_format(settings->calendar, part->from).text,
                          calendar_format(settings->calendar, part->to).text);
    }
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    doubts_add_about_listings(doubts, ledger, cluster, windows_extent(covered), true, DOUBTS_OF_USAGE);
    FOR_EACH_POINTER (const char, doubt, doubts)
        text_add_line(text, "  %c%s.", g_ascii_toupper(doubt[0]), doubt + 1);
    g_autoptr(GArray) descriptions = ledger_node_descriptions(ledger, cluster);
    if (descriptions->len > 0 && !result->has_inventory)
        g_string_append(text, "  No inventory today: the last one that a run read still applies.\n");
    if (descriptions->len == 0)
        g_string_append(text,
                        "  No inventory: types that Slurm did not record are unknown, and so are nodes' capacities,\n"
                        "  which widens the bounds of multi-node jobs. `inventory` in the configuration gives them.\n");
}

static void print_series(const FindingSeries *series, const Calendar *calendar, GString *text)
{
    const Finding *finding = &series->first->finding;
    g_autofree char *times = series->count > 1 ? finding_series_text(series, calendar) : NULL;
    text_add_line(text, "%-7s %s %s: %s%s%s", severity_name(finding->severity), series->first->cluster, finding->id,
                  times != NULL ? times : "", times != NULL ? ". The first: " : "", finding->message);
}

/* Whether a person has been told of the same thing before, though on another day. */
static bool is_repetition(Ledger *ledger, const StoredFinding *stored)
{
    if (cause_named(stored->finding.id) != NULL)
        return ledger_has_announced_kind(ledger, stored);
    const FindingKind *kind = finding_kind_named(stored->finding.id);
    return kind != NULL && kind->recurs_daily && ledger_has_announced_subject(ledger, stored);
}

/* Prints FindingSeries elements. A cause is mailed only once, so in a mail it is never among those left out. */
static void print_news(Ledger *ledger, const GArray *all, const Calendar *calendar, bool quiet, GString *text)
{
    size_t others = 0;
    bool has_cause = false;
    FOR_EACH (const FindingSeries, series, all) {
        if (quiet && is_repetition(ledger, series->first))
            continue;
        bool is_mailed_cause = quiet && cause_named(series->first->finding.id) != NULL;
        if (is_mailed_cause || ++others <= LISTED_FINDING_LIMIT)
            print_series(series, calendar, text);
        ledger_announce_finding(ledger, series->first->number);
        has_cause |= is_mailed_cause;
    }
    if (others > LISTED_FINDING_LIMIT)
        text_add_line(text, "... and %zu more", others - LISTED_FINDING_LIMIT);
    if (has_cause)
        g_string_append(text, "\nEach kind of explained difference is printed only the first time that it appears.\n");
}

static bool print_findings(Ledger *ledger, const ReportSettings *settings, bool quiet, GString *text)
{
    Severity fail_on = settings->fail_on;
    FindingFilter filter = {.window = settings->has_window ? settings->window : NO_TIME};
    g_autoptr(GArray) findings = findings_select(ledger, settings, filter);
    g_autoptr(GArray) worth_telling = g_array_new(FALSE, FALSE, sizeof(StoredFinding));
    int64_t open[SEVERITY_ERROR + 1] = {0};
    FOR_EACH (const StoredFinding, stored, findings) {
        Severity severity = stored->finding.severity;
        open[severity]++;
        bool is_news = stored->unannounced && severity >= MIN(fail_on, SEVERITY_WARNING);
        if (is_news || (!quiet && severity >= fail_on))
            g_array_append_vals(worth_telling, stored, 1);
    }
    g_autoptr(GArray) series = finding_series(worth_telling);
    if (series->len > 0 && !quiet)
        g_string_append_c(text, '\n');
    print_news(ledger, series, settings->calendar, quiet, text);
    FOR_EACH (const StoredFinding, stored, findings) {
        if (stored->unannounced)
            ledger_announce_finding(ledger, stored->number);
    }
    if (!quiet || text->len > 0)
        g_string_append_printf(text, "\nOpen findings: %s, %s, %s. `gpuledger findings` lists them.\n",
                               text_count(open[SEVERITY_ERROR], "error").text,
                               text_count(open[SEVERITY_WARNING], "warning").text,
                               text_count(open[SEVERITY_NOTICE], "notice").text);
    return findings_needing_attention(findings, settings) > 0;
}

bool run_summary_print(Ledger *ledger, const RunResult *result, const ReportSettings *settings, bool quiet,
                       bool *needs_attention, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; !quiet && i < result->clusters->len; i++)
        print_cluster(ledger, settings, &g_array_index(result->clusters, ClusterResult, i), text);
    for (guint i = 0; !quiet && i < result->untracked->len; i++)
        text_add_line(text, "%s: left out, since its AccountingStorageTRES tracks no GPUs",
                      (const char *)result->untracked->pdata[i]);
    *needs_attention = print_findings(ledger, settings, quiet, text);
    return ledger_check(ledger, error) && output_save(NULL, text->str, text->len, error);
}
