"""The SQL views and the Grafana dashboard's queries, against the recordings' truth and real sreport."""

import contextlib
import json
import re
import sqlite3
import subprocess

import harness
from harness import DAY, HOUR, T0, sums

WEEK_CAUSES = {"resize-overlap": 24480, "job-in-reservation": -61200, "held-job": -288000}
IN_WINDOW = "time >= :start AND time < :end"


def select(site, statement):
    return site.ledger_sql(statement, {"start": site.recording.start, "end": site.recording.end})


def true_series(recording, length, *keys):
    """What sums(rows, "time", *keys) should be, for periods of `length` from the recording's start."""
    return {(time, *(key if len(keys) > 1 else [key])): seconds
            for time in range(recording.start, recording.end, length)
            for key, seconds in recording.true_seconds(*keys, start=time, end=time + length).items()}


class Recordings(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        # Between them: a day of 23 hours, and a zone half an hour off UTC.
        cls.sites = [cls.dump_site(name) for name in harness.BUNDLED]
        cls.week = cls.sites[0]
        for site in cls.sites:
            site.run("run")

    def test_each_hour_of_each_account_is_true(self):
        for site in self.sites:
            rows = select(site, f"SELECT * FROM usage_hourly WHERE {IN_WINDOW}")
            self.assertEqual(sums(rows, "time", "account"), true_series(site.recording, HOUR, "account"))

    def test_the_truth_lies_within_each_hours_bounds(self):
        for site in self.sites:
            rows = select(site, f"SELECT * FROM usage_hourly WHERE {IN_WINDOW}")
            keys = ("time", "node", "type", "account")
            low, high = sums(rows, *keys, of="gpu_seconds_min"), sums(rows, *keys, of="gpu_seconds_max")
            truth = true_series(site.recording, HOUR, *keys[1:])
            outside = [key for key in {*truth, *low} if not low.get(key, 0) <= truth.get(key, 0) <= high.get(key, 0)]
            self.assertEqual(outside, [])
            self.assertGreater(sum(low.values()), 0.8 * sum(truth.values()))

    def test_shards_and_mps_have_their_own_columns(self):
        for view in ("usage_hourly", "usage_daily"):
            rows = select(self.week, f"SELECT * FROM {view} WHERE {IN_WINDOW}")
            for gres in ("shard", "mps"):
                self.assertEqual(sums(rows, "node", of=f"{gres}_seconds"),
                                 self.week.recording.true_seconds("node", gres=gres))

    def test_each_day_is_true(self):
        for site in self.sites:
            days = select(site, f"SELECT * FROM coverage_daily WHERE {IN_WINDOW}")
            truth = {day["time"]: site.recording.true_seconds(start=day["time"], end=day["time"] + day["seconds"])
                     for day in days}
            self.assertEqual(sums(select(site, f"SELECT * FROM usage_daily WHERE {IN_WINDOW}"), "time"), truth)
            self.assertEqual(sum(truth.values()), site.recording.true_seconds())

    def test_the_spring_day_has_23_hours(self):
        days = select(self.week, f"SELECT seconds FROM coverage_daily WHERE {IN_WINDOW} ORDER BY time")
        self.assertEqual([day["seconds"] / HOUR for day in days], [24, 24, 23, 24, 24, 24, 24])

    def test_capacity(self):
        rows = select(self.week, "SELECT type, gpus, shards FROM capacity"
                                 " WHERE node = 'gpu03' AND time_from <= :start AND time_to > :start")
        self.assertEqual(sums(rows, "type", of="gpus"), {"p40": 6, "rtx": 2})
        self.assertEqual(sums(rows, of="shards"), 48)
        self.assertEqual(sums(select(self.week, f"SELECT * FROM capacity_daily WHERE {IN_WINDOW}")), 75 * 167 * HOUR)

    def test_jobs(self):
        rows = select(self.week, "SELECT * FROM jobs WHERE time_to <= :end")
        ended = {row["job_db_inx"] for row in rows}
        truth = self.week.recording.true_seconds("job_db_inx", "id_job", "account", "user")
        self.assertGreater(len(ended), 150)
        self.assertEqual(sums(rows, "job_db_inx", "job", "account", "user"),
                         {key: seconds for key, seconds in truth.items() if key[0] in ended})

    def test_balance_has_the_figures_of_real_sreport(self):
        rows = select(self.week, f"SELECT * FROM balance WHERE {IN_WINDOW}")
        printed = [line.split("|") for line in self.week.recording.text("sreport-utilization-P.txt").splitlines()
                   if "|gres/" in line]
        columns = {"allocated": 2, "down": 3, "planned_down": 4, "idle": 5, "reported": 7}
        self.assertEqual(sums(rows, "tres", "sreport_column", of="sreport"),
                         {(line[1], name): int(line[at])
                          for line in printed for name, at in columns.items() if int(line[at])})
        self.assertEqual([row for row in rows if row["unexplained"]], [])

    def test_differences_and_findings(self):
        rows = select(self.week, "SELECT * FROM differences"
                                 f" WHERE tres = 'gres/gpu' AND sreport_column = 'allocated' AND {IN_WINDOW}")
        self.assertEqual(sums(rows, "cause", of="seconds"), WEEK_CAUSES)
        held = select(self.week, "SELECT DISTINCT cluster, severity, state FROM findings WHERE id = 'held-job'")
        self.assertEqual(held, [{"cluster": "dragon", "severity": "warning", "state": "open"}])

    def test_views_seek_instead_of_scanning(self):
        for view, seek in (("usage_hourly", r"job_by_start \(cluster=\? AND began>\? AND began<\?"),
                           ("usage_daily", r"node_day USING PRIMARY KEY \(cluster=\? AND day=\?")):
            plan = select(self.week, f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE {IN_WINDOW}")
            self.assertRegex(" ".join(step["detail"] for step in plan), seek)

    def test_an_hour_of_occupancy_costs_a_small_part_of_the_week(self):
        steps = []
        with contextlib.closing(sqlite3.connect(self.week.ledger)) as ledger:
            for length in HOUR, 7 * DAY:
                steps.append([])
                ledger.set_progress_handler(lambda: steps[-1].append(1), 100)
                start = self.week.recording.start + DAY
                ledger.execute(f"SELECT sum(free) FROM occupancy_hourly WHERE time >= {start} AND time < {start + length}")
        self.assertLess(20 * len(steps[0]), len(steps[1]))

    def test_the_manual_lists_every_column_and_its_examples_return_rows(self):
        page = (harness.ROOT / "docs/reference/views.md").read_text()
        for view in select(self.week, "SELECT name FROM sqlite_master WHERE type = 'view'"):
            if not re.match("internal_|finding_state", view["name"]):
                section = re.search(rf"^### `{view['name']}`\n(.*?)(?=^#|\Z)", page, re.M | re.S)[1]
                for column in select(self.week, f"PRAGMA table_info({view['name']})"):
                    self.assertIn(f"`{column['name']}`", section, view["name"])
        examples = re.findall(r"```sql\n(.*?)```", page, re.S)
        self.assertTrue(examples)
        for example in examples:
            shell = subprocess.run(["sqlite3", "-readonly", "-bail", self.week.ledger], input=example, text=True,
                                   capture_output=True)
            self.assertTrue(shell.returncode == 0 and shell.stdout, example + shell.stderr)

    def test_the_dashboard(self):
        recording = self.week.recording
        dashboard = json.loads((harness.ROOT / "config/grafana/dashboard.json").read_text())
        self.assertEqual(select(self.week, dashboard["templating"]["list"][1]["query"]), [{"cluster": "dragon"}])
        panels = {}
        for panel in dashboard["panels"]:
            (target,) = panel["targets"]
            sql = target["rawQueryText"].replace("${cluster:sqlstring}", "'dragon'")
            sql = sql.replace("$__from", f"{recording.start}000").replace("$__to", f"{recording.end}000")
            rows = panels[panel["title"]] = select(self.week, sql)
            self.assertLessEqual(set(target["timeColumns"]), set(rows[0]))
            for row in rows:
                row.setdefault("gpu_seconds", round(row.get("gpu_hours", 0) * HOUR))

        total = recording.true_seconds()
        self.assertEqual(sums(panels.pop("GPU-hours")), total)
        self.assertAlmostEqual(sums(panels.pop("Utilisation"), of="utilisation"), total / 45090000)
        self.assertEqual(sums(panels.pop("sreport minus ledger, GPU-hours")), 8807550 - total)
        self.assertEqual(sums(panels.pop("Unexplained GPU-seconds")), 0)
        self.assertAlmostEqual(sums(panels.pop("Days covered"), of="days"), 167 / 24)
        self.assertEqual(sums(panels.pop("GPU-hours a day by type")), total)
        self.assertEqual(sums(panels.pop("GPU-hours an hour by account"), "time", "account"),
                         true_series(recording, HOUR, "account"))
        self.assertEqual(sums(panels.pop("Why sreport differs"), "cause"), WEEK_CAUSES)
        self.assertIn("held-job", [row["id"] for row in panels.pop("Open findings")])
        by_node = {(row["node"], row["type"]): row for row in panels.pop("GPU-hours by node and type")}
        for key, seconds in recording.true_seconds("node", "type").items():
            self.assertTrue(by_node[key]["at_least"] <= seconds / HOUR <= by_node[key]["at_most"], key)
        for title, gres, installed in ("GPUs", "gpu", 75), ("Shards", "shard", 48):
            rows = panels.pop(f"{title} held, down and free")
            self.assertEqual([(row["time"], row["held"], row["held"] + row["down"] + row["free"]) for row in rows],
                             [(time, recording.true_seconds(gres=gres, start=time, end=time + 1), installed)
                              for time in range(recording.start, recording.end, HOUR)])
        self.assertEqual(panels, {}, "a panel has no check")


class Edges(harness.TestCase):
    def site_with_open_job(self, start, horizon, **settings):
        site = self.empty_site(**settings)
        site.db.register(start, "a1", "cpu=8,gres/gpu=4")
        site.db.add_job(1, start, 0, "a1", "gres/gpu=2", mod_time=horizon)
        site.db.rolled_to(start)
        return site

    def usage(self, site, view, condition="1"):
        return sums(site.ledger_sql(f"SELECT * FROM {view} WHERE {condition}"), "time")

    def test_an_autumn_day_has_25_hours(self):
        midnight = 1792879200  # 2026-10-25 in Berlin
        site = self.site_with_open_job(midnight - DAY, midnight + 2 * DAY, timezone="Europe/Berlin")
        site.run("run")
        self.assertEqual(self.usage(site, "usage_hourly", f"day = {midnight}"),
                         {midnight + hour * HOUR: 2 * HOUR for hour in range(25)})
        self.assertEqual(self.usage(site, "usage_daily", f"time = {midnight}"), {midnight: 50 * HOUR})

    def test_a_long_open_job_counts_up_to_the_horizon(self):
        last_day = T0 + 3 * DAY
        site = self.site_with_open_job(T0, last_day + HOUR + 100)
        site.run("run")
        self.assertEqual(self.usage(site, "usage_hourly", "time >= strftime('%s', '2026-04-04')"),
                         {last_day: 2 * HOUR, last_day + HOUR: 200})
        self.assertEqual(self.usage(site, "usage_daily", f"time >= {last_day}"), {last_day: 2 * HOUR + 200})
        self.assertEqual(site.ledger_sql("SELECT time_to, gpu_seconds FROM jobs"),
                         [{"time_to": None, "gpu_seconds": 2 * (3 * DAY + HOUR + 100)}])

    def test_only_covered_time_is_shown(self):
        site = self.site_with_open_job(T0, T0 + 5 * DAY)
        site.run("run")
        # As a ledger whose windows were read from 22:30 to 01:00 two days later.
        site.ledger_sql("UPDATE coverage SET time_from = ?, time_to = ?", (T0 + DAY - 5400, T0 + 2 * DAY + HOUR))
        self.assertEqual(self.usage(site, "usage_daily"), {T0: 10800, T0 + DAY: 2 * DAY, T0 + 2 * DAY: 2 * HOUR})
        self.assertEqual(self.usage(site, "usage_hourly", f"day = {T0}"), {T0 + 22 * HOUR: 3600, T0 + 23 * HOUR: 7200})
