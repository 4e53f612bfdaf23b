#include "ledger/audit/frozen.h"

#include "ledger/audit/closings.h"
#include "ledger/facts/clusters.h"
#include "ledger/sqlite/query.h"

static const RowField FIGURE_FIELDS[] = {
    INTERNED_FIELD(ClosedFigure, figure, "figure"),
    INTERNED_FIELD(ClosedFigure, subject, "subject"),
    TIME_FIELD(ClosedFigure, time, "time"),
    FIELD(ClosedFigure, value, "value"),
};
static const RowLayout FIGURES = {ROWS_OF(ClosedFigure, FIGURE_FIELDS), .table = "closed_figure", .extra = {"cluster"},
                                  .replaces = true};

typedef struct {
    Capture capture;
    CapturedGres item;
} CaptureRow;

static const RowField CAPTURE_FIELDS[] = {
    FIELD(CaptureRow, capture.job_id, "job_id"),
    TIME_FIELD(CaptureRow, capture.submit[0], "time_submit"),
    TIME_FIELD(CaptureRow, capture.began[0], "began"),
    INTERNED_FIELD(CaptureRow, capture.nodelist, "nodelist"),
    FIELD(CaptureRow, capture.sealed, "sealed"),
    NAME_FIELD(CaptureRow, item.node, "node"),
    FIELD(CaptureRow, item.kind, "gres", .limit = GRES_KIND_COUNT - 1),
    NAME_FIELD(CaptureRow, item.type, "type"),
    FIELD(CaptureRow, item.count, "count"),
    INTERNED_FIELD(CaptureRow, item.indexes, "indexes"),
};
static const RowLayout CAPTURES = {ROWS_OF(CaptureRow, CAPTURE_FIELDS), .table = "closed_capture",
                                   .extra = {"cluster", "number", "position"}};

static void add_part(GArray *parts, LedgerPart part)
{
    if (window_seconds(part.window) > 0)
        g_array_append_val(parts, part);
}

GArray *ledger_parts(Ledger *ledger, const Cluster *cluster, Window window, bool restated)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(LedgerPart));
    g_autoptr(GArray) closings = ledger_closed_windows(ledger, restated || cluster->closing != 0 ? NO_TIME : window);
    const char *zone = ledger_timezone(ledger);
    FOR_EACH (const Closing, closing, closings) {
        Window closed = window_intersect(closing->window, window);
        add_part(parts, (LedgerPart){{window.from, closed.from}, *cluster, zone});
        g_autoptr(GArray) frozen = ledger_closed_clusters(ledger, closing->id);
        FOR_EACH (Cluster, copy, frozen) {
            copy->with_cpus = cluster->with_cpus;
            if (copy->original_id == cluster->ledger_id)
                add_part(parts, (LedgerPart){closed, *copy, closing->timezone});
        }
        window.from = MAX(window.from, closed.to);
    }
    add_part(parts, (LedgerPart){window, *cluster, zone});
    return parts;
}

static void copy_rows(Ledger *ledger, const char *table, const char *condition, const Cluster *frozen, Window window)
{
    Query *columns = query_start(ledger, sql_closings_other_columns, NULL, WITH(TEXT("table", table)));
    const char *list = query_next(columns, NULL) ? query_text(columns, "list") : "";
    g_autofree char *sql =
        g_strdup_printf("INSERT INTO %s (cluster, %s) SELECT :frozen, %s FROM %s WHERE cluster = :cluster AND (%s)",
                        table, list, list, table, condition);
    query_stop(columns);
    query_change(ledger, g_intern_string(sql),
                 WITH(NUMBER("frozen", frozen->ledger_id), NUMBER("cluster", frozen->original_id), WINDOW(window)));
}

Cluster ledger_freeze_cluster(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window)
{
    Cluster frozen = ledger_add_closed_cluster(ledger, cluster, closing);
    for (Query *tables = query_start(ledger, sql_closings_frozen_tables, NULL, NULL); query_next(tables, NULL);)
        copy_rows(ledger, query_text(tables, "name"), query_text(tables, "condition"), &frozen, window);
    query_change(ledger, sql_closings_copy_steps, WITH(NUMBER("closing", closing), CLUSTER(cluster)));
    query_change(ledger, sql_closings_copy_suspensions, WITH(NUMBER("closing", closing), CLUSTER(cluster)));
    return frozen;
}

void ledger_add_closed_figure(Ledger *ledger, const Cluster *frozen, ClosedFigure figure)
{
    figure.figure = g_intern_string(figure.figure);
    ledger_insert(ledger, &FIGURES, &figure, EXTRA(frozen->ledger_id));
}

GArray *ledger_closed_figures(Ledger *ledger, const Cluster *frozen, const char *figure)
{
    return query_all(ledger, sql_closings_figures, &FIGURES, WITH(CLUSTER(frozen), TEXT("figure", figure)));
}

void ledger_add_closed_capture(Ledger *ledger, const Cluster *frozen, int64_t number, const Capture *capture)
{
    for (guint i = 0; i < capture->gres->len; i++)
        ledger_insert(ledger, &CAPTURES, &(CaptureRow){*capture, g_array_index(capture->gres, CapturedGres, i)},
                      EXTRA(frozen->ledger_id, number, i));
}

void ledger_visit_closed_captures(Ledger *ledger, const Cluster *frozen, CaptureVisitor visit, void *context)
{
    g_autoptr(GArray) gres = g_array_new(FALSE, FALSE, sizeof(CapturedGres));
    Query *query = query_start(ledger, sql_closings_captures, &CAPTURES, WITH(CLUSTER(frozen)));
    CaptureRow row = {.capture = {.cluster = frozen->name, .gres = gres}};
    for (bool has_row = query_next(query, &row); has_row;) {
        Capture capture = row.capture;
        capture.submit[1] = capture.submit[0];
        capture.began[1] = capture.began[0];
        g_array_set_size(gres, 0);
        do {
            g_array_append_val(gres, row.item);
            has_row = query_next(query, &row);
        } while (has_row && query_int(query, "position") > 0);
        visit(&capture, context);
    }
}
