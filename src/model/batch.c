#include "model/batch.h"

#include "model/finding.h"

FactBatch *fact_batch_new(const char *cluster)
{
    FactBatch *batch = g_new0(FactBatch, 1);
    batch->cluster = cluster;
    batch->jobs = g_array_new(FALSE, FALSE, sizeof(JobRow));
    batch->steps = g_array_new(FALSE, FALSE, sizeof(StepRow));
    batch->suspensions = g_array_new(FALSE, FALSE, sizeof(SuspensionRow));
    batch->events = g_array_new(FALSE, FALSE, sizeof(EventRow));
    batch->reservations = g_array_new(FALSE, FALSE, sizeof(ReservationRow));
    batch->associations = g_array_new(FALSE, FALSE, sizeof(AssociationRow));
    batch->qos = g_array_new(FALSE, FALSE, sizeof(QosRow));
    batch->usage = g_array_new(FALSE, FALSE, sizeof(UsageRow));
    batch->account_usage = g_array_new(FALSE, FALSE, sizeof(AccountUsageRow));
    batch->open_keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    batch->listed_jobs = g_array_new(FALSE, FALSE, sizeof(ListedJob));
    batch->listed_times = g_array_new(FALSE, FALSE, sizeof(ListedTime));
    batch->findings = findings_new();
    batch->text = g_string_chunk_new(65536);
    return batch;
}

void fact_batch_free(FactBatch *batch)
{
    GArray *arrays[] = {batch->jobs, batch->steps, batch->suspensions,  batch->events,        batch->reservations,
                        batch->qos,  batch->usage, batch->associations, batch->account_usage, batch->open_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_array_unref(batch->listed_jobs);
    g_array_unref(batch->listed_times);
    g_ptr_array_unref(batch->findings);
    g_string_chunk_free(batch->text);
    g_free(batch);
}
