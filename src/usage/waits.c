#include "usage/waits.h"

#include "base/windows.h"

/* Whether a job had the type: surely, by the best estimate only, or possibly though not by that estimate. */
typedef enum { HAD_SURELY, HAD_PROBABLY, HAD_POSSIBLY, HAD_COUNT } Certainty;

typedef struct {
    const char *type;
    GArray *seconds[HAD_COUNT]; /* uint32_t */
    uint32_t longest;
    int64_t unknown;
} Sample;

struct Waits {
    GArray *types; /* Sample */
    Sample all;
    GArray *unrecorded;
    GHashTable *resizes; /* a resize_key() for each row that ended in one */
};

static void sample_start(Sample *sample)
{
    for (Certainty had = 0; had < HAD_COUNT; had++)
        sample->seconds[had] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

static void sample_clear(void *sample)
{
    for (Certainty had = 0; had < HAD_COUNT; had++)
        g_array_unref(((Sample *)sample)->seconds[had]);
}

Waits *waits_new(void)
{
    Waits *waits = g_new(Waits, 1);
    *waits = (Waits){.types = g_array_new(FALSE, FALSE, sizeof(Sample)),
                     .resizes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    g_array_set_clear_func(waits->types, sample_clear);
    sample_start(&waits->all);
    return waits;
}

void waits_free(Waits *waits)
{
    g_array_unref(waits->types);
    sample_clear(&waits->all);
    g_clear_pointer(&waits->unrecorded, g_array_unref);
    g_hash_table_unref(waits->resizes);
    g_free(waits);
}

void waits_begin_cluster(Waits *waits, GArray *unrecorded)
{
    g_clear_pointer(&waits->unrecorded, g_array_unref);
    waits->unrecorded = g_array_ref(unrecorded);
    g_hash_table_remove_all(waits->resizes);
}

static uint64_t resize_key(const JobRow *row, int64_t time)
{
    return (uint64_t)time << 32 | row->id;
}

static void note_resize(Waits *waits, const JobRow *row)
{
    uint64_t *key = g_new(uint64_t, 1);
    *key = resize_key(row, row->end);
    g_hash_table_add(waits->resizes, key);
}

/* The row after a resize is submitted at that moment. The jobs of a closed period lack `follows_resize`. */
static bool continues_a_run(const Waits *waits, const Job *job)
{
    uint64_t key = resize_key(&job->row, job->row.submit);
    return job->follows_resize || job->row.start < job->row.submit || g_hash_table_contains(waits->resizes, &key);
}

/* Holding a running job erases its eligible time, and releasing it sets a later one. */
static int64_t wait_of(const Waits *waits, const JobRow *row)
{
    bool is_known = row->eligible > 0 && row->eligible <= row->start &&
                    !windows_overlap(waits->unrecorded, (Window){row->start, row->start + 1});
    return is_known ? row->start - row->eligible : AMOUNT_UNKNOWN;
}

static void sample_add(Sample *sample, Certainty had, int64_t wait)
{
    if (wait == AMOUNT_UNKNOWN) {
        sample->unknown += had != HAD_POSSIBLY;
        return;
    }
    uint32_t seconds = (uint32_t)MIN(wait, UINT32_MAX);
    g_array_append_val(sample->seconds[had], seconds);
    sample->longest = MAX(sample->longest, seconds);
}

static bool may_hold_gpus(const Holding *holding)
{
    return holding->kind == GRES_GPU && holding->bounds.max > 0;
}

static void add_types(Waits *waits, const Job *job, int64_t wait)
{
    const Holding *end = job->holdings + job->holding_count;
    for (const Holding *holding = job->holdings; holding != end; holding++) {
        bool is_new = may_hold_gpus(holding);
        for (const Holding *earlier = holding; is_new && earlier-- != job->holdings;)
            is_new = !may_hold_gpus(earlier) || earlier->type != holding->type;
        if (!is_new)
            continue;
        Certainty had = holding->of_type.min > 0 ? HAD_SURELY : HAD_POSSIBLY;
        for (const Holding *later = holding; had == HAD_POSSIBLY && later != end; later++)
            had = may_hold_gpus(later) && later->type == holding->type && later->count > 0 ? HAD_PROBABLY : had;
        Sample *sample = array_element_for(waits->types, holding->type);
        if (sample->seconds[0] == NULL)
            sample_start(sample);
        sample_add(sample, had, wait);
    }
}

static bool is_first_with_gpus(const Job *job, const Holding *holding)
{
    for (const Holding *earlier = holding; earlier != job->holdings;) {
        if (may_hold_gpus(--earlier))
            return false;
    }
    return may_hold_gpus(holding);
}

void waits_add_part(const UsagePart *part, void *context)
{
    Waits *waits = context;
    const Job *job = part->job;
    if (!is_first_with_gpus(job, part->holding))
        return;
    if (job->row.state == JOB_STATE_RESIZING)
        note_resize(waits, &job->row);
    if (part->window.from != job->span.from || continues_a_run(waits, job))
        return;
    int64_t wait = wait_of(waits, &job->row);
    sample_add(&waits->all, HAD_SURELY, wait);
    add_types(waits, job, wait);
}

static int64_t count_up_to(const GArray *seconds, int64_t limit)
{
    int64_t count = 0;
    FOR_EACH (const uint32_t, wait, seconds)
        count += *wait <= limit;
    return count;
}

/* Which of the jobs that are not sure to have had the type are taken. */
typedef enum { TAKE_PROBABLE, TAKE_SHORT_WAITS, TAKE_LONG_WAITS } Choice;

static bool reaches(const Sample *sample, Choice choice, int percent, int64_t limit)
{
    int64_t within = 0, beyond = 0;
    for (Certainty had = 0; had < (choice == TAKE_PROBABLE ? HAD_POSSIBLY : HAD_COUNT); had++) {
        int64_t count = count_up_to(sample->seconds[had], limit);
        within += had == HAD_SURELY || choice != TAKE_LONG_WAITS ? count : 0;
        beyond += had == HAD_SURELY || choice != TAKE_SHORT_WAITS ? sample->seconds[had]->len - count : 0;
    }
    return within > 0 && within * 100 >= (within + beyond) * percent;
}

/* Bisecting is quicker than sorting millions of waits, and needs no copy. */
static int64_t find_limit(const Sample *sample, Choice choice, int percent)
{
    int64_t low = 0;
    for (int64_t high = sample->longest; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (reaches(sample, choice, percent, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static BoundedSeconds percentile(const Sample *sample, int percent)
{
    int64_t best = find_limit(sample, TAKE_PROBABLE, percent);
    if (sample->seconds[HAD_PROBABLY]->len + sample->seconds[HAD_POSSIBLY]->len == 0)
        return (BoundedSeconds){best, best, best};
    return (BoundedSeconds){best, find_limit(sample, TAKE_SHORT_WAITS, percent),
                            find_limit(sample, TAKE_LONG_WAITS, percent)};
}

static WaitLine line_of(const Sample *sample)
{
    return (WaitLine){sample->type, (int64_t)sample->seconds[HAD_SURELY]->len + sample->seconds[HAD_PROBABLY]->len,
                      sample->unknown, percentile(sample, 50), percentile(sample, 90)};
}

GArray *waits_by_type(const Waits *waits)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(WaitLine));
    FOR_EACH (const Sample, sample, waits->types) {
        WaitLine line = line_of(sample);
        if (line.jobs + line.unknown > 0)
            g_array_append_val(lines, line);
    }
    return lines;
}

WaitLine waits_in_all(const Waits *waits)
{
    return line_of(&waits->all);
}
