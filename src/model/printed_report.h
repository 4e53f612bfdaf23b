/* printed_report.h: what sreport printed, as far as it concerns GPUs, CPUs, memory and billing. */
#pragma once

#include "model/balance.h"

typedef enum { REPORT_UTILIZATION, REPORT_ACCOUNTS } ReportKind;

/* A report to ask sreport for. */
typedef struct {
    ReportKind kind;
    const char *cluster;
    const char *tres; /* names between commas */
    Window window;
    const Calendar *calendar;
} SreportQuestion;

/* As a unit: figures are hundredths of a percent. */
enum { UNIT_PERCENT = 0 };

typedef struct {
    const char *cluster, *tres;
    const char *account, *login;   /* "" in the utilization report, and `login` on an account's line */
    int64_t figures[COLUMN_COUNT]; /* in the report's unit; the account report's Used is COLUMN_ALLOCATED */
    unsigned line;
} PrintedRow;

typedef struct {
    const char *name; /* of the file or command, for messages */
    ReportKind kind;
    int64_t unit;           /* 1, 60 or 3600 seconds, or UNIT_PERCENT */
    int64_t from[2], to[2]; /* the banner's window, with both readings of a repeated hour */
    bool has_column[COLUMN_COUNT];
    bool hides_planned_down; /* the default layout of 24.05.0 to 25.05.1 */
    bool cuts_names;         /* the fixed-width layout, where a name that ends in + may be longer */
    bool has_planned;
    GArray *rows;     /* PrintedRow, of GRES */
    GArray *cpu_rows; /* the others that can be read. Their Idle includes Planned */
    GStringChunk *text;
} PrintedReport;

static inline void printed_report_free(PrintedReport *report)
{
    if (report == NULL)
        return;
    g_array_unref(report->rows);
    g_array_unref(report->cpu_rows);
    g_string_chunk_free(report->text);
    g_free(report);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrintedReport, printed_report_free)
