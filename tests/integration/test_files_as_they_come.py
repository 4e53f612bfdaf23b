"""Input files as Slurm's commands print them and as people save them: compressed, as JSON, or with odd names."""

import bz2
import copy
import gzip
import json
import lzma
import subprocess
import unittest

import harness
import source_facts
from harness import HOUR, T0, sums
from test_corpus import CORPUS

JSON = harness.ROOT / "tests/data/command-json"
NODES = """SELECT node.text AS node, tres_set.text AS gres, partitions
             FROM node_description JOIN name AS node ON node.id = node JOIN tres_set ON tres_set.id = gres"""
MYSQL_8_HEAD = ("USE `mysql`;\nINSERT  IGNORE INTO `innodb_index_stats` VALUES "
                "('mysql','component','PRIMARY','2026-01-01 00:00:00','size',1,NULL,'pages');\n")


def zstd(data):
    return subprocess.run(["zstd", "--quiet"], input=data, check=True, stdout=subprocess.PIPE).stdout


PACKERS = {"bz2": bz2.compress, "xz": lambda data: lzma.compress(data, preset=0), "zst": zstd}


def unpacked(name):
    return gzip.decompress((JSON / name).read_bytes())


def saved_on_windows(data):
    return b"\xef\xbb\xbf" + (b"me@head:~$ command --json\n" + data + b"\nme@head:~$ \n").replace(b"\n", b"\r\n")


class Compression(source_facts.TestCase):
    def test_every_input_in_every_kind(self):
        for kind, pack in PACKERS.items():
            with self.subTest(kind):
                site = self.dump_site()
                dump, nodes, jobs, report = (
                    site.write(f"{number}.{kind}", pack(site.recording.bytes(name))) for number, name in enumerate((
                        "slurm_acct_db.sql.gz", "slurm.conf", "scontrol-jobs.txt.gz", "sreport-utilization-P.txt")))
                site.configure(source={"dump": dump}, inventory=[nodes])
                site.run("capture", "-", input=jobs.read_bytes(), text=False)
                site.run("run")
                rows = site.rows("report", "--by", "job,node,type", *site.recording.window)
                self.assertEqual(sums(rows, "job", "node", "type"),
                                 site.recording.true_seconds("id_job", "node", "type"))
                self.assertEqual({row["unexplained"] for row in site.rows("reconcile", "--sreport-file", report)}, {0})

                site.ledger.unlink()
                dump.write_bytes(dump.read_bytes()[:-6])
                self.assert_refused(site, dump.name, "damaged or cut short")
                jobs.write_bytes(jobs.read_bytes()[:-6])
                self.assertIn("damaged or cut short", site.run("capture", jobs, expect=2).stderr)


class Databases(source_facts.TestCase):
    def test_tables_of_mysql_8_without_definitions(self):
        site = self.dump_site()
        text = site.recording.text("slurm_acct_db.sql.gz").replace("CREATE DATABASE", MYSQL_8_HEAD + "CREATE DATABASE")
        self.assertIn(MYSQL_8_HEAD, text)
        site.configure(source={"dump": site.write("all.sql", text)})
        site.run("run")
        self.assertEqual(sums(site.rows("report", *site.recording.window)), site.recording.true_seconds())

    def test_from_before_tres(self):
        site = self.empty_site()
        site.sql("DROP TABLE tres_table")
        self.assert_refused(site, "no readable table tres_table")
        site.sql("ALTER TABLE {cluster}_job_table DROP tres_alloc, DROP tres_req, ADD cpus_alloc int")
        for source in site.server_source(), {"dump": site.dump()}:
            site.configure(source=source)
            self.assert_refused(site, "this Slurm is too old")

    def test_utf8_that_slurmdbd_wrote_through_latin1(self):
        for charset in "latin1", "utf8mb4":
            site = self.empty_site()
            site.db.register(T0, "a1", "cpu=64,gres/gpu=8")
            site.db.add_job(1, T0, T0 + 60, "a1", "gres/gpu=1")
            site.db.add_job(2, T0, T0 + 30, "a1", "gres/gpu=1", job_name="café")
            site.db.rolled_to(T0 + HOUR)
            site.sql(f"ALTER TABLE {{cluster}}_job_table MODIFY job_name tinytext CHARACTER SET {charset};"
                     "SET NAMES latin1; UPDATE {cluster}_job_table SET job_name = 'größe 训练' WHERE id_job = 1")
            dumps = site.dump(), site.dump("--default-character-set=latin1", name="latin1.sql")
            for source in site.server_source(), *({"dump": dump} for dump in dumps):
                with self.subTest(charset=charset, source=source):
                    site.ledger.unlink(missing_ok=True)
                    site.configure(source=source)
                    site.run("run")
                    self.assertEqual([line.split("|")[-1] for line in site.run("export").stdout.splitlines()],
                                     ["größe 训练", "café"])


class Json(harness.TestCase):
    def test_nodes(self):
        groups = (("a1 a2 a3 a4", "gres/gpu:a100=4"), ("cloud1 cloud2", "gres/gpu:l40s=4"), ("cpu1", ""),
                  ("lab1 lab2", "gres/gpu:h100=8"))
        expected = {node: (gres, "condo,gpu,scavenge" if "lab" in node else "gpu,scavenge")
                    for nodes, gres in groups for node in nodes.split()}
        site = self.empty_site()
        site.db.register(T0, "a[1-4],cloud[1-2],cpu1,lab[1-2]", "cpu=288,gres/gpu=40")
        for name in "sinfo-22.05.json.gz", "sinfo-26.05.json.gz", "scontrol-nodes-26.05.json.gz":
            for path in JSON / name, site.write("nodes.json", saved_on_windows(unpacked(name))):
                with self.subTest(name=name, path=path):
                    site.ledger.unlink(missing_ok=True)
                    site.configure(inventory=[path])
                    site.run("run")
                    self.assertEqual({row["node"]: (row["gres"], row["partitions"]) for row in site.ledger_sql(NODES)},
                                     expected)

    def test_jobs(self):
        """The recording's truth has job 181 with 1, 4 and 4 GPUs, and job 184 with 3 and 1."""
        site = self.empty_site()
        document = json.loads(unpacked("scontrol-jobs-26.05.json.gz"))
        jobs = {job["job_id"]: job for job in document["jobs"]}
        site.db.register(T0, "a[2-4],cloud[1-2]", "cpu=160,gres/gpu=20")
        for number, gpus in (181, 9), (184, 4):
            job = jobs[number]
            job["submit_time"]["number"] = job["start_time"]["number"] = T0
            site.db.add_job(number, T0, T0 + 100, job["nodes"], f"gres/gpu={gpus}", job_name="x\nJobId=1")
        site.db.rolled_to(T0 + HOUR)
        site.run("run")
        text = json.dumps(document, indent=2).encode()
        self.assertEqual(site.run("capture", site.write("jobs.json", saved_on_windows(text))).stderr, "")
        self.assertEqual(sums(site.rows("report", "--by", "job,node,basis"), "job", "node", "basis"), {
            (181, "a2", "captured"): 100, (181, "a3", "captured"): 400, (181, "a4", "captured"): 400,
            (184, "cloud1", "captured"): 300, (184, "cloud2", "captured"): 100})

        other = copy.deepcopy(jobs[181])
        other["job_id"] = 999
        self.assertIn("none of the new captures fits",
                      site.run("capture", site.write("other.json", json.dumps({"jobs": [other]}))).stderr)

    @unittest.skipUnless(CORPUS.is_dir(), f"{CORPUS} does not exist")
    def test_further_recordings_give_what_their_text_gives(self):
        paths = sorted(CORPUS.glob("*/commands/scontrol-jobs.json.gz"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(str(path)):
                site = self.dump_site(path.parents[1], inventory=[path.with_name("scontrol-nodes.json.gz"),
                                                                  path.with_name("sinfo.json.gz")])
                site.configure(inventory=[*site.settings["inventory"], site.recording.inventory])
                site.run("run")
                self.assertEqual(site.run("capture", path).stderr, "")
                end = site.recording.end
                rows = site.rows("report", "--by", "job,node,basis", "--from", site.recording.iso(end - 1),
                                 "--to", site.recording.iso(end))
                self.assertEqual(sums(rows, "job", "node"),
                                 site.recording.true_seconds("id_job", "node", start=end - 1))
                self.assertEqual({row["basis"] for row in rows}, {"captured"})


class Mig(harness.TestCase):
    def cluster(self, *types, more=""):
        """One instance of each type is held for 2,800 s, on a node of its own."""
        site = self.empty_site(inventory=["slurm.conf"])
        site.write("slurm.conf", "".join(f"NodeName=oak{number} Gres=gpu:{name}:2\n"
                                         for number, name in enumerate(types)) + more)
        site.db.register(T0, f"oak[0-{len(types) - 1}]", f"cpu=64,gres/gpu={2 * len(types)}")
        for number in range(len(types)):
            site.db.add_job(number + 1, T0, T0 + 2800, f"oak{number}", "gres/gpu=1")
        site.db.rolled_to(T0 + HOUR)
        site.run("run")
        return site

    def test_the_card_sets_the_share_and_is_not_guessed(self):
        site = self.cluster("rtx_pro_6000_1g.24gb", "rtx_pro_6000_2g.48gb", "1g.24gb")
        report = site.json("report", "--by", "node")
        self.assertEqual([(row["gpu_equivalent_seconds"], row["unknown_share_seconds"]) for row in report["rows"]],
                         [(700, 0), (1400, 0), (None, 2800)])
        self.assertEqual(report["mig_shares"]["1g.24gb"], {"share": None, "configured": False})
        self.assertEqual([note[:37] for note in report["notes"] if "leave out" in note],
                         ["GPU equivalents leave out 1g.24gb, si"])
        at = "--at", "2026-04-01T00:10:00"
        self.assertEqual([row["gpu_equivalents"] for row in site.rows("occupancy", *at)], [0.25, 0.5, None])

        site.configure(mig_shares={"1g.24gb": "1/7"})
        self.assertEqual([row["gpu_equivalent_seconds"] for row in site.rows("report", "--by", "node")],
                         [700, 1400, 400])

    def test_gpus_under_another_name_get_a_notice(self):
        site = self.cluster("a100", more="NodeName=elm[1-2] Gres=mig:3g.40gb:2,nvme:1\nNodeName=fir Gres=nvme:1\n")
        found = [row for row in site.rows("findings") if row["id"] == "gres-not-counted"]
        self.assertEqual([row["severity"] for row in found], ["notice"])
        self.assertIn("mig:3g.40gb on elm[1-2] is not counted", found[0]["message"])

        site.write("slurm.conf", "NodeName=oak0 Gres=gpu:a100:2\n")
        site.run("run")
        self.assertNotIn("gres-not-counted", site.run("findings").stdout)
