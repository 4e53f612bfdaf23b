"""Odd times, a source that stops and edits of old rows leave no wrong figure, in a new ledger or an old one."""

import json
import lzma

import harness
import ledger_claims
from harness import DAY, HOUR, T0
from ledger_claims import Claims, job_seconds, open_findings, run_whatever_it_finds
from ledger_figures import fill, remove_ledger
from slurm_history import USAGE, History, rename_cluster
from slurm_rollup import roll_up

YEAR = 365 * DAY
WEEK_TO_ITS_HORIZON = 9132445  # week-22.05, whose last record is 7 s after its window
# From 24.11 a job's key holds the time in milliseconds, above 10 bits that count.
KEY_STEP_PER_SECOND = 1000 << 10


def total(site, **options):
    return harness.sums(site.rows("report", "--by", "cluster", **options))


class FutureTimes(ledger_claims.TestCase):
    # Each statement moves one time of week-22.05 by the given seconds.
    MOVES = {
        "a finished job's mod_time": "UPDATE {cluster}_job_table SET mod_time = mod_time + %d WHERE id_job = 50",
        "a running job's mod_time": "UPDATE {cluster}_job_table SET mod_time = mod_time + %d WHERE job_db_inx = 412",
        "last_ran": "SET @s = %d; UPDATE {cluster}_last_ran_table SET hourly_rollup = hourly_rollup + @s,"
                    " daily_rollup = daily_rollup + @s, monthly_rollup = monthly_rollup + @s",
    }

    def assert_ignored_and_then_forgotten(self, site, move, seconds):
        site.sql(move % seconds)
        output = site.run("run", "--quiet").stdout
        self.assertEqual(total(site), WEEK_TO_ITS_HORIZON)
        self.assertIn("future-time", output)
        self.assert_finding(site, "future-time", "warning")
        site.run("close", "--period", "2026-Q3", expect=2)
        site.sql(move % -seconds)
        site.run("run")
        self.assertEqual(total(site), WEEK_TO_ITS_HORIZON)
        self.assert_no_finding(site, "future-time")
        self.assert_true(site)

    def test_one_time_a_year_ahead_for_a_night(self):
        for what, move in self.MOVES.items():
            for source, site in self.each_source("week-22.05"):
                with self.subTest(what, source=source):
                    site.run("run")
                    self.assert_ignored_and_then_forgotten(site, move, YEAR)

    def test_one_time_a_month_ahead_at_the_first_run(self):
        for what, move in self.MOVES.items():
            with self.subTest(what):
                self.assert_ignored_and_then_forgotten(self.site(), move, 30 * DAY)

    def test_a_job_that_was_submitted_in_the_future_moves_nothing(self):
        site = self.site()
        site.db.add_job(900, 0, 0, "None assigned", "", state=0, time_submit=T0 + YEAR, mod_time=T0 + YEAR)
        site.run("run")
        self.assertEqual(total(site), WEEK_TO_ITS_HORIZON)
        self.assert_finding(site, "future-time", "warning")

    def test_an_end_in_the_future_is_an_error_until_it_is_repaired(self):
        site = self.site()
        move = "UPDATE {cluster}_job_table SET time_end = time_end + %d WHERE id_job = 50"
        site.sql(move % (30 * DAY))
        self.assertIn("job 50 has ended", site.run("run", "--quiet", expect=1).stdout)
        self.assert_finding(site, "future-time", "error")
        site.sql(move % (-30 * DAY))
        site.run("run")
        self.assert_true(site)

    def test_a_servers_horizon_is_never_later_than_the_clock(self):
        site = self.site()
        clock = site.recording.end + HOUR
        site.sql(f"UPDATE {{cluster}}_job_table SET mod_time = {clock + HOUR} WHERE id_job BETWEEN 50 AND 80")
        site.run("run", env={"SOURCE_DATE_EPOCH": clock})
        self.assertLessEqual(site.ledger_sql("SELECT horizon FROM clusters")[0]["horizon"], clock)
        self.assert_true(site)

    def test_a_real_pause_of_a_month_is_not_taken_for_a_wrong_time(self):
        site = self.empty_site()
        site.db.register(T0, "a1", "gres/gpu=4")
        site.db.add_job(1, T0, T0 + 100, "a1", "gres/gpu=1")
        site.db.add_job(2, T0 + 30 * DAY, T0 + 30 * DAY + 7, "a1", "gres/gpu=3")
        roll_up(site.db, "UTC", T0, T0 + 30 * DAY + HOUR)
        site.run("run")
        claims = Claims(site, T0, T0 + 30 * DAY + HOUR)
        self.assertEqual((claims.total, claims.gaps), (121, []))
        self.assert_no_finding(site, "future-time")

    def test_nights_after_a_key_and_a_usage_row_from_the_future_are_read_as_usual(self):
        site = self.site("week-26.05")
        history = History(site).rewind()
        history.advance(history.midnights[3])
        (key,), = site.sql("SELECT max(job_db_inx) FROM {cluster}_job_table WHERE time_end > 0")
        site.sql("".join(f"UPDATE {{cluster}}_{table}_table SET job_db_inx = {key + 30 * DAY * KEY_STEP_PER_SECOND}"
                         f" WHERE job_db_inx = {key};" for table in ("job", "step")) + f"""
            UPDATE {{cluster}}_job_table SET mod_time = mod_time + {30 * DAY} ORDER BY job_db_inx DESC LIMIT 1;
            UPDATE {{cluster}}_usage_hour_table SET mod_time = mod_time + {30 * DAY}
             WHERE time_start = {history.now - HOUR}""")
        site.run("run")
        for night in history.midnights[4:]:
            history.advance(night)
            run_whatever_it_finds(site)
            self.assert_true(site, end=night)
        site.run("run")
        self.assertEqual(Claims(site).total, 8666053)


class SourceStops(ledger_claims.TestCase):
    def let_pass(self, site, seconds):
        site.ledger_sql("UPDATE run SET started_at = started_at - ?", [seconds])

    def test_a_server_with_nothing_new_for_over_a_day_is_an_error_until_it_goes_on(self):
        site = self.site()
        history = History(site).rewind()
        history.advance(history.midnights[3])
        site.run("run")
        # No two runs in a row are a day apart, but the first and the third are.
        self.let_pass(site, 15 * HOUR)
        site.run("run")
        self.assert_no_finding(site, "source-stopped")
        self.let_pass(site, 15 * HOUR)
        self.assertIn("source-stopped", site.run("run", "--quiet", expect=1).stdout)
        self.assert_finding(site, "source-stopped", "error")
        self.let_pass(site, DAY)
        history.advance(history.midnights[4])
        site.run("run")
        self.assert_no_finding(site, "source-stopped")
        self.assert_true(site, end=history.now)

    def test_the_same_dump_after_two_days_is_a_warning(self):
        site = self.dump_site()
        site.run("run")
        self.assert_no_finding(site, "source-stopped")
        self.let_pass(site, 2 * DAY)
        self.assertIn("source-stopped", site.run("run", "--quiet").stdout)
        self.assert_finding(site, "source-stopped", "warning")

    def test_an_idle_cluster_whose_rollup_goes_on_has_not_stopped(self):
        site = self.empty_site()
        site.db.register(T0, "a1", "gres/gpu=4")
        site.db.add_job(1, T0, T0 + 100, "a1", "gres/gpu=1")
        for start in T0, T0 + 2 * DAY, T0 + 4 * DAY:
            roll_up(site.db, "UTC", start, start + 2 * DAY)
            site.run("run")
            self.let_pass(site, 2 * DAY)
        self.assertEqual(Claims(site, T0, T0 + 6 * DAY).gaps, [])

    def test_time_after_gpus_leave_the_tracked_tres_is_not_covered(self):
        edits, stopped = self.shared_file("cases/tracking-switched-off.sql").read_text(), 1782844200
        for source, site in self.each_source("busy-22.05"):
            with self.subTest(source):
                site.sql(edits)
                run = site.run("run", "--quiet", expect=1)
                self.assert_not_covered(site, stopped, site.recording.end)
                self.assert_true(site, end=stopped)
                self.assertIn("tracking-stopped", run.stdout)
                self.assert_finding(site, "tracking-stopped", "error")
                site.run("close", "--period", "2026-07-01", expect=2)

    def test_a_day_without_tracking_stays_uncovered_once_tracking_is_back(self):
        site = self.empty_site()
        for day, tres in enumerate(("cpu=8,gres/gpu=4", "cpu=8", "cpu=8,gres/gpu=4")):
            start = T0 + day * DAY
            site.sql(f"UPDATE {{cluster}}_event_table SET time_end = {start} WHERE time_end = 0")
            site.db.register(start, "a1", tres)
            site.db.add_job(day + 1, start + 60, start + 160, "a1", tres)
            roll_up(site.db, "UTC", start, start + DAY)
            run_whatever_it_finds(site)
            if day == 1:
                self.assert_finding(site, "tracking-stopped", "error")
        claims = Claims(site, T0, T0 + 3 * DAY)
        self.assertEqual((claims.total, claims.gaps), (800, [(T0 + DAY, T0 + 2 * DAY)]))


class OldRows(ledger_claims.TestCase):
    """Job 50 of week-22.05 held 6 GPUs on the second day."""

    def test_a_return_from_down_that_is_recorded_days_late(self):
        for node, end in ("a02", 1774823760), ("gpu510-17", 1774921320):
            with self.subTest(node):
                site = self.site()
                history = History(site).rewind()
                history.advance(site.recording.start)
                history.follows_recording = False
                site.sql(f"UPDATE coming_event SET time_end = 0 WHERE node_name = '{node}'")
                for night in history.midnights[1:]:
                    history.advance(night)
                    if night > end + 2 * DAY:
                        site.sql(f"UPDATE {{cluster}}_event_table SET time_end = {end} WHERE node_name = '{node}'")
                    site.run("run")
                rows = site.rows("reconcile", "--all", "--tres", "gres/gpu", *site.recording.window)
                self.assertEqual([row["ledger"] for row in rows if row["column"] == "down"], [642152])
                site.run("verify")

    def test_an_edit_of_one_second_is_found_the_next_night_and_so_is_its_repair(self):
        for source, site in self.each_source("week-22.05"):
            with self.subTest(source):
                site.run("run")
                site.sql("UPDATE {cluster}_job_table SET time_end = time_end + 1 WHERE id_job = 50")
                self.assertIn("row-changed", site.run("run", "--quiet", expect=1).stdout)
                self.assertEqual(Claims(site).total, 9132270 + 6)
                site.sql("UPDATE {cluster}_job_table SET time_end = time_end - 1 WHERE id_job = 50")
                site.run("run")
                self.assert_true(site)

    def test_an_edit_that_changes_no_total_is_followed(self):
        site = self.site()
        site.run("run")
        seconds = site.recording.true_seconds("id_job")[50]
        for column, value in ("account", "physics"), ("partition", "moved"):
            with self.subTest(column):
                site.sql(f"UPDATE {{cluster}}_job_table SET `{column}` = '{value}' WHERE id_job = 50")
                site.run("run")
                self.assertEqual(harness.sums(site.rows("report", "--job", "50", "--by", column), column),
                                 {value: seconds})
                self.assert_finding(site, "row-changed", "warning")

    def test_a_deleted_row_is_found_the_next_night_and_stays_counted(self):
        for source, site in self.each_source("week-22.05"):
            with self.subTest(source):
                site.run("run")
                site.sql("CREATE TABLE kept SELECT * FROM {cluster}_job_table WHERE id_job = 50;"
                         "DELETE FROM {cluster}_job_table WHERE id_job = 50")
                self.assertIn("row-vanished", site.run("run", "--quiet", expect=1).stdout)
                self.assert_true(site)
                site.sql("INSERT INTO {cluster}_job_table SELECT * FROM kept")
                site.run("run")
                self.assert_true(site)

    def test_changes_among_thousands_of_old_rows_are_all_found_in_one_night(self):
        site = self.empty_site()
        fill(site, 25000, T0)
        roll_up(site.db, "UTC", T0, T0 + 4 * DAY)
        site.run("run")
        # The first two edits cancel out in any plain sum.
        site.sql("""UPDATE {cluster}_job_table SET time_end = time_end + 1 WHERE id_job = 700;
                    UPDATE {cluster}_job_table SET time_end = time_end - 1 WHERE id_job = 701;
                    DELETE FROM {cluster}_job_table WHERE id_job = 21000""")
        site.run("run", expect=1)
        self.assertEqual({job: seconds for job, seconds in job_seconds(site).items() if seconds != 5}, {700: 6, 701: 4})
        self.assertEqual(total(site), 5 * 25000)
        self.assertCountEqual([finding["id"] for finding in open_findings(site) if finding["id"].startswith("row-")],
                              ["row-changed", "row-changed", "row-vanished"])

    def test_a_full_run_works_out_again_what_was_damaged_in_the_ledger(self):
        site = self.site()
        history = History(site)
        for damage in ("DELETE FROM holding WHERE job IN (SELECT id FROM job WHERE job_id = 50)",
                       "UPDATE node_day SET seconds = seconds + 1, seconds_max = seconds_max + 1"):
            for purged in False, True:
                with self.subTest(damage, purged=purged):
                    remove_ledger(site)
                    history.load()
                    site.run("run")
                    expected = site.rows("report", "--by", "day,node,type")
                    if purged:
                        history.purge(history.midnights[4])
                    site.ledger_sql(damage)
                    site.run("verify", expect=1)
                    site.run("run", "--full")
                    self.assert_true(site)
                    self.assertEqual(site.rows("report", "--by", "day,node,type"), expected)


class WrongLedgersOfFormat1(ledger_claims.TestCase):
    """The recorded ledger is put into the states in which its release left ledgers. One bare run must heal each."""

    FOLDER = harness.ROOT / "tests/data/format-1"
    CUT = 1774908000  # 2026-03-31, four days into the week

    def setUp(self):
        self.here = self.site()
        self.here.ledger.write_bytes(lzma.decompress((self.FOLDER / "ledger.db.xz").read_bytes()))
        self.history = History(self.here)
        # The ledger's source before its purge, and with job 50 as it was recorded.
        self.here.sql((self.FOLDER / "edits.sql").read_text(encoding="utf-8").partition("-- After the closes")[0])
        long_job = {"id_job": 300, "gres": "gpu", "count": 1, "time_start": 1774612800, "time_end": 1774800000}
        self.truth = [*self.here.recording.truth, long_job]

    def edit(self, *statements):
        for statement in statements:
            self.here.ledger_sql(statement)

    def run_that_night(self):
        self.here.run("run", env={"SOURCE_DATE_EPOCH": self.here.recording.end + 2 * HOUR})

    def forget_the_early_jobs(self):
        """As if they had been purged before the first run, and nothing had been closed."""
        self.edit(*(f"DELETE FROM {table}" for table in ("correction", "closed_holding", "closed_job", "closing",
                                                         "revision", "acknowledgement", "finding_origin", "finding")),
                  f"DELETE FROM job WHERE time_end BETWEEN 1 AND {self.CUT - 1}",
                  *(f"DELETE FROM {table} WHERE job NOT IN (SELECT id FROM job)"
                    for table in ("holding", "step_list", "suspension")),
                  f"DELETE FROM node_day WHERE day < {self.CUT}",
                  *(f"DELETE FROM {table} WHERE hour < {self.CUT}" for table in ("balance_hour", "balance_cause")))

    def test_a_horizon_in_the_future(self):
        end = self.here.recording.end
        days = "WITH RECURSIVE later(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM later WHERE n < 180)"
        self.edit(f"UPDATE cluster SET horizon = horizon + {180 * DAY}, hours_rolled_to = {end + 180 * DAY}",
                  f"UPDATE run_cluster SET horizon = horizon + {180 * DAY} WHERE run = 2",
                  f"UPDATE coverage SET time_to = time_to + {180 * DAY}",
                  f"""{days} INSERT INTO day SELECT cluster, time_from + n * {DAY}, time_to + n * {DAY}, 0, 0, 0
                        FROM day, later WHERE time_from = {end}""",
                  f"""{days} INSERT INTO node_day
                      SELECT cluster, day + n * {DAY}, node, gres, type, seconds / 7 * {DAY}, seconds_min / 7 * {DAY},
                             seconds_max / 7 * {DAY}, 0, 0 FROM node_day, later WHERE day = {end}""")
        self.here.run("run")
        self.assertEqual(harness.sums(self.here.rows("report", "--by", "cluster", "--restated")),
                         WEEK_TO_ITS_HORIZON + 187200)
        self.assertEqual(self.here.ledger_sql("SELECT time FROM usage_daily WHERE time > ?", [end]), [])
        self.assert_not_covered(self.here, end + HOUR, end + 180 * DAY)
        self.assert_true(self.here, truth=self.truth)
        self.here.run("close", "--period", "2026-06", expect=2)
        for digest in json.loads((self.FOLDER / "record.json").read_text())["digests"]:
            self.here.run("verify", "--digest", digest)

    def test_days_that_were_loaded_back_and_never_counted(self):
        self.forget_the_early_jobs()
        self.edit(f"UPDATE cluster SET jobs_purged_before = {self.CUT}", f"UPDATE coverage SET time_from = {self.CUT}",
                  f"DELETE FROM day WHERE time_from < {self.CUT}")
        self.run_that_night()
        self.assert_true(self.here, truth=self.truth)

    def test_a_renamed_cluster_whose_history_is_there_twice(self):
        def copy(table, *changes):
            return (f"CREATE TABLE copy AS SELECT * FROM {table}", f"UPDATE copy SET {', '.join(changes)}",
                    f"INSERT INTO {table} SELECT * FROM copy", "DROP TABLE copy")
        self.edit(*copy("cluster", "id = 2", "name = 'wyvern'"), *copy("coverage", "cluster = 2"),
                  *copy("job", "cluster = 2", "id = id + 1000"))
        rename_cluster(self.here.db, "wyvern")
        self.run_that_night()
        self.assertEqual(harness.sums(self.here.rows("report", "--by", "cluster", "--restated")),
                         WEEK_TO_ITS_HORIZON + 187200)

    def assert_purged_days_heal(self):
        self.here.sql(f"DELETE FROM {{cluster}}_job_table WHERE time_end BETWEEN 1 AND {self.CUT - 1}")
        self.run_that_night()
        self.assert_true(self.here, start=self.CUT, truth=self.truth)
        self.here.run("close", "--period", "2026-03-28", expect=2)

    def test_purged_days_that_are_shown_as_covered(self):
        self.forget_the_early_jobs()
        self.assert_purged_days_heal()

    def test_days_with_neither_jobs_nor_sums_that_are_shown_as_covered(self):
        self.forget_the_early_jobs()
        self.edit(*(f"DELETE FROM {table} WHERE time_start < {self.CUT}"
                    for table in ("slurm_usage", "slurm_account_usage")))
        self.history.purge(self.CUT, USAGE)
        self.assert_purged_days_heal()
