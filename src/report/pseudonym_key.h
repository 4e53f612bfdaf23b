/* pseudonym_key.h: finds the key of the pseudonyms, and the users whom they hide. */
#pragma once

#include "ledger/ledger.h"
#include "usage/pseudonyms.h"

/* The key is that of `key_file`, or the ledger's own if that is NULL. The users are those of period_users(). The caller
 * owns the result. */
Pseudonyms *pseudonyms_load(Ledger *ledger, const char *key_file, Window window, bool restated,
                            GError **error) G_GNUC_WARN_UNUSED_RESULT;
