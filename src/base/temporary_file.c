#include "base/temporary_file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool temporary_file_fail(GError **error)
{
    return error_set(error, ERROR_SOURCE, "cannot use a temporary file in %s: %s\nhint: make room there, or set TMPDIR",
                     g_get_tmp_dir(), g_strerror(errno));
}

FILE *temporary_file_open(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "gpuledger-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    FILE *file = descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
    if (file == NULL && error != NULL)
        temporary_file_fail(error);
    return file;
}
