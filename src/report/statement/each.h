/* each.h: a folder with the statement of every award or every account, and an index. */
#pragma once

#include "report/statement/document.h"

typedef enum { EACH_AWARD, EACH_ACCOUNT } EachKind;

typedef struct {
    EachKind kind;
    const char *folder; /* is made if need be. Files of the same names are replaced, and others are left */
    const char *format; /* as for document_save() */
    Presentation presentation;
} EachRequest;

/* A statement that is refused gets a note and a line in the index, and counts in `*refused`. If there is no other,
 * its error is the result. */
bool statements_save_each(Selection *selection, const EachRequest *request, size_t *refused,
                          GError **error) G_GNUC_WARN_UNUSED_RESULT;
