#include "report/statement/each.h"

#include "base/strings.h"
#include "format/file_names.h"
#include "format/output.h"
#include "model/cluster_choice.h"
#include "periods/sums.h"
#include "report/statement/each_index.h"

#define INDEX_STEM "index"

static bool is_on_chosen_cluster(const Selection *selection, const Award *award)
{
    bool is_chosen = award->cluster == NULL;
    FOR_EACH (const Cluster, cluster, selection->clusters)
        is_chosen = is_chosen || cluster_has_had_name(cluster, award->cluster);
    return is_chosen;
}

/* Those that were in force in the window, or got an adjustment in it. */
static void find_awards(const Selection *selection, const BillingHistory *history, GHashTable *names)
{
    Window window = selection->window;
    for (Window part = window; part.from < window.to; part = (Window){part.to, window.to}) {
        const Billing *billing = billing_history_at(history, part.from, &part.to);
        FOR_EACH (const Award, award, billing->awards) {
            if (window_overlap(award->window, part) > 0 && is_on_chosen_cluster(selection, award))
                g_hash_table_insert(names, (void *)award->id, (void *)award->id);
        }
        g_autoptr(GPtrArray) adjustments = billing_history_adjustments(history, (AwardScope){0}, part);
        FOR_EACH_POINTER (const Adjustment, adjustment, adjustments) {
            const Award *award = billing_find_award(billing, adjustment->award);
            if (award != NULL && is_on_chosen_cluster(selection, award))
                g_hash_table_insert(names, (void *)award->id, (void *)award->id);
        }
    }
}

/* Those that jobs were charged to. The sum is like a statement's, so the jobs are then in the cache. */
static void find_accounts(const Selection *selection, const BillingHistory *history, GHashTable *names)
{
    const ReportSettings *settings = selection->settings;
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    UsageQuery query = {{KEY_ACCOUNT}, 1, .calendar = settings->calendar, .billing = history, .priced = true};
    g_ptr_array_add(sums, usage_new(&query));
    FOR_EACH (const Cluster, cluster, selection->clusters)
        sums_add_cached(sums, selection->ledger, selection->job_cache, cluster, selection->window, settings->restated);
    FOR_EACH_POINTER (const UsageGroup, group, usage_groups(sums->pdata[0])) {
        const char *account = intern_lower(group->values[0].name);
        if (account != NULL)
            g_hash_table_insert(names, (void *)pseudonym_if_user(selection->pseudonyms, account), (void *)account);
    }
}

/* What the statements of one folder share. */
typedef struct {
    OutputFolder *folder;
    GHashTable *comparisons;
    GArray *index;
} Batch;

/* An ERROR_INPUT is about this one statement, and any other failure ends all. */
static bool save_one(const Selection *selection, const EachRequest *request, const char *id, const char *stem,
                     const Batch *batch, GError **error)
{
    const StatementRequest one = {.scope.award = request->kind == EACH_AWARD ? id : NULL,
                                  .restated = selection->settings->restated,
                                  .account = request->kind == EACH_ACCOUNT ? id : NULL,
                                  .comparisons = batch->comparisons};
    g_autoptr(Statement) statement = statement_new(selection, &one, error);
    if (statement == NULL || !job_cache_check(selection->job_cache, error))
        return false;
    g_autoptr(Document) document = document_new(statement, request->presentation);
    g_autofree char *file =
        g_strconcat(stem, ".", g_str_equal(request->format, "table") ? "txt" : request->format, NULL);
    g_autofree char *path = output_folder_add(batch->folder, file);
    if (!document_save(document, (TableTarget){request->format, path, selection->settings->now}, error))
        return false;
    index_add(batch->index, document, file);
    return true;
}

/* `ids` has the real name for each name that is shown. */
static bool save_all(const Selection *selection, const EachRequest *request, GHashTable *ids, size_t *refused,
                     GError **error)
{
    g_autoptr(OutputFolder) folder = output_folder_open(request->folder, error);
    if (folder == NULL)
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GList) keys = g_hash_table_get_keys(ids);
    for (const GList *key = keys; key != NULL; key = key->next)
        g_ptr_array_add(names, key->data);
    g_ptr_array_sort(names, strings_compare);
    g_autoptr(GPtrArray) stems = file_names_for(names, INDEX_STEM);
    g_autoptr(GHashTable) comparisons = sreport_comparisons_new();
    g_autoptr(GArray) index = index_new();
    const Batch batch = {folder, comparisons, index};
    g_autoptr(GPtrArray) refusals = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GError) failure = NULL;
        if (save_one(selection, request, g_hash_table_lookup(ids, names->pdata[i]), stems->pdata[i], &batch, &failure))
            continue;
        if (failure->code != ERROR_INPUT || refusals->len + 1 == names->len) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        strings_add(refusals, "%s has no statement: %.*s.", (const char *)names->pdata[i],
                    (int)strcspn(failure->message, "\n"), failure->message);
    }
    FOR_EACH_POINTER (const char, sentence, refusals)
        selection->settings->note("%s", sentence);
    *refused = refusals->len;
    g_autoptr(GString) page = index_to_html(index, refusals, selection, request);
    g_autofree char *path = output_folder_add(folder, INDEX_STEM ".html");
    if (!output_save(path, page->str, page->len, error) || !output_folder_finish(folder, error))
        return false;
    selection->settings->note("wrote %s, %s of them with notes; " INDEX_STEM ".html in %s lists them",
                              text_count(index->len, "statement").text,
                              text_thousands(index_count_with_notes(index)).text, request->folder);
    return true;
}

static bool save_with_cache(const Selection *selection, const EachRequest *request, size_t *refused, GError **error)
{
    g_autoptr(BillingHistory) history = selection_billing(selection, error);
    if (history == NULL)
        return false;
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    (request->kind == EACH_AWARD ? find_awards : find_accounts)(selection, history, ids);
    if (!ledger_check(selection->ledger, error) || !job_cache_check(selection->job_cache, error))
        return false;
    if (g_hash_table_size(ids) == 0)
        return error_set(error, ERROR_INPUT, "%s in this period\nhint: choose another, or %s",
                         request->kind == EACH_AWARD ? "no award is in force" : "no account has usage",
                         request->kind == EACH_AWARD ? "add `awards` to the configuration"
                                                     : "read it with `gpuledger run`");
    return save_all(selection, request, ids, refused, error);
}

bool statements_save_each(Selection *selection, const EachRequest *request, size_t *refused, GError **error)
{
    g_autoptr(JobCache) cache = job_cache_new(selection->ledger, error);
    selection->job_cache = cache;
    bool saved = cache != NULL && save_with_cache(selection, request, refused, error);
    selection->job_cache = NULL;
    return saved;
}
