"""The fast solver: milliseconds a line.

Each column of ground is reflected in one dimension, with its losses and surface multiple, and then spread sideways
as the wave equation would for one velocity. Cylinders are traced ray by ray from transmitter to receiver, and
from each to its neighbours.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, starmap

import numpy as np
import scipy

from underfoot.arrays import FloatArray
from underfoot.radar.travel import LIGHT_M_PER_NS, legs_m, phase_lead
from underfoot.simulation.recording import SAMPLES_PER_PERIOD, Recording, answers, sample_count
from underfoot.simulation.scene import METAL, Cylinder, Scene

NEPERS_PER_SIEMENS = 188.4  # half the impedance of free space
HIGHEST_FREQUENCY = 3.2  # times the centre frequency
MARGIN_TRACES = 24  # of ground simulated past each end of the line
FINE = 2  # echoes of cylinders are laid down on a time axis this many times finer
SURFACE_REFLECTS = 0.6  # of a wave that meets it from below, at a slant

_Arrival = tuple[np.ndarray, FloatArray, np.ndarray]  # traces, and its time in ns and complex amplitude at each


@dataclass(frozen=True, eq=False)
class _Columns:
    """The ground under each trace, (x, z), down to the foot of each cell."""

    x_m: FloatArray
    cell_m: float
    index: FloatArray  # of refraction
    twt_ns: FloatArray
    survives: FloatArray  # share of the amplitude left after going down and coming up


def simulate(
    scene: Scene,
    *,
    beam: float = 1.0,
    bandwidth: float = 1.0,
    coupling: float = 1.0,
    scattering: float = 0.0,
    tail_periods: float = np.inf,
) -> Recording:
    """`beam` narrows the antennas' pattern, `bandwidth` shortens the pulse and `coupling` scales the direct wave.

    `scattering`, from 0 to 1, stands in for waves that bounce among lumps: lumpy ground dims and trails a coda.
    `tail_periods` is how far below its apex a hyperbola has faded to a third; in real soil, that is often soon.
    """
    rig, traces, samples = scene.rig, len(scene.trace_x_m), sample_count(scene.rig)
    ground = _columns(scene)
    padded = scipy.fft.next_fast_len(2 * samples, real=True)  # room for tails, which would otherwise wrap round
    ratio = (np.arange(int(HIGHEST_FREQUENCY * padded / SAMPLES_PER_PERIOD)) * SAMPLES_PER_PERIOD / padded).astype(
        np.float32
    )
    omega = 2 * np.pi * ratio / rig.period_ns

    spectrum = _regions(scene, ground, omega, samples, beam, scattering)[MARGIN_TRACES : MARGIN_TRACES + traces]
    spectrum += _cylinders(scene, ground, padded, beam, tail_periods)[:, : len(omega)]
    # On the ground, the waves through air and soil merge into one that leads in phase, as the full-wave solver shows.
    index, lead = (1.0, 0.0) if rig.height_m else (0.55 + 0.45 * float(np.median(ground.index[:, :4])), 0.85)
    spectrum += (0.8 * coupling * np.exp(1j * (lead - omega * rig.separation_m * index / LIGHT_M_PER_NS))).astype(
        np.complex64
    )

    power = 2.5 / bandwidth**2  # 2 would be a Ricker pulse; radiating it tilts the spectrum upward
    pulse = ratio**power * np.exp(power / 2 * (1 - ratio**2)) * np.exp(-1j * omega * rig.time_zero_ns)
    values = scipy.fft.irfft(spectrum * pulse.astype(np.complex64), padded)[:, :samples]
    return Recording(values, rig, answers(scene))


def _columns(scene: Scene) -> _Columns:
    rig = scene.rig
    x_m = np.arange(-MARGIN_TRACES, len(scene.trace_x_m) + MARGIN_TRACES) * rig.spacing_m
    depth_m = scene.depth_seen_m()
    cell_m = depth_m / max(sample_count(rig) - 10, 20)
    permittivity, conductivity = scene.paint(x_m, (np.arange(round(depth_m / cell_m)) + 0.5) * cell_m)
    index = np.sqrt(permittivity)
    twt_ns = np.cumsum(index, axis=1) * np.float32(2 * cell_m / LIGHT_M_PER_NS) + np.float32(
        2 * rig.height_m / LIGHT_M_PER_NS
    )
    loss = np.cumsum(conductivity / index, axis=1) * np.float32(2 * NEPERS_PER_SIEMENS * cell_m)
    return _Columns(x_m, cell_m, index, twt_ns, np.exp(-np.minimum(loss, 30)))


@dataclass(frozen=True, eq=False)
class _Echo:
    """From the top of one cylinder, at the traces that are near enough to hear it."""

    cylinder: Cylinder
    traces: np.ndarray
    twt_ns: FloatArray
    amplitude: np.ndarray  # complex, before reflection
    reflected: float
    top_ns: float
    velocity_m_per_ns: float
    size_m: float  # how well it scatters
    survives: float  # share of the amplitude left after `top_ns`


def _spreading(twt_ns: FloatArray, period_ns: float) -> FloatArray:
    return 0.55 / np.sqrt(0.6 + twt_ns / period_ns)


def _regions(
    scene: Scene, ground: _Columns, omega: FloatArray, samples: int, beam: float, scattering: float
) -> np.ndarray:
    """The spectrum, (x, omega), of everything but the cylinders."""
    rig, index = scene.rig, ground.index
    interval_ns = rig.period_ns / SAMPLES_PER_PERIOD
    # An antenna that lies on the ground sees only how the surface differs from its usual self.
    usual = np.float32(1 if rig.height_m else np.median(index[:, 0]))
    above = np.hstack([np.full_like(index[:, :1], usual), index[:, :-1]])
    reflected = (above - index) / (above + index)
    arrives = np.hstack(
        [
            np.ones_like(index[:, :1]),
            (
                np.cumprod(1 - reflected**2 - 4 * scattering * np.minimum(reflected**2, 0.01), axis=1).clip(0)
                * ground.survives
            )[:, :-1],
        ]
    )
    twt_ns = ground.twt_ns - index * np.float32(2 * ground.cell_m / LIGHT_M_PER_NS)
    slant_ns = np.hypot(twt_ns, np.float32(rig.separation_m * usual / LIGHT_M_PER_NS))
    series = _lay_down(slant_ns / interval_ns, reflected * arrives * _spreading(twt_ns, rig.period_ns), samples)

    doubled = scipy.fft.next_fast_len(2 * samples, real=True)
    if scattering:
        rough = np.square(series - np.roll(series, 1, axis=0))
        decay = np.exp(-np.arange(samples, dtype=np.float32) / (3 * SAMPLES_PER_PERIOD)) / (3 * SAMPLES_PER_PERIOD)
        trailing = scipy.fft.irfft(scipy.fft.rfft(rough, doubled) * scipy.fft.rfft(decay, doubled), doubled)[
            :, :samples
        ].clip(0)
        series += (
            0.35
            * scattering
            * np.sqrt(trailing)
            * np.random.default_rng(scene.seed).standard_normal(series.shape, np.float32)
        )
    series += (0.25 if rig.height_m else 0.8) * scipy.fft.irfft(scipy.fft.rfft(series, doubled) ** 2)[
        :, :samples
    ]  # first multiple

    padded = scipy.fft.next_fast_len(5 * samples, real=True)
    step = 2 * np.pi / (padded * interval_ns)
    vertical = scipy.fft.rfft(series, padded)[:, : int(omega[-1] / step) + 2]
    # Centring the record in time makes its spectrum smooth enough to interpolate.
    centre_ns = samples * interval_ns / 3
    vertical *= np.exp(1j * step * centre_ns * np.arange(vertical.shape[1])).astype(np.complex64)
    vertical = scipy.fft.fft(vertical, scipy.fft.next_fast_len(len(index)), axis=0)

    velocity = LIGHT_M_PER_NS / float(np.median(index[:, : index.shape[1] * 2 // 3]))
    velocity = (velocity * LIGHT_M_PER_NS) ** 0.5 if rig.height_m else velocity
    sideways = (np.pi * velocity * scipy.fft.fftfreq(len(vertical), rig.spacing_m)).astype(np.float32)[:, None]
    downward = np.sqrt(np.maximum(omega**2 - sideways**2, 0))
    at = downward / np.float32(step)
    whole = at.astype(np.intp)
    share = at - whole.astype(np.float32)
    spread = np.take_along_axis(vertical, whole, 1) * (1 - share) + np.take_along_axis(vertical, whole + 1, 1) * share
    turn = downward * np.float32(centre_ns)
    spread *= (np.cos(turn) - 1j * np.sin(turn)) * (downward / np.maximum(omega, 1e-6)) ** np.float32(1.5 * beam)
    return scipy.fft.ifft(spread, axis=0)


def _cylinders(scene: Scene, ground: _Columns, padded: int, beam: float, tail_periods: float) -> np.ndarray:
    """The spectrum, (traces, frequencies), of the cylinders' echoes, rings and multiples."""
    rig = scene.rig
    interval_ns = rig.period_ns / SAMPLES_PER_PERIOD / FINE
    series = np.zeros((len(scene.trace_x_m), FINE * padded), np.complex64)
    echoes = [
        _echo(cylinder, scene, ground, beam, tail_periods)
        for cylinder in sorted(scene.cylinders, key=lambda cylinder: cylinder.x_m)
        if int(cylinder.top_m / ground.cell_m) < ground.index.shape[1]
    ]
    arrivals = chain(*(_arrivals(echo, rig.period_ns) for echo in echoes), *starmap(_bounces, pairwise(echoes)))
    for traces, twt_ns, amplitude in arrivals:
        heard = twt_ns < rig.window_ns
        at, traces, value = twt_ns[heard] / interval_ns, traces[heard], amplitude[heard]
        whole = at.astype(int)
        series[traces, whole] += value * (1 - at + whole)
        series[traces, whole + 1] += value * (at - whole)
    return scipy.fft.fft(series) if scene.cylinders else series


def _echo(cylinder: Cylinder, scene: Scene, ground: _Columns, beam: float, tail_periods: float) -> _Echo:
    rig, x_m = scene.rig, scene.trace_x_m
    column = int(np.clip(round(cylinder.x_m / rig.spacing_m) + MARGIN_TRACES, 0, len(ground.x_m) - 1))
    row = int(cylinder.top_m / ground.cell_m)
    cover = ground.index[column, : row + 1]
    top_ns = 2 * (cylinder.top_m * cover.mean() + rig.height_m) / LIGHT_M_PER_NS
    # Through layers, the curve is that of the root-mean-square velocity.
    velocity = (2 * LIGHT_M_PER_NS * (cylinder.top_m * (1 / cover).mean() + rig.height_m) / top_ns) ** 0.5
    centre_m = velocity * top_ns / 2 + cylinder.radius_m
    reach_m = min(5 * centre_m + rig.separation_m + velocity * rig.period_ns, velocity * rig.window_ns / 2)
    near = np.flatnonzero(np.abs(x_m - cylinder.x_m) < reach_m)
    down_m, up_m = legs_m(x_m[near] - cylinder.x_m, centre_m, rig.separation_m)
    twt_ns = (down_m + up_m - 2 * cylinder.radius_m) / velocity
    cosines = centre_m / down_m, centre_m / up_m
    lead = 0 if rig.height_m else sum(phase_lead(cosine, velocity, top_ns / rig.period_ns / 2) for cosine in cosines)
    # However thin, metal carries a current and scatters well; anything else fades with its cross-section.
    small_m = 0.12 * velocity * rig.period_ns
    size = (
        max(cylinder.radius_m, small_m)
        if cylinder.material is METAL
        else cylinder.radius_m**2 / (cylinder.radius_m + small_m)
    )
    tail_ns = tail_periods * rig.period_ns * (1 + (3 * rig.period_ns / top_ns) ** 2)  # thin cover takes little
    amplitude = (
        np.sqrt(6 * size / (down_m + up_m))
        * _spreading(twt_ns, rig.period_ns)
        * ground.survives[column, row] ** (twt_ns / top_ns)
        * (cosines[0] * cosines[1]) ** (0.5 * min(beam, 1.5 + top_ns / rig.period_ns))
        * np.minimum(4 * (1 - np.abs(x_m[near] - cylinder.x_m) / reach_m), 1)
        * np.exp(1j * lead - (twt_ns - twt_ns.min(initial=np.inf)) / tail_ns)
    )
    inside = cylinder.material.permittivity**0.5
    reflected = (cover[-1] - inside) / (cover[-1] + inside)
    return _Echo(cylinder, near, twt_ns, amplitude, reflected, top_ns, velocity, size, ground.survives[column, row])


def _arrivals(echo: _Echo, period_ns: float) -> Iterator[_Arrival]:
    """The echo itself, its multiple off the surface, those from inside the cylinder, and its rings."""
    cylinder, reflected = echo.cylinder, echo.reflected
    events: list[tuple[float, FloatArray | float]] = [
        (0.0, reflected),
        (echo.top_ns, 0.9 * reflected**2 * np.abs(echo.amplitude).max(initial=0)),
    ]
    if cylinder.material is not METAL:
        across_ns = 4 * cylinder.radius_m * cylinder.material.permittivity**0.5 / LIGHT_M_PER_NS
        events += [(n * across_ns, (1 - reflected**2) * (-reflected) ** (2 * n - 1) * 0.9**n) for n in (1, 2, 3)]
    if cylinder.ringing:  # each ring is narrower than the last
        rings = range(1, min(int(-3 / np.log(cylinder.ringing)), 14))
        narrow = cylinder.ringing * np.exp(-(echo.twt_ns - echo.twt_ns.min(initial=np.inf)) / period_ns / 3)
        events += [(1.15 * n * period_ns, reflected * narrow**n) for n in rings]
    return ((echo.traces, echo.twt_ns + delay_ns, strength * echo.amplitude) for delay_ns, strength in events)


def _bounces(one: _Echo, other: _Echo) -> Iterator[_Arrival]:
    """Down to one cylinder and up from the other, straight across or by way of the surface.

    Each makes a faint hyperbola between the two and below them, where there is nothing.
    """
    traces, first, second = np.intersect1d(one.traces, other.traces, assume_unique=True, return_indices=True)
    twt_ns = (one.twt_ns[first] + other.twt_ns[second]) / 2
    amplitude = np.sqrt(one.amplitude[first]) * np.sqrt(other.amplitude[second]) * one.reflected * other.reflected
    a, b = one.cylinder, other.cylinder
    for down_m, share in ((b.top_m - a.top_m, 1.0), (b.top_m + a.top_m, SURFACE_REFLECTS)):
        across_m = max(np.hypot(b.x_m - a.x_m, down_m), 2 * one.size_m)
        across_ns = across_m / one.velocity_m_per_ns
        left = share * one.survives ** (across_ns / one.top_ns) * np.sqrt(2 * one.size_m / across_m)
        yield traces, twt_ns + across_ns, amplitude * left


def _lay_down(at: FloatArray, amplitude: FloatArray, samples: int) -> FloatArray:
    """Spikes at fractional sample numbers, (x, z), shared between their neighbours: (x, samples)."""
    at = np.minimum(at, samples)
    whole = at.astype(np.intp)
    later = (amplitude * (at - whole)).ravel()
    flat = (whole + np.arange(len(at))[:, None] * (samples + 2)).ravel()
    size = len(at) * (samples + 2)
    series = np.bincount(flat, amplitude.ravel() - later, size) + np.bincount(flat + 1, later, size)
    return series.reshape(len(at), -1)[:, :samples].astype(np.float32)
