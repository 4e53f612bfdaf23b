#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "cli/finding_list.h"
#include "cli/reconcile/verdict.h"
#include "format/output.h"

enum { REASON_LIMIT = 2000 };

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
    if (call->has_window)
        filter->window = call->window;
    while (options.severity != NULL && g_ascii_strcasecmp(options.severity, severity_name(filter->severity)) != 0) {
        if (filter->severity++ == SEVERITY_ERROR)
            return error_set(error, ERROR_INPUT, "unknown severity '%s'\nhint: it is notice, warning or error",
                             options.severity);
    }
    return true;
}

static void describe(GString *text, Ledger *ledger, const StoredFinding *stored, const Calendar *calendar)
{
    g_autoptr(GArray) acknowledgements = ledger_acknowledgements(ledger, stored->number);
    const Finding *finding = &stored->finding;
    g_autofree char *message = text_for_terminal(finding->message);
    g_autofree char *cluster = text_for_terminal(stored->cluster);
    g_string_append_printf(text, "#%" G_GINT64_FORMAT " %s: %s on %s", stored->number, severity_name(finding->severity),
                           finding->id, cluster);
    if (finding->window.to != 0)
        g_string_append_printf(text, ", %s", calendar_format(calendar, finding->window.from).text);
    g_string_append_printf(text, "\n    %s\n    first seen %s, last seen %s", message,
                           calendar_format(calendar, stored->first_seen).text,
                           calendar_format(calendar, stored->last_seen).text);
    if (stored->state == FINDING_RESOLVED)
        g_string_append_printf(text, ", resolved %s", calendar_format(calendar, stored->resolved_at).text);
    for (guint i = 0; i < acknowledgements->len; i++) {
        const Acknowledgement *record = &g_array_index(acknowledgements, Acknowledgement, i);
        g_autofree char *who = text_for_terminal(record->who);
        g_autofree char *reason = text_for_terminal(record->reason);
        g_string_append_printf(text, "\n    acknowledged %s by %s at an amount of %s: %s",
                               calendar_format(calendar, record->time).text, who, text_thousands(record->amount).text,
                               reason);
    }
    if (stored->state == FINDING_OPEN && acknowledgements->len > 0)
        g_string_append_printf(text, "\n    open again at an amount of %s", text_thousands(finding->amount).text);
    g_string_append(text, "\n\n");
}

static void describe_series(GString *text, const FindingSeries *series, const Calendar *calendar)
{
    const Finding *finding = &series->first->finding;
    g_autofree char *message = text_for_terminal(finding->message);
    g_autofree char *cluster = text_for_terminal(series->first->cluster);
    g_autofree char *times = finding_series_text(series, calendar);
    g_string_append_printf(text,
                           "%s: %s on %s, %s\n    the first is #%" G_GINT64_FORMAT ": %s\n"
                           "    `--id %s` lists each, and `--ack %s` acknowledges all of that kind\n\n",
                           severity_name(finding->severity), finding->id, cluster, times, series->first->number,
                           message, finding->id, finding->id);
}

static void describe_briefly(GString *text, Ledger *ledger, const GArray *findings, const Calendar *calendar)
{
    g_autoptr(GArray) all = finding_series(findings);
    for (guint i = 0; i < all->len; i++) {
        const FindingSeries *series = &g_array_index(all, FindingSeries, i);
        if (series->count > 1)
            describe_series(text, series, calendar);
        else
            describe(text, ledger, series->first, calendar);
    }
}

static bool save_text(const Books *books, const Invocation *call, const GArray *findings, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    size_t counts[SEVERITY_ERROR + 1] = {0};
    for (guint i = 0; i < findings->len; i++)
        counts[g_array_index(findings, StoredFinding, i).finding.severity]++;
    if (options.id != NULL || options.all || options.acknowledged) {
        for (guint i = 0; i < findings->len; i++)
            describe(text, books->ledger, &g_array_index(findings, StoredFinding, i), call->calendar);
    } else {
        describe_briefly(text, books->ledger, findings, call->calendar);
    }
    if (findings->len == 0)
        g_string_append(text, options.all || options.acknowledged ? "No findings.\n" : "No open findings.\n");
    else
        g_string_append_printf(text, "Errors: %zu, warnings: %zu, notices: %zu\n", counts[SEVERITY_ERROR],
                               counts[SEVERITY_WARNING], counts[SEVERITY_NOTICE]);
    return ledger_check(books->ledger, error) && output_save(call->output, text->str, text->len, error);
}

static bool save(const Books *books, const Invocation *call, const GArray *findings, GError **error)
{
    if (strcmp(call->format, "table") == 0)
        return save_text(books, call, findings, error);
    g_autoptr(Table) table = findings_table(findings, call->calendar);
    return ledger_check(books->ledger, error) &&
           table_save(table, NULL, (TableTarget){call->format, call->output, call->now}, error);
}

static bool check_acknowledgement(GError **error)
{
    if (options.acknowledge == NULL)
        return options.reason == NULL || error_set(error, ERROR_INPUT, "--reason needs --ack\nhint: pass --ack NUMBER");
    if (options.reason == NULL || *g_strstrip(options.reason) == '\0')
        return error_set(error, ERROR_INPUT, "an acknowledgement needs a reason\nhint: pass --reason TEXT");
    if (strlen(options.reason) > REASON_LIMIT || !g_utf8_validate(options.reason, -1, NULL))
        return error_set(error, ERROR_INPUT,
                         "the reason is too long, or not text\nhint: give at most %d bytes of UTF-8", REASON_LIMIT);
    return true;
}

/* The ledger usually belongs to a service account, so name the person behind sudo as well. */
static char *operator_name(void)
{
    const struct passwd *account = getpwuid(geteuid());
    g_autofree char *user = account != NULL ? g_strdup(account->pw_name) : g_strdup_printf("uid %u", geteuid());
    const char *person = g_getenv("SUDO_USER");
    g_autofree char *name = person != NULL ? g_strdup_printf("%s (as %s)", person, user) : g_strdup(user);
    return g_utf8_make_valid(name, -1);
}

static bool acknowledge(const Books *books, const Invocation *call, FindingFilter filter, GError **error)
{
    const char *target = options.acknowledge + (*options.acknowledge == '#');
    bool by_number = g_ascii_string_to_signed(target, 10, 1, G_MAXINT64, &filter.number, NULL);
    filter.id = by_number ? filter.id : target;
    filter.states = by_number ? FINDING_UNRESOLVED : FINDING_OPEN;
    g_autoptr(GArray) findings = findings_select(books->ledger, call, filter);
    if (!ledger_check(books->ledger, error))
        return false;
    if (findings->len == 0)
        return error_set(error, ERROR_INPUT,
                         "no open finding matches '%s'\nhint: `gpuledger findings` lists their numbers and ids",
                         options.acknowledge);
    g_autofree char *who = operator_name();
    for (guint i = 0; i < findings->len; i++)
        ledger_acknowledge_finding(books->ledger, g_array_index(findings, StoredFinding, i).number, who, options.reason,
                                   call->now);
    if (!ledger_commit(books->ledger, error))
        return false;
    g_autoptr(GArray) all = finding_series(findings);
    for (guint i = 0; i < all->len; i++) {
        const FindingSeries *series = &g_array_index(all, FindingSeries, i);
        g_autofree char *which = series->count > 1 ? finding_series_text(series, call->calendar)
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
    Ledger *ledger = ledger_open(call->config->ledger, options.acknowledge != NULL ? LEDGER_AMEND : LEDGER_READ, error);
    g_autoptr(Books) books = ledger != NULL ? books_select(call, ledger, error) : NULL;
    if (books == NULL)
        return EXIT_WITH_ERROR;
    if (options.acknowledge != NULL)
        return acknowledge(books, call, filter, error) ? EXIT_DONE : EXIT_WITH_ERROR;
    g_autoptr(GArray) findings = findings_select(books->ledger, call, filter);
    if (!save(books, call, findings, error))
        return EXIT_WITH_ERROR;
    return verdict_failures(findings, call->config) > 0 ? EXIT_ATTENTION : EXIT_DONE;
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
