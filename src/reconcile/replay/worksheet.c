#include "reconcile/replay/worksheet.h"

#include "model/horizon.h"
#include "model/node_lists.h"
#define STORED_LIMIT INT64_C(10000000000000)

int64_t stored_amount(const Tres *tres, int64_t seconds)
{
    int64_t limit = tres_is_gres(tres) ? STORED_LIMIT : 10 * STORED_LIMIT;
    return CLAMP(seconds, -limit, limit);
}

void usage_row_columns(const UsageRow *row, int64_t columns[COLUMN_COUNT])
{
    Figures figures = {stored_amount(row->tres, row->allocated), stored_amount(row->tres, row->down),
                       stored_amount(row->tres, row->planned_down), 0};
    figures.capacity = figures_occupied(figures) + stored_amount(row->tres, row->idle);
    figures_columns(figures, columns);
    columns[COLUMN_REPORTED] += stored_amount(row->tres, row->planned);
}

void figures_columns(Figures figures, int64_t columns[COLUMN_COUNT])
{
    columns[COLUMN_ALLOCATED] = figures.allocated;
    columns[COLUMN_DOWN] = figures.down;
    columns[COLUMN_PLANNED_DOWN] = figures.planned_down;
    columns[COLUMN_IDLE] = figures.capacity - figures_occupied(figures);
    columns[COLUMN_REPORTED] = figures.capacity;
}

HourRange worksheet_hours(const Worksheet *sheet, Window window)
{
    int64_t first = sheet->facts->day.from;
    window = window_intersect(window, (Window){first, first + (int64_t)sheet->hour_count * HOUR_SECONDS});
    if (window_seconds(window) == 0)
        return (HourRange){sheet->hours, sheet->hours};
    return (HourRange){sheet->hours + (window.from - first) / HOUR_SECONDS,
                       sheet->hours + (window.to - 1 - first) / HOUR_SECONDS + 1};
}

Hour *worksheet_hour_at(const Worksheet *sheet, int64_t time)
{
    if (!window_contains(sheet->facts->day, time))
        return NULL;
    size_t index = (size_t)((time - sheet->facts->day.from) / HOUR_SECONDS);
    return index < sheet->hour_count ? &sheet->hours[index] : NULL;
}

size_t worksheet_tres_index(const Worksheet *sheet, const Tres *tres)
{
    size_t index = 0;
    while (index < sheet->tres_count && sheet->tres[index] != tres)
        index++;
    return index;
}

/* Sites often keep events for a shorter time than jobs, though hardly for less than a month. */
bool window_precedes_events(const DayFacts *facts, Window window)
{
    enum { SHORTEST_EVENT_RETENTION = 28 * DAY_SECONDS };
    return window.from < facts->oldest_event_end && window.to + SHORTEST_EVENT_RETENTION < facts->cluster->horizon;
}

void hour_enter(Hour *hour, size_t tres, FindingCode cause, EntrySubject subject, Figures change)
{
    if (figures_are_zero(change))
        return;
    Entry entry = {tres, cause, subject, change};
    g_array_append_val(hour->entries, entry);
}

void hour_adjust(Hour *hour, size_t tres, FindingCode cause, EntrySubject subject, Figures change)
{
    hour->cells[tres].replay = figures_add(hour->cells[tres].replay, change, 1);
    hour_enter(hour, tres, cause, subject, change);
}

static void note_tres(GPtrArray *all, const Tres *tres)
{
    FOR_EACH_POINTER (const Tres, known, all) {
        if (known == tres)
            return;
    }
    g_ptr_array_add(all, (gpointer)tres);
}

static void note_tres_set(GPtrArray *all, const TresSet *set)
{
    for (size_t i = 0; i < set->length; i++)
        note_tres(all, set->items[i].tres);
}

static int compare_tres_pointers(gconstpointer a, gconstpointer b)
{
    return tres_compare(*(const Tres *const *)a, *(const Tres *const *)b);
}

static void collect_tres(Worksheet *sheet)
{
    const DayFacts *facts = sheet->facts;
    GPtrArray *all = g_ptr_array_new();
    for (guint i = 0; i < facts->events->len; i++)
        note_tres_set(all, g_array_index(facts->events, EventRow, i).tres);
    for (guint i = 0; i < facts->reservations->len; i++)
        note_tres_set(all, g_array_index(facts->reservations, ReservationRow, i).tres);
    FOR_EACH (const UsageRow, row, facts->usage)
        note_tres(all, row->tres);
    for (guint i = 0; facts->account_usage != NULL && i < facts->account_usage->len; i++)
        note_tres(all, g_array_index(facts->account_usage, AccountUsageRow, i).tres);
    for (size_t i = 0; i < facts->job_count; i++)
        note_tres_set(all, facts->jobs[i]->row.tres);
    g_ptr_array_sort(all, compare_tres_pointers);
    sheet->tres_count = all->len;
    sheet->tres = (const Tres **)g_ptr_array_free(all, FALSE);
}

static void create_hours(Worksheet *sheet)
{
    const DayFacts *facts = sheet->facts;
    int64_t seconds = window_overlap(facts->day, (Window){0, facts->cluster->horizon});
    sheet->hour_count = (size_t)((seconds + HOUR_SECONDS - 1) / HOUR_SECONDS);
    sheet->hours = g_new0(Hour, sheet->hour_count + 1); /* never NULL, so that an empty range is valid */
    for (size_t i = 0; i < sheet->hour_count; i++) {
        int64_t from = facts->day.from + (int64_t)i * HOUR_SECONDS;
        sheet->hours[i] = (Hour){
            .window = {from, MIN(from + HOUR_SECONDS, facts->day.to)},
            .registrations = g_ptr_array_new(),
            .outages = g_ptr_array_new(),
            .node_events = g_ptr_array_new(),
            .reservations = g_ptr_array_new(),
            .cells = g_new0(HourCell, sheet->tres_count),
            .entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
            .waits = g_array_new(FALSE, FALSE, sizeof(BootWait)),
            .release = facts->cluster->release,
        };
    }
}

static void add_usage(Worksheet *sheet, const UsageRow *row)
{
    Hour *hour = worksheet_hour_at(sheet, row->start);
    if (hour == NULL)
        return;
    HourCell *cell = &hour->cells[worksheet_tres_index(sheet, row->tres)];
    if (cell->row == NULL || row->modified > cell->row->modified) {
        cell->row = row;
        usage_row_columns(row, cell->stored);
    }
    bool is_future = row->modified > sheet->facts->cluster->horizon + FAR_AHEAD_SECONDS && row->created < row->modified;
    int64_t written = CLAMP(is_future ? row->created : row->modified, 0, TIME_MAX);
    hour->first_rolled_at = hour->has_rows ? MIN(hour->first_rolled_at, row->created) : row->created;
    if (!hour->has_rows || written > hour->rolled_at) {
        hour->rolled_at = written;
        hour->release = row->release;
    }
    hour->has_rows = true;
}

/* An hour that is still running, and has no row, is counted up to the horizon. */
static void clip_last_hour(Worksheet *sheet)
{
    if (sheet->hour_count == 0)
        return;
    Hour *last = &sheet->hours[sheet->hour_count - 1];
    if (!last->has_rows && sheet->facts->prediction == NULL)
        last->window.to = MIN(last->window.to, sheet->facts->cluster->horizon);
}

static void reservation_free(gpointer data)
{
    Reservation *reservation = data;
    g_ptr_array_unref(reservation->nodes);
    g_hash_table_unref(reservation->node_set);
    g_free(reservation);
}

static void add_reservation(Worksheet *sheet, const ReservationRow *row)
{
    Reservation *reservation = g_new(Reservation, 1);
    *reservation = (Reservation){row, reservation_window(row), g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(sheet->reservations, reservation);

    /* A list that cannot be read holds no nodes for slurmdbd either. */
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    (void)hostlist_expand(reservation_nodelist(row), names, NULL);
    for (guint i = 0; i < names->len; i++) {
        if (g_hash_table_add(reservation->node_set, names->pdata[i]))
            g_ptr_array_add(reservation->nodes, names->pdata[i]);
    }
    HourRange range = worksheet_hours(sheet, reservation->window);
    for (Hour *hour = range.first; hour < range.end; hour++)
        g_ptr_array_add(hour->reservations, reservation);
}

static void add_event(Worksheet *sheet, const EventRow *event)
{
    HourRange range = worksheet_hours(sheet, event_window(event));
    for (Hour *hour = range.first; hour < range.end; hour++) {
        GPtrArray *list = event->state != 0 ? hour->outages : hour->registrations;
        g_ptr_array_add(event->node != NULL ? hour->node_events : list, (gpointer)event);
    }
}

static void sum_registrations(const Worksheet *sheet, Hour *hour)
{
    for (guint i = 0; i < hour->registrations->len; i++) {
        const EventRow *event = hour->registrations->pdata[i];
        Window part = window_intersect(event_window(event), hour->window);
        hour->registered = (Window){i == 0 ? part.from : hour->registered.from, part.to};
        for (size_t t = 0; t < sheet->tres_count; t++) {
            hour->cells[t].listed |= tres_set_find(event->tres, sheet->tres[t]) != NULL;
            hour->cells[t].registered += tres_set_count(event->tres, sheet->tres[t]) * window_seconds(part);
        }
    }
}

Worksheet *worksheet_new(const DayFacts *facts)
{
    Worksheet *sheet = g_new0(Worksheet, 1);
    sheet->facts = facts;
    sheet->reservations = g_ptr_array_new_with_free_func(reservation_free);
    sheet->irregular_jobs = g_ptr_array_new();
    collect_tres(sheet);
    create_hours(sheet);
    for (guint i = 0; i < facts->usage->len; i++)
        add_usage(sheet, &g_array_index(facts->usage, UsageRow, i));
    clip_last_hour(sheet);
    for (guint i = 0; i < facts->reservations->len; i++)
        add_reservation(sheet, &g_array_index(facts->reservations, ReservationRow, i));
    FOR_EACH (const EventRow, row, facts->events)
        add_event(sheet, row);
    for (size_t i = 0; i < sheet->hour_count; i++)
        sum_registrations(sheet, &sheet->hours[i]);
    return sheet;
}

void worksheet_free(Worksheet *sheet)
{
    for (Hour *hour = sheet->hours; hour < sheet->hours + sheet->hour_count; hour++) {
        g_ptr_array_unref(hour->registrations);
        g_ptr_array_unref(hour->outages);
        g_ptr_array_unref(hour->node_events);
        g_ptr_array_unref(hour->reservations);
        g_array_unref(hour->entries);
        g_clear_pointer(&hour->late, g_array_unref);
        g_array_unref(hour->waits);
        g_free(hour->cells);
    }
    g_ptr_array_unref(sheet->reservations);
    g_ptr_array_unref(sheet->irregular_jobs);
    g_free(sheet->job_outlines);
    g_free(sheet->job_cells);
    g_free(sheet->hours);
    g_free((gpointer)sheet->tres);
    g_free(sheet);
}

EntrySubject job_subject(const JobRow *row)
{
    if (row->array_id != 0)
        return (EntrySubject){SUBJECT_ARRAY_TASK, row->array_id, row->array_task, NULL};
    if (row->het_id != 0)
        return (EntrySubject){SUBJECT_HET_PART, row->het_id, row->het_offset, NULL};
    return (EntrySubject){SUBJECT_JOB, row->id, 0, NULL};
}

EntrySubject node_subject(const char *node)
{
    return (EntrySubject){SUBJECT_NODE, 0, 0, node};
}

EntrySubject reservation_subject(const ReservationRow *row)
{
    return (EntrySubject){SUBJECT_RESERVATION, 0, 0, row->name};
}

int subject_compare(const EntrySubject *a, const EntrySubject *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->number != b->number)
        return COMPARE(a->number, b->number);
    if (a->part != b->part)
        return COMPARE(a->part, b->part);
    return a->name == b->name ? 0 : g_strcmp0(a->name, b->name);
}

static char *subject_label(const EntrySubject *subject)
{
    JobRow row = {.id = subject->number, .array_task = subject->part, .het_offset = subject->part};
    switch (subject->kind) {
    case SUBJECT_NONE:
        return g_strdup("");
    case SUBJECT_NODE:
        return g_strconcat("node ", subject->name, NULL);
    case SUBJECT_RESERVATION:
        return g_strconcat("reservation ", subject->name, NULL);
    case SUBJECT_ASSOCIATION:
        return g_strdup_printf("association %u", subject->number);
    default:
        row.array_id = subject->kind == SUBJECT_ARRAY_TASK ? subject->number : 0;
        row.het_id = subject->kind == SUBJECT_HET_PART ? subject->number : 0;
        return g_strconcat("job ", job_row_label(&row).text, NULL);
    }
}

const char *subject_text(const EntrySubject *subject, GStringChunk *text)
{
    g_autofree char *label = subject_label(subject);
    return g_string_chunk_insert_const(text, label);
}
