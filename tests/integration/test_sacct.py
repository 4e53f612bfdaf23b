"""Saved output of sacct and sacctmgr as the source."""

import base64
import gzip
import json
import lzma
from datetime import datetime, timezone

import harness
from harness import DAY, HOUR, T0
from recording import Recording
from slurm_archive import recorded_files
from test_corpus import CORPUS

COLUMNS = "JobID|JobIDRaw|User|Account|State|Submit|Start|End|ElapsedRaw|NodeList|AllocTRES|JobName"
KEYS = "job,node,type,user,account,qos,partition"


def job(number, start, end, gpus=1, nodes="a1", label=None, submit=None, state=None, elapsed=None, name="train"):
    """A line of COLUMNS. An `end` of None is still running."""
    return "|".join(map(str, (label or number, number, "ann", "physics", state or ("COMPLETED" if end else "RUNNING"),
                              submit or start, start, end or "Unknown", end - start if elapsed is None else elapsed,
                              nodes, f"cpu=2,gres/gpu={gpus},mem=2.50G", name)))


def listing(*lines, without=()):
    rows = [line.split("|") for line in (COLUMNS, *lines)]
    return "".join("|".join(value for name, value in zip(rows[0], row) if name not in without) + "\n" for row in rows)


class SacctTest(harness.TestCase):
    def read(self, site, *texts, expect=0):
        """Runs on those files. Returns the GPU-seconds by job."""
        files = [site.write(f"listing{number}.txt", text) for number, text in enumerate(texts)]
        site.configure(source={"sacct": files})
        self.last = site.run("run", expect=expect)
        return harness.sums(site.rows("report", "--by", "job"), "job") if expect < 2 else self.last.stderr

    def bare_site(self, zone="UTC"):
        return self.dump_site(timezone=zone, inventory=None)

    def cautions(self, site, *window):
        return " ".join(site.json("statement", *(window or ("--period", "2026")))["cautions"])


class Recordings(SacctTest):
    def figures(self, site):
        return site.rows("report", "--by", KEYS, *site.recording.window)

    def check_like_database(self, name, files):
        site = self.dump_site(name)
        site.run("run")
        expected = self.figures(site)
        self.assertTrue(expected)
        folder = site.recording.file("commands")
        for file in files:
            with self.subTest(recording=str(name), file=file):
                site = self.dump_site(name, source={"sacct": [folder / file, *folder.glob("sacctmgr-*")]})
                site.run("run")
                self.assertEqual(self.figures(site), expected)
        return site

    def test_text_and_json_give_the_figures_of_the_database_and_explain_sreport(self):
        site = self.check_like_database("campus-26.05", ["sacct-all.txt.gz", "sacct.json.gz"])
        self.assertEqual(harness.sums(self.figures(site), "job"), site.recording.true_seconds("id_job"))
        report = site.recording.file("sreport-utilization-P.txt")
        rows = site.rows("reconcile", "--sreport-file", report, "--tres", "gpu")
        self.assertEqual([row["column"] for row in rows], ["allocated", "down", "planned_down", "idle", "reported"])
        self.assertEqual(rows[0]["causes"], {"waited-for-boot": 12958})
        site.run("reconcile", "--accounts", "--sreport-file", site.recording.file("sreport-accounts-P.txt"))
        site.run("verify")

        for truth, false in (rows[0]["sreport"], rows[0]["sreport"] + 1), (rows[1]["sreport"], rows[1]["sreport"] - 1):
            edited = site.write("edited.txt", report.read_text().replace(f"|{truth}|", f"|{false}|"))
            site.run("reconcile", "--sreport-file", edited, expect=1)

    def test_further_recordings_as_json_where_the_release_has_it(self):
        folders = sorted(path.parent for path in CORPUS.glob("*/commands") if path.parent.name != "campus-26.05")
        if not folders:
            self.skipTest(f"{CORPUS} has none")
        for folder in folders:
            self.check_like_database(folder, [max(path.name for path in folder.glob("commands/sacct[-.]*"))])

    def test_a_plain_query_says_what_it_cannot_show_and_the_database_takes_over(self):
        recording = Recording("week-22.05")
        site = self.dump_site(source={"sacct": recording.file("sacct-P.txt")})
        site.run("run")
        days = "--from", "2026-03-28", "--to", "2026-04-02"
        truth = recording.true_seconds("id_job", "node", "type", start=1774652400, end=1775080800)
        self.assertEqual(harness.sums(site.rows("report", "--by", "job,node,type", *days), "job", "node", "type"),
                         {key: seconds for key, seconds in truth.items() if key[0] != 132})  # which was held
        for words in "may be partial", "held while they ran", "downtime of dragon is unknown":
            self.assertIn(words, self.cautions(site, *days))
        self.assertNotIn("requeued", self.cautions(site, *days))

        self.assertIn("--sreport-file", site.run("reconcile", expect=2).stderr)
        result = site.json("reconcile", "--sreport-file", recording.file("sreport-utilization-P.txt"))
        self.assertEqual({row["column"] for row in result["rows"]}, {"allocated"})
        self.assertIn("cannot check Down, Planned Down, Idle and Reported", " ".join(result["notes"]))

        site.run("close", "--from", "2026-03-27T01:00", "--to", "2026-03-28")
        site.configure(source={"dump": recording.dump})
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", "--by", "job", "--restated", *recording.window), "job"),
                         recording.true_seconds("id_job"))
        self.assertEqual(site.json("report", *recording.window)["corrections"], [])
        self.assertNotIn("sacct", self.cautions(site, *days))
        self.assertEqual([row for row in site.rows("findings") if row["id"].startswith(("row-", "database-"))], [])
        site.run("reconcile", *recording.window)
        site.run("verify")

    def test_a_purged_database_keeps_the_time_that_sacct_showed(self):
        site = self.site(source={"sacct": Recording("week-22.05").file("sacct-P.txt")})
        site.run("run")
        site.sql("DELETE FROM dragon_job_table WHERE time_end BETWEEN 1 AND 1774821600")
        site.configure(source=site.server_source())
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", *site.recording.window)), 9132270)
        self.assertIn("may be partial", self.cautions(site, "--period", "2026-03-28"))
        self.assertNotIn("may be partial", self.cautions(site, "--period", "2026-04-01"))

    def test_it_needs_no_configuration(self):
        recording, folder = Recording("week-22.05"), self.folder()
        options = {"cwd": folder, "env": {"TZ": recording.timezone, "GPULEDGER_CONFIG": None}}
        harness.gpuledger("run", "--sacct", "-", "--ledger", "a.db", input=recording.text("sacct-P.txt"), **options)
        harness.gpuledger("run", "--dump", recording.dump, "--ledger", "b.db", **options)
        options["env"]["TZ"] = "UTC"
        for ledger in "a.db", "b.db":
            result = harness.gpuledger("report", "--ledger", ledger, "--period", "2026-03-27", "--format", "json",
                                       **options)
            self.assertEqual(harness.sums(json.loads(result.stdout)["rows"]), recording.true_seconds(end=1774652400))
        self.assertIn("--sacct FILE", harness.gpuledger("run", "--ledger", "a.db", expect=2, **options).stderr)

    def test_a_ledger_alone_closes_gives_evidence_and_reopens(self):
        recording, folder = Recording("week-22.05"), self.folder()

        def run(*arguments, expect=0):
            return harness.gpuledger(*arguments, "--ledger", "a.db", cwd=folder, expect=expect,
                                     env={"TZ": recording.timezone, "GPULEDGER_CONFIG": None}).stdout

        day = "--period", "2026-03-28"
        run("run", "--sacct", recording.file("sacct-P.txt"))
        run("close", *day)
        self.assertIn("2026-03-28", run("close", "--list"))
        run("statement", *day, "--evidence", "bag")
        run("verify", "bag")
        run("reopen", *day, "--reason", "Wrong day")
        run("close", "--period", "2026-03", expect=2)
        run("close", "--period", "2026-03", "--reason", "The cluster opened on 26 March")
        run("verify")

    def test_a_close_keeps_the_cautions(self):
        recording = Recording("week-22.05")
        site, day = self.dump_site(source={"sacct": recording.file("sacct-P.txt")}), ("--period", "2026-03-28")
        site.run("run")
        before = site.json("statement", *day)["cautions"]
        self.assertIn("may be partial", " ".join(before))
        site.run("close", *day)
        site.configure(source={"dump": recording.dump})
        site.run("run")
        self.assertLessEqual(set(before), set(site.json("statement", *day)["cautions"]))
        self.assertIn("may be partial", " ".join(site.json("report", *day)["notes"]))
        self.assertNotIn("may be partial", self.cautions(site, *day, "--restated"))
        site.ledger_sql("DELETE FROM read_window WHERE cluster < 0")
        site.run("verify", expect=1)

    def archived_site(self, *files, **source):
        site = self.dump_site("campus-26.05")
        (site.folder / "archive").mkdir()
        for name, contents in recorded_files(site.recording).items():
            site.write(f"archive/{name}", contents)
        site.configure(source={"sacct": list(files), "archives": ["archive"], **source})
        return site

    def test_archives_beside_it_count_nothing_twice_and_give_what_was_purged(self):
        recording = Recording("campus-26.05")
        whole, lists = recording.file("commands/sacct-all.txt.gz"), list(recording.folder.glob("commands/sacctmgr-*"))
        header, *lines = gzip.decompress(whole.read_bytes()).decode().splitlines(True)
        end, label = (header.split("|").index(name) for name in ("End", "JobID"))
        cutoff = datetime.fromtimestamp(recording.end - 60 * HOUR, timezone.utc).isoformat()
        kept = {fields[label] for line in lines if len(fields := line.split("|")) > label and fields[end] > cutoff}
        recent = self.folder() / "recent.txt"
        recent.write_text(header + "".join(line for line in lines if line.split("|")[label].split(".")[0] in kept))
        self.assertLess(recent.stat().st_size, 0.7 * sum(map(len, lines)))
        database = self.dump_site("campus-26.05")
        database.run("run")
        for jobs in whole, recent:
            with self.subTest(jobs.name):
                site = self.archived_site(jobs, *lists)
                for _ in range(2):
                    site.run("run")
                    self.assertEqual(*(each.rows("report", "--by", "job,node,type,user,account", *recording.window)
                                       for each in (site, database)))
                site.run("verify")

        self.assertIn("sacctmgr -P show tres", self.archived_site(recent).run("run", expect=2).stderr)
        site = self.archived_site(recent, tres={"1001": "gres/gpu"})
        site.run("run")
        self.assertEqual(harness.sums(self.figures(site), "job"), recording.true_seconds("id_job"))


class Files(SacctTest):
    def test_a_name_that_looks_like_a_row(self):
        def name_second(line):
            first, *middle, name = line.split("|")
            return "|".join((first, name, *middle))

        forged, real = name_second(job(9, T0, T0 + 5, gpus=8)), name_second(job(1, T0, T0 + 9, name="NAME"))
        for name in f"x\n{forged}\ny", f"x\n{forged}":
            text = "\n".join((name_second(COLUMNS), real.replace("NAME", name), name_second(job(2, T0, T0 + 7)), ""))
            self.assertEqual(self.read(self.bare_site(), text), {1: 9, 2: 7}, name)

        # A row that was cut in its name does not take the rest of the next one.
        site = self.bare_site()
        self.assertEqual(self.read(site, f"{name_second(COLUMNS)}\n3|tra\n{real}\n", expect=1), {1: 9})
        self.assertIn("line 2", self.last.stdout)

        # In the last column, it is the very text of two real rows.
        site, row = self.bare_site(), job(1, T0, T0 + 9)
        self.read(site, listing(row) + job(9, T0, T0 + 5) + "\n")
        self.assertIn("made up", self.last.stdout)
        self.read(site, listing(row, without=["JobName"]))
        self.assertIn("made up", self.cautions(site))
        secret = listing(row).replace("|", "|x0f3a9c41d27be85f60a1c9e47d3b25f8|") + job(9, T0, T0 + 5) + "\n"
        for text in secret, listing(row, without=["JobName"]):
            site = self.bare_site()
            self.assertEqual(self.read(site, text), {1: 9})
            self.assertNotIn("made up", self.cautions(site))

    def test_jobstats_gives_each_node_its_count_and_its_busy_time(self):
        record = {"nodes": {"a1": {"gpu_utilization": {"0": 50, "1": 50, "2": 100}},
                            "a2": {"gpu_utilization": {"0": 10}}}}
        comment = "JS1:" + base64.b64encode(gzip.compress(json.dumps(record).encode())).decode()
        site = self.bare_site()
        self.read(site, listing(job(1, T0, T0 + 100, 4, "a[1-2]", name=comment)).replace("JobName", "AdminComment"))
        self.assertEqual([(row["node"], row["gpu_seconds"], row["busy_gpu_seconds"])
                          for row in site.rows("report", "--by", "node")], [("a1", 300, 200), ("a2", 100, 10)])

    def test_overlapping_files_in_any_order_and_run(self):
        monday = listing(job(1, T0, T0 + 100), job(2, T0 + 50, None, 2, elapsed=950))
        tuesday = listing(job(2, T0 + 50, T0 + 2050, 2), job(3, T0 + 3000, T0 + 3010), without=["Submit", "User"])
        for runs in [(monday, tuesday)], [(tuesday, monday, monday)], [(monday,), (tuesday,)], [(tuesday,), (monday,)]:
            site = self.bare_site()
            totals = [self.read(site, *texts) for texts in runs]
            self.assertEqual(totals[-1], {1: 100, 2: 4000, 3: 10})
            self.assertEqual(site.rows("findings"), [])

    def test_a_running_job_counts_only_as_far_as_it_was_seen(self):
        site = self.bare_site()
        self.read(site, listing(job(1, T0, None, elapsed=1000)))
        self.assertEqual(self.read(site, listing(job(2, T0 + 9 * DAY, T0 + 9 * DAY + 5))), {1: 1000, 2: 5})
        self.assertEqual([(gap["from"], gap["to"]) for gap in site.json("report")["not_covered"]],
                         [("2026-04-01T00:16:40+00:00", "2026-04-10T00:00:00+00:00")])
        self.assertEqual(self.read(site, listing(job(1, T0, T0 + 7001))), {1: 7001, 2: 5})
        site.run("verify")

    def test_the_days_before_S_are_not_covered_until_an_older_file_has_them(self):
        cut = T0 + 2 * DAY
        long_jobs = [job(number, T0 + number * HOUR, cut + 600) for number in range(1, 11)]
        site = self.bare_site()
        self.assertEqual(self.read(site, listing(*long_jobs)), dict.fromkeys(range(1, 11), 600))
        gaps = site.json("report", "--from", "2026-04-01")["not_covered"]
        self.assertEqual([(gap["from"], gap["to"]) for gap in gaps],
                         [("2026-04-01T00:00:00+00:00", "2026-04-03T00:00:00+00:00")])
        whole = self.read(site, listing(job(11, T0, T0 + 50), *long_jobs))
        self.assertEqual(whole, {11: 50, **{number: 2 * DAY + 600 - number * HOUR for number in range(1, 11)}})
        site.run("verify")

    def test_windows_that_were_cut_with_T_join_up(self):
        edges = T0 + 7, T0 + DAY, T0 + 2 * DAY, T0 + 2 * DAY + 17
        parts = [listing(job(1, start, end, submit=T0)) for start, end in zip(edges, edges[1:])]
        for order in (0, 1, 2), (2, 0, 1):
            site = self.bare_site()
            totals = [self.read(site, parts[index]) for index in order]
            self.assertEqual(totals[-1], {1: 2 * DAY + 10})

    def test_the_fewest_columns_and_then_the_database(self):
        site = self.empty_site()
        site.db.register(T0, "a[1-2]", "gres/gpu=8")
        rows = [(1, T0 + 9, T0 + 109, "a[1-2]", 8, {"state": 8192, "time_submit": T0}),
                (1, T0 + 9, T0 + 309, "a1", 4, {"time_submit": T0 + 109, "flags": 16}),
                (6, T0 + 400, T0 + 410, "a1", 1, {"id_array_job": 5, "id_array_task": 0, "time_submit": T0}),
                (5, T0 + 400, T0 + 410, "a1", 1, {"id_array_job": 5, "id_array_task": 1, "time_submit": T0})]
        for number, start, end, nodes, gpus, columns in rows:
            site.db.add_job(number, start, end, nodes, f"gres/gpu={gpus}", **columns)
        site.db.rolled_to(T0, T0, T0)
        text = "".join(f"{label}|{start}|{end}|{nodes}|gres/gpu={gpus}\n"
                       for label, (_, start, end, nodes, gpus, _) in zip(("1", "1", "5_0", "5_1"), rows))
        fields = "jobid,start,end,nodelist%50,alloctres"
        site.configure(source={"sacct": [{"file": site.write("jobs.txt", text), "fields": fields}]})
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", "--by", "cluster,user"), "cluster", "user"),
                         {("cluster", "(unknown)"): 800 + 800 + 20})
        self.assertIn("requeued", self.cautions(site))
        site.configure(source=site.server_source())
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", "--by", "cluster,job,user"), "cluster", "job", "user"),
                         {("dragon", 1, "user1"): 1600, ("dragon", 5, "user1"): 10, ("dragon", 6, "user1"): 10})

    def test_the_database_mends_times_that_were_read_in_the_wrong_zone(self):
        site = self.empty_site(cluster="dragon")
        site.db.register(T0, "a1", "gres/gpu=8")
        site.db.add_job(1, T0 + 7, T0 + 607, "a1", "gres/gpu=1")
        site.db.add_job(2, T0 + DAY, T0 + DAY + 1, "a1", "gres/gpu=1")
        site.db.add_job(3, T0 + 9, T0 + 909, "a1", "gres/gpu=1", time_submit=T0 + 9)
        site.db.rolled_to(T0, T0, T0)
        text = listing(job(1, "2026-04-01T02:00:07", "2026-04-01T02:10:07", elapsed=600),
                       job(3, "2026-04-01T02:00:09", None, elapsed=598))
        self.read(site, text)
        site.configure(timezone="Europe/Berlin")
        self.assertIn("start a new ledger", self.read(site, text, expect=2))
        site.configure(source=site.server_source())
        site.run("run")
        self.assertEqual(harness.sums(site.rows("report", "--by", "job"), "job"), {1: 600, 2: 1, 3: 900})

    def test_the_same_jobs_in_two_zones_are_refused_but_jobs_that_repeat_are_not(self):
        def three_jobs(shift, submit):
            return [job(number, T0 + shift, T0 + shift + 100, submit=T0 + submit) for number in (1, 2, 3)]

        first = listing(*three_jobs(0, -500))
        shifted = listing(*three_jobs(5 * HOUR, 5 * HOUR - 500))
        self.assertIn("wrong time zone", self.read(self.bare_site(), first, shifted, expect=2))
        site = self.bare_site()
        self.read(site, first)
        self.assertIn("3 jobs of cluster cluster appear twice", self.read(site, shifted, expect=2))
        self.assertEqual(harness.sums(site.rows("report")), 300)
        hourly = listing(*three_jobs(0, 100 - HOUR), *three_jobs(HOUR, 100))
        self.assertEqual(self.read(self.bare_site(), hourly), {1: 200, 2: 200, 3: 200})

    def test_the_repeated_hour_is_settled_by_the_elapsed_time_or_reported(self):
        text = [job(1, "2025-10-26T01:30:00", "2025-10-26T02:30:00", elapsed=2 * HOUR),
                job(2, "2025-10-26T02:50:00", "2025-10-26T02:10:00", elapsed=1200),
                job(3, "2025-10-26T02:15:00", "2025-10-26T03:00:00", elapsed=2700)]
        site = self.bare_site("Europe/Berlin")
        self.assertEqual(self.read(site, listing(*text)), {1: 2 * HOUR, 2: 1200, 3: 2700})
        self.assertEqual(site.rows("findings"), [])

        site = self.bare_site("Europe/Berlin")
        self.assertEqual(self.read(site, listing(*text, without=["ElapsedRaw"]))[2], 1200)
        self.assertEqual(sorted((row["id"], row["subject"]) for row in site.rows("findings")),
                         [("ambiguous-time", "job 1"), ("ambiguous-time", "job 3")])
        self.assertIn("repeated hour", self.cautions(site, "--period", "2025"))

    def test_what_is_refused_names_the_command_that_would_do(self):
        fixed = ("JobID             Start        End        NodeList  AllocTRES \n"
                 "------------ ---------- ---------- --------------- ---------- \n"
                 f"1            {T0} {T0 + 9}              a1 billing=1+ \n")
        for text, cause in ((fixed, "line 3: AllocTRES is cut to 'billing=1+'"),
                            (listing(job(1, T0, T0 + 9), without=["AllocTRES", "End"]), "no column for End, AllocTRES"),
                            (job(1, T0, T0 + 9), "has no header"), ("", "is empty")):
            message = self.read(self.bare_site(), text, expect=3)
            self.assertIn(cause, message)
            self.assertIn("sacct -aDP -S START -E END -o ALL", message)
        events = "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n"
        self.assertIn("sacctmgr -P show event All_Time", self.read(self.bare_site(), events, expect=3))
        cut = Recording("campus-26.05").bytes("commands/sacct.json.gz")[:50000]
        self.assertIn("cut short", self.read(self.bare_site(), cut, expect=3))
        self.read(self.bare_site(), gzip.compress(listing(job(1, T0, T0 + 9)).encode())[:-12], expect=3)

    def test_a_bad_row_is_a_finding_until_it_is_mended(self):
        site, good = self.bare_site(), job(1, T0, T0 + 9)
        self.assertEqual(self.read(site, listing(good, job(2, T0, T0 + 5, gpus="x")), expect=1), {1: 9})
        self.assertIn("listing0.txt, line 3", self.last.stdout)
        self.assertEqual(self.read(site, lzma.compress(listing(good, job(2, T0, T0 + 5)).encode())), {1: 9, 2: 5})

    def test_lists_of_other_clusters_are_passed_over_and_may_come_later(self):
        site = self.bare_site()
        jobs = "".join(f"{name}|{line}\n" for name, line in (("Cluster", COLUMNS), ("oak", job(1, T0, T0 + 9))))
        events = f"Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES\nelm||{T0}|Unknown|0|gres/gpu=4\n"
        self.assertEqual(self.read(site, jobs, events), {1: 9})
        self.read(site, "ID|Account|User|Par Name\n1|root||\n2|science||root\n3|physics||science\n4|physics|ann|\n")
        self.assertEqual(harness.sums(site.rows("report", "--account", "science", "--sub-accounts")), 9)

    def test_one_time_far_in_the_future_does_not_move_the_end(self):
        ahead = int(datetime.now(timezone.utc).timestamp()) + 400 * DAY
        site = self.bare_site()
        self.read(site, listing(*(job(n, T0 + n, T0 + 100 + n) for n in range(1, 9)), job(9, ahead, ahead + 1)))
        self.assertEqual(site.json("report")["to"], "2026-04-01T00:01:48+00:00")
        self.assertEqual([row["id"] for row in site.rows("findings")], ["future-time"])
