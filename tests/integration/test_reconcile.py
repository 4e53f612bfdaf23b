"""`reconcile` against what the real sreport printed, and against tables that were changed afterwards."""

import csv
import json
import shutil
import sys
from fractions import Fraction

import harness
from harness import DAY, HOUR

COLUMNS = {"allocated": 2, "down": 3, "planned_down": 4, "idle": 5, "reported": 7}
# From each recording's events.txt: its jobs' GPUs times their seconds.
CAUSES = {
    "week-22.05": {"resize-overlap": 24480, "job-in-reservation": -61200, "held-job": -288000},
    "busy-22.05": {"late-record": -120840},
    "week-26.05": {"job-in-reservation": -72007, "held-job": -576000, "reserved-gpus": 43200},
    "ticket-8952-19.05": {},
}
MARCH_28 = 1774652400  # midnight in Berlin, the zone of week-22.05
UNTYPED = "id_tres = 1001"


def printed(recording, name):
    return [line.split("|") for line in recording.text(name).splitlines() if "|gres/" in line]


def sreport_figures(recording):
    return {(fields[1], column): int(fields[place])
            for fields in printed(recording, "sreport-utilization-P.txt") for column, place in COLUMNS.items()}


def figures(rows, of="sreport"):
    return {(row["tres"], row["column"]): row[of] for row in rows}


def gpus(rows, column="allocated"):
    return next(row for row in rows if (row["tres"], row["column"]) == ("gres/gpu", column))


class Case(harness.TestCase):
    def balanced(self, site, *arguments, expect=0):
        """The JSON result, whose rows have been checked to add up."""
        result = site.json("reconcile", *arguments, expect=expect)
        for row in result["rows"]:
            self.assertEqual(row["sreport"] - row["ledger"], sum(row["causes"].values()) + row["unexplained"], row)
            if expect == 0:
                self.assertEqual(row["unexplained_periods"], [], row)
        return result


class Recordings(Case):
    def test_every_figure_is_sreports_and_is_explained(self):
        for name in harness.TRACKED:
            with self.subTest(name):
                site = self.dump_site(name)
                recording = site.recording
                site.run("run")
                rows = self.balanced(site, *recording.window)["rows"]
                self.assertEqual(figures(rows), sreport_figures(recording))
                self.assertEqual(gpus(rows)["ledger"], recording.true_seconds())
                self.assertEqual(gpus(rows)["causes"], CAUSES[name])

                for file in ("sreport-utilization-P.txt", "sreport-utilization.txt"):
                    saved = self.balanced(site, "--sreport-file", recording.file(file))
                    self.assertEqual(figures(saved["rows"], "ledger"), figures(rows, "ledger"))
                    self.assertEqual(saved["source"], "file")
                self.check_accounts(site)

    def check_accounts(self, site):
        recording = site.recording
        used = {(account, user or None, tres): int(seconds)
                for _, account, user, _, tres, seconds in printed(recording, "sreport-accounts-P.txt") if int(seconds)}
        users = recording.true_seconds("account", "user")
        for source in (recording.window, ("--sreport-file", recording.file("sreport-accounts-P.txt"))):
            result = self.balanced(site, "--accounts", *source)
            rows = result["rows"]
            self.assertEqual(harness.sums(rows, "account", "user", "tres", of="sreport"), used)
            own = [row for row in rows if row["user"] and row["tres"] == "gres/gpu"]
            self.assertEqual(harness.sums(own, "account", "user", of="ledger"), users)
            for root in result["root"]:
                self.assertEqual(root["allocated"], sreport_figures(recording)[root["tres"], "allocated"])
                self.assertEqual(root["used"], used.get(("root", None, root["tres"]), 0))
                self.assertEqual(root["used"] - root["allocated"], sum(root["causes"].values()))

    def test_a_type_without_capacity_and_root_below_allocated(self):
        site = self.dump_site("ticket-8952-19.05")
        site.run("run")
        view = site.run("reconcile", *site.recording.window).stdout
        self.assertRegex(view, "gres/gpu:rtx2080ti: .*25% down where sreport shows 58%")
        view = site.run("reconcile", "--accounts", *site.recording.window).stdout
        self.assertRegex(view, r"root's Used is 56,443 below .*\n.*\n +association-tres-dropped +-56,443")


class Week(Case):
    @classmethod
    def setUpClass(cls):
        cls.week = cls.dump_site()
        cls.week.run("run")
        cls.window = cls.week.recording.window
        cls.parsable = cls.week.recording.text("sreport-utilization-P.txt")

    def from_file(self, text, *arguments, **options):
        return self.balanced(self.week, "--sreport-file", self.week.write("saved.txt", text), *arguments, **options)

    def refusal(self, text, *arguments):
        saved = self.week.write("saved.txt", text)
        return self.week.run("reconcile", "--sreport-file", saved, *arguments, expect=2).stderr

    def test_the_terminal_view(self):
        view = self.week.run("reconcile", *self.window, "--tres", "gpu").stdout
        self.assertRegex(view, r"Ledger +9,132,270\n +held-job +-288,000 +job \d+\n +job-in-reservation +-61,200 .*\n"
                               r" +resize-overlap +\+24,480 .*\n +sreport +8,807,550\n +Unexplained +0\n")
        self.assertIn("slurmdbd's day table", view)
        self.assertNotIn("gres/gpu:a100", view)

    def test_days_hours_and_csv_carry_the_same(self):
        whole = sreport_figures(self.week.recording)
        for by, periods in (("day", 7), ("hour", 167)):
            rows = self.balanced(self.week, *self.window, "--by", by)["rows"]
            self.assertEqual(len({row[by] for row in rows}), periods)
            self.assertEqual(harness.sums(rows, "tres", "column", of="sreport"), {k: v for k, v in whole.items() if v})
        rows = list(csv.DictReader(self.week.run("reconcile", *self.window, "--format", "csv").stdout.splitlines()))
        self.assertEqual(figures(rows), {key: str(value) for key, value in whole.items()})
        self.assertEqual(json.loads(gpus(rows)["causes"]), CAUSES["week-22.05"])

    def test_each_table_serves_its_windows(self):
        for window, table in ((("--period", "2026-03"), "month"), (("--period", "2026-03-29"), "hour"), ((), "hour")):
            self.assertEqual(self.balanced(self.week, *window)["clusters"][0]["table"], table)

    def test_a_month_that_is_not_rolled_up(self):
        row = gpus(self.balanced(self.week, "--period", "2026-04")["rows"])
        self.assertEqual(row["sreport"], 0)
        self.assertIn("not-rolled-up", row["causes"])

    def test_rounding_of_the_window_is_said(self):
        result = self.week.run("reconcile", "--from", "2026-03-28T10:20", "--to", "2026-03-28T12:40", "--format", "json")
        self.assertIn("rounded to 2026-03-28T10:00:00+01:00 to 2026-03-28T13:00:00+01:00", result.stderr)
        self.assertEqual(gpus(json.loads(result.stdout)["rows"])["ledger"],
                         self.week.recording.true_seconds(start=MARCH_28 + 10 * HOUR, end=MARCH_28 + 13 * HOUR))

    def test_time_that_is_not_covered_has_no_figures(self):
        result = self.week.run("reconcile", "--period", "2025-01", "--format", "json")
        self.assertEqual(json.loads(result.stdout)["rows"], [])
        self.assertIn("not covered", result.stderr)
        self.assertIn("nothing-compared", [finding["id"] for finding in json.loads(result.stdout)["findings"]])

    def in_unit(self, unit, cell):
        banner, body = self.parsable.replace("TRES Seconds", unit).split("Reported\n")
        lines = [line.split("|") for line in body.splitlines()]
        return banner + "Reported\n" + "".join(
            "|".join([*line[:2], *(cell(int(value), int(line[7])) for value in line[2:])]) + "\n" for line in lines)

    def test_each_unit_has_its_rounding_allowed_for(self):
        hours = self.in_unit("TRES Hours", lambda value, _: str(round(Fraction(value, HOUR))))
        row = gpus(self.from_file(hours)["rows"])
        self.assertEqual((row["sreport"], row["causes"]["rounding"]), (2447 * HOUR, 1650))
        row = gpus(self.from_file(hours.replace("gres/gpu|2447|", "gres/gpu|2446|"), expect=1)["rows"])
        self.assertEqual(row["unexplained"], -1950)

        percent = self.in_unit("Percentage of Total", lambda value, whole: f"{100 * value / whole:.2f}%")
        self.assertAlmostEqual(gpus(self.from_file(percent)["rows"])["sreport"], 8807550, delta=2255)
        self.from_file(percent.replace("gres/gpu|19.53%", "gres/gpu|19.55%"), expect=1)

    def test_one_second_off_in_a_file(self):
        result = self.from_file(self.parsable.replace("|8807550|", "|8807551|"), expect=1)
        self.assertEqual(gpus(result["rows"])["unexplained"], 1)
        self.assertEqual([f["severity"] for f in result["findings"] if f["id"] == "unexplained"], ["error"])

    def test_an_account_report_after_a_purge(self):
        recording = self.week.recording
        rows = self.balanced(self.week, "--accounts", "--tres", "gpu", "--period", "2026-03-27")["rows"]
        first_day = harness.sums(rows, "account", "user", of="sreport")
        banner = recording.text("sreport-accounts-P.txt").split("dragon|")[0]
        lines = [f"dragon|{account}|{user}||gres/gpu|{int(used) - first_day.get((account, user or None), 0)}\n"
                 for _, account, user, _, tres, used in printed(recording, "sreport-accounts-P.txt") if tres == "gres/gpu"]
        result = self.from_file(banner + "".join(lines), "--accounts")
        self.assertEqual(result["root"][0]["causes"]["usage-purged"], -first_day["root", None])
        self.from_file(banner + "".join(lines[:-1]) + lines[-1].replace("\n", "1\n"), "--accounts", expect=1)

    def test_a_tres_that_only_the_file_has(self):
        rows = self.from_file(self.parsable + "dragon|gres/gpu:k80|5|0|0|0|0|5\n", expect=1)["rows"]
        self.assertEqual(figures(rows, "unexplained")["gres/gpu:k80", "allocated"], 5)

    def test_files_that_do_not_fit(self):
        self.assertIn("not for 2026-03-28", self.refusal(self.parsable, "--period", "2026-03-28"))
        self.assertIn("no line for the GPUs of cluster dragon", self.refusal(self.parsable.replace("dragon", "other")))
        self.assertIn("not covered", self.refusal(self.parsable.replace("2026-", "2025-")))
        self.assertIn("leave out --accounts", self.refusal(self.parsable, "--accounts"))
        self.assertIn("an earlier line", self.refusal(self.parsable + "dragon|gres/gpu|1|0|0|0|0|1\n"))
        table = self.week.recording.text("sreport-utilization.txt")
        self.assertIn("fits both", self.refusal(table.replace("gres/gpu:rtx2+", "    gres/gpu:+")))
        self.assertIn("fits no TRES", self.refusal(table.replace("gres/gpu:rtx2+", "gres/gpu:rtx9+")))

    def test_bad_options(self):
        for arguments in (("--by", "node"), ("--by", "day", "--accounts"), ("--tres", "cpu"), ("--tres", "gpu:k80"),
                          ("--sreport", "--tables"), ("--sreport-file", "absent.txt")):
            self.assertIn("gpuledger: ", self.week.run("reconcile", *arguments, expect=2).stderr)

    def test_the_configured_command(self):
        site = self.dump_site()
        shutil.copy(self.week.ledger, site.ledger)
        script = site.write("wrapper.py", "import os, sys\n"
                                          "print(os.environ['TZ'], *sys.argv[2:], file=open('asked', 'w'))\n"
                                          "print(open(sys.argv[1]).read())\n")
        site.configure(sreport_command=[sys.executable, script, site.recording.file("sreport-utilization-P.txt")])
        result = self.balanced(site, *self.window)
        self.assertEqual((result["source"], figures(result["rows"])), ("command", sreport_figures(site.recording)))
        self.assertRegex((site.folder / "asked").read_text(),
                         "^Europe/Berlin .*gres/gpu:a100.* cluster=dragon start=2026-03-27T00:00:00 end=2026-04-03T00:00:00")
        self.assertIn("not for", site.run("reconcile", "--period", "2026-03-28", expect=3).stderr)
        site.configure(sreport_command=["false"])
        site.run("reconcile", expect=3)
        site.run("reconcile", "--tables")


class ChangedRows(Case):
    @classmethod
    def setUpClass(cls):
        cls.week = cls.site()

    def change(self, table, where, column="alloc_secs", by=1, **settings):
        """Until the test ends. Each test has a ledger of its own."""
        update = f"UPDATE {{cluster}}_{table}_table SET {column} = {column} + (%d) WHERE {where}"
        self.week.sql(update % by)
        self.addCleanup(self.week.sql, update % -by)
        return harness.Site(self.folder(), self.week.recording, self.week.db, **settings)

    def flagged(self, site, *arguments):
        site.run("run", expect=1)
        result = self.balanced(site, *arguments, expect=1)
        return result["rows"], {f["from"] for f in result["findings"] if f["id"] == "unexplained"}

    def test_an_hour_is_flagged_though_the_day_table_serves(self):
        site = self.change("usage_hour", f"{UNTYPED} AND time_start = {MARCH_28 + 5 * HOUR}")
        rows, periods = self.flagged(site, *site.recording.window)
        self.assertIn("2026-03-28T05:00:00+01:00", periods)
        self.assertEqual([(p["in"], p["amount"]) for p in gpus(rows)["unexplained_periods"]],
                         [("hour table", 1), ("day table", -1)])
        rows = self.balanced(site, "--by", "hour", expect=1)["rows"]
        self.assertEqual({row["hour"] for row in rows if row["unexplained"]}, {"2026-03-28T05:00:00+01:00"})
        self.balanced(site, "--period", "2026-03-30")

    def test_hours_that_cancel_out(self):
        self.change("usage_hour", f"{UNTYPED} AND time_start = {MARCH_28 + 5 * HOUR}")
        site = self.change("usage_hour", f"{UNTYPED} AND time_start = {MARCH_28 + 6 * HOUR}", by=-1)
        rows, _ = self.flagged(site, *site.recording.window)
        self.assertEqual([p["amount"] for p in gpus(rows)["unexplained_periods"]], [1, -1])

    def test_a_day(self):
        site = self.change("usage_day", f"{UNTYPED} AND time_start = {MARCH_28}", "down_secs")
        rows, periods = self.flagged(site, *site.recording.window)
        self.assertEqual(gpus(rows, "down")["unexplained"], 1)
        self.assertIn("2026-03-28T00:00:00+01:00", periods)

    def test_a_month_whichever_table_serves(self):
        site = self.change("usage_month", UNTYPED)
        rows, periods = self.flagged(site, "--period", "2026-03")
        self.assertEqual((gpus(rows)["unexplained"], periods), (1, {"2026-03-01T00:00:00+01:00"}))
        site.run("reconcile", *site.recording.window, expect=1)

    def test_the_tolerance(self):
        site = self.change("usage_hour", f"{UNTYPED} AND time_start = {MARCH_28}", by=5, tolerance=5)
        site.run("run")
        self.assertIn("within the tolerance", site.run("reconcile", *site.recording.window).stdout)
        site.configure(tolerance=4)
        site.run("reconcile", *site.recording.window, expect=1)

    def test_an_accounts_day(self):
        site = self.change("assoc_usage_day", f"{UNTYPED} AND id = 5 AND time_start = {MARCH_28}")
        site.run("run")
        rows = self.balanced(site, "--accounts", *site.recording.window, expect=1)["rows"]
        self.assertEqual(harness.sums(rows, "account", "user", of="unexplained"),
                         {("root", None): 1, ("science", None): 1, ("physics", None): 1, ("physics", "user1"): 1})

    def test_a_job_deleted_before_the_first_run(self):
        site = self.site()
        job = next(row for row in site.recording.truth if row["gres"] == "gpu" and
                   MARCH_28 < row["time_start"] < row["time_end"] < MARCH_28 + DAY)
        site.sql(f"DELETE FROM {{cluster}}_job_table WHERE job_db_inx = {job['job_db_inx']}")
        rows, _ = self.flagged(site, *site.recording.window)
        self.assertEqual(gpus(rows)["unexplained"], site.recording.true_seconds("job_db_inx")[job["job_db_inx"]])

    def test_a_job_in_a_reservation_deleted_before_the_first_run(self):
        site = self.site()
        site.sql("DELETE FROM {cluster}_job_table WHERE id_job = 47")
        site.run("run", expect=1)
        findings = self.balanced(site, expect=1)["findings"]
        self.assertEqual([f["amount"] for f in findings if f["id"] == "unexplained"], [32400])

    def test_planned_down_that_sreport_hides(self):
        site = self.change("usage_day", f"{UNTYPED} AND time_start = {MARCH_28}", "pdown_secs", by=50, tolerance=50)
        site.run("run")
        saved = site.write("saved.txt", site.recording.text("sreport-utilization-P.txt").replace("PLND Down", "Planned"))
        rows = site.rows("reconcile", "--sreport-file", saved)
        self.assertEqual(gpus(rows, "planned_down")["causes"]["planned-down-hidden"], -50)

    def test_days_that_were_never_read(self):
        site = self.dump_site()
        site.run("run", "--period", "2026-03-28")
        month = gpus(self.balanced(site, "--period", "2026-03")["rows"])
        [(stored,)] = self.week.sql(f"SELECT alloc_secs FROM {{cluster}}_usage_month_table WHERE {UNTYPED}")
        day = gpus(self.balanced(site, "--period", "2026-03-28")["rows"])
        self.assertEqual(month["causes"]["not-covered"], stored - day["sreport"])

    def test_usage_purged_before_the_first_run(self):
        site = self.site()
        site.sql(";".join(f"DELETE FROM {{cluster}}_{kind}usage_{grain}_table WHERE time_start < {MARCH_28 + 5 * HOUR}"
                          for kind in ("", "assoc_") for grain in ("hour", "day", "month")))
        site.run("run")
        for arguments in (site.recording.window, ("--period", "2026-03"), ("--accounts", *site.recording.window)):
            self.assertIn("usage-purged", gpus(self.balanced(site, *arguments)["rows"])["causes"])
