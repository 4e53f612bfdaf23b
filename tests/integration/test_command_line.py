"""What all commands share: help, arguments, exit codes and the progress bar."""

import os
import pty
import re

import harness


class CommandLine(harness.TestCase):
    def test_every_command_has_help_with_examples(self):
        commands = re.findall(r"^  (\w+)  +[A-Z]", harness.gpuledger("--help").stdout, re.M)
        self.assertLessEqual({"run", "report", "reconcile", "findings", "explain", "capture", "occupancy", "statement",
                              "close", "reopen", "verify", "doctor", "export"}, set(commands))
        for command in commands:
            self.assertIn(f"  gpuledger {command}", harness.gpuledger(command, "--help").stdout.split("Options")[-1])
        self.assertRegex(harness.gpuledger("--version").stdout, r"^gpuledger \d+\.\d+\.\d+\n$")

    def test_bad_arguments_exit_2_with_cause_and_fix_and_touch_nothing(self):
        site = self.dump_site()
        cases = {
            ("run", "--from", "2026-03-29", "--to", "2026-03-28"): "reversed",
            ("run", "--from", "soon"): "--from",
            ("run", "--period", "2026-03", "--to", "2026-04-01"): "--period",
            ("run", "--cluster", "nowhere"): "unknown cluster 'nowhere'",
            ("run", "--password=secret"): "--password",
            ("run", "extra"): "too many",
            ("report", "--format", "docx"): "unknown format 'docx'",
            ("close",): "needs a period",
            ("frobnicate\x1b[2J",): "unknown command",
        }
        for arguments, cause in cases.items():
            with self.subTest(arguments):
                message = site.run(*arguments, expect=2).stderr
                self.assertIn(cause, message)
                self.assertIn("\nhint: ", message)
                self.assertNotRegex(message, "secret|\x1b")
                self.assertFalse(site.ledger.exists())

    def test_untracked_gpus_are_refused(self):
        site = self.empty_site()
        site.db.register(harness.T0, "a1", "cpu=8")
        site.db.add_job(1, harness.T0, harness.T0 + 60, "a1", "cpu=1")
        self.assertIn("AccountingStorageTRES", site.run("run", expect=3).stderr)
        for site in self.site("untracked-26.05"), self.dump_site("untracked-26.05"):
            self.assertIn("not tracked", site.run("run", expect=3).stderr)
            self.assertFalse(site.ledger.exists())

    def test_output_never_replaces_the_ledger_and_a_failed_write_exits_4(self):
        site = self.dump_site()
        site.run("run")
        site.run("report", "--output", site.ledger, expect=2)
        with open("/dev/full", "w") as full:
            site.run("report", stdout=full, expect=4)

    def test_nothing_depends_on_the_zone_or_locale_of_the_process(self):
        site = self.dump_site()
        site.run("run", env={"TZ": "Pacific/Auckland"})
        site.configure(awards=[{"id": "A", "accounts": ["ml"], "from": "2026-03-29", "last_day": "2026-03-30"}])
        report = "report", "--by", "day,award"
        expected = site.run(*report).stdout
        site.configure(timezone=None)
        self.assertEqual(site.run(*report, env={"TZ": "Asia/Tokyo", "LC_ALL": "C"}).stdout, expected)

    def test_a_progress_bar_shows_only_on_a_terminal(self):
        site = self.dump_site()
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        site.run("run", stderr=terminal)
        os.close(terminal)
        self.assertRegex(os.read(reader, 65536).decode(), r"Reading +\[[# ]+\] +\d+%")
        self.assertEqual(site.run("run").stderr, "")
