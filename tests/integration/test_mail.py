"""What `run --quiet` prints, and so what cron mails."""

import re
from typing import List

import harness
from harness import DAY, HOUR, T0
from test_nightly import keep_whole, restore, turn_back

ADVICE = " The ledger is right, and no action is needed."


def mailed(site: harness.Site, *arguments: str, expect: int = 0) -> List[str]:
    """The ids of the findings that a quiet run prints. It must be silent if there are none."""
    result = site.run("run", "--quiet", *arguments, expect=expect)
    ids = re.findall(r"^(?:notice|warning|error) +\w+ ([a-z-]+): ", result.stdout, re.M)
    assert ids or result.stdout + result.stderr == "", result.stdout + result.stderr
    return ids


class Mail(harness.TestCase):
    def test_each_cause_of_the_week_is_mailed_once(self) -> None:
        site = self.site()
        keep_whole(site)
        nights = []
        for night in range(site.recording.start + DAY, site.recording.end, DAY):
            turn_back(site, night)
            nights.append(mailed(site))
        restore(site)
        nights.append(mailed(site))
        # The held job runs on into the fifth night, and a second job is resized on the last day.
        self.assertEqual(nights, [["resize-overlap"], ["job-in-reservation"], [], ["held-job"],
                                  ["maintenance-reservation"], [], ["allocated-clamped"]])
        self.assertEqual(mailed(site, "--full"), [])
        amounts = harness.sums(site.rows("findings"), "id", of="amount")
        self.assertEqual((amounts["held-job"], amounts["resize-overlap"]), (-288000, 24480))

    def test_a_cause_that_comes_back_is_not_mailed(self) -> None:
        site = self.site()
        self.assertIn("held-job", mailed(site))
        for zone, code in ("Asia/Kolkata", 1), (site.recording.timezone, 0):
            site.configure(timezone=zone)
            self.assertEqual(mailed(site, expect=code), ["timezone-differs"] * code)
            self.assertEqual(len(site.rows("findings", "--id", "held-job")), 0 if code else 2)

    def test_a_run_for_another_window_does_not_use_up_the_mail(self) -> None:
        site = self.site()
        site.run("run")
        site.ledger_sql("UPDATE finding SET announced = 0")  # as after a run that died before it printed
        self.assertEqual(mailed(site, "--period", "2026-03-27"), ["resize-overlap"])
        self.assertEqual(sorted(mailed(site)),
                         ["allocated-clamped", "held-job", "job-in-reservation", "maintenance-reservation"])

    def test_errors_do_not_crowd_out_a_new_cause(self) -> None:
        site = self.site()
        site.sql("UPDATE {cluster}_usage_day_table SET alloc_secs = alloc_secs + 1")
        ids = mailed(site, expect=1)
        self.assertEqual((ids.count("unexplained"), ids.count("held-job")), (12, 1))
        self.assertEqual(mailed(site, expect=1), [])

    def test_a_lasting_conflict_is_mailed_once_for_each_node(self) -> None:
        site = self.empty_site()
        site.configure(inventory=[site.write("slurm.conf", "NodeName=a[1-2] Gres=gpu:2\n")])
        site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=4")
        counts = []
        for day, node in enumerate(("a1", "a1", "a2", "a1")):
            site.db.add_job(day + 1, T0 + day * DAY, T0 + day * DAY + HOUR, node, "gres/gpu=3")
            site.db.rolled_to(T0 + (day + 1) * DAY)
            counts.append(mailed(site).count("node-over-capacity"))
        self.assertEqual(counts, [1, 0, 1, 0])
        self.assertEqual(len(site.rows("findings", "--id", "node-over-capacity")), 4)


class Words(harness.TestCase):
    def test_a_cause_gives_hours_and_advice(self) -> None:
        site = self.dump_site()
        site.run("run")
        [finding] = site.rows("findings", "--id", "job-in-reservation")
        self.assertEqual(finding["message"],  # 61,200 s
                         "sreport's Allocated is 17.00 GPU-hours lower than the ledger's on 2026-03-28, because Slurm "
                         "does not count the GPUs of jobs in a reservation as allocated (job 47, job 49)." + ADVICE)

    def test_one_second_and_one_error(self) -> None:
        site = self.site()
        site.sql("UPDATE {cluster}_usage_month_table SET alloc_secs = alloc_secs + 1 WHERE id_tres = 1001")
        text = site.run("run", "--quiet", expect=1).stdout
        self.assertIn("Allocated is 1 GPU-second higher", text)
        self.assertIn("Open findings: 1 error, ", text)
