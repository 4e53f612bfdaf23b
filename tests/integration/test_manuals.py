"""The man pages and bash completion know every command, option and configuration key."""

import re
import subprocess
import textwrap

import harness
from harness import GPULEDGER, ROOT

COMMANDS = sorted(path.stem for path in (ROOT / "src/cli/commands").glob("*.c"))
OPTION = r"(?<![\w-])--[a-z][a-z-]*"


def sections(page):
    """The rendered page's text by the first word of each heading. A warning from the formatter fails the test."""
    result = subprocess.run(["man", "--warnings", "--local-file", ROOT / "docs/man" / page], capture_output=True,
                            text=True, env=harness.environment(LC_ALL="C", MANWIDTH=200, MAN_KEEP_FORMATTING=None))
    assert result.returncode == 0 and not result.stderr, result.stderr
    return dict(re.findall(r"^ {0,3}(\w+).*\n((?: {4}.*\n|\n)*)", result.stdout, re.M))


def options_of(command):
    return set(re.findall(rf"^  (?:-., )?({OPTION})", harness.gpuledger(command, "--help").stdout, re.M))


def complete(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))\n' \
             '_gpuledger "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
    result = subprocess.run(["bash", "-c", script, ROOT / "config/completion.bash", GPULEDGER, *words],
                            capture_output=True, text=True, check=True, env=harness.environment())
    assert not result.stderr, result.stderr
    return set(result.stdout.split())


class ManPages(harness.TestCase):
    def test_each_command_has_just_its_options(self):
        page = sections("gpuledger.1")
        common = set(re.findall(OPTION, page["COMMON"]))
        for command in COMMANDS:
            with self.subTest(command):
                self.assertIn("--config", options_of(command))
                self.assertEqual(set(re.findall(OPTION, page[command])) - common, options_of(command) - common)

    def test_each_configuration_key_is_described(self):
        code = "".join(path.read_text() for path in (ROOT / "src/config").glob("*.c"))
        keys = set(re.findall(r'"(\w+)"', "".join(re.findall(r"keys\[\] = \{(.*?)\}", code, re.S))))
        self.assertLessEqual({"ledger", "password_file", "gpu_hours"}, keys)
        bold = re.findall(r"^\.BR? (.*)", (ROOT / "docs/man/gpuledger.yaml.5").read_text(), re.M)
        self.assertEqual(keys - set(" ".join(bold).split()), set())

    def test_the_example_configuration_is_accepted(self):
        folder = self.folder()
        example = textwrap.dedent(sections("gpuledger.yaml.5")["EXAMPLE"])
        (folder / "gpuledger.yaml").write_text(example.replace("/var/lib/gpuledger", str(folder)))
        self.assertIn("no ledger", harness.gpuledger("report", "--config", folder / "gpuledger.yaml", expect=4).stderr)


class Completion(harness.TestCase):
    def test_commands(self):
        self.assertEqual(complete(""), {*COMMANDS, "--help", "--version"})

    def test_options(self):
        for command in COMMANDS:
            self.assertEqual(complete(command, "--"), options_of(command))

    def test_values(self):
        for words, expected in [
            (("rec",), {"reconcile"}),
            (("run", "--qu"), {"--quiet"}),
            (("nonsense", "--"), set()),
            (("findings", "--format", ""), {"table", "csv", "json"}),
            (("statement", "--format", "=", "h"), {"html"}),
            (("export", "--format", "="), {"xdmod"}),
            (("report", "--by", "node,a"), {"node,account", "node,award"}),
            (("reconcile", "--by", ""), {"day", "hour"}),
            (("report", "--period", "l"), {"last-month", "last-quarter", "last-year"}),
            (("report", "--config", ""), set()),
        ]:
            self.assertEqual(complete(*words), expected, words)
