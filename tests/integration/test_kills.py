"""A run that is killed at any moment leaves a ledger that the next run finishes."""

import os
import random
import shutil
import time

import harness
from ledger_figures import figures, remove_ledger

KILLS = int(os.environ.get("GPULEDGER_KILLS", 60))


class Kills(harness.TestCase):
    def test_every_killed_run_is_finished_by_the_next(self):
        site = self.site("busy-22.05")
        sources = site.settings["source"], {"dump": site.recording.dump}
        site.run("run", "--from", site.recording.window[1], "--to", site.recording.iso(site.recording.start + 100000))
        half_full = shutil.copy(site.ledger, site.folder / "half-full")
        remove_ledger(site)
        began = time.monotonic()
        site.run("run")
        duration = time.monotonic() - began
        expected = figures(site)

        chance = random.Random(1)
        kills = 0
        while kills < KILLS:
            remove_ledger(site)
            site.configure(source=chance.choice(sources))
            if chance.random() < 0.4:
                shutil.copy(half_full, site.ledger)
            with site.start("run") as victim:
                time.sleep(chance.uniform(0, duration))
                victim.kill()
            if victim.returncode != -9:
                self.assertEqual(victim.returncode, 0)
                duration *= 0.9  # it had ended: the first run was timed on a busier machine
                continue
            kills += 1
            site.run("run")
            self.assertEqual(figures(site), expected, f"after kill {kills}")
        site.run("verify")
