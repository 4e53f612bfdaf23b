/* evidence.h: a folder that proves a statement without the ledger, and the check of such a folder. */
#pragma once

#include "report/statement/document.h"

/* Writes the folder whole or not at all. `document` was made from `selection`. */
bool evidence_save(const Selection *selection, const Document *document, const char *path,
                   GError **error) G_GNUC_WARN_UNUSED_RESULT;

typedef struct {
    const char *path;
    const char *digest;           /* unless NULL, the statement must name it */
    const ReportSettings *ledger; /* unless NULL, the folder is compared with this ledger */
    bool is_rebuilt;              /* that ledger is an auditor's, with digests and a pseudonym key of its own */
} EvidenceCheckRequest;

typedef struct {
    GPtrArray *faults; /* sentences */
    int64_t files, lines, gpu_seconds;
    bool is_compared; /* with the ledger; a folder that has faults of its own is not */
} EvidenceCheck;

/* What is wrong with the folder is a fault, and no error. The caller frees `faults`, also after an error. */
bool evidence_check(const EvidenceCheckRequest *request, EvidenceCheck *result,
                    GError **error) G_GNUC_WARN_UNUSED_RESULT;
