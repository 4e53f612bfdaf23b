/* rule_text.h: awards' conditions and charging rules in words. */
#pragma once

#include "billing/billing.h"
#include "usage/pseudonyms.h"

/* One name of a JobMatch, or its pseudonym. Users type wckeys and comments freely, so those always get one. */
const char *shown_trait(Pseudonyms *pseudonyms, Trait trait, const char *name);
/* Such as "qos low and partition gpu or condo". Without `names_owners`, it does not say which accounts, users or other
 * projects. The caller frees it. */
char *describe_match(const JobMatch *match, const char *cluster, Pseudonyms *pseudonyms, bool names_owners);
/* Such as "Factor 0.5 for qos low" or "Bundle of 8 CPUs for all jobs". Interned. */
const char *describe_rule(const Rule *rule, Pseudonyms *pseudonyms, bool names_owners);
/* Such as "a100", "shards of a100" or "CPUs". The caller frees it. */
char *describe_item(const Rate *rate);
