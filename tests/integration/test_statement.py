"""Statements: their figures against the truth and against sums worked out by hand, and what they keep to themselves."""

import csv
import hashlib
import hmac
import io
import re
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from zoneinfo import ZoneInfo

import openpyxl

import harness
from harness import DAY, HOUR, T0
from slurm_database import REQUEUED

FORMATS = ("table", "html", "csv", "json", "xlsx")
DIVISIONS = ("by_type", "charges", "by_award", "by_month", "by_account", "by_user")
AWARDS = [
    {"id": "SCI-1", "title": "Matter", "funder": "Alpha", "pi": "user1", "accounts": ["science"],
     "from": "2026-01-01", "to": "2027-01-01", "gpu_hours": 5000},
    {"id": "BIO-2", "funder": "Alpha", "accounts": ["biology"], "from": "2026-03-30", "to": "2026-04-01"},
    {"id": "ML-3", "funder": "Beta", "accounts": ["ml"], "from": "2026-01-01", "to": "2027-01-01"},
]
RATES = [{"type": "a100", "from": "2026-01-01", "weight": "4.0", "price": "1.20"},
         {"type": "a100", "from": "2026-03-31", "weight": "3.5", "price": "1.0125"},
         {"type": "p40", "from": "2026-01-01", "weight": 1}]


def hundredths(value):
    return Decimal(str(value)).quantize(Decimal("0.01"), ROUND_HALF_UP)


def read(site, form, *arguments, **options):
    """All the text of a statement in any format."""
    path = site.folder / f"statement.{form}"
    site.run("statement", *arguments, "--format", form, "--output", path, **options)
    if form != "xlsx":
        return path.read_text()
    return "\n".join(str(cell) for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row)


class Recordings(harness.TestCase):
    def test_awards_equal_the_truth(self):
        for name in harness.TRACKED:
            with self.subTest(name):
                recording = harness.Recording(name)
                middle = recording.start + 2 * DAY + 1234
                site = self.dump_site(name, awards=[
                    {"id": "SCI", "accounts": ["science"]},
                    {"id": "BIO", "accounts": ["biology"], "from": recording.iso(middle)}])
                site.run("run")
                before = recording.true_seconds("account", end=middle)
                after = recording.true_seconds("account", start=middle)
                expected = {"SCI": before["physics"] + after["physics"] + before["biology"], "BIO": after["biology"]}
                for award, seconds in expected.items():
                    self.assertEqual(site.json("statement", "--award", award, *recording.window)["gpu_seconds"], seconds)
                expected[None] = recording.true_seconds() - sum(expected.values())
                self.assertEqual(harness.sums(site.json("statement", *recording.window)["by_award"], "award"), expected)

    def test_statement_and_report_agree_where_types_are_estimated(self):
        site = self.dump_site("ticket-8952-19.05", awards=AWARDS, inventory=None,
                              rates=[{"type": "v100", "weight": 3, "price": "1.01"}, {"type": "rtx2080ti"}])
        site.run("run")
        facility = site.json("statement")
        self.assertTrue(any(row["gpu_seconds_min"] < row["gpu_seconds_max"] for row in facility["by_type"]))
        for key in ("type", "award", "month", "account", "user"):
            rows = site.rows("report", "--by", key, "--cost")
            extra = {"type": ("gpu_seconds_min", "gpu_seconds_max"), "award": ("cost", "weighted_hours")}.get(key, ())
            for field in ("gpu_seconds", "shard_seconds", "unrated_gpu_seconds", "unpriced_gpu_seconds", *extra):
                ours, theirs = ({row[key]: row[field] for row in table if row[field] and row[key] != "(rounding)"}
                                for table in (facility[f"by_{key}"], rows))
                self.assertEqual(ours, theirs, (key, field))


class Week(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.week = cls.dump_site(awards=AWARDS, rates=RATES, currency="EUR")
        cls.truth = cls.week.recording
        cls.window = cls.truth.window
        cls.week.run("run")
        cls.week.run("capture", cls.week.write("jobs.txt", cls.truth.bytes("scontrol-jobs.txt.gz")))
        cls.week.run("run")
        cls.facility = cls.week.json("statement", *cls.window)

    def midnight(self, month, day):
        return int(datetime(2026, month, day, tzinfo=ZoneInfo(self.truth.timezone)).timestamp())

    def test_each_division_equals_the_truth(self):
        for key in ("type", "account", "user"):
            self.assertEqual(harness.sums(self.facility[f"by_{key}"], key), self.truth.true_seconds(key))
        self.assertEqual(harness.sums(self.facility["capacity_by_node"], "node", "type"),
                         self.truth.true_seconds("node", "type"))
        april = self.midnight(4, 1)
        self.assertEqual(harness.sums(self.facility["by_month"], "month"),
                         {"2026-03": self.truth.true_seconds(end=april), "2026-04": self.truth.true_seconds(start=april)})
        self.assertEqual(self.facility["shard_seconds"], self.truth.true_seconds(gres="shard"))
        ran = [row for row in self.truth.truth if row["time_start"] < min(row["time_end"], self.truth.end)]
        self.assertEqual([self.facility[count] for count in ("jobs", "allocations", "users")],
                         [len({row[key] for row in ran}) for key in ("id_job", "job_db_inx", "user")])

    def test_cost_follows_the_dated_rates(self):
        change = self.midnight(3, 31)
        early, late = (self.truth.true_seconds("type", **end)["a100"] for end in ({"end": change}, {"start": change}))
        self.assertEqual(hundredths(self.facility["cost"]),
                         hundredths((early * Decimal("1.20") + late * Decimal("1.0125")) / HOUR))
        self.assertEqual(hundredths(self.facility["weighted_hours"]),
                         hundredths((early * 4 + late * Decimal("3.5") + self.truth.true_seconds("type")["p40"]) / HOUR))

    def test_lines_add_up_to_the_totals(self):
        for division in DIVISIONS:
            for column in ("gpu_hours", "weighted_hours", "cost"):
                self.assertEqual(sum(hundredths(row[column] or 0) for row in self.facility[division]),
                                 hundredths(self.facility[column]), (division, column))

    def test_a_type_without_a_rate_is_named_and_not_priced(self):
        types = {row["type"]: row for row in self.facility["by_type"]}
        self.assertEqual([types["h100"]["weighted_hours"], types["h100"]["cost"], types["p40"]["cost"]], [None] * 3)
        self.assertRegex(" ".join(self.facility["cautions"]), "No rate applies to .*h100.*No price applies to p40")

    def test_capacity_and_reconciliation_agree_with_reconcile(self):
        ledger = {row["column"]: row["ledger"] for row in self.week.rows("reconcile", *self.window)
                  if row["tres"] == "gres/gpu"}
        for table in (self.facility["capacity_by_type"], self.facility["capacity_by_node"]):
            self.assertEqual(harness.sums(table, of="capacity_gpu_seconds"), ledger["reported"])
            self.assertEqual(harness.sums(table, of="down_gpu_seconds"), ledger["down"] + ledger["planned_down"])
        self.assertEqual(harness.sums(self.facility["reconciliation"], "item"),
                         {"ledger": 9132270, "held-job": -288000, "job-in-reservation": -61200,
                          "resize-overlap": 24480, "sreport": 8807550})

    def test_a_funder_gets_all_its_awards(self):
        funder = self.week.json("statement", "--funder", "alpha", *self.window)
        self.assertEqual([row["award"] for row in funder["by_award"]], ["BIO-2", "SCI-1"])
        accounts = self.truth.true_seconds("account")
        self.assertEqual(funder["gpu_seconds"], accounts["physics"] + accounts["biology"])

    def test_an_award_defaults_to_its_own_dates(self):
        award = self.week.json("statement", "--award", "BIO-2")
        self.assertEqual([award["from"], award["to"]], ["2026-03-30T00:00:00+02:00", "2026-04-01T00:00:00+02:00"])

    def test_an_award_shows_nothing_of_the_others(self):
        for form in FORMATS:
            text = read(self.week, form, "--award", "ML-3", *self.window)
            self.assertIn("user7", text)
            self.assertNotRegex(text, r"user[23458]|physics|biology|industry|SCI-1|BIO-2|Alpha|job \d", form)

    def test_pseudonyms_replace_every_user_name(self):
        key = "0123456789abcdef"
        self.week.configure(pseudonym_key_file=self.week.write("key", key + "\r\n"))
        self.addCleanup(self.week.configure, pseudonym_key_file=None)
        for form in FORMATS:
            for scope in ((), ("--award", "SCI-1")):
                text = read(self.week, form, *scope, "--pseudonyms")
                self.assertNotRegex(text, r"user\d", form)
                self.assertIn("u-" + hmac.new(key.encode(), b"user1", hashlib.sha256).hexdigest()[:10], text)

    def test_the_same_arguments_give_the_same_bytes(self):
        for form in FORMATS:
            outputs = {self.week.run("statement", "--format", form, text=False,
                                     env={"SOURCE_DATE_EPOCH": 1780000000, **changes}).stdout
                       for changes in ({"TZ": "UTC", "LC_ALL": "C"}, {"TZ": "Asia/Tokyo", "LC_ALL": "C.UTF-8"})}
            self.assertEqual(len(outputs), 1, form)

    def test_the_workbook_holds_numbers_and_dates(self):
        self.week.run("statement", *self.window, "--output", "facility.xlsx")
        book = openpyxl.load_workbook(self.week.folder / "facility.xlsx")
        totals = dict(zip(*book["Totals"].values))
        self.assertEqual([totals["From"], totals["GPU-hours"]], [datetime(2026, 3, 27), 2536.74])
        headings, *rows = book["Usage by account"].values
        self.assertEqual({row[0]: row[headings.index("GPU-seconds")] for row in rows},
                         {**self.truth.true_seconds("account"), "Total": 9132270})
        self.assertEqual({sheet.freeze_panes for sheet in book}, {"A2"})

    def test_csv_is_one_table(self):
        text = self.week.run("statement", *self.window, "--format", "csv").stdout
        self.assertEqual(len({len(row) for row in csv.reader(io.StringIO(text))}), 1)
        self.assertEqual({row["user"]: int(row["gpu_seconds"]) for row in csv.DictReader(io.StringIO(text))
                          if row["section"] == "by_user"}, self.truth.true_seconds("user"))

    def test_time_that_is_not_covered_is_stated(self):
        quarter = self.week.json("statement", "--award", "SCI-1", "--period", "2026-Q1")
        self.assertEqual(quarter["not_covered"][0]["from"], "2026-01-01T00:00:00+01:00")
        self.assertEqual([row["month"] for row in quarter["by_month"]], ["2026-03"])
        self.assertTrue(quarter["grants"][0]["partly_covered"])

    def test_bad_choices_are_refused(self):
        for arguments, message in ((("--award", "NONE"), "hint: the configuration has SCI-1, BIO-2, ML-3"),
                                   (("--funder", "Gamma"), "hint: the configuration has Alpha, Beta"),
                                   (("--award", "SCI-1", "--funder", "Alpha"), "exclude each other"),
                                   (("--period", "2020"), "no figures from 2020-01-01")):
            self.assertIn(message, self.week.run("statement", *arguments, expect=2).stderr)


class ByHand(harness.TestCase):
    """One node of eight a100. Job 1 holds two of them for 1 and 2 April, in an account under science."""

    def setUp(self):
        self.lab = self.empty_site(
            awards=[{"id": "SCI", "accounts": ["science"], "from": "2026-04-01", "to": "2026-05-01", "gpu_hours": 200},
                    {"id": "ART", "accounts": ["arts"]}],
            rates=[{"type": "a100", "weight": 4, "price": "1.20"}], currency="EUR")
        self.lab.db.register(T0, "a1", "cpu=64,gres/gpu=8,gres/gpu:a100=8")
        self.lab.db.add_association("optics", parent="science")
        self.lab.db.add_association("arts")
        self.add_job(1, T0, T0 + 2 * DAY, 2)

    def add_job(self, number, start, end, gpus, account="optics", **columns):
        self.lab.db.add_job(number, start, end, "a1", f"gres/gpu={gpus},gres/gpu:a100={gpus}", account, **columns)

    def run_to(self, time):
        self.lab.db.rolled_to(time)
        self.lab.run("run", env={"SOURCE_DATE_EPOCH": time})

    def science(self, *arguments):
        return self.lab.json("statement", "--award", "SCI", *arguments)

    def test_a_grant_counts_from_the_start_of_the_award(self):
        self.run_to(T0 + 3 * DAY)
        second_day = self.science("--period", "2026-04-02")
        self.assertEqual([second_day["gpu_hours"], second_day["cost"]], [48, 57.6])
        grant = second_day["grants"][0]
        self.assertEqual([grant[key] for key in ("used_gpu_hours", "remaining_gpu_hours", "percent", "partly_covered")],
                         [96, 104, 48, False])

    def test_an_award_reads_the_same_everywhere(self):
        self.lab.configure(rates=[{"type": "a100", "price": 1}],
                           awards=[{"id": name, "funder": "F", "accounts": [name]} for name in "abc"])
        for number, name in enumerate("abc", 2):
            self.add_job(number, T0, T0 + 1200, 1, name)
        self.run_to(T0 + 3 * DAY)
        self.assertEqual(self.lab.json("statement", "--award", "a")["cost"], 0.33)
        funder = self.lab.json("statement", "--funder", "F")
        self.assertEqual([(row["award"], row["gpu_hours"], row["cost"]) for row in funder["by_award"]],
                         [("a", 0.33, 0.33), ("b", 0.33, 0.33), ("c", 0.33, 0.33), ("(rounding)", 0.01, 0.01)])
        self.assertEqual([funder["cost"], *(row["cost"] for row in funder["by_account"])], [1, 0.33, 0.33, 0.33, 0.01])
        report = ("report", "--by", "award", "--award", "a,b,c")
        self.assertEqual([row["cost"] for row in self.lab.rows(*report)], [0.33] * 3)
        self.assertRegex(self.lab.run(*report).stdout, r"\nc( +0.33){3}\n\(rounding\)( +0.01){3}\nTotal( +1.00){3}\n")

    def test_a_recycled_id_is_another_job_and_a_requeue_is_not(self):
        self.add_job(2, T0, T0 + 60, 1, state=REQUEUED)
        self.add_job(2, T0 + 2 * DAY, T0 + 2 * DAY + 60, 1)
        self.add_job(2, T0 + 4 * DAY, T0 + 4 * DAY + 60, 1)
        self.add_job(1, T0 + 2 * DAY, T0 + 2 * DAY + 60, 1, user="user2")
        self.run_to(T0 + 5 * DAY)
        science = self.science()
        self.assertEqual([science["jobs"], science["allocations"]], [4, 5])
        self.assertEqual(harness.sums(science["by_user"], "user", of="jobs"), {"user1": 3, "user2": 1})
        self.assertEqual(len(self.lab.rows("report", "--by", "job")), 4)

    def test_two_clusters_keep_their_jobs_apart_and_share_a_grant(self):
        self.lab.db.rolled_to(T0 + 3 * DAY)
        tables = [name.removeprefix("dragon") for name, in self.lab.sql("SHOW TABLES LIKE 'dragon%table'")]
        self.lab.sql("".join(f"CREATE TABLE zed{table} LIKE dragon{table}; INSERT zed{table} SELECT * FROM dragon{table};"
                             for table in tables)
                     + "CREATE TEMPORARY TABLE copy SELECT * FROM cluster_table; UPDATE copy SET name = 'zed';"
                       "INSERT cluster_table SELECT * FROM copy")
        self.run_to(T0 + 3 * DAY)
        self.assertEqual([(row["job"], row["cluster"], row["gpu_seconds"]) for row in self.lab.rows("report", "--by", "job")],
                         [(1, "dragon", 4 * DAY), (1, "zed", 4 * DAY)])
        for options, expected in (((), [2, 192, False]), (("--cluster", "zed"), [1, 96, True])):
            science = self.science(*options)
            grant = science["grants"][0]
            self.assertEqual([science["jobs"], grant["used_gpu_hours"], grant["partly_covered"]], expected)

    def test_a_misspelt_account_is_named(self):
        self.run_to(T0 + 3 * DAY)
        self.assertEqual(self.science()["cautions"], [])
        self.lab.configure(awards=[{"id": "SCI", "accounts": ["sceince", "arts"]}])
        self.assertIn("no account named sceince (SCI)", self.science()["cautions"][0])

    def test_terms_that_came_after_a_closing(self):
        awards = self.lab.settings["awards"]
        self.lab.configure(awards=None, rates=None, currency="USD")
        self.run_to(T0 + 3 * DAY)
        self.lab.run("close", "--period", "2026-04-01", "--reason", "no usage rows")
        self.lab.configure(awards=awards, rates=[{"type": "a100", "price": 1}], currency="EUR")
        grant = self.science("--period", "2026-04-02")["grants"][0]
        self.assertEqual([grant["used_gpu_hours"], grant["partly_covered"]], [48, True])
        self.assertEqual([self.lab.json(*command)["currency"] for command in (["statement"], ["report", "--cost"])],
                         ["EUR", "EUR"])

    def test_moving_an_account_does_not_rewrite_the_past(self):
        self.run_to(T0 + 3 * DAY)
        self.lab.sql(f"UPDATE {{cluster}}_assoc_table SET parent_acct = 'arts', mod_time = {T0 + 3 * DAY}"
                     " WHERE acct = 'optics' AND user = ''")
        self.run_to(T0 + 4 * DAY)
        self.add_job(2, T0 + 5 * DAY, T0 + 5 * DAY + HOUR, 1)
        self.run_to(T0 + 6 * DAY)
        self.assertEqual(harness.sums(self.lab.json("statement")["by_award"], "award", of="gpu_hours"),
                         {"SCI": 96, "ART": 1})

    def test_a_closed_period_keeps_its_terms_and_lists_corrections(self):
        self.run_to(T0 + 3 * DAY)
        day = ("--period", "2026-04-01")
        self.assertEqual(self.science(*day)["status"], "provisional")
        digest = re.findall("[0-9a-f]{64}", self.lab.run("close", *day, "--reason", "job 9 is late").stdout)[0]
        self.lab.configure(rates=[{"type": "a100", "price": "2"}])
        self.add_job(8, T0, T0 + HOUR, 1, mod_time=T0 + 3 * DAY + 1)
        self.add_job(9, T0, T0 + HOUR, 3, "arts", user="painter", mod_time=T0 + 3 * DAY + 1)
        self.run_to(T0 + 4 * DAY)

        closed = self.science(*day)
        self.assertEqual([closed[key] for key in ("status", "digest", "gpu_hours", "cost")], ["closed", digest, 48, 57.6])
        self.assertEqual([(row["job"], row["seconds"]) for row in closed["corrections"]], [("8", HOUR)])
        self.assertEqual(self.science(*day, "--restated")["cost"], 58.8)
        whole = self.science()
        self.assertEqual([whole[key] for key in ("status", "digest", "cost", "jobs")], ["provisional", None, 153.6, 1])
        for form in FORMATS:
            text = read(self.lab, form, "--award", "SCI", *day)
            self.assertIn(digest, text)
            self.assertNotRegex(text, "painter|job 9", form)

        self.lab.configure(currency="USD")
        self.assertIn("one statement for each currency", self.lab.run("statement", expect=2).stderr)

    def test_an_estimated_type_gives_the_cost_bounds(self):
        nodes = "NodeName=a1 Gres=gpu:a100:8\nNodeName=p1 Gres=gpu:p40:4\nNodeName=v1 Gres=gpu:v100:4\n"
        self.lab.configure(inventory=[self.lab.write("slurm.conf", nodes)],
                           rates=[{"type": "p40", "price": 1}, {"type": "v100", "price": 10}])
        self.lab.sql("DELETE FROM {cluster}_event_table")
        self.lab.db.register(T0, "a1,p1,v1", "cpu=192,gres/gpu=16,gres/gpu:a100=8")
        self.lab.db.add_job(2, T0, T0 + HOUR, "p1,v1", "gres/gpu=4", "arts")
        self.run_to(T0 + 3 * DAY)
        arts = self.lab.json("statement", "--award", "ART")
        self.assertEqual([arts["cost_min"], arts["cost_max"]], [3 * 1 + 10, 1 + 3 * 10])
        self.assertIn("so is the cost: the records prove 13.00 to 31.00", " ".join(arts["cautions"]))
        self.assertEqual([self.lab.json("report", "--by", "award", "--award", award)["charges_estimated"]
                          for award in ("ART", "SCI")], [True, False])

    def test_utilisation_needs_an_inventory(self):
        self.lab.sql("DELETE FROM {cluster}_event_table")
        self.lab.db.register(T0, "a[1-2]", "cpu=128,gres/gpu=12,gres/gpu:a100=12")
        self.run_to(T0 + 4 * DAY)
        window = ("--from", "2026-04-01", "--to", "2026-04-05")
        self.assertIsNone(self.lab.json("statement", *window)["capacity_by_type"][0]["utilisation_percent"])
        nodes = "NodeName=a1 Gres=gpu:a100:8\nNodeName=a2 Gres=gpu:a100:4\n"
        self.lab.configure(inventory=[self.lab.write("slurm.conf", nodes)])
        self.run_to(T0 + 4 * DAY)
        self.assertEqual([row["utilisation_percent"] for row in self.lab.json("statement", *window)["capacity_by_node"]],
                         [12.5, 0])

    def test_awards_and_rates_can_be_in_their_own_file(self):
        self.lab.write("terms.yaml", "\ufeffcurrency: CHF\r\nawards:\r\n- id: SCI\r\n  accounts: [Science]\r\n"
                                     "rates:\r\n- {type: A100, price: 0.5}\r\n")
        self.lab.configure(awards="terms.yaml", rates=None, currency=None)
        self.run_to(T0 + 3 * DAY)
        self.assertEqual([self.science()[key] for key in ("cost", "currency")], [48, "CHF"])
        self.lab.configure(rates=[{"type": "a100"}])
        self.assertIn("also given in", self.lab.run("statement", expect=2).stderr)

    def test_names_stay_text(self):
        name = '=1+1<script>"x",&\x1b[2j'
        self.add_job(2, T0, T0 + HOUR, 1, name, user=name)
        self.lab.configure(facility=name, currency=name,
                           awards=[{"id": name, "title": name, "pi": name, "accounts": ["root"], "gpu_hours": 1}])
        self.run_to(T0 + 3 * DAY)
        for scope in ((), ("--award", name)):
            self.assertIn(name, harness.sums(self.lab.json("statement", *scope)["by_user"], "user"))
            self.assertNotIn("\x1b", read(self.lab, "table", *scope))
            self.assertNotRegex(read(self.lab, "html", *scope), "<script|\x1b")
            cells = [cell for row in csv.reader(io.StringIO(read(self.lab, "csv", *scope))) for cell in row]
            self.assertEqual([cell for cell in cells if cell.startswith("=")], [])
            self.assertIn("=1+1<script>", read(self.lab, "xlsx", *scope))
            book = openpyxl.load_workbook(self.lab.folder / "statement.xlsx")
            self.assertNotIn("f", {cell.data_type for sheet in book for row in sheet for cell in row})
