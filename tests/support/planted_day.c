#include "support/planted_day.h"

#include "base/windows.h"
#include "usage/outages.h"

enum { FULL_HOUR = 8 * HOUR_SECONDS, ROLLUP_DELAY = 5 };

struct PlantedDay {
    DayFacts facts;
    Cluster cluster;
    Calendar *calendar;
    Inventory *inventory;
    GPtrArray *jobs;
    GArray *events, *power_downs, *reservations, *usage, *account_usage, *associations;
};

static const TresSet *gpus_or(const char *text, int count)
{
    g_autofree char *both = g_strdup_printf("gres/gpu=%d,gres/gpu:a100=%d", count, count);
    return tres_set_from_text(text != NULL ? text : both);
}

static int64_t time_or(int64_t time, int64_t otherwise)
{
    return PLANTED_DAY + (time != 0 ? time : otherwise);
}

static void add_job(PlantedDay *day, const PlantedJob *planted)
{
    Job *job = g_new0(Job, 1);
    job->row = (JobRow){
        .id = planted->id,
        .submit = time_or(planted->submit, planted->start),
        .eligible = planted->held ? 0 : time_or(planted->eligible, planted->start),
        .start = PLANTED_DAY + planted->start,
        .end = PLANTED_DAY + planted->end,
        .modified = time_or(planted->modified, MAX(planted->start, planted->end)),
        .tres = gpus_or(planted->tres, planted->gpus),
        .nodelist = "a1",
        .state = planted->state,
        .reservation = planted->reservation,
        .association = planted->association != 0 ? planted->association : 2,
        .flags = planted->flags,
    };
    job->span = job_row_span(&job->row, day->cluster.horizon);
    job->presence = planted->presence;
    job->holdings = g_new(Holding, 1);
    job->holdings[0] = (Holding){.node = g_intern_string("a1"),
                                 .type = g_intern_string("a100"),
                                 .count = planted->gpus,
                                 .of_type = {planted->gpus, planted->gpus}};
    job->holding_count = planted->gpus > 0;
    g_ptr_array_add(day->jobs, job);
}

static void add_event(PlantedDay *day, const PlantedEvent *planted)
{
    bool of_cluster = planted->node[0] == '\0';
    EventRow event = {PLANTED_DAY + planted->start,
                      PLANTED_DAY + planted->end,
                      of_cluster ? NULL : g_intern_string(planted->node),
                      of_cluster ? "a[1-2]" : "",
                      "",
                      gpus_or(planted->tres, of_cluster ? 8 : 4),
                      planted->state};
    g_array_append_val(day->events, event);
}

static void add_events(PlantedDay *day, const Planting *planting)
{
    const PlantedEvent *first = planting->events;
    if (first->node == NULL || first->node[0] != '\0' || first->state != 0)
        add_event(day, &(PlantedEvent){"", -DAY_SECONDS, STILL_OPEN});
    for (const PlantedEvent *event = first; event->node != NULL; event++)
        add_event(day, event);
    for (const PlantedReservation *planted = planting->reservations; planted->end != 0; planted++) {
        ReservationRow row = {PLANTED_DAY + planted->start,
                              PLANTED_DAY + planted->end,
                              0,
                              planted->flags,
                              "r1",
                              "a2",
                              planted->associations != NULL ? planted->associations : "",
                              tres_set_from_text(planted->tres != NULL ? planted->tres : ""),
                              1};
        g_array_append_val(day->reservations, row);
    }
}

static void add_row(PlantedDay *day, const PlantedRow *planted, const char *type, int64_t start, int64_t modified)
{
    int64_t occupied = planted->allocated + planted->down + planted->planned_down;
    int64_t reported = planted->reported != 0 ? planted->reported : FULL_HOUR;
    UsageRow row = {
        .tres = tres_get(GRES_GPU, type),
        .start = PLANTED_DAY + start,
        .modified = PLANTED_DAY + modified,
        .allocated = planted->allocated,
        .down = planted->down,
        .planned_down = planted->planned_down,
        .idle = (planted->zero_capacity ? 0 : reported - occupied) + planted->idle_error,
        .overcommitted = planted->zero_capacity ? occupied : 0,
        .release = day->cluster.release,
    };
    if (!planted->absent)
        g_array_append_val(day->usage, row);
}

static void add_usage(PlantedDay *day, const Planting *planting, int64_t hours)
{
    for (int64_t hour = 0; hour < hours; hour++) {
        const PlantedRow *row = &planting->rows[hour];
        int64_t start = hour * HOUR_SECONDS;
        add_row(day, row, NULL, start, start + HOUR_SECONDS + ROLLUP_DELAY);
        add_row(day, hour == 0 && planting->typed_row != NULL ? planting->typed_row : row, "a100", start,
                start + HOUR_SECONDS + ROLLUP_DELAY);
        if (hour == 0 && planting->older_row != NULL)
            add_row(day, planting->older_row, NULL, 600, HOUR_SECONDS);
    }
    for (const PlantedAccountRow *planted = planting->account_rows; planted->association != 0; planted++) {
        AccountUsageRow row = {GRAIN_HOUR,
                               planted->association,
                               tres_get(GRES_GPU, NULL),
                               PLANTED_DAY,
                               PLANTED_DAY + HOUR_SECONDS + (planted->stale ? 0 : ROLLUP_DELAY),
                               planted->allocated};
        g_array_append_val(day->account_usage, row);
        row.tres = tres_get(GRES_GPU, "a100");
        g_array_append_val(day->account_usage, row);
    }
}

static void add_associations(PlantedDay *day)
{
    const AssociationRow rows[] = {
        {.id = 1, .account = g_intern_string("root"), .lineage = "/", .left = 1, .right = 6},
        {.id = 2, .account = g_intern_string("physics"), .lineage = "/physics/", .left = 2, .right = 3},
        {.id = 3, .account = g_intern_string("ml"), .lineage = "/ml/", .left = 4, .right = 5},
        {.id = 4, .account = g_intern_string("stray"), .lineage = "/stray/", .left = 7, .right = 8},
    };
    g_array_append_vals(day->associations, rows, G_N_ELEMENTS(rows));
}

static Inventory *new_inventory(const PlantedDay *day, bool is_empty)
{
    GArray *periods = g_array_new(FALSE, FALSE, sizeof(NodePeriod));
    const NodePeriod nodes[] = {
        {g_intern_string("a1"), ALL_TIME, tres_set_from_text("gres/gpu:a100=4"), .origin = ORIGIN_INVENTORY},
        {g_intern_string("a2"), ALL_TIME, tres_set_from_text("gres/gpu:a100=4"), .origin = ORIGIN_INVENTORY},
    };
    g_array_append_vals(periods, nodes, is_empty ? 0 : G_N_ELEMENTS(nodes));
    return inventory_new(periods, day->events);
}

PlantedDay *planted_day_new(const Planting *planting)
{
    int64_t hours = MAX(planting->hours, 1);
    PlantedDay *day = g_new(PlantedDay, 1);
    *day = (PlantedDay){
        .cluster = {.release = planting->release != 0 ? planting->release : 2205,
                    .rolled_to = {time_or(planting->rolled_to, hours * HOUR_SECONDS)},
                    .horizon = time_or(planting->horizon, hours * HOUR_SECONDS),
                    .jobs_purged_before = time_or(planting->jobs_purged_before, -PLANTED_DAY)},
        .calendar = calendar_new("UTC", NULL),
        .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free),
        .events = g_array_new(FALSE, FALSE, sizeof(EventRow)),
        .power_downs = g_array_new(FALSE, FALSE, sizeof(EventRow)),
        .reservations = g_array_new(FALSE, FALSE, sizeof(ReservationRow)),
        .usage = g_array_new(FALSE, FALSE, sizeof(UsageRow)),
        .account_usage = g_array_new(FALSE, FALSE, sizeof(AccountUsageRow)),
        .associations = g_array_new(FALSE, FALSE, sizeof(AssociationRow)),
    };
    for (const PlantedJob *job = planting->jobs; job->id != 0; job++)
        add_job(day, job);
    add_events(day, planting);
    add_usage(day, planting, hours);
    add_associations(day);
    day->inventory = new_inventory(day, planting->no_inventory);
    day->facts = (DayFacts){
        .cluster = &day->cluster,
        .calendar = day->calendar,
        .inventory = day->inventory,
        .day = {PLANTED_DAY, PLANTED_DAY + DAY_SECONDS},
        .jobs = (Job *const *)day->jobs->pdata,
        .job_count = day->jobs->len,
        .events = day->events,
        .reservations = day->reservations,
        .outages = outages_by_node(day->events, day->reservations),
        .usage = day->usage,
        .usage_extent = {PLANTED_DAY + planting->usage_from, day->cluster.rolled_to[GRAIN_HOUR]},
        .oldest_event_end = time_or(planting->oldest_event_end, -PLANTED_DAY),
        .power_downs = day->power_downs,
        .lost = windows_new((Window){0, day->cluster.jobs_purged_before}),
        .account_usage = day->account_usage,
        .associations = day->associations,
    };
    return day;
}

void planted_day_free(PlantedDay *day)
{
    g_hash_table_unref(day->facts.outages);
    g_array_unref((GArray *)day->facts.lost);
    calendar_free(day->calendar);
    inventory_free(day->inventory);
    g_ptr_array_unref(day->jobs);
    g_array_unref(day->events);
    g_array_unref(day->power_downs);
    g_array_unref(day->reservations);
    g_array_unref(day->usage);
    g_array_unref(day->account_usage);
    g_array_unref(day->associations);
    g_free(day);
}

const DayFacts *planted_day_facts(const PlantedDay *day)
{
    return &day->facts;
}
