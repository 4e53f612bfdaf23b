#include "source/sacct/client.h"

#include "base/program.h"
#include "base/strings.h"
#include "slurm/releases.h"

#include <unistd.h>

/* A larger answer is asked for again in parts. */
enum { OUTPUT_LIMIT = 60 << 20 };

static char *run(const Client *client, char *const *command, const char *const *arguments, GError **error)
{
    g_auto(GStrv) argv = strings_join((const char *const *)command, arguments);
    g_autofree char *zone = g_strconcat("TZ=", calendar_zone(client->settings->calendar), NULL);
    Program program = {(const char *const *)argv, (const char *const[]){zone, "SLURM_TIME_FORMAT=%s", NULL},
                       client->settings->command_timeout, OUTPUT_LIMIT};
    return program_run(&program, error);
}

char *client_sacct(const Client *client, const char *const *arguments, GError **error)
{
    return run(client, client->settings->command, arguments, error);
}

char *client_show(const Client *client, const char *const *arguments, GError **error)
{
    g_auto(GStrv) words = strings_join((const char *const[]){"-P", "show", NULL}, arguments);
    return run(client, client->sacctmgr, (const char *const *)words, error);
}

static gssize read_output(void *context, void *buffer, size_t size, G_GNUC_UNUSED GError **error)
{
    const char **rest = context;
    size_t count = strnlen(*rest, size);
    memcpy(buffer, *rest, count);
    *rest += count;
    return (gssize)count;
}

static bool refuse_job(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const SacctJob *job, GError **error)
{
    return error_set(error, ERROR_SOURCE, "sacctmgr printed a list of jobs");
}

Listing *client_parse(const Client *client, const char *output, const char *name,
                      bool (*take_job)(void *context, const SacctJob *job, GError **error), void *context,
                      GError **error)
{
    g_autoptr(GString) buffer = g_string_new("");
    Stream stream = {read_output, (void *)&output, name, ERROR_SOURCE, .buffer = buffer};
    ListingRequest request = {
        client->settings->calendar, NULL, client->tres, take_job != NULL ? take_job : refuse_job, context,
        client->settings->cpu_jobs};
    return listing_read(&stream, &request, error);
}

/* An unknown field is an error, so it asks only for those that this release lists. */
static bool choose_fields(Client *client, GError **error)
{
    g_autofree char *help = client_sacct(client, (const char *const[]){"--helpformat", NULL}, error);
    if (help == NULL)
        return false;
    g_auto(GStrv) names = g_strsplit_set(help, " \t\n", -1);
    GString *format = g_string_new("--format=JobID");
    for (char **name = names; *name != NULL; name++) {
        const ListingColumn *column = listing_column_named(*name, strlen(*name));
        client->release = MAX(client->release, release_of_sacct_column(*name));
        if (column != NULL && column->field != FIELD_JOB_ID && column->field < FIELD_ID &&
            column->field != FIELD_ELAPSED && column->field != FIELD_TIME_LIMIT)
            g_string_append_printf(format, ",%s", *name);
    }
    client->format = g_string_free(format, FALSE);
    /* No user can put this in a job's name, and so none can forge a row. */
    g_autofree char *token = g_uuid_string_random();
    client->delimiter = g_strdup_printf("--delimiter=|x%.8s|", token);
    return true;
}

/* The value of `Key = value` in the output of `show configuration`; "" if it has none. The caller frees it. */
static char *setting(const char *configuration, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("^%s *= *(.*)$", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, configuration, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup("");
}

/* NONE, or such as "12 months". A purge by months also keeps the rest of the oldest one. */
static int64_t retention(const char *configuration, const char *key)
{
    g_autofree char *value = setting(configuration, key);
    char *unit = NULL;
    int64_t count = g_ascii_strtoll(value, &unit, 10);
    unit += strspn(unit, " ");
    if (count <= 0 || count > UINT16_MAX)
        return TIME_MAX;
    return count * (*unit == 'h' ? HOUR_SECONDS : *unit == 'd' ? DAY_SECONDS : 30 * DAY_SECONDS);
}

/* A user whom slurmdbd does not know is no operator. */
static bool is_operator(const Client *client, const char *configuration)
{
    g_autofree char *slurm_user = setting(configuration, "SlurmUser(?:Id)?");
    g_autofree char *own_id = g_strdup_printf("(%u)", (unsigned)geteuid());
    if (geteuid() == 0 || g_str_has_suffix(slurm_user, own_id))
        return true;
    g_autofree char *name = g_strconcat("Names=", g_get_user_name(), NULL);
    g_autofree char *level = client_show(client, (const char *const[]){"user", name, "format=AdminLevel", NULL}, NULL);
    return level != NULL && (strstr(level, "\nOperator") != NULL || strstr(level, "\nAdministrator") != NULL);
}

static bool read_configuration(Client *client, GError **error)
{
    g_autofree char *output = client_show(client, (const char *const[]){"configuration", NULL}, error);
    if (output == NULL)
        return false;
    /* slurm.conf's PrivateData comes first, and has no effect on slurmdbd. */
    const char *own = strcasestr(output, "SlurmDBD configuration");
    own = own != NULL ? own : "";
    g_autofree char *version = setting(own, "SLURMDBD_VERSION");
    g_autofree char *client_version = setting(output, "SLURM_VERSION");
    g_autofree char *private = setting(own, "PrivateData");
    client->release = MAX(client->release, MAX(release_from_version(version), release_from_version(client_version)));
    client->keeps_jobs = retention(own, "PurgeJobAfter");
    client->keeps_events = retention(own, "PurgeEventAfter");
    client->keeps_reservations = retention(own, "PurgeResvAfter");
    client->hidden = (*private == '\0' ? doubt_bit(DOUBT_PARTIAL) : 0) |
                     (strstr(private, "job") != NULL ? doubt_bit(DOUBT_PRIVATE) : 0) |
                     (strstr(private, "event") != NULL ? doubt_bit(DOUBT_EVENTS) : 0) |
                     (strstr(private, "reservation") != NULL ? doubt_bit(DOUBT_RESERVATIONS) : 0) |
                     (strstr(private, "user") != NULL ? doubt_bit(DOUBT_TREE) : 0);
    if (client->hidden != 0 && is_operator(client, output))
        client->hidden = 0;
    return true;
}

/* sacctmgr is run as sacct is: from the same folder, or through the same wrapper. */
static char **sacctmgr_command(char *const *sacct)
{
    char **words = g_strdupv((char **)sacct);
    char **last = &words[g_strv_length(words) - 1];
    char *sacctmgr = g_strconcat(*last, "mgr", NULL);
    g_free(*last);
    *last = sacctmgr;
    return words;
}

Client *client_new(const SourceSettings *settings, GError **error)
{
    g_autoptr(Client) client = g_new(Client, 1);
    *client = (Client){settings, sacctmgr_command(settings->command), .tres = tres_decoder_new()};
    if (!choose_fields(client, error) || !read_configuration(client, error))
        return NULL;
    g_autofree char *tres = client_show(client, (const char *const[]){"tres", "WithDeleted", NULL}, error);
    g_autoptr(Listing) listing =
        tres != NULL ? client_parse(client, tres, "sacctmgr's list of TRES", NULL, NULL, error) : NULL;
    return listing != NULL ? g_steal_pointer(&client) : NULL;
}

void client_free(Client *client)
{
    if (client == NULL)
        return;
    g_strfreev(client->sacctmgr);
    tres_decoder_free(client->tres);
    g_free(client->format);
    g_free(client->delimiter);
    g_free(client);
}
