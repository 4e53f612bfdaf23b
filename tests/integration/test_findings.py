"""Findings over several runs: when they are news, how they are acknowledged, and when they come back."""

import harness
from harness import DAY, HOUR, T0

NOW = 1775170000  # soon after week-22.05 ends
CHANGE_MONTH = "UPDATE {cluster}_usage_month_table SET alloc_secs = alloc_secs + (%d) WHERE id_tres = 1001"


def clock(nights):
    return {"SOURCE_DATE_EPOCH": NOW + nights * DAY}


def listed(site, kind, *arguments, expect=0):
    return site.rows("findings", "--id", kind, *arguments, expect=expect)


class Lifecycle(harness.TestCase):
    def test_acknowledged_until_the_amount_changes(self):
        site = self.site()
        again = ("--period", "2026-03")
        site.sql(CHANGE_MONTH % 7)
        site.run("run", expect=1, env=clock(0))
        site.run("run", *again, expect=1, env=clock(1))
        [finding] = listed(site, "unexplained", expect=1)
        self.assertEqual((finding["amount"], finding["first_seen"], finding["last_seen"]),
                         (7, site.recording.iso(NOW), site.recording.iso(NOW + DAY)))
        site.run("findings", expect=1)

        reason = "edited by hand; '=1' \x1b[2J"
        site.run("findings", "--ack", finding["number"], "--reason", reason)
        for command in ("run", "reconcile", "findings"):
            site.run(command, *again, env=clock(1))
        self.assertEqual([row["reason"] for row in listed(site, "unexplained", "--acknowledged")], [reason])
        self.assertNotIn("\x1b", site.run("findings", "--all").stdout)

        site.sql(CHANGE_MONTH % 1)
        site.run("run", *again, expect=1, env=clock(1))
        [reopened] = listed(site, "unexplained", expect=1)
        self.assertEqual((reopened["number"], reopened["amount"], reopened["acknowledged_amount"]),
                         (finding["number"], 8, 7))

        site.sql(CHANGE_MONTH % -8)
        site.run("run", *again, env=clock(1))
        self.assertEqual([row["state"] for row in listed(site, "unexplained", "--all")], ["resolved"])

    def test_text_describes_ten_thousand_and_counts_the_rest(self):
        site = self.site()
        site.run("run", env=clock(0))
        site.ledger_sql("""WITH RECURSIVE job (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM job WHERE id < 10002)
                           INSERT INTO finding (cluster, id, subject, time_from, time_to, severity, amount, accrues,
                                                message, first_seen, last_seen, announced)
                           SELECT 1, 'runaway-job', 'job ' || id, 0, 0, 0, 0, 0, 'made up', 1, 1, 1 FROM job""")
        text = site.run("findings", "--id", "runaway-job").stdout
        self.assertEqual(text.count("made up"), 10000)
        self.assertRegex(text, r"\n2 more findings are not shown.*\nErrors: 0, warnings: 0, notices: 10002\n$")
        self.assertEqual(len(listed(site, "runaway-job")), 10002)

    def test_the_present_tolerance_decides(self):
        site = self.site()
        site.sql("UPDATE {cluster}_usage_hour_table SET alloc_secs = alloc_secs + IF(time_start = 1774670400, 3, -3)"
                 " WHERE id_tres = 1001 AND time_start IN (1774670400, 1774674000)")
        site.run("run", expect=1)
        for tolerance, code in ((6, 0), (5, 1)):
            site.configure(tolerance=tolerance)
            for command in ("findings", "reconcile", "run"):
                site.run(command, expect=code)
            self.assertEqual(site.ledger_sql("SELECT severity, amount FROM finding WHERE id = 'unexplained'"),
                             [{"severity": 2 * code, "amount": 6}])

    def test_a_cause_that_lasts_is_shown_once(self):
        site = self.dump_site()
        for command in ("run", "findings"):
            [line] = [line for line in site.run(command).stdout.splitlines() if "warning" in line and "held-job" in line]
            self.assertRegex(line, r"2 times from 2026-\S+ to 2026-\S+, 80.00 GPU-hours in all")
        self.assertEqual(site.run("findings", "--id", "held-job").stdout.count("job 132"), 2)

    def test_filters_and_fail_on(self):
        site = self.dump_site()
        site.run("run")
        self.assertEqual(sum(row["amount"] for row in listed(site, "held-job")), -288000)
        self.assertEqual(listed(site, "held-job", "--period", "2025"), [])
        self.assertEqual(site.rows("findings", "--severity", "error"), [])

        site.configure(fail_on="warning")
        site.run("reconcile", expect=1)
        for kind in {row["id"] for row in site.rows("findings", "--severity", "warning", expect=1)}:
            site.run("findings", "--ack", kind, "--reason", "known")
        site.run("findings")
        site.run("reconcile")

        for arguments in (("--ack", "1"), ("--ack", "1", "--reason", " "), ("--reason", "why"), ("--severity", "bad"),
                          ("--ack", "99999", "--reason", "why"), ("--ack", "no-such-id", "--reason", "why")):
            self.assertIn("hint: ", site.run("findings", *arguments, expect=2).stderr)


class ClusterChecks(harness.TestCase):
    def test_runaway_jobs(self):
        site = self.empty_site()
        db = site.db
        db.register(T0, "a[1-4]", "cpu=64,gres/gpu=16")
        db.add_job(1, T0, 0, "a1", "gres/gpu=2", timelimit=60)
        db.add_job(2, T0, 0, "a2", "gres/gpu=2", timelimit=9 * 60 + 30)  # inside the margin
        db.add_job(3, T0, 0, "a3", "gres/gpu=2")  # no limit
        suspended = db.add_job(4, T0, 0, "a4", "gres/gpu=2", timelimit=60, time_suspended=T0 + 60)
        db.insert("{cluster}_suspend_table", job_db_inx=suspended, id_assoc=1, time_start=T0 + 60, time_end=0)
        db.rolled_to(T0 + 10 * HOUR)
        first = site.run("run", "--quiet")
        self.assertIn("runaway-job", first.stdout + first.stderr)
        self.assertEqual(harness.sums(listed(site, "runaway-job"), "subject", of="amount"), {"job 1": 20 * HOUR})

        db.rolled_to(T0 + 10 * HOUR + 600)
        second = site.run("run", "--quiet")
        self.assertNotIn("runaway-job", second.stdout + second.stderr)
        site.run("findings", "--ack", "runaway-job", "--reason", "the node is being repaired")

        db.rolled_to(T0 + 40 * DAY)
        site.run("run")
        self.assertEqual({row["subject"] for row in listed(site, "runaway-job")}, {"job 2", "job 3"})

        site.sql("UPDATE {cluster}_job_table SET time_end = time_start, state = 3 WHERE id_job = 2")
        site.run("run")
        self.assertEqual({row["subject"]: row["state"] for row in listed(site, "runaway-job", "--all")},
                         {"job 1": "acknowledged", "job 2": "resolved", "job 3": "open"})

    def test_gres_that_slurm_does_not_track(self):
        site = self.empty_site()
        site.configure(inventory=[site.write("slurm.conf", "NodeName=a1 Gres=gpu:a100:2\n"
                                                           "NodeName=a2 Gres=gpu:h100:2,shard:8\n")])
        site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=4,gres/gpu:a100=2")
        site.db.add_job(1, T0, T0 + 600, "a1", "gres/gpu=1,gres/gpu:a100=1")
        site.db.rolled_to(T0 + HOUR)
        site.run("run")
        self.assertEqual([(row["subject"], row["severity"]) for row in listed(site, "type-not-tracked")],
                         [("gres/gpu:h100", "notice")])
        self.assertEqual([row["subject"] for row in listed(site, "gres-not-tracked")], ["gres/shard"])
