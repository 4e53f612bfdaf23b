"""A ledger of format 1 gives what its release printed from it: as it is, during its upgrade, and afterwards.

tests/data/README.md describes the ledger and the record.
"""

import collections
import contextlib
import functools
import hashlib
import json
import lzma
import os
import pwd
import random
import re
import resource
import shutil
import signal
import sqlite3
import time

import harness
from account_sums import account_sums
from harness import T0
from ledger_figures import remove_ledger

FORMAT = 2
# What has been renamed since format 1.
NEW_TABLE_NAMES = {"node_sighting": "observed_capacity"}
NEW_COLUMN_NAMES = {("job", "reach"): "relevant_until", ("closed_job", "reach"): "relevant_until"}
DROPPED_BOOKMARKS = ("backfilled", "backfill_key", "backfill_horizon", "newest_key", "rollup_mark",
                     "ends_with_purged_jobs")
NEW_FACTS = ("wckey", "comment", "billing", "requested_tres", "requested_memory_mb", "requested_nodes",
             "requested_billing")
UNKNOWN = dict.fromkeys(NEW_FACTS)
MEMORY, NODES, BILLING = 2, 4, 5  # Slurm's TRES ids

FOLDER = harness.ROOT / "tests/data/format-1"
RECORD = json.loads((FOLDER / "record.json").read_text())
OLD_LEDGER = lzma.decompress((FOLDER / "ledger.db.xz").read_bytes())
# The clock stands still at the ledger's last run, so that a run has no reason to change a finding's last_seen.
CLOCK = {"SOURCE_DATE_EPOCH": RECORD["source_date_epoch"]}
# Fields that a release may word differently. Under `evidence`, explain has a sentence and a statement has figures.
PROSE = {"notes", "cautions", "method", "meaning", "message", "evidence", "type_evidence", "version"}
# The record's key figures, for the tests that check it many times over.
KEY_FILES = ("report-restated.json", "statement-facility.json", "findings.json")

# A job that the source does not have yet, so capturing it changes no figure.
NEW_CAPTURE = (f"JobId=9001 JobName=train\n   UserId=u(1)\n   JobState=RUNNING\n   BatchFlag=1\n   SubmitTime={T0}\n"
               f"   StartTime={T0}\n   NodeList=a01\n   NumNodes=1\n   TRES=gres/gpu=1\n"
               "     Nodes=a01 CPU_IDs=0 Mem=1 GRES=gpu:1(IDX:0)\n   MinCPUsNode=1\n   Command=/job.sh\n"
               "   StdOut=/out\n\n")
NEW_REASON = "Read after the upgrade"
NEW_PERIOD = "2026-04-01"
# The record's rates were changed after its closes, which format 1 did not remark on.
NEW_FINDING = "closed-terms-differ"
WRITERS = {"run": (), "capture": ("capture.txt",), "close": ("--period", NEW_PERIOD),
           "findings": ("--ack", "maintenance-reservation", "--reason", NEW_REASON)}
KILLS_OF_EACH_WRITER = 6


def as_recorded(found, recorded):
    """`found` without the fields that `recorded` lacks, as a release may add fields, and with its prose blanked."""
    if isinstance(found, dict) and isinstance(recorded, dict):
        # These are keyed by data, so a further key is a changed figure.
        keyed_by_data = "causes", "subjects", "mig_shares"
        return {key: value if key in keyed_by_data else None if is_prose(key, value)
                else as_recorded(value, recorded[key]) for key, value in found.items() if key in recorded}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return [as_recorded(*pair) for pair in zip(found, recorded)]
    return found


def without_open_grant_use(printed):
    """Grants are now drawn in whole cards, except in the periods that format 1 closed."""
    if printed.get("status") != "provisional":
        return printed
    changed = "used_gpu_seconds", "used_gpu_hours", "remaining_gpu_hours", "percent"
    grants = [{key: value for key, value in grant.items() if key not in changed} for grant in printed["grants"]]
    return {**printed, "grants": grants}


def rounded_as_recorded(found, recorded):
    """One amount now reads the same in all tables of a statement. So a line may be rounded the other way, a table may
    gain a rounding line, and the reconciliation starts from the statement's own total. Seconds, totals and awards must
    be as recorded."""
    if "reconciliation" not in recorded or "charges" not in recorded:
        return found
    found = dict(found)
    for name in ("by_type", "charges", "by_month", "by_account", "by_user", "evidence", "capacity_by_type",
                 "capacity_by_node"):
        if name not in recorded:
            continue
        rows = [row for row in found[name] if "(rounding)" not in row.values()]
        for row, old in zip(rows, recorded[name]):
            for key, value in old.items():
                step = 0.1 if key == "percent" else 0.01 if key == "cost" or key.endswith("_hours") else 0
                if step and None not in (value, row[key]) and abs(row[key] - value) < 1.5 * step:
                    row[key] = value
        found[name] = rows
    steps = found["reconciliation"]
    if len(steps) > 1 and steps[1]["item"] == "not-compared":
        steps[0]["gpu_seconds"] += steps.pop(1)["gpu_seconds"]
    return found


def with_recorded_step_minimums(found, recorded):
    """Format 1's release called a step exact that had lost nodes in a resize, so a step's minimum may be lower."""
    if "gpu_seconds_without_steps" in recorded:
        for row, old in zip(found["rows"], recorded["rows"]):
            row["gpu_seconds_min"] = max(row["gpu_seconds_min"], old["gpu_seconds_min"])
    return found


def export_fields(line):
    """Less what later releases write differently for XDMoD: the label, eligible time, state and request."""
    return [field for position, field in enumerate(line.split("|")) if position not in (0, 11, 16, 20, 21)]


def is_prose(key, value):
    return key in PROSE and not (isinstance(value, list) and any(isinstance(item, dict) for item in value))


def is_addition(item):
    return isinstance(item, dict) and (item.get("period") == NEW_PERIOD or item.get("id") == NEW_FINDING)


def without_additions(value):
    """A command's output or a view's rows, less the close, the acknowledgement and the finding that WRITERS add."""
    if isinstance(value, list):
        return [without_additions(item) for item in value if not is_addition(item)]
    if not isinstance(value, dict):
        return value
    if value.get("reason") == NEW_REASON:
        return {**value, "state": "open", "reason": None, **{key: None for key in value if "acknowledged_" in key}}
    return {key: without_additions(item) for key, item in value.items()}


def digest_of(result):
    return re.findall("[0-9a-f]{64}", result.stdout)[-1]


def connect(path):
    return contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True))


def schema_of(path):
    """Each table's columns, in any order, and each view's and index's definition, in any layout and quoting."""
    schema = {}
    with connect(path) as ledger:
        for kind, name, table, sql in ledger.execute("SELECT type, name, tbl_name, sql FROM sqlite_master").fetchall():
            if kind == "table":
                columns = ledger.execute('SELECT name, type, "notnull", pk FROM pragma_table_info(?)', [name])
                schema[kind, name] = sorted(columns)
            elif sql is None:  # the index of a UNIQUE constraint
                columns = ledger.execute("SELECT name FROM pragma_index_info(?) ORDER BY seqno", [name])
                schema["unique", table, *(column for column, in columns)] = True
            else:
                schema[kind, name] = re.sub(r'--.*|["\s]', "", sql)
    return schema


def format_of(site):
    with connect(site.ledger) as ledger:
        return ledger.execute("PRAGMA user_version").fetchone()[0]


def tres_counts(text):
    return {name: int(count) for name, count in (item.split("=") for item in text.split(",") if item)}


def source_facts(db):
    """NEW_FACTS by job_db_inx, from slurmdbd's tables."""
    names = {str(number): name for name, number in db.tres_ids.items() if re.match(r"gres/(gpu|shard|mps)(:|$)", name)}

    def text(column):
        return f"concat('x', hex(convert(coalesce({column}, '') USING utf8mb4)))"

    facts = {}
    for key, *texts in db.sql(f"SELECT cast(job_db_inx AS signed), {text('wckey')}, {text('derived_es')},"
                              f" {text('tres_alloc')}, {text('tres_req')} FROM {{cluster}}_job_table"):
        wckey, comment, allocated, requested = (bytes.fromhex(value[1:]).decode() for value in texts)
        allocated, requested = tres_counts(allocated), tres_counts(requested)
        facts[key] = {
            "wckey": wckey, "comment": comment, "billing": allocated.get(str(BILLING), 0),
            "requested_tres": {names[number]: count for number, count in requested.items() if number in names} or 0,
            "requested_memory_mb": requested.get(str(MEMORY), 0), "requested_nodes": requested.get(str(NODES), 0),
            "requested_billing": requested.get(str(BILLING), 0)}
    return facts


def stored_facts(site):
    """The same from the ledger. An empty set of TRES counts as 0."""
    sets = {row["id"]: tres_counts(row["text"]) or 0 for row in site.ledger_sql("SELECT id, text FROM tres_set")}
    return {row.pop("db_inx"): {**row, "requested_tres": row["requested_tres"] and sets[row["requested_tres"]]}
            for row in site.ledger_sql(f"SELECT db_inx, {', '.join(NEW_FACTS)} FROM job")}


class Case(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.original = cls.folder() / "format-1.db"
        cls.original.write_bytes(OLD_LEDGER)
        cls.source = cls.edited_source()
        cls.source_dump = cls.source.dump()

    @classmethod
    def edited_source(cls):
        source = cls.site()
        source.sql((FOLDER / "edits.sql").read_text(encoding="utf-8"))
        return source

    def old_site(self, source=None):
        """The format 1 ledger with its configuration. Its source is a server, unless `source` says otherwise."""
        settings = json.loads((FOLDER / "gpuledger.yaml").read_text())
        settings["source"] = source or self.source.server_source()
        site = harness.Site(self.folder(), self.source.recording, **settings)
        shutil.copy(site.recording.inventory, site.folder)
        site.write("capture.txt", NEW_CAPTURE)
        site.ledger.write_bytes(OLD_LEDGER)
        return site

    def put_back(self, site):
        remove_ledger(site)
        site.ledger.write_bytes(OLD_LEDGER)

    def write_with(self, command, site, **options):
        return site.run(command, *WRITERS[command], env=CLOCK, **options)

    def assert_prints_the_record(self, site, files=RECORD["commands"], **options):
        for name in files:
            recorded = (FOLDER / "printed" / name).read_text(encoding="utf-8")
            found = site.run(*RECORD["commands"][name].split(), env=CLOCK, **options).stdout
            if name.endswith(".json"):
                recorded, found = without_open_grant_use(json.loads(recorded)), without_additions(json.loads(found))
                found = with_recorded_step_minimums(rounded_as_recorded(found, recorded), recorded)
                recorded, found = as_recorded(recorded, recorded), as_recorded(found, recorded)
                self.assertEqual(found.keys(), recorded.keys(), name)
                for key in recorded:
                    self.assertEqual(found[key], recorded[key], f"{key} in {name}")
            else:
                # The order of the export's lines depends on which periods are closed.
                self.assertCountEqual(map(export_fields, found.splitlines()),
                                      map(export_fields, recorded.splitlines()), name)

    def assert_verifies(self, site, **options):
        site.run("verify", **options)
        for digest in RECORD["digests"]:
            site.run("verify", "--digest", digest, **options)

    def assert_views_as_recorded(self, site):
        with connect(site.ledger) as ledger:
            for view, recorded in RECORD["views"].items():
                columns = recorded["columns"]
                selected = ", ".join(f"`{column}`" for column in columns)
                lines = sorted(json.dumps(row) for row in ledger.execute(f"SELECT {selected} FROM {view}")
                               if NEW_FINDING not in row)
                self.assertEqual(len(lines), recorded["count"], view)
                if "rows" in recorded:
                    found = without_additions([dict(zip(columns, json.loads(line))) for line in lines])
                    rows = [dict(zip(columns, row)) for row in recorded["rows"]]
                    self.assertEqual(as_recorded(found, rows), as_recorded(rows, rows), view)
                else:
                    self.assertEqual(hashlib.sha256("\n".join(lines).encode()).hexdigest(), recorded["sha256"], view)

    def assert_rows_kept(self, site, command=None):
        """Every row of format 1 is still there. Without a `command` there is no other row, and nothing is renamed."""
        # A run notes which rows it saw, may word a finding anew, and may make a job's checksum cover the new facts.
        changed_by_a_run = {"job": "checksum", "finding": "message", "event": "seen", "reservation": "seen",
                            "slurm_usage": "seen", "slurm_account_usage": "seen"} if command == "run" else {}
        table_names, column_names = (NEW_TABLE_NAMES, NEW_COLUMN_NAMES) if command else ({}, {})

        def rows(ledger, table, columns):
            if command and ledger is new and table == "slurm_account_usage":
                return collections.Counter(tuple(row[column] for column in columns) for row in account_sums(site))
            selected = ", ".join(f"`{column}`" for column in columns)
            return collections.Counter(ledger.execute(f"SELECT {selected} FROM {table}"))

        with connect(self.original) as old, connect(site.ledger) as new:
            for table, in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                columns = [name for name, in old.execute("SELECT name FROM pragma_table_info(?)", [table])
                           if name != changed_by_a_run.get(table) and not (command and name in DROPPED_BOOKMARKS)]
                before = rows(old, table, columns)
                after = rows(new, table_names.get(table, table),
                             [column_names.get((table, column), column) for column in columns])
                self.assertTrue(before, f"the format 1 ledger has no row in {table}")
                self.assertEqual(list(before - after)[:3], [], f"rows have left {table}")
                if not command:
                    self.assertEqual(list(after - before)[:3], [], f"rows were added to {table}")

    def assert_wholly_format_1(self, site):
        self.assertEqual(format_of(site), 1)
        self.assertEqual(schema_of(site.ledger), schema_of(self.original))
        self.assert_rows_kept(site)

    def assert_wholly_upgraded(self, site, command):
        self.assertEqual(format_of(site), FORMAT)
        self.assertEqual(schema_of(site.ledger), self.new_schema)
        self.assert_rows_kept(site, command)

    @functools.cached_property
    def new_schema(self):
        site = self.dump_site()
        site.run("run")
        self.assertEqual(format_of(site), FORMAT)
        return schema_of(site.ledger)


class Reading(Case):
    def test_it_gives_the_record_and_stays_as_it_was(self):
        site = self.old_site()
        self.assert_prints_the_record(site)
        self.assert_verifies(site)
        site.run("verify", "--digest", "0" * 64, expect=1)
        site.run("doctor", env={"SOURCE_DATE_EPOCH": site.recording.end})
        self.assertEqual(site.ledger.read_bytes(), OLD_LEDGER)
        self.assert_wholly_format_1(site)  # nor is there a change in the write-ahead log
        self.assert_views_as_recorded(site)

    def unprivileged(self):
        """Options for Site.run(). root may write to anything, so use `nobody`, with a binary in its reach."""
        if os.geteuid() != 0:
            return {}
        folder, nobody = self.folder(), pwd.getpwnam("nobody")
        binary = folder / "gpuledger"
        shutil.copy(harness.GPULEDGER, binary)
        for path in folder, binary:
            path.chmod(0o755)
        return {"binary": binary, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def test_the_file_and_its_folder_may_be_read_only(self):
        options = self.unprivileged()
        for has_log in False, True:
            with self.subTest(has_log=has_log):
                site = self.old_site()
                if has_log:
                    site.run("report")
                self.assertEqual((site.folder / "ledger.db-wal").exists(), has_log)
                files = {path: path.read_bytes() for path in site.folder.iterdir()}
                for path in files:
                    path.chmod(0o444)
                site.folder.chmod(0o555)
                self.addCleanup(site.folder.chmod, 0o700)

                self.assert_prints_the_record(site, KEY_FILES, **options)
                site.run("verify", **options)
                self.write_with("close", site, expect=4, **options)
                self.assertEqual({path: path.read_bytes() for path in site.folder.iterdir()}, files)


class Upgrade(Case):
    def upgraded_by(self, command):
        site = self.old_site()
        self.write_with(command, site)
        self.assert_prints_the_record(site)
        self.assert_views_as_recorded(site)
        self.assert_wholly_upgraded(site, command)

        digest = digest_of(site.run("close", "--period", "2026-03-31"))
        chain = site.ledger_sql("SELECT previous_digest, digest FROM closing ORDER BY id")
        digests = [link["digest"] for link in chain]
        self.assertEqual(len(chain), 2 * len(RECORD["digests"]) + 1 + (command == "close"))
        self.assertEqual((digests[:len(RECORD["digests"])], digests[-1]), (RECORD["digests"], digest))
        self.assertEqual([link["previous_digest"] for link in chain], ["", *digests[:-1]])
        self.assert_verifies(site)
        site.run("verify", "--digest", digest)
        return site

    def test_by_run(self):
        site = self.upgraded_by("run")
        self.assertEqual(site.ledger_sql("SELECT count(*) AS runs FROM run"), [{"runs": 3}])

    def test_by_capture(self):
        site = self.upgraded_by("capture")
        self.assertEqual(site.ledger_sql("SELECT nodelist FROM capture WHERE job_id = 9001"), [{"nodelist": "a01"}])

    def test_by_close(self):
        site = self.upgraded_by("close")
        report = site.json("report", "--by", "job", "--period", NEW_PERIOD)
        self.assertEqual([closed["period"] for closed in report["closed_periods"]], [NEW_PERIOD])
        midnight = T0 - 2 * harness.HOUR
        self.assertEqual(harness.sums(report["rows"], "job"),
                         site.recording.true_seconds("id_job", start=midnight, end=midnight + harness.DAY))

    def test_by_an_acknowledgement(self):
        site = self.upgraded_by("findings")
        self.assertEqual({row["id"]: row["reason"] for row in site.rows("findings", "--acknowledged")},
                         {"unexplained": "Corrected", "maintenance-reservation": NEW_REASON})

    def test_by_captures_that_place_old_jobs_again(self):
        site = self.old_site()
        site.run("capture", site.recording.file("scontrol-jobs.txt.gz"))
        self.assertEqual(format_of(site), FORMAT)
        self.assert_verifies(site)
        rows = site.rows("report", "--by", "job,node,type", "--restated", *site.recording.window)
        truth = site.recording.true_seconds("id_job", "node", "type")
        # As edits.sql has it: job 50 ends 100 s earlier, and job 300 is new.
        truth[50, "gpu03", "p40"] -= 300
        truth[50, "gpu504-37", "gtx1080ti"] -= 300
        truth[300, "gpu510-17", "rtx2080ti"] = 1774800000 - 1774612800
        self.assertEqual(harness.sums(rows, "job", "node", "type", of="gpu_seconds_min"), truth)


class Edits(Case):
    """No figure depends on these edits, so only a checksum can show them."""

    PURGED_JOB, KEPT_JOB = 6, 104

    def stored(self, site, job):
        [row] = site.ledger_sql("SELECT id, exit_code, steps FROM job JOIN step_list ON step_list.job = id"
                                " WHERE job_id = ?", [job])
        return row

    def edit(self, site, part, job):
        row = self.stored(site, job)
        if part == "row":
            site.ledger_sql("UPDATE job SET exit_code = exit_code + 256 WHERE id = ?", [row["id"]])
        else:
            steps = bytearray(row["steps"])
            steps[2] ^= 2  # the first step's start, after its id and component: all steps move by a second
            site.ledger_sql("UPDATE step_list SET steps = ? WHERE job = ?", [bytes(steps), row["id"]])

    def assert_caught(self, site, job):
        self.assertRegex(site.run("verify", expect=1).stdout, rf"job {job}\b")

    def check_each_edit(self, check):
        for part in "row", "steps":
            for job in self.PURGED_JOB, self.KEPT_JOB:
                with self.subTest(part=part, job=job):
                    check(self.old_site(), part, job)

    def check_edit_after(self, *commands):
        def check(site, part, job):
            for command in commands:
                self.write_with(command, site)
            self.assertEqual(format_of(site), FORMAT if commands else 1)
            self.edit(site, part, job)
            self.assert_caught(site, job)
        self.check_each_edit(check)

    def test_an_edit_in_format_1(self):
        self.check_edit_after()

    def test_an_edit_after_the_upgrade(self):
        self.check_edit_after("findings")

    def test_an_edit_after_the_run_that_fills_in_the_new_facts(self):
        self.check_edit_after("findings", "run")

    def test_neither_the_upgrade_nor_that_run_makes_an_earlier_edit_look_right(self):
        def check(site, part, job):
            intact = self.stored(site, job)
            self.edit(site, part, job)
            self.write_with("findings", site)
            self.assertEqual(format_of(site), FORMAT)
            self.assert_caught(site, job)
            self.write_with("run", site)
            if job == self.KEPT_JOB and self.stored(site, job) == intact:
                site.run("verify")  # the run has put the source's values back
            else:
                self.assert_caught(site, job)
        self.check_each_edit(check)

    def test_an_edit_to_an_associations_sum_shows_after_the_upgrade(self):
        site = self.old_site()
        site.ledger_sql("UPDATE slurm_account_usage SET allocated = allocated + 1 WHERE association = 5")
        self.write_with("findings", site)
        self.assertIn("association 5", site.run("verify", expect=1).stdout)


class Interruptions(Case):
    def assert_whole(self, site, command):
        """Returns the format. gpuledger reads first, so that it is the one to find what the interruption left."""
        site.run("verify", "--digest", RECORD["digests"][-1])
        found = format_of(site)
        if found == 1:
            self.assert_wholly_format_1(site)  # and so it prints the record, as Reading shows
        else:
            self.assert_prints_the_record(site, KEY_FILES)
            self.assert_wholly_upgraded(site, command)
        return found

    def test_a_kill_at_any_moment(self):
        chance = random.Random(1)
        for command, arguments in WRITERS.items():
            site = self.old_site()
            began = time.monotonic()
            self.write_with(command, site)
            duration = time.monotonic() - began
            self.assertEqual(format_of(site), FORMAT)
            kills = 0
            while kills < KILLS_OF_EACH_WRITER:
                self.put_back(site)
                with site.start(command, *arguments, env=CLOCK) as victim:
                    time.sleep(duration * (kills + chance.random()) / KILLS_OF_EACH_WRITER)
                    victim.kill()
                if victim.returncode != -signal.SIGKILL:
                    self.assertEqual(victim.returncode, 0, command)
                    duration *= 0.9  # it had ended
                    continue
                kills += 1
                with self.subTest(command=command, kill=kills):
                    if self.assert_whole(site, command) == 1:
                        self.write_with(command, site)
                        self.assertEqual(format_of(site), FORMAT)

    def test_a_full_disk(self):
        """The smallest limit stops any write. Later ones fill the log, or else the ledger once the log is copied."""
        size = len(OLD_LEDGER)
        for command in "run", "findings":
            site = self.old_site()
            formats = []
            for limit in 4096, 40000, 80000, size // 4, size // 2, size, 8 * size:
                self.put_back(site)
                fill_disk = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
                with site.start(command, *WRITERS[command], env=CLOCK, preexec_fn=fill_disk) as process:
                    message = process.communicate(timeout=harness.TIMEOUT_SECONDS)[1]
                with self.subTest(command=command, limit=limit):
                    formats.append(self.assert_whole(site, command))
                    self.assertEqual(process.returncode, 4 if formats[-1] == 1 else 0, message)
                    if formats[-1] == 1:
                        self.assertIn("free space", message)
                        self.write_with(command, site)
                        self.assertEqual(format_of(site), FORMAT)
            self.assertEqual((formats[0], formats[-1]), (1, FORMAT), command)

    def test_a_run_whose_source_cannot_be_read_does_not_upgrade(self):
        folder = self.folder()
        cut = folder / "cut.sql"
        cut.write_bytes(self.source_dump.read_bytes()[:-50000])
        for source in self.source.server_source(socket=folder / "none"), {"dump": folder / "none"}, {"dump": cut}:
            with self.subTest(source):
                site = self.old_site(source)
                self.write_with("run", site, expect=3)
                self.assertEqual(self.assert_whole(site, "run"), 1)


class NewFacts(Case):
    def history(self, site):
        return (site.ledger_sql("SELECT number, id, subject, severity, amount, state FROM findings WHERE id != ?"
                                " ORDER BY number", [NEW_FINDING]),
                site.ledger_sql("SELECT id, subject, earlier_values FROM revision ORDER BY id"),
                site.ledger_sql("SELECT id, seconds FROM correction ORDER BY id"))

    def assert_facts(self, site, db, purged=0):
        """`purged` counts the ledger's jobs that `db` lacks."""
        source, stored = source_facts(db), stored_facts(site)
        self.assertGreater(len(stored), purged)
        self.assertEqual(len(stored.keys() - source.keys()), purged)
        for key, facts in stored.items():
            self.assertEqual(facts, source.get(key, UNKNOWN), f"job_db_inx {key}")

    def assert_closed_jobs_have_them(self, site):
        columns = ", ".join(("db_inx", *NEW_FACTS))
        self.assertEqual(site.ledger_sql(f"SELECT {columns} FROM closed_job EXCEPT SELECT {columns} FROM job"), [])

    def purged_count(self, site, before):
        return site.ledger_sql("SELECT count(*) AS jobs FROM job WHERE time_end BETWEEN 1 AND ?",
                               [before - 1])[0]["jobs"]

    def test_the_source_has_each_fact_for_some_jobs_and_lacks_it_for_others(self):
        source = source_facts(self.source.db)
        keys = [row["db_inx"] for row in self.old_site().ledger_sql("SELECT db_inx FROM job WHERE presence = 0")]
        for fact in NEW_FACTS:
            self.assertEqual({bool(source[key][fact]) for key in keys}, {False, True}, fact)

    def test_the_next_run_fills_them_in_for_rows_that_the_source_still_has(self):
        # The ledger knows of the purge in edits.sql. This one has come since its last run.
        source = self.edited_source()
        purged_before = source.recording.start + harness.DAY
        source.sql(f"""DELETE FROM {{cluster}}_job_table WHERE time_end BETWEEN 1 AND {purged_before - 1};
            DELETE FROM {{cluster}}_step_table WHERE job_db_inx NOT IN (SELECT job_db_inx FROM {{cluster}}_job_table)
            """)
        for setting in source.server_source(), {"dump": source.dump()}:
            with self.subTest(setting):
                site = self.old_site(setting)
                history = self.history(site)
                for news in {NEW_FINDING}, set():
                    printed = site.run("run", "--quiet", env=CLOCK).stdout
                    self.assertEqual(set(re.findall(r"^\w+ dragon ([a-z-]+)", printed, re.M)), news, printed)
                    self.assert_facts(site, source.db, self.purged_count(site, purged_before))
                    self.assert_closed_jobs_have_them(site)
                    self.assertEqual(self.history(site), history)
                self.assert_prints_the_record(site)
                self.assert_verifies(site)

    def test_they_are_unknown_until_a_run_and_a_window_leaves_the_rest_for_the_next(self):
        for setting in self.source.server_source(), {"dump": self.source_dump}:
            with self.subTest(setting):
                site = self.old_site(setting)
                history = self.history(site)
                self.write_with("capture", site)
                sealed = site.ledger_sql("SELECT * FROM closed_job")
                self.assertEqual({facts == UNKNOWN for facts in stored_facts(site).values()}, {True})
                site.run("run", "--period", "2026-03-30", env=CLOCK)
                self.write_with("run", site)
                noon = site.recording.start + 12 * harness.HOUR
                self.assert_facts(site, self.source.db, self.purged_count(site, noon))
                self.assertEqual(site.ledger_sql("SELECT * FROM closed_job"), sealed)
                self.assert_verifies(site)
                self.assertEqual(self.history(site), history)

    def test_a_later_change_keeps_the_earlier_value_without_a_finding(self):
        site = self.site()
        site.sql("UPDATE {cluster}_job_table SET wckey = 'grant-1' WHERE id_job = 47")
        site.run("run")
        findings, _, _ = self.history(site)
        site.sql("UPDATE {cluster}_job_table SET wckey = 'grant-2' WHERE id_job = 47")
        site.run("run", "--full")
        findings_now, [revision], _ = self.history(site)
        self.assertEqual(findings_now, findings)
        self.assertIn('wckey="grant-1"', revision["earlier_values"])
        self.assertEqual(site.ledger_sql("SELECT wckey FROM job WHERE job_id = 47"), [{"wckey": "grant-2"}])

    def test_a_new_ledger_has_them_from_its_first_run(self):
        for site in self.edited_source(), self.site("week-26.05"), self.site("ticket-8952-19.05"):
            for setting in site.server_source(), {"dump": site.dump()}:
                with self.subTest(recording=site.recording.name, source=setting):
                    remove_ledger(site)
                    site.configure(source=setting)
                    site.run("run")
                    self.assert_facts(site, site.db)


class LaterFormats(harness.TestCase):
    def test_added_columns_do_not_change_what_a_close_freezes(self):
        day = "--period", "2026-03-27"
        plain, wider = self.dump_site(), self.dump_site()
        plain.run("run")
        shutil.copy(plain.ledger, wider.ledger)
        for table in "job", "holding":
            wider.ledger_sql(f"ALTER TABLE {table} ADD COLUMN added_later INTEGER NOT NULL DEFAULT 7")
        before = wider.rows("report", "--by", "job,node,type", *day)

        digest = digest_of(wider.run("close", *day, env=CLOCK))
        self.assertEqual(digest, digest_of(plain.run("close", *day, env=CLOCK)))
        closed = wider.json("report", "--by", "job,node,type", *day)
        self.assertEqual([period["digest"] for period in closed["closed_periods"]], [digest])
        self.assertEqual(closed["rows"], before)
        self.assertEqual(harness.sums(closed["rows"], "job"),
                         wider.recording.true_seconds("id_job", end=wider.recording.start + harness.DAY))
        wider.run("verify", "--digest", digest)

    def test_the_next_format_is_refused_and_left_untouched(self):
        site = self.dump_site()
        site.write("capture.txt", NEW_CAPTURE)
        site.run("run")
        site.ledger_sql(f"PRAGMA user_version = {FORMAT + 1}")
        contents = site.ledger.read_bytes()
        for command, arguments in *WRITERS.items(), ("report", ()), ("statement", ()), ("verify", ()):
            with self.subTest(command):
                self.assertIn("newer gpuledger", site.run(command, *arguments, expect=4).stderr)
                self.assertEqual((site.ledger.read_bytes(), format_of(site)), (contents, FORMAT + 1))
