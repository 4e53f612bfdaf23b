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

void finding_advise(Finding *finding, const char *advice)
{
    const char *text = advice != NULL ? advice : finding_kind_named(finding->id)->advice;
    g_autofree char *what_happened = finding->message;
    finding->message = g_strdup_printf("%s. %c%s.", what_happened, g_ascii_toupper(*text), text + 1);
}

NumberText amount_text(GresKind kind, int64_t seconds)
{
    static const char *const names[TRES_KIND_COUNT] = {"GPU", "shard", "MPS", "CPU", "MB", "billing"};
    int64_t size = ABS(seconds);
    NumberText amount;
    if (size < HOUR_SECONDS / 100)
        g_snprintf(amount.text, sizeof amount.text, "%d %s-second%s", (int)size, names[kind], size == 1 ? "" : "s");
    else
        g_snprintf(amount.text, sizeof amount.text, "%s %s-hours", text_hours(size).text, names[kind]);
    return amount;
}

NumberText job_amount_text(const JobRow *row, int64_t seconds)
{
    return job_row_holds_gres(row) ? amount_text(GRES_GPU, tres_set_total(row->tres, GRES_GPU) * seconds)
                                   : amount_text(TRES_CPU, MIN(row->cpus, GRES_COUNT_LIMIT) * seconds);
}
