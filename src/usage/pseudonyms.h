/* pseudonyms.h: stand-ins for whatever names a person, which only the holder of the key can work out.
 * Names are interned. Given NULL for `pseudonyms`, each function returns what it was given. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* It remembers its answers, so only one thread may use it. */
typedef struct Pseudonyms Pseudonyms;

Pseudonyms *pseudonyms_new(const char *key, size_t key_length);
/* Accepts NULL. */
void pseudonyms_free(Pseudonyms *pseudonyms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pseudonyms, pseudonyms_free)

/* Makes a user known to pseudonym_if_user(). Accepts NULL for `user`. */
void pseudonyms_add_user(Pseudonyms *pseudonyms, const char *user);

/* Such as u-3f9a01c27b. NULL for NULL. */
const char *pseudonym_of_user(Pseudonyms *pseudonyms, const char *user);
/* For an account, a QOS or a partition: the pseudonym of the user after whom it is named, else the name itself. */
const char *pseudonym_if_user(Pseudonyms *pseudonyms, const char *name);
/* Such as p-81c07d2e5a, for text that may name a person. It does not give away the pseudonym of a user of that name. */
const char *pseudonym_of_text(Pseudonyms *pseudonyms, const char *text);
/* The same, but only for text that is a user's name. It is for what belongs to an award, whose funder knows it. */
const char *pseudonym_of_text_if_user(Pseudonyms *pseudonyms, const char *text);
/* Another positive 31-bit number for a uid or a gid. `kind` keeps equal numbers of the two apart. */
uint32_t pseudonym_of_id(const Pseudonyms *pseudonyms, const char *kind, uint32_t id);
