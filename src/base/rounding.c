#include "base/rounding.h"

typedef struct {
    Exact amount;
    int64_t hundredths;
    size_t raised; /* in a table, this many of the lines with the amount get one more, from the first on */
    size_t seen;   /* how many of them the current table has had */
} Rounded;

struct Rounding {
    GHashTable *known; /* a set of Rounded, by amount */
};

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

static Rounded *add(Rounding *rounding, Exact amount, int64_t hundredths)
{
    Rounded *rounded = g_new(Rounded, 1);
    *rounded = (Rounded){.amount = amount, .hundredths = hundredths};
    g_hash_table_add(rounding->known, rounded);
    return rounded;
}

int64_t rounding_of(Rounding *rounding, Exact amount)
{
    const Rounded *rounded = find(rounding, amount);
    if (rounded == NULL)
        rounded = add(rounding, amount, exact_round(amount));
    return rounded->hundredths + (rounded->raised > 0);
}

int64_t rounding_of_lines(Rounding *rounding, const Exact *lines, size_t count, int64_t *hundredths)
{
    Exact sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += lines[i];
    int64_t lacking = hundredths[count] = rounding_of(rounding, sum);

    g_autofree size_t *free_lines = g_new(size_t, count);
    g_autofree Exact *amounts = g_new(Exact, count);
    size_t free_count = 0;
    for (size_t i = 0; i < count; i++) {
        Rounded *known = find(rounding, lines[i]);
        if (known != NULL) {
            hundredths[i] = known->hundredths + (known->seen++ < known->raised);
            lacking -= hundredths[i];
        } else {
            amounts[free_count] = lines[i];
            free_lines[free_count++] = i;
        }
    }
    g_autofree int64_t *rounded = g_new(int64_t, free_count);
    lacking -= exact_round_towards(amounts, free_count, lacking, rounded);

    /* Among equal lines, those that went up come first. So the last one has the lower figure. */
    for (size_t i = free_count; i-- > 0;) {
        Rounded *known = find(rounding, amounts[i]);
        known = known != NULL ? known : add(rounding, amounts[i], rounded[i]);
        known->raised += rounded[i] > known->hundredths;
        hundredths[free_lines[i]] = rounded[i];
    }
    for (size_t i = 0; i < count; i++)
        find(rounding, lines[i])->seen = 0;
    return lacking;
}
