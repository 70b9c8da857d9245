"""CSV files that open as they should in Excel: UTF-8 with its mark, one header row, and no live formula."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from underfoot import units
from underfoot.errors import InputError
from underfoot.inspections.browsing import bar_picks
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, Finding, ModelVersion, Segment, Survey
from underfoot.inspections.presentation import attributes, rows
from underfoot.inspections.presentation.attributes import Attributes
from underfoot.inspections.presentation.scopes import WHOLE, ReportScope
from underfoot.inspections.rating.ratings import segments_under
from underfoot.inspections.reports import layer_rows

_LONGEST_CELL = 32_000  # Excel's limit is 32,767 characters.


def segments_csv(asset: Asset, part: ReportScope = WHOLE) -> bytes:
    own = [name for name in attributes.of_segment(Segment(), asset) if name != "possible"]
    header = [*own, "finding_chainages_m", "findings", "asset", "data", "possible"]  # Programs may count columns.
    return table(header, _segment_rows(asset, part))


def defects_csv(asset: Asset, part: ReportScope = WHOLE) -> bytes:
    body = (attributes.of_defect(defect) | {"asset": asset.name} for defect in rows.defects(asset, part).iterator(2000))
    blank = Defect(asset=asset, number=0, best_finding=Finding(model=ModelVersion(), survey=Survey()))
    last = ("asset", "assignee", "order_number")  # Programs may count columns.
    return table([*(name for name in attributes.of_defect(blank) if name not in last), *last], body)


def bars_csv(asset: Asset, part: ReportScope = WHOLE) -> bytes:
    return table(
        [*bar_picks.COLUMNS, "asset"], (row | {"asset": asset.name} for row in bar_picks.of_asset(asset, part))
    )


def figures_csv(asset: Asset, part: ReportScope) -> bytes:
    return _measured(asset, map(layer_rows.of_figure, layer_rows.figures_in(asset, part)))


def layers_csv(asset: Asset, part: ReportScope, step_m: float) -> bytes:
    return _measured(asset, layer_rows.steps(asset, part, step_m))


def _measured(asset: Asset, body: Iterator[Attributes]) -> bytes:
    if (first := next(body, None)) is None:
        raise InputError("Nothing has been measured along this part of {}.", asset.name)
    source = {"asset": asset.name, "data": attributes.data(rows.is_simulated(asset))}
    return table([*first, *source], (row | source for row in chain([first], body)))


def _segment_rows(asset: Asset, part: ReportScope) -> Iterator[Attributes]:
    segments = list(rows.segments(asset, part).defer("geometry"))
    chainages: dict[int | None, list[str]] = defaultdict(list)
    described: dict[int | None, list[str]] = defaultdict(list)
    touched = segments_under(segments)
    for defect in rows.defects(asset, part).exclude(rows.CLOSED).iterator(2000):
        depth = "" if defect.depth_m is None else f", depth {wording.depth(defect.depth_m)}"
        places: Sequence[int | None] = touched(defect)
        for pk in places or [None]:
            described[pk].append(f"{defect.reference} {defect.label} at {wording.place(defect)}{depth}")
        if defect.chainage_m is not None:
            chainages[defect.segment_id].append(f"{units.of(defect.chainage_m):.2f}")
    source = {"asset": asset.name, "data": attributes.data(rows.is_simulated(asset))}

    def found(pk: int | None) -> Attributes:
        return {"finding_chainages_m": _listed(chainages[pk]), "findings": _listed(described[pk]), **source}

    for segment in segments:
        yield attributes.of_segment(segment, asset) | found(segment.pk)
    if described[None]:
        yield {"segment": "In no segment", **found(None)}


def _listed(items: list[str]) -> str:
    text = "; ".join(items)
    if len(text) <= _LONGEST_CELL:
        return text
    kept = text[:_LONGEST_CELL].split("; ")[:-1]
    return "; ".join([*kept, f"and {len(items) - len(kept)} more, which the CSV of defects lists"])


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it
    return value


def table(header: Iterable[str], body: Iterable[Attributes]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, [attributes.named(name) for name in header])
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in attributes.finished(row).items()} for row in body)
    return text.getvalue().encode("utf-8-sig")
