"""A seeded story: a recording is played night by night, with the mishaps of many years packed into its week."""

import collections
import random
import re

from harness import DAY, HOUR
from ledger_claims import Claims, open_errors, open_findings, run_whatever_it_finds
from ledger_oracle import GPU_TRES, Oracle
from slurm_history import JOBS, NODES, TABLES, USAGE, History, rename_cluster

RECORDINGS = "week-22.05", "week-26.05"
# Each life has only some kinds of mishap, so that one kind's errors do not always excuse another's wrong figures.
MISHAPS = "skip", "purge", "load", "restore", "rename", "future", "edit", "delete", "inventory"
CRON_DELAY = 17 * 60
NEIGHBOURS = 3
# The registration contradicts each of these.
WRONG_INVENTORIES = {
    "a04 has h100 cards": (r"(?s)(NodeName=a04 .*?Gres=gpu:)a100", r"\1h100"),
    "a03 has 2 GPUs": (r"(?s)(NodeName=a03 .*?Gres=gpu:a100:)4", r"\g<1>2"),
    "a02 is missing": (r"(?s)NodeName=a02 .*?(?=NodeName=)", ""),
}


class Life:
    """live() raises AssertionError at the first night with a fault, and `story` then says what led to it."""

    def __init__(self, seed, make_site):
        self.random = random.Random(seed)
        self.site = make_site(RECORDINGS[seed % len(RECORDINGS)])
        self.recording = self.site.recording
        self.oracle = Oracle(self.site)
        self.history = History(self.site).rewind()
        self.mishaps = self.random.sample(MISHAPS, self.random.randint(3, len(MISHAPS)))
        if "load" in self.mishaps:
            self.mishaps.append("purge")
        if seed % 3 == 0:
            # A restore waits for damaged rows to be repaired, so it would otherwise be rare.
            self.mishaps = ["restore", *(mishap for mishap in self.mishaps if mishap not in ("edit", "delete"))]
        # Otherwise the runs are a replay, long after the recording, and the clock gives away no future time.
        self.clock_follows = self.random.random() < 0.7
        self.story = [f"{self.recording.name}, with the clock {'of each night' if self.clock_follows else 'of today'}"]
        self.runs = 0
        self.purged_before = 0
        self.edited, self.deleted = [], []
        self.purge_is_unseen = False
        self.has_scattered_purge = False
        self.has_short_purge = False
        self.just_restored = False
        self.has_runaways = False
        self.has_future_time = False
        self.last_ran_is_true = True
        self.inventory_is_true = True
        self.due = set()  # the kinds of finding that the next run must leave open
        self.site.sql("CREATE TABLE undamaged SELECT * FROM {cluster}_job_table LIMIT 0")

    def tell(self, text):
        self.story.append("    " + text)

    def happens(self, mishap, chance):
        return mishap in self.mishaps and self.random.random() < chance

    @property
    def now(self):
        return self.history.now

    def live(self):
        hour = self.random.choice((0, 0, 1, 4)) * HOUR
        first_run = self.random.choice((1, 1, 3, 5)) if "skip" in self.mishaps else 1
        for number, midnight in enumerate(self.history.midnights[1:-1], 1):
            self.night(midnight + hour, runs=number >= first_run and not self.happens("skip", 0.3))
        self.last_night()
        self.plant_one_second()

    def advance(self, time):
        self.story.append(self.recording.iso(time))
        self.history.advance(time)
        self.last_ran_is_true = True

    def night(self, time, runs):
        self.advance(time)
        if self.has_runaways and self.random.random() < 0.3:
            self.fix_runaways()
        if self.happens("purge", 0.45):
            self.purge()
        if self.purged_before and self.happens("load", 0.4):
            self.load()
        if self.happens("rename", 0.2):
            self.rename()
        if runs:
            # Rows are damaged and repaired just before a run, as a purge in between could hide either for good.
            if self.random.random() < 0.6:
                self.repair()
            self.damage()
            self.run(*["--full"] if self.random.random() < 0.1 else [])
        else:
            self.tell("no run")
        if not (self.edited or self.deleted or self.has_future_time):
            if runs and self.history.backed_up_at and self.happens("restore", 0.6):
                self.restore()
            elif self.happens("restore", 0.4 if self.history.backed_up_at else 0.8):
                self.tell("backup")
                self.history.back_up()

    def last_night(self):
        self.advance(self.recording.end)
        self.repair()
        if self.purged_before and self.random.random() < 0.5:
            self.tell("load all archives")
            self.history.load()
            self.has_scattered_purge = False
        if self.has_runaways:
            self.fix_runaways()
        self.run(errors_excuse=self.has_runaways or self.lacks_few_jobs())

    def lacks_few_jobs(self):
        """Those of the cluster's first hours, or that a load left out, cannot be told from deleted ones."""
        return bool(self.oracle.lacking(self.now)) and (self.has_short_purge or self.has_scattered_purge)

    def purge(self):
        before = self.now - self.random.randint(12, 72) * HOUR
        self.history.purge(before, (*JOBS, *NODES))
        self.tell(f"purge jobs, events and reservations before {self.recording.iso(before)}")
        self.purged_before = max(self.purged_before, before)
        self.has_short_purge |= 0 < self.purged_before - self.recording.start < 6 * HOUR
        self.purge_is_unseen = True
        if self.random.random() < 0.5:
            # Never the hours of a day that has yet to be summed.
            before = min(before - self.random.choice((0, 0, DAY)), self.now - 30 * HOUR)
            self.history.purge(before, USAGE)
            self.tell(f"purge usage before {self.recording.iso(before)}")
        self.due.discard("database-restored")  # the purge may have taken the evidence

    def load(self):
        start = self.recording.start + self.random.choice((0, 0, 1, 2)) * DAY
        end = start + self.random.randint(6, 48) * HOUR
        what, tables = self.random.choice((("jobs without steps", ["job"]), ("jobs", JOBS), ("everything", TABLES)))
        self.history.load(start, end, tables)
        # If no run came in between, the few rows that are left out cannot be told from deleted ones.
        self.has_scattered_purge |= self.purge_is_unseen
        self.tell(f"load {what} from {self.recording.iso(start)} to {self.recording.iso(end)}")

    def rename(self):
        name = f"name{len(self.story)}"
        rename_cluster(self.site.db, name)
        self.tell(f"rename the cluster to {name}")
        if self.runs:
            self.due.add("cluster-renamed")

    def restore(self):
        """Only after a run that saw all that will be lost, since nothing else could tell of those jobs."""
        backup = self.history.backed_up_at
        if any(job.end > backup for job in self.oracle.lacking(self.now)):
            return
        self.history.restore()
        self.history.resume()
        self.tell(f"restore the backup of {self.recording.iso(backup)}; slurmdbd rolls up the time since")
        self.just_restored = self.has_runaways = True
        self.due.add("database-restored")

    def fix_runaways(self):
        """Not while the old sums are the only sign of a missing or edited job, because all are written anew."""
        if self.edited or self.deleted or self.oracle.lacking(self.now):
            return
        self.history.load(tables=NODES)
        self.history.fix_runaways()
        self.tell("load events and reservations, fix runaway jobs, and roll up everything again")
        self.has_runaways = False

    def damage(self):
        if self.happens("inventory", 0.35):
            what, (pattern, replacement) = self.random.choice(list(WRONG_INVENTORIES.items()))
            text, found = re.subn(pattern, replacement, self.recording.inventory.read_text(), count=1)
            assert found, what
            self.site.configure(inventory=[self.site.write("nodes.txt", text)])
            self.inventory_is_true = False
            self.tell(f"wrong inventory: {what}")
        # On the night after a restore, one more changed or missing row could be the restore's doing.
        if not self.just_restored:
            if self.happens("edit", 0.35) and (job := self.ordinary_job()):
                self.edit(job)
            if self.happens("delete", 0.35) and (job := self.ordinary_job()):
                self.change(job, "DELETE FROM {cluster}_job_table", self.deleted, "row-vanished")
                self.tell(f"delete job {job.number}")
        # One at a time, since several would bear each other out.
        if not self.has_future_time and self.happens("future", 0.4):
            self.put_a_time_ahead()

    def put_a_time_ahead(self):
        days, what = self.random.choice((30, 365)), self.random.choice(("job", "last_ran", "usage"))
        ahead = self.now + days * DAY
        if what == "last_ran":
            self.site.db.rolled_to(ahead)
            self.last_ran_is_true = False
            self.due.add("future-time")
        elif what == "usage":
            self.site.sql(f"UPDATE {{cluster}}_usage_hour_table SET mod_time = {ahead}"
                          f" WHERE id_tres = {GPU_TRES} AND time_start = {self.now - HOUR}")
        elif job := self.ordinary_job():
            what = f"job {job.number}"
            self.site.sql(f"UPDATE {{cluster}}_job_table SET mod_time = {ahead} WHERE {job.where}")
            self.due.add("future-time")
        else:
            return
        self.has_future_time = what != "last_ran"  # the next rollup overwrites that
        self.tell(f"the time of {what} is {days} days ahead")

    def ordinary_job(self, hours=None):
        """A finished job that the sums show, amid others that remain, and too young for any purge so far."""
        oracle = self.oracle
        keys = {key for key in oracle.intact(self.now) if 0 < oracle.jobs[key].stored_end < self.now - HOUR
                and oracle.jobs[key].submit >= self.purged_before}
        if keys & oracle.seen_ended and self.random.random() < 0.8:
            keys &= oracle.seen_ended
        jobs = [oracle.jobs[key] for key in sorted(keys)]
        rows_of = collections.Counter(job.number for job in oracle.jobs.values())
        full = {hour for hour, in self.site.sql(f"""SELECT time_start FROM {{cluster}}_usage_hour_table
                                                    WHERE id_tres = {GPU_TRES} AND idle_secs = 0""")}

        def fits(job):
            hour = oracle.last_hour(job)
            return (job.gpu_seconds and rows_of[job.number] == 1 and not (job.held or job.reserved)
                    and job.end - job.start > 1 and job.end != hour + HOUR
                    and hour not in full and (hours is None or hour in hours)
                    and sum(other.submit < job.submit and other.end < job.end for other in jobs) >= NEIGHBOURS
                    and sum(other.submit > job.submit and other.end > job.end for other in jobs) >= NEIGHBOURS)
        fitting = list(filter(fits, jobs))
        return self.random.choice(fitting) if fitting else None

    def change(self, job, statement, damaged, finding):
        self.site.sql(f"INSERT INTO undamaged SELECT * FROM {{cluster}}_job_table WHERE {job.where};"
                      f"{statement} WHERE {job.where}")
        damaged.append(job)
        if (job.number, job.submit) in self.oracle.seen_ended:
            self.due.add(finding)

    def edit(self, job):
        seconds = self.random.choice((-1, 1))
        statement = f"UPDATE {{cluster}}_job_table SET time_end = time_end + {seconds}"
        self.change(job, statement, self.edited, "row-changed")
        self.tell(f"move the end of job {job.number}, {self.recording.iso(job.end)}, by {seconds:+} s")

    def repair(self):
        if self.inventory_is_true and not (self.edited or self.deleted or self.has_future_time):
            return
        self.site.sql("DELETE archive_job FROM archive_job JOIN undamaged USING (id_job, time_submit);"
                      "REPLACE INTO {cluster}_job_table SELECT * FROM undamaged; DELETE FROM undamaged")
        self.site.sql("".join(f"UPDATE {table} SET mod_time = {true} WHERE mod_time > {self.now + DAY};"
                              for table, true in (("{cluster}_job_table", "time_end"), ("archive_job", "time_end"),
                                                  ("{cluster}_usage_hour_table", "creation_time"),
                                                  ("archive_usage_hour", "creation_time"))))
        self.site.configure(inventory=[self.recording.inventory])
        self.tell("repair the rows, the times and the inventory")
        self.edited, self.deleted, self.has_future_time, self.inventory_is_true = [], [], False, True

    def run_gpuledger(self, *options):
        self.tell(" ".join(("run", *options)))
        self.runs += 1
        self.just_restored = self.purge_is_unseen = False
        clock = self.now + CRON_DELAY + self.runs if self.clock_follows else None
        run_whatever_it_finds(self.site, *options, env={"SOURCE_DATE_EPOCH": clock})
        if errors := open_errors(self.site):
            self.tell("  errors: " + ", ".join(sorted({error["id"] for error in errors})))

    def run(self, *options, errors_excuse=True):
        self.run_gpuledger(*options)
        self.oracle.note_run(self.now, self.last_ran_is_true)
        faults = [*self.oracle.faults(self.now, self.edited, errors_excuse), *self.faults_of_findings()]
        if (names := self.site.ledger_sql("SELECT cluster FROM clusters")) != [{"cluster": self.site.db.cluster}]:
            faults.append(f"the ledger's clusters are {names}")
        if faults:
            raise AssertionError("\n".join(faults[:8]) + f"\n({len(faults)} faults in all)")
        self.site.run("verify")

    def faults_of_findings(self):
        for kind in sorted(self.due - {finding["id"] for finding in open_findings(self.site)}):
            yield f"there is no open finding {kind}"
        self.due = set()
        # After a restore the sums count runaway jobs, which may be beyond explaining.
        allowed = {"unexplained"} if self.edited or self.deleted or self.has_runaways else set()
        allowed |= {"unexplained"} if self.lacks_few_jobs() else set()
        allowed |= {"row-vanished"} if self.deleted or self.has_scattered_purge else set()
        for error in open_errors(self.site):
            if error["id"] not in allowed:
                yield f"a false error, {error['id']}: {error['message']}"

    def plant_one_second(self):
        """Whatever the ledger has learnt to excuse, it must still notice the smallest edit."""
        self.story.append("afterwards")
        hours = {hour for hour in self.oracle.owed_hours - self.oracle.full_hours
                 if hour >= self.purged_before and not self.oracle.is_named_by_an_error(hour)}
        if not hours:
            return
        if self.random.random() < 0.6 and (job := self.ordinary_job(hours)):
            hour = self.oracle.last_hour(job)
            self.edit(job)
            self.run_gpuledger()
        else:
            hour = self.random.choice(sorted(hours))
            self.site.sql(f"UPDATE {{cluster}}_usage_hour_table SET alloc_secs = alloc_secs + 1"
                          f" WHERE id_tres = {GPU_TRES} AND time_start = {hour}")
            self.tell(f"add 1 s to the sum of {self.recording.iso(hour)}")
            self.run_gpuledger("--full")
            if self.purged_before and Claims(self.site).not_covered([hour]):
                return  # the second could be that of a purged job
        if not self.oracle.is_named_by_an_error(hour):
            raise AssertionError(f"no error names the hour {self.recording.iso(hour)}")
