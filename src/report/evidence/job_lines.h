/* job_lines.h: the lines behind a statement. Each is what one job row held of one GRES and type on one node, in a time
 * with one award, one month, one rate and one set of rules. Blocked GPUs, CPUs, memory and billing have lines where
 * they are charged. */
#pragma once

#include "report/statement/statement.h"

typedef enum {
    /* Whose it is: */
    LINE_CLUSTER,
    LINE_JOB,
    LINE_JOB_ID,
    LINE_SUBMIT,
    LINE_SOURCE_ROW,
    LINE_JOB_NAME,
    LINE_ACCOUNT,
    LINE_USER,
    LINE_AWARD,
    /* What was held: */
    LINE_NODE,
    LINE_GRES,
    LINE_TYPE,
    LINE_BASIS,
    LINE_COUNT,
    LINE_COUNT_MIN,
    LINE_COUNT_MAX,
    /* When: */
    LINE_MONTH,
    LINE_FROM,
    LINE_TO,
    /* What it comes to. The seconds have a field for each GresKind. */
    LINE_SECONDS,
    LINE_WEIGHT = LINE_SECONDS + GRES_KIND_COUNT,
    LINE_PRICE,
    LINE_RULES, /* their numbers in terms.json */
    LINE_FACTOR,
    LINE_WEIGHTED_HOURS,
    LINE_COST,
    LINE_FIELD_COUNT,
} LineField;

/* The headings in jobs.csv. */
extern const char *const LINE_FIELD_NAMES[LINE_FIELD_COUNT];

/* `fields` are by LineField, as a CSV reader would give them, and last for the call only. */
typedef void (*LineVisitor)(const char *const *fields, void *context);

/* Holds no more than one line at a time. Check the ledger afterwards. */
void job_lines_visit(const Selection *selection, const Statement *statement, LineVisitor visit, void *context);

/* A line's weighted hours or cost, to nine decimals with halves up. Empty if `per_hour` is DECIMAL_NONE. */
NumberText line_amount(Quantity quantity, Decimal per_hour);
/* Without trailing zeros. */
NumberText line_factor(Multiplier multiplier);
