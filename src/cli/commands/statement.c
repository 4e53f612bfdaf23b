/* statement.c: the report for a funder, or for the facility's own management. */
#include "cli/reconcile/summaries.h"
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
    g_autofree char *key = g_malloc(LONGEST_KEY);
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        error_set(error, ERROR_INPUT, "cannot read pseudonym_key_file %s: %s\n" KEY_HINT, path, g_strerror(errno));
        return NULL;
    }
    size_t length = fread(key, 1, LONGEST_KEY, file);
    fclose(file);
    /* An editor's line ending must not change every pseudonym. */
    while (length > 0 && g_ascii_isspace(key[length - 1]))
        length--;
    if (length >= SHORTEST_KEY)
        return g_bytes_new(key, length);
    error_set(error, ERROR_INPUT, "pseudonym_key_file %s holds fewer than %d bytes\n" KEY_HINT, path, SHORTEST_KEY);
    return NULL;
}

static void add_cause(GArray *causes, const CauseTotal *cause)
{
    for (guint i = 0; i < causes->len; i++) {
        WaterfallStep *step = &g_array_index(causes, WaterfallStep, i);
        if (g_str_equal(step->name, cause->id)) {
            step->amount += cause->amount;
            return;
        }
    }
    WaterfallStep step = {g_intern_string(cause->id), cause->amount};
    if (step.amount != 0)
        g_array_append_val(causes, step);
}

/* sreport knows only whole hours. */
static void reconcile(Statement *statement, const Books *books, const Invocation *call)
{
    const Timeline *timeline = statement->timeline;
    Reconciled *reconciled = &statement->reconciled;
    reconciled->window = (Window){calendar_period(call->calendar, GRAIN_HOUR, timeline->edges[0]).from,
                                  calendar_period(call->calendar, GRAIN_HOUR, timeline->edges[timeline->count]).from};
    for (guint i = 0; window_seconds(reconciled->window) > 0 && i < books->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(books->clusters, Cluster, i);
        if (!g_ptr_array_find(statement->clusters, cluster->name, NULL))
            continue;
        g_autoptr(ClusterSummary) summary = summary_for_window(books->ledger, cluster, call, reconciled->window);
        const BalanceLine *line = cluster_summary_line(summary, tres_get(GRES_GPU, NULL), COLUMN_ALLOCATED);
        if (line == NULL)
            continue;
        reconciled->available = true;
        reconciled->ledger += line->ledger;
        reconciled->sreport += line->sreport;
        reconciled->unexplained += line->unexplained;
        for (guint j = 0; j < line->causes->len; j++)
            add_cause(reconciled->causes, &g_array_index(line->causes, CauseTotal, j));
    }
}

static bool check_choice(GError **error)
{
    if (award != NULL && funder != NULL)
        return error_set(error, ERROR_INPUT,
                         "--award and --funder exclude each other\nhint: give one, or neither for the whole facility");
    return true;
}

static ExitCode run(const Invocation *call, GError **error)
{
    if (!check_choice(error))
        return EXIT_WITH_ERROR;
    g_autoptr(GBytes) key = pseudonyms ? read_pseudonym_key(call->config->pseudonym_key_file, error) : NULL;
    if (pseudonyms && key == NULL)
        return EXIT_WITH_ERROR;
    g_autoptr(Books) books = books_open(call, error);
    if (books == NULL)
        return EXIT_WITH_ERROR;

    const StatementRequest request = {
        .facility = call->config->facility,
        .award = award,
        .funder = funder,
        .window = books->window,
        .narrow_to_awards = !call->has_window,
        .period = call->period,
        .restated = restated,
        .pseudonym_key = key,
        .now = call->now,
    };
    g_autoptr(Statement) statement =
        statement_build(books->ledger, books->clusters, call->config->terms, call->calendar, &request, error);
    if (statement == NULL)
        return EXIT_WITH_ERROR;
    reconcile(statement, books, call);
    if (!ledger_check(books->ledger, error))
        return EXIT_WITH_ERROR;

    g_autoptr(Outline) outline = outline_new(statement);
    if (!outline_save(outline, (TableTarget){call->format, call->output, call->now}, error))
        return EXIT_WITH_ERROR;
    /* Whoever sends the file on should know, without opening it. */
    for (guint i = 0; call->output != NULL && i < outline->cautions->len; i++)
        cli_note("%s", (const char *)outline->cautions->pdata[i]);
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
