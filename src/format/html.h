/* html.h: a self-contained page, with no script and nothing to fetch, built up in a GString. */
#pragma once

#include "format/table.h"

/* Starts a page, up to and including its masthead. `issuer` may be NULL. The caller owns the result. */
GString *html_begin(const char *issuer, const char *title, const char *subject);
/* The same with an image from logo_read(), or NULL. */
GString *html_begin_with_logo(const char *logo, const char *issuer, const char *title, const char *subject);
void html_end(GString *page, const char *footer);

/* `format` is markup. Whatever the arguments add is escaped, in text and in quoted attributes alike. */
void html_printf(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Escapes `text`. It offers a break at the joints of a long word, and wherever that goes on too long without one. */
void html_breakable(GString *page, const char *text);

/* Sentences that the reader must not miss; nothing if there are none. */
void html_cautions(GString *page, const GPtrArray *sentences);
/* The columns that a terminal shows, and the total. `id` may be NULL. */
void html_table(GString *page, const char *id, const Table *table);
