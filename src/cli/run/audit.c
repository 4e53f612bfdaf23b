#include "cli/run/audit.h"

#include "base/windows.h"
#include "cli/progress.h"
#include "cli/run/derive.h"
#include "ledger/balances.h"
#include "ledger/clusters.h"
#include "ledger/corrections.h"
#include "ledger/days.h"
#include "ledger/history.h"
#include "ledger/node_days.h"
#include "ledger/nodes.h"
#include "model/finding.h"
#include "reconcile/day.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_FAULT_LIMIT = 100 };

typedef struct {
    Audit result;
    Ledger *ledger;
    const Calendar *calendar;
    const Cluster *cluster;
} Auditor;

static G_GNUC_PRINTF(2, 3) void add_fault(Auditor *auditor, const char *format, ...)
{
    if (auditor->result.fault_count++ >= LISTED_FAULT_LIMIT)
        return;
    va_list values;
    va_start(values, format);
    g_ptr_array_add(auditor->result.faults, g_strdup_vprintf(format, values));
    va_end(values);
}

static gint compare_closing_ids(gconstpointer a, gconstpointer b)
{
    int64_t left = ((const Closing *)a)->id;
    int64_t right = ((const Closing *)b)->id;
    return (left > right) - (left < right);
}

static void check_digests(Auditor *auditor, const char *wanted)
{
    g_autoptr(GArray) closings = ledger_closings(auditor->ledger, ALL_TIME);
    g_array_sort(closings, compare_closing_ids);
    const char *previous = g_intern_string("");
    bool found = wanted == NULL;
    for (guint i = 0; i < closings->len; i++) {
        const Closing *closing = &g_array_index(closings, Closing, i);
        if (closing->previous_digest != previous)
            add_fault(auditor, "closed period %s: it does not follow the close before it; one was removed or altered",
                      closing->label);
        const char *digest = ledger_closing_digest(auditor->ledger, closing);
        if (digest != closing->digest)
            add_fault(auditor, "closed period %s: its figures have the digest %s, not %s as when it was closed",
                      closing->label, digest, closing->digest);
        found = found || g_ascii_strcasecmp(wanted, digest) == 0;
        previous = closing->digest;
        auditor->result.newest_digest = closing->digest;
    }
    auditor->result.closings = closings->len;
    if (!found)
        add_fault(auditor, "no closed period has the digest %s", wanted);
}

static void report_holdings(const Job *job, bool had_holdings, void *context)
{
    Auditor *auditor = context;
    add_fault(auditor, "%s, job %s: its holdings %s", auditor->cluster->name, job_row_label(&job->row).text,
              had_holdings ? "are not the ones that the facts give" : "are missing");
}

static void check_figures(Auditor *auditor, const DayFacts *facts)
{
    Ledger *ledger = auditor->ledger;
    const Cluster *cluster = auditor->cluster;
    TimeText day = calendar_format_period(auditor->calendar, GRAIN_DAY, facts->day.from);
    if (!ledger_node_day_equals(ledger, cluster, facts->day, facts->jobs, facts->job_count))
        add_fault(auditor, "%s, %s: the sums per node are not those of the day's jobs", cluster->name, day.text);

    g_autoptr(GPtrArray) findings = findings_new();
    g_autoptr(DayBalance) balance = reconcile_day(facts, 0, findings);
    if (!ledger_balance_equals(ledger, cluster, facts->day, balance))
        add_fault(auditor, "%s, %s: the reconciliation is not the one that the facts give", cluster->name, day.text);

    g_autoptr(GArray) closings = ledger_closings(ledger, facts->day);
    for (guint i = 0; i < closings->len; i++) {
        const Closing *closing = &g_array_index(closings, Closing, i);
        g_autoptr(GArray) missing = ledger_missing_corrections(ledger, closing, facts);
        for (guint k = 0; k < missing->len; k++) {
            const Correction *gap = &g_array_index(missing, Correction, k);
            add_fault(auditor,
                      "%s, job %s: on %s it differs by %+" PRId64 " s from closed period %s and its corrections",
                      cluster->name, gap->job, day.text, gap->seconds, closing->label);
        }
    }
}

static void check_days(Auditor *auditor)
{
    Ledger *ledger = auditor->ledger;
    const Cluster *cluster = auditor->cluster;
    g_autoptr(GArray) covered = ledger_coverage(ledger, cluster);
    g_autoptr(GArray) stale = ledger_stale_windows(ledger, cluster, STALE_PLACEMENT);
    if (covered->len == 0)
        return;
    Window extent = windows_extent(covered);
    extent.from = MIN(extent.from, ledger_first_record(ledger, cluster));
    /* An interrupted backfill has not come further. */
    if (stale->len > 0)
        extent.to = MIN(extent.to, windows_extent(stale).from);

    g_autoptr(DayWalk) walk = derive_walk(ledger, cluster);
    for (int64_t time = extent.from; time < extent.to;) {
        Window day = calendar_period(auditor->calendar, GRAIN_DAY, time);
        progress_show("Verifying", (double)(time - extent.from) / (double)window_seconds(extent));
        g_autoptr(GPtrArray) findings = findings_new();
        auditor->result.jobs += (int64_t)derive_holdings(walk, day, findings, report_holdings, auditor);
        if (windows_overlap(covered, day)) {
            check_figures(auditor, derive_facts(walk, cluster));
            auditor->result.days++;
        }
        time = day.to;
    }
}

static void check_cluster_facts(Auditor *auditor)
{
    const Cluster *cluster = auditor->cluster;
    g_autoptr(GPtrArray) edited = ledger_edited_jobs(auditor->ledger, cluster);
    for (guint i = 0; i < edited->len; i++)
        add_fault(auditor, "%s, job %s: its row or its steps are not as a run wrote them", cluster->name,
                  (const char *)g_ptr_array_index(edited, i));
    if (cluster->horizon == 0)
        return;
    g_autoptr(Inventory) stored = ledger_inventory(auditor->ledger, cluster);
    g_autoptr(Inventory) derived = derive_inventory(auditor->ledger, cluster);
    int64_t from = inventories_differ_from(stored, derived);
    if (from < TIME_MAX)
        add_fault(auditor, "%s: from %s the nodes' history is not the one that the facts give", cluster->name,
                  calendar_format(auditor->calendar, from).text);
}

Audit audit_ledger(Ledger *ledger, const char *digest)
{
    Auditor auditor = {.result.faults = ledger_faults(ledger), .ledger = ledger, .calendar = ledger_calendar(ledger)};
    auditor.result.fault_count = auditor.result.faults->len;
    check_digests(&auditor, digest);
    g_autoptr(GArray) clusters = ledger_clusters(ledger);
    for (guint i = 0; i < clusters->len; i++) {
        auditor.cluster = &g_array_index(clusters, Cluster, i);
        check_cluster_facts(&auditor);
        check_days(&auditor);
    }
    /* A ledger that opens but cannot be read to its end is not whole either. */
    g_autoptr(GError) failure = NULL;
    if (!ledger_check(ledger, &failure)) {
        failure->message[strcspn(failure->message, "\n")] = '\0';
        g_ptr_array_insert(auditor.result.faults, 0, g_strdup(failure->message));
        auditor.result.fault_count++;
    }
    return auditor.result;
}
