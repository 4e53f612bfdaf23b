/* slurm_usage.c: slurmdbd's own sums. The ledger mirrors them, but keeps those that a purge removed. */
#include "ledger/facts/slurm_usage.h"
#include "engine/import/import.h"
#include "ledger/facts/account_usage.h"

/* A dump gives association usage in order of association, and the ledger keeps a list for each period. Collecting this
 * many rows before they are written keeps each list from being written again for every row. */
enum { ACCOUNT_USAGE_BUFFER = 500000 };

/* A month's row is checked with its last day, which a nightly run works on anyway. */
void import_mark_usage(Import *import, Grain grain, int64_t start)
{
    if (grain == GRAIN_MONTH)
        start = calendar_period(import->settings->calendar, GRAIN_MONTH, start).to - 1;
    import_mark(import, import->stale, (Window){start, start});
}

static bool same_values(const UsageRow *a, const UsageRow *b)
{
    return a->created == b->created && a->modified == b->modified && a->count == b->count &&
           a->allocated == b->allocated && a->down == b->down && a->planned_down == b->planned_down &&
           a->idle == b->idle && a->planned == b->planned && a->overcommitted == b->overcommitted &&
           a->deleted == b->deleted;
}

void import_usage(Import *import, const FactBatch *batch)
{
    FOR_EACH (const UsageRow, row, batch->usage) {
        UsageRow before;
        bool is_known = ledger_find_slurm_usage(import->ledger, &import->cluster, row, &before);
        bool is_same = is_known && same_values(&before, row);
        if (is_known && row->grain == GRAIN_HOUR && row->created > before.created) {
            import->recreated_hours =
                window_extend(import->recreated_hours, (Window){row->start, row->start + HOUR_SECONDS});
            import->recreated_at = MAX(import->recreated_at, row->created);
        }
        /* A row that has not changed keeps the release that it was first read under, whose rules wrote it. */
        ledger_store_slurm_usage(import->ledger, &import->cluster, is_same ? &before : row, import->run);
        if (!is_same)
            import_mark_usage(import, row->grain, row->start);
    }
    GArray *waiting = import->account_usage;
    FOR_EACH (const AccountUsageRow, row, batch->account_usage) {
        /* Once a source starts on the associations again, it has gone on to a later time, and waiting gains nothing. */
        if (waiting->len >= ACCOUNT_USAGE_BUFFER ||
            (waiting->len > 0 &&
             row->association < g_array_index(waiting, AccountUsageRow, waiting->len - 1).association))
            import_flush_account_usage(import);
        g_array_append_vals(waiting, row, 1);
    }
}

void import_flush_account_usage(Import *import)
{
    ledger_store_account_usage(import->ledger, &import->cluster, import->account_usage, import->run);
    FOR_EACH (const AccountUsageRow, row, import->account_usage) {
        /* These rows show whose jobs an hour has beyond the replay. */
        if (row->grain == GRAIN_HOUR && row->start < import->cluster.horizon)
            import_mark(import, import->stale_if_differing, (Window){row->start, row->start});
    }
    g_array_set_size(import->account_usage, 0);
}

void import_find_missing_usage(Import *import, Window window)
{
    import_flush_account_usage(import);
    Cluster as_read = import_cluster_as_read(import);
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        ledger_remove_unseen_account_usage(import->ledger, &as_read, grain, window, import->run);
        g_autoptr(GArray) starts = ledger_remove_unseen_usage(import->ledger, &as_read, grain, window, import->run);
        FOR_EACH (const int64_t, start, starts)
            import_mark_usage(import, grain, *start);
    }
}
