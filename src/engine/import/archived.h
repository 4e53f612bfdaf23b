/* archived.h: merges the rows of slurmdbd's archive files into the ledger, after the source has been read. They are
 * stored as rows that a purge has removed, so no later read misses them. What the source still has comes first. */
#pragma once

#include "engine/import/import.h"

typedef struct {
    Import *import;
    int64_t horizon;        /* the one that this run will record */
    GHashTable *missing;    /* a ledger id to its MissingJob, for the rows that this run did not find in the source */
    GArray *keys;           /* uint64_t: those of the archived jobs that the source lacks */
    int64_t last_added_end; /* of the jobs that the ledger lacked, or had only from sacct; or 0 */
    bool has_sums, has_events;
    /* The source is older than some row of the current file. That row is left for a later run, since the source's
     * own copy of it would look like a restore. */
    bool is_ahead;
} ArchiveMerge;

/* Reads the files that are new, or all if `reads_again`, for each Import of `imports`. */
bool imports_read_archives(const GPtrArray *imports, Source *source, bool reads_again, GError **error);

static inline bool archive_is_ahead(ArchiveMerge *merge, int64_t time)
{
    merge->is_ahead |= time > merge->horizon;
    return time > merge->horizon;
}

/* These two sort the batch's rows. */
void merge_archived_jobs(ArchiveMerge *merge, FactBatch *batch);
void merge_archived_steps(ArchiveMerge *merge, FactBatch *batch);
/* Fetches the steps and suspensions that a purge has left in the source without those jobs. */
bool merge_orphaned_steps(ArchiveMerge *merge, Source *source, GError **error);
/* Gives the jobs that this run added, from anywhere, the archived steps that came before them. */
void merge_waiting_steps(Import *import);

/* Events, reservations and sums. */
void merge_archived_history(ArchiveMerge *merge, const FactBatch *batch);
/* After the last file, works out what the oldest archives leave out of the cluster's sums. */
void complete_archived_sums(const ArchiveMerge *merge);
