"""Segments' figures for what is measured along them, as the pages, the API and the reports give them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import pgettext_lazy

from underfoot import units
from underfoot.analyses import track_bed
from underfoot.analyses.definition import Measure
from underfoot.analyses.registry import MEASURES
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, SegmentFigure
from underfoot.inspections.presentation.samples import Calibrations
from underfoot.inspections.presentation.tables import Column, lines
from underfoot.inspections.rating import figures
from underfoot.messages import Message, joined, phrase
from underfoot.pipeline.layers.samples import IndexFit

SOURCES = {
    "calibrated": Message("source", "calibrated on cores or pits"),
    "plate": Message("source", "from the metal plate"),
    "entered": Message("source", "entered"),
    "fitted": Message("source", "fitted"),
    "assumed": Message("source", "assumed"),
}
_CALIBRATED_TITLES = {kind.measure: kind.calibrated_title for kind in track_bed.ANALYSIS.sample_kinds}
_ORDER = {key: index for index, key in enumerate(MEASURES)}


@dataclass(frozen=True)
class FigureRow:
    figure: SegmentFigure
    limit: float | None
    fit: IndexFit | None = None  # of an index that samples have calibrated

    @property
    def title(self) -> str:
        return _CALIBRATED_TITLES[self.figure.measure] if self.fit else self.measure.title

    @property
    def median_percent(self) -> float | None:
        return round(self.fit.percent(self.figure.median), 1) if self.fit else None

    @property
    def worst_tenth_percent(self) -> float | None:
        return round(self.fit.percent(self.figure.worst_tenth), 1) if self.fit else None

    @property
    def measure(self) -> Measure:
        return MEASURES[self.figure.measure]

    @property
    def share_beyond(self) -> float | None:
        return None if self.limit is None else self.figure.share_beyond(self.limit, self.measure.worse)

    @property
    def cells(self) -> list[list[str]]:
        """The lines of its median, worst tenth, share beyond the limit, and measured share."""
        return [str(column.cell(self)).split("\n") for column in COLUMNS[2:6]]

    @property
    def lane(self) -> str:
        return lane_title(self.figure.lane) if self.figure.lane else ""

    @property
    def source(self) -> str:
        return sources(self.figure.source)

    def shown(self, value: float) -> str:
        return shown(self.figure.measure, value)

    def calibrated(self, value: float) -> str:
        """As shown; or, once samples have calibrated it, their percentage over the index."""
        if not self.fit:
            return self.shown(value)
        said = phrase("index {}, extrapolated") if self.fit.is_extrapolated(value) else phrase("index {}")
        return lines(f"{self.fit.percent(value):.0f}%", Message("index", said, self.shown(value)))


def shown(measure: str, value: float) -> str:
    """A value of a measure, with its unit."""
    if units.is_length(measure):
        return wording.depth(value)
    return f"{value:.1f} dB" if measure.endswith("_db") else f"{value:.2f}"


def lane_title(lane: str) -> str:
    channel, side, number = lane.split(".")
    named = {"left": phrase("Channel {}, left"), "centre": phrase("Channel {}"), "right": phrase("Channel {}, right")}[
        side
    ]
    title = Message("lane", named, channel)
    return str(title if number == "1" else Message("lane", "{}, pass {}", title, number))


def sources(keys: str) -> str:
    return str(joined([SOURCES.get(key, key) for key in keys.split(",")], ", "))


def rows_of(asset: Asset, segments: QuerySet | Iterable[int]) -> list[FigureRow]:
    """The figures that stand in these segments, in their order."""
    found = figures.current(SegmentFigure.objects.filter(segment__in=segments, measure__in=MEASURES))
    limits, named = figures.limits(asset) if found else {}, asset.segments.only("asset", "name")
    by_id = named.in_bulk({one.segment_id for one in found})
    for figure in found:
        figure.segment = by_id[figure.segment_id]
    found.sort(key=lambda one: (one.segment_id, _ORDER[one.measure], one.lane))
    fits = Calibrations(asset) if any(one.measure in _CALIBRATED_TITLES for one in found) else None
    return [FigureRow(one, limits.get(one.measure), fits and fits.of(one.measure, one.survey_id)) for one in found]


def _beyond(row: FigureRow) -> str:
    if row.limit is None or row.share_beyond is None:
        return ""
    side = phrase("under {}") if row.measure.worse == "low" else phrase("over {}")
    return lines(wording.share(row.share_beyond), Message("limit", side, row.shown(row.limit)))


def _measured(row: FigureRow) -> str:
    corrected = Message("corrected", "{} corrected", wording.share(row.figure.corrected))
    return lines(wording.share(row.figure.measured), corrected if row.figure.corrected else "")


COLUMNS = (
    Column(phrase("Segment"), "text", lambda row: wording.stretch(row.figure.segment.name)),
    Column(phrase("Measure"), "text", lambda row: lines(row.title, row.lane)),
    Column(phrase("Median"), "number", lambda row: row.calibrated(row.figure.median)),
    Column(phrase("Worst tenth"), "number", lambda row: row.calibrated(row.figure.worst_tenth)),
    Column(phrase("Beyond the limit"), "number", _beyond),
    Column(phrase("Measured"), "number", _measured),
    Column(phrase("Velocity"), "text", lambda row: row.source),
    Column(pgettext_lazy("date", "Surveyed"), "whole", lambda row: str(row.figure.survey.day)),
)
