#include "model/cpus.h"

#include <string.h>

static int64_t count_of(CpuCounts counts, GresKind kind)
{
    int64_t count = kind == TRES_CPU ? counts.cpus : kind == TRES_MEMORY ? counts.memory_mb : counts.billing;
    return count >= 0 && count <= CPU_COUNT_LIMIT ? count : AMOUNT_UNKNOWN;
}

static CpuCounts counts_of_job(const JobRow *row)
{
    return (CpuCounts){row->cpus, row->memory_mb, row->billing};
}

int64_t job_row_count(const JobRow *row, GresKind kind)
{
    return count_of(counts_of_job(row), kind);
}

/* 0 unless the job's suspensions are known only by their length. */
static int64_t undated_seconds(const Job *job)
{
    for (size_t i = 0; job->presence == PRESENCE_LISTED && i < job->suspension_count; i++) {
        if (job->suspensions[i].start == SUSPENSION_UNDATED)
            return CLAMP(job->suspensions[i].end - SUSPENSION_UNDATED, 0, MIN(window_seconds(job->span), INT32_MAX));
    }
    return 0;
}

/* How many of them fall before `time`, if they are spread evenly. */
static int64_t undated_seconds_before(const Job *job, int64_t time)
{
    return undated_seconds(job) * window_overlap(job->span, (Window){0, time}) / MAX(1, window_seconds(job->span));
}

int64_t job_held_seconds(const Job *job, GresKind kind, Window window)
{
    int64_t seconds = window_seconds(window);
    if (kind != TRES_CPU || seconds == 0)
        return seconds;
    if (undated_seconds(job) > 0)
        return seconds - (undated_seconds_before(job, window.to) - undated_seconds_before(job, window.from));
    for (size_t i = 0; i < job->suspension_count; i++) {
        const SuspensionRow *suspension = &job->suspensions[i];
        if (suspension->start > SUSPENSION_UNDATED)
            seconds -=
                window_overlap(window, (Window){suspension->start, suspension->end != 0 ? suspension->end : TIME_MAX});
    }
    return MAX(seconds, 0);
}

static const Tres *tres_of_kind(GresKind kind)
{
    static _Thread_local const Tres *known[TRES_KIND_COUNT];
    if (known[kind] == NULL)
        known[kind] = tres_get(kind, NULL);
    return known[kind];
}

static TresSet *copy_with_cpus(const TresSet *set, CpuCounts counts)
{
    TresSet *copy = g_malloc0(sizeof(TresSet) + (set->length + TRES_KIND_COUNT - TRES_CPU) * sizeof(TresCount));
    memcpy(copy->items, set->items, set->length * sizeof(TresCount));
    copy->length = set->length;
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++) {
        if (count_of(counts, kind) > 0)
            copy->items[copy->length++] = (TresCount){tres_of_kind(kind), count_of(counts, kind)};
    }
    return copy;
}

const TresSet *tres_set_with_cpus(const TresSet *set, CpuCounts counts)
{
    g_autofree TresSet *copy = copy_with_cpus(set, counts);
    return tres_set_get(copy->items, copy->length);
}

void job_list_cpus_as_tres(Job *job)
{
    job->row.tres = job->own_tres = copy_with_cpus(job->row.tres, counts_of_job(&job->row));
}

void usage_row_count_planned_as_idle(UsageRow *row)
{
    if (row->tres->kind != TRES_CPU || row->count == 0)
        return;
    row->idle += row->planned;
    row->planned = row->overcommitted = 0;
}

static void add_seconds(CpuSeconds *sum, GresKind kind, int64_t seconds, bool is_unknown)
{
    sum->is_unknown[kind] |= is_unknown || __builtin_add_overflow(sum->seconds[kind], seconds, &sum->seconds[kind]);
}

void cpu_seconds_add_job(CpuSeconds *sum, const Job *job, Window window)
{
    int64_t outside = window_seconds(job->span) - window_seconds(window);
    sum->cpu_margin +=
        MIN(job->row.cpus, GRES_COUNT_LIMIT) * MIN(undated_seconds(job), MIN(window_seconds(window), outside));
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++) {
        int64_t count = job_row_count(&job->row, kind);
        int64_t seconds = 0;
        bool overflows = __builtin_mul_overflow(count, job_held_seconds(job, kind, window), &seconds);
        add_seconds(sum, kind, seconds, overflows || count == AMOUNT_UNKNOWN);
    }
}

void cpu_seconds_add(CpuSeconds *sum, const CpuSeconds *more)
{
    sum->cpu_margin += more->cpu_margin;
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++)
        add_seconds(sum, kind, more->seconds[kind], more->is_unknown[kind]);
}
