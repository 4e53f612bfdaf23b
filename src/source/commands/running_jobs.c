#include "source/commands/running_jobs.h"

#include "base/error.h"
#include "base/program.h"
#include "base/strings.h"
#include "slurm/saved_text.h"

#include <inttypes.h>

/* Keeps one job's text from making a capture ask the controller thousands of times. */
enum { SINGLE_QUERY_LIMIT = 32 };

typedef struct {
    const char *const *command;
    unsigned timeout_seconds;
    JobTextOrigin origin;
} Scontrol;

/* `job` is NULL for every job. scontrol prints times by SLURM_TIME_FORMAT, so a fresh secret in the format seals the
 * lines that are its own: no text that a user wrote earlier can hold it. */
static JobText *scontrol_show(const Scontrol *scontrol, const char *job, GError **error)
{
    g_autofree char *seal = g_strdup_printf("@%08" PRIx32 "%08" PRIx32, g_random_int(), g_random_int());
    g_autofree char *time_format = g_strconcat("SLURM_TIME_FORMAT=%s", seal, NULL);
    const char *const environment[] = {time_format, "SCONTROL_ALL=1", NULL};
    g_auto(GStrv) argv = strings_join(scontrol->command, (const char *[]){"-d", "show", "job", job, NULL});
    Program program = {(const char *const *)argv, environment, scontrol->timeout_seconds, 0};
    g_autofree char *text = program_run(&program, error);
    if (text == NULL)
        return NULL;
    saved_text_tidy(text);

    JobTextOrigin origin = scontrol->origin;
    origin.seal = seal;
    g_autoptr(GError) failure = NULL;
    JobText *jobs = scontrol_jobs_parse(&origin, text, &failure);
    if (jobs == NULL)
        error_set(error, ERROR_SOURCE, "%s", failure->message);
    return jobs;
}

static void job_show_alone(const Scontrol *scontrol, uint32_t id, JobText *jobs)
{
    g_autofree char *job = g_strdup_printf("%" PRIu32, id);
    /* It fails for an id that a user made up. */
    g_autoptr(JobText) alone = scontrol_show(scontrol, job, NULL);
    if (alone != NULL)
        captures_append(jobs->captures, alone->captures);
}

JobText *running_jobs_read(const char *const *scontrol, unsigned timeout_seconds, JobTextOrigin origin, GError **error)
{
    origin.name = "scontrol's output";
    Scontrol program = {scontrol, timeout_seconds, origin};
    JobText *jobs = scontrol_show(&program, NULL, error);
    if (jobs == NULL)
        return NULL;
    const GArray *doubtful = jobs->doubtful_ids;
    for (guint i = 0; i < MIN(doubtful->len, SINGLE_QUERY_LIMIT); i++)
        job_show_alone(&program, g_array_index(doubtful, uint32_t, i), jobs);
    if (doubtful->len > SINGLE_QUERY_LIMIT)
        strings_add(jobs->notes,
                    "%u possible jobs are skipped: the text of job %" PRIu32
                    " or of the job before it imitates records",
                    doubtful->len - SINGLE_QUERY_LIMIT, g_array_index(doubtful, uint32_t, 0));
    return jobs;
}
