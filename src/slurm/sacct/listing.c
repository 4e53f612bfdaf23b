#include "slurm/sacct/listing.h"

#include "base/strings.h"
#include "base/windows.h"
#include "model/finding.h"
#include "slurm/releases.h"

enum { CLUSTER_LIMIT = 200, FINDING_LIMIT = 1000, EXCERPT_LENGTH = 200 };

const char *const SACCTMGR_EVENTS[] = {"event", "All_Time",
                                       "format=Cluster,NodeName,ClusterNodes,Start,End,StateRaw,TRES,Reason", NULL};
const char *const SACCTMGR_RESERVATIONS[] = {
    "reservation", "Start=2003-01-01", "format=Cluster,ID,Start,End,NodeNames,Flags,TRES,Associations,Name", NULL};
const char *const SACCTMGR_ASSOCIATIONS[] = {"association", "WithDeleted",
                                             "format=Cluster,ID,Account,User,Partition,ParentName", NULL};

static void cluster_free(gpointer data)
{
    ListedCluster *cluster = data;
    fact_batch_free(cluster->rest);
    g_array_unref(cluster->unsettled_hours);
    g_free(cluster);
}

void listing_free(Listing *listing)
{
    g_ptr_array_unref(listing->clusters);
    g_free(listing);
}

ListedCluster *listing_cluster(ListingReader *reader, const char *name)
{
    ListedCluster *last = reader->last_cluster;
    if (last != NULL && (name == NULL || *name == '\0' || g_strcmp0(last->name, name) == 0))
        return last;
    name = intern_lower(value_name(name));
    FOR_EACH_POINTER (ListedCluster, cluster, reader->listing->clusters) {
        if (cluster->name == name || reader->listing->clusters->len > CLUSTER_LIMIT)
            return reader->last_cluster = cluster;
    }
    ListedCluster *cluster = g_new(ListedCluster, 1);
    *cluster =
        (ListedCluster){name, fact_batch_new(name), .moments.clock = TIME_MAX, .unsettled_hours = windows_new(NO_TIME)};
    g_ptr_array_add(reader->listing->clusters, cluster);
    return reader->last_cluster = cluster;
}

static char *excerpt_of(const char *text)
{
    g_autofree char *start = g_strndup(text, EXCERPT_LENGTH);
    return g_utf8_make_valid(start, -1);
}

static void add_bad_row(ListingReader *reader, const char *cluster, size_t line, const char *fault, const char *advice)
{
    /* The name in a damaged row may be anything, and must not make a cluster. */
    ListedCluster *owner =
        listing_cluster(reader, cluster != NULL && g_quark_try_string(cluster) != 0 ? cluster : NULL);
    g_autofree char *subject = g_strdup_printf("%s, line %zu", reader->stream->name, line);
    if (owner->rest->findings->len <= FINDING_LIMIT)
        finding_advise(findings_add(owner->rest->findings, finding_kind(FINDING_BAD_ROW), subject, NO_TIME, 0,
                                    "the row at %s is left out: %s", subject, fault),
                       advice);
}

void listing_reject(ListingReader *reader, const ListingFields fields, size_t line, ListingField flawed)
{
    bool is_time = flawed >= FIELD_SUBMIT && flawed <= FIELD_END;
    g_autofree char *value = excerpt_of(fields[flawed] != NULL ? fields[flawed] : "");
    g_autofree char *fault =
        g_strdup_printf("%s '%s' is unreadable or impossible%s%s", listing_field_name(flawed), value,
                        is_time ? " in the time zone " : "", is_time ? calendar_zone(reader->request->calendar) : "");
    add_bad_row(reader, fields[FIELD_CLUSTER], line, fault,
                is_time ? "check `timezone`, or save the output with SLURM_TIME_FORMAT=%s" : NULL);
}

void listing_note_repeated_hour(ListingReader *reader, ListedCluster *cluster, const char *subject, Window span)
{
    const Calendar *calendar = reader->request->calendar;
    windows_add(cluster->unsettled_hours, span);
    if (cluster->rest->findings->len < FINDING_LIMIT)
        finding_advise(
            findings_add(cluster->rest->findings, finding_kind(FINDING_AMBIGUOUS_TIME), subject, span, 0,
                         "%s has a time that comes twice in %s, and nothing shows which is meant; the ledger "
                         "takes the first, which may be an hour early",
                         subject, calendar_zone(calendar)),
            NULL);
}

static void take_stray(void *context, const char *text, size_t line)
{
    g_autofree char *excerpt = excerpt_of(text);
    g_autofree char *fault = g_strdup_printf("'%s' does not have the listing's columns", excerpt);
    add_bad_row(context, NULL, line, fault, "save the output again, whole and with -P");
}

/* `needed` ends with FIELD_UNUSED. `arguments` are sacctmgr's, or NULL for sacct. */
static bool check_columns(const ListingReader *reader, const ListingFields fields, const ListingField *needed,
                          const char *const *arguments, GError **error)
{
    g_autoptr(GString) missing = g_string_new("");
    for (; *needed != FIELD_UNUSED; needed++) {
        if (fields[*needed] == NULL)
            g_string_append_printf(missing, "%s%s", missing->len > 0 ? ", " : "", listing_field_name(*needed));
    }
    g_autofree char *words = arguments != NULL ? g_strjoinv(" ", (char **)arguments) : NULL;
    return missing->len == 0 ||
           error_set(error, reader->stream->code, "%s has no column for %s\nhint: save the output of `%s%s`",
                     reader->stream->name, missing->str, words != NULL ? "sacctmgr -P show " : SACCT_COMMAND,
                     words != NULL ? words : "");
}

static bool begin_listing(void *context, const ListingFields fields, Release release, GError **error)
{
    ListingReader *reader = context;
    Listing *listing = reader->listing;
    listing->release = MAX(listing->release, release);
    reader->last_cluster = NULL;
    if (!sacct_flush(reader, error))
        return false;
    bool is_of_jobs = fields[FIELD_JOB_ID] != NULL || fields[FIELD_JOB_ID_RAW] != NULL ||
                      fields[FIELD_ALLOC_TRES] != NULL || fields[FIELD_NODE_LIST] != NULL ||
                      fields[FIELD_JOB_NAME] != NULL;
    if (!is_of_jobs && fields[FIELD_TYPE] != NULL) {
        reader->kind = FIELD_TYPE;
        return check_columns(reader, fields, (const ListingField[]){FIELD_NAME, FIELD_ID, FIELD_UNUSED},
                             (const char *const[]){"tres", NULL}, error);
    }
    if (!is_of_jobs && fields[FIELD_NAME] != NULL) {
        reader->kind = FIELD_NAME;
        listing->has_reservations = true;
        return check_columns(reader, fields,
                             (const ListingField[]){FIELD_ID, FIELD_START, FIELD_END, FIELD_NODE_NAME, FIELD_FLAGS,
                                                    FIELD_TRES, FIELD_UNUSED},
                             SACCTMGR_RESERVATIONS, error);
    }
    if (!is_of_jobs && (fields[FIELD_NODE_NAME] != NULL || fields[FIELD_CLUSTER_NODES] != NULL)) {
        reader->kind = FIELD_NODE_NAME;
        return check_columns(
            reader, fields,
            (const ListingField[]){FIELD_NODE_NAME, FIELD_START, FIELD_END, FIELD_STATE_RAW, FIELD_TRES, FIELD_UNUSED},
            SACCTMGR_EVENTS, error);
    }
    if (!is_of_jobs && fields[FIELD_ACCOUNT] != NULL && fields[FIELD_START] == NULL) {
        reader->kind = FIELD_PARENT;
        return check_columns(reader, fields, (const ListingField[]){FIELD_USER, FIELD_PARENT, FIELD_UNUSED},
                             SACCTMGR_ASSOCIATIONS, error);
    }
    reader->kind = fields[FIELD_JOB_ID_RAW] != NULL ? FIELD_JOB_ID_RAW : FIELD_JOB_ID;
    listing->has_jobs = true;
    listing->lacks_labels |= fields[FIELD_JOB_ID] == NULL;
    return check_columns(
        reader, fields,
        (const ListingField[]){reader->kind, FIELD_START, FIELD_END, FIELD_NODE_LIST, FIELD_ALLOC_TRES, FIELD_UNUSED},
        NULL, error);
}

static bool take_record(void *context, const ListingFields fields, size_t line, GError **error)
{
    ListingReader *reader = context;
    if (reader->listing->clusters->len > CLUSTER_LIMIT)
        return stream_fail(reader->stream, line, error,
                           "there are more than %d clusters\nhint: check the order of the columns", CLUSTER_LIMIT);
    if (reader->kind == FIELD_JOB_ID || reader->kind == FIELD_JOB_ID_RAW)
        return sacct_add_record(reader, fields, line, error);
    sacctmgr_add_record(reader, fields, line);
    return true;
}

static bool read_records(ListingReader *reader, GError **error)
{
    const RecordVisitor visitor = {begin_listing, take_record, take_stray, reader};
    g_autoptr(GError) failure = NULL;
    if (!stream_find_json(reader->stream, &failure)) {
        if (failure == NULL)
            return text_records_read(reader->stream, reader->request->fields, &visitor, &reader->listing->is_forgeable,
                                     error);
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    JsonFacts facts = {0};
    if (!json_records_read(reader->stream, &visitor, &facts, error))
        return false;
    reader->listing->release = MAX(reader->listing->release, facts.release);
    reader->listing->release_is_stated = facts.release != 0;
    bool has_every_run = facts.release != 0 && release_follows(facts.release, RULE_JSON_HAS_DUPLICATES);
    FOR_EACH_POINTER (ListedCluster, cluster, reader->listing->clusters)
        cluster->settled |= has_every_run ? doubt_bit(DOUBT_REQUEUED) : 0;
    return true;
}

Listing *listing_read(Stream *stream, const ListingRequest *request, GError **error)
{
    g_autoptr(Listing) listing = g_new0(Listing, 1);
    listing->clusters = g_ptr_array_new_with_free_func(cluster_free);
    g_autoptr(GString) job_id = g_string_new("");
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(StepRow));
    g_autoptr(GStringChunk) text = g_string_chunk_new(4096);
    ListingReader reader = {request,          stream,         listing,     value_reader_new(request->calendar),
                            .job_id = job_id, .steps = steps, .text = text};
    bool is_read = read_records(&reader, error) && sacct_flush(&reader, error);
    listing->has_local_times = value_reader_saw_local_times(reader.values);
    value_reader_free(reader.values);
    return is_read ? g_steal_pointer(&listing) : NULL;
}
