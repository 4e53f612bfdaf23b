"""Random clusters, rolled up by a real slurmdbd. GPULEDGER_SEEDS=100-199 tries other seeds."""

import collections
import os
import random
import time
from datetime import datetime, timezone

import harness
from harness import DAY, HOUR
from recording import Recording
from slurm_daemon import Slurmdbd

FIRST_SEED, LAST_SEED = map(int, os.environ.get("GPULEDGER_SEEDS", "1-6").split("-"))
END = int(time.time()) // DAY * DAY - DAY
START = END - 2 * DAY
NODES = {**{f"a{n}": ("a100", 4) for n in range(1, 6)}, **{f"h{n}": ("h100", 8) for n in range(1, 4)}}
TRES = "gres/gpu", "gres/gpu:a100", "gres/gpu:h100"
COLUMNS = "allocated", "down", "planned_down", "idle", "reported"
MAINTENANCE, IGNORE_JOBS = 0x1, 0x40
NODE_STATES = {"down": 0x1, "drained": 0x202, "future": 0x6, "cloud off": 0x1082, "off": 0x1002, "maintenance": 0x8001}
# These say that a stored hour is not what today's rows give, which here would be a fault of the replay.
STORED_VERSUS_REPLAY = {"late-record", "late-event", "rerolled-after-purge", "jobs-purged", "events-purged",
                        "row-left-behind", "usage-missing", "usage-purged", "not-rolled-up", "day-row-stale",
                        "not-covered"}


def iso(epoch):
    return datetime.fromtimestamp(epoch, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def tres_text(counts, typed=True):
    """GPUs come first, as slurmctld writes a reservation's."""
    items = [f"gres/gpu={sum(counts.values())}", *(f"gres/gpu:{kind}={n}" for kind, n in counts.items() if typed)]
    return ",".join([*items, "cpu=4"])


def gpus_of(nodes):
    counts = collections.Counter()
    for node in nodes:
        counts[NODES[node][0]] += NODES[node][1]
    return counts


class Workload:
    """Rows that need not make sense together: jobs may overfill a node, or run on one that is down."""

    def __init__(self, db, seed):
        self.db, self.random = db, random.Random(seed)
        self.users = [(account, f"user{n}") for n, account in enumerate(["physics", "physics", "ml", "biology"])]
        self.members = [db.add_association(*user) for user in self.users]
        self.add_registrations()
        self.add_node_events()
        self.reservations = [self.add_reservation(number) for number in range(1, 9)]
        for number in range(1, self.random.choice((40, 120, 300))):
            self.add_job(number)
        db.sql("DELETE FROM {cluster}_last_ran_table")

    def span(self, hours):
        start = self.random.randrange(START - 2 * HOUR, END)
        if self.random.random() < 0.2:
            start -= start % HOUR
        return start, start + self.random.choice((HOUR, self.random.randint(1, hours * HOUR)))

    def add_registrations(self):
        change = self.random.randrange(START, END)
        resumed = change + self.random.choice((0, 0, 600, 3 * HOUR, -300))
        for start, end, nodes in (START - 3 * HOUR + 77, change, list(NODES)[:-1]), (resumed, 0, list(NODES)):
            counts = gpus_of(nodes)
            text = tres_text(counts)
            if self.random.random() < 0.2:
                text = text.replace(f"h100={counts['h100']}", "h100=0")
            self.db.register(start, ",".join(nodes), text, end)
        start, end = self.span(4)
        self.db.add_event("", start | 1, end + 2, tres_text(gpus_of(NODES)), reason="slurmctld disconnect")

    def add_node_events(self):
        spans = {(self.random.choice(list(NODES)), start): end for start, end in (self.span(5) for _ in range(25))}
        for (node, start), end in spans.items():
            self.db.add_event(node, start, 0 if self.random.random() < 0.03 else end,
                              tres_text(gpus_of([node]), typed=self.random.random() < 0.9),
                              state=self.random.choice(list(NODE_STATES.values())))

    def add_reservation(self, number):
        start, end = self.span(10)
        start += number  # slurmdbd's order of reservations that start together is undefined
        nodes = self.random.sample(list(NODES), self.random.randint(1, 3))
        tres = tres_text(gpus_of(nodes)) if self.random.random() < 0.6 else "cpu=4"
        members = self.random.sample(self.members, self.random.randint(0, 3))
        flags = self.random.choice((0, 0, MAINTENANCE, IGNORE_JOBS, MAINTENANCE | IGNORE_JOBS))
        edited = self.random.randint(start + 1, max(start + 1, end))
        for row in self.random.choice(([(start, end)], [(start, edited), (edited, end + 900)],
                                       [(start, end), (edited, end + 900)])):
            self.db.insert("{cluster}_resv_table", id_resv=number, time_start=row[0], time_end=row[1], flags=flags,
                           resv_name=f"r{number}", nodelist=",".join(nodes), tres=self.db.tres(tres),
                           assoclist="".join(f",{member}" for member in members) + ("," if members else ""))
        return number, start, end

    def add_job(self, number):
        start, end = self.span(8)
        columns = {}
        if self.random.random() < 0.25:
            columns["id_resv"], opens, closes = self.random.choice(self.reservations)
            start = self.random.randint(opens - 600, max(opens, closes))
            end = start + self.random.randint(1, 3 * HOUR)
        nodes = sorted(self.random.sample(list(NODES), self.random.choice((1, 1, 1, 2, 3))))
        counts = collections.Counter()
        for node in nodes:
            counts[NODES[node][0]] += self.random.randint(1, 4)
        within = self.random.randint(start, end)
        columns |= self.random.choices(({"time_submit": start - 500, "time_eligible": start - 400},
                                        {"time_eligible": 0}, {"time_eligible": within},
                                        {"time_submit": within, "time_eligible": within},
                                        {"time_suspended": end - within}), (12, 1, 1, 1, 2))[0]
        key = self.db.add_job(number, start, 0 if self.random.random() < 0.02 else end, ",".join(nodes),
                              tres_text(counts, typed=self.random.random() < 0.85), *self.random.choice(self.users),
                              **columns)
        if columns.get("time_suspended"):
            self.db.insert("{cluster}_suspend_table", job_db_inx=key, time_start=within, time_end=end)


class RealRollup(harness.TestCase):
    window = "--from", iso(START), "--to", iso(END)

    @classmethod
    def setUpClass(cls):
        cls.daemon = Slurmdbd()
        cls.addClassCleanup(cls.daemon.close)
        databases = {seed: cls.daemon.add_cluster(f"seed{seed}") for seed in range(FIRST_SEED, LAST_SEED + 1)}
        cls.daemon.stop()
        for seed, db in databases.items():
            Workload(db, seed)
        cls.daemon.start()
        cls.sites = {}
        for seed, db in databases.items():
            cls.daemon.wait_until(lambda db=db: db.sql(f"SELECT 1 FROM {db.cluster}_last_ran_table"
                                                       f" WHERE daily_rollup > {END}"), "the rollup")
            site = cls.sites[seed] = harness.Site(cls.folder(), Recording("week-22.05"), db, cluster=db.cluster,
                                                  timezone="UTC", inventory=None)
            if seed % 2:
                lines = (f"NodeName={node} Gres=gpu:{kind}:{count}\n" for node, (kind, count) in NODES.items())
                site.configure(inventory=[site.write("slurm.conf", "".join(lines))])
            site.run("run")  # overfilled nodes are only warnings

    def sreport(self, site, report, fields):
        text = self.daemon.run("sreport", "-nP", "-t", "seconds", "-T", ",".join(TRES), "-M", site.db.cluster, "cluster",
                               report, f"start={iso(START)}", f"end={iso(END)}", f"format={fields}")
        return [line.split("|") for line in text.splitlines()]

    def assert_explained_by_rules(self, rows):
        self.assertTrue(rows)
        self.assertEqual([row for row in rows if row["unexplained"] or STORED_VERSUS_REPLAY & set(row["causes"])], [])

    def test_the_rules_alone_explain_every_hour(self):
        for seed, site in self.sites.items():
            with self.subTest(seed=seed):
                result = site.json("reconcile", "--by", "hour", *self.window)
                self.assert_explained_by_rules(result["rows"])
                self.assertEqual([found for found in result["findings"] if found["id"] == "unexplained"], [])

    def test_ledger_and_causes_add_up_to_the_real_sreport(self):
        for seed, site in self.sites.items():
            with self.subTest(seed=seed):
                lines = self.sreport(site, "utilization", "TresName,Allocated,Down,PlannedDown,Idle,Reported")
                printed = {(line[0], column): int(value) for line in lines for column, value in zip(COLUMNS, line[1:])}
                rows = site.rows("reconcile", *self.window)
                self.assertEqual(len(printed), len(TRES) * len(COLUMNS))
                self.assertEqual({(row["tres"], row["column"]): row["ledger"] + sum(row["causes"].values())
                                  for row in rows}, printed)

    def test_the_rules_alone_explain_every_account(self):
        for seed, site in self.sites.items():
            with self.subTest(seed=seed):
                self.assert_explained_by_rules(site.rows("reconcile", "--accounts", *self.window))
