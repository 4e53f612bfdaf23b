#include "report/usage/usage_page.h"

#include "base/hostlist.h"
#include "format/html.h"
#include "format/output.h"
#include "report/statement/document.h"
#include "report/usage/usage_table.h"

static char *title_of(const UsageQuery *query)
{
    GString *title = g_string_new("GPU usage");
    for (size_t i = 0; i < query->key_count; i++) {
        UsageKey key = query->keys[i];
        const char *joint = i + 1 == query->key_count ? " and " : ", ";
        g_string_append(title, i == 0 ? " by " : joint);
        g_string_append(title, key < REPORT_KEY_COUNT ? usage_key_name(key) : query->labels[key - KEY_LABEL]);
    }
    return g_string_free(title, FALSE);
}

/* A filter's names in natural order. Nothing if there is no such filter. */
static void append_filter(GString *page, const char *heading, GHashTable *set, Pseudonyms *pseudonyms)
{
    if (set == NULL)
        return;
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(set), (GCompareFunc)node_name_compare);
    html_printf(page, "<dt>%s</dt><dd>", heading);
    /* Names are matched in any case, so one as it was typed could give a pseudonym away. */
    if (pseudonyms != NULL)
        html_printf(page, "%u chosen, and not named here", g_hash_table_size(set));
    for (const GList *name = names; name != NULL && pseudonyms == NULL; name = name->next) {
        g_autofree char *visible = text_for_terminal(name->data);
        html_printf(page, "%s%s", name != names ? ", " : "", visible);
    }
    g_string_append(page, "</dd>\n");
}

/* A page is read apart from the command that made it, so it says what was chosen. */
static void append_particulars(GString *page, const Selection *selection, const UsageQuery *query)
{
    const UsageFilter *filter = &query->filter;
    html_printf(page, "<dl class=\"particulars\">\n<dt>Time zone</dt><dd>%s</dd>\n<dt>Clusters</dt><dd>",
                calendar_zone(query->calendar));
    for (guint i = 0; i < selection->clusters->len; i++)
        html_printf(page, "%s%s", i > 0 ? ", " : "", g_array_index(selection->clusters, Cluster, i).name);
    g_string_append(page, "</dd>\n");
    if (filter->nodes != NULL) {
        g_autofree char *list = hostlist_of_set(filter->nodes);
        html_printf(page, "<dt>Only nodes</dt><dd>%s</dd>\n", list);
    }
    append_filter(page, "Only types", filter->types, NULL);
    append_filter(page, filter->with_subaccounts ? "Only accounts, with sub-accounts" : "Only accounts",
                  filter->accounts, query->pseudonyms);
    append_filter(page, "Only users", filter->users, query->pseudonyms);
    append_filter(page, "Only partitions", filter->partitions, query->pseudonyms);
    append_filter(page, "Only QOS", filter->qos, query->pseudonyms);
    append_filter(page, "Only jobs", filter->jobs, NULL);
    append_filter(page, "Only awards", filter->awards, NULL);
    if (filter->without_steps)
        g_string_append(page, "<dt>Only GPUs</dt><dd>on nodes where their job ran no step</dd>\n");
    g_string_append(page, "</dl>\n");
}

/* The notes are worded to follow the program's name on a terminal. */
static void append_notes(GString *page, const ReportNotes *notes)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(notes->sentences); i++) {
        const char *note = json_string_value(json_array_get(notes->sentences, i));
        char *sentence = g_strconcat(note, g_str_has_suffix(note, ".") ? "" : ".", NULL);
        sentence[0] = g_ascii_toupper(sentence[0]);
        g_ptr_array_add(sentences, sentence);
    }
    html_cautions(page, sentences);
}

bool usage_page_save(const Selection *selection, const UsageQuery *query, Table *table, const ReportNotes *notes,
                     GError **error)
{
    const ReportSettings *settings = selection->settings;
    if (!table_fetch_shown_rows(table, error))
        return false;
    g_autofree char *title = title_of(query);
    g_autoptr(GString) page =
        html_begin(settings->facility, title, describe_span(query->calendar, selection->window).text);
    append_particulars(page, selection, query);
    append_notes(page, notes);
    g_string_append(page, "<h2>Usage</h2>\n");
    html_table(page, "usage", table);
    g_autofree char *footer = report_footer(settings);
    html_end(page, footer);
    return output_save(settings->target.path, page->str, page->len, error);
}
