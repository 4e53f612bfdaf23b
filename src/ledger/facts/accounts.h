/* accounts.h: associations, the history of the account tree, and QOS. The caller owns every array. */
#pragma once

#include "ledger/ledger.h"

/* AssociationRow, by id. */
GArray *ledger_associations(Ledger *ledger, const Cluster *cluster);
/* False if there is none. */
bool ledger_find_association(Ledger *ledger, const Cluster *cluster, uint32_t id, AssociationRow *found);
void ledger_store_association(Ledger *ledger, const Cluster *cluster, const AssociationRow *association);

/* AccountParent, by account and time. */
GArray *ledger_account_parents(Ledger *ledger, const Cluster *cluster);
/* The account's latest. False if it has none. */
bool ledger_find_account_parent(Ledger *ledger, const Cluster *cluster, const char *account, AccountParent *found);
void ledger_store_account_parent(Ledger *ledger, const Cluster *cluster, const AccountParent *parent);

/* QosRow */
GArray *ledger_qos(Ledger *ledger, const Cluster *cluster);
void ledger_store_qos(Ledger *ledger, const Cluster *cluster, const QosRow *qos);
/* False if there is none. */
bool ledger_find_qos(Ledger *ledger, const Cluster *cluster, uint32_t id, QosRow *found);

/* FormerOwner, the earliest first. */
GArray *ledger_former_owners(Ledger *ledger, const Cluster *cluster);
void ledger_add_former_owner(Ledger *ledger, const Cluster *cluster, const FormerOwner *owner);
