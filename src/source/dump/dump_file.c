#include "source/dump/dump_file.h"

#include "base/error.h"
#include "source/dump/prefetch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct DumpFile {
    char *path;
    int descriptor; /* owned by `stream` */
    gzFile stream;
    struct stat opened;
    _Atomic double progress; /* written by the thread that unpacks */
};

/* What the file is, if it is something that a dump is often mistaken for; else NULL. */
static const char *foreign_format(int descriptor)
{
    static const struct {
        const char *magic, *format;
    } formats[] = {
        {"\xfd"
         "7zXZ",
         "compressed with xz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
        {"BZh", "compressed with bzip2"},
        {"PK\003\004", "a zip archive"},
        {"\xff\xfe", "UTF-16 text"},
        {"\xfe\xff", "UTF-16 text"},
    };
    char head[8] = "";
    if (pread(descriptor, head, sizeof head - 1, 0) == 0)
        return "empty";
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_has_prefix(head, formats[i].magic))
            return formats[i].format;
    }
    return NULL;
}

DumpFile *dump_file_open(const char *path, GError **error)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        error_set(error, ERROR_SOURCE, "cannot read the dump %s: %s\nhint: check source.dump", path, g_strerror(errno));
        return NULL;
    }
    const char *format = S_ISREG(status.st_mode) ? foreign_format(descriptor) : "not a regular file";
    if (format != NULL) {
        close(descriptor);
        error_set(error, ERROR_SOURCE, "the dump %s is %s\nhint: give mysqldump's own output as a .sql or .sql.gz file",
                  path, format);
        return NULL;
    }
    DumpFile *file = g_new(DumpFile, 1);
    *file = (DumpFile){g_strdup(path), descriptor, gzdopen(descriptor, "rb"), status, 0};
    gzbuffer(file->stream, 64 << 10);
    return file;
}

void dump_file_close(DumpFile *file)
{
    if (file == NULL)
        return;
    gzclose(file->stream);
    g_free(file->path);
    g_free(file);
}

static gssize file_read(void *context, char *buffer, size_t size, GError **error)
{
    DumpFile *file = context;
    int count = gzread(file->stream, buffer, (unsigned)size);
    int saved_errno = errno;
    int status = Z_OK;
    gzerror(file->stream, &status);
    file->progress = (double)gzoffset(file->stream) / (double)file->opened.st_size;
    if (count > 0 || status == Z_OK)
        return count;
    if (status == Z_ERRNO)
        error_set(error, ERROR_SOURCE, "cannot read on: %s", g_strerror(saved_errno));
    else
        error_set(error, ERROR_SOURCE, "the dump is %s\nhint: copy the dump again, or make a new one with mysqldump",
                  status == Z_BUF_ERROR ? "truncated: its gzip data ends early" : "corrupt: its gzip data is damaged");
    return -1;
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
    gzrewind(file->stream);
    Prefetch *prefetch = prefetch_start(file_read, file);
    bool parsed = dump_parse(prefetch_read, prefetch, visitor, has_ending, error);
    prefetch_stop(prefetch);
    if (parsed)
        return file_check_unchanged(file, error);
    g_prefix_error(error, "%s: ", file->path);
    return false;
}

double dump_file_progress(const DumpFile *file)
{
    return file->progress;
}
