#include "base/program.h"

#include "base/error.h"

#include <gio/gio.h>
#include <string.h>

enum { CHUNK_BYTES = 65536, QUOTED_BYTES = 2000 };

typedef struct Run Run;

typedef struct {
    Run *run;
    GString *text;
    size_t limit;
    bool overflowed;
} Pipe;

struct Run {
    GSubprocess *process;
    GCancellable *abandoned;
    Pipe output, messages;
    GError *read_failure;
    int pending; /* the two pipes and the exit */
    bool late;
};

static void run_abandon(Run *run)
{
    g_subprocess_force_exit(run->process);
    /* A child of the program may keep the pipes open. */
    g_cancellable_cancel(run->abandoned);
}

static void pipe_read(Pipe *pipe, GInputStream *stream);

static void on_chunk(GObject *stream, GAsyncResult *result, gpointer data)
{
    Pipe *pipe = data;
    Run *run = pipe->run;
    g_autoptr(GBytes) chunk = g_input_stream_read_bytes_finish(G_INPUT_STREAM(stream), result,
                                                               run->read_failure == NULL ? &run->read_failure : NULL);
    size_t size = chunk != NULL ? g_bytes_get_size(chunk) : 0;
    if (size == 0) {
        run->pending--;
        return;
    }
    size_t room = pipe->limit - pipe->text->len;
    g_string_append_len(pipe->text, g_bytes_get_data(chunk, NULL), (gssize)MIN(size, room));
    pipe->overflowed |= size > room;
    if (run->output.overflowed)
        run_abandon(run);
    pipe_read(pipe, G_INPUT_STREAM(stream));
}

static void pipe_read(Pipe *pipe, GInputStream *stream)
{
    g_input_stream_read_bytes_async(stream, CHUNK_BYTES, G_PRIORITY_DEFAULT, pipe->run->abandoned, on_chunk, pipe);
}

static void on_exit_of_process(GObject *process, GAsyncResult *result, gpointer data)
{
    g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
    ((Run *)data)->pending--;
}

static gboolean on_deadline(gpointer data)
{
    Run *run = data;
    run->late = true;
    run_abandon(run);
    return G_SOURCE_REMOVE;
}

static void run_to_end(Run *run, unsigned timeout_seconds)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    g_main_context_push_thread_default(context);
    g_autoptr(GSource) deadline = g_timeout_source_new(timeout_seconds * 1000);
    g_source_set_callback(deadline, on_deadline, run, NULL);
    g_source_attach(deadline, context);

    run->pending = 3;
    pipe_read(&run->output, g_subprocess_get_stdout_pipe(run->process));
    pipe_read(&run->messages, g_subprocess_get_stderr_pipe(run->process));
    g_subprocess_wait_async(run->process, NULL, on_exit_of_process, run);
    while (run->pending > 0)
        g_main_context_iteration(context, TRUE);

    g_source_destroy(deadline);
    g_main_context_pop_thread_default(context);
}

static bool run_check(Run *run, const char *name, unsigned timeout_seconds, GError **error)
{
    if (run->late)
        return error_set(error, ERROR_SOURCE, "%s did not finish within %u s", name, timeout_seconds);
    if (run->output.overflowed)
        return error_set(error, ERROR_SOURCE, "%s printed more than %zu bytes", name, run->output.limit);
    if (run->read_failure != NULL)
        return error_set(error, ERROR_SOURCE, "cannot read the output of %s: %s", name, run->read_failure->message);
    if (!g_subprocess_get_if_exited(run->process))
        return error_set(error, ERROR_SOURCE, "%s was ended by signal %d", name,
                         g_subprocess_get_term_sig(run->process));
    if (!g_subprocess_get_successful(run->process)) {
        g_autofree char *said = g_strstrip(g_utf8_make_valid(run->messages.text->str, -1));
        return error_set(error, ERROR_SOURCE, "%s failed with status %d%s%s", name,
                         g_subprocess_get_exit_status(run->process), *said != '\0' ? ": " : "", said);
    }
    if (strlen(run->output.text->str) != run->output.text->len)
        return error_set(error, ERROR_SOURCE, "%s printed a NUL byte", name);
    return true;
}

static GSubprocess *program_start(const Program *program, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    for (const char *const *entry = program->environment; entry != NULL && *entry != NULL; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        g_subprocess_launcher_setenv(launcher, parts[0], parts[1], TRUE);
    }
    g_autoptr(GError) failure = NULL;
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, program->argv, &failure);
    if (process == NULL)
        error_set(error, ERROR_SOURCE, "cannot run %s: %s\nhint: install it, or add its folder to PATH",
                  program->argv[0], failure->message);
    return process;
}

char *program_run(const Program *program, GError **error)
{
    g_autoptr(GSubprocess) process = program_start(program, error);
    if (process == NULL)
        return NULL;

    g_autoptr(GCancellable) abandoned = g_cancellable_new();
    g_autoptr(GString) output = g_string_new("");
    g_autoptr(GString) messages = g_string_new("");
    Run run = {.process = process, .abandoned = abandoned};
    run.output = (Pipe){&run, output, program->output_limit != 0 ? program->output_limit : PROGRAM_OUTPUT_LIMIT, false};
    run.messages = (Pipe){&run, messages, QUOTED_BYTES, false};
    unsigned timeout_seconds = program->timeout_seconds != 0 ? program->timeout_seconds : PROGRAM_TIMEOUT_SECONDS;

    run_to_end(&run, timeout_seconds);
    bool succeeded = run_check(&run, program->argv[0], timeout_seconds, error);
    g_clear_error(&run.read_failure);
    return succeeded ? g_string_free(g_steal_pointer(&output), FALSE) : NULL;
}
