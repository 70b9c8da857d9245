"""What the map asks of a deck's maps: which there are."""

from dataclasses import asdict
from typing import Any

from underfoot.inspections.models import Asset, Status
from underfoot.inspections.presentation import decks
from underfoot.inspections.presentation.decks import DeckRaster
from underfoot.messages import Message


def listing(asset: Asset) -> dict[str, Any]:
    results = list(decks.results_of(asset))
    failed = (one for one in results if one.status == Status.FAILED)
    return {
        "maps": [_listed(one, measure) for one in DeckRaster.all_of(results) for measure in decks.TITLES],
        "waiting": [one.survey_id for one in results if not one.is_finished],
        "failed": [str(Message("no_map", "No deck map of {}: {}", one.survey.name, one.error)) for one in failed],
    }


def _listed(one: DeckRaster, measure: str) -> dict[str, Any]:
    return {
        "survey": one.result.survey_id,
        "result": one.result.pk,
        **one.for_the_map(),
        "measure": measure,
        "title": one.title(measure),
        "frame": one.frame,
        "key": list(map(asdict, one.key(measure))),
    }
