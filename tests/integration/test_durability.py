"""Nothing is lost to a failing machine, a purge, an edit of the source or a wrong database."""

import resource
import signal
import sqlite3
import time

import harness
from harness import DAY, T0
from ledger_figures import figures, fill, finding_ids, remove_ledger

JOBS = 100000


def wait_for_first_slice(site, process):
    """Stops the process once it has committed part of a backfill. Returns how many job rows that is."""
    while process.poll() is None:
        try:
            if site.ledger_sql("SELECT 1 FROM key_range"):
                process.send_signal(signal.SIGSTOP)
                return site.ledger_sql("SELECT count(*) AS stored FROM job")[0]["stored"]
        except sqlite3.OperationalError:
            pass  # there is no ledger yet
        time.sleep(0.002)
    raise AssertionError(f"the run ended first: {process.communicate()}")


class Interruptions(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.own_server()
        cls.big = cls.empty_site(server=cls.server)
        fill(cls.big, JOBS, T0)
        cls.big.sql("FLUSH ENGINE LOGS")

    def setUp(self):
        remove_ledger(self.big)

    def finish(self):
        self.big.run("run")
        self.assertEqual(harness.sums(self.big.rows("report", "--by", "account")), 5 * JOBS)
        return self.big.ledger_sql("SELECT * FROM run_cluster")[-1]

    def test_a_killed_backfill_resumes_where_it_stopped(self):
        with self.big.start("run") as process:
            stored = wait_for_first_slice(self.big, process)
            process.kill()
        self.assertLess(stored, JOBS)
        self.assertIn("not covered", self.big.run("report").stderr)
        counts = self.finish()
        self.assertEqual(counts["jobs_added"], JOBS - stored)
        self.assertLess(counts["jobs_read"], JOBS)

    def test_the_server_going_away_mid_read(self):
        with self.big.start("run") as process:
            wait_for_first_slice(self.big, process)
            self.server.kill()
            process.send_signal(signal.SIGCONT)
            message = process.communicate()[1]
        self.server.start()
        self.assertEqual(process.returncode, 3, message)
        self.finish()

    def test_a_full_disk(self):
        site = self.site()
        site.run("run")
        expected = figures(site)
        for limit in 4096, 100000, site.ledger.stat().st_size - 20000:
            remove_ledger(site)
            full = site.run("run", expect=4, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit,) * 2))
            self.assertIn("free space", full.stderr)
            site.run("run")
            self.assertEqual(figures(site), expected)


class SourceChanges(harness.TestCase):
    def setUp(self):
        self.here = self.site()
        self.here.run("run")
        self.before = figures(self.here)

    def purge(self, time, column):
        self.here.sql(f"""DELETE FROM {{cluster}}_job_table WHERE {column} < {time} AND time_end != 0;
                          DELETE FROM {{cluster}}_step_table WHERE time_start < {time};
                          DELETE FROM {{cluster}}_event_table WHERE {column.replace('submit', 'start')} < {time}
                             AND time_end != 0;
                          DELETE FROM {{cluster}}_resv_table WHERE time_start < {time}""")

    def test_a_purge_changes_no_figure(self):
        start = self.here.recording.start
        known = finding_ids(self.here)
        for time, column in (start + 3 * DAY, "time_end"), (start + 5 * DAY, "time_submit"):
            self.purge(time, column)
            for table in "usage_hour", "usage_day", "usage_month", "assoc_usage_hour":
                self.here.sql(f"DELETE FROM {{cluster}}_{table}_table WHERE time_start < {time - DAY}")
            for options in (), ("--full",), self.here.recording.window:
                self.assertEqual(self.here.run("run", "--quiet", *options).stdout, "")
                self.assertEqual((figures(self.here), finding_ids(self.here)), (self.before, known))
        self.here.run("verify")

    def test_time_that_was_purged_before_the_first_run_is_not_covered(self):
        recording = self.here.recording
        remove_ledger(self.here)
        covered_from = recording.start + DAY
        self.purge(covered_from, "time_end")
        self.assertIn("purged", self.here.run("run").stdout)
        result = self.here.json("report", "--by", "cluster", *recording.window)
        self.assertEqual(harness.sums(result["rows"]), recording.true_seconds(start=covered_from))
        self.assertEqual(len(result["not_covered"]), 1)

    def test_coverage_starts_after_the_jobs_that_a_purge_by_submit_time_took(self):
        recording = self.here.recording
        remove_ledger(self.here)
        self.here.sql(f"DELETE FROM {{cluster}}_job_table WHERE time_submit < {recording.start + DAY} AND time_end > 0")
        self.here.run("run")
        [covered] = self.here.ledger_sql("SELECT time_from FROM coverage")
        self.assertLess(covered["time_from"], recording.start + 3 * DAY)
        self.assertEqual(harness.sums(self.here.rows("report", "--by", "cluster", *recording.window)),
                         recording.true_seconds(start=covered["time_from"]))

    def test_rows_that_outlast_a_purge_do_not_make_the_purged_ones_vanish(self):
        start, end = self.here.recording.start, self.here.recording.end
        self.purge(start + 3 * DAY, "time_submit")
        self.here.db.add_job(9001, start + 9, end - 9, "c01", "cpu=1")  # open during the purge
        self.here.db.add_job(9002, start + 9, start + 9, "c01", "cpu=1")  # a runaway, fixed after it
        self.here.db.add_event("c01", start - DAY, end - 9, "cpu=1")
        for source in self.here.server_source(), {"dump": self.here.dump()}:
            self.here.configure(source=source)
            self.assertEqual(self.here.run("run", "--full", "--quiet").stdout, "")

    def test_late_records_stay_the_cause_once_their_jobs_are_purged(self):
        self.here = self.site("busy-22.05")
        self.here.run("run")
        before = figures(self.here)
        self.purge(self.here.recording.end - 12 * 3600, "time_end")
        self.here.run("run", "--full")
        self.assertEqual(figures(self.here), before)

    def test_a_row_that_vanishes_is_a_finding_and_still_counts(self):
        self.here.sql("""CREATE TABLE kept SELECT * FROM {cluster}_job_table WHERE id_job = 50;
                         DELETE FROM {cluster}_job_table WHERE id_job = 50""")
        self.assertRegex(self.here.run("run", "--full", expect=1).stdout, "row-vanished.*job 50 ")
        self.assertEqual(figures(self.here), self.before)
        self.here.sql("INSERT INTO {cluster}_job_table SELECT * FROM kept")
        self.here.run("run", "--full")

    def test_a_row_that_changes_is_a_finding_and_its_earlier_values_are_kept(self):
        [(end,)] = self.here.sql("SELECT time_end FROM {cluster}_job_table WHERE id_job = 50")
        self.here.sql("UPDATE {cluster}_job_table SET time_end = time_end - 100 WHERE id_job = 50")
        self.assertRegex(self.here.run("run", "--full", expect=1).stdout, f"row-changed.*job 50 .*time_end={end}")
        [revision] = self.here.ledger_sql("SELECT earlier_values FROM revision")
        self.assertIn(f"time_end={end}", revision["earlier_values"])
        total = harness.sums(self.here.rows("report", "--by", "cluster", *self.here.recording.window))
        self.assertEqual(total, 9132270 - 6 * 100)

    def test_an_event_that_changes_is_a_finding(self):
        self.here.sql("UPDATE {cluster}_event_table SET time_end = time_end - 60 WHERE node_name = 'a02'")
        self.assertRegex(self.here.run("run", "--full", expect=1).stdout, "row-changed.*event of a02")

    def assert_refused(self, reason):
        contents = self.here.ledger.read_bytes()
        for options in (), ("--full",), self.here.recording.window:
            self.assertIn(reason, self.here.run("run", *options, expect=3).stderr)
        self.assertEqual(self.here.ledger.read_bytes(), contents)

    def test_a_database_with_other_jobs_under_the_same_keys_is_refused(self):
        self.here.sql("UPDATE {cluster}_job_table SET id_job = id_job + 1000")
        self.assert_refused("different jobs")

    def test_another_sites_database_is_refused(self):
        self.here.configure(source={"dump": harness.Recording("busy-22.05").dump})
        self.assert_refused("is not the database")

    def test_an_older_copy_changes_no_figure(self):
        time = self.here.recording.start + 4 * DAY
        self.here.sql(f"""DELETE FROM {{cluster}}_job_table WHERE mod_time > {time};
                          UPDATE {{cluster}}_last_ran_table SET hourly_rollup = {time}""")
        self.assertIn("database-restored", self.here.run("run", "--quiet").stdout)
        # The running jobs have left the source, and count up to when they were last seen.
        (cluster,) = self.here.ledger_sql("SELECT horizon FROM clusters")
        for holding in self.before["holdings"]:
            holding["time_end"] = holding["time_end"] or cluster["horizon"]
        self.assertEqual(figures(self.here), self.before)


class OtherFiles(harness.TestCase):
    def test_what_is_not_this_releases_ledger_is_refused_untouched(self):
        site = self.dump_site()
        site.run("run")
        site.ledger_sql("PRAGMA user_version = 999")
        newer = site.ledger.read_bytes()
        site.ledger_sql("PRAGMA application_id = 0")
        cases = (newer, "newer gpuledger"), (site.ledger.read_bytes(), "not a ledger"), (b"notes\n" * 99, "not a database")
        for contents, message in cases:
            remove_ledger(site)
            site.ledger.write_bytes(contents)
            for command in "run", "report", "verify":
                self.assertIn(message, site.run(command, expect=4).stderr)
            self.assertEqual(site.ledger.read_bytes(), contents)

    def test_a_first_run_that_fails_leaves_no_ledger(self):
        site = self.dump_site(cluster="nowhere")
        self.assertIn("has dragon", site.run("run", expect=2).stderr)
        self.assertFalse(site.ledger.exists())
        self.assertIn("gpuledger run", site.run("report", expect=4).stderr)
