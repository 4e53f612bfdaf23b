"""The jobstats record in a job's admin comment places the job, and says how busy its GPUs were."""

import base64
import gzip
import json

import harness
from harness import DAY, HOUR, T0, sums

INVENTORY = "NodeName=a[1-2] Gres=gpu:a100:4\nNodeName=m1 Gres=gpu:a100:1,gpu:t4:3\n"


def record(**nodes):
    """Each keyword is a node, with the mean percent of each of its GPUs."""
    stats = {node: {"cpus": 8, "gpu_utilization": {str(minor): percent for minor, percent in enumerate(gpus, 2)}}
             for node, gpus in nodes.items()}
    return "JS1:" + base64.b64encode(gzip.compress(json.dumps({"nodes": stats}).encode())).decode()


def use(site, keys, *options):
    return {tuple(row[key] for key in keys.split(",")):
            (row["gpu_seconds"], row["measured_gpu_seconds"], row["busy_gpu_seconds"])
            for row in site.rows("report", "--by", keys, *options)}


class Jobstats(harness.TestCase):
    def cluster(self):
        """Job 1 has 5 GPUs on two nodes for 1,000 s. Without a record, the split is an estimate."""
        site = self.empty_site()
        site.configure(inventory=[site.write("slurm.conf", INVENTORY)])
        site.db.register(T0, "a[1-2],m1", "cpu=64,gres/gpu=12")
        site.db.add_job(1, T0, T0 + 1000, "a[1-2]", "gres/gpu=5")
        site.db.rolled_to(T0 + 2 * DAY)
        return site

    def comment(self, site, text):
        site.sql(f"UPDATE {{cluster}}_job_table SET admin_comment = '{text}' WHERE id_job = 1")

    def test_counts_and_utilisation_from_a_server_and_a_dump(self):
        site = self.cluster()
        self.comment(site, record(a1=[50], a2=[100, 100, 12.5, 0]))
        site.db.add_job(2, T0 + DAY - 100, T0 + DAY + 300, "a1", "gres/gpu=2", admin_comment=record(a1=[0, 0]))
        site.db.add_job(3, T0 + HOUR, T0 + HOUR + 60, "a1", "gres/gpu=1", admin_comment="JS1:Short")
        site.db.add_job(4, T0, T0 + 100, "m1", "gres/gpu=4", admin_comment=record(m1=[80, 0, 0, 0]))
        for source in site.server_source(), {"dump": site.dump()}:
            site.ledger.unlink(missing_ok=True)
            site.configure(source=source)
            site.run("run")
            self.assertEqual(use(site, "job,node,basis"), {
                (1, "a1", "captured"): (1000, 1000, 500), (1, "a2", "captured"): (4000, 4000, 2125),
                (2, "a1", "single-node"): (800, 800, 0), (3, "a1", "single-node"): (60, 0, None),
                (4, "m1", "single-node"): (400, 400, 80)})
            self.assertEqual(use(site, "day,node,type"), {
                ("2026-04-01", "a1", "a100"): (1260, 1200, 500), ("2026-04-01", "a2", "a100"): (4000, 4000, 2125),
                ("2026-04-01", "m1", "a100"): (100, 100, 20), ("2026-04-01", "m1", "t4"): (300, 300, 60),
                ("2026-04-02", "a1", "a100"): (600, 600, 0)})
            site.run("verify")
        self.assertIn("a2 holds 4: its jobstats record shows it", site.run("explain", "1").stdout)
        self.assertNotIn("2-5", site.run("explain", "1").stdout)
        self.assertRegex(site.run("report", "--by", "user").stdout, r"Busy %\nuser1 +1.74 +1.72 +0.75 +43.6\n")

    def test_a_record_that_comes_late_stays_and_is_closed_with_its_job(self):
        site = self.cluster()
        self.comment(site, record(a1=[50], a2=[50]))
        site.run("run")
        self.assertEqual(use(site, "basis"), {("estimated",): (5000, 0, None)})
        self.assertNotIn("Busy", site.run("report").stdout)

        self.comment(site, record(a1=[50], a2=[10] * 4))
        site.run("run")
        measured = {("a1",): (1000, 1000, 500), ("a2",): (4000, 4000, 400)}
        self.assertEqual(use(site, "node"), measured)

        self.comment(site, "checked by the help desk")
        site.run("run")
        self.assertEqual(use(site, "node"), measured)

        site.run("close", "--from", "2026-04-01", "--to", "2026-04-02", "--reason", "test")
        self.comment(site, record(a1=[100], a2=[10] * 4))
        site.run("run")
        self.assertEqual(use(site, "node"), measured)
        self.assertEqual(use(site, "node", "--restated")["a1", ], (1000, 1000, 1000))
        site.run("verify")

    def test_scontrol_overrules_it(self):
        site = self.cluster()
        self.comment(site, record(a1=[50], a2=[10] * 4))
        site.run("run")
        site.run("capture", site.write("jobs.txt", (
            f"JobId=1 JobState=RUNNING SubmitTime={T0} StartTime={T0} NodeList=a[1-2] NumNodes=2 "
            "Nodes=a1 GRES=gpu:a100:2(IDX:0-1) Nodes=a2 GRES=gpu:a100:3(IDX:0-2) MinCPUsNode=1 Command=x\n")))
        self.assertEqual(use(site, "node"), {("a1",): (2000, 0, None), ("a2",): (3000, 0, None)})

    def test_records_of_the_truth_place_a_recording_exactly(self):
        site = self.site("busy-22.05", inventory=None)
        held = {}
        for row in site.recording.truth:
            held.setdefault(row["job_db_inx"], {}).setdefault(row["node"], []).extend([25] * row["count"])
        site.sql("".join(f"UPDATE {{cluster}}_job_table SET admin_comment = '{record(**nodes)}' "
                         f"WHERE job_db_inx = {key};" for key, nodes in held.items()))
        site.run("run")
        rows = site.rows("report", "--by", "job,node", *site.recording.window)
        truth = site.recording.true_seconds("id_job", "node")
        for field in "gpu_seconds_min", "gpu_seconds_max", "measured_gpu_seconds":
            self.assertEqual(sums(rows, "job", "node", of=field), truth)
        self.assertEqual(sum(row["busy_gpu_seconds"] for row in rows), sum(truth.values()) / 4)
        self.assertEqual({row["busy_gpu_seconds"] for row in site.rows("report", "--by", "step")}, {None})
