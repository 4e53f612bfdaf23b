/* command.c: sacct and sacctmgr, run for each read, as a kind of source. */
#include "base/strings.h"
#include "slurm/releases.h"
#include "source/sacct/client.h"
#include "source/sacct/delivery.h"

enum {
    FIRST_QUERY = 4 * DAY_SECONDS,
    LONGEST_QUERY = 32 * DAY_SECONDS,
    SHORTEST_QUERY = HOUR_SECONDS / 2,
    SMALL_ANSWER_BYTES = 12 << 20,
    /* If slurmdbd limits the length of a query, a look at all of history ends at such a gap before the first event. */
    LONGEST_SILENCE = 366 * DAY_SECONDS,
    SLURM_BEGAN = 1041379200, /* 2003 */
    LONGEST_STAY = 31 * DAY_SECONDS,
};

typedef struct {
    Client *client;
    char *description;
    GArray *clusters;                /* SourceCluster */
    GHashTable *first_registrations; /* a cluster's name to an int64_t; none if that is unknown */
    int64_t now;
} Command;

static void command_close(void *self)
{
    Command *command = self;
    client_free(command->client);
    g_free(command->description);
    g_array_unref(command->clusters);
    g_hash_table_unref(command->first_registrations);
    g_free(command);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Command, command_close)

/* `condition` may be NULL. */
static Listing *show(const Command *command, const char *const *arguments, const char *cluster, const char *condition,
                     GError **error)
{
    g_autofree char *clusters = g_strconcat("Clusters=", cluster, NULL);
    g_auto(GStrv) words = strings_join(arguments, (const char *const[]){clusters, condition, NULL});
    g_autofree char *output = client_show(command->client, (const char *const *)words, error);
    g_autofree char *name = g_strdup_printf("sacctmgr's list of %ss", arguments[0]);
    return output != NULL ? client_parse(command->client, output, name, NULL, NULL, error) : NULL;
}

static bool add_cluster(Command *command, const char *name, GError **error)
{
    const Client *client = command->client;
    SourceCluster entry = {{intern_lower(name), .release = client->release, .controller_release = client->release,
                            .horizon = command->now},
                           .readable = true,
                           .tracks_gpus = tres_decoder_ids(client->tres)->len > 0,
                           .oldest_end = TIME_MAX,
                           .oldest_submit = TIME_MAX,
                           .horizon_limit = command->now,
                           .hidden = client->hidden};
    if ((client->hidden & doubt_bit(DOUBT_EVENTS)) == 0) {
        g_autoptr(Listing) listing = show(command, SACCTMGR_EVENTS, name, "Event=Cluster", error);
        if (listing == NULL)
            return false;
        FOR_EACH_POINTER (const ListedCluster, listed, listing->clusters) {
            int64_t *first = g_new(int64_t, 1);
            *first = TIME_MAX;
            FOR_EACH (const EventRow, event, listed->rest->events)
                *first = MIN(*first, event->start);
            g_hash_table_insert(command->first_registrations, (gpointer)entry.cluster.name, first);
            entry.tracks_gpus = listed->has_gpus;
        }
    }
    g_array_append_val(command->clusters, entry);
    return true;
}

static void *command_open(const SourceSettings *settings, int64_t clock, GError **error)
{
    g_autoptr(Command) command = g_new(Command, 1);
    *command =
        (Command){client_new(settings, error), g_strdup("sacct"), g_array_new(FALSE, FALSE, sizeof(SourceCluster)),
                  g_hash_table_new_full(NULL, NULL, NULL, g_free), clock};
    g_autofree char *output =
        command->client != NULL
            ? client_show(command->client, (const char *const[]){"cluster", "format=Cluster", NULL}, error)
            : NULL;
    if (output == NULL)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
    guint count = g_strv_length(lines);
    if (count < 2) {
        error_set(error, ERROR_SOURCE,
                  "sacctmgr lists no cluster\nhint: check that `sacctmgr show cluster` works for this user");
        return NULL;
    }
    qsort((void *)(lines + 1), count - 1, sizeof *lines, strings_compare);
    for (char **name = lines + 1; *name != NULL; name++) {
        if (!add_cluster(command, *name, error))
            return NULL;
    }
    return g_steal_pointer(&command);
}

/* The work on one scope. */
typedef struct {
    const Command *command;
    Delivery *delivery;
    int64_t first_start, longest_stay; /* of the jobs so far */
    size_t answer_size;                /* of the last query */
} Query;

static bool take_job(void *context, const SacctJob *job, GError **error)
{
    const Query *query = context;
    SacctJob current = *job;
    current.row.modified = job->row.end != 0 ? job->row.end : query->command->now;
    return delivery_add_job(query->delivery, &current, error);
}

/* The local time as an option. A time in a repeated hour is moved out of it, in the direction of `step`. */
static char *time_option(const Client *client, const char *name, int64_t time, int64_t step)
{
    const Calendar *calendar = client->settings->calendar;
    int64_t readings[2];
    while (calendar_parse_slurm_time(calendar, calendar_format_local(calendar, time).text, readings, NULL) &&
           readings[0] != readings[1])
        time += step;
    return g_strconcat(name, calendar_format_local(calendar, time).text, NULL);
}

static char *ask_sacct(const Query *query, Window window, const char *const *options, GError **error)
{
    const Client *client = query->command->client;
    g_autofree char *cluster = g_strconcat("--clusters=", query->delivery->scope->cluster, NULL);
    g_autofree char *start = time_option(client, "--starttime=", window.from, -HOUR_SECONDS);
    g_autofree char *end = time_option(client, "--endtime=", window.to, HOUR_SECONDS);
    g_auto(GStrv) arguments = strings_join(
        (const char *const[]){"--allusers", "--duplicates", "--parsable2", "--noconvert", cluster, start, end, NULL},
        options);
    return client_sacct(client, (const char *const *)arguments, error);
}

static bool take_answer(Query *query, const char *output, Window window, GError **error)
{
    const Client *client = query->command->client;
    g_autofree char *name =
        g_strdup_printf("sacct's list of jobs from %s", calendar_format(client->settings->calendar, window.from).text);
    g_autoptr(Listing) listing = client_parse(client, output, name, take_job, query, error);
    for (guint i = 0; listing != NULL && i < listing->clusters->len; i++) {
        const ListedCluster *cluster = listing->clusters->pdata[i];
        delivery_add_rest(query->delivery, cluster);
        query->first_start = MIN(query->first_start, cluster->jobs.from != 0 ? cluster->jobs.from : TIME_MAX);
        query->longest_stay = MAX(query->longest_stay, cluster->longest_stay);
    }
    query->answer_size = MAX(query->answer_size, strlen(output));
    return listing != NULL;
}

typedef enum { QUERY_DONE, QUERY_REFUSED, QUERY_FAILED } QueryOutcome;

/* A plain query goes by the eligible time, which holding a running job erases. One by state goes by when it ran. */
static QueryOutcome query_window(Query *query, Window window, GError **error)
{
    const Client *client = query->command->client;
    const char *by_state = "--state=RUNNING,SUSPENDED";
    g_autofree char *eligible =
        ask_sacct(query, window, (const char *const[]){by_state, "--allocations", "--format=Eligible", NULL}, error);
    if (eligible == NULL)
        return QUERY_REFUSED;
    query->answer_size = 0;
    for (int with_held = 0; with_held <= (strstr(eligible, "Unknown") != NULL); with_held++) {
        const char *options[] = {client->delimiter, client->format, with_held ? by_state : NULL, NULL};
        g_autofree char *output = ask_sacct(query, window, options, error);
        if (output == NULL)
            return QUERY_REFUSED;
        if (!take_answer(query, output, window, error))
            return QUERY_FAILED;
    }
    return QUERY_DONE;
}

/* Goes back from the newest, in windows that grow while the answers are small. A refusal may be due to
 * MaxQueryTimeRange, the answer's size or the time that it took, so a smaller window is tried. */
static bool query_jobs(Query *query, Window wanted, GError **error)
{
    const int64_t *registered =
        g_hash_table_lookup(query->command->first_registrations, query->delivery->scope->cluster);
    int64_t known_from = MIN(registered != NULL ? *registered : TIME_MAX, wanted.to);
    int64_t length = FIRST_QUERY, longest = TIME_MAX;
    for (int64_t to = wanted.to, first = MAX(wanted.from, SLURM_BEGAN); to > first;) {
        if (wanted.from == 0 && longest < LONGEST_SILENCE && to < MIN(query->first_start, known_from) - LONGEST_SILENCE)
            break;
        Window window = {MAX(first, to - length), to};
        g_autoptr(GError) failure = NULL;
        QueryOutcome outcome = query_window(query, window, &failure);
        if (outcome == QUERY_REFUSED && window_seconds(window) > SHORTEST_QUERY) {
            length = longest =
                MAX(SHORTEST_QUERY, window_seconds(window) / (window_seconds(window) > LONGEST_QUERY ? 4 : 2));
            continue;
        }
        if (outcome != QUERY_DONE) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        to = window.from;
        bool is_prehistory = to < known_from && query->first_start > window.to;
        int64_t next = query->answer_size < SMALL_ANSWER_BYTES ? 2 * length : length;
        length = MIN(longest, is_prehistory ? 16 * length : MIN(next, LONGEST_QUERY));
        query->delivery->progress = MIN(
            1, (double)(wanted.to - to) / (double)MAX(1, wanted.to - (wanted.from != 0 ? wanted.from : known_from)));
    }
    return true;
}

static void add_time(const Query *query, ListedTime time)
{
    g_array_append_val(query->delivery->batch->listed_times, time);
}

static bool query_list(const Query *query, const char *const *arguments, Doubt doubt, Window settled, GError **error)
{
    if ((query->command->client->hidden & doubt_bit(doubt)) != 0)
        return true;
    g_autoptr(Listing) listing = show(query->command, arguments, query->delivery->scope->cluster, NULL, error);
    for (guint i = 0; listing != NULL && i < listing->clusters->len; i++)
        delivery_add_rest(query->delivery, listing->clusters->pdata[i]);
    add_time(query, (ListedTime){settled, .settled = doubt_bit(doubt)});
    return listing != NULL;
}

static bool query_rest(const Query *query, GError **error)
{
    const Command *command = query->command;
    const Client *client = command->client;
    Window history = query->delivery->scope->history;
    g_autofree char *start = history.from == 0 ? NULL : time_option(client, "Start=", history.from, -HOUR_SECONDS);
    /* Each list's second word asks for all time. */
    const char *events[] = {SACCTMGR_EVENTS[0], start != NULL ? start : SACCTMGR_EVENTS[1], SACCTMGR_EVENTS[2], NULL};
    const char *reservations[] = {SACCTMGR_RESERVATIONS[0], start != NULL ? start : SACCTMGR_RESERVATIONS[1],
                                  SACCTMGR_RESERVATIONS[2], NULL};
    const int64_t *registered = g_hash_table_lookup(command->first_registrations, query->delivery->scope->cluster);
    Window of_events = {MAX(registered != NULL ? *registered : TIME_MAX, command->now - client->keeps_events),
                        command->now};
    Window of_reservations = {command->now - client->keeps_reservations, command->now};
    return query_list(query, events, DOUBT_EVENTS, window_intersect(history, of_events), error) &&
           query_list(query, reservations, DOUBT_RESERVATIONS, window_intersect(history, of_reservations), error) &&
           query_list(query, SACCTMGR_ASSOCIATIONS, DOUBT_TREE, ALL_TIME, error);
}

/* The part of `asked` that no purge can have reached. */
static Window whole_part(const Query *query, Window asked)
{
    const Client *client = query->command->client;
    bool by_submit = release_follows(client->release, RULE_PURGE_BY_SUBMIT_TIME);
    int64_t purged_to =
        query->command->now - client->keeps_jobs + (by_submit ? MIN(query->longest_stay, LONGEST_STAY) : 0);
    /* An admin may have purged by hand, so all of history begins with its first job, unless the cluster was new then.
     */
    const int64_t *registered =
        g_hash_table_lookup(query->command->first_registrations, query->delivery->scope->cluster);
    bool was_new =
        registered != NULL && *registered <= query->first_start && query->first_start - *registered < DAY_SECONDS;
    return (Window){MAX(purged_to, asked.from != 0 ? asked.from
                                   : was_new       ? *registered
                                                   : query->first_start),
                    asked.to};
}

static bool read_scope(const Command *command, const SourceRead *read, const SourceScope *scope, GError **error)
{
    g_auto(Delivery) delivery = delivery_start(read, scope, command->client->release);
    Query query = {command, &delivery, .first_start = TIME_MAX};
    Window asked = window_intersect(scope->jobs, (Window){0, command->now});
    if ((scope->accounts && !query_rest(&query, error)) || !query_jobs(&query, asked, error))
        return false;
    Doubts of_jobs = doubt_bit(DOUBT_PARTIAL) | doubt_bit(DOUBT_PRIVATE) | doubt_bit(DOUBT_REQUEUED) |
                     doubt_bit(DOUBT_HELD) | doubt_bit(DOUBT_TIMES) | doubt_bit(DOUBT_ROLLUP_FIELDS) |
                     doubt_bit(DOUBT_SUSPENSIONS) | doubt_bit(DOUBT_ELIGIBLE) | doubt_bit(DOUBT_STATES);
    if (scope->accounts)
        add_time(&query,
                 (ListedTime){whole_part(&query, asked), true, of_jobs & ~command->client->hidden, .queried = asked});
    return delivery_flush(&delivery, error);
}

static bool command_read(void *self, const SourceRead *read, GError **error)
{
    for (const SourceScope *scope = read->scopes; scope < read->scopes + read->scope_count; scope++) {
        if (!read_scope(self, read, scope, error))
            return false;
    }
    return true;
}

static bool is_configured(const SourceSettings *settings)
{
    return settings->command != NULL;
}

static const char *description(void *self)
{
    return ((Command *)self)->description;
}

static GArray *clusters(void *self, G_GNUC_UNUSED GError **error)
{
    const GArray *own = ((Command *)self)->clusters;
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(SourceCluster)), own->data, own->len);
}

static TresDecoder *tres(void *self)
{
    return ((Command *)self)->client->tres;
}

const SourceKind SACCT_COMMAND_SOURCE = {
    .abilities = {.is_live = true, .is_listing = true},
    .is_configured = is_configured,
    .open = command_open,
    .close = command_close,
    .description = description,
    .clusters = clusters,
    .tres = tres,
    .read = command_read,
};
