#include "engine/verify.h"

#include "base/windows.h"
#include "engine/corrections.h"
#include "engine/day_figures.h"
#include "engine/digest.h"
#include "engine/node_history.h"
#include "ledger/derived/balances.h"
#include "ledger/derived/daily_sums.h"
#include "ledger/derived/days.h"
#include "ledger/facts/account_usage.h"
#include "ledger/facts/clusters.h"
#include "ledger/facts/job_rows.h"
#include "model/cluster_choice.h"
#include "model/finding.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_FAULT_LIMIT = 100 };

typedef struct {
    Verification result;
    const EngineSettings *settings;
    Ledger *ledger;
    const Calendar *calendar;
    const Cluster *cluster;
} Verifier;

static G_GNUC_PRINTF(2, 3) void add_fault(Verifier *verifier, const char *format, ...)
{
    if (verifier->result.fault_count++ >= LISTED_FAULT_LIMIT)
        return;
    va_list values;
    va_start(values, format);
    g_ptr_array_add(verifier->result.faults, g_strdup_vprintf(format, values));
    va_end(values);
}

static bool check_link(Verifier *verifier, const GArray *chain, const Closing *link, const char *previous)
{
    static const char *const kinds[] = {
        [LINK_CLOSE] = "closed period", [LINK_REOPENING] = "the reopening of", [LINK_SEAL] = "the seal of"};
    const char *kind = kinds[link->kind];
    if (link->previous_digest != previous)
        add_fault(verifier, "%s %s: it does not follow the close before it; one was removed or altered", kind,
                  link->label);
    /* A ledger of format 1 is read through a copy, and gets its seals only when it is written to. */
    if (link->digest_version == 1 && !ledger_was_upgraded(verifier->ledger) &&
        chain_link_for(chain, link, LINK_SEAL) == NULL)
        add_fault(verifier, "%s %s: the seal that the upgrade gave it is missing", kind, link->label);
    const char *digest = closing_digest(verifier->ledger, link);
    if (digest == NULL)
        add_fault(verifier, "%s %s: its digest has the unknown version %" PRId32, kind, link->label,
                  link->digest_version);
    else if (digest != link->digest)
        add_fault(verifier, "%s %s: its figures have the digest %s, not %s as when it was closed", kind, link->label,
                  digest, link->digest);
    return digest == link->digest;
}

static void note_later_links(Verification *result, const GArray *chain, const Closing *link)
{
    const Closing *close = link->kind == LINK_SEAL ? chain_link(chain, link->target) : link;
    const Closing *reopening = close != NULL ? chain_link_for(chain, close, LINK_REOPENING) : NULL;
    const Closing *seal = chain_link_for(chain, link, LINK_SEAL);
    result->reopening = reopening != NULL ? *reopening : (Closing){0};
    result->seal_digest = seal != NULL ? seal->digest : NULL;
}

static void check_digests(Verifier *verifier, const char *wanted)
{
    g_autoptr(GArray) chain = ledger_closing_chain(verifier->ledger);
    const char *previous = g_intern_string("");
    bool found = wanted == NULL;
    FOR_EACH (const Closing, link, chain) {
        if (check_link(verifier, chain, link, previous) && wanted != NULL &&
            g_ascii_strcasecmp(wanted, link->digest) == 0) {
            found = true;
            note_later_links(&verifier->result, chain, link);
        }
        previous = verifier->result.newest_digest = link->digest;
    }
    if (!found)
        add_fault(verifier, "no closed period has the digest %s", wanted);
}

/* A close that was added by hand could otherwise take the place of one whose digest still holds. */
static void check_closed_periods(Verifier *verifier, const GArray *clusters)
{
    g_autoptr(GArray) closings = ledger_closings(verifier->ledger, ALL_TIME);
    int64_t closed_to = 0;
    FOR_EACH (const Closing, closing, closings) {
        if (closing->window.from < closed_to)
            add_fault(verifier, "closed period %s: it overlaps another", closing->label);
        closed_to = MAX(closed_to, closing->window.to);
        g_autoptr(GArray) frozen = ledger_closed_clusters(verifier->ledger, closing->id);
        FOR_EACH (const Cluster, then, frozen) {
            bool is_known = false;
            FOR_EACH (const Cluster, today, clusters)
                is_known |= today->ledger_id == then->original_id && cluster_has_had_name(today, then->name);
            if (!is_known)
                add_fault(verifier, "closed period %s: its cluster %s is missing", closing->label, then->name);
        }
    }
    if (closings->len > 0 && ledger_timezone(verifier->ledger) == NULL)
        add_fault(verifier, "the ledger's time zone is missing");
    verifier->result.closings = closings->len;
}

static void report_holdings(const Job *job, bool had_holdings, void *context)
{
    Verifier *verifier = context;
    add_fault(verifier, "%s, job %s: its holdings %s", verifier->cluster->name, job_row_label(&job->row).text,
              had_holdings ? "are not the ones that the facts give" : "are missing");
}

typedef struct {
    GHashTable *expected; /* the sums that have not been met yet */
    bool differs;
} SumComparison;

static void compare_sum(const DailySum *stored, void *context)
{
    SumComparison *comparison = context;
    const DailySum *sum = g_hash_table_lookup(comparison->expected, stored);
    comparison->differs |=
        sum == NULL || memcmp(&sum->held, &stored->held, sizeof sum->held) != 0 ||
        memcmp(&sum->total_margin, &stored->total_margin, sizeof sum->total_margin) != 0 ||
        sum->gpu_share_seconds != stored->gpu_share_seconds || sum->measured_seconds != stored->measured_seconds ||
        sum->busy_seconds != stored->busy_seconds || sum->unknown_share_seconds != stored->unknown_share_seconds;
    g_hash_table_remove(comparison->expected, stored);
}

static void check_figures(Verifier *verifier, DayWalk *walk)
{
    Ledger *ledger = verifier->ledger;
    const Cluster *cluster = verifier->cluster;
    g_autoptr(GPtrArray) findings = findings_new();
    g_auto(DayFigures) figures = day_figures_make(walk, cluster, 0, findings);
    const DayFacts *facts = &figures.facts;
    TimeText day = calendar_format_period(verifier->calendar, GRAIN_DAY, facts->day.from);

    SumComparison comparison = {figures.sums, false};
    ledger_visit_daily_sums(ledger, cluster, facts->day, compare_sum, &comparison);
    if (comparison.differs || g_hash_table_size(figures.sums) > 0)
        add_fault(verifier, "%s, %s: the sums per node are not those of the day's jobs", cluster->name, day.text);
    g_autoptr(DayBalance) stored = ledger_balance(ledger, cluster, facts->day);
    if (!day_balances_equal(stored, figures.balance))
        add_fault(verifier, "%s, %s: the reconciliation is not the one that the facts give", cluster->name, day.text);

    g_autoptr(GArray) closings = ledger_closings(ledger, facts->day);
    FOR_EACH (const Closing, closing, closings) {
        g_autoptr(GArray) missing = corrections_missing(ledger, closing, facts);
        FOR_EACH (const Correction, gap, missing)
            add_fault(verifier,
                      "%s, job %s: on %s it differs by %+" PRId64 " s from closed period %s and its corrections",
                      cluster->name, gap->job, day.text, gap->seconds, closing->label);
    }
}

static void check_days(Verifier *verifier)
{
    Ledger *ledger = verifier->ledger;
    const Cluster *cluster = verifier->cluster;
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster, ALL_TIME);
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    if (covered->len == 0)
        return;
    Window extent = windows_extent(covered);
    extent.from = MIN(extent.from, ledger_first_record(ledger, cluster));
    /* A backfill that was interrupted has worked out nothing past its first stale day. */
    if (stale->len > 0)
        extent.to = MIN(extent.to, windows_extent(stale).from);

    g_autoptr(DayWalk) walk = day_figures_walk(ledger, cluster);
    for (int64_t time = extent.from; time < extent.to;) {
        Window day = calendar_period(verifier->calendar, GRAIN_DAY, time);
        verifier->settings->progress("Verifying", (double)(time - extent.from) / (double)window_seconds(extent));
        g_autoptr(GPtrArray) findings = findings_new();
        verifier->result.jobs += (int64_t)day_place_jobs(walk, day, findings, report_holdings, verifier);
        if (windows_overlap(covered, day)) {
            check_figures(verifier, walk);
            verifier->result.days++;
        }
        time = day.to;
    }
}

static void check_cluster_facts(Verifier *verifier)
{
    const Cluster *cluster = verifier->cluster;
    g_autoptr(GPtrArray) edited = ledger_edited_jobs(verifier->ledger, cluster);
    for (guint i = 0; i < edited->len; i++)
        add_fault(verifier, "%s, job %s: its row or its steps are not as a run wrote them", cluster->name,
                  (const char *)g_ptr_array_index(edited, i));
    if (cluster->horizon == 0)
        return;
    int64_t from = node_history_wrong_from(verifier->ledger, cluster);
    if (from < TIME_MAX)
        add_fault(verifier, "%s: from %s the nodes' history is not the one that the facts give", cluster->name,
                  calendar_format(verifier->calendar, from).text);
}

Verification engine_verify(const EngineSettings *settings, Ledger *ledger, const char *digest)
{
    Verifier verifier = {.result.faults = ledger_faults(ledger),
                         .settings = settings,
                         .ledger = ledger,
                         .calendar = ledger_calendar(ledger)};
    ledger_check_account_usage(ledger, verifier.result.faults);
    verifier.result.fault_count = verifier.result.faults->len;
    check_digests(&verifier, digest);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    check_closed_periods(&verifier, clusters);
    FOR_EACH (const Cluster, cluster, clusters) {
        verifier.cluster = cluster;
        check_cluster_facts(&verifier);
        check_days(&verifier);
    }
    /* A ledger that opens but cannot be read to its end is not whole either. */
    g_autoptr(GError) failure = NULL;
    if (!ledger_check(ledger, &failure)) {
        failure->message[strcspn(failure->message, "\n")] = '\0';
        g_ptr_array_insert(verifier.result.faults, 0, g_strdup(failure->message));
        verifier.result.fault_count++;
    }
    return verifier.result;
}
