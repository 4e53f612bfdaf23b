#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "base/windows.h"
#include "reconcile/lost_time.h"

static const int64_t MIDNIGHT = 1774569600;

/* A letter for each hour. j: jobs begin and end, and the sums agree. A dot: the sums agree, and no job runs. A digit:
 * no job runs, and the sums have that many GPU-hours. +: as j, but the sums have a GPU-hour more. ?: there is nothing.
 */
static GArray *hours_from(const char *letters)
{
    GArray *hours = g_array_new(FALSE, FALSE, sizeof(HourEvidence));
    for (int64_t i = 0; letters[i] != '\0'; i++) {
        char letter = letters[i];
        bool is_busy = letter == 'j' || letter == '+';
        int64_t excess = g_ascii_isdigit(letter) ? letter - '0' : letter == '+';
        HourEvidence hour = {.hour = MIDNIGHT + i * HOUR_SECONDS,
                             .sums = letter == '?' ? SUMS_NONE : SUMS_ON_TIME,
                             .excess = excess * HOUR_SECONDS,
                             .longest_ended = is_busy ? 600 : 0,
                             .job_began = is_busy,
                             .job_ran = is_busy};
        g_array_append_val(hours, hour);
    }
    return hours;
}

static void test_which_hours_are_lost(void **state)
{
    static const struct {
        const char *name, *hours;
        Window reached, lost; /* in hours */
    } cases[] = {
        {"a quiet night", "jjjjjj..............jjjjjj", {0, 0}, {0, 0}},
        {"a new cluster that waits for its first job", "........jjjjjj", {0, 0}, {0, 0}},
        {"one deleted job", "jjjjjj.222222222222.jjjjjj", {0, 0}, {0, 0}},
        {"an edited sum", "jjjjjj+jjjjjj", {0, 0}, {0, 0}},
        {"a purge before the first run", "13243542jjjjjj", {0, 0}, {0, 8}},
        {"a purge whose last job ran into the next hour", "13243542+jjjjj", {0, 0}, {0, 9}},
        {"a purge whose start was loaded back", "jjjjjj132435421324jjjjjj", {0, 0}, {6, 18}},
        {"a purge of jobs and sums", "jjjjjj????????????jjjjjj", {0, 0}, {6, 18}},
        {"no sums on a quiet cluster", "jj????????????jj", {0, 0}, {0, 0}},
        {"a purge that overtook the runs", "jjjjjjjj++jjjj", {6, 14}, {8, 10}},
    };
    (void)state;
    g_autoptr(Calendar) calendar = calendar_new("UTC", NULL);
    g_autoptr(GArray) none = windows_new(NO_TIME);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) hours = hours_from(cases[i].hours);
        g_autoptr(GArray) reached = windows_new(
            (Window){MIDNIGHT + cases[i].reached.from * HOUR_SECONDS, MIDNIGHT + cases[i].reached.to * HOUR_SECONDS});
        LostTimeFacts facts = {calendar, reached, none, none, none, .first_record = MIDNIGHT, .sums_end = TIME_MAX};
        g_autoptr(GArray) lost = windows_new(NO_TIME);
        lost_time_find(&facts, hours, lost);
        for (int64_t k = 0; k < hours->len; k++) {
            int64_t start = MIDNIGHT + k * HOUR_SECONDS;
            bool is_lost = windows_overlap(lost, (Window){start, start + HOUR_SECONDS});
            if (is_lost != (k >= cases[i].lost.from && k < cases[i].lost.to))
                fail_msg("%s: hour %d is %s", cases[i].name, (int)k, is_lost ? "lost" : "not lost");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_which_hours_are_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
