"""Evidence folders: what they hold and keep to themselves, what `verify DIR` catches, and an auditor's rebuild."""

import csv
import functools
import hashlib
import json
import os
import random
import re
import resource
import shlex
import shutil
import subprocess
import time
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Callable

import harness
from harness import DAY, HOUR, T0

AUDIT_GUIDE = Path(__file__).resolve().parents[2] / "docs/guides/audits.md"
AWARDS = [{"id": "SCI-1", "title": "Matter: \"dense\" #1", "funder": "Alpha", "accounts": ["science"],
           "gpu_hours": 5000},
          {"id": "BIO-2", "funder": "Gamma", "accounts": ["biology"], "from": "2026-03-30", "to": "2026-04-01"},
          {"id": "ML-3", "funder": "Beta", "accounts": ["ml"]}]
RATES = [{"type": "a100", "weight": 4, "price": "1.20"},
         {"type": "a100", "from": "2026-03-31", "weight": "3.5", "price": "1.0125"},
         {"type": "p40"}, {"gres": "shard", "weight": "0.2", "price": "0.05"}]
Line = dict[str, str]


def write_bag(site: harness.Site, *arguments: str) -> Path:
    bag = site.folder / f"bag-{len(list(site.folder.glob('bag-*')))}"
    site.run("statement", *arguments, "--evidence", bag)
    return bag


def lines_of(bag: Path) -> list[Line]:
    with (bag / "data/jobs.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def text_of(bag: Path) -> str:
    return "".join(path.read_text() for path in bag.rglob("*") if path.is_file())


def seconds_by(lines: list[Line], key: str) -> Counter:
    sums: Counter = Counter()
    for line in lines:
        sums[line[key]] += int(line["gpu_seconds"])
    return +sums


def statement_of(bag: Path) -> dict:
    return json.loads((bag / "data/statement.json").read_text(), parse_float=Decimal)


def verify_alone(bag: Path, *options: str, expect: int = 0) -> str:
    return harness.gpuledger("verify", bag, *options, expect=expect, cwd="/",
                             env={"GPULEDGER_CONFIG": None}).stdout


def renew(bag: Path, manifest: str, files: list[Path]) -> None:
    (bag / manifest).write_text("".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(bag)}\n"
                                        for path in files))


def renew_tag_manifest(bag: Path) -> None:
    renew(bag, "tagmanifest-sha256.txt", [path for path in bag.glob("*.txt") if not path.name.startswith("tag")])


def renew_manifests(bag: Path) -> None:
    renew(bag, "manifest-sha256.txt", [path for path in (bag / "data").rglob("*") if path.is_file()])
    renew_tag_manifest(bag)


def replacing(name: str, pattern: str, new: str) -> Callable[[Path], None]:
    def edit(bag: Path) -> None:
        text, count = re.subn(pattern, new, (bag / name).read_bytes().decode(), count=1)
        assert count == 1, pattern
        (bag / name).write_bytes(text.encode())
    return edit


def rebuild(bag: Path, dump: Path, work: Path, without: str = "", expect: int = 0) -> str:
    """Does what the folder's README tells an auditor to do, with the configuration's key `without` emptied."""
    shutil.copytree(bag / "data/rebuild", work)
    shutil.copy(dump, work / "dump.sql")
    for config in work.glob("*.yaml"):
        config.write_text(re.sub(rf"(?m)^{without}:\n(  - .*\n)*", "", config.read_text()))
    *steps, last = re.findall(r"^    gpuledger (.*)", (bag / "data/README.txt").read_text(), re.M)
    for step in steps:
        if not without or not step.startswith(without):
            harness.gpuledger(*shlex.split(step), cwd=work)
    return harness.gpuledger(*shlex.split(last.replace("$BAG", str(bag))), cwd=work, expect=expect).stdout


class Week(harness.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        site = cls.week = cls.dump_site(awards=AWARDS, rates=RATES, currency="EUR")
        site.run("capture", site.recording.dump.with_name("scontrol-jobs.txt.gz"))
        site.run("run")
        cls.window = ("--from", "2026-03-27", "--to", "2026-04-02")
        site.run("close", *cls.window, "--reason", "job 9 of user7 in ml")
        cls.facility = write_bag(site, *cls.window)

    def copy(self) -> Path:
        return shutil.copytree(self.facility, self.folder() / "evidence")

    def test_the_lines_equal_the_truth_and_add_up_to_the_statement(self) -> None:
        bag = write_bag(self.week, *self.week.recording.window)
        lines, statement = lines_of(bag), statement_of(bag)
        for key in ("account", "user", "node"):
            self.assertEqual(seconds_by(lines, key), +Counter(self.week.recording.true_seconds(key)))
        for key in ("award", "type", "month"):
            stated = Counter({row[key] or "": row["gpu_seconds"] for row in statement[f"by_{key}"]})
            self.assertEqual(seconds_by(lines, key), +stated)
        for column in ("cost", "weighted_hours"):
            total = sum(Decimal(line[column] or 0) for line in lines)
            self.assertEqual(Decimal(total).quantize(Decimal("0.01"), ROUND_HALF_UP), statement[column])
        subprocess.run(["sha256sum", "--quiet", "--strict", "-c", "manifest-sha256.txt", "tagmanifest-sha256.txt"],
                       cwd=bag, check=True)
        sizes = [path.stat().st_size for path in (bag / "data").rglob("*") if path.is_file()]
        self.assertIn(f"Payload-Oxum: {sum(sizes)}.{len(sizes)}\n", (bag / "bag-info.txt").read_text())
        self.assertIn("not compared with a ledger", verify_alone(bag))
        self.assertIn("agrees with the ledger", self.week.run("verify", bag).stdout)

    def test_a_narrower_scope_tells_nothing_of_the_others(self) -> None:
        for scope in (("--award", "SCI-1"), ("--funder", "alpha")):
            bag = write_bag(self.week, *scope, "--from", "2026-03-30", "--to", "2026-04-01")
            text = text_of(bag)
            self.assertEqual(set(seconds_by(lines_of(bag), "account")), {"physics"})
            self.assertNotRegex(text, r"biology|\bml\b|industry|BIO-2|ML-3|Beta|Gamma|job 9")
            self.assertEqual(set(re.findall(r"user\d", text)), {line["user"] for line in lines_of(bag)})
            self.week.run("verify", bag)

    def test_changed_missing_and_extra_files_are_caught(self) -> None:
        for name in sorted(str(path.relative_to(self.facility)) for path in self.facility.rglob("*.*")):
            bag = self.copy()
            with (bag / name).open("a") as file:
                file.write("x\n")
            self.assertIn(name, verify_alone(bag, expect=1))
            (bag / name).unlink()
            self.assertIn(f"{name} is missing", verify_alone(bag, expect=1))
        for name in ("more.txt", "data/more.txt", "data/rebuild/.more"):
            bag = self.copy()
            (bag / name).write_text("x")
            self.assertIn(f"{name} is in no manifest", verify_alone(bag, expect=1))
            renew_manifests(bag)
            self.assertIn(f"{name} does not belong", verify_alone(bag, expect=1))

    def test_renewed_manifests_hide_no_change_to_the_sums(self) -> None:
        jobs, statement = "data/jobs.csv", "data/statement.json"
        cases = [
            (replacing(jobs, r"\n(.*,gpu,a100,.*\n)", r"\n\1\1"), "in all: the statement has gpu_seconds"),
            (replacing(jobs, r"\n.*,shard,.*\n", "\n"), "in all: the statement has shard_seconds"),
            (replacing(jobs, r",user1,", ",user2,"), "by_user 'user1'"),
            (replacing(jobs, r",user1,", ",nobody,"), "by_user 'nobody'"),
            (replacing(jobs, r",ML-3,", ",SCI-1,"), "by_award 'ML-3'"),
            (replacing(jobs, r":00,(\d+),0,0,", r":00,1\1,0,0,"), "not its count times its duration"),
            (replacing(jobs, r",4,1.2,", ",4,1.3,"), "do not follow from its seconds"),
            (replacing(jobs, r",gpu_seconds,", ",seconds,"), "lacks some of its columns"),
            (replacing(jobs, r",user1,", ',us"er1,'), "quote out of place"),
            (replacing(jobs, r",user1,", ","), "other columns"),
            (replacing(statement, r'"cost": ', '"cost": 1'), "in all: the statement has cost"),
            (replacing(statement, r'"price": 1.2', '"price": 1.1'), "charges for gpu 'a100'"),
            (replacing(statement, r"^\{", "["), "data/statement.json:"),
            (replacing("data/terms.json", r'"price": "1.2"', '"price": "1"'), "not those of terms.json"),
            (replacing("data/statement.html", r'id="cost">', 'id="cost">1'), "does not show the cost"),
            (lambda bag: (bag / jobs).unlink(), "data/jobs.csv is missing"),
            (lambda bag: (bag / "data/rebuild/nodes-1.txt").unlink(), "data/rebuild/nodes-1.txt is missing")]
        for edit, message in cases:
            bag = self.copy()
            edit(bag)
            renew_manifests(bag)
            self.assertIn(message, verify_alone(bag, expect=1))

    def test_the_ledger_catches_what_adds_up(self) -> None:
        digest = statement_of(self.facility)["digest"]
        cases = [(replacing("data/jobs.csv", r",a01,", ",a02,"), "are not the ledger's"),
                 (replacing("data/jobs.csv", r"job_db_inx=", "job_db_inx=9"), "are not the ledger's"),
                 (replacing("data/jobs.csv", r"(job_db_inx=\d+,)", r"\1x"), "another user, account or job name"),
                 (replacing("data/statement.json", digest, "0" * 64), "no closed period with the statement's digest"),
                 (replacing("data/statement.json", r'"used_gpu_seconds": ', '"used_gpu_seconds": 1'), "grants:"),
                 (replacing("data/statement.json", r'"down_gpu_seconds": \d+', '"down_gpu_seconds": 7'), "capacity"),
                 (replacing("data/terms.json", r'"5000"', '"6000"'), "the awards of terms.json")]
        for edit, message in cases:
            bag = self.copy()
            edit(bag)
            renew_manifests(bag)
            self.week.run("verify", "--no-ledger", bag)
            self.assertIn(message, self.week.run("verify", bag, expect=1).stdout)
        verify_alone(self.facility, "--digest", digest)
        self.assertIn("names no closed period", verify_alone(self.facility, "--digest", "0" * 64, expect=1))

    def test_nothing_outside_the_folder_is_read(self) -> None:
        bag = self.copy()
        outside = bag.parent / "pipe"
        os.mkfifo(outside)  # to open it would hang
        manifest = (bag / "manifest-sha256.txt").read_text()
        for path in (outside, "../pipe", "data/../../pipe"):
            (bag / "manifest-sha256.txt").write_text(f"{manifest}{'0' * 64}  {path}\n")
            renew_tag_manifest(bag)
            self.assertIn("outside the folder", verify_alone(bag, expect=1))
        (bag / "data/jobs.csv").unlink()
        (bag / "data/jobs.csv").symlink_to(outside)
        (bag / "data/above").symlink_to(bag.parent)
        self.assertRegex(verify_alone(bag, expect=1), "data/above is a link.*\ndata/jobs.csv is a link")

    def test_another_folder_is_not_taken_for_a_damaged_one(self) -> None:
        for path in ("absent", "data", "bagit.txt", ".."):
            self.assertIn("not an evidence folder", self.week.run("verify", self.facility / path, expect=2).stderr)

    def test_an_output_file_cannot_spoil_the_folder(self) -> None:
        bag = self.folder() / "bag"
        self.week.run("statement", "--evidence", bag, "--output", bag / "copy.html", expect=4)
        self.assertFalse(bag.exists())
        self.week.run("statement", "--evidence", bag, "--output", bag.with_name("copy.html"))
        self.assertIn('id="cost"', bag.with_name("copy.html").read_text())
        verify_alone(bag)

    def test_an_auditor_rebuilds_the_figures_from_a_dump(self) -> None:
        dump = self.week.recording.dump
        for bag in (self.facility, write_bag(self.week, *self.window, "--pseudonyms")):
            work = self.folder() / "work"
            self.assertIn("agrees with the ledger", rebuild(bag, dump, work))
        rebuilt = harness.gpuledger("statement", "-c", work / "gpuledger.yaml", *self.window, "--format", "json")
        for section in ("cost", "by_type", "by_award", "by_user", "charges", "grants", "capacity_by_node", "evidence"):
            self.assertEqual(json.loads(rebuilt.stdout, parse_float=Decimal)[section],
                             statement_of(self.facility)[section])
        for part in ("capture", "inventory", "rates"):
            self.assertIn("not the ledger's", rebuild(self.facility, dump, self.folder() / "work", part, expect=1))

    def test_damaged_rebuild_files_are_refused_with_their_place(self) -> None:
        for name, pattern, new, place in (("captures-1.jsonl", '"nodelist"', '"nodes"', r"captures-1.jsonl:2: "),
                                          ("gpuledger.yaml", '"parent"', '"above"', r"gpuledger.yaml:\d+.*above")):
            work = self.copy() / "data/rebuild"
            replacing(name, pattern, new)(work)
            refused = harness.gpuledger("capture", "-c", "gpuledger.yaml", "captures-1.jsonl", cwd=work, expect=2)
            self.assertRegex(refused.stderr, place)

    def test_the_audit_guide_signs_and_timestamps_a_folder(self) -> None:
        work = self.copy().parent
        section = AUDIT_GUIDE.read_text().split("## Sign and timestamp")[1].split("\n## ")[0]
        make_key, sign, send, check = re.findall(r"```sh\n(.*?)```", section, re.S)
        self.assertRegex(send, "^curl .*@evidence.tsq -o evidence.tsr ")
        (work / "tsa.cnf").write_text(
            "[tsa]\ndefault_tsa = local\n[local]\nserial = serial\nsigner_digest = sha256\ndigests = sha256\n"
            "default_policy = 1.2.3.4\ness_cert_id_alg = sha256\n")
        local_authority = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout tsa.key "
            "-addext extendedKeyUsage=critical,timeStamping -out tsa-root.pem\necho 01 >serial\n"
            "openssl ts -reply -config tsa.cnf -queryfile evidence.tsq -signer tsa-root.pem -inkey tsa.key "
            "-out evidence.tsr\n")

        def shell(script: str) -> subprocess.CompletedProcess:
            return subprocess.run(["bash", "-ec", script], cwd=work, capture_output=True, text=True)

        signed = shell(make_key + sign + local_authority + check)
        self.assertEqual(signed.returncode, 0, signed.stderr)
        verify_alone(work / "evidence")
        replacing("data/README.txt", "EVIDENCE", "PROOF")(work / "evidence")
        renew_manifests(work / "evidence")
        self.assertEqual([shell(line).returncode != 0 for line in check.splitlines()], [True, True, False])

    def test_no_folder_with_files_is_replaced(self) -> None:
        bag = self.folder() / "private"
        bag.mkdir(mode=0o700)
        self.week.run("statement", "--evidence", f"{bag}/")
        self.assertEqual(bag.stat().st_mode & 0o777, 0o700)
        for taken in (bag, self.week.ledger, ""):
            self.assertIn("not a new or empty", self.week.run("statement", "--evidence", taken, expect=2).stderr)
        verify_alone(bag)

    def test_a_full_disk_leaves_nothing(self) -> None:
        parent = self.folder()
        largest = max(path.stat().st_size for path in (self.facility / "data").glob("*.*"))
        for limit in (32768, 40000, largest - 1):  # SQLite needs the first to read the ledger
            fill_disk = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
            failed = self.week.run("statement", *self.window, "--evidence", parent / "bag", expect=4,
                                   preexec_fn=fill_disk)
            self.assertIn("cannot write", failed.stderr)
            self.assertEqual(list(parent.iterdir()), [])

    def test_a_killed_command_leaves_the_folder_whole_or_absent(self) -> None:
        parent = self.folder()
        bag, draft = parent / "bag", parent / ".bag.unfinished"
        chance = random.Random(1)
        cut_short = 0
        for _ in range(200):
            shutil.rmtree(draft, ignore_errors=True)
            files = chance.randrange(1, 10)
            with self.week.start("statement", "--evidence", bag) as victim:
                while victim.poll() is None and sum(len(names) for _, _, names in os.walk(draft)) < files:
                    time.sleep(0.0002)
                victim.kill()
            if bag.exists():
                verify_alone(bag)
                shutil.rmtree(bag)
            cut_short += draft.exists()
            if cut_short == 15:
                break
        self.assertEqual(cut_short, 15)
        self.week.run("statement", "--award", "ML-3", "--evidence", bag)
        self.assertEqual(list(parent.iterdir()), [bag])
        verify_alone(bag)


class ByHand(harness.TestCase):
    def test_a_job_is_cut_at_each_award_and_rate_and_its_text_stays_text(self) -> None:
        site = self.empty_site(
            awards=[{"id": "=A", "accounts": ["physics"], "to": "2026-04-01T01:00:00"},
                    {"id": "LATER", "accounts": ["physics"], "from": "2026-04-01T01:00:00"}],
            rates=[{"type": "untyped", "price": "1.20"},
                   {"type": "untyped", "from": "2026-04-01T00:20:00", "weight": 2, "price": "0.01"}])
        site.db.register(T0, "a1", "cpu=64,gres/gpu=8")
        site.db.add_job(7, T0, T0 + 2 * HOUR, "a1", "gres/gpu=2", user="@user", job_name='=1+1,"größe"\n x ',
                        job_db_inx=2 ** 62 + 1)
        site.db.rolled_to(T0 + 2 * DAY)
        site.run("run")
        bag = write_bag(site, "--award", "=A", "--period", "2026-04-01")
        lines = lines_of(bag)
        self.assertEqual([(line["gpu_seconds"], line["weighted_hours"], line["cost"]) for line in lines],
                         [("2400", "0.666666667", "0.800000000"), ("4800", "2.666666667", "0.013333333")])
        self.assertEqual([lines[0][key] for key in ("job", "source_row", "job_name", "user", "award")],
                         ["7", "job_db_inx=4611686018427387905", '\'=1+1,"größe"\n x ', "'@user", "'=A"])
        self.assertNotRegex(text_of(bag), "LATER|T02:00")
        site.run("verify", bag)

        # A close cuts the ledger's lines at other times, and changes no figure.
        site.run("close", "--from", "2026-04-01T00:10:00", "--to", "2026-04-02", "--reason", "test")
        site.run("verify", bag)

    def test_no_file_tells_of_a_neighbour_in_the_tree_on_the_node_or_in_the_corrections(self) -> None:
        site = self.empty_site(
            awards=[{"id": "OURS", "funder": "Alpha", "accounts": ["lab"], "gpu_hours": 100},
                    {"id": "SECRET", "title": "secret title", "funder": "secret fund", "pi": "secret pi",
                     "accounts": ["secret-child", "secret-parent"], "gpu_hours": 100}],
            rates=[{"type": "untyped", "price": 1}])
        site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=16")
        site.db.add_association("secret-parent")
        site.db.add_association("lab", parent="secret-parent")
        site.db.add_association("secret-child", parent="lab")
        site.db.add_job(1, T0, T0 + HOUR, "a[1-2]", "gres/gpu=3", account="lab", user="ann")
        for job, account, end in ((987651, "secret-child", T0 + HOUR), (987652, "secret-parent", T0 + HOUR),
                                  (987653, "secret-loose", T0 + HOUR), (987654, "secret-child", 0)):
            site.db.add_job(job, T0, end, "a1", "gres/gpu=1", account=account, user="secret-user", job_name="secret",
                            job_db_inx=job)
        site.db.rolled_to(T0 + 2 * DAY)
        site.run("run")
        site.run("close", "--period", "2026-04-01", "--reason", "secret remark")
        site.sql("UPDATE {cluster}_job_table SET time_end = time_start + 600")
        site.run("run", "--full")

        secrets = r"(?i)secret|\b98765\d\b"
        whole = statement_of(write_bag(site, "--period", "2026-04-01"))
        self.assertEqual(len({row["job"] for row in whole["corrections"]}), 5)
        for options in (("--award", "OURS"), ("--award", "OURS", "--restated"), ("--funder", "Alpha")):
            bag = write_bag(site, *options, "--period", "2026-04-01")
            self.assertNotRegex(text_of(bag), secrets)
            self.assertEqual(seconds_by(lines_of(bag), "job"), {"1": 1800 if "--restated" in options else 10800})
            self.assertEqual({row["job"] for row in statement_of(bag)["corrections"]}, {"1"})
            site.run("verify", bag)

    def test_a_rebuild_follows_changes_of_hardware_accounts_and_terms(self) -> None:
        awards = [{"id": "OLD", "accounts": ["north"]}, {"id": "NEW", "accounts": ["south"]}]
        site = self.empty_site(awards=awards, rates=[{"type": "p40", "price": 1}, {"type": "a100", "price": 2}])
        site.configure(inventory=[site.write("nodes.conf", "NodeName=a1 Gres=gpu:p40:4\n")])
        site.db.register(T0, "a1", "cpu=64,gres/gpu=4")
        site.db.add_association("north")
        site.db.add_association("south")
        site.db.add_association("lab", parent="north")
        for day in range(3):
            site.db.add_job(day + 1, T0 + day * DAY, T0 + day * DAY + HOUR, "a1", "gres/gpu=1", account="lab")
            site.db.rolled_to(T0 + (day + 1) * DAY)
            site.run("run")
            if day == 0:
                site.run("close", "--period", "2026-04-01", "--reason", "test")
                site.configure(rates=[{"type": "p40", "price": 10}, {"type": "a100", "price": 20}])
                site.sql("UPDATE {cluster}_assoc_table SET parent_acct = 'south' WHERE acct = 'lab' AND user = ''")
            elif day == 1:
                site.write("nodes.conf", "NodeName=a1 Gres=gpu:a100:4\n")
        bag = write_bag(site, "--from", "2026-04-01", "--to", "2026-04-04")
        self.assertEqual([(line["award"], line["type"], line["price"]) for line in lines_of(bag)],
                         [("OLD", "p40", "1"), ("NEW", "p40", "10"), ("NEW", "a100", "20")])
        site.sql("UPDATE {cluster}_assoc_table SET parent_acct = 'root' WHERE acct = 'lab' AND user = ''")
        dump = site.dump()
        self.assertIn("agrees with the ledger", rebuild(bag, dump, self.folder() / "work"))
        for part in ("account_history", "close", "inventory"):
            self.assertIn("not the ledger's", rebuild(bag, dump, self.folder() / "work", part, expect=1))

    def test_a_rebuild_follows_open_time_before_a_closed_period(self) -> None:
        site = self.dump_site(rates=[{"type": "a100", "price": 1}])
        site.run("run")
        site.run("close", "--from", "2026-03-30", "--to", "2026-04-01", "--reason", "test")
        site.configure(rates=[{"type": "a100", "price": 2}])
        bag = write_bag(site, "--period", "2026-03")
        self.assertEqual({line["price"] for line in lines_of(bag)}, {"", "1", "2"})
        rebuild(bag, site.recording.dump, self.folder() / "work")

    def test_a_rebuild_gives_the_closed_figures_after_late_captures(self) -> None:
        site = self.dump_site()
        site.run("run")
        window = ("--from", "2026-03-27", "--to", "2026-04-02")
        site.run("close", *window, "--reason", "test")
        site.run("capture", site.recording.file("scontrol-jobs.txt.gz"))
        site.run("run")
        bags = write_bag(site, *window), write_bag(site, *window, "--restated")
        self.assertEqual([bool(seconds_by(lines_of(bag), "basis")["estimated"]) for bag in bags], [True, False])
        for bag in bags:
            site.run("verify", bag)
            rebuild(bag, site.recording.dump, self.folder() / "work")

    def test_estimates_are_rebuilt_with_their_bounds(self) -> None:
        for name, settings in (("busy-22.05", {}), ("ticket-8952-19.05", {"inventory": None})):
            site = self.dump_site(name, **settings)
            site.run("run")
            bag = write_bag(site)
            self.assertTrue(any(line["count_min"] != line["count_max"] for line in lines_of(bag)))
            rebuild(bag, site.recording.dump, self.folder() / "work")
