/* A reconciliation as JSON or CSV. */

#include "format/text.h"
#include "report/reconciliation/reconciliation.h"
#include "report/reconciliation/verdict.h"

/* Keeps a CSV cell within what spreadsheets take. JSON names every subject that is kept. */
enum { CSV_SUBJECTS = 20 };

char *cause_subjects_text(const CauseTotal *cause, guint most)
{
    GString *text = g_string_new("");
    guint named = 0;
    guint others = 0;
    bool unnamed = false;
    FOR_EACH (const Subject, subject, cause->subjects) {
        if (*subject->name == '\0') {
            unnamed = true;
        } else if (named == most) {
            others++;
        } else {
            g_string_append_printf(text, "%s%s", named++ > 0 ? ", " : "", subject->name);
            if (cause->subjects->len > 1)
                g_string_append_printf(text, " (%s%s)", subject->amount > 0 ? "+" : "",
                                       text_thousands(subject->amount).text);
        }
    }
    if (others > 0)
        g_string_append_printf(text, " and %s%u more", unnamed ? "over " : "", others);
    else if (unnamed && named > 0)
        g_string_append(text, " and others");
    return g_string_free(text, FALSE);
}

static json_t *with_window(json_t *object, const Calendar *calendar, Window window)
{
    json_object_set_new(object, "from", json_string(calendar_format(calendar, window.from).text));
    json_object_set_new(object, "to", json_string(calendar_format(calendar, window.to).text));
    return object;
}

static json_t *causes_json(const BalanceLine *line)
{
    json_t *causes = json_object();
    FOR_EACH (const CauseTotal, cause, line->causes) {
        if (cause->amount != 0)
            json_object_set_new(causes, cause->id, json_integer(cause->amount));
    }
    return causes;
}

static json_t *details_json(const BalanceLine *line, const Calendar *calendar)
{
    json_t *details = json_array();
    FOR_EACH (const CauseTotal, cause, line->causes) {
        json_t *subjects = json_object();
        FOR_EACH (const Subject, subject, cause->subjects)
            json_object_set_new(subjects, *subject->name != '\0' ? subject->name : "other",
                                json_integer(subject->amount));
        json_t *detail = json_pack("{s:s, s:I, s:o, s:s?}", "cause", cause->id, "amount", (json_int_t)cause->amount,
                                   "subjects", subjects, "repair", cause->repair);
        json_array_append_new(details, with_window(detail, calendar, cause->span));
    }
    return details;
}

static json_t *remainders_json(const BalanceLine *line, const Calendar *calendar)
{
    json_t *remainders = json_array();
    FOR_EACH (const Remainder, remainder, line->remainders) {
        json_t *item =
            json_pack("{s:s, s:I}", "in", stage_name(remainder->stage), "amount", (json_int_t)remainder->amount);
        json_array_append_new(remainders, with_window(item, calendar, remainder->period));
    }
    return remainders;
}

static char *subjects_text(const BalanceLine *line)
{
    GString *text = g_string_new("");
    FOR_EACH (const CauseTotal, cause, line->causes) {
        g_autofree char *subjects = cause_subjects_text(cause, CSV_SUBJECTS);
        if (*subjects != '\0')
            g_string_append_printf(text, "%s%s: %s", text->len > 0 ? "; " : "", cause->id, subjects);
    }
    return g_string_free(text, FALSE);
}

static Table *lines_table(const Reconciliation *reconciliation)
{
    const ReconcileRequest *request = &reconciliation->request;
    /* A column that is only for people is hidden here, since this table is never shown to them. */
    unsigned of_accounts = request->accounts ? FORMATS_FOR_PROGRAMS : FORMAT_TABLE;
    const Column columns[] = {
        {.name = "cluster"},
        {.name = "day", .kind = COLUMN_DAY, .formats = request->by == GRAIN_DAY ? FORMATS_FOR_PROGRAMS : FORMAT_TABLE},
        {.name = "hour",
         .kind = COLUMN_TIME,
         .formats = request->by == GRAIN_HOUR ? FORMATS_FOR_PROGRAMS : FORMAT_TABLE},
        {.name = "account", .formats = of_accounts},
        {.name = "user", .formats = of_accounts},
        {.name = "tres"},
        {.name = "column"},
        {.name = "ledger", .kind = COLUMN_INTEGER},
        {.name = "sreport", .kind = COLUMN_INTEGER},
        {.name = "causes", .kind = COLUMN_JSON},
        {.name = "unexplained", .kind = COLUMN_INTEGER},
        {.name = "ledger_min", .kind = COLUMN_INTEGER},
        {.name = "ledger_max", .kind = COLUMN_INTEGER},
        {.name = "unexplained_periods", .kind = COLUMN_JSON},
        {.name = "details", .kind = COLUMN_JSON, .formats = FORMAT_JSON},
        {.name = "subjects", .formats = FORMAT_CSV},
    };
    return table_new("Reconciliation", columns, G_N_ELEMENTS(columns), reconciliation->settings->calendar);
}

static void add_row(Table *table, const ReportSettings *settings, const char *cluster, const BalanceLine *line,
                    const char *column)
{
    bool is_json = g_str_equal(settings->target.format, "json");
    g_autofree char *subjects = is_json ? NULL : subjects_text(line);
    TABLE_ADD_ROW(table, cell_text(cluster), cell_int(line->period.from), cell_int(line->period.from),
                  cell_text(line->account), cell_text(line->user), cell_text(line->tres->name), cell_text(column),
                  cell_int(line->ledger), cell_int(line->sreport), cell_json(causes_json(line)),
                  cell_int(line->unexplained), cell_int(line->ledger_min), cell_int(line->ledger_max),
                  cell_json(remainders_json(line, settings->calendar)),
                  cell_json(is_json ? details_json(line, settings->calendar) : NULL), cell_text(subjects));
}

static json_t *root_json(const char *cluster, const BalanceLine *line, const Calendar *calendar)
{
    return json_pack("{s:s, s:s, s:I, s:I, s:o, s:I, s:o, s:o}", "cluster", cluster, "tres", line->tres->name,
                     "allocated", (json_int_t)line->ledger, "used", (json_int_t)line->sreport, "causes",
                     causes_json(line), "unexplained", (json_int_t)line->unexplained, "unexplained_periods",
                     remainders_json(line, calendar), "details", details_json(line, calendar));
}

static json_t *cluster_json(const ClusterSummary *summary, const Calendar *calendar)
{
    json_t *unread = json_array();
    FOR_EACH (const Window, part, summary->unread)
        json_array_append_new(unread, with_window(json_object(), calendar, *part));
    json_t *cluster = with_window(json_pack("{s:s}", "cluster", summary->cluster.name), calendar, summary->window);
    json_object_set_new(cluster, "table", json_string(grain_name(summary->table)));
    json_object_set_new(cluster, "not_covered", unread);
    return cluster;
}

static json_t *other_members(const Reconciliation *reconciliation)
{
    static const char *const sources[] = {"tables", "command", "file"};
    const Calendar *calendar = reconciliation->settings->calendar;
    json_t *clusters = json_array();
    json_t *roots = json_array();
    FOR_EACH_POINTER (const ClusterSummary, summary, reconciliation->summaries) {
        json_array_append_new(clusters, cluster_json(summary, calendar));
        for (guint j = 0; j < summary->root_lines->len; j++)
            json_array_append_new(roots, root_json(summary->cluster.name, summary->root_lines->pdata[j], calendar));
    }
    json_t *notes = json_array();
    for (guint i = 0; i < reconciliation->notes->len; i++)
        json_array_append_new(notes, json_string(reconciliation->notes->pdata[i]));
    g_autoptr(Table) findings = findings_table(reconciliation->findings, calendar);
    json_t *members = json_pack("{s:o, s:s, s:s, s:o, s:o}", "findings", table_to_json(findings), "source",
                                sources[reconciliation->request.source], "timezone", calendar_zone(calendar),
                                "clusters", clusters, "notes", notes);
    if (reconciliation->request.accounts)
        json_object_set(members, "root", roots);
    json_decref(roots);
    return members;
}

bool reconciliation_save_data(const Reconciliation *reconciliation, GError **error)
{
    const ReportSettings *settings = reconciliation->settings;
    bool is_json = g_str_equal(settings->target.format, "json");
    g_autoptr(Table) table = lines_table(reconciliation);
    FOR_EACH_POINTER (const ClusterSummary, summary, reconciliation->summaries) {
        FOR_EACH_POINTER (const BalanceLine, line, summary->lines)
            add_row(table, settings, summary->cluster.name, line, usage_column_name(line->column));
        for (guint j = 0; !is_json && j < summary->root_lines->len; j++)
            add_row(table, settings, summary->cluster.name, summary->root_lines->pdata[j], "used_against_allocated");
    }
    json_t *members = is_json ? other_members(reconciliation) : NULL;
    bool saved = table_save(table, members, settings->target, error);
    json_decref(members);
    return saved;
}
