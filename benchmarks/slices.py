"""`underfoot slices` on a simulated grid, against an envelope with `scipy.interpolate.griddata` for each slice.

Both are commands, start-up included. Ours also fits the velocity, migrates, balances and compresses.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from scipy.interpolate import griddata
from scipy.signal import hilbert

from benchmarks.timing import UNDERFOOT, apart, table, timed
from underfoot.radar.reading import open_lines
from underfoot.simulation.pipe_grid import Pipe, PipeGround

BETWEEN_M, SPACING_M, SLICES, THICKNESS_M = 0.25, 0.02, 60, 0.025


def write_grid(folder, lines, traces):
    pipes = [Pipe(4, 0, 90, 0.5), Pipe(9, 0, 90, 1.1), Pipe(12, 0, 75, 0.8)]
    PipeGround(pipes).write_grid(Path(folder), lines, BETWEEN_M, (traces - 1) * SPACING_M)


def with_griddata(folder, ours):
    """On the same cells as ours."""
    points, values = [], []
    with open_lines([Path(folder)]) as opened:
        for line in opened.lines:
            traces = line.signal(0, line.traces)
            envelope = np.abs(hilbert(traces - traces.mean(axis=0)))
            values.append(np.transpose([part.mean(axis=1) for part in np.array_split(envelope, SLICES, axis=1)]))
            y_m = (int(Path(line.name).stem.removeprefix("line")) - 1) * BETWEEN_M
            points.append(np.column_stack([np.arange(line.traces) * SPACING_M, np.full(line.traces, y_m)]))
    with rasterio.open(ours) as raster:
        cells = raster.transform @ np.meshgrid(np.arange(raster.width) + 0.5, np.arange(raster.height) + 0.5)
    points = np.vstack(points)
    np.save(Path(folder, "slices.npy"), [griddata(points, one, cells) for one in np.vstack(values).T])


def rows():
    for lines, traces in ((100, 1000), (316, 3165)):
        with TemporaryDirectory() as folder:
            grid, output = Path(folder, "grid"), Path(folder, "slices.tif")
            apart(write_grid, grid, lines, traces)
            depths = "--thickness-m", THICKNESS_M, "--max-depth-m", SLICES * THICKNESS_M
            layout = "--grid", "x", "--between-lines-m", BETWEEN_M
            ours = timed(UNDERFOOT, "slices", grid, *layout, *depths, "--output", output)
            theirs = apart(with_griddata, grid, output) if lines == 100 else None
        yield (
            f"{lines} lines of {traces:,} traces",
            f"{theirs.cpu_seconds:.0f} s" if theirs else "not run",
            f"{ours.cpu_seconds:.1f} s",
            f"{theirs.cpu_seconds / ours.cpu_seconds:.0f}" if theirs else "",
            f"{ours.megabytes:.0f} MB",
        )


def main():
    table((f"{SLICES} slices of", "griddata, CPU time", "ours, CPU time", "ratio", "our peak"), rows())
