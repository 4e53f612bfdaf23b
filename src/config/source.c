#include "config/source.h"

#include "model/tres.h"

#include <string.h>

enum { DEFAULT_CONNECT_TIMEOUT = 10, DEFAULT_READ_TIMEOUT = 600 };

static bool source_check(const YamlValue *map, const SourceSettings *source, GError **error)
{
    for (size_t i = 0; source->dump != NULL && i < map->count; i++) {
        const YamlValue *other = map->items[i];
        if (other->kind != YAML_KIND_NULL && strcmp(other->key, "dump") != 0 && strcmp(other->key, "database") != 0 &&
            strcmp(other->key, "archives") != 0)
            return yaml_fail(other, error, "'%s' cannot go with 'dump'\nhint: name a dump or a server, not both",
                             other->key);
    }
    if (source->socket != NULL && source->host != NULL)
        return yaml_fail(yaml_get(map, "host"), error, "'host' cannot go with 'socket'\nhint: keep one of them");
    if ((source->tls_cert == NULL) != (source->tls_key == NULL))
        return yaml_fail(map, error, "'tls_cert' and 'tls_key' go together\nhint: give both or neither");
    if (!source->tls && (source->tls_ca != NULL || source->tls_cert != NULL))
        return yaml_fail(yaml_get(map, "tls"), error,
                         "'tls' is false, yet certificates are named\nhint: remove one or the other");
    return true;
}

static bool listing_entry_read(const YamlValue *value, SavedListing *listing, GError **error)
{
    static const char *const keys[] = {"file", "fields", NULL};
    if (value->kind != YAML_KIND_MAP)
        return yaml_read_path(value, &listing->file, error);
    if (!yaml_check_keys(value, keys, error) || yaml_require(value, "file", error) == NULL ||
        !yaml_read_path(yaml_get(value, "file"), &listing->file, error))
        return false;
    const YamlValue *fields = yaml_get(value, "fields");
    for (size_t i = 0; i < yaml_length(fields); i++) {
        const char *names = "";
        if (!yaml_read_text(yaml_item(fields, i), &names, error))
            return false;
        g_autofree char *earlier = listing->fields;
        listing->fields = earlier != NULL ? g_strconcat(earlier, ",", names, NULL) : g_strdup(names);
    }
    return true;
}

static bool archives_read(const YamlValue *source, char ***paths, GError **error)
{
    const YamlValue *list = yaml_get(source, "archives");
    if (yaml_length(list) == 0)
        return true;
    if (source->count == 1)
        return yaml_fail(
            list, error,
            "'archives' needs more, since the files have only numbers for GPUs\n"
            "hint: also name the server or a dump of its database, or give the numbers from `sacctmgr show "
            "tres`, as in `tres: {1001: gres/gpu}`");
    *paths = g_new0(char *, yaml_length(list) + 1);
    for (size_t i = 0; i < yaml_length(list); i++) {
        if (!yaml_read_path(yaml_item(list, i), &(*paths)[i], error))
            return false;
    }
    return true;
}

static bool sacct_source_read(const YamlValue *map, SourceSettings *source, GError **error)
{
    const YamlValue *files = yaml_get(map, "sacct"), *command = yaml_get(map, "command");
    const YamlValue *chosen = files != NULL ? files : command;
    for (size_t i = 0; chosen != NULL && i < map->count; i++) {
        const YamlValue *other = map->items[i];
        if (other != chosen && other->kind != YAML_KIND_NULL && strcmp(other->key, "archives") != 0 &&
            strcmp(other->key, "tres") != 0)
            return yaml_fail(other, error,
                             "'%s' cannot go with '%s'\nhint: name one source; a ledger can change to another later",
                             other->key, chosen->key);
    }
    if (files != NULL && yaml_length(files) == 0)
        return yaml_fail(files, error, "'sacct' names no file");
    source->listing_count = yaml_length(files);
    source->listings = g_new0(SavedListing, source->listing_count);
    for (size_t i = 0; i < source->listing_count; i++) {
        if (!listing_entry_read(yaml_item(files, i), &source->listings[i], error))
            return false;
    }
    if (!yaml_read_command(command, &source->command, error))
        return false;
    return command == NULL || g_str_has_suffix(source->command[g_strv_length(source->command) - 1], "sacct") ||
           yaml_fail(command, error,
                     "'command' must end in sacct\nhint: write `command: sacct`, or give its path; gpuledger adds the "
                     "options");
}

static bool tres_ids_read(const YamlValue *map, SourceSettings *source, GError **error)
{
    enum { FIRST_SITE_TRES = 1001 };
    const YamlValue *ids = yaml_get(map, "tres");
    if (ids == NULL)
        return true;
    if (source->archives == NULL || map->count != (yaml_get(map, "sacct") != NULL ? 3 : 2))
        return yaml_fail(ids, error,
                         "'tres' goes with 'archives' alone, or beside 'sacct'\nhint: a database names its own TRES");
    if (ids->kind != YAML_KIND_MAP || ids->count == 0)
        return yaml_fail(ids, error, "'tres' must map ids to names\nhint: write `tres: {1001: gres/gpu}`");
    source->tres = g_array_new(FALSE, FALSE, sizeof(TresId));
    for (size_t i = 0; i < ids->count; i++) {
        const YamlValue *item = ids->items[i];
        const char *name = NULL;
        guint64 id = 0;
        if (!yaml_read_text(item, &name, error))
            return false;
        const Tres *tres = name != NULL ? tres_from_name(name) : NULL;
        if (tres == NULL || !g_ascii_string_to_unsigned(item->key, 10, FIRST_SITE_TRES, G_MAXUINT32, &id, NULL))
            return yaml_fail(item, error,
                             "'%s' in 'tres' is not the id of a GPU, shard or MPS with its name\n"
                             "hint: list only those, as in `tres: {1001: gres/gpu, 1002: \"gres/gpu:a100\"}`",
                             item->key);
        FOR_EACH (const TresId, earlier, source->tres) {
            if (earlier->tres == tres)
                return yaml_fail(item, error, "%s has two ids in 'tres'\nhint: keep the right one", tres->name);
        }
        g_array_append_vals(source->tres, &(TresId){(uint32_t)id, tres}, 1);
    }
    return true;
}

bool source_settings_read(const YamlValue *map, SourceSettings *source, GError **error)
{
    static const char *const keys[] = {
        "socket", "host",    "port",     "user",    "password_file",   "database",     "dump",     "slurmdbd_conf",
        "tls",    "tls_ca",  "tls_cert", "tls_key", "connect_timeout", "read_timeout", "archives", "tres",
        "sacct",  "command", NULL};
    int64_t port = 0;
    source->tls = yaml_get(map, "tls_ca") != NULL || yaml_get(map, "tls_cert") != NULL;
    bool read =
        yaml_check_keys(map, keys, error) && yaml_read_path(yaml_get(map, "dump"), &source->dump, error) &&
        archives_read(map, &source->archives, error) && tres_ids_read(map, source, error) &&
        yaml_read_path(yaml_get(map, "slurmdbd_conf"), &source->slurmdbd_conf, error) &&
        yaml_read_path(yaml_get(map, "socket"), &source->socket, error) &&
        yaml_read_string(yaml_get(map, "host"), &source->host, error) &&
        yaml_read_integer(yaml_get(map, "port"), 1, G_MAXUINT16, &port, error) &&
        yaml_read_string(yaml_get(map, "user"), &source->user, error) &&
        yaml_read_path(yaml_get(map, "password_file"), &source->password_file, error) &&
        yaml_read_string(yaml_get(map, "database"), &source->database, error) &&
        yaml_read_bool(yaml_get(map, "tls"), &source->tls, error) &&
        yaml_read_path(yaml_get(map, "tls_ca"), &source->tls_ca, error) &&
        yaml_read_path(yaml_get(map, "tls_cert"), &source->tls_cert, error) &&
        yaml_read_path(yaml_get(map, "tls_key"), &source->tls_key, error) &&
        yaml_read_timeout(yaml_get(map, "connect_timeout"), DEFAULT_CONNECT_TIMEOUT, &source->connect_timeout, error) &&
        yaml_read_timeout(yaml_get(map, "read_timeout"), DEFAULT_READ_TIMEOUT, &source->read_timeout, error) &&
        sacct_source_read(map, source, error);
    source->port = (uint32_t)port;
    return read && (map == NULL || source_check(map, source, error));
}

void source_settings_clear(SourceSettings *source)
{
    char *const texts[] = {source->dump,     source->slurmdbd_conf, source->socket,   source->host,
                           source->user,     source->password_file, source->database, source->tls_ca,
                           source->tls_cert, source->tls_key};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (size_t i = 0; i < source->listing_count; i++) {
        g_free(source->listings[i].file);
        g_free(source->listings[i].fields);
    }
    g_free(source->listings);
    g_strfreev(source->command);
    g_strfreev(source->archives);
    g_clear_pointer(&source->tres, g_array_unref);
}
