"""The velocity above each detection of one line, from the curves on it. A belief is as in `radar.velocity`."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.detectors.detection import Detection
from underfoot.pipeline.lines.echoes import is_echo_of_body
from underfoot.pipeline.threads import thread_pool
from underfoot.radar import velocity
from underfoot.radar.curves import PICKS
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal
from underfoot.radar.travel import TYPICAL_M_PER_NS

# The velocity to assume above each kind of target, and its relative spread.
USUAL_COVER = {
    "mud_pumping": (0.15, 0.1),  # ballast, between clean and dry (permittivity 3) and damp or fouled (5.5)
    **dict.fromkeys(("void", "loosening"), (0.108, 0.18)),  # a pavement (6) over moist soil (10)
}
# A curve counts from the first score, and in full from the second. They are fixed, so that no threshold moves a depth.
HEARD_SCORE, TRUSTED_SCORE = 0.2, 0.4
SURE_BODY_SCORE = 0.6  # the hyperbolas in a weaker body may be pipes, and keep their say
LEAST_WORTH = 0.3  # of a curve, for a velocity to be called pooled
OTHER_PLACE_SPREAD = 0.08  # a velocity fitted above one target, used above another
OTHER_DEPTH_SPREAD = 0.15  # a velocity shared by lines, used at e times the depth that it was fitted at
OTHER_GROUND = 0.01  # the chance that a line lies over other ground than those recorded with it
UNDER_GRAVEL = 0.945  # a curve gives the root-mean-square velocity, which a fast top layer lifts above the mean
CLOSE_MESH_WAVELENGTHS = 1.1  # any closer, and the echoes of bars run together and flatten each other's curves
CURVES_AT_ONCE = 64


def fitted_beliefs(
    detections: Sequence[Detection],
    twt_ns: FloatArray,
    setup: Setup,
    measured: Signal,
    distance_m: FloatArray | None,
    is_on_the_ground: bool,
) -> tuple[FloatArray, list[str], FloatArray]:
    """For each detection: the belief, where it came from, and how far it rests on one curve alone, from 0 to 1."""
    usual = np.array([USUAL_COVER.get(detection.label, (TYPICAL_M_PER_NS, 0.28)) for detection in detections])
    beliefs, origins = velocity.bell(usual[:, :1], usual[:, 1:]), np.full(len(detections), "assumed", object)
    alone, labels = np.zeros(len(detections)), np.array([detection.label for detection in detections])
    traces, scores = np.array([(detection.trace, detection.score) for detection in detections]).T
    period_ns = measured.period_samples * (setup.sample_interval_ns or 0)
    places = np.stack([metres_along(traces, setup, distance_m) / TYPICAL_M_PER_NS, twt_ns], axis=1) / period_ns

    # A curve gives no velocity without true distances, nor from the air, where the surface bends its tails.
    can_fit = is_on_the_ground and (distance_m is not None or bool(setup.trace_spacing_m))
    curved = _curves(detections, places) if can_fit else []
    if curved:
        fits = _fit([detections[i] for i in curved], setup, measured, distance_m)
        trust = np.clip((scores[curved] - HEARD_SCORE) / (TRUSTED_SCORE - HEARD_SCORE), 0, 1)
        own = np.full(len(detections), -1)
        own[curved] = np.arange(len(curved))
        said, worth = velocity.pool(fits, trust, places[curved], places, own)
        pooled = (own < 0) & (labels != "mud_pumping") & (worth > LEAST_WORTH)
        beliefs[pooled] *= said[pooled] @ velocity.bell(velocity.VELOCITIES[:, None], OTHER_PLACE_SPREAD)
        beliefs[curved] *= said[curved]
        origins[pooled], origins[curved] = "pooled", "fitted"
        alone[curved] = np.clip(1 - worth[curved] / LEAST_WORTH, 0, 1) * (labels[curved] == "hyperbola")
    for i in (i for i in curved if labels[i] == "grounding_line"):
        beliefs[i] = np.interp(velocity.VELOCITIES / UNDER_GRAVEL, velocity.VELOCITIES, beliefs[i])
    if measured.shared_velocity:
        shared_m_per_ns, spread, at_ns = measured.shared_velocity
        deeper = np.log((twt_ns + period_ns / 2) / (at_ns + period_ns / 2))
        spreads = np.hypot(np.hypot(spread, OTHER_DEPTH_SPREAD * deeper), OTHER_PLACE_SPREAD * (origins != "fitted"))
        near = (labels != "mud_pumping") & (np.abs(deeper) < velocity.LIKE_DEPTH)
        beliefs[near] *= velocity.bell(shared_m_per_ns, spreads[near, None]) + OTHER_GROUND
        origins[near & (origins == "assumed")] = "pooled"
    return beliefs, origins.tolist(), alone


def metres_along(traces: FloatArray, setup: Setup, distance_m: FloatArray | None) -> FloatArray:
    if distance_m is None:
        return traces * (setup.trace_spacing_m or 0)
    return np.interp(traces, np.arange(len(distance_m)), distance_m)


def _curves(detections: Sequence[Detection], places: FloatArray) -> list[int]:
    """The detections whose curves can be fitted, in order along the line."""
    least = [HEARD_SCORE if detection.apex else SURE_BODY_SCORE for detection in detections]
    heard = [i for i in np.argsort(places[:, 0]) if detections[i].score >= least[i]]
    of_a_body = is_echo_of_body([detections[i] for i in heard])
    curved = [i for i, is_echo in zip(heard, of_a_body, strict=True) if detections[i].curve and not is_echo]
    return [i for i, is_close in zip(curved, _in_close_mesh(places[curved]), strict=True) if not is_close]


def _in_close_mesh(places: FloatArray) -> BoolArray:
    """`places` are in order: wavelengths along, and periods down."""

    def beside(some: BoolArray, wavelengths: float) -> BoolArray:
        found = np.zeros(len(places), bool)
        for lag in (1, 2, 3):
            pairs = (np.abs(places[lag:] - places[:-lag]) < [wavelengths, 1]).all(axis=1)
            found[lag:] |= pairs & some[:-lag]
            found[:-lag] |= pairs & some[lag:]
        return found

    is_close = beside(np.ones(len(places), bool), CLOSE_MESH_WAVELENGTHS)
    return is_close | beside(is_close, 2 * CLOSE_MESH_WAVELENGTHS)  # a bar that was missed leaves a gap


def _fit(detections: Sequence[Detection], setup: Setup, measured: Signal, distance_m: FloatArray | None) -> FloatArray:
    """A curve is fitted against distance square to its pipe, where the angle of the crossing is known."""
    period_ns = measured.period_samples * (setup.sample_interval_ns or 0)
    slants: dict[object, float] = {(trace, sample): sine for trace, sample, sine in measured.slants or ()}
    sines = np.array([[slants.get(found.apex, 1)] for found in detections])
    counts = np.array([len(found.curve) for found in detections])
    clear, apexes = np.arange(PICKS) < counts[:, None], np.array([found.apex for found in detections])[:, None]
    picks = np.repeat(apexes.astype(float), PICKS + 1, axis=1)
    numbers = chain.from_iterable(chain.from_iterable(found.curve for found in detections))
    picks[:, 1:][clear] = np.fromiter(numbers, float).reshape(-1, 2)
    along_m = metres_along(picks[..., 0], setup, distance_m)
    twt_ns = picks[..., 1] * setup.sample_interval_ns - setup.time_zero_ns
    offset_m, separation_m = sines * (along_m[:, 1:] - along_m[:, :1]), setup.antenna_separation_m or 0

    def fitted(start: int) -> FloatArray:
        some = slice(start, start + CURVES_AT_ONCE)
        return velocity.fit(offset_m[some], twt_ns[some, 1:], clear[some], twt_ns[some, 0], separation_m, period_ns)

    if len(picks) <= CURVES_AT_ONCE:
        return fitted(0)
    with thread_pool() as threads:
        return np.vstack(list(threads.map(fitted, range(0, len(picks), CURVES_AT_ONCE))))
