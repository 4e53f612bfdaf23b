"""`close` and `reopen`: what they refuse, what they print, and that they are whole or absent."""

import functools
import getpass
import hashlib
import random
import re
import resource
import shutil
import signal
import struct
import time

import harness
from harness import DAY, HOUR, T0
from ledger_figures import remove_ledger
from slurm_history import copy_cluster, rename_cluster

FIRST_DAY = ("--period", "2026-04-01")
SECOND_DAY = ("--period", "2026-04-02")
AWARDS = [{"id": "SCI", "accounts": ["physics"], "from": "2026-04-01", "gpu_hours": 100}]
KILLS = 6


def digest_of(result):
    return re.findall("[0-9a-f]{64}", result.stdout)[-1]


def at_price(price):
    return [{"type": "a100", "price": price}]


class Lab(harness.TestCase):
    """On the first day physics holds 2 a100 for 5 hours, and arts 1 t4 for 3. On the second, physics 1 a100 for 1."""

    def setUp(self):
        self.lab = self.empty_site(awards=AWARDS, rates=at_price("2.40"))
        self.lab.db.register(T0, "a1,t1", "gres/gpu=8,gres/gpu:a100=4,gres/gpu:t4=4")
        self.add_job(1, T0, T0 + 5 * HOUR, 2)
        self.lab.db.add_job(2, T0, T0 + 3 * HOUR, "t1", "gres/gpu=1,gres/gpu:t4=1", account="arts")
        self.add_job(3, T0 + DAY, T0 + DAY + HOUR, 1)

    def add_job(self, number, start, end, gpus, **columns):
        self.lab.db.add_job(number, start, end, "a1", f"gres/gpu={gpus},gres/gpu:a100={gpus}", **columns)

    def run_to(self, moment, *options):
        self.lab.db.rolled_to(moment)
        return self.lab.run("run", *options, env={"SOURCE_DATE_EPOCH": moment}).stdout

    def science(self, *window):
        return self.lab.json("statement", "--award", "SCI", *window or FIRST_DAY)

    def chain(self):
        return [(row["action"], row["period"], row["state"]) for row in self.lab.rows("close", "--list")]


class Closing(Lab):
    def test_it_prints_what_it_freezes_and_a_dry_run_only_that(self):
        self.run_to(T0 + 2 * DAY)
        dry = self.lab.run("close", *FIRST_DAY, "--dry-run").stdout
        for line in (r"SCI .* 10\.00 .* 24\.00", r"Unassigned: +3\.00 GPU-hours$", r"Unpriced: +3\.00 GPU-hours$",
                     r"Estimated: +0\.00 GPU-hours$", r"Open findings: 0 errors"):
            self.assertRegex(dry, re.compile(f"^{line}", re.M))
        self.assertEqual(self.chain(), [])

        real = self.lab.run("close", *FIRST_DAY, env={"SUDO_USER": "ada"})
        self.assertEqual(real.stdout.split("Closed 2026-04-01")[0], dry.split("This was a dry run")[0])
        [row] = self.lab.rows("close", "--list")
        self.assertEqual((row["by"], row["digest"]), (f"ada (as {getpass.getuser()})", digest_of(real)))

    def test_time_that_has_not_been_read_is_refused_whatever_the_reason(self):
        self.run_to(T0 + 2 * DAY, *SECOND_DAY)
        for period in "2026-04-01", "2026-Q2":
            for options in (), ("--dry-run",):
                refusal = self.lab.run("close", "--period", period, "--reason", "x", *options, expect=2)
                self.assertIn("has not been read", refusal.stderr)
        self.run_to(T0 + 2 * DAY)
        refusal = self.lab.run("close", "--period", "2026-Q2", "--reason", "x", expect=2)
        self.assertIn("from 2026-04-03T00", refusal.stderr)
        self.assertEqual(self.chain(), [])

    def test_time_before_the_cluster_opened_closes_with_a_reason(self):
        self.run_to(T0 + 2 * DAY)
        self.assertIn("incomplete", self.lab.run("close", "--period", "2025", expect=2).stderr)
        self.assertIn("no figures", self.lab.run("close", "--period", "2025", "--reason", "Not built yet").stdout)
        self.lab.run("verify")

    def test_clusters_that_join_leave_or_are_renamed(self):
        clock = {"SOURCE_DATE_EPOCH": T0 + 9 * DAY}
        self.run_to(T0 + 2 * DAY)
        self.lab.run("close", *FIRST_DAY)
        closed = self.lab.json("statement", *FIRST_DAY, env=clock)
        rename_cluster(self.lab.db, "wyvern")
        self.run_to(T0 + 2 * DAY)
        copy_cluster(self.lab.db, "annex", T0)
        self.run_to(T0 + 2 * DAY)
        for options in (), ("--cluster", "dragon"), ("--cluster", "wyvern"):
            now = self.lab.json("statement", *FIRST_DAY, *options, env=clock)
            self.assertEqual({**now, "corrections": [], "cautions": closed["cautions"]}, closed)
            self.assertEqual({row["cluster"] for row in now["corrections"]}, set() if options else {"annex"})

        # No run can read a cluster that is gone, so its time does not hold up a close for ever.
        self.lab.sql("UPDATE cluster_table SET deleted = 1 WHERE name = 'annex'")
        self.run_to(T0 + 3 * DAY)
        self.assertIn("--reason TEXT", self.lab.run("close", "--period", "2026-04-03", expect=2).stderr)
        self.lab.run("close", "--period", "2026-04-03", "--reason", "annex was retired")
        self.lab.run("verify")

    def test_a_suspected_runaway_needs_a_decision_and_is_named_first(self):
        self.add_job(4, T0 + 18 * HOUR, 0, 1, timelimit=10)
        self.run_to(T0 + DAY + 6 * HOUR)
        caution = "6.00 GPU-hours, at a cost of 14.40, from 1 suspected runaway (job 4)"
        self.assertIn(caution, self.science()["cautions"][0])
        self.lab.configure(awards=[*AWARDS, {"id": "ART", "accounts": ["arts"]}])
        self.assertNotIn("runaway", str(self.lab.json("statement", "--award", "ART", *FIRST_DAY)))

        self.assertIn("suspected runaway", self.lab.run("close", *FIRST_DAY, expect=2).stderr)
        self.assertIn(caution, self.lab.run("close", *FIRST_DAY, "--dry-run", "--reason", "It does run").stdout)
        self.lab.run("findings", "--ack", "runaway-job", "--reason", "It does run")
        self.lab.run("close", *FIRST_DAY)

        # Slurm's fix ends the job at its start. The closed figures still have its hours, and still say so.
        self.lab.sql("UPDATE {cluster}_job_table SET time_end = time_start, state = 3 WHERE id_job = 4")
        self.run_to(T0 + 2 * DAY)
        self.assertEqual((self.science()["gpu_hours"], caution in self.science()["cautions"][0]), (16, True))
        restated = self.science(*FIRST_DAY, "--restated")
        self.assertEqual((restated["gpu_hours"], "runaway" in str(restated)), (10, False))

    def test_bad_options_are_refused(self):
        self.run_to(T0 + 2 * DAY)
        self.lab.run("close", "--from", "2026-04-01", "--to", "2026-04-03")
        for arguments, named in ((("close", "--list", "--dry-run"), "cannot go with"),
                                 (("close", *FIRST_DAY, "--format", "json"), "need --list"),
                                 (("close", *FIRST_DAY, "--reason", "x" * 2001), "too long"),
                                 (("reopen", *FIRST_DAY), "needs a reason"),
                                 (("reopen", *FIRST_DAY, "--reason", " "), "empty"),
                                 (("reopen", "--reason", "x"), "needs a period"),
                                 (("reopen", "--period", "2026-05", "--reason", "x"), "is not closed"),
                                 (("reopen", *FIRST_DAY, "--reason", "x"), "--to 2026-04-03T00:00:00")):
            self.assertIn(named, self.lab.run(*arguments, expect=2).stderr)
        self.assertEqual(len(self.chain()), 1)

    def test_the_digest_is_the_documented_one(self):
        self.lab.configure(mig_shares={"t4": 0.5})
        self.run_to(T0 + 2 * DAY)
        printed = digest_of(self.lab.run("close", *FIRST_DAY))

        def value(item):
            if isinstance(item, int):
                return b"%d" % item
            if isinstance(item, float):
                return b"r" + struct.pack(">d", item).hex().encode()
            kind, data = (b"t", item.encode()) if isinstance(item, str) else (b"b", item)
            return kind + b"%d:" % len(data) + data

        def lines(table, condition):
            keys = self.lab.ledger_sql("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY name", [table])
            order = ", ".join(key["name"] for key in keys) or "rowid"
            last = None
            for row in self.lab.ledger_sql(f"SELECT * FROM {table} WHERE {condition} ORDER BY {order}"):
                names = sorted(name for name in row if row[name] is not None and (table, name) != ("closing", "digest"))
                if names != last:
                    yield " ".join([table, *names]).encode() + b"\n"
                yield b"".join(b" " + value(row[name]) for name in names) + b"\n"
                last = names

        own = {f"closed_{name}": "closing = 1" for name in ("cluster", "holding", "job", "step_list")}
        copied = dict.fromkeys(("account_parent", "balance_cause", "balance_hour", "closed_capture", "closed_figure",
                                "coverage", "event", "node_period", "reservation", "slurm_usage"), "cluster < 0")
        parts = [("closing", "1"), ("name", "1"), ("tres_set", "1"), *sorted({**own, **copied}.items())]
        self.assertEqual(printed, hashlib.sha256(b"".join(line for part in parts for line in lines(*part))).hexdigest())


class Reopening(Lab):
    def assert_mended_by_reopening(self, difference, **right_terms):
        old = digest_of(self.lab.run("close", *FIRST_DAY))
        closed = self.science() if self.lab.settings.get("awards") else {"gpu_hours": 0, "cost": None}
        self.lab.configure(**right_terms)
        statement = self.science()
        self.assertEqual([statement["gpu_hours"], statement["cost"]], [closed["gpu_hours"], closed["cost"]])
        self.assertIn(f"configuration now differs, and would give {difference}", statement["cautions"][0])
        self.assertEqual([self.run_to(T0 + 2 * DAY, "--quiet").count("closed-terms-differ") for _ in range(2)], [1, 0])

        self.lab.run("reopen", *FIRST_DAY, "--reason", "Wrong terms, größe")
        self.assertEqual((self.science()["status"], self.science()["cost"]), ("provisional", 24))
        self.assertNotIn("closed-terms-differ", self.lab.run("findings").stdout)
        new = digest_of(self.lab.run("close", *FIRST_DAY))
        statement = self.science()
        self.assertEqual([statement[key] for key in ("status", "digest", "gpu_hours", "cost")], ["closed", new, 10, 24])
        self.assertEqual([(row["digest"], row["reason"]) for row in statement["replaces"]],
                         [(old, "Wrong terms, größe")])
        [caution] = statement["cautions"]
        self.assertRegex(caution, f"replaces .*{old}.*: Wrong terms, größe")
        self.assertEqual(self.chain(), [("close", "2026-04-01", "superseded"), ("reopen", "2026-04-01", None),
                                        ("close", "2026-04-01", "in force")])
        self.assertIn("superseded", self.lab.run("verify", "--digest", old).stdout)
        self.assertNotIn("superseded", self.lab.run("verify", "--digest", new).stdout)
        self.lab.ledger_sql("UPDATE closed_job SET cpus = cpus + 1 WHERE closing = 1")
        self.lab.run("verify", "--digest", old, expect=1)

    def test_a_period_that_was_closed_before_its_awards_were_defined(self):
        self.lab.configure(awards=None)
        self.run_to(T0 + 2 * DAY)
        self.assertIn("13.00 GPU-hours, since no award", self.lab.run("close", *FIRST_DAY, "--dry-run").stdout)
        self.assert_mended_by_reopening("10.00 GPU-hours in place of 0.00", awards=AWARDS)

    def test_a_period_that_was_closed_with_a_mistyped_price(self):
        self.lab.configure(rates=at_price("24.0"))
        self.run_to(T0 + 2 * DAY)
        self.assert_mended_by_reopening("a cost of 24.00 in place of 240.00", rates=at_price("2.40"))

    def test_a_funder_sees_no_reason_that_tells_of_others(self):
        self.lab.db.add_job(5, T0, T0 + HOUR, "t1", "gres/gpu=1,gres/gpu:t4=1", account="arts", user="olga")
        self.lab.configure(awards=[*AWARDS, {"id": "ART-1", "accounts": ["arts"], "pi": "Émile Roy"}])
        self.run_to(T0 + 2 * DAY)
        own = ["The price of physics' parts in SCI was 24.0, not 2.40, from 2026-04-01"]
        others = ["Arts was missing", "olga's run", "See art-1", "ÉMILE ROY asked", "JobId=5 came late", "481516 hung"]
        for reason in own + others:
            self.lab.run("close", *FIRST_DAY, env={"SUDO_USER": "olga"})
            self.lab.run("reopen", *FIRST_DAY, "--reason", reason)
        for _ in "provisional", "closed":
            statement = self.science()
            self.assertEqual([row["reason"] for row in statement["replaces"]], own + [None] * len(others))
            self.assertNotRegex(str(statement), r"(?i)\barts|olga|art-1|roy|JobId|\b481516")
            self.lab.run("close", *FIRST_DAY, env={"SUDO_USER": "olga"})
        self.assertEqual([row["reason"] for row in self.lab.json("statement", *FIRST_DAY)["replaces"]], own + others)
        hidden = self.lab.json("statement", *FIRST_DAY, "--pseudonyms")
        self.assertEqual(({row["reason"] for row in hidden["replaces"]}, "olga" in str(hidden)), ({None}, False))

    def test_the_evidence_of_a_reopened_period_is_superseded(self):
        self.run_to(T0 + 2 * DAY)
        self.lab.run("close", *FIRST_DAY)
        self.lab.run("statement", *FIRST_DAY, "--evidence", "bag")
        self.lab.run("reopen", *FIRST_DAY, "--reason", "Once more")
        self.lab.run("close", *FIRST_DAY)
        self.assertRegex(self.lab.run("verify", "bag", expect=1).stdout,
                         "(?s)^the statement is superseded: 2026-04-01 was reopened.*: 1 difference")

    def test_terms_that_give_the_same_figures_are_no_news(self):
        self.run_to(T0 + 2 * DAY)
        self.lab.run("close", *FIRST_DAY)
        self.lab.configure(awards=[{**AWARDS[0], "title": "Matter"}, {"id": "NEW", "accounts": ["chemistry"]}],
                           rates=[*at_price("2.40"), {"type": "a100", "from": "2026-04-02", "price": 9}])
        self.assertEqual(self.science()["cautions"], [])
        self.assertNotIn("closed-terms-differ", self.run_to(T0 + 2 * DAY))
        self.lab.configure(awards=[{**AWARDS[0], "gpu_hours": 200}])
        self.assertIn("another grant for SCI", self.science()["cautions"][0])

    def test_a_new_close_takes_in_the_corrections_and_use_to_date_stays_as_closed(self):
        self.run_to(T0 + 2 * DAY)
        self.lab.run("close", *FIRST_DAY)
        self.lab.run("close", *SECOND_DAY)
        self.add_job(4, T0, T0 + HOUR, 2, mod_time=T0 + 2 * DAY + 1)
        self.run_to(T0 + 3 * DAY)
        self.assertEqual(len(self.science()["corrections"]), 1)
        self.lab.run("reopen", *FIRST_DAY, "--reason", "Job 4 came late")
        self.assertNotIn("closed-period-corrected", self.lab.run("findings").stdout)
        self.lab.run("close", *FIRST_DAY)
        self.assertEqual((self.science()["gpu_hours"], self.science()["corrections"]), (12, []))
        windows = SECOND_DAY, ("--from", "2026-04-01", "--to", "2026-04-03"), (*SECOND_DAY, "--restated")
        self.assertEqual([self.science(*window)["grants"][0]["used_gpu_hours"] for window in windows], [11, 13, 13])
        self.lab.run("verify")


class Interruptions(harness.TestCase):
    WEEK = ("--from", "2026-03-27", "--to", "2026-04-02")
    CLOCK = {"SOURCE_DATE_EPOCH": T0 + 9 * DAY}

    def each_command(self):
        """Yields the arguments, a function that puts the ledger back, and one that says whether they took effect."""
        site = self.here = self.dump_site()
        site.run("run")

        def state():
            return site.rows("close", "--list"), site.json("statement", *self.WEEK, env=self.CLOCK)

        def put_back():
            remove_ledger(site)
            shutil.copy(site.folder / "saved", site.ledger)

        def is_done():
            found = state()
            self.assertIn(found, (before, after))
            site.run("verify")
            return found == after

        for command in "close", "reopen":
            arguments = (command, *self.WEEK, "--reason", "x")
            shutil.copy(site.ledger, site.folder / "saved")
            before = state()
            began = time.monotonic()
            site.run(*arguments, env=self.CLOCK)
            self.duration = time.monotonic() - began
            after = state()
            self.assertNotEqual(before, after)
            yield arguments, put_back, is_done
            put_back()
            site.run(*arguments, env=self.CLOCK)

    def test_a_kill_at_any_moment(self):
        chance = random.Random(1)
        for arguments, put_back, is_done in self.each_command():
            kills = 0
            while kills < KILLS:
                put_back()
                with self.here.start(*arguments, env=self.CLOCK) as victim:
                    time.sleep(self.duration * (kills + chance.random()) / KILLS)
                    victim.kill()
                if victim.returncode == -signal.SIGKILL:
                    kills += 1
                    is_done()
                else:
                    self.assertEqual(victim.returncode, 0)
                    self.duration *= 0.9

    def test_a_full_disk(self):
        for arguments, put_back, is_done in self.each_command():
            outcomes = []
            for limit in 4096, 33000, 100000, 20000000:
                put_back()
                fill_disk = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
                with self.here.start(*arguments, env=self.CLOCK, preexec_fn=fill_disk) as process:
                    message = process.communicate(timeout=harness.TIMEOUT_SECONDS)[1]
                outcomes.append(is_done())
                self.assertEqual(process.returncode, 0 if outcomes[-1] else 4, message)
            self.assertEqual((outcomes[0], outcomes[-1]), (False, True))
