"""The speed of the wave in the ground, from the shapes of hyperbolas.

A belief about velocity is a row of weights, one for each of `VELOCITIES`.
"""

import numpy as np

from underfoot.arrays import BoolArray, FloatArray, IntArray
from underfoot.radar.travel import depth_m, echo_ns, legs_m, phase_lead

VELOCITIES = np.geomspace(0.035, 0.2, 96, dtype=np.float32)  # m/ns: from saturated peat to dry ballast
# A curve's misfit is nearly linear in the square of slowness, so it is worked out for a few velocities only.
TRIED = VELOCITIES[::5]
FROM_TRIED = np.column_stack([np.interp(-(VELOCITIES**-2), -(TRIED**-2), row) for row in np.eye(len(TRIED))]).astype(
    np.float32
)
RADII = np.array([0.025, 0.05, 0.1, 0.18, 0.3, 0.6, 1.2], np.float32)  # as shares of depth: a deep cable to a culvert
RADII_MET = np.array([1, 1, 1, 1, 0.7, 0.15, 0.05])  # how often, roughly
WIDEST_PIPE = float((1 + RADII[-1]) ** -0.5)  # the true velocity, as a share of what its broad curve suggests
PICK_ERROR_PERIODS = 0.02
INDEPENDENT_PICKS = 7  # neighbouring picks share their errors
NEIGHBOURS = 12  # curves on each side that are heard at all
TARGETS_AT_ONCE = 64
LIKE_GROUND_WAVELENGTHS = 60
LIKE_DEPTH = 0.7  # as the logarithm of a ratio of times
MOST_WORTH = 4.0
SCATTER = 0.035  # of the velocity above one target about that of its neighbours
MISLEADING = 0.002  # the weight left everywhere, in case a curve is not a cylinder's at all
# A pipe crossed at an angle, or a bump in a layer, gives too broad a curve; almost nothing gives too narrow a one.
# Rows are the velocity that a curve suggests, and columns the true one.
_SINES = VELOCITIES / VELOCITIES[:, None]
ASKEW = 0.1 * ((_SINES < 1) & (_SINES > 0.5))


def bell(velocity_m_per_ns: FloatArray | float, spread: FloatArray | float) -> FloatArray:
    """A belief centred on a velocity, with a relative standard deviation."""
    return np.exp(-0.5 * np.square(np.log(VELOCITIES / velocity_m_per_ns) / spread)) + 1e-12


def fit(
    offset_m: FloatArray,
    twt_ns: FloatArray,
    clear: BoolArray,
    apex_ns: FloatArray,
    separation_m: float,
    period_ns: float,
) -> FloatArray:
    """What each curve says of velocity, (curves, velocities), whatever the target's radius.

    The first three arguments are picks, (curves, picks); times run from time zero.
    """
    velocity = TRIED[:, None]
    apex_ns = apex_ns[:, None, None, None].astype(np.float32)
    radius_m = RADII[:, None, None] * depth_m(apex_ns, velocity, separation_m)
    offset_m, twt_ns, weight = (values[:, None, None].astype(np.float32) for values in (offset_m, twt_ns, clear))
    top_m = depth_m(apex_ns, velocity, separation_m, radius_m) + 1e-4
    lead = sum(
        phase_lead((top_m + radius_m) / leg_m, velocity, top_m / velocity / period_ns)
        for leg_m in legs_m(offset_m, top_m + radius_m, separation_m)
    )
    misfit = (twt_ns - echo_ns(offset_m, top_m, velocity, separation_m, radius_m)) / period_ns + lead / (2 * np.pi)
    weight = weight / weight.sum(axis=3, keepdims=True)
    misfit = (misfit - misfit @ weight.mT) * np.sqrt(weight)
    misfit = FROM_TRIED @ misfit  # (curves, radii, velocities, picks)
    variance = np.einsum("crvp,crvp->cvr", misfit, misfit)
    # A curve that no cylinder fits well says little.
    error = variance.min(axis=(1, 2), keepdims=True) + PICK_ERROR_PERIODS**2
    picks = np.minimum(clear.sum(axis=1) / 2, INDEPENDENT_PICKS)[:, None, None]
    belief = np.exp(-0.5 * picks * (variance / error - 1).clip(-1, 60)) @ RADII_MET
    return belief / belief.max(axis=1, keepdims=True)


def pool(
    fits: FloatArray, trust: FloatArray, curves: FloatArray, targets: FloatArray, own: IntArray
) -> tuple[FloatArray, FloatArray]:
    """What the curves say of the ground above each target, (targets, velocities), and how many curves' worth that is.

    `curves`, in order along the line, and `targets` are (n, 2): wavelengths along, and periods down. A curve counts for
    less the further off it is, in either, and the less its `trust`, from 0 to 1. `own` is the index of each target's
    own curve, or -1.
    """
    # Just under the antenna, a curve is bent by the near field and by its neighbours.
    doubt = np.hypot(SCATTER, 0.25 / (1 + curves[:, 1] ** 2))
    spreads, which = np.unique(doubt.round(3), return_inverse=True)
    blurred = np.empty(fits.shape)
    for index, spread in enumerate(spreads):
        blurred[which == index] = fits[which == index] @ (bell(VELOCITIES[:, None], spread) + ASKEW)
    votes = np.log(blurred / blurred.max(axis=1, keepdims=True) + MISLEADING)

    heard = np.searchsorted(curves[:, 0], targets[:, 0])[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    counts = (heard >= 0) & (heard < len(curves)) & (heard != own[:, None])
    heard = heard.clip(0, len(curves) - 1)
    apart = (curves[heard, 0] - targets[:, :1]) / LIKE_GROUND_WAVELENGTHS
    deeper = np.log((curves[heard, 1] + 0.5) / (targets[:, 1:] + 0.5)) / LIKE_DEPTH
    weights = counts * trust[heard] * np.exp(-0.5 * deeper**2) / (1 + apart**2)
    parts = (slice(start, start + TARGETS_AT_ONCE) for start in range(0, len(targets), TARGETS_AT_ONCE))
    total, worth = np.vstack([(weights[some, None] @ votes[heard[some]])[:, 0] for some in parts]), weights.sum(axis=1)
    # However many curves agree, they share the errors of the model that they were fitted with.
    total *= (MOST_WORTH / np.maximum(worth, MOST_WORTH))[:, None]
    belief = np.exp(total - total.max(axis=1, keepdims=True)) @ bell(VELOCITIES[:, None], SCATTER)
    return belief * np.where(own[:, None] >= 0, np.exp(votes[own]), 1), worth


def quantiles(beliefs: FloatArray, shares: tuple[float, ...]) -> FloatArray:
    """The velocities, (beliefs, shares), below which each share of a belief lies."""
    below = (np.cumsum(beliefs, axis=1) - beliefs / 2) / beliefs.sum(axis=1, keepdims=True)
    return np.array([np.interp(shares, row, VELOCITIES) for row in below]).reshape(-1, len(shares))
