"""Pseudonyms: their key, and everything that could give a person away."""

import hashlib
import hmac
import lzma
import shutil
from pathlib import Path

import harness
from harness import DAY, HOUR, T0

DATA = Path(__file__).resolve().parents[1] / "data"
USERS = ["alice", "bertil", "chandra", "dmitri", "esther", "farouk"]
SECRETS = "(?i)" + "|".join([*USERS, "thesis", "private-remark", r"\b4321\d\b"])
DAY_ONE = ("--period", "2026-04-01")


def pseudonym(key: str, name: str) -> str:
    return "u-" + hmac.new(key.encode(), name.encode(), hashlib.sha256).hexdigest()[:10]


def own_key(site: harness.Site) -> str:
    return site.ledger_sql("SELECT value FROM setting WHERE key = 'pseudonym_key'")[0]["value"]


class Pseudonyms(harness.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        awards = [{"id": "A", "accounts": ["alice", "physics"], "pi": "Bertil"}]
        site = cls.people = cls.empty_site(awards=awards)
        site.configure(inventory=[site.write("nodes.txt", "NodeName=a[1-2] Gres=gpu:8\n"
                                                          "PartitionName=chandra Nodes=a1\n")])
        site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=16")
        for number, user in enumerate(USERS):
            site.db.add_job(number + 1, T0, T0 + HOUR, "a1", "gres/gpu=1", user=user, job_name="thesis",
                            account="alice" if user == "alice" else "physics", wckey="thesis",
                            partition="chandra" if user == "chandra" else "gpu",
                            id_user=43210 + number, id_group=43210 + number)
        site.db.rolled_to(T0 + 2 * DAY)
        site.run("run")
        site.run("close", *DAY_ONE, "--reason", "private-remark")
        site.sql("UPDATE {cluster}_job_table SET time_end = time_end - 600 WHERE id_job = 1")
        site.run("run", "--full")

    def test_no_output_gives_a_person_or_the_key_away(self) -> None:
        site, key = self.people, own_key(self.people)
        self.assertRegex(key, "^[0-9a-f]{64}$")
        self.assertEqual(site.json("report", *DAY_ONE)["corrections"][0]["user"], "alice")
        calls = [("report", "--by", "job,user,account,partition,qos", "--format", form)
                 for form in ("table", "csv", "json")]
        calls += [("report", "--by", "user", "--user", "alice", "--format", "json"), ("export",),
                  ("statement", "--format", "json"), ("statement", "--award", "A")]
        for call in calls:
            self.assertRegex(site.run(*call, *DAY_ONE).stdout, SECRETS)
            result = site.run(*call, *DAY_ONE, "--pseudonyms")
            self.assertNotRegex(result.stdout + result.stderr, f"{SECRETS}|{key}", call)
            self.assertIn(pseudonym(key, "alice"), result.stdout, call)

    def test_no_file_of_the_evidence_does(self) -> None:
        site, folder = self.people, self.folder() / "bag"
        site.run("statement", *DAY_ONE, "--pseudonyms", "--evidence", folder)
        text = "".join(path.read_text() for path in folder.rglob("*") if path.is_file())
        self.assertNotRegex(text, f"{SECRETS}|{own_key(site)}")
        self.assertIn(pseudonym(own_key(site), "esther"), (folder / "data/jobs.csv").read_text())
        site.run("verify", folder)

    def test_a_user_who_comes_after_the_close_changes_only_the_corrections(self) -> None:
        site = self.empty_site()
        site.db.register(T0, "a1", "cpu=64,gres/gpu=16")
        site.db.add_job(1, T0, T0 + HOUR, "a1", "gres/gpu=1", user="alice", account="marlow")
        site.db.rolled_to(T0 + 2 * DAY)
        site.run("run")
        site.run("close", *DAY_ONE)
        site.db.add_job(2, T0 + DAY, T0 + DAY + HOUR, "a1", "gres/gpu=1", user="marlow", account="physics")
        site.db.add_job(3, T0, T0 + HOUR, "a1", "gres/gpu=1", user="nadia", account="nadia")
        site.run("run", "--full")
        asked = "report", *DAY_ONE, "--by", "account", "--pseudonyms"
        closed = site.json(*asked)
        self.assertEqual([row["account"] for row in closed["rows"] + closed["corrections"]],
                         ["marlow", pseudonym(own_key(site), "nadia")])
        self.assertNotRegex(str(site.json(*asked, "--restated")), "marlow|nadia")

    def test_the_order_of_rows_does_not_follow_the_names(self) -> None:
        key = "0123456789abcdef"
        self.people.configure(pseudonym_key_file=self.people.write("key", key))
        self.addCleanup(self.people.configure, pseudonym_key_file=None)
        shown = [row["user"] for row in self.people.rows("report", "--by", "user", "--pseudonyms")]
        by_name = [pseudonym(key, user) for user in USERS]
        self.assertCountEqual(shown, by_name)
        self.assertNotEqual(shown, by_name)

    def test_the_export_keeps_users_and_groups_apart(self) -> None:
        text = self.people.run("export", "--pseudonyms").stdout
        rows = [line.split("|") for line in text.splitlines()]
        self.assertEqual(len({int(row[field]) for row in rows for field in (7, 9)}), 2 * len(USERS))
        self.assertEqual(self.people.run("export", "--pseudonyms").stdout, text)

    def test_each_ledger_has_a_key_of_its_own_which_lasts(self) -> None:
        site = self.dump_site()
        site.run("run")
        before = site.rows("report", "--by", "user", "--pseudonyms")
        site.run("run", "--full")
        self.assertNotEqual(own_key(site), own_key(self.people))
        stored = site.ledger.read_bytes()
        site.ledger.chmod(0o444)
        self.assertEqual(site.rows("report", "--by", "user", "--pseudonyms"), before)
        self.assertEqual(site.ledger.read_bytes(), stored)

    def test_an_old_ledger_gets_its_key_with_the_upgrade(self) -> None:
        site = self.dump_site()
        with lzma.open(DATA / "format-1/ledger.db.xz") as packed, site.ledger.open("wb") as ledger:
            shutil.copyfileobj(packed, ledger)
        self.assertIn("gpuledger run", site.run("report", "--pseudonyms", expect=4).stderr)
        site.run("capture", site.write("none.txt", "No jobs in the system\n"))
        self.assertIn(pseudonym(own_key(site), "user1"), site.run("report", "--by", "user", "--pseudonyms").stdout)
