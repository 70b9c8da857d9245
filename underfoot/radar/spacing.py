"""From traces as they were recorded to columns at an even spacing."""

from collections.abc import Callable

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.radar.processing import running_mean, time_filter
from underfoot.radar.radargram import Radargram
from underfoot.radar.signal import Signal

READ_TRACES = 4096
WIDEST_AVERAGE = 256  # traces on each side of a column
DRIFT = 0.012  # of a trace's strength: how far an instrument at rest wanders
STILL_TRACES = 32  # the shortest standstill that can be told from even ground


def even_columns(travelled: FloatArray, step: float) -> FloatArray:
    """The fractional trace at each `step` of the distance `travelled`, which never falls, from one end to the other."""
    total = float(travelled[-1] - travelled[0])
    wanted = travelled[0] + np.linspace(0, total, round(total / step) + 1)
    return np.interp(wanted, travelled, np.arange(len(travelled)))


def resample(read: Callable[[int, int], FloatArray], traces: int, at: FloatArray) -> FloatArray:
    """Columns at the ascending fractional traces `at`: interpolated where traces are few, averaged where they are many.

    `read(start, stop)` gives (stop - start, rows), and is asked for a bounded number of traces at a time.
    """
    first = round(at[0])
    if np.abs(at - np.arange(first, first + len(at))).max() < 1e-6:
        return read(first, first + len(at))
    reach = np.clip(np.gradient(at) if len(at) > 1 else np.ones(1), 1, WIDEST_AVERAGE)
    columns, start = [], 0
    while start < len(at):
        stop = int(np.searchsorted(at, at[start] + READ_TRACES, side="right"))
        centres, reaches = at[start:stop], reach[start:stop]
        taps = int(np.ceil(reaches.max() - 1e-6))
        index = np.clip(np.floor(centres).astype(int)[:, None] + np.arange(1 - taps, taps + 1), -1, traces)
        weights = np.maximum(1 - np.abs(index - centres[:, None]) / reaches[:, None], 0) * (
            (index >= 0) & (index < traces)
        )
        weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        index = np.clip(index, 0, traces - 1)
        first = int(index.min())
        block = read(first, int(index.max()) + 1)
        columns.append((weights[:, None] @ block[index - first])[:, 0])
        start = stop
    return np.vstack(columns) if len(columns) > 1 else columns[0]


def moving(line: Radargram, signal: Signal) -> BoolArray:
    """Whether the antenna was under way at each trace of a time-triggered line.

    At rest, traces far apart differ no more than neighbours do: only by noise.
    """
    lag = STILL_TRACES // 2
    if line.traces < 4 * STILL_TRACES:
        return np.ones(line.traces, bool)
    at = np.arange(0, min(line.samples, 48 * signal.period_samples), signal.period_samples / 4)
    matrix = time_filter(line.samples, at, signal.period_samples) / np.float32(signal.peak or 1)
    changes = np.zeros((2, line.traces - lag))
    for start in range(0, line.traces - lag, READ_TRACES):
        block = line.signal(start, min(start + READ_TRACES + lag, line.traces)) @ matrix
        middle = block[lag // 2 :][: len(block) - lag + 1]
        changes[0, start : start + READ_TRACES] = np.square(np.diff(middle, axis=0)).sum(axis=1)
        changes[1, start : start + READ_TRACES] = np.square(block[lag:] - block[:-lag]).sum(axis=1)
    near, far = (np.pad(running_mean(change, lag), lag // 2, mode="edge") for change in changes)
    noise = np.minimum(1.6 * near, max(0.1 * np.percentile(far, 90), 1.25 * np.median(near)))
    drift = np.minimum(4 * near, len(at) * (DRIFT * signal.strength / (signal.peak or 1)) ** 2)
    still = far <= np.maximum(noise, drift) + 1e-10  # rounding alone is not movement
    # The comparison reaches 1.5 lags each way, so it misses both ends of a halt. Left in, they flatten a hyperbola.
    within_a_halt = running_mean(still.astype(float), lag) > 0.99
    return ~(still | (running_mean(within_a_halt.astype(float), 2 * lag + lag // 2) > 0.01))
