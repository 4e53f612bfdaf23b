"""Downtime, waits, sizes, states, the period before, and statements of an account or some nodes."""

import collections
import itertools
import math
import re

import harness
from harness import DAY, HOUR, T0
from ledger_figures import remove_ledger
from slurm_database import REQUEUED, RESIZING, count_hosts

STATES = {1: "RUNNING", 2: "SUSPENDED", 3: "COMPLETED", 4: "CANCELLED", 5: "FAILED", 6: "TIMEOUT", 7: "NODE_FAIL",
          8: "PREEMPTED", 11: "OUT_OF_MEMORY", REQUEUED: "REQUEUED", RESIZING: "RESIZING"}
DOWN, IDLE, DRAIN, POWERED_DOWN = 1, 2, 0x200, 0x1000
KINDS = ("maintenance_gpu_seconds", "power_saving_gpu_seconds", "unplanned_down_gpu_seconds")
AWARDS = [{"id": "SCI", "accounts": ["science"], "gpu_hours": 5000}, {"id": "ML", "accounts": ["ml"]}]
Row = collections.namedtuple("Row", "id submit eligible start end state")


def hosts(hostlist):
    names = []
    for prefix, ranges in re.findall(r"([^,\[]+)(?:\[(.*?)\])?", hostlist):
        for first, _, last in (part.partition("-") for part in ranges.split(",")):
            numbers = [f"{n:0{len(first)}}" for n in range(int(first), int(last or first) + 1)] if first else [""]
            names += [prefix + number for number in numbers]
    assert len(names) == count_hosts(hostlist)
    return names


def true_downtime(site):
    """GPU-seconds by node, type and kind, from slurmdbd's events and reservations and the controller's truth."""
    recording, causes = site.recording, collections.defaultdict(list)
    for node, start, end, state in site.sql(
            "SELECT node_name, time_start, time_end, state FROM {cluster}_event_table WHERE node_name != ''"):
        is_idle = state & POWERED_DOWN and state & 0xf == IDLE and not state & DRAIN
        causes[node].append((start, end or recording.end, KINDS[1 if is_idle else 2]))
    for nodes, start, end in site.sql(
            "SELECT nodelist, time_start, time_end FROM {cluster}_resv_table WHERE flags & 1"):
        for node in hosts(nodes):
            causes[node].append((start, end, KINDS[0]))
    seconds = collections.Counter()
    for node, gres in re.findall(r"NodeName=(\S+).*?Gres=(\S+)", recording.text("scontrol-show-node.txt"), re.S):
        edges = sorted({time for cause in causes[node] for time in cause[:2]})
        for start, end in itertools.pairwise(min(max(time, recording.start), recording.end) for time in edges):
            kinds = {kind for first, last, kind in causes[node] if first <= start < last}
            if not kinds:
                continue
            kind = next(kind for kind in (KINDS[0], KINDS[2], KINDS[1]) if kind in kinds)
            held = recording.true_seconds("node", "type", start=start, end=end)
            for name, count in re.findall(r"gpu:(?:([^:,]+):)?(\d+)", gres):
                seconds[node, name or None, kind] += int(count) * (end - start) - held.get((node, name or None), 0)
    return dict(+seconds)


def job_rows(site):
    return {key: Row(*rest) for key, *rest in site.sql(
        "SELECT job_db_inx, id_job, time_submit, time_eligible, time_start, time_end, state FROM {cluster}_job_table")}


def true_waits(site):
    """The count, median and 90th percentile by type."""
    rows, waits = job_rows(site), collections.defaultdict(list)
    resizes = {(row.id, row.end) for row in rows.values() if row.state == RESIZING}
    for key, name in site.recording.true_seconds("job_db_inx", "type"):
        row = rows[key]
        if (row.id, row.submit) not in resizes and 0 < row.eligible <= row.start:
            waits[name].append(row.start - row.eligible)
    return {name: (len(sample), *(sorted(sample)[math.ceil(len(sample) * tenths / 10) - 1] for tenths in (5, 9)))
            for name, sample in waits.items()}


def waits(statement):
    return {row["type"]: (row["jobs"], row["median_seconds"], row["p90_seconds"]) for row in statement["waits"]}


class Recordings(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.week, cls.campus = (cls.site(name, awards=AWARDS) for name in ("week-22.05", "campus-26.05"))
        for site in cls.week, cls.campus:
            site.run("run")
            site.statement = site.json("statement", *site.recording.window)

    def test_downtime(self):
        seen = set()
        for site in self.week, self.campus:
            expected = true_downtime(site)
            seen |= {kind for _, _, kind in expected}
            self.assertEqual({(row["node"], row["type"], kind): row[kind]
                              for row in site.statement["capacity_by_node"] for kind in KINDS if row[kind]}, expected)
            for row, shown in zip(site.statement["capacity_by_type"], site.statement["downtime"], strict=True):
                maintenance, power, unplanned = (
                    sum(expected[key] for key in expected if key[1:] == (row["type"], kind)) for kind in KINDS)
                planned, total = maintenance + power, row["capacity_gpu_seconds"]
                self.assertEqual((row["planned_down_gpu_seconds"], row["down_gpu_seconds"]),
                                 (planned, planned + unplanned))
                self.assertEqual(shown["scheduled_availability_percent"],
                                 round(100 * (total - planned - unplanned) / (total - planned), 1))
                self.assertAlmostEqual(shown["planned_down_gpu_hours"] + shown["unplanned_down_gpu_hours"],
                                       row["down_gpu_hours"])
                self.assertAlmostEqual(shown["power_saving_gpu_hours"], power / HOUR, delta=0.011)
        self.assertEqual(seen, set(KINDS))

    def test_states_and_sizes(self):
        for site in self.week, self.campus:
            rows, gpus = job_rows(site), harness.sums(
                [row for row in site.recording.truth if row["gres"] == "gpu"], "job_db_inx", of="count")
            states, sizes = collections.Counter(), collections.Counter()
            for key, seconds in site.recording.true_seconds("job_db_inx").items():
                states[STATES[rows[key].state]] += seconds
                sizes[next(size for size in ((1, 1), (2, 2), (3, 4), (5, 8), (9, 16), (17, 32))
                           if gpus[key] <= size[1])] += seconds
            self.assertEqual(harness.sums(site.statement["by_state"], "state"), states)
            self.assertEqual(harness.sums(site.statement["by_size"], "gpus_min", "gpus_max"), sizes)

    def test_waits(self):
        for site in self.week, self.campus:
            expected = true_waits(site)
            self.assertGreater(max(p90 for _, _, p90 in expected.values()), HOUR)
            self.assertEqual(waits(site.statement), expected)

    def test_an_account_has_its_sub_accounts_and_nothing_else(self):
        recording = self.week.recording
        truth = recording.true_seconds("account")
        statement = self.week.json("statement", "--account", "Science", *recording.window)
        self.assertEqual(harness.sums(statement["by_account"], "account"),
                         {name: truth[name] for name in ("physics", "biology")})
        self.assertEqual((statement["account"], statement["grants"]), ("science", []))
        self.assertNotRegex(str(statement), r"\b(ML|ml|industry)\b")

    def test_the_truth_on_some_nodes_lies_within_the_bounds(self):
        recording, nodes = self.week.recording, ("a02", "a03", "gpu03")
        statement = self.week.json("statement", "--nodes", "gpu03,a[02-03],a[77-78]", *recording.window)
        self.assertEqual([row["capacity_gpu_seconds"] for row in statement["capacity_by_node"]],
                         [row["capacity_gpu_seconds"] for row in self.week.statement["capacity_by_node"]
                          if row["node"] in nodes])
        self.assertIn("knows no GPUs on a[77-78]", str(statement["cautions"]))
        self.assertLess(statement["gpu_seconds_min"], statement["gpu_seconds_max"])
        by_account = recording.true_seconds("node", "account")
        accounts = {"SCI": ("physics", "biology"), "ML": ("ml",), None: ("industry",)}
        checks = [(statement, sum(accounts.values(), ())),
                  *((row, (row["account"],)) for row in statement["by_account"]),
                  *((row, accounts[row["award"]]) for row in statement["by_award"] if row["award"] != "(rounding)")]
        self.assertEqual(len(checks), 8)
        for row, names in checks:
            truth = sum(by_account.get(key, 0) for key in itertools.product(nodes, names))
            self.assertTrue(row["gpu_seconds_min"] <= truth <= row["gpu_seconds_max"], (names, truth))

    def test_a_bound_that_equals_the_total_reads_as_the_total(self):
        arguments = "statement", "--nodes", "a[01-02]", *self.week.recording.window
        statement = self.week.json(*arguments)
        self.assertEqual(statement["gpu_seconds_max"], statement["gpu_seconds"])
        self.assertRegex(str(statement["cautions"]), rf"prove [\d.]+ to {statement['gpu_hours']:.2f}\.")

    def test_the_evidence_of_an_account_and_of_nodes_verifies(self):
        for scope in ("--account", "physics"), ("--nodes", "a[02-03]"):
            folder = self.folder() / "bag"
            self.week.run("statement", *scope, *self.week.recording.window, "--evidence", folder)
            self.assertIn("ledger", self.week.run("verify", folder).stdout)

    def test_the_period_before_in_each_scope(self):
        recording = self.week.recording
        # Three days, of which one has 23 hours.
        truth = recording.true_seconds("account", start=recording.start + DAY, end=recording.start + 4 * DAY - HOUR)
        for scope, accounts in (((), truth), (("--award", "SCI"), ("physics", "biology")),
                                (("--account", "ml"), ("ml",))):
            statement = self.week.json("statement", *scope, "--from", "2026-03-31", "--to", "2026-04-03")
            before, = statement["previous_period"]
            self.assertEqual(before["gpu_seconds"], sum(truth[name] for name in accounts))
        for scope in (), ("--nodes", "a[02-03]"):
            before, = self.week.json("statement", *scope, "--period", "2026-04-01")["previous_period"]
            own = self.week.json("statement", *scope, "--period", "2026-03-31")
            self.assertEqual(before, {key: own[key] for key in before})
        self.assertEqual(self.week.json("statement", "--period", "2026-04")["previous_period"], [])

    def test_refusals(self):
        for scope, message in ((("--account", "nobody"), "no account named 'nobody'"),
                               (("--nodes", "x[1-2]"), "x[1-2]"), (("--nodes", "a[1"), "--nodes"),
                               (("--nodes", "a01", "--award", "SCI"), "exclude")):
            self.assertIn(message, self.week.run("statement", *scope, expect=2).stderr)

    def test_sacct_without_eligible_and_state_gives_neither_waits_nor_states(self):
        lines = [line.split("|") for line in self.week.recording.text("sacct-P.txt").splitlines()]
        site = self.dump_site()
        for left_out in (), ("Eligible", "State"):
            kept = [i for i, name in enumerate(lines[0][:-1]) if name not in left_out]
            text = "".join("|".join(line[i] for i in kept) + "\n" for line in lines if len(line) >= len(lines[0]))
            remove_ledger(site)
            site.configure(source={"sacct": [site.write("jobs.txt", text)]})
            site.run("run")
            statement = site.json("statement", *site.recording.window)
            self.assertEqual((any(row["jobs"] for row in statement["waits"]), bool(statement["by_state"])),
                             (not left_out, not left_out))
            self.assertEqual(str(statement["cautions"]).count("lacks the column"), len(left_out))


class ByHand(harness.TestCase):
    GPU = "gres/gpu=1,gres/gpu:t4=1"

    def four_days(self, **settings):
        site = self.empty_site(**settings)
        nodes = "NodeName=a1 Gres=gpu:t4:4\nNodeName=b1 Gres=gpu:t4:2,gpu:v100:2\n"
        site.configure(inventory=[site.write("nodes.txt", nodes)])
        site.db.register(T0, "a1,b1", "gres/gpu=8,gres/gpu:t4=6")
        site.db.add_job(100, T0, T0 + HOUR, "a1", self.GPU)
        site.db.rolled_to(T0 + 4 * DAY)
        return site

    def test_waits_and_downtime_open_and_closed(self):
        site, day = self.four_days(), T0 + DAY
        db = site.db

        def add(job, eligible, start, end, nodes="a1", tres=self.GPU, **columns):
            db.add_job(job, day + start, day + end, nodes, tres, time_submit=day + eligible,
                       **{"time_eligible": day + eligible, **columns})
        add(1, -9000, -50, 50)  # It started the day before.
        add(2, -300, 100, 200)
        add(3, 1000, 1010, 1100, state=REQUEUED)
        add(3, 1100, 1120, 1200)
        add(4, 2000, 2030, 2100, state=RESIZING)
        add(4, 2100, 2100, 2200)
        add(5, 3000, 3500, 3600, time_eligible=0)  # It was held while it ran.
        add(6, 4000, 4900, 5000, "b1", "gres/gpu=1")  # It had either type.
        down = day + 10 * HOUR
        for hour, state in enumerate((POWERED_DOWN | IDLE, POWERED_DOWN | DOWN, POWERED_DOWN | DRAIN | IDLE, DOWN)):
            db.add_event("a1", down + hour * HOUR, down + (hour + 1) * HOUR, "gres/gpu=4", state=state)
        db.insert("{cluster}_resv_table", id_resv=1, flags=1, nodelist="a1", resv_name="service",
                  time_start=down + 3 * HOUR + 1800, time_end=down + 5 * HOUR)
        add(7, 14 * HOUR - 40, 14 * HOUR, 14 * HOUR + 100)
        site.run("run")
        for _ in "open", "closed":
            statement = site.json("statement", "--period", "2026-04-02")
            t4 = statement["waits"][0]
            # The waits are 10, 20, 30, 40 and 400, and perhaps 900.
            self.assertEqual([t4[key] for key in ("type", "jobs_with_unknown_wait", "median_seconds",
                                                  "median_seconds_min", "median_seconds_max",
                                                  "p90_seconds_min", "p90_seconds_max")],
                             ["t4", 1, 30, 30, 30, 400, 900])
            self.assertEqual(sum(row["jobs"] for row in statement["waits"]), 6)
            self.assertEqual([statement["capacity_by_node"][0][kind] for kind in KINDS],
                             [6 * HOUR - 100, 4 * HOUR, 10 * HOUR])
            site.run("close", "--period", "2026-04-02", "--reason", "Checked")

    def test_a_closed_statement_keeps_the_period_before_as_it_was_then_closed(self):
        site = self.four_days(rates=[{"type": "t4", "price": 2}])
        site.db.add_job(1, T0 + DAY, T0 + DAY + 3 * HOUR, "a1", self.GPU)
        site.run("run")

        def cost_before(day, *options):
            return [row["cost"] for row in site.json("statement", "--period", day, *options)["previous_period"]]
        for day in "2026-04-02", "2026-04-03":
            site.run("close", "--period", day, "--reason", "Checked")
        site.run("statement", "--period", "2026-04-03", "--evidence", "bag")
        self.assertEqual((cost_before("2026-04-02"), cost_before("2026-04-02", "--restated")), ([], [2]))
        site.run("reopen", "--period", "2026-04-02", "--reason", "Wrong price")
        site.configure(rates=[{"type": "t4", "price": 5}])
        for day in "2026-04-01", "2026-04-02":
            self.assertEqual(cost_before("2026-04-03"), [6])
            site.run("close", "--period", day, "--reason", "Checked")
        self.assertEqual((cost_before("2026-04-02"), cost_before("2026-04-03")), ([5], [6]))
        self.assertEqual(cost_before("2026-04-03", "--restated"), [15])
        site.run("verify", "bag")

    def test_an_account_and_nodes_have_only_their_own_corrections(self):
        site, day = self.four_days(), ("--period", "2026-04-01")
        for account in "science", "user1":
            site.db.add_association(account, parent="root")
        site.db.add_association("optics", parent="science")
        site.db.add_job(1, T0, T0 + HOUR, "a1", self.GPU, account="optics")
        site.db.add_job(2, T0, T0 + HOUR, "b1", self.GPU, account="user1")
        site.run("run")
        for command in "close", "reopen", "close":
            site.run(command, *day, "--reason", "Checked")
        site.run("statement", *day, "--account", "user1", "--pseudonyms", "--evidence", "bag")
        self.assertNotIn("user1", "".join(path.read_text() for path in (site.folder / "bag").rglob("*.*")))
        site.run("verify", "bag")
        site.sql(f"UPDATE {{cluster}}_job_table SET time_end = time_end - 60, mod_time = {T0 + 4 * DAY}"
                 " WHERE id_job < 3")
        site.run("run", "--full")
        for scope, job in (("--account", "science"), "1"), (("--nodes", "b1"), "2"):
            self.assertEqual([row["job"] for row in site.json("statement", *day, *scope)["corrections"]], [job])

    def test_a_close_names_last_quarter_and_last_year_by_their_dates(self):
        site = self.four_days()
        site.db.rolled_to(T0 + 280 * DAY)
        clock = {"SOURCE_DATE_EPOCH": T0 + 281 * DAY}
        site.run("run", env=clock)
        for word, label in ("last-quarter", "2026-Q4"), ("last-year", "2026"):
            site.run("close", "--period", word, "--reason", "Checked", env=clock)
            self.assertEqual(site.rows("close", "--list")[-1]["period"], label)
