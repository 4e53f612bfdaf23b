"""What may be asked of a ledger, from a recording's truth and from what the source held at each run.

It never looks inside the ledger, and asks for nothing that the source did not show.
"""

import collections
import dataclasses

from harness import HOUR
from ledger_claims import Claims, hours_of, job_seconds, open_errors
from slurm_rollup import midnights, overlap

GPU_TRES = 1001


@dataclasses.dataclass
class Job:
    """A row of the recording that held GPUs, shards or MPS."""

    number: int
    submit: int
    stored_end: int  # 0 if it outlasts the recording
    held: bool       # held while it ran, so that no sum shows it
    reserved: bool
    truth: list

    @property
    def start(self):
        return self.truth[0]["time_start"]

    @property
    def end(self):
        return self.truth[0]["time_end"]

    @property
    def where(self):
        return f"id_job = {self.number} AND time_submit = {self.submit}"

    @property
    def gpu_seconds(self):
        return sum(row["count"] for row in self.truth if row["gres"] == "gpu") * (self.end - self.start)


class Oracle:
    """Make it while the database still holds the whole recording."""

    def __init__(self, site):
        self.site, self.recording = site, site.recording
        truth = collections.defaultdict(list)
        for row in self.recording.truth:
            truth[row["job_db_inx"]].append(row)
        rows = site.sql("SELECT job_db_inx, id_job, time_submit, time_end, time_eligible = 0, id_resv > 0"
                        " FROM {cluster}_job_table ORDER BY job_db_inx")
        self.jobs = {(number, submit): Job(number, submit, *rest, truth[key])
                     for key, number, submit, *rest in rows if key in truth}
        self.reservations = set(site.sql("SELECT time_start, time_end FROM {cluster}_resv_table"))
        self.seen_ended = set()  # keys of `jobs` that a run saw with their true end
        self.midnights = list(midnights(self.recording.timezone, self.recording.start, self.recording.end))
        self.missed_at = {}
        self.seen_reservations = set()
        self.seen_hours = set()
        self.full_hours = set()  # whose sum was cut off at the capacity, and so could hide a job
        self.owed_hours = set()  # that must be covered

    def intact(self, now):
        """The keys of the jobs that the source has, as they truly are."""
        rows = self.site.sql("SELECT id_job, time_submit, time_end FROM {cluster}_job_table WHERE time_start > 0")
        return {(number, submit) for number, submit, end in rows if (job := self.jobs.get((number, submit)))
                and end == (job.stored_end if job.stored_end <= now else 0)}

    def lacking(self, now):
        """The jobs that neither the source nor an earlier run can tell of."""
        known = self.seen_ended | self.intact(now)
        return [job for key, job in self.jobs.items() if job.start < now and key not in known]

    def note_run(self, now, rolled_up):
        """Call it for each run. Unless `rolled_up`, nothing says that the source has reached `now`."""
        self.seen_ended |= {key for key in self.intact(now) if 0 < self.jobs[key].stored_end <= now}
        self.seen_reservations |= set(self.site.sql("SELECT time_start, time_end FROM {cluster}_resv_table"))
        for hour, full in self.site.sql(f"""SELECT time_start, alloc_secs >= count * {HOUR}
                                              FROM {{cluster}}_usage_hour_table WHERE id_tres = {GPU_TRES}"""):
            self.seen_hours.add(hour)
            if full:
                self.full_hours.add(hour)
        hours = range(self.recording.start, now, HOUR)
        # Earlier hours may be whole too, but a careful ledger need not trust an island in purged time.
        # No sum shows when a held job ended, so it may have run until the first run that missed it.
        for job in self.lacking(now):
            self.missed_at.setdefault(job.where, now)
        whole_from = max([0, *(self.missed_at[job.where] if job.held else job.end for job in self.lacking(now)),
                          *(end for start, end in self.reservations - self.seen_reservations if start < now),
                          *(hour + HOUR for hour in hours if hour not in self.seen_hours)])
        # A purge is taken to have cut at midnight, if no job ends before that to show otherwise.
        next_end = min([now, *(job.end for job in self.jobs.values() if job.end > whole_from)])
        whole_from = max([whole_from, *(midnight for midnight in self.midnights if whole_from and midnight < next_end)])
        if rolled_up:
            self.owed_hours |= {hour for hour in hours if hour >= whole_from}

    def last_hour(self, job):
        return hours_of(self.recording.start, job.end - 1, job.end)[0]

    def is_named_by_an_error(self, hour):
        return any(error["time_from"] is not None
                   and overlap(error["time_from"], error["time_to"] or error["time_from"] + 1, hour, hour + HOUR)
                   for error in open_errors(self.site))

    def faults(self, now, edited=(), errors_excuse=True):
        """Yields what is wrong with the ledger. `edited` are the jobs whose rows are false in the source."""
        iso, claims = self.recording.iso, Claims(self.site)
        if claims.covered_seconds(now + 60, claims.end):
            yield f"time after {iso(now)} is covered"
        if missing := claims.not_covered(self.owed_hours - {self.last_hour(job) for job in edited}):
            yield f"{len(missing)} hours from {iso(missing[0])} to {iso(missing[-1] + HOUR)} should be covered"
        lacking = self.lacking(now)
        for hour, jobs in claims.wrong_hours(self.recording.truth).items():
            hidden = {job.number for job in lacking if job.held or hour in self.full_hours}
            jobs = {job: (claimed, true) for job, (claimed, true) in jobs.items()
                    if claimed > true or job not in hidden}
            if jobs and hour < now and not (errors_excuse and self.is_named_by_an_error(hour)):
                yield f"the covered hour {iso(hour)} is wrong; by job, (ledger, truth) are {jobs}"
        yield from self.faults_of_finished_jobs(claims, edited)

    def faults_of_finished_jobs(self, claims, edited):
        """Those that a run saw end have their true total, and their nodes and types lie within the bounds."""
        unsure = {job.number for key, job in self.jobs.items() if key not in self.seen_ended or job in edited}
        totals, placed = collections.Counter(), collections.Counter()
        for job in self.jobs.values():
            if job.number not in unsure:
                totals[job.number] += job.gpu_seconds
                for row in job.truth:
                    if row["gres"] == "gpu":
                        placed[job.number, row["node"], row["type"]] += (
                            row["count"] * claims.covered_seconds(job.start, job.end))
        claimed = job_seconds(self.site)
        for number, seconds in totals.items():
            if claimed.get(number, 0) != seconds:
                yield f"job {number} has {claimed.get(number, 0)} GPU-seconds, not {seconds}"
        rows = self.site.rows("report", "--by", "job,node,type", *self.recording.window)
        bounds = {(row["job"], row["node"], row["type"]): (row["gpu_seconds_min"], row["gpu_seconds_max"])
                  for row in rows if row["job"] in totals}
        on_node = collections.Counter()
        for (number, node, _), seconds in placed.items():
            on_node[number, node] += seconds
        for place in {**placed, **bounds}:
            number, node, kind = place
            least, most = bounds.get(place, (0, 0))
            # GPUs whose type the ledger does not claim to know may be of any type.
            most += bounds.get((number, node, None), (0, 0))[1] if kind else 0
            if least > (placed[place] if kind else on_node[number, node]) or most < placed[place]:
                yield f"(job, node, type) {place} truly has {placed[place]}, outside the bounds {least} to {most}"
