#include "base/pool.h"

#include <string.h>

enum { BLOCK_BYTES = 32768 };

struct Pool {
    gint references;
    GSList *blocks;
    char *next;
    size_t room;
};

Pool *pool_new(void)
{
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){.references = 1};
    return pool;
}

Pool *pool_ref(Pool *pool)
{
    g_atomic_int_inc(&pool->references);
    return pool;
}

void pool_unref(Pool *pool)
{
    if (!g_atomic_int_dec_and_test(&pool->references))
        return;
    g_slist_free_full(pool->blocks, g_free);
    g_free(pool);
}

void *pool_alloc(Pool *pool, size_t size)
{
    size = (size + 7) / 8 * 8;
    if (size > pool->room) {
        pool->room = MAX(2 * size, BLOCK_BYTES);
        pool->next = g_malloc(pool->room);
        pool->blocks = g_slist_prepend(pool->blocks, pool->next);
    }
    pool->next += size;
    pool->room -= size;
    return pool->next - size;
}

void *pool_extend(Pool *pool, void *latest, size_t size, size_t more)
{
    if (size == 0)
        return pool_alloc(pool, more);
    if (more > pool->room)
        return memcpy(pool_alloc(pool, size + more), latest, size);
    pool_alloc(pool, more);
    return latest;
}
