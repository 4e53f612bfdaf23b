#include "usage/job_count.h"

#include "usage/job_identity.h"

/* Rows are sorted a page of ids at a time, since sorting needs a second copy. */
enum { IDS_IN_PAGE = 4096 };

typedef struct {
    JobTotals *totals;
    const char *user;
} Owner;

/* Slurm's times fit in 32 bits. */
typedef struct {
    uint32_t id, owner, life_from, life_to;
} CountedRow;

struct JobCount {
    GHashTable *pages;   /* page number to an array of CountedRow */
    GPtrArray *owners;   /* Owner */
    GHashTable *numbers; /* Owner to its index */
};

JobCount *job_count_new(void)
{
    JobCount *count = g_new(JobCount, 1);
    *count = (JobCount){array_table_new(), g_ptr_array_new_with_free_func(g_free),
                        g_hash_table_new(pointer_pair_hash, pointer_pair_equal)};
    return count;
}

void job_count_free(JobCount *count)
{
    g_hash_table_unref(count->pages);
    g_hash_table_unref(count->numbers);
    g_ptr_array_unref(count->owners);
    g_free(count);
}

static uint32_t owner_number(JobCount *count, Owner owner)
{
    void *number = NULL;
    if (!g_hash_table_lookup_extended(count->numbers, &owner, NULL, &number)) {
        number = GUINT_TO_POINTER(count->owners->len);
        Owner *kept = g_new(Owner, 1);
        *kept = owner;
        g_ptr_array_add(count->owners, kept);
        g_hash_table_insert(count->numbers, kept, number);
    }
    return GPOINTER_TO_UINT(number);
}

void job_count_add(JobCount *count, const Job *job, JobTotals *totals)
{
    GArray *rows = array_table_get(count->pages, GUINT_TO_POINTER(job->row.id / IDS_IN_PAGE), sizeof(CountedRow));
    Window life = job_row_life(job);
    CountedRow row = {job->row.id, owner_number(count, (Owner){totals, job->user}),
                      (uint32_t)MIN(life.from, UINT32_MAX), (uint32_t)MIN(life.to, UINT32_MAX)};
    g_array_append_val(rows, row);
}

static int compare_rows(const void *left, const void *right)
{
    const CountedRow *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->life_from, b->life_from);
}

static void count_page(const JobCount *count, GArray *rows)
{
    g_array_sort(rows, compare_rows);
    const CountedRow *last = NULL;
    FOR_EACH (const CountedRow, row, rows) {
        const Owner *owner = count->owners->pdata[row->owner];
        bool follows = last != NULL && last->id == row->id && row->life_from < last->life_to &&
                       ((const Owner *)count->owners->pdata[last->owner])->user == owner->user;
        bool is_same_row = follows && last->life_from == row->life_from;
        owner->totals->allocations += !is_same_row;
        owner->totals->jobs += !follows;
        last = row;
    }
}

void job_count_finish(JobCount *count)
{
    g_autoptr(GList) pages = g_hash_table_get_values(count->pages);
    for (const GList *page = pages; page != NULL; page = page->next)
        count_page(count, page->data);
    g_hash_table_remove_all(count->pages);
}
