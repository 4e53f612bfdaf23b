"""Placement, explain and occupancy, on what real Slurm wrote and on rows written by hand."""

import subprocess
import sys

import harness
from harness import BATCH, DAY, EXTERN, HOUR, ROOT, T0

CONFLICTS = {"node-over-capacity", "node-not-in-inventory", "type-not-on-node", "step-exceeds-job",
             "step-type-mismatch", "capture-conflict", "nodelist-unreadable"}


class Accuracy(harness.TestCase):
    def test_the_recordings_meet_the_targets(self):
        for name in harness.TRACKED:
            with self.subTest(name):
                result = subprocess.run([sys.executable, ROOT / "scripts/accuracy", harness.Recording(name).folder],
                                        env=harness.environment(), capture_output=True, text=True)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
                lines = [line.strip("| ").split(" | ") for line in result.stdout.splitlines()[2:]]
                scores = {line[1]: [float(cell.rstrip("%")) for cell in line[2:]] for line in lines}
                misplaced, _, proved, _, overfilled = scores["inventory"]
                self.assertEqual(overfilled, 0)
                self.assertLess(misplaced, 1)
                self.assertGreaterEqual(proved, 70 if "19.05" in name else 90)
                self.assertEqual(scores["captures"], [0, 0, 100, 0, 0])


class RecordedWeek(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.week = cls.dump_site()
        cls.week.run("run")

    def test_a_healthy_cluster_has_no_conflicts(self):
        output = self.week.run("findings", "--format", "json").stdout
        self.assertIn("held-job", output)
        self.assertEqual([name for name in CONFLICTS if name in output], [])

    def test_explain_gives_both_rows_of_a_resized_job(self):
        rows = self.week.rows("explain", "4")
        self.assertEqual([[(holding["node"], holding["count"], holding["basis"]) for holding in row["holdings"]]
                          for row in rows],
                         [[("a02", 4, "deduced"), ("a03", 2, "deduced"), ("a04", 1, "deduced")],
                          [("a02", 4, "deduced"), ("a03", 2, "deduced")]])
        self.assertEqual([row["gpu_seconds"] for row in rows], [7 * 12960, 6 * 19440])
        self.assertEqual(rows[0]["nodes_without_steps"], ["a03", "a04"])
        self.assertIn("a02 holds 4: the batch step ran there with 4", self.week.run("explain", "4.batch").stdout)

    def test_explain_refuses_what_is_no_job(self):
        for text, message in (("4x", "is not a job id"), ("99999999999", "is not a job id"), ("4_1", "has no job 4_1"),
                              ("123456", "has no job 123456")):
            self.assertIn(message, self.week.run("explain", text, expect=2).stderr)

    def test_occupancy_matches_the_truth(self):
        recording = self.week.recording
        for time in range(recording.start + HOUR, recording.end, 19 * HOUR):
            running = [row for row in recording.truth if row["time_start"] <= time < row["time_end"]]
            for key in ("node", "type"):
                truth = harness.sums(running, key, "gres", of="count")
                rows = self.week.rows("occupancy", "--at", recording.iso(time), "--by", key)
                self.assertEqual(harness.sums(rows, "gres", of="held"), harness.sums(running, "gres", of="count"))
                for row in rows:
                    self.assertLessEqual(row["held_min"], truth.get((row[key], row["gres"]), 0))
                    self.assertGreaterEqual(row["held_max"], truth.get((row[key], row["gres"]), 0))
                    self.assertEqual(row["held"] + row["down"] + row["free"], row["capacity"])

    def test_occupancy_shows_a_drained_node_in_its_partition(self):
        row = self.week.rows("occupancy", "--at", "2026-03-30T12:00:00", "--by", "partition")[0]
        self.assertEqual([row[key] for key in ("partition", "gres", "down", "capacity")], ["gpu", "gpu", 8, 75])

    def test_nodes_in_a_maintenance_reservation_are_down_in_every_report(self):
        # A reservation with the flag MAINT had h1 and h2, with 8 h100 each, from 15:00 to 20:00. No job ran there.
        start, end = "2026-03-31T16:00:00", "2026-03-31T17:00:00"

        [row] = [row for row in self.week.rows("reconcile", "--from", start, "--to", end)
                 if (row["tres"], row["column"]) == ("gres/gpu:h100", "planned_down")]
        self.assertEqual(row["ledger"], 16 * HOUR)

        [row] = [row for row in self.week.json("statement", "--from", start, "--to", end)["capacity_by_type"]
                 if row["type"] == "h100"]
        self.assertEqual([row[key] for key in ("capacity_gpu_seconds", "down_gpu_seconds", "gpu_seconds")],
                         [16 * HOUR, 16 * HOUR, 0])

        [row] = [row for row in self.week.rows("occupancy", "--at", start, "--by", "type") if row["type"] == "h100"]
        self.assertEqual([row[key] for key in ("capacity", "held", "down", "free", "usable")], [16, 0, 16, 0, 0])

        rows = self.week.ledger_sql("SELECT sreport_column, ledger FROM balance WHERE tres = 'gres/gpu:h100'"
                                    " AND time = strftime('%s', '2026-03-31T16:00+02:00')")
        self.assertEqual(harness.sums(rows, "sreport_column", of="ledger"),
                         {"planned_down": 16 * HOUR, "reported": 16 * HOUR})

    def test_occupancy_before_the_first_record_is_unknown(self):
        result = self.week.run("occupancy", "--at", "2020-01-01", "--format", "csv")
        self.assertIn("not covered", result.stderr)
        self.assertEqual(len(result.stdout.splitlines()), 1)


class RowsByHand(harness.TestCase):
    def site_with(self, nodes, hostlist, tres):
        site = self.empty_site()
        if nodes:
            site.configure(inventory=[site.write("slurm.conf", nodes)])
        site.db.register(T0, hostlist, tres)
        site.db.rolled_to(T0 + HOUR)
        return site

    def test_two_types_in_one_job(self):
        site = self.site_with("NodeName=gpu504-37 Gres=gpu:gtx1080ti:8\nNodeName=gpu510-17 Gres=gpu:rtx2080ti:8\n",
                              "gpu504-37,gpu510-17", "gres/gpu=16,gres/gpu:gtx1080ti=0,gres/gpu:rtx2080ti=0")
        key = site.db.add_job(1, T0 + 34, T0 + 50, "gpu504-37,gpu510-17", "gres/gpu=8")
        site.db.add_step(key, BATCH, T0 + 34, T0 + 50, "gpu504-37")
        site.db.add_step(key, EXTERN, T0 + 34, T0 + 51, "gpu504-37,gpu510-17", "gres/gpu=8")
        site.db.add_step(key, 0, T0 + 36, T0 + 52, "gpu510-17", "gres/gpu=4,gres/gpu:gtx1080ti=4")
        site.run("run")
        row = site.rows("explain", "1")[0]
        self.assertEqual([[holding[key] for key in ("type", "seconds", "min", "max", "basis")]
                          for holding in row["holdings"]],
                         [["gtx1080ti", 64, 1, 4, "estimated"], ["rtx2080ti", 64, 4, 7, "estimated"]])
        self.assertEqual(harness.sums(row["steps"], "step"), {"extern": 128, "0": 56})
        self.assertIn("    gpu504-37 holds an estimated 4:\n"
                      "      at least 1, as a job gets at least one on each of its nodes\n"
                      "      at most 4, as the job has 8 and its other nodes hold at least 4\n",
                      site.run("explain", "1").stdout)
        self.assertIn("at least 4, as step 0 ran there with 4", row["holdings"][1]["evidence"])
        self.assertIn("step-type-mismatch", site.run("findings", "--format", "json").stdout)

    def test_shards_at_the_horizon(self):
        site = self.site_with("NodeName=gpu03 Gres=gpu:p40:6,gpu:rtx:2,shard:48\n", "gpu03", "gres/gpu=8,gres/shard=48")
        site.db.add_job(1, T0, 0, "gpu03", "gres/shard=15")
        site.db.add_job(2, T0 + HOUR, 0, "gpu03", "gres/shard=6")
        site.db.add_job(3, T0, T0 + HOUR, "gpu03", "gres/gpu=1")
        site.run("run")
        self.assertEqual([[row[key] for key in ("node", "gres", "held", "capacity", "gpu_equivalents")]
                          for row in site.rows("occupancy")],
                         [["gpu03", "gpu", 0, 8, 0], ["gpu03", "shard", 21, 48, 3.5]])
        self.assertIn("54,000 shard-seconds", site.run("explain", "1").stdout)

    def test_whole_gpus_and_shards_block_each_other(self):
        site = self.site_with("NodeName=s1 Gres=gpu:p40:6,gpu:rtx:2,shard:48\n"
                              "NodeName=s2 Gres=gpu:p40:6,gpu:rtx:2,shard:p40:36\n", "s[1-2]", "gres/gpu=16")
        site.db.add_job(1, T0, 0, "s1", "gres/shard=21")
        site.db.add_job(2, T0, 0, "s1", "gres/gpu=1")
        site.db.add_job(3, T0, 0, "s2", "gres/gpu=3,gres/gpu:p40=1,gres/gpu:rtx=2")
        site.run("run")
        self.assertEqual([(row["free"], row["usable"]) for row in site.rows("occupancy")],
                         [(7, 3), (27, 21), (5, 5), (36, 30)])

    def test_no_bound_of_occupancy_exceeds_the_node(self):
        site = self.site_with("NodeName=a[1-3] Gres=gpu:a100:4\n", "a[1-3]", "gres/gpu=12")
        site.db.add_job(1, T0, T0 + HOUR, "a[1-2]", "gres/gpu=4")
        site.db.add_job(2, T0, T0 + HOUR, "a[2-3]", "gres/gpu=4")
        site.run("run")
        self.assertEqual([row["held_max"] for row in site.rows("occupancy", "--at", "2026-04-01T00:30:00")], [3, 4, 3])

    def test_what_a_neighbour_does_weeks_later_leaves_the_ledger_whole(self):
        site = self.site_with("NodeName=a[1-2] Gres=gpu:a100:4\n", "a[1-2]", "gres/gpu=8")
        key = site.db.add_job(1, T0, 0, "a1", "gres/gpu=3")
        site.db.add_job(2, T0 + 2 * DAY, T0 + 2 * DAY + HOUR, "a[1-2]", "gres/gpu=5")
        site.db.rolled_to(T0 + 12 * DAY)
        site.run("run")
        site.db.add_step(key, 0, T0 + 13 * DAY, 0, "a1", "gres/gpu=3")
        site.sql(f"UPDATE {{cluster}}_job_table SET time_end = {T0 + 14 * DAY}, mod_time = time_end WHERE id_job = 1")
        site.run("run")
        site.run("verify")

    def test_ids_names_and_unknown_capacity(self):
        site = self.site_with(None, "a1", "gres/gpu=8")
        site.db.add_job(11, T0, 0, "a1", "gres/gpu=1", id_array_job=10, id_array_task=0, job_name="a\nJob 9\x1b[2J")
        site.db.add_job(10, T0, 0, "a1", "gres/gpu=1", id_array_job=10, id_array_task=1)
        site.db.add_job(21, T0, 0, "a1", "gres/gpu=1", het_job_id=20, het_job_offset=1)
        site.run("run")
        for text, jobs in (("10", [10, 11]), ("10_0", [11]), ("11", [11]), ("20+1", [21]), ("20", [21])):
            self.assertEqual(sorted(row["job"] for row in site.rows("explain", text)), jobs)
        self.assertIn(r"a\nJob 9\x1b[2J", site.run("explain", "10_0").stdout)
        self.assertEqual([(row["held"], row["free"], row["capacity"]) for row in site.rows("occupancy")],
                         [(3, None, None)])
