/* tres_string.h: the `id=count,id=count` strings of slurmdbd's tables. A decoder belongs to one thread at a time. */
#pragma once

#include "model/tres.h"

/* These are the same in every database. */
enum { TRES_ID_CPU = 1, TRES_ID_MEMORY = 2, TRES_ID_NODES = 4, TRES_ID_BILLING = 5 };

/* NULL unless `id` is that of CPUs, memory or billing. */
const Tres *tres_of_fixed_id(uint32_t id);

typedef struct TresDecoder TresDecoder;

typedef struct {
    const TresSet *gres;
    int64_t cpus, memory_mb, nodes, billing; /* 0 if not listed or unreadable */
} TresAmounts;

TresDecoder *tres_decoder_new(void);
void tres_decoder_free(TresDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TresDecoder, tres_decoder_free)

/* Takes a row of tres_table. Anything but a GPU, shard or MPS is ignored. */
void tres_decoder_define(TresDecoder *decoder, uint32_t id, const char *type, const char *name);
/* NULL unless `id` is a GPU, shard or MPS. */
const Tres *tres_decoder_find(const TresDecoder *decoder, uint32_t id);
/* uint32_t: the ids that tres_decoder_find() knows, in the order of their definition. */
const GArray *tres_decoder_ids(const TresDecoder *decoder);

/* False if an entry has no id, or a GPU's count is unreadable, above GRES_COUNT_LIMIT or given with two values. */
bool tres_decoder_read(TresDecoder *decoder, const char *text, TresAmounts *amounts);

/* Adds the site-defined ids that `text` lists to a set of GUINT_TO_POINTER keys. */
void tres_string_collect_ids(const char *text, GHashTable *ids);
