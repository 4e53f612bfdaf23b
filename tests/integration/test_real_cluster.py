"""A job on running Slurm daemons, with gpuledger running scontrol and sreport itself."""

import time
from datetime import datetime, timezone

import harness
from harness import HOUR
from recording import Recording
from slurm_cluster import Cluster

NODES = {"n1": ("a100", 3), "n2": ("h100", 2), "spare": ("a100", 2)}


def iso(moment):
    return datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


class RealCluster(harness.TestCase):
    cluster_class = Cluster

    @classmethod
    def setUpClass(cls):
        first_hour = int(time.time()) // HOUR * HOUR
        cluster = cls.cluster_class(NODES)
        cls.addClassCleanup(cluster.close)
        cls.live = harness.Site(cls.folder(), Recording("week-22.05"), cluster.db, timezone="UTC",
                                inventory=[{"command": "scontrol"}])
        cls.job = cluster.start_job("--nodelist=n1,n2", "--nodes=2", "--gpus=5")
        cls.live.run("run", env=cluster.env)
        cls.live.run("capture", env=cluster.env)
        # A job that ends in the second in which it began has held nothing.
        time.sleep(1)
        start, end = cluster.finish_job(cls.job)
        cls.seconds = end - start

        # Rather than wait for the hour to end, slurmdbd is told to roll it up now. It keeps no note of such a rollup.
        later = end // HOUR * HOUR + HOUR
        cluster.db.sql(f"UPDATE {{cluster}}_last_ran_table SET hourly_rollup = {later}")
        cluster.run("sacctmgr", "-i", "rollup", iso(first_hour), iso(later))
        cls.env = {**cluster.env, "SOURCE_DATE_EPOCH": later + 60}
        cls.hours = range(first_hour, later, HOUR)
        cls.live.run("run", env=cls.env)

    def test_the_capture_places_the_job(self):
        rows = self.live.rows("report", "--job", self.job, "--by", "node,type,basis", env=self.env)
        self.assertEqual([(row["node"], row["type"], row["basis"], row["gpu_seconds"]) for row in rows],
                         [("n1", "a100", "captured", 3 * self.seconds), ("n2", "h100", "captured", 2 * self.seconds)])

    def test_the_inventory_has_a_node_that_ran_nothing(self):
        rows = self.live.ledger_sql("SELECT node, type, gpus, origin FROM capacity ORDER BY node")
        self.assertEqual([tuple(row.values()) for row in rows],
                         [(node, *gpus, "inventory") for node, gpus in NODES.items()])
        [check] = [row for row in self.live.rows("doctor", env=self.env) if row["check"] == "inventory"]
        self.assertEqual(check["detail"], "its totals equal the cluster's registration")

    def test_sreport_agrees(self):
        """sreport reports on an hour that has not ended only if it is asked for that hour alone."""
        rows = [row for hour in self.hours for row in
                self.live.rows("reconcile", "--sreport", "--from", iso(hour), "--to", iso(hour + HOUR), env=self.env)]
        self.assertEqual([row for row in rows if row["unexplained"]], [])
        for tres, count in ("gres/gpu", 5), ("gres/gpu:a100", 3), ("gres/gpu:h100", 2):
            for books in "ledger", "sreport":
                total = sum(row[books] for row in rows if (row["tres"], row["column"]) == (tres, "allocated"))
                self.assertEqual(total, count * self.seconds, (tres, books))
