"""A copy of a generated site whose jobs and steps slurmdbd has purged into archive files."""

import itertools
import struct
import subprocess
from pathlib import Path

from database import DAY, START, Site

FIELDS = Path(__file__).resolve().parents[2] / "tests/data/archive-fields.txt"
RELEASE, VERSION = "22.05", 9728
TYPES = {"job": 1421, "step": 1442}
RECORDS_A_FILE = 50000


def columns(kind: str) -> list[str]:
    fields = next(words[1:] for words in map(str.split, FIELDS.read_text().split("\n\n")) if words[0] == kind)
    parts = (field.partition(":") for field in fields)
    return [name for name, _, span in parts if not span or span[:5] <= RELEASE <= (span[6:] or RELEASE)]


def write_files(site: Site, kind: str, folder: Path) -> None:
    """In the order of the ends, as recent releases purge, so that a job's steps are spread over several files."""
    field = "ifnull(concat(lpad(hex(length(`{0}`) + 1), 8, '0'), hex(concat(`{0}`)), '00'), '00000000')"
    record = ", ".join(map(field.format, columns(kind)))
    query = f"SELECT concat({record}) FROM dragon_{kind}_table WHERE time_end > 0 ORDER BY time_end"
    with subprocess.Popen([*site.server.client(), "--quick", "-NB", site.name, "-e", query],
                          stdout=subprocess.PIPE, text=True) as client:
        assert client.stdout
        for number in itertools.count():
            records = [bytes.fromhex(line) for line in itertools.islice(client.stdout, RECORDS_A_FILE)]
            if not records:
                break
            header = struct.pack(">HqHI7sI", VERSION, START + site.days * DAY, TYPES[kind], 7, b"dragon", len(records))
            with (folder / f"{kind}.{number}").open("wb") as file:
                file.writelines([header, *records])
    if client.returncode != 0:
        raise SystemExit(f"could not write the archives of {site.name}")


def purged_copy(site: Site) -> tuple[str, Path]:
    """The copy's database and the folder of its archives. They are made unless they were kept."""
    database, folder, partial = f"{site.name}_purged", site.folder / "archives", site.folder / "archives.partial"
    if folder.exists():
        return database, folder
    partial.mkdir(exist_ok=True)
    site.sql(f"DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database}")
    for table in site.sql("SHOW TABLES"):
        kept = "WHERE time_end = 0" if table in (f"dragon_{kind}_table" for kind in TYPES) else ""
        site.sql(f"CREATE TABLE {database}.{table} LIKE {table};"
                 f"INSERT {database}.{table} SELECT * FROM {table} {kept}")
    for kind in TYPES:
        write_files(site, kind, partial)
    return database, partial.rename(folder)
