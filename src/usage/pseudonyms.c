#include "usage/pseudonyms.h"

#include "base/strings.h"

#include <inttypes.h>

/* Ten digits are 40 bits. With 10,000 users, two of them share a pseudonym at about one site in 20,000. */
enum { PSEUDONYM_DIGITS = 10 };

struct Pseudonyms {
    GHmac *keyed;
    GHashTable *users;     /* a user's name in lower case, to the name as it is spelt */
    GHashTable *of_user;   /* the answers so far */
    GHashTable *of_others; /* likewise */
    GHashTable *of_texts;  /* likewise */
};

Pseudonyms *pseudonyms_new(const char *key, size_t key_length)
{
    Pseudonyms *pseudonyms = g_new(Pseudonyms, 1);
    *pseudonyms =
        (Pseudonyms){g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)key, key_length), g_hash_table_new(NULL, NULL),
                     g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return pseudonyms;
}

void pseudonyms_free(Pseudonyms *pseudonyms)
{
    if (pseudonyms == NULL)
        return;
    g_hmac_unref(pseudonyms->keyed);
    g_hash_table_unref(pseudonyms->users);
    g_hash_table_unref(pseudonyms->of_user);
    g_hash_table_unref(pseudonyms->of_others);
    g_hash_table_unref(pseudonyms->of_texts);
    g_free(pseudonyms);
}

void pseudonyms_add_user(Pseudonyms *pseudonyms, const char *user)
{
    /* Every cluster has a user and an account named root, and that account is nobody's own. */
    if (user == NULL || g_str_equal(user, "root"))
        return;
    /* Of two spellings, the same one wins in whichever order they come. */
    if (g_strcmp0(user, g_hash_table_lookup(pseudonyms->users, intern_lower(user))) > 0)
        g_hash_table_insert(pseudonyms->users, (void *)intern_lower(user), (void *)user);
}

/* The first hex digits of the text's HMAC. The caller frees them. */
static char *keyed_digits(const Pseudonyms *pseudonyms, const char *text)
{
    g_autoptr(GHmac) hmac = g_hmac_copy(pseudonyms->keyed);
    g_hmac_update(hmac, (const guchar *)text, -1);
    return g_strndup(g_hmac_get_string(hmac), PSEUDONYM_DIGITS);
}

const char *pseudonym_of_user(Pseudonyms *pseudonyms, const char *user)
{
    if (pseudonyms == NULL || user == NULL)
        return user;
    if (!g_hash_table_contains(pseudonyms->of_user, user)) {
        g_autofree char *digits = keyed_digits(pseudonyms, user);
        g_autofree char *pseudonym = g_strconcat("u-", digits, NULL);
        g_hash_table_insert(pseudonyms->of_user, (void *)user, (void *)g_intern_string(pseudonym));
    }
    return g_hash_table_lookup(pseudonyms->of_user, user);
}

const char *pseudonym_if_user(Pseudonyms *pseudonyms, const char *name)
{
    if (pseudonyms == NULL || name == NULL)
        return name;
    if (!g_hash_table_contains(pseudonyms->of_others, name)) {
        const char *user = g_hash_table_lookup(pseudonyms->users, intern_lower(name));
        g_hash_table_insert(pseudonyms->of_others, (void *)name,
                            (void *)(user != NULL ? pseudonym_of_user(pseudonyms, user) : name));
    }
    return g_hash_table_lookup(pseudonyms->of_others, name);
}

const char *pseudonym_of_text(Pseudonyms *pseudonyms, const char *text)
{
    if (pseudonyms == NULL || text == NULL)
        return text;
    if (!g_hash_table_contains(pseudonyms->of_texts, text)) {
        g_autofree char *marked = g_strconcat("text:", text, NULL);
        g_autofree char *digits = keyed_digits(pseudonyms, marked);
        g_autofree char *pseudonym = g_strconcat("p-", digits, NULL);
        g_hash_table_insert(pseudonyms->of_texts, (void *)text, (void *)g_intern_string(pseudonym));
    }
    return g_hash_table_lookup(pseudonyms->of_texts, text);
}

const char *pseudonym_of_text_if_user(Pseudonyms *pseudonyms, const char *text)
{
    return pseudonym_if_user(pseudonyms, text) == text ? text : pseudonym_of_text(pseudonyms, text);
}

uint32_t pseudonym_of_id(const Pseudonyms *pseudonyms, const char *kind, uint32_t id)
{
    if (pseudonyms == NULL)
        return id;
    /* No user's name has a colon, so this tells nothing of any name's pseudonym. */
    g_autofree char *text = g_strdup_printf("%s:%" PRIu32, kind, id);
    g_autofree char *digits = keyed_digits(pseudonyms, text);
    return (uint32_t)(g_ascii_strtoull(digits, NULL, 16) % INT32_MAX) + 1;
}
