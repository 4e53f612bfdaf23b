#include "cli/reconcile/verdict.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/finding_list.h"
#include "reconcile/summary/summary.h"

enum { PERIODS_NAMED = 5 };

typedef struct {
    const ClusterSummary *summary;
    const Invocation *call;
    GArray *findings;  /* StoredFinding */
    guint first, last; /* the range of those that the ledger has for this cluster */
} Verdict;

static void add_own(const Verdict *verdict, Finding finding)
{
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
    const Calendar *calendar = verdict->call->calendar;
    for (guint i = 0; i < line->remainders->len; i++) {
        const Remainder *remainder = &g_array_index(line->remainders, Remainder, i);
        if (is_reported(verdict, line->tres, remainder, FINDING_ACKNOWLEDGED))
            continue;
        dispute->sizes[remainder->stage] += llabs(remainder->amount);
        if (is_reported(verdict, line->tres, remainder, FINDING_OPEN))
            continue;
        dispute->amount += remainder->amount;
        if (++dispute->unreported <= PERIODS_NAMED)
            g_string_append_printf(dispute->periods, "%s%+" PRId64 " s in sreport's %s from %s to %s",
                                   dispute->unreported > 1 ? ", " : "", remainder->amount, stage_name(remainder->stage),
                                   calendar_format(calendar, remainder->period.from).text,
                                   calendar_format(calendar, remainder->period.to).text);
    }
}

static gboolean report_dispute(gpointer name, gpointer value, gpointer context)
{
    const Dispute *dispute = value;
    const Verdict *verdict = context;
    bool beyond = false;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        beyond |= dispute->sizes[stage] > verdict->call->config->tolerance;
    if (beyond && dispute->unreported > 0)
        add_own(verdict, (Finding){.id = finding_kind(FINDING_UNEXPLAINED)->id,
                                   .severity = SEVERITY_ERROR,
                                   .subject = g_strdup(name),
                                   .window = verdict->summary->window,
                                   .amount = dispute->amount,
                                   .message = g_strdup_printf(
                                       "%s: nothing explains %s%s", (const char *)name, dispute->periods->str,
                                       dispute->unreported > PERIODS_NAMED ? ", and more" : "")});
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
    for (guint i = 0; i < lines->len; i++) {
        const BalanceLine *line = lines->pdata[i];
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
    for (guint i = 0; i < lines->len; i++) {
        const BalanceLine *line = lines->pdata[i];
        for (guint j = 0; j < line->causes->len; j++) {
            const CauseTotal *total = &g_array_index(line->causes, CauseTotal, j);
            const FindingKind *cause = g_hash_table_add(listed, (gpointer)total->id) ? cause_named(total->id) : NULL;
            if (cause != NULL)
                add_own(verdict, (Finding){.id = cause->id,
                                           .severity = cause->severity,
                                           .subject = figure_name(line, false),
                                           .window = total->span,
                                           .amount = total->amount,
                                           .message = g_strdup_printf("%s; %s", cause->meaning, cause->advice)});
        }
    }
}

/* Without it, a window that was never read would pass for one that agrees. */
static void add_uncovered(const Verdict *verdict)
{
    const ClusterSummary *summary = verdict->summary;
    const Calendar *calendar = verdict->call->calendar;
    if (!cluster_summary_covers(summary, summary->window))
        add_own(verdict,
                (Finding){.id = finding_kind(FINDING_NOTHING_COMPARED)->id,
                          .severity = finding_kind(FINDING_NOTHING_COMPARED)->severity,
                          .subject = g_strdup(summary->cluster.name),
                          .window = summary->window,
                          .message = g_strdup_printf("the ledger has no figures from %s to %s, so nothing was compared",
                                                     calendar_format(calendar, summary->window.from).text,
                                                     calendar_format(calendar, summary->window.to).text)});
}

GArray *verdict_findings(Ledger *ledger, const GPtrArray *summaries, const Invocation *call)
{
    GArray *findings = stored_findings_new();
    for (guint i = 0; i < summaries->len; i++) {
        Verdict verdict = {.summary = summaries->pdata[i], .call = call, .findings = findings, .first = findings->len};
        FindingFilter filter = {
            .states = FINDING_UNRESOLVED, .window = verdict.summary->window, .cluster = verdict.summary->cluster.name};
        g_autoptr(GArray) stored = findings_select(ledger, call, filter);
        g_array_append_vals(findings, stored->data, stored->len);
        g_array_set_clear_func(stored, NULL);
        verdict.last = findings->len;
        add_disputes(&verdict, verdict.summary->lines);
        add_disputes(&verdict, verdict.summary->root_lines);
        add_causes(&verdict);
        add_uncovered(&verdict);
    }
    return findings;
}

size_t verdict_failures(const GArray *findings, const Config *config)
{
    size_t failures = 0;
    for (guint i = 0; i < findings->len; i++) {
        const StoredFinding *stored = &g_array_index(findings, StoredFinding, i);
        failures += stored->state == FINDING_OPEN && stored->finding.severity >= config->fail_on;
    }
    return failures;
}

static Cell cell_unless_zero(int64_t value)
{
    return value != 0 ? cell_int(value) : cell_null();
}

Table *findings_table(const GArray *findings, const Calendar *calendar)
{
    static const Column columns[] = {
        {.name = "number", .kind = COLUMN_ID},
        {.name = "id"},
        {.name = "severity"},
        {.name = "state"},
        {.name = "cluster"},
        {.name = "subject"},
        {.name = "from", .kind = COLUMN_TIME},
        {.name = "to", .kind = COLUMN_TIME},
        {.name = "amount", .kind = COLUMN_INTEGER},
        {.name = "message"},
        {.name = "first_seen", .kind = COLUMN_TIME},
        {.name = "last_seen", .kind = COLUMN_TIME},
        {.name = "resolved_at", .kind = COLUMN_TIME},
        {.name = "acknowledged_at", .kind = COLUMN_TIME},
        {.name = "acknowledged_by"},
        {.name = "acknowledged_amount", .kind = COLUMN_INTEGER},
        {.name = "reason"},
    };
    Table *table = table_new("Findings", columns, G_N_ELEMENTS(columns), calendar);
    for (guint i = 0; i < findings->len; i++) {
        const StoredFinding *stored = &g_array_index(findings, StoredFinding, i);
        const Finding *finding = &stored->finding;
        const Acknowledgement *acknowledgement = &stored->acknowledgement;
        TABLE_ADD_ROW(table, cell_unless_zero(stored->number), cell_text(finding->id),
                      cell_text(severity_name(finding->severity)), cell_text(finding_state_name(stored->state)),
                      cell_text(stored->cluster), cell_text(finding->subject), cell_unless_zero(finding->window.from),
                      cell_unless_zero(finding->window.to < TIME_MAX ? finding->window.to : 0),
                      cell_int(finding->amount), cell_text(finding->message), cell_unless_zero(stored->first_seen),
                      cell_unless_zero(stored->last_seen), cell_unless_zero(stored->resolved_at),
                      cell_unless_zero(acknowledgement->time), cell_text(acknowledgement->who),
                      acknowledgement->who != NULL ? cell_int(acknowledgement->amount) : cell_null(),
                      cell_text(acknowledgement->reason));
    }
    return table;
}
