/* bagit.h: folders in the BagIt format of RFC 8493, with SHA-256 manifests that `sha256sum -c` also reads. */
#pragma once

#include "format/output.h"

/* A folder in the making. It appears whole or not at all. Failures to write are ERROR_LEDGER. */
typedef struct Bag Bag;

/* `path` must not exist, or be an empty folder. The files go to a hidden folder beside it until the bag is finished;
 * one that a killed process left there is taken over. The caller owns the result. */
Bag *bag_new(const char *path, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* Discards a bag that was not finished. */
void bag_free(Bag *bag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bag, bag_free)

/* Adds `name`, such as "rebuild/a.txt", to the payload. Returns the path at which the caller must then write it, which
 * lasts as long as the bag. The name must need no escaping in a manifest. */
const char *bag_add(Bag *bag, const char *name);
/* Writes the manifests, and puts the folder in place. `info` has lines of "Label: value" for bag-info.txt. */
bool bag_finish(Bag *bag, const char *info, GError **error) G_GNUC_WARN_UNUSED_RESULT;

/* Whether `path` has any of a bag's own files, so that it is a bag even if a damaged one. */
bool bag_is_at(const char *path);
/* Adds a sentence to `faults` for each file that is changed, missing, unlisted or no plain file, and for each listed
 * path that leaves the folder. It follows no link. Returns the payload's names, as for bag_add(); the caller owns them.
 */
GPtrArray *bag_check(const char *path, GPtrArray *faults);
