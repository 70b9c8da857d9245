"""Chainage: labels on one continuous distance, calibrated on markers and broken by equations."""

from dataclasses import dataclass

import numpy as np

from underfoot.arrays import FloatArray, IntArray
from underfoot.errors import InputError
from underfoot.geo.notation import Notation, format_chainage
from underfoot.geo.plane import require_degrees
from underfoot.messages import Message, Warnings, phrase

_SAME_POST_M = 15  # posts with one label on both sides of a road
_RUN_ON_M = 1e7
_UNITS_M = {
    phrase("hectometres (hm)"): 100,
    phrase("kilometres (km)"): 1000,
    phrase("miles (mi)"): 1609.344,
    phrase("feet (ft)"): 0.3048,
}


@dataclass(frozen=True)
class Marker:
    """A post, at a position or else at a distance along the line as it was drawn."""

    chainage_m: float
    lon: float | None = None
    lat: float | None = None
    along_m: float | None = None

    def __post_init__(self) -> None:
        if self.lon is not None and self.lat is not None:
            require_degrees(self.lon, self.lat, "A marker")
        elif self.along_m is None:
            raise InputError("A marker needs a longitude and latitude, or a distance along the line.")


@dataclass(frozen=True)
class Equation:
    """Where the labels reach `back_m` they carry on from `ahead_m`, so some repeat or are skipped."""

    back_m: float
    ahead_m: float


@dataclass(frozen=True)
class Chainage:
    """How a centre-line is labelled. Markers set the start, and two or more set the direction."""

    notation: Notation = "km"
    start_m: float = 0.0  # the label at the end where chainage begins
    against_line: bool = False  # it begins at the last vertex
    markers: tuple[Marker, ...] = ()
    equations: tuple[Equation, ...] = ()  # in the order met


class Labels:
    """Chainage as a function of distance: straight between knots, with two knots at one distance where it jumps."""

    def __init__(self, chainage: Chainage, distance_m: FloatArray, posted_m: FloatArray) -> None:
        """From markers' distances, measured the way that chainage increases, and their labels."""
        self.notation = chainage.notation
        self.warnings = Warnings()
        if not len(distance_m):
            distance_m, posted_m = np.zeros(1), np.array([chainage.start_m])
        distance_m, posted_m = _one_per_post(distance_m, posted_m)
        back_m, ahead_m = self._in_order(chainage.equations)
        # "Through" chainage is what the labels would be with no equations, so it can be interpolated.
        shift_m = np.concatenate([[0.0], np.cumsum(back_m - ahead_m)])
        region = self._regions(distance_m, posted_m, back_m, ahead_m, shift_m)
        through_m = posted_m + shift_m[region]
        doubts = self._check(distance_m, posted_m, through_m)

        knot_m = np.concatenate([[distance_m[0] - _RUN_ON_M], distance_m, [distance_m[-1] + _RUN_ON_M]])
        through_m = np.concatenate([[through_m[0] - _RUN_ON_M], through_m, [through_m[-1] + _RUN_ON_M]])
        label_m = through_m - shift_m[np.concatenate([[0], region, [-1]])]
        # Knots sort by how many equations lie behind them, then by distance.
        knots = list(zip([0, *region, len(back_m)], knot_m, label_m, strict=True))
        for index, at_m in enumerate(np.interp(back_m + shift_m[:-1], through_m, knot_m)):
            knots += [(index, at_m, back_m[index]), (index + 1, at_m, ahead_m[index])]
        for index in np.flatnonzero((np.diff(through_m[1:-1]) < 1e-6) & (np.diff(region) == 0)).tolist():
            half_m, label = (distance_m[index + 1] - distance_m[index]) / 2, posted_m[index]
            knots += [(region[index], distance_m[index] + half_m, label + side * half_m) for side in (1, -1)]
            self.warnings.add(
                "marker_repeated",
                "The marker {} occurs twice, {:,.0f m} apart, so the chainages from {} to {} do too. Correct it,"
                " or add an equation.",
                self._text(label),
                2 * half_m,
                self._text(label - half_m),
                self._text(label + half_m),
            )
        self.warnings += doubts
        _, self.knot_m, self.label_m = np.array(sorted(knots, key=lambda knot: knot[:2])).T

    def chainage_at(self, distance_m: FloatArray, *, back: bool = False) -> FloatArray:
        """The chainages at distances. At an equation itself this is the label ahead, unless `back`."""
        after = np.searchsorted(self.knot_m, distance_m, side="left" if back else "right").clip(1, len(self.knot_m) - 1)
        share = (distance_m - self.knot_m[after - 1]) / (self.knot_m[after] - self.knot_m[after - 1])
        return np.round(self.label_m[after - 1] + share * (self.label_m[after] - self.label_m[after - 1]), 6)

    def runs(self, start_m: float, end_m: float) -> list[tuple[FloatArray, FloatArray]]:
        """Rising distances and labels of each stretch between equations, from one distance to another."""
        jumps = np.flatnonzero((np.diff(self.knot_m) == 0) & (np.abs(np.diff(self.label_m)) > 1e-6)) + 1
        runs = []
        for knot_m, label_m in zip(np.split(self.knot_m, jumps), np.split(self.label_m, jumps), strict=True):
            inside_m = np.unique(knot_m.clip(start_m, end_m))
            if len(inside_m) > 1:
                runs.append((inside_m, np.round(np.interp(inside_m, knot_m, label_m), 6)))
        return runs

    def _text(self, chainage_m: float) -> str:
        return format_chainage(chainage_m, self.notation)

    def _in_order(self, equations: tuple[Equation, ...]) -> tuple[FloatArray, FloatArray]:
        given = [(equation.back_m, equation.ahead_m) for equation in equations]
        for order in (given, sorted(given)):
            back_m, ahead_m = np.array(order, dtype=float).reshape(-1, 2).T
            if np.all(back_m[1:] > ahead_m[:-1]):
                return back_m, ahead_m
        skipped_m = back_m[1:][back_m[1:] <= ahead_m[:-1]][0]
        raise InputError("The equation at {} lies in chainage that the one before it skips.", self._text(skipped_m))

    def _regions(
        self, distance_m: FloatArray, posted_m: FloatArray, back_m: FloatArray, ahead_m: FloatArray, shift_m: FloatArray
    ) -> IntArray:
        """How many equations lie behind each marker. Where labels repeat, measured lengths decide."""
        fits = (posted_m[:, None] >= np.append(-np.inf, ahead_m)) & (posted_m[:, None] <= np.append(back_m, np.inf))
        if not fits.any(axis=1).all():
            skipped_m = posted_m[~fits.any(axis=1)][0]
            raise InputError("The marker {} lies in chainage that an equation skips.", self._text(skipped_m))
        cost, trail = np.where(fits[0], 0, np.inf), []
        backwards = np.triu(np.full((len(shift_m),) * 2, 1e12), 1)
        for index, surplus_m in enumerate(np.diff(posted_m) - np.diff(distance_m), start=1):
            moves = cost + np.abs(surplus_m + shift_m[:, None] - shift_m) + backwards  # to, from
            trail.append(moves.argmin(axis=1))
            cost = np.where(fits[index], moves.min(axis=1), np.inf)
        region = [int(cost.argmin())]
        for came_from in reversed(trail):
            region.append(came_from[region[-1]])
        return np.array(region[::-1])

    def _check(self, distance_m: FloatArray, posted_m: FloatArray, through_m: FloatArray) -> list[Message]:
        """Refuses markers that cannot be right, and describes those that are doubtful."""
        measured_m, labelled_m = np.diff(distance_m), np.diff(through_m)
        for index in np.flatnonzero((labelled_m < -1e-6) | (measured_m < 1e-3))[:1]:
            raise InputError(
                "The marker {} comes {:,.0f m} after {}, out of order. Correct one of them, or add the equation "
                "between them.",
                self._text(posted_m[index + 1]),
                measured_m[index],
                self._text(posted_m[index]),
            )
        stretch = labelled_m / measured_m
        usual = float(np.median(stretch[stretch > 0])) if stretch.any() else 1.0
        if not 0.5 < usual < 2:
            unit = next((name for name, metres in _UNITS_M.items() if 0.9 < usual * metres < 1.1), None)
            said = phrase("The markers' labels advance {:.3g} m for each metre of the line. {}")
            if unit:
                raise InputError(said, usual, Message("", "If they are {}, choose that unit.", unit))
            raise InputError(said, usual, phrase("Check their unit and the asset's notation."))
        return [
            Message(
                "markers_disagree",
                "The markers {} and {} are {:,.0f m} apart on the line, not {:,.0f m}.",
                self._text(posted_m[index]),
                self._text(posted_m[index + 1]),
                measured_m[index],
                labelled_m[index],
            )
            for index in np.flatnonzero((stretch > 0) & (np.abs(stretch - 1) > 0.3))[:10]
        ]


def _one_per_post(distance_m: FloatArray, posted_m: FloatArray) -> tuple[FloatArray, FloatArray]:
    order = np.argsort(distance_m, kind="stable")
    distance_m, posted_m = distance_m[order], posted_m[order]
    first = np.append(True, (np.diff(posted_m) != 0) | (np.diff(distance_m) > _SAME_POST_M))
    post = np.cumsum(first) - 1
    return np.bincount(post, distance_m) / np.bincount(post), posted_m[first]
