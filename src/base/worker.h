/* worker.h: a thread that does one task at a time for its owner. It stays between tasks, because malloc gives each new
 * thread whichever heap is free, and several heaps would then grow to the size that one needs. */
#pragma once

#include <glib.h>

typedef struct Worker Worker;

Worker *worker_new(const char *name);
/* Waits for the task, if there is one. */
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* The last task must have been waited for. */
void worker_start(Worker *worker, void (*task)(void *context), void *context);
/* Returns once the task is done, or at once if there is none. */
void worker_wait(Worker *worker);
