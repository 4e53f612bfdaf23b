"""A busy cloud cluster whose jobs wait for their nodes to boot, rolled up by a real slurmdbd."""

import collections
import random

import harness
from harness import HOUR
from recording import Recording
from slurm_daemon import Slurmdbd
from test_real_slurmdbd import END, FIRST_SEED, START, iso

NODES = {f"c{number}": ("l40s", "a100")[number % 2] for number in range(1, 41)}
GPUS_PER_NODE = 4
USERS = ("physics", "user1"), ("physics", "user2"), ("ml", "user3")
CLOUD_OFF, START_RECEIVED = 0x1082, 16
WINDOW = "--from", iso(START), "--to", iso(END)


def tres(kind, count):
    return f"cpu=4,gres/gpu={count},gres/gpu:{kind}={count}"


def add_workload(db, seed, has_events):
    """Returns the GPU-seconds of the waits by hour. Rows named `wait` stand for jobs as the rollup first saw them."""
    chance = random.Random(seed)
    half = len(NODES) // 2 * GPUS_PER_NODE
    db.register(START - HOUR, "c[1-40]", f"cpu=999,gres/gpu={2 * half},gres/gpu:a100={half},gres/gpu:l40s={half}")
    waits = collections.Counter()
    job = 0
    for node, kind in NODES.items():
        idle_since = START
        while idle_since < END - 12 * HOUR:
            job += 1
            allocated = idle_since + chance.randint(700, HOUR)
            start = allocated + chance.choice((chance.randint(120, 1500),) * 5 + (chance.randint(HOUR, 4 * HOUR),))
            end = start + chance.randint(60, 3 * HOUR)
            submit = allocated - chance.choice((0, 1, chance.randint(0, 3 * HOUR)))
            count, user = chance.randint(1, GPUS_PER_NODE), chance.choice(USERS)
            times = {"time_submit": submit, "time_eligible": submit, "flags": START_RECEIVED * has_events}
            powered_down = idle_since + 600, allocated + chance.randint(0, 1)
            if has_events:
                db.add_event(node, *powered_down, tres(kind, GPUS_PER_NODE), CLOUD_OFF)
            db.add_job(job, start, end, node, tres(kind, count), *user, **times)
            last_rollup = start - start % HOUR
            if allocated < last_rollup:
                db.add_job(100000 + job, allocated, last_rollup, node, tres(kind, count), *user, job_name="wait")
            for hour in range(allocated - allocated % HOUR, last_rollup, HOUR):
                waits[hour] += count * (hour + HOUR - max(hour, allocated))
            idle_since = end
    db.sql("DELETE FROM {cluster}_last_ran_table")
    return waits


class BootWaits(harness.TestCase):
    has_events = True

    @classmethod
    def setUpClass(cls):
        daemon = Slurmdbd()
        cls.addClassCleanup(daemon.close)
        cls.db = daemon.add_cluster("cloud")
        daemon.stop()
        cls.waits = add_workload(cls.db, FIRST_SEED, cls.has_events)
        daemon.start()
        daemon.wait_until(lambda: cls.db.sql(f"SELECT 1 FROM cloud_last_ran_table WHERE daily_rollup > {END}"),
                          "the rollup")
        daemon.stop()
        cls.db.sql("DELETE FROM cloud_job_table WHERE job_name = 'wait';"
                   f"UPDATE cloud_usage_hour_table SET mod_time = time_start + {HOUR};"
                   f"UPDATE cloud_assoc_usage_hour_table SET mod_time = time_start + {HOUR}")

    def new_ledger(self, expect=0):
        site = harness.Site(self.folder(), Recording("week-22.05"), self.db, timezone="UTC", inventory=None)
        site.run("run", expect=expect)
        return site

    def waits_found(self, site):
        rows = site.ledger_sql("SELECT time, seconds FROM differences WHERE cause = 'waited-for-boot'"
                               " AND tres = 'gres/gpu' AND sreport_column = 'allocated'")
        return harness.sums(rows, "time", of="seconds")

    def test_every_wait_is_found_in_its_hour_and_account(self):
        site = self.new_ledger()
        self.assertEqual(self.waits_found(site), self.waits)
        site.run("reconcile", *WINDOW)
        site.run("reconcile", "--accounts", *WINDOW)
        site.run("verify")

    def test_one_second_in_each_hour_is_still_unexplained(self):
        types = ",".join(str(self.db.tres_ids[name]) for name in ("gres/gpu", "gres/gpu:a100"))
        edit = ("UPDATE cloud_usage_hour_table SET alloc_secs = alloc_secs + (%d), idle_secs = idle_secs - (%d)"
                f" WHERE id_tres IN ({types}) AND time_start IN ({','.join(map(str, self.waits))})")
        self.db.sql(edit % (1, 1))
        self.addCleanup(self.db.sql, edit % (-1, -1))
        site = self.new_ledger(expect=1)
        rows = site.ledger_sql("SELECT time, unexplained FROM balance WHERE tres = 'gres/gpu'"
                               " AND sreport_column = 'allocated'")
        self.assertEqual(harness.sums(rows, "time", of="unexplained"), dict.fromkeys(self.waits, 1))
        self.assertEqual(self.waits_found(site), self.waits)


class BootWaitsBefore2205(BootWaits):
    has_events = False
