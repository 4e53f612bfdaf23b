/* logo.h: an image to embed in a page. */
#pragma once

#include "base/error.h"

/* The file as a data: URI, which the caller frees. It must be a whole PNG or JPEG of modest size; failures are
 * ERROR_INPUT. SVG is refused, since it can make a converter to PDF fetch other files. */
char *logo_read(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
