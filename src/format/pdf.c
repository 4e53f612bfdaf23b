#include "format/pdf.h"

#include "base/program.h"
#include "base/strings.h"
#include "format/output.h"

#include <string.h>
#include <unistd.h>

/* Readers of PDF look this far from the end for its last line. */
enum { TRAILER_BYTES = 1024 };

struct PdfDraft {
    PdfConverter converter;
    const char *destination;
    char *folder, *page, *pdf;
};

static bool check_installed(const char *program, GError **error)
{
    g_autofree char *found = g_find_program_in_path(program);
    return found != NULL ||
           error_set(error, ERROR_LEDGER,
                     "cannot make a PDF, since the program '%s' was not found\n"
                     "hint: install WeasyPrint (`apt install weasyprint`, or `dnf install weasyprint` from EPEL), or "
                     "name a converter as `pdf_command`; or write HTML and print it from a browser",
                     program);
}

PdfDraft *pdf_draft_new(PdfConverter converter, const char *path, GError **error)
{
    static const char *const weasyprint[] = {"weasyprint", "--quiet", NULL};
    converter.command = converter.command != NULL ? converter.command : weasyprint;
    if ((path == NULL || strcmp(path, "-") == 0) && isatty(STDOUT_FILENO)) {
        error_set(error, ERROR_INPUT, "a PDF cannot be shown on a terminal\nhint: name a file with --output");
        return NULL;
    }
    if (!check_installed(converter.command[0], error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    char *folder = g_dir_make_tmp("gpuledger-pdf-XXXXXX", &failure);
    if (folder == NULL) {
        error_set(error, ERROR_LEDGER, "cannot make a PDF: %s\nhint: set TMPDIR to a folder that is writable",
                  failure->message);
        return NULL;
    }
    PdfDraft *draft = g_new(PdfDraft, 1);
    *draft = (PdfDraft){converter, path, folder, g_build_filename(folder, "page.html", NULL),
                        g_build_filename(folder, "page.pdf", NULL)};
    return draft;
}

void pdf_draft_free(PdfDraft *draft)
{
    unlink(draft->page);
    unlink(draft->pdf);
    rmdir(draft->folder);
    g_free(draft->page);
    g_free(draft->pdf);
    g_free(draft->folder);
    g_free(draft);
}

const char *pdf_draft_page(const PdfDraft *draft)
{
    return draft->page;
}

static bool is_whole_pdf(const char *bytes, size_t length)
{
    size_t tail = MIN(length, TRAILER_BYTES);
    return g_str_has_prefix(bytes, "%PDF-") && memmem(bytes + length - tail, tail, "%%EOF", strlen("%%EOF")) != NULL;
}

bool pdf_draft_finish(const PdfDraft *draft, GError **error)
{
    g_auto(GStrv) argv = strings_join(draft->converter.command, (const char *[]){draft->page, draft->pdf, NULL});
    g_autoptr(GError) failure = NULL;
    g_autofree char *printed = program_run(
        &(Program){.argv = (const char *const *)argv, .timeout_seconds = draft->converter.timeout}, &failure);
    if (printed == NULL)
        return error_set(error, ERROR_LEDGER, "cannot make a PDF: %s", failure->message);
    g_autofree char *bytes = NULL;
    size_t length = 0;
    if (!g_file_get_contents(draft->pdf, &bytes, &length, NULL) || !is_whole_pdf(bytes, length))
        return error_set(error, ERROR_LEDGER,
                         "%s did not write a whole PDF\n"
                         "hint: `pdf_command` is given two more arguments: the HTML file to read and the PDF to write",
                         argv[0]);
    return output_save(draft->destination, bytes, length, error);
}

bool pdf_save(PdfConverter converter, const GString *page, const char *path, GError **error)
{
    g_autoptr(PdfDraft) draft = pdf_draft_new(converter, path, error);
    return draft != NULL && output_save(draft->page, page->str, page->len, error) && pdf_draft_finish(draft, error);
}
