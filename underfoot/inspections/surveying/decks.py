"""Keeps the bars of a deck's lines, and judges them together. It opens no radar file."""

from dataclasses import asdict

from django.db.models import QuerySet

from underfoot.analyses.deck_condition import PickedLine
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, LineBars, RunItem
from underfoot.inspections.surveying.line_findings import findings_of
from underfoot.pipeline.decks.bars import Bars
from underfoot.pipeline.decks.deterioration import assess_deck
from underfoot.pipeline.lines.detection import LineResult
from underfoot.radar.signal import Signal


def keep_bars(item: RunItem, result: LineResult) -> None:
    if isinstance(result, PickedLine):
        LineBars.objects.create(item=item, record=result.bars.as_json())


def judge(stored: QuerySet, asset: Asset) -> list[RunItem]:
    """Give the `LineBars` of one run their attenuation, and add their findings, held back. Returns their items.

    Call with the asset locked.
    """
    rows = list(stored.select_related("item__line", "item__model"))
    items = [row.item for row in rows]
    picked = [(Bars.from_json(row.record), _searched(row.item)) for row in rows]
    assessed = assess_deck(picked, [item.line.traces for item in items], asset.deterioration_db)
    for row, (bars, result) in zip(rows, assessed, strict=True):
        row.record, row.item.skipped = bars.as_json(), list(map(asdict, result.not_assessed))
        bulk.insert(findings_of(row.item, result))
    LineBars.objects.bulk_update(rows, ["record"], batch_size=10)
    bulk.update(items, ["skipped"])
    return items


def _searched(item: RunItem) -> LineResult:
    return LineResult((), tuple(NotAssessed(**gap) for gap in item.skipped), Signal(**item.line.measured))
