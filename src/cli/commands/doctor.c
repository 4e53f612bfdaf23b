#include "engine/doctor/doctor.h"
#include "cli/command.h"
#include "format/output.h"

#include <string.h>

static const char *const STATUSES[] = {"ok", "skipped", "warning", "error"};

static const Column COLUMNS[] = {
    {.name = "check"}, {.name = "cluster"}, {.name = "status"}, {.name = "detail"}, {.name = "fix"}};

static bool save_table(const Checkup *checkup, TableTarget target, GError **error)
{
    g_autoptr(Table) table = table_new("Checks", COLUMNS, G_N_ELEMENTS(COLUMNS), NULL);
    FOR_EACH (const Diagnosis, diagnosis, checkup->diagnoses)
        TABLE_ADD_ROW(table, cell_text(diagnosis->check), cell_text(diagnosis->cluster),
                      cell_text(STATUSES[diagnosis->status]), cell_text(diagnosis->detail), cell_text(diagnosis->fix));
    return table_save(table, NULL, target, error);
}

/* Sentences are too long for columns, so each fix gets a line of its own. */
static bool save_lines(const Checkup *checkup, TableTarget target, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    FOR_EACH (const Diagnosis, diagnosis, checkup->diagnoses) {
        bool of_cluster = diagnosis->cluster != NULL;
        text_add_line(text, "%-8s %-12s %s%s%s", STATUSES[diagnosis->status], diagnosis->check,
                      of_cluster ? diagnosis->cluster : "", of_cluster ? ": " : "", diagnosis->detail);
        if (diagnosis->fix != NULL)
            text_add_line(text, "%-8s %-12s fix: %s", "", "", diagnosis->fix);
    }
    return output_save(target.path, text->str, text->len, error);
}

static ExitCode run(const Invocation *call, GError **error)
{
    const Config *config = call->config;
    g_auto(Checkup) checkup =
        engine_doctor(&call->engine, (OtherFiles){config->pseudonym_key_file, config->metrics_file});
    TableTarget target = call->report.target;
    bool saved = (strcmp(target.format, "table") == 0 ? save_lines : save_table)(&checkup, target, error);
    return saved ? checkup.exit_code : EXIT_WITH_ERROR;
}

const Command command_doctor = {
    .name = "doctor",
    .summary = "Check the set-up, and say what to fix",
    .examples = "Run it as the user who runs gpuledger. It changes nothing. Warnings leave the exit code at 0.\n\n"
                "Examples:\n"
                "  gpuledger doctor\n"
                "  gpuledger doctor --cluster dragon --format json\n",
    .common = TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,csv,json",
    .run = run,
};
