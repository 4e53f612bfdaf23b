"""`export --format xdmod`, read as Open XDMoD's shredder reads it."""

import re
from datetime import datetime, timezone

import harness
from harness import HOUR, T0, sums

FIELDS = ("jobid jobidraw cluster partition qos account group gid user uid submit eligible start end elapsed exitcode "
          "state nnodes ncpus reqcpus reqmem reqtres alloctres timelimit nodelist jobname").split()


ENDED = "BOOT_FAIL CANCELLED COMPLETED FAILED NODE_FAIL PREEMPTED TIMEOUT OUT_OF_MEMORY DEADLINE REVOKED".split()


def shred(site, *options):
    """The jobs that XDMoD keeps: those in an ended state, and the first with each of its table's unique keys."""
    jobs = {}
    for line in site.run("export", "--format", "xdmod", *options).stdout.splitlines():
        values = line.split("|")
        assert len(values) == len(FIELDS), line
        job = dict(zip(FIELDS, values))
        start, end = (datetime.fromisoformat(job[name]).replace(tzinfo=timezone.utc) for name in ("start", "end"))
        gpus = int(dict(item.split("=") for item in job["alloctres"].split(","))["gres/gpu"])
        number, task = re.match(r"(\d+)(?:_(\d+))?", job["jobid"]).groups()
        if job["state"] in ENDED and job["nodelist"] != "None assigned":
            seconds = gpus * int((end - start).total_seconds())
            jobs.setdefault((number, task, job["submit"], job["end"]),
                            {**job, "id": int(job["jobidraw"]), "gpu_seconds": seconds})
    return list(jobs.values())


class Export(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.week = cls.site("week-22.05")
        cls.week.run("run")

    def test_ended_jobs_add_up_to_the_truth_despite_resize_overlaps(self):
        recording = self.week.recording
        ended = [{**row, "gpu_seconds": row["count"] * (row["time_end"] - row["time_start"])}
                 for row in recording.truth if row["gres"] == "gpu" and row["time_end"] < recording.end]
        self.assertEqual(sums(shred(self.week, *recording.window), "id"), sums(ended, "id_job"))

    def test_adjoining_windows_export_each_row_once(self):
        resize_of_job_4 = "2026-03-27T05:36:00"
        parts = shred(self.week, "--to", resize_of_job_4) + shred(self.week, "--from", resize_of_job_4)
        self.assertCountEqual(parts, shred(self.week))

    def test_resized_and_requeued_rows_get_states_that_xdmod_loads(self):
        jobs = shred(self.week)
        self.assertEqual([next(job["state"] for job in jobs if job["id"] == wanted) for wanted in (4, 35)],
                         ["COMPLETED", "CANCELLED"])
        self.assertNotIn("Unknown", [job["eligible"] for job in jobs])
        self.assertEqual(shred(self.week, "--final-states"), jobs)

    def test_each_part_of_a_heterogeneous_job_loads(self):
        site = self.empty_site()
        site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=8")
        for offset in 0, 1:
            site.db.add_job(61 + offset, T0, T0 + 100, f"a{offset + 1}", f"gres/gpu={offset + 2}", het_job_id=61,
                            het_job_offset=offset)
        site.db.rolled_to(T0 + HOUR)
        site.run("run")
        self.assertEqual(sums(shred(site), "jobid"), {"61": 200, "62": 300})

    def test_a_line_field_by_field(self):
        site = self.empty_site(timezone="Asia/Kolkata")
        site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=8")
        site.db.add_job(12, T0 + 60, T0 + 26 * HOUR, "a[1-2]", "cpu=4,mem=2000,gres/gpu:a100=3", time_submit=T0,
                        id_array_job=10, id_array_task=2, state=5, exit_code=3 << 8, timelimit=2880, job_name="a|b\nc",
                        tres_req=site.db.tres("cpu=1,mem=1500,node=2,billing=7,gres/gpu=2"))
        site.db.add_job(13, T0, 0, "a1", "gres/gpu=1")
        site.db.add_job(14, T0, T0 + 60, "a1", "cpu=1")
        site.db.rolled_to(T0 + 27 * HOUR)
        site.run("run")
        self.assertEqual(site.run("export").stdout,
                         "10_2|12|dragon|gpu|normal|physics|2000|2000|user1|2000|2026-04-01T00:00:00|2026-04-01T00:01:00|"
                         "2026-04-01T00:01:00|2026-04-02T02:00:00|1-01:59:00|3:0|FAILED|2|4|1|"
                         "1500M|billing=7,cpu=1,gres/gpu=2,mem=1500M,node=2|"
                         "cpu=4,gres/gpu=3,gres/gpu:a100=3,mem=2000M,node=2|2-00:00:00|a[1-2]|a_b\\nc\n")
