#include "usage/filter.h"

#include "base/strings.h"

#include <inttypes.h>

void usage_filter_clear(UsageFilter *filter)
{
    GHashTable **sets[] = {&filter->nodes,      &filter->types, &filter->accounts, &filter->users,
                           &filter->partitions, &filter->qos,   &filter->awards,   &filter->jobs};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        g_clear_pointer(sets[i], g_hash_table_unref);
}

void name_set_add(GHashTable **set, const char *name)
{
    if (*set == NULL)
        *set = g_hash_table_new_full(caseless_hash, caseless_equal, g_free, NULL);
    g_hash_table_add(*set, g_strdup(name));
}

static bool has_id(GHashTable *jobs, uint32_t id)
{
    if (id == 0)
        return false;
    JobLabel digits;
    g_snprintf(digits.text, sizeof digits.text, "%" PRIu32, id);
    return name_set_takes(jobs, digits.text);
}

static bool takes_id(GHashTable *jobs, const JobRow *row)
{
    return jobs == NULL || name_set_takes(jobs, job_row_label(row).text) ||
           ((row->array_id != 0 || row->het_id != 0) &&
            (has_id(jobs, row->id) || has_id(jobs, row->array_id) || has_id(jobs, row->het_id)));
}

bool usage_filter_takes_job(const UsageFilter *filter, const Job *job)
{
    return (filter->with_subaccounts || name_set_takes(filter->accounts, job->account)) &&
           name_set_takes(filter->users, job->user) && name_set_takes(filter->partitions, job->row.partition) &&
           name_set_takes(filter->qos, job->qos) && takes_id(filter->jobs, &job->row);
}

bool usage_filter_takes_place(const UsageFilter *filter, const char *node, const char *type)
{
    return name_set_takes(filter->nodes, node) && name_set_takes(filter->types, type != NULL ? type : FILTER_UNTYPED);
}

bool usage_filter_needs_jobs(const UsageFilter *filter)
{
    return filter->accounts != NULL || filter->users != NULL || filter->partitions != NULL || filter->qos != NULL ||
           filter->awards != NULL || filter->jobs != NULL || filter->without_steps ||
           !award_scope_is_all(filter->scope) || window_seconds(filter->window) > 0 || filter->only_gpus ||
           filter->outages != NULL;
}
