"""Closed periods, corrections and verify."""

import re
import shutil

import harness
from ledger_figures import finding_ids, remove_ledger

PERIOD = ("--from", "2026-03-27", "--to", "2026-03-30")


def digest_of(result):
    return re.findall("[0-9a-f]{64}", result.stdout)[-1]


class Closing(harness.TestCase):
    def setUp(self):
        self.here = self.site()
        self.here.run("run")

    def report(self, *options):
        return self.here.json("report", "--by", "job,node,type", *options)

    def test_closed_figures_stand_and_changes_become_corrections(self):
        before = self.report(*PERIOD)["rows"]
        self.here.run("close", *PERIOD)
        self.here.sql("UPDATE {cluster}_job_table SET time_end = time_end - 100 WHERE id_job = 50")
        for _ in range(2):
            self.here.run("run", "--full", expect=1)
            closed = self.report(*PERIOD)
            self.assertEqual(closed["rows"], before)
            self.assertEqual({str(row["job"]) for row in closed["corrections"]}, {"50"})
            self.assertEqual(self.here.ledger_sql("SELECT sum(seconds) AS net FROM correction"), [{"net": -600}])
        self.assertEqual(harness.sums(self.report(*PERIOD, "--restated")["rows"]), harness.sums(before) - 600)
        self.assertIn("closed-period-corrected", finding_ids(self.here, expect=1))
        for keys in "node,type", "account":
            whole = self.here.rows("report", "--by", keys, *self.here.recording.window)
            self.assertEqual(harness.sums(whole), 9132270)
        self.here.run("verify")

    def test_an_incomplete_period_needs_a_reason(self):
        self.assertIn("incomplete", self.here.run("close", "--period", "2026-03", expect=2).stderr)
        self.here.run("close", "--period", "2026-03", "--reason", "New cluster")
        self.assertEqual(self.here.ledger_sql("SELECT label, reason FROM closing"),
                         [{"label": "2026-03", "reason": "New cluster"}])

    def test_open_errors_need_a_reason_or_an_acknowledgement(self):
        self.here.sql("DELETE FROM {cluster}_job_table WHERE id_job = 50")
        self.here.run("run", "--full", expect=1)
        self.assertIn("row-vanished", self.here.run("close", *PERIOD, expect=2).stderr)
        self.here.run("close", "--period", "2026-03-31")
        self.here.run("findings", "--ack", "row-vanished", "--reason", "Removed by hand")
        self.here.run("close", *PERIOD)

    def test_digests_form_a_chain_and_closing_again_changes_nothing(self):
        first = digest_of(self.here.run("close", "--period", "2026-03-28"))
        self.assertEqual(digest_of(self.here.run("close", "--period", "2026-03-28")), first)
        self.here.run("close", *PERIOD)
        chain = self.here.ledger_sql("SELECT previous_digest, digest FROM closing ORDER BY id")
        self.assertEqual([link["previous_digest"] for link in chain], ["", first, chain[1]["digest"]])
        self.assertEqual(harness.sums(self.report(*self.here.recording.window)["rows"]), 9132270)
        self.here.run("verify", "--digest", first)
        self.here.run("verify", "--digest", "0" * 64, expect=1)


class Verify(harness.TestCase):
    def test_each_edit_is_named(self):
        site = self.dump_site()
        site.run("run")
        site.run("close", "--period", "2026-03-27")
        site.run("close", "--period", "2026-03-28")
        self.assertIn("whole", site.run("verify").stdout)
        intact = shutil.copy(site.ledger, site.folder / "intact")
        job = "(SELECT id FROM job WHERE job_id = 104)"
        edits = {
            f"UPDATE holding SET count = count + 1 WHERE job = {job} AND position = 0": "job 104",
            f"DELETE FROM holding WHERE job = {job}": "job 104",
            "UPDATE job SET time_end = time_end + 1 WHERE job_id = 104": "job 104",
            "UPDATE job SET association = 2 WHERE job_id = 104": "job 104",
            "DELETE FROM job WHERE job_id = 104": "missing",
            f"UPDATE step_list SET steps = (SELECT min(steps) FROM step_list) WHERE job = {job}": "job 104",
            "UPDATE step_list SET steps = x'ff'": "damaged",
            "UPDATE account_usage_list SET sums = x'0a' || substr(sums, 2)": "association 5",
            "UPDATE account_usage_list SET time_start = time_start + 1": "is not as a run wrote it",
            "UPDATE account_usage_list SET sums = x'ff'": "damaged",
            "UPDATE node_day SET seconds = seconds + 1 WHERE day = 1774821600": "2026-03-30",
            "UPDATE balance_hour SET ledger_allocated = 0 WHERE hour = 1774825200": "2026-03-30",
            "UPDATE slurm_usage SET allocated = allocated + 1 WHERE grain = 0 AND time_start = 1774825200": "2026-03-30",
            "UPDATE event SET time_end = time_end + 600 WHERE node != 0": "reconciliation",
            "UPDATE node_period SET time_to = 1774825200": "nodes' history",
            "UPDATE closed_holding SET count = count + 1 WHERE closing = 2": "2026-03-28",
            "UPDATE closed_job SET user_name = account_name WHERE closing = 1": "2026-03-27",
            "UPDATE closing SET terms = '{}' WHERE id = 1": "2026-03-27",
            "DELETE FROM closing WHERE id = 1": "does not follow",
            "DELETE FROM closing WHERE id = 2": "missing",
            "UPDATE association SET user = 'user9' WHERE user = 'user1'": "closed period",
            "UPDATE holding SET gres = 77": "impossible",
        }
        for edit, named in edits.items():
            with self.subTest(edit):
                remove_ledger(site)
                shutil.copy(intact, site.ledger)
                site.ledger_sql(edit)
                self.assertIn(named, site.run("verify", expect=1).stdout)
