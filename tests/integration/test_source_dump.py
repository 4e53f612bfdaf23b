"""Dumps give what the server gives, however they were made; damaged ones are refused."""

import gzip
import lzma
import re
import subprocess

import harness
import source_facts
from source_facts import fresh_run


class SameAsServer(source_facts.TestCase):
    def test_every_recording(self):
        for name in harness.TRACKED:
            with self.subTest(name):
                site = self.site(name)
                from_server = fresh_run(site)
                self.assert_same_facts(fresh_run(site, source={"dump": site.recording.dump}), from_server)


class Variants(source_facts.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.week = cls.site()
        cls.week.sql(r"UPDATE {cluster}_job_table SET job_name = 'é\'\\\n\r\Z),(;\"' WHERE id_job % 5 = 0")
        cls.facts = fresh_run(cls.week)
        cls.text = cls.week.dump().read_bytes()

    def assert_same(self, dump, **source):
        self.assert_same_facts(fresh_run(self.week, source={"dump": dump, **source}), self.facts)

    def dump_of(self, *words):
        command = [*self.week.db.server.client("mariadb-dump"), *words]
        return self.week.write("other.sql", subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def test_options_of_mariadb_dump(self):
        for options in ("--databases --routines --triggers --single-transaction --no-autocommit",
                        "--complete-insert --skip-extended-insert --hex-blob --insert-ignore",
                        "--compact --replace", "--skip-comments", "--compatible=ansi",
                        "--default-character-set=latin1"):
            with self.subTest(options):
                self.assert_same(self.week.dump(*options.split()))

    def test_saved_on_windows(self):
        self.assert_same(self.week.write("crlf.sql", b"\xef\xbb\xbf" + self.text.replace(b"\n", b"\r\n")))

    def test_mysql_layout_in_two_gzip_members(self):
        text = self.text.partition(b"\n")[2].replace(b"MariaDB dump", b"MySQL dump")
        text = text.replace(b" VALUES\n(", b" VALUES (").replace(b"),\n(", b"),(")
        self.assert_same(self.week.write("mysql.sql.gz", gzip.compress(text[:9999]) + gzip.compress(text[9999:])))

    def test_steps_before_their_jobs(self):
        tables = sorted((name for name, in self.week.sql("SHOW TABLES")), reverse=True)
        self.assert_same(self.dump_of(self.week.db.name, *tables))

    def test_all_databases(self):
        other = self.site("busy-22.05")
        dump = self.dump_of("--databases", "mysql", other.db.name, self.week.db.name)
        self.assert_same(dump, database=self.week.db.name)
        self.assert_refused(self.dump_site(source={"dump": dump}), "several slurmdbd databases", other.db.name)
        self.assert_refused(self.dump_site(source={"dump": dump, "database": "slurm"}), "no slurmdbd database called")


class Damage(source_facts.TestCase):
    def test_refused_with_the_place(self):
        site = self.dump_site()
        packed = site.recording.dump.read_bytes()
        text = gzip.decompress(packed)
        steps = text.index(b"INSERT INTO `dragon_step_table`")
        row = text.index(b"\n(", steps + 5000) + 2
        line = text.count(b"\n", 0, row) + 1
        place = f"line {line}, byte \\d+, in table dragon_step_table"
        compact = re.sub(rb"(?m)^(--|/\*).*\n", b"", text)
        cases = {
            "cut in a row": (text[:row + 20], place, "truncated"),
            "cut between tables": (text[:text.index(b"DROP TABLE IF EXISTS `user_table`")], "line \\d+", "truncated"),
            "cut before the last line": (text[:text.index(b"-- Dump completed")], "truncated"),
            "compact and cut": (compact[:compact.index(b"DROP TABLE IF EXISTS `txn_table`")], "may be truncated"),
            "gzip cut": (packed[:len(packed) // 2], "line \\d+", "truncated"),
            "gzip without its checksum": (packed[:-8], "truncated"),
            "gzip with a wrong checksum": (packed[:-8] + bytes(4) + packed[-4:], "corrupt"),
            "a block of zeros": (text[:row] + bytes(512) + text[row + 512:], place, "corrupt"),
            "a value too many": (text[:row] + b"1," + text[row:], place, "values for \\d+ columns"),
            "twice": (text + text, "defined twice"),
            "no definitions": (re.sub(rb"(?s)CREATE TABLE .*?;\n", b"", text), "--no-create-info"),
            "no rows": (re.sub(rb"(?ms)^INSERT INTO .*?;$", b"", text), "lists no cluster"),
            "no step table": (text.replace(b"dragon_step_table", b"other"), "no readable table dragon_step_table"),
            "another database": (b"CREATE TABLE t (a int);\n", "does not look like slurmdbd's"),
            "not SQL": (b"JobID|User\n1|user1\n", "line 1, "),
            "zip": (b"PK\3\4", "a zip archive"),
            "empty in xz": (lzma.compress(b""), "is empty"),
            "UTF-16": ("--".encode("utf-16"), "UTF-16"),
            "empty": (b"", "is empty"),
        }
        for name, (contents, *phrases) in cases.items():
            with self.subTest(name):
                site.configure(source={"dump": site.write("bad.sql", contents)})
                self.assert_refused(site, "bad.sql", *phrases)

    def test_not_a_file(self):
        self.assert_refused(self.dump_site(source={"dump": "missing.sql"}), "missing.sql: No such file")
        self.assert_refused(self.dump_site(source={"dump": "."}), "not a regular file")
