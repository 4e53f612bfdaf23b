"""What a ledger claims through its documented commands and views, set against a recording's truth."""

import collections
from datetime import datetime

import harness
from harness import HOUR
from recording import Recording
from slurm_database import Database
from slurm_rollup import overlap

SHARED = harness.ROOT.parent / "shared"


def epoch(text):
    return int(datetime.fromisoformat(text).timestamp())


def run_whatever_it_finds(site, *arguments, **options):
    """A run that must finish, and whose exit code must say whether an error is open."""
    process = site.start("run", *arguments, **options)
    output = "".join(process.communicate(timeout=harness.TIMEOUT_SECONDS))
    if process.returncode not in (0, 1) or process.returncode != bool(open_errors(site)):
        raise AssertionError(f"run exited with {process.returncode}\n{output[-3000:]}")


def open_findings(site):
    return site.ledger_sql("SELECT id, severity, subject, time_from, time_to, message FROM findings"
                           " WHERE state = 'open'")


def open_errors(site):
    return [finding for finding in open_findings(site) if finding["severity"] == "error"]


def severities(site, kind):
    return {finding["severity"] for finding in open_findings(site) if finding["id"] == kind}


def job_seconds(site):
    """By job id, from the view that is not clipped to the covered time."""
    return harness.sums(site.ledger_sql("SELECT job, gpu_seconds FROM jobs"), "job")


class Claims:
    """One cluster's report by job and hour. The window is the recording's unless given."""

    def __init__(self, site, start=None, end=None, **options):
        recording = site.recording
        self.start, self.end = start or recording.start, end or recording.end
        report = site.json("report", "--by", "job,hour", "--restated", "--from", recording.iso(self.start),
                           "--to", recording.iso(self.end), **options)
        self.gaps = [(epoch(gap["from"]), epoch(gap["to"])) for gap in report["not_covered"]]
        self.total = harness.sums(report["rows"])
        self.by_hour = collections.defaultdict(collections.Counter)
        for row in report["rows"]:
            self.by_hour[epoch(row["hour"])][row["job"]] += row["gpu_seconds"]
        self.hours = range(self.start, self.end, HOUR)

    def covered_seconds(self, start, end):
        return max(0, end - start) - sum(overlap(start, end, *gap) for gap in self.gaps if end > start)

    def not_covered(self, hours):
        return sorted(hour for hour in hours if self.covered_seconds(hour, hour + HOUR) < HOUR)

    def wrong_hours(self, truth):
        """{hour: {job: (claimed, true)}} where the covered part of an hour is not as in these rows of truth.csv."""
        true = collections.defaultdict(collections.Counter)
        for row in truth:
            if row["gres"] == "gpu":
                for hour in hours_of(self.start, row["time_start"], row["time_end"]):
                    seconds = self.covered_seconds(max(hour, row["time_start"]), min(hour + HOUR, row["time_end"]))
                    true[hour][row["id_job"]] += row["count"] * seconds
        wrong = {hour: {job: (self.by_hour[hour][job], true[hour][job]) for job in {*self.by_hour[hour], *true[hour]}
                        if self.by_hour[hour][job] != true[hour][job]} for hour in self.hours}
        return {hour: jobs for hour, jobs in wrong.items() if jobs}


def hours_of(any_hour, start, end):
    """The starts of the hours that a stretch touches. `any_hour` is the start of one in the site's zone."""
    return range(start - (start - any_hour) % HOUR, end, HOUR)


class TestCase(harness.TestCase):
    def shared_file(self, name):
        if not (SHARED / name).exists():
            self.skipTest(f"{SHARED / name} is absent")
        return SHARED / name

    def corpus_site(self, name, dump):
        """A recording that is not bundled, from one of its other dumps."""
        recording = Recording(self.shared_file(f"corpus/{name}"))
        recording.dump = recording.file(dump)
        return harness.Site(self.folder(), recording, Database(harness.shared_server(), recording))

    def read_from_dumps(self, site):
        """From now on, each run reads a fresh dump of the site's database."""
        run_on_server = site.run

        def run(command, *arguments, **options):
            if command == "run":
                site.configure(source={"dump": site.dump()})
            return run_on_server(command, *arguments, **options)
        site.run = run

    def each_source(self, name):
        """Yields a site that reads a server, and then one that reads dumps."""
        yield "server", self.site(name)
        site = self.site(name)
        self.read_from_dumps(site)
        yield "dump", site

    def assert_true(self, site, start=None, end=None, truth=None):
        """No covered hour of the recording is wrong, those from `start` to `end` are covered, and `verify` passes."""
        claims, iso = Claims(site), site.recording.iso
        wrong = claims.wrong_hours(truth or site.recording.truth)
        self.assertFalse(wrong, f"{len(wrong)} covered hours are wrong; the total is {claims.total}")
        owed = hours_of(claims.start, start or claims.start, end or claims.end)
        missing = claims.not_covered(hour for hour in owed if hour >= (start or 0))
        self.assertFalse(missing and f"{len(missing)} hours from {iso(missing[0])} are not covered: {claims.total}")
        site.run("verify")

    def assert_not_covered(self, site, start, end):
        claims = Claims(site, start, end)
        self.assertEqual((claims.covered_seconds(start, end), claims.total), (0, 0))

    def assert_finding(self, site, kind, severity):
        self.assertEqual(severities(site, kind), {severity}, kind)

    def assert_no_finding(self, site, *kinds):
        self.assertEqual([finding["message"] for finding in open_findings(site) if finding["id"] in kinds], [])
