/* line.h: one figure of sreport's against the ledger's. Amounts are seconds of the TRES, and
 *     sreport - ledger = sum of causes + unexplained */
#pragma once

#include "model/balance.h"
#include "reconcile/causes.h"

typedef struct {
    char *name; /* "job 17", "node a02"; "" for those that are not named */
    int64_t amount;
} Subject;

typedef struct {
    const char *id;    /* cause_named() gives its meaning */
    int64_t amount;    /* 0 where its parts cancel out */
    Window span;       /* from its first period to the end of its last */
    GArray *subjects;  /* Subject, the largest first */
    char *repair;      /* a Slurm command, or NULL */
    GHashTable *index; /* private */
} CauseTotal;

/* Where a difference arises. The first three have the values of the Grain of their usage table. */
typedef enum { STAGE_HOUR, STAGE_DAY, STAGE_MONTH, STAGE_PRINT, STAGE_COUNT } Stage;

/* An unexplained amount: in the hour rows against the ledger, in a day or month row against the finer rows, or in
 * sreport's output against the rows. */
typedef struct {
    Stage stage;
    Window period;
    int64_t amount;
} Remainder;

typedef struct {
    const Tres *tres;
    UsageColumn column;
    Window period;
    const char *account, *user; /* interned; both NULL outside the account report, and `user` on an account's line */
    int64_t ledger, sreport;
    int64_t ledger_min, ledger_max;
    GArray *causes;      /* CauseTotal, the largest first */
    int64_t unexplained; /* the sum of the remainders, so it can be 0 though there are some */
    GArray *remainders;  /* Remainder */
} BalanceLine;

BalanceLine *balance_line_new(const Tres *tres, UsageColumn column, Window period);
/* An array that owns its BalanceLine elements. */
GPtrArray *balance_lines_new(void);

/* Neither changes line->sreport, and both ignore an amount of 0. */
void balance_line_add_cause(BalanceLine *line, const char *id, const char *subject, Window period, int64_t amount);
/* Adds all but that many of the subjects to the one without a name. */
void cause_keep_largest_subjects(CauseTotal *cause, guint count);
void balance_line_add_remainder(BalanceLine *line, Stage stage, Window period, int64_t amount);
/* Adds `amount` to line->sreport, as due to `cause`, or as a remainder if that is NULL. */
void balance_line_adjust(BalanceLine *line, const FindingKind *cause, Stage stage, Window period, int64_t amount);
/* Orders the causes and subjects, and fills in the repairs. Nothing may be added afterwards. */
void balance_line_finish(BalanceLine *line, const Cluster *cluster, const Calendar *calendar);

/* Whether the figures are equal, with no cause or remainder behind them. */
bool balance_line_agrees(const BalanceLine *line);

/* "hour table", "day table", "month table" or "output" */
const char *stage_name(Stage stage);

/* What the summaries add amounts up by. Each uses some of the fields and leaves the others 0. Names are interned. */
typedef struct {
    int64_t from;
    uint32_t association;
    const char *account, *user;
    const Tres *tres;
} SumKey;

/* A set that owns its elements: structs whose first member is their SumKey. */
GHashTable *sums_new(void);
/* The element with that key. If there is none, it adds one of `size` bytes that is otherwise zero. */
void *sums_get(GHashTable *sums, SumKey key, size_t size);
/* The elements, ordered by the key's fields. The caller frees the list, but not the elements. */
GList *sums_in_order(GHashTable *sums);
