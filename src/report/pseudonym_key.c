#include "report/pseudonym_key.h"

#include "base/containers.h"
#include "base/error.h"
#include "base/strings.h"
#include "ledger/audit/closings.h"
#include "periods/records.h"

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

/* A correction can bring an account that is named after a user who came after the close. */
static void add_corrected_users(Pseudonyms *pseudonyms, Ledger *ledger, Window window)
{
    g_autoptr(GHashTable) accounts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) corrections = ledger_corrections(ledger, window);
    g_autoptr(GPtrArray) users = period_users(ledger, window, true);
    FOR_EACH (const Correction, correction, corrections) {
        g_hash_table_add(accounts, (void *)intern_lower(correction->account));
        g_ptr_array_add(users, (void *)correction->user);
    }
    FOR_EACH_POINTER (const char, user, users) {
        if (g_hash_table_contains(accounts, intern_lower(user)))
            pseudonyms_add_user(pseudonyms, user);
    }
}

Pseudonyms *pseudonyms_load(Ledger *ledger, const char *key_file, Window window, bool restated, GError **error)
{
    Pseudonyms *pseudonyms = key_file != NULL ? with_key_file(key_file, error) : with_own_key(ledger, error);
    if (pseudonyms == NULL)
        return NULL;
    g_autoptr(GPtrArray) users = period_users(ledger, window, restated);
    FOR_EACH_POINTER (const char, user, users)
        pseudonyms_add_user(pseudonyms, user);
    add_corrected_users(pseudonyms, ledger, window);
    return pseudonyms;
}
