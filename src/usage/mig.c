#include "usage/mig.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name; /* a regular expression */
    int slices;
    int least_gigabytes;  /* of the smallest whole card that goes by the name */
    const char *profiles; /* those of 1, 2 and 4 slices, each between spaces */
} Card;

/* From NVIDIA's MIG User Guide. */
static const Card CARDS[] = {
    {"a30", 4, 24, " 1g.6gb 2g.12gb 4g.24gb "},
    {"a[18]00", 7, 40, " 1g.5gb 1g.10gb 1g.20gb 2g.10gb 2g.20gb 4g.20gb 4g.40gb "},
    {"h[18]00|h20", 7, 64, " 1g.10gb 1g.11gb 1g.12gb 1g.20gb 1g.22gb 1g.24gb 2g.20gb 2g.22gb 2g.24gb 4g.47gb 4g.48gb "},
    {"g?h200", 7, 96, " 1g.12gb 1g.18gb 1g.24gb 1g.35gb 1g.36gb 2g.24gb 2g.35gb 2g.36gb 4g.48gb 4g.71gb 4g.72gb "},
    {"g?b200", 7, 180, " 1g.23gb 1g.45gb 1g.47gb 2g.45gb 2g.47gb 4g.90gb 4g.93gb "},
    {"g?b300", 7, 269, " 1g.34gb 1g.67gb 2g.67gb 4g.135gb "},
    {"(?:rtx|pro)[_-]?6000", 4, 24, " 1g.24gb 2g.48gb 4g.96gb "},
    {"(?:rtx|pro)[_-]?5000", 2, 16, " 1g.24gb 2g.48gb "},
    {"(?:rtx|pro)[_-]?4500", 2, 24, ""},
};
enum { MOST_SLICES = 7 };

/* Whether the type has `pattern` with no digit beside it. If so, `numbers` gets its first three groups, or 0. */
static bool type_has(const char *type, const char *pattern, int numbers[3])
{
    g_autofree char *bounded = g_strconcat("(?<![0-9])(?:", pattern, ")(?![0-9])", NULL);
    g_autoptr(GRegex) regex = g_regex_new(bounded, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool found = g_regex_match(regex, type, 0, &match);
    for (int i = 0; found && numbers != NULL && i < 3; i++) {
        g_autofree char *digits = g_match_info_fetch(match, i + 1);
        numbers[i] = digits != NULL ? (int)strtol(digits, NULL, 10) : 0;
    }
    return found;
}

static const Card *card_named_in(const char *type)
{
    for (const Card *card = CARDS; card < CARDS + G_N_ELEMENTS(CARDS); card++) {
        if (type_has(type, card->name, NULL))
            return card;
    }
    return NULL;
}

/* The slices of every card that has the profile; 0 if they differ, or if none has it. */
static int card_slices_by_profile(int slices, int gigabytes)
{
    if (slices == 3 || slices == MOST_SLICES)
        return MOST_SLICES;
    g_autofree char *profile = g_strdup_printf(" %dg.%dgb ", slices, gigabytes);
    int found = 0;
    for (const Card *card = CARDS; card < CARDS + G_N_ELEMENTS(CARDS); card++) {
        if (strstr(card->profiles, profile) == NULL)
            continue;
        if (found != 0 && found != card->slices)
            return 0;
        found = card->slices;
    }
    return found;
}

static double share_from_name(const char *type)
{
    const Card *card = card_named_in(type);
    bool says_mig = type_has(type, "(?<![a-z])mig(?![a-z])", NULL);
    int numbers[3] = {0};
    /* 1c.3g.40gb is one compute slice of a 3g.40gb. A bare "3g" can also be an old card's memory. */
    if (type_has(type, "(?:([1-7])c[._-]?)?([1-7])g[._-]?([0-9]{1,4})(?:gb?)?", numbers) ||
        ((card != NULL || says_mig) && type_has(type, "()([1-47])g(?!b)", numbers))) {
        int card_slices = card != NULL ? card->slices : card_slices_by_profile(numbers[1], numbers[2]);
        int held = numbers[0] != 0 ? numbers[0] : numbers[1];
        return card_slices > 0 && numbers[1] <= card_slices && held <= numbers[1] ? (double)held / card_slices
                                                                                  : SHARE_UNKNOWN;
    }
    bool is_too_small =
        card != NULL && type_has(type, "([0-9]{1,4})gb?", numbers) && numbers[0] < card->least_gigabytes;
    return says_mig || is_too_small ? SHARE_UNKNOWN : 1;
}

/* Answers are kept, since each takes a dozen regular expressions, and every sum asks again. */
double mig_default_share(const char *type)
{
    static GMutex lock;
    static GHashTable *answers;
    if (type == NULL)
        return 1;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (answers == NULL)
        answers = g_hash_table_new(g_str_hash, g_str_equal);
    double *share = g_hash_table_lookup(answers, type);
    if (share == NULL) {
        share = g_new(double, 1);
        *share = share_from_name(type);
        g_hash_table_insert(answers, g_strdup(type), share);
    }
    return *share;
}

double mig_share(GHashTable *configured, const char *type)
{
    const double *share = configured != NULL && type != NULL ? g_hash_table_lookup(configured, type) : NULL;
    return share != NULL ? *share : mig_default_share(type);
}
