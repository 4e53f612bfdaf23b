"""The packages in build/, really installed, and set up as docs/guides/install.md says. See scripts/platforms."""

import json
import os
import re
import subprocess
import unittest

import harness
from harness import DAY, HOUR, PASSWORD, ROOT
from private_root import PrivateRoot

BILLING = """
currency: EUR
awards:
  - {id: SCI-1, funder: Alpha, accounts: [science], from: 2026-01-01, to: 2027-01-01}
rates:
  - {type: a100, from: 2026-01-01, weight: 4.0, price: "1.20"}
  - {type: h100, weight: 8, price: "2.75"}
"""
CONFIG, LEDGER = "etc/gpuledger/gpuledger.yaml", "var/lib/gpuledger/ledger.db"


class Installed(harness.TestCase):
    def setUp(self):
        self.source = self.site(server=self.own_server(tcp=True))
        self.recording = self.source.recording
        self.now = self.recording.end + HOUR
        self.root = PrivateRoot()
        self.addCleanup(self.root.close)
        self.root.run("getent", "passwd", "gpuledger", expect=2)

    def configure(self):
        """Edits the example that the installed package has."""
        text = (self.root / "usr/share/gpuledger/gpuledger.yaml").read_text()
        edits = {"socket: .*": f"host: 127.0.0.1\n  port: {self.source.db.server.port}",
                 "database: .*": f"database: {self.source.db.name}", "- command: scontrol": "- nodes.txt",
                 "# timezone: .*": f"timezone: {self.recording.timezone}"}
        for pattern, line in edits.items():
            text, count = re.subn(f"(?m)^( *){pattern}$", rf"\1{line}", text)
            self.assertEqual(count, 1, pattern)
        (self.root / CONFIG).write_text(text + BILLING)
        (self.root / "etc/gpuledger/nodes.txt").write_bytes(self.recording.inventory.read_bytes())
        self.root.run("install", "-m", "600", "-o", "gpuledger", "/dev/null", "/etc/gpuledger/password")
        (self.root / "etc/gpuledger/password").write_text(PASSWORD + "\n")

    def gpuledger(self, *arguments):
        return self.root.run("gpuledger", *arguments, user="gpuledger", SOURCE_DATE_EPOCH=self.now)

    def rows(self, *arguments):
        return json.loads(self.gpuledger(*arguments, "--format", "json"))["rows"]

    def run_service(self):
        """Runs the unit's command as the unit's user. Returns what it printed."""
        text = (self.root / "usr/lib/systemd/system/gpuledger.service").read_text()
        unit = dict(re.findall(r"(?m)^(\w+)=(.*)", text))
        return self.root.run(*unit["ExecStart"].split(), user=unit["User"], SOURCE_DATE_EPOCH=self.now)

    def assert_true_figures(self):
        rows = self.rows("report", "--by", "account", *self.recording.window)
        self.assertEqual(harness.sums(rows, "account"), self.recording.true_seconds("account"))

    def assert_removal_keeps_the_books(self, *command):
        kept = {name: (self.root / name).read_bytes() for name in (CONFIG, LEDGER)}
        self.root.run(*command)
        self.assertFalse((self.root / "usr/bin/gpuledger").exists())
        self.assertEqual({name: (self.root / name).read_bytes() for name in kept}, kept)
        self.assertEqual(self.root.run("stat", "-c", "%a %U %G", "/var/lib/gpuledger"), "750 gpuledger gpuledger\n")


class Rpm(Installed):
    def test_install_use_reinstall_and_remove(self):
        [package] = {*ROOT.glob("build/gpuledger-*.rpm")} - {*ROOT.glob("build/*.src.rpm")}
        rpm = "rpm", "--dbpath=/run/rpm"
        install = *rpm, "--upgrade", "--nodeps", self.root.take(package)
        self.root.run(*install)
        self.assertRegex(self.root.run("getent", "passwd", "gpuledger"), ":/var/lib/gpuledger:/usr/sbin/nologin\n")
        self.assertEqual(list((self.root / "etc/systemd/system").rglob("gpuledger*")), [])

        [deb] = ROOT.glob("build/gpuledger_*.deb")
        in_deb = re.findall(r"(?m)^-.* \.(?:/usr)?(/\S+)$", subprocess.check_output(["dpkg-deb", "-c", deb], text=True))
        listed = self.root.run(*rpm, "--query", "--list", "gpuledger").split()
        in_rpm = [name.removeprefix("/usr") for name in listed
                  if (self.root / name[1:]).is_file() and "/.build-id/" not in name]
        self.assertIn("/share/man/man1/gpuledger.1.gz", in_rpm)
        self.assertEqual(sorted(in_rpm), sorted(in_deb))

        self.configure()
        self.gpuledger("doctor")
        self.run_service()
        self.root.run(*install, "--replacepkgs")
        self.assert_true_figures()
        self.assert_removal_keeps_the_books(*rpm, "--erase", "gpuledger")


class Upgrade(Installed):
    def install(self, build):
        [package] = (ROOT / build).glob("gpuledger_*.deb")
        self.root.run("dpkg", "--install", self.root.take(package))
        self.assertIn(package.name.split("_")[1], self.gpuledger("--version"))

    def figures(self):
        window = self.recording.window
        commands = [("report", "--by", "job,node,type,basis"), ("report", "--by", "day,user,account"),
                    ("report", "--by", "award,type", "--cost"), ("reconcile",), ("reconcile", "--accounts")]
        return {command: self.rows(*command, *window) for command in commands}

    def assert_same_figures(self, before):
        """A later release may add fields."""
        for command, rows in self.figures().items():
            with self.subTest(command):
                self.assertTrue(rows)
                self.assertEqual([{key: row[key] for key in before[command][0]} for row in rows], before[command])

    def test_the_ledger_and_the_configuration_carry_over(self):
        self.install(os.environ["EARLIER_BUILD"])
        self.configure()
        self.run_service()
        self.gpuledger("capture", self.root.take(self.recording.file("scontrol-jobs.txt.gz")))
        digest = re.findall("[0-9a-f]{64}", self.gpuledger("close", "--period", "2026-03-28"))[-1]
        before = self.figures()
        files = {name: (self.root / name).read_bytes() for name in (CONFIG, LEDGER)}

        self.install("build")
        self.assertEqual(self.root.run("dpkg", "--verify", "gpuledger"), "")
        self.assert_same_figures(before)
        self.assertEqual({name: (self.root / name).read_bytes() for name in files}, files)

        self.now += DAY // 2
        self.gpuledger("doctor")
        self.run_service()
        self.assertEqual(self.run_service(), "")
        self.assert_same_figures(before)
        self.assert_true_figures()
        self.assertIn("1 closed period check out", self.gpuledger("verify"))
        self.assertEqual([(row["digest"], row["state"]) for row in self.rows("close", "--list")
                          if row["action"] == "close"], [(digest, "in force")])
        self.assert_removal_keeps_the_books("dpkg", "--purge", "gpuledger")


if __name__ == "__main__":
    unittest.main()
