/* listed_owners.c: the ledger knows a job's user by its association, and its QOS and reservation by their ids. Where a
 * listing has only a name, this finds the id or makes one up, from a range that slurmdbd never reaches. */
#include "engine/import/listed.h"
#include "ledger/facts/accounts.h"
#include "ledger/facts/events.h"
#include "slurm/releases.h"

#define FIRST_MADE_UP_ID UINT32_C(3000000000)

enum { DEPTH_LIMIT = 100 };

struct Owners {
    Import *import;
    GHashTable *by_names; /* AssociationRow, by account, user and partition */
    GHashTable *by_id;    /* the same rows, which this one owns */
    GHashTable *qos_ids;
    GArray *reservations;
    uint32_t next_id;
    bool has_changed;
    bool has_new_ids; /* the ledger has learnt of an association or a reservation */
};

static guint hash_names(gconstpointer key)
{
    const AssociationRow *row = key;
    return (g_direct_hash(row->account) * 31 + g_direct_hash(row->user)) * 31 + g_direct_hash(row->partition);
}

static gboolean names_equal(gconstpointer left, gconstpointer right)
{
    const AssociationRow *a = left, *b = right;
    return a->account == b->account && a->user == b->user && a->partition == b->partition;
}

static void load(Owners *owners)
{
    Import *import = owners->import;
    g_hash_table_remove_all(owners->by_names);
    g_hash_table_remove_all(owners->by_id);
    g_autoptr(GArray) associations = ledger_associations(import->ledger, &import->cluster);
    FOR_EACH (const AssociationRow, row, associations) {
        AssociationRow *copy = memcpy(g_new(AssociationRow, 1), row, sizeof *row);
        g_hash_table_insert(owners->by_id, GUINT_TO_POINTER(row->id), copy);
        if (!g_hash_table_contains(owners->by_names, copy))
            g_hash_table_add(owners->by_names, copy);
        owners->next_id = MAX(owners->next_id, row->id + 1);
    }
}

Owners *owners_new(Import *import)
{
    Owners *owners = g_new(Owners, 1);
    *owners = (Owners){import,
                       g_hash_table_new(hash_names, names_equal),
                       g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       g_hash_table_new(NULL, NULL),
                       ledger_reservations(import->ledger, &import->cluster, ALL_TIME),
                       .next_id = FIRST_MADE_UP_ID};
    load(owners);
    g_autoptr(GArray) qos = ledger_qos(import->ledger, &import->cluster);
    FOR_EACH (const QosRow, row, qos) {
        g_hash_table_insert(owners->qos_ids, (gpointer)row->name, GUINT_TO_POINTER(row->id));
        owners->next_id = MAX(owners->next_id, row->id + 1);
    }
    return owners;
}

void owners_free(Owners *owners)
{
    g_hash_table_unref(owners->by_names);
    g_hash_table_unref(owners->by_id);
    g_hash_table_unref(owners->qos_ids);
    g_array_unref(owners->reservations);
    g_free(owners);
}

void owners_learn(Owners *owners, const FactBatch *batch)
{
    Import *import = owners->import;
    if (batch->reservations->len > 0) {
        g_autoptr(GArray) before = owners->reservations;
        owners->reservations = ledger_reservations(import->ledger, &import->cluster, ALL_TIME);
        owners->has_new_ids |= owners->reservations->len > before->len;
    }
    if (batch->associations->len == 0)
        return;
    FOR_EACH (AssociationRow, row, batch->associations) {
        const AssociationRow *known = g_hash_table_lookup(owners->by_names, row);
        owners->has_new_ids |= row->id != 0 && known != NULL && known->id >= FIRST_MADE_UP_ID;
        row->id = row->id != 0 ? row->id : known != NULL ? known->id : owners->next_id++;
    }
    import_accounts(import, batch);
    load(owners);
    owners->has_changed = true;
}

/* An id of 0 is made up. */
static uint32_t add_association(Owners *owners, AssociationRow row)
{
    row.id = row.id != 0 ? row.id : owners->next_id++;
    AssociationRow *copy = memcpy(g_new(AssociationRow, 1), &row, sizeof row);
    g_hash_table_insert(owners->by_id, GUINT_TO_POINTER(row.id), copy);
    if (!g_hash_table_contains(owners->by_names, copy))
        g_hash_table_add(owners->by_names, copy);
    ledger_store_association(owners->import->ledger, &owners->import->cluster, copy);
    owners->has_changed = true;
    return row.id;
}

static uint32_t association_of(Owners *owners, const ListedJob *job, const JobRow *row)
{
    const char *unknown = g_intern_static_string("(unknown)");
    const AssociationRow *known = g_hash_table_lookup(owners->by_id, GUINT_TO_POINTER(row->association));
    bool is_named = job->user != NULL && !job->user_is_uid;
    if (known != NULL && known->user != NULL && (!is_named || known->user == job->user))
        return known->id;
    AssociationRow wanted = {known == NULL && row->association < FIRST_MADE_UP_ID ? row->association : 0,
                             row->account != NULL ? row->account : unknown, job->user != NULL ? job->user : unknown,
                             .partition = row->partition};
    if (wanted.id == 0)
        known = g_hash_table_lookup(owners->by_names, &wanted);
    wanted.partition = NULL;
    if (wanted.id == 0 && known == NULL)
        known = g_hash_table_lookup(owners->by_names, &wanted);
    return wanted.id == 0 && known != NULL ? known->id : add_association(owners, wanted);
}

static uint32_t qos_named(Owners *owners, const char *name)
{
    QosRow row = {GPOINTER_TO_UINT(g_hash_table_lookup(owners->qos_ids, name)), .name = name};
    if (row.id == 0) {
        row.id = owners->next_id++;
        ledger_store_qos(owners->import->ledger, &owners->import->cluster, &row);
        g_hash_table_insert(owners->qos_ids, (gpointer)name, GUINT_TO_POINTER(row.id));
    }
    return row.id;
}

static uint32_t made_up_reservation(const char *name)
{
    return FIRST_MADE_UP_ID + g_str_hash(name) % (SLURM_NO_VALUE - FIRST_MADE_UP_ID);
}

/* A reservation that repeats has a new id each time. */
static uint32_t true_reservation(const Owners *owners, uint32_t made_up, int64_t start)
{
    uint32_t id = made_up;
    FOR_EACH (const ReservationRow, row, owners->reservations)
        id = row->start <= start && made_up_reservation(row->name) == made_up ? row->id : id;
    return id;
}

void owners_resolve(Owners *owners, const ListedJob *job, JobRow *row)
{
    row->association = association_of(owners, job, row);
    row->qos = job->qos != NULL ? qos_named(owners, job->qos) : row->qos;
    if (row->reservation == 0 && job->reservation != NULL)
        row->reservation = true_reservation(owners, made_up_reservation(job->reservation), row->start);
}

/* Gives the rows that were stored with made-up ids the true ones, where those are known by now. */
static void replace_made_up_ids(Owners *owners)
{
    Import *import = owners->import;
    g_autoptr(GArray) ids = ledger_job_ids_with_made_up_ids(import->ledger, &import->cluster, FIRST_MADE_UP_ID);
    FOR_EACH (const int64_t, id, ids) {
        StoredJob job;
        if (!ledger_job_by_id(import->ledger, *id, &job))
            continue;
        const JobRow before = job.row;
        const AssociationRow *own = g_hash_table_lookup(owners->by_id, GUINT_TO_POINTER(before.association));
        if (own != NULL && own->id >= FIRST_MADE_UP_ID)
            job.row.association = association_of(owners, &(ListedJob){.user = own->user},
                                                 &(JobRow){.account = own->account, .partition = before.partition});
        if (before.reservation >= FIRST_MADE_UP_ID)
            job.row.reservation = true_reservation(owners, before.reservation, before.start);
        if (job.row.association != before.association || job.row.reservation != before.reservation) {
            import_mark_job(import, &job.row);
            ledger_replace_job(import->ledger, &job);
        }
    }
}

/* As slurmdbd writes it: /science/physics/0-user1/gpu/. An account whose parent is unknown is put under root. */
static const char *lineage_of(const Owners *owners, const AssociationRow *row)
{
    g_autoptr(GString) path = g_string_new("/");
    const char *account = row->account;
    for (int depth = 0; account != NULL && strcmp(account, "root") != 0 && depth < DEPTH_LIMIT; depth++) {
        g_string_prepend_c(g_string_prepend(path, account), '/');
        const AssociationRow *own = g_hash_table_lookup(owners->by_names, &(AssociationRow){.account = account});
        account = own != NULL ? own->parent : NULL;
    }
    if (row->user != NULL)
        g_string_append_printf(path, "0-%s/", row->user);
    if (row->partition != NULL)
        g_string_append_printf(path, "%s/", row->partition);
    return g_intern_string(path->str);
}

static int compare_lineages(const void *a, const void *b)
{
    return strcmp(((const AssociationRow *)a)->lineage, ((const AssociationRow *)b)->lineage);
}

void owners_finish(Owners *owners)
{
    Import *import = owners->import;
    if (owners->has_new_ids && import->last_earlier_id > 0)
        replace_made_up_ids(owners);
    if (!owners->has_changed)
        return;
    g_autoptr(GArray) named = ledger_associations(import->ledger, &import->cluster);
    g_array_append_vals(named, &(AssociationRow){.account = g_intern_static_string("root")}, 1);
    FOR_EACH (const AssociationRow, row, named) {
        AssociationRow own = {.account = row->account};
        if (!g_hash_table_contains(owners->by_names, &own))
            add_association(owners, own);
    }
    g_autoptr(GArray) rows = ledger_associations(import->ledger, &import->cluster);
    FOR_EACH (AssociationRow, row, rows)
        row->lineage = lineage_of(owners, row);
    g_array_sort(rows, compare_lineages);
    bool by_lineage =
        release_follows(MAX(import->cluster.release, import->in_source->cluster.release), RULE_TREE_BY_LINEAGE);
    for (guint i = 0; i < rows->len; i++) {
        AssociationRow row = g_array_index(rows, AssociationRow, i);
        guint last = i;
        while (last + 1 < rows->len &&
               g_str_has_prefix(g_array_index(rows, AssociationRow, last + 1).lineage, row.lineage))
            last++;
        row.left = (int32_t)i + 1;
        row.right = (int32_t)last + 1;
        row.lineage = by_lineage ? row.lineage : NULL;
        ledger_store_association(import->ledger, &import->cluster, &row);
    }
}

void owners_retire(Import *import)
{
    Owners *owners = owners_new(import);
    replace_made_up_ids(owners);
    owners_free(owners);
    g_autoptr(GArray) rows = ledger_associations(import->ledger, &import->cluster);
    FOR_EACH (AssociationRow, row, rows) {
        row->left = row->right = 0;
        row->deleted = true;
        if (row->id >= FIRST_MADE_UP_ID)
            ledger_store_association(import->ledger, &import->cluster, row);
    }
}
