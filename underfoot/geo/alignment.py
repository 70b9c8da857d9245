"""A railway, road or embankment: a centre-line with its chainage."""

import numpy as np
import shapely

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.centreline import Centreline, join_parts
from underfoot.geo.chainage import Chainage, Labels, Marker
from underfoot.geo.notation import format_chainage, parse_chainage
from underfoot.geo.plane import GeoJson, from_geojson, to_geojson
from underfoot.messages import Message, Warnings, all_of, phrase

FAR_M = 50.0  # what lies farther than this from an asset is not on it
_FARTHEST_MARKER_M = 250.0  # one row of posts may serve two carriageways that part company
_END_SLACK_M = 1.0  # a label this far past an end still names a place on the line


class Alignment:
    """Distance runs from 0 to `length_m` the way that chainage increases; offsets are positive to the right of that."""

    def __init__(self, geometry: GeoJson, chainage: Chainage = Chainage(), accuracy_m: float = 0.0) -> None:  # noqa: B008
        self.accuracy_m = accuracy_m  # of the datum shift that brought the line or its markers to WGS 84
        lines = from_geojson(geometry)
        if not isinstance(lines, shapely.LineString | shapely.MultiLineString):
            raise InputError("A centre-line must be a line, not a {}.", lines.geom_type)
        self.chainage = chainage
        self.notation = chainage.notation
        self.warnings = Warnings()
        drawn = Centreline(join_parts(lines))
        along_m, posted_m = self._find_markers(drawn, chainage.markers)
        self.markers_used = len(posted_m)
        trend = np.sign(np.diff(posted_m[np.argsort(along_m)])).sum()
        self.against_line = bool(trend < 0) if trend else chainage.against_line
        self.line = Centreline(drawn.lonlat[::-1]) if self.against_line else drawn
        self.length_m = self.line.length_m
        self.labels = Labels(chainage, self.length_m - along_m if self.against_line else along_m, posted_m)
        self.warnings += self.labels.warnings
        # Labels are looked up over the line and over any markers that stand just past its ends.
        ends_m = np.append(self.length_m - along_m if self.against_line else along_m, [0, self.length_m])
        self._runs = self.labels.runs(ends_m.min() - _END_SLACK_M, ends_m.max() + _END_SLACK_M)

    def parse(self, text: str) -> float:
        return parse_chainage(text, self.notation)

    def format(self, chainage_m: float) -> str:
        return format_chainage(chainage_m, self.notation)

    def chainage_at(self, distance_m: float, *, back: bool = False) -> float:
        """The chainage at a distance. At an equation itself this is the label ahead, unless `back`."""
        return float(self.labels.chainage_at(np.array([distance_m]), back=back)[0])

    def distances_of(self, chainage_m: float) -> list[float]:
        """Every distance that bears this label: none, one or several."""
        return [
            float(np.interp(chainage_m, label_m, knot_m))
            for knot_m, label_m in self._runs
            if label_m[0] <= chainage_m <= label_m[-1]
        ]

    def distance_of(self, chainage_m: float, occurrence: int | None = None) -> float:
        """The distance that bears this label. Where it repeats, `occurrence` (from 1) must say which."""
        found_m, label = self.distances_of(chainage_m), self.format(chainage_m)
        if not found_m:
            spans = all_of(
                Message("", "from {} to {}", self.format(label_m[0]), self.format(label_m[-1]))
                for _, label_m in self.labels.runs(0, self.length_m)[:8]
            )
            raise InputError("Chainage {} never occurs on this asset, which runs {}.", label, spans)
        if len(found_m) == 1:
            return found_m[0]
        if occurrence is None or not 1 <= occurrence <= len(found_m):
            raise InputError(
                "Chainage {} occurs {} on this asset, {} from its start. Say which occurrence is meant.",
                label,
                phrase("twice") if len(found_m) == 2 else Message("", "{} times", len(found_m)),
                all_of(f"{at_m:,.0f} m" for at_m in found_m),
            )
        return found_m[occurrence - 1]

    def stretch(self, start_m: float, end_m: float | None, occurrence: int | None = None) -> tuple[float, float]:
        """The rising distances between two labels. A stretch that runs off an end of the asset stops there."""
        lowest_m, highest_m = self.chainage_at(0), self.chainage_at(self.length_m, back=True)
        labels_m = sorted([start_m, start_m if end_m is None else end_m])
        overlaps = labels_m[0] < highest_m and labels_m[1] > lowest_m
        first_m, last_m = sorted(
            self.distance_of(label_m, occurrence)
            if self.distances_of(label_m) or not overlaps or lowest_m <= label_m <= highest_m
            else (self.length_m if label_m > highest_m else 0.0)
            for label_m in labels_m
        )
        return max(first_m, 0.0), min(last_m, self.length_m)

    def locate(self, lon: float, lat: float) -> tuple[float, float]:
        """Distance and offset of one point, however far away it is."""
        distance_m, offset_m, _ = self.line.locate(np.array([[lon, lat]]))
        return float(distance_m[0]), float(offset_m[0])

    def lonlat_at(self, distance_m: float, offset_m: float = 0.0) -> tuple[float, float]:
        lon, lat = self.line.lonlat_at(np.array([distance_m]), offset_m)[0]
        return float(lon), float(lat)

    def geometry(self, start_m: float = 0.0, end_m: float | None = None) -> GeoJson:
        """The centre-line between two distances, drawn the way that chainage increases."""
        start_m, end_m = sorted([start_m, self.length_m if end_m is None else end_m])
        return to_geojson(shapely.LineString(self.line.between(start_m, end_m)))

    def _find_markers(self, drawn: Centreline, markers: tuple[Marker, ...]) -> tuple[FloatArray, FloatArray]:
        given = np.array([(m.lon, m.lat, m.along_m, m.chainage_m) for m in markers], dtype=float).reshape(-1, 4)
        along_m, offset_m, away_m = drawn.locate(given[:, :2])
        along_m = np.where(np.isnan(along_m), given[:, 2], along_m)
        beyond_m = np.maximum(-along_m, along_m - drawn.length_m)
        # Past the ends the line's course is unknown, so only a post close by can be measured.
        near = ~(np.abs(offset_m) > _FARTHEST_MARKER_M) & (beyond_m <= FAR_M)
        if markers and not near.any():
            raise InputError(
                "No marker is on this line: the nearest is {:,.0f m} from it. Check the coordinate system, and the "
                "order of the coordinates.",
                np.fmax(away_m, beyond_m).min(),
            )
        if not near.all():
            self.warnings.add(
                "markers_left_out",
                "{} of {} markers are too far from the line and were left out, the first being {}.",
                (~near).sum(),
                len(near),
                self.format(given[~near, 3][0]),
            )
        return along_m[near], given[near, 3]
