"""`capture`: exact placement, its inputs, the spool, and text that imitates scontrol's."""

import fcntl
import os
import re
import sys

import harness
from harness import T0


def record(job, first, second, submit=T0, nodes=("a1", "a2"), name="train", comment=None, mark=""):
    """A two-node job as scontrol prints it. `mark` ends each time."""
    groups = "".join(f"     Nodes={node} CPU_IDs=0 Mem=1 GRES=gpu:{count}(IDX:0-{count - 1})\n"
                     for node, count in zip(nodes, (first, second)))
    return (f"JobId={job} JobName={name}\n   UserId=u(1)\n   JobState=RUNNING\n   BatchFlag=1\n"
            f"   SubmitTime={submit}{mark}\n   StartTime={submit}{mark}\n   NodeList={','.join(nodes)}\n   NumNodes=2\n"
            f"   TRES=gres/gpu={first + second}\n{groups}   MinCPUsNode=1\n   Command=/job.sh\n"
            + (f"   Comment={comment}\n" if comment else "") + "   StdOut=/out\n\n")


class Recordings(harness.TestCase):
    def assert_exact(self, site):
        rows = site.rows("report", "--by", "job,node,type", *site.recording.window)
        self.assertEqual(harness.sums(rows, "job", "node", "type"), site.recording.true_seconds("id_job", "node", "type"))
        self.assertEqual([row for row in rows if row["gpu_seconds_min"] != row["gpu_seconds_max"]], [])

    def test_captures_make_every_job_exact(self):
        for name in harness.TRACKED:
            with self.subTest(name):
                site = self.dump_site(name)
                site.run("run")
                result = site.run("capture", site.recording.file("scontrol-jobs.txt.gz"))
                self.assertEqual((result.stdout, result.stderr), ("", ""))
                self.assert_exact(site)
                self.assertEqual(site.ledger_sql("SELECT job FROM holding WHERE count > 0 AND indexes IS NULL"), [])
                site.run("verify")

    def test_captures_may_come_first_on_one_line_each_and_twice(self):
        site = self.dump_site("week-22.05")
        text = site.recording.text("scontrol-jobs.txt.gz")
        site.run("capture", input=re.sub(r"\n+", "\r\n", re.sub(r"\n +", " ", text)))
        site.run("run")
        self.assert_exact(site)
        before = site.ledger.read_bytes()
        self.assertEqual(site.run("capture", "-", input=text).stderr, "")
        self.assertEqual(site.ledger.read_bytes(), before)

    def test_the_wrong_zone_is_pointed_out(self):
        site = self.dump_site("week-22.05", timezone="UTC")
        site.run("run", expect=1)  # slurmdbd's days are not those of UTC
        self.assertIn("times are in UTC", site.run("capture", site.recording.file("scontrol-jobs.txt.gz")).stderr)


class OneJob(harness.TestCase):
    """Job 7 holds 6 GPUs on a1 and a2 for 100 s. Without a capture, each node has from 1 to 5."""

    def setUp(self):
        self.site = self.empty_site(inventory=["slurm.conf"])
        self.site.write("slurm.conf", "NodeName=a[1-2] Gres=gpu:8\n")
        self.site.db.register(T0 - 10, "a[1-2]", "cpu=64,gres/gpu=16")
        self.add_job(7, T0)

    def add_job(self, job, start, **columns):
        self.site.db.add_job(job, start, start + 100, "a[1-2]", "gres/gpu=6", time_submit=start, **columns)

    def held(self):
        """The GPU-seconds that are proved for each node."""
        self.site.run("run")
        return harness.sums(self.site.rows("report", "--by", "node"), "node", of="gpu_seconds_min")

    def capture(self, text, *options):
        return self.site.run("capture", "-", *options, input=text)

    def use_scontrol(self, everything, alone=None):
        """A stand-in for scontrol that, like it, puts the rest of SLURM_TIME_FORMAT where the records have MARK."""
        script = self.site.write("scontrol.py", f"""import os, sys
texts = {{"-d show job": {everything!r}, **{{f"-d show job {{job}}": text for job, text in {alone or {}!r}.items()}}}}
print(texts[" ".join(sys.argv[1:])].replace("MARK", os.environ["SLURM_TIME_FORMAT"].removeprefix("%s")))
""")
        self.site.configure(scontrol_command=[sys.executable, script])

    def test_only_the_right_id_time_nodes_and_cluster_fit(self):
        self.capture(record(8, 4, 2) + record(7, 4, 2, submit=T0 + 1) + record(7, 4, 2, nodes=("a1", "a3")))
        self.capture(record(7, 4, 2), "--cluster", "other")
        self.assertEqual(self.held(), {"a1": 100, "a2": 100})
        self.capture(record(7, 2, 4, nodes=("a2", "a1")))
        self.assertEqual(self.held(), {"a1": 400, "a2": 200})

    def test_a_recycled_id_has_its_own_capture(self):
        self.add_job(7, T0 + 500)
        self.capture(record(7, 4, 2) + record(7, 3, 3, submit=T0 + 500))
        self.assertEqual(self.held(), {"a1": 700, "a2": 500})

    def test_either_reading_of_a_repeated_hour_fits(self):
        self.site.configure(timezone="Europe/Berlin")
        self.add_job(8, 1792888200)
        self.add_job(9, 1792891800)
        self.capture(record(8, 4, 2, submit="2026-10-25T02:30:00") + record(9, 4, 2, submit="2026-10-25T02:30:00"))
        self.assertEqual(self.held(), {"a1": 900, "a2": 500})

    def test_a_capture_with_another_total_is_not_believed(self):
        self.capture(record(7, 4, 4))
        self.assertEqual(self.held(), {"a1": 100, "a2": 100})

    def test_a_later_file_does_not_replace_a_capture_but_scontrol_does(self):
        self.capture(record(7, 4, 2))
        self.assertIn("the earlier capture stands", self.capture(record(7, 2, 4)).stderr)
        self.assertEqual(self.held(), {"a1": 400, "a2": 200})
        self.use_scontrol(record(7, 3, 3, mark="MARK"))
        self.assertIn("replaces that capture", self.site.run("capture").stderr)
        self.assertEqual(self.held(), {"a1": 300, "a2": 300})

    def test_a_name_that_forges_its_own_record_is_found_in_the_row(self):
        name = record(8, 5, 1, submit=T0 + 500).removeprefix("JobId=8 JobName=") + "JobId=99 JobName=x"
        self.add_job(8, T0 + 500, job_name=name)
        self.capture(record(8, 3, 3, submit=T0 + 500, name=name))
        self.assertEqual(self.held(), {"a1": 200, "a2": 200})

    def test_a_flawless_copy_in_a_comment_does_not_fool_a_sealed_capture(self):
        self.add_job(8, T0 + 500)
        copy = "\n   StdOut=/out\n\n" + record(7, 5, 1).removesuffix("\n   StdOut=/out\n\n")
        neighbour = record(8, 4, 2, submit=T0 + 500, mark="MARK")
        self.use_scontrol(record(6, 3, 3, comment=copy, mark="MARK") + neighbour, alone={8: neighbour})
        self.assertEqual(self.site.run("capture", input="").stderr, "")  # cron's empty pipe
        self.assertEqual(self.held(), {"a1": 500, "a2": 300})

    def test_a_busy_ledger_gets_a_spool(self):
        self.held()
        spool = self.site.folder / "ledger.db-captures"
        for job, follow_up in ((7, self.held), (8, lambda: self.capture("No jobs in the system\n"))):
            with open(f"{self.site.ledger}.lock", "r+") as lock:
                fcntl.lockf(lock, fcntl.LOCK_EX)
                self.assertEqual(self.capture(record(job, 4, 2, name="secret")).stderr, "")
            (waiting,) = spool.iterdir()
            self.assertNotIn("secret", waiting.read_text())
            follow_up()
            self.assertEqual(os.listdir(spool), [])
        self.assertEqual(self.site.ledger_sql("SELECT job_id FROM capture"), [{"job_id": 7}, {"job_id": 8}])
        (spool / "1-1.json").write_text("[{")
        self.assertIn("1-1.json is damaged", self.site.run("run").stderr)
        self.assertEqual(self.held(), {"a1": 400, "a2": 200})

    def test_bad_input_stores_nothing(self):
        packed = self.site.recording.file("scontrol-jobs.txt.gz").read_bytes()
        cases = {"gone.txt": (None, "cannot read"), "empty.txt": ("", "no line that starts with JobId="),
                 "cut.gz": (packed[:2000], "cut short"), "wide.txt": (record(7, 4, 2).encode("utf-16"), "is not text"),
                 "brief.txt": (re.sub(r" +Nodes=.*\n", "", record(7, 4, 2)), "run scontrol with -d")}
        for name, (contents, message) in cases.items():
            with self.subTest(name):
                if contents is not None:
                    self.site.write(name, contents)
                self.assertIn(message, self.site.run("capture", name, expect=2).stderr)
        self.site.configure(scontrol_command="false")
        self.site.run("capture", expect=3)
        self.assertFalse(self.site.ledger.exists())
