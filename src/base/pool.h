/* pool.h: memory for many small things that go at about the same time. They lie side by side, and cost no malloc. */
#pragma once

#include <glib.h>

typedef struct Pool Pool;

/* It has one reference. Any thread may add or drop one, but only one may allocate. */
Pool *pool_new(void);
Pool *pool_ref(Pool *pool);
void pool_unref(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_unref)

/* Aligned for 8 bytes. It lasts as long as the pool. */
void *pool_alloc(Pool *pool, size_t size);
/* Makes the latest allocation longer, which may move it. Both sizes are multiples of 8. */
void *pool_extend(Pool *pool, void *latest, size_t size, size_t more);
