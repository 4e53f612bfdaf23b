"""A purged database with slurmdbd's archive files says what the database said before the purge."""

import bz2
import gzip
import itertools
import lzma
import os

import harness
from account_sums import account_sums
import ledger_claims
import slurm_archive
from harness import DAY, HOUR, T0
from ledger_claims import Claims, open_findings
from ledger_figures import figures
from recording import Recording
from slurm_archive import RELEASES, Archive, recorded_files
from slurm_database import Database
from slurm_rollup import roll_up
from test_corpus import CORPUS

BUNDLED = "campus-22.05", "campus-26.05"
PURGED = "purged-with-usage.sql.gz"
ALL_PURGED = PURGED, "purged.sql.gz"


def without_repairs(rows):
    return [{**row, "details": [{**detail, "repair": None} for detail in row["details"]]} for row in rows]


def everything(site):
    """Within the recording's window, since the purged databases were saved an hour after the whole ones."""
    window, end = site.recording.window, site.recording.end
    stored = figures(site)
    return {**{part: [row for row in stored[part] if row[time] < end]
               for part, time in (("sums", "day"), ("hours", "hour"), ("causes", "hour"))},
            "coverage": [(row["time_from"], min(row["time_to"], end)) for row in stored["coverage"]],
            "usage": site.rows("report", "--by", "day,job,user,account,qos,partition,node,type", *window),
            "steps": site.rows("report", "--by", "job,step", *window),
            "reconciliation": without_repairs(site.rows("reconcile", "--by", "day", *window)),
            "accounts": without_repairs(site.rows("reconcile", "--accounts", *window)),
            "findings": sorted((row["id"], row["subject"]) for row in open_findings(site)
                               if not row["time_from"] or row["time_from"] < end)}


def name_with(files, word):
    return next(name for name in files if f"campus_{word}_table" in name)


class Case(ledger_claims.TestCase):
    before_purge = {}

    def purged_site(self, name, files=None, dump=PURGED):
        """`files` are the contents of the folder of archives by name; by default the recorded ones."""
        site = self.dump_site(name)
        (site.folder / "archive").mkdir()
        self.put(site, recorded_files(site.recording) if files is None else files)
        site.configure(source={"dump": site.recording.file(dump), "archives": ["archive"]})
        return site

    def put(self, site, files):
        for name, contents in files.items():
            (site.folder / "archive" / name).parent.mkdir(exist_ok=True)
            site.write(f"archive/{name}", contents)

    def assert_as_before_purge(self, site, but=()):
        name = site.recording.folder.name
        if name not in self.before_purge:
            whole = self.dump_site(site.recording.name)
            whole.run("run")
            self.before_purge[name] = everything(whole)
        for part, found in everything(site).items():
            expected = self.before_purge[name][part]
            if part not in but and found != expected:
                self.fail(f"{part}: gained {[row for row in found if row not in expected][:4]}, "
                          f"lost {[row for row in expected if row not in found][:4]}")
        site.run("verify")

    def jobs_read(self, site, *options):
        site.run("run", *options)
        return site.ledger_sql("SELECT jobs_read FROM run_cluster ORDER BY run")[-1]["jobs_read"]


class Recordings(Case):
    def test_beside_a_dump(self):
        further = [path.parent for path in sorted(CORPUS.glob("*/archive")) if path.parent.name not in BUNDLED]
        for name, dump in [(name, PURGED) for name in BUNDLED] + list(itertools.product(further, ALL_PURGED)):
            with self.subTest(str(name), dump=dump):
                site = self.purged_site(name, dump=dump)
                site.run("run")
                self.assert_as_before_purge(site)

    def test_beside_a_server_on_the_first_run_and_on_later_ones(self):
        for name in BUNDLED:
            with self.subTest(name):
                site = self.purged_site(name)
                site.recording.dump = site.recording.file(PURGED)
                site.db = Database(harness.shared_server(), site.recording)
                site.configure(source=site.server_source(archives=["archive"]))
                site.run("run")
                self.assert_true(site)
                site.run("run")
                self.assert_as_before_purge(site)
                site.configure(source=site.server_source())
                site.run("run", "--full")
                self.assert_as_before_purge(site)

    def test_a_ledger_that_read_the_rows_before_the_purge_counts_nothing_twice(self):
        for name in BUNDLED:
            with self.subTest(name):
                site = self.purged_site(name)
                purged = site.settings["source"]
                for source in {"dump": site.recording.dump}, purged:
                    site.configure(source=source)
                    site.run("run")
                self.assert_as_before_purge(site)

    def test_rows_that_are_loaded_back_count_once(self):
        site = self.purged_site("campus-22.05")
        site.run("run")
        site.recording.dump = site.recording.file(PURGED)
        site.db = Database(harness.shared_server(), site.recording)
        for archive in map(slurm_archive.parse, recorded_files(site.recording).values()):
            for record in archive.records if archive and "usage" not in archive.kind else ():
                site.db.insert(f"{{cluster}}_{archive.kind}_table",
                               **{column: value.decode() for column, value in record.items() if value is not None})
        site.configure(source=site.server_source(archives=["archive"]))
        site.run("run")
        self.assert_as_before_purge(site)

    def test_a_ledger_that_missed_nights_is_made_whole(self):
        for night in sorted(CORPUS.glob("*/nights/2026-09-30*")):
            with self.subTest(night.parent.parent.name):
                site = self.purged_site(night.parent.parent)
                purged = site.settings["source"]
                for source in {"dump": night}, purged:
                    site.configure(source=source)
                    site.run("run")
                self.assert_as_before_purge(site)

    def test_the_files_may_come_in_any_order_over_several_runs(self):
        for name, order in zip(BUNDLED, (["step|suspend", "usage", "job", ""], ["none", "job", ""])):
            with self.subTest(name, order=order):
                site = self.purged_site(name, {})
                for words in order:
                    self.put(site, {file: contents for file, contents in recorded_files(site.recording).items()
                                    if any(word in file for word in words.split("|"))})
                    ledger_claims.run_whatever_it_finds(site)
                self.assert_as_before_purge(site)

    def test_archives_that_come_after_a_close_are_corrections(self):
        site = self.purged_site(BUNDLED[0], {})
        ledger_claims.run_whatever_it_finds(site)
        site.run("close", *site.recording.window, "--reason", "Purged")
        closed = site.rows("report", "--by", "job,node,type", *site.recording.window)
        self.put(site, recorded_files(site.recording))
        ledger_claims.run_whatever_it_finds(site)
        self.assertEqual(site.rows("report", "--by", "job,node,type", *site.recording.window), closed)
        self.assertTrue(site.json("report", *site.recording.window)["corrections"])
        site.run("verify")

    def test_the_time_of_a_missing_file_is_not_covered_until_it_comes(self):
        for name in BUNDLED:
            with self.subTest(name):
                recording = Recording(name)
                files = recorded_files(recording)
                jobs = slurm_archive.parse(files.pop(name_with(files, "job")))
                column = "time_submit" if jobs.release == "22.05" else "time_end"
                second_day = [job for job in jobs.records if (int(job[column]) - recording.start) // DAY == 1]
                others = [job for job in jobs.records if job not in second_day]
                site = self.purged_site(name, {**files, "others": jobs.but(records=others).bytes()})
                site.run("run")
                claims = Claims(site)
                self.assertEqual(claims.wrong_hours(recording.truth), {})
                self.assertLess(claims.covered_seconds(recording.start + DAY, recording.start + 2 * DAY), DAY / 2)
                self.put(site, {"second day": jobs.but(records=second_day).bytes()})
                site.run("run")
                self.assert_as_before_purge(site)


class Alone(Case):
    TRES = {1001: "gres/gpu", 1002: "gres/gpu:a100", 1003: "gres/gpu:h100", 1004: "gres/gpu:l40s"}

    def test_what_is_covered_is_true_with_or_without_sums(self):
        for name in BUNDLED:
            with self.subTest(name):
                files = recorded_files(Recording(name))
                site = self.purged_site(name, {file: files[file] for file in files if "usage" not in file})
                site.configure(source={"archives": ["archive"], "tres": self.TRES})
                start = site.recording.start
                for _ in range(2):
                    site.run("run")
                    self.assert_true(site, start + 3 * HOUR, start + DAY)
                    self.assert_no_finding(site, "not-registered", "usage-missing", "future-time")
                    self.put(site, files)
                first, last = start + 3 * HOUR, start + DAY
                window = "--from", site.recording.iso(first), "--to", site.recording.iso(last)
                self.assertEqual(harness.sums(site.rows("report", "--by", "account,type", *window), "account", "type"),
                                 site.recording.true_seconds("account", "type", start=first, end=last))
                site.run("reconcile", *window)
                site.run("doctor")

    def test_the_ledger_grows_with_the_archives(self):
        files = recorded_files(Recording("campus-26.05"))
        jobs = slurm_archive.parse(files[name_with(files, "job")])
        site = self.purged_site("campus-26.05", {})
        site.configure(source={"archives": ["archive"], "tres": self.TRES})
        start = site.recording.start
        for days in 2, 3:
            ended = [job for job in jobs.records if int(job["time_end"]) < start + days * DAY]
            self.put(site, {str(days): jobs.but(records=ended).bytes()})
            site.run("run")
            self.assertEqual(Claims(site).wrong_hours(site.recording.truth), {})
        self.assert_true(site, start + 3 * HOUR, start + DAY)
        site.configure(source={"archives": ["archive"], "tres": {1001: "gres/gpu"}})
        self.assertIn("with other ids", site.run("run", expect=3).stderr)

    def test_what_cannot_work_is_refused(self):
        site = self.purged_site("campus-22.05")
        site.run("run")
        for more, code, cause in (({}, 2, "only numbers for GPUs"),
                                  ({"tres": self.TRES, "dump": "d"}, 2, "goes with 'archives' alone"),
                                  ({"tres": ["gres/gpu"]}, 2, "must map ids to names"),
                                  ({"tres": {1001: "gres/gpumem"}}, 2, "'1001' in 'tres' is not"),
                                  ({"tres": {"gpu": "gres/gpu"}}, 2, "'gpu' in 'tres' is not"),
                                  ({"tres": {1001: "gres/gpu", 1002: "gres/gpu"}}, 2, "two ids"),
                                  ({"tres": {1099: "gres/gpu"}}, 3, "no archived job has any of the ids"),
                                  ({"tres": self.TRES, "archives": ["ledger.db"]}, 3, "no whole archive of jobs"),
                                  ({"tres": self.TRES}, 3, "was built from a database")):
            with self.subTest(cause):
                site.configure(source={"archives": ["archive"], **more})
                self.assertIn(cause, site.run("run", expect=code).stderr)


class Files(Case):
    def test_packed_renamed_split_and_repeated_files_among_others(self):
        def zstd(data):
            """A frame with one uncompressed block for each 64 KiB."""
            blocks = [data[at:at + 2**16] for at in range(0, len(data), 2**16)]
            return bytes.fromhex("28b52ffd0038") + b"".join(
                (len(block) << 3 | (block is blocks[-1])).to_bytes(3, "little") + block for block in blocks)

        packers = gzip.compress, bz2.compress, lzma.compress, zstd
        files = {"README": b"Do not delete.\n", "empty": b"", "notes.gz": gzip.compress(b"text")}
        for number, contents in enumerate(recorded_files(Recording("campus-26.05")).values()):
            whole = slurm_archive.parse(contents)
            if whole is None:
                files[f"other.{number}"] = contents
                continue
            third = len(whole.records) // 3
            files[f"2026/{number}"] = packers[number % 4](whole.but(records=whole.records[third:][::-1] * 2).bytes())
            files[f"{number}.2"] = files[f"{number}.copy"] = whole.but(records=whole.records[:2 * third + 1]).bytes()
        site = self.purged_site("campus-26.05", files)
        os.mkfifo(site.folder / "archive/pipe")
        (site.folder / "archive/loop").symlink_to(".")
        site.run("run")
        self.assert_as_before_purge(site)

    def test_a_file_is_read_once_whatever_it_is_called(self):
        site = self.purged_site("campus-22.05", {})
        in_dump = self.jobs_read(site)
        files = recorded_files(site.recording)
        self.put(site, files)
        in_both = self.jobs_read(site)
        self.assertGreater(in_both, in_dump)
        self.put(site, {"again.gz": gzip.compress(files[name_with(files, "job")])})
        self.assertEqual((self.jobs_read(site), self.jobs_read(site, "--full")), (in_dump, in_both))

    def test_a_bad_file_is_named_adds_nothing_and_stops_no_other(self):
        files = recorded_files(Recording("campus-22.05"))
        good = files[name_with(files, "job")]
        jobs = slurm_archive.parse(good)
        extra = jobs.but(records=[{**job, "id_job": int(job["id_job"]) + 9000} for job in jobs.records]).bytes()
        bad = {"ends within record 124 of 124": extra[:-3], "goes on after its last record": extra + b"x",
               "is damaged in record 124": extra[:-1] + b"x", "protocol version 12032": b"\x2f" + extra[1:],
               "protocol version 8448": b"\x21" + extra[1:], "record 1 of": b"\x27" + extra[1:],
               "no whole archive header": b"", "left out": gzip.compress(extra)[:-20]}
        names = {cause: f"{name_with(files, 'job')}.{number}" for number, cause in enumerate(bad, 2)}
        site = self.purged_site("campus-22.05", {**files, **{names[cause]: bad[cause] for cause in bad}})
        checks = site.run("doctor").stdout
        site.run("run")
        found = {os.path.basename(row["subject"]): row["message"] for row in open_findings(site)
                 if row["id"] == "bad-archive"}
        self.assertEqual(set(found), set(names.values()))
        for cause, name in names.items():
            self.assertIn(cause, found[name])
            self.assertIn(name, checks)
        self.assertRegex(" ".join(checks.split()), "11 whole files with 124 jobs, 234 steps, .* 3 other files passed")
        self.assert_as_before_purge(site, but=["findings"])
        self.put(site, dict.fromkeys(names.values(), good))
        site.run("run")
        self.assert_as_before_purge(site)

    def test_a_folder_that_is_not_there_is_an_error(self):
        site = self.dump_site()
        site.configure(source={"dump": site.recording.dump, "archives": ["nowhere"]})
        self.assertIn("nowhere: No such file", site.run("run", expect=3).stderr)


class RowsByHand(Case):
    def job(self, site, number, start, **columns):
        """Three GPUs on a1 for ten minutes."""
        tres = site.db.tres("gres/gpu=3")
        return {"job_db_inx": number, "id_job": number, "time_submit": start, "time_eligible": start,
                "time_start": start, "time_end": start + 600, "mod_time": start + 600, "state": 3, "nodelist": "a1",
                "nodes_alloc": 1, "tres_alloc": tres, "tres_req": tres, "account": "physics", "partition": "gpu",
                "id_assoc": site.db.add_association("physics", "user1"), "id_qos": 1, "job_name": "job", **columns}

    def site_with_archives(self):
        site = self.empty_site()
        site.db.register(T0, "a[1-2]", "gres/gpu=8")
        (site.folder / "archive").mkdir()
        site.configure(source=site.server_source(archives=["archive"]))
        return site

    def test_every_release_s_layout(self):
        """Each release has an hour, with one row of each kind. The columns that are not needed hold their own names."""
        site = self.site_with_archives()
        gpu, secret = site.db.add_tres("gres/gpu"), "SECRET=" + "x" * 2**21
        for number, release in enumerate(RELEASES, 1):
            start = T0 + (number - 1) * HOUR
            job = self.job(site, number, start, batch_script=secret, env_vars=secret, submit_line="srun SECRET")
            span = {"time_start": start + 60, "time_end": start + 120, "job_db_inx": number}
            sums = {"id_tres": gpu, "time_start": start, "creation_time": start + HOUR, "mod_time": start + HOUR}
            records = {
                "job": job,
                "step": {**span, "id_step": 7, "nodelist": "a1", "tres_alloc": site.db.tres("gres/gpu=2")},
                "suspend": {**span, "time_start": start + 200, "time_end": start + 200 + number},
                "event": {**span, "node_name": "a2", "state": 1, "tres": site.db.tres("gres/gpu=4")},
                "resv": {**span, "id_resv": number, "resv_name": f"r{number}", "nodelist": "a2", "flags": 0},
                "usage": {**sums, "count": 8, "alloc_secs": 1800, "down_secs": 240, "idle_secs": 26760},
                "assoc_usage": {**sums, "id": job["id_assoc"], "alloc_secs": 1800}}
            self.put(site, {f"{kind} {release}": Archive(kind, [record], release).bytes()
                            for kind, record in records.items()})
        candidate = Archive("job", [self.job(site, 14, T0 + 13 * HOUR)], "26.05")
        self.put(site, {"26.05.0rc1": candidate.bytes(without="sluid")})
        site.db.rolled_to(T0 + 14 * HOUR, T0, T0)
        ledger_claims.run_whatever_it_finds(site)

        def column(query):
            return [next(iter(row.values())) for row in site.ledger_sql(query)]
        self.assertEqual(column("SELECT time_end - time_start FROM job ORDER BY job_id"), [600] * 14)
        self.assertEqual(column("SELECT time_end - time_start FROM suspension ORDER BY 1"), list(range(1, 14)))
        self.assertEqual(column("SELECT name FROM reservation ORDER BY id"), [f"r{n}" for n in range(1, 14)])
        self.assertEqual(column("SELECT time_end - time_start FROM event WHERE time_end > 0"), [60] * 13)
        self.assertEqual(site.ledger_sql("SELECT allocated, down, planned_down, idle FROM slurm_usage"),
                         [{"allocated": 1800, "down": 240, "planned_down": 0, "idle": 26760}] * 13)
        self.assertEqual([row["allocated"] for row in account_sums(site)], [1800] * 13)
        steps = [row for row in site.rows("report", "--by", "job,step") if str(row["step"]) == "7"]
        self.assertEqual(harness.sums(steps, "job"), dict.fromkeys(range(1, 14), 120))
        self.assert_no_finding(site, "bad-archive", "bad-row")
        self.assertNotIn(b"SECRET", b"".join(path.read_bytes() for path in site.folder.glob("ledger.db*")))

    def test_a_missing_month_is_not_covered_with_or_without_sums(self):
        may, june, july = T0 + 30 * DAY, T0 + 61 * DAY, T0 + 64 * DAY
        for has_sums in False, True:
            with self.subTest(has_sums=has_sums):
                site = self.site_with_archives()
                jobs = [self.job(site, number, start) for number, start in enumerate(range(T0, july, 5 * HOUR), 1)]
                for job in jobs:
                    site.db.insert("{cluster}_job_table", **job)
                if has_sums:
                    roll_up(site.db, "UTC", T0, july)
                site.db.rolled_to(july)
                site.sql(f"DELETE FROM {{cluster}}_job_table WHERE time_submit < {june}")
                self.put(site, {"april": Archive("job", [job for job in jobs if job["time_submit"] < may]).bytes()})
                site.run("run")
                claims = Claims(site, T0, july)
                self.assertEqual([claims.covered_seconds(*window) for window in
                                  ((T0, may - DAY), (may, june), (june + DAY, july))], [29 * DAY, 0, 2 * DAY])
                self.assert_finding(site, "purged-unread", "notice")

    def test_no_rollup_is_advised_for_hours_whose_jobs_are_only_in_archives(self):
        """It would put zero in their sums."""
        for is_archived in False, True:
            with self.subTest(is_archived=is_archived):
                site = self.site_with_archives()
                roll_up(site.db, "UTC", T0, T0 + HOUR)
                roll_up(site.db, "UTC", T0 + HOUR, T0 + 3 * HOUR)
                late = self.job(site, 1, T0, mod_time=T0 + 2 * HOUR)
                if is_archived:
                    self.put(site, {"jobs": Archive("job", [late]).bytes()})
                else:
                    site.db.insert("{cluster}_job_table", **late)
                site.run("run")
                advice = [row["message"] for row in open_findings(site) if row["id"] == "late-record"]
                self.assertEqual(["sacctmgr rollup" in message for message in advice], [not is_archived])

    def test_downtime_that_was_purged_with_the_jobs_but_not_archived_is_no_error(self):
        site = self.site_with_archives()
        job = self.job(site, 1, T0)
        site.db.insert("{cluster}_job_table", **job)
        site.db.add_event("a2", T0, T0 + 300, "gres/gpu=4")
        roll_up(site.db, "UTC", T0, T0 + 3 * HOUR)
        site.sql("DELETE FROM {cluster}_job_table; DELETE FROM {cluster}_event_table WHERE time_end > 0")
        self.put(site, {"jobs": Archive("job", [job]).bytes()})
        site.run("run")
        self.assert_finding(site, "events-purged", "notice")

    def test_a_key_that_was_used_twice_gives_each_job_its_own_steps(self):
        site = self.site_with_archives()
        site.db.add_job(2, T0 + 3 * HOUR, T0 + 3 * HOUR + 600, "a1", "gres/gpu=3", job_db_inx=1)
        site.db.rolled_to(T0 + 4 * HOUR)
        steps = [{"job_db_inx": 1, "id_step": 0, "time_start": start, "time_end": start + seconds, "nodelist": "a1",
                  "tres_alloc": site.db.tres("gres/gpu=1")} for start, seconds in ((T0, 10), (T0 + 3 * HOUR, 20))]
        self.put(site, {"jobs": Archive("job", [self.job(site, 1, T0)]).bytes(),
                        "steps": Archive("step", steps).bytes()})
        site.run("run")
        rows = [row for row in site.rows("report", "--by", "job,step") if str(row["step"]) == "0"]
        self.assertEqual(harness.sums(rows, "job"), {1: 10, 2: 20})

    def test_a_bad_row_is_a_finding_and_another_cluster_s_file_is_passed_over(self):
        site = self.site_with_archives()
        site.db.rolled_to(T0 + HOUR)
        bad = self.job(site, 2, T0, tres_alloc=f"{site.db.add_tres('gres/gpu')}=many")
        self.put(site, {"ours": Archive("job", [self.job(site, 1, T0), bad]).bytes(),
                        "theirs": Archive("job", [self.job(site, 3, T0)], cluster="wyvern").bytes()})
        site.run("run", expect=1)
        self.assertEqual(ledger_claims.job_seconds(site), {1: 1800})
        self.assertRegex(ledger_claims.open_errors(site)[0]["message"], "archive/ours, .*job 2.*=many")
        self.assertIn("wyvern", site.run("doctor").stdout)
