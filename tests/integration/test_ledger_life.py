"""A ledger's life, with seeded mishaps. GPULEDGER_SEEDS=1-200 tries other seeds."""

import os

import harness
from harness import HOUR
from ledger_life import RECORDINGS, Life
from slurm_history import USAGE, live
from slurm_rollup import LAST_FIXED_TRES, roll_up

FIRST_SEED, LAST_SEED = map(int, os.environ.get("GPULEDGER_SEEDS", "1-6").split("-"))


class Lives(harness.TestCase):
    def test_every_covered_hour_is_true_or_named_by_an_error_and_the_books_heal(self):
        for seed in range(FIRST_SEED, LAST_SEED + 1):
            with self.subTest(seed=seed):
                life = Life(seed, self.site)
                try:
                    life.live()
                except AssertionError as fault:
                    story = "\n".join(life.story)
                    raise AssertionError(f"GPULEDGER_SEEDS={seed}-{seed}: {story}\n\n{fault}") from None
                finally:
                    life.site.sql(f"DROP DATABASE {life.site.db.name}")


class TheSimulatedRollup(harness.TestCase):
    def test_it_writes_the_hour_rows_that_real_slurmdbd_wrote(self):
        for name in RECORDINGS:
            with self.subTest(name):
                site = self.site(name)
                # slurmdbd summed some of the held job's hours before the hold.
                (held, start, end), = site.sql("SELECT id_assoc, time_start, time_end FROM {cluster}_job_table"
                                               " WHERE time_eligible = 0 AND time_start > 0")
                query = f"""
                    SELECT id_tres, time_start, count, alloc_secs, down_secs, pdown_secs, idle_secs
                      FROM {live("usage_hour")} WHERE id_tres > {LAST_FIXED_TRES} ORDER BY 1, 2;
                    SELECT id, id_tres, time_start, alloc_secs FROM {live("assoc_usage_hour")}
                     WHERE id_tres > {LAST_FIXED_TRES} AND alloc_secs > 0
                       AND NOT (id = {held} AND time_start BETWEEN {start - HOUR} AND {end}) ORDER BY 1, 2, 3"""
                recorded = site.sql(query)
                site.sql("".join(f"DELETE FROM {live(table)};" for table in USAGE))
                roll_up(site.db, site.recording.timezone, site.recording.start - HOUR, site.recording.end)
                self.assertGreater(len(recorded), 2000)
                self.assertEqual(set(site.sql(query)) ^ set(recorded), set())
