"""Times gpuledger beside the floor, which only streams the same rows, and checks every result against the truth."""

import argparse
import contextlib
import csv
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import listings
from archives import purged_copy
from associations import dump_with_idle_associations
from database import DAY, START, Site, cache_for, running_server
from overfill import overfilled_nodes

ROUNDS = 5
GPU_JOBS = "FROM dragon_job_table WHERE tres_alloc LIKE '%1001=%'"
FLOOR = ("SELECT job_db_inx, id_job, id_assoc, id_user, id_resv, account, `partition`, state, time_submit, time_eligible,"
         f" time_start, time_end, mod_time, nodelist, tres_alloc {GPU_JOBS};"
         "SELECT job_db_inx, id_step, time_start, time_end, nodelist, tres_alloc FROM dragon_step_table")
ACCOUNTS = 40  # as in site.h
QUERIES = {"report --by node,type": 0.25, "reconcile": 0.25, "statement --format html": 1}  # with their targets
QUERIES |= dict.fromkeys(["report --by user", "report --by account,type", "report --by job --format csv",
                          "reconcile --accounts"], 0.6)
# Their rows, or those that they read, grow with the jobs. Their memory must not.
LONG_OUTPUTS = ["report --by job", "report --by job --format csv", "report --by node,job --format json",
                "report --by hour,node --format csv", "report --by job,step --format csv", "export",
                "findings --all --format csv", "reconcile --accounts"]
# Each as a workload with its size and days, at a tenth and at full scale.
SHAPES = {
    "a job on 4,000 nodes": [("wide", 400, 1), ("wide", 4000, 1)],
    "a job with 40,000 steps": [("steps", 4000, 1), ("steps", 40000, 1)],
    "100,000 one-second tasks on a node": [("array", 10000, 1), ("array", 100000, 1)],
    "a job open for a year": [("open", 16, 36), ("open", 16, 365)],
    "100,000 jobs that all span nodes": [("spanning", 5000, 2), ("spanning", 5000, 20)],
    "50,000 short jobs beside three long ones": [("beside", 5000, 6), ("beside", 50000, 6)],
    "15,000 jobs among long ones that change": [("staggered", 1500, 6), ("staggered", 15000, 6)],
    "50,000 jobs that each decide the next": [("chain", 5000, 1), ("chain", 50000, 1)],
    "20,000 rows that name 250,000 nodes each": [("lists", 2000, 1), ("lists", 20000, 1)],
}
IDLE_ASSOCIATIONS = 500
GPUS_BY_PREFIX: dict[str, dict[str | None, int]] = {"a": {"a100": 4}, "h": {"h100": 8}, "l": {"l40s": 4}}  # as in workloads.c


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: Sequence[str | Path]) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} exited with {process.returncode}\n{messages}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)


def in_turns(*attempts: Callable[[], Cost]) -> list[Cost]:
    """Each one's median time and highest memory. Taking turns spreads a slow spell of the machine over them all."""
    rounds = [[attempt() for attempt in attempts] for _ in range(ROUNDS)]
    return [Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
            for costs in zip(*rounds)]


def stream_floor(site: Site) -> Cost:
    return measure([*site.server.client(), "--quick", "-NB", site.name, "-e", FLOOR])


def restore(path: Path, original: Path) -> None:
    """Writes only the blocks that differ. A copy of gigabytes would slow down the run that follows it."""
    with path.open("r+b") as file, original.open("rb") as source:
        while block := source.read(2**16):
            start = file.tell()
            if file.read(len(block)) != block:
                file.seek(start)
                file.write(block)
        file.truncate()


class Books:
    """A configuration and a ledger for a site."""

    def __init__(self, binary: Path, site: Site, source: dict[str, str] | None = None) -> None:
        self.binary, self.site = binary, site
        self.ledger, self.evening = site.folder / "ledger.db", site.folder / "evening.db"
        self.config = site.folder / "gpuledger.yaml"
        server = {"socket": str(site.server.socket), "user": "root", "database": site.name}
        self.config.write_text(json.dumps({"source": source or server, "timezone": "UTC",
                                           "ledger": self.ledger.name, "inventory": ["slurm.conf"]}))

    def command(self, name: str, *arguments: str) -> list[str | Path]:
        return [self.binary, name, "--config", self.config, *arguments]

    def run(self) -> Cost:
        os.sync()
        cost = measure(self.command("run"))
        self.check()
        return cost

    def first_run(self) -> Cost:
        for path in self.site.folder.glob("ledger.db*"):
            path.unlink()
        return self.run()

    def night_run(self) -> Cost:
        restore(self.ledger, self.evening)
        return self.run()

    def query(self, words: str) -> Cost:
        end = time.strftime("%F", time.gmtime(START + self.site.days * DAY))
        return measure(self.command(*words.split(), "--from", "2025-01-01", "--to", end))

    @contextlib.contextmanager
    def a_day_later(self) -> Iterator[None]:
        """Gives the site one more day, and keeps the ledger as it is now for each night_run to start from."""
        shutil.copy(self.ledger, self.evening)
        self.site.add_next_day()
        yield
        self.evening.unlink()

    def check(self) -> None:
        """Each type's total must equal the truth, and each node's bounds must hold it."""
        report = subprocess.run(self.command("report", "--by", "node,type", "--format", "json"), check=True, stdout=subprocess.PIPE)
        counted = {(row["node"], row["type"]): row for row in json.loads(report.stdout)["rows"]}
        surplus: Counter[str] = Counter()
        for row in counted.values():
            surplus[row["type"]] += row["gpu_seconds"]
        with (self.site.folder / "truth.csv").open() as file:
            for true in csv.DictReader(file):
                seconds, row = int(true["gpu_seconds"]), counted.get((true["node"] or None, true["type"]), {})
                surplus[true["type"]] -= seconds
                if not row.get("gpu_seconds_min", 0) <= seconds <= row.get("gpu_seconds_max", 0):
                    raise SystemExit(f"{self.site.name}: the truth {true} is outside the bounds of {row}")
        if any(surplus.values()):
            raise SystemExit(f"{self.site.name}: GPU-seconds differ from the truth by {dict(surplus)}")


def show(work: str, figure: str, ratio: float | None = None, of: str = "", target: float | None = None) -> None:
    comparison = "" if ratio is None else f"{ratio:8.2f} {of}"
    verdict = "" if ratio is None or target is None else f"at most {target:.3g}: {'met' if ratio <= target else 'MISSED'}"
    print(f"{work:44} {figure:>10} {comparison:32} {verdict}".rstrip(), flush=True)


def show_time(work: str, cost: Cost, base: Cost, of: str, target: float | None) -> None:
    show(work, f"{cost.seconds:.2f} s", cost.seconds / base.seconds, f"x {of}", target)


def show_memory(*costs: Cost) -> None:
    show("peak memory", "", max(cost.megabytes for cost in costs), "MB", 256)


def show_size(books: Books) -> None:
    size, gpu_jobs = books.ledger.stat().st_size, int(books.site.sql(f"SELECT count(*) {GPU_JOBS}")[0])
    show("ledger size", f"{size / 1e6:.0f} MB", size / gpu_jobs, "bytes a GPU job", 300)


def bench_site(binary: Path, site: Site) -> None:
    print(f"\n{site.size * site.days:,} jobs in {site.days} days", flush=True)
    site.prepare()
    books = Books(binary, site)
    floor, first, *queries = in_turns(partial(stream_floor, site), books.first_run,
                                      *(partial(books.query, words) for words in QUERIES))
    show("the floor", f"{floor.seconds:.2f} s")
    show_time("first run", first, floor, "the floor", 2.5)
    show_size(books)
    for (words, target), cost in zip(QUERIES.items(), queries):
        show_time(words, cost, floor, "the floor", target)
    with books.a_day_later():
        floor, night = in_turns(partial(stream_floor, site), books.night_run)
    show("the floor, a day later", f"{floor.seconds:.2f} s")
    show_time("the next night's run", night, floor, "the floor", 1)
    show_memory(first, night, *queries)


def bench_quiet(binary: Path, site: Site) -> None:
    """With so few jobs, most rows are slurmdbd's hourly sums, which the floor leaves out."""
    print(f"\nA quiet site: {site.size * site.days:,} jobs in {site.days} days", flush=True)
    site.prepare()
    floor, first = in_turns(partial(stream_floor, site), Books(binary, site).first_run)
    show("the floor", f"{floor.seconds:.2f} s")
    show_time("first run", first, floor, "the floor", 5)
    show_memory(first)


def priced_books(binary: Path, site: Site) -> Books:
    """With rates, so that `explain` works out a charge too."""
    books = Books(binary, site)
    rates = [{"type": name, "price": "1.20"} for name in ("a100", "h100", "l40s")]
    books.config.write_text(json.dumps({**json.loads(books.config.read_text()), "rates": rates}))
    books.first_run()
    return books


def bench_questions(binary: Path, site: Site) -> None:
    print(f"\nAn operator's questions about {site.size * site.days:,} jobs", flush=True)
    site.prepare()
    books = priced_books(binary, site)
    longest = site.sql(f"SELECT id_job {GPU_JOBS} AND time_end > 0 ORDER BY time_end - time_start DESC LIMIT 1")[0]
    noon = time.strftime("%FT%TZ", time.gmtime(START + site.days // 2 * DAY + DAY // 2))
    questions = {"explain of the longest job": (f"explain {longest}", 0.05),
                 "occupancy --at": (f"occupancy --at {noon}", 0.05),
                 "occupancy --at --by job": (f"occupancy --at {noon} --by job", 0.05),
                 "occupancy --every 15m --by type": ("occupancy --every 15m --by type --format csv", None),
                 "occupancy --every 1h, as charts of nodes": ("occupancy --every 1h --format html", None)}
    floor, *costs = in_turns(partial(stream_floor, site),
                             *(partial(measure, books.command(*words.split())) for words, _ in questions.values()))
    show("the floor", f"{floor.seconds:.2f} s")
    for (name, (_, target)), cost in zip(questions.items(), costs):
        show_time(name, cost, floor, "the floor", target)
    show_memory(*costs)


def bench_explain_growth(binary: Path, make_site: Callable[[str, int, int], Site]) -> None:
    """Each shape turns a generated site into one whose job 1 is huge."""
    print("\nexplain of huge jobs", flush=True)
    steps = """INSERT IGNORE INTO dragon_step_table (job_db_inx, id_step, step_name, state, time_start, time_end,
                                                     nodelist, nodes_alloc, task_cnt, tres_alloc)
               SELECT job_db_inx, seq, step_name, state, time_start + seq, time_start + seq + 1, nodelist, nodes_alloc,
                      task_cnt, tres_alloc
                 FROM dragon_step_table, seq_1_to_50000 WHERE id_step = 0 AND seq < nodes_alloc * 5 / 4"""
    tasks = "UPDATE dragon_job_table SET id_array_job = 1, id_array_task = id_job"
    shapes = {"5,000 steps on 4,000 nodes": ("wide", 4000, 2, steps), "an array of 200,000": ("array", 200000, 1, tasks)}
    costs: list[Cost] = []
    for name, (workload, size, days, change) in shapes.items():
        ledgers = []
        for site in make_site(workload, size // 10, days), make_site(workload, size, days):
            site.prepare()
            site.sql(change)
            ledgers.append(priced_books(binary, site))
        for form in "text", "json":
            costs += in_turns(*(partial(measure, books.command("explain", "1", "--format", form)) for books in ledgers))
            show_time(f"{name}, as {form}", costs[-1], costs[-2], "a tenth of the size", 12)
    show_memory(*costs)


def many_terms(days: int, count: int) -> dict[str, object]:
    """Awards with grants, which follow one another on each of the site's accounts, and 50 factors."""
    step = days * DAY // (count // ACCOUNTS)

    def moment(number: int) -> str:
        return time.strftime("%FT%TZ", time.gmtime(START + number * step))

    awards = [{"id": f"A-{number}", "accounts": [f"project{number % ACCOUNTS}"],
               "labels": {"field": f"Field {number % 12}"},
               "from": moment(number // ACCOUNTS), "to": moment(number // ACCOUNTS + 1),
               ("gpu_hours", "weighted_hours", "budget")[number % 3]: 10**6} for number in range(count)]
    factors = [*({"account": f"project{number % ACCOUNTS}", "factor": 0.9} for number in range(47)),
               {"qos": "normal", "factor": 0.5}, {"state": "NODE_FAIL", "factor": 0}, {"wckey": "teaching", "factor": 0}]
    return {"awards": awards, "factors": factors}


def bench_charging(binary: Path, site: Site) -> None:
    print(f"\n{site.size * site.days:,} jobs, with 2,000 awards and 50 factors", flush=True)
    site.prepare()
    books = Books(binary, site)
    books.first_run()
    plain = json.loads(books.config.read_text())
    report = subprocess.run(books.command("report", "--by", "type", "--format", "json"), check=True,
                            stdout=subprocess.PIPE)
    rates = [{"type": row["type"] or "untyped", "price": "1.20"} for row in json.loads(report.stdout)["rows"]]

    def statement(settings: dict[str, object]) -> Cost:
        books.config.write_text(json.dumps(settings))
        return books.query("statement --format html")

    without, with_terms = in_turns(partial(statement, plain),
                                   partial(statement, {**plain, "rates": rates, **many_terms(site.days, 2000)}))
    show("a facility statement with none", f"{without.seconds:.2f} s")
    show_time("a facility statement with them", with_terms, without, "with none", 2)

    books.config.write_text(json.dumps({**plain, "rates": rates, **many_terms(site.days, 200)}))
    folder = site.folder / "statements"
    facility, each = in_turns(partial(books.query, f"statement --output {site.folder / 'facility.html'}"),
                              partial(books.query, f"statement --each award --output-dir {folder}"))
    if len(list(folder.glob("A-*.html"))) != 200:
        raise SystemExit(f"{folder} does not have 200 statements")
    show("a facility statement with 200 awards", f"{facility.seconds:.2f} s")
    show_time("the statements of those 200", each, facility, "the facility's", 3)
    show_memory(each)


def bench_tenfold(binary: Path, site: Site, long_site: Site) -> None:
    print(f"\n{long_site.size * long_site.days:,} jobs in {long_site.days} days", flush=True)
    site.prepare()
    long_site.prepare()
    short, long = Books(binary, site), Books(binary, long_site)
    # The first floor brings the short site back into the server's cache, so that it is not slowed by the long one.
    _, floor, first, long_floor, long_first, *queries = in_turns(
        partial(stream_floor, site), partial(stream_floor, site), short.first_run, partial(stream_floor, long_site),
        long.first_run, *(partial(long.query, words) for words in QUERIES))
    show_time("the floor", long_floor, floor, "a tenth of the days", None)
    show_time("first run", long_first, first, "a tenth of the days", 12)
    show_size(long)
    for words, cost in zip(QUERIES, queries):
        show(words, f"{cost.seconds:.2f} s")
    with short.a_day_later(), long.a_day_later():
        night, long_night = in_turns(short.night_run, long.night_run)
    show_time("the next night's run", long_night, night, "a tenth of the days", 1)
    show_memory(long_first, long_night, *queries)


def costs_of_long_outputs(binary: Path, site: Site) -> dict[str, Cost]:
    site.prepare()
    books = Books(binary, site)
    books.first_run()
    costs = {words: books.query(words) for words in LONG_OUTPUTS}
    with tempfile.TemporaryDirectory(dir=site.folder) as folder:
        costs["statement --evidence"] = books.query(f"statement --evidence {folder}/bag")
        costs["verify of that folder"] = measure(books.command("verify", f"{folder}/bag"))
    costs["close"] = books.query("close --reason benchmark")
    costs["verify"] = measure(books.command("verify"))
    return costs


def costs_of_hours_and_nodes(binary: Path, site: Site) -> dict[str, Cost]:
    site.prepare()
    books = Books(binary, site)
    # Ten years from the site's start end in the future, which a run would not read.
    with mock.patch.dict(os.environ, SOURCE_DATE_EPOCH=str(START + (site.days + 1) * DAY)):
        books.first_run()
        return {words: books.query(words) for words in ("report --by hour,node", "report --by hour,node --format csv")}


def bench_growth(title: str, costs_of: Callable[[Site], dict[str, Cost]], site: Site, long_site: Site) -> None:
    """Memory hardly varies between rounds, so there is only one."""
    print(f"\n{title} in {long_site.days} days, beside {site.days} days", flush=True)
    short = costs_of(site)
    for words, cost in costs_of(long_site).items():
        show_time(words, cost, short[words], f"{site.days} days", 1.5 * long_site.days / site.days)
        show(f"  its memory, from {short[words].megabytes:.0f} MB", "", cost.megabytes, "MB", 256)


def bench_dump(binary: Path, site: Site) -> None:
    print(f"\nThe dump of {site.size * site.days:,} jobs", flush=True)
    site.prepare()
    dump = site.dump()
    zcat, first = in_turns(partial(measure, ["zcat", dump]), Books(binary, site, {"dump": str(dump)}).first_run)
    show("zcat", f"{zcat.seconds:.2f} s")
    show_time("first run", first, zcat, "zcat", 4)
    show_memory(first)


def bench_sacct(build: Path, site: Site, json_site: Site) -> None:
    def first_run(of: Site, listing: Path | None) -> Cost:
        return Books(build / "gpuledger", of, {"sacct": str(listing)} if listing else None).first_run()

    print(f"\nsacct's text of {site.size * site.days:,} jobs, and its JSON of {json_site.size * json_site.days:,}", flush=True)
    site.prepare()
    text = listings.write_text(site)
    server, from_text = in_turns(partial(first_run, site, None), partial(first_run, site, text))
    show("first run from the server", f"{server.seconds:.2f} s")
    show_time(f"first run from {text.stat().st_size / 1e6:.0f} MB of text", from_text, server, "the server", 4)
    json_site.prepare()
    document = listings.write_json(json_site)
    parse, from_json = in_turns(partial(measure, [build / "bench-json", document]), partial(first_run, json_site, document))
    show("jansson's parse of each job", f"{parse.seconds:.2f} s")
    show_time(f"first run from {document.stat().st_size / 1e6:.0f} MB of JSON", from_json, parse, "that parse", 1.5)
    show_memory(from_text, from_json)


def bench_archives(binary: Path, site: Site) -> None:
    print(f"\nThe archives of {site.size * site.days:,} jobs", flush=True)
    site.prepare()
    database, folder = purged_copy(site)

    def from_archives() -> Cost:
        books = Books(binary, site)
        settings = json.loads(books.config.read_text())
        settings["source"].update(database=database, archives=[str(folder)])
        books.config.write_text(json.dumps(settings))
        return books.first_run()

    # The two share a configuration file, so each round writes it anew.
    server, first = in_turns(lambda: Books(binary, site).first_run(), from_archives)
    show("first run from the server", f"{server.seconds:.2f} s")
    show_time("first run from archives", first, server, "the server", 2)
    show_memory(first)


def bench_cpus(binary: Path, site: Site) -> None:
    """What `cpu_jobs` adds, with slurmdbd's sums of CPUs, is all put down to the jobs without GPUs."""
    print(f"\n{site.size * site.days:,} jobs with cpu_jobs", flush=True)
    site.prepare()
    gpu_jobs = int(site.sql(f"SELECT count(*) {GPU_JOBS}")[0])
    cpu_jobs = int(site.sql("SELECT count(*) FROM dragon_job_table")[0]) - gpu_jobs
    sizes: dict[bool, int] = {}

    def first_run(with_cpus: bool) -> Cost:
        books = Books(binary, site)
        books.config.write_text(json.dumps({**json.loads(books.config.read_text()), "cpu_jobs": with_cpus}))
        cost = books.first_run()
        sizes[with_cpus] = books.ledger.stat().st_size
        with contextlib.closing(sqlite3.connect(books.ledger)) as ledger:
            if ledger.execute("SELECT count(*) FROM job").fetchone()[0] != gpu_jobs + with_cpus * cpu_jobs:
                raise SystemExit(f"{site.name}: the ledger has other jobs than cpu_jobs: {with_cpus} asks for")
        return cost

    def reconcile() -> Cost:
        """It fails unless the generator's own sums agree with the ledger that the run before has left."""
        return Books(binary, site).query("reconcile --tres cpu,mem")

    off, on, reconciled = in_turns(partial(first_run, False), partial(first_run, True), reconcile)
    show("first run without cpu_jobs", f"{off.seconds:.2f} s")
    show("first run with cpu_jobs", f"{on.seconds:.2f} s")
    seconds, size = (on.seconds - off.seconds) / cpu_jobs, (sizes[True] - sizes[False]) / cpu_jobs
    show("time for a job without GPUs", f"{seconds * 1e6:.1f} us", seconds * gpu_jobs / off.seconds, "x a GPU job", 0.5)
    show("space for a job without GPUs", f"{size:.0f} bytes", size * gpu_jobs / sizes[False], "x a GPU job", 0.5)
    show("reconcile --tres cpu,mem", f"{reconciled.seconds:.2f} s")
    show_memory(on, reconciled)


def bench_shapes(binary: Path, make_site: Callable[[str, int, int], Site]) -> None:
    print("\nHard shapes: the first run. Linear growth is 10 x, or less where start-up dominates", flush=True)
    costs: list[Cost] = []

    def compare(name: str, both: list[Books]) -> None:
        costs.extend(in_turns(*(books.first_run for books in both)))
        show_time(name, costs[-1], costs[-2], "a tenth of the size", 15)
        for books in both:
            if overfilled := overfilled_nodes(books.ledger, lambda node: GPUS_BY_PREFIX[node[0]]):
                raise SystemExit(f"{books.site.name}: best counts overfill {', '.join(sorted(overfilled))}")

    for name, sizes in SHAPES.items():
        sites = [make_site(*size) for size in sizes]
        for site in sites:
            site.prepare()
        compare(name, [Books(binary, site) for site in sites])
    sites = [make_site(*size) for size in SHAPES["a job open for a year"]]
    compare(f"a dump with a year of {IDLE_ASSOCIATIONS} associations",
            [Books(binary, site, {"dump": str(dump_with_idle_associations(site, IDLE_ASSOCIATIONS))}) for site in sites])
    show_memory(*costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["site", "tenfold", "dump", "archives", "sacct", "cpus", "charging", "shapes",
                                                     "questions", "explain", "quiet", "memory"])
    parser.add_argument("--build", type=Path, required=True, help="the folder with gpuledger and bench-site")
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("--days", type=int, required=True)
    parser.add_argument("--json-jobs", type=int, required=True, help="how many jobs to read from sacct's JSON")
    parser.add_argument("--keep", type=Path, help="keep the generated sites here, and use those that are there")
    parser.add_argument("--cache", type=int, default=0, help="the server's cache in MiB; by default enough for --jobs")
    options = parser.parse_args()
    if not 0 < options.days <= options.jobs:
        parser.error("there must be at least one day, and one job a day")
    build = options.build.resolve()
    binary = build / "gpuledger"

    with contextlib.ExitStack() as stack:
        root = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir=build)))).resolve()
        root.mkdir(parents=True, exist_ok=True)
        server = stack.enter_context(running_server(root, options.cache * 2**20 or cache_for(options.jobs)))

        def make_site(workload: str, size: int, days: int) -> Site:
            return Site(server, build / "bench-site", root, workload, size, days)

        site = make_site("mix", -(-options.jobs // options.days), options.days)
        print(f"{os.cpu_count()} cores, MariaDB {server.sql('SELECT version()')[0]}; each time is the median of {ROUNDS}")
        if "dump" in options.parts:
            bench_dump(binary, site)
        if "archives" in options.parts:
            bench_archives(binary, site)
        if "sacct" in options.parts:
            bench_sacct(build, site, make_site("mix", site.size, max(1, round(options.json_jobs / site.size))))
        if "cpus" in options.parts:
            bench_cpus(binary, site)
        if "charging" in options.parts:
            bench_charging(binary, site)
        if "questions" in options.parts:
            bench_questions(binary, site)
        if "explain" in options.parts:
            bench_explain_growth(binary, make_site)
        if "site" in options.parts:
            bench_site(binary, site)
        if "quiet" in options.parts:
            bench_quiet(binary, make_site("mix", 1000, 90))
        if "memory" in options.parts:
            bench_growth("Long outputs", partial(costs_of_long_outputs, binary),
                         make_site("mix", site.size, max(1, site.days // 10)), site)
            bench_growth("A job on 50 nodes", partial(costs_of_hours_and_nodes, binary),
                         make_site("open", 50, 365), make_site("open", 50, 3650))
        if "tenfold" in options.parts:
            bench_tenfold(binary, site, make_site("mix", site.size, 10 * site.days))
            bench_growth("Long outputs", partial(costs_of_long_outputs, binary), site,
                         make_site("mix", site.size, 10 * site.days))
        if "shapes" in options.parts:
            bench_shapes(binary, make_site)
    print("\nEvery run's totals equal the generator's truth.")


if __name__ == "__main__":
    main()
