"""Vector tiles of an asset, made by PostGIS: rated segments from afar, and findings too when near.

Each feature has an `id`, a `style` and a `title`. A tile stays small however large the asset is, because of the
things of one style that would fall on the same few pixels only one is sent.
"""

from dataclasses import dataclass
from math import cos, radians
from typing import Any

from django.contrib.gis.geos import Polygon
from django.db import connection
from django.db.models import Case, CharField, F, Func, QuerySet, Value, When
from django.db.models.functions import Concat
from django.utils.translation import pgettext
from psycopg.types.range import Range
from pyproj import Transformer

from underfoot.errors import InputError
from underfoot.inspections.browsing.filters import DefectFilter, on_surveys
from underfoot.inspections.maps.styles import DEFECT_STYLE, SEGMENT_STYLE
from underfoot.inspections.models import Asset
from underfoot.inspections.models.findings import OF_ASSET
from underfoot.inspections.presentation import rows

EXTENT = 4096  # units across a tile, which the map draws 1,024 pixels wide
DEEPEST = 24
NEAR = 11  # Findings and photos appear from this level, at which a tile is 20 km wide on the equator.
_MARGIN = 64  # units, so that a mark on an edge is in both tiles
_SPECK = 12  # units: a shape smaller than this is sent as a point
_HALF_WORLD_M = 20_037_508.342789244
_TO_DEGREES = Transformer.from_crs(3857, 4326, always_xy=True)

# Things are thinned before they are projected or named, which is what takes the time. OFFSET 0 keeps a subquery from
# being worked out again for each use of its columns.
_POINTS = """
    SELECT min(id) AS id, true AS is_speck
    FROM (SELECT id, style, ST_X(shape) AS lon, ST_Y(shape) AS lat FROM ({inside}) AS inside) AS placed
    GROUP BY style, {cell}
"""
_SHAPES = """
    SELECT min(id) AS id, is_speck FROM (
        SELECT id, style, ST_XMin(box) AS lon, ST_YMin(box) AS lat, {speck_deg} > greatest(
            ST_XMax(box) - ST_XMin(box), (ST_YMax(box) - ST_YMin(box)) / cos(radians(ST_YMin(box)))
        ) AS is_speck
        FROM (SELECT id, style, Box3D(shape) AS box FROM ({inside}) AS inside OFFSET 0) AS boxed OFFSET 0
    ) AS sized WHERE {keeps_specks} OR NOT is_speck
    GROUP BY style, is_speck, CASE WHEN NOT is_speck THEN id END, {cell}
"""
_CELL = "floor(lon / {speck_deg}), floor(asinh(tan(radians(lat))) / radians({speck_deg}))"
_LAYER = """
    SELECT ST_AsMVT(drawn, '{name}', {extent}, 'shape') FROM (
        SELECT id, style, title, ST_AsMVTGeom(
            ST_Transform(CASE WHEN is_speck THEN {speck} ELSE {whole} END, 3857),
            ST_TileEnvelope({tile}), {extent}, {margin}, {is_clipped}
        ) AS shape
        FROM ({kept}) AS kept,
            LATERAL (SELECT style, title, shape FROM ({named}) AS named WHERE id = kept.id OFFSET 0) AS one
        OFFSET 0
    ) AS drawn WHERE shape IS NOT NULL
"""
_CLIPPED = "ST_Simplify(ST_ClipByBox2D(shape, ST_MakeEnvelope({box})), {fine_deg}, true)"


@dataclass(frozen=True)
class _Layer:
    name: str
    records: QuerySet
    style: Any
    title: Any
    column: str = "geometry"
    is_clipped: bool = False  # Short things are sent whole, so that no seam crosses them.
    keeps_specks: bool = True
    part: Any = None  # of its column's shape, to draw in place of the whole


def tile(asset: Asset, chosen: DefectFilter, level: int, column: int, row: int) -> bytes:
    """`chosen` is a valid filter of the asset's defects. It narrows the lines and photos too, by their survey."""
    if level > DEEPEST or max(column, row) >= 2**level:
        raise InputError("There is no tile {}/{}/{}. The deepest level is {}.", level, column, row, DEEPEST)
    width_m = 2 * _HALF_WORLD_M / 2**level
    unit_m = width_m / EXTENT
    west_m, north_m = column * width_m - _HALF_WORLD_M, _HALF_WORLD_M - row * width_m
    margin_m = _MARGIN * unit_m
    corners_m = west_m - margin_m, north_m - width_m - margin_m, west_m + width_m + margin_m, north_m + margin_m
    west, south, east, north = (min(max(value, -_HALF_WORLD_M), _HALF_WORLD_M) for value in corners_m)
    box = (*_TO_DEGREES.transform(west, south), *_TO_DEGREES.transform(east, north))
    unit_deg = 360 / 2**level / EXTENT
    fine_deg = unit_deg * cos(radians(max(abs(box[1]), abs(box[3])))) / 2
    numbers = {"speck_deg": f"{_SPECK * unit_deg}::float", "fine_deg": fine_deg, "box": ", ".join(map(str, box))}
    numbers |= {"tile": f"{level}, {column}, {row}", "extent": EXTENT, "margin": _MARGIN}
    parts = []
    with connection.cursor() as cursor:
        for layer in _layers(asset, chosen, is_near=level >= NEAR):
            inside = layer.records.filter(**{f"{layer.column}__bboverlaps": Polygon.from_bbox(box)}).order_by()
            if not inside.query.is_empty():
                cursor.execute(*_sql(layer, inside, numbers))
                parts.append(bytes(cursor.fetchone()[0] or b""))
    return b"".join(parts)


def _sql(layer: _Layer, inside: QuerySet, numbers: dict[str, Any]) -> tuple[str, list[Any]]:
    # As a plain expression, which Django does not turn into bytes.
    shape = Func(layer.part or layer.column, template="%(expressions)s", output_field=CharField())
    columns = {"style": layer.style, "shape": shape}
    inside_sql, inside_values = inside.values("id", **columns).query.sql_with_params()
    named = inside.model._base_manager.order_by().values("id", title=layer.title, **columns)
    named_sql, named_values = named.query.sql_with_params()
    is_point = inside.model._meta.get_field(layer.column).geom_type == "POINT"
    kept = (_POINTS if is_point else _SHAPES).format(
        inside=inside_sql, cell=_CELL.format(**numbers), keeps_specks=layer.keeps_specks, **numbers
    )
    drawn = {
        "speck": "shape" if is_point else "ST_Centroid(shape)",
        "whole": _CLIPPED.format(**numbers) if layer.is_clipped else "shape",
    }
    sql = _LAYER.format(name=layer.name, is_clipped=layer.is_clipped, kept=kept, named=named_sql, **drawn, **numbers)
    return sql, [*inside_values, *named_values]


def _layers(asset: Asset, chosen: DefectFilter, *, is_near: bool) -> list[_Layer]:
    channel = Case(
        When(channel=0, then=Value("")),
        default=_joined(Value(pgettext("after a line's name", ", channel ")), "channel"),
    )
    lines = on_surveys(rows.lines(asset), chosen)
    layers = [
        _Layer("segments", asset.segments.all(), SEGMENT_STYLE, F("name")),
        _Layer("tracks", lines, Value("track"), _joined("name", channel), "track", is_clipped=True),
    ]
    if is_near:
        number = Func("number", Value("FM99990000"), function="to_char", output_field=CharField())
        title = _joined(Value(f"D{asset.pk}-"), number)
        photos = on_surveys(rows.photos(asset), chosen)
        kind = Case(
            When(kind="visible", not_assessed="", then=Value("visible")),
            When(kind="visible", then=Value("unsearched")),
            default=Value("thermal"),
        )
        searched = Case(When(not_assessed="", assessed__isnull=False, then="assessed"), default="footprint")
        defects = chosen.qs.alias(of_asset=OF_ASSET).filter(of_asset__contains=Range(asset.pk, asset.pk + 1))
        layers += [
            _Layer(
                "footprints",
                photos,
                _joined(Value("footprint "), kind),
                F("name"),
                "footprint",
                keeps_specks=False,
                part=searched,
            ),
            _Layer("photos", photos, _joined(Value("photo "), kind), F("name"), "position"),
            _Layer("findings", defects, DEFECT_STYLE, title),
            _Layer("extents", defects, DEFECT_STYLE, title, "extent", keeps_specks=False),
        ]
    return layers


def _joined(*parts: Any) -> Concat:
    return Concat(*parts, output_field=CharField())
