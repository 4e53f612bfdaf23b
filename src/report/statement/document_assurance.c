/* document_assurance.c: how far the figures can be relied on: their evidence, sreport's view, and corrections. */
#include "format/text.h"
#include "reconcile/causes.h"
#include "report/statement/document.h"

static void add_evidence(Document *document)
{
    static const Column columns[] = {
        {"basis", "Basis", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"meaning", "Node and type of the GPUs", COLUMN_TEXT, .formats = FORMATS_FOR_PEOPLE},
        {"gpu_seconds", "GPU-seconds", COLUMN_INTEGER, .formats = FORMATS_WITH_DETAIL},
        {"gpu_hours", "GPU-hours", COLUMN_DECIMAL, .places = 2},
        {"percent", "Share", COLUMN_PERCENT, .places = 1},
    };
    static const char *const meanings[] = {
        [BASIS_SINGLE_NODE] = "Exact: the job ran on one node",
        [BASIS_CAPTURED] = "Exact: captured from the scheduler while the job ran",
        [BASIS_DEDUCED] = "Exact: only one division fits the records",
        [BASIS_ESTIMATED] = "Estimated, within proved bounds",
    };
    const int64_t *seconds = document->statement->by_basis;
    size_t count = G_N_ELEMENTS(meanings);
    g_autofree int64_t *hours = round_seconds(document, seconds, count);
    g_autofree int64_t *shares = round_shares(document, seconds, count);
    const char *title = "Exact and estimated hours";
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), NULL);
    for (size_t i = 0; i < count; i++)
        TABLE_ADD_ROW(table, cell_text(basis_name((Basis)i)), cell_text(meanings[i]), cell_int(seconds[i]),
                      cell_int(hours[i]), cell_real((double)shares[i] / 10));
    const Cell total[] = {cell_null(), cell_null(), cell_int(document->statement->total.seconds[GRES_GPU]),
                          cell_int(hours[count]), cell_real((double)shares[count] / 10)};
    table_set_total(table, total, G_N_ELEMENTS(total));
    Section *section = document_add_section(document, "evidence", title, table);
    /* Others learn of an estimate where it touches their figures: in a caution, or beside the type. */
    section->for_people = statement_has_capacity(document->statement);
    section->note = g_strdup(
        document->statement->node_list != NULL ? "A job that also ran on other nodes counts with its part on these. "
                                                 "Where that part is an estimate, so is every total that has the job."
        : statement_total_is_estimated(document->statement)
            ? "The estimated hours include those of jobs that changed size, so the totals by month, account "
              "and user that have such a job are estimates too."
            : "GPU-hours in total and by month, account and user are exact. An estimate affects only their "
              "division among nodes and types, and through the types the weighted hours and the cost.");
}

static void add_step(Table *table, const char *item, const char *meaning, int64_t seconds)
{
    g_autofree char *sentence = g_strdup(meaning);
    sentence[0] = g_ascii_toupper(sentence[0]);
    TABLE_ADD_ROW(table, cell_text(item), cell_text(sentence), cell_int(seconds), cell_int(seconds));
}

/* Amounts for the whole facility, without the jobs behind them, which may be other awards'. */
static void add_reconciliation(Document *document)
{
    static const Column columns[] = {
        {"item", "Item", COLUMN_TEXT, .formats = FORMATS_WITH_DETAIL},
        {"meaning", "Allocated GPU time, whole facility", .kind = COLUMN_TEXT},
        {"gpu_seconds", "GPU-seconds", .kind = COLUMN_INTEGER},
        {"hours", "GPU-hours", COLUMN_SECONDS, .formats = FORMATS_FOR_PEOPLE},
    };
    const SreportComparison *reconciled = &document->statement->reconciled;
    bool is_facility = statement_is_for_facility(document->statement);
    const char *title = "Reconciliation with sreport";
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), NULL);
    if (reconciled->available) {
        int64_t own = is_facility ? document->statement->total.seconds[GRES_GPU] : reconciled->ledger;
        add_step(table, "ledger", "this ledger", own);
        if (own != reconciled->ledger)
            add_step(table, NOT_COMPARED, "time that sreport divides otherwise or lacks, since it has only whole hours",
                     reconciled->ledger - own);
        FOR_EACH (const WaterfallStep, step, reconciled->causes) {
            const FindingKind *cause = cause_named(step->name);
            g_autofree char *meaning = g_strdup_printf("%s (%s)", cause != NULL ? cause->meaning : "other", step->name);
            add_step(table, step->name, meaning, step->amount);
        }
        add_step(table, "unexplained", "unexplained", reconciled->unexplained);
        add_step(table, "sreport", "Slurm's own report, sreport", reconciled->sreport);
    }
    Section *section = document_add_section(document, "reconciliation", title, table);
    section->for_people &= is_facility;
    section->note =
        g_strdup_printf("sreport is compared for %s. The lines add up in seconds; their hours are rounded one by one.",
                        describe_span(document->statement->calendar, reconciled->window).text);
}

static void add_corrections(Document *document)
{
    const Statement *statement = document->statement;
    const Column columns[] = {
        {"found", "Found", .kind = COLUMN_DAY},
        {"cluster", "Cluster", COLUMN_TEXT, .formats = shown_if(statement->clusters->len > 1)},
        {"job", "Job", .kind = COLUMN_TEXT},
        {"account", "Account", .kind = COLUMN_TEXT},
        {"user", "User", .kind = COLUMN_TEXT},
        {"node", "Node", .kind = COLUMN_TEXT},
        {"gres", "GRES", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"type", "Type", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"item", "Type", COLUMN_TEXT, .formats = FORMATS_FOR_PEOPLE},
        {"from", "From", COLUMN_TIME, .formats = FORMATS_WITH_DETAIL},
        {"to", "Up to", COLUMN_TIME, .formats = FORMATS_WITH_DETAIL},
        {"seconds", "Change in hours", .kind = COLUMN_SECONDS},
    };
    const char *title = "Corrections since closing";
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), statement->calendar);
    FOR_EACH (const Correction, change, statement->corrections) {
        g_autofree char *item = shown_item(statement, &(Rate){.tres = tres_get(change->kind, change->type)});
        TABLE_ADD_ROW(table, cell_int(change->found_at), cell_text(change->cluster), cell_text(change->job),
                      cell_text(pseudonym_if_user(statement->pseudonyms, change->account)),
                      cell_text(pseudonym_of_user(statement->pseudonyms, change->user)), cell_text(change->node),
                      cell_text(gres_kind_name(change->kind)), cell_text(change->type), cell_text(item),
                      cell_int(change->window.from), cell_int(change->window.to), cell_int(change->seconds));
    }
    document_add_section(document, "corrections", title, table)->note =
        g_strdup("A line is the whole change to a job in its closed period, even where this statement has only a part "
                 "of the job.");
}

static void add_gaps_and_closings(Document *document)
{
    static const Column gap_columns[] = {
        {"cluster", "Cluster", .kind = COLUMN_TEXT},
        {"from", "From", .kind = COLUMN_TIME},
        {"to", "Up to", .kind = COLUMN_TIME},
    };
    static const Column closing_columns[] = {
        {"period", "Period", COLUMN_TEXT, .formats = FORMATS_FOR_PROGRAMS},
        {"period_name", "Period", COLUMN_TEXT, .formats = FORMATS_FOR_PEOPLE},
        {"from", "From", COLUMN_TIME, .formats = FORMATS_WITH_DETAIL},
        {"to", "Up to", COLUMN_TIME, .formats = FORMATS_WITH_DETAIL},
        {"closed", "Closed on", .kind = COLUMN_DAY},
        {"digest", "SHA-256 digest", .kind = COLUMN_TEXT},
    };
    const Statement *statement = document->statement;
    Table *gaps = table_new("Not covered", gap_columns, G_N_ELEMENTS(gap_columns), statement->calendar);
    FOR_EACH (const CoverageGap, gap, statement->gaps)
        TABLE_ADD_ROW(gaps, cell_text(gap->cluster), cell_int(gap->window.from), cell_int(gap->window.to));
    /* People read of the gaps among the cautions, and of a single closing among the particulars. */
    document_add_section(document, "not_covered", "Not covered", gaps)->for_people = false;

    Table *closings = table_new("Closed periods", closing_columns, G_N_ELEMENTS(closing_columns), statement->calendar);
    FOR_EACH (const Closing, closing, statement->closings)
        TABLE_ADD_ROW(closings, cell_text(closing->label), cell_text(shown_period(statement, closing).text),
                      cell_int(closing->window.from), cell_int(closing->window.to), cell_int(closing->closed_at),
                      cell_text(closing->digest));
    document_add_section(document, "closings", "Closed periods", closings)->for_people =
        statement->closings->len > (statement->closed ? 1 : 0);
}

/* People read of these among the cautions. */
static void add_replaced(Document *document)
{
    static const Column columns[] = {
        {"period", "Period", .kind = COLUMN_TEXT},         {"closed", "Closed on", .kind = COLUMN_DAY},
        {"digest", "SHA-256 digest", .kind = COLUMN_TEXT}, {"reopened", "Reopened on", .kind = COLUMN_DAY},
        {"reason", "Reason", .kind = COLUMN_TEXT},
    };
    const Statement *statement = document->statement;
    Table *table = table_new("Replaces", columns, G_N_ELEMENTS(columns), statement->calendar);
    FOR_EACH (const ReplacedClose, replaced, statement->replaced)
        TABLE_ADD_ROW(table, cell_text(replaced->close.label), cell_int(replaced->close.closed_at),
                      cell_text(replaced->close.digest), cell_int(replaced->reopening.closed_at),
                      cell_text(replaced->reason));
    document_add_section(document, "replaces", "Replaces", table)->for_people = false;
}

static const char *describe_check(const SreportComparison *reconciled)
{
    bool is_partial = reconciled->is_partial;
    FOR_EACH (const WaterfallStep, step, reconciled->causes)
        is_partial |= g_str_equal(step->name, "not-rolled-up") || g_str_equal(step->name, "usage-missing");
    if (!reconciled->available || (is_partial && reconciled->sreport == 0))
        return "These figures could not be checked against the scheduler's own totals, since the ledger has none for "
               "this period.";
    if (reconciled->unexplained != 0)
        return "These figures were checked against the scheduler's own totals, and a difference remains unexplained.";
    return is_partial
               ? "These figures were checked against the scheduler's own totals for the part of the period that has "
                 "them, and every difference is accounted for."
               : "These figures were checked against the scheduler's own totals, and every difference is accounted "
                 "for.";
}

void document_add_assurance(Document *document)
{
    document->assurance = describe_check(&document->statement->reconciled);
    add_evidence(document);
    add_reconciliation(document);
    add_corrections(document);
    add_gaps_and_closings(document);
    add_replaced(document);
}
