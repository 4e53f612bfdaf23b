"""Reads the ledger's packed sums of associations, as sql/schema/facts.sql describes them."""

import itertools

FIELDS = "association", "tres", "mod_time", "allocated", "seen", "checksum"


def numbers(packed):
    bits = shift = 0
    for byte in packed:
        bits, shift = bits | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            yield ~(bits >> 1) if bits & 1 else bits >> 1
            bits = shift = 0


def account_sums(site):
    """A dict for each of slurmdbd's rows, with the columns that format 1 had for it."""
    rows = []
    for period in site.ledger_sql("SELECT cluster, grain, time_start, sums FROM account_usage_list"):
        differences = list(numbers(period.pop("sums")))
        columns = [itertools.accumulate(differences[first::len(FIELDS)]) for first in range(len(FIELDS))]
        rows += [{**period, **dict(zip(FIELDS, values))} for values in zip(*columns)]
    return rows
