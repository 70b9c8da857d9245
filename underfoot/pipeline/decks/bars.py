"""Picks the top bars of one line, and measures the amplitude of each one's echo."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from underfoot.arrays import BoolArray, FloatArray, with_nulls
from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.messages import Message
from underfoot.pipeline.decks import mat
from underfoot.pipeline.decks.detector import BAR_PICKER, DEFAULT_THRESHOLD_DB
from underfoot.pipeline.lines.depths import line_velocity, resolve_setup, surface_time
from underfoot.pipeline.lines.detection import LineResult, detect_line, views_of
from underfoot.pipeline.lines.shared_calibration import Recorded
from underfoot.pipeline.lines.velocities import metres_along
from underfoot.pipeline.lines.windows import View
from underfoot.radar.processing import analytic_traces, running_mean
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal, measure_signal

BACKGROUND_M = 0.15  # on each side. It is short, so that strong bars lend nothing to weak ones further on.
APEX_M, APEX_PERIODS = 0.015, 0.3  # how far from a pick its echo may peak
FADED_LATER_PERIODS = 1.0  # Salty concrete is slow.
# Of the span of a missing bar. The rest of it holds the tails of its neighbours.
MIDDLE_HALF = np.array([[0.75, 0.25], [0.25, 0.75]])
BAR_PERIODS = 0.3, 16  # after the direct wave. An earlier pick is a dent in that wave.
SWING_PERIODS, SWING_TRACES = (-0.75, 0.2), 101  # round the onset of the direct wave
IS_A_PICTURE = Message("no_amplitudes", "a picture does not keep the amplitudes of echoes")
NO_SCALE = Message("no_scale", "its trace spacing or its time scale is unknown")


@dataclass(frozen=True, eq=False)
class Bars:
    """The top mat along one line, in order. A missing bar is a row too, with the strongest echo in its place."""

    is_pick: BoolArray  # False for a missing bar
    trace: FloatArray
    first_trace: FloatArray  # of the stretch that it speaks for
    last_trace: FloatArray
    length_m: FloatArray  # of that stretch
    sample: FloatArray
    twt_ns: FloatArray  # after the pulse was at the surface, by this line's own time zero
    amplitude_db: FloatArray  # against the direct wave's first swing, so that the receiver's gain drops out
    attenuation_db: FloatArray  # against sound concrete at the same time. NaN where it is not assessed.
    session: str = ""  # Lines that share it are judged against the same sound concrete.
    lag_ns: float | None = None  # of the direct wave's middle after its onset, if time zero was measured from it
    fitted_m_per_ns: float | None = None
    threshold_db: float = DEFAULT_THRESHOLD_DB  # by which it was last judged

    @property
    def is_assessed(self) -> BoolArray:
        return np.isfinite(self.attenuation_db)

    @classmethod
    def none(cls) -> "Bars":
        return cls(np.zeros(0, bool), *np.zeros((8, 0)))

    def as_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: with_nulls(one, 4) if isinstance(one, np.ndarray) else one for name, one in values.items()}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Bars":
        columns: dict[str, Any] = {
            name: np.array(values, float) for name, values in record.items() if isinstance(values, list)
        }
        columns["is_pick"] = np.array(record["is_pick"], bool)
        return cls(**record | columns)


def pick_bars(
    line: Radargram,
    entered: Setup,
    distance_m: FloatArray | None = None,
    progress: Callable[[float], None] | None = None,
) -> tuple[Bars, LineResult]:
    """The bars, with no attenuation yet; and the line's signal, with the stretches that could not be searched."""
    given = line.setup.overridden_by(entered)
    has_scale = given.sample_interval_ns and (given.trace_spacing_m or distance_m is not None)
    if line.is_picture or not has_scale:
        whole = NotAssessed(0, line.traces - 1, IS_A_PICTURE if line.is_picture else NO_SCALE)
        return Bars.none(), LineResult((), (whole,), measure_signal(line, given))
    searched = detect_line(line, BAR_PICKER, entered, distance_m, progress)
    result, signal = replace(searched, detections=(), possible=()), searched.measured

    def metres(traces: Any) -> FloatArray:
        return metres_along(np.asarray(traces, float), given, distance_m) - (0 if distance_m is None else distance_m[0])

    if not (picks := _top_picks(searched, metres)):
        return Bars.none(), result
    along_m, samples = metres([pick.trace for pick in picks]), np.array([pick.echo_sample for pick in picks])
    (view,) = views_of(line, BAR_PICKER, entered, distance_m)
    column_m = metres(view.column_traces)
    spans_m = mat.spans_m(along_m, float(column_m[-1]))
    faults_m = [metres([fault.first_trace, fault.last_trace]) for fault in searched.not_assessed]
    missing_m, after = mat.missing_bars(along_m, spans_m, faults_m)
    beside = np.sort([samples[after], samples[after + 1]], axis=0).T

    slack = APEX_PERIODS * signal.period_samples
    later = FADED_LATER_PERIODS * signal.period_samples
    around_m = np.vstack([np.add(along_m[:, None], [-APEX_M, APEX_M]), missing_m @ MIDDLE_HALF])
    between = np.vstack([np.add(samples[:, None], [-slack, slack]), np.add(beside, [-slack, later])])
    amplitudes, direct = _strongest_echoes(view, column_m, around_m, between), _first_swing(line, signal)

    order = np.argsort(all_m := np.r_[along_m, missing_m.mean(axis=1)])
    spans_m, samples = np.vstack([spans_m, missing_m])[order], np.r_[samples, beside[:, 1]][order]
    trace, first_trace, last_trace = np.interp([all_m[order], *spans_m.T], column_m, view.column_traces)
    session = Recorded((), line.setup, entered, signal, line.samples, line.channel, line.recorded_at).session
    fitted = line_velocity(picks, line.setup, entered, signal, distance_m)
    bars = Bars(
        order < len(picks),
        trace,
        first_trace,
        last_trace,
        length_m=spans_m[:, 1] - spans_m[:, 0],
        sample=samples,
        twt_ns=two_way_ns(samples, line.setup, entered, signal),
        amplitude_db=20 * np.log10(np.maximum(amplitudes[order] / (direct or signal.peak), 1e-6)),
        attenuation_db=np.full(len(order), np.nan),
        session=repr(session if direct else (line.name, line.channel)),
        lag_ns=_lag_ns(signal, given),
        fitted_m_per_ns=fitted[0] if fitted else None,
    )
    return bars, result


def two_way_ns(samples: FloatArray, read: Setup, entered: Setup, signal: Signal) -> FloatArray:
    setup, sources = resolve_setup(read, entered, signal)
    surface_ns, _ = surface_time(setup, sources, signal, over_ballast=False)
    return np.maximum(samples * (setup.sample_interval_ns or 0) - surface_ns, 0)


def _lag_ns(signal: Signal, given: Setup) -> float | None:
    if given.time_zero_ns is not None or signal.direct_sample is None or signal.onset_sample is None:
        return None
    return (signal.direct_sample - signal.onset_sample) * (given.sample_interval_ns or 0)


def _first_swing(line: Radargram, signal: Signal) -> float | None:
    """Of the direct wave. The rest of that wave is changed by any shallow bar that runs along the line."""
    if signal.onset_sample is None:
        return None
    first, last = (max(round(signal.onset_sample + lag * signal.period_samples), 0) for lag in SWING_PERIODS)
    traces = np.unique(np.linspace(0, line.traces - 1, SWING_TRACES).astype(int)).tolist()
    usual = np.median([line.signal(trace, trace + 1)[0, first : last + 1] for trace in traces], axis=0)
    return float(np.abs(usual - usual[0]).max())


def _top_picks(searched: LineResult, metres: Callable[[Any], FloatArray]) -> list[Detection]:
    """Weak candidates count, since a bar in bad concrete is one."""
    signal, sure = searched.measured, set(searched.detections)
    earliest, latest = (signal.direct_sample or 0) + np.multiply(BAR_PERIODS, signal.period_samples)
    found = [one for one in (*searched.detections, *searched.possible) if earliest < one.echo_sample < latest]
    found.sort(key=lambda one: one.trace)
    periods = np.array([one.echo_sample for one in found]) / signal.period_samples
    is_sure = np.array([one in sure for one in found], bool)
    return [found[index] for index in mat.top_mat(metres([one.trace for one in found]), periods, is_sure)]


def _strongest_echoes(view: View, column_m: FloatArray, around_m: FloatArray, between: FloatArray) -> FloatArray:
    """The envelope's peak, in the file's own units, in boxes that are given as (n, 2) distances and (n, 2) samples."""
    columns = np.interp(around_m, column_m, np.arange(len(column_m))).round().astype(int)
    rows = np.interp(between, view.row_samples, np.arange(len(view.row_samples))).round().astype(int)
    period = view.scale.rows_per_period
    view = replace(view, row_samples=view.row_samples[: rows.max() + 2 * period])
    peaks, reach = np.zeros(len(columns)), round(BACKGROUND_M / (column_m[1] - column_m[0]))
    for window in view.windows(0, view.line.traces):
        own = np.flatnonzero((columns[:, 1] >= window.own_first) & (columns[:, 0] < window.own_stop))
        if not len(own):
            continue
        read = view.read(window.first, window.stop)
        live = read.live[:, None].astype(np.float32)
        background = running_mean(read.filtered * live, reach) / np.maximum(running_mean(live, reach), 1e-6)
        envelope = np.abs(analytic_traces((read.filtered - background) * live))
        for index in own:
            first, last = np.clip(columns[index], window.own_first, window.own_stop - 1) - window.first
            peaks[index] = max(peaks[index], envelope[first : last + 1, rows[index, 0] : rows[index, 1] + 1].max())
    return peaks * view.signal.strength
