"""The SQLite whose shell $SQLITE names accepts the schema, every view and every named statement."""

import lzma
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SQL = Path(__file__).resolve().parents[2] / "sql"
SCHEMA = "".join((SQL / f"schema/{part}.sql").read_text() for part in ("facts", "derived", "audit", "views"))


def format_1_schema():
    with tempfile.NamedTemporaryFile() as ledger:
        Path(ledger.name).write_bytes(lzma.decompress((SQL.parent / "tests/data/format-1/ledger.db.xz").read_bytes()))
        return subprocess.check_output([os.environ["SQLITE"], "-batch", ledger.name, ".schema"], text=True)


def sqlite(script, schema=SCHEMA):
    """Returns what it printed, and its errors."""
    result = subprocess.run([os.environ["SQLITE"], "-batch"], input=schema + script, capture_output=True, text=True)
    return result.stdout, result.stderr


def named_statements():
    for path in sorted(SQL.glob("*.sql")):
        if path.name != "slurmdbd.sql":
            _, *parts = re.split(r"(?m)^-- name: (\w+)\n", path.read_text())
            for name, text in zip(parts[::2], parts[1::2]):
                yield f"{path.stem}_{name}", re.sub(r"(?m)^--.*\n", "", text)


def explained(text):
    """EXPLAIN prepares a statement without running it. Only the C code knows {columns}, so others stand for them."""
    # An INSERT may name a column twice, so it repeats one that both its tables have.
    shared = "job" if "holding" in text else "cluster"
    text = text.replace("{columns}", shared if "INSERT" in text else "*")
    return "".join(f"EXPLAIN {statement};\n" for statement in re.split(r"(?m);$", text) if statement.strip())


class Statements(unittest.TestCase):
    def test_every_named_statement(self):
        statements = dict(named_statements())
        self.assertGreater(len(statements), 100)
        for name, text in statements.items():
            with self.subTest(name):
                program, errors = sqlite(explained(text), format_1_schema() if "format_1" in name else SCHEMA)
                self.assertEqual(errors, "")
                self.assertIn("Halt", program)

    def test_every_view(self):
        """A view's names are not looked up until it is used."""
        views = sqlite("SELECT name FROM sqlite_master WHERE type = 'view';")[0].split()
        self.assertIn("usage_daily", views)
        self.assertEqual(sqlite("".join(f"SELECT * FROM {view};\n" for view in views))[1], "")

    def test_a_newer_feature_is_refused(self):
        """iif() came with 3.32."""
        self.assertIn("no such function", sqlite(explained("SELECT iif(1, 2, 3), {columns} FROM job;"))[1])


if __name__ == "__main__":
    unittest.main()
