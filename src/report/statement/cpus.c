#include "report/statement/cpus.h"

#include "base/strings.h"
#include "base/windows.h"
#include "format/text.h"
#include "ledger/audit/frozen.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/events.h"
#include "periods/sums.h"
#include "report/listing_doubts.h"

#include <math.h>

typedef struct {
    const char *name;
    int64_t seconds;
} NamedSeconds;

/* Where registrations overlap, the later one counts. */
static void add_capacity(StatementCpus *cpus, Ledger *ledger, const LedgerPart *part)
{
    g_autoptr(GArray) left = ledger_coverage(ledger, &part->cluster, part->window);
    g_autoptr(GArray) events = ledger_cluster_events(ledger, &part->cluster);
    for (guint i = events->len; i-- > 0 && cpus->capacity != AMOUNT_UNKNOWN;) {
        const EventRow *event = &g_array_index(events, EventRow, i);
        int64_t count = event->state == 0 ? tres_set_count(event->tres, tres_get(TRES_CPU, NULL)) : 0;
        FOR_EACH (const Window, piece, left)
            cpus->capacity += count * window_overlap(*piece, event_window(event));
        if (count > 0)
            windows_remove(left, event_window(event));
    }
    if (left->len > 0)
        cpus->capacity = AMOUNT_UNKNOWN;
}

/* Returns whether the ledger has all jobs for any of the time. */
static bool add_cluster(StatementCpus *cpus, const Statement *statement, const Cluster *cluster, const GPtrArray *sums)
{
    const Selection *selection = statement->selection;
    Cluster with_cpus = cluster_with_cpus(cluster);
    g_autoptr(GArray) whole = selection_coverage(selection, &with_cpus, statement->window);
    g_autoptr(GArray) partial = selection_coverage(selection, cluster, statement->window);
    windows_subtract(partial, whole);
    FOR_EACH (const Window, part, partial)
        g_array_append_vals(cpus->gaps, &(CoverageGap){cluster->name, *part}, 1);
    if (whole->len == 0)
        return false;
    sums_add_cached(sums, selection->ledger, selection->job_cache, &with_cpus, statement->window,
                    statement->request.restated);
    g_autoptr(GArray) parts =
        ledger_parts(selection->ledger, &with_cpus, statement->window, statement->request.restated);
    FOR_EACH (const LedgerPart, part, parts)
        add_capacity(cpus, selection->ledger, part);
    return true;
}

static int compare_lines(const void *left, const void *right)
{
    const NamedSeconds *a = left, *b = right;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds) : g_strcmp0(a->name, b->name);
}

StatementCpus *statement_cpus_new(const Statement *statement, const GArray *clusters)
{
    /* Slurm does not record how a job's CPUs were divided among its nodes. */
    if (statement->request.nodes != NULL)
        return NULL;
    StatementCpus *cpus = g_new(StatementCpus, 1);
    *cpus = (StatementCpus){.accounts = g_array_new(FALSE, FALSE, sizeof(NamedSeconds)),
                            .awards = g_array_new(FALSE, FALSE, sizeof(NamedSeconds)),
                            .gaps = g_array_new(FALSE, FALSE, sizeof(CoverageGap))};
    const UsageQuery query = {.keys = {KEY_ACCOUNT, KEY_AWARD},
                              .key_count = 2,
                              .filter = statement->filter,
                              .calendar = statement->calendar,
                              .billing = statement->billing,
                              .counts_cpus = true,
                              .pseudonyms = statement->pseudonyms};
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func((GDestroyNotify)usage_free);
    g_ptr_array_add(sums, usage_new(&query));
    bool has_any = false;
    FOR_EACH (const Cluster, cluster, clusters)
        has_any |= add_cluster(cpus, statement, cluster, sums);
    if (!has_any) {
        statement_cpus_free(cpus);
        return NULL;
    }
    FOR_EACH (const Cluster, cluster, clusters)
        doubts_add_about_listings(statement->listing_doubts, statement->selection->ledger, cluster, statement->window,
                                  statement->request.restated,
                                  doubt_bit(DOUBT_SUSPENSIONS) |
                                      (statement_is_for_facility(statement) ? 0 : DOUBTS_IN_PLAIN_WORDS));
    doubts_add_about_cpu_margin(statement->listing_doubts, usage_total(sums->pdata[0]).cpus.cpu_margin);
    const GPtrArray *groups = usage_groups(sums->pdata[0]);
    FOR_EACH_POINTER (const UsageGroup, group, groups) {
        int64_t seconds = group->cpus.seconds[TRES_CPU];
        cpus->seconds += seconds;
        ((NamedSeconds *)array_element_for(cpus->accounts, group->values[0].name))->seconds += seconds;
        ((NamedSeconds *)array_element_for(cpus->awards, group->values[1].name))->seconds += seconds;
    }
    g_array_sort(cpus->accounts, compare_lines);
    g_array_sort(cpus->awards, compare_lines);
    return cpus;
}

void statement_cpus_free(StatementCpus *cpus)
{
    if (cpus == NULL)
        return;
    g_array_unref(cpus->accounts);
    g_array_unref(cpus->awards);
    g_array_unref(cpus->gaps);
    g_free(cpus);
}

double statement_cpu_utilisation(const Statement *statement)
{
    const StatementCpus *cpus = statement->cpus;
    return cpus != NULL && cpus->capacity > 0 && statement_is_for_facility(statement)
               ? 100.0 * (double)cpus->seconds / (double)cpus->capacity
               : NAN;
}

static Section *add_lines(Document *document, const char *id, const char *title, Column key, const GArray *lines)
{
    const Column columns[] = {key,
                              {"cpu_seconds", "CPU-seconds", COLUMN_INTEGER, .formats = FORMATS_WITH_DETAIL},
                              {"cpu_hours", "CPU-hours", COLUMN_DECIMAL, .places = 2}};
    g_autofree int64_t *seconds = g_new(int64_t, lines->len);
    for (guint i = 0; i < lines->len; i++)
        seconds[i] = g_array_index(lines, NamedSeconds, i).seconds;
    g_autofree int64_t *hours = round_seconds(document, seconds, lines->len);
    Table *table = table_new(title, columns, G_N_ELEMENTS(columns), NULL);
    for (guint i = 0; i < lines->len; i++)
        TABLE_ADD_ROW(table, cell_text(g_array_index(lines, NamedSeconds, i).name), cell_int(seconds[i]),
                      cell_int(hours[i]));
    Cell total[] = {cell_null(), cell_int(document->statement->cpus->seconds), cell_int(hours[lines->len])};
    table_set_total(table, total, G_N_ELEMENTS(total));
    return document_add_section(document, id, title, table);
}

static void caution_about_gaps(Document *document)
{
    const Statement *statement = document->statement;
    const GArray *gaps = statement->cpus->gaps;
    if (gaps->len == 0)
        return;
    const CoverageGap *first = &g_array_index(gaps, CoverageGap, 0);
    g_autofree char *others =
        gaps->len > 1 ? g_strconcat(" and ", text_count(gaps->len - 1, "other period").text, NULL) : g_strdup("");
    strings_add(document->cautions,
                "The CPU figures leave out %s%s%s%s, for which the ledger lacks the jobs without GPUs. CPU use in that "
                "time is unknown, not zero.",
                shown_span(statement, first->window).text, statement->clusters->len > 1 ? " on " : "",
                statement->clusters->len > 1 ? first->cluster : "", others);
}

void document_add_cpus(Document *document)
{
    const Statement *statement = document->statement;
    const StatementCpus *cpus = statement->cpus;
    if (cpus == NULL)
        return;
    caution_about_gaps(document);
    if (statement->request.scope.award == NULL)
        add_lines(document, "cpus_by_award", "CPU use by award",
                  (Column){"award", "Award", COLUMN_TEXT, .if_null = "unassigned"}, cpus->awards)
            ->for_people &= cpus->awards->len > 1;
    g_autofree char *utilisation =
        isnan(statement_cpu_utilisation(statement))
            ? NULL
            : g_strdup_printf(" CPU utilisation is their share of the %s CPU-hours that the facility had, including "
                              "those of nodes that were down.",
                              text_hours(cpus->capacity).text);
    add_lines(document, "cpus_by_account", "CPU use by account",
              (Column){"account", "Account", COLUMN_TEXT, .if_null = "unknown"}, cpus->accounts)
        ->note = g_strconcat("The CPUs that all jobs held, with GPUs or without, except while they were suspended. A "
                             "CPU is what the scheduler counts as one, which is often a hardware thread.",
                             utilisation, NULL);
}
