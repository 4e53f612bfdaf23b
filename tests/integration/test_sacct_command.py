"""`source: {command: sacct}`, with the real sacct and sacctmgr against a real slurmdbd."""

import os
import pwd
import shutil
import time
import unittest

import harness
from harness import DAY, HOUR
from recording import Recording
from slurm_daemon import LiveDatabase, Slurmdbd

TODAY = int(time.time()) // DAY * DAY


class CommandTest(harness.TestCase):
    @classmethod
    def start(cls, *settings, recording=None):
        cls.slurm = Slurmdbd(*settings, recording=recording)
        cls.addClassCleanup(cls.slurm.close)

    def command_site(self, **settings):
        return harness.Site(self.folder(), Recording("week-22.05"), **{"source": {"command": "sacct"}, **settings})

    def environment(self, now):
        return {**self.slurm.env, "SOURCE_DATE_EPOCH": now}


class RecordedWeek(CommandTest):
    """The rows that real slurmctld and slurmd wrote, with a job that was held while it ran."""

    @classmethod
    def setUpClass(cls):
        cls.recording = Recording("week-22.05")
        cls.start(recording=cls.recording)

    def figures(self, site):
        keys = "job,node,type,user,account,qos,partition"
        return site.rows("report", "--by", keys, *self.recording.window)

    def test_it_gives_the_figures_of_the_database_and_explains_sreport(self):
        recording, site, from_dump = self.recording, self.command_site(), self.dump_site()
        from_dump.run("run")
        env = {**self.environment(recording.end + 60), "TZ": recording.timezone}
        site.run("doctor", env=env)
        site.run("run", env=env)
        self.assertEqual(harness.sums(self.figures(site), "job"), recording.true_seconds("id_job"))
        self.assertEqual(self.figures(site), self.figures(from_dump))
        self.assertNotIn("sacct", " ".join(site.json("statement", *recording.window)["cautions"]))

        rows = site.rows("reconcile", *recording.window, "--tres", "gres/gpu", env=env)
        self.assertEqual([row["column"] for row in rows], ["allocated", "down", "planned_down", "idle", "reported"])
        self.assertEqual(rows[0]["causes"],
                         {"held-job": -288000, "job-in-reservation": -61200, "resize-overlap": 24480})
        self.assertEqual([row["unexplained"] for row in rows], [0, 0, 0, 0, 0])

        for each in site, from_dump:
            each.configure(cpu_jobs=True)
            each.run("run", env=env)
        with_cpus = ("report", "--by", "job", "--tres", "cpu,mem,billing", *recording.window)
        self.assertEqual(site.rows(*with_cpus), from_dump.rows(*with_cpus))
        rows = site.rows("reconcile", *recording.window, "--tres", "cpu,mem,billing", env=env)
        self.assertEqual([row["unexplained"] for row in rows], [0] * 15)

        site.configure(source={"dump": recording.dump})
        site.run("run")
        self.assertEqual(self.figures(site), self.figures(from_dump))
        self.assertEqual(site.rows(*with_cpus), from_dump.rows(*with_cpus))
        site.run("reconcile", *recording.window)
        site.run("verify")


class Nights(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.start("PurgeJobAfter=40days")

    def new_cluster(self, name):
        db = self.slurm.add_cluster(name)
        db.register(TODAY - 20 * DAY, "a[1-2]", "cpu=64,gres/gpu=8")
        db.rolled_to(TODAY + 2 * DAY)
        return db, self.command_site(cluster=name, timezone="UTC", inventory=None)

    def night(self, db, site, now, *arguments):
        db.flush()
        self.slurm.stop()  # it reads the TRES only as it starts
        self.slurm.start()
        site.run("run", *arguments, env=self.environment(now))
        return harness.sums(site.rows("report", "--by", "job"), "job")

    def test_it_goes_on_night_by_night(self):
        db, site = self.new_cluster("nightly")
        t0 = TODAY - 20 * DAY
        db.add_job(1, t0, t0 + 600, "a1", "gres/gpu=3", job_name="x\n9|9|forged")
        db.add_job(2, t0, 0, "a1", "gres/gpu=1")
        db.add_job(3, t0, 0, "a2", "gres/gpu=2")
        db.add_job(4, t0 + HOUR, t0 + 2 * HOUR, "a2", "gres/gpu=1", time_eligible=0)
        self.assertEqual(self.night(db, site, t0 + 10 * DAY), {1: 1800, 2: 10 * DAY, 3: 20 * DAY, 4: HOUR})

        db.sql(f"UPDATE nightly_job_table SET state = 3, time_end = {t0 + 10 * DAY + HOUR} WHERE id_job = 2;"
               "UPDATE nightly_job_table SET state = 3, time_end = time_start WHERE id_job = 3")
        db.add_job(5, t0 + 9 * DAY, t0 + 9 * DAY + 100, "a2", "gres/gpu=4")  # its record came a day late
        self.assertEqual(self.night(db, site, t0 + 11 * DAY), {1: 1800, 2: 10 * DAY + HOUR, 4: HOUR, 5: 400})
        self.assertEqual([row["id"] for row in site.rows("findings")], ["runaway-fixed"])
        self.assertEqual(site.rows("explain", "1")[0]["name"], "x\n9|9|forged")
        site.run("verify")

    def test_time_that_a_purge_may_have_reached_is_not_covered(self):
        db, site = self.new_cluster("purging")
        db.add_job(1, TODAY - 60 * DAY, TODAY - 60 * DAY + 1, "a1", "gres/gpu=1")
        db.add_job(2, TODAY - DAY, TODAY - DAY + 1, "a1", "gres/gpu=5")
        self.assertEqual(self.night(db, site, TODAY), {2: 5})
        gaps = site.json("report", "--from", Recording("week-22.05").iso(TODAY - 50 * DAY))["not_covered"]
        self.assertEqual([gap["to"][:10] for gap in gaps], [time.strftime("%F", time.gmtime(TODAY - 40 * DAY))])


@unittest.skipUnless(os.geteuid() == 0, "only root can run it as another user")
class Restricted(CommandTest):
    def test_private_data_is_noticed_and_an_operator_then_reads_the_rest(self):
        self.start("PrivateData=jobs,events,users", "MaxQueryTimeRange=300-00:00:00")
        nobody = pwd.getpwnam("nobody")
        db = self.slurm.add_cluster("private")
        self.slurm.run("sacctmgr", "-i", "add", "account", "physics")
        self.slurm.run("sacctmgr", "-i", "add", "user", "nobody", "account=physics")
        db = LiveDatabase(self.slurm.server, "private")
        t0 = TODAY - 30 * DAY
        db.register(t0, "a1", "cpu=64,gres/gpu=8")
        db.rolled_to(TODAY + 2 * DAY)
        db.add_job(1, t0, t0 + 100, "a1", "gres/gpu=1", user="nobody", id_user=nobody.pw_uid)
        db.add_job(2, t0, t0 + 100, "a1", "gres/gpu=2")
        db.flush()
        self.slurm.stop()
        self.slurm.start()

        site = self.command_site(timezone="UTC", inventory=None)
        os.chown(site.folder, nobody.pw_uid, nobody.pw_gid)
        self.slurm.folder.chmod(0o755)
        (self.slurm.folder / "slurm.conf").chmod(0o644)
        options = {"env": self.environment(TODAY), "user": nobody.pw_uid, "group": nobody.pw_gid,
                   "binary": shutil.copy(harness.GPULEDGER, site.folder)}
        self.assertIn("private-data", site.run("run", expect=1, **options).stdout)
        self.assertEqual(harness.sums(site.rows("report", "--by", "job", **options), "job"), {1: 100})
        self.assertIn("PrivateData", " ".join(site.json("statement", "--period", "yesterday", **options)["cautions"]))

        self.slurm.run("sacctmgr", "-i", "modify", "user", "nobody", "set", "AdminLevel=Operator")
        site.run("run", **options)
        self.assertEqual(harness.sums(site.rows("report", "--by", "job", **options), "job"), {1: 100, 2: 200})
        self.assertNotIn("PrivateData", site.run("statement", "--period", "yesterday", **options).stdout)
