"""Creates and changes assets. Every change moves the findings and rates the segments at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.db import transaction

from underfoot.errors import InputError
from underfoot.geo import segments as geo
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape, geometry_from_tracks
from underfoot.geo.chainage import Chainage
from underfoot.geo.files import drawings, markers, outlines, stretches
from underfoot.geo.files.import_log import importing
from underfoot.geo.plane import GeoJson
from underfoot.geo.records import from_json, to_json
from underfoot.geo.site import Site, SiteGrid
from underfoot.geo.structures import KnownStructure
from underfoot.inspections import bulk
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Asset, Finding, Project, Segment, Structure, Survey
from underfoot.inspections.placing.recompute import place_asset
from underfoot.inspections.reviewing import stale_rejections
from underfoot.inspections.shapes import alignment_of, geojson_of, locked, shape_of, shift_of, stored, with_metres
from underfoot.inspections.storage.receiving import Upload, on_disk
from underfoot.inspections.surveying.runs import judge_decks_again
from underfoot.messages import Message, about
from underfoot.pipeline.conductors.design_check import Design

AREAS = (Asset.Kind.SUBSTATION, Asset.Kind.SITE)
LONGEST_SITE_M = 1000
PLAIN = {"name", "segment_size_m", "segment_table", "minimum_cover_m", "deterioration_db"}


@transaction.atomic
def create_asset(project: Project, name: str, kind: str, geometry: GeoJson | None = None, **changes: Any) -> Asset:
    asset = _change(Asset.objects.create(project=project, name=name), kind=kind, geometry=geometry, **changes)
    audit.record("asset.created", asset, kind=kind)
    return asset


def change_asset(asset: Asset, **changes: Any) -> Asset:
    """Change an asset. A given `chainage` or `grid` is merged into the present one. Anything else is replaced."""
    shown = {name: value for name, value in changes.items() if name != "imports"}
    with locked(asset.pk):
        audit.record("asset.changed", _change(asset, **changes), **shown)
    return asset


def _change(asset: Asset, **changes: Any) -> Asset:
    if changes.keys() <= {"name"}:  # Nothing follows from a name.
        Asset.objects.filter(pk=asset.pk).update(**changes)
        asset.refresh_from_db()
        return asset
    with locked(asset.pk) as current:
        if "segment_size_m" in changes and changes["segment_size_m"] != current.segment_size_m:
            current.segment_table = []
        _forget_imports(current, changes)
        current.imports |= changes.pop("imports", {})
        chainage, threshold_db = current.chainage, current.deterioration_db
        for name, value in changes.items():
            setattr(current, name, value if name in PLAIN else _checked(current, name, value))
        _require_effect(chainage, current.chainage)
        shape = shape_of(current)
        if changes.keys() & {"kind", "geometry"} or (changes.get("grid") or {}).get("size_m"):
            _require_suited(current.kind, shape)
        current.length_m = shape.length_m if isinstance(shape, Alignment) else None
        current.warnings = [*(shape.warnings if shape else ()), *_import_warnings(current)]
        if changes.keys() & {"geometry", "chainage", "grid", "segment_size_m", "segment_table"}:
            _cut(current, shape)
        current.save()
        if current.deterioration_db != threshold_db:
            judge_decks_again(current)
        place_asset(current)
        stale_rejections.take_back_rejections(Finding.objects.filter(survey__asset=current), current)
    asset.refresh_from_db()
    return asset


def _require_suited(kind: str, shape: Shape | None) -> None:
    """A road or an embankment may be an area, such as a car park, and a site a short trench."""
    if kind == Asset.Kind.RAILWAY and isinstance(shape, Site):
        raise InputError("A railway needs a centre-line, not an outline or a local grid.")
    if kind in AREAS and isinstance(shape, Alignment) and shape.length_m > LONGEST_SITE_M:
        raise InputError(
            "That is a line {:,.1f} km long, and a {} needs an outline or a local grid. For a centre-line, choose"
            " a railway, a road or an embankment.",
            shape.length_m / 1000,
            Message("", "{!l}", Asset.Kind(kind).label),
        )


def _require_effect(before: dict[str, Any], after: dict[str, Any]) -> None:
    """Markers overrule a start, and two of them a direction."""
    if not (markers := after.get("markers")) or markers != before.get("markers"):
        return
    if after["start_m"] != before["start_m"] or (markers[1:] and after["against_line"] != before["against_line"]):
        raise InputError("Its markers decide where chainage starts and which way it runs. Remove them first.")


def _forget_imports(asset: Asset, changes: dict[str, Any]) -> None:
    """Drop a file's warnings when its part is replaced, and the chainage that came with a replaced centre-line."""
    chainage, design = changes.get("chainage") or {}, changes.get("design") or {}
    is_entered = any(chainage.get(name) for name in ("start", "start_m", "against_line"))
    if "geometry" in changes or "markers" in chainage or is_entered:
        asset.chainage |= {name: [] for name in asset.imports.get("geometry", {}).pop("gave", ())}
    replaced = {
        "geometry": "geometry" in changes,
        "markers": "markers" in chainage,
        "segments": "segment_table" in changes or not asset.segment_table,
        "drawing": "design" in changes and not design.get("drawing"),
    }
    asset.imports = {part: record for part, record in asset.imports.items() if not replaced.get(part)}


def _import_warnings(asset: Asset) -> list[str]:
    return [text for record in asset.imports.values() for text in record["warnings"]]


def delete_asset(asset: Asset) -> None:
    """Delete an asset that holds no work: surveys are deleted one by one, and an issued report never is."""
    with locked(asset.pk) as current:
        if current.surveys.exists() or current.reports.exists():
            raise InputError("{} has surveys or reports, so it cannot be deleted.", asset.name)
        if current.utility_runs.on_plan().exists():
            raise InputError("{} has utility runs on its plan. Delete those first.", asset.name)
        audit.record("asset.deleted", current)
        current.delete()


def _checked(asset: Asset, name: str, value: Any) -> Any:
    match name:
        case "kind":
            if value not in Asset.Kind.values:
                raise InputError("An asset's kind is one of {}.", ", ".join(Asset.Kind.values))
            return value
        case "geometry":
            return stored(value)
        case "chainage":
            notation = from_json(Chainage, {"notation": value.get("notation", asset.notation)}).notation
            return to_json(from_json(Chainage, asset.chainage | with_metres(value, notation)))
        case "grid":
            return to_json(from_json(SiteGrid, asset.grid | value if value else {}))
        case "water_side":
            if value and value not in Asset.Hand.values:
                raise InputError("The water is on the left or on the right, facing increasing chainage.")
            return value or ""
        case "design":
            return to_json(from_json(Design, value)) if value else None
    raise TypeError(f"An asset has no {name} to change.")


def _cut(asset: Asset, shape: Shape | None) -> None:
    if isinstance(shape, Alignment) and asset.segment_table:
        pieces = _from_table(asset, shape)
    else:
        pieces = geo.cut_segments(shape, asset.segment_size_m) if shape else []
    asset.segments.all().delete()
    bulk.insert(
        [
            Segment(
                asset=asset,
                name=piece.name,
                geometry=stored(piece.geometry),
                start_m=piece.start_chainage_m,
                end_m=piece.end_chainage_m,
                along_from_m=piece.start_m,
                along_to_m=piece.end_m,
                bounds_m=piece.bounds_m,
            )
            for piece in pieces
        ]
    )


def _from_table(asset: Asset, alignment: Alignment) -> list[geo.SegmentShape]:
    """A table gives chainages, so its segments move with the markers. Where a label repeats, they move the least."""

    def distance_m(chainage_m: Any, was_m: Any) -> float:
        found_m = min(alignment.distances_of(chainage_m), key=lambda at_m: abs(at_m - was_m), default=was_m)
        return min(max(found_m, 0.0), alignment.length_m)

    pieces = []
    for row in from_json(list[geo.SegmentShape], asset.segment_table):
        start_m, end_m = distance_m(row.start_chainage_m, row.start_m), distance_m(row.end_chainage_m, row.end_m)
        if end_m > start_m:
            pieces.append(geo.segment_between(alignment, start_m, end_m, row.name))
        else:
            asset.warnings.append(
                Message(
                    "segment_left_out", "The segment {} is no longer on the centre-line, and was left out.", row.name
                )
            )
    return pieces


@contextmanager
def _reading(project: Project, upload: Upload) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The file, and a record of how its reading went, which is filled in when the block ends."""
    record: dict[str, Any] = {}
    with on_disk(upload) as path, importing(shift_of(project)) as log:
        yield path, record
    record.update(warnings=log.warnings, accuracy_m=log.accuracy_m)


def geometry_in(upload: Upload, asset: Asset, crs: str | None = None, layer: str | None = None) -> dict[str, Any]:
    """The changes that give an asset, saved or not, a file's geometry; and its chainage, unless the asset has one."""
    with _reading(asset.project, upload) as (path, record):
        geometry, chainage = outlines.read_with_chainage(path, crs, asset.kind in AREAS, layer, asset.notation)
    changes = {"geometry": geometry, "imports": {"geometry": record}}
    if not chainage:
        return changes
    entered = {name for name, value in asset.chainage.items() if value and name != "notation"}
    if entered - set(asset.imports.get("geometry", {}).get("gave", ())):
        record["warnings"].append(
            about(
                path.name,
                Message(
                    "chainage_unused",
                    "its chainage was not used, since the asset has its own. To use it, import it as markers.",
                ),
            )
        )
        return changes
    record["gave"] = ["markers", "equations"] if chainage.equations else ["markers"]
    return changes | {"chainage": {name: to_json(getattr(chainage, name)) for name in record["gave"]}}


def create_asset_from(
    upload: Upload,
    project: Project,
    name: str,
    kind: str,
    crs: str | None = None,
    layer: str | None = None,
    **changes: Any,
) -> Asset:
    draft = Asset(project=project, kind=kind)
    draft.chainage = _checked(draft, "chainage", changes.get("chainage", {}))
    read = geometry_in(upload, draft, crs, layer)
    return create_asset(project, name, kind, **changes | read | {"chainage": draft.chainage | read.get("chainage", {})})


def geometry_of_survey(survey: Survey) -> GeoJson:
    tracks = [geojson_of(line.track) for line in survey.lines.all()]
    cameras = [photo.position.coords for photo in survey.photos.exclude(position=None).order_by("taken_at", "id")]
    if len(set(cameras)) > 1:
        tracks.append({"type": "LineString", "coordinates": cameras})
    return geometry_from_tracks(tracks, area=survey.asset.kind in AREAS)


def import_markers(
    asset: Asset,
    upload: Upload,
    crs: str | None = None,
    column: str | None = None,
    unit: Any = None,
    layer: str | None = None,
) -> Asset:
    with _reading(asset.project, upload) as (path, record):
        chainage = markers.read_markers(path, alignment_of(asset).chainage, crs, column, unit, layer)
    return change_asset(asset, chainage=to_json(chainage), imports={"markers": record})


def import_segments(asset: Asset, upload: Upload) -> Asset:
    with _reading(asset.project, upload) as (path, record):
        pieces = [replace(piece, geometry=None) for piece in stretches.read_segments(path, alignment_of(asset))]
    return change_asset(asset, segment_table=to_json(pieces), imports={"segments": record})


def import_design(
    asset: Asset, upload: Upload, crs: str | None = None, unit: str = "m", layer: str | None = None
) -> Asset:
    """Take the design's lines from a drawing. Its depth and tolerances stay."""
    if not isinstance(site := shape_of(asset), Site):
        raise InputError("{} needs an outline or a grid before it can have a drawing.", asset.name)
    with _reading(asset.project, upload) as (path, record):
        drawing = drawings.read_drawing(path, site, crs, unit, layer)
    return change_asset(asset, design=(asset.design or {}) | {"drawing": drawing}, imports={"drawing": record})


def import_structures(asset: Asset, upload: Upload, crs: str | None = None, layer: str | None = None) -> Asset:
    if (shape := shape_of(asset)) is None:
        raise InputError("{} needs a geometry before it can have structures.", asset.name)
    with _reading(asset.project, upload) as (path, record):
        structures = stretches.read_structures(path, shape, crs, layer)
    return set_structures(asset, to_json(structures), record)


def set_structures(asset: Asset, records: Sequence[dict[str, Any]], read: dict[str, Any] | None = None) -> Asset:
    """Replace the asset's structures. `read` is the record of their file's reading."""
    structures = from_json(list[KnownStructure], with_metres(records, asset.notation))
    with locked(asset.pk) as current:
        stale = current.imports.pop("structures", {}).get("warnings", ())
        current.imports |= {"structures": read} if read else {}
        current.warnings = [text for text in current.warnings if text not in stale] + (read or {}).get("warnings", [])
        current.save(update_fields=["imports", "warnings"])
        current.structures.all().delete()
        bulk.insert(
            [
                Structure(
                    asset=current,
                    name=one.name,
                    kind=one.kind,
                    start_m=one.start_m,
                    end_m=one.end_m,
                    geometry=stored(one.geometry),
                    record=to_json(one),
                )
                for one in structures
            ]
        )
        place_asset(current)
        audit.record("asset.changed", current, structures=len(structures))
    asset.refresh_from_db()
    return asset
