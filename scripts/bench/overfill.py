"""Adds up a ledger's best counts on each node, with none of the product's code, to find where they exceed its GPUs."""

import contextlib
import sqlite3
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Optional

CHANGES = """
    WITH held AS (SELECT node, type, count, began, time_end FROM holding JOIN job ON job.id = holding.job
                   WHERE gres = 0 AND count > 0 AND (time_end = 0 OR time_end > began))
    SELECT node.text, (SELECT text FROM name WHERE id = type), change
      FROM (SELECT node, type, began AS time, count AS change FROM held
            UNION ALL
            SELECT node, type, time_end, -count FROM held WHERE time_end != 0) AS changes
      JOIN name AS node ON node.id = changes.node
     ORDER BY time, change"""


def overfilled_nodes(ledger: Path, gpus: Callable[[str], dict[Optional[str], int]]) -> set[str]:
    """`gpus` gives a node's true count of each type. Neither that of a named type nor their sum may be exceeded."""
    in_all: Counter[str] = Counter()
    of_type: Counter[tuple[str, str]] = Counter()
    overfilled = set()
    with contextlib.closing(sqlite3.connect(ledger)) as connection:
        for node, gpu_type, change in connection.execute(CHANGES):
            in_all[node] += change
            of_type[node, gpu_type] += change
            if in_all[node] > sum(gpus(node).values()) or (
                    gpu_type is not None and of_type[node, gpu_type] > gpus(node).get(gpu_type, 0)):
                overfilled.add(node)
    return overfilled
