"""Each bar pick of a deck, with its place. The API, the CSV and the geodata list these."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import shapely

from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, RadarLine, Survey
from underfoot.inspections.models.decks import bar_values
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.presentation import attributes, decks
from underfoot.inspections.presentation.attributes import Attributes
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.shapes import shape_of
from underfoot.pipeline.lines.measurement import Ruler

COLUMNS = (
    *("survey", "source", "along_line_m", "trace", "twt_ns", "amplitude_db", "cover_m", "attenuation_db"),
    *("velocity_m_per_ns", "velocity_source", "chainage", "chainage_m", "offset_m", "x_m", "y_m", "lon", "lat", "data"),
)
_PLACE = ("chainage_m", "offset_m", "x_m", "y_m", "lon", "lat")


class BarPicks:
    """One survey's picks, line after line. A slice of them places only the lines that it touches."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self._values = survey, bar_values(survey)
        self._counts = {pk: int(one.bars.is_pick.sum()) for pk, one in self._values.items()}

    def __len__(self) -> int:
        return sum(self._counts.values())

    def __getitem__(self, some: slice) -> list[Attributes]:
        (start, stop, _), found = some.indices(len(self)), []
        for (pk, count), end in zip(self._counts.items(), accumulate(self._counts.values()), strict=True):
            if end > start and (first := end - count) < stop:
                found += self.of_line(pk)[max(start - first, 0) : stop - first]
        return found

    def within(self, area: shapely.Polygon | None) -> Iterator[Attributes]:
        return (row for pk in self._counts for row in self.of_line(pk, area))

    def of_line(self, pk: int, area: shapely.Polygon | None = None) -> list[Attributes]:
        if not (rows := self._values[pk].rows()):
            return []
        survey, traces = self.survey, [row["trace"] for row in rows]
        line = survey.lines.defer(*RadarLine.BULKY).get(pk=pk)
        placed = place_line(line, shape_of(survey.asset))
        along_m, positions = Ruler(placed.sampling.trace_spacing_m, placed.travelled_m()).at(traces), placed.at(traces)
        is_inside = shapely.intersects_xy(area, positions.on_plan()) if area else [True] * len(rows)
        common = {"survey": survey.name, "source": str(line), "data": attributes.data(survey.is_simulated)}
        found = []
        for row, at_m, position, is_wanted in zip(rows, along_m, positions, is_inside, strict=True):
            place: dict[str, Any] = {name: getattr(position, name) for name in _PLACE}
            place |= {"along_line_m": at_m, "chainage": wording.chainage(survey.asset, position.chainage_m)}
            if is_wanted:
                values = common | row | place
                found.append({name: values[name] for name in COLUMNS})
        return found


def of_asset(asset: Asset, part: ReportScope) -> Iterator[Attributes]:
    """Latest survey first."""
    return (row for survey in decks.surveys_of(asset) for row in BarPicks(survey).within(part.area))
