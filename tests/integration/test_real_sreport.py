"""The real sreport, run by gpuledger and saved in each of its layouts."""

import itertools
import time
from datetime import datetime, timezone

import harness
from harness import DAY, HOUR
from recording import Recording
from slurm_daemon import Slurmdbd

START = int(time.time()) // DAY * DAY - 3 * DAY
LONG = "gres/gpu:nvidia_a100-sxm4-80gb"
ACCOUNT, USER = "computational_biology", "a_long_login"
HELD = 2 * 50021 + 3 * 777


def iso(offset):
    return datetime.fromtimestamp(START + offset, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


class RealSreport(harness.TestCase):
    window = "--from", iso(0), "--to", iso(2 * DAY)

    @classmethod
    def setUpClass(cls):
        cls.daemon = Slurmdbd()
        cls.addClassCleanup(cls.daemon.close)
        db = cls.daemon.add_cluster("a_long_cluster")
        cls.daemon.run("sacctmgr", "-i", "add", "account", ACCOUNT)
        for partition in [], ["partition=gpu"]:
            cls.daemon.run("sacctmgr", "-i", "add", "user", USER, f"account={ACCOUNT}", *partition)
        cls.daemon.stop()
        plain, in_partition = db.sql(f"SELECT id_assoc FROM {{cluster}}_assoc_table WHERE user = '{USER}' ORDER BY 1")
        db.register(START - HOUR, "a[1-2]", f"cpu=8,gres/gpu=8,{LONG}=8")
        db.add_event("a2", START + 100, START + 7013, f"cpu=4,gres/gpu=4,{LONG}=4")
        db.add_job(1, START + 9000, START + 59021, "a1", f"cpu=1,gres/gpu=2,{LONG}=2", ACCOUNT, USER, id_assoc=plain[0])
        db.add_job(2, START + DAY, START + DAY + 777, "a2", f"cpu=1,gres/gpu=3,{LONG}=3", ACCOUNT, USER,
                   id_assoc=in_partition[0])
        db.sql("DELETE FROM {cluster}_last_ran_table")
        cls.daemon.start()
        cls.daemon.wait_until(lambda: db.sql(f"SELECT 1 FROM {{cluster}}_last_ran_table"
                                             f" WHERE daily_rollup > {START + 2 * DAY}"), "the rollup")
        cls.real = harness.Site(cls.folder(), Recording("week-22.05"), db, timezone="UTC", inventory=None)
        cls.real.run("run")

    def allocated(self, *arguments):
        """The ledger's and sreport's figure for the typed GPUs; for the user's, in the account report."""
        rows = self.real.rows("reconcile", *arguments, env=self.daemon.env)
        self.assertEqual([row for row in rows if row["unexplained"]], [])
        [row] = [row for row in rows if (row["tres"], row["column"], row.get("user", USER)) == (LONG, "allocated", USER)]
        return row["ledger"], row["sreport"]

    def saved(self, options, report, *words):
        text = self.daemon.run("sreport", *options, "-T", f"cpu,gres/gpu,{LONG}", "cluster", report, *words,
                               "cluster=a_long_cluster")
        return "--sreport-file", self.real.write("saved.txt", text)

    def test_gpuledger_runs_it(self):
        self.assertEqual(self.allocated("--sreport", *self.window), (HELD, HELD))
        self.assertEqual(self.allocated("--sreport", "--accounts", *self.window), (HELD, HELD))

    def test_no_rows_is_an_error(self):
        """Asked about a cluster that it does not know, sreport prints what it does for a user who may see nothing."""
        blind = self.real.write("blind.sh", 'exec sreport $(echo "$@" | sed s/cluster=a_long_cluster/cluster=other/)')
        self.real.configure(sreport_command=["sh", blind])
        self.addCleanup(self.real.configure, sreport_command=None)
        for report in (), ("--accounts",):
            with self.subTest(report):
                result = self.real.run("reconcile", *report, *self.window, env=self.daemon.env, expect=3)
                self.assertRegex(result.stderr, "printed no rows.*\\nhint: .*PrivateData")

    def test_every_layout_and_unit(self):
        units = {"seconds": 0, "secper": 0, "minutes": 60, "minper": 60, "hours": HOUR, "hourper": HOUR, "percent": 140}
        reports = ("utilization",), ("AccountUtilizationByUser",), ("AccountUtilizationByUser", "tree")
        layouts = itertools.cycle(([], ["-p"], [], ["-P"]))
        for layout, ((unit, slack), report) in zip(layouts, itertools.product(units.items(), reports)):
            with self.subTest(layout=layout, unit=unit, report=report):
                file = self.saved([*layout, "-t", unit], *report, f"start={iso(0)}", f"end={iso(2 * DAY)}")
                ledger, printed = self.allocated(*file, *["--accounts"] * (report[0] != "utilization"))
                self.assertEqual(ledger, HELD)
                self.assertAlmostEqual(printed, HELD, delta=slack)

    def test_windows_are_rounded_alike(self):
        for start, end in (3 * HOUR + 1769, 9 * HOUR + 1770), (3 * HOUR + 1770, 9 * HOUR + 1769), (15000, 15060):
            with self.subTest(start=start, end=end):
                window = "--from", iso(start), "--to", iso(end)
                file = self.saved(["-P", "-t", "seconds"], "utilization", f"start={iso(start)}", f"end={iso(end)}")
                self.assertEqual(self.allocated(*window, *file), self.allocated(*window, "--tables"))
