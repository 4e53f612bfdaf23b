#include "source/commands/sreport.h"

#include "base/program.h"
#include "base/strings.h"
#include "slurm/sreport.h"

PrintedReport *sreport_run(char *const *command, unsigned timeout_seconds, const SreportQuestion *question,
                           GError **error)
{
    const Calendar *calendar = question->calendar;
    ReportKind kind = question->kind;
    Window window = question->window;
    g_autofree char *tres = g_strconcat("--tres=", question->tres, NULL);
    g_autofree char *cluster = g_strconcat("cluster=", question->cluster, NULL);
    g_autofree char *start = g_strconcat("start=", calendar_format_local(calendar, window.from).text, NULL);
    g_autofree char *end = g_strconcat("end=", calendar_format_local(calendar, window.to).text, NULL);
    g_autofree char *zone = g_strconcat("TZ=", calendar_zone(calendar), NULL);
    /* These field names mean the same in every release, which the default layout's do not. */
    const char *format = kind == REPORT_ACCOUNTS
                             ? "format=Cluster,Account,Login,TresName,Used"
                             : "format=Cluster,TresName,Allocated,Down,PlannedDown,Idle,Reserved,Reported";
    const char *arguments[] = {"--local", "-P",  "-t", "seconds", tres, "cluster", sreport_report_name(kind),
                               cluster,   start, end,  format,    NULL};

    g_auto(GStrv) argv =
        strings_join(command != NULL ? (const char *const *)command : (const char *[]){"sreport", NULL}, arguments);
    Program program = {.argv = (const char *const *)argv,
                       .environment = (const char *const[]){zone, "SLURM_TIME_FORMAT=standard", NULL},
                       .timeout_seconds = timeout_seconds};
    g_autofree char *text = program_run(&program, error);
    return text != NULL ? sreport_parse(text, "sreport's output", kind, calendar, error) : NULL;
}
