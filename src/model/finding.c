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

void findings_add(GPtrArray *findings, const char *id, Severity severity, const char *subject, Window window,
                  int64_t amount, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){id, severity, g_strdup(subject), window, amount, g_strdup_vprintf(format, arguments), false};
    va_end(arguments);
    g_ptr_array_add(findings, finding);
}

const char *severity_name(Severity severity)
{
    static const char *const names[] = {"notice", "warning", "error"};
    return names[severity];
}
