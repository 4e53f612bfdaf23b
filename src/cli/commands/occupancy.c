#include "base/duration.h"
#include "cli/command.h"
#include "cli/node_option.h"
#include "report/occupancy/report.h"
#include "report/occupancy/rows.h"

static struct {
    char *at, *every, *key, **nodes;
} options;

static const GOptionEntry entries[] = {
    {"at", 0, 0, G_OPTION_ARG_FILENAME, &options.at, "The moment (default: the newest that the ledger knows)", "TIME"},
    {"every", 0, 0, G_OPTION_ARG_FILENAME, &options.every,
     "Show moments this far apart, such as 15m or 1d (default with a window: 1h)", "DURATION"},
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &options.key, "Group by node (default), type, partition or job", "KEY"},
    {"nodes", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.nodes, "Only these nodes, such as 'a[01-04],gpu7'",
     "HOSTLIST"},
    {"node", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME_ARRAY, &options.nodes, NULL, NULL},
    {0},
};

static bool read_key(OccupancyRequest *request, GError **error)
{
    request->by_job = options.key != NULL && g_ascii_strcasecmp(options.key, "job") == 0;
    if (options.key == NULL || request->by_job)
        return true;
    for (request->key = 0; request->key < OCCUPANCY_KEY_COUNT; request->key++) {
        if (g_ascii_strcasecmp(options.key, occupancy_key_column(request->key).name) == 0)
            return true;
    }
    return error_set(error, ERROR_INPUT, "--by: unknown key '%.80s'\nhint: use one of node, type, partition and job",
                     options.key);
}

/* `time` is room for the moment. */
static bool read_moments(const ReportSettings *settings, OccupancyRequest *request, int64_t *time, GError **error)
{
    if (options.at != NULL && (settings->has_window || options.every != NULL))
        return error_set(error, ERROR_INPUT,
                         "--at cannot go with --from, --to, --period or --every\nhint: give one moment, or a window");
    if (options.at != NULL && !calendar_parse_time(settings->calendar, options.at, time, error)) {
        g_prefix_error(error, "--at: ");
        return false;
    }
    request->at = options.at != NULL ? time : NULL;
    request->every = settings->has_window ? HOUR_SECONDS : 0;
    return options.every == NULL || (duration_parse(options.every, &request->every) && request->every > 0) ||
           error_set(error, ERROR_INPUT,
                     "--every: '%.80s' is not a duration of a second or more\nhint: write it as 30s, 15m, 12h or 1d",
                     options.every);
}

static ExitCode run(const Invocation *call, GError **error)
{
    OccupancyRequest request = {.key = OCCUPANCY_BY_NODE};
    int64_t time = 0;
    g_autoptr(GHashTable) nodes = NULL;
    if (!read_key(&request, error) || !read_moments(&call->report, &request, &time, error) ||
        !node_option_read(options.nodes, &nodes, error))
        return EXIT_WITH_ERROR;
    request.nodes = nodes;
    g_autoptr(Selection) selection = selection_open_today(&call->report, LEDGER_READ, error);
    return selection != NULL && occupancy_report_save(selection, &request, error) ? EXIT_DONE : EXIT_WITH_ERROR;
}

const Command command_occupancy = {
    .name = "occupancy",
    .summary = "Show what was held, down and free, and by whom, at one moment or over time",
    .examples = "  gpuledger occupancy\n"
                "  gpuledger occupancy --at 2026-03-27T03:00 --by job --nodes a01\n"
                "  gpuledger occupancy --period yesterday --every 15m --by type --output yesterday.html",
    .common = TAKES_WINDOW | TAKES_CLUSTER | TAKES_OUTPUT | TAKES_PSEUDONYMS,
    .formats = "table,csv,json,html",
    .options = entries,
    .run = run,
};
