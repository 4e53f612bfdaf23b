#include "report/pseudonym_key.h"

#include "base/containers.h"
#include "base/error.h"
#include "base/strings.h"
#include "ledger/audit/closings.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/clusters.h"

#include <errno.h>

#define KEY_HINT "hint: make one with `openssl rand -hex 32`, and keep it for as long as the pseudonyms must last"

enum { SHORTEST_KEY = 16, LONGEST_KEY = 65536 };

static Pseudonyms *with_key_file(const char *path, GError **error)
{
    g_autoptr(GString) key = file_read_start(path, LONGEST_KEY);
    if (key == NULL) {
        error_set(error, ERROR_INPUT, "cannot read pseudonym_key_file %s: %s\n" KEY_HINT, path, g_strerror(errno));
        return NULL;
    }
    size_t length = key->len;
    /* An editor's line ending must not change every pseudonym. */
    while (length > 0 && g_ascii_isspace(key->str[length - 1]))
        length--;
    if (length >= SHORTEST_KEY)
        return pseudonyms_new(key->str, length);
    error_set(error, ERROR_INPUT, "pseudonym_key_file %s holds fewer than %d bytes\n" KEY_HINT, path, SHORTEST_KEY);
    return NULL;
}

static Pseudonyms *with_own_key(Ledger *ledger, GError **error)
{
    g_autofree char *key = ledger_pseudonym_key(ledger);
    if (!ledger_check(ledger, error))
        return NULL;
    if (key != NULL && strlen(key) >= SHORTEST_KEY)
        return pseudonyms_new(key, strlen(key));
    error_set(error, ERROR_LEDGER,
              "the ledger has no key for pseudonyms\n"
              "hint: an older ledger gets one when `gpuledger run` upgrades it; or set pseudonym_key_file");
    return NULL;
}

/* Of every cluster and all time, so that a name reads the same whatever was asked for. */
static void add_users(Pseudonyms *pseudonyms, Ledger *ledger)
{
    g_autoptr(GArray) corrections = ledger_corrections(ledger, ALL_TIME);
    FOR_EACH (const Correction, correction, corrections)
        pseudonyms_add_user(pseudonyms, correction->user);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    FOR_EACH (const Cluster, cluster, clusters) {
        g_autoptr(GArray) former_owners = ledger_former_owners(ledger, cluster);
        FOR_EACH (const FormerOwner, owner, former_owners)
            pseudonyms_add_user(pseudonyms, owner->is_qos ? NULL : owner->name);
        g_autoptr(GArray) associations = ledger_associations(ledger, cluster);
        FOR_EACH (const AssociationRow, association, associations)
            pseudonyms_add_user(pseudonyms, association->user);
    }
}

Pseudonyms *pseudonyms_load(Ledger *ledger, const char *key_file, GError **error)
{
    Pseudonyms *pseudonyms = key_file != NULL ? with_key_file(key_file, error) : with_own_key(ledger, error);
    if (pseudonyms != NULL)
        add_users(pseudonyms, ledger);
    return pseudonyms;
}
