/* formats.h: which format a command writes, from --format and the extension of --output. */
#pragma once

#include "base/error.h"

/* A command's own formats, such as "table,csv,html", with pdf if it has html. The caller frees the list. */
char *formats_offered(const char *own);
/* Sets `*format` to one of `offered`, interned. `asked` and `path` may be NULL. It is an ERROR_INPUT if the path's
 * extension stands for another format. */
bool format_choose(const char *offered, const char *asked, const char *path, const char **format,
                   GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Whether a list with commas has this word. */
bool formats_have(const char *list, const char *format);
