"""Usage rows for GPUs, as slurmdbd's rollup would write them from the rows that a test has left in the database.

It knows the rules that the week-* recordings need, and test_ledger_life.py holds it to their rows.
"""

import collections
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from harness import HOUR

MAINTENANCE, IGNORE_JOBS = 0x1, 0x40
LAST_FIXED_TRES = 1000
SUMS = "alloc_secs", "down_secs", "pdown_secs", "idle_secs"


def overlap(start, end, other_start, other_end):
    """In seconds. An `end` of 0 is still open."""
    return max(0, min(end or other_end, other_end) - max(start, other_start))


def midnights(timezone, start, end):
    """The local midnights from the last one at or before `start` up to `end`."""
    day = datetime.fromtimestamp(start, ZoneInfo(timezone)).replace(hour=0, minute=0, second=0)
    while day.timestamp() <= end:
        yield int(day.timestamp())
        day += timedelta(days=1)


def month_start(timezone, time):
    return int(datetime.fromtimestamp(time, ZoneInfo(timezone)).replace(day=1, hour=0, minute=0, second=0).timestamp())


def gres_counts(tres):
    pairs = (map(int, item.split("=")) for item in tres.split(",") if item)
    return {number: count for number, count in pairs if number > LAST_FIXED_TRES}


class Inputs:
    def __init__(self, db):
        rows = db.sql("""
            SELECT 'job', time_start, time_end, tres_alloc, time_eligible, id_assoc, id_resv FROM {cluster}_job_table
             WHERE time_start > 0 AND time_eligible > 0;
            SELECT 'event', time_start, time_end, tres, node_name FROM {cluster}_event_table;
            SELECT 'reservation', time_start, time_end, tres, id_resv, flags, assoclist FROM {cluster}_resv_table""")
        self.rows = [(kind, start, end, gres_counts(tres), *rest) for kind, start, end, tres, *rest in rows]

    def within(self, wanted, hour):
        """Each row of one kind with its seconds in the hour."""
        return [(seconds, start, end, *rest) for kind, start, end, *rest in self.rows
                if kind == wanted and (seconds := overlap(start, end, hour, hour + HOUR))]


def add(totals, counts, seconds, *key):
    for tres, count in counts.items():
        totals[(*key, tres) if key else tres] += count * seconds


def allocated_in(inputs, hour):
    """The cluster's seconds by TRES, and the associations' by id and TRES."""
    cluster, associations = collections.Counter(), collections.Counter()
    jobs = [job for job in inputs.within("job", hour) if job[4] < hour + HOUR]
    for seconds, _, _, counts, _, association, reservation in jobs:
        add(associations, counts, seconds, association)
        add(cluster, counts, 0 if reservation else seconds)
    for seconds, start, end, reserved, number, flags, members in inputs.within("reservation", hour):
        unused = seconds
        for _, job_start, job_end, counts, _, _, reservation in jobs:
            inside = overlap(job_start, job_end, max(start, hour), min(end, hour + HOUR)) * (reservation == number)
            unused -= inside
            add(cluster, counts, inside if flags & IGNORE_JOBS else 0)
        add(cluster, reserved, 0 if flags & (IGNORE_JOBS | MAINTENANCE) else seconds)
        members = str(members).split(",")
        for member in members:
            add(associations, reserved, max(0, unused) // len(members), int(member))
    return cluster, associations


def hour_rows(inputs, hour):
    """The cluster's rows as (TRES, start, count, *SUMS), and the associations' as (id, TRES, start, seconds)."""
    allocated, associations = allocated_in(inputs, hour)
    capacity, down, registered, first = collections.Counter(), collections.Counter(), {}, hour + HOUR
    for seconds, start, _, counts, node in inputs.within("event", hour):
        add(down if node else capacity, counts, seconds)
        if not node:
            registered.update(counts)
            first = min(first, max(start, hour))
    cluster = []
    for tres, count in registered.items():
        used = min(allocated[tres], capacity[tres])
        lost = min(down[tres], capacity[tres] - used)
        cluster.append((tres, first, count, used, lost, 0, capacity[tres] - used - lost))
    return cluster, [(*key, hour, seconds) for key, seconds in associations.items() if seconds]


def roll_up(db, timezone, start, end):
    """Rolls the hours from `start` to `end`, with the days and months that they complete, just after `end`."""
    inputs, cluster, associations = Inputs(db), [], []
    for hour in range(start, end, HOUR):
        cluster_rows, association_rows = hour_rows(inputs, hour)
        cluster += cluster_rows
        associations += association_rows
    days = list(midnights(timezone, start, end))
    months = sorted({month_start(timezone, day) for day in days})
    statements = []
    for table, keys, values, rows in (("usage", "id_tres", ("count", *SUMS), cluster),
                                      ("assoc_usage", "id, id_tres", SUMS[:1], associations)):
        def write(grain, source):
            updates = ", ".join(f"{column} = VALUES({column})" for column in ("mod_time", *values))
            statements.append(f"""INSERT INTO {{cluster}}_{table}_{grain}_table
                (creation_time, mod_time, {keys}, time_start, {", ".join(values)}) {source}
                ON DUPLICATE KEY UPDATE {updates}""")

        if rows:
            write("hour", "VALUES " + ", ".join(str((end + 5, end + 5, *row)) for row in rows))
        totals = ", ".join("max(count)" if column == "count" else f"sum({column})" for column in values)
        for grain, finer, starts in ("day", "hour", days), ("month", "day", months):
            for first, last in zip(starts, starts[1:]):
                write(grain, f"""SELECT {end + 5}, {end + 5}, {keys}, {first}, {totals}
                                   FROM {{cluster}}_{table}_{finer}_table WHERE id_tres > {LAST_FIXED_TRES}
                                    AND time_start >= {first} AND time_start < {last} GROUP BY {keys}""")
    db.rolled_to(end)
    db.sql(";\n".join(statements))
