/* login.h: how to reach a server, from the settings, the password file and slurmdbd.conf together. */
#pragma once

#include "model/source_settings.h"
#include "slurm/slurmdbd_conf.h"

/* Text is NULL where there is none. It points into the settings or into the last two members. Start from {0}. */
typedef struct {
    const char *socket, *host;
    uint32_t port;
    const char *user, *password, *database;
    bool tls;
    const char *tls_ca, *tls_ca_path, *tls_cert, *tls_key, *tls_cipher;
    uint32_t connect_timeout, read_timeout;

    SlurmdbdConf conf;
    char *password_from_file;
} Login;

/* A file that cannot be used is an ERROR_INPUT. */
bool login_resolve(const SourceSettings *settings, Login *login, GError **error);
void login_clear(Login *login);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Login, login_clear)
