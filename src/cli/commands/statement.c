#include "cli/command.h"
#include "report/evidence/evidence.h"

static char *award, *funder, *account, *nodes, *evidence;
static gboolean restated;

static const GOptionEntry options[] = {
    {"award", 0, 0, G_OPTION_ARG_FILENAME, &award, "Only this award's usage", "ID"},
    {"funder", 0, 0, G_OPTION_ARG_FILENAME, &funder, "Only the usage of this funder's awards", "NAME"},
    {"account", 0, 0, G_OPTION_ARG_FILENAME, &account, "Only the usage of this account and its sub-accounts", "NAME"},
    {"nodes", 0, 0, G_OPTION_ARG_FILENAME, &nodes, "Only these nodes: their availability, and who used them",
     "HOSTLIST"},
    {"evidence", 0, 0, G_OPTION_ARG_FILENAME, &evidence,
     "Write a new folder with the statement and each job line behind it", "DIR"},
    {"restated", 0, 0, G_OPTION_ARG_NONE, &restated, "Include corrections made since a period was closed", NULL},
    {0},
};

static ExitCode run(const Invocation *call, GError **error)
{
    if ((award != NULL) + (funder != NULL) + (account != NULL) + (nodes != NULL) > 1) {
        error_set(error, ERROR_INPUT,
                  "--award, --funder, --account and --nodes exclude each other\n"
                  "hint: give one, or none for the whole facility");
        return EXIT_WITH_ERROR;
    }
    const StatementRequest request = {{award, funder}, restated, account, nodes};
    ReportSettings settings = call->report;
    settings.restated = restated;
    g_autoptr(Selection) selection = selection_open(&settings, LEDGER_READ, error);
    g_autoptr(Statement) statement = selection != NULL ? statement_new(selection, &request, error) : NULL;
    g_autoptr(Document) document = statement != NULL ? document_new(statement) : NULL;
    bool prints = evidence == NULL && call->report.target.path == NULL;
    if (document == NULL ||
        ((prints || call->report.target.path != NULL) && !document_save(document, call->report.target, error)))
        return EXIT_WITH_ERROR;
    /* The folder comes last, so that an --output inside it cannot spoil it. */
    if (evidence != NULL && !evidence_save(selection, document, evidence, error))
        return EXIT_WITH_ERROR;
    /* Whoever sends the file on should know of its cautions without opening it. */
    for (guint i = 0; !prints && i < document->cautions->len; i++)
        cli_note("%s", (const char *)document->cautions->pdata[i]);
    return EXIT_DONE;
}

const Command command_statement = {
    .name = "statement",
    .summary = "Write the usage statement for an award, a funder, an account, some nodes or the facility",
    .examples = "Without a window, an award's statement covers its term as far as the ledger does.\n\n"
                "Examples:\n"
                "  gpuledger statement --award DEMO-001 --period FY2026-Q3 --output award.html\n"
                "  gpuledger statement --funder 'Example Foundation' --period 2026 --pseudonyms --output funder.xlsx\n"
                "  gpuledger statement --award DEMO-001 --period 2026-Q1 --evidence DEMO-001-2026-Q1\n"
                "  gpuledger statement --period last-month\n",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT | TAKES_PSEUDONYMS,
    .formats = "table,html,xlsx,csv,json",
    .options = options,
    .run = run,
};
