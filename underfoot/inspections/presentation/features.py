"""What is drawn of an asset, and how. The map and the plan on paper both draw exactly this."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import shapely
from django.contrib.gis.db.models import Union
from django.db.models import F, QuerySet
from django.utils.functional import lazy
from django.utils.translation import gettext

from underfoot.errors import InputError
from underfoot.geo.assets import Shape
from underfoot.geo.plane import from_geojson
from underfoot.geo.records import from_json
from underfoot.geo.site import Site
from underfoot.geo.structures import KnownStructure
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Rating, Span, State, UtilityRun
from underfoot.inspections.models.assets import SEVERITY
from underfoot.inspections.models.findings import IS_LOCAL
from underfoot.inspections.models.utility_runs import RUN_LABEL
from underfoot.inspections.presentation import palette, rows
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.shapes import shape_of
from underfoot.messages import phrase

# On the globe, coordinates are longitude and latitude. On the grid they are metres, for what has no place on the globe.
Frame = Literal["globe", "grid"]


@dataclass(frozen=True)
class Style:
    title: str  # `str()` gives it in the reader's language
    mark: Literal["halo", "band", "line", "dot", "area", "pin", "run"]
    colour: str
    width: float  # in screen pixels
    dashed: bool = False

    @property
    def is_prominent(self) -> bool:
        """Such a mark is named on a plan."""
        return self.width > 10


def _with_choice(template: str, label: str) -> str:
    return str(template).format(kind=label.lower())


_titled = lazy(_with_choice, str)


def _band(rating: Any) -> Style:
    return Style(rating.label, "band", palette.RATING_COLOURS[rating], 9, dashed=rating == Rating.NOT_ASSESSED)


# From the bottom of the drawing to its top.
STYLES: dict[str, Style] = {
    "searched": Style(phrase("Ground searched in photos"), "area", palette.TRACK, 1),
    **{f"segment {rating}": _band(rating) for rating in (Rating.NOT_ASSESSED, Rating.NO_FINDING)},
    "segment possible": Style(phrase("Possible findings only"), "band", palette.POSSIBLE_GROUND, 9),
    **{f"segment {rating}": _band(rating) for rating in reversed(rows.NEEDING_WORK)},
    "work": Style(phrase("Work length"), "halo", palette.OUTLINE, 16),
    "structure": Style(phrase("Structure"), "halo", palette.STRUCTURE, 22),
    "track": Style(phrase("Radar line"), "line", palette.TRACK, 1.2),
    "linked": Style(phrase("Linked line"), "line", palette.INVENTORY, 2),
    f"span {Span.Kind.NOT_SURVEYED}": Style(phrase("Span not surveyed"), "line", palette.REJECTED, 3, dashed=True),
    f"span {Span.Kind.NOT_ON_THE_DRAWING}": Style(phrase("Not on the drawing"), "line", palette.STRUCTURE, 4),
    f"span {Span.Kind.SHALLOW}": Style(phrase("Shallow span"), "line", palette.RATING_COLOURS[Rating.ACT_NOW], 8),
    f"span {Span.Kind.NOT_DETECTED}": Style(phrase("Span not detected"), "line", palette.INK, 3, dashed=True),
    **{
        f"run {key}": Style(_titled(phrase("Run: {kind}"), title), "run", palette.RUN_COLOURS[key], 3)
        for key, title in reversed(UtilityRun.Type.choices)
    },
    "finding rejected": Style(phrase("Rejected"), "dot", palette.REJECTED, 7),
    "finding repaired": Style(phrase("Repaired"), "dot", palette.REPAIRED, 7),
    "finding possible": Style(phrase("Possible finding"), "dot", palette.POSSIBLE, 9, dashed=True),
    "finding inventory": Style(phrase("Inventory"), "dot", palette.INVENTORY, 8),
    **{
        f"finding {rating}": Style(
            _titled(phrase("Defect: {kind}"), rating.label), "dot", palette.RATING_COLOURS[rating], 11
        )
        for rating in reversed(rows.NEEDING_WORK)
    },
}


@dataclass(frozen=True)
class Feature:
    style: str  # a key of STYLES, whose first word says what it is
    id: int
    title: str
    geometry: shapely.Geometry
    extent: shapely.Geometry | None = None  # of a body, whose geometry is its middle
    caption: str = ""  # of a segment: the chainage at its start, or a cell's name; of a run: its label

    @property
    def kind(self) -> str:
        return self.style.split()[0]


def frames(asset: Asset) -> list[Frame]:
    """The frames in which there is something to draw, the more useful first."""
    placed = rows.lines(asset).exclude(track=None), rows.photos(asset).exclude(position=None)
    on_globe = asset.geometry or asset.grid.get("origin") or any(some.exists() for some in placed)
    local_cells = not asset.is_linear and asset.segments.filter(geometry=None).exists()
    runs = UtilityRun.objects.none() if asset.is_linear else rows.utility_runs(asset)
    on_globe = on_globe or runs.exclude(geometry=None).exists()
    local_findings = asset.defects.current().filter(IS_LOCAL).exists() or runs.filter(geometry=None).exists()
    local_lines = rows.lines(asset).filter(positioning__kind="grid", is_placed=True, track=None).exists()
    offered: dict[Frame, Any] = {"globe": on_globe, "grid": local_cells or local_findings or local_lines}
    found = [frame for frame, wanted in offered.items() if wanted]
    is_local = (local_findings or local_lines) and not asset.defects.exclude(geometry=None).exists()
    return found[::-1] if is_local else found


def ground(asset: Asset, frame: Frame, part: ReportScope = WHOLE) -> Iterator[Feature]:
    """All the features of an asset but its findings."""
    local = frame == "grid"
    for segment in rows.segments(asset, part).filter(geometry__isnull=local).iterator():
        shape = shapely.box(*segment.bounds_m) if local else _shape(segment.geometry)
        caption = wording.chainage(asset, segment.start_m) or segment.name
        yield Feature(
            f"segment {segment.category}", segment.pk, str(wording.stretch(segment.name)), shape, caption=caption
        )
    for line in rows.lines(asset).filter(track__isnull=local).only("name", "channel", "track", "assessed_paths"):
        if not local:
            yield Feature("track", line.pk, str(line), _shape(line.track))
        elif paths_m := max(line.assessed_paths.values(), key=len, default=None):
            yield Feature("track", line.pk, str(line), shapely.MultiLineString(paths_m))
    if not local and (seen := rows.photos(asset).aggregate(ground=Union("assessed"))["ground"]):
        yield Feature("searched", 0, str(STYLES["searched"].title), _shape(seen))
    yield from overlays(asset, frame, part)


def overlays(asset: Asset, frame: Frame, part: ReportScope = WHOLE) -> Iterator[Feature]:
    """Structures, conductors, utility runs and spans."""
    local = frame == "grid"
    yield from _structures(asset, frame)
    yield from linked(rows.linked_lines(asset, part).exclude(label=RUN_LABEL), frame)
    yield from map(_run, rows.utility_runs(asset, part).filter(geometry__isnull=local).iterator())
    for span in rows.spans(asset, part).filter(~rows.CLOSED, geometry__isnull=local).iterator():
        title = gettext("{title}, {length} long").format(
            title=STYLES[f"span {span.kind}"].title, length=wording.metres(span.length_m)
        )
        yield Feature(f"span {span.kind}", span.pk, title, _course(span))


def linked(lines: QuerySet, frame: Frame) -> Iterator[Feature]:
    for line in lines.filter(geometry__isnull=frame == "grid").iterator():
        title = gettext("{title}, {length} long").format(
            title=wording.label(line.label), length=wording.metres(line.length_m)
        )
        yield Feature(
            "linked",
            line.pk,
            gettext("{title}, {depth} deep").format(title=title, depth=wording.depth(line.depth_m)),
            _course(line),
        )


def _run(run: UtilityRun) -> Feature:
    depth = (
        gettext("depth unknown")
        if run.depth_m is None
        else gettext("{depth} deep").format(depth=wording.depth(run.depth_m))
    )
    name = f"{run.reference}{'?' if run.state == State.UNREVIEWED else ''} {run.get_type_display().lower()}"
    caption = ", ".join(filter(None, [name, depth, run.quality_level]))
    return Feature(f"run {run.type}", run.pk, f"{name}, {depth}", _course(run), caption=caption)


def _structures(asset: Asset, frame: Frame) -> Iterator[Feature]:
    if (shape := shape_of(asset)) is None:
        return
    for pk, record in asset.structures.values_list("pk", "record"):
        structure = from_json(KnownStructure, record)
        drawn: Frame = "grid" if structure.xy_m and isinstance(shape, Site) and not shape.plane else "globe"
        if drawn == frame and (footprint := _footprint(structure, shape)):
            yield Feature("structure", pk, structure.name, footprint)


def _footprint(structure: KnownStructure, shape: Shape) -> shapely.Geometry | None:
    if structure.geometry:
        return from_geojson(structure.geometry)
    if isinstance(shape, Site):
        point = shapely.Point(structure.xy_m) if structure.xy_m else None
        return shapely.transform(point, shape.plane.degrees) if shape.plane else point
    if structure.start_m is None:
        return None
    try:
        start_m, end_m = shape.stretch(structure.start_m, structure.end_m, structure.occurrence)
    except InputError:  # The chainage has been recalibrated from under it.
        return None
    if end_m > start_m:
        return from_geojson(shape.geometry(start_m, end_m))
    return shapely.Point(shape.lonlat_at(start_m, structure.offset_m or 0))


def drawable(asset: Asset, frame: Frame, part: ReportScope = WHOLE, among: QuerySet | None = None) -> QuerySet:
    """The defects that a frame can show, worst first. Equals are shuffled, so that the first few are spread out.

    They are those that are reported, unless `among` chooses others.
    """
    found = asset.defects.reported() if among is None else asset.defects.filter(pk__in=among.values("pk"))
    found = found.filter(part.defects).order_by(SEVERITY, "is_possible", F("id") * 7919 % 10007, "id")
    return found.filter(IS_LOCAL) if frame == "grid" else found.exclude(geometry=None)


def findings(defects: QuerySet) -> Iterator[Feature]:
    needed = ("asset_id", "number", "label", "state", "rating", "is_possible", "geometry", "extent", "x_m", "y_m")
    for defect in defects.only(*needed).iterator():
        yield Feature(
            f"finding {wording.category(defect)}",
            defect.pk,
            f"{defect.reference} {wording.label(defect.label)}",
            _shape(defect.geometry) if defect.geometry else shapely.Point(defect.x_m, defect.y_m),
            _shape(defect.extent) if defect.extent else None,
        )


def _shape(stored: Any) -> shapely.Geometry:
    return shapely.from_wkb(bytes(stored.wkb))


def _course(record: Any) -> shapely.Geometry:
    return _shape(record.geometry) if record.geometry else shapely.LineString([point[:2] for point in record.plan])
