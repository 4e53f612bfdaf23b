#include "format/output.h"

#include "base/containers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The hidden folder in which an OutputFolder's files wait. */
#define STAGE_PREFIX "/.gpuledger-files-"

struct OutputFolder {
    char *path, *stage;
    GPtrArray *names;
};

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

/* A staged file is only sent on its way. output_folder_finish() waits for it. */
static int sync_output(const Output *output)
{
    int descriptor = fileno(output->stream);
    return strstr(output->path, STAGE_PREFIX) != NULL ? sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE)
                                                      : fsync(descriptor);
}

bool output_finish(Output *output, GError **error)
{
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return fail(output, errno, error);
    if (output->stream == stdout)
        return true;
    if (output->temporary != NULL && sync_output(output) != 0)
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

static bool fail_in_folder(const char *path, GError **error)
{
    return error_set(error, ERROR_LEDGER, "cannot write '%s': %s\nhint: name a folder that is writable and has room",
                     path, g_strerror(errno));
}

OutputFolder *output_folder_open(const char *path, GError **error)
{
    g_autofree char *stage = g_strconcat(path, STAGE_PREFIX "XXXXXX", NULL);
    if (g_mkdir_with_parents(path, 0777) != 0 || g_mkdtemp(stage) == NULL) {
        fail_in_folder(path, error);
        return NULL;
    }
    OutputFolder *folder = g_new(OutputFolder, 1);
    *folder = (OutputFolder){g_strdup(path), g_steal_pointer(&stage), g_ptr_array_new_with_free_func(g_free)};
    return folder;
}

char *output_folder_add(OutputFolder *folder, const char *name)
{
    g_ptr_array_add(folder->names, g_strdup(name));
    return g_build_filename(folder->stage, name, NULL);
}

/* A file keeps the permissions of the one that it replaces. */
static bool make_ready(const char *staged, const char *path)
{
    int descriptor = open(staged, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct stat existing;
    if (stat(path, &existing) == 0 && S_ISREG(existing.st_mode))
        fchmod(descriptor, existing.st_mode & 0777);
    bool is_synced = fsync(descriptor) == 0;
    return close(descriptor) == 0 && is_synced;
}

static bool put_in_place(const char *staged, const char *path)
{
    return rename(staged, path) == 0;
}

static bool for_each_file(const OutputFolder *folder, bool (*step)(const char *, const char *), GError **error)
{
    FOR_EACH_POINTER (const char, name, folder->names) {
        g_autofree char *staged = g_build_filename(folder->stage, name, NULL);
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        if (!step(staged, path))
            return fail_in_folder(path, error);
    }
    return true;
}

bool output_folder_finish(OutputFolder *folder, GError **error)
{
    return for_each_file(folder, make_ready, error) && for_each_file(folder, put_in_place, error);
}

void output_folder_free(OutputFolder *folder)
{
    FOR_EACH_POINTER (const char, name, folder->names) {
        g_autofree char *staged = g_build_filename(folder->stage, name, NULL);
        unlink(staged);
    }
    rmdir(folder->stage);
    g_ptr_array_unref(folder->names);
    g_free(folder->stage);
    g_free(folder->path);
    g_free(folder);
}
