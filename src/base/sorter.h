/* sorter.h: sorts any number of records in a fixed amount of memory. Those that do not fit wait in a temporary file,
 * which has no name and goes with the process. Equal records keep their order. */
#pragma once

#include "base/error.h"

typedef struct Sorter Sorter;

Sorter *sorter_new(GCompareDataFunc compare, void *context, size_t memory_bytes);
void sorter_free(Sorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sorter, sorter_free)

/* Room for a record, aligned for 8 bytes. Fill it before the next call. */
void *sorter_add(Sorter *sorter, size_t size);
/* Goes to the first record. It may be called again, but nothing may be added until sorter_clear(). */
void sorter_rewind(Sorter *sorter);
/* The record lasts until the next call. NULL at the end, and after a failure. */
const void *sorter_next(Sorter *sorter);
void sorter_clear(Sorter *sorter);

/* False, with an ERROR_LEDGER, if the file has failed at any time. Ask before relying on the records. */
bool sorter_check(const Sorter *sorter, GError **error) G_GNUC_WARN_UNUSED_RESULT;
