"""The backup and the restore, with the commands that the guide gives."""

import os
import pwd
import re
import subprocess
from pathlib import Path

import harness

GUIDE = harness.ROOT / "docs/guides/backup-and-upgrade.md"
TOTAL = "SELECT sum(gpu_seconds) FROM usage_daily"


def commands_under(heading: str) -> str:
    return re.findall(rf"^## {heading}$.*?^```sh$(.*?)^```", GUIDE.read_text(), re.M | re.S)[0]


class Backup(harness.TestCase):
    def setUp(self) -> None:
        self.here = self.dump_site()
        self.backups = self.folder()
        self.here.run("run")
        self.total = self.here.ledger_sql(TOTAL)[0].popitem()[1]
        self.here.run("run")  # the query above has removed the log files
        self.follow("Back up")

    def follow(self, heading: str) -> None:
        script = commands_under(heading).replace("/var/lib/gpuledger", str(self.here.folder))
        script = script.replace("/backup", str(self.backups))
        script = re.sub("^gpuledger", str(harness.GPULEDGER), script, flags=re.M)
        subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.DEVNULL, env=harness.environment())

    def total_for_a_reader(self, ledger: Path) -> int:
        """What sqlite3 gives a user who may write neither to the files nor to their folder."""
        for path in ledger.parent.iterdir():
            path.chmod(0o444)
        ledger.parent.chmod(0o555)
        self.addCleanup(ledger.parent.chmod, 0o700)
        user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
        return int(subprocess.run(["sqlite3", "-readonly", "-init", os.devnull, ledger, TOTAL], user=user, check=True,
                                  stdout=subprocess.PIPE).stdout)

    def test_a_reader_can_query_the_ledger_and_the_copy(self) -> None:
        self.assertEqual((self.backups / "ledger.db").stat().st_mode & 0o007, 0)
        self.assertEqual(self.total_for_a_reader(self.here.ledger), self.total)
        self.assertEqual(self.total_for_a_reader(self.backups / "ledger.db"), self.total)

    def test_a_reader_can_query_a_restored_ledger(self) -> None:
        self.here.ledger.write_bytes(b"damaged")
        self.follow("Restore")
        self.assertEqual(self.total_for_a_reader(self.here.ledger), self.total)
