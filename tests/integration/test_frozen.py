"""All that a closed period shows comes from what its close froze, and all of that is under its digest."""

import concurrent.futures
import contextlib
import json
import lzma
import shutil
import sqlite3
import subprocess

import harness
from harness import DAY, HOUR, T0
from ledger_figures import remove_ledger

OLD = harness.ROOT / "tests/data/format-1"
TERMS = {key: value for key, value in json.loads((OLD / "gpuledger.yaml").read_text()).items()
         if key in ("facility", "currency", "awards", "rates")}
CLOCK = {"SOURCE_DATE_EPOCH": T0 + 9 * DAY}
# These days have downtime, a maintenance reservation and a resize, and the grant of SCI-1 was used before them.
PERIOD = ("--from", "2026-03-30", "--to", "2026-04-03")
# The first three read every table that the rest do.
COMMANDS = (("statement", "--format", "json"), ("report", "--by", "job,step,node,type", "--format", "json"),
            ("export",), ("statement", "--award", "SCI-1", "--format", "html"),
            ("report", "--by", "node,type", "--format", "json"), ("export", "--pseudonyms"),
            ("report", "--by", "day,award,account,user,qos,partition", "--format", "json"))
# The search for leaks, and the record of where memory came from, would take half of the time of hundreds of runs.
QUICK = {"ASAN_OPTIONS": f"exitcode={harness.SANITIZER_EXIT}:detect_leaks=0:malloc_context_size=0"}
READ_FOR_CLOSED_PERIODS = {"setting", "name", "tres_set", "cluster", "closing"}
NOT_FIGURES = {"status", "digest", "closings", "closed_periods", "notes", "previous_period"}


def run(site, *arguments, **env):
    """The exit code and the output, whatever they are, unless it crashed."""
    result = subprocess.run([harness.GPULEDGER, arguments[0], "--config", site.config, *arguments[1:]],
                            env=harness.environment(**CLOCK, **env), capture_output=True,
                            timeout=harness.TIMEOUT_SECONDS)
    assert 0 <= result.returncode <= 4, result.stderr.decode(errors="replace")
    return result.returncode, result.stdout.decode(errors="replace")


def shown(site, window=PERIOD, commands=COMMANDS, **env):
    return [run(site, *command, *window, **env) for command in commands]


def evidence(site, *arguments, **env):
    """The files of a new evidence folder."""
    bag = site.folder / "bag"
    shutil.rmtree(bag, ignore_errors=True)
    run(site, "statement", "--evidence", bag, *arguments, **env)
    return {str(path.relative_to(bag)): path.read_bytes() for path in bag.rglob("*") if path.is_file()}


def figures(outputs, without=NOT_FIGURES):
    """The outputs that are for programs, less what says that they are closed."""
    return [{key: value for key, value in json.loads(text).items() if key not in without} if text[0] == "{" else text
            for _, text in outputs if text[0] != "<"]


def tables(site):
    return [row["name"] for row in site.ledger_sql("SELECT name FROM sqlite_master WHERE type = 'table'")]


def has_cluster(site, table):
    return bool(site.ledger_sql("SELECT 1 FROM pragma_table_info(?) WHERE name = 'cluster'", [table]))


def close(site, *window):
    site.run("close", *window, "--reason", "Checked")
    return site.rows("close", "--list")[-1]["digest"]


class Frozen(harness.TestCase):
    def setUp(self):
        self.here = self.dump_site(**TERMS)
        self.here.run("run")

    def close(self):
        self.here.run("close", *PERIOD)
        self.closed = shown(self.here)
        self.assertEqual({code for code, _ in self.closed}, {0})

    def test_closing_changes_no_figure(self):
        """This fails if a report reads a table that closings.sql does not freeze."""
        windows = PERIOD, ("--from", "2026-03-31T16:30:00", "--to", "2026-04-02T10:30:00"), ()
        before = [figures(shown(self.here, window)) for window in windows]
        self.close()
        for window, expected in zip(windows, before):
            for found, wanted in zip(figures(shown(self.here, window)), expected):
                # The order of the export's lines depends on which periods are closed.
                if isinstance(found, str):
                    found, wanted = sorted(found.splitlines()), sorted(wanted.splitlines())
                self.assertEqual(found, wanted)

    def test_it_needs_none_of_todays_records(self):
        """This fails if a report reads today's rows for a closed period."""
        self.here.run("capture", self.here.recording.file("scontrol-jobs.txt.gz"))
        self.here.run("run")
        self.close()
        folder = evidence(self.here, *PERIOD)
        self.assertLessEqual({"data/rebuild/captures-1.jsonl", "data/rebuild/nodes-1.txt"}, set(folder))
        for table in set(tables(self.here)) - READ_FOR_CLOSED_PERIODS:
            if not table.startswith("closed_"):
                todays = "cluster > 0" if has_cluster(self.here, table) else "1"
                self.here.ledger_sql(f"DELETE FROM {table} WHERE {todays}")
        self.assertEqual(shown(self.here), self.closed)
        self.assertEqual(evidence(self.here, *PERIOD), folder)

    def test_its_evidence_keeps_the_terms_of_the_time_before_it(self):
        self.here.configure(rates=[{"type": "a100", "price": 7}])
        close(self.here, "--period", "2026-03-27")
        self.here.configure(**TERMS)
        self.close()
        folder = evidence(self.here, *PERIOD)
        self.assertIn(b'"price": "7"', folder["data/rebuild/closed-1.yaml"])
        self.here.run("reopen", "--period", "2026-03-27", "--reason", "Wrong price")
        self.here.configure(rates=[*TERMS["rates"], {"type": "k80", "price": 9}])
        close(self.here, "--period", "2026-03-28")
        self.assertEqual(evidence(self.here, *PERIOD), folder)

    def test_the_source_the_configuration_and_the_time_zone_may_all_change(self):
        # A date in another zone is another moment, and so another term, which would rightly get a caution.
        self.here = self.site(awards=[{"id": "SCI-1", "accounts": ["science"], "gpu_hours": 5000}],
                              rates=TERMS["rates"][2:], currency="EUR", facility="First name")
        self.here.run("run")
        self.close()
        folder = evidence(self.here, *PERIOD)
        self.here.sql("""UPDATE {cluster}_assoc_table SET parent_acct = 'industry' WHERE acct = 'physics' AND user = '';
            UPDATE {cluster}_event_table SET time_end = time_end + 600 WHERE node_name != '' AND time_end > 0;
            UPDATE {cluster}_step_table SET time_end = time_start; UPDATE {cluster}_resv_table SET flags = 0;
            UPDATE {cluster}_job_table SET time_end = time_end - 100 WHERE id_job = 50""")
        self.here.configure(timezone="Asia/Kolkata", facility="Another name", mig_shares={"3g.40gb": 0.1})
        self.assertEqual(shown(self.here), self.closed)
        run(self.here, "run", "--full")
        self.assertEqual(self.here.ledger_sql("SELECT timezone FROM clusters"), [{"timezone": "Asia/Kolkata"}])
        self.assertEqual(shown(self.here), self.closed)
        self.assertEqual(evidence(self.here, *PERIOD), folder)
        self.here.run("verify", "bag")
        self.assertIn("Already closed", self.here.run("close", *PERIOD).stdout)
        self.here.run("verify")

        self.here.configure(awards=None, rates=None, currency=None)
        self.assertEqual(figures(shown(self.here), {"cautions"}), figures(self.closed, {"cautions"}))
        self.assertIn("from 2026-03-30T00:00:00+05:30", self.here.run("report", "--from", "2026-03-30").stderr)

    def test_time_that_is_found_to_lack_jobs_stays_as_closed_with_a_caution(self):
        self.close()
        self.here.ledger_sql("UPDATE coverage SET time_from = ? WHERE cluster > 0", [T0])
        self.here.ledger_sql("INSERT INTO lost_window VALUES (1, 0, ?)", [T0])
        now = shown(self.here)
        self.assertEqual(figures(now, {"cautions", "notes"}), figures(self.closed, {"cautions", "notes"}))
        self.assertIn("may be too low for 2026-03-30 00:00 to 2026-04-01 02:00.", now[0][1])
        self.assertIn("to 2026-04-01T02:00:00+02:00 were found to be missing", now[1][1])

    def test_a_table_that_the_site_adds_changes_no_digest(self):
        self.close()
        for table in "closed_job", "event":
            self.here.ledger_sql(f"CREATE TABLE {table}_backup AS SELECT * FROM {table}")
            self.here.ledger_sql(f"ALTER TABLE {table} ADD COLUMN added_later INTEGER")
        self.here.run("verify")


class Digests(harness.TestCase):
    def test_the_same_input_and_clock_give_the_same_digest(self):
        for name in "week-26.05", "campus-22.05":
            site = self.dump_site(name)
            first, last = (site.recording.iso(site.recording.start + days * DAY) for days in (0, 2))
            digests = set()
            for _ in range(3):
                remove_ledger(site)
                site.run("run", env=CLOCK)
                site.run("close", "--from", first, "--to", last, "--reason", "Checked", env=CLOCK)
                digests.add(site.rows("close", "--list")[0]["digest"])
            self.assertEqual(len(digests), 1, name)


class Edits(harness.TestCase):
    @contextlib.contextmanager
    def edited(self, site, edits):
        """A copy of the site with the edits made, or None if they change no row."""
        copy = harness.Site(self.folder(), site.recording, **{**site.settings, "ledger": "ledger.db"})
        shutil.copy(site.ledger, copy.ledger)
        with contextlib.closing(sqlite3.connect(copy.ledger)) as ledger, ledger:
            ledger.executescript("PRAGMA synchronous = OFF; PRAGMA ignore_check_constraints = ON")
            changed = sum(ledger.execute(edit).rowcount for edit in edits)
        yield copy if changed > 0 else None
        remove_ledger(copy)

    def column_edits(self, site, table, rows="1"):
        columns = [row["name"] for row in site.ledger_sql("SELECT name FROM pragma_table_info(?)", [table])]
        return [f"UPDATE OR IGNORE {table} SET `{name}` = CASE typeof(`{name}`) WHEN 'null' THEN 1"
                f" WHEN 'text' THEN `{name}` || 'x' WHEN 'blob' THEN x'' ELSE `{name}` + 1 END WHERE {rows}"
                for name in sorted(columns, key="cluster".__eq__)]

    def assert_harmless_or_caught(self, site, digest, window, groups, harmless=()):
        """Verifies after each edit by itself. Those of a group that pass are then made together, to save time. The
        groups of `harmless` must change nothing, and so need no verifying."""
        def outputs(copy):
            return shown(copy, window, COMMANDS[1:3], **QUICK), evidence(copy, *window, **QUICK)

        def is_harmless(edits):
            with self.edited(site, edits) as copy:
                return copy is None or outputs(copy) == intact

        def outcome(edit):
            with self.edited(site, [edit]) as copy:
                return copy and ("caught" if run(copy, "verify", "--digest", digest, **QUICK)[0] else "harmless")

        def check(edits):
            outcomes = {edit: outcome(edit) for edit in edits}
            passed = [edit for edit in edits if outcomes[edit] == "harmless"]
            self.assertTrue(is_harmless(passed), passed)
            return outcomes

        intact = outputs(site)
        self.assertEqual({code for code, _ in intact[0]} | {run(site, "verify", "--digest", digest)[0]}, {0})
        self.assertIn("data/statement.json", intact[1])
        for edits in harmless:
            self.assertTrue(is_harmless(edits), edits)
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            return {edit: found for outcomes in pool.map(check, groups) for edit, found in outcomes.items() if found}

    def test_each_column_of_each_table(self):
        site = self.empty_site(facility="Lab", mig_shares={"t4": 0.5}, rates=[{"type": "t4", "price": 2}],
                               awards=[{"id": "SCI", "accounts": ["science"], "gpu_hours": 99}])
        db, day, gpus = site.db, T0 + DAY, "gres/gpu=2,gres/gpu:t4=2"
        site.configure(inventory=[site.write("nodes.txt", "NodeName=a1 Gres=gpu:t4:4\nNodeName=a2 Gres=gpu:t4:4\n")])
        db.register(T0, "a[1-2]", "gres/gpu=8,gres/gpu:t4=8")
        db.add_association("physics", parent="science")
        db.add_step(db.add_job(1, day - HOUR, day + HOUR, "a1", gpus), 0, day, day + 60, "a1", gpus)
        db.add_job(4, T0, T0 + HOUR, "a1", gpus)
        db.add_job(2, day, day + HOUR, "a[1-2]", "gres/gpu=3,gres/gpu:t4=3")
        db.add_job(3, day + HOUR, 0, "a1", gpus, timelimit=10)
        db.add_event("a2", day + 2 * HOUR, day + 3 * HOUR, "gres/gpu=4")
        db.insert("{cluster}_resv_table", id_resv=1, flags=1, nodelist="a2", resv_name="service",
                  time_start=day + 4 * HOUR, time_end=day + 5 * HOUR)
        db.insert("{cluster}_usage_hour_table", id_tres=db.tres_ids["gres/gpu"], time_start=day, count=8,
                  alloc_secs=5 * HOUR, idle_secs=3 * HOUR, creation_time=day + HOUR, mod_time=day + HOUR)
        db.rolled_to(day + DAY)
        db.flush()
        site.run("capture", input=f"JobId=3 JobState=RUNNING SubmitTime={day + HOUR} StartTime={day + HOUR} NodeList=a1"
                                  " NumNodes=1 Nodes=a1 CPU_IDs=0 Mem=1 GRES=gpu:t4:2(IDX:0-1)\n")
        run(site, "run")
        window = "--period", "2026-04-02"
        close(site, *window)
        site.run("reopen", *window, "--reason", "Once more")
        digest = close(site, *window)
        site.sql(f"UPDATE {{cluster}}_job_table SET time_end = time_end - 60, mod_time = {day + DAY} WHERE id_job = 2")
        run(site, "run", "--full")
        self.assertTrue(site.json("statement", *window)["corrections"])

        groups, todays = [[f"DELETE FROM {table}" for table in tables(site)]], []
        for table in tables(site):
            if table in (*READ_FOR_CLOSED_PERIODS, "former_name", "correction") or table.startswith("closed_"):
                groups.append(self.column_edits(site, table))
            elif has_cluster(site, table):
                if site.ledger_sql(f"SELECT 1 FROM {table} WHERE cluster < 0"):
                    groups.append(self.column_edits(site, table, "cluster < 0"))
                todays += self.column_edits(site, table, "cluster > 0")
            else:
                todays += self.column_edits(site, table)
        # Rows that leave their cluster would hide the other edits.
        moves = [edit for edit in todays if "SET `cluster`" in edit]
        outcomes = self.assert_harmless_or_caught(site, digest, window, groups,
                                                  [moves, [edit for edit in todays if edit not in moves]])
        for column in ("account_parent SET `parent`", "closed_job SET `cpus`", "closed_figure SET `value`",
                       "closed_step_list SET `steps`", "node_period SET `gres`", "reservation SET `flags`",
                       "slurm_usage SET `allocated`", "coverage SET `time_to`", "closing SET `who`",
                       "closed_capture SET `count`", "closed_holding SET `busy_gpus`", "closed_job SET `gpu_use`",
                       "closed_cluster SET `last_purged_end`", "slurm_usage SET `seen`"):
            frozen = next((found for edit, found in outcomes.items() if f" {column}" in edit), None)
            self.assertEqual(frozen, "caught", column)

    def test_the_upgrade_seals_what_format_1_left_out(self):
        site = self.dump_site(**TERMS)
        site.ledger.write_bytes(lzma.decompress((OLD / "ledger.db.xz").read_bytes()))
        digest = json.loads((OLD / "record.json").read_text())["digests"][1]
        site.run("findings", "--ack", "held-job", "--reason", "Known")
        seal = next(row["digest"] for row in site.rows("close", "--list") if row["applies_to"] == digest)
        self.assertIn(seal, site.run("verify", "--digest", digest).stdout)
        site.run("verify", "--digest", seal)
        edits = {"UPDATE account_parent SET parent = 'industry' WHERE account = 'physics'": "caught",
                 "UPDATE account_parent SET parent = 'industry' WHERE account = 'physics' AND cluster > 0": "harmless",
                 "UPDATE closed_job SET cpus = cpus + 1": "caught",
                 "UPDATE closed_job SET wckey = 'other'": "caught",
                 "UPDATE closed_figure SET value = value + 1": "caught",
                 "UPDATE closing SET timezone = 'UTC' WHERE digest_version = 1": "caught",
                 "DELETE FROM closing WHERE kind = 2": "caught"}
        self.assertEqual(self.assert_harmless_or_caught(site, digest, ("--period", "2026-03-28"), [edits]), edits)
