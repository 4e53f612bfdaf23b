"""A restored, rebuilt or renamed database neither overwrites nor doubles what the ledger knows."""

import re

import harness
import ledger_claims
from harness import DAY, HOUR, T0
from ledger_claims import Claims, job_seconds, open_errors, run_whatever_it_finds
from slurm_history import History, copy_cluster, rename_cluster
from slurm_rollup import roll_up

WEEKS = "week-22.05", "week-26.05"
CLOSED_DAY = "--period", "2026-03-28"


def by_cluster(site):
    return harness.sums(site.rows("report", "--by", "cluster", *site.recording.window), "cluster")


def without_cluster(rows):
    return [{**row, "cluster": None} for row in rows]


class Case(ledger_claims.TestCase):
    def close_a_day(self, site):
        """Returns a check that the closed day is still what it was."""
        digest = re.findall("[0-9a-f]{64}", site.run("close", *CLOSED_DAY).stdout)[-1]
        rows = without_cluster(site.rows("report", "--by", "job,node,type,account,user", *CLOSED_DAY))

        def check():
            site.run("verify", "--digest", digest)
            report = site.json("report", "--by", "job,node,type,account,user", *CLOSED_DAY)
            self.assertEqual((without_cluster(report["rows"]), report["corrections"]), (rows, []))
            self.assertEqual([period["digest"] for period in report["closed_periods"]], [digest])
        return check

    def small_site(self, created=T0, nodes="a[1-4]", tres="gres/gpu=16", reading_into=None):
        site = self.empty_site()
        site.sql(f"UPDATE cluster_table SET creation_time = {created}")
        site.db.register(created, nodes, tres)
        if reading_into:
            site.ledger = reading_into.ledger
            site.configure(ledger=site.ledger)
        return site


class Restores(Case):
    def read_past_the_backup(self, site, backup, last):
        history = History(site).rewind()
        for night in backup, last:
            history.advance(history.midnights[night])
            site.run("run")
            if night == backup:
                history.back_up()
        return history

    def test_yesterdays_backup_and_one_new_job(self):
        for name in WEEKS:
            for source, site in self.each_source(name):
                with self.subTest(name, source=source):
                    history = self.read_past_the_backup(site, 5, 6)
                    ended = "SELECT job, time_from, time_to FROM jobs WHERE time_to IS NOT NULL"
                    known = site.ledger_sql(ended)
                    history.restore()
                    site.db.add_job(900, history.now + 100, history.now + 700, "a01", "gres/gpu=1,gres/gpu:a100=1")
                    output = site.run("run", "--quiet").stdout
                    self.assertEqual(Claims(site, end=history.now).total, site.recording.true_seconds(end=history.now))
                    still_known = site.ledger_sql(ended)
                    self.assertEqual([row for row in known if row not in still_known], [])
                    self.assertEqual(job_seconds(site)[900], 600)
                    self.assertIn("database-restored", output)
                    self.assert_finding(site, "database-restored", "warning")
                    site.run("verify")

    def test_the_hours_between_the_last_run_and_the_loss_are_not_covered(self):
        for backup, last in (2, 3), (5, 5):
            with self.subTest(backup=backup, last=last):
                site = self.site()
                history = self.read_past_the_backup(site, backup, last)
                history.advance(history.midnights[last] + 14 * HOUR)
                history.restore()
                history.resume()
                history.advance(history.midnights[last + 1])
                site.run("run")
                self.assert_finding(site, "purged-unread", "warning")
                self.assert_not_covered(site, history.midnights[last], history.midnights[last] + 14 * HOUR)

    def test_a_run_on_the_backup_before_anything_new_changes_no_figure(self):
        site = self.site()
        history = self.read_past_the_backup(site, 3, 6)
        history.restore()
        for options in (), ("--full",):
            site.run("run", *options)
            self.assert_true(site, end=history.now)
            self.assert_finding(site, "database-restored", "warning")

    def test_the_week_goes_on_through_a_restore_and_the_fix_of_its_runaways(self):
        for name in WEEKS:
            with self.subTest(name):
                site = self.site(name)
                history = self.read_past_the_backup(site, 1, 4)
                assert_closed_day_stands = self.close_a_day(site)
                history.restore()
                history.resume()
                for night in history.midnights[5:]:
                    history.advance(night)
                    if night == history.midnights[6]:
                        history.fix_runaways()
                    run_whatever_it_finds(site)
                    self.assert_true(site, end=night)
                    self.assert_no_finding(site, "row-vanished")
                assert_closed_day_stands()
                self.assertEqual(open_errors(site), [])

    def test_new_jobs_under_the_keys_of_lost_ones_all_count_with_their_own_steps(self):
        for source in "server", "dump":
            with self.subTest(source):
                site = self.small_site()
                if source == "dump":
                    self.read_from_dumps(site)

                def add(job, key, start, node):
                    site.db.add_job(job, start, start + 1000, node, "gres/gpu=1", job_db_inx=key)
                    site.db.add_step(key, 0, start, start + job, node, "gres/gpu=1")

                add(10, 1, T0, "a1")
                for job in 11, 12, 13:
                    add(job, job - 9, T0 + HOUR, "a2")
                roll_up(site.db, "UTC", T0, T0 + DAY)
                site.run("run")
                site.sql("DELETE FROM {cluster}_job_table WHERE job_db_inx > 1;"
                         "DELETE FROM {cluster}_step_table WHERE job_db_inx > 1")
                for job in 14, 15, 16:
                    add(job, job - 12, T0 + DAY + HOUR, "a3")
                roll_up(site.db, "UTC", T0 + DAY, T0 + 2 * DAY)
                for options in (), ("--full",):
                    site.run("run", *options)
                    nodes = dict(zip(range(10, 17), ["a1", *["a2"] * 3, *["a3"] * 3]))
                    self.assertEqual(harness.sums(site.rows("report", "--by", "job,node"), "job", "node"),
                                     {(job, node): 1000 for job, node in nodes.items()})
                    self.assertEqual(harness.sums(site.rows("report", "--by", "job,step,node"), "job", "node"),
                                     {(job, node): job for job, node in nodes.items()})
                    site.run("verify")
                self.assert_finding(site, "database-restored", "warning")


class Rebuilds(Case):
    def test_the_week_goes_on_in_an_empty_database_with_keys_from_1(self):
        for name in WEEKS:
            with self.subTest(name):
                site = self.site(name)
                history = History(site).rewind()
                history.advance(history.midnights[3])
                site.run("run")
                assert_closed_day_stands = self.close_a_day(site)
                history.rebuild()
                history.advance(history.midnights[4])
                self.assertIn("database-restored", site.run("run", "--quiet").stdout)
                history.advance(history.midnights[7])
                for options in (), ("--full",):
                    site.run("run", *options)
                    self.assert_true(site)
                    assert_closed_day_stands()

    def old_site(self):
        site = self.small_site(tres="gres/gpu=16,gres/gpu:a100=8,gres/gpu:h100=8")
        site.db.add_job(1, T0, T0 + 100, "a1", "gres/gpu=2,gres/gpu:a100=2", account="physics", user="user1")
        roll_up(site.db, "UTC", T0, T0 + DAY)
        site.run("run")
        return site

    def new_site(self, old, nodes):
        """Its first job, key, association and GPU type have the numbers that others had in the old one."""
        site = self.small_site(T0 + 2 * DAY, nodes, "gres/gpu=16,gres/gpu:h100=8,gres/gpu:a100=8", reading_into=old)
        site.db.add_job(1, T0 + 2 * DAY, T0 + 2 * DAY + 7, nodes[0] + "3", "gres/gpu=3,gres/gpu:h100=3",
                        account="biology", user="user2")
        roll_up(site.db, "UTC", T0 + 2 * DAY, T0 + 3 * DAY)
        return site

    def assert_both_count(self, site):
        rows = site.rows("report", "--by", "type,account,user")
        self.assertEqual(harness.sums(rows, "type", "account", "user"),
                         {("a100", "physics", "user1"): 200, ("h100", "biology", "user2"): 21})
        self.assertEqual(Claims(site, T0, T0 + 3 * DAY).gaps, [(T0 + DAY, T0 + 2 * DAY)])
        site.run("verify")

    def test_the_same_name_and_mostly_the_same_nodes_are_the_same_cluster(self):
        site = self.new_site(self.old_site(), "a[1-5]")
        site.run("run")
        self.assert_both_count(site)
        self.assert_finding(site, "database-restored", "warning")

    def test_a_database_that_shares_only_the_name_is_refused_until_it_is_accepted(self):
        old = self.old_site()
        site = self.new_site(old, "b[1-4]")
        before = old.rows("report", "--by", "job,node"), old.ledger_sql("SELECT * FROM findings")
        self.assertIn("--accept-database", site.run("run", expect=3).stderr)
        self.assertEqual((old.rows("report", "--by", "job,node"), old.ledger_sql("SELECT * FROM findings")), before)
        site.run("run", "--accept-database")
        site.run("run")
        self.assert_both_count(site)

    def test_the_database_of_another_site_is_refused(self):
        site = self.site()
        site.run("run")
        own = site.server_source()
        other = self.site("busy-22.05")
        for source in other.server_source(), {"dump": other.recording.dump}:
            with self.subTest(next(iter(source))):
                site.configure(source=source)
                site.run("run", expect=3)
                self.assertEqual(site.ledger_sql("SELECT cluster FROM clusters"), [{"cluster": "dragon"}])
        site.configure(source=own)
        self.assertEqual(site.run("run", "--quiet").stdout, "")
        self.assert_true(site)


class Clusters(Case):
    def two_clusters(self, site):
        """The second has the first one's nodes and job ids, but its jobs were submitted a second earlier."""
        copy_cluster(site.db, "annex", site.recording.start - DAY)
        site.sql("UPDATE annex_job_table SET time_submit = time_submit - 1")
        site.run("run")
        self.assertEqual(by_cluster(site), {"annex": 8666053, "dragon": 8666053})

    def test_one_of_two_is_renamed(self):
        for source, site in self.each_source("week-26.05"):
            with self.subTest(source):
                self.two_clusters(site)
                assert_closed_day_stands = self.close_a_day(site)
                rename_cluster(site.db, "wyvern")
                output = site.run("run", "--quiet").stdout
                self.assertEqual(by_cluster(site), {"annex": 8666053, "wyvern": 8666053})
                self.assertIn("cluster-renamed", output)
                self.assert_finding(site, "cluster-renamed", "warning")
                self.assert_no_finding(site, "cluster-missing")
                assert_closed_day_stands()

    def test_the_only_one_is_renamed_after_a_purge_and_then_gets_its_name_back(self):
        site = self.site()
        history = History(site).rewind()
        history.advance(history.midnights[3])
        site.run("run")
        for night, name in (5, "wyvern"), (7, "dragon"):
            history.purge(history.now - DAY)
            rename_cluster(site.db, name)
            history.advance(history.midnights[night])
            self.assertIn("cluster-renamed", site.run("run", "--quiet").stdout)
            self.assertEqual(by_cluster(site), {name: site.recording.true_seconds(end=history.now)})
        self.assert_true(site)

    def test_an_award_that_names_the_old_name_keeps_its_usage(self):
        site = self.site(awards=[{"id": "A1", "accounts": ["root"], "cluster": "dragon"}])
        site.run("run")
        rename_cluster(site.db, "wyvern")
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", "--by", "award", *site.recording.window), "award"),
                         {"A1": site.recording.true_seconds()})

    def test_a_renamed_cluster_with_a_new_creation_time_is_known_by_its_jobs(self):
        site = self.site()
        site.run("run")
        rename_cluster(site.db, "wyvern")
        site.sql(f"UPDATE cluster_table SET creation_time = {site.recording.end}")
        site.run("run")
        self.assertEqual(by_cluster(site), {"wyvern": 9132270})
        self.assert_true(site)

    def test_one_that_leaves_keeps_its_history_and_may_return(self):
        for source, site in self.each_source("week-26.05"):
            with self.subTest(source):
                self.two_clusters(site)
                tables = [table for table, in site.sql("SHOW TABLES LIKE 'annex\\_%'")]
                site.sql("CREATE TABLE kept SELECT * FROM cluster_table WHERE name = 'annex';"
                         "DELETE FROM cluster_table WHERE name = 'annex';"
                         + "".join(f"RENAME TABLE {table} TO {table}_kept;" for table in tables))
                self.assertIn("cluster-missing", site.run("run", "--quiet").stdout)
                self.assert_finding(site, "cluster-missing", "warning")
                self.assertEqual(by_cluster(site), {"annex": 8666053, "dragon": 8666053})
                site.sql("INSERT INTO cluster_table SELECT * FROM kept;"
                         + "".join(f"RENAME TABLE {table}_kept TO {table};" for table in tables))
                site.run("run")
                self.assert_no_finding(site, "cluster-missing")
                self.assertEqual(by_cluster(site), {"annex": 8666053, "dragon": 8666053})
                site.run("verify")
