#include "slurm/slurmdbd_conf.h"

#include "base/error.h"
#include "base/window.h"
#include "slurm/conf_file.h"
#include "slurm/saved_text.h"

#include <string.h>

enum { SHORTEST_MONTH_SECONDS = 28 * DAY_SECONDS };

static const char *const purge_keys[PURGE_KIND_COUNT] = {"PurgeEventAfter", "PurgeJobAfter",     "PurgeResvAfter",
                                                         "PurgeStepAfter",  "PurgeSuspendAfter", "PurgeUsageAfter"};

typedef struct {
    SlurmdbdConf *conf;
    bool names_storage;
    bool has_bad_line;
} Reading;

static void text_replace(char **text, const char *value)
{
    if (value == NULL)
        return;
    g_free(*text);
    *text = value[0] != '\0' ? g_strdup(value) : NULL;
}

static void parameters_split(SlurmdbdConf *conf)
{
    const struct {
        const char *prefix;
        char **text;
    } parts[] = {{"SSL_CA=", &conf->tls_ca},
                 {"SSL_CAPATH=", &conf->tls_ca_path},
                 {"SSL_CERT=", &conf->tls_cert},
                 {"SSL_KEY=", &conf->tls_key},
                 {"SSL_CIPHER=", &conf->tls_cipher}};
    g_auto(GStrv) parameters = g_strsplit(conf->parameters, ",", -1);
    for (char **parameter = parameters; *parameter != NULL; parameter++) {
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
            if (g_ascii_strncasecmp(*parameter, parts[i].prefix, strlen(parts[i].prefix)) == 0)
                text_replace(parts[i].text, *parameter + strlen(parts[i].prefix));
        }
    }
}

/* A bare number is months. A value that is not an age, such as NONE, purges nothing. */
static void purge_read(PurgeSetting *purge, const char *value)
{
    char *unit = NULL;
    int64_t number = g_ascii_strtoll(value, &unit, 10);
    bool is_age = number > 0 && number <= G_MAXUINT16;
    char initial = g_ascii_tolower(*unit);
    int64_t scale = initial == 'h' ? HOUR_SECONDS : initial == 'd' ? DAY_SECONDS : SHORTEST_MONTH_SECONDS;
    text_replace(&purge->text, is_age ? value : "");
    purge->seconds = is_age ? number * scale : 0;
}

static bool settings_read(const ConfLine *line, Reading *reading, GError **error)
{
    SlurmdbdConf *conf = reading->conf;
    if (g_ascii_strncasecmp(line->pairs[0].key, "Storage", strlen("Storage")) == 0) {
        reading->names_storage = true;
        if (line->has_excess)
            return error_set(error, ERROR_INPUT, "%s is followed by stray text\nhint: quote a value that has spaces",
                             line->pairs[0].key);
    }
    text_replace(&conf->host, conf_line_get(line, "StorageHost"));
    text_replace(&conf->user, conf_line_get(line, "StorageUser"));
    text_replace(&conf->password, conf_line_get(line, "StoragePass"));
    text_replace(&conf->password_script, conf_line_get(line, "StoragePassScript"));
    text_replace(&conf->database, conf_line_get(line, "StorageLoc"));
    text_replace(&conf->parameters, conf_line_get(line, "StorageParameters"));
    for (PurgeKind kind = 0; kind < PURGE_KIND_COUNT; kind++) {
        const char *age = conf_line_get(line, purge_keys[kind]);
        if (age != NULL)
            purge_read(&conf->purges[kind], age);
    }
    const char *port = conf_line_get(line, "StoragePort");
    guint64 number = conf->port;
    if (port != NULL && !g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, &number, NULL))
        return error_set(error, ERROR_INPUT, "StoragePort is not a port number");
    conf->port = (uint32_t)number;
    return true;
}

static bool line_read(const ConfLine *line, void *context, GError **error)
{
    Reading *reading = context;
    reading->has_bad_line = !settings_read(line, reading, error);
    return !reading->has_bad_line;
}

/* Replaces the hint, since the obvious remedy for this file and for those that it includes stops slurmdbd. */
static bool refuse_unreadable(const GError *failure, GError **error)
{
    return error_set(error, ERROR_INPUT,
                     "%.*s\nhint: if source.slurmdbd_conf is the right path, do not change the file's owner or mode, "
                     "because most releases of slurmdbd then refuse to start. Remove source.slurmdbd_conf instead, and "
                     "set source.user and source.password_file for a database user that has only SELECT",
                     (int)strcspn(failure->message, "\n"), failure->message);
}

bool slurmdbd_conf_read(const char *path, SlurmdbdConf *conf, GError **error)
{
    static const char socket_prefix[] = "unix:";
    for (PurgeKind kind = 0; kind < PURGE_KIND_COUNT; kind++)
        conf->purges[kind].key = purge_keys[kind];
    Reading reading = {.conf = conf};
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = saved_text_read(path, &failure);
    if (text == NULL || !conf_text_visit(path, text, line_read, &reading, &failure))
        return reading.has_bad_line ? error_set(error, ERROR_INPUT, "%s", failure->message)
                                    : refuse_unreadable(failure, error);
    if (!reading.names_storage)
        return error_set(error, ERROR_INPUT, "%s has no Storage settings\nhint: name slurmdbd.conf, not slurm.conf",
                         path);
    if (conf->parameters != NULL)
        parameters_split(conf);
    if (conf->host != NULL && g_str_has_prefix(conf->host, socket_prefix)) {
        text_replace(&conf->socket, conf->host + strlen(socket_prefix));
        text_replace(&conf->host, "");
    }
    return true;
}

void slurmdbd_conf_clear(SlurmdbdConf *conf)
{
    char *const texts[] = {conf->host,       conf->user,      conf->password, conf->database,    conf->password_script,
                           conf->parameters, conf->socket,    conf->tls_ca,   conf->tls_ca_path, conf->tls_cert,
                           conf->tls_key,    conf->tls_cipher};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (PurgeKind kind = 0; kind < PURGE_KIND_COUNT; kind++)
        g_free(conf->purges[kind].text);
    *conf = (SlurmdbdConf){0};
}
