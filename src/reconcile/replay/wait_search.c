#include "reconcile/replay/wait_search.h"

/* The limits are far above what the jobs of one association need in one hour. */
enum { MOST_JOBS = 2000, MOST_TRIES = 200000 };

/* The first two give the whole hour to the jobs that were waiting. The last allows for a wrong choice among like jobs
 * in the hour before. */
typedef enum { LIKELY_JOBS, ANY_JOBS, ANY_LENGTHS } Freedom;

typedef struct {
    int64_t least, most;
} Range;

/* One job and TRES. */
typedef struct {
    int64_t count;
    int64_t least, most, divisor; /* what this job and the later ones can give together, in steps of `divisor` */
} Term;

typedef struct {
    WaitLength *lengths;
    size_t job_count, tres_count;
    Term *terms;   /* by job and then TRES, with one more job that has nothing */
    int64_t *left; /* for each TRES */
    Freedom freedom;
    int tries;
} Search;

static Range range_of(const Search *search, size_t job)
{
    const WaitLength *length = &search->lengths[job];
    return (Range){length->was_waiting && search->freedom != ANY_LENGTHS ? length->most : 0,
                   length->likeliest == 0 && search->freedom == LIKELY_JOBS ? 0 : length->most};
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool can_give_rest(const Search *search, size_t job)
{
    const Term *terms = &search->terms[job * search->tres_count];
    for (size_t t = 0; t < search->tres_count; t++) {
        int64_t left = search->left[t];
        if (left < terms[t].least || left > terms[t].most ||
            (left > terms[t].least && (left - terms[t].least) % terms[t].divisor != 0))
            return false;
    }
    return true;
}

static void set_seconds(Search *search, size_t job, int64_t seconds)
{
    for (size_t t = 0; t < search->tres_count; t++)
        search->left[t] -= search->terms[job * search->tres_count + t].count * (seconds - search->lengths[job].seconds);
    search->lengths[job].seconds = seconds;
}

static bool solve_from(Search *search, size_t job) // NOLINT(misc-no-recursion): at most MOST_JOBS deep
{
    if (!can_give_rest(search, job))
        return false;
    if (job == search->job_count)
        return true;
    const Term *terms = &search->terms[job * search->tres_count];
    int64_t least = range_of(search, job).least;
    int64_t most = range_of(search, job).most;
    for (size_t t = 0; t < search->tres_count; t++) {
        if (terms[t].count == 0)
            continue;
        int64_t beyond_later_jobs = search->left[t] - terms[search->tres_count + t].most;
        least = MAX(least, (beyond_later_jobs + terms[t].count - 1) / terms[t].count);
        most = MIN(most, (search->left[t] - terms[search->tres_count + t].least) / terms[t].count);
    }
    int64_t first = CLAMP(search->lengths[job].likeliest, least, most);
    for (int64_t tried = 0; tried <= most - least && search->tries++ < MOST_TRIES; tried++) {
        set_seconds(search, job, first - tried >= least ? first - tried : least + tried);
        if (solve_from(search, job + 1))
            return true;
    }
    set_seconds(search, job, 0);
    return false;
}

static bool search_within(Search *search, Freedom freedom, const Tres *const *tres, const int64_t *amounts)
{
    search->freedom = freedom;
    search->tries = 0;
    for (size_t t = 0; t < search->tres_count; t++) {
        search->left[t] = amounts[t];
        for (size_t job = search->job_count; job-- > 0;) {
            Term later = search->terms[(job + 1) * search->tres_count + t];
            Range range = range_of(search, job);
            int64_t count = tres_set_count(search->lengths[job].job->row.tres, tres[t]);
            search->terms[job * search->tres_count + t] =
                (Term){count, later.least + count * range.least, later.most + count * range.most,
                       range.least < range.most ? common_divisor(later.divisor, count) : later.divisor};
        }
    }
    return solve_from(search, 0);
}

bool wait_search(GArray *lengths, const Tres *const *tres, const int64_t *amounts, size_t tres_count)
{
    size_t job_count = MIN(lengths->len, MOST_JOBS);
    g_autofree Term *terms = g_new0(Term, (job_count + 1) * tres_count);
    g_autofree int64_t *left = g_new(int64_t, tres_count);
    Search search = {(WaitLength *)(void *)lengths->data, job_count, tres_count, terms, left, LIKELY_JOBS, 0};
    return search_within(&search, LIKELY_JOBS, tres, amounts) || search_within(&search, ANY_JOBS, tres, amounts) ||
           search_within(&search, ANY_LENGTHS, tres, amounts);
}
