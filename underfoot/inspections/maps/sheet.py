"""What a map needs beside its tiles. A local grid has no tiles, so for one this is everything."""

from typing import Any

import numpy as np
import shapely
from django.contrib.gis.db.models import Extent
from django.contrib.gis.geos import Polygon
from django.db.models import QuerySet

from underfoot.analyses.labels import MARKED, ON_PHOTOS
from underfoot.geo.alignment import Alignment
from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.formatting import wording
from underfoot.inspections.maps import coverage, styles, tiles
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import features, rows
from underfoot.inspections.presentation.features import Feature, Frame
from underfoot.inspections.shapes import shape_of

MOST_FINDINGS = 10_000  # of a local grid at once, worst first. The map asks again for those in view.
_MOST_CAPTIONS = 5_000
_NEAR_DEG = 0.02  # a kilometre or two


def sheet_of(asset: Asset, chosen: DefectFilter, frame: Frame) -> dict[str, Any]:
    shape = shape_of(asset)
    drawn, left_out = list(coverage.drawn(asset, shape, chosen, frame)), 0
    if frame == "grid":
        defects = features.drawable(asset, frame, among=chosen.qs)
        drawn += [*features.ground(asset, frame), *features.findings(defects[:MOST_FINDINGS])]
        left_out = max(defects.count() - MOST_FINDINGS, 0)
    else:
        drawn += features.overlays(asset, frame)
    return {
        "styles": styles.plain(),
        "features": list(map(_plain, drawn)),
        "left_out": left_out,
        "near_level": tiles.NEAR,
        "boxes": _grid_boxes(drawn) if frame == "grid" else _globe_boxes(asset),
        "captions": _captions(asset, drawn, frame),
        "axis": _axis(shape) if isinstance(shape, Alignment) and frame == "globe" else None,
    }


def _plain(feature: Feature) -> dict[str, Any]:
    geometry = feature.geometry.__geo_interface__
    return {"style": feature.style, "id": feature.id, "title": feature.title, "geometry": geometry}


def _round(boxes: list[Any]) -> list[float] | None:
    """The box round some boxes, of which any may be None."""
    if not (known := [box for box in boxes if box]):
        return None
    return [*np.min(known, axis=0)[:2].tolist(), *np.max(known, axis=0)[2:].tolist()]


def _globe_boxes(asset: Asset) -> dict[str, list[float] | None]:
    """What lies far from the asset, such as a photo left on the card, frames the map only if nothing lies near."""

    def box(records: QuerySet, column: str, within: Polygon | None = None) -> Any:
        near = records.filter(**{f"{column}__bboverlaps": within}) if within else records
        return near.aggregate(box=Extent(column))["box"]

    off_tracks = asset.defects.current().filter(label__in=(*ON_PHOTOS, *MARKED))
    photos = rows.photos(asset)  # An oblique one shows ground that lies far from its camera.
    sources = ((rows.lines(asset), "track"), (photos, "position"), (photos, "footprint"), (off_tracks, "geometry"))
    own = box(asset.segments.all(), "geometry")
    around = own and Polygon.from_bbox(own).buffer(_NEAR_DEG)
    surveyed = _round([box(*source, around) for source in sources]) or _round([box(*source) for source in sources])
    return {"whole": _round([own, surveyed]), "surveyed": surveyed}


def _grid_boxes(drawn: list[Feature]) -> dict[str, list[float] | None]:
    surveyed = [one.geometry.bounds for one in drawn if one.kind in ("track", "run", "finding")]
    return {"whole": _round([one.geometry.bounds for one in drawn]), "surveyed": _round(surveyed)}


def _captions(asset: Asset, drawn: list[Feature], frame: Frame) -> list[dict[str, Any]]:
    """The chainage at which each segment starts, with a distance on the axis; or each cell's name, with its box."""
    if frame == "grid":
        return [{"text": one.caption, "box": one.geometry.bounds} for one in drawn if one.kind == "segment"]
    if asset.is_linear:
        starts = list(asset.segments.values_list("start_m", "along_from_m"))
        every = 10 ** int(np.ceil(np.log10(max(len(starts) / _MOST_CAPTIONS, 1))))
        return [{"text": wording.chainage(asset, start_m), "at_m": at_m} for start_m, at_m in starts[::every]]
    cells = asset.segments.exclude(geometry=None).values_list("name", "geometry")[:_MOST_CAPTIONS]
    return [{"text": name, "box": geometry.extent} for name, geometry in cells]


def _axis(alignment: Alignment) -> list[list[float]]:
    """Longitude, latitude and distance along, to within about 0.1 m. It ties the strip chart to the map."""
    line = shapely.LineString(np.column_stack([alignment.line.lonlat, alignment.line.vertex_m]))
    pieces = shapely.get_coordinates(line.simplify(1e-6, preserve_topology=False), include_z=True)
    return pieces.round(8).tolist()
