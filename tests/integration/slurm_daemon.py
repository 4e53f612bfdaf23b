"""A real slurmdbd with its own munged and MariaDB, in a temporary folder. It needs no privileges."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from mariadb_server import PASSWORD, READER, START_SECONDS, Server, free_port
from slurm_database import CHOICE_OF_DATABASE, Database

PATH = os.environ["PATH"] + ":/usr/sbin"
DATABASE = "slurm_acct_db"
# Slurm's daemons cannot be given an address. NoInAddrAny binds them to the host name's, which is usually loopback.
ADDRESS = socket.gethostbyname(socket.gethostname())


class LiveDatabase(Database):
    """One cluster in the tables that slurmdbd itself created."""

    def __init__(self, server, cluster):
        self.server, self.cluster, self.name, self.pending = server, cluster, DATABASE, []


class Slurmdbd:
    """Runs in UTC. Skips the test if Slurm is not installed. `env` makes Slurm's commands talk to this daemon."""

    server_class = Server

    def __init__(self, *settings, recording=None):
        """`settings` are further lines of slurmdbd.conf. It starts with the database of `recording`, if given."""
        for program in "munged", "slurmdbd", "sacctmgr", "sreport":
            if not shutil.which(program, path=PATH):
                raise unittest.SkipTest(f"{program} is not installed")
        self.folder = Path(tempfile.mkdtemp(prefix="gpuledger-slurm-", dir="/tmp"))
        self.env = {"PATH": PATH, "TZ": "UTC", "SLURM_CONF": str(self.folder / "slurm.conf")}
        self.processes = {}
        self.server = self.server_class(tcp=True)
        try:
            self.server.sql(f"CREATE DATABASE {DATABASE}; GRANT SELECT ON {DATABASE}.* TO {READER};"
                            f"CREATE USER slurm IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON {DATABASE}.* TO slurm")
            if recording:
                self.server.sql(CHOICE_OF_DATABASE.sub(b"", recording.bytes(recording.dump.name)), DATABASE)
                self.server.sql(f"UPDATE {recording.cluster}_last_ran_table SET hourly_rollup = unix_timestamp(),"
                                " daily_rollup = unix_timestamp(), monthly_rollup = unix_timestamp()", DATABASE)
            self._write_files(settings)
            self._spawn("munged", "--foreground", "--force", *(f"--{option}={self.folder}/munge.{option}" for option in
                                                               ("key-file", "socket", "pid-file", "seed-file")))
            self.wait_until((self.folder / "munge.socket").exists, "munged to start")
            self.start()
        except BaseException:
            self.close()
            raise

    def start(self):
        """At its start slurmdbd reads the TRES, and rolls up whatever last_ran_table says is due."""
        self._spawn("slurmdbd", "-D")
        self.wait_until(lambda: self._call("sacctmgr", "-n", "show", "tres").returncode == 0, "slurmdbd to start")

    def stop(self):
        self._end("slurmdbd")

    def close(self):
        for program in reversed(list(self.processes)):
            self._end(program)
        self.server.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def add_cluster(self, name):
        self.run("sacctmgr", "-i", "add", "cluster", name)
        return LiveDatabase(self.server, name)

    def run(self, *command):
        """Runs one of Slurm's commands. Returns what it printed."""
        result = self._call(*command)
        if result.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def wait_until(self, is_ready, what):
        deadline = time.monotonic() + START_SECONDS
        while not is_ready():
            if time.monotonic() > deadline or any(process.poll() is not None for process in self.processes.values()):
                raise RuntimeError(f"gave up waiting for {what}:\n{(self.folder / 'log').read_text()[-4000:]}")
            time.sleep(0.1)

    def _call(self, *command):
        return subprocess.run(command, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=START_SECONDS)

    def _spawn(self, program, *arguments, name=None):
        with (self.folder / "log").open("ab") as log:
            self.processes[name or program] = subprocess.Popen([program, *arguments], env=self.env, cwd=self.folder,
                                                               stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _end(self, program):
        process = self.processes.pop(program)
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def _write_files(self, settings):
        port, munge = free_port(), self.folder / "munge.socket"
        shared = [f"SlurmUser={getpass.getuser()}", f"AuthInfo=socket={munge}"]
        files = {
            "munge.key-file": [os.urandom(64).hex()],
            "slurm.conf": [*shared, "ClusterName=none", "SlurmctldHost=localhost", f"SlurmctldPort={free_port()}",
                           "AccountingStorageType=accounting_storage/slurmdbd", f"AccountingStorageHost={ADDRESS}",
                           f"AccountingStoragePort={port}", f"AccountingStoragePass={munge}"],
            "slurmdbd.conf": [*shared, "DbdHost=localhost", f"DbdPort={port}", "CommunicationParameters=NoInAddrAny",
                              f"PidFile={self.folder}/slurmdbd.pid", "StorageType=accounting_storage/mysql",
                              "StorageHost=127.0.0.1", f"StoragePort={self.server.port}", "StorageUser=slurm",
                              f"StoragePass={PASSWORD}", f"StorageLoc={DATABASE}", *settings],
        }
        for name, lines in files.items():
            (self.folder / name).touch(0o600)
            (self.folder / name).write_text("\n".join(lines) + "\n")
