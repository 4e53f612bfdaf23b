#include "base/sorter.h"

#include "base/containers.h"
#include "base/temporary_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { SMALLEST_READ = 4096, LARGEST_READ = 65536 };

/* A record, as it lies in memory and in the file. */
typedef struct {
    size_t size; /* with this member, and a multiple of 8 */
    uint64_t record[];
} Item;

/* A stretch of the file that is in order. */
typedef struct {
    off_t start, end;
    /* While the runs are merged: */
    off_t unread;
    char *block;
    size_t capacity, length;
    size_t at; /* of the current item in `block` */
} Run;

struct Sorter {
    GCompareDataFunc compare;
    void *context;
    size_t memory_bytes;
    int failure; /* the first errno */

    char *items;
    size_t capacity, length;
    GPtrArray *order; /* Item */
    guint next;       /* how many records have been given out of `order`; of a merge, whether any has */

    FILE *file;
    GArray *runs;    /* Run */
    GPtrArray *heap; /* the Run elements that have an item left, the one with the least on top */
};

static void run_clear(void *run)
{
    g_free(((Run *)run)->block);
}

Sorter *sorter_new(GCompareDataFunc compare, void *context, size_t memory_bytes)
{
    Sorter *sorter = g_new(Sorter, 1);
    *sorter = (Sorter){compare,
                       context,
                       memory_bytes,
                       .order = g_ptr_array_new(),
                       .runs = g_array_new(FALSE, FALSE, sizeof(Run)),
                       .heap = g_ptr_array_new()};
    g_array_set_clear_func(sorter->runs, run_clear);
    return sorter;
}

void sorter_clear(Sorter *sorter)
{
    sorter->length = 0;
    g_ptr_array_set_size(sorter->order, 0);
    if (sorter->file == NULL)
        return;
    (void)fclose(g_steal_pointer(&sorter->file));
    g_array_set_size(sorter->runs, 0);
}

void sorter_free(Sorter *sorter)
{
    sorter_clear(sorter);
    g_free(sorter->items);
    g_ptr_array_unref(sorter->order);
    g_array_unref(sorter->runs);
    g_ptr_array_unref(sorter->heap);
    g_free(sorter);
}

static void fail(Sorter *sorter, int cause)
{
    if (sorter->failure == 0)
        sorter->failure = cause != 0 ? cause : EIO;
}

bool sorter_check(const Sorter *sorter, GError **error)
{
    return sorter->failure == 0 || error_set(error, ERROR_LEDGER,
                                             "cannot sort rows through a temporary file in %s: %s\n"
                                             "hint: set TMPDIR to a folder with more room, or ask for a shorter window",
                                             g_get_tmp_dir(), g_strerror(sorter->failure));
}

static int compare_items(const void *a, const void *b, void *context)
{
    const Sorter *sorter = context;
    return sorter->compare((*(Item *const *)a)->record, (*(Item *const *)b)->record, sorter->context);
}

static void sort_items(Sorter *sorter)
{
    void **items = sorter->order->pdata;
    for (guint i = 1; i < sorter->order->len; i++) {
        if (compare_items(&items[i - 1], &items[i], sorter) > 0) {
            g_ptr_array_sort_with_data(sorter->order, compare_items, sorter);
            return;
        }
    }
}

static void append_run(Sorter *sorter)
{
    sort_items(sorter);
    off_t start = ftello(sorter->file);
    /* Items that still lie side by side go out together, which spares a copy. */
    const char *first = sorter->items, *end = first;
    FOR_EACH_POINTER (const Item, item, sorter->order) {
        if ((const char *)item != end) {
            (void)fwrite(first, 1, (size_t)(end - first), sorter->file);
            first = (const char *)item;
        }
        end = (const char *)item + item->size;
    }
    (void)fwrite(first, 1, (size_t)(end - first), sorter->file);
    if (fflush(sorter->file) != 0 || ferror(sorter->file))
        fail(sorter, errno);
    g_array_append_vals(sorter->runs, &(Run){.start = start, .end = start + (off_t)sorter->length}, 1);
}

/* Moves the items from memory to the file. */
static void spill(Sorter *sorter)
{
    if (sorter->file == NULL && sorter->failure == 0 && (sorter->file = temporary_file_open(NULL)) == NULL)
        fail(sorter, errno);
    if (sorter->failure == 0)
        append_run(sorter);
    sorter->length = 0;
    g_ptr_array_set_size(sorter->order, 0);
}

void *sorter_add(Sorter *sorter, size_t size)
{
    size = sizeof(Item) + (size + 7) / 8 * 8;
    if (sorter->length > 0 && sorter->length + size > sorter->capacity)
        spill(sorter);
    if (size > sorter->capacity) {
        sorter->capacity = MAX(size, sorter->memory_bytes);
        sorter->items = g_realloc(sorter->items, sorter->capacity);
    }
    Item *item = (void *)(sorter->items + sorter->length);
    item->size = size;
    sorter->length += size;
    g_ptr_array_add(sorter->order, item);
    return item->record;
}

static const Item *current_item(const Run *run)
{
    return (const void *)(run->block + run->at);
}

/* Makes sure that the block has `size` bytes from the current item on. False at the end of the run. */
static bool read_on(Sorter *sorter, Run *run, size_t size)
{
    if (run->length - run->at >= size)
        return true;
    if (size > run->capacity || run->block == NULL) {
        run->capacity = MAX(size, run->capacity);
        run->block = g_realloc(run->block, run->capacity);
    }
    run->length -= run->at;
    memmove(run->block, run->block + run->at, run->length);
    run->at = 0;
    size_t wanted = MIN(run->capacity - run->length, (size_t)(run->end - run->unread));
    errno = 0;
    if (pread(fileno(sorter->file), run->block + run->length, wanted, run->unread) != (ssize_t)wanted) {
        fail(sorter, errno);
        return false;
    }
    run->unread += (off_t)wanted;
    run->length += wanted;
    return run->length >= size;
}

static bool read_item(Sorter *sorter, Run *run)
{
    return read_on(sorter, run, sizeof(Item)) && read_on(sorter, run, current_item(run)->size);
}

static bool comes_first(const Sorter *sorter, const Run *a, const Run *b)
{
    int order = sorter->compare(current_item(a)->record, current_item(b)->record, sorter->context);
    return order != 0 ? order < 0 : a < b;
}

static void sift_down(Sorter *sorter, guint parent)
{
    void **heap = sorter->heap->pdata;
    for (guint child; (child = 2 * parent + 1) < sorter->heap->len; parent = child) {
        child += child + 1 < sorter->heap->len && comes_first(sorter, heap[child + 1], heap[child]);
        if (comes_first(sorter, heap[parent], heap[child]))
            return;
        void *run = heap[parent];
        heap[parent] = heap[child];
        heap[child] = run;
    }
}

void sorter_rewind(Sorter *sorter)
{
    sorter->next = 0;
    if (sorter->file == NULL) {
        sort_items(sorter);
        return;
    }
    if (sorter->length > 0)
        spill(sorter);
    g_ptr_array_set_size(sorter->heap, 0);
    FOR_EACH (Run, run, sorter->runs) {
        size_t share = sorter->memory_bytes / sorter->runs->len;
        g_free(run->block);
        *run = (Run){run->start, run->end, run->start, .capacity = CLAMP(share, SMALLEST_READ, LARGEST_READ)};
        if (read_item(sorter, run))
            g_ptr_array_add(sorter->heap, run);
    }
    for (guint i = sorter->heap->len; i-- > 0;)
        sift_down(sorter, i);
}

static const Item *next_of_runs(Sorter *sorter)
{
    GPtrArray *heap = sorter->heap;
    if (sorter->next > 0 && heap->len > 0) {
        Run *top = heap->pdata[0];
        top->at += current_item(top)->size;
        if (!read_item(sorter, top))
            g_ptr_array_remove_index_fast(heap, 0);
        sift_down(sorter, 0);
    }
    sorter->next = 1;
    return heap->len > 0 ? current_item(heap->pdata[0]) : NULL;
}

const void *sorter_next(Sorter *sorter)
{
    const Item *item = NULL;
    if (sorter->file != NULL)
        item = next_of_runs(sorter);
    else if (sorter->next < sorter->order->len)
        item = sorter->order->pdata[sorter->next++];
    return item != NULL && sorter->failure == 0 ? item->record : NULL;
}
