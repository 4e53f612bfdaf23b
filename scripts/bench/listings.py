"""A generated site as sacct would print it. Real sacct takes minutes over a million jobs, and needs a slurmdbd."""

import functools
import gzip
import itertools
import json
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from database import DAY, START, Site

RECORDED_JSON = Path(__file__).resolve().parents[2] / "tests/data/campus-26.05/commands/sacct.json.gz"
HEADER = ("JobID|JobIDRaw|DBIndex|Cluster|User|Account|Partition|QOS|Reservation|State|Flags|Submit|Eligible|Start|End|"
          "ElapsedRaw|Suspended|NodeList|ReqTRES|AllocTRES|JobName")
ROWS = """SELECT job_db_inx, id_job, step, user, acct, time_submit, time_start, time_end, nodelist, tres_alloc FROM (
    SELECT job_db_inx, id_job, id_assoc, NULL AS step, time_submit, time_start, time_end, nodelist, tres_alloc
      FROM dragon_job_table
    UNION ALL
    SELECT job_db_inx, id_job, id_assoc, id_step, s.time_start, s.time_start, s.time_end, s.nodelist, s.tres_alloc
      FROM dragon_step_table AS s JOIN dragon_job_table USING (job_db_inx)) AS listed
    JOIN dragon_assoc_table USING (id_assoc) ORDER BY job_db_inx, step"""


class Row(NamedTuple):
    key: str
    job: str
    label: str
    user: str
    account: str
    submit: int
    start: int
    end: int
    elapsed: int
    nodes: str
    tres: list[tuple[str, int]]


def rows(site: Site) -> Iterator[Row]:
    tracked = site.sql("SELECT id, concat_ws('/', type, nullif(name, '')) FROM tres_table")
    names = dict(line.split("\t") for line in tracked)
    command = [*site.server.client(), "--quick", "-NB", site.name, "-e", ROWS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as client:
        assert client.stdout
        for line in client.stdout:
            key, job, step, user, account, submit, start, end, nodes, tres = line.rstrip("\n").split("\t")
            label = job if step == "NULL" else job + "." + {"-4": "extern", "-5": "batch"}.get(step, step)
            counts = sorted((names[number], int(count)) for number, count in re.findall(r"(\d+)=(\d+)", tres))
            elapsed = (int(end) or START + site.days * DAY) - int(start)
            yield Row(key, job, label, user, account, int(submit), int(start), int(end), elapsed, nodes, counts)


@functools.lru_cache(maxsize=64)
def local_time(epoch: int) -> str:
    return time.strftime("%FT%T", time.gmtime(epoch)) if epoch else "Unknown"


def write_text(site: Site) -> Path:
    """With local times, which cost more to read than epochs."""
    path = site.folder / "sacct.txt"
    with path.open("w") as file:
        print(HEADER, file=file)
        for row in rows(site):
            tres = ",".join(f"{name}={count}{'M' if name == 'mem' else ''}" for name, count in row.tres)
            state = "COMPLETED" if row.end else "RUNNING"
            owner = f"{row.user}|{row.account}|gpu|normal||{state}|SchedMain,StartReceived"
            owner, request = (owner, tres) if row.label == row.job else (f"|{row.account}||||{state}|", "")
            times = "|".join(map(local_time, (row.submit, row.submit, row.start, row.end)))
            file.write(f"{row.label}|{row.label}|{row.key}|dragon|{owner}|{times}|{row.elapsed}|00:00:00|{row.nodes}|"
                       f"{request}|{tres}|train\n")
    return path


def tres_list(row: Row) -> list[dict[str, Any]]:
    return [{"type": name.partition("/")[0], "name": name.partition("/")[2], "id": 1, "count": count}
            for name, count in row.tres]


def write_json(site: Site) -> Path:
    """Each job is a recorded one of Slurm 26.05, with the generated values put in."""
    path = site.folder / "sacct.json"
    document = json.loads(gzip.decompress(RECORDED_JSON.read_bytes()))
    job = document["jobs"][0]
    step = job["steps"][0]
    with path.open("w") as file:
        file.write('{"jobs": [')
        for number, (_, group) in enumerate(itertools.groupby(rows(site), lambda row: row.key)):
            row, *others = group
            steps = [{**step, "step": {**step["step"], "id": other.label},
                      "nodes": {**step["nodes"], "range": other.nodes},
                      "time": {**step["time"], "start": {"set": True, "infinite": False, "number": other.start},
                               "end": {"set": True, "infinite": False, "number": other.end}},
                      "tres": {**step["tres"], "allocated": tres_list(other)}} for other in others]
            times: dict[str, Any] = {"submission": row.submit, "eligible": row.submit, "start": row.start,
                                     "end": row.end, "elapsed": row.elapsed}
            filled = {**job, "job_id": int(row.job), "cluster": "dragon", "user": row.user, "account": row.account,
                      "association": {**job["association"], "id": 0}, "nodes": row.nodes, "steps": steps,
                      "state": {"current": ["COMPLETED" if row.end else "RUNNING"], "reason": "None"},
                      "time": {**job["time"], **times, "limit": {"set": False, "infinite": True, "number": 0}},
                      "tres": {"allocated": tres_list(row), "requested": tres_list(row)}}
            file.write(("," if number else "") + "\n    " + json.dumps(filled, indent=2).replace("\n", "\n    "))
        file.write(f'], "meta": {json.dumps(document["meta"])}, "errors": [], "warnings": []}}\n')
    return path
