#include "base/rounding.h"

#include "base/containers.h"

typedef struct {
    Exact amount;
    int64_t hundredths;
} Rounded;

struct Rounding {
    GHashTable *known; /* a set of Rounded, by amount */
};

/* A line that may still go either way. */
typedef struct {
    size_t line;
    Exact amount;
    Exact gain; /* what rounding it to the nearest has added */
} Candidate;

static guint amount_hash(const void *key)
{
    return (guint)(((const Rounded *)key)->amount % G_MAXINT32);
}

static gboolean amounts_equal(const void *a, const void *b)
{
    return ((const Rounded *)a)->amount == ((const Rounded *)b)->amount;
}

Rounding *rounding_new(void)
{
    Rounding *rounding = g_new(Rounding, 1);
    rounding->known = g_hash_table_new_full(amount_hash, amounts_equal, g_free, NULL);
    return rounding;
}

void rounding_free(Rounding *rounding)
{
    g_hash_table_unref(rounding->known);
    g_free(rounding);
}

static Rounded *find(const Rounding *rounding, Exact amount)
{
    return g_hash_table_lookup(rounding->known, &(Rounded){.amount = amount});
}

int64_t rounding_of(Rounding *rounding, Exact amount)
{
    Rounded *rounded = find(rounding, amount);
    if (rounded == NULL) {
        rounded = g_new(Rounded, 1);
        *rounded = (Rounded){amount, exact_round(amount)};
        g_hash_table_add(rounding->known, rounded);
    }
    return rounded->hundredths;
}

/* The largest remainders of those that went down come first, and the smallest of those that went up come last. */
static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->gain != b->gain)
        return COMPARE(a->gain, b->gain);
    return a->amount != b->amount ? COMPARE(b->amount, a->amount) : COMPARE(a->line, b->line);
}

static bool has_equal_neighbour(const Candidate *all, size_t count, size_t at)
{
    return (at > 0 && all[at - 1].amount == all[at].amount) || (at + 1 < count && all[at + 1].amount == all[at].amount);
}

static int64_t round_lines(Rounding *rounding, const Exact *lines, size_t count, int64_t *hundredths, bool parts_equals)
{
    Exact sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += lines[i];
    int64_t lacking = hundredths[count] = rounding_of(rounding, sum);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0; i < count; i++) {
        Candidate candidate = {i, lines[i], exact_round(lines[i]) * (EXACT_ONE / 100) - lines[i]};
        if (candidate.gain != 0 && find(rounding, lines[i]) == NULL)
            g_array_append_val(candidates, candidate);
    }
    for (size_t i = 0; i < count; i++) {
        hundredths[i] = rounding_of(rounding, lines[i]);
        lacking -= hundredths[i];
    }
    g_array_sort(candidates, compare_candidates);
    const Candidate *all = (const Candidate *)(void *)candidates->data;
    int step = lacking > 0 ? 1 : -1;
    for (size_t i = 0; i < candidates->len && lacking != 0; i++) {
        size_t at = step > 0 ? i : candidates->len - 1 - i;
        bool has_equal = has_equal_neighbour(all, candidates->len, at);
        if (all[at].gain * step > 0 || (has_equal && !parts_equals))
            continue;
        hundredths[all[at].line] += step;
        find(rounding, all[at].amount)->hundredths += has_equal ? 0 : step;
        lacking -= step;
    }
    /* Equals that may have been parted have no one value to remember. */
    for (size_t at = 0; parts_equals && at < candidates->len; at++) {
        if (has_equal_neighbour(all, candidates->len, at))
            g_hash_table_remove(rounding->known, &(Rounded){.amount = all[at].amount});
    }
    return lacking;
}

int64_t rounding_of_lines(Rounding *rounding, const Exact *lines, size_t count, int64_t *hundredths)
{
    return round_lines(rounding, lines, count, hundredths, false);
}

void rounding_of_lines_to_fit(Rounding *rounding, const Exact *lines, size_t count, int64_t *hundredths)
{
    round_lines(rounding, lines, count, hundredths, true);
}
