#include "base/input.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_SIZE = 128 << 10 };

/* libarchive does not check gzip's checksum, and would pass a changed digit. So the file goes through zlib first,
 * which unpacks gzip, checks it, and hands everything else on as it is. */
struct Input {
    char *name;
    ExitCode code;
    gzFile file;
    struct archive *archive;
    bool is_empty;
    int64_t size; /* 0 for a pipe */
    _Atomic double progress;
    int read_errno; /* why the file itself could not be read, or 0 */
    char block[BLOCK_SIZE];
};

static la_ssize_t block_read(struct archive *archive, void *context, const void **block)
{
    Input *input = context;
    int count = gzread(input->file, input->block, sizeof input->block);
    int saved_errno = errno;
    int status = Z_OK;
    gzerror(input->file, &status);
    *block = input->block;
    if (input->size > 0)
        input->progress = (double)gzoffset(input->file) / (double)input->size;
    if (count > 0 || status == Z_OK)
        return count;
    input->read_errno = status == Z_ERRNO ? saved_errno : 0;
    archive_set_error(archive, EIO, "%s", status == Z_BUF_ERROR ? "truncated gzip input" : "corrupt gzip input");
    return ARCHIVE_FATAL;
}

static void failure_report(const Input *input, GError **error)
{
    const char *cause = archive_error_string(input->archive);
    if (input->read_errno != 0)
        error_set(error, input->code, "cannot read %s: %s", input->name, g_strerror(input->read_errno));
    else
        error_set(error, input->code, "%s is damaged or cut short: %s\nhint: copy it again, or make it anew",
                  input->name, cause != NULL ? cause : "it cannot be unpacked");
}

Input *input_open(const char *path, ExitCode code, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    int descriptor = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        return input_open_descriptor(descriptor, name, code, error);
    error_set(error, code, "cannot read %s: %s", name, g_strerror(errno));
    return NULL;
}

Input *input_open_descriptor(int descriptor, const char *name, ExitCode code, GError **error)
{
    struct stat status;
    g_autoptr(Input) input = g_new0(Input, 1);
    input->name = g_strdup(name);
    input->code = code;
    input->size = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    input->file = gzdopen(descriptor, "rb");
    gzbuffer(input->file, BLOCK_SIZE / 2);
    input->archive = archive_read_new();
    archive_read_support_filter_bzip2(input->archive);
    archive_read_support_filter_xz(input->archive);
    archive_read_support_filter_zstd(input->archive);
    archive_read_support_format_raw(input->archive);
    archive_read_support_format_empty(input->archive);

    struct archive_entry *entry = NULL;
    int result = archive_read_open(input->archive, input, NULL, block_read, NULL);
    if (result == ARCHIVE_OK)
        result = archive_read_next_header(input->archive, &entry);
    input->is_empty = result == ARCHIVE_EOF;
    if (result == ARCHIVE_OK || input->is_empty)
        return g_steal_pointer(&input);
    failure_report(input, error);
    return NULL;
}

void input_close(Input *input)
{
    if (input == NULL)
        return;
    archive_read_free(input->archive);
    gzclose(input->file);
    g_free(input->name);
    g_free(input);
}

gssize input_read(Input *input, void *buffer, size_t size, GError **error)
{
    la_ssize_t count = input->is_empty ? 0 : archive_read_data(input->archive, buffer, size);
    if (count >= 0)
        return count;
    failure_report(input, error);
    return -1;
}

const char *input_name(const Input *input)
{
    return input->name;
}

double input_progress(const Input *input)
{
    return input->progress;
}
