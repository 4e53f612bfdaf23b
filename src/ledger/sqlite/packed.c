#include "ledger/sqlite/packed.h"

#include <string.h>

void pack_number(GString *packed, int64_t number)
{
    uint64_t bits = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    for (; bits >= 0x80; bits >>= 7)
        g_string_append_c(packed, (char)(bits | 0x80));
    g_string_append_c(packed, (char)bits);
}

/* Differences are worked out without a sign, so that they wrap around where they would overflow. */
void pack_record(GString *packed, const int64_t *fields, int64_t *previous, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pack_number(packed, (int64_t)((uint64_t)fields[i] - (uint64_t)previous[i]));
        previous[i] = fields[i];
    }
}

int64_t unpack_number(Unpacker *unpacker)
{
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && unpacker->next < unpacker->end; shift += 7) {
        guint8 byte = *unpacker->next++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (bits & 1) != 0 ? ~(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
    }
    unpacker->damaged = true;
    return 0;
}

void unpack_record(Unpacker *unpacker, int64_t *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fields[i] = (int64_t)((uint64_t)fields[i] + (uint64_t)unpack_number(unpacker));
}

const char *unpack_text(Unpacker *unpacker)
{
    const char *text = (const char *)unpacker->next;
    const guint8 *last = memchr(text, '\0', (size_t)(unpacker->end - unpacker->next));
    unpacker->next = last != NULL ? last + 1 : unpacker->end;
    unpacker->damaged |= last == NULL;
    return last != NULL ? text : NULL;
}
