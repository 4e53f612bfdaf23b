#include "source/dump/dump_file.h"

#include "base/input.h"
#include "source/dump/prefetch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DUMP_HINT "\nhint: give mysqldump's own output, plain or with gzip, bzip2, xz or zstd"

struct DumpFile {
    char *path;
    int descriptor;
    struct stat opened;
    Input *input; /* of the latest pass; NULL before the first */
    bool is_at_start;
};

DumpFile *dump_file_open(const char *path, GError **error)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        error_set(error, ERROR_SOURCE, "cannot read the dump %s: %s\nhint: check source.dump", path, g_strerror(errno));
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        close(descriptor);
        error_set(error, ERROR_SOURCE, "the dump %s is not a regular file" DUMP_HINT, path);
        return NULL;
    }
    DumpFile *file = g_new(DumpFile, 1);
    *file = (DumpFile){.path = g_strdup(path), .descriptor = descriptor, .opened = status};
    return file;
}

void dump_file_close(DumpFile *file)
{
    if (file == NULL)
        return;
    input_close(file->input);
    close(file->descriptor);
    g_free(file->path);
    g_free(file);
}

/* What the file is, if it is something that a dump is often mistaken for; else NULL. */
static const char *foreign_format(const char *start, size_t length)
{
    if (length == 0)
        return "empty";
    if (length >= 4 && memcmp(start, "PK\003\004", 4) == 0)
        return "a zip archive";
    if (length >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
        return "UTF-16 text";
    return NULL;
}

static gssize file_read(void *context, char *buffer, size_t size, GError **error)
{
    DumpFile *file = context;
    gssize count = input_read(file->input, buffer, size, error);
    const char *format = file->is_at_start && count >= 0 ? foreign_format(buffer, (size_t)count) : NULL;
    file->is_at_start = false;
    if (format == NULL)
        return count;
    error_set(error, ERROR_SOURCE, "the dump is %s" DUMP_HINT, format);
    return -1;
}

/* Each pass reads the file that was opened, even if another has taken its name since. */
static bool file_rewind(DumpFile *file, GError **error)
{
    g_clear_pointer(&file->input, input_close);
    int copy = lseek(file->descriptor, 0, SEEK_SET) == 0 ? fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return error_set(error, ERROR_SOURCE, "cannot read the dump: %s", g_strerror(errno));
    file->input = input_open_descriptor(copy, "the dump", ERROR_SOURCE, error);
    file->is_at_start = true;
    return file->input != NULL;
}

static bool file_check_unchanged(const DumpFile *file, GError **error)
{
    struct stat now;
    if (fstat(file->descriptor, &now) == 0 && now.st_size == file->opened.st_size &&
        now.st_mtim.tv_sec == file->opened.st_mtim.tv_sec && now.st_mtim.tv_nsec == file->opened.st_mtim.tv_nsec)
        return true;
    return error_set(error, ERROR_SOURCE, "the dump %s changed while it was read\nhint: wait until it is complete",
                     file->path);
}

bool dump_file_parse(DumpFile *file, const DumpVisitor *visitor, bool *has_ending, GError **error)
{
    if (!file_check_unchanged(file, error))
        return false;
    bool parsed = file_rewind(file, error);
    if (parsed) {
        Prefetch *prefetch = prefetch_start(file_read, file);
        parsed = dump_parse(prefetch_read, prefetch, visitor, has_ending, error);
        prefetch_stop(prefetch);
    }
    if (parsed)
        return file_check_unchanged(file, error);
    g_prefix_error(error, "%s: ", file->path);
    return false;
}

double dump_file_progress(const DumpFile *file)
{
    return input_progress(file->input);
}
