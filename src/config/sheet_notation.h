/* sheet_notation.h: dates and numbers as a spreadsheet shows them, rewritten as the configuration takes them.
 *
 * 03/04/2026 and 1.500 each have two meanings. A spreadsheet writes a whole file in one locale, so a 31/12/2026 or a
 * 0,5 elsewhere in the file settles them. Show every cell to a Notation first, then rewrite each. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Notation Notation;

/* `currency` is the configuration's, or NULL. It must outlive the result, which the caller owns. */
Notation *notation_new(const char *currency);
void notation_free(Notation *notation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notation, notation_free)

/* Whether there is a currency, and `unit` is neither its code nor its symbol. */
bool notation_is_foreign_currency(const Notation *notation, const char *unit);

typedef enum { NOTATION_DATE, NOTATION_NUMBER, NOTATION_MONEY } NotationKind;

void notation_observe(Notation *notation, NotationKind kind, const char *text);
/* The caller frees the result. Text in no known notation comes back as it is, for the reader of its key to judge.
 * NULL sets `error`, without a place: the text is still ambiguous, or is in another currency. */
char *notation_rewrite(const Notation *notation, NotationKind kind, const char *text,
                       GError **error) G_GNUC_WARN_UNUSED_RESULT;
