/* check_ledger.c: compares a folder with what a ledger gives for the same statement.
 *
 * Millions of lines cannot be held to be matched, and a ledger may give them in another order, or cut at other times,
 * as at the edge of a period that was closed since. So a line counts as hash(what, its end) - hash(what, its start).
 * The pieces of a line then add up to the same as the whole. The hash has a new random key for each check, so nobody
 * can make up lines that cancel. */
#include "base/strings.h"
#include "report/evidence/check.h"

typedef enum { SIDE_FOLDER, SIDE_LEDGER, SIDE_COUNT } Side;

/* The lines of the jobs that were submitted on one day of UTC. */
typedef struct {
    int64_t day;
    int64_t gpu_seconds[SIDE_COUNT];
    uint64_t figures[SIDE_COUNT], names[SIDE_COUNT]; /* sums of hashes; the second also take in the owner's names */
} DaySums;

struct LedgerComparison {
    const Folder *folder;
    char *key;
    GChecksum *hash;
    GHashTable *days; /* of DaySums */
};

LedgerComparison *ledger_comparison_new(const Folder *folder)
{
    LedgerComparison *comparison = g_new(LedgerComparison, 1);
    *comparison = (LedgerComparison){folder, g_uuid_string_random(), g_checksum_new(G_CHECKSUM_SHA256),
                                     g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    return comparison;
}

void ledger_comparison_free(LedgerComparison *comparison)
{
    g_free(comparison->key);
    g_checksum_free(comparison->hash);
    g_hash_table_unref(comparison->days);
    g_free(comparison);
}

static uint64_t hash_so_far(const GChecksum *hash, int64_t time)
{
    g_autoptr(GChecksum) copy = g_checksum_copy(hash);
    g_checksum_update(copy, (const guchar *)&time, sizeof time);
    uint64_t digest[4];
    g_checksum_get_digest(copy, (guint8 *)digest, &(gsize){sizeof digest});
    return digest[0];
}

/* Adds the fields to the hash, and returns what the line then counts as. */
static uint64_t hash_fields(GChecksum *hash, const JobLine *line, const LineField *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_checksum_update(hash, (const guchar *)line->fields[fields[i]], (gssize)strlen(line->fields[fields[i]]) + 1);
    return hash_so_far(hash, line->window.to) - hash_so_far(hash, line->window.from);
}

static void add_line(LedgerComparison *comparison, const JobLine *line, Side side)
{
    static const LineField figures[] = {LINE_CLUSTER,   LINE_JOB,       LINE_JOB_ID, LINE_SOURCE_ROW, LINE_AWARD,
                                        LINE_NODE,      LINE_GRES,      LINE_TYPE,   LINE_BASIS,      LINE_COUNT,
                                        LINE_COUNT_MIN, LINE_COUNT_MAX, LINE_WEIGHT, LINE_PRICE,      LINE_FACTOR};
    static const LineField names[] = {LINE_JOB_NAME, LINE_ACCOUNT, LINE_USER};
    int64_t day = line->submit - line->submit % DAY_SECONDS;
    DaySums *sums = g_hash_table_lookup(comparison->days, &day);
    if (sums == NULL) {
        sums = g_new(DaySums, 1);
        *sums = (DaySums){.day = day};
        g_hash_table_add(comparison->days, sums);
    }
    g_checksum_reset(comparison->hash);
    g_checksum_update(comparison->hash, (const guchar *)comparison->key, -1);
    g_checksum_update(comparison->hash, (const guchar *)&line->submit, sizeof line->submit);
    sums->figures[side] += hash_fields(comparison->hash, line, figures, G_N_ELEMENTS(figures));
    sums->names[side] += hash_fields(comparison->hash, line, names, G_N_ELEMENTS(names));
    if (line->quantity.kind == GRES_GPU && job_line_is_held(line) && sums->gpu_seconds[side] < INT64_MAX / 2)
        sums->gpu_seconds[side] += line->quantity.seconds;
}

void ledger_comparison_add(LedgerComparison *comparison, const JobLine *line)
{
    add_line(comparison, line, SIDE_FOLDER);
}

/* A line that is left out here shows as a difference. */
static void add_ledger_line(const char *const *fields, void *context)
{
    LedgerComparison *comparison = context;
    JobLine line;
    if (job_line_parse(comparison->folder, fields, &line) == NULL)
        add_line(comparison, &line, SIDE_LEDGER);
}

static int compare_days(const void *a, const void *b)
{
    return COMPARE(((const DaySums *)a)->day, ((const DaySums *)b)->day);
}

static void report_days(const LedgerComparison *comparison, bool has_pseudonyms, bool compares_names)
{
    const Folder *folder = comparison->folder;
    g_autoptr(GList) days = g_list_sort(g_hash_table_get_keys(comparison->days), compare_days);
    const DaySums *first_with_other_names = NULL;
    for (const GList *item = days; item != NULL; item = item->next) {
        const DaySums *sums = item->data;
        if (sums->figures[SIDE_FOLDER] != sums->figures[SIDE_LEDGER])
            strings_add(folder->faults,
                        "the lines of the jobs submitted on %s (UTC) are not the ledger's: the folder has %s "
                        "GPU-seconds, and the ledger %s",
                        calendar_format_period(folder->utc, GRAIN_DAY, sums->day).text,
                        text_thousands(sums->gpu_seconds[SIDE_FOLDER]).text,
                        text_thousands(sums->gpu_seconds[SIDE_LEDGER]).text);
        else if (sums->names[SIDE_FOLDER] != sums->names[SIDE_LEDGER] && first_with_other_names == NULL)
            first_with_other_names = sums;
    }
    if (first_with_other_names != NULL && compares_names)
        strings_add(folder->faults,
                    "some lines have another user, account or job name than in the ledger, first among the jobs "
                    "submitted on %s (UTC)%s",
                    calendar_format_period(folder->utc, GRAIN_DAY, first_with_other_names->day).text,
                    has_pseudonyms ? "; another key for the pseudonyms would do that too" : "");
}

/* Ratios and wording follow the release, and so does which members there are. */
static const char *differing_figure(json_t *in_folder, const json_t *in_ledger)
{
    for (void *at = json_object_iter(in_folder); at != NULL; at = json_object_iter_next(in_folder, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *other = json_object_get(in_ledger, key);
        if (other != NULL && !json_equal(json_object_iter_value(at), other) &&
            g_regex_match_simple("seconds|hours|cost|balance|^(granted|used|adjustments|jobs|users|allocations|gpus|"
                                 "currency|award|node|type|state)$",
                                 key, 0, 0))
            return key;
    }
    return NULL;
}

/* A job's state changes when it ends, and the period before can be gained or lost, unless a close holds them fast. A
 * folder from an earlier release lacks some tables. */
static bool is_comparable(const Folder *folder, const char *section, bool is_rebuilt)
{
    if (g_str_equal(section, "by_state") || g_str_equal(section, "previous_period")) {
        if (is_rebuilt || json_is_true(json_object_get(folder->statement, "restated")) ||
            !g_str_equal(member_text(folder->statement, "status"), "closed"))
            return false;
    }
    return json_object_get(folder->statement, section) != NULL;
}

/* The figures that the lines alone do not give. */
static void compare_figures(const Folder *folder, const json_t *in_ledger, bool is_rebuilt)
{
    static const char *const sections[] = {"by_type",          "by_award",         "bill",           "grants",
                                           "capacity_by_type", "capacity_by_node", "downtime",       "waits",
                                           "by_size",          "by_state",         "previous_period"};
    const char *figure = differing_figure(folder->statement, in_ledger);
    if (figure != NULL)
        strings_add(folder->faults, "in all: the statement's %s is not the ledger's", figure);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const json_t *ours = json_object_get(folder->statement, sections[i]);
        const json_t *theirs = json_object_get(in_ledger, sections[i]);
        if (!is_comparable(folder, sections[i], is_rebuilt))
            continue;
        figure = json_array_size(ours) != json_array_size(theirs) ? "number of rows" : NULL;
        for (size_t row = 0; figure == NULL && row < json_array_size(ours); row++)
            figure = differing_figure(json_array_get(ours, row), json_array_get(theirs, row));
        if (figure != NULL)
            strings_add(folder->faults, "%s: the statement's %s is not the ledger's", sections[i], figure);
    }
}

/* A period that was reopened since still has its digest in the chain. */
static void compare_digests(const Folder *folder, Ledger *ledger, bool is_closed)
{
    g_autoptr(GArray) chain = ledger_closing_chain(ledger);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_auto(GStrv) at_top = g_strsplit(member_text(folder->statement, "digest"), " ", -1);
    for (char **digest = at_top; *digest != NULL; digest++)
        g_ptr_array_add(named, *digest);
    const json_t *closings = json_object_get(folder->statement, "closings");
    for (size_t i = 0; i < json_array_size(closings); i++) {
        const char *digest = member_text(json_array_get(closings, i), "digest");
        if (!g_strv_contains((const char *const *)at_top, digest))
            g_ptr_array_add(named, (void *)digest);
    }
    FOR_EACH_POINTER (const char, digest, named) {
        bool is_known = false;
        FOR_EACH (const Closing, closing, chain) {
            if (g_strcmp0(closing->digest, digest) != 0)
                continue;
            is_known = true;
            const Closing *reopening = chain_link_for(chain, closing, LINK_REOPENING);
            if (reopening != NULL)
                strings_add(folder->faults, "the statement is superseded: %s was reopened on %s (UTC)", closing->label,
                            calendar_format_period(folder->utc, GRAIN_DAY, reopening->closed_at).text);
        }
        if (!is_known)
            strings_add(folder->faults, "the ledger has no closed period with the statement's digest %s", digest);
    }
    if (!is_closed && g_str_equal(member_text(folder->statement, "status"), "closed"))
        strings_add(folder->faults, "the statement says that its period is closed, but in the ledger it is open");
}

static bool compare_with(LedgerComparison *comparison, const ReportSettings *settings, bool is_rebuilt, GError **error)
{
    const Folder *folder = comparison->folder;
    const char *award = json_string_value(json_object_get(folder->statement, "award"));
    const char *funder = json_string_value(json_object_get(folder->statement, "funder"));
    const StatementRequest request = {{award, award == NULL ? funder : NULL},
                                      settings->restated,
                                      json_string_value(json_object_get(folder->statement, "account")),
                                      json_string_value(json_object_get(folder->statement, "nodes")),
                                      NULL};
    g_autoptr(Selection) selection = selection_open(settings, LEDGER_READ, error);
    g_autoptr(Statement) statement = selection != NULL ? statement_new(selection, &request, error) : NULL;
    if (statement == NULL)
        return false;
    job_lines_visit(selection, statement, add_ledger_line, comparison);
    report_days(comparison, settings->pseudonyms, !is_rebuilt || !settings->pseudonyms);
    g_autoptr(Document) document = document_new(statement, (Presentation){0});
    g_autoptr(json_t) in_ledger = document_to_json(document);
    compare_figures(folder, in_ledger, is_rebuilt);
    if (is_rebuilt)
        return ledger_check(selection->ledger, error);

    compare_digests(folder, selection->ledger, statement->closed);
    g_autoptr(json_t) terms = terms_of(statement);
    /* The terms' times are written in the zone of their day. */
    if (g_str_equal(member_text(folder->statement, "timezone"), calendar_zone(settings->calendar)) &&
        !json_equal(json_object_get(folder->terms, "awards"), json_object_get(terms, "awards")))
        strings_add(folder->faults, "the awards of terms.json are not those that the ledger has for the period");
    return ledger_check(selection->ledger, error);
}

bool ledger_comparison_finish(LedgerComparison *comparison, const EvidenceCheckRequest *request, GError **error)
{
    const Folder *folder = comparison->folder;
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();
    const json_t *names = json_object_get(folder->statement, "clusters");
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (json_is_string(json_array_get(names, i)))
            g_ptr_array_add(clusters, (void *)json_string_value(json_array_get(names, i)));
    }
    ReportSettings settings = *request->ledger;
    settings.clusters = clusters;
    settings.has_window = true;
    settings.window = folder->window;
    settings.period = settings.typed_from = settings.typed_to = NULL;
    settings.restated = json_is_true(json_object_get(folder->statement, "restated"));
    settings.pseudonyms = json_is_true(json_object_get(folder->terms, "pseudonyms"));

    g_autoptr(GError) failure = NULL;
    if (compare_with(comparison, &settings, request->is_rebuilt, &failure))
        return true;
    if (failure->code != ERROR_INPUT) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    strings_add(folder->faults, "the ledger cannot give this statement: %.*s", (int)strcspn(failure->message, "\n"),
                failure->message);
    return true;
}
