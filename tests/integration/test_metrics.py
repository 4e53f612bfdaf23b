"""The Prometheus textfile and the alert rules, checked with promtool."""

import re
import subprocess

import harness
from harness import DAY, HOUR, T0, sums

RULES = harness.ROOT / "config/prometheus/alerts.yml"
NOW = 1775170000


def promtool(*arguments, **options):
    result = subprocess.run(["promtool", *arguments], capture_output=True, **options)
    if result.returncode != 0:
        raise AssertionError((result.stdout + result.stderr).decode(errors="replace"))


class Textfile:
    """Checks the file as it reads it."""

    def __init__(self, path):
        promtool("check", "metrics", input=path.read_bytes())
        lines = re.findall(r"^gpuledger_(\w+)(\{.*\})? (-?\d+)$", path.read_text(), re.M)
        assert len({line[:2] for line in lines}) == len(lines), "a series appears twice"
        self.samples = [{"name": name, "value": int(value), **dict(re.findall(r'(\w+)="((?:\\.|[^"\\])*)"', labels))}
                        for name, labels, value in lines]

    def sums(self, name, *keys, **labels):
        chosen = [sample for sample in self.samples if {"name": name, **labels}.items() <= sample.items()]
        assert chosen, f"no sample of {name} has {labels}"
        return sums(chosen, *keys, of="value")


class Week(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        site = cls.dump_site(metrics_file="gpuledger.prom")
        site.run("run", env={"SOURCE_DATE_EPOCH": NOW})
        cls.recording = site.recording
        cls.metrics = Textfile(site.folder / "gpuledger.prom")

    def test_usage_is_true(self):
        recording = self.recording
        self.assertEqual(self.metrics.sums("gpu_seconds", "window"),
                         {"30d": recording.true_seconds(), "1d": recording.true_seconds(start=recording.end - DAY)})
        self.assertEqual(self.metrics.sums("shard_seconds", "node", window="30d"),
                         recording.true_seconds("node", gres="shard"))
        self.assertEqual(self.metrics.sums("capacity_seconds", window="1d"), 75 * DAY)
        self.assertEqual(self.metrics.sums("window_seconds", "window"), {"1d": DAY, "30d": 30 * DAY - HOUR})

    def test_the_truth_lies_within_the_bounds(self):
        for (node, kind), seconds in self.recording.true_seconds("node", "type").items():
            labels = {"node": node, "type": kind or "", "window": "30d"}
            self.assertLessEqual(self.metrics.sums("gpu_min_seconds", **labels), seconds)
            self.assertGreaterEqual(self.metrics.sums("gpu_max_seconds", **labels), seconds)

    def test_differences(self):
        labels = {"cluster": "dragon", "tres": "gres/gpu", "column": "allocated", "window": "30d"}
        self.assertEqual(self.metrics.sums("ledger_seconds", **labels), 9132270)
        self.assertEqual(self.metrics.sums("sreport_seconds", **labels), 8807550)
        self.assertEqual(self.metrics.sums("difference_seconds", "cause", **labels),
                         {"resize-overlap": 24480, "job-in-reservation": -61200, "held-job": -288000})
        self.assertEqual(self.metrics.sums("unexplained_seconds"), 0)

    def test_a_maintenance_reservation_is_downtime(self):
        # It had both h100 nodes, with 8 GPUs each, for five hours. No job ran there.
        self.assertEqual(self.metrics.sums("ledger_seconds", tres="gres/gpu:h100", column="planned_down", window="30d"),
                         16 * 5 * HOUR)

    def test_state(self):
        self.assertEqual(self.metrics.sums("open_findings", severity="error"), 0)
        self.assertGreaterEqual(self.metrics.sums("open_findings", severity="warning"), 3)
        self.assertEqual(self.metrics.sums("last_success_timestamp_seconds"), NOW)
        self.assertEqual(self.metrics.sums("rollup_timestamp_seconds"), self.recording.end)
        self.assertIn(self.metrics.sums("horizon_timestamp_seconds") - self.recording.end, range(HOUR))

    def test_the_rules_and_the_manual_name_the_metrics_that_are_written(self):
        written = {sample["name"] for sample in self.metrics.samples}
        self.assertLessEqual(set(re.findall(r"gpuledger_(\w+)", RULES.read_text())), written)
        self.assertEqual(set(re.findall(r"`gpuledger_(\w+)`", (harness.ROOT / "docs/guides/monitoring.md").read_text())), written)


class Trouble(harness.TestCase):
    def test_opposite_errors_do_not_cancel(self):
        site = self.site(metrics_file="gpuledger.prom")
        for hours, change in ((3, +5), (4, -5)):
            site.sql(f"UPDATE {{cluster}}_usage_hour_table SET alloc_secs = alloc_secs + {change}"
                     f" WHERE id_tres = 1001 AND time_start = {site.recording.end - hours * HOUR}")
        site.run("run", expect=1)
        metrics = Textfile(site.folder / "gpuledger.prom")
        self.assertEqual(metrics.sums("unexplained_seconds", "tres", column="allocated", window="1d"), {"gres/gpu": 10})
        self.assertGreater(metrics.sums("open_findings", severity="error"), 0)

    def test_labels_are_escaped(self):
        site = self.empty_site(metrics_file="gpuledger.prom")
        site.db.register(T0, "a1", "gres/gpu=4")
        site.db.add_job(1, T0, T0 + 60, "a1", "gres/gpu=1,gres/gpu:plain=1")
        site.db.rolled_to(T0 + DAY)
        site.run("run")
        for stored, shown in ((b'a"b\\c\nd', r'a\"b\\c\nd'), (b"caf\xe9", r"caf\\351"),
                              (b"a\x1b[2J\r\t\x7f", r"a\\033[2J\\r\\t\\177"), (b"a\xc2\x9b", r"a\\302\\233")):
            # Slurm's own names are tamer than this, so it goes straight into the ledger.
            site.ledger_sql("UPDATE name SET text = CAST(? AS TEXT) WHERE id IN (SELECT type FROM node_day)", [stored])
            site.run("run")
            self.assertEqual(Textfile(site.folder / "gpuledger.prom").sums("gpu_seconds", "type", window="1d"),
                             {shown: 60})

    def test_a_failed_run_leaves_the_file_as_it_was(self):
        site = self.dump_site("busy-22.05", metrics_file="gpuledger.prom")
        site.run("run", env={"SOURCE_DATE_EPOCH": NOW})
        site.configure(source={"socket": site.folder / "nothing", "user": "gpuledger", "database": "slurm_acct_db"})
        site.run("run", expect=3)
        self.assertEqual(Textfile(site.folder / "gpuledger.prom").sums("last_success_timestamp_seconds"), NOW)

    def test_a_file_that_cannot_be_written_costs_no_figures(self):
        site = self.dump_site("busy-22.05", metrics_file="missing/gpuledger.prom")
        self.assertIn("missing/gpuledger.prom", site.run("run", expect=4).stderr)
        self.assertEqual(sums(site.rows("report", "--by", "cluster", *site.recording.window)), 8135981)


class Rules(harness.TestCase):
    def test_each_alert_fires_when_it_should(self):
        cases = harness.ROOT / "tests/integration/alerts_test.yml"
        promtool("check", "rules", RULES)
        promtool("test", "rules", cases)
        for alert in re.findall(r"alert: (\w+)", RULES.read_text()):
            self.assertIn(alert, cases.read_text())
