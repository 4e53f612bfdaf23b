#include "engine/capture.h"
#include "cli/command.h"
#include "model/capture_json.h"
#include "slurm/saved_text.h"
#include "source/commands/running_jobs.h"

#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOTE_LIMIT = 20, PIPE_WAIT_MILLISECONDS = 3000 };

/* cron gives a command a pipe that is closed and empty, or /dev/null; ssh gives one that stays open and silent. */
static bool stdin_has_text(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return false;
    if (!S_ISFIFO(status.st_mode))
        return S_ISREG(status.st_mode) && status.st_size > 0;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, PIPE_WAIT_MILLISECONDS) == 0)
        cli_note("nothing came on standard input, so scontrol is run\nhint: `capture -` waits for the input");
    return (input.revents & POLLIN) != 0;
}

static JobTextOrigin call_origin(const Invocation *call)
{
    const GPtrArray *chosen = call->engine.clusters;
    g_autofree char *lower = g_ascii_strdown(chosen->len == 1 ? chosen->pdata[0] : "", -1);
    return (JobTextOrigin){.calendar = call->engine.calendar, .cluster = g_intern_string(lower)};
}

/* Reads a file, or runs scontrol if `path` is NULL. */
static bool captures_read(const Invocation *call, const char *path, GArray *captures, GError **error)
{
    JobTextOrigin origin = call_origin(call);
    g_autoptr(JobText) jobs = NULL;
    if (path == NULL) {
        g_auto(GStrv) scontrol = config_scontrol_argv(call->config, call->cluster, (const char *const[]){NULL});
        jobs = running_jobs_read((const char *const *)scontrol, call->config->command_timeout, origin, error);
    } else {
        g_autofree char *text = saved_text_read(path, error);
        origin.name = strcmp(path, "-") == 0 ? "standard input" : path;
        if (text != NULL && g_str_has_prefix(text, CAPTURE_LINES_HEADER))
            return capture_lines_read(origin.name, text, captures, error);
        jobs = text != NULL ? scontrol_jobs_parse(&origin, text, error) : NULL;
    }
    if (jobs == NULL)
        return false;
    for (guint i = 0; i < MIN(jobs->notes->len, NOTE_LIMIT); i++)
        cli_note("%s", (const char *)jobs->notes->pdata[i]);
    if (jobs->notes->len > NOTE_LIMIT)
        cli_note("%u more records are skipped", jobs->notes->len - NOTE_LIMIT);
    captures_append(captures, jobs->captures);
    return true;
}

static void report_counts(const Invocation *call, const GArray *captures, bool are_saved, CaptureCounts counts)
{
    if (isatty(STDERR_FILENO) && counts.deferred)
        cli_note("captured %s; the ledger is busy, so the next run or capture stores them",
                 text_count(captures->len, "job").text);
    else if (isatty(STDERR_FILENO))
        cli_note("captured %s: %zu new, of which the ledger has %zu so far", text_count(captures->len, "job").text,
                 counts.added, counts.matched);
    if (counts.past > 0 && counts.matched == 0 && captures->len > 0 &&
        (are_saved || !g_array_index(captures, Capture, 0).sealed))
        cli_note("none of the new captures fits a job in the ledger\nhint: check the cluster, and that the text's "
                 "times are in %s",
                 calendar_zone(call->engine.calendar));
}

static ExitCode run(const Invocation *call, GError **error)
{
    g_autoptr(GArray) captures = captures_new();
    if (call->operands[0] == NULL && !captures_read(call, stdin_has_text() ? "-" : NULL, captures, error))
        return EXIT_WITH_ERROR;
    for (char *const *path = call->operands; *path != NULL; path++) {
        if (!captures_read(call, *path, captures, error))
            return EXIT_WITH_ERROR;
    }
    CaptureCounts counts;
    if (!engine_capture(&call->engine, captures, &counts, error))
        return EXIT_WITH_ERROR;
    report_counts(call, captures, call->operands[0] != NULL, counts);
    return EXIT_DONE;
}

const Command command_capture = {
    .name = "capture",
    .operands = "[FILE...]",
    .max_operands = SIZE_MAX,
    .summary = "Store where running jobs' GPUs are, from `scontrol -d show job`",
    .examples = "Examples:\n"
                "  gpuledger capture                    run scontrol; made for cron, every minute\n"
                "  gpuledger capture jobs.txt.gz        read saved text or JSON, plain or compressed\n"
                "  ssh head scontrol -d show job | gpuledger capture -\n",
    .common = TAKES_CLUSTER,
    .run = run,
};
