"""doctor passes a good set-up, and finds each fault that is planted in it."""

import harness
from harness import DAY, HOUR, PASSWORD, READER


class Doctor(harness.TestCase):
    def problems(self, site, expect=0, hours_later=0):
        """The rows that are neither ok nor skipped, by check. The clock stands at the recording's end."""
        (end,), = site.sql("SELECT max(mod_time) FROM {cluster}_job_table")
        rows = site.rows("doctor", expect=expect, env={"SOURCE_DATE_EPOCH": end + hours_later * HOUR})
        found = {row["check"]: row for row in rows if row["status"] in ("warning", "error")}
        for row in found.values():
            self.assertTrue(row["fix"], row)
        return found

    def good_site(self):
        """The recording leaves two of its GPU types untracked."""
        site = self.site()
        tracked = site.db.tres("gres/gpu:rtx=2,gres/gpu:3g.40gb=2")
        site.sql(f"UPDATE {{cluster}}_event_table SET tres = concat(tres, ',{tracked}') WHERE node_name = ''")
        return site

    def test_a_good_site(self):
        site = self.good_site()
        self.assertEqual(self.problems(site), {})
        self.assertFalse(site.ledger.exists())
        site.run("run", expect=1)  # the two types that good_site() registers have no usage rows
        text = site.run("doctor").stdout
        for check in ("connection", "grants", "schema", "tres", "inventory", "timezone", "permissions", "ledger"):
            self.assertRegex(text, f"(?m)^ok +{check} ")
        self.assertIn("slurmdbd 22.05", text)

    def test_a_dump_has_no_grants_and_is_never_stale(self):
        site = self.good_site()
        site.configure(source={"dump": site.dump()})
        rows = site.rows("doctor")
        self.assertEqual({row["check"]: row["status"] for row in rows if row["status"] != "ok"}, {"purge": "skipped"})

    def test_files_are_checked_even_without_a_connection(self):
        site = self.site()
        wrong = site.write("password", "wrong")
        wrong.chmod(0o644)
        site.configure(source=site.server_source(password_file=wrong))
        found = self.problems(site, expect=3)
        self.assertIn("Access denied", found["connection"]["detail"])
        self.assertEqual(found["permissions"]["fix"], f"chmod 600 '{wrong}'")

    def test_too_many_privileges(self):
        site = self.site()
        site.sql(f"CREATE USER writer IDENTIFIED BY '{PASSWORD}'; GRANT SELECT, DELETE ON {site.db.name}.* TO writer")
        site.configure(source=site.server_source(user="writer"))
        self.assertEqual(self.problems(site)["grants"]["detail"], "the user has more than it needs: SELECT, DELETE")

    def test_wrong_time_zone(self):
        self.assertIn("23:00 UTC", self.problems(self.site(timezone="UTC"), expect=1)["timezone"]["fix"])

    def test_untracked_types(self):
        found = self.problems(self.site())
        self.assertIn("add gres/gpu:rtx,gres/gpu:3g.40gb to AccountingStorageTRES", found["tres"]["fix"])

    def test_no_gpus_tracked(self):
        site = self.site()
        site.sql("DELETE FROM tres_table WHERE type = 'gres'")
        self.assertIn("AccountingStorageTRES", self.problems(site, expect=3)["tres"]["fix"])

    def test_inventory(self):
        site = self.site(inventory=None)
        self.assertIn("scontrol show node", self.problems(site)["inventory"]["fix"])
        site.configure(inventory=[site.write("slurm.conf", "NodeName=a[01-05] Gres=gpu:a100:4\n")])
        self.assertIn("gres/gpu:a100 is 20 against 24", self.problems(site)["inventory"]["detail"])

    def test_rollup_lag(self):
        site = self.site()
        self.assertIn("nothing since", self.problems(site, hours_later=5)["rollup"]["detail"])
        site.sql(f"UPDATE {{cluster}}_last_ran_table SET hourly_rollup = hourly_rollup - {2 * DAY}")
        self.assertIn("48 hours behind", self.problems(site, expect=1)["rollup"]["detail"])

    def test_purge_settings(self):
        site = self.good_site()
        login = (f"StorageHost=unix:{site.db.server.socket}\nStorageUser={READER}\nStoragePass={PASSWORD}\n"
                 f"StorageLoc={site.db.name}\n")
        conf = site.write("slurmdbd.conf", login + "PurgeJobAfter=12months\n")
        conf.chmod(0o600)
        site.configure(source={"slurmdbd_conf": conf})
        self.assertEqual(self.problems(site), {})
        conf.write_text(login + "PurgeStepAfter=12hours\n")
        self.assertIn("PurgeStepAfter=12hours", self.problems(site, expect=1)["purge"]["detail"])
        self.assertNotIn(PASSWORD, site.run("doctor", expect=1).stdout)

    def test_ledger_and_cluster(self):
        site = self.site(ledger="absent/ledger.db")
        self.assertIn("absent", self.problems(site, expect=4)["permissions"]["detail"])
        site.configure(ledger=site.write("notes.db", "not a database, but long enough to be looked at"))
        self.assertIn("notes.db", site.run("doctor", expect=4).stdout)
        site.configure(ledger="ledger.db", cluster="wyvern")
        self.assertIn("wyvern", self.problems(site, expect=2)["cluster"]["detail"])
