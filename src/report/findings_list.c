/* findings_list.c: findings as text or as a table. */
#include "format/output.h"
#include "report/findings.h"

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
    FOR_EACH (const StoredFinding, stored, findings) {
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

static void describe(GString *text, Ledger *ledger, const StoredFinding *stored, const Calendar *calendar)
{
    const Finding *finding = &stored->finding;
    bool has_time = finding->window.to != 0, is_resolved = stored->state == FINDING_RESOLVED;
    text_add_line(text, "#%" G_GINT64_FORMAT " %s: %s on %s%s%s", stored->number, severity_name(finding->severity),
                  finding->id, stored->cluster, has_time ? ", " : "",
                  has_time ? calendar_format(calendar, finding->window.from).text : "");
    text_add_line(text, "    %s", finding->message);
    text_add_line(text, "    first seen %s, last seen %s%s%s", calendar_format(calendar, stored->first_seen).text,
                  calendar_format(calendar, stored->last_seen).text, is_resolved ? ", resolved " : "",
                  is_resolved ? calendar_format(calendar, stored->resolved_at).text : "");
    g_autoptr(GArray) acknowledgements = ledger_acknowledgements(ledger, stored->number);
    FOR_EACH (const Acknowledgement, record, acknowledgements)
        text_add_line(text, "    acknowledged %s by %s at an amount of %s s: %s",
                      calendar_format(calendar, record->time).text, record->who, text_thousands(record->amount).text,
                      record->reason);
    if (stored->state == FINDING_OPEN && acknowledgements->len > 0)
        text_add_line(text, "    open again at an amount of %s s", text_thousands(finding->amount).text);
    g_string_append_c(text, '\n');
}

static void describe_series(GString *text, const FindingSeries *series, const Calendar *calendar)
{
    const Finding *finding = &series->first->finding;
    g_autofree char *times = finding_series_text(series, calendar);
    text_add_line(text, "%s: %s on %s, %s", severity_name(finding->severity), finding->id, series->first->cluster,
                  times);
    text_add_line(text, "    the first is #%" G_GINT64_FORMAT ": %s", series->first->number, finding->message);
    text_add_line(text, "    `--id %s` lists each, and `--ack %s` acknowledges all of that kind", finding->id,
                  finding->id);
    g_string_append_c(text, '\n');
}

static void describe_briefly(GString *text, Ledger *ledger, const GArray *findings, const Calendar *calendar)
{
    g_autoptr(GArray) all = finding_series(findings);
    FOR_EACH (const FindingSeries, series, all) {
        if (series->count > 1)
            describe_series(text, series, calendar);
        else
            describe(text, ledger, series->first, calendar);
    }
}

static bool save_text(const Selection *selection, const GArray *findings, bool briefly, const char *if_none,
                      GError **error)
{
    const ReportSettings *settings = selection->settings;
    g_autoptr(GString) text = g_string_new("");
    size_t counts[SEVERITY_ERROR + 1] = {0};
    for (guint i = 0; i < findings->len; i++)
        counts[g_array_index(findings, StoredFinding, i).finding.severity]++;
    if (!briefly) {
        FOR_EACH (const StoredFinding, stored, findings)
            describe(text, selection->ledger, stored, settings->calendar);
    } else {
        describe_briefly(text, selection->ledger, findings, settings->calendar);
    }
    if (findings->len == 0)
        g_string_append(text, if_none);
    else
        g_string_append_printf(text, "Errors: %zu, warnings: %zu, notices: %zu\n", counts[SEVERITY_ERROR],
                               counts[SEVERITY_WARNING], counts[SEVERITY_NOTICE]);
    return ledger_check(selection->ledger, error) && output_save(settings->target.path, text->str, text->len, error);
}

bool findings_save(const Selection *selection, const GArray *findings, bool briefly, const char *if_none,
                   GError **error)
{
    const ReportSettings *settings = selection->settings;
    if (selection_has_format(selection, "table"))
        return save_text(selection, findings, briefly, if_none, error);
    g_autoptr(Table) table = findings_table(findings, settings->calendar);
    return ledger_check(selection->ledger, error) && table_save(table, NULL, settings->target, error);
}
