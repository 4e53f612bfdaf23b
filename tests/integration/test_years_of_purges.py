"""Purges and archive loads: the ledger keeps what it read, and covers only hours whose jobs it has.

week-22.05 is purged by submit time and its usage by start; week-26.05 by end, and its usage by mod_time. Each has
a job that was held as it ran on the fifth day. No sum shows that job, so no test purges it before it is read.
"""

import itertools

import harness
import ledger_claims
from harness import DAY, HOUR
from ledger_claims import Claims, open_findings
from ledger_figures import remove_ledger
from slurm_database import COMPLETED
from slurm_history import JOBS, TABLES, USAGE, History
from slurm_rollup import roll_up

WEEKS = {"week-22.05": 9132270, "week-26.05": 8666053}
PURGES = {"jobs": JOBS, "everything": TABLES}


def whole_from(site):
    """The time from which the database has all of the recording's jobs, and the usage rows that show it."""
    recording = site.recording
    keys = {key for key, in site.sql("SELECT job_db_inx FROM {cluster}_job_table")}
    rolled = {hour for hour, in site.sql("SELECT DISTINCT time_start FROM {cluster}_usage_hour_table")}
    return max([row["time_end"] for row in recording.truth if row["job_db_inx"] not in keys]
               + [hour + HOUR for hour in range(recording.start, recording.end, HOUR) if hour not in rolled])


def figures(site):
    """All that a purge must leave alone."""
    return {"usage": site.rows("report", "--by", "day,job,node,type"), "steps": site.rows("report", "--by", "job,step"),
            "balance": site.ledger_sql("SELECT * FROM balance ORDER BY time, tres, sreport_column"),
            "findings": sorted((finding["id"], finding["time_from"]) for finding in open_findings(site))}


class Case(ledger_claims.TestCase):
    def assert_quiet_night(self, site, expected):
        self.assertEqual(site.run("run", "--quiet").stdout, "")
        for name, found in figures(site).items():
            self.assertTrue(found == expected[name], f"changed: {name}")
        site.run("verify")


class BeforeTheFirstRun(Case):
    def test_coverage_starts_where_the_jobs_are_whole_and_grows_when_they_are_loaded_back(self):
        for (name, seconds), (what, tables) in itertools.product(WEEKS.items(), PURGES.items()):
            for source, site in self.each_source(name):
                with self.subTest(name, purged=what, source=source):
                    history = History(site)
                    history.purge(history.midnights[3], tables)
                    site.run("run")
                    self.assert_true(site, start=whole_from(site))
                    site.run("close", "--period", "2026-03-28", expect=2)
                    history.load()
                    site.run("run")
                    self.assertEqual(Claims(site).total, seconds)
                    self.assert_true(site)
                    self.assert_no_finding(site, "purged-unread", "jobs-purged")
                    site.run("close", "--period", "2026-03-28")

    def test_a_load_of_only_the_first_day_does_not_cover_the_days_after_it(self):
        for name in WEEKS:
            with self.subTest(name):
                site = self.site(name)
                history = History(site)
                history.purge(history.midnights[3])
                history.load(end=history.midnights[1])
                site.run("run")
                self.assert_true(site, start=whole_from(site))

    def test_jobs_that_were_loaded_for_one_night_stay_counted(self):
        site = self.site("week-26.05")
        history = History(site)
        history.purge(history.midnights[3])
        site.run("run")
        history.load()
        site.run("run")
        self.assert_true(site)
        expected = figures(site)
        history.purge(history.midnights[3])
        self.assert_quiet_night(site, expected)

    def test_real_purges(self):
        for name, dump in itertools.product(("campus-22.05", "campus-25.05", "campus-26.05"),
                                            ("purged.sql.gz", "purged-with-usage.sql.gz")):
            site = self.corpus_site(name, dump)
            for source in site.server_source(), {"dump": site.recording.dump}:
                with self.subTest(name, dump=dump, source=next(iter(source))):
                    remove_ledger(site)
                    site.configure(source=source)
                    ledger_claims.run_whatever_it_finds(site)
                    self.assert_true(site, start=whole_from(site))
                    self.assertEqual(ledger_claims.open_errors(site), [])

    def test_a_site_that_keeps_no_sums(self):
        site = self.site("week-26.05")
        history = History(site)
        history.purge(history.midnights[3], JOBS)
        history.purge(2**40, USAGE)
        site.run("run")
        self.assert_not_covered(site, history.midnights[0], history.midnights[3])
        self.assert_true(site, start=history.midnights[4])

    def test_sums_that_were_purged_or_restored_away_are_not_held_against_the_rest(self):
        for name, dumps in (("upgrade-23.11-24.11", ("nights/2026-09-30T01.sql.gz", "purged-with-usage.sql.gz")),
                            ("campus-22.05", ("nights/2026-10-01T01.sql.gz", "nights/2026-09-30T01.sql.gz"))):
            with self.subTest(name):
                recording = harness.Recording(self.shared_file(f"corpus/{name}"))
                site = harness.Site(self.folder(), recording)
                for dump in dumps:
                    site.configure(source={"dump": recording.file(dump)})
                    site.run("run")
                self.assertEqual(ledger_claims.open_errors(site), [])

    def test_one_old_row_does_not_cover_the_200_days_after_it(self):
        for source, site in self.each_source("week-22.05"):
            with self.subTest(source):
                start = site.recording.start
                old = start - 200 * DAY
                site.sql(f"""UPDATE cluster_table SET creation_time = {old - DAY};
                             UPDATE {{cluster}}_event_table SET time_start = {old - DAY} WHERE node_name = ''""")
                site.db.add_job(900, old, old + 100, "a01", "gres/gpu=1,gres/gpu:a100=1")
                ledger_claims.run_whatever_it_finds(site)
                self.assert_not_covered(site, old + DAY, start - DAY)
                site.run("close", "--period", "2026-01", expect=2)
                self.assert_true(site)
                self.assertEqual(ledger_claims.open_errors(site), [])


class BetweenRuns(Case):
    def test_a_purge_and_a_load_of_its_first_day_change_nothing(self):
        for name, (what, tables) in itertools.product(WEEKS, PURGES.items()):
            for source, site in self.each_source(name):
                with self.subTest(name, purged=what, source=source):
                    history = History(site)
                    site.run("run")
                    expected = figures(site)
                    history.purge(history.midnights[5], tables)
                    self.assert_quiet_night(site, expected)
                    history.load(end=history.midnights[1])
                    self.assert_quiet_night(site, expected)
                    site.run("run", "--full")
                    self.assert_quiet_night(site, expected)

    def test_no_rollup_is_advised_for_time_whose_jobs_are_purged(self):
        site = self.site("week-26.05")
        history = History(site)
        site.sql(f"DELETE FROM {{cluster}}_usage_hour_table WHERE time_start = {history.midnights[1]}")
        window = "--from", "2026-03-28", "--to", "2026-03-28T12:00"
        ledger_claims.run_whatever_it_finds(site)
        self.assertIn("sacctmgr rollup", site.start("reconcile", *window).communicate()[0])
        history.purge(history.midnights[3])
        ledger_claims.run_whatever_it_finds(site)
        self.assertNotIn("sacctmgr rollup", site.start("reconcile", *window).communicate()[0])

    def test_each_table_has_a_cutoff_of_its_own(self):
        for name in WEEKS:
            with self.subTest(name):
                site = self.site(name)
                history = History(site)
                site.run("run")
                expected = figures(site)
                for day, tables in (6, ["step"]), (5, USAGE), (2, ["job"]), (6, ["event", "resv", "suspend"]):
                    history.purge(history.midnights[day], tables)
                    site.run("run", "--full")
                    self.assert_quiet_night(site, expected)

    def test_a_site_that_purges_every_night_has_all_its_history(self):
        for name in WEEKS:
            with self.subTest(name):
                site = self.site(name)
                history = History(site).rewind()
                for night in history.midnights[1:]:
                    history.advance(night)
                    history.purge(night - 3 * DAY, TABLES)
                    site.run("run")
                self.assert_true(site)

    def test_jobs_purged_during_missed_nights_are_a_warning_until_they_are_loaded_back(self):
        for name in WEEKS:
            with self.subTest(name):
                site = self.site(name)
                history = History(site).rewind()
                history.advance(history.midnights[1])
                site.run("run")
                history.advance(history.midnights[7])
                history.purge(history.midnights[3])
                site.run("run")
                self.assert_finding(site, "purged-unread", "warning")
                self.assert_true(site, end=history.midnights[1])
                self.assert_true(site, start=whole_from(site))
                history.load()
                site.run("run")
                self.assert_true(site)
                self.assert_no_finding(site, "purged-unread")

    def test_a_deleted_reservation_that_goes_before_older_ones_is_no_finding(self):
        for source, site in self.each_source("week-26.05"):
            with self.subTest(source):
                history = History(site)
                site.sql("UPDATE {cluster}_resv_table SET deleted = 1 WHERE resv_name = 'demo'")
                site.run("run")
                expected = figures(site)
                history.purge(history.midnights[2], ["resv"])
                self.assertCountEqual(site.sql("SELECT resv_name FROM {cluster}_resv_table"),
                                      [("service",), ("deadline",)])
                self.assert_quiet_night(site, expected)
                site.run("run", "--full")
                self.assert_quiet_night(site, expected)


class AnOldPendingRunaway(Case):
    """Its fix gives it an end before that of every job that the purge took."""

    def site_with_runaway(self, name):
        site = self.site(name)
        submitted = site.recording.start + 60
        site.db.add_job(900, 0, 0, "None assigned", "", state=0, time_submit=submitted, time_eligible=submitted + 1,
                        mod_time=submitted)
        return site, History(site)

    def purge_and_fix(self, site, history):
        history.purge(history.midnights[3], JOBS)
        site.sql(f"UPDATE {{cluster}}_job_table SET time_end = time_eligible, state = {COMPLETED} WHERE id_job = 900")

    def test_nothing_changes(self):
        for name in WEEKS:
            with self.subTest(name):
                site, history = self.site_with_runaway(name)
                site.run("run")
                expected = figures(site)["usage"]
                self.purge_and_fix(site, history)
                for options in (), ("--full",):
                    site.run("run", *options)
                    self.assert_no_finding(site, "row-vanished")
                    self.assertEqual(figures(site)["usage"], expected)
                self.assert_true(site)

    def test_the_rollup_that_the_fix_starts_takes_no_hour_away(self):
        for name in WEEKS:
            with self.subTest(name):
                site, history = self.site_with_runaway(name)
                site.run("run")
                self.purge_and_fix(site, history)
                site.sql("".join(f"DELETE FROM {{cluster}}_{table}_table;" for table in USAGE if "assoc" in table))
                roll_up(site.db, site.recording.timezone, site.recording.start, site.recording.end + HOUR)
                site.run("run")
                self.assert_true(site)

    def test_a_first_run_does_not_take_the_purged_days_for_covered(self):
        for name in WEEKS:
            with self.subTest(name):
                site, history = self.site_with_runaway(name)
                self.purge_and_fix(site, history)
                ledger_claims.run_whatever_it_finds(site)
                self.assert_true(site, start=whole_from(site))
                self.assertEqual(ledger_claims.open_errors(site), [])
