#include "engine/source_checks.h"

#include "ledger/audit/findings.h"
#include "ledger/audit/runs.h"
#include "ledger/facts/job_rows.h"

#include <inttypes.h>

static void report_future_time(const Calendar *calendar, const Cluster *cluster, const char *subject, int64_t time,
                               GPtrArray *findings)
{
    finding_advise(findings_add(findings, finding_kind(FINDING_FUTURE_TIME), subject, NO_TIME, 0,
                                "%s has the time %s, which lies in the future; the ledger ignores it, and ends at %s",
                                subject, calendar_format(calendar, time).text,
                                calendar_format(calendar, cluster->horizon).text),
                   NULL);
}

static void report_future_end(const Calendar *calendar, const JobTimes *job, const char *subject, GPtrArray *findings)
{
    Finding *finding =
        findings_add(findings, finding_kind(FINDING_FUTURE_TIME), subject, (Window){job->began, TIME_MAX}, 0,
                     "%s has ended, but its end %s lies in the future, so the ledger counts it as still running",
                     subject, calendar_format(calendar, job->end).text);
    finding_advise(finding, "correct time_end in its row");
    finding->severity = SEVERITY_ERROR;
}

static void check_future_times(const EngineSettings *settings, Ledger *ledger, const SourceCluster *in_source,
                               const Cluster *cluster, GPtrArray *findings)
{
    int64_t limit = MAX(in_source->horizon_limit, cluster->horizon) + CLOCK_SKEW_SECONDS;
    g_autoptr(GArray) jobs = ledger_jobs_after(ledger, cluster, limit);
    bool is_named = in_source->future_time == 0;
    FOR_EACH (const JobTimes, job, jobs) {
        g_autofree char *subject = g_strdup_printf("job %" PRIu32, job->job_id);
        if (job->end > limit && job->began < cluster->horizon)
            report_future_end(settings->calendar, job, subject, findings);
        else
            report_future_time(settings->calendar, cluster, subject, MAX(job->began, MAX(job->end, job->modified)),
                               findings);
        is_named |= job->modified == in_source->future_time;
    }
    if (!is_named)
        report_future_time(settings->calendar, cluster,
                           in_source->cluster.created != 0 ? "last_ran_table, a usage row or a job without GPUs"
                                                           : "a job in sacct's output",
                           in_source->future_time, findings);
}

static void check_stopped(const EngineSettings *settings, Ledger *ledger, bool is_live, const Cluster *cluster,
                          GPtrArray *findings)
{
    int64_t since = ledger_horizon_unmoved_since(ledger, cluster);
    if (settings->now - since <= DAY_SECONDS)
        return;
    TimeText horizon = calendar_format(settings->calendar, cluster->horizon);
    Finding *finding =
        findings_add(findings, finding_kind(FINDING_SOURCE_STOPPED), horizon.text, (Window){cluster->horizon, TIME_MAX},
                     0, "the source has had nothing newer than %s in any run since %s", horizon.text,
                     calendar_format(settings->calendar, since).text);
    finding_advise(finding, NULL);
    if (!is_live)
        finding->severity = SEVERITY_WARNING;
}

static void check_private_data(Doubts hidden, GPtrArray *findings)
{
    bool hides_jobs = (hidden & doubt_bit(DOUBT_PRIVATE)) != 0;
    if ((hidden & ~doubt_bit(DOUBT_PARTIAL)) == 0)
        return;
    Finding *finding = findings_add(
        findings, finding_kind(FINDING_PRIVATE_DATA), hides_jobs ? "jobs" : "others", NO_TIME, 0,
        "PrivateData in slurmdbd.conf hides %s from the user %s, so %s",
        hides_jobs ? "other users' jobs" : "events, reservations or associations", g_get_user_name(),
        hides_jobs ? "the ledger has only a part of the cluster's usage" : "downtime or the account tree is unknown");
    finding_advise(finding, hides_jobs ? NULL : "run as a Slurm operator, or acknowledge the finding");
    finding->severity = hides_jobs ? SEVERITY_ERROR : SEVERITY_WARNING;
}

void check_source_state(const EngineSettings *settings, Ledger *ledger, const Source *source, const Cluster *cluster)
{
    g_autoptr(GPtrArray) findings = findings_new();
    const SourceCluster *in_source = source_cluster_named(source_clusters(source), cluster->name);
    if (in_source == NULL || in_source->deleted) {
        finding_advise(findings_add(findings, finding_kind(FINDING_CLUSTER_MISSING), cluster->name, NO_TIME, 0,
                                    "the cluster is no longer in the database; the ledger keeps its history up to %s",
                                    calendar_format(settings->calendar, cluster->horizon).text),
                       NULL);
    } else {
        check_future_times(settings, ledger, in_source, cluster, findings);
        check_private_data(in_source->hidden, findings);
        check_stopped(settings, ledger, source_abilities(source).is_live, cluster, findings);
    }
    ledger_replace_findings(ledger, cluster, SCOPE_SOURCE, 0, findings, settings->now);
}
