"""MySQL as slurmdbd's server: logins, TLS, nights and mysqldump. scripts/platforms/mysql runs it."""

import subprocess
import unittest

import harness
import slurm_cluster
import source_facts
import test_real_cluster
from harness import HOUR, PASSWORD, READER, T0
from mysql_server import MySql
from source_facts import fresh_run
from test_source_server import one_job_site, seconds_by


def certificate(folder, name, *options):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}", *options,
                    "-keyout", f"{name}.key", "-out", f"{name}.pem"], cwd=folder, check=True, capture_output=True)
    return folder / f"{name}.pem"


class OnMySql(source_facts.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = cls.folder()
        cls.authority, cls.stranger = certificate(folder, "authority"), certificate(folder, "stranger")
        signed = "-CA", "authority.pem", "-CAkey", "authority.key", "-addext", "basicConstraints=CA:FALSE"
        own = certificate(folder, "localhost", *signed, "-addext", "subjectAltName=DNS:localhost")
        cls.client = certificate(folder, "client", *signed)
        cls.server = MySql(options=[f"--ssl-ca={cls.authority}", f"--ssl-cert={own}",
                                    f"--ssl-key={own.with_suffix('.key')}", "--gtid-mode=ON",
                                    "--enforce-gtid-consistency=ON"])
        cls.addClassCleanup(cls.server.close)

    def dump(self, site, *options):
        """Keeps mysqldump's warnings about GTIDs off the screen."""
        result = subprocess.run([*self.server.client("mariadb-dump"), *options], capture_output=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        return site.write("dump.sql", result.stdout)

    def set_global(self, name, value):
        self.server.sql(f"SET GLOBAL {name} = {value}")
        self.addCleanup(self.server.sql, f"SET GLOBAL {name} = DEFAULT")

    def assert_reads(self, site, **changes):
        self.assertEqual(seconds_by(site, "node", source=site.server_source(**changes)), {"a1": 1800})

    def test_recordings_give_the_truth_and_the_same_facts_from_server_and_dump(self):
        for name in "week-22.05", "week-26.05", "ticket-8952-19.05":
            with self.subTest(name):
                site = self.site(name, server=self.server)
                from_server = fresh_run(site)
                rows = site.rows("report", "--by", "account", *site.recording.window)
                self.assertEqual(harness.sums(rows, "account"), site.recording.true_seconds("account"))
                for dump in site.recording.dump, self.dump(site, "--single-transaction", site.db.name):
                    self.assert_same_facts(fresh_run(site, source={"dump": dump}), from_server)

    def test_options_of_mysqldump(self):
        site = one_job_site(self, server=self.server)
        site.db.add_job(2, T0, T0 + 60, "a2", "gres/gpu=1", account="größe", job_name="it's a \\ \"name\"),(\n")
        site.sql("ALTER TABLE {cluster}_job_table CONVERT TO CHARACTER SET utf8mb4")
        want = fresh_run(site)
        self.assertIn("größe", [row["account"] for row in want["usage"]])
        for option in ("--databases", "--complete-insert", "--skip-extended-insert", "--hex-blob", "--replace",
                       "--insert-ignore", "--routines", "--skip-comments", "--compatible=ansi", "--compact",
                       "--source-data=1", "--source-data=2", "--flush-privileges", "--no-autocommit",
                       "--set-gtid-purged=OFF", "--set-gtid-purged=COMMENTED"):
            with self.subTest(option):
                self.assert_same_facts(fresh_run(site, source={"dump": self.dump(site, option, site.db.name)}), want)
        with self.subTest("--all-databases"):
            dump = self.dump(site, "--all-databases", "--triggers", "--routines", "--events")
            self.assert_same_facts(fresh_run(site, source={"dump": dump, "database": site.db.name}), want)

    def test_later_nights_read_new_rows_and_notice_an_edit(self):
        site = self.site(server=self.server)
        site.sql("ALTER TABLE {cluster}_job_table CONVERT TO CHARACTER SET utf8mb4")
        site.run("run")
        self.assertIn("0 new and 0 updated", site.run("run").stdout)
        site.sql("UPDATE {cluster}_job_table SET account = 'moved' WHERE id_job = 50")
        site.db.add_job(9000, site.recording.end, site.recording.end + 5, "a01", "gres/gpu=1", job_db_inx=2**63)
        self.assertIn("1 new and 1 updated", site.run("run").stdout)
        self.assertIn("row-changed", [row["id"] for row in site.rows("findings")])

    def test_caching_sha2_password_on_each_path(self):
        """A flush empties the server's cache, so that the next login needs the whole exchange."""
        site = one_job_site(self, server=self.server)
        paths = {"socket": {"host": None, "port": None, "socket": self.server.socket}, "tcp": {},
                 "tls": {"host": "localhost", "tls_ca": self.authority}}
        for name, path in paths.items():
            with self.subTest(name):
                site.sql("FLUSH PRIVILEGES")
                self.assert_reads(site, **path)
                self.assert_reads(site, **path)
                site.configure(source=site.server_source(**path, password_file=site.write("wrong", "nope")),
                               ledger=site.folder / "none")
                self.assertRegex(site.run("run", expect=3).stderr, "Access denied.*\nhint: .*password_file")

    def test_a_certificate_of_another_authority_or_host_is_refused(self):
        site = one_job_site(self, server=self.server)
        for host, authority in ("localhost", self.stranger), ("localhost", None), ("127.0.0.1", self.authority):
            with self.subTest(host=host, authority=authority):
                site.configure(source=site.server_source(host=host, tls=True, tls_ca=authority))
                self.assert_refused(site, "TLS|SSL", "source.tls_ca")

    def test_a_server_that_demands_tls(self):
        site = one_job_site(self, server=self.server)
        self.set_global("require_secure_transport", "ON")
        self.assert_refused(site, "hint: .*source.tls")
        self.assert_reads(site, host="localhost", tls_ca=self.authority)

    def test_a_client_certificate(self):
        site = one_job_site(self, server=self.server)
        site.sql(f"CREATE USER certified IDENTIFIED BY '{PASSWORD}' REQUIRE X509;"
                 f"GRANT SELECT ON {site.db.name}.* TO certified")
        login = {"user": "certified", "host": "localhost", "tls_ca": self.authority}
        site.configure(source=site.server_source(**login))
        self.assert_refused(site, "Access denied")
        self.assert_reads(site, **login, tls_cert=self.client, tls_key=self.client.with_suffix(".key"))

    def test_an_expired_password(self):
        site = one_job_site(self, server=self.server)
        site.sql(f"CREATE USER expired IDENTIFIED BY '{PASSWORD}' PASSWORD EXPIRE;"
                 f"GRANT SELECT ON {site.db.name}.* TO expired")
        site.configure(source=site.server_source(user="expired"))
        self.assert_refused(site, "hint: .*source.password_file")

    def test_global_limits_and_modes_do_not_end_the_read(self):
        site = one_job_site(self, server=self.server)
        site.sql("RENAME TABLE qos_table TO quick_qos;"
                 "CREATE VIEW qos_table AS SELECT * FROM quick_qos WHERE sleep(0.3) = 0")
        self.addCleanup(site.sql, "DROP VIEW qos_table; RENAME TABLE quick_qos TO qos_table")
        self.set_global("sql_mode", "'ANSI,TRADITIONAL'")
        self.set_global("max_execution_time", 100)
        self.assert_reads(site)
        self.assertEqual(site.ledger_sql("SELECT name FROM qos"), [{"name": "normal"}])

    def test_doctor_reads_the_grants(self):
        site = one_job_site(self, server=self.server)
        site.sql(f"CREATE USER writer IDENTIFIED BY '{PASSWORD}'; GRANT SELECT, DELETE ON {site.db.name}.* TO writer")
        for user, detail in (READER, "has SELECT and nothing else"), ("writer", "more than it needs: SELECT, DELETE"):
            site.configure(source=site.server_source(user=user))
            checks = {row["check"]: row["detail"] for row in site.rows("doctor", env={"SOURCE_DATE_EPOCH": T0 + HOUR})}
            self.assertIn(detail, checks["grants"])


class ClusterOnMySql(slurm_cluster.Cluster):
    server_class = MySql


class RealClusterOnMySql(test_real_cluster.RealCluster):
    """Here slurmdbd itself makes the tables, with MySQL's types and character set."""

    cluster_class = ClusterOnMySql

    def test_its_dump_gives_the_same_figures(self):
        site = harness.Site(self.folder(), self.live.recording, source={"dump": self.live.dump()}, timezone="UTC",
                            inventory=None)
        site.run("run", env=self.env)
        self.assertEqual([row["gpu_seconds"] for row in site.rows("report", "--by", "job")], [5 * self.seconds])


if __name__ == "__main__":
    unittest.main()
