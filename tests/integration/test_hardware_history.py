"""Nodes whose GPUs change, and inventories that are late, wrong or incomplete."""

import lzma
import re

import harness
from harness import DAY, HOUR, T0
from ledger_figures import figures, remove_ledger

FORMAT_1 = harness.ROOT / "tests/data/format-1"
CAPACITIES = "SELECT node, type, time_from, time_to, gpus, origin FROM capacity ORDER BY 1, 2, 3"


def with_gres(inventory, node, gres):
    """The output of `scontrol show node`, with other GRES on one node."""
    changed, count = re.subn(rf"(?s)(NodeName={node} .*?Gres=)\S+", rf"\g<1>{gres}", inventory, count=1)
    assert count == 1
    return changed


def open_findings(site, kind):
    return [row for row in site.rows("findings") if row["id"] == kind]


class Recorded(harness.TestCase):
    def report(self, site, *keys):
        return site.rows("report", "--by", ",".join(keys), *site.recording.window)

    def assert_true(self, site):
        self.assertEqual(harness.sums(self.report(site, "node", "type"), "node", "type"),
                         site.recording.true_seconds("node", "type"))
        site.run("verify")

    def assert_within_bounds(self, site, *keys):
        rows = self.report(site, *keys)
        least, most = (harness.sums(rows, *keys, of=f"gpu_seconds_{end}") for end in ("min", "max"))
        truth = site.recording.true_seconds(*keys)
        for key in truth.keys() | least.keys():
            self.assertLessEqual(least.get(key, 0), truth.get(key, 0), key)
            self.assertLessEqual(truth.get(key, 0), most.get(key, 0), key)

    def todays_inventory(self, site, node, gres):
        return site.write("today.txt", with_gres(site.recording.text("scontrol-show-node.txt"), node, gres))

    def test_cards_that_were_swapped_before_the_first_run(self):
        site = self.site()
        swapped = site.recording.end + 10
        (nodes, totals), = site.sql("SELECT cluster_nodes, tres FROM {cluster}_event_table WHERE node_name = ''"
                                    " AND state = 0")
        a100 = site.db.tres_ids["gres/gpu:a100"]
        site.sql(f"UPDATE {{cluster}}_event_table SET time_end = {swapped} WHERE time_end = 0")
        site.db.insert("{cluster}_event_table", time_start=swapped, cluster_nodes=nodes, state=0,
                       tres=totals.replace(f"{a100}=24", f"{a100}=20") + "," + site.db.tres("gres/gpu:b200=4"))
        today = self.todays_inventory(site, "a04", "gpu:b200:4")
        site.configure(inventory=[today])
        self.assertIn("inventory-disagrees", site.run("run", "--quiet").stdout)
        truth = site.recording.true_seconds("node")
        self.assertEqual((truth["a03"], truth["a04"]), (479697, 463374))
        self.assert_within_bounds(site, "node")
        self.assert_within_bounds(site, "node", "type")
        self.assertNotIn("b200", harness.sums(self.report(site, "type"), "type"))
        self.assertEqual(site.ledger_sql("SELECT origin, time_to FROM capacity WHERE node = 'a04' AND time_from = 0"),
                         [{"origin": "hint", "time_to": swapped}])
        self.assertRegex(" ".join(site.json("statement", *site.recording.window)["cautions"]), "differs from the GPUs")
        site.run("verify")

        site.configure(inventory=[{"file": site.recording.inventory, "to": site.recording.iso(swapped)}, today])
        site.run("run")
        self.assert_true(site)
        self.assertEqual(open_findings(site, "inventory-disagrees"), [])

    def test_the_same_where_no_type_is_tracked(self):
        site = self.dump_site("busy-22.05")
        today = self.todays_inventory(site, "n04", "gpu:b200:4")
        site.configure(inventory=[today])
        later = {"SOURCE_DATE_EPOCH": 1788264000}  # 2026-09-01T12:00:00 UTC
        site.run("run", env=later)
        report = site.json("report", "--by", "type", "--nodes", "n04")
        self.assertTrue(report["types_from_later_inventory"])
        self.assertRegex(" ".join(report["notes"]), "type b200 on n04 .* later inventory, read on 2026-09-01")
        self.assertRegex(" ".join(site.json("statement", *site.recording.window)["cautions"]),
                         "b200.* later inventory, read on 2026-09-01")
        self.assertFalse(site.json("report", "--by", "account")["types_from_later_inventory"])

        site.configure(inventory=[{"file": site.recording.inventory, "to": "2026-08-01"}, today])
        site.run("run", env=later)
        self.assert_true(site)
        self.assertFalse(site.json("report", "--by", "type")["types_from_later_inventory"])

    def test_a_wrong_first_inventory_heals_if_the_registration_shows_it(self):
        for node, gres in (("a04", "gpu:h100:4"), ("a04", "gpu:b200:4"), ("a04", "gpu:a100:2"), ("a04", "(null)"),
                           ("h1", "gpu:h100:16"), ("gpu03", "gpu:p40:6")):
            with self.subTest(node=node, gres=gres):
                site = self.dump_site()
                site.configure(inventory=[self.todays_inventory(site, node, gres)])
                site.run("run")
                self.assertEqual(len(open_findings(site, "inventory-disagrees")), 1)
                self.assert_within_bounds(site, "node")
                site.configure(inventory=[site.recording.inventory])
                site.run("run")
                self.assert_true(site)
                self.assertEqual(open_findings(site, "inventory-disagrees"), [])
                healed = figures(site)
                remove_ledger(site)
                site.run("run")
                self.assertEqual(healed, figures(site))

    def test_two_nodes_that_a_first_inventory_mixes_up_heal_by_their_jobs(self):
        site = self.dump_site()
        wrong = with_gres(site.recording.text("scontrol-show-node.txt"), "a04", "gpu:h100:8")
        site.configure(inventory=[site.write("today.txt", with_gres(wrong, "h1", "gpu:a100:4"))])
        self.assertIn("type-not-on-node", site.run("run").stdout)
        site.configure(inventory=[site.recording.inventory])
        site.run("run")
        self.assert_true(site)

    def test_nodes_that_the_inventory_lacks_excuse_a_shortfall_only_if_they_have_gpus(self):
        for gres, disagreements in (("gpu:a100:4", 0), ("gpu:a100:5", 1)):
            site = self.dump_site()
            site.configure(inventory=[site.write("some.conf", f"NodeName=a0[1-6] Gres={gres}\n")])
            site.run("run")
            self.assertEqual(len(open_findings(site, "inventory-disagrees")), disagreements)
        site = self.dump_site()
        fewer = with_gres(site.recording.text("scontrol-show-node.txt"), "a04", "gpu:a100:2")
        site.configure(inventory=[site.write("today.txt", re.sub(r"(?s)NodeName=cpu1 .*?(?=NodeName=)", "", fewer))])
        site.run("run")
        self.assertEqual(len(open_findings(site, "inventory-disagrees")), 1)

    def test_a_ledger_of_format_1_heals_a_wrong_night_and_a_hidden_node(self):
        site = self.site()
        site.sql((FORMAT_1 / "edits.sql").read_text(encoding="utf-8"))
        site.ledger.write_bytes(lzma.decompress((FORMAT_1 / "ledger.db.xz").read_bytes()))
        before = site.ledger_sql(CAPACITIES)
        night = site.recording.start + 5 * DAY
        of_node = "FROM node_description WHERE since = 0 AND node = (SELECT id FROM name WHERE text = '{}')".format
        for statement in (
                "INSERT INTO tres_set (text) VALUES ('gres/gpu:b200=2,gres/gpu:1g.10gb=7')",
                f"INSERT INTO node_description SELECT cluster, node, {night}, (SELECT max(id) FROM tres_set),"
                f" partitions, 0 {of_node('mig1')}",
                f"INSERT INTO node_description SELECT cluster, node, {night + DAY}, gres, partitions, 0"
                f" {of_node('mig1')}",
                f"INSERT INTO node_description SELECT cluster, node, {night}, gres, partitions, 1 {of_node('h2')}",
                f"UPDATE node_period SET time_to = {night} WHERE node IN"
                " (SELECT id FROM name WHERE text IN ('mig1', 'h2'))"):
            site.ledger_sql(statement)
        site.run("run", env={"SOURCE_DATE_EPOCH": site.recording.end + DAY})
        self.assertEqual(site.ledger_sql(CAPACITIES), before)
        site.run("verify")


class Nights(harness.TestCase):
    """Each night, a1 has run one job of 100 GPU-seconds whose row names no type."""

    def begin(self, totals="gres/gpu=8", nodes="a[1-2]"):
        self.here = self.empty_site()
        self.here.db.register(T0, nodes, totals)
        self.nights = 0

    def night(self, gres, *options, entries=(), days=1):
        """Returns what the run mailed about the inventory."""
        start = T0 + self.nights * DAY + HOUR
        self.nights += days
        self.here.db.add_job(self.nights, start, start + 100, "a1", "gres/gpu=1")
        self.here.db.rolled_to(T0 + self.nights * DAY)
        nodes = self.here.write("nodes.conf", f"NodeName=a2 Gres=gpu:a100:4\nNodeName=a1 Gres=gpu:{gres}\n")
        self.here.configure(inventory=[*entries, nodes])
        return self.run_again(*options)

    def run_again(self, *options):
        clock = {"SOURCE_DATE_EPOCH": T0 + self.nights * DAY + 60}
        lines = self.here.run("run", "--quiet", *options, env=clock).stdout.splitlines()
        self.here.run("verify")
        return "\n".join(line for line in lines if "inventory-" in line)

    def types(self):
        """The type of each night's job."""
        return [row["type"] for row in self.here.rows("report", "--by", "job,type") if row["gpu_seconds"] > 0]

    def dated(self, gres, **days):
        name = f"{gres}-{'-'.join(map(str, days.values()))}.conf"
        return {"file": self.here.write(name, f"NodeName=a1 Gres=gpu:{gres}\n"),
                **{key.rstrip("_"): f"2026-04-{1 + day:02}" for key, day in days.items()}}

    def test_a_wrong_type_for_one_night_is_mailed_and_heals(self):
        self.begin()
        self.assertEqual(self.night("a100:4"), "")
        self.assertRegex(self.night("h100:4"), "inventory-changed.*a1 had gres/gpu:a100=4 and now has gres/gpu:h100=4")
        self.assertEqual(self.types(), ["a100", "h100"])
        self.assertIn("taken for a mistake", self.night("a100:4"))
        self.assertEqual(self.types(), ["a100"] * 3)
        self.assertEqual(self.night("a100:4"), "")

    def test_several_wrong_nights_heal(self):
        self.begin()
        for gres in ("a100:4", "h100:4", "v100:4", "a100:4", "h100:4", "h100:4", "a100:4"):
            self.night(gres)
        self.assertEqual(self.types(), ["a100"] * 7)

    def test_an_old_file_for_one_night_does_not_undo_a_swap(self):
        self.begin()
        for gres in ("v100:4", "a100:4", "v100:4", "a100:4"):
            self.night(gres)
        self.assertEqual(self.types(), ["v100", "a100", "a100", "a100"])

    def test_cards_on_loan_for_a_month_are_no_mistake(self):
        self.begin()
        self.night("a100:4")
        self.night("h100:4", days=30)
        self.night("a100:4")
        self.assertEqual(self.types(), ["a100", "h100", "a100"])

    def test_a_type_that_the_registration_rules_out_never_counts(self):
        self.begin("gres/gpu=8,gres/gpu:a100=8")
        self.night("a100:4")
        self.assertRegex(self.night("h100:4"), "inventory-disagrees")
        self.assertEqual(self.types(), ["a100"] * 2)
        self.night("h100:4", days=30)
        self.night("a100:4")
        self.assertEqual(self.types(), ["a100"] * 4)
        self.assertEqual(open_findings(self.here, "inventory-disagrees"), [])

    def test_an_inventory_that_is_brought_up_to_date_late(self):
        self.begin("gres/gpu=8,gres/gpu:a100=8")
        self.night("a100:4")
        self.here.sql(f"UPDATE {{cluster}}_event_table SET time_end = {T0 + DAY}")
        self.here.db.register(T0 + DAY, "a[1-2]", "gres/gpu=8,gres/gpu:a100=4")
        self.assertIn("inventory-disagrees", self.night("a100:4"))
        self.assertEqual(self.night("a100:4"), "")
        self.assertIn("count from 2026-04-02T00:00:00", self.night("h100:4"))
        self.assertEqual(self.types(), ["a100", "h100", "h100", "h100"])
        self.assertEqual(open_findings(self.here, "inventory-disagrees"), [])

    def test_a_correction_may_follow_the_mail(self):
        self.begin()
        self.night("h100:4")
        self.assertIn("--correct-inventory", self.night("a100:4"))
        self.night("a100:4")
        self.assertEqual(self.types(), ["h100", "a100", "a100"])
        self.assertEqual(self.run_again("--correct-inventory"), "")
        self.assertEqual(self.types(), ["a100"] * 3)
        self.assertEqual(open_findings(self.here, "inventory-changed"), [])

    def test_a_dated_entry_overrules_only_its_time_and_only_while_it_is_there(self):
        self.begin()
        for _ in range(3):
            self.night("a100:4")
        outer, inner = self.dated("v100:4", to=3), self.dated("p40:4", from_=1, to=2)
        self.assertEqual(self.night("a100:4", entries=[inner, outer]), "")
        self.assertEqual(self.types(), ["v100", "p40", "v100", "a100"])
        inner["file"].write_text("NodeName=a1 Gres=gpu:t4:4\n")
        self.assertIn("a dated entry", self.run_again())
        self.assertEqual(self.types(), ["v100", "t4", "v100", "a100"])
        self.night("a100:4")
        self.assertEqual(self.types(), ["a100"] * 5)

    def test_a_dated_entry_is_only_a_hint_where_the_registration_disagrees(self):
        self.begin()
        self.assertIn("inventory-disagrees", self.night("a100:4", entries=[self.dated("a100:8", to=1)]))

    def test_a_command_with_only_a_start_goes_on_recording_changes(self):
        self.begin()
        self.night("h100:4")
        self.night("h100:4")
        live = {"command": ["cat", self.here.folder / "live.conf"], "from": "2026-04-02"}
        for gres in ("a100", "b200"):
            self.here.write("live.conf", f"NodeName=a2 Gres=gpu:a100:4\nNodeName=a1 Gres=gpu:{gres}:4\n")
            start = T0 + self.nights * DAY
            self.here.db.add_job(self.nights + 1, start, start + 9, "a1", "gres/gpu=1")
            self.nights += 1
            self.here.db.rolled_to(T0 + self.nights * DAY)
            self.here.configure(inventory=[live])
            self.run_again()
        self.assertEqual(self.types(), ["h100", "a100", "a100", "b200"])

    def test_dated_entries_that_cannot_be_followed(self):
        self.begin()
        cases = (([self.dated("v100:4", to=2), self.dated("p40:4", from_=1, to=3)], "their dates overlap"),
                 ([self.dated("v100:4", from_=2, to=2)], "`to` is not after `from`"),
                 ([{"file": "x", "to": "soon"}], r"gpuledger.yaml:\d+: to: .*soon"))
        for entries, message in cases:
            self.here.configure(inventory=entries)
            self.assertRegex(self.here.run("run", expect=2).stderr, message)

    def test_hidden_cloud_nodes_keep_their_capacity_while_they_are_registered(self):
        self.begin("gres/gpu=12", "a[1-2],cloud1")
        cloud = [self.here.write("cloud.conf", "NodeName=cloud1 Gres=gpu:l40s:4\n")]
        for entries in (cloud, [], [], cloud, [], []):
            self.assertEqual(self.night("a100:4", entries=entries), "")
        self.here.sql(f"UPDATE {{cluster}}_event_table SET time_end = {T0 + 6 * DAY}")
        self.here.db.register(T0 + 6 * DAY, "a[1-2]", "gres/gpu=8")
        self.night("a100:4")
        capacity = self.here.ledger_sql("SELECT gpu_seconds FROM capacity_daily WHERE node = 'cloud1'")
        self.assertEqual(harness.sums(capacity), 6 * 4 * DAY)

    def test_readings_are_only_added_to(self):
        self.begin()
        before = []
        for gres, options in (("a100:4", ()), ("h100:4", ()), ("a100:4", ()), ("v100:4", ("--correct-inventory",))):
            self.night(gres, *options)
            now = self.here.ledger_sql("SELECT * FROM node_description ORDER BY reading, node")
            self.assertEqual(now[:-1] if before else [], before)
            before = now

    def test_a_repaired_job_row_leaves_no_capacity_behind(self):
        self.begin()
        self.here.db.add_job(1, T0, 0, "a1", "gres/gpu=7")
        self.here.db.rolled_to(T0 + HOUR)
        self.here.run("run")
        self.here.sql(f"UPDATE {{cluster}}_job_table SET tres_alloc = '{self.here.db.tres('gres/gpu=2')}',"
                      f" mod_time = {T0 + HOUR}")
        self.here.run("run")
        self.assertEqual(self.here.ledger_sql("SELECT gpus FROM capacity"), [{"gpus": 2}])
        for table in ("observed_capacity", "node_period", "node_capacity"):
            self.here.ledger_sql(f"DELETE FROM {table}")
        self.here.run("run", "--full")
        self.assertEqual(self.here.ledger_sql("SELECT gpus FROM capacity"), [{"gpus": 2}])
