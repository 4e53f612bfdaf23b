#include "reconcile/summary/line.h"

#include <stdlib.h>
#include <string.h>

static void clear_subject(gpointer data)
{
    g_free(((Subject *)data)->name);
}

static void clear_cause(gpointer data)
{
    CauseTotal *cause = data;
    g_hash_table_unref(cause->index);
    g_array_unref(cause->subjects);
    g_free(cause->repair);
}

BalanceLine *balance_line_new(const Tres *tres, UsageColumn column, Window period)
{
    BalanceLine *line = g_new(BalanceLine, 1);
    *line = (BalanceLine){.tres = tres,
                          .column = column,
                          .period = period,
                          .causes = g_array_new(FALSE, FALSE, sizeof(CauseTotal)),
                          .remainders = g_array_new(FALSE, FALSE, sizeof(Remainder))};
    g_array_set_clear_func(line->causes, clear_cause);
    return line;
}

static void line_free(gpointer data)
{
    BalanceLine *line = data;
    g_array_unref(line->causes);
    g_array_unref(line->remainders);
    g_free(line);
}

GPtrArray *balance_lines_new(void)
{
    return g_ptr_array_new_with_free_func(line_free);
}

static GArray *subjects_new(void)
{
    GArray *subjects = g_array_new(FALSE, FALSE, sizeof(Subject));
    g_array_set_clear_func(subjects, clear_subject);
    return subjects;
}

static void add_subject(CauseTotal *cause, const char *subject, int64_t amount)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(cause->index, subject));
    if (place == 0) {
        Subject added = {g_strdup(subject), 0};
        g_array_append_val(cause->subjects, added);
        place = cause->subjects->len;
        g_hash_table_insert(cause->index, added.name, GUINT_TO_POINTER(place));
    }
    g_array_index(cause->subjects, Subject, place - 1).amount += amount;
}

static CauseTotal *cause_total(BalanceLine *line, const char *id, Window period)
{
    FOR_EACH (CauseTotal, cause, line->causes) {
        if (cause->id == id || strcmp(cause->id, id) == 0)
            return cause;
    }
    CauseTotal added = {
        .id = id, .span = period, .subjects = subjects_new(), .index = g_hash_table_new(g_str_hash, g_str_equal)};
    g_array_append_val(line->causes, added);
    return &g_array_index(line->causes, CauseTotal, line->causes->len - 1);
}

void balance_line_add_cause(BalanceLine *line, const char *id, const char *subject, Window period, int64_t amount)
{
    if (amount == 0)
        return;
    CauseTotal *cause = cause_total(line, id, period);
    cause->amount += amount;
    cause->span = (Window){MIN(cause->span.from, period.from), MAX(cause->span.to, period.to)};
    add_subject(cause, subject, amount);
}

void balance_line_add_remainder(BalanceLine *line, Stage stage, Window period, int64_t amount)
{
    if (amount == 0)
        return;
    line->unexplained += amount;
    /* Hours in a row make one stretch, unless their signs differ: those must not cancel out. */
    Remainder *last =
        line->remainders->len > 0 ? &g_array_index(line->remainders, Remainder, line->remainders->len - 1) : NULL;
    if (last != NULL && last->stage == stage && (last->amount > 0) == (amount > 0) &&
        (last->period.to == period.to || (stage == STAGE_HOUR && last->period.to == period.from))) {
        last->period.to = period.to;
        last->amount += amount;
        return;
    }
    g_array_append_vals(line->remainders, &(Remainder){stage, period, amount}, 1);
}

void balance_line_adjust(BalanceLine *line, const FindingKind *cause, Stage stage, Window period, int64_t amount)
{
    line->sreport += amount;
    if (cause != NULL)
        balance_line_add_cause(line, cause->id, "", period, amount);
    else
        balance_line_add_remainder(line, stage, period, amount);
}

static int compare_subjects(const void *left, const void *right)
{
    const Subject *a = left, *b = right;
    int order = COMPARE(llabs(b->amount), llabs(a->amount));
    return order != 0 ? order : node_name_compare(a->name, b->name);
}

void cause_keep_largest_subjects(CauseTotal *cause, guint count)
{
    if (cause->subjects->len <= count + 1)
        return;
    g_array_sort(cause->subjects, compare_subjects);
    g_hash_table_remove_all(cause->index);
    g_autoptr(GArray) all = cause->subjects;
    cause->subjects = subjects_new();
    FOR_EACH (const Subject, subject, all)
        add_subject(cause, cause->subjects->len < count ? subject->name : "", subject->amount);
}

static int compare_causes(const void *left, const void *right)
{
    const CauseTotal *a = left, *b = right;
    int order = COMPARE(llabs(b->amount), llabs(a->amount));
    return order != 0 ? order : strcmp(a->id, b->id);
}

void balance_line_finish(BalanceLine *line, const Cluster *cluster, const Calendar *calendar)
{
    for (guint i = line->causes->len; i-- > 0;) {
        CauseTotal *total = &g_array_index(line->causes, CauseTotal, i);
        g_array_sort(total->subjects, compare_subjects);
        while (total->subjects->len > 0 &&
               g_array_index(total->subjects, Subject, total->subjects->len - 1).amount == 0)
            g_array_remove_index(total->subjects, total->subjects->len - 1);
        const FindingKind *cause = cause_named(total->id);
        if (total->subjects->len == 0)
            g_array_remove_index(line->causes, i);
        else if (cause != NULL)
            total->repair = cause_repair_command(cause, cluster, calendar, total->span);
    }
    g_array_sort(line->causes, compare_causes);
}

bool balance_line_agrees(const BalanceLine *line)
{
    return line->causes->len == 0 && line->remainders->len == 0;
}

const char *stage_name(Stage stage)
{
    static const char *const names[STAGE_COUNT] = {"hour table", "day table", "month table", "output"};
    return names[stage];
}

static guint hash_key(gconstpointer data)
{
    const SumKey *key = data;
    guint names = (g_direct_hash(key->tres) * 31 + g_direct_hash(key->account)) * 31 + g_direct_hash(key->user);
    return (names * 31 + g_int64_hash(&key->from)) * 31 + key->association;
}

static gboolean keys_equal(gconstpointer left, gconstpointer right)
{
    const SumKey *a = left, *b = right;
    return a->from == b->from && a->association == b->association && a->account == b->account && a->user == b->user &&
           a->tres == b->tres;
}

static int compare_keys(gconstpointer left, gconstpointer right)
{
    const SumKey *a = left, *b = right;
    int order = a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->association, b->association);
    order = order != 0 ? order : g_strcmp0(a->account, b->account);
    order = order != 0 ? order : g_strcmp0(a->user, b->user);
    return order != 0 ? order : tres_compare(a->tres, b->tres);
}

GHashTable *sums_new(void)
{
    return g_hash_table_new_full(hash_key, keys_equal, g_free, NULL);
}

void *sums_get(GHashTable *sums, SumKey key, size_t size)
{
    SumKey *sum = g_hash_table_lookup(sums, &key);
    if (sum == NULL) {
        sum = g_malloc0(size);
        *sum = key;
        g_hash_table_add(sums, sum);
    }
    return sum;
}

GList *sums_in_order(GHashTable *sums)
{
    return g_list_sort(g_hash_table_get_keys(sums), compare_keys);
}
