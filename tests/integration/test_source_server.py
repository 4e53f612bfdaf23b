"""Reading a server: logins, TLS, schemas, several clusters, bad rows, and what a night costs it."""

import re
import socket
import subprocess

import harness
from account_sums import account_sums
import source_facts
from harness import DAY, HOUR, PASSWORD, READER, T0
from source_facts import fresh_run


def one_job_site(test, **options):
    """600 s on 3 GPUs."""
    site = test.empty_site(**options)
    site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=8")
    site.db.add_job(1, T0, T0 + 600, "a1", "gres/gpu=3")
    site.db.rolled_to(T0 + HOUR)
    return site


def seconds_by(site, key, **settings):
    return harness.sums(fresh_run(site, **settings)["usage"], key)


class Logins(source_facts.TestCase):
    def test_refusals(self):
        site = one_job_site(self)
        server, name = site.db.server, site.db.name
        site.sql(f"CREATE USER few IDENTIFIED BY '{PASSWORD}'; CREATE USER none IDENTIFIED BY '{PASSWORD}';" + "".join(
            f"GRANT SELECT ON {table} TO few;" for table, in site.sql("SHOW TABLES") if "_step_" not in table))
        cases = [
            ({"password_file": site.write("wrong", "nope\n")}, 3, "Access denied", "password_file"),
            ({"socket": site.folder / "no.sock"}, 3, "no.sock", "server is running"),
            ({"database": server.create_database()}, 3, "does not look like slurmdbd's", "StorageLoc"),
            ({"user": "root", "password_file": None, "database": "typo"}, 3, "Unknown database", "StorageLoc"),
            ({"user": "none"}, 3, f"GRANT SELECT ON `{name}`.\\* TO 'none'"),
            ({"user": "few"}, 3, "no readable table dragon_step_table", "GRANT SELECT"),
            ({"password_file": "absent"}, 2, "absent: No such file"),
            ({"password_file": site.write("two", f"{PASSWORD}\nmore\n")}, 2, "not one line"),
        ]
        for changes, code, *phrases in cases:
            with self.subTest(changes):
                site.configure(source=site.server_source(**changes))
                self.assert_refused(site, *phrases, code=code)

    def test_silent_server(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            source = {"host": "127.0.0.1", "port": listener.getsockname()[1], "connect_timeout": 1, "read_timeout": 1}
            self.assert_refused(self.dump_site(source=source), "cannot connect to .* at 127.0.0.1", "connect_timeout")

    def test_password_file_from_windows(self):
        site = one_job_site(self)
        source = site.server_source(password_file=site.write("saved", f"\ufeff{PASSWORD}\r\n\r\n"))
        self.assertEqual(sum(seconds_by(site, "node", source=source).values()), 1800)

    def test_slurmdbd_conf(self):
        site = one_job_site(self)
        conf = site.write("slurmdbd.conf", f"StorageHost=unix:{site.db.server.socket}\nStorageUser={READER}\n"
                                           f"StoragePass={PASSWORD}\nStorageLoc={site.db.name}\n")
        self.assertEqual(sum(seconds_by(site, "node", source={"slurmdbd_conf": conf}).values()), 1800)
        self.assertNotIn(PASSWORD.encode(), site.ledger.read_bytes())

    def test_a_slurmdbd_conf_that_cannot_be_read_is_not_to_be_loosened(self):
        site = one_job_site(self)
        including = site.write("slurmdbd.conf", f"StorageUser={READER}\nInclude secret.conf\n")
        for path in site.folder / "absent.conf", site.folder, including:
            with self.subTest(path.name):
                site.configure(source={"slurmdbd_conf": path})
                self.assert_refused(site, str(path), "do not change the file's owner or mode", "source.password_file",
                                    code=2)

    def test_a_time_limit_on_statements_does_not_end_the_read(self):
        site = one_job_site(self)
        site.sql(f"""CREATE USER hurried IDENTIFIED BY '{PASSWORD}' WITH MAX_STATEMENT_TIME 0.1;
                     GRANT SELECT ON {site.db.name}.* TO hurried;
                     RENAME TABLE qos_table TO quick_qos;
                     CREATE VIEW qos_table AS SELECT * FROM quick_qos WHERE sleep(0.2) = 0""")
        self.assertEqual(sum(seconds_by(site, "node", source=site.server_source(user="hurried")).values()), 1800)


class OverTcp(source_facts.TestCase):
    @classmethod
    def certificate(cls, folder, name):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-addext",
                        "subjectAltName=DNS:localhost", "-keyout", f"{name}.key", "-out", f"{name}.pem"],
                       cwd=folder, check=True, capture_output=True)
        return folder / f"{name}.pem"

    def test_tls_is_verified(self):
        folder = self.folder()
        own, foreign = self.certificate(folder, "own"), self.certificate(folder, "foreign")
        server = self.own_server(tcp=True, options=[f"--ssl-cert={own}", f"--ssl-key={own.with_suffix('.key')}"])
        site = one_job_site(self, server=server)
        site.sql(f"ALTER USER {READER} REQUIRE SSL")
        self.assert_refused(site, "Access denied")
        for host, authority in (("localhost", foreign), ("127.0.0.1", own), ("localhost", None)):
            with self.subTest(host=host, authority=authority):
                site.configure(source=site.server_source(host=host, tls=True, tls_ca=authority))
                self.assert_refused(site, "TLS|SSL")
        trusting = site.server_source(host="localhost", tls=True, tls_ca=own)
        self.assertEqual(sum(seconds_by(site, "node", source=trusting).values()), 1800)

        site.sql(f"ALTER USER {READER} REQUIRE NONE; SHUTDOWN")
        server.process.wait()
        server.options = server.options[:-2]
        server.start()
        self.assertIn("must offer TLS", site.run("run", expect=3).stderr)


class Schemas(source_facts.TestCase):
    def test_each_release_is_told_by_its_columns(self):
        site = one_job_site(self)
        site.sql("ALTER TABLE {cluster}_job_table DROP script_hash_inx, DROP submit_line,"
                 " CHANGE het_job_id pack_job_id int unsigned, CHANGE het_job_offset pack_job_offset int unsigned;"
                 "ALTER TABLE {cluster}_step_table DROP PRIMARY KEY, DROP step_het_comp, ADD PRIMARY KEY (job_db_inx, id_step);"
                 "ALTER TABLE {cluster}_usage_hour_table CHANGE plan_secs resv_secs bigint unsigned")
        upgrades = [
            (1905, 8704, "job", "COMMENT ''"),
            (2002, 8960, "job", "CHANGE pack_job_id het_job_id int, CHANGE pack_job_offset het_job_offset bigint"),
            (2011, 9216, "step", "ADD step_het_comp int unsigned"),
            (2108, 9472, "job", "ADD submit_line text"),
            (2205, 9728, "job", "ADD script_hash_inx bigint"),
            (2302, 9984, "job", "ADD failed_node tinytext FIRST"),
            (2311, 10240, "assoc", "ADD lineage text"),
            (2405, 10496, "job", "ADD std_out text"),
            (2411, 10752, "job", "ADD restart_cnt smallint"),
            (2505, 11008, "job", "ADD segment_size smallint; ALTER TABLE {cluster}_assoc_table DROP lft, DROP rgt"),
            (2511, 11264, "job", "COMMENT ''"),
            (2605, 11520, "job", "ADD sluid bigint unsigned"),
            (2611, 11776, "job", "COMMENT ''"),
        ]
        for release, protocol, table, change in upgrades:
            with self.subTest(release):
                site.sql(f"ALTER TABLE {{cluster}}_{table}_table {change}; UPDATE cluster_table SET rpc_version = {protocol}")
                site.run("run", "--full")
                self.assertEqual(site.ledger_sql("SELECT slurmdbd_release, controller_release FROM cluster"),
                                 [{"slurmdbd_release": release, "controller_release": release}])
                self.assertEqual([row["gpu_seconds"] for row in site.rows("report", "--by", "job")], [1800])

    def test_missing_column(self):
        site = one_job_site(self)
        site.sql("ALTER TABLE {cluster}_job_table DROP tres_alloc")
        self.assert_refused(site, "no readable column tres_alloc in dragon_job_table")

    def test_two_clusters(self):
        site = one_job_site(self)
        tables = [name.removeprefix("dragon") for name, in site.sql("SHOW TABLES LIKE 'dragon%'")]
        site.sql("".join(f"CREATE TABLE `z-2{table}` LIKE dragon{table}; INSERT `z-2{table}` SELECT * FROM dragon{table};"
                         for table in tables) + "UPDATE `z-2_job_table` SET time_end = time_start + 100")
        site.db.insert("cluster_table", name="z-2", creation_time=1)
        site.db.insert("cluster_table", name="dropped", creation_time=1, deleted=1)
        from_server = fresh_run(site)
        self.assertEqual([(row["cluster"], row["gpu_seconds"]) for row in from_server["usage"]],
                         [("dragon", 1800), ("z-2", 300)])
        self.assert_same_facts(fresh_run(site, source={"dump": site.dump()}), from_server)

        site.sql("DROP TABLE `z-2_step_table`")
        site.configure(source=site.server_source())
        self.assertIn("z-2_step_table", site.run("run", expect=3).stderr)
        self.assertEqual(sum(seconds_by(site, "cluster", cluster="dragon").values()), 1800)


class Rows(source_facts.TestCase):
    def test_bad_rows_are_findings(self):
        site = one_job_site(self)
        flaws = [{"tres_alloc": "1=4,1001=x"}, {"tres_alloc": "1001=99999999999999999999999"}, {"tres_alloc": "junk"},
                 {"time_end": T0 - 1}, {"time_end": 2**64 - 1}, {"time_start": 2**63, "time_end": 0},
                 {"mod_time": 2**64 - 1}]
        keys = [site.db.add_job(10 + i, T0, T0 + 60, "a2", "gres/gpu=1", **flaw) for i, flaw in enumerate(flaws)]
        site.db.add_step(1, 0, T0, T0 + 60, "a1", tres_alloc="1001=?")
        subjects = {f"dragon_job_table job_db_inx={key}" for key in keys} | {"dragon_step_table job_db_inx=1 id_step=0"}
        for source in (site.server_source(), {"dump": site.dump()}):
            with self.subTest(source):
                self.assertEqual(sum(seconds_by(site, "node", source=source, expect=1).values()), 1800)
                found = site.ledger_sql("SELECT subject FROM finding WHERE id = 'bad-row'")
                self.assertEqual({row["subject"] for row in found}, subjects)
                self.assertEqual(site.ledger_sql("SELECT horizon FROM cluster"), [{"horizon": T0 + HOUR}])

    def test_an_edit_of_an_old_row_is_found_in_tables_of_utf8(self):
        """The last bytes of the two ends, 0x80 and 0x81, are both invalid as UTF-8."""
        site = one_job_site(self)
        # The newest rows are read each night, whatever their checksum.
        for job in range(2, 32):
            site.db.add_job(job, T0 + job * DAY, T0 + job * DAY + 10, "a1", "gres/gpu=1")
        site.db.rolled_to(T0 + 32 * DAY)
        site.sql("ALTER TABLE {cluster}_job_table CONVERT TO CHARACTER SET utf8mb4")
        for seconds in 0x80, 0x81:
            site.sql(f"UPDATE {{cluster}}_job_table SET time_end = {T0 + seconds} WHERE id_job = 1")
            site.run("run")
            self.assertEqual(site.rows("report", "--by", "cluster")[0]["gpu_seconds"], 3 * seconds + 300)

    def test_horizon_is_the_newest_write(self):
        site = one_job_site(self)
        site.db.add_job(2, T0, 0, "a2", "gres/gpu=1")
        site.db.add_job(3, T0, T0 + 5, "a2", "cpu=1", mod_time=T0 + 2 * HOUR)
        site.db.add_job(4, T0, T0 + 3 * HOUR, "a2", "cpu=1", mod_time=0)
        for source in (site.server_source(), {"dump": site.dump()}):
            self.assertEqual(sum(seconds_by(site, "node", source=source).values()), 1800 + 3 * HOUR)


class LongHistory(source_facts.TestCase):
    """A job every ten minutes. The first half are all GPU jobs; the rest are one in ten, with keys above 2**63."""

    JOBS = 44000

    def test_slices_and_nights(self):
        site = one_job_site(self, schema="week-22.05")
        end = T0 + 600 * self.JOBS + HOUR
        site.db.rolled_to(end)
        site.sql(f"""SET sql_mode = '';
            INSERT INTO dragon_job_table (job_db_inx, id_job, id_assoc, account, state, nodelist, nodes_alloc, tres_alloc,
                                          time_submit, time_eligible, time_start, time_end, mod_time)
            SELECT IF(seq <= 22000, seq, {2**63} + seq * 1024), seq, 3, 'physics', 3, 'a2', 1,
                   IF(seq <= 22000 OR seq % 10 = 0, '1=1,1001=1', '1=1'), t, t, t, t + 10, t + 10
              FROM (SELECT seq, {T0} + 600 * seq AS t FROM seq_2_to_{self.JOBS}) AS times;
            INSERT INTO dragon_step_table (job_db_inx, id_step, time_start, time_end, nodelist, tres_alloc)
            SELECT job_db_inx, -5, time_start, time_end, nodelist, tres_alloc FROM dragon_job_table;
            ANALYZE TABLE dragon_job_table, dragon_step_table""")
        clock = {"SOURCE_DATE_EPOCH": end + HOUR}
        site.run("run", env=clock)
        gpu_jobs = 22000 + 2200
        self.assertEqual(site.ledger_sql("SELECT (SELECT count(*) FROM job) AS jobs, count(*) AS steps FROM step_list"),
                         [{"jobs": gpu_jobs, "steps": gpu_jobs}])

        site.db.add_job(99999, T0 + DAY, T0 + DAY + 7, "a1", "gres/gpu=1", job_db_inx=2**64 - 2, mod_time=end + 1)
        site.sql("SET GLOBAL log_output = 'TABLE', general_log = 1")
        site.run("run", env=clock)
        site.sql("SET GLOBAL general_log = 0")
        self.assertEqual(site.rows("report", "--by", "cluster")[0]["gpu_seconds"], 1800 + 10 * (gpu_jobs - 1) + 7)

        logged = site.sql(f"SELECT replace(argument, '\\n', ' ') FROM mysql.general_log"
                          f" WHERE command_type = 'Query' AND user_host LIKE '{READER}%'")
        self.assertLessEqual({text.lstrip("(").split()[0] for text, in logged}, {"SELECT", "SET", "START", "ROLLBACK"})
        large = {text for text, in logged if re.search("_(job|step)_table", text)}
        self.assertGreater(len(large), 5)
        for query in large:
            for plan in site.sql(f"ANALYZE {query}"):
                if not str(plan[2]).startswith("<"):  # a union or a derived table
                    access, rows_read = plan[3], plan[9]
                    self.assertNotEqual(access, "ALL", query)
                    self.assertLessEqual(float(rows_read or 0), 5000, query)

    def test_association_usage_of_many_months_is_read_once_and_whole(self):
        site = one_job_site(self, schema="week-22.05")
        hours = 100 * 24
        site.db.rolled_to(T0 + hours * HOUR)
        # The cluster's own sums begin ten days later than the associations', which also run past the horizon.
        site.sql(f"""SET sql_mode = '';
            INSERT INTO dragon_usage_hour_table (id_tres, time_start) VALUES (1001, {T0 + 10 * DAY});
            INSERT INTO dragon_assoc_usage_hour_table (id, id_tres, time_start, alloc_secs)
            SELECT ids.seq, 1001, {T0} + hours.seq * {HOUR}, 1 FROM seq_0_to_{hours + 4} AS hours, seq_3_to_4 AS ids;
            TRUNCATE mysql.slow_log; SET GLOBAL log_output = 'TABLE', long_query_time = 0, slow_query_log = 1""")
        site.run("run", expect=1)  # the cluster's one hour row lacks the registered GPUs
        site.sql("SET GLOBAL slow_query_log = 0")
        self.assertEqual(sum(row["allocated"] for row in account_sums(site)), 2 * (hours + 5))
        sent = site.sql("SELECT rows_sent FROM mysql.slow_log WHERE sql_text LIKE '%alloc_secs%assoc_usage_hour_table%'"
                        f" AND user_host LIKE '{READER}%'")
        self.assertEqual([int(rows) for rows, in sent], [2 * 40 * 24, 2 * 30 * 24, 2 * (30 * 24 + 5)])
