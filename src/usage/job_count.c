#include "usage/job_count.h"

#include "base/sorter.h"
#include "usage/job_identity.h"

/* Little, since one pass can fill hundreds of statements. */
enum { SORT_MEMORY = 256 << 10 };

typedef struct {
    JobTotals *totals;
    const char *user;
    uint32_t id, life_from, life_to; /* Slurm's times fit in 32 bits */
} CountedRow;

struct JobCount {
    Sorter *rows;
};

static int compare_rows(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    const CountedRow *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->life_from, b->life_from);
}

JobCount *job_count_new(void)
{
    JobCount *count = g_new(JobCount, 1);
    count->rows = sorter_new(compare_rows, NULL, SORT_MEMORY);
    return count;
}

void job_count_free(JobCount *count)
{
    sorter_free(count->rows);
    g_free(count);
}

void job_count_add(JobCount *count, const Job *job, JobTotals *totals)
{
    Window life = job_row_life(job);
    *(CountedRow *)sorter_add(count->rows, sizeof(CountedRow)) = (CountedRow){
        totals, job->user, job->row.id, (uint32_t)MIN(life.from, UINT32_MAX), (uint32_t)MIN(life.to, UINT32_MAX)};
}

bool job_count_finish(JobCount *count, GError **error)
{
    CountedRow last = {0};
    sorter_rewind(count->rows);
    for (const CountedRow *row; (row = sorter_next(count->rows)) != NULL; last = *row) {
        bool follows = last.id == row->id && row->life_from < last.life_to && last.user == row->user;
        bool is_same_row = follows && last.life_from == row->life_from;
        row->totals->allocations += !is_same_row;
        row->totals->jobs += !follows;
    }
    sorter_clear(count->rows);
    return sorter_check(count->rows, error);
}
