#include "slurm/sacct/columns.h"

static const ListingColumn COLUMNS[] = {
    {"JobID", FIELD_JOB_ID, SHAPE_JOB_ID},
    {"JobIDRaw", FIELD_JOB_ID_RAW, SHAPE_JOB_ID},
    {"DBIndex", FIELD_DB_INDEX, SHAPE_NUMBER},
    {"Cluster", FIELD_CLUSTER, SHAPE_OWNER},
    {"User", FIELD_USER, SHAPE_OWNER},
    {"UID", FIELD_UID, SHAPE_NUMBER},
    {"GID", FIELD_GID, SHAPE_NUMBER},
    {"Account", FIELD_ACCOUNT, SHAPE_OWNER},
    {"AssocID", FIELD_ASSOCIATION, SHAPE_NUMBER},
    {"Partition", FIELD_PARTITION, SHAPE_LIST},
    {"QOS", FIELD_QOS, SHAPE_OWNER},
    {"QOSRAW", FIELD_QOS_RAW, SHAPE_WORD},
    {"Reservation", FIELD_RESERVATION, SHAPE_OWNER},
    {"ReservationId", FIELD_RESERVATION_ID, SHAPE_NUMBER},
    {"State", FIELD_STATE, SHAPE_STATE},
    {"Flags", FIELD_FLAGS, SHAPE_LIST},
    {"ExitCode", FIELD_EXIT_CODE, SHAPE_DURATION},
    {"Submit", FIELD_SUBMIT, SHAPE_TIME},
    {"Eligible", FIELD_ELIGIBLE, SHAPE_TIME},
    {"Start", FIELD_START, SHAPE_TIME},
    {"TimeStart", FIELD_START, SHAPE_TIME},
    {"End", FIELD_END, SHAPE_TIME},
    {"TimeEnd", FIELD_END, SHAPE_TIME},
    {"Elapsed", FIELD_ELAPSED, SHAPE_DURATION},
    {"ElapsedRaw", FIELD_ELAPSED_RAW, SHAPE_NUMBER},
    {"Suspended", FIELD_SUSPENDED, SHAPE_DURATION},
    {"Timelimit", FIELD_TIME_LIMIT, SHAPE_DURATION},
    {"TimelimitRaw", FIELD_TIME_LIMIT_RAW, SHAPE_WORD},
    {"NodeList", FIELD_NODE_LIST, SHAPE_NODES},
    {"ReqCPUS", FIELD_REQ_CPUS, SHAPE_NUMBER},
    {"AllocTRES", FIELD_ALLOC_TRES, SHAPE_TRES},
    {"ReqTRES", FIELD_REQ_TRES, SHAPE_TRES},
    {"WCKey", FIELD_WCKEY, SHAPE_TEXT},
    {"JobName", FIELD_JOB_NAME, SHAPE_OWN_TEXT},
    {"Comment", FIELD_COMMENT, SHAPE_TEXT},
    {"AdminComment", FIELD_ADMIN_COMMENT, SHAPE_TEXT},
    {"SubmitLine", FIELD_SUBMIT_LINE, SHAPE_OWN_TEXT},

    {"ID", FIELD_ID, SHAPE_NUMBER},
    {"Name", FIELD_NAME, SHAPE_WORD},
    {"Type", FIELD_TYPE, SHAPE_WORD},
    {"ParentName", FIELD_PARENT, SHAPE_WORD},
    {"Par Name", FIELD_PARENT, SHAPE_WORD},
    {"NodeName", FIELD_NODE_NAME, SHAPE_NODES},
    {"NodeNames", FIELD_NODE_NAME, SHAPE_NODES},
    {"ClusterNodes", FIELD_CLUSTER_NODES, SHAPE_NODES},
    {"Cluster Nodes", FIELD_CLUSTER_NODES, SHAPE_NODES},
    {"StateRaw", FIELD_STATE_RAW, SHAPE_NUMBER},
    {"TRES", FIELD_TRES, SHAPE_TRES},
    {"Reason", FIELD_REASON, SHAPE_TEXT},
    {"Associations", FIELD_ASSOCIATIONS, SHAPE_LIST},
    {"Assocs", FIELD_ASSOCIATIONS, SHAPE_LIST},

    {"Constraints", FIELD_UNUSED, SHAPE_OWN_TEXT},
    {"Container", FIELD_UNUSED, SHAPE_TEXT},
    {"Extra", FIELD_UNUSED, SHAPE_TEXT},
    {"Licenses", FIELD_UNUSED, SHAPE_TEXT},
    {"McsLabel", FIELD_UNUSED, SHAPE_TEXT},
    {"StdErr", FIELD_UNUSED, SHAPE_TEXT},
    {"StdIn", FIELD_UNUSED, SHAPE_TEXT},
    {"StdOut", FIELD_UNUSED, SHAPE_TEXT},
    {"SystemComment", FIELD_UNUSED, SHAPE_TEXT},
    {"WorkDir", FIELD_UNUSED, SHAPE_TEXT},
    {"AllocCPUS", FIELD_UNUSED, SHAPE_NUMBER},
    {"AllocNodes", FIELD_UNUSED, SHAPE_NUMBER},
    {"CPUTimeRAW", FIELD_UNUSED, SHAPE_NUMBER},
    {"NCPUS", FIELD_UNUSED, SHAPE_NUMBER},
    {"NNodes", FIELD_UNUSED, SHAPE_NUMBER},
    {"NTasks", FIELD_UNUSED, SHAPE_NUMBER},
    {"Priority", FIELD_UNUSED, SHAPE_NUMBER},
};

const ListingColumn *listing_column_named(const char *name, size_t length)
{
    const char *width = memchr(name, '%', length);
    length = width != NULL ? (size_t)(width - name) : length;
    for (const ListingColumn *column = COLUMNS; column < COLUMNS + G_N_ELEMENTS(COLUMNS); column++) {
        if (strlen(column->name) == length && g_ascii_strncasecmp(column->name, name, length) == 0)
            return column;
    }
    return NULL;
}

const char *listing_field_name(ListingField field)
{
    const ListingColumn *column = COLUMNS;
    while (column->field != field)
        column++;
    return column->name;
}

static bool is_text(const char *text, size_t length, const char *wanted)
{
    return strlen(wanted) == length && g_ascii_strncasecmp(text, wanted, length) == 0;
}

static bool has_only(const char *text, size_t length, bool takes_letters, const char *punctuation)
{
    for (const char *c = text; c < text + length; c++) {
        if (!g_ascii_isdigit(*c) && !(takes_letters && g_ascii_isalpha(*c)) && strchr(punctuation, *c) == NULL)
            return false;
    }
    return true;
}

static bool has_balanced_brackets(const char *text, size_t length)
{
    int depth = 0;
    for (size_t i = 0; i < length && depth >= 0; i++)
        depth += (text[i] == '[') - (text[i] == ']');
    return depth == 0;
}

/* A comma comes only in the list of an array's pending tasks. */
static bool is_job_id(const char *text, size_t length)
{
    bool has_list = memchr(text, '[', length) != NULL;
    return g_ascii_isdigit(*text) && has_only(text, length, true, has_list ? "._+[],%:-" : "._+");
}

static bool is_time(const char *text, size_t length)
{
    enum { EPOCH_DIGITS = 10, LONGEST_TIME = 32 };
    if (is_text(text, length, "Unknown") || is_text(text, length, "None"))
        return true;
    if (has_only(text, length, false, ""))
        return is_text(text, length, "0") || length == EPOCH_DIGITS;
    /* A time ends with its minutes or seconds, or with an offset. */
    const char *colon = memchr(text, ':', length);
    return length <= LONGEST_TIME && colon != NULL && colon + 2 < text + length && g_ascii_isdigit(*text) &&
           has_only(text, length, false, "-:/.+ TZ");
}

static bool is_state(const char *text, size_t length)
{
    const char *space = memchr(text, ' ', length);
    size_t word = space != NULL ? (size_t)(space - text) : length;
    return !g_ascii_isdigit(*text) && has_only(text, word, true, "_+*~#%$!@^-") &&
           (space == NULL || (length > word + 4 && strncmp(space, " by ", 4) == 0 &&
                              has_only(space + 4, length - word - 4, false, "+")));
}

/* Each item is name=count. No name comes twice, which tells where one of two such lists ends. */
static bool is_tres(const char *text, size_t length)
{
    const char *end = text + length;
    for (const char *item = text, *comma = text; comma != end; item = comma + 1) {
        comma = memchr(item, ',', (size_t)(end - item));
        comma = comma != NULL ? comma : end;
        const char *equals = memchr(item, '=', (size_t)(comma - item));
        if (equals == NULL || equals == item || equals + 1 == comma ||
            !has_only(item, (size_t)(equals - item), true, "/:._-@+") ||
            !has_only(equals + 1, (size_t)(comma - equals - 1), false, ".KMGTP"))
            return false;
        size_t name = (size_t)(equals - item) + 1;
        if (item > text &&
            (memcmp(text, item, name) == 0 || memmem(text, (size_t)(item - text), item - 1, name + 1) != NULL))
            return false;
    }
    return true;
}

bool column_shape_fits(ColumnShape shape, const char *text, size_t length)
{
    if (length == 0)
        return shape != SHAPE_JOB_ID && shape != SHAPE_TIME;
    switch (shape) {
    case SHAPE_NUMBER:
        return g_ascii_isdigit(*text) && has_only(text, length, false, ".KMGTP");
    case SHAPE_JOB_ID:
        return is_job_id(text, length);
    case SHAPE_TIME:
        return is_time(text, length);
    case SHAPE_DURATION:
        return g_ascii_isdigit(*text) ? has_only(text, length, false, "-:.") : has_only(text, length, true, "_");
    case SHAPE_STATE:
        return is_state(text, length);
    case SHAPE_NODES:
        return is_text(text, length, "None assigned") ||
               (has_only(text, length, true, "[],._-()") && *text != ',' && text[length - 1] != ',' &&
                has_balanced_brackets(text, length));
    case SHAPE_TRES:
        return is_tres(text, length);
    case SHAPE_LIST:
        return has_only(text, length, true, ",:._-+=/*");
    default:
        return true;
    }
}
