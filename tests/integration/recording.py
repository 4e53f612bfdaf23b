"""What real Slurm wrote during a scripted workload, with the true answer. See tests/data/README.md."""

import collections
import csv
import functools
import gzip
import json
from datetime import datetime
from zoneinfo import ZoneInfo

from mariadb_server import ROOT

BUNDLED = ("week-22.05", "busy-22.05")
TRACKED = (*BUNDLED, "week-26.05", "ticket-8952-19.05")
NUMBERS = ("job_db_inx", "id_job", "count", "time_start", "time_end")


class Recording:
    """`name` is a folder in tests/data, or an absolute path. A recording that is missing fails the test."""

    def __init__(self, name):
        self.name = str(name)
        self.folder = ROOT / "tests/data" / name
        if not self.folder.is_dir():
            raise FileNotFoundError(f"the recording {self.folder} is missing")
        window = json.loads(self.text("window.json"))
        self.cluster = window["cluster"]
        self.timezone = window["timezone"]
        self.start, self.end = window["from_epoch"], window["to_epoch"]
        self.window = ("--from", window["from"], "--to", window["to"])
        self.dump = self.file("slurm_acct_db.sql.gz")
        self.inventory = self.file("scontrol-show-node.txt")

    def file(self, name):
        return self.folder / name

    def bytes(self, name):
        """A file's contents, unpacked if it is a .gz."""
        data = self.file(name).read_bytes()
        return gzip.decompress(data) if name.endswith(".gz") else data

    def text(self, name):
        return self.bytes(name).decode()

    def iso(self, epoch):
        """A time as --from, --to and --at take it."""
        return datetime.fromtimestamp(epoch, ZoneInfo(self.timezone)).isoformat()

    @functools.cached_property
    def truth(self):
        """truth.csv as dicts. `type` is None if untyped, and a running job ends with the window."""
        rows = list(csv.DictReader(self.text("truth.csv").splitlines()))
        for row in rows:
            row.update({column: int(row[column]) for column in NUMBERS})
            row.update(type=row["type"] or None, time_end=row["time_end"] or self.end)
        return rows

    def true_seconds(self, *keys, gres="gpu", start=None, end=None):
        """Seconds in the window by columns of truth.csv, keyed as sums() keys them."""
        start, end = max(start or self.start, self.start), min(end or self.end, self.end)
        rows = [{**row, "seconds": row["count"] * max(0, min(row["time_end"], end) - max(row["time_start"], start))}
                for row in self.truth if row["gres"] == gres]
        return sums(rows, *keys, of="seconds")


def sums(rows, *keys, of="gpu_seconds"):
    """A column's total without keys; else its non-zero totals by one key's value, or by a tuple of several."""
    if not keys:
        return sum(row[of] for row in rows)
    totals = collections.Counter()
    for row in rows:
        totals[tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]]] += row[of]
    return {key: total for key, total in totals.items() if total}
