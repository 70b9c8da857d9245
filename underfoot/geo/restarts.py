"""Lines that were merged from pieces, in whose track the trace numbers start again with each piece."""

import numpy as np

from underfoot.arrays import FloatArray, IntArray
from underfoot.errors import InputError


def restarts_in(numbers: FloatArray) -> IntArray:
    """The index at which each later piece begins. A wheel that rolls back, or one damaged number, is no restart."""
    if len(numbers) < 4:
        return np.empty(0, int)
    earlier, last, new, following = numbers[:-3], numbers[1:-2], numbers[2:-1], numbers[3:]
    is_restart = (new < last) & (new <= np.minimum(earlier, last) / 2 + 0.5) & (new <= following) & (following <= last)
    return np.flatnonzero(is_restart) + 2


def running_on(numbers: FloatArray, restarts: IntArray, traces: int) -> tuple[FloatArray, FloatArray]:
    """0-based numbers within pieces as numbers in the whole line, and by how many traces each may be out.

    A piece ends a little after its last record. The traces that no record accounts for are shared among the pieces.
    """
    pieces = np.split(numbers, restarts)
    lengths = np.array([piece.max() + 1 for piece in pieces])
    step = max(float(np.median(np.abs(np.diff(numbers)))), 1)
    spare = traces - lengths.sum()
    if not -len(pieces) <= spare <= 2 * step * len(pieces):
        raise InputError(
            "numbers its traces from the start {} times, and those pieces add up to {:,.0f} traces, not the line's "
            "{:,}",
            len(pieces),
            lengths.sum(),
            traces,
        )
    starts = np.append(0, np.cumsum(lengths + spare / len(pieces))[:-1]).round()
    piece = np.repeat(np.arange(len(pieces)), [len(one) for one in pieces])
    return numbers + starts[piece], np.where(piece > 0, max(spare, 0) / 2, 0)
