/* listed.h: brings in the facts of sacct and sacctmgr (see model/listing.h), and lets the database take over from them.
 * A listed row only ever adds to the ledger: what a listing lacks is not missed, and the database's row comes first. */
#pragma once

#include "engine/import/import.h"

/* In place of imports_read() and import_record_progress(). */
bool imports_read_listed(const GPtrArray *imports, Source *source, const RunOptions *options, GError **error);
void import_record_listed_progress(Import *import);

/* The rest is for the files of this folder. */

/* Gives ids to the names that listings have for users, accounts, QOS and reservations. */
typedef struct Owners Owners;

Owners *owners_new(Import *import);
void owners_free(Owners *owners);
/* Stores the batch's associations, and learns of the reservations that have been stored. */
void owners_learn(Owners *owners, const FactBatch *batch);
/* Sets the row's association, QOS and reservation, where the job names them. */
void owners_resolve(Owners *owners, const ListedJob *job, JobRow *row);
/* After the last batch, gives earlier rows the ids that are now known, and each association its place in the tree. */
void owners_finish(Owners *owners);
/* After the database has been read, gives the remaining rows its ids, and takes the made-up ones out of its tree. */
void owners_retire(Import *import);

/* Stores the batch's jobs and steps. `is_current` says that they are newer than anything in the ledger. */
void import_listed_jobs(Import *import, Owners *owners, const FactBatch *batch, bool is_current);
/* Ends the open rows that nothing has shown to be running at `horizon`, at the last moment that something did. */
void import_end_unseen_jobs(Import *import, int64_t horizon, bool only_listed);

/* For a row of the database or of an archive: if the ledger has it from sacct, puts it in that one's place and returns
 * the id; else 0. */
int64_t import_replace_listed_job(Import *import, const JobRow *row, Presence presence);
/* After the database has been read, withdraws the doubts about the time for which it has every job. */
void import_take_over(Import *import, const RunOptions *options);
