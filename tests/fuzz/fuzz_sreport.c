#include "fuzz/fuzz.h"
#include "slurm/sreport.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Calendar *calendar;
    if (calendar == NULL)
        calendar = calendar_new("Europe/Berlin", NULL);
    g_autofree char *text = fuzz_text(data, size);
    for (ReportKind kind = REPORT_UTILIZATION; kind <= REPORT_ACCOUNTS; kind++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(PrintedReport) report = sreport_parse(text, "input", kind, calendar, &error);
        fuzz_check_outcome(report != NULL, error);
    }
    return 0;
}
