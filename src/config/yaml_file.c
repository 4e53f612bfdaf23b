#include "config/yaml_file.h"

#include "base/error.h"
#include "base/strings.h"
#include "config/trusted_file.h"

#include <errno.h>
#include <string.h>
#include <yaml.h>

/* The limit on values counts an alias as all that it stands for, which stops a small file from unfolding into a huge
 * one. */
enum { SIZE_LIMIT_MIB = 8, SIZE_LIMIT = SIZE_LIMIT_MIB << 20, DEPTH_LIMIT = 16, VALUE_LIMIT = 1000000 };

typedef struct {
    const YamlValue *value;
    size_t value_count;
} Anchor;

typedef struct {
    YamlFile *yaml;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    GHashTable *anchors;
    size_t value_count;
    GError **error;
} Builder;

void *yaml_file_keep(YamlFile *yaml, void *block)
{
    g_ptr_array_add(yaml->blocks, block);
    return block;
}

YamlValue *yaml_value_new(YamlFile *yaml, YamlValue value)
{
    YamlValue *copy = yaml_file_keep(yaml, g_new(YamlValue, 1));
    *copy = value;
    return copy;
}

static bool builder_fail(const Builder *builder, const char *message)
{
    return error_set(builder->error, ERROR_INPUT, "%s:%zu: %s", builder->yaml->path, builder->event.start_mark.line + 1,
                     message);
}

static bool builder_advance(Builder *builder)
{
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return true;
    const yaml_parser_t *parser = &builder->parser;
    if (parser->error == YAML_READER_ERROR)
        return error_set(builder->error, ERROR_INPUT, "%s: %s at byte %zu\nhint: save the file as UTF-8 text",
                         builder->yaml->path, parser->problem, parser->problem_offset);
    return error_set(builder->error, ERROR_INPUT,
                     "%s:%zu: bad YAML: %s\nhint: indent with spaces, put a space after each ':', and quote text that "
                     "has ':', '#' or brackets",
                     builder->yaml->path, parser->problem_mark.line + 1,
                     parser->problem != NULL ? parser->problem : "out of memory");
}

static bool scalar_build(Builder *builder, YamlValue *value)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)builder->event.data.scalar.value;
    if (strlen(text) != builder->event.data.scalar.length)
        return builder_fail(builder, "a value has a NUL character");
    if (builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && g_strv_contains(nulls, text))
        return true;
    value->kind = YAML_KIND_TEXT;
    value->text = yaml_file_keep(builder->yaml, g_strdup(text));
    return true;
}

static bool alias_build(Builder *builder, YamlValue *value)
{
    const Anchor *anchor = g_hash_table_lookup(builder->anchors, builder->event.data.alias.anchor);
    if (anchor == NULL)
        return builder_fail(builder, "an alias has no anchor above it\nhint: quote text that starts with '*'");
    value->kind = anchor->value->kind;
    value->text = anchor->value->text;
    value->items = anchor->value->items;
    value->count = anchor->value->count;
    builder->value_count += anchor->value_count;
    return true;
}

void yaml_value_take_items(YamlFile *yaml, YamlValue *value, GPtrArray *items)
{
    value->count = items->len;
    value->items = yaml_file_keep(yaml, g_ptr_array_free(items, FALSE));
}

/* `<<: *defaults` supplies the keys that the map does not give itself. */
static bool map_merge(const YamlValue *merge, GHashTable *by_key, GPtrArray *items, GError **error)
{
    for (size_t i = 0; i < yaml_length(merge); i++) {
        const YamlValue *defaults = yaml_item(merge, i);
        if (defaults->kind != YAML_KIND_MAP)
            return yaml_fail(merge, error, "'<<' takes a map or a list of maps");
        for (size_t j = 0; j < defaults->count; j++) {
            if (g_hash_table_insert(by_key, (gpointer)defaults->items[j]->key, defaults->items[j]))
                g_ptr_array_add(items, defaults->items[j]);
        }
    }
    return true;
}

static YamlValue *value_build(Builder *builder, const char *key, int depth);

static bool list_build(Builder *builder, YamlValue *list, int depth)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    list->kind = YAML_KIND_LIST;
    while (builder_advance(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT) {
            yaml_value_take_items(builder->yaml, list, g_steal_pointer(&items));
            return true;
        }
        YamlValue *item = value_build(builder, list->key, depth + 1);
        if (item == NULL)
            break;
        g_ptr_array_add(items, item);
    }
    return false;
}

static YamlValue *entry_build(Builder *builder, int depth)
{
    const YamlValue *key = value_build(builder, "", depth + 1);
    if (key == NULL)
        return NULL;
    if (key->kind != YAML_KIND_TEXT) {
        yaml_fail(key, builder->error, "a key must be a name");
        return NULL;
    }
    YamlValue *entry = builder_advance(builder) ? value_build(builder, key->text, depth + 1) : NULL;
    if (entry != NULL)
        entry->line = key->line;
    return entry;
}

static bool map_build(Builder *builder, YamlValue *map, int depth)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    map->kind = YAML_KIND_MAP;
    while (builder_advance(builder)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT) {
            if (!map_merge(g_hash_table_lookup(by_key, "<<"), by_key, items, builder->error))
                break;
            yaml_value_take_items(builder->yaml, map, g_steal_pointer(&items));
            return true;
        }
        YamlValue *entry = entry_build(builder, depth);
        if (entry == NULL)
            break;
        const YamlValue *first = g_hash_table_lookup(by_key, entry->key);
        if (first != NULL)
            return yaml_fail(entry, builder->error, "'%.*s' is given twice, first on line %zu\nhint: keep one of them",
                             yaml_key_width(entry), entry->key, first->line);
        g_hash_table_insert(by_key, (gpointer)entry->key, entry);
        if (strcmp(entry->key, "<<") != 0)
            g_ptr_array_add(items, entry);
    }
    return false;
}

/* Builds the value that starts at the current event, and stops at its last. */
static YamlValue *value_build(Builder *builder, const char *key, int depth)
{
    const yaml_event_t *event = &builder->event;
    YamlValue *value = yaml_value_new(
        builder->yaml, (YamlValue){.file = builder->yaml->path, .line = event->start_mark.line + 1, .key = key});
    size_t count_before = builder->value_count++;
    g_autofree char *anchor_name = NULL;
    bool built = false;
    if (depth > DEPTH_LIMIT) {
        yaml_fail(value, builder->error, "values are nested more than %d deep", DEPTH_LIMIT);
    } else if (event->type == YAML_ALIAS_EVENT) {
        built = alias_build(builder, value);
    } else if (event->type == YAML_SCALAR_EVENT) {
        anchor_name = g_strdup((const char *)event->data.scalar.anchor);
        built = scalar_build(builder, value);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor_name = g_strdup((const char *)event->data.sequence_start.anchor);
        built = list_build(builder, value, depth);
    } else {
        anchor_name = g_strdup((const char *)event->data.mapping_start.anchor);
        built = map_build(builder, value, depth);
    }
    if (built && builder->value_count > VALUE_LIMIT)
        built = yaml_fail(value, builder->error, "with its aliases the file has more than %d values", VALUE_LIMIT);
    if (built && anchor_name != NULL) {
        Anchor *anchor = g_new(Anchor, 1);
        *anchor = (Anchor){value, builder->value_count - count_before};
        g_hash_table_insert(builder->anchors, g_steal_pointer(&anchor_name), anchor);
    }
    return built ? value : NULL;
}

static bool stream_build(Builder *builder)
{
    YamlFile *yaml = builder->yaml;
    while (builder_advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT) {
            if (yaml->root == NULL)
                yaml->root = yaml_value_new(yaml, (YamlValue){YAML_KIND_MAP, yaml->path, .line = 1, .key = ""});
            return true;
        }
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        YamlValue *root = builder_advance(builder) ? value_build(builder, "", 0) : NULL;
        if (root == NULL)
            break;
        if (root->kind == YAML_KIND_NULL)
            continue;
        if (yaml->root != NULL)
            return yaml_fail(root, builder->error, "a second YAML document starts here\nhint: remove the '---'");
        yaml->root = root;
    }
    return false;
}

YamlFile *yaml_file_new(const char *path, const char *text, size_t length)
{
    YamlFile *yaml = g_new0(YamlFile, 1);
    yaml->blocks = g_ptr_array_new_with_free_func(g_free);
    yaml->path = yaml_file_keep(yaml, g_strdup(path));
    yaml->digest = yaml_file_keep(yaml, g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, length));
    return yaml;
}

YamlFile *yaml_file_parse(const char *path, const char *text, size_t length, GError **error)
{
    g_autoptr(YamlFile) yaml = yaml_file_new(path, text, length);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Builder builder = {.yaml = yaml, .anchors = anchors, .error = error};
    yaml_parser_initialize(&builder.parser);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, length);
    bool built = stream_build(&builder);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return built ? g_steal_pointer(&yaml) : NULL;
}

/* `text` is NULL if the file could not be read, and errno then says why. */
static YamlFile *parse_contents(const char *path, const GString *text, GError **error)
{
    if (text == NULL)
        error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    else if (text->len > SIZE_LIMIT)
        error_set(error, ERROR_INPUT, "%s is larger than %d MiB\nhint: check that it is the YAML file", path,
                  SIZE_LIMIT_MIB);
    else
        return yaml_file_parse(path, text->str, text->len, error);
    return NULL;
}

YamlFile *yaml_file_load(const char *path, GError **error)
{
    g_autoptr(GString) text = file_read_start(path, SIZE_LIMIT + 1);
    return parse_contents(path, text, error);
}

YamlFile *yaml_file_load_trusted(const char *path, GError **error)
{
    FILE *file = trusted_file_open(path, error);
    if (file == NULL)
        return NULL;
    g_autoptr(GString) text = file_read_and_close(file, SIZE_LIMIT + 1);
    return parse_contents(path, text, error);
}

void yaml_file_free(YamlFile *yaml)
{
    g_ptr_array_unref(yaml->blocks);
    g_free(yaml);
}
