#include "report/findings.h"
#include "cli/command.h"
#include "cli/decision.h"

static struct {
    char *severity, *id, *acknowledge, *reason;
    gboolean all, acknowledged;
} options;

static const GOptionEntry entries[] = {
    {"severity", 0, 0, G_OPTION_ARG_FILENAME, &options.severity,
     "Only this severity or graver: notice, warning or error", "LEVEL"},
    {"id", 0, 0, G_OPTION_ARG_FILENAME, &options.id, "Only findings of this kind, such as held-job", "ID"},
    {"acknowledged", 0, 0, G_OPTION_ARG_NONE, &options.acknowledged, "List acknowledged findings in place of open ones",
     NULL},
    {"all", 0, 0, G_OPTION_ARG_NONE, &options.all, "List acknowledged and resolved findings as well", NULL},
    {"ack", 0, 0, G_OPTION_ARG_FILENAME, &options.acknowledge, "Acknowledge one finding, or all open ones of a kind",
     "NUMBER|ID"},
    {"reason", 0, 0, G_OPTION_ARG_FILENAME, &options.reason, "Why; it is kept with the acknowledgement", "TEXT"},
    {0},
};

static bool read_filter(const Invocation *call, FindingFilter *filter, GError **error)
{
    *filter = (FindingFilter){.states = options.acknowledged ? FINDING_ACKNOWLEDGED : FINDING_OPEN, .id = options.id};
    if (options.all)
        filter->states = FINDING_ANY_STATE;
    if (call->report.has_window)
        filter->window = call->report.window;
    while (options.severity != NULL && g_ascii_strcasecmp(options.severity, severity_name(filter->severity)) != 0) {
        if (filter->severity++ == SEVERITY_ERROR)
            return error_set(error, ERROR_INPUT, "unknown severity '%s'\nhint: it is notice, warning or error",
                             options.severity);
    }
    return true;
}

static bool check_acknowledgement(GError **error)
{
    if (options.acknowledge == NULL)
        return options.reason == NULL || error_set(error, ERROR_INPUT, "--reason needs --ack\nhint: pass --ack NUMBER");
    if (options.reason == NULL || *g_strstrip(options.reason) == '\0')
        return error_set(error, ERROR_INPUT, "an acknowledgement needs a reason\nhint: pass --reason TEXT");
    return decision_check_reason(options.reason, error);
}

static bool acknowledge(const Selection *selection, FindingFilter filter, GError **error)
{
    const char *target = options.acknowledge + (*options.acknowledge == '#');
    bool by_number = g_ascii_string_to_signed(target, 10, 1, G_MAXINT64, &filter.number, NULL);
    filter.id = by_number ? filter.id : target;
    filter.states = by_number ? FINDING_UNRESOLVED : FINDING_OPEN;
    g_autoptr(GArray) findings = findings_select(selection->ledger, selection->settings, filter);
    if (!ledger_check(selection->ledger, error))
        return false;
    if (findings->len == 0)
        return error_set(error, ERROR_INPUT,
                         "no open finding matches '%s'\nhint: `gpuledger findings` lists their numbers and ids",
                         options.acknowledge);
    const char *who = decision_maker();
    FOR_EACH (const StoredFinding, stored, findings)
        ledger_acknowledge_finding(selection->ledger, stored->number, who, options.reason, selection->settings->now);
    if (!ledger_commit(selection->ledger, error))
        return false;
    g_autoptr(GArray) all = finding_series(findings);
    FOR_EACH (const FindingSeries, series, all) {
        g_autofree char *which = series->count > 1 ? finding_series_text(series, selection->settings->calendar)
                                                   : g_strdup_printf("#%" G_GINT64_FORMAT, series->first->number);
        cli_note("acknowledged %s of %s, %s", series->first->finding.id, series->first->finding.subject, which);
    }
    return true;
}

static ExitCode run(const Invocation *call, GError **error)
{
    FindingFilter filter;
    if (!read_filter(call, &filter, error) || !check_acknowledgement(error))
        return EXIT_WITH_ERROR;
    g_autoptr(Selection) selection =
        selection_open_today(&call->report, options.acknowledge != NULL ? LEDGER_AMEND : LEDGER_READ, error);
    if (selection == NULL)
        return EXIT_WITH_ERROR;
    if (options.acknowledge != NULL)
        return acknowledge(selection, filter, error) ? EXIT_DONE : EXIT_WITH_ERROR;

    bool needs_attention = false;
    if (!findings_save(selection, filter, &needs_attention, error))
        return EXIT_WITH_ERROR;
    return needs_attention ? EXIT_ATTENTION : EXIT_DONE;
}

const Command command_findings = {
    .name = "findings",
    .summary = "List what needs attention, or acknowledge it",
    .examples = "  gpuledger findings\n"
                "  gpuledger findings --severity error --period last-month --format json\n"
                "  gpuledger findings --ack 12 --reason 'rows restored from the archive'\n"
                "  gpuledger findings --ack held-job --period 2026-03 --reason 'known; the ledger is right'",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,csv,json",
    .options = entries,
    .run = run,
};
