"""A throwaway MySQL from the folder $MYSQL_BIN, with the interface of mariadb_server.Server."""

import getpass
import os
import subprocess
import tempfile
import time
from pathlib import Path

from mariadb_server import PASSWORD, READER, START_SECONDS, Server, free_port

BIN = Path(os.environ["MYSQL_BIN"])


class MySql(Server):
    """It always listens on 127.0.0.1 too. READER logs in by MySQL's default method, caching_sha2_password."""

    def __init__(self, tcp=True, options=()):
        self.folder = Path(tempfile.mkdtemp(prefix="gpuledger-db-", dir="/tmp"))
        self.socket, self.port = self.folder / "socket", free_port()
        self.process, self.databases = None, 0
        self.password_file = self.folder / "password"
        self.password_file.touch(0o600)
        self.password_file.write_text(PASSWORD + "\n")
        self.command = [BIN / "mysqld", "--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}",
                        f"--user={getpass.getuser()}", f"--socket={self.socket}", f"--port={self.port}",
                        "--bind-address=127.0.0.1", "--loose-mysqlx=OFF", "--innodb-flush-log-at-trx-commit=0",
                        "--innodb-flush-method=nosync", "--innodb-file-per-table=OFF", "--sync-binlog=0", *options]
        try:
            subprocess.run([*self.command, "--initialize-insecure"], check=True, capture_output=True)
            self.start()
            self.sql(f"CREATE USER {READER} IDENTIFIED WITH caching_sha2_password BY '{PASSWORD}'")
        except BaseException:
            self.close()
            raise

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        deadline = time.monotonic() + START_SECONDS
        while subprocess.run([*self.client(), "-e", "DO 1"], capture_output=True).returncode != 0:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"MySQL did not start:\n{log.read_text()}")
            time.sleep(0.2)

    def client(self, program="mariadb"):
        return super().client(BIN / {"mariadb": "mysql", "mariadb-dump": "mysqldump"}[program])
