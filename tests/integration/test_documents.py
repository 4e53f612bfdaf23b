"""Statements as they are sent: the first page, their words, one value for one amount, PDF, and a folder of all."""

import html
import json
import os
import re
import shutil
import struct
import subprocess
import unittest
import zlib
from decimal import Decimal

import openpyxl

import harness
from harness import DAY, HOUR, T0

NOW = {"SOURCE_DATE_EPOCH": T0 + 30 * DAY}
SLURM_WORDS = r"(?i)slurm|sreport|sacct|roll-?up|shard|\bmps\b|\bmig\b|\b[gt]res\b|untyped|requeue|\bqos\b|NODE_FAIL"
needs_weasyprint = unittest.skipUnless(shutil.which("weasyprint") and shutil.which("pdftotext"), "needs WeasyPrint")


def png(width=4, height=2):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(bytes((width + 1) * height))) + chunk(b"IEND", b""))


def words(page):
    return html.unescape(re.sub(r"<[^>]*>", " ", re.sub(r"<style>.*?</style>|<wbr>", "", page, flags=re.S)))


def tables(page):
    """Each table's rows, the total among them, by their first cell and then by heading."""
    found = {}
    for name, body in re.findall(r'<table id="(.*?)">(.*?)</table>', page, re.S):
        headings, *rows = ([words(cell).strip() for cell in re.findall("<t[dh][^>]*>(.*?)</t[dh]>", row)]
                           for row in re.findall("<tr>.*?</tr>", body))
        found[name] = {row[0]: dict(zip(headings, row)) for row in rows}
    return found


def tiles(page):
    return {name: html.unescape(text) for name, text in re.findall(r'<dd [^>]*?id="([\w-]+)">(.*?)</dd>', page)}


def pdf_pages(path):
    text = subprocess.run(["pdftotext", path, "-"], check=True, capture_output=True, text=True).stdout
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


class Documents(harness.TestCase):
    def page(self, *arguments):
        return self.site_.run("statement", *arguments, "--format", "html", env=NOW).stdout

    def change(self, **settings):
        before = {key: self.site_.settings.get(key) for key in settings}
        self.addCleanup(self.site_.configure, **before)
        self.site_.configure(**settings)

    def assert_each_equals_single(self, kind, names, *options, form="json"):
        folder = self.folder() / "new" / "folder"
        self.site_.run("statement", "--each", kind, "--output-dir", folder, "--format", form, *options, env=NOW)
        links = re.findall(r'<a href="(.*?)">(.*?)</a>', (folder / "index.html").read_text())
        files = {words(name): file for file, name in links}
        self.assertEqual(sorted(files), sorted(names))
        self.assertEqual(sorted(os.listdir(folder)), sorted([*files.values(), "index.html"]))
        for name, file in files.items():
            single = self.site_.run("statement", f"--{kind}={name}", "--format", form, *options, env=NOW)
            self.assertEqual((folder / file).read_text(), single.stdout, name)
        return files


class Week(Documents):
    @classmethod
    def setUpClass(cls):
        cls.site_ = cls.dump_site(
            cpu_jobs=True, currency="EUR",
            awards=[{"id": "SCI", "funder": "F", "accounts": ["science"], "from": "2026-03-27", "gpu_hours": 5000},
                    {"id": "LATE", "accounts": ["ml"], "from": "2026-03-30T12:30:00", "budget": 900}],
            rates=[{"type": "a100", "price": "1.20"}, {"type": "a100", "from": "2026-04-01", "price": "1.05"},
                   {"type": "h100", "price": "2.4"}, {"gres": "shard", "price": "0.05"},
                   {"tres": "cpu", "price": "0.01"}],
            factors=[{"state": "NODE_FAIL", "factor": 0}, {"qos": "normal", "factor": 0.9}])
        cls.site_.run("run")

    def test_only_the_facility_reads_of_slurm_odd_times_and_the_whole(self):
        facility = words(self.page())
        whole = tiles(self.page())["gpu-hours"]
        for pattern in ("sreport", "Shard-hours", "00:00:07"):
            self.assertIn(pattern, facility)
        for scope in (("--award", "SCI"), ("--funder", "F"), ("--account", "biology")):
            self.site_.run("statement", *scope, "--output", "x.xlsx")
            book = openpyxl.load_workbook(self.site_.folder / "x.xlsx")
            cells = " ".join(cell for sheet in book for row in sheet.values for cell in row if isinstance(cell, str))
            for text in (words(self.page(*scope)), self.site_.run("statement", *scope).stdout, cells):
                self.assertNotRegex(text, SLURM_WORDS)
                self.assertNotRegex(text, rf"\d:\d\d:\d\d|{whole[:-1]}")
                self.assertIn("to 2026-04-03 (in part)", text)
        for_programs = self.site_.json("statement", "--award", "SCI")
        self.assertEqual(for_programs["reconciliation"][-1]["gpu_seconds"], 8807550)
        self.assertGreater(for_programs["by_user"][0]["shard_seconds"], 0)

    def test_no_table_has_an_empty_column(self):
        for scope in ((), ("--award", "LATE"), ("--account", "industry"), ("--nodes", "h1")):
            for name, rows in tables(self.page(*scope)).items():
                for heading in next(iter(rows.values())):
                    self.assertTrue(any(row[heading].strip("0.–") for row in rows.values()), (scope, name, heading))

    def test_one_quantity_has_one_value(self):
        self.change(awards=[{"id": "SCI", "accounts": ["science"], "labels": {"field": "Physics"}},
                            {"id": "ML", "accounts": ["ml"]}])
        for window in ((), *(("--to", f"2026-04-02T{hour}:{hour}:{hour}") for hour in range(10, 16))):
            page = self.page(*window)
            shown = tables(page)
            twins = [(shown["by_award"]["unassigned"], shown["by_account"]["industry"]),
                     (shown["by_award"]["unassigned"], shown["by_user"]["user8"]),
                     (shown["by_award"]["ML"], shown["by_account"]["ml"]),
                     (shown["by_award"]["SCI"], shown["by_label:field"]["Physics"])]
            for one, other in twins:
                shared = one.keys() & other.keys()
                self.assertLessEqual({"GPU-hours", "Cost (EUR)", "Share"}, shared)
                self.assertEqual({key: one[key] for key in shared}, {key: other[key] for key in shared}, window)
            self.assertEqual(shown["reconciliation"]["This ledger"]["GPU-hours"], tiles(page)["gpu-hours"])
            for kind in ("h100", "p40", "gtx1080ti", "rtx2080ti", "Total"):
                hours = {shown["by_type"][kind]["GPU-hours"], shown["capacity_by_type"][kind]["Used"],
                         shown["charges"][kind]["Hours"] or tiles(page)["gpu-hours"]}
                self.assertEqual(len(hours), 1, (window, kind))
            for name in ("by_award", "by_month", "by_account", "by_user", "charges"):
                *lines, total = (Decimal(re.sub(r"[^-\d.]", "", row["Cost (EUR)"]) or 0)
                                 for row in shown[name].values())
                self.assertEqual([sum(lines), f"{total:,}"], [total, tiles(page)["cost"]], (window, name))
            *steps, sreport = (int(row["GPU-seconds"].replace(",", "")) for row in shown["reconciliation"].values())
            self.assertEqual(sum(steps), sreport)

    def test_each_file_is_the_single_statement(self):
        self.assert_each_equals_single("award", ["LATE", "SCI"], form="html")
        self.assert_each_equals_single("award", ["LATE", "SCI"], "--period", "2026-04-01")
        self.assert_each_equals_single("account", ["biology", "industry", "ml", "physics"], "--period", "2026-04-01")

    def test_a_logo_a_contact_and_a_choice_of_sections(self):
        self.change(statement={"logo": self.site_.write("logo.png", png()).name, "contact": "Ask <us>",
                               "sections": ["by_user", "charges"], "facility_sections": []})
        page = self.page("--award", "SCI")
        self.assertRegex(page, r'(?s)<img [^>]*src="data:image/png;base64,iVBOR.*Ask &lt;us&gt;.*class="detail"')
        self.assertEqual([list(tables(page)), "Method" in page], [["charges", "by_user"], False])
        self.assertEqual(list(tables(self.page("--award", "SCI", "--sections", "grants"))), ["grants"])
        self.assertEqual(tables(self.page()), {})
        self.assertIn("by_month", self.site_.json("statement"))
        self.assertIn("no section 'users'", self.site_.run("statement", "--sections", "users", expect=2).stderr)

    def test_a_bad_logo_is_refused(self):
        self.change(statement=None)
        for contents, message in ((b"<svg/>", "not a PNG or JPEG"), (png()[:-20], "damaged"),
                                  (png().replace(b"IDAT", b"IDAX"), "damaged"), (b"\xff\xd8\xff\xe0\0", "damaged"),
                                  (png() + bytes(2**19), "larger than 512 KiB"), (png(5001, 1), "5001 by 1 pixels"),
                                  (None, "cannot read the logo")):
            self.site_.configure(statement={"logo": self.site_.write("logo", contents) if contents else "none.png"})
            self.assertIn(message, self.site_.run("statement", "--output", "bad.html", expect=2).stderr)
        self.assertFalse((self.site_.folder / "bad.html").exists())

    @needs_weasyprint
    def test_the_first_page_of_a_pdf_stands_alone_however_long_its_text(self):
        long = "Wide Words Mean Work " * 6
        self.change(facility=long[:70],
                    statement={"logo": self.site_.write("logo.png", png()), "contact": "Ask the desk",
                               "sections": ["grants"]},
                    awards=[{"id": "SCI", "title": long * 4, "funder": long * 2, "accounts": ["science", "nobody"],
                             "from": "2026-01-01", "gpu_hours": 5000}])
        arguments = ("statement", "--award", "SCI", "--period", "2026-Q1")
        cautions = self.site_.json(*arguments)["cautions"]
        self.assertGreater(len(cautions), 4)
        self.site_.run(*arguments, "--output", "award.PDF")
        first, second = pdf_pages(self.site_.folder / "award.PDF")
        april = T0 - 2 * HOUR
        accounts = self.site_.recording.true_seconds("account", end=april)
        for text in (f"{(accounts['physics'] + accounts['biology']) / HOUR:,.2f}", "2026-01-01 to 2026-03-31",
                     "Cost (EUR)", "Balance, at most", "checked against the scheduler's own",
                     "GPU-hours per", "Ask the desk"):
            self.assertIn(text, first)
        self.assertRegex(second, "^Notes .*Balance of grants")
        for sentence in (*cautions, long * 4):
            self.assertIn(re.sub(r"\W", "", sentence), re.sub(r"\W", "", first + second))

    def test_any_page_becomes_a_pdf_through_the_configured_command(self):
        script = self.site_.write("convert.sh", '(echo "%PDF-1.7 $1"; cat "$2"; echo %%EOF) > "$3"')
        self.change(pdf_command=["sh", script, "$HOME; *"])
        scratch = self.folder()
        self.site_.run("reconcile", "--output", "r.pdf", env={"TMPDIR": scratch})
        self.assertRegex((self.site_.folder / "r.pdf").read_text(),
                         r"(?s)^%PDF-1.7 \$HOME; \*\n<!DOCTYPE.*Every difference")
        self.site_.run("statement", "--each", "award", "--format", "pdf", "--output-dir", "pdfs",
                       env={"TMPDIR": scratch})
        self.assertEqual(sorted(os.listdir(self.site_.folder / "pdfs")), ["LATE.pdf", "SCI.pdf", "index.html"])
        self.assertEqual(os.listdir(scratch), [])

    def test_a_failed_pdf_leaves_the_old_file(self):
        self.change(pdf_command=None)
        old, scratch = self.site_.write("old.pdf", "old"), self.folder()
        for command, message in ((None, "apt install weasyprint"), ("/bin/true", "did not write a whole PDF"),
                                 (["/bin/sh", "-c", 'echo %PDF-1.7 > "$1"'], "did not write a whole PDF"),
                                 (["/bin/sh", "-c", "echo no fonts >&2; exit 1"], "status 1: no fonts")):
            self.site_.configure(pdf_command=command)
            result = self.site_.run("statement", "--output", old, expect=4, env={"PATH": scratch, "TMPDIR": scratch})
            self.assertIn(message, result.stderr)
            self.assertEqual([old.read_text(), os.listdir(scratch)], ["old", []])

    def test_no_format_goes_under_the_extension_of_another(self):
        for *arguments, name in (("findings", "x.pdf"), ("doctor", "x.html"), ("export", "x.csv"), ("report", "x.xls"),
                                 ("explain", "1", "x.csv"), ("statement", "x.docx"), ("reconcile", "x.xlsx"),
                                 ("statement", "--format", "html", "x.pdf"), ("report", "--format", "csv", "x.JSON"),
                                 ("statement", "--format", "xlsx", "x.txt"), ("close", "--list", "x.pdf")):
            self.assertIn(name, self.site_.run(*arguments, "--output", f"no-{name}", expect=2).stderr)
        self.assertEqual(list(self.site_.folder.glob("no-*")), [])
        for options, name, start in (((), "x.HTM", "<!DOCTYPE"), ((), "x.txt", "GPU usage"),
                                     ((), "x.2026-03", "GPU usage"), (("--format", "json"), "x.tmp", "{")):
            self.site_.run("statement", *options, "--output", name)
            self.assertTrue((self.site_.folder / name).read_text().startswith(start), name)

    def test_each_refuses_what_it_cannot_do(self):
        each = ("--each", "award", "--output-dir", "never")
        for arguments, message in ((each[:2], "goes with --output-dir"), (each[2:], "goes with --output-dir"),
                                   ((*each, "-o", "x.html"), "goes with --output-dir"),
                                   ((*each, "--award", "SCI"), "exclude"),
                                   ((*each, "--evidence", "bag"), "cannot go with --evidence"),
                                   (("--each", "user", *each[2:]), "use award or account"),
                                   ((*each, "--period", "2020"), "no award is in force")):
            self.assertIn(message, self.site_.run("statement", *arguments, expect=2).stderr)
        self.assertFalse((self.site_.folder / "never").exists())


class UnlikePeriods(Documents):
    """One job holds an a100 and an h100 on 1 and 2 April."""

    @classmethod
    def setUpClass(cls):
        site = cls.site_ = cls.empty_site(rates=[{"type": name, "price": 1} for name in ("a100", "h100")])
        gpus = "gres/gpu=2,gres/gpu:a100=1,gres/gpu:h100=1"
        site.db.register(T0, "a1", gpus)
        site.db.add_job(1, T0, T0 + 2 * DAY, "a1", gpus, "a")
        site.db.rolled_to(T0 + 2 * DAY + HOUR)
        site.run("run", env=NOW)

    def test_a_cost_that_left_out_some_usage_is_not_compared(self):
        self.assertEqual(tiles(self.page("--period", "2026-04-02"))["cost-remark"], "unchanged")
        self.change(rates=[{"type": "a100", "price": 1}, {"type": "h100", "price": 1, "from": "2026-04-02"}])
        shown = tiles(self.page("--period", "2026-04-02"))
        self.assertEqual((shown["gpu-hours-remark"], shown["cost"], shown.get("cost-remark")),
                         ("unchanged", "48.00", None))

    def test_an_award_that_began_or_ended_midway_has_no_change(self):
        for term, remark in ({"from": "2026-04-01T18:00"}, "was 12.00"), ({"to": "2026-04-02T06:00"}, "was 48.00"):
            self.site_.configure(awards=[{"id": "A", "accounts": ["a"], **term}])
            self.assertEqual(tiles(self.page("--award", "A", "--period", "2026-04-02"))["gpu-hours-remark"], remark)

    def test_a_period_is_named_as_a_later_reader_would_know_it(self):
        self.site_.configure(awards=[{"id": "A", "accounts": ["a"]}])
        self.assertEqual(tiles(self.page("--period", "this-year"))["period"], "2026-01-01 to 2026-12-31, time zone UTC")
        window = "--from", "2026-03-01", "--to", "2026-04-01T00:00:07"
        self.site_.run("close", *window, "--reason", "The cluster is new", env=NOW)
        self.addCleanup(self.site_.run, "reopen", *window, "--reason", "The other tests need it open")
        text = words(self.page("--award", "A", "--period", "2026"))
        self.assertIn("2026-03-01 to 2026-04-01 (in part) was closed with a remark", text)
        self.assertNotIn("00:00:07", text)


class ByHand(Documents):
    """1 and 2 April are closed, and 3 April is open. Account a holds two GPUs on the first day and three on the second,
    and on each day accounts b, c and user1 hold one for 20 minutes."""

    @classmethod
    def setUpClass(cls):
        site = cls.site_ = cls.empty_site(
            rates=[{"type": "a100", "price": 1}], currency="EUR",
            awards=[{"id": "A", "accounts": ["a"], "from": "2026-04-01", "to": "2026-04-04", "gpu_hours": 500},
                    {"id": "TAGGED", "accounts": ["b", "c"], "wckeys": ["tag"]},
                    {"id": "REST", "accounts": ["b", "c"]}])
        site.db.register(T0, "a1", "cpu=64,gres/gpu=8,gres/gpu:a100=8")
        jobs = [(T0, T0 + 2 * DAY + HOUR, 2, "a"), (T0 + DAY, T0 + 2 * DAY, 1, "a")]
        jobs += [(T0 + day * DAY, T0 + day * DAY + 1200, 1, account)
                 for day in range(3) for account in ("b", "c", "user1")]
        for number, (start, end, gpus, account) in enumerate(jobs, 1):
            site.db.add_job(number, start, end, "a1", f"gres/gpu={gpus},gres/gpu:a100={gpus}", account,
                            wckey="tag" if number % 2 else "")
        site.db.rolled_to(T0 + 3 * DAY)
        site.run("run", env=NOW)
        for day in ("2026-04-01", "2026-04-02"):
            site.run("close", "--period", day, "--reason", "no usage rows", env=NOW)

    def test_the_headline_has_the_balance_and_the_change(self):
        shown = tiles(self.page("--award", "A", "--period", "2026-04-02"))
        expected = {"period-before": "2026-04-01", "gpu-hours": "72.00", "gpu-hours-remark": "up 50.0% from 48.00",
                    "cost-remark": "up 50.0% from 48.00", "jobs-remark": "up from 1", "users-remark": "unchanged",
                    "grant-left": "380.00", "grant-left-remark": "of 500.00 GPU-hours", "grant-used": "24.0%"}
        self.assertEqual({key: shown[key] for key in expected}, expected)
        with_gap = tiles(self.page("--award", "A", "--from", "2026-04-03", "--to", "2026-04-05"))
        self.assertEqual(with_gap["gpu-hours-remark"], "was 120.00")

    def test_a_funder_of_one_award_sees_its_balance(self):
        self.change(awards=[{"id": "A", "funder": "F", "accounts": ["a"], "gpu_hours": 500}])
        self.assertEqual(tiles(self.page("--funder", "F", "--period", "2026-04-03"))["grant-left"], "378.00")

    def test_figures_that_were_not_checked_do_not_claim_to_be(self):
        self.assertIn("could not be checked", words(self.page("--award", "A")))

    def test_a_short_burn_down_names_each_day_once(self):
        chart = re.search(r'class="burn-down".*?</figure>', self.page("--award", "A"), re.S)[0]
        self.assertEqual(re.findall(r">(2026-[\d-]+)<", chart), ["2026-04-01", "2026-04-02", "2026-04-03"])

    def test_a_rounding_line_passes_the_check_of_evidence(self):
        self.change(awards=[{"id": name, "funder": "F", "accounts": [name]} for name in ("b", "c", "user1")])
        bag = self.folder() / "bag"
        self.site_.run("statement", "--funder", "F", "--period", "2026-04-03", "--evidence", bag)
        accounts = json.loads((bag / "data/statement.json").read_text())["by_account"]
        self.assertEqual([(row["account"], row["cost"]) for row in accounts],
                         [("b", 0.33), ("c", 0.33), ("user1", 0.33), ("(rounding)", 0.01)])
        self.site_.run("verify", bag)

    def test_each_across_closes_and_changed_terms(self):
        awards = self.site_.settings["awards"]
        self.change(awards=[{**awards[0], "accounts": ["a", "user1"]}, *awards[1:]])
        self.assertIn("would give 72.33 GPU-hours in place of 72.00",
                      " ".join(self.site_.json("statement", "--award", "A")["cautions"]))
        for window in ((), ("--period", "2026-04-02"), ("--period", "2026-04-03")):
            self.assert_each_equals_single("award", ["A", "REST", "TAGGED"], *window)

    def test_each_names_a_refused_statement_and_writes_the_rest(self):
        self.change(currency="USD", awards=[*self.site_.settings["awards"],
                                            {"id": "NEW", "accounts": ["user1"], "from": "2026-04-03"}])
        folder = self.folder()
        self.assertIn("A has no statement: prices are in EUR before",
                      self.site_.run("statement", "--each", "award", "--output-dir", folder, expect=1).stderr)
        self.assertEqual(sorted(os.listdir(folder)), ["NEW.html", "index.html"])
        self.assertIn("REST has no statement", (folder / "index.html").read_text())

    def test_each_hides_an_account_that_is_a_users_name(self):
        hidden, = {row["account"] for row in self.site_.rows("report", "--by", "account", "--pseudonyms")} - set("abc")
        self.assertRegex(hidden, "^u-")
        files = self.assert_each_equals_single("account", [*"abc", hidden], "--pseudonyms", form="html")
        self.assertEqual(files[hidden], f"{hidden}.html")

    def test_file_names_are_safe_and_apart(self):
        ids = ["DEMO-1.2", "../up", "a/b", "a_b", "a b", "INDEX", "nul", "con.x", ".hidden", "-rf", "Ä<&>", "é",
               "x" * 300, "x" * 301, "end."]
        self.change(awards=[{"id": name, "accounts": [f"n{number}"]} for number, name in enumerate(ids)])
        files = self.assert_each_equals_single("award", ids, "--period", "2026-04-03", form="csv")
        self.assertEqual([files["DEMO-1.2"], files["a_b"]], ["DEMO-1.2.csv", "a_b.csv"])
        self.assertEqual(len({file.lower() for file in files.values()}), len(ids))
        for file in files.values():
            self.assertRegex(file, r"(?ai)^(?!(index|nul|con)\.)\w[\w-]{0,99}(\.\w+)+$")
