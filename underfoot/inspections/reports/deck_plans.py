"""A deck in a PDF: its figures, and its maps of attenuation and cover."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from django.utils.translation import gettext

from underfoot.analyses import deck_condition, deck_maps
from underfoot.inspections.models import Asset
from underfoot.inspections.presentation import decks, features
from underfoot.inspections.presentation.decks import Deck, DeckRaster
from underfoot.inspections.presentation.scopes import ReportScope
from underfoot.inspections.reports import blocks, slice_plans
from underfoot.inspections.reports.canvas import Figure
from underfoot.inspections.reports.typesetting import Block
from underfoot.messages import Message, reworded
from underfoot.pipeline.decks.detector import LABEL

MOST_SURVEYS = 4  # the latest
READING = Message("deck", "Tested on simulation only. The figures are the radar's alone: no review changes them.")
OF_THE_WHOLE = Message("deck", "These figures and maps are of the whole survey, not only of this part of the asset.")


def section(asset: Asset, part: ReportScope, folder: Path) -> Iterator[Block]:
    if not (surveys := decks.surveys_of(asset)):
        return
    yield blocks.heading(gettext("Condition of the deck"))
    limits = (*deck_condition.ANALYSIS.limits, *deck_maps.ANALYSIS.limits)
    yield blocks.bullets([str(READING), *map(reworded, limits)])
    if part.title:
        yield blocks.aside(str(OF_THE_WHOLE))
    for deck in map(Deck.of, surveys[:MOST_SURVEYS]):
        yield blocks.heading(f"{deck.survey.name}, {deck.survey.day}", 2)
        yield blocks.facts([*deck.facts(), (gettext("No map"), deck.why_no_map)])
        if deck.result and not deck.result.is_finished:
            yield blocks.notice(
                gettext("Not all here."), gettext("Its maps were still being made when this report was issued.")
            )
        yield from (blocks.figure(_plan(one, measure), folder) for one in deck.rasters for measure in decks.TITLES)
    if len(surveys) > MOST_SURVEYS:
        said = Message("deck", "Only the latest {} of {} surveys are shown.", MOST_SURVEYS, len(surveys))
        yield blocks.prose(str(said))


def _plan(one: DeckRaster, measure: str) -> Figure:
    survey = one.result.survey
    own = survey.findings.filter(label=LABEL).values("defect")
    defects = features.drawable(survey.asset, one.frame).filter(pk__in=own)
    png = one.png(measure, slice_plans.level_for_paper(one.grid))
    figure = slice_plans.plan_over(png, one.grid, survey.asset, defects, one.title(measure))
    return replace(figure, legend=[*one.key(measure), *figure.legend])
