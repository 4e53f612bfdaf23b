#include "ledger/facts/accounts.h"

#include "ledger/sqlite/query.h"

static const RowField ASSOCIATION_FIELDS[] = {
    FIELD(AssociationRow, id, "id"),
    INTERNED_FIELD(AssociationRow, account, "account"),
    INTERNED_FIELD(AssociationRow, user, "user"),
    INTERNED_FIELD(AssociationRow, partition, "partition_name"),
    INTERNED_FIELD(AssociationRow, parent, "parent"),
    INTERNED_FIELD(AssociationRow, lineage, "lineage"),
    FIELD(AssociationRow, left, "lft"),
    FIELD(AssociationRow, right, "rgt"),
    FIELD(AssociationRow, deleted, "deleted"),
};
static const RowLayout ASSOCIATIONS = {ROWS_OF(AssociationRow, ASSOCIATION_FIELDS), .table = "association",
                                       .extra = {"cluster"}, .replaces = true};

static const RowField PARENT_FIELDS[] = {
    INTERNED_FIELD(AccountParent, account, "account"),
    INTERNED_FIELD(AccountParent, parent, "parent"),
    TIME_FIELD(AccountParent, since, "since"),
};
static const RowLayout PARENTS = {ROWS_OF(AccountParent, PARENT_FIELDS), .table = "account_parent",
                                  .extra = {"cluster"}, .replaces = true};

static const RowField QOS_FIELDS[] = {FIELD(QosRow, id, "id"), INTERNED_FIELD(QosRow, name, "name")};
static const RowLayout QOS = {ROWS_OF(QosRow, QOS_FIELDS), .table = "qos", .extra = {"cluster"}, .replaces = true};

GArray *ledger_associations(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_accounts_associations, &ASSOCIATIONS, WITH(CLUSTER(cluster)));
}

bool ledger_find_association(Ledger *ledger, const Cluster *cluster, uint32_t id, AssociationRow *found)
{
    return query_one(ledger, sql_accounts_association, &ASSOCIATIONS, WITH(CLUSTER(cluster), NUMBER("id", id)), found);
}

void ledger_store_association(Ledger *ledger, const Cluster *cluster, const AssociationRow *association)
{
    ledger_insert(ledger, &ASSOCIATIONS, association, EXTRA(cluster->ledger_id));
}

GArray *ledger_account_parents(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_accounts_parents, &PARENTS, WITH(CLUSTER(cluster)));
}

bool ledger_find_account_parent(Ledger *ledger, const Cluster *cluster, const char *account, AccountParent *found)
{
    return query_one(ledger, sql_accounts_latest_parent, &PARENTS, WITH(CLUSTER(cluster), TEXT("account", account)),
                     found);
}

void ledger_store_account_parent(Ledger *ledger, const Cluster *cluster, const AccountParent *parent)
{
    ledger_insert(ledger, &PARENTS, parent, EXTRA(cluster->ledger_id));
}

GArray *ledger_qos(Ledger *ledger, const Cluster *cluster)
{
    return query_all(ledger, sql_accounts_qos, &QOS, WITH(CLUSTER(cluster)));
}

void ledger_store_qos(Ledger *ledger, const Cluster *cluster, const QosRow *qos)
{
    ledger_insert(ledger, &QOS, qos, EXTRA(cluster->ledger_id));
}

bool ledger_find_qos(Ledger *ledger, const Cluster *cluster, uint32_t id, QosRow *found)
{
    return query_one(ledger, sql_accounts_find_qos, &QOS, WITH(CLUSTER(cluster), NUMBER("id", id)), found);
}

GArray *ledger_former_owners(Ledger *ledger, const Cluster *cluster)
{
    static const RowField fields[] = {
        FIELD(FormerOwner, is_qos, "is_qos"),
        FIELD(FormerOwner, id, "id"),
        TIME_FIELD(FormerOwner, until, "until"),
        INTERNED_FIELD(FormerOwner, name, "name"),
        INTERNED_FIELD(FormerOwner, account, "account"),
    };
    static const RowLayout layout = {ROWS_OF(FormerOwner, fields)};
    return query_all(ledger, sql_accounts_former_owners, &layout, WITH(CLUSTER(cluster)));
}

void ledger_add_former_owner(Ledger *ledger, const Cluster *cluster, const FormerOwner *owner)
{
    query_change(ledger, sql_accounts_add_former_owner,
                 WITH(CLUSTER(cluster), NUMBER("is_qos", owner->is_qos), NUMBER("id", owner->id),
                      NUMBER("until", owner->until), TEXT("name", owner->name), TEXT("account", owner->account)));
}
