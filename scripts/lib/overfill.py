"""Adds up a ledger's best counts on each node, with none of the product's code, to find where they exceed its GPUs."""

import contextlib
import sqlite3
from collections import Counter
from pathlib import Path

# A job's end can be stored a second after its successor's start, so its last second is left out.
CHANGES = """
    WITH held AS (SELECT node, type, count, began, time_end FROM holding JOIN job ON job.id = holding.job
                   WHERE gres = 0 AND count > 0 AND (time_end = 0 OR time_end - 1 > began))
    SELECT node.text, (SELECT text FROM name WHERE id = type), change
      FROM (SELECT node, type, began AS time, count AS change FROM held
            UNION ALL
            SELECT node, type, time_end - 1, -count FROM held WHERE time_end != 0) AS changes
      JOIN name AS node ON node.id = changes.node
     ORDER BY time, change"""


def overfilled_nodes(ledger: Path, gpus: dict[str, dict[str | None, int]]) -> set[str]:
    """`gpus` has each node's true count of each type. Neither that of a named type nor their sum may be exceeded."""
    in_all: Counter[str] = Counter()
    of_type: Counter[tuple[str, str]] = Counter()
    overfilled = set()
    with contextlib.closing(sqlite3.connect(ledger)) as connection:
        for node, gpu_type, change in connection.execute(CHANGES):
            in_all[node] += change
            of_type[node, gpu_type] += change
            if in_all[node] > sum(gpus[node].values()) or (
                    gpu_type is not None and of_type[node, gpu_type] > gpus[node].get(gpu_type, 0)):
                overfilled.add(node)
    return overfilled
