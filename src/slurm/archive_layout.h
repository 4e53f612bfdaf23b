/* archive_layout.h: the fields of the records in slurmdbd's archive files, release by release. */
#pragma once

#include "model/facts.h"

/* In the order in which they are best read: jobs before their steps, and the cluster's sums before the accounts'. */
typedef enum {
    ARCHIVE_JOBS,
    ARCHIVE_STEPS,
    ARCHIVE_SUSPENSIONS,
    ARCHIVE_EVENTS,
    ARCHIVE_RESERVATIONS,
    ARCHIVE_USAGE,
    ARCHIVE_ACCOUNT_USAGE,
    ARCHIVE_NOT_NEEDED, /* scripts, environments, transactions, and the sums of wckeys and QOS */
    ARCHIVE_UNKNOWN,
} ArchiveKind;

enum { ARCHIVE_FIELD_LIMIT = 65 };

/* From the type code and the protocol version in a file's header. The release is 0 if it is not known. */
ArchiveKind archive_kind_of(uint16_t type);
Release archive_release_of(uint16_t version);
/* A release candidate that wrote other records under the same version as `release`; 0 if there was none. */
Release archive_candidate_of(ArchiveKind kind, Release release);

/* The interned names of the database columns that a record holds, in order. The caller owns the array. */
GPtrArray *archive_columns(ArchiveKind kind, Release release);
