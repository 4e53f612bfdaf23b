#include "report/usage/cpus.h"

#include "base/windows.h"
#include "report/listing_doubts.h"
#include "report/usage/usage_table.h"

enum { MB_IN_GIB = 1024, GAPS_NAMED = 5 };

static bool refuse(const char *prefix, const char *name, GError **error)
{
    return error_set(error, ERROR_INPUT,
                     "--tres does not go with %s%s, since Slurm records CPUs, memory and billing only for whole jobs\n"
                     "hint: group by account, user, partition, job or time instead",
                     prefix, name);
}

bool cpus_check_query(const UsageQuery *query, GError **error)
{
    static const UsageKey parts_of_jobs[] = {KEY_NODE, KEY_TYPE, KEY_STEP, KEY_BASIS};
    if (!query->counts_cpus)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(parts_of_jobs); i++) {
        if (usage_query_has(query, parts_of_jobs[i]))
            return refuse("the key ", usage_key_name(parts_of_jobs[i]), error);
    }
    if (query->filter.nodes != NULL || query->filter.types != NULL)
        return refuse("--", query->filter.nodes != NULL ? "nodes" : "type", error);
    return !query->filter.without_steps || refuse("--", "without-steps", error);
}

const CpuColumn CPU_COLUMNS[CPU_COLUMN_COUNT] = {
    {TRES_CPU, {"cpu_seconds", "CPU-hours", COLUMN_SECONDS, .if_null = "unknown"}},
    {TRES_MEMORY, {"memory_mb_seconds", NULL, COLUMN_INTEGER, .formats = FORMATS_FOR_PROGRAMS}},
    {TRES_MEMORY, {"memory_gib_hours", "GiB-hours", COLUMN_REAL, FORMATS_FOR_PEOPLE, 2, "unknown"}},
    {TRES_BILLING, {"billing_seconds", "Billing hours", COLUMN_SECONDS, .if_null = "unknown"}},
};

Cell cpu_cell(const CpuColumn *column, const CpuSeconds *sum)
{
    int64_t seconds = sum->seconds[column->kind];
    if (sum->is_unknown[column->kind])
        return cell_null();
    return column->column.kind == COLUMN_REAL ? cell_real((double)seconds / MB_IN_GIB / HOUR_SECONDS)
                                              : cell_int(seconds);
}

/* Appends the time that is covered, but only for the jobs with GPUs. Returns whether any has all jobs. */
static bool find_partial_time(const Selection *selection, const Cluster *cluster, GArray *gaps)
{
    Cluster with_cpus = cluster_with_cpus(cluster);
    g_autoptr(GArray) whole = selection_coverage(selection, &with_cpus, selection->window);
    g_autoptr(GArray) partial = selection_coverage(selection, cluster, selection->window);
    windows_subtract(partial, whole);
    FOR_EACH (const Window, part, partial)
        g_array_append_vals(gaps, &(CoverageGap){cluster->name, *part}, 1);
    return whole->len > 0;
}

static void add_partial_time(ReportNotes *notes, const Selection *selection)
{
    static const Column columns[] = {
        {.name = "cluster"}, {.name = "from", .kind = COLUMN_TIME}, {.name = "to", .kind = COLUMN_TIME}};
    const Calendar *calendar = selection->settings->calendar;
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(CoverageGap));
    bool has_all_jobs = false;
    FOR_EACH (const Cluster, cluster, selection->clusters)
        has_all_jobs |= find_partial_time(selection, cluster, gaps);
    g_autoptr(Table) table = table_new(NULL, columns, G_N_ELEMENTS(columns), calendar);
    FOR_EACH (const CoverageGap, gap, gaps) {
        TABLE_ADD_ROW(table, cell_text(gap->cluster), cell_int(gap->window.from), cell_int(gap->window.to));
        if (has_all_jobs && table_row_count(table) <= GAPS_NAMED)
            report_notes_add(notes, "jobs without GPUs are not covered, and are left out: %s from %s to %s",
                             gap->cluster, calendar_format(calendar, gap->window.from).text,
                             calendar_format(calendar, gap->window.to).text);
    }
    json_object_set_new(notes->members, "all_jobs", json_boolean(has_all_jobs && gaps->len == 0));
    json_object_set_new(notes->members, "cpu_jobs_not_covered", table_to_json(table));
    if (!has_all_jobs)
        report_notes_add(notes, "these figures are only of the jobs that held GPUs; a run with `cpu_jobs: true` keeps "
                                "the others too, and --restated shows them for a period that was closed before");
    else if (gaps->len == 0)
        report_notes_add(notes, "these figures are of all jobs, with GPUs or without");
    else if (gaps->len > GAPS_NAMED)
        report_notes_add(notes, "the same holds for %u more stretches, which --format json lists",
                         gaps->len - GAPS_NAMED);
}

static void add_doubts_about_suspensions(ReportNotes *notes, const Selection *selection, int64_t margin)
{
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Cluster, cluster, selection->clusters)
        doubts_add_about_listings(doubts, selection->ledger, cluster, selection->window, selection->settings->restated,
                                  doubt_bit(DOUBT_SUSPENSIONS));
    doubts_add_about_cpu_margin(doubts, margin);
    FOR_EACH_POINTER (const char, doubt, doubts)
        report_notes_add(notes, "%s", doubt);
    json_object_set_new(notes->members, "cpu_seconds_margin", json_integer(margin));
}

void report_notes_add_cpus(ReportNotes *notes, const Selection *selection, Usage *usage,
                           const bool shows_tres[TRES_KIND_COUNT])
{
    add_partial_time(notes, selection);
    CpuSeconds total = usage_total(usage).cpus;
    if (shows_tres[TRES_CPU])
        add_doubts_about_suspensions(notes, selection, total.cpu_margin);
    for (GresKind kind = TRES_CPU; kind < TRES_KIND_COUNT; kind++) {
        if (shows_tres[kind] && total.is_unknown[kind])
            report_notes_add(notes, "some jobs have no usable count of %s, so their rows have no figure for it",
                             gres_kind_name(kind));
    }
}
