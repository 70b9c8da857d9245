"""What each layer holds. A feature has the values of the exported files, in metres, and names its asset and project."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from underfoot.inspections.models import (
    Asset,
    Defect,
    Finding,
    ModelVersion,
    Project,
    Segment,
    Span,
    Survey,
    UtilityRun,
)
from underfoot.inspections.presentation import attributes, rows, run_rows
from underfoot.inspections.presentation.attributes import Attributes
from underfoot.inspections.shapes import geojson_of

_TYPES: dict[type, dict[str, str]] = {
    str: {"type": "string"},
    float: {"type": "number"},
    int: {"type": "integer"},
    bool: {"type": "boolean"},
    date: {"type": "string", "format": "date"},
}


@dataclass(frozen=True)
class Collection:
    """Each has one type of geometry, since a layer of a GIS can have no more."""

    id: str
    title: str
    description: str
    records: QuerySet
    values: Callable[[list[Any], dict[int, Asset]], Sequence[Attributes]]  # of some records, given their assets
    blank: Callable[[], Attributes]  # of a record with nothing in it, for the names and types
    asset_path: str = "asset"
    day: str | None = None  # the field that `datetime` filters by

    def features(self, ids: Sequence[int]) -> Iterator[dict[str, Any]]:
        chosen = self.records.filter(pk__in=ids).order_by("pk")
        asset_of = dict(chosen.values_list("pk", self.asset_path))
        records, assets = list(chosen.filter(pk__in=asset_of)), _assets(set(asset_of.values()))
        for record, values in zip(records, self.values(records, assets), strict=True):
            properties = attributes.finished(_with_asset(values, assets[asset_of[record.pk]]))
            yield {
                "type": "Feature",
                "id": record.pk,
                "geometry": geojson_of(record.geometry),
                "properties": properties,
            }

    def schema(self) -> dict[str, Any]:
        """Without it a GIS guesses each type from the first page, where a depth may always be null."""
        asset = Asset(pk=0, project=Project(pk=0))
        asset.is_simulated = False
        types = {name: _type(name, value) for name, value in _with_asset(self.blank(), asset).items()}
        return {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": self.title,
            "type": "object",
            "properties": {"properties": {"type": "object", "properties": types}},
        }


def _type(name: str, value: Any) -> dict[str, str]:
    kind = attributes.kind_of(name)
    return _TYPES[int if kind is str and isinstance(value, int) else kind]


def _assets(ids: set[int]) -> dict[int, Asset]:
    shown = Survey.objects.started().filter(asset=OuterRef("pk"))
    assets = Asset.objects.select_related("project").only("name", "chainage", "project__name")
    return assets.annotate(is_simulated=Exists(shown.filter(is_simulated=True))).in_bulk(ids)


def _with_asset(values: Attributes, asset: Asset) -> Attributes:
    own = {"asset": asset.name, "asset_id": asset.pk, "project": asset.project.name, "project_id": asset.project_id}
    return values | own | {"data": values.get("data") or attributes.data(asset.is_simulated)}


def _defects(id: str, title: str, description: str, *, is_possible: bool) -> Collection:
    return Collection(
        id,
        title,
        description,
        rows.with_sources(Defect.objects.current().filter(is_possible=is_possible)),
        lambda defects, _: [attributes.of_defect(one) for one in defects],
        lambda: attributes.of_defect(
            Defect(asset_id=0, number=0, best_finding=Finding(model=ModelVersion(), survey=Survey()))
        ),
        day="last_seen_on",
    )


def _of_segment(segment: Segment, asset: Asset) -> Attributes:
    """With its rating as the map shows it, so that a layer that is coloured by rating calls nothing clear too soon."""
    return attributes.of_segment(segment, asset) | {"rating": segment.category}


def _segments(id: str, title: str, description: str, *, are_cells: bool) -> Collection:
    return Collection(
        id,
        title,
        description,
        Segment.objects.filter(along_from_m__isnull=are_cells),
        lambda segments, assets: [_of_segment(one, assets[one.asset_id]) for one in segments],
        lambda: _of_segment(Segment(), Asset()),
        day="assessed_on",
    )


def _of_span(span: Span) -> Attributes:
    return attributes.of_span(span) | {"state": span.state}


COLLECTIONS = {
    one.id: one
    for one in (
        _defects(
            "defects",
            "Defects",
            "With pipes, bars and conductors, and what was rejected or repaired: see each one's rating.",
            is_possible=False,
        ),
        _defects("possible", "Possible findings", "Too weak to report, and not ruled out.", is_possible=True),
        _segments("segments", "Segments", "The rated lengths of centre-lines.", are_cells=False),
        _segments("cells", "Cells", "The rated squares of sites.", are_cells=True),
        Collection(
            "runs",
            "Utility runs",
            "The pipes, cables and bars on utility plans, detected or drawn.",
            UtilityRun.objects.on_plan(),
            lambda runs, _: [attributes.of_run(row) for row in run_rows.with_picks(runs)],
            lambda: attributes.of_run(run_rows.RunRow(UtilityRun(), [])),
        ),
        Collection(
            "spans",
            "Spans",
            "Lengths of conductors, pipes and bars that depart from the design.",
            Span.objects.filter(is_superseded=False).select_related("assignee"),
            lambda spans, _: [_of_span(one) for one in spans],
            lambda: _of_span(Span()),
            asset_path="survey__asset",
        ),
    )
}
