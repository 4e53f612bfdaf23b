"""Recordings of Slurm 26.05, relabelled as 26.11 and as a release that gpuledger does not know."""

import gzip
import json

import harness


def release_checks(site):
    return [(row["status"], row["detail"][:30]) for row in site.rows("doctor")
            if row["check"] == "release"]


WARNING = [("warning", "Slurm 27.05 is newer than this")]


class NewerSlurm(harness.TestCase):
    def assert_true_figures(self, site):
        site.run("run", "--full")
        rows = site.rows("report", "--by", "account", *site.recording.window)
        self.assertEqual(harness.sums(rows, "account"), site.recording.true_seconds("account"))

    def test_a_database_is_read_while_its_columns_fit(self):
        site = self.site("week-26.05")
        site.sql("UPDATE cluster_table SET rpc_version = 11776")
        self.assertEqual(release_checks(site), [])
        self.assertIn("slurmdbd 26.11, slurmctld 26.11", site.run("doctor").stdout)

        site.sql("UPDATE cluster_table SET rpc_version = 12032; ALTER TABLE {cluster}_job_table ADD novel text FIRST")
        for source in site.server_source(), {"dump": site.dump()}:
            site.configure(source=source, ledger=site.folder / f"{len(source)}.db")
            self.assertEqual(release_checks(site), WARNING)
            self.assert_true_figures(site)

        site.sql("ALTER TABLE {cluster}_job_table CHANGE wckey workload_key tinytext")
        for source in site.server_source(), {"dump": site.dump()}:
            site.configure(source=source)
            self.assertRegex(site.run("run", expect=3).stderr, "column wckey .* newer .*\nhint: upgrade gpuledger")

    def test_json_is_read_while_its_keys_fit(self):
        site = self.dump_site("campus-26.05")
        document = json.loads(gzip.decompress(site.recording.file("commands/sacct.json.gz").read_bytes()))
        document["meta"]["slurm"]["release"] = "27.05.1"
        site.configure(source={"sacct": [site.write("jobs.json", json.dumps(document))]})
        self.assertEqual(release_checks(site), WARNING)
        self.assert_true_figures(site)

        for job in document["jobs"]:
            job["time"]["paused"] = job["time"].pop("suspended")
        site.write("jobs.json", json.dumps(document))
        self.assertRegex(site.run("run", expect=3).stderr, "nothing for Suspended, .*\nhint: upgrade gpuledger")
