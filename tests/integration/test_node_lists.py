"""Rows whose node lists are far longer than their own counts allow."""

import os

import harness
from harness import HOUR, T0
from slurm_archive import Archive

ROWS = 20
MEGABYTES = 256  # expanding the lists of these rows would take several times as much


def long_list(name):
    return f"{name}n[1-500]x[1-500]"


class LongLists(harness.TestCase):
    def run_in_little_memory(self, site, *words):
        with site.start(*words, stderr=None) as process:
            process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        self.assertIn(process.returncode, (0, 1), words)
        self.assertLess(usage.ru_maxrss / 1024, MEGABYTES, words)

    def subjects(self, site):
        return {row["subject"] for row in site.rows("findings") if row["id"] == "nodelist-unreadable"}

    def check_jobs(self, site):
        self.assertEqual([(row["node"], row["gpu_seconds"]) for row in site.rows("report", "--by", "node")
                          if row["node"] != "a1"], [(None, ROWS * 3 * 600)])
        self.assertLessEqual({f"job {number}" for number in range(1, ROWS + 1)}, self.subjects(site))

    def small_site(self):
        site = self.empty_site()
        site.db.register(T0, "a[1-2]", "cpu=64,gres/gpu=8")
        site.db.rolled_to(T0 + 3 * HOUR)
        return site

    def test_jobs_steps_registrations_and_reservations_in_a_database(self):
        site = self.small_site()
        start, maintenance = T0 + HOUR + 60, 1
        good = site.db.add_job(99, start, start + 600, "a1", "gres/gpu=2")
        for number in range(1, ROWS + 1):
            key = site.db.add_job(number, start, start + 600, long_list(f"j{number}"), "gres/gpu=3", nodes_alloc=2,
                                  time_submit=T0, time_eligible=T0)
            for job in key, good:
                site.db.add_step(job, number, start, start + 60, long_list(f"s{number}"), "gres/gpu=1", nodes_alloc=1)
            site.db.register(T0 - number, long_list(f"e{number}"), "cpu=64,gres/gpu=8", end=T0 - number + 1)
            site.db.insert("{cluster}_resv_table", id_resv=number, resv_name=f"r{number}", time_start=T0,
                           time_end=T0 + HOUR, flags=maintenance, nodelist=long_list(f"r{number}"),
                           tres=site.db.tres("cpu=64"))
        for words in (["run"], ["explain", "1"], ["explain", "99"], ["report", "--by", "step,node"], ["verify"],
                      ["occupancy", "--at", "2026-04-01T00:30:00"], ["statement", "--period", "2026"],
                      ["reconcile", "--accounts"]):
            self.run_in_little_memory(site, *words)
        self.check_jobs(site)
        self.assertLessEqual({"job 99", "reservation r1"}, self.subjects(site))
        self.assertEqual(sum(subject.startswith("registration") for subject in self.subjects(site)), ROWS)

    def test_jobs_in_an_archive(self):
        site = self.small_site()
        jobs = [{"job_db_inx": number, "id_job": number, "time_submit": T0, "time_eligible": T0, "time_start": T0,
                 "time_end": T0 + 600, "state": 3, "nodelist": long_list(f"j{number}"), "nodes_alloc": 2,
                 "tres_alloc": site.db.tres("gres/gpu=3")} for number in range(1, ROWS + 1)]
        (site.folder / "archive").mkdir()
        site.write("archive/jobs", Archive("job", jobs).bytes())
        site.configure(source=site.server_source(archives=["archive"]))
        self.run_in_little_memory(site, "run")
        self.check_jobs(site)

    def test_jobs_from_sacct_with_and_without_a_count_of_nodes(self):
        lines = ["JobID|JobIDRaw|User|Account|State|Submit|Start|End|ElapsedRaw|NodeList|AllocTRES"]
        lines += [f"{number}|{number}|ann|physics|COMPLETED|{T0}|{T0}|{T0 + 600}|600|{long_list(f'j{number}')}|"
                  f"cpu=2,gres/gpu=3{',node=2' * (number % 2)}" for number in range(1, ROWS + 1)]
        site = self.dump_site(inventory=None)
        site.configure(source={"sacct": [site.write("sacct.txt", "\n".join(lines) + "\n")]})
        self.run_in_little_memory(site, "run")
        self.check_jobs(site)
