"""From echo times to depths, each with its range and with where its velocity came from. It needs no radar file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.detection import Detection
from underfoot.pipeline.lines.velocities import fitted_beliefs, metres_along
from underfoot.radar import velocity
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal
from underfoot.radar.travel import LIGHT_M_PER_NS, TYPICAL_M_PER_NS, depth_m, wavelength_m

GIVEN_SPREAD = 0.04  # how far ground strays from an entered or calibrated velocity
GIVEN_RANGE = np.exp(1.645 * GIVEN_SPREAD * np.array([-1, 0, 1]))
LIKE_A_DIG_M = 100
UNBELIEVABLE = 0.003
SLOWEST_M_PER_NS = 0.02  # Water has 0.033. The rest allows for a top that lies above the echo that was picked.
POINT_TIMING_PERIODS, BODY_TIMING_PERIODS = 0.22, 0.35  # the error of time zero and of the pick together
USUAL_SEPARATION_WAVELENGTHS = 0.7
GROUND_WAVE_SHARE = 0.5  # on the ground, the direct wave is part air wave and part ground wave

DIRECT_WAVE_PERIODS = 0.6  # how long after its middle it still hides an echo
ON_THE_GROUND_M = 0.05
LINE_CURVES = 24  # that speak for a line among those recorded with it


@dataclass(frozen=True)
class Depth:
    depth_m: float
    low_m: float  # meant to hold the truth nine times in ten
    high_m: float
    velocity_m_per_ns: float
    velocity_source: str  # calibrated, entered, fitted, pooled or assumed

    @property
    def permittivity(self) -> float:
        return (LIGHT_M_PER_NS / self.velocity_m_per_ns) ** 2


def resolve_setup(read: Setup, entered: Setup, measured: Signal) -> tuple[Setup, dict[str, str]]:
    """The values in use, and for each whether it was entered, read, measured, assumed or is unknown."""
    setup = read.overridden_by(entered)
    sources = {
        name: "entered" if getattr(entered, name) is not None else "unknown" if value is None else "read"
        for name, value in asdict(setup).items()
    }

    def fill(source: str, **values: float | None) -> Setup:
        unknown = {name: value for name, value in values.items() if sources[name] == "unknown" and value is not None}
        sources.update(dict.fromkeys(unknown, source))
        return setup.overridden_by(Setup(**unknown))

    setup = fill("measured", antenna_mhz=measured.frequency_mhz(setup))
    usual_m = setup.antenna_mhz and USUAL_SEPARATION_WAVELENGTHS * wavelength_m(setup.antenna_mhz)
    setup = fill("assumed", antenna_separation_m=usual_m, antenna_height_m=0.0, velocity_m_per_ns=TYPICAL_M_PER_NS)
    if setup.sample_interval_ns and (direct_sample := measured.steady_direct_sample) is not None:
        share = GROUND_WAVE_SHARE if (setup.antenna_height_m or 0) <= ON_THE_GROUND_M else 0
        across_ns = (setup.antenna_separation_m or 0) * (share / TYPICAL_M_PER_NS + (1 - share) / LIGHT_M_PER_NS)
        setup = fill("measured", time_zero_ns=direct_sample * setup.sample_interval_ns - across_ns)
    elif setup.sample_interval_ns:
        setup = fill("assumed", time_zero_ns=0.0)
    return setup, sources


def measure_depths(
    detections: Sequence[Detection],
    read: Setup,
    entered: Setup,
    measured: Signal,
    *,
    distance_m: FloatArray | None = None,
    known: Mapping[int, float] | None = None,
    velocities: Mapping[int, float] | None = None,
) -> list[Depth | None]:
    """The depth to the top of each detection of one line, or None where the line has no time scale.

    Give the detections of every detector together, and the possible ones with them: velocities fitted to hyperbolas
    serve the others. `known` holds true depths, by the index of the detection. Each is that detection's depth, and
    calibrates the line unless the velocity that it implies is impossible.
    `velocities` holds those that were entered for single detections.
    """
    setup, sources = resolve_setup(read, entered, measured)
    if not detections or not setup.sample_interval_ns:
        return [None] * len(detections)
    period_ns = measured.period_samples * setup.sample_interval_ns
    over_ballast = all(detection.label == "mud_pumping" for detection in detections)
    surface_ns, separation_m = surface_time(setup, sources, measured, over_ballast=over_ballast)
    samples = np.array([detection.echo_sample for detection in detections])
    direct_sample = measured.steady_direct_sample
    if direct_sample is not None and sources["time_zero_ns"] == "measured":  # no echo beats the direct wave
        samples = np.maximum(samples, direct_sample + DIRECT_WAVE_PERIODS / 2 * measured.period_samples)
    twt_ns = np.maximum(samples * setup.sample_interval_ns - surface_ns, 0)
    timing_ns = np.array([POINT_TIMING_PERIODS if one.apex else BODY_TIMING_PERIODS for one in detections]) * period_ns
    # An echo inside the direct wave cannot be timed apart from it.
    blurred = samples < (direct_sample or np.inf) + DIRECT_WAVE_PERIODS * measured.period_samples
    timing_ns += DIRECT_WAVE_PERIODS * period_ns * (blurred & (sources["time_zero_ns"] != "entered"))
    known = known or {}
    paths_m = {i: float(np.hypot(2 * true_m, separation_m)) for i, true_m in known.items()}
    exact = {
        i: min(path_m / max(twt_ns[i], 1e-6), LIGHT_M_PER_NS)
        for i, path_m in paths_m.items()
        if SLOWEST_M_PER_NS * (twt_ns[i] - timing_ns[i]) <= path_m <= LIGHT_M_PER_NS * (twt_ns[i] + timing_ns[i])
    }

    if entered.velocity_m_per_ns and not exact:
        speeds, origins = np.tile(entered.velocity_m_per_ns * GIVEN_RANGE, (len(twt_ns), 1)), ["entered"] * len(twt_ns)
    else:
        beliefs, origins, alone = fitted_beliefs(detections, twt_ns, setup, measured, distance_m, bool(separation_m))
        traces = np.array([detection.trace for detection in detections])
        along_m = metres_along(traces, setup, distance_m)
        for i, speed in exact.items():
            # A dig says less of ground far off; and nothing of it if it defies all else, as a mistyped depth does.
            spread = GIVEN_SPREAD * np.sqrt(1 + np.abs(along_m - along_m[i]) / LIKE_A_DIG_M)
            told = beliefs * velocity.bell(speed, spread[:, None])
            heeded = told.max(axis=1) > UNBELIEVABLE * beliefs.max(axis=1)
            beliefs[heeded] = told[heeded] / told[heeded].max(axis=1, keepdims=True)
            origins = np.where(heeded, "calibrated", origins).tolist()
        speeds = velocity.quantiles(beliefs, (0.05, 0.5, 0.95))
        # A lone curve cannot tell a wide pipe from fast ground, so its range reaches to the shallow answer.
        shallow = speeds[:, 1] * velocity.WIDEST_PIPE ** np.where(np.array(origins) == "fitted", alone, 0)
        speeds[:, 0] = np.minimum(speeds[:, 0], shallow)
        for i, speed in exact.items():
            speeds[i], origins[i] = speed * GIVEN_RANGE, "calibrated"

    for i, speed in (velocities or {}).items():
        if i not in exact:
            speeds[i], origins[i] = speed * GIVEN_RANGE, "entered"
    by_speed = depth_m(twt_ns[:, None], speeds, separation_m)
    by_time = depth_m(np.maximum(twt_ns[:, None] + np.outer(timing_ns, [-1, 0, 1]), 0), speeds[:, 1:2], separation_m)
    best = by_speed[:, 1]
    reach = np.hypot(by_speed - best[:, None], by_time - best[:, None])
    best[list(known)] = list(known.values())
    rows = zip(best.tolist(), reach.tolist(), speeds[:, 1].tolist(), origins, strict=True)
    return [
        Depth(depth, max(depth - less, 0), depth + more, speed, origin)
        for depth, (less, _, more), speed, origin in rows
    ]


def is_impossible(depth_m: float, detection: Detection, read: Setup, entered: Setup, measured: Signal) -> bool:
    """Whether an echo from that depth would have had to outrun light, or be far slower than in water."""
    (depth,) = measure_depths([replace(detection, curve=())], read, entered, measured, known={0: depth_m})
    return depth is not None and depth.velocity_source != "calibrated"


def line_velocity(
    detections: Sequence[Detection], read: Setup, entered: Setup, measured: Signal, distance_m: FloatArray | None
) -> tuple[float, float, float] | None:
    """What a line's clearest curves say by themselves: a velocity, its relative spread, and their two-way time."""
    setup, sources = resolve_setup(read, entered, measured)
    clearest = sorted((found for found in detections if found.curve), key=lambda found: -found.score)[:LINE_CURVES]
    if not clearest or not setup.sample_interval_ns:
        return None
    surface_ns, separation_m = surface_time(setup, sources, measured, over_ballast=False)
    twt_ns = np.maximum(np.array([found.echo_sample for found in clearest]) * setup.sample_interval_ns - surface_ns, 0)
    beliefs, origins, _ = fitted_beliefs(clearest, twt_ns, setup, measured, distance_m, bool(separation_m))
    if not (fitted := np.array(origins) == "fitted").any():
        return None
    low, middle, high = np.median(velocity.quantiles(beliefs[fitted], (0.16, 0.5, 0.84)), axis=0)
    return float(middle), float(np.log(high / low) / 2), float(np.median(twt_ns[fitted]))


def surface_time(setup: Setup, sources: dict[str, str], measured: Signal, *, over_ballast: bool) -> tuple[float, float]:
    """When, after sample 0, the pulse is at the surface; and the antennas' separation, or 0 if they are in the air."""
    zero_ns, height_m, separation_m = (
        setup.time_zero_ns or 0,
        setup.antenna_height_m or 0,
        setup.antenna_separation_m or 0,
    )
    if height_m > ON_THE_GROUND_M:
        return zero_ns + float(np.hypot(2 * height_m, separation_m)) / LIGHT_M_PER_NS, 0
    # Antennas on a train mostly ride above the track, and the surface is then the first flat echo.
    if over_ballast and sources["antenna_height_m"] == "assumed" and measured.surface_sample is not None:
        surface_ns = measured.surface_sample * (setup.sample_interval_ns or 0)
        if surface_ns - zero_ns < 2 * 0.6 / LIGHT_M_PER_NS:
            return surface_ns, 0
    return zero_ns, separation_m or 1e-6
