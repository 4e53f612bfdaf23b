/* packed.h: many small records in one BLOB. A row for each would cost several times their own size, and far more time.
 * Numbers are signed varints, as in Protocol Buffers' sint64. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void pack_number(GString *packed, int64_t number);
/* Packs each field as its difference from `previous`, which then becomes `fields`. */
void pack_record(GString *packed, const int64_t *fields, int64_t *previous, size_t count);

typedef struct {
    const guint8 *next, *end;
    bool damaged; /* something ran past the end */
} Unpacker;

int64_t unpack_number(Unpacker *unpacker);
/* Turns `fields` from the record before into the next one. */
void unpack_record(Unpacker *unpacker, int64_t *fields, size_t count);
/* Text that ends in a zero byte. It points into the BLOB. */
const char *unpack_text(Unpacker *unpacker);
