"""A deck's attenuation and cover along a centre-line, as lanes of the strip chart, in the colours of its maps."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from django.utils.translation import gettext

from underfoot.analyses.registry import MEASURES
from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, DeckStation
from underfoot.inspections.presentation import decks
from underfoot.inspections.presentation.features import Style
from underfoot.messages import Message

Stretch = tuple[float, float, str, str]  # from, to, style and title

_TITLES = {
    "attenuation_db": (
        Message("class", "Attenuation under {:g} times the threshold", decks.THRESHOLDS[0]),
        *(Message("class", "Attenuation {:g} to {:g} times the threshold", *two) for two in pairwise(decks.THRESHOLDS)),
        Message("class", "Attenuation {:g} times the threshold, or more", decks.THRESHOLDS[-1]),
    ),
    "cover_m": (
        Message("class", "Cover under {:m}", decks.COVERS_M[0]),
        *(Message("class", "Cover {:m} to {:m}", *two) for two in pairwise(decks.COVERS_M)),
        Message("class", "Cover {:m} or more", decks.COVERS_M[-1]),
    ),
}
STYLES = {
    f"deck {measure} {index}": Style(title, "band", decks.COLOURS[measure][index], 9)
    for measure, titles in _TITLES.items()
    for index, title in enumerate(titles)
}


def lanes(
    asset: Asset, chosen: DefectFilter, from_m: float, to_m: float, column_m: float
) -> Iterator[tuple[str, list[Stretch]]]:
    """Each station is as the latest of the chosen surveys measured it. An asset with no deck has no lanes."""
    stations, surveys = DeckStation.objects.filter(survey__asset=asset), chosen.surveys()
    if not stations.exists():
        return
    stations = stations.filter(along_to_m__gt=from_m, along_from_m__lt=to_m)
    stations = stations if surveys is None else stations.filter(survey__in=surveys)
    listed = stations.values_list("survey", "along_from_m", "along_to_m", *decks.TITLES, named=True)
    age = {survey.pk: index for index, survey in enumerate(decks.surveys_of(asset))}
    latest = {one.along_from_m: one for one in sorted(listed, key=lambda one: -age.get(one.survey, len(age)))}
    for measure, title in decks.TITLES.items():
        known = [(one.along_from_m, one.along_to_m, getattr(one, measure)) for one in latest.values()]
        known = sorted(one for one in known if one[2] is not None)
        yield str(title), list(_stretches(measure, known, column_m, asset.deterioration_db))


def _stretches(measure: str, known: list, column_m: float, threshold_db: float) -> Iterator[Stretch]:
    """Stations that begin in one column of the chart are drawn as the worst of them."""
    if not known:
        return
    start_m, end_m, values = np.array(known).T
    firsts = np.unique(start_m // column_m, return_index=True)[1]
    worst = (np.minimum if MEASURES[measure].worse == "low" else np.maximum).reduceat(values, firsts)
    classes = np.digitize(worst, decks.edges(measure, threshold_db))
    for first_m, last_m, value, index in zip(
        start_m[firsts].tolist(), np.maximum.reduceat(end_m, firsts).tolist(), worst.tolist(), classes, strict=True
    ):
        said = f"{value:.1f} dB" if measure == "attenuation_db" else wording.depth(value)
        title = gettext("Worst tenth of the bars: {value}").format(value=said)
        yield first_m, last_m, f"deck {measure} {index}", title
