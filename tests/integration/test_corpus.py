"""Further recordings of real Slurm, if there are any in $GPULEDGER_CORPUS or else in ../shared/corpus."""

import os
import unittest

import harness

CORPUS = (harness.ROOT / os.environ.get("GPULEDGER_CORPUS", "../shared/corpus")).resolve()
GROUPINGS = ("job", "node", "type"), ("job",), ("node", "type"), ("node",), ("type",), ("account",)


@unittest.skipUnless(CORPUS.is_dir(), f"{CORPUS} does not exist")
class Corpus(harness.TestCase):
    def sites(self):
        """Leaves out the recordings that tracked no GPUs."""
        sites = [self.dump_site(path.parent) for path in sorted(CORPUS.glob("*/window.json"))]
        return [site for site in sites if "gres/gpu" in site.recording.text("sreport-utilization-P.txt")]

    def check_reconciliation(self, site):
        recording = site.recording
        for arguments in (recording.window, ("--accounts", *recording.window),
                          ("--sreport-file", recording.file("sreport-utilization-P.txt")),
                          ("--sreport-file", recording.file("sreport-utilization.txt")),
                          ("--accounts", "--sreport-file", recording.file("sreport-accounts-P.txt"))):
            rows = site.rows("reconcile", *arguments)
            self.assertTrue(rows)
            self.assertEqual([row for row in rows if row["unexplained"] or row["unexplained_periods"]], [])

    def check_bounds(self, site):
        for keys in GROUPINGS:
            rows = site.rows("report", "--by", ",".join(keys), *site.recording.window)
            truth = site.recording.true_seconds(*("id_job" if key == "job" else key for key in keys))
            least, most = (harness.sums(rows, *keys, of=f"gpu_seconds_{side}") for side in ("min", "max"))
            self.assertEqual([key for key in {*truth, *most}
                              if not least.get(key, 0) <= truth.get(key, 0) <= most.get(key, 0)], [], keys)

    def test_nothing_is_unexplained_and_the_truth_lies_within_the_bounds(self):
        for site in self.sites():
            with self.subTest(site.recording.folder.name):
                site.run("run")
                self.check_reconciliation(site)
                self.check_bounds(site)
                site.run("verify")

    def test_the_same_night_by_night(self):
        for site in self.sites():
            nights = sorted(site.recording.folder.glob("nights/*.sql.gz"))
            if not nights:
                continue
            with self.subTest(site.recording.folder.name):
                for dump in *nights, site.recording.dump:
                    site.configure(source={"dump": dump})
                    site.run("run")
                self.check_reconciliation(site)
                self.check_bounds(site)
                site.run("verify")
