"""CPUs, memory and billing: in reports, statements and the reconciliation, and with `cpu_jobs` on or off."""

import collections
import csv
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import harness
from harness import DAY, HOUR, T0
from ledger_figures import figures
from slurm_archive import recorded_files
from test_corpus import CORPUS

ALL = ("--tres", "cpu,mem,billing")
COLUMNS = "cpu_seconds", "memory_mb_seconds", "billing_seconds"
MEGABYTES = {"": 1, "M": 1, "G": 1024, "T": 1024 ** 2}
# sacct leaves out a job that was held while it ran. In week-22.05 one had 4 CPUs and 4,000 MB for 20 hours.
HELD_JOB = {132: [4 * 20 * HOUR, 4000 * 20 * HOUR, 4 * 20 * HOUR]}
CLOCK = {"SOURCE_DATE_EPOCH": T0 + 9 * DAY}


def totals(rows):
    return tuple(harness.sums(rows, of=column) for column in COLUMNS)


def unexplained(rows):
    return [row for row in rows if row["unexplained"] or row["unexplained_periods"]]


def by_sacct(recording, only_gpu_jobs=False):
    """Each job's three amounts, from what real sacct printed. No suspension crosses an edge of the window."""
    def epoch(text):
        return int(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(recording.timezone)).timestamp())

    sums = collections.defaultdict(lambda: [0, 0, 0])
    for job in csv.DictReader(recording.text("sacct-P.txt").splitlines(), delimiter="|", quoting=csv.QUOTE_NONE):
        if "." in job["JobID"] or not job["Start"][0].isdigit() or (only_gpu_jobs and "gres/" not in job["AllocTRES"]):
            continue
        held = dict(item.split("=") for item in job["AllocTRES"].split(",") if item)
        end = epoch(job["End"]) if job["End"][0].isdigit() else recording.end
        seconds = min(end, recording.end) - max(epoch(job["Start"]), epoch(job["Submit"]), recording.start)
        if seconds <= 0 or not held:
            continue
        hours, minutes, rest = map(int, job["Suspended"].split(":"))
        number, unit = re.fullmatch(r"([\d.]+)(\w?)", held["mem"]).groups()
        amounts = (int(held["cpu"]) * (seconds - hours * HOUR - minutes * 60 - rest),
                   round(float(number) * MEGABYTES[unit]) * seconds, int(held["billing"]) * seconds)
        number = int(job["JobIDRaw"])
        sums[number] = [old + new for old, new in zip(sums[number], amounts)]
    return dict(sums)


def by_job(site):
    return {row["job"]: [row[column] for column in COLUMNS]
            for row in site.rows("report", "--by", "job", *ALL, *site.recording.window)}


class Recorded(harness.TestCase):
    def check_reconciliation(self, site):
        recording = site.recording
        saved = [("--sreport-file", recording.file(name)) for name in
                 ("sreport-all-P.txt", "sreport-utilization-P.txt", "sreport-utilization.txt")]
        saved.append(("--accounts", "--sreport-file", recording.file("sreport-accounts-P.txt")))
        for arguments in (recording.window, ("--accounts", *recording.window),
                          *(arguments for arguments in saved if arguments[-1].exists())):
            result = site.json("reconcile", *ALL, *arguments)
            self.assertIn("cpu", {row["tres"] for row in result["rows"]})
            self.assertNotIn("not-covered", str(result["rows"]))
            self.assertEqual(unexplained(result["rows"]), [])

    def test_every_recording_is_explained_to_the_second(self):
        names = sorted(path.parent for path in CORPUS.glob("*/window.json")) or (*harness.TRACKED, "campus-22.05")
        for name in names:
            site = self.dump_site(name, cpu_jobs=True)
            if "untracked" not in site.recording.folder.name:
                with self.subTest(site.recording.folder.name):
                    site.run("run")
                    self.check_reconciliation(site)

    def test_a_server_gives_what_sacct_printed_and_the_same_gpu_figures(self):
        site = self.site()
        site.run("run")
        self.assertEqual(by_job(site), {**by_sacct(site.recording, only_gpu_jobs=True), **HELD_JOB})
        self.assertFalse(site.json("report", *ALL)["all_jobs"])
        self.assertIn("cpu_jobs: true", site.run("reconcile", "--tres", "cpu", expect=2).stderr)
        self.assertNotIn("CPU", site.run("statement").stdout)
        before = figures(site), site.rows("report", "--by", "job,step,node,type"), site.rows("reconcile")

        site.configure(cpu_jobs=True)
        site.run("run")
        self.assertEqual(by_job(site), {**by_sacct(site.recording), **HELD_JOB})
        self.assertTrue(site.json("report", *ALL)["all_jobs"])
        self.assertEqual((figures(site), site.rows("report", "--by", "job,step,node,type"), site.rows("reconcile")),
                         before)
        self.check_reconciliation(site)
        site.run("verify")

    def test_a_purge_before_cpu_jobs_leaves_time_uncovered_until_archives_come(self):
        whole = self.dump_site("campus-22.05", cpu_jobs=True)
        whole.run("run")
        recording = whole.recording
        by_hour = ("report", "--by", "hour", *ALL, *recording.window)
        truth = {row["hour"]: totals([row]) for row in whole.rows(*by_hour)}

        site = self.dump_site("campus-22.05")
        site.run("run")
        site.configure(cpu_jobs=True, source={"dump": recording.file("purged-with-usage.sql.gz")})
        site.run("run")
        report = site.json(*by_hour)
        self.assertEqual((report["all_jobs"], report["not_covered"]), (False, []))
        gaps = [(gap["from"], gap["to"]) for gap in report["cpu_jobs_not_covered"]]
        covered = {row["hour"]: totals([row]) for row in report["rows"]
                   if not any(first <= row["hour"] < end for first, end in gaps)}
        self.assertGreater(len(covered), 24)
        self.assertEqual(covered, {hour: truth[hour] for hour in covered})
        self.assertEqual(unexplained(site.rows("reconcile", *ALL, *recording.window)), [])
        self.assertIn("The CPU figures leave out", site.run("statement", *recording.window).stdout)

        (site.folder / "archive").mkdir()
        for name, contents in recorded_files(recording).items():
            site.write(f"archive/{name}", contents)
        site.configure(source={**site.settings["source"], "archives": ["archive"]})
        site.run("run")
        report = site.json(*by_hour)
        self.assertEqual((report["all_jobs"], report["cpu_jobs_not_covered"]), (True, []))
        self.assertEqual({row["hour"]: totals([row]) for row in report["rows"]}, truth)
        self.check_reconciliation(site)

    def test_archives_that_were_read_without_cpu_jobs_are_read_again(self):
        whole = self.dump_site("campus-26.05", cpu_jobs=True)
        whole.run("run")
        site = self.dump_site("campus-26.05")
        (site.folder / "archive").mkdir()
        for name, contents in recorded_files(site.recording).items():
            site.write(f"archive/{name}", contents)
        site.configure(source={"dump": site.recording.file("purged-with-usage.sql.gz"), "archives": ["archive"]})
        site.run("run")
        site.configure(cpu_jobs=True)
        site.run("run")
        self.assertEqual(by_job(site), by_job(whole))
        self.check_reconciliation(site)


class FromSacct(harness.TestCase):
    def test_text_and_json_give_the_figures_of_the_database(self):
        whole = self.dump_site("campus-26.05", cpu_jobs=True)
        whole.run("run")
        folder = whole.recording.file("commands")
        for name in ("sacct-all.txt.gz", "sacct.json.gz"):
            site = self.dump_site("campus-26.05", source={"sacct": [folder / name, *folder.glob("sacctmgr-*")]})
            site.run("run")
            site.configure(cpu_jobs=True)
            site.run("run")
            self.assertEqual(by_job(site), by_job(whole))
            self.assertTrue(site.json("report", *ALL)["all_jobs"])
            saved = site.recording.file("sreport-utilization-P.txt")
            rows = site.rows("reconcile", "--tres", "cpu", "--sreport-file", saved)
            self.assertEqual((len(rows), unexplained(rows)), (5, []))

    def test_a_suspension_has_no_date(self):
        site = self.dump_site(timezone="UTC", inventory=None, cpu_jobs=True, source={"sacct": ["jobs.txt"]})
        lines = ("JobID|Start|End|NodeList|AllocTRES|Suspended", f"1|{T0}|{T0 + HOUR}|a1|cpu=1,gres/gpu=1|00:00:00",
                 f"2|{T0}|{T0 + 2 * HOUR}|c1|cpu=10,mem=2G|00:30:00")
        site.write("jobs.txt", "".join(line.rpartition("|")[0] + "\n" for line in lines))
        site.run("run")
        self.assertIn("lacks the column Suspended", site.run("report", "--tres", "cpu").stderr)
        site.write("jobs.txt", "\n".join(lines) + "\n")
        site.run("run")
        whole = site.json("report", "--tres", "cpu", "--job", "2")
        self.assertEqual((whole["rows"][0]["cpu_seconds"], whole["cpu_seconds_margin"]), (54000, 0))
        self.assertNotIn("Suspended", str(whole["notes"]))
        half = site.json("report", "--tres", "cpu", "--job", "2", "--from", "2026-04-01T01:00:00")
        self.assertEqual((half["rows"][0]["cpu_seconds"], half["cpu_seconds_margin"]), (27000, 18000))


class ByHand(harness.TestCase):
    """Four hours of a cluster of 100 CPUs. Job 1 has a GPU. Job 2 has none, and is suspended for half an hour."""

    WINDOW = ("--from", "2026-04-01T00:00:00", "--to", "2026-04-01T04:00:00")
    BOTH = (4 * HOUR + 10 * 5400, 1024 * HOUR + 2048 * 2 * HOUR, 7 * HOUR + 20 * 2 * HOUR)

    def setUp(self):
        self.here = self.empty_site(cpu_jobs=True, awards=[{"id": "A1", "accounts": ["biology"]}])
        db = self.here.db
        db.register(T0, "a1,c1", "cpu=100,mem=100000,billing=100,gres/gpu=4")
        db.add_job(1, T0, T0 + HOUR, "a1", "cpu=4,mem=1024,billing=7,gres/gpu=1")
        key = db.add_job(2, T0 + HOUR, T0 + 3 * HOUR, "c1", "cpu=10,mem=2048,billing=20", account="biology",
                         time_suspended=1800)
        db.add_step(key, harness.BATCH, T0 + HOUR, T0 + 3 * HOUR, "c1", "cpu=10")
        db.insert("{cluster}_suspend_table", job_db_inx=key, time_start=T0 + 2 * HOUR - 600,
                  time_end=T0 + 2 * HOUR + 1200)
        db.rolled_to(T0 + 4 * HOUR)
        self.here.run("run")

    def report(self, *arguments):
        return self.here.json("report", *ALL, *self.WINDOW, *arguments)

    def test_a_suspended_job_keeps_all_but_its_cpus(self):
        rows = self.report("--by", "hour", "--job", "2")["rows"]
        self.assertEqual([totals([row]) for row in rows],
                         [(10 * 3000, 2048 * HOUR, 20 * HOUR), (10 * 2400, 2048 * HOUR, 20 * HOUR)])
        self.assertEqual(totals(self.report()["rows"]), self.BOTH)
        self.assertEqual(harness.sums(self.report("--by", "award")["rows"], "award", of="cpu_seconds"),
                         {"A1": 54000, None: 4 * HOUR})
        self.assertEqual([row["job"] for row in self.here.rows("report", "--by", "job")], [1])
        self.assertEqual(self.here.ledger_sql("SELECT count(*) AS lists FROM step_list"), [{"lists": 0}])
        self.assertIn("no GPUs", self.here.run("explain", "2").stdout)

    def test_parts_of_jobs_are_refused(self):
        for arguments in (("--by", "node"), ("--by", "account,type"), ("--by", "job,step"), ("--by", "basis"),
                          ("--nodes", "a1"), ("--type", "a100"), ("--without-steps",)):
            self.assertIn("only for whole jobs", self.here.run("report", "--tres", "cpu", *arguments, expect=2).stderr)
        self.assertIn("cannot add 'energy'", self.here.run("report", "--tres", "energy", expect=2).stderr)

    def test_statements(self):
        facility = self.here.json("statement", *self.WINDOW)
        self.assertEqual((facility["cpu_seconds"], facility["jobs"]), (self.BOTH[0], 1))
        self.assertAlmostEqual(facility["cpu_utilisation_percent"], 100 * 19 / 400, delta=0.051)
        award = self.here.json("statement", "--award", "A1", *self.WINDOW)
        self.assertEqual((award["cpu_seconds"], award["gpu_seconds"], award["cpu_utilisation_percent"]),
                         (54000, 0, None))

    def test_an_edited_sum_is_unexplained(self):
        for hour, allocated in enumerate((4 * HOUR, 30000, 24000 + 7, 0)):
            self.here.db.insert("{cluster}_usage_hour_table", id_tres=1, time_start=T0 + hour * HOUR, count=100,
                                creation_time=T0 + (hour + 1) * HOUR, mod_time=T0 + (hour + 1) * HOUR,
                                alloc_secs=allocated, plan_secs=500, idle_secs=100 * HOUR - allocated - 500)
        self.here.run("run")
        rows = self.here.rows("reconcile", "--tres", "cpu", *self.WINDOW, expect=1)
        self.assertEqual({row["column"]: (row["ledger"], row["unexplained"]) for row in rows},
                         {"allocated": (68400, 7), "down": (0, 0), "planned_down": (0, 0),
                          "idle": (400 * HOUR - 68400, -7), "reported": (400 * HOUR, 0)})

    def test_time_after_it_was_turned_off_is_not_covered_until_it_is_on_again(self):
        self.here.db.add_job(3, T0 + 4 * HOUR, T0 + 5 * HOUR, "c1", "cpu=1,mem=1,billing=1")
        self.here.db.rolled_to(T0 + 6 * HOUR)
        self.here.configure(cpu_jobs=False)
        self.here.run("run")
        report = self.here.json("report", *ALL)
        self.assertEqual(totals(report["rows"]), self.BOTH)
        self.assertEqual([(gap["from"][11:16], gap["to"][11:16]) for gap in report["cpu_jobs_not_covered"]],
                         [("04:00", "06:00")])
        self.here.configure(cpu_jobs=True)
        self.here.run("run")
        report = self.here.json("report", *ALL)
        self.assertEqual((totals(report["rows"]), report["all_jobs"]), (tuple(part + HOUR for part in self.BOTH), True))

    def test_a_runaway_without_gpus_is_a_finding(self):
        self.here.db.add_job(3, T0, 0, "c1", "cpu=2", timelimit=10, mod_time=T0 + 4 * HOUR)
        self.assertRegex(self.here.run("run").stdout, r"job 3 began(.|\n)*8.00\s+CPU-hours")

    def test_a_close_freezes_and_seals_them(self):
        def shown():
            statement = self.here.json("statement", *self.WINDOW, env=CLOCK)
            report = self.report()
            return (totals(report["rows"]), report["all_jobs"], statement["cpu_seconds"],
                    statement["cpu_utilisation_percent"])

        before = shown()
        self.here.run("close", *self.WINDOW, "--reason", "Checked")
        self.here.sql(f"""UPDATE {{cluster}}_job_table SET tres_alloc = '1=20,2=2048,5=20' WHERE id_job = 2;
            UPDATE {{cluster}}_suspend_table SET time_end = {T0 + 2 * HOUR};
            UPDATE {{cluster}}_event_table SET tres = replace(tres, '1=100,', '1=200,')""")
        self.here.run("run", "--full")
        self.assertEqual(shown(), before)
        self.assertEqual(totals(self.report("--restated")["rows"])[0], 4 * HOUR + 20 * 6600)
        self.here.run("verify")
        self.here.run("statement", *self.WINDOW, "--evidence", "evidence")
        self.here.run("verify", "evidence")
        for edit in ("closed_suspension SET time_end = time_end + {}",
                     "closed_job SET cpus = cpus + {} WHERE job_id = 2",
                     "cpu_window SET time_to = time_to + {} WHERE cluster < 0"):
            self.here.ledger_sql("UPDATE " + edit.format(1))
            self.here.run("verify", expect=1)
            self.here.ledger_sql("UPDATE " + edit.format(-1))
