/* check_archives.c: whether a run could use the files that source.archives names. */
#include "base/number_text.h"
#include "engine/doctor/doctor.h"
#include "model/finding.h"
#include "source/archives/archive_files.h"

enum { LISTED_PROBLEM_LIMIT = 10 };

typedef struct {
    int64_t records[ARCHIVE_NOT_NEEDED];
    int64_t whole, damaged, passed_over;
    int64_t foreign; /* of a cluster that the source does not have */
    const char *foreign_cluster;
} Tally;

static void check_file(Checkup *checkup, const Source *source, ArchiveFile *file, Tally *tally)
{
    const ArchiveHeader *header = &file->header;
    if (header->kind == ARCHIVE_NOT_NEEDED) {
        tally->passed_over++;
    } else if (header->cluster != NULL && source_cluster_named(source_clusters(source), header->cluster) == NULL) {
        tally->foreign++;
        tally->foreign_cluster = header->cluster;
    } else if (archive_file_check(file)) {
        tally->whole++;
        tally->records[header->kind] += header->count;
    } else if (++tally->damaged <= LISTED_PROBLEM_LIMIT) {
        checkup_add(checkup, "archives", CHECK_WARNING, "%s would be left out: %s\nhint: %s", file->path, file->problem,
                    finding_kind(FINDING_BAD_ARCHIVE)->advice);
    }
}

void checkup_archives(Checkup *checkup, const Source *source)
{
    char *const *paths = checkup->settings->source->archives;
    if (paths == NULL)
        return;
    Tally tally = {0};
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) files = archive_files_find(paths, NULL, &tally.passed_over, &failure);
    if (files == NULL) {
        checkup_add_failure(checkup, "archives", failure);
        return;
    }
    FOR_EACH_POINTER (ArchiveFile, file, files)
        check_file(checkup, source, file, &tally);
    if (tally.damaged > LISTED_PROBLEM_LIMIT)
        checkup_add(checkup, "archives", CHECK_WARNING, "%s would be left out",
                    text_count(tally.damaged - LISTED_PROBLEM_LIMIT, "more file").text);
    if (tally.foreign > 0)
        checkup_add(checkup, "archives", CHECK_WARNING,
                    "the source lacks the cluster of %s, such as %s\n"
                    "hint: a run passes over them, unless the ledger knows that as a cluster's former name",
                    text_count(tally.foreign, "file").text, tally.foreign_cluster);
    const int64_t *records = tally.records;
    checkup_add(checkup, "archives", tally.whole > 0 ? CHECK_OK : CHECK_WARNING,
                "%s with %s, %s, %s, %s and %s; %s passed over%s", text_count(tally.whole, "whole file").text,
                text_count(records[ARCHIVE_JOBS], "job").text, text_count(records[ARCHIVE_STEPS], "step").text,
                text_count(records[ARCHIVE_EVENTS], "event").text,
                text_count(records[ARCHIVE_RESERVATIONS], "reservation").text,
                text_count(records[ARCHIVE_USAGE] + records[ARCHIVE_ACCOUNT_USAGE], "usage row").text,
                text_count(tally.passed_over, "other file").text,
                tally.whole > 0 ? "" : "\nhint: name ArchiveDir of slurmdbd.conf, and unpack any tar files");
}
