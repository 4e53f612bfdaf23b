/* archive_reader.h: reads one of slurmdbd's archive files as a stream. It has a header and then records, whose fields
 * are all strings. Nothing but its shape shows that it is whole. Failures are ERROR_SOURCE. */
#pragma once

#include "slurm/archive_layout.h"

typedef struct {
    uint16_t version;
    Release release; /* 0 if the version is not known */
    int64_t written;
    ArchiveKind kind;
    const char *cluster; /* interned, in lower case */
    uint32_t count;      /* of records */
    Grain grain;         /* of the two kinds of usage */
} ArchiveHeader;

/* Returns how many bytes it gave: 0 at the end, and -1 on failure. */
typedef gssize (*ArchiveInput)(void *context, char *buffer, size_t size, GError **error);

typedef struct ArchiveReader ArchiveReader;

ArchiveReader *archive_reader_new(ArchiveInput input, void *context);
void archive_reader_free(ArchiveReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveReader, archive_reader_free)

/* Fails if the input does not start like an archive of any release. */
bool archive_read_header(ArchiveReader *reader, ArchiveHeader *header, GError **error);

/* A longer value is cut. Only a submit line can be that long. */
enum { ARCHIVE_VALUE_LIMIT = 1 << 20 };

typedef struct {
    const GPtrArray *columns;         /* from archive_columns() */
    bool wanted[ARCHIVE_FIELD_LIMIT]; /* the other values are not even copied, and may be given as NULL */
    /* Gets a value for each column, where NULL is SQL's NULL. Without this function, the records are only checked. */
    bool (*visit)(void *context, const char *const *values, GError **error);
    void *context;
} ArchiveVisitor;

/* Reads the rest of the input, which must be exactly `count` records. */
bool archive_read_records(ArchiveReader *reader, uint32_t count, const ArchiveVisitor *visitor, GError **error);
