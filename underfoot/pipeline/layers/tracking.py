"""Tracks a structure's two interfaces along a line, a stretch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from underfoot.arrays import BoolArray, ByteArray, FloatArray
from underfoot.errors import InputError
from underfoot.messages import Warnings, phrase
from underfoot.pipeline.layers import fouling, naming, paths, scatter
from underfoot.pipeline.layers.depths import DepthSettings
from underfoot.pipeline.layers.picks import PICTURE_ROWS, Picks
from underfoot.pipeline.layers.plates import Plate, measure_plate, permittivities
from underfoot.pipeline.layers.sections import (
    PERIOD,
    FlatSection,
    StationGrid,
    Untrackable,
    sampling_of,
    section_of,
    without_sleepers,
)
from underfoot.pipeline.layers.structures import PAVEMENT, LayerStructure
from underfoot.pipeline.threads import thread_pool
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal

STRETCH, MARGIN = 8192, 96  # stations
PATHS = 3  # Ballast may have fouling in it, and a sub-ballast under it.
LEAST_CONFIDENCE = 0.25


@dataclass(frozen=True, eq=False)
class Tracked:
    picks: Picks
    scale: DepthSettings
    notes: Warnings


def track_line(
    line: Radargram,
    structure: LayerStructure,
    entered: Setup,
    signal: Signal,
    travelled_m: FloatArray | None = None,
    plate: Radargram | None = None,
    progress: Callable[[float], None] | None = None,
) -> Tracked:
    """A line that cannot show layers is one gap, with the reason among its notes."""
    notes, plate = Warnings(), plate if structure is PAVEMENT else None
    try:
        sampling = sampling_of(line, structure, entered, signal, travelled_m, has_plate=plate is not None)
    except Untrackable as error:
        return Tracked(Picks.gap(line.traces), DepthSettings(0, 1, 0), Warnings([error.message]))
    if entered.antenna_height_m is None and line.setup.antenna_height_m is None:
        if sampling.is_in_air:
            said = phrase("By its signal, the antenna was about {:.2f m} above the surface. If not, enter its height.")
            notes.add("layers_height_measured", said, sampling.height_m)
        else:
            notes.add("layers_height_assumed", "The antenna was taken to be on the ground. If not, enter its height.")
    measured = None
    try:
        measured = measure_plate(plate, sampling) if plate else None
    except InputError as error:
        notes.add("plate_unused", "The metal plate was not used. {}", error)
    picks = track(sampling, structure, measured, progress)
    if measured and np.isfinite(picks.permittivity[0]).mean() < 0.5:
        notes.add(
            "plate_implausible", "The metal plate gives no plausible permittivity here. Check its gain and filters."
        )
    return Tracked(picks, DepthSettings.of(sampling, entered.velocity_m_per_ns), notes)


def track(
    sampling: StationGrid,
    structure: LayerStructure,
    plate: Plate | None = None,
    progress: Callable[[float], None] | None = None,
) -> Picks:
    count = len(sampling.traces)
    edges = np.linspace(0, count, -(-count // STRETCH) + 1).astype(int).tolist()

    def stretch(start: int, stop: int) -> Picks:
        if progress:
            progress(start / count)
        first = max(start - MARGIN, 0)
        return _track(sampling, structure, plate, first, min(stop + MARGIN, count))[start - first : stop - first]

    with thread_pool() as threads:
        return Picks.joined(list(threads.map(stretch, edges[:-1], edges[1:])))


def _track(sampling: StationGrid, structure: LayerStructure, plate: Plate | None, start: int, stop: int) -> Picks:
    section = section_of(sampling, start, stop)
    section = section if structure is PAVEMENT else without_sleepers(section, sampling)
    clutter = paths.clutter_of(section, sampling)
    found = list(_paths(section, clutter, sampling, start, structure))
    rows, confidence, echo = (np.array([getattr(one, name) for one in found]) for name in ("row", "confidence", "echo"))
    order = np.argsort(rows, axis=0)
    rows, confidence, echo = (np.take_along_axis(one, order, 0) for one in (rows, confidence, echo))
    chosen = (naming.of_pavement if structure is PAVEMENT else naming.of_track_bed)(rows, sampling)
    is_seen = chosen != naming.NONE
    rows, confidence, echo = (np.take_along_axis(one, chosen.clip(0), 0) for one in (rows, confidence, echo))
    is_seen &= [
        paths.long_runs(seen, np.nan_to_num(row), sampling, 1.0) for seen, row in zip(is_seen, rows, strict=True)
    ]
    is_seen &= [paths.is_sustained(seen, sampling) for seen in is_seen]
    rows = np.where(is_seen, rows, np.nan)
    if structure is not PAVEMENT:
        rows, confidence, echo = _of_ballast(section, rows, confidence, echo, sampling)
        is_seen = np.isfinite(rows)
    permittivity = permittivities(plate, section, sampling, rows[0], echo[0]) if plate else np.full_like(rows, np.nan)
    if structure is not PAVEMENT:
        permittivity[1] = fouling.permittivity(rows, sampling)
    strongest = (np.abs(echo) * is_seen).max(axis=0) / (np.median(section.surface) + 1e-30)
    return Picks(
        traces=sampling.traces[start:stop],
        surface_sample=section.surface_sample.astype(np.float32),
        twt_ns=(rows * sampling.row_ns).astype(np.float32),
        confidence=(confidence * is_seen).astype(np.float32),
        permittivity=permittivity.astype(np.float32),
        contrast=np.where(is_seen.any(axis=0), strongest, np.nan).astype(np.float32),
        picture=_picture(section, sampling, structure),
        is_corrected=np.zeros(rows.shape, bool),
    )


def _of_ballast(
    section: FlatSection, rows: FloatArray, confidence: FloatArray, echo: np.ndarray, sampling: StationGrid
) -> tuple[FloatArray, FloatArray, np.ndarray]:
    """Both interfaces, as their echoes alone gave them, after the scatter of the stones has been weighed too."""
    clean = fouling.clean_bottom(section, paths.Path(rows[1], confidence[1], echo[1]), rows[0], sampling)
    weighed = np.isfinite(rows[1]) & ~(rows[0] < rows[1])  # A plain echo above the bottom is not sought again.
    for values, found in ((rows, clean.row), (confidence, clean.confidence), (echo, clean.echo)):
        values[0, weighed] = found[weighed]
    top, bottom = rows
    top[scatter.is_false_top(section, top, bottom, sampling) | scatter.ends_above(section, top, sampling)] = np.nan
    top[~paths.long_runs(np.isfinite(top), np.nan_to_num(top), sampling, 1.0)] = np.nan
    return naming.without_sub_ballast(rows, sampling), confidence, echo


def _paths(
    section: FlatSection, clutter: FloatArray, sampling: StationGrid, start: int, structure: LayerStructure
) -> Iterator[paths.Path]:
    """The best path, then the best of the rest, and so on. Each is NaN where it shows no interface."""
    score = paths.scores_of(section.values, clutter, sampling)
    earlier: list[paths.Path] = []
    broken = _between_stations(sampling, start, len(score)) if structure is PAVEMENT else None
    for _ in range(PATHS):
        rows = paths.best_rows(score)
        path = paths.follow(section, score, rows, sampling)
        is_seen = path.confidence >= LEAST_CONFIDENCE
        for other in earlier:
            is_seen &= ~_is_echo_of(path, other, sampling)
        if broken is not None:
            reach = sampling.stations(1)
            at = rows + ((section.surface_sample - sampling.samples[0]) / sampling.row_samples).round().astype(int)
            lost = np.abs(broken[np.arange(len(rows)), at.clip(0, broken.shape[1] - 1)])
            is_seen &= paths.along(lost, reach) < 0.8 * paths.along(np.abs(path.echo), reach)
        is_seen = paths.long_runs(is_seen, path.row, sampling)
        earlier.append(replace(path, row=np.where(is_seen, path.row, np.nan)))
        yield earlier[-1]
        paths.bar(score, rows, PERIOD - 1, PERIOD - 1)


def _between_stations(sampling: StationGrid, start: int, count: int) -> np.ndarray | None:
    """What averaging took from a trace of each station. A row of bars loses much, and an interface little."""
    traces = sampling.traces[start : start + count]
    if np.median(np.diff(traces)) < 4:
        return None
    single = np.vstack([sampling.line.signal(trace, trace + 1) for trace in traces.astype(int).tolist()])
    return sampling.filtered(single) - sampling.read(start, start + count)


def _is_echo_of(path: paths.Path, other: paths.Path, sampling: StationGrid) -> BoolArray:
    """Where a path is only the flank or the tail of a stronger pulse, or its multiple off the surface."""
    reach, lag = sampling.stations(2), path.row - other.row
    share = paths.along(np.abs(path.echo), reach) / (paths.along(np.abs(other.echo), reach) + 1e-30)
    is_tail = (lag > -1.5 * PERIOD) & (lag < 2.6 * PERIOD) & (share < np.where(np.abs(lag) < 1.5 * PERIOD, 0.55, 0.3))
    is_multiple = (np.abs(lag - other.row) < 0.4 * PERIOD) & (share < 0.25)
    return is_tail | is_multiple | (np.abs(lag) < 0.6 * PERIOD)


def _picture(section: FlatSection, sampling: StationGrid, structure: LayerStructure) -> ByteArray:
    edges = (np.arange(PICTURE_ROWS) * structure.deepest_ns / PICTURE_ROWS / sampling.row_ns).astype(int)
    envelope = section.envelope[:, edges[edges < sampling.rows]]
    shown = np.zeros((PICTURE_ROWS, len(envelope)), np.uint8)
    loud = np.percentile(envelope[::8, edges[edges < sampling.rows] >= sampling.first_row], 99) + 1e-30
    shown[: envelope.shape[1]] = (255 * np.minimum(envelope / loud, 1)).T
    return shown


def retrack(sampling: StationGrid, guide: Sequence[Sequence[float]]) -> list[list[float | None]]:
    """Follow the echo that lies within a period of a rough course. Both are traces and samples; None is a gap."""
    traces, samples = np.transpose(guide)
    first, last = np.searchsorted(sampling.traces, traces[0]), np.searchsorted(sampling.traces, traces[-1], "right")
    margin = sampling.stations(50)
    start, stop = max(int(first) - margin, 0), min(int(last) + margin, len(sampling.traces))
    section, at = section_of(sampling, start, stop), sampling.traces[start:stop]
    clutter = paths.clutter_of(section, sampling)
    score = paths.scores_of(section.values, clutter, sampling)
    wanted = (np.interp(at, traces, samples) - section.surface_sample) / sampling.row_samples
    score[np.abs(np.arange(sampling.rows) - wanted[:, None]) > PERIOD] = 10 * paths.BARRED
    path = paths.follow(section, score, paths.best_rows(score), sampling)
    found = (section.surface_sample + path.row * sampling.row_samples).round(2)
    inside = slice(first - start, last - start)
    points = zip(at[inside].tolist(), found[inside].tolist(), path.confidence[inside] > 0, strict=True)
    return [[trace, sample if is_seen else None] for trace, sample, is_seen in points]
