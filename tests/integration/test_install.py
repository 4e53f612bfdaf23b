"""make install, make deb, the systemd units and the cron file."""

import re
import shlex
import shutil
import subprocess
import unittest

import harness
from harness import GPULEDGER, ROOT


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


class Installing(harness.TestCase):
    def make(self, *arguments):
        """Packs the binary under test, in a build folder of its own, without compiling it again."""
        build = self.folder()
        binary = shutil.copy(GPULEDGER, build / "gpuledger")
        call("make", "-C", ROOT, f"BUILD={build}", f"--old-file={binary}", *arguments, umask=0o077)
        return build

    def test_install_and_uninstall_honour_prefix_and_destdir(self):
        stage = self.folder() / "a stage"
        places = (f"DESTDIR={stage}", "PREFIX=/opt/gl")
        self.make("install", *places)
        self.assertEqual([path for path in files_under(stage) if not path.startswith("opt/gl/share/doc/")], [
            "opt/gl/bin/gpuledger",
            "opt/gl/lib/systemd/system/gpuledger.service",
            "opt/gl/lib/systemd/system/gpuledger.timer",
            "opt/gl/share/bash-completion/completions/gpuledger",
            "opt/gl/share/gpuledger/alerts.yml",
            "opt/gl/share/gpuledger/dashboard.json",
            "opt/gl/share/gpuledger/gpuledger.cron",
            "opt/gl/share/gpuledger/gpuledger.yaml",
            "opt/gl/share/man/man1/gpuledger.1",
            "opt/gl/share/man/man5/gpuledger.yaml.5"])
        self.assertIn("\nExecStart=/opt/gl/bin/gpuledger run",
                      (stage / "opt/gl/lib/systemd/system/gpuledger.service").read_text())
        self.assertIn("\nPATH=/opt/gl/bin:", (stage / "opt/gl/share/gpuledger/gpuledger.cron").read_text())
        self.make("uninstall", *places)
        self.assertEqual(files_under(stage), [])

    def test_the_package_runs_the_main_job_outside_the_checkout(self):
        (package,) = self.make("deb").glob("gpuledger_*.deb")
        depends = call("dpkg-deb", "--field", package, "Depends").stdout
        for needed in ("libglib2.0-0", "libmariadb3", "libsqlite3-0", "libyaml-0-2", "libjansson4", "tzdata"):
            self.assertIn(needed, depends)
        for entry in call("dpkg-deb", "--contents", package).stdout.splitlines():
            self.assertRegex(entry, r"^(.rwxr-xr-x|-rw-r--r--) root/root")

        root = self.folder()
        call("dpkg-deb", "--extract", package, root)
        site = self.site()
        installed = {"binary": root / "usr/bin/gpuledger"}
        site.run("run", **installed)
        rows = site.rows("report", "--by", "account", *site.recording.window, **installed)
        self.assertEqual(harness.sums(rows, "account"), site.recording.true_seconds("account"))

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_systemd_accepts_the_units(self):
        prefix = self.folder()
        self.make("install", f"PREFIX={prefix}")
        result = call("systemd-analyze", "verify", "--man=no", *(prefix / "lib/systemd/system").iterdir())
        # A misspelt key is only a warning.
        self.assertNotIn("gpuledger", result.stderr)

    def test_the_scheduled_commands_work_and_then_keep_quiet(self):
        site = self.dump_site("busy-22.05")
        captures = site.write("jobs.txt", site.recording.bytes("scontrol-jobs.txt.gz"))
        site.configure(scontrol_command=["sh", "-c", f"cat {shlex.quote(str(captures))}"])
        site.run("run")
        schedules = (ROOT / "config/gpuledger.cron").read_text() + (ROOT / "config/systemd/gpuledger.service").read_text()
        commands = re.findall(r".*gpuledger (\w+ .*)--config /etc/gpuledger/gpuledger.yaml$", schedules, re.M)
        self.assertEqual([command.split()[0] for command in commands], ["run", "capture", "run"])
        for command in commands:
            result = site.run(*command.split())
            self.assertEqual(result.stdout + result.stderr, "", command)
