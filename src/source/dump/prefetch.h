/* prefetch.h: runs a DumpRead a few blocks ahead on another thread, so that unpacking overlaps with parsing. */
#pragma once

#include "source/dump/dump_input.h"

typedef struct Prefetch Prefetch;

Prefetch *prefetch_start(DumpRead read, void *context);
/* A DumpRead, whose context is the Prefetch. */
gssize prefetch_read(void *context, char *buffer, size_t size, GError **error);
/* Waits for the thread, and frees everything. */
void prefetch_stop(Prefetch *prefetch);
