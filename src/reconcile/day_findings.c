#include "reconcile/day_findings.h"

#include "model/node_lists.h"
#include "reconcile/replay/association_hour.h"
#include "reconcile/replay/rollup.h"

#include <inttypes.h>

/* Idle follows from the other columns, so it comes last. */
static const UsageColumn columns_by_interest[COLUMN_COUNT] = {COLUMN_ALLOCATED, COLUMN_DOWN, COLUMN_PLANNED_DOWN,
                                                              COLUMN_REPORTED, COLUMN_IDLE};

static void append_amount(GString *text, const char *column, GresKind kind, int64_t amount)
{
    g_string_append_printf(text, "%s is %s %s", column, amount_text(kind, amount).text,
                           amount > 0 ? "higher" : "lower");
}

/* Appends "Allocated is 1.60 GPU-hours lower and Down is 0.50 GPU-hours higher", and returns the first amount. */
static int64_t append_amounts(GString *text, GresKind kind, const int64_t amounts[COLUMN_COUNT])
{
    int64_t first = 0;
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        UsageColumn column = columns_by_interest[i];
        if (amounts[column] == 0)
            continue;
        g_string_append(text, first != 0 ? " and " : "");
        append_amount(text, usage_column_heading(column), kind, amounts[column]);
        first = first != 0 ? first : amounts[column];
    }
    if (first == 0)
        g_string_append(text, "figures are partly higher and partly lower");
    return first;
}

/* The entries of one cause and kind of GRES, over the day. */
typedef struct {
    GArray *entries;
    Window window;
} Group;

/* The untyped TRES includes the typed ones, so those are reported only where it has no entries. */
static Group *group_to_report(Group groups[2])
{
    return groups[0].entries != NULL ? &groups[0] : &groups[1];
}

/* Appends " for a100, h100", or nothing for the untyped TRES. */
static void append_types(GString *text, const Worksheet *sheet, const GArray *entries)
{
    size_t last = SIZE_MAX;
    for (guint i = 0; i < entries->len; i++) {
        size_t tres = g_array_index(entries, Entry, i).tres;
        if (tres != last && sheet->tres[tres]->type != NULL)
            g_string_append_printf(text, "%s%s", i > 0 ? ", " : " for ", sheet->tres[tres]->type);
        last = tres;
    }
}

static void append_subjects(GString *text, GArray *entries)
{
    for (guint i = 0; i < entries->len; i++)
        g_array_index(entries, Entry, i).tres = 0;
    entries_merge(entries);
    guint all = entries->len;
    entries_keep_largest(entries);
    g_autoptr(GStringChunk) labels = g_string_chunk_new(256);
    guint named = 0;
    for (; named < entries->len && g_array_index(entries, Entry, named).subject.kind != SUBJECT_NONE; named++)
        g_string_append_printf(text, "%s%s", named == 0 ? " (" : ", ",
                               subject_text(&g_array_index(entries, Entry, named).subject, labels));
    if (named > 0 && named < entries->len)
        g_string_append_printf(text, " and %u more", all - named);
    if (named > 0)
        g_string_append_c(text, ')');
}

static void add_cause_finding(const Worksheet *sheet, FindingCode id, GresKind kind, Group *group, GPtrArray *findings)
{
    const FindingKind *cause = finding_kind(id);
    entries_merge(group->entries);
    Figures total = {0};
    FOR_EACH (const Entry, entry, group->entries)
        total = figures_add(total, entry->change, 1);
    int64_t amounts[COLUMN_COUNT];
    figures_columns(total, amounts);
    amounts[COLUMN_IDLE] = 0;

    g_autoptr(GString) text = g_string_new(id == CAUSE_ASSOCIATION_TRES_DROPPED ? "in the account report, " : "");
    g_string_append(text, "sreport's ");
    int64_t amount = append_amounts(text, kind, amounts);
    g_string_append(text, " than the ledger's");
    append_types(text, sheet, group->entries);
    g_string_append_printf(text, " on %s, because %s",
                           calendar_format_period(sheet->facts->calendar, GRAIN_DAY, group->window.from).text,
                           cause->meaning);
    append_subjects(text, group->entries);
    cause_advise(findings_add(findings, cause, tres_get(kind, NULL)->name, group->window, amount, "%s", text->str),
                 sheet->facts->cluster, sheet->facts->calendar);
}

typedef struct {
    Group groups[CAUSE_COUNT][GRES_KIND_COUNT][2]; /* the untyped TRES, then the typed ones */
} Groups;

static void groups_add(Groups *all, const Worksheet *sheet, const Hour *hour, const Entry *entry)
{
    const Tres *tres = sheet->tres[entry->tres];
    if (figures_are_zero(entry->change) || entry->cause == CAUSE_SUMS_NOT_READ)
        return;
    Group *group = &all->groups[entry->cause][tres->kind][tres->type != NULL];
    if (group->entries == NULL)
        group->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_append_vals(group->entries, entry, 1);
    group->window = window_extend(group->window, hour->window);
}

static void groups_finish(Groups *all, const Worksheet *sheet, GPtrArray *findings)
{
    for (FindingCode id = 0; id < CAUSE_COUNT; id++) {
        for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
            Group *pair = all->groups[id][kind];
            if (group_to_report(pair)->entries != NULL)
                add_cause_finding(sheet, id, kind, group_to_report(pair), findings);
            g_clear_pointer(&pair[0].entries, g_array_unref);
            g_clear_pointer(&pair[1].entries, g_array_unref);
        }
    }
}

/* Other faults of the account report show only in `reconcile --accounts`. This one loses usage, so every run checks. */
static void add_dropped_tres(Groups *all, const Worksheet *sheet, const Hour *hour)
{
    g_autoptr(GPtrArray) associations = association_hour_replay(sheet, hour);
    for (guint a = 0; a < associations->len; a++) {
        const GArray *entries = ((const AssociationHour *)associations->pdata[a])->entries;
        FOR_EACH (const Entry, entry, entries) {
            if (entry->cause == CAUSE_ASSOCIATION_TRES_DROPPED)
                groups_add(all, sheet, hour, entry);
        }
    }
}

void day_findings_of_causes(const Worksheet *sheet, GPtrArray *findings)
{
    Groups all = {0};
    for (const Hour *hour = sheet->hours; hour < sheet->hours + sheet->hour_count; hour++) {
        FOR_EACH (const Entry, entry, hour->entries)
            groups_add(&all, sheet, hour, entry);
        if (sheet->facts->account_usage != NULL && release_follows(hour->release, RULE_FIRST_JOB_LIMITS_TRES))
            add_dropped_tres(&all, sheet, hour);
    }
    groups_finish(&all, sheet, findings);
}

typedef struct {
    int64_t amounts[COLUMN_COUNT];
    int64_t overcommitted;
    int64_t size; /* each hour's largest amount, summed without its sign */
} HourRemainder;

static HourRemainder cell_remainder(const Hour *hour, size_t tres)
{
    const HourCell *cell = &hour->cells[tres];
    HourRemainder remainder = {0};
    if (!cell_is_tracked(cell))
        return remainder;
    Figures explained = cell->ledger;
    FOR_EACH (const Entry, entry, hour->entries) {
        if (entry->tres == tres)
            explained = figures_add(explained, entry->change, 1);
    }
    figures_columns(explained, remainder.amounts);
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        remainder.amounts[column] = cell->stored[column] - remainder.amounts[column];
        remainder.size = MAX(remainder.size, ABS(remainder.amounts[column]));
    }
    if (cell->row != NULL && remainder.size == 0) {
        remainder.overcommitted =
            stored_amount(cell->row->tres, cell->row->overcommitted) - rollup_overcommitted(cell->replay);
        remainder.size = ABS(remainder.overcommitted);
    }
    return remainder;
}

/* Consecutive hours in which some TRES of one kind has a remainder. */
typedef struct {
    Window window;
    HourRemainder *remainders; /* for each TRES */
} Stretch;

static bool stretch_add(Stretch *stretch, const Worksheet *sheet, const Hour *hour, GresKind kind)
{
    bool added = false;
    for (size_t t = 0; t < sheet->tres_count; t++) {
        HourRemainder remainder = sheet->tres[t]->kind == kind ? cell_remainder(hour, t) : (HourRemainder){0};
        if (remainder.size == 0)
            continue;
        for (UsageColumn column = 0; column < COLUMN_COUNT; column++)
            stretch->remainders[t].amounts[column] += remainder.amounts[column];
        stretch->remainders[t].overcommitted += remainder.overcommitted;
        stretch->remainders[t].size += remainder.size;
        stretch->window = window_extend(stretch->window, hour->window);
        added = true;
    }
    return added;
}

static const char *stretch_hint(const Worksheet *sheet, const Stretch *stretch)
{
    if (stretch->window.to > sheet->facts->cluster->rolled_to[GRAIN_HOUR])
        return "look again after slurmdbd's next rollup, which is due to add these hours up again";
    return "look for job, event or usage rows that were edited, deleted or loaded from an archive";
}

static void stretch_report(const Stretch *stretch, const Worksheet *sheet, GresKind kind, int64_t tolerance,
                           GPtrArray *findings)
{
    g_autoptr(GString) text = g_string_new("");
    int64_t sizes[2] = {0}; /* of the untyped TRES, and of the typed ones that it includes */
    int64_t first = 0;
    for (size_t t = 0; t < sheet->tres_count; t++) {
        const HourRemainder *remainder = &stretch->remainders[t];
        if (remainder->size == 0)
            continue;
        g_string_append_printf(text, "%sfor %s, ", text->len > 0 ? "; " : "", sheet->tres[t]->name);
        int64_t net = remainder->overcommitted;
        if (remainder->size == ABS(net))
            append_amount(text, "Over Comm", kind, net);
        else
            net = append_amounts(text, kind, remainder->amounts);
        first = first != 0 ? first : net;
        sizes[sheet->tres[t]->type != NULL] += remainder->size;
    }
    int64_t amount = MAX(sizes[0], sizes[1]) * (first < 0 ? -1 : 1);
    const Calendar *calendar = sheet->facts->calendar;
    Finding *finding =
        findings_add(findings, finding_kind(FINDING_UNEXPLAINED), tres_get(kind, NULL)->name, stretch->window, amount,
                     "nothing explains why slurmdbd's hour rows from %s to %s differ from the ledger: %s",
                     calendar_format(calendar, stretch->window.from).text,
                     calendar_format(calendar, stretch->window.to).text, text->str);
    finding_advise(finding, stretch_hint(sheet, stretch));
    finding->severity = unexplained_severity(amount, tolerance);
}

void day_findings_of_remainders(const Worksheet *sheet, int64_t tolerance, GPtrArray *findings)
{
    for (GresKind kind = 0; kind < GRES_KIND_COUNT; kind++) {
        for (size_t next = 0; next < sheet->hour_count; next++) {
            g_autofree HourRemainder *remainders = g_new0(HourRemainder, sheet->tres_count);
            Stretch stretch = {.remainders = remainders};
            while (next < sheet->hour_count && stretch_add(&stretch, sheet, &sheet->hours[next], kind))
                next++;
            if (window_seconds(stretch.window) > 0)
                stretch_report(&stretch, sheet, kind, tolerance, findings);
        }
    }
}

static void report_node_list(const DayFacts *facts, const char *subject, const char *nodelist, int64_t cpus,
                             GPtrArray *findings)
{
    finding_advise(findings_add(findings, finding_kind(FINDING_NODELIST_UNREADABLE), subject, facts->day, 0,
                                "the %s has a node list (\"%.80s\") with far more nodes than its %" PRId64
                                " CPUs; that list is not used",
                                subject, nodelist, cpus),
                   NULL);
}

void day_findings_of_node_lists(const DayFacts *facts, GPtrArray *findings)
{
    FOR_EACH (const EventRow, event, facts->events) {
        if (registration_nodelist(event) == event->cluster_nodes)
            continue;
        g_autofree char *subject =
            g_strconcat("registration of ", calendar_format(facts->calendar, event->start).text, NULL);
        report_node_list(facts, subject, event->cluster_nodes, event->counts.cpus, findings);
    }
    FOR_EACH (const ReservationRow, row, facts->reservations) {
        if (reservation_nodelist(row) == row->nodelist)
            continue;
        g_autofree char *subject = g_strconcat("reservation ", row->name, NULL);
        report_node_list(facts, subject, row->nodelist, row->cpus, findings);
    }
}
