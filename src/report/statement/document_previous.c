/* document_previous.c: the period before, for programs. People find its figures in the headline. */
#include "report/statement/cpus.h"

static Cell rounded_if(bool known, Exact value)
{
    return known ? cell_int(exact_round(value)) : cell_null();
}

static void add_row(Table *table, const Statement *previous)
{
    const Amounts *total = &previous->total;
    const CapacityLine capacity = statement_capacity(previous);
    TABLE_ADD_ROW(table, cell_int(previous->window.from), cell_int(previous->window.to),
                  cell_text(previous->closed ? "closed" : "provisional"), cell_int(total->seconds[GRES_GPU]),
                  rounded_if(true, exact_product(total->seconds[GRES_GPU], DECIMAL_ONE)),
                  cell_int(previous->held[GRES_GPU].min), cell_int(previous->held[GRES_GPU].max),
                  rounded_if(true, total->card_hours),
                  rounded_if(charge_applies(total->weighted), total->weighted.amount),
                  rounded_if(charge_applies(total->cost), total->cost.amount),
                  statement_has_bill(previous, UNIT_MONEY) ? cell_int(bill_of(previous, UNIT_MONEY).due) : cell_null(),
                  cell_int(previous->jobs), cell_int(previous->users->len), cell_real(capacity_utilisation(&capacity)),
                  cell_real(capacity_availability(&capacity)), cell_real(capacity_scheduled_availability(&capacity)),
                  previous->cpus != NULL ? cell_int(previous->cpus->seconds) : cell_null(),
                  cell_real(statement_cpu_utilisation(previous)));
}

void document_add_previous(Document *document)
{
    const Statement *statement = document->statement;
    unsigned with_cpus = statement->cpus != NULL ? 0 : FORMATS_NONE;
    const Column columns[] = {
        {"from", "From", .kind = COLUMN_TIME},
        {"to", "Up to", .kind = COLUMN_TIME},
        {"status", "Status", .kind = COLUMN_TEXT},
        {"gpu_seconds", "GPU-seconds", .kind = COLUMN_INTEGER},
        {"gpu_hours", "GPU-hours", COLUMN_DECIMAL, .places = 2},
        {"gpu_seconds_min", "GPU-seconds, at least", .kind = COLUMN_INTEGER},
        {"gpu_seconds_max", "GPU-seconds, at most", .kind = COLUMN_INTEGER},
        {"whole_card_hours", "Whole-card hours", COLUMN_DECIMAL, .places = 2},
        {"weighted_hours", "Weighted hours", COLUMN_DECIMAL, .places = 2},
        {"cost", document->cost_heading, COLUMN_DECIMAL, .places = 2},
        {"cost_due", "Due", COLUMN_DECIMAL, .places = 2},
        {"jobs", "Jobs", .kind = COLUMN_INTEGER},
        {"users", "Users", .kind = COLUMN_INTEGER},
        {"utilisation_percent", "Utilisation", COLUMN_PERCENT, .places = 1},
        {"availability_percent", "Availability", COLUMN_PERCENT, .places = 1},
        {"scheduled_availability_percent", "Availability as scheduled", COLUMN_PERCENT, .places = 1},
        {"cpu_seconds", "CPU-seconds", COLUMN_INTEGER, .formats = with_cpus},
        {"cpu_utilisation_percent", "CPU utilisation", COLUMN_PERCENT, with_cpus, .places = 1},
    };
    const char *title = "The period before";
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), statement->calendar);
    if (statement->previous != NULL)
        add_row(table, statement->previous);
    document_add_section(document, "previous_period", title, table)->for_people = false;
}
