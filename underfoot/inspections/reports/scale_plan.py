"""A plan at a round scale, on which a ruler can be laid when it is printed on A4 at full size."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import floor, log10

from django.utils.translation import gettext

from underfoot import units
from underfoot.inspections.models import Rating
from underfoot.inspections.presentation import palette
from underfoot.inspections.presentation.features import STYLES, Feature
from underfoot.inspections.reports.canvas import WIDTH, Figure
from underfoot.inspections.reports.drawing import Bounds, Caption, Drawing

PRINTED_WIDTH_M = 0.178  # of every figure, in report.typ
# Such a cell is only outlined. On a plan that people dig by, "No finding" would be read as "no services".
_UNRATED = f"segment {Rating.NO_FINDING}"
_METRIC = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10)  # times a power of ten
_FEET_TO_THE_INCH = (1, 2, 3, 4, 5, 6, 8, 10)  # likewise


def round_ratio(least: float) -> float:
    """The next usual scale at which a plan still fits: 50 for 1:50."""
    base, steps = (1, _METRIC) if units.current() == units.METRE or least < 12 else (12, _FEET_TO_THE_INCH)
    power = base * 10 ** floor(log10(least / base))
    return min(step * power for step in steps if step * power >= least * (1 - 1e-9))


class ScalePlan(Drawing):
    """`unnamed` are the defects that lie on a run, whose label speaks for them."""

    greatest_height = 560.0

    def __init__(
        self, bounds_m: Bounds, north_deg: float | None, *, has_axes: bool = False, unnamed: Collection[int] = ()
    ) -> None:
        super().__init__(bounds_m, north_deg, has_axes=has_axes)
        self._unnamed = unnamed

    def plan(self, title: str, features: Sequence[Feature], captions: Sequence[Caption] = ()) -> Figure:
        ratio = round(WIDTH / PRINTED_WIDTH_M / self.scale, 2)
        figure = super().plan(gettext("{title}, at 1:{ratio:,g}").format(title=title, ratio=ratio), features, captions)
        return replace(figure, ratio=ratio, legend=[style for style in figure.legend if style != STYLES[_UNRATED]])

    def _draw(self, feature: Feature) -> None:
        if feature.style == _UNRATED:
            self.path(feature.geometry, palette.OUTLINE, 0.6)
        else:
            super()._draw(feature)

    def _rounded(self, scale: float) -> float:
        return WIDTH / PRINTED_WIDTH_M / round_ratio(WIDTH / PRINTED_WIDTH_M / scale)

    def _label(self, shown: list[Feature], captions: Sequence[Caption]) -> None:
        super()._label([one for one in shown if one.kind != "finding" or one.id not in self._unnamed], captions)
