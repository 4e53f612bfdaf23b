"""Any sequence of runs gives the figures of one run."""

import os
import random
import sqlite3

import harness
from harness import DAY, HOUR, T0
from ledger_figures import figures, fill, finding_ids, remove_ledger
from slurm_database import RESIZING

TABLES = ("job", "step", "event", "usage_hour", "usage_day", "usage_month", "assoc_usage_hour", "assoc_usage_day",
          "assoc_usage_month", "last_ran")


def keep_whole(site):
    site.sql("".join(f"CREATE TABLE whole_{t} SELECT * FROM {{cluster}}_{t}_table;" for t in TABLES))


def restore(site):
    site.sql("".join(f"DELETE FROM {{cluster}}_{t}_table; INSERT INTO {{cluster}}_{t}_table SELECT * FROM whole_{t};"
                     for t in TABLES))


def turn_back(site, time):
    """Makes the database what it was a few seconds after `time`, which is on the hour."""
    restore(site)
    usage = "".join(f"""DELETE FROM {{cluster}}_{t}_table WHERE creation_time > {time} + 60;
                        UPDATE {{cluster}}_{t}_table SET mod_time = creation_time WHERE mod_time > {time} + 60;"""
                    for t in TABLES if "usage" in t)
    site.sql(f"""{usage}
        DELETE FROM {{cluster}}_job_table WHERE time_submit > {time};
        UPDATE {{cluster}}_job_table SET time_start = 0, time_end = 0, state = 0, tres_alloc = '',
               nodelist = 'None assigned' WHERE time_start > {time};
        UPDATE {{cluster}}_job_table SET time_end = 0, state = 1 WHERE time_end > {time};
        UPDATE {{cluster}}_job_table SET mod_time = greatest(time_submit, time_start, time_end) WHERE mod_time > {time};
        DELETE FROM {{cluster}}_step_table WHERE time_start > {time};
        UPDATE {{cluster}}_step_table SET time_end = 0 WHERE time_end > {time};
        DELETE FROM {{cluster}}_event_table WHERE time_start > {time};
        UPDATE {{cluster}}_event_table SET time_end = 0 WHERE time_end > {time};
        UPDATE {{cluster}}_last_ran_table SET hourly_rollup = {time}, daily_rollup = {time}, monthly_rollup = {time}""")


def outcome(site):
    return {**figures(site), "findings": finding_ids(site), "step seconds": site.rows("report", "--by", "job,step")}


class Sequences(harness.TestCase):
    def assert_outcome(self, site, expected):
        for name, found in outcome(site).items():
            self.assertEqual(found, expected[name], name)

    def one_run(self, site):
        site.run("run")
        expected = outcome(site)
        remove_ledger(site)
        return expected

    def test_a_recording_replayed_night_by_night_equals_one_run(self):
        for name in harness.TRACKED:
            with self.subTest(name):
                site = self.site(name)
                expected = self.one_run(site)
                keep_whole(site)
                for night in range(site.recording.start + DAY, site.recording.end, DAY):
                    turn_back(site, night)
                    # Jobs 77 to 79 reached slurmdbd late and still ran that night. turn_back() dates their rows at
                    # their start, so nothing shows why the rollup missed them.
                    hides_late_records = (name, night) == ("busy-22.05", site.recording.start + 2 * DAY)
                    site.run("run", expect=1 if hides_late_records else 0)
                restore(site)
                site.run("run")
                self.assert_outcome(site, expected)
                site.run("verify")

    def test_runs_at_odd_hours_with_missed_nights_and_no_inventory(self):
        site = self.site(inventory=None)
        expected = self.one_run(site)
        keep_whole(site)
        for hour in sorted(random.Random(5).sample(range(1, 167), 5)):
            turn_back(site, site.recording.start + hour * HOUR)
            site.run("run")
        restore(site)
        site.run("run")
        self.assert_outcome(site, expected)

    def test_windows_in_any_order_equal_one_run(self):
        for site in self.site("busy-22.05"), self.dump_site("week-22.05"):
            recording = site.recording
            expected = self.one_run(site)
            cuts = [recording.start - DAY, recording.start + 7 * HOUR + 11, recording.start + 50 * HOUR,
                    recording.end + DAY]
            for index in 2, 0, 1:
                site.run("run", "--from", recording.iso(cuts[index]), "--to", recording.iso(cuts[index + 1]))
            self.assert_outcome(site, expected)

    def test_a_window_covers_only_itself(self):
        site = self.site()
        recording = site.recording
        start, end = recording.start + DAY, recording.start + 2 * DAY
        site.run("run", "--from", recording.iso(start), "--to", recording.iso(end))
        result = site.json("report", "--by", "cluster", *recording.window)
        self.assertEqual(harness.sums(result["rows"]), recording.true_seconds(start=start, end=end))
        self.assertEqual(len(result["not_covered"]), 2)
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", "--by", "cluster", *recording.window)), 9132270)

    def test_running_again_changes_nothing_and_is_recorded(self):
        site = self.site()
        site.run("run")
        expected = figures(site)
        for options in (), ("--full",), site.recording.window:
            self.assertEqual(site.run("run", "--quiet", *options).stdout, "")
            self.assertEqual(figures(site), expected)
        runs = site.ledger_sql("SELECT * FROM run JOIN run_cluster ON run = id ORDER BY id")
        self.assertEqual([(run["jobs_added"] > 0, run["jobs_updated"]) for run in runs], [(True, 0)] + [(False, 0)] * 3)
        self.assertTrue(all(len(run["config_digest"]) == 64 and run["horizon"] >= site.recording.end for run in runs))
        self.assertNotIn(harness.PASSWORD.encode(), site.ledger.read_bytes())

    def test_time_that_was_purged_between_two_runs_is_not_covered(self):
        site = self.site()
        recording = site.recording
        stopped, kept_from = recording.start + DAY, recording.start + 6 * DAY - HOUR  # the clocks have changed
        keep_whole(site)
        turn_back(site, stopped)
        site.run("run")
        restore(site)
        site.sql(f"DELETE FROM {{cluster}}_job_table WHERE time_end BETWEEN 1 AND {kept_from - 1}")
        # Jobs 24 and 31 were running at the first run, and were purged before their end was read.
        self.assertIn("purged-unread", site.run("run", "--quiet").stdout)
        for options in (), ("--full",), recording.window:
            self.assertEqual(site.run("run", "--quiet", *options).stdout, "")
            result = site.json("report", "--by", "cluster", *recording.window)
            self.assertEqual(harness.sums(result["rows"]),
                             recording.true_seconds(end=stopped) + recording.true_seconds(start=kept_from))
            self.assertEqual(len(result["not_covered"]), 1)
        site.run("verify")

    def test_a_corrected_time_zone_counts_the_days_anew(self):
        site = self.site("busy-22.05")
        expected = self.one_run(site)
        site.configure(timezone="UTC")
        site.run("run", expect=1)  # slurmdbd's hours are not those of UTC
        site.configure(timezone="Asia/Kolkata")
        self.assertIn("UTC", site.run("report", expect=2).stderr)
        site.run("run")
        self.assert_outcome(site, expected)


class Changes(harness.TestCase):
    """No usage rows are written here. That has a known cause, so the runs exit with 0."""

    def setUp(self):
        self.here = self.empty_site()
        self.db = self.here.db
        self.db.register(T0, "a[1-2]", "gres/gpu=8")

    def night(self, days):
        self.db.rolled_to(T0 + days * DAY)
        self.here.run("run")
        self.here.run("verify")
        return harness.sums(self.here.rows("report", "--by", "job"), "job")

    def test_an_open_job_grows_until_it_ends(self):
        self.db.add_job(1, T0, 0, "a1", "gres/gpu=2")
        self.assertEqual(self.night(1), {1: 2 * DAY})
        self.assertEqual(self.night(20), {1: 40 * DAY})
        self.db.sql(f"UPDATE {{cluster}}_job_table SET time_end = {T0 + 3 * DAY}, state = 3")
        self.assertEqual(self.night(21), {1: 6 * DAY})

    def test_only_the_ranges_that_changed_since_the_first_run_are_read_again(self):
        """The first run sums up most ranges by itself, and later runs have the server do it."""
        fill(self.here, 10001, T0 + 1)
        self.db.sql("""UPDATE {cluster}_job_table SET exit_code = 1 << job_db_inx % 32, derived_es = 'a comment',
                              account = NULL, time_eligible = 1 << 32 + job_db_inx % 3 WHERE job_db_inx < 99;
                       UPDATE {cluster}_job_table SET tres_alloc = '1=4', nodes_alloc = 2, submit_line = 'sbatch'
                        WHERE job_db_inx = 100;
                       UPDATE {cluster}_job_table SET job_name = _latin1 x'e9' WHERE job_db_inx = 6000""")
        self.db.rolled_to(T0 + 2 * DAY)

        def ranges_read_again():
            self.here.run("run")
            ranges = self.here.ledger_sql("SELECT * FROM key_range WHERE checked_by = 0")
            return [(row["first_key"], row["last_key"]) for row in ranges]

        self.here.run("run")
        self.assertEqual(ranges_read_again(), [])
        self.db.sql("UPDATE {cluster}_job_table SET exit_code = 1 WHERE job_db_inx = 7000")
        self.assertEqual(ranges_read_again(), [(5001, 10000)])
        self.assertEqual(ranges_read_again(), [])

    def test_a_runaway_fix_leaves_mod_time_alone_and_is_picked_up(self):
        self.db.add_job(1, T0, 0, "a1", "gres/gpu=2")
        self.db.add_job(2, T0, T0 + 100, "a2", "gres/gpu=1")
        self.assertEqual(self.night(10), {1: 20 * DAY, 2: 100})
        self.db.sql("UPDATE {cluster}_job_table SET time_end = time_start, state = 3 WHERE id_job = 1")
        self.assertEqual(self.night(11), {2: 100})
        self.assertIn("runaway-fixed", finding_ids(self.here))

    def test_records_that_arrive_weeks_late_are_picked_up(self):
        self.db.add_job(1, 0, 0, "None assigned", "", time_submit=T0, state=0)
        self.db.add_job(2, T0, T0 + 100, "a2", "gres/gpu=1")
        self.assertEqual(self.night(20), {2: 100})
        self.db.sql(f"""UPDATE {{cluster}}_job_table SET time_start = {T0 + 50}, time_end = {T0 + 80}, state = 3,
                        nodelist = 'a1', tres_alloc = '{self.db.tres("gres/gpu=4")}' WHERE id_job = 1""")
        self.db.add_job(3, T0 + DAY, T0 + DAY + 7, "a1", "gres/gpu=3")
        self.assertEqual(self.night(21), {1: 120, 2: 100, 3: 21})

    def test_a_late_record_under_an_older_key_is_picked_up(self):
        self.db.add_job(2, T0, T0 + 100, "a2", "gres/gpu=1", job_db_inx=20)
        self.night(20)
        self.db.add_job(1, T0 + DAY, T0 + DAY + 7, "a1", "gres/gpu=3", job_db_inx=10, mod_time=T0 + 20 * DAY + 9)
        self.assertEqual(self.night(21), {1: 21, 2: 100})

    def test_a_run_with_a_window_does_not_pass_over_a_late_record(self):
        self.db.add_job(1, T0, T0 + 100, "a2", "gres/gpu=1")
        self.night(20)
        self.db.add_job(2, T0 + 5 * DAY, T0 + 5 * DAY + 7, "a1", "gres/gpu=3")
        self.db.add_job(3, T0 + 10 * DAY, T0 + 10 * DAY + 5, "a1", "gres/gpu=1")
        self.here.run("run", "--period", "2026-04-11")
        self.assertEqual(self.night(21), {1: 100, 2: 21, 3: 5})

    def test_a_window_with_neither_jobs_nor_sums_long_before_the_oldest_job_is_not_covered(self):
        self.db.add_job(1, T0 + 20 * DAY, T0 + 20 * DAY + 9, "a2", "gres/gpu=1")
        self.db.rolled_to(T0 + 21 * DAY)
        self.assertIn("purged", self.here.run("run", "--period", "2026-04-18").stdout)
        self.assertEqual(len(self.here.json("report", "--period", "2026-04-18")["not_covered"]), 1)

    def test_a_row_that_gets_a_new_key_counts_once(self):
        self.db.add_job(1, T0, 0, "a1", "gres/gpu=2")
        self.db.add_job(2, T0, T0 + 100, "a2", "gres/gpu=1")
        self.night(1)
        self.db.sql(f"UPDATE {{cluster}}_job_table SET job_db_inx = {2**63 + 5} WHERE id_job = 1")
        self.assertEqual(self.night(2), {1: 4 * DAY, 2: 100})

    def test_a_later_job_narrows_an_earlier_one(self):
        self.here.configure(inventory=[self.here.write("nodes.conf", "NodeName=a[1-2] Gres=gpu:4\n")])
        self.db.add_job(1, T0, 0, "a[1-2]", "gres/gpu=5")
        self.night(1)
        self.db.sql(f"UPDATE {{cluster}}_job_table SET time_end = {T0 + 3 * DAY + 90}, state = 3")
        self.db.add_job(2, T0 + 3 * DAY, T0 + 3 * DAY + 60, "a1", "gres/gpu=3")
        self.night(4)
        rows = self.here.rows("report", "--by", "node", "--job", "1", "--period", "2026-04-01")
        self.assertEqual([(row["gpu_seconds_min"], row["gpu_seconds_max"]) for row in rows],
                         [(DAY, DAY), (4 * DAY, 4 * DAY)])

    def proved_seconds(self):
        return [row["gpu_seconds_min"] for row in self.here.rows("report", "--by", "node")]

    def test_a_step_that_arrives_after_its_job_has_ended_narrows_it(self):
        self.here.configure(inventory=[self.here.write("nodes.conf", "NodeName=a[1-2] Gres=gpu:4\n")])
        key = self.db.add_job(1, T0 + DAY - 100, T0 + DAY, "a[1-2]", "gres/gpu=5")
        self.night(1)
        self.assertEqual(self.proved_seconds(), [100, 100])
        self.db.add_step(key, 0, T0 + DAY - 100, T0 + DAY, "a2", "gres/gpu=4")
        self.night(2)
        self.assertEqual(self.proved_seconds(), [100, 400])

    def test_a_corrected_step_of_a_resized_job_reaches_its_later_row(self):
        self.here.configure(inventory=[self.here.write("nodes.conf", "NodeName=a[1-3] Gres=gpu:4\n")])
        key = self.db.add_job(1, T0, T0 + 100, "a[1-3]", "gres/gpu=8", state=RESIZING)
        self.db.add_step(key, 0, T0, 0, "a2", "gres/gpu=4")
        self.db.add_job(1, T0 + 100, T0 + 200, "a[1-2]", "gres/gpu=5")
        self.night(1)
        self.assertEqual(self.proved_seconds(), [200, 800, 300])
        self.db.sql("UPDATE {cluster}_step_table SET nodelist = 'a1'")
        self.night(2)
        self.assertEqual(self.proved_seconds(), [800, 200, 300])

    def test_swapped_cards_keep_the_old_type_for_old_jobs(self):
        def types(inventory, *options):
            self.here.configure(inventory=[self.here.write("nodes.conf", inventory)])
            self.here.run("run", *options)
            return harness.sums(self.here.rows("report", "--by", "node,type"), "node", "type")

        self.db.add_job(1, T0, T0 + 100, "a1", "gres/gpu=1")
        self.db.add_job(2, T0, T0 + 10, "a2", "gres/gpu=1")
        self.db.rolled_to(T0 + DAY)
        old = {("a1", "v100"): 100, ("a2", "v100"): 10}
        self.assertEqual(types("NodeName=a[1-2] Gres=gpu:v100:4\n"), old)
        self.db.add_job(3, T0 + DAY + HOUR, T0 + DAY + HOUR + 7, "a1", "gres/gpu=1")
        self.db.rolled_to(T0 + 2 * DAY)
        self.assertEqual(types("NodeName=a1 Gres=gpu:a100:4\n", "--full"), {**old, ("a1", "a100"): 7})
        self.assertEqual(types("NodeName=a1 Gres=gpu:h100:4\n", "--correct-inventory"), {**old, ("a1", "h100"): 7})


class SeveralClusters(harness.TestCase):
    def add_cluster(self, site, name, created):
        for (table,) in site.sql("SHOW TABLES LIKE '{cluster}\\_%\\_table'"):
            site.sql(f"CREATE TABLE {name}{table.removeprefix(site.db.cluster)} LIKE {table}")
        site.db.insert("cluster_table", name=name, creation_time=created)

    def test_one_without_gpus_or_added_later_does_not_hold_up_a_close(self):
        site = self.site()
        later = site.recording.start + 3 * DAY
        self.add_cluster(site, "annex", later)
        self.assertIn("annex: left out", site.run("run").stdout)
        self.assertEqual(site.json("report", *site.recording.window)["not_covered"], [])
        self.assertIn("not tracked", site.run("run", "--cluster", "annex", expect=3).stderr)
        site.run("close", "--period", "2026-03-27")

        site.db.cluster = "annex"
        site.db.register(later, "x1", "gres/gpu=4")
        site.db.add_job(1, later, later + 100, "x1", "gres/gpu=2")
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", "--by", "cluster", *site.recording.window), "cluster"),
                         {"annex": 200, "dragon": 9132270})
        site.run("close", "--period", "2026-03-28")
        self.assertIn("annex is not covered", site.run("close", "--period", "2026-03-31", expect=2).stderr)
        site.run("verify")


class Cron(harness.TestCase):
    def test_quiet_speaks_once_about_something_new(self):
        site = self.site()
        self.assertIn("held-job", site.run("run", "--quiet").stdout)
        site.sql(f"""UPDATE {{cluster}}_usage_hour_table SET alloc_secs = alloc_secs + 1
                      WHERE id_tres = 1001 AND time_start = {site.recording.end - HOUR}""")
        self.assertIn("unexplained", site.run("run", "--quiet", expect=1).stdout)
        again = site.run("run", "--quiet", expect=1)
        self.assertEqual(again.stdout + again.stderr, "")

    def test_an_old_hour_that_is_rolled_again_is_reconciled_again(self):
        site = self.site()
        site.run("run")
        change = f"""UPDATE {{cluster}}_usage_hour_table SET alloc_secs = alloc_secs + %d, mod_time = %d
                      WHERE id_tres = 1001 AND time_start = {site.recording.start + HOUR}"""
        site.sql(change % (1, site.recording.end + 900))
        site.run("run", expect=1)
        site.sql(change % (-1, site.recording.end + 1800))
        site.run("run")

    def test_a_second_run_exits_5_while_reports_and_captures_work(self):
        site = self.site()
        site.run("run")
        expected = site.rows("report", "--by", "account")
        gate, nodes = site.folder / "gate", site.recording.inventory
        os.mkfifo(gate)
        site.configure(inventory=[{"command": ["sh", "-c", f"cat '{gate}' '{nodes}'"]}])
        first = site.start("run", "--full")
        with open(gate, "w"):  # opens once the first run, holding the ledger, is at its inventory
            self.assertIn("another run", site.run("run", expect=5).stderr)
            self.assertEqual(site.rows("report", "--by", "account"), expected)
            site.run("capture", site.recording.file("scontrol-jobs.txt.gz"))
        first.communicate()
        self.assertEqual(first.returncode, 0)
        for row in site.rows("report", "--by", "node,type"):
            self.assertEqual(row["gpu_seconds_min"], row["gpu_seconds_max"])

    def test_another_writer_makes_a_run_exit_5(self):
        site = self.dump_site()
        site.run("run")
        other = sqlite3.connect(site.ledger)
        self.addCleanup(other.close)
        other.execute("BEGIN IMMEDIATE")
        site.run("run", expect=5)
