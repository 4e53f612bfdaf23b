"""Before 21.08.7 the row of a job that gave up nodes keeps the old total. Every command must bound it."""

import json

import harness
from harness import BATCH, DAY, HOUR, T0

SEVEN = "cpu=3,gres/gpu=7,gres/gpu:a100=7"
RESIZING = 8192
WINDOW = "--period", "2026-04-01"
# Job 1 has 7 GPUs on three nodes of 4 for an hour, of which the batch step shows 3 on a1. It then has a1 and a2 for two
# hours. a2 and a3 had at least one GPU each, so that is 4 to 6 GPUs. Job 2 has one GPU for an hour.
JOB = 19 * HOUR, 15 * HOUR, 19 * HOUR
TOTAL = 20 * HOUR, 16 * HOUR, 20 * HOUR


def bounded(row):
    return row["gpu_seconds"], row["gpu_seconds_min"], row["gpu_seconds_max"]


class ShrunkJob(harness.TestCase):
    schema = "ticket-8952-19.05"

    @classmethod
    def new_site(cls):
        site = cls.empty_site(cls.schema, awards=[{"id": "A1", "accounts": ["physics"]}],
                              rates=[{"type": "a100", "weight": 1, "price": "2.00"}])
        site.configure(inventory=[site.write("slurm.conf", "NodeName=a[1-4] Gres=gpu:a100:4\n")])
        db = site.db
        db.register(T0, "a[1-4]", "cpu=64,gres/gpu=16,gres/gpu:a100=16")
        first = db.add_job(1, T0, T0 + HOUR, "a[1-3]", SEVEN, state=RESIZING)
        db.add_step(first, BATCH, T0, 0, "a1", "gres/gpu=3,gres/gpu:a100=3")
        db.add_job(1, T0, T0 + 3 * HOUR, "a[1-2]", SEVEN, time_submit=T0 + HOUR, time_eligible=T0 + HOUR)
        db.add_job(2, T0, T0 + HOUR, "a4", "gres/gpu=1,gres/gpu:a100=1", account="ml")
        for hour in range(24):
            for name in "gres/gpu", "gres/gpu:a100":
                allocated = {0: 8, 1: 7, 2: 7}.get(hour, 0) * HOUR
                db.insert("{cluster}_usage_hour_table", id_tres=db.tres_ids[name], time_start=T0 + hour * HOUR,
                          mod_time=T0 + (hour + 1) * HOUR, count=16, alloc_secs=allocated,
                          idle_secs=16 * HOUR - allocated)
        db.rolled_to(T0 + DAY, T0, T0)
        return site

    @classmethod
    def setUpClass(cls):
        cls.here = cls.new_site()
        cls.here.run("run")

    def check_reports(self, site):
        for keys, expected in ("job", JOB), ("account", JOB), ("award", JOB), ("type", TOTAL), ("day", TOTAL):
            rows = site.rows("report", "--by", keys, *WINDOW)
            self.assertEqual(max(map(bounded, rows)), expected, keys)
        for keys in "node", "node,type", "account":
            self.assertRegex(site.run("report", "--by", keys, *WINDOW).stdout, r"Total +20.00 +~ +16.00 +20.00")
        self.assertEqual(bounded(site.json("statement", *WINDOW)), TOTAL)

    def test_reports_before_and_after_a_close(self):
        site = self.new_site()
        site.run("run")
        self.check_reports(site)
        site.run("close", *WINDOW)
        self.check_reports(site)
        site.run("verify")
        site.ledger_sql("UPDATE closed_holding SET total_below = NULL")
        self.assertIn("digest", site.run("verify", expect=1).stdout)

    def test_a_statement_bounds_the_cost_and_calls_no_total_exact(self):
        statement = self.here.json("statement", "--award", "A1", *WINDOW)
        self.assertEqual(bounded(statement), JOB)
        self.assertEqual([float(statement[key]) for key in ("cost", "cost_min", "cost_max")], [38, 30, 38])
        page = self.here.run("statement", "--award", "A1", *WINDOW, "--format", "html").stdout
        self.assertIn("the records prove 15.00 to 19.00", page)
        self.assertNotRegex(page, "are (always )?exact")

    def test_the_views(self):
        sums = "SELECT sum(gpu_seconds) AS gpu_seconds, sum(gpu_seconds_min) AS gpu_seconds_min," \
               " sum(gpu_seconds_max) AS gpu_seconds_max FROM "
        self.assertEqual(bounded(self.here.ledger_sql(sums + "jobs WHERE job = 1")[0]), JOB)
        for view in "usage_daily", "usage_hourly":
            self.assertEqual(bounded(self.here.ledger_sql(f"{sums}{view} WHERE node = 'a2'")[0]),
                             (9 * HOUR, 3 * HOUR, 9 * HOUR))

    def test_explain_occupancy_and_export(self):
        before, after = self.here.rows("explain", "1")
        self.assertEqual((bounded(before), before["tres_is_limit"]), ((7 * HOUR,) * 3, False))
        self.assertEqual((bounded(after), after["tres_is_limit"]), ((12 * HOUR, 8 * HOUR, 12 * HOUR), True))
        self.assertIn("an estimate between 28,800 and 43,200", self.here.run("explain", "1").stdout)

        [row] = self.here.rows("occupancy", "--at", "2026-04-01T02:00:00", "--by", "type")
        self.assertEqual([row[key] for key in ("held", "held_min", "held_max", "free")], [6, 4, 6, 10])

        export = self.here.run("export", *WINDOW)
        self.assertIn("gres/gpu=6,gres/gpu:a100=6", export.stdout)
        self.assertIn("is an estimate", export.stderr)

    def test_the_excess_of_sreport_has_a_cause(self):
        rows = self.here.rows("reconcile", "--from", "2026-04-01", "--to", "2026-04-01T05:00:00")
        allocated = [row for row in rows if row["column"] == "allocated"]
        self.assertEqual([(row["ledger"], row["ledger_min"], row["ledger_max"], row["causes"]) for row in allocated],
                         [(*TOTAL, {"shrink-not-recorded": 2 * HOUR})] * 2)
        self.assertIn("job 1", json.dumps(allocated[0]["details"]))

    def test_a_capture_makes_it_exact(self):
        site = self.new_site()
        site.run("capture", input=(
            f"JobId=1 JobName=job\n   UserId=u(1)\n   JobState=RUNNING\n   BatchFlag=1\n   SubmitTime={T0}\n"
            f"   ResizeTime={T0 + HOUR}\n   StartTime={T0}\n   NodeList=a[1-2]\n   NumNodes=2\n   TRES={SEVEN}\n"
            "     Nodes=a1 CPU_IDs=0 Mem=1 GRES=gpu:a100:3(IDX:0-2)\n"
            "     Nodes=a2 CPU_IDs=0 Mem=1 GRES=gpu:a100:2(IDX:0-1)\n   MinCPUsNode=1\n   Command=/job.sh\n"
            "   StdOut=/out\n\n"))
        site.run("run")
        self.assertEqual(bounded(site.rows("report", "--by", "job", "--job", "1", *WINDOW)[0]), (17 * HOUR,) * 3)

    def test_without_the_earlier_row(self):
        site = self.new_site()
        site.sql(f"DELETE FROM {{cluster}}_job_table WHERE state = {RESIZING}")
        site.sql("UPDATE {cluster}_usage_hour_table SET alloc_secs = 3600, idle_secs = 54000 WHERE alloc_secs = 28800")
        site.run("run")
        [row] = site.rows("explain", "1")
        self.assertEqual(bounded(row), (14 * HOUR, 4 * HOUR, 14 * HOUR))

    def test_a_job_that_grew_had_its_earlier_row_overwritten(self):
        site = self.new_site()
        site.sql("DELETE FROM {cluster}_usage_hour_table")
        site.db.add_job(3, T0 + 5 * HOUR, T0 + 6 * HOUR, "a1", "gres/gpu=8", state=RESIZING)
        site.db.add_job(3, T0 + 5 * HOUR, T0 + 7 * HOUR, "a[1-2]", "gres/gpu=8", time_submit=T0 + 6 * HOUR)
        site.run("run")
        self.assertEqual([bounded(row) for row in site.rows("explain", "3")],
                         [(4 * HOUR, HOUR, 4 * HOUR), (8 * HOUR,) * 3])


class ShrunkJobInAnUpgradedDatabase(ShrunkJob):
    schema = "week-26.05"
