/* check_files.c: the checks of slurmdbd's purge settings, of permissions, and of the ledger. */
#include "engine/doctor/doctor.h"

#include "slurm/slurmdbd_conf.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A long weekend of failed runs should lose nothing. */
enum { SHORTEST_SAFE_PURGE = 7 * DAY_SECONDS };

static void check_purges(Checkup *checkup)
{
    const char *path = checkup->settings->source != NULL ? checkup->settings->source->slurmdbd_conf : NULL;
    g_auto(SlurmdbdConf) conf = {0};
    if (path == NULL || !slurmdbd_conf_read(path, &conf, NULL)) {
        checkup_add(checkup, "purge", CHECK_SKIPPED, "the settings can be seen only through source.slurmdbd_conf");
        return;
    }
    g_autoptr(GString) settings = g_string_new("");
    guint before = checkup->diagnoses->len;
    for (const PurgeSetting *purge = conf.purges; purge < conf.purges + PURGE_KIND_COUNT; purge++) {
        if (purge->text == NULL)
            continue;
        g_string_append_printf(settings, " %s=%s", purge->key, purge->text);
        if (purge->seconds < SHORTEST_SAFE_PURGE)
            checkup_add(checkup, "purge", purge->seconds <= DAY_SECONDS ? CHECK_ERROR : CHECK_WARNING,
                        "with %s=%s, rows can be gone before a nightly run has read them\n"
                        "hint: set %s to 7days or more in %s, or run gpuledger more often",
                        purge->key, purge->text, purge->key, path);
    }
    if (checkup->diagnoses->len == before)
        checkup_add(checkup, "purge", CHECK_OK, "%s%s",
                    settings->len > 0 ? "rows outlast a week of missed runs:" : "slurmdbd purges nothing",
                    settings->str);
}

/* A file that is not there is left to the check that needs it. */
static void check_mode(Checkup *checkup, const char *path, bool is_secret)
{
    struct stat status;
    if (path == NULL || stat(path, &status) != 0 || (status.st_mode & (is_secret ? S_IROTH | S_IWOTH : S_IWOTH)) == 0)
        return;
    g_autofree char *quoted = g_shell_quote(path);
    checkup_add(checkup, "permissions", is_secret ? CHECK_WARNING : CHECK_ERROR,
                "%s %s, but anyone may %s it\nhint: chmod %s %s", path,
                is_secret ? "holds a secret" : "decides the figures", is_secret ? "read or change" : "change",
                is_secret ? "600" : "o-w", quoted);
}

/* The folder must be writable too, since SQLite's log and a file's replacement are made in it. */
static void check_writable(Checkup *checkup, const char *path)
{
    if (path == NULL)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    const char *blocked = access(folder, W_OK | X_OK) != 0 ? folder : NULL;
    if (blocked == NULL && access(path, W_OK) != 0 && errno != ENOENT)
        blocked = path;
    if (blocked == NULL)
        return;
    const char *reason = g_strerror(errno);
    g_autoptr(GError) failure = NULL;
    error_set(&failure, ERROR_LEDGER, "cannot write to %s: %s\nhint: create it for %s, or run as the user who owns it",
              blocked, reason, g_get_user_name());
    checkup_add_failure(checkup, "permissions", failure);
}

static void check_permissions(Checkup *checkup, OtherFiles files)
{
    const EngineSettings *settings = checkup->settings;
    const SourceSettings *source = settings->source != NULL ? settings->source : &(SourceSettings){0};
    const char *secrets[] = {source->password_file, source->slurmdbd_conf, source->tls_key, files.pseudonym_key_file};
    guint before = checkup->diagnoses->len;
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        check_mode(checkup, secrets[i], true);
    check_mode(checkup, settings->config_path, false);
    check_mode(checkup, settings->ledger_path, false);
    check_writable(checkup, settings->ledger_path);
    check_writable(checkup, files.metrics_file);
    if (checkup->diagnoses->len == before)
        checkup_add(checkup, "permissions", CHECK_OK, "secrets are private, and %s can write the ledger",
                    g_get_user_name());
}

static void check_ledger(Checkup *checkup)
{
    const char *path = checkup->settings->ledger_path;
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        checkup_add(checkup, "ledger", CHECK_OK, "the first run will create %s", path);
        return;
    }
    g_autoptr(GError) failure = NULL;
    const char *zone = NULL;
    const char *configured = calendar_zone(checkup->settings->calendar);
    if (!ledger_peek_timezone(path, &zone, &failure))
        checkup_add_failure(checkup, "ledger", failure);
    else if (zone != NULL && strcmp(zone, configured) != 0)
        checkup_add(checkup, "ledger", CHECK_WARNING,
                    "%s counts days in %s, not %s\nhint: correct `timezone`, or run gpuledger to count them again",
                    path, zone, configured);
    else
        checkup_add(checkup, "ledger", CHECK_OK, "%s can be read", path);
}

void checkup_files(Checkup *checkup, OtherFiles files)
{
    check_purges(checkup);
    check_permissions(checkup, files);
    check_ledger(checkup);
}
