"""A ledger that counts in another time zone than slurmdbd, whose zone in the default recording is Europe/Berlin."""

from typing import List

import harness
from ledger_figures import figures

# Lagos agrees with Berlin until the clocks change on the third day.
ZONES = "UTC", "America/New_York", "Pacific/Auckland", "Africa/Lagos", "Asia/Kolkata", "Asia/Kathmandu"


def errors(site: harness.Site, command: str = "findings") -> List[str]:
    result = site.json(command, expect=1)
    return [row["id"] for row in result["rows" if command == "findings" else "findings"] if row["severity"] == "error"]


class WrongZone(harness.TestCase):
    def test_one_error_names_the_zone_and_the_right_zone_heals_the_ledger(self) -> None:
        right = self.dump_site()
        right.run("run")
        for zone in ZONES:
            for configured in None, zone:
                with self.subTest(zone=zone, configured=configured):
                    site = self.dump_site(timezone=configured)
                    host = {"TZ": "Europe/Berlin" if configured else zone}
                    self.assertRegex(site.run("run", "--quiet", env=host, expect=1).stdout,
                                     rf"^error .* time zone {zone}, .* midnight at UTC\+0[12]:00\. Set `timezone`")
                    self.assertEqual(errors(site), ["timezone-differs"])
                    self.assertEqual(errors(site, "reconcile"), ["timezone-differs"])

                    site.configure(timezone="Europe/Berlin")
                    site.run("run")
                    self.assertEqual(figures(site), figures(right))

    def test_half_an_hour_shows_before_there_is_a_day_row(self) -> None:
        site = self.site(timezone="Asia/Kolkata")
        site.sql("DELETE FROM {cluster}_usage_day_table; DELETE FROM {cluster}_usage_month_table;"
                 "UPDATE {cluster}_last_ran_table SET daily_rollup = 0, monthly_rollup = 0")
        self.assertRegex(site.run("run", expect=1).stdout, r"one of its hours begins at \S+:30:00\+05:30")
        self.assertEqual(errors(site), ["timezone-differs"])

    def test_slurmdbd_in_a_zone_of_half_an_hour(self) -> None:
        site = self.dump_site("busy-22.05", timezone="UTC")  # recorded in Asia/Kolkata
        self.assertIn("midnight at UTC+05:30", site.run("run", expect=1).stdout)
        self.assertEqual(errors(site), ["timezone-differs"])

    def test_an_edited_hour_is_still_found(self) -> None:
        site = self.site(timezone="UTC")
        site.sql("UPDATE {cluster}_usage_hour_table SET alloc_secs = alloc_secs + 1"
                 " WHERE id_tres = 1001 AND time_start = 1774670400")
        site.run("run", expect=1)
        self.assertEqual(sorted(errors(site)), ["timezone-differs", "unexplained"])

    def test_one_row_that_was_moved_is_no_other_zone(self) -> None:
        for table, shift in ("day", 3600), ("hour", 1800):
            with self.subTest(table):
                site = self.site()
                site.sql(f"UPDATE {{cluster}}_usage_{table}_table SET time_start = time_start + {shift}, alloc_secs ="
                         f" alloc_secs + 1 WHERE id_tres = 1001 AND time_start = {site.recording.start + 86400}")
                site.run("run", expect=1)
                self.assertEqual(set(errors(site)), {"unexplained"})
