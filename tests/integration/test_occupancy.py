"""An operator's questions: occupancy over time and by job, and each job's CPUs and memory."""

import csv
import fcntl
import functools
import json
import random
import re
import shlex
from datetime import datetime
from zoneinfo import ZoneInfo

import harness
from harness import DAY, HOUR, T0, sums

GUIDE = harness.ROOT / "docs/guides/operator-questions.md"


def epoch(row):
    return int(datetime.fromisoformat(row["at"]).timestamp())


def expand(nodes):
    names = []
    for prefix, ranges in re.findall(r"([^,\[]+)(?:\[([\d,-]+)\])?", nodes):
        names += [f"{prefix}{number:0{len(first)}}" for first, last in re.findall(r"(\d+)(?:-(\d+))?", ranges)
                  for number in range(int(first), int(last or first) + 1)] or [prefix]
    return names


def numbers(ranges):
    return {int(name[1:]) for name in expand(f"n[{ranges}]")}


@functools.cache
def scontrol_showed(name):
    """For each job, when each of its allocations began, and each node's CPU_IDs, Mem and GRES in it."""
    recording, jobs = harness.Recording(name), {}
    for job, text in re.findall(r"(?ms)^JobId=(\d+)(.*?)(?=^JobId=|\Z)", recording.text("scontrol-jobs.txt.gz")):
        began = max(datetime.fromisoformat(time).replace(tzinfo=ZoneInfo(recording.timezone)).timestamp()
                    for time in re.findall(r"\b(?:Start|Resize)Time=(\S+)", text))
        groups = re.findall(r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", text)
        jobs.setdefault(int(job), {})[began] = {node: (ids, int(memory), gres)
                                                for nodes, ids, memory, gres in groups for node in expand(nodes)}
    return jobs


def allocation(recording, job, time):
    by_start = scontrol_showed(recording.name)[job]
    return by_start[max(began for began in by_start if began <= time)]


def true_held(recording, moments, *keys, nodes=None):
    """By the moment and columns of truth.csv."""
    return sums([{**row, "time": time} for row in recording.truth if nodes is None or row["node"] in nodes
                 for time in moments if row["time_start"] <= time < row["time_end"]], "time", *keys, of="count")


def series(site, every, *options):
    return [{**row, "time": epoch(row)}
            for row in site.rows("occupancy", *site.recording.window, "--every", str(every), *options)]


class Recordings(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.week, cls.busy = (cls.dump_site(name) for name in harness.BUNDLED)
        cls.captured = [cls.dump_site(name) for name in ("week-22.05", "week-26.05", "ticket-8952-19.05")]
        for site in cls.captured:
            site.run("capture", site.recording.file("scontrol-jobs.txt.gz"))
        for site in cls.week, cls.busy, *cls.captured:
            site.run("run")

    def test_each_moment_of_a_series_is_what_at_gives(self):
        for seed in range(8):
            draw = random.Random(seed)
            site = draw.choice([self.week, self.busy, self.captured[0]])
            recording = site.recording
            options = ["--by", ("node", "type", "partition", "job")[seed % 4]]
            if seed >= 4:
                options += ["--nodes", ",".join(draw.sample(sorted({row["node"] for row in recording.truth}), 4))]
            # Moments on the very second at which a job starts or ends are the likeliest to go wrong.
            edge = draw.choice([time for row in recording.truth for time in (row["time_start"], row["time_end"])])
            every = draw.choice([1, 61, 900, HOUR, 7 * HOUR, DAY + 1])
            moments = range(edge - every * draw.randrange(1, 40), edge + every * draw.randrange(1, 40), every)
            rows = site.rows("occupancy", "--from", recording.iso(moments.start), "--to", recording.iso(moments.stop),
                             "--every", str(every), *options)
            self.assertLessEqual({epoch(row) for row in rows}, set(moments))
            for time in edge, *draw.sample(moments, 2):
                with self.subTest(seed=seed, time=time):
                    self.assertEqual([row for row in rows if epoch(row) == time],
                                     site.rows("occupancy", "--at", recording.iso(time), *options))

    def test_a_series_has_the_true_counts(self):
        site = self.captured[0]
        moments = range(site.recording.start, site.recording.end, 1800)
        self.assertEqual(sums(series(site, "30m"), "time", "node", "gres", of="held"),
                         true_held(site.recording, moments, "node", "gres"))
        self.assertEqual(sums(series(site, "30m", "--by", "job"), "time", "job", "user", "node", "gres", of="held"),
                         true_held(site.recording, moments, "id_job", "user", "node", "gres"))

    def test_the_truth_on_some_nodes_lies_within_the_bounds(self):
        recording = self.busy.recording
        nodes = sorted({row["node"] for row in recording.truth})[::2]
        truth = true_held(recording, range(recording.start, recording.end, HOUR), "gres", "type", nodes=nodes)
        rows = [row for row in series(self.busy, "1h", "--by", "type", "--nodes", ",".join(nodes))
                if row["gres"] == "gpu"]
        self.assertTrue([row for row in rows if row["held_min"] < row["held_max"]])
        self.assertEqual([row for row in rows
                          if not row["held_min"] <= truth.get((row["time"], "gpu", row["type"]), 0) <= row["held_max"]],
                         [])

    def test_devices_cpus_and_memory_are_as_scontrol_wrote_them(self):
        for site in self.captured:
            rows = series(site, "1h", "--by", "job")
            self.assertGreater(len(rows), 300)
            for row in rows:
                ids, memory, gres = allocation(site.recording, row["job"], row["time"])[row["node"]]
                self.assertEqual((row["cpu_ids"], row["cpus"], row["memory_mb"]), (ids, len(numbers(ids)), memory), row)
                if row["gres"] == "gpu":
                    shown = numbers(",".join(re.findall(r"IDX:([\d,-]+)", gres)))
                    self.assertEqual(len(numbers(row["indexes"]) & shown), row["held"], row)

    def test_without_a_capture_only_a_single_node_has_cpus_and_memory(self):
        kinds = set()
        for row in series(self.week, "1h", "--by", "job"):
            nodes = allocation(self.week.recording, row["job"], row["time"])
            ids, memory, _ = nodes[row["node"]]
            self.assertEqual((row["indexes"], row["cpu_ids"], row["cpus"], row["memory_mb"]),
                             (None, None, len(numbers(ids)), memory) if len(nodes) == 1 else (None,) * 4, row)
            kinds.add(len(nodes) == 1)
        self.assertEqual(kinds, {True, False})

    def test_explain_has_each_nodes_cpus_and_memory(self):
        site = self.captured[0]
        [row] = site.rows("explain", "178")
        [nodes] = scontrol_showed(site.recording.name)[178].values()
        self.assertEqual({node["node"]: (node["cpu_ids"], node["memory_mb"]) for node in row["nodes"]},
                         {name: shown[:2] for name, shown in nodes.items()})
        [row] = self.week.rows("explain", "178")
        self.assertEqual((row["nodes"], row["cpus"], row["memory_mb"]), ([], 3, 3000))

    def test_json_gives_what_the_text_showed(self):
        site = self.dump_site("campus-26.05")
        site.run("capture", harness.ROOT / "tests/data/command-json/scontrol-jobs-26.05.json.gz")
        site.run("run")
        shown = {(row["job"], row["node"]): (row["cpu_ids"], row["memory_mb"])
                 for row in site.rows("occupancy", "--by", "job")}
        # From `scontrol -d show job` in the same recording.
        self.assertEqual([shown[key] for key in ((168, "lab1"), (180, "a2"), (181, "a2"), (181, "a4"))],
                         [("28-31", 4000), ("1", 114688), ("2", 1000), ("0", 1000)])

    def test_the_view_agrees_with_the_command(self):
        for site in self.week, self.busy:
            view = site.ledger_sql("SELECT * FROM occupancy_hourly WHERE time >= ? AND time < ?",
                                   (site.recording.start, site.recording.end))
            rows = series(site, "1h")
            for column in "held", "down", "free", "capacity":
                self.assertTrue(site is self.busy or sums(rows, of=column))
                self.assertEqual(sums(view, "time", "node", "gres", of=column),
                                 sums(rows, "time", "node", "gres", of=column), column)
            low, high = (sums(view, "time", "node", "gres", of=column) for column in ("held_min", "held_max"))
            truth = true_held(site.recording, {row["time"] for row in view}, "node", "gres")
            self.assertEqual([key for key in {*truth, *low}
                              if not low.get(key, 0) <= truth.get(key, 0) <= high.get(key, 0)], [])

    def test_the_page_has_a_chart_and_the_true_means(self):
        site = self.captured[0]
        page = site.run("occupancy", *site.recording.window, "--every", "10m", "--by", "type", "--format=html").stdout
        moments = range(site.recording.start, site.recording.end, 600)
        truth = true_held(site.recording, moments, "gres", "type")
        held = [truth.get((time, "gpu", "h100"), 0) for time in moments]
        cells = re.findall(r">([^<]+)</td>", re.search(r"<tr><td[^>]*>h100<.*", page)[0])
        self.assertEqual(cells[:4], ["h100", "16", f"{sum(held) / len(held):.2f}", str(max(held))])
        self.assertEqual(page.count('<figure class="levels">'), 3)  # GPUs, shards and MPS
        self.assertIn("the mean of 3 moments", page)

    def test_time_that_is_not_covered_has_no_rows(self):
        result = self.week.json("occupancy", "--from", "2026-03-26T22:00", "--to", "2026-03-27T02:00")
        self.assertEqual(sorted({row["at"][11:16] for row in result["rows"]}), ["00:00", "01:00"])
        self.assertEqual([gap["from"] for gap in result["not_covered"]], ["2026-03-26T22:00:00+01:00"])
        self.assertEqual(self.week.rows("occupancy", "--every", "6h")[0]["at"], "2026-03-27T00:00:00+01:00")

    def test_pseudonyms_are_those_of_reports(self):
        hidden = {row["job"]: row["user"] for row in self.week.rows("report", "--by", "job,user", "--pseudonyms")}
        rows = series(self.week, "6h", "--by", "job", "--pseudonyms") + self.week.rows("explain", "178", "--pseudonyms")
        self.assertEqual([row for row in rows if row["user"] != hidden[row["job"]]], [])
        self.assertNotRegex(json.dumps(rows) + self.week.run("explain", "178", "--pseudonyms").stdout,
                            r"user\d|finetune")

    def test_bad_requests(self):
        for options, message in {"--period 2026 --every 1m": "525,600 moments, and the limit is 200,000",
                                 "--every 0": "not a duration", "--every 1.5h": "not a duration",
                                 "--at 2026-03-30 --every 1h": "--at cannot go with",
                                 "--by user": "unknown key", "--nodes a[1": "--nodes"}.items():
            self.assertIn(message, self.week.run("occupancy", *options.split(), expect=2).stderr)
        self.assertIn("no GPUs on a1, which", self.week.run("occupancy", "--nodes", "a1,h1").stderr)

    def test_the_guide_has_real_output(self):
        with_captures, without = GUIDE.read_text().split("\n## Without captures")
        for site, text in (self.captured[0], with_captures), (self.week, without):
            examples = re.findall(r"^\$ gpuledger (.*)\n((?:(?!```|\$ ).*\n)*)", text, re.M)
            self.assertTrue(examples)
            for command, shown in examples:
                pattern = r"(.*\n)*".join(map(re.escape, shown.split("...\n")))
                self.assertRegex(site.run(*shlex.split(command)).stdout, rf"\A{pattern}\Z")


class RowsByHand(harness.TestCase):
    CAPTURE = (f"JobId=7 JobState=RUNNING SubmitTime={T0} StartTime={T0} NodeList=a[1-2] NumNodes=2"
               " Nodes=a1 CPU_IDs=0-1,4-5 Mem=300 GRES=gpu:2(IDX:1,3) Nodes=a2 CPU_IDs=6-7 Mem=100 GRES=\n")
    NODES = [{"node": "a1", "cpus": 4, "cpu_ids": "0-1,4-5", "memory_mb": 300},
             {"node": "a2", "cpus": 2, "cpu_ids": "6-7", "memory_mb": 100}]

    def new_site(self, nodes="a[1-2]", with_gpus="a1", gpus=4):
        site = self.empty_site(inventory=["slurm.conf"])
        site.write("slurm.conf", f"NodeName={with_gpus} Gres=gpu:4\n")
        site.db.register(T0, nodes, f"cpu=64,gres/gpu={gpus}")
        site.db.rolled_to(T0 + DAY)
        return site

    def test_cpus_come_through_the_spool_a_second_capture_and_a_close(self):
        site = self.new_site()
        site.db.add_job(7, T0, T0 + HOUR, "a[1-2]", "cpu=6,mem=400,gres/gpu=2")
        site.run("capture", input=re.sub(r"CPU_IDs=\S+ Mem=\d+ ", "", self.CAPTURE))
        site.run("run")
        self.assertEqual(site.rows("explain", "7")[0]["nodes"], [])
        with open(f"{site.ledger}.lock", "r+") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            site.run("capture", input=self.CAPTURE)
        self.assertEqual(site.run("run").stderr, "")
        self.assertEqual(site.rows("explain", "7")[0]["nodes"], self.NODES)

        site.run("close", "--period", "2026-04-01", "--reason", "test")
        site.ledger_sql("DELETE FROM capture")
        site.run("statement", "--period", "2026-04-01", "--evidence", "evidence")
        site.run("capture", "evidence/data/rebuild/captures-1.jsonl")
        self.assertEqual(site.rows("explain", "7")[0]["nodes"], self.NODES)

    def test_cpu_ids_are_not_counted_where_a_job_has_parts_of_cores(self):
        site = self.new_site()
        site.db.add_job(7, T0, T0 + HOUR, "a[1-2]", "cpu=4,mem=400,gres/gpu=2")
        site.db.add_job(8, T0, T0 + HOUR, "a[1-2]", "cpu=6,mem=400,gres/gpu=1")
        site.run("capture", input=self.CAPTURE + self.CAPTURE.replace("JobId=7", "JobId=8"))
        site.run("run")
        self.assertEqual(site.rows("explain", "7")[0]["nodes"], [{**node, "cpus": None} for node in self.NODES])
        self.assertEqual(site.rows("explain", "8")[0]["nodes"], [])  # its capture has another total of GPUs

    def test_a_series_follows_long_jobs_and_late_outages(self):
        site = self.new_site()
        site.db.add_job(1, T0, T0 + 35 * DAY, "a1", "gres/gpu=1")
        site.db.add_job(2, T0 + DAY, 0, "a1", "gres/gpu=2", mod_time=T0 + 45 * DAY)
        site.db.add_event("a1", T0 + 29 * DAY, T0 + 40 * DAY, "gres/gpu=4")
        site.db.rolled_to(T0 + 45 * DAY)
        site.run("run")
        text = site.run("occupancy", "--from", "2026-04-06", "--every", "5d", "--format", "csv").stdout
        self.assertEqual([row["held"] + row["down"] + row["free"] for row in csv.DictReader(text.splitlines())],
                         ["301"] * 5 + ["310", "220", "202"])

    def test_explain_of_wide_steps_arrays_and_heterogeneous_jobs(self):
        site = self.new_site("n[1-1000]", "n[1-1000]", 4000)
        name = 'a "b" \\ \n\x1b é'
        key = site.db.add_job(1, T0, T0 + HOUR, "n[1-1000]", "gres/gpu=4000", job_name=name)
        for step in range(60):
            site.db.add_step(key, step, T0 + step, T0 + step + 1, "n[1-1000]", f"gres/gpu={2000 if step else 1000}")
        site.db.add_step(key, 60, T0 + 60, T0 + 61, "n[1-20]", "gres/gpu=20")
        site.db.add_step(key, 61, T0 + 61, T0 + 62, "n1", "gres/gpu=3")
        for job, task in (12, 0), (13, 1), (11, 2):
            site.db.add_job(job, T0 + HOUR + task, T0 + 2 * HOUR, "n1", "gres/gpu=1", id_array_job=11,
                            id_array_task=task)
            site.db.add_job(job + 10, T0 + HOUR + task, T0 + 2 * HOUR, "n2", "gres/gpu=1", het_job_id=21,
                            het_job_offset=task)
        site.db.add_job(100, T0 + 3 * HOUR, T0 + 3 * HOUR + 1, "n1", "gres/gpu=1", id_array_job=100, id_array_task=0)
        site.sql("""CREATE TEMPORARY TABLE task SELECT job.*, seq FROM {cluster}_job_table AS job, seq_1_to_10001
                     WHERE id_job = 100;
                    UPDATE task SET job_db_inx = 100 + seq, id_job = 100 + seq, id_array_task = seq,
                                    time_start = time_start + seq, time_end = time_end + seq;
                    ALTER TABLE task DROP seq;
                    INSERT INTO {cluster}_job_table SELECT * FROM task""")
        site.run("run")
        self.assertRegex(site.run("explain", "100").stdout[-900:], r"(?s)Job 100_9999 .*first 10,000 of 10,002 rows")
        [row] = site.rows("explain", "1")
        steps = row["steps"]
        self.assertEqual(row["name"], name)
        self.assertEqual([step["gpu_seconds"] for step in steps], [1000] + [2000] * 59 + [20, 3])
        self.assertEqual([step["same_as_step"] for step in steps], [None, None] + ["1"] * 58 + [None, None])
        self.assertEqual([len(step["holdings"] or []) for step in steps], [1000] * 50 + [0] * 11 + [1])
        self.assertEqual(site.run("explain", "1").stdout.count("each node as in step 1\n"), 58)
        for name, labels in {"11": "11_0 11_1 11_2", "11_1": "11_1", "13": "11_1", "21": "21+0 21+1 21+2",
                             "21+2": "21+2"}.items():
            self.assertEqual([row["label"] for row in site.rows("explain", name)], labels.split())
        for name in "11+1", "21_1", "1_0":
            self.assertEqual(site.run("explain", name, "--format", "json", expect=2).stdout, "")
