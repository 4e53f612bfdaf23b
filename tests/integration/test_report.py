"""`report` against the recordings' truth, and against rows whose answer is worked out by hand."""

import csv
import io
import os
import pty
from datetime import datetime

import openpyxl

import harness
from harness import BATCH, DAY, EXTERN, HOUR, T0, sums
from slurm_database import REQUEUED, RESIZING

HOSTILE_NAMES = ["a|b", "two\nlines", "<b>bold</b>", "=1+1", "<r><t>x</t></r>", 'say "hi", résumé']


def finish(site, horizon):
    """No usage rows are written, so sreport differs for a known cause."""
    site.db.rolled_to(horizon)
    site.run("run")


def seconds(site, keys, *options, of="gpu_seconds"):
    return sums(site.rows("report", "--by", keys, *options), *keys.split(","), of=of)


class Recordings(harness.TestCase):
    sites = {}

    def for_each(self, check):
        for name in harness.TRACKED:
            with self.subTest(name):
                if name not in self.sites:
                    self.sites[name] = self.site(name)
                    self.sites[name].run("run")
                check(self.sites[name], self.sites[name].recording)

    def test_totals_equal_the_truth_and_are_exact(self):
        def check(site, recording):
            for key, column in (("account", "account"), ("user", "user"), ("job", "id_job")):
                rows = site.rows("report", "--by", key, *recording.window)
                for field in ("gpu_seconds", "gpu_seconds_min", "gpu_seconds_max"):
                    self.assertEqual(sums(rows, key, of=field), recording.true_seconds(column))
                for gres in ("shard", "mps"):
                    self.assertEqual(sums(rows, key, of=f"{gres}_seconds"), recording.true_seconds(column, gres=gres))
        self.for_each(check)

    def test_single_node_jobs_are_on_their_node(self):
        def check(site, recording):
            truth = recording.true_seconds("id_job", "node")
            jobs = [job for job, _ in truth]
            single = {place: amount for place, amount in truth.items() if jobs.count(place[0]) == 1}
            reported = seconds(site, "job,node", *recording.window)
            self.assertEqual({place: reported.get(place) for place in single}, single)
        self.for_each(check)

    def test_the_truth_lies_within_the_bounds_of_every_grouping(self):
        def check(site, recording):
            for keys in (("node",), ("type",), ("node", "type"), ("account", "type")):
                rows = site.rows("report", "--by", ",".join(keys), *recording.window)
                low, high = (sums(rows, *keys, of=f"gpu_seconds_{end}") for end in ("min", "max"))
                truth = recording.true_seconds(*keys)
                for group in {*truth, *low}:
                    self.assertLessEqual(low.get(group, 0), truth.get(group, 0), group)
                    self.assertLessEqual(truth.get(group, 0), high.get(group, 0), group)
        self.for_each(check)

    def test_daily_sums_give_what_the_jobs_give(self):
        def check(site, recording):
            # A filter on users needs the jobs, even if it takes them all.
            everyone = ",".join({row["user"] for row in recording.truth})
            ragged = ("--from", recording.iso(recording.start + 5000), "--to", recording.iso(recording.end - 7000))
            for options in (recording.window, ragged, ("--by", "day,type,node", "--nodes", "a[01-03],gpu03")):
                self.assertEqual(site.rows("report", *options), site.rows("report", *options, "--user", everyone))
        self.for_each(check)


class Counting(harness.TestCase):
    MAY = T0 + 30 * DAY

    @classmethod
    def setUpClass(cls):
        awards = [{"id": "A", "accounts": ["science"], "from": "2026-01-01", "to": "2026-05-01"}]
        rates = [{"type": "l40s", "from": "2026-01-01", "to": "2026-05-01", "weight": 2, "price": "1.20"},
                 {"type": "l40s", "from": "2026-05-01", "weight": 3, "price": "1.50"}]
        cls.site = cls.empty_site(awards=awards, rates=rates)
        db = cls.site.db
        db.register(T0, "n[1-20]", "cpu=640,gres/gpu=80")
        db.add_association("physics", parent="science")
        db.add_job(1, T0, T0 + 600, "n1", "gres/gpu:l40s=3", account="other")
        db.add_job(2, T0, T0 + 600, "n2", "gres/gpu=3,gres/gpu:l40s=3", account="other")
        db.add_job(3, T0, T0 + 600, "n3", "gres/gpu=2,gres/gpumem=81920,gres/gpuutil=97", account="other")
        for job, name in enumerate(("1g.10gb", "nvidia_a100-sxm4-80gb", "2080"), 4):
            db.add_job(job, T0, T0 + 70, f"n{job}", f"gres/gpu=1,gres/gpu:{name}=1", account="other", partition="odd")
        for start, state in ((0, REQUEUED), (1000, REQUEUED), (2000, 3)):
            db.add_job(7, T0 + start, T0 + start + 100, "n7", "gres/gpu=1", account="other", state=state)
        db.add_job(7, T0 + 9 * DAY, T0 + 9 * DAY + 50, "n7", "gres/gpu=1", account="other", job_name="recycled")
        db.add_job(8, cls.MAY - HOUR, cls.MAY + 2 * HOUR, "n8", "gres/gpu=2,gres/gpu:l40s=2", user="user2")
        db.add_job(9, T0, T0 + 10, "n9", "gres/gpu=1", account="other", id_array_job=10, id_array_task=1)
        db.add_job(10, T0, T0 + 20, "n10", "gres/gpu=1", account="other", id_array_job=10, id_array_task=2)
        db.add_job(11, T0, T0 + 100, "n11", "gres/shard=5", account="other")
        for job, name in enumerate(HOSTILE_NAMES, 12):
            db.add_job(job, T0, T0 + 1800, f"n{job}", "gres/gpu=1", account="names", job_name=name)
        finish(cls.site, cls.MAY + DAY)

    def test_typed_untyped_and_other_tres_count_once(self):
        self.assertEqual(seconds(self.site, "job,type", "--job", "1,2,3"),
                         {(1, "l40s"): 1800, (2, "l40s"): 1800, (3, None): 1200})

    def test_odd_type_names_stay_whole(self):
        self.assertEqual(seconds(self.site, "type", "--partition", "odd", of="gpu_equivalent_seconds"),
                         {"1g.10gb": 10, "nvidia_a100-sxm4-80gb": 70, "2080": 70})

    def test_requeues_add_up_and_a_recycled_id_does_not(self):
        rows = self.site.rows("report", "--by", "job", "--job", "7")
        self.assertEqual([(row["job"], row["job_name"], row["gpu_seconds"]) for row in rows],
                         [(7, "job", 300), (7, "recycled", 50)])

    def test_each_month_gets_its_part(self):
        self.assertEqual(seconds(self.site, "month", "--job", "8"), {"2026-04": 7200, "2026-05": 14400})

    def test_filters(self):
        cases = [(("--nodes", "n[1-2]", "--node", "n9"), {1, 2, 9}), (("--type", "L40S"), {1, 2, 8}),
                 (("--type", "untyped", "--nodes", "n[1-3]"), {3}), (("--user", "user2"), {8}),
                 (("--job", "10"), {9, 10}), (("--job", "10_1"), {9}), (("--account", "science"), set()),
                 (("--account", "science", "--sub-accounts"), {8}), (("--award", "A"), {8})]
        for options, jobs in cases:
            with self.subTest(options):
                self.assertEqual(set(seconds(self.site, "job", *options)), jobs)

    def test_a_job_is_split_where_its_award_and_rate_change(self):
        rows = self.site.rows("report", "--by", "award", "--job", "8")
        self.assertEqual([(row["award"], row["gpu_seconds"], row["weighted_hours"], row["cost"]) for row in rows],
                         [("A", 7200, 4, 2.40), (None, 14400, 12, 6.00)])

    def test_a_type_without_a_rate_is_named_and_not_priced_at_zero(self):
        report = self.site.json("report", "--by", "type", "--type", "2080", "--cost")
        self.assertEqual([(row["cost"], row["unrated_gpu_seconds"]) for row in report["rows"]], [(None, 70)])
        self.assertEqual(report["without_rate"], ["gres/gpu:2080"])

    def test_shards_of_an_unknown_size_have_no_equivalent(self):
        [row] = self.site.rows("report", "--job", "11")
        self.assertEqual((row["gpu_seconds"], row["shard_seconds"], row["gpu_equivalent_seconds"]), (0, 500, None))

    def test_names_stay_text_in_every_format(self):
        report = ("report", "--by", "job", "--account", "names")
        self.assertEqual([row["job_name"] for row in self.site.rows(*report)], HOSTILE_NAMES)
        lines = csv.DictReader(io.StringIO(self.site.run(*report, "--format", "csv").stdout))
        self.assertEqual([(line["job_name"], line["gpu_seconds"]) for line in lines],
                         [(name.replace("=", "'="), "1800") for name in HOSTILE_NAMES])
        table = self.site.run(*report, env={"LC_ALL": "C"}).stdout
        self.assertEqual([len(line) for line in table.splitlines()], [table.index("\n")] * (len(HOSTILE_NAMES) + 2))
        self.assertIn("résumé", table)
        names = list(self.workbook(*report)["Usage"]["C"])[1:-1]
        self.assertEqual([(cell.value, cell.data_type) for cell in names], [(name, "s") for name in HOSTILE_NAMES])

    def test_a_page_has_the_rows_the_filters_and_the_cautions(self):
        self.site.run("report", "--by", "job", "--account", "names", "--period", "2026", "--output", "report.html")
        page = (self.site.folder / "report.html").read_text()
        self.assertIn("<h1>GPU usage by job</h1>", page)
        self.assertIn("<dt>Only accounts</dt><dd>names</dd>", page)
        self.assertIn("<li>Not covered: ", page)
        self.assertRegex(page, r"&lt;b&gt;bold&lt;/b&gt;</td><td>0\.50</td>")
        self.assertRegex(page, r"<tfoot>.*<td>3\.00</td>")
        self.assertNotIn("user2", self.site.run("report", "--user", "user2", "--pseudonyms", "--format", "html").stdout)

    def workbook(self, *report):
        return openpyxl.load_workbook(io.BytesIO(self.site.run(*report, "--format", "xlsx", text=False).stdout))

    def test_a_workbook_has_real_numbers_and_dates(self):
        book = self.workbook("report", "--by", "month,hour", "--job", "8", "--to", "2026-05-01T00:30:00")
        april, may = datetime(2026, 4, 1), datetime(2026, 5, 1)
        self.assertEqual(list(book["Usage"].values),
                         [("Month", "Hour", "UTC offset", "GPU-hours"), (april, datetime(2026, 4, 30, 23), "+00:00", 2),
                          (may, may, "+00:00", 1), ("Total", None, None, 3)])
        self.assertEqual(book["Usage"].freeze_panes, "A2")
        self.assertIn(("Time zone", "UTC"), list(book["About"].values))

    def test_a_workbook_depends_only_on_the_ledger_and_the_stated_time(self):
        for name, zone in (("first.xlsx", "Asia/Tokyo"), ("second.xlsx", "America/Lima")):
            self.site.run("report", "--format", "xlsx", "--output", name, env={"SOURCE_DATE_EPOCH": T0, "TZ": zone})
        first, second = (self.site.folder / name for name in ("first.xlsx", "second.xlsx"))
        self.assertEqual(first.read_bytes(), second.read_bytes())
        self.assertEqual(openpyxl.load_workbook(first).properties.created, datetime(2026, 4, 1))

    def test_a_workbook_is_not_sent_to_a_terminal(self):
        for descriptor in (ends := pty.openpty()):
            self.addCleanup(os.close, descriptor)
        self.assertIn("--output", self.site.run("report", "--format", "xlsx", stdout=ends[1], expect=2).stderr)

    def test_dev_stdout_keeps_what_the_shell_appends_to(self):
        log = self.site.write("log", "earlier\n")
        with log.open("a") as stream:
            self.site.run("report", "--format", "csv", "--output", "/dev/stdout", stdout=stream)
        self.assertTrue(log.read_text().startswith("earlier\nnode,type,gpu_seconds,"))

    def test_a_window_without_figures_is_not_zero(self):
        report = self.site.json("report", "--period", "2027")
        self.assertEqual(report["rows"], [])
        self.assertEqual([(gap["from"], gap["to"]) for gap in report["not_covered"]], [(report["from"], report["to"])])
        self.assertIn("unknown, not zero", self.site.run("report", "--period", "2027").stderr)

    def test_bad_options_are_named(self):
        cases = [(("--by", "node,colour"), "unknown key 'colour'"), (("--user", ""), "--user is empty"),
                 (("--nodes", "a[1-"), "--nodes: "), (("--job", "7.batch"), "not a job id"),
                 (("--award", "B"), "unknown award 'B'"), (("--sub-accounts",), "needs an account"),
                 (("--by", "step", "--cost"), "steps have no cost")]
        for options, message in cases:
            with self.subTest(options):
                self.assertIn(message, self.site.run("report", *options, expect=2).stderr)


class ClosedPeriod(harness.TestCase):
    def test_it_keeps_its_figures_awards_and_rates_and_lists_corrections(self):
        def terms(award, price):
            return {"awards": [{"id": award, "accounts": ["physics"]}],
                    "rates": [{"type": "a100", "weight": 1, "price": price}]}

        def charged(*options):
            rows = site.rows("report", "--by", "award", *options)
            return [(row["award"], row["gpu_seconds"], row["cost"]) for row in rows]

        site = self.empty_site(**terms("old", "2"))
        site.db.register(T0, "n1", "cpu=8,gres/gpu=2")
        site.db.add_job(1, T0 + 23 * HOUR, T0 + 25 * HOUR, "n1", "gres/gpu=1,gres/gpu:a100=1")
        finish(site, T0 + 2 * DAY)
        closing = site.run("close", "--period", "2026-04-01", "--reason", "no usage rows").stdout
        site.configure(**terms("new", "5"))
        site.db.add_job(2, T0, T0 + 2 * HOUR, "n1", "gres/gpu=1,gres/gpu:a100=1", mod_time=T0 + 2 * DAY)
        finish(site, T0 + 3 * DAY)

        self.assertEqual(charged(), [("new", HOUR, 5), ("old", HOUR, 2)])
        self.assertEqual(charged("--restated"), [("new", HOUR, 5), ("old", 3 * HOUR, 6)])
        report = site.json("report")
        self.assertEqual(sums(report["rows"]), 2 * HOUR)
        self.assertIn(report["closed_periods"][0]["digest"], closing)
        self.assertEqual([(change["job"], change["seconds"]) for change in report["corrections"]], [("2", 7200)])
        self.assertIn("--restated includes them", site.run("report").stderr)


class LongReport(harness.TestCase):
    """More rows than are sorted in memory: each of 200 nodes has two jobs of one GPU for 720 hours."""

    ROWS = 200 * 720

    @classmethod
    def setUpClass(cls):
        cls.site = cls.empty_site(rates=[{"type": "untyped", "price": "0.004"}])
        cls.site.db.register(T0, "n[1-200]", "cpu=800,gres/gpu=400")
        for job in 1, 2:
            cls.site.db.add_job(job, T0, T0 + 30 * DAY, "n[1-200]", "gres/gpu=200")
        finish(cls.site, T0 + 30 * DAY)

    def lines(self, *options):
        return list(csv.reader(io.StringIO(self.site.run("report", *options, "--format", "csv").stdout)))

    def test_every_row_comes_once_in_order_and_the_cents_add_up(self):
        heading, *lines = self.lines("--by", "hour,node", "--cost")
        self.assertEqual([line[1:3] for line in lines], [[f"n{node}", "7200"] for node in range(1, 201)] * 720)
        self.assertEqual([line[0] for line in lines], sorted(line[0] for line in lines))
        # Each row costs 0.008, so the first four fifths are rounded up.
        costs = [line[heading.index("cost")] for line in lines]
        self.assertTrue(costs == ["0.01"] * (self.ROWS * 4 // 5) + ["0.00"] * (self.ROWS // 5))

    def test_a_terminal_gets_the_first_rows_and_the_whole_total(self):
        result = self.site.run("report", "--by", "node,job,hour", "--job", "2")
        *lines, total, notice = result.stdout.splitlines()
        self.assertEqual(len(lines), 1 + 10000)
        self.assertRegex(lines[-1], r"^n14 +2 +job +2026-04-27T15:00:00\+00:00 +1.00")
        self.assertRegex(total, r"^Total +144,000.00")
        self.assertIn("first 10,000 of 144,000 rows", notice)
        self.assertIn("--format csv", result.stderr)

    def test_without_a_temporary_folder_the_output_stays_as_it_was(self):
        output = self.site.write("kept.csv", "before")
        result = self.site.run("report", "--by", "hour,node", "--output", output, expect=4,
                               env={"TMPDIR": self.site.folder / "missing"})
        self.assertIn("set TMPDIR", result.stderr)
        self.assertEqual(output.read_text(), "before")


class StepThatLostANode(harness.TestCase):
    def test_its_hours_are_an_estimate_although_the_jobs_are_exact(self):
        site = self.empty_site()
        site.configure(inventory=[site.write("slurm.conf", "NodeName=n[1-2] Gres=gpu:4\n")])
        site.db.register(T0, "n[1-2]", "cpu=8,gres/gpu=8")
        key = site.db.add_job(1, T0, T0 + HOUR, "n[1-2]", "gres/gpu=8", state=RESIZING)
        site.db.add_step(key, 0, T0, 0, "n[1-2]", "gres/gpu=4")
        site.db.add_job(1, T0, T0 + 2 * HOUR, "n1", "gres/gpu=4", time_submit=T0 + HOUR, time_eligible=T0 + HOUR)
        finish(site, T0 + 3 * HOUR)
        # The step had 4 GPUs for an hour. Nothing says how many of them were on the node that it kept for the second.
        [row] = site.rows("report", "--by", "step")
        self.assertEqual([row[f"gpu_seconds{end}"] for end in ("_min", "", "_max")], [4 * HOUR, 6 * HOUR, 8 * HOUR])


class AutumnNight(harness.TestCase):
    def test_the_repeated_hour_is_told_apart_by_its_offset(self):
        midnight = 1792879200  # 2026-10-25 in Berlin
        site = self.empty_site(timezone="Europe/Berlin")
        site.db.register(midnight - DAY, "n1", "cpu=8,gres/gpu=1")
        site.db.add_job(1, midnight - HOUR, midnight + 26 * HOUR, "n1", "gres/gpu=1")
        finish(site, midnight + 27 * HOUR)
        self.assertEqual(seconds(site, "day"), {"2026-10-24": HOUR, "2026-10-25": 25 * HOUR, "2026-10-26": HOUR})
        hours = seconds(site, "hour", "--period", "2026-10-25")
        self.assertEqual(list(hours.values()), [HOUR] * 25)
        self.assertEqual(list(hours)[2:4], ["2026-10-25T02:00:00+02:00", "2026-10-25T02:00:00+01:00"])


class TwoTypesInOneJob(harness.TestCase):
    """As a site reported it from Slurm 19.05, which stored the wrong type on the step."""

    @classmethod
    def setUpClass(cls):
        cls.site = cls.empty_site()
        nodes = cls.site.write("slurm.conf", "NodeName=gpu504-37 Gres=gpu:gtx1080ti:8\n"
                                             "NodeName=gpu510-17 Gres=gpu:rtx2080ti:8\n")
        cls.site.configure(inventory=[nodes])
        db, both = cls.site.db, "gpu504-37,gpu510-17"
        db.sql("UPDATE cluster_table SET rpc_version = 8704")
        db.register(T0, both, "cpu=64,gres/gpu=16")
        key = db.add_job(1, T0 + 34, T0 + 50, both, "gres/gpu=8", tres_req=db.tres("gres/gpu=4"))
        db.add_step(key, BATCH, T0 + 34, T0 + 50, "gpu504-37")
        db.add_step(key, EXTERN, T0 + 34, T0 + 51, both, "gres/gpu=8")
        db.add_step(key, 0, T0 + 36, T0 + 52, "gpu510-17", "gres/gpu=4,gres/gpu:gtx1080ti=4")
        key = db.add_job(2, T0 + 100, T0 + 200, both, "gres/gpu=16")
        db.add_step(key, BATCH, T0 + 100, T0 + 200, "gpu504-37")
        db.add_step(key, EXTERN, T0 + 100, T0 + 200, both, "gres/gpu=16")
        finish(cls.site, T0 + HOUR)

    def bounded(self, *options):
        rows = self.site.rows("report", "--job", "1", *options)
        return [(row["gpu_seconds"], row["gpu_seconds_min"], row["gpu_seconds_max"]) for row in rows]

    def test_the_split_is_an_estimate_and_the_total_is_not(self):
        self.assertEqual(seconds(self.site, "node,type", "--job", "1"),
                         {("gpu504-37", "gtx1080ti"): 64, ("gpu510-17", "rtx2080ti"): 64})
        self.assertEqual(self.bounded("--by", "node"), [(64, 16, 64), (64, 64, 112)])
        self.assertEqual(self.bounded("--by", "account"), [(128, 128, 128)])
        self.assertEqual(self.bounded("--by", "account", "--type", "rtx2080ti"), [(64, 64, 112)])
        self.assertRegex(self.site.run("report", "--job", "1").stdout, r"rtx2080ti +0\.02 +~ +0\.02 +0\.03")

    def test_steps_are_clipped_to_their_job_and_take_its_types(self):
        self.assertEqual(seconds(self.site, "step,type", "--job", "1"),
                         {("extern", "gtx1080ti"): 64, ("extern", "rtx2080ti"): 64, ("0", "rtx2080ti"): 56})

    def test_gpus_on_a_node_without_a_step(self):
        self.assertEqual(seconds(self.site, "job,node", "--without-steps"), {(2, "gpu510-17"): 800})
        self.assertEqual(self.site.json("report", "--by", "step")["gpu_seconds_without_steps"], 800)
