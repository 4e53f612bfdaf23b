#include "cli/command.h"
#include "format/logo.h"
#include "report/evidence/evidence.h"
#include "report/statement/each.h"

static char *award, *funder, *account, *nodes, *evidence, *each, *output_dir, *sections;
static gboolean restated;

static const GOptionEntry options[] = {
    {"award", 0, 0, G_OPTION_ARG_FILENAME, &award, "Only this award's usage", "ID"},
    {"funder", 0, 0, G_OPTION_ARG_FILENAME, &funder, "Only the usage of this funder's awards", "NAME"},
    {"account", 0, 0, G_OPTION_ARG_FILENAME, &account, "Only the usage of this account and its sub-accounts", "NAME"},
    {"nodes", 0, 0, G_OPTION_ARG_FILENAME, &nodes, "Only these nodes: their availability, and who used them",
     "HOSTLIST"},
    {"each", 0, 0, G_OPTION_ARG_STRING, &each, "A file for each award or each account, by default in HTML",
     "award|account"},
    {"output-dir", 0, 0, G_OPTION_ARG_FILENAME, &output_dir, "The folder for --each, which also gets index.html",
     "DIR"},
    {"sections", 0, 0, G_OPTION_ARG_STRING, &sections,
     "Only these after the first page, such as charges,by_user; or none", "LIST"},
    {"evidence", 0, 0, G_OPTION_ARG_FILENAME, &evidence,
     "Write a new folder with the statement and each job line behind it", "DIR"},
    {"restated", 0, 0, G_OPTION_ARG_NONE, &restated, "Include corrections made since a period was closed", NULL},
    {0},
};

static bool check_options(const Invocation *call, GError **error)
{
    if ((award != NULL) + (funder != NULL) + (account != NULL) + (nodes != NULL) + (each != NULL) > 1)
        return error_set(error, ERROR_INPUT,
                         "--award, --funder, --account, --nodes and --each exclude each other\n"
                         "hint: give one, or none for the whole facility");
    if (each != NULL && !g_str_equal(each, "award") && !g_str_equal(each, "account"))
        return error_set(error, ERROR_INPUT, "--each does not know '%s'\nhint: use award or account", each);
    if (each != NULL && evidence != NULL)
        return error_set(
            error, ERROR_INPUT,
            "--each cannot go with --evidence\nhint: write each folder by itself, with --award or --account");
    if ((each != NULL) != (output_dir != NULL && *output_dir != '\0') ||
        (each != NULL && call->report.target.path != NULL))
        return error_set(error, ERROR_INPUT,
                         "--each goes with --output-dir, and one statement with --output\n"
                         "hint: gpuledger statement --each award --output-dir DIR");
    return true;
}

static ExitCode save_each(Selection *selection, const char *format, Presentation presentation, GError **error)
{
    const EachRequest request = {g_str_equal(each, "award") ? EACH_AWARD : EACH_ACCOUNT, output_dir, format,
                                 presentation};
    size_t refused = 0;
    if (!statements_save_each(selection, &request, &refused, error))
        return EXIT_WITH_ERROR;
    return refused > 0 ? EXIT_ATTENTION : EXIT_DONE;
}

static ExitCode save_one(const Selection *selection, TableTarget target, Presentation presentation, GError **error)
{
    const StatementRequest request = {{award, funder}, restated, account, nodes, NULL};
    g_autoptr(Statement) statement = statement_new(selection, &request, error);
    g_autoptr(Document) document = statement != NULL ? document_new(statement, presentation) : NULL;
    bool prints = evidence == NULL && target.path == NULL;
    if (document == NULL || ((prints || target.path != NULL) && !document_save(document, target, error)))
        return EXIT_WITH_ERROR;
    /* The folder comes last, so that an --output inside it cannot spoil it. */
    if (evidence != NULL && !evidence_save(selection, document, evidence, error))
        return EXIT_WITH_ERROR;
    /* Whoever sends the file on should know of its cautions without opening it. */
    for (guint i = 0; !prints && i < document->cautions->len; i++)
        cli_note("%s", (const char *)document->cautions->pdata[i]);
    return EXIT_DONE;
}

static const char *const *configured_sections(const StatementSettings *look, const char **key)
{
    bool is_facility = award == NULL && funder == NULL && account == NULL && nodes == NULL && each == NULL;
    *key = is_facility ? "`facility_sections` in the configuration" : "`sections` in the configuration";
    return (const char *const *)(is_facility ? look->facility_sections : look->sections);
}

static ExitCode run(const Invocation *call, GError **error)
{
    const StatementSettings *look = &call->config->statement;
    const char *format = each != NULL && !call->has_format ? "html" : call->report.target.format;
    const char *place = "--sections";
    g_auto(GStrv) typed = sections != NULL ? g_strsplit(sections, ",", -1) : NULL;
    const char *const *chosen = typed != NULL ? (const char *const *)typed : configured_sections(look, &place);
    if (!check_options(call, error) || !sections_check(chosen, place, error))
        return EXIT_WITH_ERROR;
    bool has_page = evidence != NULL || each != NULL || g_str_equal(format, "html") || g_str_equal(format, "pdf");
    g_autofree char *logo = NULL;
    if (has_page && look->logo != NULL && (logo = logo_read(look->logo, error)) == NULL)
        return EXIT_WITH_ERROR;
    const Presentation presentation = {logo, look->contact, chosen};

    ReportSettings settings = call->report;
    settings.restated = restated;
    g_autoptr(Selection) selection = selection_open(&settings, LEDGER_READ, error);
    if (selection == NULL)
        return EXIT_WITH_ERROR;
    return each != NULL ? save_each(selection, format, presentation, error)
                        : save_one(selection, settings.target, presentation, error);
}

const Command command_statement = {
    .name = "statement",
    .summary = "Write the usage statement for an award, a funder, an account, some nodes or the facility",
    .examples = "Without a window, an award's statement covers its term as far as the ledger does.\n\n"
                "Examples:\n"
                "  gpuledger statement --award DEMO-001 --period FY2026-Q3 --output award.pdf\n"
                "  gpuledger statement --each award --period last-quarter --output-dir statements\n"
                "  gpuledger statement --funder 'Example Foundation' --period 2026 --pseudonyms --output funder.xlsx\n"
                "  gpuledger statement --award DEMO-001 --period 2026-Q1 --evidence DEMO-001-2026-Q1\n"
                "  gpuledger statement --period last-month\n",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT | TAKES_PSEUDONYMS,
    .formats = "table,html,pdf,xlsx,csv,json",
    .options = options,
    .run = run,
};
