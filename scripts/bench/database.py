"""A private MariaDB, and generated sites in it."""

import contextlib
import getpass
import gzip
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SCHEMA = Path(__file__).resolve().parents[2] / "tests/data/week-22.05/slurm_acct_db.sql.gz"
START = 1735689600  # SITE_START in site.h
DAY = 86400
DAYS_A_LOAD = 90  # so that a long site's text files and sorts do not double its disk space


@dataclass
class Server:
    socket: Path

    def client(self, program: str = "mariadb") -> list[str]:
        return [program, "--no-defaults", f"--socket={self.socket}", "--user=root"]

    def sql(self, statements: str, database: str = "mysql") -> list[str]:
        command = [*self.client(), "--batch", "--skip-column-names", database]
        return subprocess.run(command, input=statements, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()


def cache_for(jobs: int) -> int:
    """The bytes that hold so many job rows with their steps, if a quarter of the memory allows."""
    return min(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 4, 2**29 + 2000 * jobs)


@contextlib.contextmanager
def running_server(folder: Path, cache_bytes: int) -> Iterator[Server]:
    """Its data stays in `folder`."""
    options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}", "--innodb-log-file-size=512M"]
    if not (folder / "data").exists():
        subprocess.run(["mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db"],
                       check=True, stdout=subprocess.DEVNULL)
    program = shutil.which("mariadbd", path=os.environ["PATH"] + ":/usr/sbin") or "mariadbd"
    # Not in `folder`, because a socket's path is limited to 107 bytes.
    with tempfile.TemporaryDirectory(dir="/tmp") as private, (folder / "mariadb.log").open("w") as log:
        server = Server(Path(private) / "socket")
        process = subprocess.Popen([program, *options, f"--socket={server.socket}", "--skip-networking",
                                    f"--innodb-buffer-pool-size={cache_bytes}",
                                    "--innodb-doublewrite=0", "--innodb-flush-log-at-trx-commit=0"], stderr=log)
        try:
            while subprocess.run([*server.client(), "-e", "DO 1"], capture_output=True).returncode != 0:
                if process.poll() is not None:
                    raise SystemExit(f"MariaDB did not start:\n{Path(log.name).read_text()}")
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()
            process.wait()


@dataclass
class Site:
    """One workload of workloads.c, in a database and a folder of its own."""

    server: Server
    generator: Path
    root: Path
    workload: str
    size: int
    days: int

    @property
    def name(self) -> str:
        return f"{self.workload}_{self.size}_{self.days}"

    @property
    def folder(self) -> Path:
        return self.root / self.name

    def sql(self, statements: str) -> list[str]:
        return self.server.sql(statements, self.name)

    def prepare(self) -> None:
        """Leaves the site as it was after `days` days, generating it unless it was kept."""
        complete = self.folder / "complete"
        if complete.exists():
            self.take_back_next_day()
            return
        self.folder.mkdir(exist_ok=True)
        self.server.sql(f"DROP DATABASE IF EXISTS {self.name}; CREATE DATABASE {self.name}")
        self.sql(re.sub(r"(?m)^(CREATE DATABASE|USE) .*$", "", gzip.decompress(SCHEMA.read_bytes()).decode()))
        self.sql("".join(f"TRUNCATE {table};" for table in self.sql("SHOW TABLES LIKE 'dragon%'"))
                 + f"DELETE FROM tres_table WHERE id > 1000; UPDATE cluster_table SET creation_time = {START}")
        if self.days > DAYS_A_LOAD:
            self.drop_unused_indexes()
        for since in range(0, self.days, DAYS_A_LOAD):
            self.load(since, min(since + DAYS_A_LOAD, self.days))
        self.sql("ANALYZE TABLE dragon_job_table, dragon_step_table, dragon_assoc_usage_hour_table")
        complete.touch()

    def drop_unused_indexes(self) -> None:
        """Those on columns that no timed statement searches by. They would be two fifths of a long site's size."""
        self.sql("".join(self.sql("""
            SELECT concat('DROP INDEX `', index_name, '` ON ', table_name, ';') FROM information_schema.statistics
             WHERE table_schema = database() AND table_name IN ('dragon_job_table', 'dragon_step_table')
               AND seq_in_index = 1 AND column_name NOT IN ('job_db_inx', 'time_end')""")))

    def add_next_day(self) -> None:
        self.load(self.days, self.days + 1)

    def take_back_next_day(self) -> None:
        end = START + self.days * DAY
        last_key = self.size * self.days
        if self.workload != "mix":
            return
        self.sql("".join(f"DELETE FROM dragon_{table}_table WHERE job_db_inx > {last_key};" for table in ("job", "step"))
                 + "".join(f"DELETE FROM {table} WHERE mod_time > {end};" for table in self.sql("SHOW TABLES LIKE '%usage%'")))
        self.load(self.days, self.days)

    def load(self, since: int, until: int) -> None:
        subprocess.run([self.generator, self.workload, str(self.size), str(since), str(until)], cwd=self.folder, check=True)
        self.sql("DELETE FROM dragon_last_ran_table")
        for path in sorted(self.folder.glob("*.tsv")):
            with path.open() as rows:
                columns = ", ".join(f"`{name}`" for name in rows.readline().strip().split(","))
            quoted = str(path).replace("\\", "\\\\").replace("'", "''")
            # Without the checks, MariaDB builds the indexes of an empty table by sorting.
            settings, mode = ("", "REPLACE") if since else (", unique_checks = 0, foreign_key_checks = 0", "")
            self.sql(f"SET sql_mode = ''{settings};"
                     f"LOAD DATA INFILE '{quoted}' {mode} INTO TABLE {path.stem} IGNORE 1 LINES ({columns})")
            path.unlink()

    def dump(self) -> Path:
        path, partial = self.folder / "dump.sql.gz", self.folder / "dump.partial"
        if not path.exists():
            with partial.open("wb") as output:
                subprocess.run(["bash", "-o", "pipefail", "-c", '"$@" | gzip', "-", *self.server.client("mariadb-dump"), self.name],
                               stdout=output, check=True)
            partial.rename(path)
        return path
