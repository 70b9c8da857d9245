"""What is exported: the shapes that the map draws, with the values that the CSV files hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import hypot

import shapely

from underfoot.errors import InputError
from underfoot.geo.plane import from_geojson
from underfoot.inspections.browsing import bar_picks
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import attributes, features, rows, run_rows
from underfoot.inspections.presentation.attributes import Attributes
from underfoot.inspections.presentation.features import Feature, Frame
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports import layer_rows
from underfoot.inspections.shapes import alignment_of

_LEAST_WORK_M = 0.1  # A line needs two different ends.


@dataclass(frozen=True)
class LayerItem:
    layer: str
    feature: Feature | None  # None where it has no position in this frame
    values: Attributes
    depths_m: list[float | None] = field(default_factory=list)  # at each vertex

    @property
    def is_run(self) -> bool:
        return self.layer.startswith("runs_")

    @property
    def geometry(self) -> shapely.Geometry | None:
        if self.feature is None:
            return None
        return self.feature.extent if self.layer == "defect_extents" else self.feature.geometry


def require_globe(asset: Asset) -> None:
    if "globe" not in features.frames(asset):
        raise InputError(
            "Nothing of {} has a place on the map. Give it a geometry, or its grid an origin; or ask for DXF or"
            " GeoPackage with no coordinate system, which use its own grid.",
            asset.name,
        )


def entries(asset: Asset, part: ReportScope, frame: Frame, datum_accuracy_m: float = 0.0) -> Iterator[LayerItem]:
    """Layer by layer, from the bottom of a drawing to its top. Uncertainties take in that of the datum shift."""
    common = {"asset": asset.name, "data": attributes.data(rows.is_simulated(asset))}
    for entry in _entries(asset, part, frame):
        values = entry.values | common | entry.values
        if isinstance(uncertainty_m := values.get("uncertainty_m"), float):
            values["uncertainty_m"] = hypot(uncertainty_m, datum_accuracy_m)
        values = attributes.finished(values)
        yield LayerItem(entry.layer, entry.feature, values, entry.depths_m)


def entries_for_gis(asset: Asset, part: ReportScope, frame: Frame, datum_accuracy_m: float) -> Iterator[LayerItem]:
    """With a deck's bar picks, which are too many for a drawing."""
    yield from entries(asset, part, frame, datum_accuracy_m)
    for values in bar_picks.of_asset(asset, part):
        at = (values["lon"], values["lat"]) if frame == "globe" else (values["x_m"], values["y_m"])
        feature = None if None in at else Feature("bar", 0, "", shapely.Point(at))
        yield LayerItem("bar_picks", feature, attributes.finished(values | {"asset": asset.name}))


def of_layers(asset: Asset, part: ReportScope) -> Iterator[LayerItem]:
    """Points on the centre-line, for a GeoPackage. They are too many for a drawing."""
    common = {"asset": asset.name, "data": attributes.data(rows.is_simulated(asset))}

    def item(layer: str, lon: float, lat: float, values: Attributes) -> LayerItem:
        return LayerItem(layer, Feature(layer, 0, "", shapely.Point(lon, lat)), attributes.finished(values | common))

    for values in layer_rows.steps(asset, part, layer_rows.USUAL_STEP_M):
        yield item("layers", values["lon"], values["lat"], values)
    for at_m, one in layer_rows.residuals_in(asset, part):
        lon, lat = alignment_of(asset).lonlat_at(at_m, one.core.offset_m or 0)
        yield item("cores", lon, lat, layer_rows.of_residual(one, asset))


def _entries(asset: Asset, part: ReportScope, frame: Frame) -> Iterator[LayerItem]:
    drawn = [*features.ground(asset, frame, part), *features.findings(features.drawable(asset, frame, part))]
    drawn += features.linked(rows.linked_lines(asset, part), frame)
    shapes = {(feature.kind, feature.id): feature for feature in drawn}
    for segment in rows.segments(asset, part).defer("geometry").iterator(2000):
        yield LayerItem("segments", shapes.get(("segment", segment.pk)), attributes.of_segment(segment, asset))
    for figure in layer_rows.figures_in(asset, part):
        yield LayerItem(
            "segment_figures", shapes.get(("segment", figure.figure.segment_id)), layer_rows.of_figure(figure)
        )
    yield from _work_lengths(asset, part, frame)
    for kind, layer in (("searched", "searched_ground"), ("structure", "structures"), ("track", "radar_lines")):
        yield from (LayerItem(layer, feature, {"name": feature.title}) for feature in drawn if feature.kind == kind)
    for linked in rows.linked_lines(asset, part).iterator(2000):
        depths_m = [depth_m for *_, depth_m in linked.plan]
        yield LayerItem("linked_lines", shapes.get(("linked", linked.pk)), attributes.of_linked_line(linked), depths_m)
    for row in sorted(run_rows.on_plan(asset, part), key=lambda row: row.run.type):
        depths_m = [depth_m for *_, depth_m in row.run.plan]
        yield LayerItem(f"runs_{row.run.type}", shapes.get(("run", row.run.pk)), attributes.of_run(row), depths_m)
    for span in rows.spans(asset, part).iterator(2000):
        yield LayerItem("spans", shapes.get(("span", span.pk)), attributes.of_span(span))
    found = [
        (shapes.get(("finding", defect.pk)), attributes.of_defect(defect), [defect.depth_m])
        for defect in rows.defects(asset, part).iterator(2000)
    ]
    for feature, values, _ in found:
        if feature and feature.extent:
            yield LayerItem(
                "defect_extents", feature, {name: values[name] for name in ("reference", "label", "rating")}
            )
    yield from (LayerItem("defects", *one) for one in found)


def _work_lengths(asset: Asset, part: ReportScope, frame: Frame) -> Iterator[LayerItem]:
    if not asset.is_linear or frame != "globe":
        return
    alignment = alignment_of(asset)
    for work in rows.work(asset, part):
        feature = None
        if work.along_from_m is not None and work.along_to_m is not None:
            course = alignment.geometry(work.along_from_m, max(work.along_to_m, work.along_from_m + _LEAST_WORK_M))
            feature = Feature("work", work.priority, f"Priority {work.priority}", from_geojson(course))
        yield LayerItem("work_lengths", feature, attributes.of_work_length(work))
