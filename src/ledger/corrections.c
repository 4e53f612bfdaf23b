#include "ledger/corrections.h"

#include "ledger/jobs.h"
#include "ledger/query.h"

static Correction correction_from_row(Query *query)
{
    return (Correction){
        .job_key = (uint64_t)query_int(query, 0),
        .job = query_interned(query, 1),
        .account = query_interned(query, 2),
        .user = query_interned(query, 3),
        .node = query_interned(query, 4),
        .type = query_interned(query, 5),
        .kind = (GresKind)query_bounded(query, 6, GRES_KIND_COUNT - 1),
        .seconds = query_int(query, 7),
    };
}

GArray *ledger_corrections(Ledger *ledger, Window window)
{
    GArray *corrections = g_array_new(FALSE, FALSE, sizeof(Correction));
    Query *query = query_start(ledger, sql_closings_corrections);
    query_bind_window(query, window);
    while (query_next(query)) {
        Correction correction = correction_from_row(query);
        correction.closing = query_int(query, 8);
        correction.found_at = query_time(query, 9);
        correction.cluster = query_interned(query, 10);
        correction.window = (Window){query_time(query, 11), query_time(query, 12)};
        g_array_append_val(corrections, correction);
    }
    return corrections;
}

/* One job's seconds on one node and type. The label is interned only if the line turns out to differ. */
typedef struct {
    Correction correction;
    JobLabel label;
} Line;

static gint compare_lines(gconstpointer a, gconstpointer b)
{
    const Correction *left = &((const Line *)a)->correction;
    const Correction *right = &((const Line *)b)->correction;
    if (left->job_key != right->job_key)
        return left->job_key < right->job_key ? -1 : 1;
    const char *const texts[][2] = {{left->node, right->node},
                                    {left->type, right->type},
                                    {left->account, right->account},
                                    {left->user, right->user}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i][0] != texts[i][1])
            return g_strcmp0(texts[i][0], texts[i][1]);
    }
    return (int)left->kind - (int)right->kind;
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

static void subtract_closed_job(const Job *job, Window counted, void *lines)
{
    add_job(lines, job, -window_seconds(counted));
}

static void subtract_corrections(Ledger *ledger, const Cluster *cluster, int64_t closing, Window window, GArray *lines)
{
    Query *query = query_for_cluster(ledger, sql_closings_corrections_of_day, cluster);
    query_bind_int(query, ":closing", closing);
    query_bind_window(query, window);
    while (query_next(query)) {
        Line line = {.correction = correction_from_row(query)};
        line.correction.seconds = -line.correction.seconds;
        g_strlcpy(line.label.text, line.correction.job, sizeof line.label.text);
        g_array_append_val(lines, line);
    }
}

GArray *ledger_missing_corrections(Ledger *ledger, const Closing *closing, const DayFacts *facts)
{
    Window window = window_intersect(closing->window, facts->day);
    Window counted = {window.from, MIN(window.to, facts->cluster->horizon)};
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    for (size_t i = 0; i < facts->job_count; i++)
        add_job(lines, facts->jobs[i], window_overlap(facts->jobs[i]->span, counted));
    ledger_visit_stored_jobs(ledger, facts->cluster, closing->id, window, JOB_HOLDINGS, subtract_closed_job, lines);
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

void ledger_add_corrections(Ledger *ledger, const Cluster *cluster, const GArray *corrections, int64_t now)
{
    for (guint i = 0; i < corrections->len; i++) {
        const Correction *correction = &g_array_index(corrections, Correction, i);
        Query *query = query_for_cluster(ledger, sql_closings_add_correction, cluster);
        query_bind_int(query, ":closing", correction->closing);
        query_bind_int(query, ":now", now);
        query_bind_window(query, correction->window);
        query_bind_int(query, ":key", (int64_t)correction->job_key);
        query_bind_text(query, ":job", correction->job);
        query_bind_text(query, ":account", correction->account);
        query_bind_text(query, ":user", correction->user);
        query_bind_text(query, ":node", correction->node);
        query_bind_text(query, ":type", correction->type);
        query_bind_int(query, ":gres", correction->kind);
        query_bind_int(query, ":seconds", correction->seconds);
        query_run(query);
    }
}
