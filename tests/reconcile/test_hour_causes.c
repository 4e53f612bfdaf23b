/* Each case plants one cause. The stored rows and the amounts are worked out by hand from Slurm's rules. */
#include "reconcile/accounts.h"
#include "reconcile/day.h"
#include "support/planted_day.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MAINT = 0x1, IGNORE_JOBS = 0x40, DOWN = 0x1, CLOUD_OFF = 0x1082, POWERED_OFF = 0x1002, DOWN_IN_MAINT = 0x8001 };
enum { FUTURE = 6 };

#define TWO_GPUS "gres/gpu=2,gres/gpu:a100=2"
#define FOUR_GPUS "gres/gpu=4,gres/gpu:a100=4"

typedef struct {
    const char *name;
    const char *expected; /* of gres/gpu; of gres/gpu:a100 if it begins with "typed: " */
    Planting planting;
} Case;

/* clang-format off */
static const Case rule_cases[] = {
    {"an ordinary job", "", {.jobs = {{1, 600, 1200, 2}}, .rows = {{1200}}}},
    {"held", "held-job job 1 allocated -1200", {.jobs = {{1, 600, 1200, 2, .held = true}}}},
    {"eligible in a later hour", "eligible-after-start job 1 allocated -6000",
     {.hours = 2, .jobs = {{1, 600, 4000, 2, .eligible = 3700}}, .rows = {{0}, {800}}}},
    {"resized", "resize-overlap job 1 allocated 1800",
     {.jobs = {{1, 100, 1000, 4}, {1, 100, 2000, 2, .submit = 1000, .eligible = 1000}}, .rows = {{3600 + 3800}}}},
    {"rolled past the horizon", "past-horizon job 1 allocated 1200",
     {.horizon = 3000, .jobs = {{1, 600, STILL_OPEN, 2}}, .rows = {{6000}}}},
    {"in a reservation", "job-in-reservation job 1 allocated -1200",
     {.jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 3600}}}},
    {"overruns an IGNORE_JOBS reservation", "job-in-reservation job 1 allocated -400",
     {.jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 1000, IGNORE_JOBS}}, .rows = {{800}}}},
    {"IGNORE_JOBS in 19.05", "job-in-reservation job 1 allocated -1200",
     {.release = 1905, .jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 3600, IGNORE_JOBS}}}},
    {"overlapping reservation rows", "reservation-rows-overlap job 1 allocated 400",
     {.jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 900, IGNORE_JOBS}, {700, 3600, IGNORE_JOBS}},
      .rows = {{1600}}}},
    {"reserved, less a down node", "reserved-gpus reservation r1 allocated 3600",
     {.reservations = {{0, 1000, 0, FOUR_GPUS}}, .events = {{"a2", 100, 200, DOWN}}, .rows = {{3600, 400}}}},
    {"no type in the row", "typed: type-not-recorded job 1 allocated -1200",
     {.jobs = {{1, 600, 1200, 2, "gres/gpu=2"}}, .rows = {{1200}}, .typed_row = &(PlantedRow){0}}},
    {"too many of a type", "typed: type-misrecorded job 1 allocated 600",
     {.jobs = {{1, 600, 1200, 1, TWO_GPUS}}, .rows = {{1200}}}},
    {"only a type in the row", "untyped-count-low job 1 allocated -1200",
     {.jobs = {{1, 600, 1200, 2, "gres/gpu:a100=2"}}, .typed_row = &(PlantedRow){1200}}},
    {"more than there is", "over-capacity allocated -3600", {.jobs = {{1, 0, 3600, 9}}, .rows = {{28800}}}},
    {"resized on a full cluster", "resize-overlap job 1 allocated 8000, allocated-clamped allocated -8000",
     {.jobs = {{1, 0, 1000, 8}, {1, 0, 3600, 8, .submit = 1000, .eligible = 1000}}, .rows = {{28800}}}},
    {"maintenance", "maintenance-reservation reservation r1 planned_down -4000", {.reservations = {{0, 1000, MAINT}}}},
    {"maintenance that names its GPUs", "", {.reservations = {{0, 1000, MAINT, FOUR_GPUS}}, .rows = {{0, 0, 4000}}}},
    {"an event with the MAINT bit", "maintenance-event node a2 down -400", {.events = {{"a2", 100, 200, DOWN_IN_MAINT}}}},
    {"a job on a down node", "job-on-down-node node a1 down 400",
     {.jobs = {{1, 600, 1200, 2}}, .events = {{"a1", 1000, 2000, DOWN}}, .rows = {{1200, 4000}}}},
    {"an old count in the event", "event-count-differs node a2 down -200",
     {.events = {{"a2", 100, 200, DOWN, TWO_GPUS}}, .rows = {{0, 200}}}},
    {"overlapping events", "event-overlap node a2 down 200",
     {.events = {{"a2", 100, 200, DOWN}, {"a2", 150, 300, DOWN}}, .rows = {{0, 1000}}}},
    {"powered down in 22.05", "powered-down-as-down node a2 down 400, powered-down-as-down node a2 planned_down -400",
     {.events = {{"a2", 100, 200, POWERED_OFF}}, .rows = {{0, 400}}}},
    {"powered down in 23.11", "", {.release = 2311, .events = {{"a2", 100, 200, POWERED_OFF}}, .rows = {{0, 0, 400}}}},
    {"the gap to a reservation", "down-in-reservation node a2 down 3200",
     {.events = {{"a2", 100, 200, DOWN}}, .reservations = {{1000, 2000}}, .rows = {{0, 3600}}}},
    {"slurmctld was down", "controller-outage down 7200",
     {.jobs = {{1, 600, 1200, 2}}, .events = {{"", 0, 1000, DOWN}}, .rows = {{1200, 7200}}}},
    {"no room for the down time", "downtime-clamped down -7200",
     {.jobs = {{1, 0, 3600, 6}}, .events = {{"a2", 0, 3600, DOWN}}, .rows = {{21600, 7200}}}},
    {"a type registered as 0", "typed: typed-capacity-missing reported -27600",
     {.jobs = {{1, 600, 1200, 2}}, .events = {{"", 0, STILL_OPEN, 0, "gres/gpu=8,gres/gpu:a100=0"}}, .rows = {{1200}},
      .typed_row = &(PlantedRow){1200, .zero_capacity = true}}},
    {"more registered than there are", "capacity-differs reported 7200",
     {.events = {{"", 0, STILL_OPEN, 0, "gres/gpu=10,gres/gpu:a100=10"}}, .rows = {{.reported = 36000}}}},
    {"without an inventory the registration stands", "",
     {.no_inventory = true, .events = {{"", 0, STILL_OPEN, 0, "gres/gpu=10,gres/gpu:a100=10"}},
      .rows = {{.reported = 36000}}}},
    {"overlapping registrations", "registration-overlap reported 800",
     {.events = {{"", 0, 1000}, {"", 900, STILL_OPEN}}, .rows = {{.reported = 29600}}}},
    {"no registration", "not-registered allocated -1200, not-registered reported -1200",
     {.jobs = {{1, 600, 1200, 2}}, .events = {{"", 3600, STILL_OPEN}}, .rows = {{.absent = true}}}},
    {"a type that is not registered", "typed: tres-not-tracked allocated -1200, tres-not-tracked reported -28800",
     {.jobs = {{1, 600, 1200, 2}}, .events = {{"", 0, STILL_OPEN, 0, "gres/gpu=8"}}, .rows = {{1200}},
      .typed_row = &(PlantedRow){.absent = true}}},
};

static const Case stored_cases[] = {
    {"a late end", "late-record job 1 allocated 4800", {.jobs = {{1, 600, 1200, 2, .modified = 4000}}, .rows = {{6000}}}},
    {"an end that was on time", "unexplained allocated 4800, unexplained idle -4800",
     {.jobs = {{1, 600, 1200, 2}}, .rows = {{6000}}}},
    {"late starts", "late-record job 2 allocated -1200, late-record job 3 allocated -100",
     {.jobs = {{1, 600, 9000, 1}, {2, 3000, 9000, 2}, {3, 3500, 9000, 1}}, .rows = {{3000}}}},
    {"a backlog of ends and starts", "late-record job 1 allocated 600, late-record job 2 allocated -400",
     {.jobs = {{1, 600, 3000, 1, .modified = 4000}, {2, 3100, 3300, 2, .modified = 4000}}, .rows = {{3000}}}},
    {"a start that an earlier hour shows", "unexplained allocated -7200, unexplained idle 7200",
     {.hours = 2, .jobs = {{1, 600, 9000, 2}}, .rows = {{6000}, {0}}}},
    {"a start that the typed row shows", "unexplained allocated -6000, unexplained idle 6000",
     {.jobs = {{1, 600, 9000, 2}}, .typed_row = &(PlantedRow){6000}}},
    {"one second that a job would fit", "unexplained allocated -1, unexplained idle 1",
     {.jobs = {{1, 3599, 9000, 1, "gres/gpu=1"}}}},
    {"Idle alone was edited", "unexplained idle 1, unexplained reported 1", {.rows = {{.idle_error = 1}}}},
    {"a late end and an edit", "late-record job 1 allocated 4800, unexplained allocated 1, unexplained reported 1",
     {.jobs = {{1, 600, 1200, 2, .modified = 4000}}, .rows = {{6001, .idle_error = 1}}}},
    {"rolled before the hold", "", {.jobs = {{1, 600, 9000, 2, .held = true}}, .rows = {{6000}}}},
    {"a deleted job of a held job's size", "held-job job 1 allocated -7200, held-job job 1 allocated -7200, "
                                           "unexplained allocated 8200, unexplained idle -8200",
     {.hours = 2, .jobs = {{1, 0, 9000, 2, .held = true}}, .rows = {{1000}, {7200}}}},
    {"a runaway, fixed and not yet rolled again", "late-record job 1 allocated 6000",
     {.rolled_to = -86400, .jobs = {{1, 600, 600, 2}}, .rows = {{6000}}}},
    {"a late event", "late-event node a2 down -400", {.events = {{"a2", 100, 200, DOWN}}}},
    {"an event's late end", "late-event node a2 down 13600", {.events = {{"a2", 100, 200, DOWN}}, .rows = {{0, 14000}}}},
    {"rolled again after a purge", "rerolled-after-purge job 1 allocated -1200",
     {.jobs = {{1, 600, 1200, 2, .presence = PRESENCE_PURGED}, {2, 700, 1500, 1, .presence = PRESENCE_PURGED}},
      .rows = {{800}}}},
    {"purged jobs explain only the time that is lost",
     "jobs-purged allocated 500, unexplained allocated 70, unexplained idle -70",
     {.hours = 2, .jobs_purged_before = 3600, .rows = {{500}, {70}}}},
    {"a purged registration", "events-purged down 300, events-purged reported 28800",
     {.events = {{"", 3600, STILL_OPEN}}, .rows = {{0, 300}}}},
    {"recent down time without an event", "unexplained down 300, unexplained idle -300",
     {.oldest_event_end = 9000, .rows = {{0, 300}}}},
    {"a second row", "row-left-behind allocated 50, row-left-behind reported 24000",
     {.older_row = &(PlantedRow){50, .reported = 24000}}},
    {"rolled by an older release", "powered-down-as-down node a2 down 400, powered-down-as-down node a2 planned_down -400",
     {.events = {{"a2", 100, 200, CLOUD_OFF}}, .rows = {{0, 400}}}},
    {"which a job's flag rules out", "unexplained down 400, unexplained planned_down -400",
     {.jobs = {{1, 600, 1200, 2, .flags = JOB_FLAG_START_RECEIVED}}, .events = {{"a2", 100, 200, CLOUD_OFF}},
      .rows = {{1200, 400}}}},
    {"the running hour", "not-rolled-up allocated -200, not-rolled-up reported -800",
     {.horizon = 3700, .jobs = {{1, 600, STILL_OPEN, 2}}, .rows = {{6000}}}},
    {"before the oldest row", "usage-purged reported -28800", {.usage_from = 3600, .rows = {{.absent = true}}}},
    {"after the oldest row", "usage-missing reported -28800", {.rows = {{.absent = true}}}},
    {"one TRES has lost its row", "typed: unexplained idle -28800, unexplained reported -28800",
     {.typed_row = &(PlantedRow){.absent = true}}},
};

/* Unless a case says otherwise, job 1 got its 2 GPUs at 600, and its node was up at 7500. */
#define WAITER(...) {1, 7500, 9000, 2, .submit = 500, .eligible = 500, __VA_ARGS__}
#define WHOLE_WAIT "waited-for-boot job 1 allocated 6000, waited-for-boot job 1 allocated 7200"
enum { FLAGGED = JOB_FLAG_START_RECEIVED, COMPLETED = 3, CANCELLED = 4 };

static const Case boot_cases[] = {
    {"a wait", WHOLE_WAIT, {.hours = 3, .jobs = {WAITER()}, .rows = {{6000}, {7200}, {3000}}}},
    {"in a job that was held later", WHOLE_WAIT,
     {.hours = 2, .jobs = {WAITER(.held = true)}, .rows = {{6000}, {7200}}}},
    {"with the node's event", WHOLE_WAIT,
     {.hours = 2, .jobs = {WAITER(.flags = FLAGGED)}, .events = {{"a1", 100, 600, CLOUD_OFF}},
      .rows = {{6000, 0, 2000}, {7200}}}},
    {"22.05 would have recorded a power-down", "unexplained allocated 13200, unexplained idle -13200",
     {.hours = 2, .jobs = {WAITER(.flags = FLAGGED)}, .rows = {{6000}, {7200}}}},
    {"of that node", "unexplained allocated 13200, unexplained idle -13200",
     {.hours = 2, .jobs = {WAITER(.flags = FLAGGED)}, .events = {{"a2", 100, 600, CLOUD_OFF}},
      .rows = {{6000, 0, 2000}, {7200}}}},
    {"a job has run since the power-down", "unexplained allocated 600, unexplained idle -600",
     {.hours = 3, .jobs = {{2, 600, 700, 1, .state = COMPLETED}, {1, 11000, 12000, 2, .submit = 9, .eligible = 9, .flags = FLAGGED}},
      .events = {{"a1", 100, 600, CLOUD_OFF}}, .rows = {{100, 0, 2000}, {0}, {600}}}},
    {"one that was cancelled may not have run", WHOLE_WAIT,
     {.hours = 2, .jobs = {{2, 400, 700, 1, .state = CANCELLED}, WAITER(.flags = FLAGGED)},
      .events = {{"a1", 100, 400, CLOUD_OFF}}, .rows = {{6300, 0, 1200}, {7200}}}},
    {"not before it was eligible", "waited-for-boot job 1 allocated 7200, unexplained allocated 6202, unexplained idle -6202",
     {.hours = 2, .jobs = {WAITER()}, .rows = {{6202}, {7200}}}},
    {"not while its node ran a job", "unexplained allocated 13200, unexplained idle -13200",
     {.hours = 2, .jobs = {{2, 0, 7400, 1}, WAITER()}, .rows = {{9600}, {10800}}}},
    {"not if a later hour lacks it", "unexplained allocated 6000, unexplained idle -6000",
     {.hours = 2, .jobs = {WAITER()}, .rows = {{6000}, {0}}}},
    {"not in the hour of its start", WHOLE_WAIT ", unexplained allocated 600, unexplained idle -600",
     {.hours = 3, .jobs = {WAITER()}, .rows = {{6000}, {7200}, {3600}}}},
    {"not with other types than the job's", "waited-for-boot job 1 allocated 7200, unexplained allocated 6000, unexplained idle -6000",
     {.hours = 2, .jobs = {WAITER()}, .rows = {{6000}, {7200}}, .typed_row = &(PlantedRow){0}}},
    {"not in another association", "unexplained allocated 6000, unexplained idle -6000",
     {.jobs = {WAITER()}, .rows = {{6000}}, .account_rows = {{3, 6000}}}},
    {"one second more in a later hour", WHOLE_WAIT ", unexplained allocated 1, unexplained idle -1",
     {.hours = 2, .jobs = {WAITER()}, .rows = {{6000}, {7201}}}},
    {"one second less", WHOLE_WAIT ", unexplained allocated -1, unexplained idle 1",
     {.hours = 2, .jobs = {WAITER()}, .rows = {{6000}, {7199}}}},
    {"one second that the association's row lacks",
     "waited-for-boot job 1 allocated 3000, unexplained allocated 1, unexplained idle -1",
     {.jobs = {{1, 4000, 9000, 1, .submit = 9, .eligible = 9}}, .rows = {{3001}}, .account_rows = {{2, 3000}}}},
    {"one second and nothing else", "unexplained allocated 1, unexplained idle -1",
     {.jobs = {{1, 4000, 9000, 1, "gres/gpu=1", .submit = 9, .eligible = 9}}, .rows = {{1}}, .typed_row = &(PlantedRow){0}}},
    {"two associations", "waited-for-boot job 2 allocated 4000, waited-for-boot job 1 allocated 2000",
     {.jobs = {WAITER(), {2, 7500, 9000, 2, .submit = 9, .eligible = 9, .association = 3}}, .rows = {{6000}},
      .account_rows = {{2, 2000}, {3, 4000}}}},
    {"two jobs of one, each a second after its submission",
     "waited-for-boot job 1 allocated 6198, waited-for-boot job 2 allocated 1797",
     {.jobs = {WAITER(), {2, 7500, 9000, 3, .submit = 3000, .eligible = 3000}}, .rows = {{7995}},
      .account_rows = {{2, 7995}}}},
    {"beside a late end", "late-record job 2 allocated 3000, waited-for-boot job 1 allocated 6000",
     {.jobs = {{2, 100, 600, 1, .modified = 4000, .association = 3}, WAITER()}, .rows = {{9500}},
      .account_rows = {{2, 6000}, {3, 3500}}}},
};

/* The two releases on either side of each change in the rollup. An hour may have been rolled up by an older release
 * than the present one, but never by a newer one. */
static const Case release_cases[] = {
    {"19.05 cannot have counted a job under IGNORE_JOBS",
     "job-in-reservation job 1 allocated -1200, unexplained allocated 1200, unexplained idle -1200",
     {.release = 1905, .jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 3600, IGNORE_JOBS}},
      .rows = {{1200}}}},
    {"20.02 counts it", "",
     {.release = 2002, .jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 3600, IGNORE_JOBS}},
      .rows = {{1200}}}},
    {"20.02 counts a down node and its reservation", "reserved-gpus reservation r1 allocated 4000",
     {.release = 2002, .reservations = {{0, 1000, 0, FOUR_GPUS}}, .events = {{"a2", 100, 200, DOWN}},
      .rows = {{4000, 400}}}},
    {"and cannot have taken the one off the other",
     "reserved-gpus reservation r1 allocated 4000, unexplained allocated -400, unexplained idle 400",
     {.release = 2002, .reservations = {{0, 1000, 0, FOUR_GPUS}}, .events = {{"a2", 100, 200, DOWN}},
      .rows = {{3600, 400}}}},
    {"20.11 takes it off", "reserved-gpus reservation r1 allocated 3600",
     {.release = 2011, .reservations = {{0, 1000, 0, FOUR_GPUS}}, .events = {{"a2", 100, 200, DOWN}},
      .rows = {{3600, 400}}}},
    {"21.08 cannot have counted a cloud node as Planned Down",
     "powered-down-as-down node a2 down 400, powered-down-as-down node a2 planned_down -400, "
     "unexplained down -400, unexplained planned_down 400",
     {.release = 2108, .events = {{"a2", 100, 200, CLOUD_OFF}}, .rows = {{0, 0, 400}}}},
    {"22.05 does", "", {.release = 2205, .events = {{"a2", 100, 200, CLOUD_OFF}}, .rows = {{0, 0, 400}}}},
    {"and so it counts a future node", "", {.release = 2205, .events = {{"a2", 100, 200, FUTURE}}, .rows = {{0, 0, 400}}}},
    {"23.02 cannot have done so outside the cloud",
     "powered-down-as-down node a2 down 400, powered-down-as-down node a2 planned_down -400, "
     "unexplained down -400, unexplained planned_down 400",
     {.release = 2302, .events = {{"a2", 100, 200, POWERED_OFF}}, .rows = {{0, 0, 400}}}},
    {"a job's flag allows 22.05 before an upgrade to 23.11",
     "powered-down-as-down node a2 down 400, powered-down-as-down node a2 planned_down -400",
     {.release = 2311, .jobs = {{1, 600, 1200, 2, .flags = JOB_FLAG_START_RECEIVED}},
      .events = {{"a2", 100, 200, POWERED_OFF}}, .rows = {{1200, 400}}}},
    {"20.11 rolled it up before an upgrade to 22.05",
     "powered-down-as-down node a2 down 400, powered-down-as-down node a2 planned_down -400, "
     "down-in-reservation node a2 down 3200",
     {.release = 2205, .events = {{"a2", 100, 200, CLOUD_OFF}}, .reservations = {{1000, 2000}}, .rows = {{0, 3600}}}},
    {"20.02 rolled it up before an upgrade to 20.11", "reserved-gpus reservation r1 allocated 4000",
     {.release = 2011, .jobs = {{1, 2000, 2600, 2, .reservation = 1}}, .events = {{"a2", 100, 200, DOWN}},
      .reservations = {{0, 1000, 0, FOUR_GPUS}, {2000, 3600, IGNORE_JOBS}}, .rows = {{4000 + 1200, 400}}}},
    {"19.05 rolled it up, long before 26.05", "job-in-reservation job 1 allocated -1200",
     {.release = 2605, .jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 3600, IGNORE_JOBS}}}},
};

/* Here the causes of the associations come first, then those of root's Used minus Allocated. */
static const Case account_cases[] = {
    {"in a reservation", "root: job-in-reservation job 1 1200",
     {.jobs = {{1, 600, 1200, 2, .reservation = 1}}, .reservations = {{0, 3600}}, .account_rows = {{2, 1200}}}},
    {"held, with its old row", "2: held-job job 1 -1200, 2: row-left-behind 1200, root: row-left-behind 1200",
     {.jobs = {{1, 600, 1200, 2, .held = true}}, .account_rows = {{2, 1200, .stale = true}}}},
    {"a late end", "2: late-record job 1 4800",
     {.jobs = {{1, 600, 1200, 2, .modified = 4000}}, .rows = {{6000}}, .account_rows = {{2, 6000}}}},
    {"a late end in a reservation", "2: late-record job 1 4800, root: job-in-reservation job 1 1200, root: late-record job 1 4800",
     {.jobs = {{1, 600, 1200, 2, .modified = 4000, .reservation = 1}}, .account_rows = {{2, 6000}}}},
    {"idle shares", "2: reservation-idle-share reservation r1 1501, 3: reservation-idle-share reservation r1 1501, "
                    "root: reserved-gpus reservation r1 -3003, root: reservation-idle-share reservation r1 3002",
     {.reservations = {{0, 1001, 0, "gres/gpu=3", ",2,3,"}}, .rows = {{3003}}, .typed_row = &(PlantedRow){0},
      .account_rows = {{2, 1501}, {3, 1501}}}},
    {"a first job without GPUs", "2: association-tres-dropped job 2 -1200, root: association-tres-dropped job 2 -1200",
     {.release = 1905, .jobs = {{1, 100, 200, 0, ""}, {2, 600, 1200, 2}}, .rows = {{1200}}}},
    {"the same in 20.02", "2: association-tres-dropped job 2 -1200, root: association-tres-dropped job 2 -1200",
     {.release = 2002, .jobs = {{1, 100, 200, 0, ""}, {2, 600, 1200, 2}}, .rows = {{1200}}}},
    {"but not in 20.11", "unexplained -1200",
     {.release = 2011, .jobs = {{1, 100, 200, 0, ""}, {2, 600, 1200, 2}}, .rows = {{1200}}}},
    {"the same after the fix", "",
     {.release = 1905, .jobs = {{1, 100, 200, 0, ""}, {2, 600, 1200, 2}}, .rows = {{1200}}, .account_rows = {{2, 1200}}}},
    {"a first job with GPUs", "unexplained -1200",
     {.release = 1905, .jobs = {{2, 600, 1200, 2}, {1, 700, 800, 0, ""}}, .rows = {{1200}}}},
    {"a wait for a boot", "2: waited-for-boot job 1 6000", {.jobs = {WAITER()}, .rows = {{6000}}, .account_rows = {{2, 6000}}}},
    {"with one second more", "2: waited-for-boot job 1 6000, unexplained 1",
     {.jobs = {WAITER()}, .rows = {{6000}}, .account_rows = {{2, 6001}}}},
    {"a wait in a reservation", "2: waited-for-boot job 1 6000, root: waited-for-boot job 1 6000",
     {.jobs = {WAITER(.reservation = 1)}, .reservations = {{0, 9000}}, .account_rows = {{2, 6000}}}},
    {"an unknown association", "root: association-unknown association 9 -1200",
     {.jobs = {{1, 600, 1200, 2, .association = 9}}, .rows = {{1200}}, .account_rows = {{9, 1200}}}},
    {"outside root", "root: association-outside-root association 4 -1200",
     {.jobs = {{1, 600, 1200, 2, .association = 4}}, .rows = {{1200}}, .account_rows = {{4, 1200}}}},
    {"23.02 still goes by lft and rgt", "root: association-outside-root association 4 -1200",
     {.release = 2302, .jobs = {{1, 600, 1200, 2, .association = 4}}, .rows = {{1200}}, .account_rows = {{4, 1200}}}},
    {"23.11 goes by lineage", "",
     {.release = 2311, .jobs = {{1, 600, 1200, 2, .association = 4}}, .rows = {{1200}}, .account_rows = {{4, 1200}}}},
};
/* clang-format on */

static void append_item(GString *text, const char *const *words, int64_t amount)
{
    g_string_append(text, text->len > 0 ? ", " : "");
    for (; *words != NULL; words++)
        g_string_append_printf(text, "%s%s", *words, **words != '\0' ? " " : "");
    g_string_append_printf(text, "%" PRId64, amount);
}

/* Idle is left out of the causes, since it follows; if it were wrong it would show as unexplained. */
static char *describe(const DayBalance *balance, const Tres *tres, bool *has_remainder)
{
    GString *text = g_string_new("");
    int64_t left[COLUMN_COUNT] = {0};
    for (guint i = 0; i < balance->hours->len; i++) {
        const HourBalance *hour = &g_array_index(balance->hours, HourBalance, i);
        for (UsageColumn column = 0; hour->tres == tres && column < COLUMN_COUNT; column++)
            left[column] += hour->stored[column] - hour->ledger[column];
    }
    for (guint i = 0; i < balance->causes->len; i++) {
        const HourCause *cause = &g_array_index(balance->causes, HourCause, i);
        left[cause->column] -= cause->tres == tres ? cause->amount : 0;
        if (cause->tres == tres && cause->column != COLUMN_IDLE)
            append_item(text, (const char *[]){cause->cause, cause->subject, usage_column_name(cause->column), NULL},
                        cause->amount);
    }
    for (UsageColumn column = 0; column < COLUMN_COUNT; column++) {
        *has_remainder |= left[column] != 0;
        if (left[column] != 0)
            append_item(text, (const char *[]){"unexplained", usage_column_name(column), NULL}, left[column]);
    }
    return g_string_free(text, FALSE);
}

static const Finding *find(const GPtrArray *findings, const char *id)
{
    for (guint i = 0; i < findings->len; i++) {
        if (strcmp(((const Finding *)findings->pdata[i])->id, id) == 0)
            return findings->pdata[i];
    }
    return NULL;
}

static void check_cases(const Case *cases, size_t count)
{
    for (const Case *c = cases; c < cases + count; c++) {
        g_autoptr(PlantedDay) day = planted_day_new(&c->planting);
        g_autoptr(GPtrArray) findings = findings_new();
        g_autoptr(DayBalance) balance = reconcile_day(planted_day_facts(day), 0, findings);
        bool typed = g_str_has_prefix(c->expected, "typed: ");
        bool has_remainder = false;
        g_autofree char *got = describe(balance, tres_get(GRES_GPU, typed ? "a100" : NULL), &has_remainder);
        if (strcmp(got, c->expected + (typed ? strlen("typed: ") : 0)) != 0)
            fail_msg("%s: got \"%s\", want \"%s\"", c->name, got, c->expected);
        if (has_remainder != (find(findings, "unexplained") != NULL))
            fail_msg("%s: the findings disagree about a remainder", c->name);
    }
}

static void test_rules(void **state)
{
    (void)state;
    check_cases(rule_cases, G_N_ELEMENTS(rule_cases));
}

static void test_stored_hours(void **state)
{
    (void)state;
    check_cases(stored_cases, G_N_ELEMENTS(stored_cases));
}

static void test_waits_for_a_boot(void **state)
{
    (void)state;
    check_cases(boot_cases, G_N_ELEMENTS(boot_cases));
}

static void test_changes_between_releases(void **state)
{
    (void)state;
    check_cases(release_cases, G_N_ELEMENTS(release_cases));
}

static char *describe_accounts(const AccountBalance *balance, const Tres *tres)
{
    GString *text = g_string_new("");
    int64_t left = 0;
    for (guint i = 0; i < balance->hours->len; i++) {
        const AccountHour *hour = &g_array_index(balance->hours, AccountHour, i);
        left += hour->tres == tres ? hour->stored - hour->ledger : 0;
    }
    for (guint i = 0; i < balance->causes->len; i++) {
        const AccountCause *cause = &g_array_index(balance->causes, AccountCause, i);
        if (cause->tres != tres)
            continue;
        g_autofree char *owner = g_strdup_printf("%u:", cause->association);
        append_item(text, (const char *[]){owner, cause->cause, cause->subject, NULL}, cause->amount);
        left -= cause->amount;
    }
    const RootHour *root = &g_array_index(balance->root_hours, RootHour, 0);
    int64_t root_left = root->used - root->allocated;
    for (guint i = 0; i < balance->root_causes->len; i++) {
        const HourCause *cause = &g_array_index(balance->root_causes, HourCause, i);
        if (cause->tres != tres)
            continue;
        append_item(text, (const char *[]){"root:", cause->cause, cause->subject, NULL}, cause->amount);
        root_left -= cause->amount;
    }
    assert_int_equal(root_left, left);
    if (left != 0)
        append_item(text, (const char *[]){"unexplained", NULL}, left);
    return g_string_free(text, FALSE);
}

static void test_accounts(void **state)
{
    (void)state;
    for (const Case *c = account_cases; c < account_cases + G_N_ELEMENTS(account_cases); c++) {
        g_autoptr(PlantedDay) day = planted_day_new(&c->planting);
        g_autoptr(AccountBalance) balance = reconcile_accounts(planted_day_facts(day));
        g_autofree char *got = describe_accounts(balance, tres_get(GRES_GPU, NULL));
        if (strcmp(got, c->expected) != 0)
            fail_msg("%s: got \"%s\", want \"%s\"", c->name, got, c->expected);
    }
}

static GPtrArray *findings_of(const Planting *planting, int64_t tolerance)
{
    g_autoptr(PlantedDay) day = planted_day_new(planting);
    GPtrArray *findings = findings_new();
    day_balance_free(reconcile_day(planted_day_facts(day), tolerance, findings));
    return findings;
}

static void test_a_finding_counts_once_and_gives_the_repair(void **state)
{
    (void)state;
    g_autoptr(GPtrArray) findings = findings_of(&stored_cases[0].planting, 0);
    assert_int_equal(findings->len, 1);
    const Finding *late = find(findings, "late-record");
    assert_int_equal(late->amount, 4800);
    assert_int_equal(late->severity, SEVERITY_WARNING);
    assert_non_null(strstr(late->message, "(job 1)"));
    assert_non_null(strstr(late->message, "sacctmgr rollup 2026-04-01T00:00:00 2026-04-01T01:00:00"));
}

static void test_dropped_tres_is_a_finding(void **state)
{
    (void)state;
    Planting planting = {.release = 1905, .jobs = {{1, 100, 200, 0, ""}, {2, 600, 1200, 2}}, .rows = {{1200}}};
    g_autoptr(GPtrArray) findings = findings_of(&planting, 0);
    assert_int_equal(find(findings, "association-tres-dropped")->amount, -1200);
}

static void test_old_down_time_before_the_oldest_event_is_purged(void **state)
{
    (void)state;
    Planting planting = {
        .hours = 2, .horizon = 40L * DAY_SECONDS, .oldest_event_end = 3600, .rows = {{0, 300}, {0, 70}}};
    g_autoptr(GPtrArray) findings = findings_of(&planting, 0);
    assert_int_equal(find(findings, "events-purged")->amount, 300);
    assert_int_equal(find(findings, "unexplained")->amount, 70);
}

static void test_tolerance_applies_to_a_stretch_of_hours(void **state)
{
    (void)state;
    Planting planting = {.hours = 3, .rows = {{0}, {3}, {4}}};
    g_autoptr(GPtrArray) within = findings_of(&planting, 7);
    assert_int_equal(find(within, "unexplained")->severity, SEVERITY_NOTICE);
    g_autoptr(GPtrArray) beyond = findings_of(&planting, 6);
    const Finding *finding = find(beyond, "unexplained");
    assert_int_equal(finding->severity, SEVERITY_ERROR);
    assert_int_equal(finding->amount, 7);
    assert_int_equal(finding->window.from, PLANTED_DAY + 3600);
    assert_int_equal(finding->window.to, PLANTED_DAY + 10800);
}

static void test_only_the_largest_subjects_are_named(void **state)
{
    (void)state;
    Planting planting = {0};
    for (uint32_t id = 1; id <= 13; id++)
        planting.jobs[id - 1] = (PlantedJob){id, 0, id, 1, .held = true};
    g_autoptr(PlantedDay) day = planted_day_new(&planting);
    g_autoptr(GPtrArray) findings = findings_new();
    g_autoptr(DayBalance) balance = reconcile_day(planted_day_facts(day), 0, findings);
    bool has_remainder = false;
    g_autofree char *got = describe(balance, tres_get(GRES_GPU, NULL), &has_remainder);
    assert_true(g_str_has_prefix(got, "held-job job 13 allocated -13, "));
    assert_true(g_str_has_suffix(got, "held-job job 4 allocated -4, held-job allocated -6"));
    assert_non_null(strstr(find(findings, "held-job")->message, "job 4 and 3 more)"));
}

static void test_absurd_rows_stay_unexplained(void **state)
{
    (void)state;
    Planting planting = {.rows = {{INT64_MAX, INT64_MIN, .zero_capacity = true, .idle_error = INT64_MAX}}};
    g_autoptr(GPtrArray) findings = findings_of(&planting, 0);
    assert_true(find(findings, "unexplained")->amount > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rules),
        cmocka_unit_test(test_stored_hours),
        cmocka_unit_test(test_waits_for_a_boot),
        cmocka_unit_test(test_changes_between_releases),
        cmocka_unit_test(test_accounts),
        cmocka_unit_test(test_a_finding_counts_once_and_gives_the_repair),
        cmocka_unit_test(test_dropped_tres_is_a_finding),
        cmocka_unit_test(test_old_down_time_before_the_oldest_event_is_purged),
        cmocka_unit_test(test_tolerance_applies_to_a_stretch_of_hours),
        cmocka_unit_test(test_only_the_largest_subjects_are_named),
        cmocka_unit_test(test_absurd_rows_stay_unexplained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
