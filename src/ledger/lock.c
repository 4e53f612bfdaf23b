#include "ledger/lock.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Two locks, so that a capture which happens to be writing delays a run instead of turning it away. */
enum { RUN_BYTE, WRITE_BYTE };

static bool lock_byte(int file, off_t byte, bool wait)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(file, wait ? F_OFD_SETLKW : F_OFD_SETLK, &lock) == 0;
}

int ledger_lock(const char *ledger_path, LedgerAccess access, GError **error)
{
    g_autofree char *path = g_strconcat(ledger_path, ".lock", NULL);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
        error_set(error, ERROR_LEDGER,
                  "cannot write the ledger %s: %s\nhint: its folder must exist and be writable by this user",
                  ledger_path, g_strerror(errno));
        return -1;
    }
    bool is_capture = access == LEDGER_CAPTURE;
    if ((is_capture || lock_byte(file, RUN_BYTE, false)) && lock_byte(file, WRITE_BYTE, !is_capture))
        return file;

    if (errno == EAGAIN || errno == EACCES)
        error_set(error, ERROR_BUSY, "another run holds the ledger %s\nhint: try again when it has ended", ledger_path);
    else
        error_set(error, ERROR_LEDGER, "cannot lock %s: %s\nhint: keep the ledger on a local file system", path,
                  g_strerror(errno));
    close(file);
    return -1;
}
