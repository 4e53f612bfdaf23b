/* batch_queue.h: hands batches from the reading thread to the caller. It is short, so that memory stays low. */
#pragma once

#include "model/batch.h"

typedef struct BatchQueue BatchQueue;

BatchQueue *batch_queue_new(void);
void batch_queue_free(BatchQueue *queue);

/* Takes the batch, and waits for room. Fails once the queue is closed. */
bool batch_queue_push(BatchQueue *queue, FactBatch *batch, GError **error);
/* Waits for a batch. NULL once the queue is closed and empty. */
FactBatch *batch_queue_pop(BatchQueue *queue);
/* Either side may close it: the reader when it is done, the caller to stop the reader. */
void batch_queue_close(BatchQueue *queue);
