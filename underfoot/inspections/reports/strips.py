"""The strip chart on paper. Its lanes are those of the strip chart under the map."""

from collections.abc import Iterator
from itertools import pairwise

import shapely
from django.utils.translation import gettext

from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.maps.strip import Lane, Strip, StripMark, strip_of
from underfoot.inspections.maps.styles import STYLES
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import palette, rows
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports.canvas import WIDTH, Canvas, Figure

SEGMENTS_A_STRIP = 20
_LEFT, _RIGHT, _TOP, _BAR, _GAP, _NAMES = 104.0, WIDTH - 30, 26.0, 14.0, 7.0, 27.0
_MOST_OUTLINED = 120  # In a lane with more, outlines would blot out the colours.
_MOST_NAMED = 24  # With more marks than this in a lane, it would be chance which names fitted.


def overview(asset: Asset, part: ReportScope) -> Figure:
    return _chart(gettext("Strip chart"), asset, max(part.from_m, 0), min(part.to_m, asset.length_m))


def details(asset: Asset, part: ReportScope) -> Iterator[Figure]:
    """Close-up charts: none where the overview is close enough, and none of ground that was not surveyed."""
    segments = list(rows.segments(asset, part).values_list("along_from_m", "along_to_m", rows.UNVISITED))
    if len(segments) > 2 * SEGMENTS_A_STRIP:
        count = -(-len(segments) // SEGMENTS_A_STRIP)
        for first, after in pairwise(index * len(segments) // count for index in range(count + 1)):
            if not all(is_unvisited for *_, is_unvisited in segments[first:after]):
                yield _chart("", asset, segments[first][0], segments[after - 1][1])


def _chart(title: str, asset: Asset, from_m: float, to_m: float) -> Figure:
    chosen = DefectFilter({}, asset.defects.current())
    chosen.is_valid()
    return _Chart(strip_of(asset, chosen, from_m, to_m)).drawn(title)


class _Chart(Canvas):
    def __init__(self, strip: Strip) -> None:
        super().__init__()
        self._strip = strip

    def drawn(self, title: str) -> Figure:
        tops, bottom = [], _TOP
        for lane in self._strip.lanes:
            tops.append(bottom + (_NAMES if _named(lane) else 0))
            bottom = tops[-1] + _BAR + _GAP
        for tick in self._strip.ticks:
            x = self._x(tick.at_m)
            self.path(shapely.LineString([(x, _TOP - 7), (x, bottom - _GAP)]), palette.HAIRLINE, 0.8)
            self.text(tick.label, x, _TOP - 11, room=6)
        for lane, top in zip(self._strip.lanes, tops, strict=True):
            self._lane(lane, top)
        shown = {mark.style for lane in self._strip.lanes for mark in lane.marks}
        return self.figure(title, bottom, [style for key, style in reversed(STYLES.items()) if key in shown])

    def _x(self, at_m: float) -> float:
        share = (at_m - self._strip.from_m) / (self._strip.to_m - self._strip.from_m)
        return _LEFT + min(max(share, 0), 1) * (_RIGHT - _LEFT)

    def _lane(self, lane: Lane, top: float) -> None:
        self.text(lane.title[:14], 6, top + _BAR - 3, palette.OUTLINE, anchor="left")
        self.path(shapely.LineString([(_LEFT, top + _BAR), (_RIGHT, top + _BAR)]), palette.HAIRLINE, 0.8)
        for mark in lane.marks:
            self._mark(mark, top, 0.6 if len(lane.marks) <= _MOST_OUTLINED else 0)
        flags = [
            (_name(mark), (self._x(mark.from_m) + self._x(mark.to_m)) / 2, top, palette.INK)
            for mark in reversed(_named(lane))  # The worst are drawn last, and named first.
        ]
        self.flags(flags, 0, (3, 16))

    def _mark(self, mark: StripMark, top: float, outline: float) -> None:
        style, left, right = STYLES[mark.style], self._x(mark.from_m), self._x(mark.to_m)
        if style.mark == "line":
            line = shapely.LineString([(left, top + _BAR / 2), (max(right, left + 2), top + _BAR / 2)])
            self.path(line, style.colour, style.width, style.dashed)
            return
        least = 0.0 if style.mark == "band" else 4.0 if style.is_prominent else 1.5
        spare, inset = max(least - (right - left), 0) / 2, 0 if style.mark != "dot" or style.is_prominent else 5
        box = shapely.box(left - spare, top + inset, right + spare, top + _BAR)
        if style.mark == "halo":
            self.path(box, style.colour, 0.6, fill=f"{style.colour}70")
        else:
            self.path(
                box, palette.OUTLINE, outline if right - left + 2 * spare > 3 else 0, style.dashed, fill=style.colour
            )


def _name(mark: StripMark) -> str:
    return mark.title[:24] if mark.style == "structure" else mark.title.split()[0]


def _named(lane: Lane) -> list[StripMark]:
    kinds = ("finding", "structure")
    marks = [mark for mark in lane.marks if mark.style.startswith(kinds) and STYLES[mark.style].is_prominent]
    return marks if len(marks) <= _MOST_NAMED else []
