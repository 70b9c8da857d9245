"""`underfoot detect` on radar lines, against the stock recipe. Both are commands, on all cores.

Our start-up is counted, and the stock recipe's is not.
"""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import stock
from benchmarks.inputs import LINES, write_line
from benchmarks.timing import UNDERFOOT, apart, in_turns, table, timed

TINY, SHORT, LONG = 2_500, 62_500, 625_000
CASES = [*((key, rig[1]) for key, (rig, _) in LINES.items()), ("hyperbola", 0.02)]


def faster_recipe(line, model):
    """Through ultralytics or its ONNX export: whichever takes less time a frame. With the seconds of its start-up."""
    recipes, seconds = [(stock.line_through_onnx, line, model), (stock.line_through_ultralytics, line)], []
    for traces in (TINY, SHORT):
        apart(write_line, line, "hyperbola", traces)
        seconds.append([apart(*recipe).seconds for recipe in recipes])
    per_trace, start_up = np.polyfit((TINY, SHORT), seconds, 1)
    return recipes[per_trace.argmin()], max(start_up[per_trace.argmin()], 0)


def rows(folder):
    line, model = Path(folder, "simulated.dzt"), Path(folder, "yolo11n.onnx")
    apart(stock.export_yolo11n, model)
    recipe, start_up_s = faster_recipe(line, model)
    for key, spacing_m in CASES:
        for traces in (SHORT, LONG):
            apart(write_line, line, key, traces, spacing_m)
            command = partial(timed, UNDERFOOT, "detect", line, "--detector", key, "--json")
            ours, theirs = in_turns(command, partial(apart, *recipe))
            yield (
                key,
                f"{traces * spacing_m / 1000:g} km at {spacing_m} m",
                f"{len(json.loads(ours.output)['findings']):,}",
                f"{theirs.seconds - start_up_s:.1f} s",
                f"{ours.seconds:.2f} s",
                f"{(theirs.seconds - start_up_s) / ours.seconds:.1f}",
                f"{ours.megabytes:.0f} MB",
            )


def main():
    with TemporaryDirectory() as folder:
        table(("detector", "line", "findings", "stock", "ours", "ratio", "our peak"), rows(folder))
