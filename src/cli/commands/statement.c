#include "base/strings.h"
#include "cli/command.h"
#include "report/statement/document.h"

#include <errno.h>
#include <string.h>

#define KEY_HINT "hint: make one with `openssl rand -hex 32`, and keep it for as long as the pseudonyms must last"

enum { SHORTEST_KEY = 16, LONGEST_KEY = 65536 };

static char *award, *funder;
static gboolean pseudonyms, restated;

static const GOptionEntry options[] = {
    {"award", 0, 0, G_OPTION_ARG_FILENAME, &award, "Only this award's usage", "ID"},
    {"funder", 0, 0, G_OPTION_ARG_FILENAME, &funder, "Only the usage of this funder's awards", "NAME"},
    {"pseudonyms", 0, 0, G_OPTION_ARG_NONE, &pseudonyms, "Replace user names with stable pseudonyms", NULL},
    {"restated", 0, 0, G_OPTION_ARG_NONE, &restated, "Include corrections made since a period was closed", NULL},
    {0},
};

static GBytes *read_pseudonym_key(const char *path, GError **error)
{
    if (path == NULL) {
        cli_note("without a key, anyone who can guess a user name can find its pseudonym; "
                 "set pseudonym_key_file in the configuration");
        return g_bytes_new_static("gpuledger", strlen("gpuledger"));
    }
    g_autoptr(GString) key = file_read_start(path, LONGEST_KEY);
    if (key == NULL) {
        error_set(error, ERROR_INPUT, "cannot read pseudonym_key_file %s: %s\n" KEY_HINT, path, g_strerror(errno));
        return NULL;
    }
    size_t length = key->len;
    /* An editor's line ending must not change every pseudonym. */
    while (length > 0 && g_ascii_isspace(key->str[length - 1]))
        length--;
    if (length >= SHORTEST_KEY)
        return g_bytes_new(key->str, length);
    error_set(error, ERROR_INPUT, "pseudonym_key_file %s holds fewer than %d bytes\n" KEY_HINT, path, SHORTEST_KEY);
    return NULL;
}

static ExitCode run(const Invocation *call, GError **error)
{
    if (award != NULL && funder != NULL) {
        error_set(error, ERROR_INPUT,
                  "--award and --funder exclude each other\nhint: give one, or neither for the whole facility");
        return EXIT_WITH_ERROR;
    }
    g_autoptr(GBytes) key = pseudonyms ? read_pseudonym_key(call->config->pseudonym_key_file, error) : NULL;
    if (pseudonyms && key == NULL)
        return EXIT_WITH_ERROR;
    const StatementRequest request = {{award, funder}, restated, key};
    ReportSettings settings = call->report;
    settings.restated = restated;
    g_autoptr(Selection) selection = selection_open(&settings, LEDGER_READ, error);
    g_autoptr(Statement) statement = selection != NULL ? statement_new(selection, &request, error) : NULL;
    g_autoptr(Document) document = statement != NULL ? document_new(statement) : NULL;
    if (document == NULL || !document_save(document, call->report.target, error))
        return EXIT_WITH_ERROR;
    /* Whoever sends the file on should know of its cautions without opening it. */
    for (guint i = 0; call->report.target.path != NULL && i < document->cautions->len; i++)
        cli_note("%s", (const char *)document->cautions->pdata[i]);
    return EXIT_DONE;
}

const Command command_statement = {
    .name = "statement",
    .summary = "Write the usage statement for an award, a funder or the facility",
    .examples = "Without a window, an award's statement covers its term as far as the ledger does.\n\n"
                "Examples:\n"
                "  gpuledger statement --award DEMO-001 --period FY2026-Q3 --output award.html\n"
                "  gpuledger statement --funder 'Example Foundation' --period 2026 --pseudonyms --output funder.xlsx\n"
                "  gpuledger statement --period last-month\n",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,html,xlsx,csv,json",
    .options = options,
    .run = run,
};
