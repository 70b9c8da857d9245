"""From a line's traces to the strength of its migrated echoes in each slice."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.pipeline.lines.windows import Resampled
from underfoot.pipeline.slices.lines import SurveyLine
from underfoot.pipeline.slices.plan import SlicePlan
from underfoot.radar.migration import migrate
from underfoot.radar.processing import analytic, remove_background, running_mean
from underfoot.radar.radargram import Radargram

ROWS_PER_PERIOD = 6
COLUMNS_PER_WAVELENGTH = 8
TAILS = 1.3  # times the deepest slice: how far down the tails of its hyperbolas are gathered
SAMPLE_COLUMNS = 512
FEWEST_LINES = 5  # with fewer, there is no telling what is usual in a line's background
UNUSUAL = (4.0, 8.0)  # times the usual difference between backgrounds: from none of it kept, to all


@dataclass(frozen=True, eq=False)
class SharedBackground:
    """What lines of one antenna have in common. Where one line's background departs from it, a target runs along it."""

    usual: FloatArray  # (rows,)
    spread: FloatArray  # the envelope of a usual line's difference from that

    def departure(self, background: FloatArray, scale: float) -> FloatArray:
        """The part of a line's (columns, rows) background that is echo. `scale` is its strength against the usual."""
        difference = background - np.float32(scale) * self.usual
        times = running_mean(np.abs(analytic(difference)), ROWS_PER_PERIOD // 2, axis=1) / (scale * self.spread)
        return difference * np.clip((times - UNUSUAL[0]) / (UNUSUAL[1] - UNUSUAL[0]), 0, 1)


@dataclass(frozen=True, eq=False)
class Section:
    """One line against distance and depth, with one station to each cell's length of it."""

    plan: SlicePlan
    line: SurveyLine
    radargram: Radargram

    @cached_property
    def along_m(self) -> FloatArray:
        """Of each station."""
        cell_m = self.plan.grid.cell_m
        return np.arange(int(self.line.length_m / cell_m + 1e-6) + 1) * cell_m

    @cached_property
    def mean_trace(self) -> FloatArray:
        """Over a stretch in its middle."""
        resampled = self._resampled()
        first = max((len(resampled.column_traces) - SAMPLE_COLUMNS) // 2, 0)
        columns = resampled.read(first, first + SAMPLE_COLUMNS)
        return columns.filtered[columns.live].sum(axis=0) / np.float32(max(columns.live.sum(), 1))

    def strengths(self, shared: SharedBackground | None) -> Iterator[tuple[FloatArray, BoolArray]]:
        """A stretch at a time: (stations, slices), NaN below the recording; and which stations have a signal."""
        resampled, together = self._resampled(), self._columns_per_station
        weights = _slice_weights(self.plan, len(resampled.row_samples))
        unrecorded = self.line.samples_at(self.plan.depths_m, self.plan.velocity.m_per_ns) > self.line.samples + 1
        for window in resampled.windows(0, self.radargram.traces):
            columns = resampled.read(window.first, window.stop)
            echoes = remove_background(columns.filtered, ROWS_PER_PERIOD, columns.live).values
            if shared and (scale := _scale(self.mean_trace, shared.usual)) > 0:
                echoes += shared.departure(columns.filtered - echoes, scale) * columns.live[:, None]
            echoes *= self._taper
            envelope = np.abs(migrate(echoes, self.plan.grid.cell_m / together, _row_m(self.plan))) @ weights
            stations = np.arange(-(-window.own_first // together) * together, window.own_stop, together) - window.first
            strengths = running_mean(envelope, together // 2)[stations]
            strengths[:, unrecorded] = np.nan
            yield strengths, columns.live[stations]

    @property
    def _columns_per_station(self) -> int:
        return math.ceil(self.plan.grid.cell_m * COLUMNS_PER_WAVELENGTH / self.plan.wavelength_m - 0.25) or 1

    @cached_property
    def _row_samples(self) -> FloatArray:
        plan = self.plan
        rows = math.ceil(TAILS * plan.depths_m[-1] / _row_m(plan)) + 2 * ROWS_PER_PERIOD
        return self.line.samples_at(np.arange(rows) * _row_m(plan), plan.velocity.m_per_ns)

    @property
    def _taper(self) -> FloatArray:
        """To nothing at the ends of the recording, where the filter runs off the trace."""
        inside = np.minimum(self._row_samples + 1, self.line.samples - 1 - self._row_samples)
        return np.clip(2 * inside / self.line.signal.period_samples, 0, 1).astype(np.float32)

    def _resampled(self) -> Resampled:
        together = self._columns_per_station
        along_m = np.arange((len(self.along_m) - 1) * together + 1) * self.plan.grid.cell_m / together
        # Every line gets the same filter, whatever frequency was measured on it.
        signal = replace(self.line.signal, period_samples=self.plan.group.period_ns / self.line.interval_ns)
        row_samples = self._row_samples.clip(0, self.line.samples - 1)
        return Resampled(self.radargram, replace(signal, direct_phase=0.0), self.line.traces_at(along_m), row_samples)


def shared_backgrounds(sections: Sequence[Section]) -> dict[Section, SharedBackground]:
    """Each channel rings in its own way, so a line is compared only with others of its channel."""
    by_channel = defaultdict(list)
    for section in sections:
        by_channel[section.line.channel, section.line.samples, section.line.interval_ns].append(section)
    found: dict[Section, SharedBackground] = {}
    for alike in (alike for alike in by_channel.values() if len(alike) >= FEWEST_LINES):
        traces = np.array([section.mean_trace for section in alike])
        usual = np.median(traces, axis=0)
        differences = np.abs(analytic(traces - np.outer([_scale(trace, usual) for trace in traces], usual)))
        spread = running_mean(np.median(differences, axis=0), ROWS_PER_PERIOD // 2)
        # The direct wave changes with the surface, by much more on some lines than on most.
        spread += 0.1 * running_mean(np.abs(analytic(usual)), ROWS_PER_PERIOD // 2) + 1e-9
        found |= dict.fromkeys(alike, SharedBackground(usual, spread))
    return found


def _scale(trace: FloatArray, usual: FloatArray) -> float:
    return float(trace @ usual / (usual @ usual + 1e-20))


def _row_m(plan: SlicePlan) -> float:
    return plan.wavelength_m / 2 / ROWS_PER_PERIOD


def _slice_weights(plan: SlicePlan, rows: int) -> FloatArray:
    """(rows, slices): the mean over a slice's thickness, or a value between two rows if it is thinner than one."""
    row_m = _row_m(plan)
    apart_m = np.abs(np.arange(rows)[:, None] * row_m - plan.depths_m)
    weights = np.clip((max(plan.thickness_m, row_m) + row_m) / 2 - apart_m, 0, row_m)
    return (weights / weights.sum(axis=0)).astype(np.float32)
