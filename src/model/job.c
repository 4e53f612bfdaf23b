#include "model/job.h"

#include "base/number_text.h"
#include "base/pool.h"

#include <inttypes.h>

void job_free(Job *job)
{
    if (job == NULL)
        return;
    if (job->placement_memo != NULL)
        job->free_placement_memo(job->placement_memo);
    g_free(job->earlier_sizes);
    g_free(job->steps);
    g_free(job->captured);
    g_free(job->suspensions);
    g_free(job->own_tres);
    if (job->pool != NULL) {
        pool_unref(job->pool);
        return;
    }
    g_free(job->holdings);
    g_free(job);
}

int64_t job_row_relevant_until(const JobRow *row)
{
    /* Rows that were loaded from an archive all have a recent mod_time, and must not all matter up to today. */
    enum { LATEST_RECORD = 7 * DAY_SECONDS };
    return row->end == 0 ? TIME_MAX : CLAMP(row->modified, row->end, MIN(row->end + LATEST_RECORD, TIME_MAX));
}

void job_row_fill_unknown(JobRow *row, const JobRow *other)
{
    row->wckey = row->wckey != NULL ? row->wckey : other->wckey;
    row->comment = row->comment != NULL ? row->comment : other->comment;
    row->billing = row->billing != AMOUNT_UNKNOWN ? row->billing : other->billing;
    row->requested = row->requested.tres != NULL ? row->requested : other->requested;
    if (row->gpu_use == NULL && row->tres == other->tres && g_strcmp0(row->nodelist, other->nodelist) == 0)
        row->gpu_use = other->gpu_use;
}

bool job_end_is_assumed(const JobRow *row, Presence presence)
{
    enum { LAST_UNFINISHED_STATE = 2 }; /* pending, running and suspended */
    return presence != PRESENCE_IN_SOURCE && row->state <= LAST_UNFINISHED_STATE;
}

bool job_row_holds_gres(const JobRow *row)
{
    for (size_t i = 0; i < row->tres->length; i++) {
        if (row->tres->items[i].count > 0)
            return true;
    }
    return false;
}

JobLabel job_row_label(const JobRow *row)
{
    JobLabel label;
    if (row->array_id != 0)
        g_snprintf(label.text, sizeof label.text, "%" PRIu32 "_%" PRIu32, row->array_id, row->array_task);
    else if (row->het_id != 0)
        g_snprintf(label.text, sizeof label.text, "%" PRIu32 "+%" PRIu32, row->het_id, row->het_offset);
    else
        text_write_decimal(label.text, row->id, 0, false);
    return label;
}

JobLabel step_row_label(const StepRow *step)
{
    JobLabel label;
    if (step->id == STEP_BATCH)
        g_strlcpy(label.text, "batch", sizeof label.text);
    else if (step->id == STEP_EXTERN)
        g_strlcpy(label.text, "extern", sizeof label.text);
    else if (step->id == STEP_INTERACTIVE)
        g_strlcpy(label.text, "interactive", sizeof label.text);
    else if (step->het_component >= 0)
        g_snprintf(label.text, sizeof label.text, "%" PRId32 "+%" PRId32, step->id, step->het_component);
    else
        g_snprintf(label.text, sizeof label.text, "%" PRId32, step->id);
    return label;
}

const char *job_state_name(uint32_t state)
{
    static const char *const names[] = {"PENDING", "RUNNING",   "SUSPENDED", "COMPLETED", "CANCELLED", "FAILED",
                                        "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY"};
    switch (state) {
    case JOB_STATE_REQUEUED:
        return "REQUEUED";
    case JOB_STATE_RESIZING:
        return "RESIZING";
    case JOB_STATE_REVOKED:
        return "REVOKED";
    default:
        return state < G_N_ELEMENTS(names) ? names[state] : "UNKNOWN";
    }
}

const char *basis_name(Basis basis)
{
    static const char *const names[] = {"single-node", "captured", "deduced", "estimated"};
    return (size_t)basis < G_N_ELEMENTS(names) ? names[basis] : "unknown";
}

HeldCount holdings_total(const Holding *holdings, size_t count, GresKind kind)
{
    HeldCount total = {0};
    for (size_t i = 0; i < count; i++) {
        if (holdings[i].kind != kind)
            continue;
        total.best += holdings[i].count;
        total.min += holdings[i].count - holdings[i].total_margin.below;
        total.max += holdings[i].count + holdings[i].total_margin.above;
    }
    return total;
}

void holdings_set_total_bounds(Holding *holdings, size_t count, Bounds bounds)
{
    HeldCount sum = {0};
    Holding *first_inexact = NULL;
    for (size_t i = count; i-- > 0;) {
        Holding *holding = &holdings[i];
        sum = (HeldCount){sum.best + holding->count, sum.min + holding->bounds.min, sum.max + holding->bounds.max};
        holding->total_margin = (Margin){0, 0};
        if (holding->bounds.min < holding->bounds.max)
            first_inexact = holding;
    }
    if (first_inexact != NULL)
        first_inexact->total_margin =
            (Margin){MAX(0, sum.best - MAX(sum.min, bounds.min)), MAX(0, MIN(sum.max, bounds.max) - sum.best)};
}

bool job_holdings_add_up(const Job *job)
{
    for (size_t i = 0; i < job->holding_count; i++) {
        const Holding *holding = &job->holdings[i];
        if (holding->bounds.min < 0 || holding->count < holding->bounds.min || holding->count > holding->bounds.max)
            return false;
    }
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        HeldCount held = holdings_total(job->holdings, job->holding_count, kind);
        int64_t recorded = tres_set_total(job->row.tres, kind);
        if (held.max > recorded || held.min < (job->total_is_limit ? 0 : recorded))
            return false;
    }
    return true;
}

static bool bounds_equal(Bounds a, Bounds b)
{
    return a.min == b.min && a.max == b.max;
}

bool holdings_equal(const Holding *a, size_t a_count, const Holding *b, size_t b_count)
{
    if (a_count != b_count)
        return false;
    for (size_t i = 0; i < a_count; i++, a++, b++) {
        if (a->node != b->node || a->type != b->type || a->indexes != b->indexes || a->gpu_share != b->gpu_share ||
            a->kind != b->kind || a->basis != b->basis || a->evidence != b->evidence || a->count != b->count ||
            !bounds_equal(a->bounds, b->bounds) || !bounds_equal(a->on_node, b->on_node) ||
            !bounds_equal(a->of_type, b->of_type) || a->total_margin.below != b->total_margin.below ||
            a->total_margin.above != b->total_margin.above || a->is_measured != b->is_measured ||
            a->busy_gpus != b->busy_gpus)
            return false;
    }
    return true;
}
