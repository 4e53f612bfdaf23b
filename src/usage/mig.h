/* mig.h: how much of a card one GPU of a type is. */
#pragma once

/* For a MIG profile such as 3g.40gb or a100_1g.5gb, its compute slices out of the card's 7, or out of 4 for an A30's
 * profiles. 1 for any other type, and for NULL. */
double mig_default_share(const char *type);
