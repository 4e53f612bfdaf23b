#include "placement/conflicts.h"

#include <inttypes.h>

/* One wrong inventory file can put every node in conflict. The rest of a day's subjects share one finding. */
enum { SUBJECTS_PER_KIND = 50 };
static const char OTHER_SUBJECTS[] = "others";

static FindingKind conflict_kind(FindingCode code)
{
    bool is_guess = code == CONFLICT_GUESSED_STEP_TYPE;
    FindingKind kind = *finding_kind(is_guess ? FINDING_STEP_TYPE_MISMATCH : code);
    kind.severity = is_guess ? SEVERITY_NOTICE : kind.severity;
    return kind;
}

typedef struct {
    FindingKind kind;
    char *subject;
    char *message; /* of the first case */
    const Job *last_job;
    int64_t job_count, gpu_seconds;
} Conflict;

struct Conflicts {
    Window day;
    GPtrArray *list;        /* Conflict, in the order of their first cases */
    GHashTable *by_subject; /* "id subject" to Conflict */
    int subject_counts[FINDING_CODE_COUNT + 1];
};

Conflicts *conflicts_new(Window day)
{
    Conflicts *conflicts = g_new0(Conflicts, 1);
    conflicts->day = day;
    conflicts->list = g_ptr_array_new_with_free_func(g_free);
    conflicts->by_subject = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return conflicts;
}

static Conflict *conflict_of(Conflicts *conflicts, FindingCode code, const char *subject)
{
    g_autofree char *key = g_strconcat(conflict_kind(code).id, " ", subject, NULL);
    Conflict *conflict = g_hash_table_lookup(conflicts->by_subject, key);
    if (conflict != NULL)
        return conflict;
    if (subject != OTHER_SUBJECTS && conflicts->subject_counts[code]++ >= SUBJECTS_PER_KIND)
        return NULL;
    conflict = g_new(Conflict, 1);
    *conflict = (Conflict){.subject = g_strdup(subject)};
    g_ptr_array_add(conflicts->list, conflict);
    g_hash_table_insert(conflicts->by_subject, g_steal_pointer(&key), conflict);
    return conflict;
}

void conflicts_add(Conflicts *conflicts, FindingCode code, const Job *job, const char *node, int64_t gpu_seconds,
                   const char *format, ...)
{
    if (!window_contains(conflicts->day, job->span.from))
        return;
    JobLabel label = job_row_label(&job->row);
    g_autofree char *job_subject = node == NULL ? g_strconcat("job ", label.text, NULL) : NULL;
    Conflict *conflict = conflict_of(conflicts, code, node != NULL ? node : job_subject);
    if (conflict == NULL)
        conflict = conflict_of(conflicts, code, OTHER_SUBJECTS);

    if (conflict->message == NULL || conflict_kind(code).severity > conflict->kind.severity) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *detail = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        g_free(conflict->message);
        conflict->message = g_strdup_printf("job %s %s", label.text, detail);
        conflict->kind = conflict_kind(code);
    }
    if (conflict->last_job != job) {
        conflict->last_job = job;
        conflict->job_count++;
        conflict->gpu_seconds += MIN(gpu_seconds, INT64_MAX - conflict->gpu_seconds);
    }
}

void conflicts_finish(Conflicts *conflicts, GPtrArray *findings)
{
    FOR_EACH_POINTER (Conflict, conflict, conflicts->list) {
        char more[64] = "";
        if (conflict->job_count > 1)
            g_snprintf(more, sizeof more, " (and %" PRId64 " more like it that day)", conflict->job_count - 1);
        char stake[96] = "";
        if (conflict->gpu_seconds > 0)
            g_snprintf(stake, sizeof stake, ". This concerns %s", amount_text(GRES_GPU, conflict->gpu_seconds).text);
        finding_advise(findings_add(findings, &conflict->kind, conflict->subject, conflicts->day, conflict->gpu_seconds,
                                    "%s%s%s", conflict->message, more, stake),
                       NULL);
        g_free(conflict->subject);
        g_free(conflict->message);
    }
    g_ptr_array_unref(conflicts->list);
    g_hash_table_unref(conflicts->by_subject);
    g_free(conflicts);
}
