/* findings_list.c: findings as text or as a table. */
#include "format/output.h"
#include "report/findings.h"

static Cell cell_unless_zero(int64_t value)
{
    return value != 0 ? cell_int(value) : cell_null();
}

static Table *empty_table(const Calendar *calendar)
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
    return table_new("Findings", columns, G_N_ELEMENTS(columns), calendar);
}

static void add_row(Table *table, const StoredFinding *stored)
{
    const Finding *finding = &stored->finding;
    const Acknowledgement *acknowledgement = &stored->acknowledgement;
    TABLE_ADD_ROW(table, cell_unless_zero(stored->number), cell_text(finding->id),
                  cell_text(severity_name(finding->severity)), cell_text(finding_state_name(stored->state)),
                  cell_text(stored->cluster), cell_text(finding->subject), cell_unless_zero(finding->window.from),
                  cell_unless_zero(finding->window.to < TIME_MAX ? finding->window.to : 0), cell_int(finding->amount),
                  cell_text(finding->message), cell_unless_zero(stored->first_seen),
                  cell_unless_zero(stored->last_seen), cell_unless_zero(stored->resolved_at),
                  cell_unless_zero(acknowledgement->time), cell_text(acknowledgement->who),
                  acknowledgement->who != NULL ? cell_int(acknowledgement->amount) : cell_null(),
                  cell_text(acknowledgement->reason));
}

Table *findings_table(const GArray *findings, const Calendar *calendar)
{
    Table *table = empty_table(calendar);
    FOR_EACH (const StoredFinding, stored, findings)
        add_row(table, stored);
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

/* One pass over the chosen findings. */
typedef struct {
    const Selection *selection;
    FindingFilter filter;
    bool needs_attention;
    Table *table; /* for CSV and JSON. The rest is for text: */
    size_t counts[SEVERITY_ERROR + 1], left_out;
    GArray *shown;  /* StoredFinding, the first of each series. It has room for all, so they stay in place */
    GArray *series; /* FindingSeries */
    GHashTable *places;
} Listing;

static void note_for_text(StoredFinding *stored, void *context)
{
    Listing *listing = context;
    listing->needs_attention |= finding_needs_attention(stored, listing->selection->settings);
    listing->counts[stored->finding.severity]++;
    bool is_brief = listing->filter.states == FINDING_OPEN && listing->filter.id == NULL;
    if (is_brief && series_join(listing->series, listing->places, stored))
        return;
    if (listing->series->len == TABLE_SHOWN_ROW_LIMIT) {
        listing->left_out++;
        return;
    }
    StoredFinding *kept = &g_array_index(listing->shown, StoredFinding, listing->series->len);
    *kept = *stored;
    *stored = (StoredFinding){0};
    series_begin(listing->series, listing->places, kept);
}

static bool save_text(Listing *listing, GError **error)
{
    const Selection *selection = listing->selection;
    const ReportSettings *settings = selection->settings;
    g_autoptr(GArray) shown = listing->shown = g_array_set_size(stored_findings_new(), TABLE_SHOWN_ROW_LIMIT);
    g_autoptr(GArray) all = listing->series = g_array_new(FALSE, FALSE, sizeof(FindingSeries));
    g_autoptr(GHashTable) places = listing->places = series_places_new();
    findings_visit(selection->ledger, settings, listing->filter, note_for_text, listing);

    g_autoptr(GString) text = g_string_new("");
    FOR_EACH (const FindingSeries, series, all) {
        if (series->count > 1)
            describe_series(text, series, settings->calendar);
        else
            describe(text, selection->ledger, series->first, settings->calendar);
    }
    if (listing->left_out > 0)
        text_add_line(text, "%s more findings are not shown. CSV and JSON have them all: see --format.",
                      text_thousands((int64_t)listing->left_out).text);
    const size_t *counts = listing->counts;
    if (all->len == 0)
        g_string_append(text, listing->filter.states == FINDING_OPEN ? "No open findings.\n" : "No findings.\n");
    else
        g_string_append_printf(text, "Errors: %zu, warnings: %zu, notices: %zu\n", counts[SEVERITY_ERROR],
                               counts[SEVERITY_WARNING], counts[SEVERITY_NOTICE]);
    return ledger_check(selection->ledger, error) && output_save(settings->target.path, text->str, text->len, error);
}

static void add_to_table(StoredFinding *stored, void *context)
{
    Listing *listing = context;
    listing->needs_attention |= finding_needs_attention(stored, listing->selection->settings);
    add_row(listing->table, stored);
}

static bool add_rows(Table *table G_GNUC_UNUSED, void *context, GError **error)
{
    const Listing *listing = context;
    findings_visit(listing->selection->ledger, listing->selection->settings, listing->filter, add_to_table, context);
    return ledger_check(listing->selection->ledger, error);
}

bool findings_save(const Selection *selection, FindingFilter filter, bool *needs_attention, GError **error)
{
    g_autoptr(Table) table = empty_table(selection->settings->calendar);
    Listing listing = {selection, filter, .table = table};
    table_set_source(table, add_rows, &listing);
    bool done = selection_has_format(selection, "table") ? save_text(&listing, error)
                                                         : table_save(table, NULL, selection->settings->target, error);
    *needs_attention = listing.needs_attention;
    return done;
}
