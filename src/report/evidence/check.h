/* check.h: the steps of evidence_check(), for the files of this folder only. Nothing in a folder is trusted. */
#pragma once

#include "report/evidence/evidence.h"
#include "report/evidence/job_lines.h"
#include "report/evidence/terms.h"

typedef struct {
    json_t *statement, *terms;
    Window window;
    const Calendar *utc; /* every time in a folder has its offset, so any calendar reads it */
    GPtrArray *faults;
} Folder;

/* Empty if the member is absent, null or no text. */
static inline const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

/* An end that is absent is open. */
bool member_window(const Folder *folder, const json_t *object, Window *window);

/* A job line, with its numbers read. */
typedef struct {
    const char *const *fields;
    Quantity quantity;
    int64_t submit;
    Window window;
    Decimal weight, price;
} JobLine;

/* Whether it is of GPUs, shards or MPS that the job held. */
static inline bool job_line_is_held(const JobLine *line)
{
    return line->quantity.kind < GRES_KIND_COUNT && !line->quantity.is_blocked;
}

/* The lines' effects of each rule, and their list price. */
typedef struct BillSums BillSums;
BillSums *bill_sums_new(const Folder *folder);
void bill_sums_free(BillSums *sums);
/* Returns what is wrong with the line's rules, or NULL. */
const char *bill_sums_add(BillSums *sums, const JobLine *line);
/* Adds a fault for each step from the list price to what is due that the lines and terms.json do not come to. */
void bill_sums_compare(const BillSums *sums, const Amounts *total);

/* Returns what is wrong with the line in itself, or NULL. */
const char *job_line_parse(const Folder *folder, const char *const *fields, JobLine *line);

/* The lines, added up in each of the ways that the statement divides its usage. */
typedef struct LineSums LineSums;
LineSums *line_sums_new(const Folder *folder);
void line_sums_free(LineSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineSums, line_sums_free)
/* Returns what is wrong with the line's rate, or NULL. */
const char *line_sums_add(LineSums *sums, const JobLine *line);
/* Adds a fault for each figure of the statement that the lines do not come to. */
void line_sums_compare(LineSums *sums);

/* What the folder's lines have more or less than a ledger's. */
typedef struct LedgerComparison LedgerComparison;
LedgerComparison *ledger_comparison_new(const Folder *folder);
void ledger_comparison_free(LedgerComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LedgerComparison, ledger_comparison_free)
/* Takes a line of the folder. */
void ledger_comparison_add(LedgerComparison *comparison, const JobLine *line);
/* Makes the same statement from the ledger, and adds a fault for each difference. */
bool ledger_comparison_finish(LedgerComparison *comparison, const EvidenceCheckRequest *request,
                              GError **error) G_GNUC_WARN_UNUSED_RESULT;
