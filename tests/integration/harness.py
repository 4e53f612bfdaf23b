"""What the integration tests share. $GPULEDGER names the binary; the default is build/gpuledger.

    class Totals(harness.TestCase):
        def test_a_recording(self):
            site = self.site("week-22.05")        # or dump_site(), which needs no server
            site.run("run")
            rows = site.rows("report", "--by", "account", *site.recording.window)
            self.assertEqual(harness.sums(rows, "account"), site.recording.true_seconds("account"))

        def test_rows_written_by_hand(self):
            site = self.empty_site()              # UTC, and no inventory
            site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=8")
            site.db.add_job(1, T0, T0 + 600, "a1", "gres/gpu=3")
            site.db.rolled_to(T0 + HOUR)
            site.run("run")                       # exits with 0: sreport lacks the hour, for a known cause
            site.run("close", expect=2)           # any other exit code fails the test

Run one module with `cd tests/integration && python3 -m unittest test_NAME`, or `scripts/test NAME`.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

from mariadb_server import PASSWORD, READER, ROOT, Server, shared_server
from recording import BUNDLED, TRACKED, Recording, sums
from slurm_database import BATCH, EXTERN, INTERACTIVE, Database

GPULEDGER = ROOT / os.environ.get("GPULEDGER", "build/gpuledger")
HOUR, DAY = 3600, 86400
T0 = 1775001600  # 2026-04-01T00:00:00 UTC, after the recordings' clusters were created
TIMEOUT_SECONDS = 300
# A sanitizer exits with 1 by default, which gpuledger uses for "a person should look".
SANITIZER_EXIT = 99


def environment(**changes):
    """The environment to run the binary in. A value of None removes the variable."""
    options = f"exitcode={SANITIZER_EXIT}:halt_on_error=1"
    # By default ASan keeps 256 MB of freed memory, and a fifth of a test's time goes into fresh pages for it.
    merged = {**os.environ, "ASAN_OPTIONS": options + ":quarantine_size_mb=16",
              "UBSAN_OPTIONS": options + ":print_stacktrace=1", "G_SLICE": "always-malloc",
              "G_DEBUG": "fatal-criticals", **changes}
    return {name: str(value) for name, value in merged.items() if value is not None}


def gpuledger(*arguments, expect=0, env=None, binary=None, text=True, **options):
    """Runs the binary and returns the CompletedProcess. Other keywords, such as `input`, go to subprocess.run().

    `expect` is the exit code that it must give. `env` holds changes to the environment.
    """
    command = [str(word) for word in (binary or GPULEDGER, *arguments)]
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT_SECONDS}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    if text:
        defaults.update(encoding="utf-8", errors="replace")
    result = subprocess.run(command, env=environment(**env or {}), **{**defaults, **options})
    if result.returncode != expect:
        raise AssertionError(f"{' '.join(command)} exited with {result.returncode}, not {expect}\n"
                             f"{(result.stdout or '')[-3000:]}\n{(result.stderr or '')[-6000:]}")
    return result


class Site:
    """A folder with a configuration and, after a run, a ledger. The source is `db`, or else the recording's dump."""

    def __init__(self, folder, recording, db=None, **settings):
        self.folder = folder
        self.recording = recording
        self.db = db
        self.config = folder / "gpuledger.yaml"
        self.ledger = folder / "ledger.db"
        self.settings = {"source": self.server_source() if db else {"dump": recording.dump}, "ledger": self.ledger,
                         "timezone": recording.timezone, "inventory": [recording.inventory]}
        self.configure(**settings)

    def server_source(self, **changes):
        """The `source` setting for `db`: over TCP if its server has a port. A value of None removes the key."""
        server = self.db.server
        address = {"host": "127.0.0.1", "port": server.port} if server.port else {"socket": server.socket}
        return _without_none({**address, "user": READER, "password_file": server.password_file,
                              "database": self.db.name, **changes})

    def configure(self, **settings):
        """Changes top-level keys of the configuration. A value of None removes the key."""
        self.settings = _without_none({**self.settings, **settings})
        self.write(self.config.name, "".join(f"{key}: {json.dumps(value, default=str, ensure_ascii=False)}\n"
                                             for key, value in self.settings.items()))

    def write(self, name, contents):
        """Puts text or bytes in the site's folder. Returns the path."""
        path = self.folder / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def sql(self, statements):
        """Runs SQL on slurmdbd's database: see Database.sql()."""
        return self.db.sql(statements)

    def dump(self, *options, name="dump.sql"):
        """Writes `db` with mariadb-dump. Returns the path."""
        self.db.flush()
        command = [*self.db.server.client("mariadb-dump"), *options, self.db.name]
        return self.write(name, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def run(self, command, *arguments, **options):
        """`gpuledger COMMAND --config ... ARGUMENTS`, in the site's folder: see gpuledger()."""
        if self.db:
            self.db.flush()
        return gpuledger(command, "--config", self.config, *arguments, **{"cwd": self.folder, **options})

    def start(self, command, *arguments, env=None, **options):
        """As run(), but returns the Popen at once. The caller waits for it and checks its exit code."""
        if self.db:
            self.db.flush()
        words = [str(word) for word in (GPULEDGER, command, "--config", self.config, *arguments)]
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(words, env=environment(**env or {}), **{**defaults, **options})

    def json(self, command, *arguments, **options):
        return json.loads(self.run(command, *arguments, "--format", "json", **options).stdout)

    def rows(self, command, *arguments, **options):
        return self.json(command, *arguments, **options)["rows"]

    def ledger_sql(self, statement, parameters=()):
        """Runs and commits one statement on the ledger. Returns the rows as dicts."""
        with contextlib.closing(sqlite3.connect(f"{self.ledger.as_uri()}?mode=rw", uri=True)) as ledger, ledger:
            ledger.row_factory = sqlite3.Row
            return [dict(row) for row in ledger.execute(statement, parameters)]


class TestCase(unittest.TestCase):
    """What the class methods make lasts until the class ends, so setUpClass can call them too.

    `settings` are top-level keys of the configuration.
    """

    maxDiff = None

    @classmethod
    def folder(cls):
        path = Path(tempfile.mkdtemp(prefix="gpuledger-test-"))
        cls.addClassCleanup(shutil.rmtree, path, ignore_errors=True)
        return path

    @classmethod
    def own_server(cls, tcp=False, options=()):
        """A server that the test may kill, to pass to site() or empty_site()."""
        server = Server(tcp, options)
        cls.addClassCleanup(server.close)
        return server

    @classmethod
    def site(cls, name="week-22.05", server=None, **settings):
        """A recording, loaded into a fresh database."""
        recording = Recording(name)
        return Site(cls.folder(), recording, Database(server or shared_server(), recording), **settings)

    @classmethod
    def dump_site(cls, name="week-22.05", **settings):
        """A recording, read from its dump."""
        return Site(cls.folder(), Recording(name), **settings)

    @classmethod
    def empty_site(cls, schema="week-22.05", server=None, **settings):
        """A recording's tables with its cluster and QOS, but no GPU TRES, associations, jobs, events or usage."""
        recording = Recording(schema)
        db = Database(server or shared_server(), recording, empty=True)
        return Site(cls.folder(), recording, db, **{"timezone": "UTC", "inventory": None, **settings})


def _without_none(mapping):
    return {key: value for key, value in mapping.items() if value is not None}
