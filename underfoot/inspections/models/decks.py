"""The bars that `deck_condition` picked. They are many, so they are kept a line to a row."""

from django.db import models

from underfoot.inspections.models.findings import IS_DUG
from underfoot.inspections.models.surveys import RunItem, Survey
from underfoot.pipeline.decks.bars import Bars
from underfoot.pipeline.decks.figures import BarValues, DeckLine, measure_cover
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal


class LineBars(models.Model):
    """Those of an item that has not been placed yet have no attenuation, and are not shown."""

    item = models.OneToOneField(RunItem, models.CASCADE, primary_key=True, related_name="bars")
    record = models.JSONField()  # a `Bars`

    class Meta:
        ordering = ["item_id"]


class DeckStation(models.Model):
    """A short stretch of a centre-line, with the worst tenth of the bars across it. Derived, for the strip chart."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="deck_stations")
    along_from_m = models.FloatField()
    along_to_m = models.FloatField()
    attenuation_db = models.FloatField(null=True)
    cover_m = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]


def shown_bars(survey: Survey) -> models.QuerySet:
    return LineBars.objects.filter(item__run__survey=survey, item__is_placed=True)


def bar_values(survey: Survey) -> dict[int, BarValues]:
    """By line, with their cover by the settings and the cores as they now are."""
    rows = list(shown_bars(survey).values_list("record", *(f"item__line__{name}" for name in _OF_LINE)))
    if not rows:
        return {}
    lines = [
        DeckLine(Bars.from_json(record), Setup(**read), Setup(**entered), Signal(**measured))
        for record, _, read, entered, measured in rows
    ]
    dug = survey.findings.filter(IS_DUG, velocity_source="calibrated").values_list("velocity_m_per_ns", flat=True)
    return dict(zip((row[1] for row in rows), measure_cover(lines, list(dug)), strict=True))


_OF_LINE = ("id", "read", "entered", "measured")
