#include "base/worker.h"

#include <stdbool.h>

struct Worker {
    GThread *thread;
    GAsyncQueue *started, *finished; /* the worker itself goes through these, to say whose turn it is */
    void (*task)(void *context);     /* NULL ends the thread */
    void *context;
    bool is_busy;
};

static gpointer do_tasks(gpointer data)
{
    Worker *worker = data;
    while (g_async_queue_pop(worker->started) != NULL && worker->task != NULL) {
        worker->task(worker->context);
        g_async_queue_push(worker->finished, worker);
    }
    return NULL;
}

Worker *worker_new(const char *name)
{
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){.started = g_async_queue_new(), .finished = g_async_queue_new()};
    worker->thread = g_thread_new(name, do_tasks, worker);
    return worker;
}

void worker_free(Worker *worker)
{
    worker_wait(worker);
    worker_start(worker, NULL, NULL);
    g_thread_join(worker->thread);
    g_async_queue_unref(worker->started);
    g_async_queue_unref(worker->finished);
    g_free(worker);
}

void worker_start(Worker *worker, void (*task)(void *context), void *context)
{
    g_assert(!worker->is_busy);
    worker->task = task;
    worker->context = context;
    worker->is_busy = true;
    g_async_queue_push(worker->started, worker);
}

void worker_wait(Worker *worker)
{
    if (worker->is_busy)
        g_async_queue_pop(worker->finished);
    worker->is_busy = false;
}
