/* archive_files.h: finds slurmdbd's archive files, by their content, and reads one of them. */
#pragma once

#include "slurm/archive_reader.h"

typedef struct {
    char *path;
    char *stamp;          /* its inode, size and times. While they stay the same, so does its content */
    ArchiveHeader header; /* `cluster` is NULL if the file has no header that can be read */
    char *problem;        /* NULL, or why it cannot be used */
    /* Set by archive_file_check(): */
    char *digest;   /* the same for the same content, however it is named or compressed */
    Release layout; /* of its records */
} ArchiveFile;

/* The ArchiveFile elements that `paths` name or hold, in folders at any depth, by kind and then by age. It leaves out
 * other files, which it adds to `other_count`, and those whose stamp is in the set `known`. The caller owns the array.
 * Fails only if one of `paths` is not there. */
GPtrArray *archive_files_find(char *const *paths, GHashTable *known, int64_t *other_count,
                              GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Reads the file to its end. Returns false if it has a problem. */
bool archive_file_check(ArchiveFile *file);
/* After that, gives its records to `visitor`. Returns likewise. */
bool archive_file_visit(ArchiveFile *file, const ArchiveVisitor *visitor);
