"""`underfoot detect` on 12 MP photos from 60 m, against SAHI with YOLO11n. Both are commands, on all cores."""

import json
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks import stock
from benchmarks.inputs import write_flight
from benchmarks.timing import UNDERFOOT, apart, in_turns, table, timed


def row(count):
    with TemporaryDirectory() as folder:
        apart(write_flight, folder, count)
        command = partial(timed, UNDERFOOT, "detect", folder, "--detector", "embankment", "--json")
        ours, theirs = in_turns(command, partial(apart, stock.photos_through_sahi, folder))
    found, ratio = len(json.loads(ours.output)["findings"]), theirs.seconds / ours.seconds
    return count, found, f"{theirs.seconds:.1f} s", f"{ours.seconds:.1f} s", f"{ratio:.1f}", f"{ours.megabytes:.0f} MB"


def main():
    table(("photos", "findings", "stock", "ours", "ratio", "our peak"), map(row, (3, 100)))
