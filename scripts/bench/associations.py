"""A dump with very many hourly rows of association usage."""

import gzip
from pathlib import Path

from database import DAY, START, Site

HOUR = 3600
TABLE = "`dragon_assoc_usage_hour_table`"
FIRST_ID = 1000  # above the site's own associations


def dump_with_idle_associations(site: Site, count: int) -> Path:
    """The site's dump, in which `count` more associations have 0 GPU-seconds in each hour, so that no sum changes."""
    path = site.folder / f"associations-{count}.sql.gz"
    before, end_of_table, after = gzip.decompress(site.dump().read_bytes()).partition(
        f"/*!40000 ALTER TABLE {TABLE} ENABLE KEYS */;".encode())
    rows = ",".join(f"({hour + HOUR},{hour + HOUR},0,ID,1001,{hour},0)"
                    for hour in range(START, START + site.days * DAY, HOUR))
    with gzip.open(path, "wb", compresslevel=1) as dump:
        dump.write(before)
        for association in range(FIRST_ID, FIRST_ID + count):
            dump.write(f"INSERT INTO {TABLE} VALUES {rows.replace('ID', str(association))};\n".encode())
        dump.write(end_of_table + after)
    return path
