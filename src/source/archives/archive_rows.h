/* archive_rows.h: turns the records of archive files into batches of facts, on a thread of its own. */
#pragma once

#include "source/archives/archive_files.h"
#include "source/source.h"

typedef struct ArchiveRows ArchiveRows;

/* Starts on `files`, which are ArchiveFile elements of the needed kinds. `source` names their TRES, and must not be
 * read meanwhile. A file gives no rows if it has a problem, or if its digest is in the set `known`, to which each
 * new one is added. Until its last batch has come, a file belongs to the thread. */
ArchiveRows *archive_rows_start(const GPtrArray *files, const Source *source, GHashTable *known);
/* Also ends a read that is under way. */
void archive_rows_free(ArchiveRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveRows, archive_rows_free)

/* Waits for the next batch, which the caller owns. The files come in their order, and each has one with `ends_file`.
 * Steps and suspensions come whatever their job, and in no order. */
FactBatch *archive_rows_next(ArchiveRows *rows) G_GNUC_WARN_UNUSED_RESULT;
