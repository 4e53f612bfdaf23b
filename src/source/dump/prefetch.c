#include "source/dump/prefetch.h"

#include <string.h>

enum { BLOCK_COUNT = 8, BLOCK_SIZE = 256 << 10 };

typedef struct {
    gssize length; /* as DumpRead returns it */
    gssize taken;
    char bytes[BLOCK_SIZE];
} Block;

struct Prefetch {
    DumpRead read;
    void *context;
    GThread *thread;
    GAsyncQueue *empty, *full;
    Block *current;
    GError *failure; /* set before a block with a length of -1 is handed over */
    Block blocks[BLOCK_COUNT];
};

static gpointer fill_blocks(gpointer data)
{
    Prefetch *prefetch = data;
    /* The Prefetch itself, in place of a block, asks the thread to stop. */
    for (gpointer next; (next = g_async_queue_pop(prefetch->empty)) != prefetch;) {
        Block *block = next;
        gssize length = prefetch->read(prefetch->context, block->bytes, BLOCK_SIZE, &prefetch->failure);
        block->length = length;
        block->taken = 0;
        g_async_queue_push(prefetch->full, block);
        if (length <= 0)
            break;
    }
    return NULL;
}

Prefetch *prefetch_start(DumpRead read, void *context)
{
    Prefetch *prefetch = g_new0(Prefetch, 1);
    prefetch->read = read;
    prefetch->context = context;
    prefetch->empty = g_async_queue_new();
    prefetch->full = g_async_queue_new();
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        g_async_queue_push(prefetch->empty, &prefetch->blocks[i]);
    prefetch->thread = g_thread_new("prefetch", fill_blocks, prefetch);
    return prefetch;
}

gssize prefetch_read(void *context, char *buffer, size_t size, GError **error)
{
    Prefetch *prefetch = context;
    if (prefetch->current == NULL)
        prefetch->current = g_async_queue_pop(prefetch->full);
    Block *block = prefetch->current;
    if (block->length < 0)
        g_propagate_error(error, g_error_copy(prefetch->failure));
    if (block->length <= 0)
        return block->length;

    gssize count = MIN((gssize)size, block->length - block->taken);
    memcpy(buffer, block->bytes + block->taken, (size_t)count);
    block->taken += count;
    if (block->taken == block->length)
        g_async_queue_push(prefetch->empty, g_steal_pointer(&prefetch->current));
    return count;
}

void prefetch_stop(Prefetch *prefetch)
{
    g_async_queue_push_front(prefetch->empty, prefetch);
    g_thread_join(prefetch->thread);
    g_async_queue_unref(prefetch->empty);
    g_async_queue_unref(prefetch->full);
    g_clear_error(&prefetch->failure);
    g_free(prefetch);
}
