"""Segments' figures for what is measured along them, as the pages, the API and the reports give them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from django.db.models import QuerySet

from underfoot import units
from underfoot.analyses import track_bed
from underfoot.analyses.definition import Measure
from underfoot.analyses.registry import MEASURES
from underfoot.inspections.formatting import wording
from underfoot.inspections.layers.tiles import lane_order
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
_CALIBRATED, _EXTRAPOLATED = Message("index", "by the samples"), Message("index", "beyond the samples' range")
HOW_TO_READ = Message(
    "figures",
    "Each cell begins with the median. A tenth of the values are worse than the worst tenth. "
    "Shares are of what was measured.",
)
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
        measured = lines(wording.share(self.figure.measured), _corrected(self))
        cells = self.calibrated(self.figure.median), self.calibrated(self.figure.worst_tenth), _beyond(self), measured
        return [cell.split("\n") for cell in cells]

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
    found.sort(key=lambda one: (one.segment_id, _ORDER[one.measure], lane_order(one.lane) if one.lane else ()))
    fits = Calibrations(asset) if any(one.measure in _CALIBRATED_TITLES for one in found) else None
    return [
        FigureRow(one, limits.get(one.measure), fits.of(one.measure, one.survey_id) if fits else None) for one in found
    ]


def _beyond(row: FigureRow) -> str:
    if row.limit is None or row.share_beyond is None:
        return ""
    side = phrase("under {}") if row.measure.worse == "low" else phrase("over {}")
    return lines(wording.share(row.share_beyond), Message("limit", side, row.shown(row.limit)))


def _corrected(row: FigureRow) -> str:
    return Message("corrected", "{} corrected", wording.share(row.figure.corrected)) if row.figure.corrected else ""


@dataclass(frozen=True)
class LaneFigures:
    """Those of one segment and lane, by measure."""

    rows: dict[str, FigureRow]

    @property
    def first(self) -> FigureRow:
        return next(iter(self.rows.values()))

    def cell(self, measure: str) -> str:
        if (row := self.rows.get(measure)) is None:
            return str(Message("gap", "not tracked"))
        figure = row.figure
        median, worst = (row.calibrated(value).split("\n") for value in (figure.median, figure.worst_tenth))
        is_beyond_samples = row.fit and any(map(row.fit.is_extrapolated, (figure.median, figure.worst_tenth)))
        return lines(
            median[0],
            Message("worst", "worst tenth {}", worst[0]),
            _beyond(row).replace("\n", " "),
            "" if not row.fit else _EXTRAPOLATED if is_beyond_samples else _CALIBRATED,
            Message("measured", "{} measured", wording.share(figure.measured))
            if figure.source or figure.measured < 0.9
            else "",
            _corrected(row),
        )

    @property
    def about(self) -> str:
        """Its segment and lane, when it was surveyed, and where its velocities came from."""
        figures = [row.figure for row in self.rows.values()]
        days = joined(sorted({str(one.survey.day) for one in figures}), ", ")
        keys = ",".join(key for key in SOURCES if any(key in one.source.split(",") for one in figures))
        velocity = Message("velocity", "Velocity: {}", sources(keys)) if keys else ""
        return lines(wording.stretch(figures[0].segment.name), joined([self.first.lane, days], ", "), velocity)


def by_lane(rows: Iterable[FigureRow]) -> list[LaneFigures]:
    """In the order of the segments, and of the lanes across each."""
    found: dict[tuple[int, tuple[int, ...]], dict[str, FigureRow]] = defaultdict(dict)
    for row in rows:
        found[row.figure.segment_id, lane_order(row.figure.lane)][row.figure.measure] = row
    return [LaneFigures(found[key]) for key in sorted(found)]


def lane_columns(measures: Sequence[Measure], listed: Sequence[LaneFigures]) -> list[Column]:
    """A measure's cell begins with its median. An index is headed as calibrated only if all its cells are."""

    def title(measure: Measure) -> str:
        titles = {one.rows[measure.key].title for one in listed if measure.key in one.rows}
        return titles.pop() if len(titles) == 1 else measure.title

    return [
        Column(phrase("Segment"), "prose", lambda one: one.about),
        *(Column(title(one), "whole", partial(LaneFigures.cell, measure=one.key)) for one in measures),
    ]
