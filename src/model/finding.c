#include "model/finding.h"

static void finding_free(gpointer data)
{
    Finding *finding = data;
    g_free(finding->subject);
    g_free(finding->message);
    g_free(finding);
}

GPtrArray *findings_new(void)
{
    return g_ptr_array_new_with_free_func(finding_free);
}

Finding *findings_add(GPtrArray *findings, const FindingKind *kind, const char *subject, Window window, int64_t amount,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){kind->id, kind->severity, g_strdup(subject), window, amount, message, false};
    g_ptr_array_add(findings, finding);
    return finding;
}
