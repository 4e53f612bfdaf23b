#include "engine/corrections.h"

#include "ledger/audit/findings.h"
#include "ledger/jobs.h"

/* One job's seconds on one node and type. Interned text is never freed, so the label stays apart until it is needed. */
typedef struct {
    Correction correction;
    JobLabel label;
} Line;

static gint compare_lines(gconstpointer a, gconstpointer b)
{
    const Correction *left = &((const Line *)a)->correction;
    const Correction *right = &((const Line *)b)->correction;
    if (left->job_key != right->job_key)
        return COMPARE(left->job_key, right->job_key);
    const char *const texts[][2] = {{left->node, right->node},
                                    {left->type, right->type},
                                    {left->account, right->account},
                                    {left->user, right->user}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i][0] != texts[i][1])
            return g_strcmp0(texts[i][0], texts[i][1]);
    }
    /* After a restore, two jobs can have had the same key. */
    int order = strcmp(((const Line *)a)->label.text, ((const Line *)b)->label.text);
    return order != 0 ? order : (int)left->kind - (int)right->kind;
}

static void add_job(GArray *lines, const Job *job, int64_t seconds)
{
    Line line = {{.job_key = job->row.key, .account = job->account, .user = job->user}, job_row_label(&job->row)};
    for (size_t i = 0; i < job->holding_count; i++) {
        const Holding *holding = &job->holdings[i];
        line.correction.node = holding->node;
        line.correction.type = holding->type;
        line.correction.kind = holding->kind;
        line.correction.seconds = holding->count * seconds;
        g_array_append_val(lines, line);
    }
}

typedef struct {
    GArray *lines;
    GHashTable *keys; /* the ledger's id of each of today's jobs, to its key */
} Comparison;

/* A row that was closed as sacct listed it has since got its key from the database. */
static void subtract_closed_job(const Job *job, Window counted, void *context)
{
    const Comparison *comparison = context;
    const uint64_t *key =
        job->presence == PRESENCE_LISTED ? g_hash_table_lookup(comparison->keys, &job->ledger_id) : NULL;
    Job rekeyed = *job;
    rekeyed.row.key = key != NULL ? *key : job->row.key;
    add_job(comparison->lines, &rekeyed, -window_seconds(counted));
}

static void subtract_corrections(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window, GArray *lines)
{
    g_autoptr(GArray) earlier = ledger_corrections_of_day(ledger, closing, cluster, window);
    FOR_EACH (const Correction, correction, earlier) {
        Line line = {.correction = *correction};
        line.correction.seconds = -line.correction.seconds;
        g_strlcpy(line.label.text, line.correction.job, sizeof line.label.text);
        g_array_append_val(lines, line);
    }
}

GArray *corrections_missing(Ledger *ledger, const Closing *closing, const DayFacts *facts)
{
    Window window = window_intersect(closing->window, facts->day);
    Window counted = {window.from, MIN(window.to, facts->cluster->horizon)};
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_autoptr(GHashTable) keys = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < facts->job_count; i++) {
        add_job(lines, facts->jobs[i], window_overlap(facts->jobs[i]->span, counted));
        g_hash_table_insert(keys, &facts->jobs[i]->ledger_id, &facts->jobs[i]->row.key);
    }
    ledger_visit_stored_jobs(ledger, facts->cluster, closing->id, window, JOB_HOLDINGS, subtract_closed_job,
                             &(Comparison){lines, keys});
    subtract_corrections(ledger, facts->cluster, closing->id, window, lines);
    g_array_sort(lines, compare_lines);

    GArray *missing = g_array_new(FALSE, FALSE, sizeof(Correction));
    for (guint i = 0; i < lines->len;) {
        const Line *first = &g_array_index(lines, Line, i);
        Correction sum = first->correction;
        for (i++; i < lines->len && compare_lines(first, &g_array_index(lines, Line, i)) == 0; i++)
            sum.seconds += g_array_index(lines, Line, i).correction.seconds;
        if (sum.seconds == 0)
            continue;
        sum.closing = closing->id;
        sum.cluster = facts->cluster->name;
        sum.job = g_intern_string(first->label.text);
        sum.window = window;
        g_array_append_val(missing, sum);
    }
    return missing;
}

void corrections_add(Ledger *ledger, const Closing *closing, const DayFacts *facts, int64_t now)
{
    g_autoptr(GArray) corrections = corrections_missing(ledger, closing, facts);
    if (corrections->len == 0)
        return;
    int64_t net = 0;
    FOR_EACH (Correction, correction, corrections) {
        correction->found_at = now;
        ledger_add_correction(ledger, facts->cluster, correction);
        net += correction->kind == GRES_GPU ? correction->seconds : 0;
    }
    const Correction *first = &g_array_index(corrections, Correction, 0);
    g_autoptr(GPtrArray) findings = findings_new();
    g_autofree char *subject =
        g_strdup_printf("%s, found %s", closing->label, calendar_format(facts->calendar, now).text);
    Finding *finding =
        findings_add(findings, finding_kind(FINDING_CLOSED_PERIOD_CORRECTED), subject, first->window, net,
                     "the closed period %s has %s on %s, the first for job %s, which %s %s in all; reports keep the "
                     "closed figures unless given --restated",
                     closing->label, text_count(corrections->len, "correction").text,
                     calendar_format_period(facts->calendar, GRAIN_DAY, first->window.from).text, first->job,
                     net < 0 ? "would take off" : "would add", amount_text(GRES_GPU, net).text);
    finding_advise(finding, NULL);
    if (net == 0)
        finding->severity = SEVERITY_NOTICE;
    ledger_add_findings(ledger, facts->cluster, SCOPE_RECORD, 0, findings, now);
}
