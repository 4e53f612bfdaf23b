/* job_mix_lines.c: the facility's lines for job sizes, end states and queue waits. */
#include "base/windows.h"
#include "ledger/audit/frozen.h"
#include "ledger/facts/clusters.h"
#include "report/statement/lines.h"

/* Where each key stands among a group's values. */
enum { AT_SIZE, AT_STATE };

struct JobMix {
    Usage *by_size_and_state;
    Waits *waits;
    bool lacks_states;
};

JobMix *job_mix_new(const Statement *statement, GPtrArray *sums)
{
    if (!statement_is_for_facility(statement))
        return NULL;
    const UsageQuery query = {{[AT_SIZE] = KEY_SIZE, [AT_STATE] = KEY_STATE}, AT_STATE + 1, .priced = true};
    JobMix *mix = g_new(JobMix, 1);
    *mix = (JobMix){statement_add_sum(sums, statement, query), waits_new(), false};
    statement_add_sum(sums, statement, (UsageQuery){.visit_part = waits_add_part, .context = mix->waits});
    return mix;
}

void job_mix_free(JobMix *mix)
{
    waits_free(mix->waits);
    g_free(mix);
}

void job_mix_begin_cluster(JobMix *mix, const Statement *statement, const Cluster *cluster)
{
    Ledger *ledger = statement->selection->ledger;
    g_autoptr(GArray) without_eligible = windows_new(NO_TIME);
    g_autoptr(GArray) parts = ledger_parts(ledger, cluster, statement->window, statement->request.restated);
    FOR_EACH (const LedgerPart, part, parts) {
        mix->lacks_states |= (ledger_doubts(ledger, &part->cluster, part->window) & doubt_bit(DOUBT_STATES)) != 0;
        g_autoptr(GArray) listed = ledger_windows(ledger, &part->cluster, WINDOWS_LISTED);
        g_autoptr(GArray) with_eligible = ledger_windows(ledger, &part->cluster, windows_settling(DOUBT_ELIGIBLE));
        windows_subtract(listed, with_eligible);
        windows_clip(listed, part->window);
        FOR_EACH (const Window, piece, listed)
            windows_add(without_eligible, *piece);
    }
    waits_begin_cluster(mix->waits, without_eligible);
}

/* Sizes come in order. */
static SizeLine *line_for_size(Statement *statement, int64_t most)
{
    SizeLine *line = statement->sizes->len > 0 ? statement->sizes->pdata[statement->sizes->len - 1] : NULL;
    if (line != NULL && line->gpus_max == most)
        return line;
    line = g_new(SizeLine, 1);
    *line = (SizeLine){.gpus_min = MIN(most / 2 + 1, most), .gpus_max = most};
    g_ptr_array_add(statement->sizes, line);
    return line;
}

void job_mix_finish(JobMix *mix, Statement *statement)
{
    g_autoptr(GHashTable) states = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER (const UsageGroup, group, usage_groups(mix->by_size_and_state)) {
        amounts_add(&line_for_size(statement, group->values[AT_SIZE].number)->line.amounts, group);
        if (!mix->lacks_states)
            amounts_add(&usage_line_named(states, statement->states, group->values[AT_STATE].name)->amounts, group);
    }
    g_ptr_array_sort(statement->states, usage_lines_compare);

    g_autoptr(GArray) waits = waits_by_type(mix->waits);
    FOR_EACH_POINTER (const TypeLine, type, statement->types) {
        FOR_EACH (const WaitLine, line, waits) {
            if (line->type == type->line.name)
                g_array_append_val(statement->waits, *line);
        }
    }
    statement->all_waits = waits_in_all(mix->waits);
}
