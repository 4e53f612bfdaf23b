"""Reads and writes slurmdbd's archive files, so that tests can split real ones and make those of any release."""

import dataclasses
import io
import struct
import tarfile

from mariadb_server import ROOT

RELEASES = "19.05 20.02 20.11 21.08 22.05 23.02 23.11 24.05 24.11 25.05 25.11 26.05 26.11".split()
VERSIONS = {release: 8704 + 256 * index for index, release in enumerate(RELEASES)}
TYPES = {"job": 1421, "step": 1442, "event": 1471, "resv": 1465, "suspend": 1427, "usage": 1420, "assoc_usage": 1418}
FIELDS = {words[0]: words[1:]
          for words in map(str.split, (ROOT / "tests/data/archive-fields.txt").read_text().split("\n\n"))}


def columns(kind, release):
    parts = (field.partition(":") for field in FIELDS[kind])
    return [name for name, _, span in parts if not span or span[:5] <= release <= (span[6:] or release)]


def pack(value):
    if value is None:
        return bytes(4)
    text = value if isinstance(value, bytes) else str(value).encode()
    return struct.pack(">I", len(text) + 1) + text + b"\0"


def unpack(stream):
    (length,) = struct.unpack(">I", stream.read(4))
    return stream.read(length)[:-1] if length else None


@dataclasses.dataclass
class Archive:
    """`records` are dicts by column. A column that a record lacks is written as NULL."""

    kind: str
    records: list
    release: str = "22.05"
    cluster: str = "dragon"
    written: int = 1800000000
    period: int = 0

    def but(self, **changes):
        return dataclasses.replace(self, **changes)

    def bytes(self, without=None):
        names = [name for name in columns(self.kind, self.release) if name != without]
        header = (struct.pack(">HqH", VERSIONS[self.release], self.written, TYPES[self.kind]) + pack(self.cluster)
                  + struct.pack(">I", len(self.records)) + struct.pack(">H", self.period) * ("usage" in self.kind))
        return header + b"".join(pack(record.get(name)) for record in self.records for name in names)


def parse(data):
    """None for a type of record that is not in TYPES."""
    stream = io.BytesIO(data)
    version, written, code = struct.unpack(">HqH", stream.read(12))
    kind = {code: kind for kind, code in TYPES.items()}.get(code)
    if kind is None:
        return None
    release, cluster = RELEASES[(version - 8704) // 256], unpack(stream).decode()
    (count,) = struct.unpack(">I", stream.read(4))
    (period,) = struct.unpack(">H", stream.read(2)) if "usage" in kind else (0,)
    names = columns(kind, release)
    records = [{name: unpack(stream) for name in names} for _ in range(count)]
    assert not stream.read()
    return Archive(kind, records, release, cluster, written, period)


def recorded_files(recording):
    """The contents of the files that the recording's purges wrote, by name."""
    if recording.file("archive").is_dir():
        return {path.name: path.read_bytes() for path in recording.file("archive").iterdir()}
    with tarfile.open(recording.file("archive.tar.xz")) as bundle:
        return {member.name.split("/")[-1]: bundle.extractfile(member).read() for member in bundle if member.isfile()}
