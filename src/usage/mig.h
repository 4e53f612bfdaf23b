/* mig.h: how much of a card one GPU of a type is. Slurm does not know, so only the type's name can tell. */
#pragma once

#include <glib.h>

/* The share of a MIG type that neither its name nor the configuration tells. */
#define SHARE_UNKNOWN 0.0

/* For a MIG type such as 3g.40gb or a30_1g.6gb, its compute slices out of the card's. SHARE_UNKNOWN if the name does
 * not tell both, as with a profile that cards of different sizes have. 1 for any other type, and for NULL. */
double mig_default_share(const char *type);
/* The same, unless `configured` has the type. That is a table from interned types to doubles, or NULL. */
double mig_share(GHashTable *configured, const char *type);
