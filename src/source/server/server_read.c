#include "source/server/server.h"

#include "embedded.h"

#include <string.h>

/* Below the length at which MariaDB turns a list into a join. */
enum { KEYS_PER_STATEMENT = 500 };
/* A look-up by key costs the server about as much as sending the rows of this many unwanted jobs. */
enum { SPARSE_RATIO = 4 };

/* One scope's read. */
typedef struct {
    const Server *server;
    Collector *collector;
    TableKind kind; /* of the rows that are arriving */
    GError **error;
} Reading;

static bool row_take(void *context, Fields fields, GError **error)
{
    Reading *reading = context;
    return collector_add(reading->collector, reading->kind, fields, error);
}

static bool collect(Reading *reading, const char *statement, TableKind kind, const Binding *bindings)
{
    reading->kind = kind;
    TableQuery query = {statement, kind, reading->collector->cluster.name, bindings};
    return server_query(reading->server, query, row_take, reading, reading->error);
}

/* An array of uint64_t, or NULL on failure. */
static GArray *numbers_fetch(Reading *reading, const char *statement, TableKind kind, const Binding *bindings,
                             int width)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    TableQuery query = {statement, kind, reading->collector->cluster.name, bindings};
    return server_query_numbers(reading->server, query, width, numbers, reading->error) ? g_steal_pointer(&numbers)
                                                                                        : NULL;
}

/* The keys from `first` on that fit in one statement. */
static char *keys_sql(const GArray *keys, guint first)
{
    GString *sql = g_string_new("");
    for (guint i = first; i < MIN(keys->len, first + KEYS_PER_STATEMENT); i++)
        g_string_append(g_string_append(sql, i > first ? "," : ""), sql_number(g_array_index(keys, uint64_t, i)).text);
    return g_string_free(sql, FALSE);
}

static SqlNumber sql_from(Window window)
{
    return sql_number((uint64_t)MAX(window.from, 0));
}

/* An open-ended window also takes in the rows with impossible times, so that they are reported. */
static SqlNumber sql_to(Window window)
{
    if (window_seconds(window) == 0)
        return sql_number(0);
    return sql_number(window.to < TIME_MAX ? (uint64_t)window.to : UINT64_MAX);
}

static bool read_account_stretch(Reading *reading, TableKind kind, const GArray *associations, Window starts)
{
    for (guint i = 0; i < associations->len; i += KEYS_PER_STATEMENT) {
        g_autofree char *keys = keys_sql(associations, i);
        if (!collect(reading, sql_slurmdbd_account_usage, kind,
                     BINDINGS({"keys", keys}, {"from", sql_from(starts).text}, {"to", sql_to(starts).text})))
            return false;
    }
    return true;
}

/* The table is in order of association and the ledger's in order of time, so a long history of hours is read a stretch
 * at a time. Otherwise each association's rows would be scattered over all of the ledger's table. */
static bool read_account_usage(Reading *reading, TableKind kind, Window starts)
{
    enum { STRETCH_SECONDS = 30 * DAY_SECONDS };
    g_autoptr(GArray) associations = numbers_fetch(reading, sql_slurmdbd_usage_associations, kind, NULL, 1);
    if (associations == NULL)
        return false;
    int64_t end = MIN(starts.to, reading->collector->cluster.horizon);
    if (kind == TABLE_ACCOUNT_USAGE_HOUR && end - starts.from > STRETCH_SECONDS) {
        g_autoptr(GArray) first =
            numbers_fetch(reading, sql_slurmdbd_first_usage, TABLE_USAGE_HOUR,
                          BINDINGS({"from", sql_from(starts).text}, {"otherwise", sql_number((uint64_t)end).text}), 1);
        if (first == NULL)
            return false;
        int64_t cut = (int64_t)MIN(g_array_index(first, uint64_t, 0), (uint64_t)end);
        for (cut += STRETCH_SECONDS; cut < end; cut += STRETCH_SECONDS) {
            if (!read_account_stretch(reading, kind, associations, (Window){starts.from, cut}))
                return false;
            starts.from = cut;
        }
    }
    return read_account_stretch(reading, kind, associations, starts);
}

static bool read_history(Reading *reading)
{
    Window history = reading->collector->scope->history;
    if (window_seconds(history) == 0)
        return true;
    SqlNumber from = sql_from(history);
    SqlNumber to = sql_to(history);
    const Binding *touching = BINDINGS({"from", from.text}, {"to", to.text});
    if (!collect(reading, sql_slurmdbd_rows_touching, TABLE_EVENT, touching) ||
        !collect(reading, sql_slurmdbd_rows_touching, TABLE_RESERVATION, touching))
        return false;
    for (Grain grain = 0; grain < GRAIN_COUNT; grain++) {
        Window starts = collector_usage_starts(reading->collector, grain);
        if (!collect(reading, sql_slurmdbd_usage, TABLE_USAGE_HOUR + grain,
                     BINDINGS({"from", sql_from(starts).text}, {"to", to.text})) ||
            !read_account_usage(reading, TABLE_ACCOUNT_USAGE_HOUR + grain, starts))
            return false;
    }
    return true;
}

/* A condition that every job row of interest meets: it may list a GPU, or it is malformed. One pattern stands for a
 * hundred ids, since each costs the server a pass over the string. */
static char *wanted_sql(const Collector *collector)
{
    if (collector_wants_every_job(collector))
        return g_strdup("TRUE");
    GString *sql = g_string_new("(");
    const GArray *ids = tres_decoder_ids(collector->tres);
    FOR_EACH (const uint32_t, id, ids) {
        g_autofree char *test = *id >= 100 ? g_strdup_printf("tres_alloc LIKE '%%%u__=%%' OR ", *id / 100)
                                           : g_strdup_printf("tres_alloc LIKE '%%%u=%%' OR ", *id);
        if (strstr(sql->str, test) == NULL)
            g_string_append(sql, test);
    }
    return g_string_free(g_string_append(sql, "tres_alloc NOT REGEXP '^(,?[0-9]{1,9}=[0-9]+(,|$))*$')"), FALSE);
}

/* Jobs without GPUs need no steps. Few jobs are ever suspended, so one range serves for all of them. */
static bool read_cpu_job_suspensions(Reading *reading)
{
    const Collector *collector = reading->collector;
    return collector->first_cpu_key > collector->last_cpu_key ||
           collect(reading, sql_slurmdbd_rows_of_key_range, TABLE_SUSPEND,
                   BINDINGS({"first", sql_number(collector->first_cpu_key).text},
                            {"last", sql_number(collector->last_cpu_key).text}));
}

static bool read_children_in_range(Reading *reading, uint64_t first, uint64_t last)
{
    SqlNumber low = sql_number(first);
    SqlNumber high = sql_number(last);
    const Binding *range = BINDINGS({"first", low.text}, {"last", high.text});
    return collect(reading, sql_slurmdbd_rows_of_key_range, TABLE_SUSPEND, range) &&
           collect(reading, sql_slurmdbd_rows_of_key_range, TABLE_STEP, range);
}

/* The steps and suspensions of the collector's jobs, which are among `rows_spanned` job rows, if that is known. */
static bool read_children(Reading *reading, uint64_t rows_spanned)
{
    if (!read_cpu_job_suspensions(reading))
        return false;
    const GArray *keys = collector_job_keys(reading->collector);
    if (keys->len > 0 && rows_spanned <= (uint64_t)keys->len * SPARSE_RATIO)
        return read_children_in_range(reading, g_array_index(keys, uint64_t, 0),
                                      g_array_index(keys, uint64_t, keys->len - 1));
    for (guint i = 0; i < keys->len; i += KEYS_PER_STATEMENT) {
        guint count = MIN(keys->len - i, KEYS_PER_STATEMENT);
        uint64_t first = g_array_index(keys, uint64_t, i);
        uint64_t last = g_array_index(keys, uint64_t, i + count - 1);
        g_autofree char *list = keys_sql(keys, i);
        bool succeeded = last - first < (uint64_t)count * SPARSE_RATIO
                             ? read_children_in_range(reading, first, last)
                             : collect(reading, sql_slurmdbd_rows_of_keys, TABLE_SUSPEND, BINDINGS({"keys", list})) &&
                                   collect(reading, sql_slurmdbd_rows_of_keys, TABLE_STEP, BINDINGS({"keys", list}));
        if (!succeeded)
            return false;
    }
    return true;
}

/* Three indexed queries that share no row. */
static bool read_job_rows(Reading *reading)
{
    const SourceScope *scope = reading->collector->scope;
    g_autofree char *wanted = wanted_sql(reading->collector);
    SqlNumber from = sql_number((uint64_t)MAX(scope->jobs.from, 1));
    SqlNumber to = sql_to(scope->jobs);
    const Binding *bindings = BINDINGS({"from", from.text}, {"to", to.text}, {"wanted", wanted});
    if (!collect(reading, sql_slurmdbd_jobs_open, TABLE_JOB, NULL) ||
        (window_seconds(scope->jobs) > 0 && !collect(reading, sql_slurmdbd_jobs_ended_in_window, TABLE_JOB, bindings)))
        return false;
    for (guint i = 0; scope->keys != NULL && i < scope->keys->len; i += KEYS_PER_STATEMENT) {
        g_autofree char *list = keys_sql(scope->keys, i);
        if (!collect(reading, sql_slurmdbd_jobs_ended_by_key, TABLE_JOB,
                     BINDINGS({"keys", list}, {"from", from.text}, {"to", to.text})))
            return false;
    }
    return true;
}

static bool read_scope(Reading *reading)
{
    const SourceScope *scope = reading->collector->scope;
    if (scope->accounts && (!collect(reading, sql_slurmdbd_all_rows, TABLE_ASSOCIATION, NULL) ||
                            !collect(reading, sql_slurmdbd_all_rows, TABLE_QOS, NULL)))
        return false;
    bool has_jobs = window_seconds(scope->jobs) > 0 || scope->keys != NULL;
    return read_history(reading) && (!has_jobs || read_job_rows(reading)) && read_children(reading, UINT64_MAX);
}

/* A range whose rows are summed up as they arrive. */
typedef struct {
    Collector *collector;
    KeyRange *sum;
    bool agrees_with_server;
    GString *buffer;
} NewRange;

static bool summed_job_take(void *context, Fields fields, GError **error)
{
    NewRange *range = context;
    range->agrees_with_server &= key_range_add_row(range->sum, fields, range->buffer);
    return collector_add(range->collector, TABLE_JOB, fields, error);
}

/* Reads the job rows of the first part of `wanted`. This spares the server a pass for their checksum. */
static bool read_new_range(Reading *reading, KeyRange wanted, KeyRange *found)
{
    const char *cluster = reading->collector->cluster.name;
    g_autoptr(GString) buffer = g_string_new("");
    NewRange range = {reading->collector, found, true, buffer};
    *found = (KeyRange){.first = wanted.first, .last = wanted.last};
    TableQuery query = {sql_slurmdbd_first_jobs_in_range, TABLE_JOB, cluster,
                        BINDINGS({"first", sql_number(wanted.first).text}, {"last", sql_number(wanted.last).text},
                                 {"limit", sql_number(KEY_RANGE_ROWS).text})};
    return server_query(reading->server, query, summed_job_take, &range, reading->error) &&
           (range.agrees_with_server || server_range_checksum(reading->server, cluster, *found, found, reading->error));
}

static bool read_changed_range(Reading *reading, KeyRange range)
{
    g_autofree char *wanted = wanted_sql(reading->collector);
    SqlNumber horizon = sql_number((uint64_t)reading->collector->cluster.horizon);
    return collect(reading, sql_slurmdbd_jobs_in_range, TABLE_JOB,
                   BINDINGS({"first", sql_number(range.first).text}, {"last", sql_number(range.last).text},
                            {"wanted", wanted}, {"horizon", horizon.text}));
}

/* Checks the first part of `known` in a new snapshot, and reads it if it is new or has changed. */
static bool read_range(Reading *reading, KeyRange known, KeyRange *found)
{
    Collector *collector = reading->collector;
    bool is_new = known.rows == AMOUNT_UNKNOWN;
    collector_forget_jobs(collector);
    if (!server_begin_snapshot(reading->server, reading->error) ||
        !(is_new ? read_new_range(reading, known, found)
                 : server_range_checksum(reading->server, collector->cluster.name, known, found, reading->error)))
        return false;
    bool is_same = found->last == known.last && found->rows == known.rows && found->checksum == known.checksum;
    if (!is_same && !((is_new || read_changed_range(reading, *found)) && read_children(reading, (uint64_t)found->rows)))
        return false;
    collector->batch->outcome = is_same ? RANGE_UNCHANGED : RANGE_READ;
    collector->batch->range = *found;
    return true;
}

static bool read_ranges(Reading *reading)
{
    Collector *collector = reading->collector;
    g_autoptr(GArray) keys = numbers_fetch(reading, sql_slurmdbd_key_extent, TABLE_JOB, NULL, 2);
    if (keys == NULL)
        return false;
    uint64_t lowest = g_array_index(keys, uint64_t, 0);
    uint64_t highest = g_array_index(keys, uint64_t, 1);
    FOR_EACH (const KeyRange, known, collector->scope->ranges) {
        KeyRange found = {0};
        for (KeyRange rest = *known;; rest = (KeyRange){found.last + 1, known->last, .rows = AMOUNT_UNKNOWN}) {
            if (!read_range(reading, rest, &found))
                return false;
            collector->progress =
                ((double)(CLAMP(found.last, lowest, highest) - lowest) + 1) / ((double)(highest - lowest) + 1);
            if (!collector_flush(collector, reading->error))
                return false;
            if (found.last == known->last)
                break;
        }
    }
    return true;
}

bool server_read(const Server *server, const GPtrArray *collectors, GError **error)
{
    /* Without ranges, all of it shares the survey's snapshot, so that usage rows agree with last_ran_table. */
    for (guint i = 0; i < collectors->len; i++) {
        Reading reading = {.server = server, .collector = collectors->pdata[i], .error = error};
        reading.collector->progress = (double)i / collectors->len;
        if (reading.collector->scope->ranges != NULL
                ? !read_ranges(&reading)
                : !read_scope(&reading) || !collector_flush(reading.collector, error))
            return false;
    }
    return server_end_snapshot(server, error);
}
