/* pdf.h: a PDF, made from an HTML page by another program. Failures are ERROR_LEDGER, as for any output. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    const char *const *command; /* gets the paths of the page and of the PDF after its own words; NULL for WeasyPrint */
    uint32_t timeout;           /* seconds */
} PdfConverter;

/* A private folder for the page and its PDF, which lasts until it is freed. */
typedef struct PdfDraft PdfDraft;

/* `path` is where the PDF is to go, as for output_open(). Refuses a terminal, and a converter that is not installed. */
PdfDraft *pdf_draft_new(PdfConverter converter, const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
void pdf_draft_free(PdfDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PdfDraft, pdf_draft_free)

/* The path at which to write the HTML. */
const char *pdf_draft_page(const PdfDraft *draft);
/* Converts the page, and writes the PDF whole or not at all. */
bool pdf_draft_finish(const PdfDraft *draft, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* All three steps, for a page in memory. */
bool pdf_save(PdfConverter converter, const GString *page, const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
