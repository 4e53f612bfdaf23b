#include "source/server/login.h"

#include "base/error.h"
#include "base/strings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Cloud databases use tokens of a few kilobytes as passwords. */
enum { PASSWORD_FILE_LIMIT = 16384, DEFAULT_PORT = 3306 };

static char *password_read(const char *path, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autoptr(GString) text = file_read_start(path, PASSWORD_FILE_LIMIT + 1);
    if (text == NULL) {
        const char *cause = g_strerror(errno);
        error_set(error, ERROR_INPUT,
                  "cannot read the password file %s: %s\nhint: check source.password_file, and that %s may read it",
                  path, cause, g_get_user_name());
        return NULL;
    }
    const char *password = text->str + (g_str_has_prefix(text->str, byte_order_mark) ? strlen(byte_order_mark) : 0);
    size_t line = strcspn(password, "\r\n");
    const char *end = password + line + strspn(password + line, "\r\n");
    if (text->len <= PASSWORD_FILE_LIMIT && end == text->str + text->len)
        return g_strndup(password, line);
    error_set(error, ERROR_INPUT,
              "the password file %s is not one line of text of at most %d bytes\nhint: put only the password in it",
              path, PASSWORD_FILE_LIMIT);
    return NULL;
}

static const char *either(const char *first, const char *second)
{
    return first != NULL ? first : second;
}

static bool password_resolve(const SourceSettings *settings, Login *login, GError **error)
{
    if (settings->password_file != NULL) {
        login->password = login->password_from_file = password_read(settings->password_file, error);
        return login->password != NULL;
    }
    /* slurmdbd's password is not sent in another user's name. */
    if (settings->user != NULL && g_strcmp0(settings->user, login->conf.user) != 0)
        return true;
    login->password = login->conf.password;
    if (login->password == NULL && login->conf.password_script != NULL)
        return error_set(error, ERROR_INPUT,
                         "%s has StoragePassScript, which gpuledger does not run\n"
                         "hint: set source.user and source.password_file",
                         settings->slurmdbd_conf);
    return true;
}

bool login_resolve(const SourceSettings *settings, Login *login, GError **error)
{
    const SlurmdbdConf *conf = &login->conf;
    if (settings->slurmdbd_conf != NULL && !slurmdbd_conf_read(settings->slurmdbd_conf, &login->conf, error))
        return false;
    bool has_address = settings->socket != NULL || settings->host != NULL;
    login->socket = has_address ? settings->socket : conf->socket;
    login->host = login->socket != NULL ? "localhost" : either(settings->host, either(conf->host, "localhost"));
    login->port = settings->port != 0 ? settings->port : conf->port != 0 ? conf->port : DEFAULT_PORT;
    login->user = either(settings->user, either(conf->user, g_get_user_name()));
    login->database = either(settings->database, either(conf->database, "slurm_acct_db"));
    login->tls_ca = either(settings->tls_ca, conf->tls_ca);
    login->tls_ca_path = conf->tls_ca_path;
    login->tls_cert = either(settings->tls_cert, conf->tls_cert);
    login->tls_key = either(settings->tls_key, conf->tls_key);
    login->tls_cipher = conf->tls_cipher;
    login->tls = settings->tls || login->tls_ca != NULL || login->tls_ca_path != NULL || login->tls_cert != NULL;
    login->connect_timeout = settings->connect_timeout;
    login->read_timeout = settings->read_timeout;
    return password_resolve(settings, login, error);
}

void login_clear(Login *login)
{
    slurmdbd_conf_clear(&login->conf);
    g_clear_pointer(&login->password_from_file, g_free);
}
