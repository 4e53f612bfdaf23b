#include "cli/command.h"
#include "report/occupancy_report.h"

static char *at_text;
static char *key_text;

static const GOptionEntry entries[] = {
    {"at", 0, 0, G_OPTION_ARG_FILENAME, &at_text, "The moment (default: the newest that the ledger knows)", "TIME"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &key_text, "Group by node (default), type or partition", "KEY"},
    {0},
};

static bool parse_key(OccupancyKey *key, GError **error)
{
    for (*key = 0; *key < OCCUPANCY_KEY_COUNT; ++*key) {
        if (key_text == NULL || g_ascii_strcasecmp(key_text, occupancy_key_name(*key)) == 0)
            return true;
    }
    return error_set(error, ERROR_INPUT, "--by: unknown key '%.80s'\nhint: use one of node, type and partition",
                     key_text);
}

static ExitCode run(const Invocation *call, GError **error)
{
    OccupancyKey key;
    int64_t time = 0;
    if (!parse_key(&key, error))
        return EXIT_WITH_ERROR;
    if (at_text != NULL && !calendar_parse_time(call->report.calendar, at_text, &time, error)) {
        g_prefix_error(error, "--at: ");
        return EXIT_WITH_ERROR;
    }
    g_autoptr(Selection) selection = selection_open_today(&call->report, LEDGER_READ, error);
    bool done = selection != NULL && occupancy_report_save(selection, at_text != NULL ? &time : NULL, key, error);
    return done ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_occupancy = {
    .name = "occupancy",
    .summary = "Show what was held, down and free at one moment",
    .examples = "  gpuledger occupancy\n"
                "  gpuledger occupancy --at 2026-03-27T14:00:00 --by type",
    .common = TAKES_CLUSTER | TAKES_OUTPUT,
    .formats = "table,csv,json",
    .options = entries,
    .run = run,
};
