/* source.h: the configuration's `source`. */
#pragma once

#include "config/yaml_file.h"
#include "model/source_settings.h"

/* `map` may be NULL, which gives the defaults. Clear `source` afterwards, also after a failure. */
bool source_settings_read(const YamlValue *map, SourceSettings *source, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void source_settings_clear(SourceSettings *source);
