#include "config/trusted_file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool owner_is_trusted(const struct stat *status)
{
    return status->st_uid == geteuid() || status->st_uid == 0;
}

static bool check_trust(const char *path, int descriptor, GError **error)
{
    struct stat file, name;
    if (descriptor < 0 || fstat(descriptor, &file) != 0 || lstat(path, &name) != 0)
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    /* The owner of a link chooses which of the caller's files is read. */
    if (!owner_is_trusted(&file) || !owner_is_trusted(&name))
        return error_set(error, ERROR_INPUT,
                         "./%s belongs to another user (uid %u), and a configuration can name commands to run\n"
                         "hint: if you trust it, name it with --config %s; otherwise work in another folder",
                         path, (unsigned)(owner_is_trusted(&file) ? name.st_uid : file.st_uid), path);
    if (!S_ISREG(file.st_mode))
        return error_set(error, ERROR_INPUT, "./%s is not a plain file\nhint: name a configuration with --config FILE",
                         path);
    /* The group's bits also show whether an access control list lets anyone else write. */
    if ((file.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return error_set(error, ERROR_INPUT,
                         "other users can write to ./%s, and a configuration can name commands to run\n"
                         "hint: check what it says and run `chmod go-w %s`, or name it with --config %s",
                         path, path, path);
    return true;
}

FILE *trusted_file_open(const char *path, GError **error)
{
    /* Without O_NONBLOCK, a pipe of that name would hold the program up before it is checked. */
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (check_trust(path, descriptor, error)) {
        FILE *file = fdopen(descriptor, "rb");
        if (file != NULL)
            return file;
        error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    }
    if (descriptor >= 0)
        (void)close(descriptor);
    return NULL;
}
