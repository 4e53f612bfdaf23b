#include "source/batch_queue.h"

#include "base/error.h"
#include "slurm/jobstats.h"

/* A key range makes a small batch. More of those may wait, so that the server works on while the ledger commits. */
enum { QUEUE_LENGTH = 3, RANGE_QUEUE_LENGTH = 8 };

struct BatchQueue {
    GMutex lock;
    GCond changed;
    GQueue batches;
    bool closed;
};

BatchQueue *batch_queue_new(void)
{
    BatchQueue *queue = g_new0(BatchQueue, 1);
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->changed);
    return queue;
}

void batch_queue_free(BatchQueue *queue)
{
    while (queue->batches.length > 0)
        fact_batch_free(g_queue_pop_head(&queue->batches));
    g_cond_clear(&queue->changed);
    g_mutex_clear(&queue->lock);
    g_free(queue);
}

/* Here every kind of source passes, on the thread that has time to spare. */
static void admin_comments_read(FactBatch *batch)
{
    FOR_EACH (JobRow, row, batch->jobs) {
        g_autofree char *use = jobstats_gpu_use(row);
        if (use != NULL)
            row->gpu_use = g_string_chunk_insert(batch->text, use);
    }
}

bool batch_queue_push(BatchQueue *queue, FactBatch *batch, GError **error)
{
    admin_comments_read(batch);
    guint limit = batch->outcome != RANGE_NONE ? RANGE_QUEUE_LENGTH : QUEUE_LENGTH;
    g_mutex_lock(&queue->lock);
    while (queue->batches.length >= limit && !queue->closed)
        g_cond_wait(&queue->changed, &queue->lock);
    g_queue_push_tail(&queue->batches, batch);
    bool closed = queue->closed;
    g_cond_broadcast(&queue->changed);
    g_mutex_unlock(&queue->lock);
    return !closed || error_set(error, ERROR_SOURCE, "the read was abandoned");
}

FactBatch *batch_queue_pop(BatchQueue *queue)
{
    g_mutex_lock(&queue->lock);
    while (queue->batches.length == 0 && !queue->closed)
        g_cond_wait(&queue->changed, &queue->lock);
    FactBatch *batch = g_queue_pop_head(&queue->batches);
    g_cond_broadcast(&queue->changed);
    g_mutex_unlock(&queue->lock);
    return batch;
}

void batch_queue_close(BatchQueue *queue)
{
    g_mutex_lock(&queue->lock);
    queue->closed = true;
    g_cond_broadcast(&queue->changed);
    g_mutex_unlock(&queue->lock);
}
