#include "format/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct Output {
    FILE *stream;
    char *name;      /* for messages */
    char *path;      /* what `temporary` is to replace */
    char *temporary; /* NULL when writing in place, and once the file is in place */
};

static bool fail(const Output *output, int cause, GError **error)
{
    return error_set(error, ERROR_LEDGER,
                     "cannot write %s: %s\nhint: check that the destination exists, is writable and has room",
                     output->name, g_strerror(cause != 0 ? cause : EIO));
}

/* /dev/stdout leads to a regular file when the shell redirects it. Replacing that file would undo a >>. */
static bool is_open_as(const struct stat *file, int descriptor)
{
    struct stat open_file;
    return fstat(descriptor, &open_file) == 0 && open_file.st_dev == file->st_dev && open_file.st_ino == file->st_ino;
}

static FILE *open_temporary(Output *output, const char *path, const struct stat *existing)
{
    output->path = existing != NULL ? realpath(path, NULL) : g_strdup(path);
    if (output->path == NULL || (existing != NULL && access(output->path, W_OK) != 0))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *temporary = g_build_filename(folder, ".gpuledger-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, existing != NULL ? 0600 : 0666);
    if (descriptor < 0)
        return NULL;
    output->temporary = g_steal_pointer(&temporary);
    if (existing != NULL)
        fchmod(descriptor, existing->st_mode & 0777);
    return fdopen(descriptor, "w");
}

static FILE *open_path(Output *output, const char *path)
{
    struct stat existing;
    if (stat(path, &existing) != 0)
        return errno == ENOENT && path[0] != '\0' ? open_temporary(output, path, NULL) : NULL;
    if (is_open_as(&existing, STDOUT_FILENO))
        return stdout;
    if (!S_ISREG(existing.st_mode) || is_open_as(&existing, STDERR_FILENO))
        return fopen(path, "ae");
    return open_temporary(output, path, &existing);
}

Output *output_open(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);
    bool is_stdout = path == NULL || strcmp(path, "-") == 0;
    output->name = is_stdout ? g_strdup("to standard output") : g_strdup_printf("'%s'", path);
    output->stream = is_stdout ? stdout : open_path(output, path);
    if (output->stream == NULL) {
        fail(output, errno, error);
        return NULL;
    }
    return g_steal_pointer(&output);
}

FILE *output_stream(const Output *output)
{
    return output->stream;
}

bool output_finish(Output *output, GError **error)
{
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return fail(output, errno, error);
    if (output->stream == stdout)
        return true;
    if (output->temporary != NULL && fsync(fileno(output->stream)) != 0)
        return fail(output, errno, error);
    if (fclose(g_steal_pointer(&output->stream)) != 0)
        return fail(output, errno, error);
    if (output->temporary != NULL && rename(output->temporary, output->path) != 0)
        return fail(output, errno, error);
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

void output_free(Output *output)
{
    if (output->stream != NULL && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary != NULL)
        unlink(output->temporary);
    g_free(output->temporary);
    g_free(output->path);
    g_free(output->name);
    g_free(output);
}

bool output_save(const char *path, const void *bytes, size_t length, GError **error)
{
    g_autoptr(Output) output = output_open(path, error);
    if (output == NULL)
        return false;
    fwrite(bytes, 1, length, output->stream);
    return output_finish(output, error);
}
