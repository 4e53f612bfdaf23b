"""Awards and rates in CSV files, from the file to the figures."""

import hashlib

import harness

WEEK = ("--from", "2026-03-27", "--to", "2026-04-03")
AWARDS = ("\ufeffAwards;;;\r\n\r\nID;Accounts;Start;End\r\n"
          "A-1;science;28.03.2026;31.03.2026\r\nA-2;ml;01.04.2026;\r\n;;;\r\n")
RATES = 'Type,Start,Weight,Price\na100,1/15/26,4,"$1,200.00"\na100,4/1/26,1.125,$1.05\n'


class Spreadsheets(harness.TestCase):
    def setUp(self):
        self.here = self.dump_site(awards="awards.csv", rates="Rates.CSV", currency="USD")
        self.files = [self.here.config, self.here.write("awards.csv", AWARDS), self.here.write("Rates.CSV", RATES)]

    def test_the_figures_are_those_of_the_same_entries_in_yaml(self):
        self.here.run("run")
        rows = self.here.rows("report", "--by", "award,day", *WEEK)
        self.assertLessEqual({"A-1", "A-2"}, {row["award"] for row in rows})
        self.here.configure(
            awards=[{"id": "A-1", "accounts": ["science"], "from": "2026-03-28", "to": "2026-04-01"},
                    {"id": "A-2", "accounts": ["ml"], "from": "2026-04-01"}],
            rates=[{"type": "a100", "from": "2026-01-15", "weight": 4, "price": 1200},
                   {"type": "a100", "from": "2026-04-01", "weight": "1.125", "price": "1.05"}])
        self.assertEqual(rows, self.here.rows("report", "--by", "award,day", *WEEK))

    def test_the_record_of_a_run_covers_the_files(self):
        self.here.run("run")
        digests = "".join(hashlib.sha256(path.read_bytes()).hexdigest() for path in self.files)
        self.assertEqual(self.here.ledger_sql("SELECT config_digest FROM run"),
                         [{"config_digest": hashlib.sha256(digests.encode()).hexdigest()}])

    def test_mistakes_are_named_with_their_place(self):
        for text, message in [
            ("id,accounts,start,end\nA,ml,03/04/2026,05/06/2027\n",
             ":2: column C (start): day and month are ambiguous"),
            ("id,accounts,End\nA,ml,30.02.2026\n", ":2: column C (End): "),
            ("id,accounts,GPU hours\n\nA,ml,n/a\n", ":3: column C (GPU hours): 'n/a' is not a valid"),
            ("id,accounts\nA,ml\na,cs\n", ":3: column A (id): award a is already defined on line 2"),
            ("id,accounts\nA,ml\nB,ML\n", ":3: column B (accounts): awards B and A (line 2)"),
        ]:
            with self.subTest(text):
                self.here.write("awards.csv", text)
                self.assertIn("awards.csv" + message, self.here.run("run", expect=2).stderr)

    def test_a_workbook_is_refused_with_advice(self):
        self.here.configure(awards=self.here.write("awards.xlsx", b"PK\x03\x04"))
        self.assertIn("save the sheet as CSV", self.here.run("run", expect=2).stderr)
