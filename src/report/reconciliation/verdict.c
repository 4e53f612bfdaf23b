#include "report/reconciliation/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "reconcile/summary/summary.h"

enum { PERIODS_NAMED = 5 };

typedef struct {
    const ClusterSummary *summary;
    const ReportSettings *settings;
    GArray *findings;  /* StoredFinding */
    guint first, last; /* the range of those that the ledger has for this cluster */
} Verdict;

/* `advice` is as for finding_advise(). */
static void add_own(const Verdict *verdict, Finding finding, const char *advice)
{
    finding_advise(&finding, advice);
    StoredFinding own = {.cluster = verdict->summary->cluster.name, .finding = finding, .state = FINDING_OPEN};
    g_array_append_val(verdict->findings, own);
}

/* Whether stored findings in `state` speak of all of a remainder. */
static bool is_reported(const Verdict *verdict, const Tres *tres, const Remainder *remainder, FindingState state)
{
    if (remainder->stage == STAGE_PRINT)
        return false;
    g_autofree char *subject = remainder->stage == STAGE_HOUR ? g_strdup(tres_get(tres->kind, NULL)->name)
                                                              : usage_tables_subject((Grain)remainder->stage, tres);
    int64_t seconds = 0;
    for (guint i = verdict->first; i < verdict->last; i++) {
        const StoredFinding *stored = &g_array_index(verdict->findings, StoredFinding, i);
        int64_t overlap = window_overlap(stored->finding.window, remainder->period);
        bool is_tolerated = stored->state == FINDING_OPEN && stored->finding.severity < SEVERITY_ERROR;
        if (overlap > 0 && stored->state == state && !is_tolerated && finding_is_unexplained(&stored->finding) &&
            strcmp(stored->finding.subject, subject) == 0)
            seconds += overlap;
    }
    return seconds >= window_seconds(remainder->period);
}

/* The remainders of one figure, over all its periods, that nobody has acknowledged. */
typedef struct {
    int64_t sizes[STAGE_COUNT]; /* without their signs, so that none cancels another */
    int64_t amount;
    size_t unreported;
    GString *periods;
} Dispute;

static void dispute_free(gpointer data)
{
    g_string_free(((Dispute *)data)->periods, TRUE);
    g_free(data);
}

static char *figure_name(const BalanceLine *line, bool against_allocated)
{
    if (against_allocated)
        return g_strdup_printf("%s, root's Used against Allocated", line->tres->name);
    if (line->account == NULL)
        return g_strdup_printf("%s %s", line->tres->name, usage_column_name(line->column));
    return g_strconcat(line->tres->name, " of account ", line->account, line->user != NULL ? ", user " : NULL,
                       line->user, NULL);
}

static void dispute_add(const Verdict *verdict, Dispute *dispute, const BalanceLine *line)
{
    const Calendar *calendar = verdict->settings->calendar;
    FOR_EACH (const Remainder, remainder, line->remainders) {
        if (is_reported(verdict, line->tres, remainder, FINDING_ACKNOWLEDGED))
            continue;
        dispute->sizes[remainder->stage] += llabs(remainder->amount);
        if (is_reported(verdict, line->tres, remainder, FINDING_OPEN))
            continue;
        dispute->amount += remainder->amount;
        if (++dispute->unreported <= PERIODS_NAMED)
            g_string_append_printf(
                dispute->periods, "%s%s too %s in sreport's %s from %s to %s", dispute->unreported > 1 ? ", " : "",
                amount_text(line->tres->kind, remainder->amount).text, remainder->amount > 0 ? "much" : "little",
                stage_name(remainder->stage), calendar_format(calendar, remainder->period.from).text,
                calendar_format(calendar, remainder->period.to).text);
    }
}

static gboolean report_dispute(gpointer name, gpointer value, gpointer context)
{
    const Dispute *dispute = value;
    const Verdict *verdict = context;
    bool beyond = false;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        beyond |= dispute->sizes[stage] > verdict->settings->tolerance;
    if (beyond && dispute->unreported > 0)
        add_own(
            verdict,
            (Finding){.id = finding_kind(FINDING_UNEXPLAINED)->id,
                      .severity = SEVERITY_ERROR,
                      .subject = g_strdup(name),
                      .window = verdict->summary->window,
                      .amount = dispute->amount,
                      .message = g_strdup_printf("%s: nothing explains %s%s", (const char *)name, dispute->periods->str,
                                                 dispute->unreported > PERIODS_NAMED ? ", and more" : "")},
            "use `gpuledger run --full` in case the ledger is behind, and then look for rows that were edited or "
            "deleted");
    return FALSE;
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer unused)
{
    (void)unused;
    return strcmp(a, b);
}

static void add_disputes(Verdict *verdict, const GPtrArray *lines)
{
    g_autoptr(GTree) disputes = g_tree_new_full(compare_names, NULL, g_free, dispute_free);
    FOR_EACH_POINTER (const BalanceLine, line, lines) {
        if (line->remainders->len == 0)
            continue;
        g_autofree char *name = figure_name(line, lines == verdict->summary->root_lines);
        Dispute *dispute = g_tree_lookup(disputes, name);
        if (dispute == NULL) {
            dispute = g_new(Dispute, 1);
            *dispute = (Dispute){.periods = g_string_new("")};
            g_tree_insert(disputes, g_steal_pointer(&name), dispute);
        }
        dispute_add(verdict, dispute, line);
    }
    g_tree_foreach(disputes, report_dispute, verdict);
}

/* Some causes, such as rounding, arise only in a window or a report, so no run has stored a finding for them. */
static void add_causes(const Verdict *verdict)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = verdict->first; i < verdict->last; i++)
        g_hash_table_add(listed, (gpointer)g_array_index(verdict->findings, StoredFinding, i).finding.id);
    const GPtrArray *lines = verdict->summary->lines;
    FOR_EACH_POINTER (const BalanceLine, line, lines) {
        FOR_EACH (const CauseTotal, total, line->causes) {
            const FindingKind *cause = g_hash_table_add(listed, (gpointer)total->id) ? cause_named(total->id) : NULL;
            if (cause != NULL)
                add_own(verdict,
                        (Finding){.id = cause->id,
                                  .severity = cause->severity,
                                  .subject = figure_name(line, false),
                                  .window = total->span,
                                  .amount = total->amount,
                                  .message = g_strdup_printf("%s differs by %s, because %s", line->tres->name,
                                                             amount_text(line->tres->kind, total->amount).text,
                                                             cause->meaning)},
                        NULL);
        }
    }
}

/* Without it, a window that was never read would pass for one that agrees. */
static void add_uncovered(const Verdict *verdict)
{
    const ClusterSummary *summary = verdict->summary;
    const Calendar *calendar = verdict->settings->calendar;
    if (!cluster_summary_covers(summary, summary->window))
        add_own(verdict,
                (Finding){.id = finding_kind(FINDING_NOTHING_COMPARED)->id,
                          .severity = finding_kind(FINDING_NOTHING_COMPARED)->severity,
                          .subject = g_strdup(summary->cluster.name),
                          .window = summary->window,
                          .message = g_strdup_printf("the ledger has no figures from %s to %s, so nothing was compared",
                                                     calendar_format(calendar, summary->window.from).text,
                                                     calendar_format(calendar, summary->window.to).text)},
                NULL);
}

/* That one error then stands for all the differences. */
static bool is_in_another_zone(const Verdict *verdict)
{
    for (guint i = verdict->first; i < verdict->last; i++) {
        const StoredFinding *stored = &g_array_index(verdict->findings, StoredFinding, i);
        if (stored->state == FINDING_OPEN && finding_is(&stored->finding, FINDING_TIMEZONE_DIFFERS))
            return true;
    }
    return false;
}

GArray *verdict_findings(Ledger *ledger, const GPtrArray *summaries, const ReportSettings *settings)
{
    GArray *findings = stored_findings_new();
    for (guint i = 0; i < summaries->len; i++) {
        Verdict verdict = {
            .summary = summaries->pdata[i], .settings = settings, .findings = findings, .first = findings->len};
        FindingFilter filter = {
            .states = FINDING_UNRESOLVED, .window = verdict.summary->window, .cluster = verdict.summary->cluster.name};
        g_autoptr(GArray) stored = findings_select(ledger, settings, filter);
        g_array_append_vals(findings, stored->data, stored->len);
        g_array_set_clear_func(stored, NULL);
        verdict.last = findings->len;
        if (!is_in_another_zone(&verdict)) {
            add_disputes(&verdict, verdict.summary->lines);
            add_disputes(&verdict, verdict.summary->root_lines);
            add_causes(&verdict);
        }
        add_uncovered(&verdict);
    }
    return findings;
}
