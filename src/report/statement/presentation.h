/* presentation.h: what a site adds to its statements, and which of their sections people get. */
#pragma once

#include "base/error.h"

/* Each is borrowed, and may be NULL. */
typedef struct {
    const char *logo; /* from logo_read() */
    const char *contact;
    const char *const *sections; /* ends with NULL; NULL for all */
} Presentation;

/* It is an ERROR_INPUT, which starts with `place`, unless each is a section's name. `sections` may be NULL. */
bool sections_check(const char *const *sections, const char *place, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* `id` is a section's name in JSON. */
bool presentation_has_section(const Presentation *presentation, const char *id);
