"""A throwaway MariaDB on a private socket. It needs mariadb-server-core and mariadb-client-core, and no privileges."""

import atexit
import functools
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OPTIONS = f"--defaults-file={ROOT / 'scripts/lib/throwaway.cnf'}"
READER = "gpuledger"
PASSWORD = "only-a-test-password"
START_SECONDS = 120


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """root has no password and only the socket. READER has PASSWORD, and SELECT on what create_database() makes.

    With `tcp` it also listens on 127.0.0.1:`port`. `options` go to mariadbd.
    """

    def __init__(self, tcp=False, options=()):
        # Not under TMPDIR, because a socket's path is limited to 107 bytes.
        self.folder = Path(tempfile.mkdtemp(prefix="gpuledger-db-", dir="/tmp"))
        self.socket = self.folder / "socket"
        self.port = free_port() if tcp else None
        self.process = None
        self.databases = 0
        atexit.register(self.close)
        self.password_file = self.folder / "password"
        self.password_file.touch(0o600)
        self.password_file.write_text(PASSWORD + "\n")
        self.common = [OPTIONS, f"--datadir={self.folder}/data", f"--tmpdir={self.folder}"]
        if os.geteuid() == 0:
            self.common.append(f"--user={getpass.getuser()}")
        network = [f"--port={self.port}", "--bind-address=127.0.0.1"] if tcp else ["--skip-networking"]
        self.options = [*network, *options]
        _run(["mariadb-install-db", *self.common, "--auth-root-authentication-method=normal", "--skip-test-db"])
        self.start()
        self.sql("DELETE FROM mysql.global_priv WHERE host <> 'localhost'; FLUSH PRIVILEGES;"
                 f"CREATE USER {READER} IDENTIFIED BY '{PASSWORD}'")

    def start(self):
        """Starts the server, or starts it again after kill(). Rows written just before a kill may be lost."""
        log = self.folder / "log"
        program = shutil.which("mariadbd", path=os.environ["PATH"] + ":/usr/sbin") or "mariadbd"
        with log.open("ab") as output:
            self.process = subprocess.Popen([program, *self.common, f"--socket={self.socket}", *self.options],
                                            stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        deadline = time.monotonic() + START_SECONDS
        while subprocess.run([*self.client(), "-e", "DO 1"], capture_output=True).returncode != 0:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"MariaDB did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def client(self, program="mariadb"):
        """The start of a command line that connects as root."""
        return [program, "--no-defaults", f"--socket={self.socket}", "--user=root", "--default-character-set=utf8mb4"]

    def sql(self, statements, database=None):
        """Runs text or bytes as root. Returns the rows as tuples of int, str or None."""
        data = statements if isinstance(statements, bytes) else statements.encode()
        output = _run([*self.client(), "--batch", "--skip-column-names", *([database] if database else [])], data)
        lines = output.decode(errors="replace").split("\n")[:-1]
        return [tuple(_value(field) for field in line.split("\t")) for line in lines]

    def create_database(self):
        self.databases += 1
        name = f"slurm{self.databases}"
        self.sql(f"CREATE DATABASE {name} CHARACTER SET latin1; GRANT SELECT ON {name}.* TO {READER}")
        return name


@functools.cache
def shared_server():
    """This process's server. A test that kills its server or needs TCP makes its own."""
    return Server()


def _value(field):
    if field == "NULL":
        return None
    return int(field) if field.removeprefix("-").isdecimal() else field


def _run(command, data=b""):
    result = subprocess.run(command, input=data, capture_output=True)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{result.stderr.decode(errors='replace')[-2000:]}")
    return result.stdout
