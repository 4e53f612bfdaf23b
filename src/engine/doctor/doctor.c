#include "engine/doctor/doctor.h"

#include <string.h>

static void diagnosis_clear(gpointer data)
{
    Diagnosis *diagnosis = data;
    g_free(diagnosis->detail);
    g_free(diagnosis->fix);
}

Checkup engine_doctor(const EngineSettings *settings, OtherFiles files)
{
    Checkup checkup = {.settings = settings, .diagnoses = g_array_new(FALSE, FALSE, sizeof(Diagnosis))};
    g_array_set_clear_func(checkup.diagnoses, diagnosis_clear);
    checkup_source(&checkup);
    checkup_files(&checkup, files);
    return checkup;
}

void checkup_clear(Checkup *checkup)
{
    g_array_unref(checkup->diagnoses);
}

void checkup_add(Checkup *checkup, const char *check, CheckStatus status, const char *format, ...)
{
    static const char hint_mark[] = "\nhint: ";
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    Diagnosis diagnosis = {check, checkup->cluster, status, g_utf8_make_valid(message, -1), NULL};
    char *hint = g_strrstr(diagnosis.detail, hint_mark);
    if (hint != NULL) {
        diagnosis.fix = g_strdup(hint + strlen(hint_mark));
        *hint = '\0';
    }
    g_array_append_val(checkup->diagnoses, diagnosis);
    if (status == CHECK_ERROR && checkup->exit_code == EXIT_DONE)
        checkup->exit_code = EXIT_ATTENTION;
}

void checkup_add_failure(Checkup *checkup, const char *check, const GError *failure)
{
    checkup_add(checkup, check, CHECK_ERROR, "%s", failure->message);
    if (checkup->exit_code == EXIT_ATTENTION)
        checkup->exit_code = (ExitCode)failure->code;
}
