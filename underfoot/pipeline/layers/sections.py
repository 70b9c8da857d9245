"""A stretch of line made ready for tracking: averaged into stations, hung from the surface, and rid of ringing.

Arrays are (stations, rows), and complex: the magnitude is the envelope.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.messages import Message, phrase
from underfoot.pipeline.layers.structures import TRACK_BED, LayerStructure
from underfoot.pipeline.lines.depths import ON_THE_GROUND_M, resolve_setup
from underfoot.radar.processing import analytic, time_filter
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal
from underfoot.radar.spacing import even_columns, resample
from underfoot.radar.travel import LIGHT_M_PER_NS

PERIOD = 6  # rows
TURN = 2 * np.pi / PERIOD  # radians to a row
WIDEST_SPACING_M, SHORTEST_M = 1.0, 12.0
LOWEST_MHZ = 250  # measured. Any lower, and the direct wave lasts as long as the layers are deep.
CACHED_TRACES = 1024  # read at once: about what a processor's cache holds
BOUNCE_M = 0.15  # how far the surface is sought from its usual place
LEAST_RISE = 1.3  # of the surface echo, over the trough that parts it from the direct wave
HIGHEST_M, USUAL_AIR_NS = 0.75, 2.0
BLOCK_M, BACKGROUND_M = 2.5, 250.0  # ringing is what the blocks of such a length all share
LEFT_BEHIND = 0.25  # the share of such an echo that may outlast its removal
SPARSE = 7  # One station in so many tells what they share.


class Untrackable(InputError):
    def __init__(self, code: str, template: str, *values: float) -> None:
        super().__init__(Message(code, template, *values))


@dataclass(frozen=True, eq=False)
class StationGrid:
    """How a line is turned into stations and rows."""

    line: Radargram
    traces: FloatArray  # at the middle of each station
    step_m: float
    setup: Setup
    period_samples: float  # of the pulse, once it is filtered
    band_samples: float  # the period that the filter is set for
    direct_sample: float
    surface_sample: float  # where it usually is. On the ground, it is time zero.
    is_in_air: bool
    rows: int  # below the surface

    @property
    def row_samples(self) -> float:
        return self.period_samples / PERIOD

    @property
    def row_ns(self) -> float:
        return self.row_samples * (self.setup.sample_interval_ns or 0)

    @property
    def first_row(self) -> int:
        """Above it, the surface echo or the direct wave hides everything."""
        lag = 0 if self.is_in_air else (self.direct_sample - self.surface_sample) / self.row_samples
        return round(lag + (1.3 if self.is_in_air else 1.1) * PERIOD)

    @property
    def height_m(self) -> float:
        twt_ns = self.surface_sample * (self.setup.sample_interval_ns or 0) - (self.setup.time_zero_ns or 0)
        return twt_ns * LIGHT_M_PER_NS / 2

    @property
    def bounce_rows(self) -> int:
        return round(2 * BOUNCE_M / LIGHT_M_PER_NS / self.row_ns) if self.is_in_air else 0

    def stations(self, length_m: float) -> int:
        return max(round(length_m / self.step_m), 1)

    @cached_property
    def samples(self) -> FloatArray:
        """Of each row of the record. The usual surface falls on a row."""
        above = int(self.surface_sample / self.row_samples) if self.is_in_air else 0
        return self.surface_sample + np.arange(-above, self.rows + self.bounce_rows + 1) * self.row_samples

    @cached_property
    def _matrices(self) -> tuple[FloatArray, FloatArray]:
        """Their product filters a trace into rows. The band is narrow, so two thin ones are quicker than it."""
        count = min(self.line.samples, int(self.samples[-1] + 2 * self.period_samples))
        matrix = time_filter(count, self.samples.clip(0, count - 1), self.band_samples) * (self.samples < count)
        into, sizes, out = np.linalg.svd(matrix, full_matrices=False)
        kept = sizes > 0.003 * sizes[0]
        rows = np.ascontiguousarray(analytic(out[kept]), np.complex64).view(np.float32)
        return (into[:, kept] * sizes[kept]).astype(np.float32), rows

    def filtered(self, traces: FloatArray) -> np.ndarray:
        into, out = self._matrices
        return (traces[:, : len(into)] @ into @ out).view(np.complex64)

    def read(self, start: int, stop: int) -> np.ndarray:
        at = self.traces[start:stop]
        if not self.setup.trace_spacing_m:
            return self.filtered(resample(self.line.signal, self.line.traces, at))
        every = round(self.step_m / self.setup.trace_spacing_m)
        at_once, weights = max(CACHED_TRACES // every, 1), np.full(every, 1 / every, np.float32)
        blocks = (
            self.line.signal(one * every, min(one + at_once, stop) * every) for one in range(start, stop, at_once)
        )
        return np.vstack([self.filtered(weights @ one.reshape(-1, every, self.line.samples)) for one in blocks])


def sampling_of(
    line: Radargram,
    structure: LayerStructure,
    entered: Setup,
    signal: Signal,
    travelled_m: FloatArray | None = None,
    *,
    has_plate: bool = False,
) -> StationGrid:
    """Raises Untrackable, with the reason, for a line that cannot show layers."""
    setup, sources = resolve_setup(line.setup, entered, signal)
    if line.is_picture or not (interval_ns := setup.sample_interval_ns):
        raise Untrackable("layers_need_time", "Layers need a radar's own file, with its time window.")
    traces, step_m = _stations(line, setup, travelled_m, structure.station_m)
    if (frequency_mhz := 1000 / (signal.period_samples * interval_ns)) < LOWEST_MHZ:
        raise Untrackable("layers_need_frequency", "At {:.0f} MHz the pulse is too long to show layers.", frequency_mhz)
    if signal.direct_sample is None and sources["time_zero_ns"] != "entered":
        raise Untrackable("layers_need_zero", "The line shows no direct wave. Enter its time zero to track layers.")
    zero_ns, height_m = setup.time_zero_ns or 0, setup.antenna_height_m or 0
    direct = zero_ns / interval_ns if signal.direct_sample is None else signal.direct_sample
    surface = None
    if height_m > ON_THE_GROUND_M:
        surface = (zero_ns + np.hypot(2 * height_m, setup.antenna_separation_m or 0) / LIGHT_M_PER_NS) / interval_ns
    elif sources["antenna_height_m"] == "assumed" and (has_plate or structure is TRACK_BED or frequency_mhz > 800):
        surface = _surface_echo(
            line, signal, direct, interval_ns, 0 if has_plate else 0.04 if structure is TRACK_BED else 0.08
        )
        if surface is None and structure is TRACK_BED:
            # Under a low horn the surface hides in the direct wave, and would be taken for shallow fouling.
            said = phrase(
                "The signal does not show the antenna's height. Enter it, or 0 on the ground, to track layers."
            )
            raise Untrackable("layers_need_height", said)
    top = zero_ns / interval_ns if surface is None else float(surface)
    below = min(structure.deepest_ns / interval_ns + 2 * signal.period_samples, line.samples - 1 - top)
    if top < -signal.period_samples or below < 4 * signal.period_samples:
        raise Untrackable("layers_need_window", "The record ends too soon after the surface to show layers.")
    period = float(
        np.clip(structure.shortest_period_ns / interval_ns, signal.period_samples, 2 * signal.period_samples)
    )
    band = period * (period / signal.period_samples) ** 1.2  # The pulse pulls the band back up.
    rows = int(below / period * PERIOD)
    return StationGrid(line, traces, step_m, setup, period, band, direct, top, surface is not None, rows)


def _stations(
    line: Radargram, setup: Setup, travelled_m: FloatArray | None, station_m: float
) -> tuple[FloatArray, float]:
    spacing_m = setup.trace_spacing_m or (travelled_m[-1] / line.traces if travelled_m is not None else 0)
    if not spacing_m:
        raise Untrackable("layers_need_scale", "The line has no distances. Position it, or enter its trace spacing.")
    if spacing_m > WIDEST_SPACING_M:
        raise Untrackable("layers_need_traces", "Traces {:.2g m} apart are too few to follow a layer.", spacing_m)
    if spacing_m * line.traces < SHORTEST_M:
        raise Untrackable("layers_need_length", "In under {:m}, a layer cannot be told from ringing.", SHORTEST_M)
    if setup.trace_spacing_m or travelled_m is None:
        every = max(round(station_m / spacing_m), 1)
        return np.arange(line.traces // every) * every + (every - 1) / 2, every * spacing_m
    step_m = float(max(station_m, spacing_m))
    return even_columns(travelled_m, step_m), step_m


def _surface_echo(line: Radargram, signal: Signal, direct: float, interval_ns: float, least: float) -> float | None:
    """The sample of a strong echo that follows the direct wave in every trace, as the surface does under a horn."""
    period, some = signal.period_samples, np.unique(np.linspace(0, line.traces - 1, 128).astype(int))
    last = min(direct + 2 * HIGHEST_M / LIGHT_M_PER_NS / interval_ns, line.samples - 1)
    at = np.arange(max(direct - 2 * period, 0), last, period / PERIOD)
    traces = np.vstack([line.signal(trace, trace + 1) for trace in some.tolist()])
    usual = np.median(np.abs(analytic(traces @ time_filter(line.samples, at, period))), axis=0)
    trough = np.minimum.accumulate(np.where(at > direct, usual, np.inf))
    is_peak = (usual == scipy.ndimage.maximum_filter1d(usual, PERIOD + 1)) & (usual > LEAST_RISE * trough)
    is_peak &= (at > direct + 1.4 * period) & (at < at[-2])
    # The direct wave's own tail may be as strong, so an echo counts for less the sooner it follows.
    merit = is_peak * usual * np.minimum((at - direct) * interval_ns / USUAL_AIR_NS, 1) ** 2
    return float(at[merit.argmax()]) if merit.any() and usual[merit.argmax()] > least * usual.max() else None


@dataclass(frozen=True, eq=False)
class FlatSection:
    values: np.ndarray  # Row 0 is the surface. Under a horn, an echo like the surface's is real and positive.
    surface_sample: FloatArray
    surface: FloatArray  # the strength of its echo; on the ground, of the direct wave
    direct: float  # the usual strength of the direct wave
    level: FloatArray  # at each row, the strength of what is left of echoes that all the stations share

    @cached_property
    def envelope(self) -> FloatArray:
        return np.abs(self.values)


def section_of(sampling: StationGrid, start: int, stop: int) -> FlatSection:
    record = sampling.read(start, stop)
    direct_row = int(np.abs(sampling.samples - sampling.direct_sample).argmin())
    direct = np.abs(record[:, max(direct_row - 2, 0) : direct_row + 3]).max(axis=1)
    if sampling.is_in_air:
        row, echo = find_surface(record, sampling)
        shared = _shared(shifted(record[::SPARSE], row[::SPARSE], sampling.rows))
        _remove_ringing_in_air(record, row, shared, sampling)
        values = shifted(record, row, sampling.rows, -float(np.angle(echo.sum())))
        surface_sample, surface = sampling.samples[0] + row * sampling.row_samples, np.abs(echo)
    else:
        values = record[:, : sampling.rows].copy()
        shared, surface_sample, surface = (
            _shared(values[::SPARSE]),
            np.full(len(record), sampling.surface_sample),
            direct,
        )
    _remove_ringing(values, sampling)
    level = np.maximum(_shared(values[::SPARSE]), LEFT_BEHIND * shared)
    return FlatSection(values, surface_sample, surface, float(np.median(direct)), level)


def _shared(values: np.ndarray) -> FloatArray:
    return np.abs(values.mean(axis=0))


def _remove_ringing_in_air(
    record: np.ndarray, row: FloatArray, with_surface: FloatArray, sampling: StationGrid
) -> None:
    """Ringing keeps its time while the antenna bounces. What trails the surface echo moves with that.

    `row` is the surface's at each station, and `with_surface` is what the stations share at each row below it.
    """
    first, clear = (min(int(one) + sampling.first_row, record.shape[1] - 1) for one in np.percentile(row, [3, 97]))
    usual, top = round(float(np.median(row))), slice(sampling.first_row, sampling.first_row + 2 * PERIOD)
    if _shared(record[::SPARSE, usual:][:, top]).sum() < with_surface[top].sum():
        # Such an echo, as of the steel in sleepers, would leave a ghost of itself if it were taken for ringing.
        first = clear = min(max(clear, usual + top.stop), record.shape[1] - 1)
    _remove_ringing(record[:, clear:], sampling)
    for index in range(first, clear):  # Each by the stations at which it lies clear of the surface echo.
        if len(below := record[row.astype(int) + sampling.first_row <= index, index]):
            record[:, index] -= _median(below.real) + 1j * _median(below.imag)


def without_sleepers(section: FlatSection, sampling: StationGrid) -> FlatSection:
    """Sleepers echo, and delay all below them, at one pitch. If the top of the section shows one, it is cancelled."""
    length = min(len(section.values), 128)
    top = section.values[: len(section.values) // length * length, : sampling.first_row + 3 * PERIOD]
    power = np.square(np.abs(scipy.fft.fft(top.reshape(-1, length, top.shape[1]), axis=1))).sum(axis=(0, 2))
    turns = 2 * np.pi * np.abs(np.fft.fftfreq(length))
    quick = turns > np.pi / 2  # Slower changes are the interfaces' own.
    if power[quick].max() <= 4 * np.median(power[quick]):
        return section
    middle = -2 * np.cos(turns[quick][power[quick].argmax()])
    return replace(
        section, values=scipy.ndimage.convolve1d(section.values, np.array([1, middle, 1]) / (2 + middle), axis=0)
    )


def find_surface(record: np.ndarray, sampling: StationGrid) -> tuple[FloatArray, np.ndarray]:
    """The fractional row of the surface echo at each station, and its value there."""
    usual = int(np.abs(sampling.samples - sampling.surface_sample).argmin())
    after_direct = int(np.searchsorted(sampling.samples, sampling.direct_sample + 1.1 * sampling.period_samples))
    first = min(max(usual - sampling.bounce_rows, after_direct, 1), usual)
    envelope = np.abs(record[:, first : usual + sampling.bounce_rows + 1])
    envelope *= np.exp(-2 * np.square((np.arange(envelope.shape[1]) + first - usual) / sampling.bounce_rows))
    # The first strong echo, since steel in a sleeper or a slab may give a stronger one below it.
    is_peak = envelope == scipy.ndimage.maximum_filter1d(envelope, PERIOD + 1, axis=1)
    is_peak[:, 0] &= ~is_peak[:, 1:].any(axis=1)
    peak = first + (is_peak & (envelope >= 0.6 * (envelope * is_peak).max(axis=1, keepdims=True))).argmax(axis=1)
    steady = scipy.ndimage.median_filter(peak, 2 * sampling.stations(1) + 1, mode="mirror")
    row = peak_near(record, np.where(np.abs(peak - steady) > PERIOD / 2, steady, peak), 1)
    echo = shifted(record, row, 1)[:, 0]
    row = row - np.clip(np.angle(echo * echo.sum().conj()), -1.2, 1.2) / TURN
    return row, shifted(record, row, 1)[:, 0]


def peak_near(values: np.ndarray, rows: np.ndarray, reach: int) -> FloatArray:
    """The fractional row at which each station's envelope is highest, within `reach` of a whole row."""
    near = np.clip(rows[:, None] + np.arange(-reach - 1, reach + 2), 0, values.shape[1] - 1)
    envelope = np.abs(values.take(near + values.shape[1] * np.arange(len(values))[:, None]))
    best = 1 + envelope[:, 1:-1].argmax(axis=1)
    before, here, after = np.take_along_axis(envelope, best[:, None] + np.arange(-1, 2), 1).T
    bend = np.minimum(before - 2 * here + after, -1e-20)
    return rows + best - reach - 1 + np.clip(0.5 * (before - after) / bend, -0.5, 0.5)


def shifted(values: np.ndarray, first: FloatArray, rows: int, turned: float = 0) -> np.ndarray:
    """So many rows of each station, from a fractional one. The envelope is interpolated, and the phase turned.

    `turned` is in radians, and is added to every phase.
    """
    first = first.clip(0, values.shape[1] - rows - 1)
    whole = first.astype(int)
    share = (first - whole).astype(np.float32)
    taken = np.lib.stride_tricks.sliding_window_view(values, rows + 1, axis=1)[np.arange(len(values)), whole]
    angles = TURN * np.array([share, share - 1]) + turned
    weights = np.array([1 - share, share]) * (np.cos(angles) + 1j * np.sin(angles))
    result = taken[:, :-1] * weights[0, :, None]
    taken *= weights[1, :, None]
    result += taken[:, 1:]
    return result


def _remove_ringing(values: np.ndarray, sampling: StationGrid) -> None:
    block = min(sampling.stations(BLOCK_M), len(values))
    parts = max(round(len(values) / sampling.stations(BACKGROUND_M)), 1)
    blocks = len(values) // block // parts
    length, weights = blocks * block, np.full(block, 1 / block, np.complex64)
    starts = np.linspace(0, len(values) - length, parts).astype(int)
    means = np.array([weights @ values[start : start + length].reshape(blocks, block, -1) for start in starts])
    for part, ringing in zip(np.array_split(values, parts), _ringing(means.transpose(0, 2, 1).copy()), strict=True):
        part -= ringing


def _ringing(means: np.ndarray) -> np.ndarray:
    """What the blocks share, except where that is an interface: one that ends somewhere, or that rises and falls.

    `means` are (parts, rows, blocks), and the answer is (parts, rows).
    """
    shared = _median(means.real) + 1j * _median(means.imag)
    strength = np.abs(shared) + np.float32(1e-15)
    power = np.square(strength)
    rest = (means - shared[..., None]) * (shared.conj() / strength)[..., None]

    def around(values: FloatArray) -> FloatArray:
        return scipy.ndimage.uniform_filter1d(values, PERIOD + 1)

    # A change in time turns an echo's phase, where clutter changes its phase and its strength alike.
    turned, swollen = (around(np.square(_median(np.abs(part)))) for part in (rest.imag, rest.real))
    wanders = (turned > 3 * swollen) & (turned > 0.004 * around(power))
    is_absent = rest.real < -0.7 * strength[..., None]
    is_peak = power == scipy.ndimage.maximum_filter1d(power, PERIOD + 1)
    is_interface = (wanders | (is_absent.mean(axis=-1) > 0.08)) & is_peak
    kept = scipy.ndimage.uniform_filter1d(scipy.ndimage.maximum_filter1d(is_interface.astype(float), 2 * PERIOD + 1), 3)
    return (shared * (1 - kept)).astype(np.complex64)


def _median(values: FloatArray) -> FloatArray:
    """Along the last axis. Sorting is several times as quick as `np.median`."""
    rising, count = np.sort(values), values.shape[-1]
    return (rising[..., (count - 1) // 2] + rising[..., count // 2]) / 2
