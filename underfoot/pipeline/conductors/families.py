"""Runs grouped by direction, with their spacing and cover."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.geo.plane import axes_of
from underfoot.pipeline.conductors.linking import LinkedRun
from underfoot.pipeline.conductors.survey_grid import straight_fit

_WITHIN_DEG = 8


@dataclass(frozen=True)
class Spread:
    count: int
    least_m: float
    median_m: float
    mean_m: float
    greatest_m: float
    deviation_m: float


@dataclass(frozen=True)
class Family:
    """Runs that lie side by side."""

    bearing_deg: float  # clockwise from the grid's y axis, 0 to 180
    runs: tuple[int, ...]  # indexes
    length_m: float
    spacing: Spread | None  # from each run to the next beside it, at right angles
    cover: Spread | None  # the depth at every pick


def families_of(runs: Sequence[LinkedRun]) -> list[Family]:
    """The family with the greatest length comes first."""
    headings = np.array([straight_fit(plan_of(run))[1] for run in runs]).reshape(-1, 2)
    # Doubling the angle makes opposite directions equal.
    turns = (headings[:, 1] + 1j * headings[:, 0]) ** 2
    length_m = np.array([run.length_m for run in runs])
    tried = np.exp(2j * np.radians(np.arange(180)))
    left = np.arange(len(runs))
    families = []
    while len(left):
        apart_deg = np.abs(np.angle(tried[:, None] / turns[left], deg=True)) / 2
        best = (np.maximum(_WITHIN_DEG - apart_deg, 0) @ length_m[left]).argmax()
        within = apart_deg[best] <= max(_WITHIN_DEG, apart_deg[best].min())
        members, left = left[within], left[~within]
        bearing_deg = round(float(np.angle(turns[members] @ length_m[members] ** 2, deg=True)) / 2, 2) % 180
        depths_m = [depth_m for index in members for *_, depth_m in runs[index].points if depth_m is not None]
        spacing = _summary(_spacings_m(extents_of([runs[index] for index in members], bearing_deg)))
        total_m = float(length_m[members].sum())
        families.append(Family(bearing_deg, tuple(members.tolist()), total_m, spacing, _summary(depths_m)))
    return sorted(families, key=lambda family: -family.length_m)


def plan_of(run: LinkedRun) -> FloatArray:
    return np.array([point[:2] for point in run.points])


def extents_of(runs: Sequence[LinkedRun], bearing_deg: float) -> FloatArray:
    """(n, 3): how far to the right of the origin each run lies, and where along the bearing it starts and ends."""
    turned = [plan_of(run) @ axes_of(bearing_deg).T for run in runs]
    return np.array([(xy[:, 0].mean(), xy[:, 1].min(), xy[:, 1].max()) for xy in turned]).reshape(-1, 3)


def _spacings_m(extents: FloatArray) -> list[float]:
    spacings_m = []
    for aside_m, start_m, end_m in extents:
        beside = (extents[:, 0] > aside_m) & (extents[:, 1] < end_m) & (extents[:, 2] > start_m)
        if beside.any():
            spacings_m.append(float(extents[beside, 0].min() - aside_m))
    return spacings_m


def _summary(values_m: list[float]) -> Spread | None:
    if not values_m:
        return None
    return Spread(len(values_m), *(float(of(values_m)) for of in (np.min, np.median, np.mean, np.max, np.std)))
