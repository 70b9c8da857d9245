"""What the signal of a line shows about how it was recorded, whatever its header says."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.radar.noise import faded_sample
from underfoot.radar.processing import analytic, remove_background, running_mean, time_filter
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.travel import TYPICAL_M_PER_NS

STRETCHES, STRETCH_TRACES = 8, 512  # a longer line is measured on this many stretches, evenly spread
DEEPEST_SAMPLE = 4096
SHORTEST_PERIOD = 3.0
USUAL_FADING_DB = 35  # from the first sample to the last, in a line recorded with no gain


@dataclass(frozen=True)
class Signal:
    period_samples: float  # of the centre frequency
    direct_sample: float | None = None  # the middle of the wave from antenna to antenna
    direct_phase: float = 0.0  # its phase at its peak, in radians; an echo's polarity is judged against it
    surface_sample: float | None = None  # a second flat arrival soon after: the ground, if the antenna was in the air
    likeness_traces: float = 1.0  # how far along the line the echoes stay half alike
    coherence: float = 1.0  # of neighbouring traces: near 0 for noise alone
    strength: float = 0.0  # root mean square of a usual trace, filtered
    peak: float = 0.0  # the largest magnitude stored
    faded_sample: float | None = None  # where its echoes sink into noise; the last sample, if they never do
    onset_sample: float | None = None  # where the direct wave's first strong swing is half way up
    # From the lines recorded with this one:
    shared_lag_samples: float | None = None  # of the direct wave's middle after its onset
    shared_velocity: Sequence[float] | None = None  # in m/ns; its relative spread; the two-way time, in ns, it is for
    # The picks on pipes that it crosses at a slant: the trace and sample of each apex, and the sine of the angle.
    slants: Sequence[Sequence[float]] | None = None

    @property
    def steady_direct_sample(self) -> float | None:
        """The middle of the direct wave, as well as it is known. Time zero follows from it."""
        if self.onset_sample is None or self.shared_lag_samples is None:
            return self.direct_sample
        return self.onset_sample + self.shared_lag_samples

    def frequency_mhz(self, setup: Setup) -> float | None:
        return (
            1000 / (self.period_samples * setup.sample_interval_ns) if setup.sample_interval_ns else setup.antenna_mhz
        )


def measure_signal(line: Radargram, setup: Setup) -> Signal:
    stretches = [stretch[:, :DEEPEST_SAMPLE] for stretch in _stretches(line)]
    peak = max(float(np.abs(stretch).max()) for stretch in stretches)
    stretches = [stretch / np.float32(peak or 1) for stretch in stretches]
    stored = np.vstack(stretches)
    period = _period(stored, setup, line.is_picture)

    step = period / 16
    at = np.arange(0, stretches[0].shape[1] - 1 + 1e-6, step)[:2048]
    matrix = time_filter(stretches[0].shape[1], at, period)
    filtered = [stretch @ matrix for stretch in stretches]
    traces = np.vstack(filtered)
    energy = np.square(traces).mean(axis=1)
    if not energy.any():
        return Signal(period, coherence=0.0)
    strength = float(np.sqrt(np.median(energy[energy > 1e-4 * np.percentile(energy, 99)])))
    gain = np.interp(at, np.arange(stored.shape[1]), _usual_gain(stored, degree=1))
    direct, phase, surface = (None, 0.0, None) if line.is_picture else _flat_arrivals(traces, gain, 16)
    return Signal(
        period_samples=period,
        direct_sample=None if direct is None else direct * step,
        direct_phase=phase,
        surface_sample=None if surface is None else surface * step,
        likeness_traces=_likeness([stretch[:, :640:2] for stretch in filtered]),
        coherence=float(np.vdot(traces[1:], traces[:-1]) / np.vdot(traces, traces)),
        strength=strength * peak,
        peak=peak,
        onset_sample=None if direct is None else _onset(stored.mean(axis=0), direct * step, period),
        faded_sample=faded_sample(stretches, period, _spacing_wavelengths(setup, period)),
    )


def _spacing_wavelengths(setup: Setup, period: float) -> float | None:
    if not (setup.trace_spacing_m and setup.sample_interval_ns):
        return None
    return setup.trace_spacing_m / (period * setup.sample_interval_ns * TYPICAL_M_PER_NS)


def _stretches(line: Radargram) -> list[FloatArray]:
    if line.traces <= STRETCHES * STRETCH_TRACES:
        return [line.signal(0, line.traces)]
    starts = np.linspace(0, line.traces - STRETCH_TRACES, STRETCHES).round().astype(int)
    return [line.signal(int(start), int(start) + STRETCH_TRACES) for start in starts]


def _usual_gain(traces: FloatArray, degree: int) -> FloatArray:
    """The gain that makes a line fade as most do, so that nothing measured depends on its recorded gain.

    Its own fading is taken to be a polynomial of this degree, in decibels.
    """
    spread, down = traces.std(axis=0), np.linspace(0, 1, traces.shape[1], dtype=np.float32)
    varies = spread > 1e-6 * spread.max()
    if varies.sum() < 8:
        return np.ones_like(down)
    level_db = np.polyval(np.polyfit(down[varies], 20 * np.log10(spread[varies]), degree), down)
    gain_db = np.clip(level_db[0] - level_db - USUAL_FADING_DB * down, -100, 60)
    return (10 ** (gain_db / 20)).astype(np.float32)


def _period(traces: FloatArray, setup: Setup, is_picture: bool) -> float:
    """The centre of the spectrum that neighbouring traces share, so that noise cancels."""
    samples = traces.shape[1]
    # Differencing removes the wow and any step at the ends; half of its tilt is undone below.
    slope = np.diff(traces, axis=1)
    # In a picture, frame lines and a clipped direct wave are the same in every column.
    slope = slope - 0.8 * slope.mean(axis=0) if is_picture else slope * _usual_gain(traces, degree=2)[1:]
    padded = 4 * max(samples, 16)
    frequency = np.fft.rfftfreq(padded)[1:]
    shared = np.zeros(len(frequency))
    for start in range(0, len(slope), 256):
        spectra = np.fft.rfft(slope[start : start + 257], padded)[:, 1:]
        shared += np.real(spectra[1:] * spectra[:-1].conj()).sum(axis=0)
    power = running_mean(np.maximum(shared, 0) / np.sin(np.pi * frequency), 4).astype(float)

    plausible = (frequency > 2 / samples) & (frequency < 1 / SHORTEST_PERIOD)
    stated = (setup.antenna_mhz or 0) * (setup.sample_interval_ns or 0) / 1000
    near_stated = plausible & (frequency > 0.3 * stated) & (frequency < 2 * stated)
    weight = np.where(near_stated if near_stated.any() else plausible, power, 0) ** 2
    if not weight.any():
        return max(samples / 16, SHORTEST_PERIOD)
    return float(np.exp(-np.average(np.log(frequency), weights=weight)))


def _flat_arrivals(traces: FloatArray, gain: FloatArray, period: int) -> tuple[float | None, float, float | None]:
    """The direct wave's sample and phase, and the sample of the next arrival that every trace shares."""
    mean = analytic(traces.mean(axis=0))
    envelope = np.abs(mean)
    peaks = (1 + np.flatnonzero((envelope[1:-1] > envelope[:-2]) & (envelope[1:-1] >= envelope[2:]))).tolist()
    usual = envelope * gain
    least = 0.3 * usual[peaks].max(initial=0)
    strong = [i for i in peaks if usual[i] >= least and envelope[i] >= envelope[i : i + period].max()]
    # Where the background was removed before the file was saved, the mean trace is a small remainder.
    if not strong or usual[strong[0]] < 0.5 * (np.sqrt(np.square(traces).mean(axis=0)) * gain)[strong[0] :].max():
        return None, 0.0, None

    def refined(i: int) -> float:
        before, here, after = envelope[i - 1 : i + 2]
        return float(i + 0.5 * (before - after) / (before - 2 * here + after))

    first = strong[0]
    direct = refined(first)
    phase = float(np.angle(mean[first]) + 2 * np.pi * (direct - first) / period)
    # Where the waves through air and ground part, the peak jumps between them; their centre of energy does not.
    for _ in range(3):
        near = np.flatnonzero(np.abs(np.arange(len(envelope)) - direct) < 0.7 * period)
        direct = float(np.average(near, weights=envelope[near] ** 2))
    later = [i for i in peaks if first + 1.5 * period < i < first + 9 * period and envelope[i] > 0.05 * envelope[first]]
    return direct, phase, refined(max(later, key=lambda i: envelope[i])) if later else None


def _onset(mean: FloatArray, direct_sample: float, period: float) -> float | None:
    """The direct wave's onset, on the unfiltered mean trace: a filter would let later echoes reach back."""
    first = max(round(direct_sample - 1.5 * period), 0)
    wave = mean[first : round(direct_sample + period / 4) + 1]
    swing = np.abs(wave - wave[0])
    falls = np.flatnonzero((swing[:-1] > 0.3 * swing.max()) & (swing[1:] < swing[:-1]))
    if not len(falls):
        return None
    half = swing[falls[0]] / 2
    below = int(np.flatnonzero(swing[: falls[0]] < half)[-1])
    return float(first + below + (half - swing[below]) / (swing[below + 1] - swing[below]))


def _likeness(stretches: list[FloatArray]) -> float:
    """The lag at which the echoes' correlation along the line falls to half of that between neighbours."""
    lags = min(len(stretches[0]) // 2, 200)
    if lags < 3:
        return 1.0
    correlation = np.zeros(lags)
    for stretch in stretches:
        gained = remove_background(stretch, 8).gained
        spectrum = np.fft.rfft(gained, 2 * len(gained), axis=0)
        correlation += np.fft.irfft(np.square(np.abs(spectrum)).sum(axis=1))[:lags]
    half = correlation[1] / 2
    below = np.flatnonzero(correlation[2:] <= half)
    if half <= 0 or not len(below):
        return 1.0 if half <= 0 else float(lags)
    lag = int(below[0]) + 2
    return float(lag - (half - correlation[lag]) / (correlation[lag - 1] - correlation[lag]))
