"""`underfoot detect` on radar lines, against the stock recipe. Both are commands, start-up included, on all cores."""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import stock
from benchmarks.inputs import LINES, write_line
from benchmarks.timing import UNDERFOOT, apart, in_turns, table, timed

SHORT, LONG = 62_500, 625_000
CASES = [*((key, rig[1]) for key, (rig, _) in LINES.items()), ("hyperbola", 0.02)]


def faster_recipe(line, model):
    """Through ultralytics or its ONNX export: whichever takes less time a frame, their start-ups apart."""
    recipes, seconds = [(stock.line_through_onnx, line, model), (stock.line_through_ultralytics, line)], []
    for traces in (2_500, SHORT):
        apart(write_line, line, "hyperbola", traces)
        seconds.append([apart(*recipe).seconds for recipe in recipes])
    return recipes[np.diff(seconds, axis=0).argmin()]


def rows(folder):
    line, model = Path(folder, "simulated.dzt"), Path(folder, "yolo11n.onnx")
    apart(stock.export_yolo11n, model)
    recipe = faster_recipe(line, model)
    for key, spacing_m in CASES:
        for traces in (SHORT, LONG):
            apart(write_line, line, key, traces, spacing_m)
            command = partial(timed, UNDERFOOT, "detect", line, "--detector", key, "--json")
            ours, theirs = in_turns(command, partial(apart, *recipe))
            yield (
                key,
                f"{traces * spacing_m / 1000:g} km at {spacing_m} m",
                f"{len(json.loads(ours.output)['findings']):,}",
                f"{theirs.seconds:.1f} s",
                f"{ours.seconds:.2f} s",
                f"{theirs.seconds / ours.seconds:.1f}",
                f"{ours.megabytes:.0f} MB",
            )


def main():
    with TemporaryDirectory() as folder:
        table(("detector", "line", "findings", "stock", "ours", "ratio", "our peak"), rows(folder))
