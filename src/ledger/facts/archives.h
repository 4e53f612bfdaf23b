/* archives.h: the archive files that have been read, and their steps whose job the ledger does not have yet. */
#pragma once

#include "ledger/ledger.h"

/* As in source/archives/archive_files.h. */
typedef struct {
    const char *stamp, *digest, *path;
} StoredArchive;

/* Adds copies of each file's stamp and digest to the two sets. */
void ledger_list_archives(Ledger *ledger, GHashTable *stamps, GHashTable *digests);
/* Has the next read take every file again. */
void ledger_forget_archives(Ledger *ledger);
void ledger_add_archive(Ledger *ledger, const StoredArchive *file, int64_t run);
/* Whether any run has had a source with another description. */
bool ledger_has_other_source(Ledger *ledger, const char *description);

/* What is needed to tell which of the rows with one key a step belongs to. */
typedef struct {
    int64_t key, id, submit, start, end;
    uint32_t state;
    const TresSet *tres;
    Release release;
} KeyHolder;

/* KeyHolder of at most `limit` rows with keys from `key` on, by key, whether the source has them or not. The
 * caller owns the array. */
GArray *ledger_key_holders(Ledger *ledger, const Cluster *cluster, int64_t key, int64_t limit);

/* A suspension waits as a step with this id, which Slurm gives to none. */
enum { STEP_SUSPENSION = INT32_MIN };

void ledger_add_waiting_step(Ledger *ledger, const Cluster *cluster, const StepRow *step);
bool ledger_has_waiting_steps(Ledger *ledger, const Cluster *cluster);
/* Removes and returns the StepRow elements with the key of a job whose ledger id is from `first` to `last`. Their text
 * is interned, and the caller owns the array. */
GArray *ledger_take_waiting_steps(Ledger *ledger, const Cluster *cluster, int64_t first, int64_t last);

bool ledger_reservation_is_in_source(Ledger *ledger, const Cluster *cluster, const ReservationRow *like);
