#include "reconcile/replay/rollup.h"

enum {
    NODE_BASE_MASK = 0xf,
    NODE_FUTURE = 6,
    NODE_CLOUD = 0x80,
    NODE_MAINTENANCE = 0x8000,
    RESERVATION_IGNORE_JOBS = 0x40,
};

static const Figures one_allocated = {.allocated = 1};
static const Figures one_down = {.down = 1};
static const Figures one_planned_down = {.planned_down = 1};

static bool ignores_jobs(const Reservation *reservation)
{
    return (reservation->row->flags & RESERVATION_IGNORE_JOBS) != 0;
}

bool event_is_maintenance(const EventRow *event)
{
    return (event->state & NODE_MAINTENANCE) != 0;
}

Figures event_ledger_class(const EventRow *event)
{
    bool is_planned = (event->state & NODE_BASE_MASK) == NODE_FUTURE || event_is_power_down(event);
    return is_planned ? one_planned_down : one_down;
}

Figures event_class(const EventRow *event, Release release)
{
    bool is_future_or_cloud = (event->state & NODE_BASE_MASK) == NODE_FUTURE || (event->state & NODE_CLOUD) != 0;
    ReleaseRule rule = is_future_or_cloud ? RULE_CLOUD_IS_PLANNED_DOWN : RULE_POWERED_DOWN_IS_PLANNED_DOWN;
    return release_follows(release, rule) ? event_ledger_class(event) : one_down;
}

Window rollup_job_window(const Hour *hour, const JobRow *row)
{
    /* Rows are selected by their eligible time, not by their start. */
    if (row->eligible == 0 || row->eligible >= hour->window.to || row->start == 0)
        return NO_TIME;
    return window_intersect(hour->window, (Window){row->start, row->end != 0 ? row->end : TIME_MAX});
}

int64_t rollup_ignore_jobs_seconds(const Hour *hour, const JobRow *row, Window part)
{
    int64_t seconds = 0;
    FOR_EACH_POINTER (const Reservation, reservation, hour->reservations) {
        if (reservation->row->id == row->reservation && ignores_jobs(reservation))
            seconds += window_overlap(part, reservation->window);
    }
    return seconds;
}

int64_t rollup_job_seconds(const Hour *hour, const JobRow *row, Window part)
{
    if (row->reservation == 0)
        return window_seconds(part);
    return release_follows(hour->release, RULE_IGNORE_JOBS_IS_ALLOCATED) ? rollup_ignore_jobs_seconds(hour, row, part)
                                                                         : 0;
}

Figures rollup_job_effect(const Hour *hour, const JobRow *row)
{
    Window window = rollup_job_window(hour, row);
    Figures effect = {.allocated = rollup_job_seconds(hour, row, window)};
    for (guint i = 0; hour->outage_counts && i < hour->outages->len; i++)
        effect.down -= window_overlap(window, event_window(hour->outages->pdata[i]));
    return effect;
}

static bool event_is_counted(const Hour *hour, const EventRow *event)
{
    return !event_is_maintenance(event) && hour->registrations->len > 0 &&
           window_overlap(event_window(event), hour->window) > 0;
}

Figures rollup_event_effect(const Hour *hour, const EventRow *event)
{
    Figures effect = {0};
    if (!event_is_counted(hour, event))
        return effect;
    Window window = window_intersect(event_window(event), hour->window);
    int64_t reserved = 0;
    bool leaves_reservation = release_follows(hour->release, RULE_DOWN_NODE_LEAVES_RESERVATION);
    for (guint i = 0; leaves_reservation && i < hour->reservations->len; i++) {
        const Reservation *reservation = hour->reservations->pdata[i];
        if (!g_hash_table_contains(reservation->node_set, event->node))
            continue;
        /* As in slurmdbd, this is negative if the two do not meet, and only the last reservation's is kept. */
        Window shared = window_intersect(window, reservation->window);
        reserved = shared.to - shared.from;
        if (reserved > 0)
            effect = figures_add(effect, reservation_is_maintenance(reservation->row) ? one_planned_down : one_down,
                                 reserved);
    }
    int64_t seconds = window_overlap(window, hour->registered);
    if (seconds > 0 && seconds > reserved)
        effect = figures_add(effect, event_class(event, hour->release), seconds - reserved);
    return effect;
}

int64_t rollup_reservation_total(const Hour *hour, const Reservation *reservation, const Tres *tres)
{
    Window window = window_intersect(reservation->window, hour->window);
    int64_t total = tres_set_count(reservation->row->tres, tres) * window_seconds(window);
    if (!release_follows(hour->release, RULE_DOWN_NODE_LEAVES_RESERVATION))
        return total;
    for (guint i = 0; total > 0 && i < hour->node_events->len; i++) {
        const EventRow *event = hour->node_events->pdata[i];
        if (event_is_counted(hour, event) && g_hash_table_contains(reservation->node_set, event->node))
            total -= tres_set_count(event->tres, tres) * window_overlap(event_window(event), window);
    }
    return MAX(total, 0);
}

Figures rollup_reservation_effect(const Hour *hour, const Reservation *reservation, const Tres *tres)
{
    if (ignores_jobs(reservation))
        return (Figures){0};
    return figures_scale(reservation_is_maintenance(reservation->row) ? one_planned_down : one_allocated,
                         rollup_reservation_total(hour, reservation, tres));
}

static int64_t outage_left(const Worksheet *sheet, const Hour *hour, const EventRow *outage, const Tres *tres)
{
    Window window = window_intersect(event_window(outage), hour->window);
    int64_t left = tres_set_count(outage->tres, tres) * window_seconds(window);
    const EventRow *registration = hour->registrations->pdata[hour->registrations->len - 1];
    /* For each down node slurmdbd takes off the whole cluster's count. If that is 0, it uses the first down node's. */
    int64_t cluster_count = tres_set_count(registration->tres, tres);
    for (guint i = 0; left > 0 && i < hour->node_events->len; i++) {
        const EventRow *event = hour->node_events->pdata[i];
        if (!event_is_counted(hour, event) || window_overlap(event_window(event), hour->registered) == 0)
            continue;
        if (cluster_count == 0)
            cluster_count = tres_set_count(event->tres, tres);
        left -= cluster_count * window_overlap(event_window(event), window);
    }
    for (size_t i = 0; left > 0 && i < sheet->facts->job_count; i++) {
        const JobRow *row = &sheet->facts->jobs[i]->row;
        left -= tres_set_count(row->tres, tres) * window_overlap(rollup_job_window(hour, row), window);
    }
    return MAX(left, 0);
}

int64_t rollup_outage_seconds(const Worksheet *sheet, const Hour *hour, const Tres *tres)
{
    int64_t seconds = 0;
    for (guint i = 0; hour->registrations->len > 0 && i < hour->outages->len; i++) {
        if (!event_is_maintenance(hour->outages->pdata[i]))
            seconds += outage_left(sheet, hour, hour->outages->pdata[i], tres);
    }
    return seconds;
}

void rollup_replay(const Worksheet *sheet, Hour *hour, Release release)
{
    hour->release = release;
    bool counts_reserved_jobs = release_follows(release, RULE_IGNORE_JOBS_IS_ALLOCATED);
    for (size_t t = 0; t < sheet->tres_count; t++) {
        HourCell *cell = &hour->cells[t];
        cell->replay = (Figures){
            .allocated = cell->unreserved_jobs + (counts_reserved_jobs ? cell->reserved_jobs : 0),
            .down = rollup_outage_seconds(sheet, hour, sheet->tres[t]),
            .capacity = cell->registered,
        };
        hour->outage_counts |= cell->replay.down > 0;
        for (guint i = 0; i < hour->reservations->len; i++) {
            Figures effect = rollup_reservation_effect(hour, hour->reservations->pdata[i], sheet->tres[t]);
            cell->replay = figures_add(cell->replay, effect, 1);
        }
    }
    FOR_EACH_POINTER (const EventRow, event, hour->node_events) {
        Figures effect = rollup_event_effect(hour, event);
        for (size_t t = 0; t < sheet->tres_count; t++)
            hour->cells[t].replay =
                figures_add(hour->cells[t].replay, effect, tres_set_count(event->tres, sheet->tres[t]));
    }
}

Figures rollup_clamp(Figures raw)
{
    if (raw.capacity == 0) {
        raw.capacity = figures_occupied(raw);
        return raw;
    }
    raw.allocated = MIN(raw.allocated, raw.capacity);
    raw.down = MIN(raw.down, raw.capacity - raw.allocated);
    raw.planned_down = MIN(raw.planned_down, raw.capacity - raw.allocated - raw.down);
    return raw;
}

int64_t rollup_overcommitted(Figures raw)
{
    return raw.capacity == 0 ? figures_occupied(raw) : 0;
}
