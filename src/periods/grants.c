#include "periods/grants.h"

#include "periods/sums.h"

/* The numbers of an EarlierUse in one unit. An exact amount does not fit into one. */
typedef enum { PART_SECONDS, PART_REMAINDER, PART_DOUBTFUL, PART_ADJUSTMENTS, PART_COUNT } Part;

static const char *const FIGURE_GRANT_IS_WHOLE = "grant_is_whole";

static const char *figure_name(GrantUnit unit, Part part)
{
    static const char *const units[GRANT_UNIT_COUNT] = {"cards", "weighted", "money", "plain"};
    static const char *const parts[PART_COUNT] = {"seconds", "remainder", "doubtful", "adjustments"};
    g_autofree char *name = g_strconcat("grant_", units[unit], "_", parts[part], NULL);
    return g_intern_string(name);
}

int64_t exact_seconds(Exact amount)
{
    return (int64_t)((amount + (amount < 0 ? -EXACT_SECOND : EXACT_SECOND) / 2) / EXACT_SECOND);
}

static GHashTable *uses_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static EarlierUse *use_of(GHashTable *uses, const char *award)
{
    if (!g_hash_table_contains(uses, award))
        g_hash_table_insert(uses, (void *)award, g_new0(EarlierUse, 1));
    return g_hash_table_lookup(uses, award);
}

static void store_use(Ledger *ledger, const Cluster *frozen, const char *award, const EarlierUse *use)
{
    if (use->is_whole)
        ledger_add_closed_figure(ledger, frozen, (ClosedFigure){FIGURE_GRANT_IS_WHOLE, award, 0, 1});
    for (GrantUnit unit = 0; unit < GRANT_UNIT_COUNT; unit++) {
        Draw draw = use->draws[unit];
        const int64_t parts[PART_COUNT] = {(int64_t)(draw.amount / EXACT_SECOND), (int64_t)(draw.amount % EXACT_SECOND),
                                           draw.doubtful_seconds, use->adjustments[unit]};
        for (Part part = 0; part < PART_COUNT; part++) {
            if (parts[part] != 0)
                ledger_add_closed_figure(ledger, frozen,
                                         (ClosedFigure){figure_name(unit, part), award, 0, parts[part]});
        }
    }
}

/* `groups` are by award and day. */
static void add_days(Ledger *ledger, const Cluster *frozen, const Billing *terms, const GPtrArray *groups,
                     GHashTable *uses)
{
    const Award *award = NULL;
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        EarlierUse *use = g_hash_table_lookup(uses, group->values[0].name);
        if (use == NULL)
            continue;
        if (award == NULL || award->id != group->values[0].name)
            award = billing_find_award(terms, group->values[0].name);
        for (GrantUnit unit = 0; unit < GRANT_UNIT_COUNT; unit++) {
            use->draws[unit].amount += usage_draw(group, unit).amount;
            use->draws[unit].doubtful_seconds += usage_draw(group, unit).doubtful_seconds;
        }
        ledger_add_closed_figure(ledger, frozen,
                                 (ClosedFigure){FIGURE_GRANT_DAY, award->id, group->values[1].time,
                                                exact_seconds(usage_draw(group, award->unit).amount)});
    }
}

void grants_store(Ledger *ledger, int64_t start, const Cluster *cluster, const Cluster *frozen,
                  const BillingHistory *history, GHashTable *mig_shares)
{
    const Billing *terms = billing_history_at(history, start, &(int64_t){TIME_MAX});
    Window before = {start, start};
    g_autoptr(GHashTable) uses = uses_new();
    FOR_EACH (const Award, award, terms->awards) {
        if (award->granted == DECIMAL_NONE)
            continue;
        before.from = MIN(before.from, award->window.from);
        use_of(uses, award->id)->is_whole =
            !billing_history_lacks_award(history, award->id, window_intersect(award->window, before));
    }
    const UsageQuery query = {.keys = {KEY_AWARD, KEY_DAY},
                              .key_count = 2,
                              .calendar = ledger_calendar(ledger),
                              .mig_shares = mig_shares,
                              .billing = history,
                              .priced = true};
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    g_ptr_array_add(sums, usage_new(&query));
    sums_add_cluster(sums, ledger, cluster, before, false);
    add_days(ledger, frozen, terms, usage_groups(sums->pdata[0]), uses);

    g_autoptr(GPtrArray) adjustments = billing_history_adjustments(history, (AwardScope){0}, (Window){0, start});
    FOR_EACH_POINTER (const Adjustment, adjustment, adjustments) {
        EarlierUse *use = g_hash_table_lookup(uses, adjustment->award);
        for (GrantUnit unit = 0; use != NULL && unit < GRANT_UNIT_COUNT; unit++)
            use->adjustments[unit] += adjustment->amounts[unit];
    }
    FOR_EACH (const Award, award, terms->awards) {
        if (award->granted != DECIMAL_NONE)
            store_use(ledger, frozen, award->id, use_of(uses, award->id));
    }
}

static void add_part(EarlierUse *use, GrantUnit unit, Part part, int64_t value)
{
    if (part == PART_ADJUSTMENTS)
        use->adjustments[unit] = value;
    else if (part == PART_DOUBTFUL)
        use->draws[unit].doubtful_seconds = value;
    else
        use->draws[unit].amount += part == PART_SECONDS ? value * EXACT_SECOND : value;
}

GHashTable *grants_stored(Ledger *ledger, const Cluster *frozen)
{
    GHashTable *uses = uses_new();
    g_autoptr(GArray) whole = ledger_closed_figures(ledger, frozen, FIGURE_GRANT_IS_WHOLE);
    FOR_EACH (const ClosedFigure, figure, whole)
        use_of(uses, figure->subject)->is_whole = true;
    for (GrantUnit unit = 0; unit < GRANT_UNIT_COUNT; unit++) {
        for (Part part = 0; part < PART_COUNT; part++) {
            g_autoptr(GArray) figures = ledger_closed_figures(ledger, frozen, figure_name(unit, part));
            FOR_EACH (const ClosedFigure, figure, figures)
                add_part(use_of(uses, figure->subject), unit, part, figure->value);
        }
    }
    return uses;
}
